//! Writes splats in every format. They are given in the trainers' axes, and within ±2 of the origin.

use std::f32::consts::SQRT_2;
use std::io::{Cursor, Write};

use glam::{Vec3, Vec4};
use serde_json::json;
use steadyframe_splats::{Splat, SplatData};

fn base(splat: &Splat) -> Vec3 {
    (splat.color - 0.5) / 0.282_094_8
}

fn wxyz(splat: &Splat) -> [f32; 4] {
    let [x, y, z, w] = splat.rotation.to_array();
    [w, x, y, z]
}

/// `value` from `low` to `high`, in so many bits.
fn steps(value: f32, low: f32, high: f32, bits: u32) -> u32 {
    (((value - low) / (high - low)).clamp(0.0, 1.0) * ((1u32 << bits) - 1) as f32).round() as u32
}

/// The place of the largest component, and the others scaled to ±1.
fn smallest_three(components: [f32; 4]) -> (u32, [f32; 3]) {
    let largest = Vec4::from(components).abs().max_position();
    let other = |index: usize| components[index + usize::from(index >= largest)];
    (largest as u32, [0, 1, 2].map(|index| other(index) * components[largest].signum() * SQRT_2))
}

/// All of red, then green, then blue.
fn by_channel(data: &SplatData, index: usize) -> impl Iterator<Item = f32> {
    (0..3).flat_map(move |channel| data.harmonics_of(index).iter().map(move |value| value[channel].to_f32()))
}

fn properties<T: std::fmt::Display>(kind: &str, names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| format!("property {kind} {name}\n")).collect()
}

fn rest(data: &SplatData, kind: &str) -> String {
    properties(kind, (0..3 * data.harmonics_of(0).len()).map(|index| format!("f_rest_{index}")))
}

/// `format` is the header's word for the encoding.
pub fn ply(data: &SplatData, format: &str) -> Vec<u8> {
    let names = "x y z nx f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3".split(' ');
    let (count, names, rest) = (data.splats.len(), properties("float", names), rest(data, "float"));
    let mut bytes =
        format!("ply\nformat {format} 1.0\ncomment made\nelement vertex {count}\n{names}{rest}end_header\n")
            .into_bytes();
    for (index, splat) in data.splats.iter().enumerate() {
        let logit = (splat.opacity / (1.0 - splat.opacity)).ln();
        let row = [
            &splat.position.to_array()[..],
            &[0.0],
            base(splat).as_ref(),
            &[logit],
            splat.scale.map(f32::ln).as_ref(),
            &wxyz(splat),
        ]
        .concat();
        for value in row.into_iter().chain(by_channel(data, index)) {
            match format {
                "ascii" => bytes.extend(format!("{value} ").bytes()),
                "binary_big_endian" => bytes.extend(value.to_be_bytes()),
                _ => bytes.extend(value.to_le_bytes()),
            }
        }
        bytes.extend((format == "ascii").then_some(b'\n'));
    }
    bytes
}

pub fn compressed_ply(data: &SplatData) -> Vec<u8> {
    let ranges =
        "min_x min_y min_z max_x max_y max_z min_scale_x min_scale_y min_scale_z max_scale_x max_scale_y max_scale_z";
    let (count, ranges, rest) = (data.splats.len(), properties("float", ranges.split(' ')), rest(data, "uchar"));
    let (chunks, words) = (
        count.div_ceil(256),
        properties("uint", ["packed_position", "packed_rotation", "packed_scale", "packed_color"]),
    );
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\nelement chunk {chunks}\n{ranges}element vertex {count}\n{words}element sh {count}\n{rest}end_header\n"
    )
    .into_bytes();
    // Each chunk has a range of its own.
    let reach = |chunk: usize| 0.6 + 0.05 * chunk as f32;
    for chunk in 0..chunks {
        bytes.extend(
            [-reach(chunk), reach(chunk), -9.0, 0.0].into_iter().flat_map(|end| [end; 3]).flat_map(f32::to_le_bytes),
        );
    }
    for (index, splat) in data.splats.iter().enumerate() {
        let vector = |v: Vec3, low, high| {
            steps(v.x, low, high, 11) << 21 | steps(v.y, low, high, 10) << 11 | steps(v.z, low, high, 11)
        };
        let (largest, others) = smallest_three(wxyz(splat));
        let words = [
            vector(splat.position, -reach(index / 256), reach(index / 256)),
            others.into_iter().fold(largest, |word, value| word << 10 | steps(value, -1.0, 1.0, 10)),
            vector(splat.scale.map(f32::ln), -9.0, 0.0),
            u32::from_be_bytes(rgba(splat)),
        ];
        bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }
    bytes.extend((0..count).flat_map(|index| by_channel(data, index)).map(|value| (32.0 * value + 128.0) as u8));
    bytes
}

