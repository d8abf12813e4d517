//! The GPU's copies of the scene's assets. None keeps its asset alive, and each is freed once that is gone.

mod environment;
mod loader;
mod map_layers;
mod material;
mod material_values;
mod mesh;
mod panorama;
mod sky;
mod texture;
mod uploads;
mod user;
mod writes;

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use steadyframe_core::{Permit, Span};
use steadyframe_gpu::Gpu;
use steadyframe_scene::{Asset, AssetId, Environment, Material, Mesh, Texture, WeakAsset, Writes};

pub use self::environment::GpuEnvironment;
use self::loader::{Loaded, Order};
use self::material::{GpuMaterial, MaterialMaker};
pub use self::material_values::factors;
pub use self::mesh::{GpuMesh, vertex_attributes};
pub use self::sky::GpuSky;
pub use self::uploads::Progress;
use self::uploads::Uploads;
use self::user::UserMaterials;
use self::writes::Writer;
use crate::background::Background;
use crate::layouts::Layouts;
use crate::material_flags::slotted;
use crate::staging::Stager;
use crate::user_shaders::UserShaders;
use crate::variant::Flags;
use crate::{RenderError, make};

/// Bytes of small meshes that are packed on the loop's thread in one frame, so that a mesh which is made anew each
/// frame is drawn in that frame. It takes about 0.2 ms; more would let a model of many parts cost a refresh.
const AT_ONCE_BYTES: u64 = 128 << 10;
/// Copies that each sweep checks for a dropped asset, besides two for each new one. Fewer keep their memory longer.
const SWEPT_AT_ONCE: usize = 32;

struct Cached<T, Resident> {
    asset: WeakAsset<T>,
    /// `None` while it is on its way.
    resident: Option<Resident>,
    /// Of the scene's write that it holds, or 0 for the asset's own value.
    revision: u64,
    /// What its upload takes.
    bytes: u64,
}

impl<T, Resident> Cached<T, Resident> {
    fn new(asset: &Asset<T>, resident: Option<Resident>, bytes: u64) -> Self {
        Self { asset: asset.downgrade(), resident, revision: 0, bytes }
    }
}

type Cache<T, Resident> = FxHashMap<AssetId, Cached<T, Resident>>;

/// The methods that take `writes` bring the copy up to a scene's writes. Without any, whatever is there will do.
pub struct Assets {
    device: wgpu::Device,
    limits: wgpu::Limits,
    layouts: Layouts,
    meshes: Cache<Mesh, Arc<GpuMesh>>,
    textures: Cache<Texture, wgpu::TextureView>,
    environments: Cache<Environment, Arc<GpuEnvironment>>,
    /// Only of the environments that have been shown as the sky since it was switched on.
    skies: Cache<Environment, GpuSky>,
    materials: Cache<Material, GpuMaterial>,
    material_maker: MaterialMaker,
    /// Every copy, in the order in which sweeps check them, and how many of them are new since the last sweep.
    unswept: VecDeque<AssetId>,
    added: usize,
    at_once_left: u64,
    uploads: Uploads,
    writer: Writer,
    pub shaders: UserShaders,
    pub user_materials: UserMaterials,
    pub no_morph: wgpu::BindGroup,
    no_morph_offsets: wgpu::Buffer,
}

impl Assets {
    pub fn new(device: &wgpu::Device, layouts: &Layouts, anisotropy: u16, background: Arc<Background>) -> Self {
        let nothing = make::buffer(device, "no morph targets", 0, wgpu::BufferUsages::STORAGE);
        Self {
            device: device.clone(),
            limits: device.limits(),
            layouts: layouts.clone(),
            meshes: Cache::default(),
            textures: Cache::default(),
            environments: Cache::default(),
            skies: Cache::default(),
            materials: Cache::default(),
            material_maker: MaterialMaker::new(device, layouts, anisotropy),
            unswept: VecDeque::new(),
            added: 0,
            at_once_left: AT_ONCE_BYTES,
            uploads: Uploads::new(device, layouts),
            writer: Writer::new(device, layouts),
            no_morph: make::group(device, &layouts.morph, [nothing.as_entire_binding()]),
            no_morph_offsets: nothing,
            shaders: UserShaders::new(background, &device.limits()),
            user_materials: UserMaterials::default(),
        }
    }

