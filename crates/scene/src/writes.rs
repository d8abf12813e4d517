//! Materials, meshes, textures and shaders that are written in place: a copy-on-write layer over the shared assets.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::changes::unique_number;
use crate::{Asset, AssetId, Changes, Material, Mesh, Scene, Shader, Texture, WeakAsset};

/// The writes of a texture whose rectangles are remembered. After more between two frames, all of it is uploaded.
const REMEMBERED_RECTS: usize = 256;
/// Copies that each update checks for a dropped asset, besides two for each new one. Fewer keep their memory longer.
const SWEPT_PER_UPDATE: usize = 16;

/// A rectangle of a texture's pixels, from its top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelRect {
    /// The first column and row.
    pub origin: [u32; 2],
    /// The width and the height.
    pub size: [u32; 2],
}

impl PixelRect {
    /// The smallest rectangle around both.
    pub fn union(self, other: Self) -> Self {
        let origin = [0, 1].map(|axis| self.origin[axis].min(other.origin[axis]));
        let end = |rect: Self, axis: usize| rect.origin[axis] + rect.size[axis];
        Self { origin, size: [0, 1].map(|axis| end(self, axis).max(end(other, axis)) - origin[axis]) }
    }
}

/// Why pixels were not written. The texture is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum WriteError {
    #[error("{:?} pixels at {:?} do not fit in a texture of {width}×{height}", rect.size, rect.origin)]
    Outside { rect: PixelRect, width: u32, height: u32 },
    #[error("{found} bytes were given where {expected} are needed: give four for each pixel, in tight rows")]
    Length { found: usize, expected: usize },
}

/// The scene's own copy of an asset.
#[derive(Debug)]
#[non_exhaustive]
pub struct Written<T> {
    /// As last written.
    pub value: T,
    /// Grows with each write. It is never 0, and no two writes of a process share one.
    pub revision: u64,
}

/// The top level of a written texture. A renderer makes the other levels.
pub struct WrittenPixels {
    size: [u32; 2],
    rgba: Vec<u8>,
    /// The latest writes, each with the revision that it replaced.
    history: VecDeque<(u64, PixelRect)>,
}

impl WrittenPixels {
    /// All of the texture.
    pub fn whole(&self) -> PixelRect {
        PixelRect { origin: [0; 2], size: self.size }
    }

    /// A rectangle around all that was written after an earlier revision.
    pub fn changed_since(&self, revision: u64) -> PixelRect {
        let later = self.history.iter().skip_while(|&&(replaced, _)| replaced != revision);
        later.map(|&(_, rect)| rect).reduce(PixelRect::union).unwrap_or(self.whole())
    }

    /// The RGBA8 bytes of each row of a rectangle within the texture.
    pub fn rows(&self, PixelRect { origin: [x, y], size: [width, height] }: PixelRect) -> impl Iterator<Item = &[u8]> {
        let rows = self.rgba.chunks(self.size[0] as usize * 4).skip(y as usize).take(height as usize);
        rows.map(move |row| &row[x as usize * 4..][..width as usize * 4])
    }
}

impl std::fmt::Debug for WrittenPixels {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.size.fmt(formatter)
    }
}

/// What has been written over a scene's assets, for a renderer to read.
#[derive(Debug, Default)]
pub struct Writes {
    materials: Copies<Material, Material>,
    meshes: Copies<Mesh, Mesh>,
    textures: Copies<Texture, WrittenPixels>,
    shaders: Copies<Shader, Shader>,
}

impl Writes {
    /// The material, if it has been written.
    pub fn material(&self, id: AssetId) -> Option<&Written<Material>> {
        self.materials.by_id.get(&id)
    }

    /// The mesh, if it has been written.
    pub fn mesh(&self, id: AssetId) -> Option<&Written<Mesh>> {
        self.meshes.by_id.get(&id)
    }

    /// The texture's pixels, if they have been written.
    pub fn pixels(&self, id: AssetId) -> Option<&Written<WrittenPixels>> {
        self.textures.by_id.get(&id)
    }

    /// The shader, if it has been written.
    pub fn shader(&self, id: AssetId) -> Option<&Written<Shader>> {
        self.shaders.by_id.get(&id)
    }

    /// Every written asset.
    pub fn ids(&self) -> impl Iterator<Item = AssetId> {
        let (materials, meshes) = (self.materials.by_id.keys(), self.meshes.by_id.keys());
        materials.chain(meshes).chain(self.textures.by_id.keys()).chain(self.shaders.by_id.keys()).copied()
    }

    pub(crate) fn current_material<'a>(&'a self, material: &'a Asset<Material>) -> &'a Material {
        self.material(material.id()).map_or(material, |written| &written.value)
    }

    pub(crate) fn material_mut(&mut self, material: &Asset<Material>, changes: &mut Changes) -> &mut Material {
        changes.assets.push(material.id());
        self.materials.revise(material, || Material::clone(material)).0
    }

    pub(crate) fn current_mesh<'a>(&'a self, mesh: &'a Asset<Mesh>) -> &'a Mesh {
        self.mesh(mesh.id()).map_or(mesh, |written| &written.value)
    }

    /// Frees some of the copies whose assets are gone, and says how many copies are left.
    pub(crate) fn sweep(&mut self) -> usize {
        self.materials.sweep() + self.meshes.sweep() + self.textures.sweep() + self.shaders.sweep()
    }
}

