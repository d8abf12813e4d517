//! Instanced draws, one for each mesh and material, and the lists of instances that the GPU's cull fills for them.
//!
//! An indirect draw takes its count from the cull. A direct draw covers every instance that the cull could list, so it
//! is right for any latched camera; the places that the cull leaves empty name record 0, which draws nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::cast_slice;
use slab::Slab;
use steadyframe_scene::AssetId;
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use crate::assets::GpuMesh;
use crate::layouts::Layouts;
use crate::staging::Stager;
use crate::user_shaders::UserBinding;
use crate::variant::Flags;
use crate::{RenderError, make};

// Each list has a draw for every batch. The first two are the regions'. These agree with `shaders/cull.wgsl`.
pub const LATE_LISTS: usize = 2;
pub const CASCADE_LISTS: usize = 4;
pub const PICK_LIST: usize = 6;
const LISTS: usize = 7;
pub const CULL_GROUP: u32 = 64;

const DRAW_BYTES: u64 = size_of::<DrawIndexedIndirectArgs>() as u64;

/// A mesh and a material that are ready to draw.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub flags: Flags,
    /// The mesh's and the material's ids, which put equal ones side by side.
    pub order: (AssetId, AssetId),
    pub mesh: Arc<GpuMesh>,
    pub material: wgpu::BindGroup,
    pub user: Option<Arc<UserBinding>>,
}

/// What instances must share to be one draw. Draws are made in its order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    flags: Flags,
    mesh: AssetId,
    /// Plain materials have their values in a table, and so share a draw.
    material: Option<AssetId>,
    /// A see-through instance is drawn alone, in its turn.
    record: Option<u32>,
}

struct Batch {
    key: Key,
    part: Part,
    /// The records that have it as one of their levels of detail, and so its room in each list.
    members: u32,
    /// Those for which the CPU chose that level.
    chosen: u32,
    /// Where its room starts in a list.
    first: u32,
}

pub struct Batches {
    /// One for each batch: the opaque ones by pipeline and mesh, then one for each see-through instance.
    pub parts: Vec<Part>,
    /// The record of each see-through batch.
    pub see_through: Vec<u32>,
    /// The records that the cull visits.
    pub instance_count: u32,
    pub is_direct: bool,
    pub counts: wgpu::Buffer,
    pub camera_group: wgpu::BindGroup,
    pub cull_group: wgpu::BindGroup,
    /// By the stable ids that records name them by.
    batches: Slab<Batch>,
    ids: BTreeMap<Key, u32>,
    /// The id of each of `parts`.
    order: Vec<u32>,
    is_sorted: bool,
    layout: Layout,
    /// The draws in a list, and its room for instances.
    list_length: u32,
    list_room: u32,
    cull_layout: wgpu::BindGroupLayout,
    buffers: Buffers,
}

/// How far the batches' places in the lists have come to the GPU.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Outdated,
    Staged,
    Submitted,
}

struct Buffers {
    empty_draws: wgpu::Buffer,
    draws: wgpu::Buffer,
    listed: wgpu::Buffer,
    /// What the cull remembers of each record.
    memory: wgpu::Buffer,
}

impl Buffers {
    fn group(&self, device: &wgpu::Device, layout: &wgpu::BindGroupLayout, counts: &wgpu::Buffer) -> wgpu::BindGroup {
        make::group(device, layout, [&self.draws, &self.listed, &self.memory, counts].map(|of| of.as_entire_binding()))
    }
}