    /// The mesh if the next frame can draw it. Otherwise it is now on its way.
    pub fn mesh(&mut self, mesh: &Asset<Mesh>, writes: Option<&Writes>) -> Result<Option<Arc<GpuMesh>>, RenderError> {
        let (id, written) = (mesh.id(), writes.and_then(|writes| writes.mesh(mesh.id())));
        let cached = self.meshes.get(&id);
        if let Some(cached) = cached.filter(|cached| written.is_none_or(|new| new.revision == cached.revision)) {
            return Ok(cached.resident.clone());
        }
        let bytes = mesh::checked_size(written.map_or(mesh, |written| &written.value), &self.limits)?;
        let resident = if let Some(written) = written {
            let old = cached.and_then(|cached| cached.resident.as_deref());
            mesh::rewrite(&self.device, &self.layouts, &written.value, old, &mut self.writer)
        } else if bytes <= self.at_once_left {
            self.at_once_left -= bytes;
            let fill = |bytes: &[u8], usage| Some(make::filled_buffer(&self.device, "mesh", bytes, usage));
            mesh::Packed::new(mesh).into_gpu(&self.device, &self.layouts, fill)
        } else {
            self.uploads.order(id, bytes, Order::Mesh(mesh.downgrade()));
            None
        };
        let (resident, revision) = (resident.map(Arc::new), written.map_or(0, |written| written.revision));
        if self.meshes.insert(id, Cached { revision, ..Cached::new(mesh, resident.clone(), bytes) }).is_none() {
            self.note_new(id);
        }
        Ok(resident)
    }

    /// Whether all of a material's textures are on the GPU. Otherwise they are now on their way.
    pub fn has_textures(&mut self, material: &Material, writes: Option<&Writes>) -> Result<bool, RenderError> {
        material.textures().try_fold(true, |has_all, texture| Ok(self.texture(texture, writes)?.is_some() && has_all))
    }

    /// The bind group of a material that has `value` now, for a part with `flags`, if it [has its
    /// textures](Assets::has_textures).
    pub fn material(
        &mut self,
        material: &Asset<Material>,
        value: &Material,
        flags: Flags,
        writes: Option<&Writes>,
    ) -> Result<Option<wgpu::BindGroup>, RenderError> {
        if !self.has_textures(value, writes)? {
            return Ok(None);
        }
        if flags.contains(Flags::PLAIN) {
            return Ok(Some(self.blank_material(flags).clone()));
        }
        let resident = self.materials.get(&material.id()).and_then(|cached| cached.resident.as_ref());
        if let Some(resident) = resident.filter(|_| writes.is_none()) {
            // It may hold a scene's write, with another layout.
            let fits = resident.flags == Flags::of_material(value);
            return Ok(Some(if fits { &resident.group } else { self.blank_material(flags) }.clone()));
        }
        let cached = slotted(value).filter_map(|slotted| self.textures.get(&slotted.map.texture.id()));
        let textures = cached.filter_map(|cached| Some((cached.resident.clone()?, cached.revision))).collect();
        let old = self.materials.remove(&material.id());
        if old.is_none() {
            self.note_new(material.id());
        }
        let old = old.and_then(|old| old.resident);
        let made = self.material_maker.make(&self.device, &self.layouts, value, textures, old, &mut self.writer);
        let group = made.group.clone();
        self.materials.insert(material.id(), Cached::new(material, Some(made), 0));
        Ok(Some(group))
    }

    /// A bind group with no maps or values that fits a part with `flags`. All plain materials share one.
    pub fn blank_material(&self, flags: Flags) -> &wgpu::BindGroup {
        self.material_maker.blank(flags)
    }

    /// The texture if the next frame can draw it. Otherwise it is now on its way.
    pub fn texture(
        &mut self,
        texture: &Asset<Texture>,
        writes: Option<&Writes>,
    ) -> Result<Option<wgpu::TextureView>, RenderError> {
        let (id, written) = (texture.id(), writes.and_then(|writes| writes.pixels(texture.id())));
        if !self.textures.contains_key(&id) {
            let form = texture::Form::of(texture, &self.device);
            let bytes = texture.byte_count_in(form.pixels, form.max_side);
            if written.is_none() {
                self.uploads.order(id, bytes, Order::Texture(texture.downgrade()));
            }
            self.textures.insert(id, Cached::new(texture, None, bytes));
            self.note_new(id);
        }
        let Some(cached) = self.textures.get_mut(&id) else { return Ok(None) };
        if let Some(written) = written.filter(|written| written.revision != cached.revision) {
            if cached.revision == 0 {
                let (size, color_space) = (written.value.whole().size, texture.color_space());
                cached.resident = Some(self.writer.add_texture(&self.device, &self.layouts, id, size, color_space)?);
            }
            cached.revision = written.revision;
            self.writer.write_texture(id);
        }
        Ok(cached.resident.clone())
    }

    /// The environment if it is prefiltered. Otherwise it is now on its way.
    pub fn environment(&mut self, map: &Asset<Environment>) -> Option<Arc<GpuEnvironment>> {
        if !self.environments.contains_key(&map.id()) {
            let bytes = environment::size(map);
            self.uploads.order(map.id(), bytes, Order::Environment(map.downgrade()));
            self.environments.insert(map.id(), Cached::new(map, None, bytes));
            self.note_new(map.id());
        }
        self.environments.get(&map.id())?.resident.clone()
    }

