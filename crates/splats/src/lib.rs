//! Gaussian splats: their files, their sort and their pass.
