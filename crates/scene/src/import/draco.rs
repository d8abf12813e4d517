//! `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder};

use super::accessor::{Accessor, Component};
use super::error::{Result, decoded, invalid};
use super::json::item;
use super::primitive::Unpacked;
use super::schema::{Draco, Primitive};
use super::source::Source;
use crate::limits::{MAX_ELEMENTS, MAX_FILE_BYTES};

/// The decoded attributes by name, and the triangles' indices.
pub(super) fn unpack<'a>(
    source: &Source<'_>,
    what: &str,
    primitive: &Primitive,
    draco: &'a Draco,
) -> Result<(Unpacked<'a>, Vec<u32>)> {
    let bytes = source.view(draco.buffer_view)?;
    let limits = DecodeLimits::default()
        .with_max_points(MAX_ELEMENTS as u64)
        .with_max_faces(MAX_ELEMENTS as u64 / 3)
        .with_max_decoded_bytes(MAX_FILE_BYTES);
    decoded(what, || {
        let mut mesh = draco_core::Mesh::new();
        let outcome = MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh);
        outcome.map_err(|error| invalid(what, format!("its Draco data cannot be decoded ({error})")))?;
        let mut attributes = Vec::new();
        for (name, &id) in &draco.attributes {
            let Some(&index) = primitive.attributes.get(name) else { continue };
            let declared = item(&source.document.accessors, "accessor", index)?;
            let missing = || invalid(what, format!("its Draco data has no {}", name.escape_debug()));
            let attribute = mesh.attribute_by_unique_id(id).ok_or_else(missing)?;
            let width = usize::from(attribute.num_components());
            source.spend(what, mesh.num_points(), width * size_of::<f32>())?;
            let stored = match attribute.data_type() {
                DataType::Int8 => Component::I8,
                DataType::Uint8 => Component::U8,
                DataType::Int16 => Component::I16,
                DataType::Uint16 => Component::U16,
                _ => Component::F32,
            };
            let values = attribute.read_f32s(mesh.num_points(), width);
            attributes.push((name.as_str(), Accessor::of_floats(index, &values, width, stored, declared.normalized)));
        }
        source.spend(what, mesh.num_faces(), size_of::<[u32; 3]>())?;
        Ok((attributes, mesh.faces().iter().flat_map(|face| face.map(|point| point.0)).collect()))
    })
}