fn rgba(splat: &Splat) -> [u8; 4] {
    splat.color.extend(splat.opacity).to_array().map(|value| steps(value, 0.0, 1.0, 8) as u8)
}

/// It has no harmonics.
pub fn splat(data: &SplatData) -> Vec<u8> {
    let row = |splat: &Splat| {
        let floats =
            [splat.position, splat.scale].into_iter().flat_map(|vector| vector.to_array()).flat_map(f32::to_le_bytes);
        floats.chain(rgba(splat)).chain(wxyz(splat).map(|value| (128.0 * value + 128.5) as u8)).collect::<Vec<_>>()
    };
    data.splats.iter().flat_map(row).collect()
}

/// The same splats after half a turn about an axis.
fn turned(data: &SplatData, axis: Vec3) -> SplatData {
    let (mut data, Vec3 { x, y, z }) = (data.clone(), 2.0 * axis - 1.0);
    for splat in &mut data.splats {
        splat.position *= Vec3::new(x, y, z);
        splat.rotation = glam::Quat::from_vec4(axis.extend(0.0)) * splat.rotation;
    }
    let signs = [y, z, x, x * y, y * z, 1.0, x * z, 1.0, y, x * y * z, y, z, x, z, x];
    let count = data.harmonics_of(0).len();
    for (value, sign) in data.harmonics.iter_mut().zip(signs[..count].iter().cycle()) {
        *value = value.map(|channel| channel * half::f16::from_f32(*sign));
    }
    data
}

