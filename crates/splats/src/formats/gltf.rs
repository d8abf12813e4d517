//! glTF's `KHR_gaussian_splatting`. The scene's importer reads the container, the accessors and the nodes.

use glam::{Affine3A, Quat, Vec3};
use half::f16;
use steadyframe_scene::{AssetFile, GltfSplats};

use super::color_of_coefficients;
use crate::data::{MAX_DEGREE, check_count, coefficients};
use crate::error::{ReadError, Result, has_bytes};
use crate::{Splat, SplatData};

pub(super) fn read(file: &AssetFile) -> Result<Vec<SplatData>> {
    // A GLB's header has its length, so a cut one need not be read.
    if let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d] = file.read_up_to(12)?[..] {
        has_bytes(file.size()?, u32::from_le_bytes([a, b, c, d]).into())?;
    }
    let sets = GltfSplats::read(file, |primitives| -> Result<Vec<_>> {
        check_count(primitives.iter().map(|each| each.count.max(1) as u64 * each.placements.len() as u64).sum())?;
        primitives.iter().map(decode).collect()
    })??;
    if sets.is_empty() { Err(ReadError::Foreign("it is glTF, and its scene has no splats".into())) } else { Ok(sets) }
}

fn decode(primitive: &GltfSplats<'_>) -> Result<SplatData> {
    let extension = primitive.extension;
    // Compression is an extension of the extension, and leaves the accessors empty.
    if let Some(name) = extension["extensions"].as_object().and_then(|inner| inner.keys().find(|_| !primitive.has_data))
    {
        return Err(ReadError::Unsupported(format!("glTF with {name}")));
    }
    let name = |degree: usize, index: usize| format!("KHR_gaussian_splatting:SH_DEGREE_{degree}_COEF_{index}");
    let degree = (1..=MAX_DEGREE).take_while(|&degree| primitive.has(&name(degree, 2 * degree))).count();
    let positions = primitive.attribute::<Vec3>("POSITION")?;
    let scales = primitive.attribute::<Vec3>("KHR_gaussian_splatting:SCALE")?;
    let rotations = primitive.attribute::<Quat>("KHR_gaussian_splatting:ROTATION")?;
    let opacities = primitive.attribute::<f32>("KHR_gaussian_splatting:OPACITY")?;
    let colors = primitive.attribute::<Vec3>(&name(0, 0))?;

    let mut data = SplatData::with_room(primitive.count as u64, degree, Affine3A::IDENTITY)?;
    data.placements.clone_from(&primitive.placements);
    data.is_linear = extension["colorSpace"] == "lin_rec709_display";
    data.splats.extend((0..primitive.count).map(|index| Splat {
        position: positions[index],
        scale: scales[index],
        rotation: rotations[index],
        color: color_of_coefficients(colors[index]),
        opacity: opacities[index],
    }));
    data.harmonics.resize(primitive.count * coefficients(degree), [f16::ZERO; 3]);
    let names = (1..=degree).flat_map(|degree| (0..=2 * degree).map(move |index| name(degree, index)));
    for (column, name) in names.enumerate() {
        for (row, value) in
            data.harmonics.chunks_exact_mut(coefficients(degree)).zip(primitive.attribute::<[f32; 3]>(&name)?)
        {
            row[column] = value.map(f16::from_f32);
        }
    }
    Ok(data)
}
