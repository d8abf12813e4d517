//! The bake: for each joint in turn, sample its rotations, deform the mesh, and fit the difference.

use glam::{Vec3, Vec4Swizzles};
use steadyframe_engine::core::Span;
use steadyframe_engine::scene::{Entity, Model, Playback, Scene, Transform};

use crate::correction::{Correction, Range};
use crate::delta_mush::{Kernel, MAX_VERTICES, Turns};
use crate::gpu_link::GpuLink;
use crate::skeleton::{Skinned, skinned_under};
use crate::surface::Surface;
use crate::{Deformer, DeformerError, DeltaMush, fit};

/// The poses for each joint: over three for each coefficient of the fit. Fewer, and it follows their noise.
const SAMPLES: usize = 64;
/// The instants at which each clip is read for its joints' ranges.
const CLIP_SAMPLES: i64 = 64;
/// Added to what the clips reach, in radians, for poses between and beside them.
const MARGIN: f32 = 0.1;
/// Each joint's range in a model with no clips, in radians about each axis.
const RANGE_WITHOUT_CLIPS: f32 = 1.2;

/// What a bake imitates, and how closely.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BakeSettings {
    /// The costly deformation.
    pub deformation: DeltaMush,
    /// How far every joint may turn about each axis, in radians. With `None`, as far as the model's clips turn it.
    pub range: Option<f32>,
    /// The share of plain skinning's error that may be left, to save morph targets.
    pub tolerance: f32,
    /// The most morph targets that a mesh gains. Each takes 36 bytes a vertex.
    pub max_targets: u8,
}

impl Default for BakeSettings {
    fn default() -> Self {
        Self { deformation: DeltaMush::default(), range: None, tolerance: 0.05, max_targets: 96 }
    }
}

pub(crate) fn bake(model: &Model, settings: BakeSettings, link: &mut GpuLink) -> Result<Deformer, DeformerError> {
    let mut scene = Scene::new();
    let root = scene.spawn_model(model, Transform::IDENTITY);
    let skins = skinned_under(&scene, root);
    let surfaces: Vec<_> = skins.iter().map(|skinned| Surface::weld(&skinned.parts)).collect();
    if surfaces.iter().all(|surface| surface.triangles.is_empty()) {
        return Err(DeformerError::NoSkin);
    }
    if let Some(found) = surfaces.iter().map(|surface| surface.positions.len()).find(|&count| count > MAX_VERTICES) {
        return Err(DeformerError::TooLarge { found, most: MAX_VERTICES });
    }
    let joints = skins.iter().map(|skinned| skinned.skeleton.bending_joints().count()).sum();
    let mut baker = Baker { link, settings, kernel: None, joints_done: 0, joints };
    let mut corrections = Vec::new();
    for (skinned, surface) in skins.iter().zip(&surfaces) {
        let ranges = ranges(&mut scene, root, model, skinned, settings.range);
        corrections.push(baker.bake_skin(skinned, surface, &ranges)?);
    }
    Deformer::assemble(&skins, &surfaces, corrections)
}

/// Each bending joint, with the rotations to bake it for.
fn ranges(
    scene: &mut Scene,
    root: Entity,
    model: &Model,
    skinned: &Skinned,
    given: Option<f32>,
) -> Vec<(usize, Range)> {
    let joints = skinned.skeleton.bending_joints();
    if let Some(angle) = given.or(model.clips().is_empty().then_some(RANGE_WITHOUT_CLIPS)) {
        let angle = angle.abs().min(std::f32::consts::PI);
        return joints.map(|joint| (joint, Range { low: [-angle; 3], high: [angle; 3] })).collect();
    }
    let mut reached: Vec<_> = joints.map(|joint| (joint, Vec3::ZERO, Vec3::ZERO)).collect();
    for clip in model.clips() {
        // It fails only for another model's clip.
        scene.play(root, Playback::new(clip).starting_at(Span::ZERO)).ok();
        for sample in 0..CLIP_SAMPLES {
            scene.animate_at(clip.duration() * sample / CLIP_SAMPLES);
            for (joint, low, high) in &mut reached {
                let rotation = skinned.skeleton.rotation(scene, *joint);
                (*low, *high) = (low.min(rotation), high.max(rotation));
            }
        }
    }
    let widen = |(joint, low, high): (usize, Vec3, Vec3)| {
        (joint, Range { low: (low - MARGIN).into(), high: (high + MARGIN).into() })
    };
    reached.into_iter().map(widen).collect()
}

struct Baker<'a> {
    link: &'a mut GpuLink,
    settings: BakeSettings,
    kernel: Option<Kernel>,
    joints_done: usize,
    joints: usize,
}

impl Baker<'_> {
    fn bake_skin(
        &mut self,
        skinned: &Skinned,
        surface: &Surface,
        ranges: &[(usize, Range)],
    ) -> Result<Vec<Correction>, DeformerError> {
        self.kernel = None;
        let (mut corrections, most) = (Vec::new(), self.settings.max_targets.into());
        for &(joint, range) in ranges {
            let followers = skinned.skeleton.followers(joint);
            let turning = |&(joint, weight): &(u16, f32)| {
                if followers.get(usize::from(joint)) == Some(&true) { weight } else { 0.0 }
            };
            let shares: Vec<f32> =
                surface.influences.iter().map(|influences| influences.iter().map(turning).sum()).collect();
            let is_rigid = shares.iter().all(|&share| share == shares[0]);
            if !is_rigid && !surface.triangles.is_empty() {
                let rotations: Vec<_> = (0..SAMPLES).map(|index| range.sample(index)).collect();
                let turns = Turns { pivot: skinned.skeleton.pivot(joint), shares: &shares, rotations: &rotations };
                corrections.extend(fit::fit(joint, range, &rotations, &self.deform(surface, turns)?));
                // So that memory does not grow with the joints.
                fit::keep_best(&mut corrections, 2 * most, 0.0);
            }
            self.joints_done += 1;
        }
        fit::keep_best(&mut corrections, most, self.settings.tolerance);
        corrections.sort_by_key(|correction| correction.joint);
        Ok(corrections)
    }

    /// Each vertex's offset, for each of the turns.
    fn deform(&mut self, surface: &Surface, mut turns: Turns<'_>) -> Result<Vec<Vec3>, DeformerError> {
        let mut offsets = Vec::with_capacity(turns.rotations.len() * turns.shares.len());
        while !turns.rotations.is_empty() {
            let offer = self.link.offer()?;
            self.kernel.take_if(|kernel| kernel.gpu != offer.gpu);
            let kernel = self.kernel.get_or_insert_with(|| Kernel::new(&offer.gpu, surface, self.settings.deformation));
            let done = (self.joints_done + 1) as f32 - turns.rotations.len() as f32 / SAMPLES as f32;
            let work = kernel.encode(&turns, offer.budget);
            let batch = self.link.run(&offer.gpu, work, done / self.joints as f32)?.unwrap_or_default();
            turns.rotations = &turns.rotations[batch.len() / turns.shares.len()..];
            // A joint with a singular bind matrix has no pivot.
            offsets.extend(batch.iter().map(|offset| if offset.is_finite() { offset.xyz() } else { Vec3::ZERO }));
        }
        Ok(offsets)
    }
}
