//! Why a deformer could not be baked, stored or used.

use std::path::PathBuf;

/// Why a deformer could not be baked, stored or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DeformerError {
    #[error("the model has no skinned triangles to bake a deformer for")]
    NoSkin,
    #[error("a skinned mesh has {found} vertices, and a bake takes at most {most}")]
    TooLarge { found: usize, most: usize },
    #[error(
        "{found} morph targets take too much memory on so large a mesh: bake it with `max_targets` at {most} or less"
    )]
    TooManyTargets { found: usize, most: usize },
    #[error(
        "nothing under this entity is drawn with the deformer's model: give it the root that `spawn_model` returned"
    )]
    OtherModel,
    #[error("cannot use the deformer {}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("cannot save the deformer {}: {source}", path.display())]
    Save { path: PathBuf, source: std::io::Error },
    #[error("the corrected mesh is not valid: {0}")]
    Mesh(#[from] steadyframe_engine::scene::MeshError),
    #[error("the bake's GPU work failed: {0}")]
    Gpu(#[from] steadyframe_engine::gpu::GpuError),
    #[error("the bake was cancelled")]
    Cancelled,
}
