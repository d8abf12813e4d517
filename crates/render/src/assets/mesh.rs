//! A mesh in the GPU's layout: the indices; positions alone, for the shadow pass; the other attributes interleaved.
//!
//! The indices come first because Mesa 22's lavapipe ignores an index buffer's offset in an indirect draw.

use bytemuck::{bytes_of, cast_slice};
use glam::{Vec3, Vec4};
use steadyframe_scene::{Aabb, Mesh};
use wgpu::{BufferUsages, IndexFormat, VertexFormat};

use super::writes::Writer;
use crate::layouts::Layouts;
use crate::variant::Flags;
use crate::{RenderError, make};

/// In the order of the shader's locations, from 2.
const ATTRIBUTES: [(Flags, VertexFormat); 7] = [
    (Flags::HAS_NORMALS, VertexFormat::Snorm16x4),
    (Flags::HAS_TANGENTS, VertexFormat::Snorm16x4),
    (Flags::HAS_UV0, VertexFormat::Float32x2),
    (Flags::HAS_UV1, VertexFormat::Float32x2),
    (Flags::HAS_COLORS, VertexFormat::Unorm16x4),
    (Flags::HAS_JOINTS, VertexFormat::Uint16x4),
    (Flags::HAS_JOINTS, VertexFormat::Float32x4),
];

/// The interleaved attributes of a mesh with these flags, and their stride.
pub fn vertex_attributes(flags: Flags) -> (Vec<wgpu::VertexAttribute>, u64) {
    let (mut attributes, mut offset) = (Vec::new(), 0);
    for (shader_location, (_, format)) in (2..).zip(ATTRIBUTES).filter(|(_, (flag, _))| flags.contains(*flag)) {
        attributes.push(wgpu::VertexAttribute { format, offset, shader_location });
        offset += format.size();
    }
    (attributes, offset)
}

#[derive(Clone, Copy, PartialEq)]
struct Sections {
    positions_at: u64,
    attributes_at: u64,
    end: u64,
    index_format: IndexFormat,
    index_count: u32,
    morph_bytes: u64,
    /// All that a pipeline and a pose assume of the mesh: its attributes, and its counts of joints and morph targets.
    form: (Flags, usize, usize),
}

impl Sections {
    fn of(mesh: &Mesh) -> Self {
        let vertices = mesh.positions.len() as u64;
        let (index_format, index_bytes) =
            if vertices < u16::MAX.into() { (IndexFormat::Uint16, 2) } else { (IndexFormat::Uint32, 4) };
        let positions_at = (mesh.indices.len() as u64 * index_bytes).next_multiple_of(4);
        let attributes_at = positions_at + vertices * 12;
        Self {
            positions_at,
            attributes_at,
            end: attributes_at + vertices * vertex_attributes(Flags::of_mesh(mesh)).1,
            index_format,
            index_count: mesh.indices.len() as u32,
            morph_bytes: vertices * mesh.morph_targets.len() as u64 * size_of::<[Vec3; 3]>() as u64,
            form: (Flags::of_mesh(mesh), mesh.joint_count(), mesh.morph_targets.len()),
        }
    }
}

/// The bytes that the mesh takes on the GPU, if that can hold it.
pub fn checked_size(mesh: &Mesh, limits: &wgpu::Limits) -> Result<u64, RenderError> {
    let Sections { end, morph_bytes, .. } = Sections::of(mesh);
    let name = || format!("a mesh of {} vertices and {} morph targets", mesh.positions.len(), mesh.morph_targets.len());
    RenderError::check_size(end, limits.max_buffer_size, name)?;
    RenderError::check_size(morph_bytes, limits.max_storage_buffer_binding_size.min(limits.max_buffer_size), name)?;
    Ok(end + morph_bytes)
}

/// A written mesh for the next frame. It takes the buffers of the `old` one if they fit. With another form it does not,
/// since the old one is drawn until the new one's pipelines are ready.
pub fn rewrite(
    device: &wgpu::Device,
    layouts: &Layouts,
    mesh: &Mesh,
    old: Option<&GpuMesh>,
    writer: &mut Writer,
) -> Option<GpuMesh> {
    let packed = Packed::new(mesh);
    let Sections { end, morph_bytes, form, .. } = packed.sections;
    let old = old.filter(|old| {
        let has_room = old.buffer.size() >= end && old.morph.iter().all(|(offsets, _)| offsets.size() >= morph_bytes);
        has_room && old.sections.form == form && old.buffer.usage().contains(BufferUsages::COPY_DST)
    });
    packed.into_gpu(device, layouts, |bytes, usage| {
        let is_morph = usage == BufferUsages::STORAGE;
        let reused = old.and_then(|old| if is_morph { Some(&old.morph.as_ref()?.0) } else { Some(&old.buffer) });
        let buffer = reused.cloned().unwrap_or_else(|| {
            // Room to grow, so that a lengthening trail seldom needs another.
            let (limits, bytes) = (device.limits(), bytes.len() as u64);
            let most = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 4 * 4;
            make::buffer(device, "written mesh", (bytes * 3 / 2).min(most).max(bytes), usage | BufferUsages::COPY_DST)
        });
        writer.write_buffer(&buffer, bytes.to_vec());
        Some(buffer)
    })
}

