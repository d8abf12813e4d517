//! Variants, instances, hidden nodes and animation pointers, from a file to the picture.

use serde_json::{Value, json};
use steadyframe_core::Span;
use steadyframe_scene::{Model, Playback, Transform};

use crate::rig::{Rig, count, plain};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];

/// A green, unlit square of side 1, changed by `edit`. Accessor 1 is a grid of nine places 2 apart, 2 the times 0 and 1,
/// and 3 red twice.
fn square(edit: impl FnOnce(&mut Value)) -> Model {
    let corners = [[-0.5f32, -0.5, 0.0], [0.5, -0.5, 0.0], [-0.5, 0.5, 0.0], [0.5, 0.5, 0.0]];
    let grid: Vec<_> = (0..9u8).flat_map(|at| [at % 3, at / 3, 1].map(|step| 2.0 * f32::from(step) - 2.0)).collect();
    let numbers = [corners.as_flattened(), &grid, &[0.0, 1.0], &[1.0, 0.0, 0.0, 1.0].repeat(2)].concat();
    let binary: &[u8] = bytemuck::cast_slice(&numbers);
    let accessors = [(0, "VEC3", 4), (12, "VEC3", 9), (39, "SCALAR", 2), (41, "VEC4", 2)].map(|(at, shape, count)| {
        json!({"bufferView": 0, "byteOffset": 4 * at, "type": shape, "componentType": 5126, "count": count})
    });
    let materials = [[0, 1, 0, 1], [1, 0, 0, 1]].map(
        |color| json!({"pbrMetallicRoughness": {"baseColorFactor": color}, "extensions": {"KHR_materials_unlit": {}}}),
    );
    let mut file = json!({
        "asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "materials": materials, "accessors": accessors,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 0}]}],
        "buffers": [{"byteLength": binary.len()}], "bufferViews": [{"buffer": 0, "byteLength": binary.len()}],
    });
    edit(&mut file);
    let mut text = file.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [whole, first, second] =
        [28 + text.len() + binary.len(), text.len(), binary.len()].map(|length| (length as u32).to_le_bytes());
    let glb = [b"glTF\x02\0\0\0", &whole[..], &first, b"JSON", &text, &second, b"BIN\0", binary].concat();
    let model = Model::from_bytes("square.glb", &glb).unwrap();
    assert_eq!(model.warnings(), [""; 0]);
    model
}

/// A square covers 4×4 of a mono rig's 32×32 pixels from here.
const AHEAD: Transform = Transform::from_xyz(0.0, 0.0, -4.0);

#[test]
fn nine_instances_are_drawn_whether_the_extension_is_optional_or_required() {
    let mut rig = Rig::mono(32, plain());
    for list in ["extensionsUsed", "extensionsRequired"] {
        let model = square(|file| {
            file[list] = json!(["EXT_mesh_gpu_instancing"]);
            file["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}});
        });
        let root = rig.scene.spawn_model(&model, AHEAD);
        assert_eq!(count(&rig.draw(), |pixel| pixel == GREEN), 9 * 16);
        rig.scene.despawn(root).unwrap();
    }
}

#[test]
fn a_pointer_colours_only_the_copy_that_plays_and_from_its_first_frame() {
    let model = square(|file| {
        let pointer =
            json!({"KHR_animation_pointer": {"pointer": "/materials/0/pbrMetallicRoughness/baseColorFactor"}});
        let channel = json!({"sampler": 0, "target": {"path": "pointer", "extensions": pointer}});
        file["animations"] = json!([{"channels": [channel], "samplers": [{"input": 2, "output": 3}]}]);
        file["extensionsRequired"] = json!(["KHR_animation_pointer"]);
    });
    let mut rig = Rig::mono(32, plain());
    let [left, _] = [-2.0, 2.0].map(|x| rig.scene.spawn_model(&model, Transform::from_xyz(x, 0.0, -4.0)));
    rig.draw();
    rig.scene.play(left, Playback::new(&model.clips()[0])).unwrap();
    rig.scene.animate_at(Span::from_millis(100));
    let picture = rig.frame();
    assert_eq!([picture.pixel(8, 16), picture.pixel(24, 16)], [RED, GREEN]);
    rig.scene.stop_clips(left).unwrap();
    assert_eq!(count(&rig.frame(), |pixel| pixel == GREEN), 2 * 16);
}

#[test]
fn a_variant_that_needs_another_shader_comes_with_no_gap_and_no_stall() {
    let model = square(|file| {
        file["materials"][1]["alphaMode"] = "MASK".into();
        file["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "Red"}]}});
        file["meshes"][0]["primitives"][0]["extensions"] =
            json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    });
    let mut rig = Rig::mono(32, plain());
    let root = rig.scene.spawn_model(&model, AHEAD);
    assert_eq!(rig.draw().pixel(16, 16), GREEN);
    let stalls = rig.renderer.stats().stalls;
    rig.scene.set_variant(root, "Red").unwrap();
    rig.run_until(|_, picture| {
        assert!([RED, GREEN].contains(&picture.pixel(16, 16)));
        picture.pixel(16, 16) == RED
    });
    rig.scene.set_variant(root, None).unwrap();
    assert_eq!((rig.frame().pixel(16, 16), rig.renderer.stats().stalls), (GREEN, stalls));
}

#[test]
fn a_hidden_node_hides_what_is_under_it() {
    let model = square(|file| {
        let hidden = json!({"children": [2], "extensions": {"KHR_node_visibility": {"visible": false}}});
        file["nodes"] = json!([{"mesh": 0}, hidden, {"mesh": 0, "translation": [2, 0, 0]}]);
    });
    let mut rig = Rig::mono(32, plain());
    rig.scene.spawn_model(&model, AHEAD);
    assert_eq!(count(&rig.draw(), |pixel| pixel == GREEN), 16);
}
