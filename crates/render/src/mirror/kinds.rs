//! What instances share: a mesh, a material and a way of being posed. Readiness is tracked here, once for all of them.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use steadyframe_scene::{Asset, AssetId, Entity, Instance, Material, Mesh, Scene, Shadows};

use super::poses::Row;
use super::table::Table;
use crate::RenderError;
use crate::assets::{Assets, factors};
use crate::batches::Part;
use crate::user_shaders::Choice;
use crate::variant::Flags;

/// What decides whether something can be drawn.
pub struct Sources<'a> {
    pub scene: &'a Scene,
    pub assets: &'a mut Assets,
    /// Whether the pipelines of a part with these flags, and this material once that has loaded, are ready. If not, it
    /// orders them.
    pub has_pipelines: &'a mut dyn FnMut(Flags, Option<&wgpu::BindGroup>) -> bool,
    /// Whether meshes' coarser levels are used.
    pub has_levels: bool,
}

/// One level of detail that is ready to draw.
#[derive(Clone, PartialEq)]
pub struct Level {
    pub part: Part,
    pub error: f32,
}

/// How an instance is posed and shadowed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Posing {
    pub joints: usize,
    pub morph_weights: usize,
    pub is_mirrored: bool,
    pub shadows: Shadows,
}

impl Posing {
    pub fn of(instance: &Instance, is_mirrored: bool) -> Self {
        Self {
            joints: instance.joints.len(),
            morph_weights: instance.morph_weights.len(),
            is_mirrored,
            shadows: instance.shadows,
        }
    }

    pub fn deforms_like(self, other: Self) -> bool {
        (self.joints, self.morph_weights) == (other.joints, other.morph_weights)
    }

    pub fn flags(self) -> Flags {
        Flags::SKINNED.when(self.joints > 0)
            | Flags::MORPHED.when(self.morph_weights > 0)
            | Flags::MIRRORED.when(self.is_mirrored)
            | Flags::UNSHADOWED.when(!self.shadows.receives)
    }

    /// A write can give a mesh other joints or morph targets. Its instances then move to another kind.
    fn fits(self, mesh: &Mesh) -> bool {
        (self.joints == 0 || (1..=self.joints).contains(&mesh.joint_count()))
            && (self.morph_weights == 0 || self.morph_weights == mesh.morph_targets.len())
    }
}

pub struct Kind {
    mesh: Asset<Mesh>,
    material: Asset<Material>,
    pub posing: Posing,
    /// Finest first, and empty for an empty mesh. `None` until it can be drawn; after that a write that has to wait
    /// leaves the old ones here.
    pub levels: Option<Vec<Level>>,
    /// The records that are drawn with it.
    pub members: Vec<u32>,
    /// The groups that wait for it.
    pub blocked: FxHashSet<Entity>,
    /// The records that are drawn with it or wait for it.
    users: u32,
    /// Its entries in [`Kinds::by_asset`].
    assets: Vec<AssetId>,
    /// A written material whose textures are on their way. It is seen through even if it is written again, so a map
    /// that is replaced in every frame still arrives.
    awaited: Option<Box<Material>>,
}

pub struct Kinds {
    kinds: Slab<Kind>,
    by_key: FxHashMap<(AssetId, AssetId, Posing), u32>,
    /// The kinds that use each mesh, material, texture and shader.
    by_asset: BTreeSet<(AssetId, u32)>,
    /// Those with something on its way, or written.
    waiting: BTreeSet<u32>,
    /// Those that have had no user at some time since the last [`Kinds::free_unused`].
    unused: Vec<u32>,
    /// Each kind's material values.
    pub factors: Table<Row>,
}

