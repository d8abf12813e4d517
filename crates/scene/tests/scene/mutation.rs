//! Damaged files load or are refused, and whatever loads can be played. None panics.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, json};
use steadyframe_core::Span;
use steadyframe_scene::glam::Vec3;
use steadyframe_scene::{Mesh, Model, Playback, Ray};

use crate::codecs::with_picture;
use crate::extensions;
use crate::support::{Gltf, U8, fixture, spawned};

/// Mutants of each seed file. `STEADYFRAME_MUTANTS` asks for more.
const MUTANTS: u64 = 600;

fn seeds() -> Vec<Gltf> {
    let mut rigged = crate::clips::rigged();
    let (indices, values) = (rigged.view(&[1u8]), rigged.view(&[Vec3::ONE]));
    rigged.json["accessors"][0]["sparse"] =
        json!({"count": 1, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    rigged.animation("rotation", "CUBICSPLINE", &[0.0, 1.0], &[[0.5f32; 4]; 6]);
    rigged.indices(&[0, 1, 2]);
    rigged.primitive()["mode"] = 5.into();

    let map =
        json!({"index": 0, "texCoord": 0, "extensions": {"KHR_texture_transform": {"rotation": 1, "scale": [2, 2]}}});
    let old = json!({"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": map, "specularFactor": [1, 1, 1]}});
    let mut lit = Gltf::textured(&fixture("quarters.png"), json!({"normalTexture": map, "extensions": old}));
    lit.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {"outerConeAngle": 1}}]}});
    lit.json["nodes"][0]["matrix"] = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
    lit.json["nodes"][0]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});

    let (mut varied, mut filmed) = (extensions::with_variants(), extensions::with_light_and_camera());
    extensions::instance(&mut varied, &[[1.0; 3]; 2]);
    extensions::animate(&mut varied, "/materials/0/emissiveFactor", [Vec3::ONE; 2]);
    extensions::animate(&mut varied, "/materials/2/normalTexture/extensions/KHR_texture_transform/rotation", [1f32; 2]);
    extensions::animate(&mut filmed, "/cameras/0/perspective/yfov", [1f32; 2]);
    extensions::animate(&mut filmed, "/extensions/KHR_lights_punctual/lights/0/color", [Vec3::ONE; 2]);

    let sheets = ["quantised", "meshopt-filtered", "meshopt-khr", "draco"]
        .map(|kind| Gltf::from_glb(&fixture(&format!("sheet-{kind}.glb"))));
    let pictures = [".jpg", "-lossy.webp", "-lossless.webp", "-etc1s.ktx2", "-uastc.ktx2"]
        .map(|kind| with_picture(&format!("quarters{kind}"), None));
    [rigged.clone(), rigged, lit].into_iter().chain(sheets).chain(pictures).chain([varied, filmed]).collect()
}

/// Replaces or removes one value somewhere under `value`.
fn mutate_json(value: &mut Value, random: &mut Pcg64) {
    match value {
        Value::Array(items) if !items.is_empty() => match random.random_range(0..items.len()) {
            index if random.random_ratio(1, 12) => _ = items.remove(index),
            index => mutate_json(&mut items[index], random),
        },
        Value::Object(fields) if !fields.is_empty() => {
            match fields.keys().nth(random.random_range(0..fields.len())).unwrap().clone() {
                key if random.random_ratio(1, 12) => _ = fields.remove(&key),
                key => mutate_json(&mut fields[&key], random),
            }
        }
        Value::String(text) => {
            *text = ["SCALAR", "VEC2", "VEC4", "MAT4", "STEP", "INDICES", "QUATERNION", "weights", ""]
                [random.random_range(0..9)]
            .into()
        }
        _ => {
            let near = value.as_i64().unwrap_or(0).saturating_add(random.random_range(-4..=4));
            let choices = json!([near, near, near, 0, 1, 2, 255, 65_536, u32::MAX, u64::MAX, 1e39, 1e30, 1e-42, null]);
            *value = choices[random.random_range(0..14)].clone();
        }
    }
}

fn mutate_bytes(bytes: &mut [u8], random: &mut Pcg64) {
    let place = random.random_range(0..bytes.len());
    bytes[place] =
        [0, 0x7f, 0xff, bytes[place] ^ (1 << random.random_range(0..8)), random.random()][random.random_range(0..5)];
}

fn exercise(model: Model) {
    let model = model.fitted(1.0);
    let (mut scene, root) = spawned(&model);
    for instance in scene.instances() {
        Mesh::new((**instance.mesh).clone()).unwrap();
    }
    for clip in model.clips() {
        scene.cross_fade(root, Playback::new(clip), Span::from_secs(1)).unwrap();
    }
    model.variants().iter().for_each(|name| scene.set_variant(root, name.as_str()).unwrap());
    scene.animate_at(Span::from_millis(400));
    scene.update();
    scene.pick(Ray::new(Vec3::Z, Vec3::NEG_Z));
}

#[test]
fn no_mutant_panics() {
    let mutants = std::env::var("STEADYFRAME_MUTANTS").map_or(MUTANTS, |count| count.parse().unwrap());
    let (mut loaded, mut refused) = (0, 0);
    for (index, seed) in seeds().into_iter().enumerate() {
        let mut random = Pcg64::seed_from_u64(index as u64);
        for _ in 0..mutants {
            let mut gltf = seed.clone();
            for _ in 0..random.random_range(1..=3) {
                if random.random() {
                    mutate_json(&mut gltf.json, &mut random)
                } else {
                    mutate_bytes(&mut gltf.buffer, &mut random)
                }
            }
            let mut bytes = gltf.glb();
            if random.random_ratio(1, 20) {
                mutate_bytes(&mut bytes[..24], &mut random);
            }
            match Model::from_bytes("mutant.glb", &bytes).map(exercise) {
                Ok(()) => loaded += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(loaded > mutants && refused > mutants, "{loaded} loaded, {refused} refused");
}