impl Batches {
    pub fn new(device: &wgpu::Device, layouts: &Layouts, camera_group: wgpu::BindGroup) -> Self {
        let storage =
            |label, usage| make::buffer(device, label, 0, BufferUsages::STORAGE | BufferUsages::COPY_DST | usage);
        let buffers = Buffers {
            empty_draws: storage("empty draws", BufferUsages::COPY_SRC),
            draws: storage("draws", BufferUsages::INDIRECT),
            listed: storage("listed instances", BufferUsages::VERTEX),
            memory: storage("the cull's memory", BufferUsages::empty()),
        };
        let counts = storage("cull counts", BufferUsages::COPY_SRC);
        Self {
            parts: Vec::new(),
            see_through: Vec::new(),
            instance_count: 0,
            is_direct: false,
            cull_group: buffers.group(device, &layouts.cull, &counts),
            counts,
            camera_group,
            batches: Slab::new(),
            ids: BTreeMap::new(),
            order: Vec::new(),
            is_sorted: true,
            layout: Layout::Submitted,
            list_length: 0,
            list_room: 0,
            cull_layout: layouts.cull.clone(),
            buffers,
        }
    }

    /// Makes room for a record in the part's batch, and returns that batch's id.
    pub fn join(&mut self, part: &Part, record: u32) -> u32 {
        let Part { flags, order: (mesh, material), .. } = *part;
        let material = Some(material).filter(|_| !flags.contains(Flags::PLAIN));
        let key = Key { flags, mesh, material, record: Some(record).filter(|_| flags.is_see_through()) };
        let id = *self.ids.entry(key).or_insert_with(|| {
            self.is_sorted = false;
            self.batches.insert(Batch { key, part: part.clone(), members: 0, chosen: 0, first: 0 }) as u32
        });
        let batch = &mut self.batches[id as usize];
        // A write gives the same assets other buffers or textures.
        if batch.part.mesh != part.mesh || batch.part.material != part.material || batch.part.user != part.user {
            (batch.part, self.is_sorted) = (part.clone(), false);
        }
        batch.members += 1;
        self.layout = Layout::Outdated;
        id
    }

    pub fn leave(&mut self, id: u32) {
        let batch = &mut self.batches[id as usize];
        batch.members -= 1;
        self.layout = Layout::Outdated;
        if batch.members == 0 {
            self.ids.remove(&self.batches.remove(id as usize).key);
            self.is_sorted = false;
        }
    }

    pub fn count_choice(&mut self, id: u32, change: i32) {
        let chosen = &mut self.batches[id as usize].chosen;
        *chosen = chosen.saturating_add_signed(change);
    }

