//! The CPU's copy of a panel's triangles and images, from which its texture can be painted on any device.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use egui::epaint::{ImageData, ImageDelta};
use egui::{Color32, ColorImage, Mesh, Rect, TextureId, TextureOptions, TexturesDelta, Vec2};

/// What one pass of egui has changed.
pub struct Changes {
    pub painting: Option<Painting>,
    pub images: TexturesDelta,
}

#[derive(Default)]
pub struct Canvas {
    pub painting: Painting,
    pub images: HashMap<TextureId, Image>,
    /// Images that the painting may still use. They go with the next changes.
    freed: Vec<TextureId>,
    /// Counts the changes that need the texture to be painted again.
    pub version: u64,
}

pub struct Image {
    pub pixels: Arc<ColorImage>,
    pub options: TextureOptions,
    /// The rows that the GPU's copy lacks.
    pub stale_rows: Range<usize>,
}

#[derive(Default)]
pub struct Painting {
    pub size: [u32; 2],
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub draws: Vec<Draw>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    clip: [f32; 2],
    uv: [f32; 2],
    color: [u8; 4],
}

pub struct Draw {
    /// Left, top, width and height.
    pub scissor: [u32; 4],
    pub indices: Range<u32>,
    pub image: TextureId,
}

impl Painting {
    /// Each mesh comes with its clip rectangle, in points. `size` is in whole pixels.
    pub fn new(meshes: Vec<(Rect, Mesh)>, size: Vec2, pixels_per_point: f32) -> Self {
        let mut painting = Self { size: [size.x as u32, size.y as u32], ..Self::default() };
        for (clip, mesh) in meshes {
            let [low, high] =
                [clip.min, clip.max].map(|at| (at.to_vec2() * pixels_per_point).round().clamp(Vec2::ZERO, size));
            let (first_vertex, first_index) = (painting.vertices.len() as u32, painting.indices.len() as u32);
            painting.indices.extend(mesh.indices.iter().map(|index| first_vertex + index));
            painting.vertices.extend(mesh.vertices.iter().map(|vertex| {
                let share = vertex.pos.to_vec2() * pixels_per_point / size;
                let clip = [2.0 * share.x - 1.0, 1.0 - 2.0 * share.y];
                Vertex { clip, uv: vertex.uv.into(), color: vertex.color.to_array() }
            }));
            let scissor = [low.x, low.y, high.x - low.x, high.y - low.y].map(|pixels| pixels as u32);
            let indices = first_index..painting.indices.len() as u32;
            painting.draws.push(Draw { scissor, indices, image: mesh.texture_id });
        }
        painting
    }
}

impl Canvas {
    /// The least that uses the painter's pipelines.
    pub fn one_pixel() -> Self {
        let (mut canvas, mut mesh) = (Self::default(), Mesh::default());
        let pixel = ImageDelta::full(ColorImage::filled([1, 1], Color32::WHITE), TextureOptions::default());
        canvas.set_image(mesh.texture_id, pixel);
        mesh.add_colored_rect(Rect::ZERO, Color32::WHITE);
        Self { painting: Painting::new(vec![(Rect::EVERYTHING, mesh)], Vec2::ONE, 1.0), ..canvas }
    }

    pub fn apply(&mut self, Changes { painting, mut images }: Changes) {
        self.version += u64::from(painting.is_some() || !images.set.is_empty());
        if let Some(painting) = painting {
            self.painting = painting;
        }
        self.freed.drain(..).for_each(|id| _ = self.images.remove(&id));
        self.freed.extend(images.free.drain());
        for (id, deltas) in images.set.drain() {
            deltas.into_iter().for_each(|delta| self.set_image(id, delta));
        }
    }

    fn set_image(&mut self, id: TextureId, ImageDelta { image: ImageData::Color(pixels), options, pos }: ImageDelta) {
        let Some([left, top]) = pos else {
            self.images.insert(id, Image { stale_rows: 0..pixels.height(), pixels, options });
            return;
        };
        let ([width, height], bottom) = (pixels.resolution(), top + pixels.height());
        let fits = |whole: &&mut Image| left + width <= whole.pixels.width() && bottom <= whole.pixels.height();
        let Some(whole) = self.images.get_mut(&id).filter(fits).filter(|_| width * height > 0) else { return };
        let stride = whole.pixels.width();
        let rows = Arc::make_mut(&mut whole.pixels).pixels_mut().chunks_mut(stride).skip(top);
        rows.zip(pixels.pixels().chunks(width)).for_each(|(row, part)| row[left..left + width].copy_from_slice(part));
        let Range { start, end } = if whole.stale_rows.is_empty() { top..bottom } else { whole.stale_rows.clone() };
        whole.stale_rows = start.min(top)..end.max(bottom);
    }
}
