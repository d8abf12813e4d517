//! The bake: for each joint in turn, sample its rotations, deform the mesh, and fit the difference. Then
//! refit to poses near the model's clips.

use glam::{Affine3A, Vec3, Vec4Swizzles};
use steadyframe_engine::core::Span;
use steadyframe_engine::scene::{Asset, Clip, Entity, Model, Playback, Scene, Transform};

use crate::correction::{Correction, Range};
use crate::delta_mush::{Kernel, MAX_VERTICES, Pose};
use crate::gpu_link::GpuLink;
use crate::refit::Refit;
use crate::skeleton::{Skeleton, skinned_under};
use crate::surface::Surface;
use crate::{Deformer, DeformerError, DeltaMush, fit};

/// The poses for each joint: over three for each coefficient of the fit. Fewer, and it follows their noise.
const SAMPLES: usize = 64;
/// The most whole poses that are refitted to: four for each target that a mesh gains by default.
const WHOLE_POSES: usize = 384;
/// The instants at which each clip is read.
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
    let clips = if settings.range.is_some() { &[] } else { model.clips() };
    let whole_poses = if clips.is_empty() { 0 } else { WHOLE_POSES };
    let poses = skins.iter().map(|skinned| skinned.skeleton.bending_joints().count() * SAMPLES + whole_poses).sum();
    let mut baker = Baker { link, settings, kernel: None, poses_done: 0, poses };
    let mut corrections = Vec::new();
    for (skinned, surface) in skins.iter().zip(&surfaces) {
        let reached = read_clips(&mut scene, root, clips, &skinned.skeleton);
        baker.kernel = None;
        let of_single_joints = baker.fit_joints(&skinned.skeleton, surface, &reached)?;
        corrections.push(baker.refit(&skinned.skeleton, surface, &reached, of_single_joints)?);
    }
    Deformer::assemble(&skins, &surfaces, corrections)
}

/// Each joint's rotation, at instants all through the clips.
fn read_clips(scene: &mut Scene, root: Entity, clips: &[Asset<Clip>], skeleton: &Skeleton) -> Vec<Vec<Vec3>> {
    let mut reached = Vec::new();
    for clip in clips {
        // It fails only for another model's clip.
        scene.play(root, Playback::new(clip).starting_at(Span::ZERO)).ok();
        for sample in 0..CLIP_SAMPLES {
            scene.animate_at(clip.duration() * sample / CLIP_SAMPLES);
            reached.push((0..skeleton.joint_count()).map(|joint| skeleton.rotation(scene, joint)).collect());
        }
    }
    reached
}

/// The rotations to bake a joint for.
fn range(joint: usize, reached: &[Vec<Vec3>], given: Option<f32>) -> Range {
    if reached.is_empty() {
        let angle = given.unwrap_or(RANGE_WITHOUT_CLIPS).abs().min(std::f32::consts::PI);
        return Range { low: [-angle; 3], high: [angle; 3] };
    }
    let extreme =
        |pick: fn(Vec3, Vec3) -> Vec3| reached.iter().map(|rotations| rotations[joint]).fold(Vec3::ZERO, pick);
    Range { low: (extreme(Vec3::min) - MARGIN).into(), high: (extreme(Vec3::max) + MARGIN).into() }
}

struct Baker<'a> {
    link: &'a mut GpuLink,
    settings: BakeSettings,
    kernel: Option<Kernel>,
    poses_done: usize,
    poses: usize,
}

impl Baker<'_> {
    fn fit_joints(
        &mut self,
        skeleton: &Skeleton,
        surface: &Surface,
        reached: &[Vec<Vec3>],
    ) -> Result<Vec<Correction>, DeformerError> {
        let (mut corrections, most) = (Vec::new(), self.settings.max_targets.into());
        for joint in skeleton.bending_joints() {
            let followers = skeleton.followers(joint);
            let turning = |&(joint, weight): &(u16, f32)| {
                if followers.get(usize::from(joint)) == Some(&true) { weight } else { 0.0 }
            };
            let mut shares = surface.influences.iter().map(|influences| influences.iter().map(turning).sum::<f32>());
            let is_rigid = shares.next().is_none_or(|first| shares.all(|share| share == first));
            if is_rigid || surface.triangles.is_empty() {
                self.poses_done += SAMPLES;
                continue;
            }
            let range = range(joint, reached, self.settings.range);
            let rotations: Vec<_> = (0..SAMPLES).map(|index| range.sample(index)).collect();
            let pose = |&rotation: &Vec3| -> Pose {
                let turn = skeleton.turn(joint, rotation);
                followers.iter().map(|&follows| if follows { turn } else { Affine3A::IDENTITY }).collect()
            };
            let offsets = self.deform(surface, &Vec::from_iter(rotations.iter().map(pose)))?;
            corrections.extend(fit::fit(joint, range, &rotations, &offsets));
            // So that memory does not grow with the joints.
            fit::keep_best(&mut corrections, 2 * most, 0.0);
        }
        fit::keep_best(&mut corrections, most, self.settings.tolerance);
        corrections.sort_by_key(|correction| correction.joint);
        Ok(corrections)
    }

    /// Every joint of a clip's pose is disturbed, so that the fit holds beside the clips too.
    fn refit(
        &mut self,
        skeleton: &Skeleton,
        surface: &Surface,
        reached: &[Vec<Vec3>],
        corrections: Vec<Correction>,
    ) -> Result<Vec<Correction>, DeformerError> {
        if reached.is_empty() || corrections.is_empty() {
            return Ok(corrections);
        }
        let (mut refit, noise) = (Refit::new(corrections), Range { low: [-MARGIN; 3], high: [MARGIN; 3] });
        let disturbed = |index: usize| -> Vec<Vec3> {
            // Each joint strides through the sequence at its own pace, so that no two are disturbed alike.
            let disturb = |(joint, &rotation): (usize, &Vec3)| rotation + noise.sample(index * (joint + 1) % 4093);
            reached[index * reached.len() / WHOLE_POSES].iter().enumerate().map(disturb).collect()
        };
        for batch in Vec::from_iter((0..WHOLE_POSES).map(disturbed)).chunks(SAMPLES) {
            let offsets = self.deform(surface, &Vec::from_iter(batch.iter().map(|it| skeleton.pose(it))))?;
            for (rotations, offsets) in batch.iter().zip(offsets.chunks(surface.positions.len())) {
                refit.add(rotations, offsets);
            }
        }
        Ok(refit.solve())
    }

    /// Each vertex's offset, for each of the poses.
    fn deform(&mut self, surface: &Surface, mut poses: &[Pose]) -> Result<Vec<Vec3>, DeformerError> {
        let mut offsets = Vec::with_capacity(poses.len() * surface.positions.len());
        while !poses.is_empty() {
            let offer = self.link.offer()?;
            self.kernel.take_if(|kernel| kernel.gpu != offer.gpu);
            let kernel = self.kernel.get_or_insert_with(|| Kernel::new(&offer.gpu, surface, self.settings.deformation));
            let work = kernel.encode(poses, offer.budget);
            let batch =
                self.link.run(&offer.gpu, work, self.poses_done as f32 / self.poses as f32)?.unwrap_or_default();
            let done = batch.len() / surface.positions.len();
            (poses, self.poses_done) = (&poses[done..], self.poses_done + done);
            // A joint with a singular bind matrix has no pivot.
            offsets.extend(batch.iter().map(|offset| if offset.is_finite() { offset.xyz() } else { Vec3::ZERO }));
        }
        Ok(offsets)
    }
}