    /// Brings `parts` and `see_through` up to date.
    pub fn sort(&mut self) {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.order = self.ids.values().copied().collect();
            self.parts = self.order.iter().map(|&id| self.batches[id as usize].part.clone()).collect();
            self.see_through = self.ids.keys().filter_map(|key| key.record).collect();
        }
    }

    /// Gives each batch its room in the lists, if any has gained or lost a member. That costs far less for a batch than
    /// encoding its draw does.
    pub fn stage(&mut self, stager: &mut Stager<'_>, records: usize) -> Result<(), RenderError> {
        self.instance_count = if self.parts.is_empty() { 0 } else { records as u32 };
        if self.layout == Layout::Submitted && records as u64 * 4 <= self.buffers.memory.size() {
            return Ok(());
        }
        self.list_length = self.order.iter().max().map_or(0, |&id| id + 1);
        self.list_room = 0;
        for (_, batch) in &mut self.batches {
            batch.first = self.list_room;
            self.list_room += batch.members;
        }
        self.grow(stager.device(), records)?;
        let mut draws = vec![DrawIndexedIndirectArgs::default(); LISTS * self.list_length as usize];
        for (id, Batch { part, first, .. }) in &self.batches {
            for list in 0..LISTS {
                let draw = &mut draws[list * self.list_length as usize + id];
                (draw.index_count, draw.first_instance) =
                    (part.mesh.index_count(), list as u32 * self.list_room + first);
            }
        }
        stager.write(&self.buffers.empty_draws, cast_slice(&draws))?;
        self.layout = Layout::Staged;
        Ok(())
    }

    pub fn submitted(&mut self) {
        if self.layout == Layout::Staged {
            self.layout = Layout::Submitted;
        }
    }

    fn grow(&mut self, device: &wgpu::Device, records: usize) -> Result<(), RenderError> {
        let (draw_bytes, limits) = (self.draw_bytes(), device.limits());
        let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 4 * 4;
        let Buffers { empty_draws, draws, listed, memory } = &mut self.buffers;
        let needs = [
            (empty_draws, "empty draws", draw_bytes),
            (draws, "draws", draw_bytes),
            (listed, "listed instances", LISTS as u64 * u64::from(self.list_room) * 4),
            (memory, "the cull's memory", records as u64 * 4),
        ];
        let name = || format!("a scene of {records} instances in {} draws", self.parts.len());
        needs.iter().try_for_each(|&(_, _, bytes)| RenderError::check_size(bytes, limit, name))?;
        let mut has_grown = false;
        for (buffer, label, bytes) in needs.into_iter().filter(|(buffer, _, bytes)| buffer.size() < *bytes) {
            *buffer = make::buffer(device, label, bytes.next_power_of_two().min(limit), buffer.usage());
            has_grown = true;
        }
        if has_grown {
            self.cull_group = self.buffers.group(device, &self.cull_layout, &self.counts);
        }
        Ok(())
    }

    pub fn list_length(&self) -> u32 {
        self.list_length
    }

    fn draw_bytes(&self) -> u64 {
        LISTS as u64 * u64::from(self.list_length) * DRAW_BYTES
    }

    pub fn opaque_count(&self) -> usize {
        self.parts.len() - self.see_through.len()
    }

    pub fn empty_lists(&self, encoder: &mut wgpu::CommandEncoder) {
        let Buffers { empty_draws, draws, listed, .. } = &self.buffers;
        encoder.copy_buffer_to_buffer(empty_draws, 0, draws, 0, self.draw_bytes());
        encoder.clear_buffer(&self.counts, 0, None);
        if self.is_direct {
            encoder.clear_buffer(listed, 0, Some(LISTS as u64 * u64::from(self.list_room) * 4));
        }
    }

    /// Draws `batches` of a list, and sets only what changes from one to the next. Without `materials`, only cut-outs
    /// and users' shaders get their own.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        list: usize,
        batches: impl Iterator<Item = usize>,
        materials: bool,
        set_pipeline: impl FnMut(&mut wgpu::RenderPass<'_>, Flags),
    ) {
        self.draw_with(pass, list, batches.map(|batch| (batch, Flags::empty())), materials, set_pipeline);
    }

    /// Like [`Batches::draw`], where each draw adds flags of its own to its batch's.
    pub fn draw_with(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        list: usize,
        draws: impl Iterator<Item = (usize, Flags)>,
        materials: bool,
        mut set_pipeline: impl FnMut(&mut wgpu::RenderPass<'_>, Flags),
    ) {
        pass.set_vertex_buffer(0, self.buffers.listed.slice(..));
        let (mut last, mut last_flags) = (None::<&Part>, None);
        for (id, added) in draws.map(|(batch, added)| (self.order[batch], added)) {
            let Batch { part, chosen, first, .. } = &self.batches[id as usize];
            if self.is_direct && *chosen == 0 {
                continue;
            }
            if last.is_none_or(|last| last.mesh != part.mesh) {
                part.mesh.bind(pass);
            }
            let is_new_pipeline = last_flags.replace(part.flags | added) != Some(part.flags | added);
            if is_new_pipeline {
                set_pipeline(pass, part.flags | added);
            }
            if is_new_pipeline || materials || part.flags.has_material_in_depth() {
                // wgpu skips a group that is bound already.
                pass.set_bind_group(1, &part.material, &[]);
            }
            if let Some(user) = &part.user {
                pass.set_bind_group(3, &user.group, &[]);
            }
            if self.is_direct {
                let first = list as u32 * self.list_room + first;
                pass.draw_indexed(0..part.mesh.index_count(), 0, first..first + chosen);
            } else {
                let index = list as u64 * u64::from(self.list_length) + u64::from(id);
                pass.draw_indexed_indirect(&self.buffers.draws, index * DRAW_BYTES);
            }
            if let Some(user) = &part.user {
                pass.set_bind_group(3, &user.usual_group, &[]);
            }
            last = Some(part);
        }
    }
}
