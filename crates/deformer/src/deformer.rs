//! A baked deformer, and its file.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steadyframe_engine::scene::{Asset, AssetFile, Mesh, Model, Scene, Transform};

use crate::DeformerError;
use crate::correction::Correction;
use crate::skeleton::{Skinned, skinned_under};
use crate::surface::Surface;

const FORMAT: &str = "steadyframe-deformer";
const VERSION: u32 = 1;
/// Over twice what the most targets take when each moves 40,000 vertices.
const MAX_FILE_BYTES: u64 = 1 << 30;
/// A skin's vertices times its targets. They then take 2.3 GB of GPU memory.
const MAX_OFFSETS: usize = 64_000_000;

/// The corrections for one [`Model`], and its meshes with them as morph targets. Clones share them.
#[derive(Clone)]
pub struct Deformer {
    pub(crate) skins: Arc<[BakedSkin]>,
}

pub(crate) struct BakedSkin {
    fingerprint: u64,
    pub corrections: Vec<Correction>,
    /// The model's own morph targets come before this one.
    pub first_target: usize,
    /// Each part's mesh as it was, and corrected.
    pub meshes: Vec<[Asset<Mesh>; 2]>,
}

#[derive(Serialize, Deserialize)]
struct Stored<C> {
    format: String,
    version: u32,
    /// Each skin's fingerprint and corrections.
    skins: Vec<(u64, C)>,
}

impl Deformer {
    /// Reads a file that [`save`](Self::save) wrote for this model. It builds the corrected meshes, so call it before the
    /// run or in a background load.
    pub fn load(file: impl Into<AssetFile>, model: &Model) -> Result<Self, DeformerError> {
        let file = file.into();
        let refuse = |cause: String| DeformerError::File { path: file.name().into(), cause };
        if file.size().map_err(|error| refuse(error.to_string()))? > MAX_FILE_BYTES {
            return Err(refuse("it is over 1 GiB".into()));
        }
        let bytes = file.read().map_err(|error| refuse(error.to_string()))?;
        let stored: Stored<Vec<Correction>> =
            serde_json::from_slice(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes))
                .map_err(|error| refuse(format!("it is damaged, or another kind of file ({error})")))?;
        if (stored.format.as_str(), stored.version) != (FORMAT, VERSION) {
            return Err(refuse(format!(
                "it is {} {}, and this release reads {FORMAT} {VERSION}",
                stored.format, stored.version
            )));
        }

        let mut scene = Scene::new();
        let root = scene.spawn_model(model, Transform::IDENTITY);
        let skins = skinned_under(&scene, root);
        let surfaces: Vec<_> = skins.iter().map(|skinned| Surface::weld(&skinned.parts)).collect();
        let (fingerprints, corrections): (Vec<_>, Vec<_>) = stored.skins.into_iter().unzip();
        if !surfaces
            .iter()
            .zip(&skins)
            .map(|(surface, skinned)| surface.fingerprint(&skinned.skeleton))
            .eq(fingerprints)
        {
            return Err(refuse("it was baked for another model, or the model has changed since. Bake it again".into()));
        }
        let is_sound = |(surface, corrections): (&Surface, &Vec<Correction>)| {
            let mut offsets = corrections.iter().flat_map(|correction| &correction.offsets);
            corrections.len() <= u8::MAX.into()
                && offsets.all(|&(vertex, _)| (vertex as usize) < surface.positions.len())
        };
        if !surfaces.iter().zip(&corrections).all(is_sound) {
            return Err(refuse(
                "it is damaged: it has too many targets, or moves a vertex that the model lacks".into(),
            ));
        }
        let is_drivable = |(skinned, corrections): (&Skinned, &Vec<Correction>)| {
            corrections.iter().all(|Correction { joint, range, coefficients, .. }| {
                let mut numbers = range.low.iter().chain(&range.high).chain(coefficients);
                *joint < skinned.skeleton.joint_count() && numbers.all(|number| number.is_finite())
            })
        };
        if !skins.iter().zip(&corrections).all(is_drivable) {
            return Err(refuse("it is damaged: it has a number out of range, or a joint that the model lacks".into()));
        }
        Self::assemble(&skins, &surfaces, corrections).map_err(|error| refuse(error.to_string()))
    }

    /// Writes it as JSON. A file that is there stays whole until the new one is.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), DeformerError> {
        let path = path.as_ref();
        let skins = self.skins.iter().map(|skin| (skin.fingerprint, &skin.corrections)).collect();
        let write = || {
            // A temporary file is private by default, and this one is an asset.
            let create = |temporary: &Path| std::fs::File::create_new(temporary);
            let file = tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new(".")), create)?;
            let mut writer = BufWriter::new(file.as_file());
            serde_json::to_writer(&mut writer, &Stored { format: FORMAT.into(), version: VERSION, skins })?;
            writer.flush()?;
            drop(writer);
            file.persist(path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|source| DeformerError::Save { path: path.into(), source })
    }

    /// The morph targets that it adds, over all skins.
    pub fn target_count(&self) -> usize {
        self.skins.iter().map(|skin| skin.corrections.len()).sum()
    }

    pub(crate) fn assemble(
        skins: &[Skinned],
        surfaces: &[Surface],
        corrections: Vec<Vec<Correction>>,
    ) -> Result<Self, DeformerError> {
        let assemble = |((skinned, surface), corrections): ((&Skinned, &Surface), Vec<Correction>)| {
            let plain = skinned.parts.iter().map(|part| &part.mesh);
            let vertices: usize = plain.clone().map(|mesh| mesh.positions.len()).sum();
            if vertices.saturating_mul(corrections.len()) > MAX_OFFSETS {
                return Err(DeformerError::TooManyTargets { found: corrections.len(), most: MAX_OFFSETS / vertices });
            }
            let first_target = plain.clone().map(|mesh| mesh.morph_targets.len()).max().unwrap_or(0);
            let meshes = plain.enumerate().map(|(part, mesh)| {
                Ok([mesh.clone(), surface.correct(part, mesh, first_target, &corrections)?.into()])
            });
            let meshes = meshes.collect::<Result<_, DeformerError>>()?;
            Ok(BakedSkin { fingerprint: surface.fingerprint(&skinned.skeleton), corrections, first_target, meshes })
        };
        Ok(Self {
            skins: skins.iter().zip(surfaces).zip(corrections).map(assemble).collect::<Result<_, DeformerError>>()?,
        })
    }
}

impl std::fmt::Debug for Deformer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "a deformer of {} morph targets", self.target_count())
    }
}