impl Kinds {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            kinds: Slab::new(),
            by_key: FxHashMap::default(),
            by_asset: BTreeSet::new(),
            waiting: BTreeSet::new(),
            unused: Vec::new(),
            factors: Table::new(device, "materials"),
        }
    }

    /// The instance's kind, with one more user. A new kind orders what it needs.
    pub fn acquire(&mut self, instance: &Instance, posing: Posing, sources: &mut Sources<'_>) -> u32 {
        let key = (instance.mesh.id(), instance.material.id(), posing);
        let id = self.by_key.get(&key).copied().unwrap_or_else(|| {
            let id = self.kinds.insert(Kind {
                mesh: instance.mesh.clone(),
                material: instance.material.clone(),
                posing,
                levels: None,
                members: Vec::new(),
                blocked: FxHashSet::default(),
                users: 0,
                assets: Vec::new(),
                awaited: None,
            }) as u32;
            self.by_key.insert(key, id);
            if self.resolve(id, sources).is_err() {
                // The next poll reports it.
                self.waiting.insert(id);
            }
            id
        });
        self[id].users += 1;
        id
    }

    pub fn release(&mut self, id: u32) {
        self[id].users -= 1;
        if self[id].users == 0 {
            self.unused.push(id);
        }
    }

    /// Lets go of the assets of kinds that have no user, and frees the GPU's copies of those that nobody else holds.
    pub fn free_unused(&mut self, assets: &mut Assets) {
        let mut released = Vec::new();
        for id in self.unused.drain(..) {
            if self.kinds.get(id as usize).is_some_and(|kind| kind.users == 0) {
                let kind = self.kinds.remove(id as usize);
                self.by_key.remove(&(kind.mesh.id(), kind.material.id(), kind.posing));
                self.waiting.remove(&id);
                kind.assets.iter().for_each(|&asset| _ = self.by_asset.remove(&(asset, id)));
                released.extend(kind.assets);
            }
        }
        released.into_iter().for_each(|asset| _ = assets.free_if_dropped(asset));
    }

    /// Takes a write that changes only a plain material's values at once, and leaves any other to the next poll.
    pub fn note_write(&mut self, asset: AssetId, scene: &Scene) {
        for &(_, id) in self.by_asset.range((asset, 0)..=(asset, u32::MAX)) {
            let kind = &self.kinds[id as usize];
            let written = (asset == kind.material.id()).then(|| scene.material(&kind.material));
            match written.filter(|material| kind.stays_plain(material, scene)) {
                Some(material) => self.factors.set(id as usize, factors(material)),
                None => _ = self.waiting.insert(id),
            }
        }
    }

    pub fn wake_users(&mut self, asset: AssetId) {
        self.waiting.extend(self.by_asset.range((asset, 0)..=(asset, u32::MAX)).map(|&(_, id)| id));
    }

    pub fn wake_all(&mut self) {
        self.waiting.extend(self.kinds.iter().map(|(id, _)| id as u32));
    }

    /// Adds the kinds that are now drawn differently, or for the first time, to `changed`. One that the GPU cannot hold
    /// is an error in every poll, and does not hold up the others.
    pub fn poll(&mut self, sources: &mut Sources<'_>, changed: &mut Vec<u32>) -> Result<(), RenderError> {
        let mut outcome = Ok(());
        for id in std::mem::take(&mut self.waiting) {
            match self.resolve(id, sources) {
                Ok(has_changed) => changed.extend(has_changed.then_some(id)),
                Err(error) => {
                    self.waiting.insert(id);
                    outcome = outcome.and(Err(error));
                }
            }
        }
        outcome
    }

    /// Whether a record can be drawn with it now. The pipelines of one that is not on show may be of older settings.
    pub fn is_ready(&mut self, id: u32, sources: &mut Sources<'_>) -> bool {
        let kind = &mut self.kinds[id as usize];
        let has_pipelines = |Level { part, .. }: &Level| (sources.has_pipelines)(part.flags, Some(&part.material));
        if kind.members.is_empty() && !kind.levels.iter().flatten().all(has_pipelines) {
            kind.levels = None;
            self.waiting.insert(id);
        }
        kind.levels.is_some()
    }

    /// Orders what the kind lacks and takes what is ready. Says whether its levels changed.
    fn resolve(&mut self, id: u32, sources: &mut Sources<'_>) -> Result<bool, RenderError> {
        let (scene, kind) = (sources.scene, &mut self.kinds[id as usize]);
        let wanted = kind.wanted_levels(sources);
        let mut used = Vec::new();
        for Wanted { mesh, material, .. } in &wanted {
            used.extend([mesh.id(), material.id()]);
            let material = scene.material(material);
            used.extend(
                material.textures().map(Asset::id).chain(material.shader.iter().map(|given| given.shader.id())),
            );
        }
        if used != kind.assets {
            kind.assets.iter().for_each(|&asset| _ = self.by_asset.remove(&(asset, id)));
            self.by_asset.extend(used.iter().map(|&asset| (asset, id)));
            kind.assets = used;
        }

        let (latest, mesh) = (scene.material(&kind.material), scene.mesh(&kind.mesh));
        let has_textures = sources.assets.has_textures(latest, Some(scene.writes()))?;
        let awaited = kind.awaited.take().filter(|_| !has_textures);
        let material = awaited.as_deref().unwrap_or(latest);
        // Coarsest first, which is the order that they are uploaded in.
        let (mut levels, mut lacking) = (Vec::new(), Vec::new());
        for level in wanted.iter().rev().filter(|level| kind.can_draw(scene.mesh(&level.mesh))) {
            match kind.part_of(level, material, sources)? {
                Some(part) => levels.insert(0, Level { part, error: level.error }),
                None => lacking.push(&level.mesh),
            }
        }
        if !lacking.is_empty() || !has_textures {
            self.waiting.insert(id);
        }

        let old = kind.levels.clone();
        if kind.posing.fits(mesh) && (!levels.is_empty() || mesh.indices.is_empty()) {
            self.factors.set(id as usize, factors(material));
            kind.levels = Some(levels);
        } else {
            // The old look stays, but a buffer that was written in place holds the new vertices already.
            for mesh in lacking {
                let Some(new) = sources.assets.mesh(mesh, Some(scene.writes()))? else { continue };
                let sharing = kind.levels.iter_mut().flatten().filter(|old| new.shares_buffer(&old.part.mesh));
                sharing.for_each(|old| old.part.mesh = new.clone());
            }
            if scene.writes().material(kind.material.id()).is_some() && !has_textures {
                kind.awaited = awaited.or_else(|| Some(Box::new(latest.clone())));
            }
        }
        Ok(kind.levels != old)
    }
}