pub struct Packed {
    sections: Sections,
    bounds: Aabb,
    geometry: Vec<u8>,
    morph_offsets: Vec<Vec3>,
}

impl Packed {
    pub fn new(mesh: &Mesh) -> Self {
        let sections = Sections::of(mesh);
        let mut geometry = Vec::with_capacity(sections.end as usize);
        match sections.index_format {
            IndexFormat::Uint16 => geometry.extend(mesh.indices.iter().flat_map(|&index| (index as u16).to_ne_bytes())),
            IndexFormat::Uint32 => geometry.extend_from_slice(cast_slice(&mesh.indices)),
        }
        geometry.resize(sections.positions_at as usize, 0);
        geometry.extend_from_slice(cast_slice(&mesh.positions));
        let signed = |value: Vec4| (value * 32767.0).round().to_array().map(|part| part as i16);
        let unsigned = |value: Vec4| (value * 65535.0).round().to_array().map(|part| part as u16);
        let mut morph_offsets = Vec::with_capacity(sections.morph_bytes as usize / size_of::<Vec3>());
        for vertex in 0..mesh.positions.len() {
            let normal = mesh.normals.get(vertex).map(|normal| signed(normal.normalize_or(Vec3::Y).extend(0.0)));
            let tangent = mesh.tangents.get(vertex).map(|&tangent| signed(tangent));
            let color = mesh.colors.get(vertex).map(|&color| unsigned(color));
            let attributes = [
                normal.as_ref().map(bytes_of),
                tangent.as_ref().map(bytes_of),
                mesh.uvs[0].get(vertex).map(bytes_of),
                mesh.uvs[1].get(vertex).map(bytes_of),
                color.as_ref().map(bytes_of),
                mesh.joints.get(vertex).map(bytes_of),
                mesh.weights.get(vertex).map(bytes_of),
            ];
            attributes.into_iter().flatten().for_each(|bytes| geometry.extend_from_slice(bytes));
            let offsets = mesh.morph_targets.iter().flat_map(|t| [&t.positions, &t.normals, &t.tangents]);
            morph_offsets.extend(offsets.map(|offsets| offsets.get(vertex).copied().unwrap_or_default()));
        }
        Self { sections, bounds: mesh.bounds(), geometry, morph_offsets }
    }

    pub fn into_gpu(
        self,
        device: &wgpu::Device,
        layouts: &Layouts,
        mut fill: impl FnMut(&[u8], BufferUsages) -> Option<wgpu::Buffer>,
    ) -> Option<GpuMesh> {
        let buffer = fill(&self.geometry, BufferUsages::VERTEX | BufferUsages::INDEX)?;
        let mut morph = None;
        if !self.morph_offsets.is_empty() {
            let offsets = fill(cast_slice(&self.morph_offsets), BufferUsages::STORAGE)?;
            let group = make::group(device, &layouts.morph, [offsets.as_entire_binding()]);
            morph = Some((offsets, group));
        }
        Some(GpuMesh { buffer, sections: self.sections, bounds: self.bounds, morph })
    }
}

#[derive(PartialEq)]
pub struct GpuMesh {
    pub bounds: Aabb,
    buffer: wgpu::Buffer,
    sections: Sections,
    pub(super) morph: Option<(wgpu::Buffer, wgpu::BindGroup)>,
}

impl GpuMesh {
    pub fn index_count(&self) -> u32 {
        self.sections.index_count
    }

    pub fn shares_buffer(&self, other: &Self) -> bool {
        self.buffer == other.buffer
    }

    pub fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        let Sections { positions_at, attributes_at, end, index_format, .. } = self.sections;
        pass.set_vertex_buffer(1, self.buffer.slice(positions_at..attributes_at));
        if end > attributes_at {
            pass.set_vertex_buffer(2, self.buffer.slice(attributes_at..end));
        }
        pass.set_index_buffer(self.buffer.slice(..positions_at), index_format);
        if let Some((_, morph)) = &self.morph {
            pass.set_bind_group(3, morph, &[]);
        }
    }
}