    /// The sky of an [`environment`](Self::environment) if it is on the GPU. Otherwise it is now on its way.
    pub fn sky(&mut self, map: &Asset<Environment>) -> Option<GpuSky> {
        let cached = self.skies.entry(map.id()).or_insert_with(|| {
            let bytes = sky::size(map, &self.limits);
            // The environment's own upload has its id.
            self.uploads.order(Asset::new(()).id(), bytes, Order::Sky(map.downgrade()));
            Cached::new(map, None, bytes)
        });
        cached.resident.clone()
    }

    pub fn free_skies(&mut self) {
        self.skies.clear();
    }

    /// Says whether that is a change, after which every material has to be asked for again.
    pub fn set_anisotropy(&mut self, anisotropy: u16) -> bool {
        self.material_maker.set_anisotropy(anisotropy)
    }

    /// Of all the uploads that are under way.
    pub fn progress(&self) -> Progress {
        self.uploads.progress
    }

    /// Of these meshes and textures alone, which have been asked for and are each named once.
    pub fn progress_of(&self, ids: impl IntoIterator<Item = AssetId>) -> Progress {
        let mut progress = Progress::default();
        for id in ids {
            let bytes = self.meshes.get(&id).map(|mesh| mesh.bytes).or(self.textures.get(&id).map(|map| map.bytes));
            let (bytes, remaining) = (bytes.unwrap_or(0), self.uploads.remaining(id));
            progress.done += bytes.saturating_sub(remaining);
            progress.total += bytes.max(remaining);
        }
        progress
    }

    /// Submits as many prepared slices as fit `budget`, and at least one. With no budget it waits for all.
    pub fn upload(&mut self, gpu: &Gpu, budget: Option<Span>, permit: &Permit) {
        // One that was written meanwhile is newer than what arrives.
        fn store<T, Resident>(cache: &mut Cache<T, Resident>, id: AssetId, resident: Resident) {
            cache.entry(id).and_modify(|cached| _ = cached.resident.get_or_insert(resident));
        }
        self.uploads.submit(gpu, budget, permit, |id, loaded| match loaded {
            Loaded::Mesh(mesh) => store(&mut self.meshes, id, Arc::new(mesh)),
            Loaded::Texture(view) => store(&mut self.textures, id, view),
            Loaded::Environment(environment) => store(&mut self.environments, id, environment),
            Loaded::Sky(map, sky) => store(&mut self.skies, map, sky),
        });
    }

    /// Encodes the writes in place that no submitted frame has had.
    pub fn stage_writes(&mut self, writes: &Writes, stager: &mut Stager<'_>) -> Result<(), RenderError> {
        self.writer.stage(writes, stager)
    }

    pub fn writes_submitted(&mut self) {
        self.writer.submitted();
        self.user_materials.frame_number = self.user_materials.frame_number.wrapping_add(1);
    }

    /// Drops the copies that hold a scene's writes, before another scene is drawn.
    pub fn forget_writes(&mut self) {
        self.meshes.retain(|_, cached| cached.revision == 0);
        for (id, _) in self.textures.extract_if(|_, cached| cached.revision != 0) {
            self.writer.remove_texture(id);
        }
        let Self { meshes, textures, environments, materials, .. } = self;
        self.unswept.retain(|id| {
            meshes.contains_key(id)
                || textures.contains_key(id)
                || environments.contains_key(id)
                || materials.contains_key(id)
        });
    }

    pub fn begin_frame(&mut self) {
        self.at_once_left = AT_ONCE_BYTES;
    }

    /// Checks the next few copies, and frees those whose assets are gone.
    pub fn sweep(&mut self) {
        for _ in 0..self.unswept.len().min(SWEPT_AT_ONCE + 2 * std::mem::take(&mut self.added)) {
            if let Some(id) = self.unswept.pop_front()
                && self.free_if_dropped(id)
            {
                self.unswept.push_back(id);
            }
        }
    }

    /// Says whether a copy of the asset is left.
    pub fn free_if_dropped(&mut self, id: AssetId) -> bool {
        fn keep<T, Resident>(cache: &mut Cache<T, Resident>, id: AssetId) -> bool {
            let is_alive = cache.get(&id).map(|cached| cached.asset.is_alive());
            if is_alive == Some(false) {
                cache.remove(&id);
            }
            is_alive == Some(true)
        }
        // A material that is now plain, or is not shown, is not bound again, so its old group would keep a removed map.
        if let Some(material) = self.materials.get_mut(&id) {
            material.resident.take_if(|resident| resident.has_dropped_map());
        }
        let is_left = keep(&mut self.meshes, id)
            || keep(&mut self.materials, id)
            || keep(&mut self.textures, id)
            || keep(&mut self.environments, id);
        if !is_left {
            self.skies.remove(&id);
            self.writer.remove_texture(id);
        }
        is_left
    }

    /// The meshes and the textures that are on the GPU or on their way.
    pub fn counts(&self) -> (usize, usize) {
        (self.meshes.len(), self.textures.len())
    }

    fn note_new(&mut self, id: AssetId) {
        self.unswept.push_back(id);
        self.added += 1;
    }
}
