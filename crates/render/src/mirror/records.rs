//! An instance as the cull reads it, and the batches that it counts towards.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec3A};
use steadyframe_scene::{Aabb, Entity, MAX_COARSER_LEVELS};

use super::Mirror;
use crate::variant::Flags;

// These agree with `shaders/cull.wgsl`.
const LEVELS: usize = MAX_COARSER_LEVELS + 1;
const CASTS: u32 = 1;
const BLENDS: u32 = 2;
/// The high half of the traits is a user shader's margin, in steps of a centimetre and so up to 655 m.
const MARGIN_SHIFT: u32 = 16;
const MARGIN_STEP: f32 = 0.01;
const HYSTERESIS: f32 = 0.9;

/// With direct draws, the records whose level of detail is chosen again in one frame. It takes about 0.1 ms. Fewer
/// leave a large scene at wrong levels for longer after a jump.
const CHOSEN_PER_FRAME: usize = 4096;
/// A pick keeps the names as they were, so the next change copies this many.
const NAMES_IN_CHUNK: usize = 256;

/// `Record` of `shaders/camera.wgsl`. With no levels it is not drawn.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Record {
    center: Vec3,
    /// Its row of the material values.
    factors: u32,
    extent: Vec3,
    traits: u32,
    pub joints: u32,
    pub morph_weights: u32,
    morph_targets: u32,
    level_count: u16,
    /// The level that the CPU chose, for direct draws.
    level: u16,
    batches: [u32; LEVELS],
    errors: [f32; LEVELS],
}

impl Record {
    pub fn set_bounds(&mut self, bounds: Aabb) {
        (self.center, self.extent) = (bounds.center(), bounds.size() / 2.0);
    }

    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.center - self.extent, max: self.center + self.extent }
    }

    /// The metres by which a user's shader may move its vertices out of its bounds.
    pub fn margin(&self) -> f32 {
        (self.traits >> MARGIN_SHIFT) as f32 * MARGIN_STEP
    }

    /// The table of material values has a row for each kind.
    pub fn kind(&self) -> u32 {
        self.factors
    }

    /// The same choice as `level_of` in `shaders/cull.wgsl`.
    fn level_for(&self, place: &Affine3A, viewer: Viewer) -> u16 {
        let axes = [place.x_axis, place.y_axis, place.z_axis];
        let stretch = axes.map(Vec3A::length).into_iter().fold(0.0, f32::max);
        let distance = place.transform_point3(self.center).distance(viewer.head) - self.extent.length() * stretch;
        let is_unseen = |&level: &u16| {
            let share = if level > self.level { HYSTERESIS } else { 1.0 };
            self.errors[usize::from(level)] * stretch * viewer.detail_scale < distance * share
        };
        (1..self.level_count).rfind(is_unseen).unwrap_or(0)
    }
}

/// What levels of detail are chosen for.
#[derive(Clone, Copy)]
pub struct Viewer {
    pub head: Vec3,
    /// The distance from which an error of one metre is not seen.
    pub detail_scale: f32,
}

/// The entity of each record. Clones are cheap, and keep the names that they were made with.
#[derive(Clone, Default)]
pub struct Names(Vec<Arc<[Entity; NAMES_IN_CHUNK]>>);

impl Names {
    pub fn get(&self, record: usize) -> Option<&Entity> {
        self.0.get(record / NAMES_IN_CHUNK).map(|chunk| &chunk[record % NAMES_IN_CHUNK])
    }

    pub(super) fn set(&mut self, record: usize, entity: Entity) {
        let chunks = self.0.len().max(record / NAMES_IN_CHUNK + 1);
        self.0.resize_with(chunks, || Arc::new([Entity::DANGLING; NAMES_IN_CHUNK]));
        Arc::make_mut(&mut self.0[record / NAMES_IN_CHUNK])[record % NAMES_IN_CHUNK] = entity;
    }
}

impl Mirror {
    /// Moves a record to the batches of a kind's levels, or out of all.
    pub(super) fn rebatch(&mut self, index: u32, kind: Option<u32>) {
        let old = self.records.get(index as usize);
        let mut record = Record { level_count: 0, ..old };
        if let Some(id) = kind {
            let kind = &self.kinds[id];
            let levels = kind.levels.as_deref().unwrap_or_default();
            let flags = levels.first().map_or(Flags::empty(), |finest| finest.part.flags);
            for (at, level) in levels.iter().enumerate() {
                (record.batches[at], record.errors[at]) = (self.batches.join(&level.part, index), level.error);
            }
            if !flags.intersects(Flags::SKINNED | Flags::MORPHED) {
                record.set_bounds(levels.iter().map(|level| level.part.mesh.bounds).fold(Aabb::EMPTY, Aabb::union));
            }
            let casts = flags.casts_shadow() && kind.posing.shadows.casts;
            record.traits = if flags.is_see_through() { BLENDS } else { CASTS * u32::from(casts) };
            let margins = levels.iter().filter_map(|level| Some(level.part.user.as_ref()?.margin));
            record.traits |= u32::from((margins.fold(0.0, f32::max) / MARGIN_STEP).ceil() as u16) << MARGIN_SHIFT;
            (record.factors, record.morph_targets) = (id, kind.posing.morph_weights as u32);
            record.level_count = levels.len() as u16;
        }
        record.level = old.level.min(record.level_count.saturating_sub(1));
        self.count_choice(&old, -1);
        self.count_choice(&record, 1);
        old.batches[..old.level_count.into()].iter().for_each(|&batch| self.batches.leave(batch));
        self.records.set(index as usize, record);
    }

    /// A direct draw needs its count of instances before the cull runs, so the CPU chooses the levels. A turn of the
    /// head does not change them.
    pub(super) fn choose_levels(&mut self, viewer: Viewer) {
        let count = self.records.len();
        for _ in 0..count.min(CHOSEN_PER_FRAME) {
            self.next_chosen = (self.next_chosen + 1) % count;
            let old = self.records.get(self.next_chosen);
            if old.level_count > 1 {
                let record = Record { level: old.level_for(&self.poses.transform(self.next_chosen), viewer), ..old };
                if record.level != old.level {
                    self.count_choice(&old, -1);
                    self.count_choice(&record, 1);
                    self.records.set(self.next_chosen, record);
                }
            }
        }
    }

    fn count_choice(&mut self, record: &Record, change: i32) {
        if record.level_count > 0 {
            self.batches.count_choice(record.batches[usize::from(record.level)], change);
        }
    }
}