/// With `names_axes` it keeps the trainers' axes, and says so in an extension.
pub fn spz(data: &SplatData, version: u32, names_axes: bool) -> Vec<u8> {
    let data = if names_axes { data.clone() } else { turned(data, Vec3::X) };
    let column = |bytes: &dyn Fn(&Splat) -> Vec<u8>| data.splats.iter().flat_map(bytes).collect::<Vec<_>>();
    let bytes = |vector: Vec3| vector.to_array().map(|value| value.round() as u8).to_vec();
    let rotation = |splat: &Splat| {
        let (largest, others) = smallest_three(splat.rotation.to_array());
        let field = |value: f32| u32::from(value < 0.0) << 9 | steps(value.abs(), 0.0, 1.0, 9);
        match version {
            2 => bytes(127.5 + 127.5 * splat.rotation.xyz() * splat.rotation.w.signum()),
            _ => others.into_iter().fold(largest, |word, value| word << 10 | field(value)).to_le_bytes().to_vec(),
        }
    };
    let fixed = |value: f32| ((value * 4096.0).round() as i32).to_le_bytes().into_iter().take(3);
    let columns = [
        column(&|splat| splat.position.to_array().into_iter().flat_map(fixed).collect()),
        column(&|splat| vec![rgba(splat)[3]]),
        column(&|splat| bytes(255.0 * (0.15 * base(splat) + 0.5))),
        column(&|splat| bytes(16.0 * (splat.scale.map(f32::ln) + 10.0))),
        column(&rotation),
        data.harmonics.as_flattened().iter().map(|value| (128.0 * value.to_f32() + 128.5) as u8).collect(),
    ];
    let streams: Vec<_> = columns.iter().filter(|column| !column.is_empty()).collect();
    let records = [0x1234_5678u32, 4, 0, 0xADBE_0003, 4, 6].into_iter().filter(|_| names_axes);
    let extensions: Vec<_> = records.flat_map(u32::to_le_bytes).collect();
    let mut file = [*b"NGSP", version.to_le_bytes(), (data.splats.len() as u32).to_le_bytes()].concat();
    file.extend([data.degree as u8, 12, 2 * u8::from(names_axes), if version == 4 { streams.len() as u8 } else { 0 }]);
    if version < 4 {
        return gzip(&[file, columns.concat(), extensions].concat());
    }
    file.extend([32 + extensions.len() as u32, 0, 0, 0].into_iter().flat_map(u32::to_le_bytes).chain(extensions));
    // A Zstandard frame of one raw block.
    let frame = |column: &&Vec<u8>| {
        [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x38], &(column.len() << 3 | 1).to_le_bytes()[..3], column].concat()
    };
    file.extend(
        streams
            .iter()
            .flat_map(|column| [frame(column).len(), column.len()])
            .flat_map(|length| (length as u64).to_le_bytes()),
    );
    file.into_iter().chain(streams.iter().flat_map(frame)).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Each file's name and bytes. It needs harmonics, and gives each splat its own entry of the palette.
pub fn sog(data: &SplatData, version: u32) -> Vec<(String, Vec<u8>)> {
    let picture = |name: &str, width: usize, pixels: Vec<[u8; 4]>| {
        let pixel = |x, y| image::Rgba(pixels.get(y as usize * width + x as usize).copied().unwrap_or_default());
        let mut bytes = Cursor::new(Vec::new());
        let picture = image::RgbaImage::from_fn(width as u32, pixels.len().div_ceil(width) as u32, pixel);
        picture.write_to(&mut bytes, image::ImageFormat::WebP).unwrap();
        (format!("{name}.webp"), bytes.into_inner())
    };
    let each = |name, pixel: &dyn Fn(&Splat) -> [u8; 4]| picture(name, 32, data.splats.iter().map(pixel).collect());
    let pixel = |vector: Vec3, [low, high]: [f32; 2], bits, shift: u32, alpha| {
        let [r, g, b] = vector.to_array().map(|value| (steps(value, low, high, bits) >> shift) as u8);
        [r, g, b, alpha]
    };
    let mean =
        |splat: &Splat, shift| pixel(splat.position.map(|x| x.abs().ln_1p().copysign(x)), [-1.1, 1.1], 16, shift, 255);
    let logit = |splat: &Splat| steps((splat.opacity / (1.0 - splat.opacity)).ln(), -5.0, 5.0, 8) as u8;
    let palette = data.harmonics.iter().map(|value| pixel(value.map(f32::from).into(), [-0.5, 0.5], 8, 0, 255));
    let levels = |files: &[&str], [low, high]: [f32; 2]| match version {
        1 => json!({ "files": files, "mins": [low, low, low, -5], "maxs": [high, high, high, 5] }),
        _ => {
            json!({ "files": files, "codebook": Vec::from_iter((0..256).map(|byte| low + (high - low) * byte as f32 / 255.0)) })
        }
    };
    let mut meta = json!({
        "means": { "files": ["means_l.webp", "means_u.webp"], "mins": [-1.1, -1.1, -1.1], "maxs": [1.1, 1.1, 1.1] },
        "quats": { "files": ["quats.webp"] },
        "scales": levels(&["scales.webp"], [-9.0, 0.0]),
        "sh0": levels(&["sh0.webp"], [-2.0, 2.0]),
        "shN": levels(&["palette.webp", "labels.webp"], [-0.5, 0.5]),
    });
    match version {
        1 => meta["means"]["shape"] = json!([data.splats.len(), 3]),
        _ => (meta["version"], meta["count"]) = (version.into(), data.splats.len().into()),
    }
    vec![
        ("meta.json".into(), meta.to_string().into_bytes()),
        each("means_l", &|splat| mean(splat, 0)),
        each("means_u", &|splat| mean(splat, 8)),
        each("scales", &|splat| pixel(splat.scale.map(f32::ln), [-9.0, 0.0], 8, 0, 255)),
        each("sh0", &|splat| {
            pixel(base(splat), [-2.0, 2.0], 8, 0, if version == 1 { logit(splat) } else { rgba(splat)[3] })
        }),
        each("quats", &|splat| {
            let (largest, others) = smallest_three(wxyz(splat));
            pixel(others.into(), [-1.0, 1.0], 8, 0, 252 + largest as u8)
        }),
        picture("palette", 64 * data.harmonics_of(0).len(), palette.collect()),
        picture("labels", 32, (0..data.splats.len()).map(|index| [index as u8, (index >> 8) as u8, 0, 255]).collect()),
    ]
}

