//! The GPU's copy of a scene. It reads the scene's change lists, so a frame costs what changed in it.
//!
//! Each instance has a record with a stable index, in tables that upload only their changed rows. Instances of one
//! [kind](kinds) share their readiness, and [admission] decides when a change is shown.

mod admission;
mod kinds;
mod poses;
mod records;
mod see_through;
mod table;

use glam::Affine3A;
use rustc_hash::FxHashMap;
use slab::Slab;
use steadyframe_scene::{AssetId, ChangeCursor, Entity, Scene};

use self::admission::{Group, Object, Outgoing};
use self::kinds::Kinds;
pub use self::kinds::Sources;
use self::poses::{BlockKey, Poses, is_mirrored, rows_of};
use self::records::Record;
pub use self::records::{Names, Viewer};
pub use self::see_through::{GlassGroup, SeeThrough, picture_rect};
use self::table::{Scatter, Table};
use crate::assets::Assets;
use crate::batches::Batches;
use crate::layouts::Layouts;
use crate::staging::Staging;
use crate::uniforms::{FRAME_BYTES, FrameUniform, ViewUniform};
use crate::{RenderError, make};

/// From one of the scene's slots to its record, with all that moving it needs.
#[derive(Clone, Copy)]
struct Link {
    record: u32,
    is_mirrored: bool,
    /// It is not deformed, and is no node of a model.
    is_simple: bool,
}

/// How far each of the scene's change lists has been read.
#[derive(Default)]
struct Cursors {
    instances: ChangeCursor,
    jumps: ChangeCursor,
    poses: ChangeCursor,
    assets: ChangeCursor,
}

pub struct Mirror {
    device: wgpu::Device,
    layouts: Layouts,
    /// The id and the structure version of the scene that was last followed.
    followed: Option<(u64, u64)>,
    cursors: Cursors,
    /// By slot.
    links: Vec<Option<Link>>,
    /// By record.
    objects: Slab<Object>,
    records: Table<Record>,
    poses: Poses,
    kinds: Kinds,
    groups: FxHashMap<Entity, Group>,
    /// The groups that may have become ready.
    due: Vec<Entity>,
    outgoing: Vec<Outgoing>,
    /// Slots that have begun or ceased to be mirrored, and so need another pipeline.
    flipped: Vec<u32>,
    /// The root that was last looked up in this reading of the scene, and its place.
    last_root: Option<(Entity, Affine3A)>,
    /// The record whose level of detail the CPU chose last.
    next_chosen: usize,
    /// Which copy of the poses the next frame writes.
    copy: u32,
    /// Whether the tables are as the last encoded frame has them, but for poses.
    is_staged: bool,
    staging: Staging,
    scatter: Scatter,
    /// The scene's instances.
    pub instance_count: u32,
    pub entities: Names,
    pub batches: Batches,
    /// The one camera buffer.
    pub camera: wgpu::Buffer,
}