#[derive(Debug)]
struct Copies<Original, T> {
    by_id: FxHashMap<AssetId, Written<T>>,
    /// In the order in which they are next checked.
    originals: VecDeque<(AssetId, WeakAsset<Original>)>,
    added: usize,
}

impl<Original, T> Default for Copies<Original, T> {
    fn default() -> Self {
        Self { by_id: FxHashMap::default(), originals: VecDeque::new(), added: 0 }
    }
}

impl<Original, T> Copies<Original, T> {
    /// The copy to write, and the revision that the write replaces.
    fn revise(&mut self, asset: &Asset<Original>, copy: impl FnOnce() -> T) -> (&mut T, u64) {
        let written = self.by_id.entry(asset.id()).or_insert_with(|| {
            self.originals.push_back((asset.id(), asset.downgrade()));
            self.added += 1;
            Written { value: copy(), revision: unique_number() }
        });
        let replaced = std::mem::replace(&mut written.revision, unique_number());
        (&mut written.value, replaced)
    }

    fn sweep(&mut self) -> usize {
        for _ in 0..self.originals.len().min(SWEPT_PER_UPDATE + 2 * std::mem::take(&mut self.added)) {
            match self.originals.pop_front() {
                Some((id, original)) if !original.is_alive() => drop(self.by_id.remove(&id)),
                alive => self.originals.extend(alive),
            }
        }
        self.originals.len()
    }
}

/// Writing assets in place. Everything in this scene that uses the asset shows the change in the next frame, and it
/// can be done in every frame. The [`Asset`] itself keeps its first value, so other scenes and threads see no change.
impl Scene {
    /// A material as this scene draws it.
    pub fn material<'a>(&'a self, material: &'a Asset<Material>) -> &'a Material {
        self.writes.current_material(material)
    }

    /// A material, to change. If it comes to need another texture or shader, it looks as before until that is ready.
    ///
    /// ```
    /// use steadyframe_scene::{Asset, Drawable, Material, Mesh, Scene};
    ///
    /// let (mut scene, paint) = (Scene::new(), Asset::new(Material::default()));
    /// scene.spawn((Drawable::new(Mesh::cube(1.0), paint.clone()),));
    /// scene.material_mut(&paint).roughness = 0.1;
    /// assert_eq!((scene.material(&paint).roughness, paint.roughness), (0.1, 0.5));
    /// ```
    pub fn material_mut(&mut self, material: &Asset<Material>) -> &mut Material {
        self.writes.material_mut(material, &mut self.flat.changes)
    }

    /// A mesh as this scene draws it.
    pub fn mesh<'a>(&'a self, mesh: &'a Asset<Mesh>) -> &'a Mesh {
        self.writes.current_mesh(mesh)
    }

    /// Gives a mesh other vertices and indices, of any number. Bounds and picks follow at the next update.
    pub fn write_mesh(&mut self, mesh: &Asset<Mesh>, value: Mesh) {
        self.flat.changes.assets.push(mesh.id());
        self.flat.touch_users(mesh.id());
        *self.writes.meshes.revise(mesh, Mesh::default).0 = value;
    }

    /// Gives a shader other code. A renderer draws with the old until the new has compiled, and for good if it is broken.
    pub fn write_shader(&mut self, shader: &Asset<Shader>, value: Shader) {
        self.flat.changes.assets.push(shader.id());
        *self.writes.shaders.revise(shader, || Shader::clone(shader)).0 = value;
    }

    /// Replaces all of a texture's pixels by RGBA8 ones, in tight rows from the top. The GPU makes the mip levels.
    pub fn write_texture(&mut self, texture: &Asset<Texture>, rgba: &[u8]) -> Result<(), WriteError> {
        self.write_texture_rect(texture, PixelRect { origin: [0; 2], size: [texture.width(), texture.height()] }, rgba)
    }

    /// [`write_texture`](Self::write_texture) for a rectangle, such as one glyph of an atlas.
    pub fn write_texture_rect(
        &mut self,
        texture: &Asset<Texture>,
        rect: PixelRect,
        rgba: &[u8],
    ) -> Result<(), WriteError> {
        let size @ [width, height] = [texture.width(), texture.height()];
        if (0..2).any(|axis| rect.origin[axis].saturating_add(rect.size[axis]) > size[axis]) {
            return Err(WriteError::Outside { rect, width, height });
        }
        let ([x, y], [columns, rows]) = (rect.origin.map(|at| at as usize), rect.size.map(|side| side as usize));
        if rgba.len() != columns * rows * 4 {
            return Err(WriteError::Length { found: rgba.len(), expected: columns * rows * 4 });
        }
        if rgba.is_empty() {
            return Ok(());
        }
        let copy = || WrittenPixels { size, rgba: texture.levels()[0].pixels.clone(), history: VecDeque::new() };
        let (pixels, replaced) = self.writes.textures.revise(texture, copy);
        for (row, given) in pixels.rgba.chunks_mut(width as usize * 4).skip(y).zip(rgba.chunks(columns * 4)) {
            row[x * 4..][..given.len()].copy_from_slice(given);
        }
        if pixels.history.len() == REMEMBERED_RECTS {
            pixels.history.pop_front();
        }
        pixels.history.push_back((replaced, rect));
        self.flat.changes.assets.push(texture.id());
        Ok(())
    }
}