pub fn zip(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name.as_str(), stored).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Two nodes turn the splats upright between them. `edit` may change the JSON.
pub fn glb(data: &SplatData, edit: impl FnOnce(&mut serde_json::Value)) -> Vec<u8> {
    let column = |values: &dyn Fn(&Splat) -> Vec<f32>| data.splats.iter().flat_map(values).collect::<Vec<_>>();
    let named = |name: &str| format!("KHR_gaussian_splatting:{name}");
    let mut columns = vec![
        ("POSITION".into(), "VEC3", column(&|splat| splat.position.to_array().into())),
        (named("SCALE"), "VEC3", column(&|splat| splat.scale.to_array().into())),
        (named("ROTATION"), "VEC4", column(&|splat| splat.rotation.to_array().into())),
        (named("OPACITY"), "SCALAR", column(&|splat| vec![splat.opacity])),
        (named("SH_DEGREE_0_COEF_0"), "VEC3", column(&|splat| base(splat).to_array().into())),
    ];
    let names = (1..=data.degree)
        .flat_map(|degree| (0..=2 * degree).map(move |index| format!("SH_DEGREE_{degree}_COEF_{index}")));
    for (coefficient, name) in names.enumerate() {
        let values = (0..data.splats.len()).flat_map(|index| data.harmonics_of(index)[coefficient].map(f32::from));
        columns.push((named(&name), "VEC3", values.collect()));
    }
    let (mut binary, mut accessors, mut attributes) = (Vec::new(), Vec::new(), json!({}));
    for (name, kind, values) in columns {
        attributes[name] = accessors.len().into();
        accessors.push(json!({ "bufferView": 0, "byteOffset": binary.len(), "componentType": 5126, "count": data.splats.len(), "type": kind }));
        binary.extend(values.into_iter().flat_map(f32::to_le_bytes));
    }
    let extension = json!({ "KHR_gaussian_splatting": { "kernel": "ellipse", "colorSpace": "srgb_rec709_display" } });
    let mut document = json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": ["KHR_gaussian_splatting"],
        "extensionsRequired": ["KHR_gaussian_splatting"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1], "rotation": [1, 0, 0, 0] }, { "mesh": 0, "rotation": [0, 1, 0, 0] }],
        "meshes": [{ "primitives": [{ "mode": 0, "attributes": attributes, "extensions": extension }] }],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": binary.len() }],
        "buffers": [{ "byteLength": binary.len() }],
    });
    edit(&mut document);
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |length: usize| (length as u32).to_le_bytes();
    let header = [*b"glTF", length(2), length(28 + text.len() + binary.len()), length(text.len()), *b"JSON"].concat();
    [header, text, [length(binary.len()), *b"BIN\0"].concat(), binary].concat()
}