impl Mirror {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let camera = make::buffer(device, "camera", FRAME_BYTES, usage);
        let (records, poses, kinds) = (Table::new(device, "instances"), Poses::new(device), Kinds::new(device));
        let camera_group = camera_group(device, layouts, &camera, &records, &poses, &kinds);
        Self {
            device: device.clone(),
            layouts: layouts.clone(),
            followed: None,
            cursors: Cursors::default(),
            links: Vec::new(),
            objects: Slab::from_iter([(0, Object::nothing())]),
            records,
            poses,
            kinds,
            groups: FxHashMap::default(),
            due: Vec::new(),
            outgoing: Vec::new(),
            flipped: Vec::new(),
            last_root: None,
            next_chosen: 0,
            copy: 0,
            is_staged: false,
            staging: Staging::new(device),
            scatter: Scatter::new(device),
            instance_count: 0,
            entities: Names::default(),
            batches: Batches::new(device, layouts, camera_group),
            camera,
        }
    }

    /// Makes the next [`Mirror::follow`] ask for every asset again.
    pub fn invalidate(&mut self) {
        self.kinds.wake_all();
    }

    /// Makes the next [`Mirror::follow`] look again at all that uses a shader.
    pub fn invalidate_shader(&mut self, shader: AssetId) {
        self.kinds.wake_users(shader);
    }

    /// Reads what has changed in the scene, orders what that needs, and shows what is ready.
    pub fn follow(&mut self, mut sources: Sources<'_>) -> Result<(), RenderError> {
        let scene = sources.scene;
        if self.followed != Some((scene.id(), scene.structure_version())) {
            self.poses.transforms.check_size(scene.instances().len() + 1, &self.device.limits())?;
        }
        if self.followed.is_some_and(|(id, _)| id != scene.id()) {
            self.clear();
            self.kinds.free_unused(sources.assets);
            sources.assets.forget_writes();
        }
        self.followed = Some((scene.id(), scene.structure_version()));
        self.instance_count = scene.instances().len() as u32;
        self.links.resize(scene.slot_count(), None);
        self.begin_reading();

        match scene.changes().assets.read(&mut self.cursors.assets) {
            Some(written) => written.for_each(|asset| self.kinds.note_write(asset, scene)),
            None => scene.writes().ids().for_each(|asset| self.kinds.note_write(asset, scene)),
        }
        let changed = scene.changes().instances.read(&mut self.cursors.instances);
        let slots: Vec<_> = changed.map_or_else(|| (0..scene.slot_count() as u32).collect(), Iterator::collect);
        self.read_slots(&slots, &mut sources);
        self.read_poses(scene);
        let flipped = std::mem::take(&mut self.flipped);
        self.read_slots(&flipped, &mut sources);

        // What only a despawned instance wanted is neither waited for nor an error.
        self.kinds.free_unused(sources.assets);
        let mut changed = Vec::new();
        let outcome = self.kinds.poll(&mut sources, &mut changed);
        self.is_staged &= changed.is_empty() && self.due.is_empty();
        for kind in changed {
            self.due.extend(self.kinds[kind].blocked.drain());
            for at in 0..self.kinds[kind].members.len() {
                self.rebatch(self.kinds[kind].members[at], Some(kind));
            }
        }
        let outdated = self.admit(&mut sources);
        self.read_slots(&outdated, &mut sources);
        self.admit(&mut sources);
        self.kinds.free_unused(sources.assets);
        self.batches.sort();
        outcome
    }

    /// Encodes the copies that bring the GPU up to the scene that was last followed, and fills in the camera buffer's
    /// part. If the frame is dropped, the next one makes them again.
    pub fn stage(
        &mut self,
        scene: &Scene,
        assets: &mut Assets,
        viewer: Viewer,
        uniform: &mut FrameUniform,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), RenderError> {
        if self.batches.is_direct {
            self.choose_levels(viewer);
        }
        let Self { device, records, poses, kinds, batches, scatter, copy, .. } = self;
        let grown = [
            records.grow(device),
            poses.transforms.grow(device),
            poses.deforms.grow(device),
            kinds.factors.grow(device),
        ];
        if grown.contains(&Ok(true)) {
            batches.camera_group = camera_group(device, &self.layouts, &self.camera, records, poses, kinds);
        }
        grown.into_iter().try_for_each(|grown| grown.map(drop))?;

        let mut stager = self.staging.begin(encoder);
        batches.stage(&mut stager, records.len())?;
        assets.stage_writes(scene.writes(), &mut stager)?;
        let dispatches = [
            records.stage(&mut stager, scatter, *copy)?,
            poses.transforms.stage(&mut stager, scatter, *copy)?,
            poses.deforms.stage(&mut stager, scatter, *copy)?,
            kinds.factors.stage(&mut stager, scatter, *copy)?,
        ];
        stager.finish();
        scatter.run(encoder, &dispatches);
        self.is_staged = true;

        (uniform.current_poses, uniform.previous_poses) = (*copy, 1 - *copy);
        (uniform.instance_count, uniform.batch_count) = (batches.instance_count, batches.list_length());
        (uniform.detail_scale, uniform.draws_directly) = (viewer.detail_scale, batches.is_direct.into());
        Ok(())
    }

    /// Whether [`Mirror::stage_late`] can give the staged frame the scene's poses: it still has the same instances.
    pub fn can_repose(&self, scene: &Scene) -> bool {
        self.is_staged && self.followed == Some((scene.id(), scene.structure_version()))
    }

    /// The copies of the poses that changed since [`Mirror::stage`], to run between its commands and the passes.
    pub fn stage_late(&mut self, scene: &Scene) -> Result<wgpu::CommandBuffer, RenderError> {
        self.begin_reading();
        self.read_poses(scene);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let Self { records, poses, scatter, copy, .. } = self;
        let mut stager = self.staging.begin(&mut encoder);
        let dispatches = [
            records.stage_late(&mut stager, scatter, *copy)?,
            poses.transforms.stage_late(&mut stager, scatter, *copy)?,
            poses.deforms.stage_late(&mut stager, scatter, *copy)?,
        ];
        stager.finish();
        scatter.run(&mut encoder, &dispatches);
        Ok(encoder.finish())
    }

    /// The staged frame is going to the GPU.
    pub fn submitted(&mut self, assets: &mut Assets) {
        self.records.submitted();
        self.poses.transforms.submitted();
        self.poses.deforms.submitted();
        self.kinds.factors.submitted();
        self.batches.submitted();
        assets.writes_submitted();
        (self.copy, self.is_staged) = (1 - self.copy, false);
    }

    fn begin_reading(&mut self) {
        self.poses.round += 1;
        self.last_root = None;
    }

    fn read_poses(&mut self, scene: &Scene) {
        match scene.changes().poses.read(&mut self.cursors.poses) {
            Some(moved) => moved.for_each(|slot| self.pose(slot, scene)),
            None => (0..scene.slot_count() as u32).for_each(|slot| self.pose(slot, scene)),
        }
        let jumps = scene.changes().jumps.read(&mut self.cursors.jumps).into_iter().flatten();
        for link in jumps.filter_map(|slot| *self.links.get(slot as usize)?) {
            self.poses.transforms.forget_history(link.record as usize);
        }
        for old in &self.outgoing {
            if let Some(anchor) = scene.world_transform(old.group) {
                self.poses.transforms.set(old.record as usize, rows_of(&(anchor * old.offset)));
            }
        }
    }

    #[inline]
    fn pose(&mut self, slot: u32, scene: &Scene) {
        let (Some(link), Some(index)) = (self.links[slot as usize], scene.index_of(slot)) else { return };
        let (record, place) = (link.record as usize, &scene.transforms()[index]);
        self.poses.transforms.set(record, rows_of(place));
        if is_mirrored(place) != link.is_mirrored {
            self.flipped.push(slot);
        }
        if !link.is_simple {
            self.pose_details(record, index, scene);
        }
    }

    fn pose_details(&mut self, record: usize, index: usize, scene: &Scene) {
        let (instance, object) = (&scene.instances()[index], &mut self.objects[record]);
        if self.last_root.is_none_or(|(root, _)| root != object.root) {
            self.last_root = scene.world_transform(object.root).map(|place| (object.root, place));
        }
        object.root_place = self.last_root.map_or(object.root_place, |(_, place)| place);
        let keys = BlockKey::of(instance);
        keys.iter().flatten().for_each(|key| self.poses.write(key, scene));
        if instance.is_deformed() && object.blocks == keys {
            let mut values = self.records.get(record);
            values.set_bounds(scene.local_bounds()[index]);
            self.records.set(record, values);
        }
    }
}

fn camera_group(
    device: &wgpu::Device,
    layouts: &Layouts,
    camera: &wgpu::Buffer,
    records: &Table<Record>,
    poses: &Poses,
    kinds: &Kinds,
) -> wgpu::BindGroup {
    let views = make::part_of(camera, 0, 3 * size_of::<ViewUniform>() as u64);
    let tables = [&poses.transforms.buffer, &records.buffer, &poses.deforms.buffer, &kinds.factors.buffer];
    let bindings = [camera.as_entire_binding(), views].into_iter().chain(tables.map(wgpu::Buffer::as_entire_binding));
    make::group(device, &layouts.camera, bindings)
}