/// A level of detail as the scene has it.
struct Wanted {
    mesh: Asset<Mesh>,
    material: Asset<Material>,
    error: f32,
}

impl Kind {
    pub fn material(&self) -> &Asset<Material> {
        &self.material
    }

    /// Finest first. A see-through instance is a draw of its own, and levels would multiply those, so it has only one.
    fn wanted_levels(&self, Sources { scene, has_levels, .. }: &Sources<'_>) -> Vec<Wanted> {
        let blends = |material| scene.material(material).is_see_through();
        let coarser = scene.mesh(&self.mesh).levels_for(&self.material);
        let coarser = coarser.filter(|&(_, own)| *has_levels && !blends(&self.material) && !blends(own));
        let coarser = coarser.map(|(level, material)| (&level.mesh, material, level.error));
        let all = [(&self.mesh, &self.material, 0.0)].into_iter().chain(coarser);
        all.map(|(mesh, material, error)| Wanted { mesh: mesh.clone(), material: material.clone(), error }).collect()
    }

    /// Whether all its levels are plain, and would need the same pipelines with this material.
    fn stays_plain(&self, material: &Material, scene: &Scene) -> bool {
        let Some(levels) = self.levels.as_deref().filter(|levels| !levels.is_empty()) else { return false };
        let flags = Flags::of_part(scene.mesh(&self.mesh), material) | self.posing.flags();
        flags.contains(Flags::PLAIN) && levels.iter().all(|level| level.part.flags == flags)
    }

    fn can_draw(&self, mesh: &Mesh) -> bool {
        !mesh.indices.is_empty() && self.posing.fits(mesh)
    }

    /// A level if it is ready, where the kind's own material has `value`. Otherwise it is now on its way.
    fn part_of(
        &self,
        level: &Wanted,
        value: &Material,
        sources: &mut Sources<'_>,
    ) -> Result<Option<Part>, RenderError> {
        let (scene, is_own) = (sources.scene, level.material == self.material);
        let value = if is_own { value } else { scene.material(&level.material) };
        let stated = Flags::of_level(scene.mesh(&level.mesh), value, is_own) | self.posing.flags();
        let flags = stated.unless_opaque(scene.mesh(&level.mesh), value, Some(scene.writes()));
        let mesh = sources.assets.mesh(&level.mesh, Some(scene.writes()))?;
        let material = sources.assets.material(&level.material, value, flags, Some(scene.writes()))?;
        let (mut flags, mut user) = (flags, None);
        if let Some(given) = &value.shader {
            match (sources.assets.shaders.choose(given, flags, Some(scene.writes())), &mesh) {
                (Choice::Nothing, _) => {}
                (Choice::Waiting, _) | (_, None) => return Ok(None),
                (Choice::Program(program), Some(mesh)) => {
                    flags = flags.with_program(program.number);
                    let (material, mesh) = ((&level.material, given), (level.mesh.id(), &**mesh));
                    let Some(binding) = sources.assets.user_binding(material, program, mesh, scene.writes())? else {
                        return Ok(None);
                    };
                    user = Some(binding);
                }
            }
        }
        let has_pipelines = (sources.has_pipelines)(flags, material.as_ref());
        if flags != stated {
            // So that a fade from an alpha of 1 starts at once.
            (sources.has_pipelines)(stated, material.as_ref());
        }
        let order = (level.mesh.id(), level.material.id());
        let ready = mesh.zip(material).filter(|_| has_pipelines);
        Ok(ready.map(|(mesh, material)| Part { flags, order, mesh, material, user }))
    }
}

impl Index<u32> for Kinds {
    type Output = Kind;

    fn index(&self, id: u32) -> &Kind {
        &self.kinds[id as usize]
    }
}

impl IndexMut<u32> for Kinds {
    fn index_mut(&mut self, id: u32) -> &mut Kind {
        &mut self.kinds[id as usize]
    }
}
