//! Material variants, instancing, cameras and animation pointers.

use serde_json::{Value, json};
use steadyframe_core::Span;
use steadyframe_scene::glam::{Affine2, Vec2, Vec3, Vec4};
use steadyframe_scene::{Camera, Entity, ImportError, Material, Playback, Repeat, Scene, SceneError, Transform};

use crate::support::{F32, Gltf, I16, U8, assert_near, assert_says, fixture, spawned};

fn colored(color: [f32; 4]) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": color}})
}

/// White by default, red in "Red", and with a normal map in "Bumpy".
pub fn with_variants() -> Gltf {
    let mut gltf = Gltf::textured(&fixture("quarters.png"), colored([1.0; 4]));
    gltf.push("materials", colored([1.0, 0.0, 0.0, 1.0]));
    gltf.push("materials", json!({"normalTexture": {"index": 0}}));
    let names = json!([{"name": "Red"}, {"name": "Bumpy"}, {"name": "Red"}, {}]);
    gltf.json["extensions"]["KHR_materials_variants"] = json!({"variants": names});
    let mappings = json!([{"material": 1, "variants": [0]}, {"material": 2, "variants": [1]}]);
    gltf.primitive()["extensions"] = json!({"KHR_materials_variants": {"mappings": mappings}});
    gltf
}

pub fn instance(gltf: &mut Gltf, translations: &[[f32; 3]]) {
    let accessor = gltf.accessor("VEC3", F32, translations);
    gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] = json!({"attributes": {"TRANSLATION": accessor}});
}

/// Adds a clip of one second, which moves what `pointer` names from the first value to the second.
pub fn animate<T: bytemuck::Pod>(gltf: &mut Gltf, pointer: &str, values: [T; 2]) {
    gltf.animation("pointer", "LINEAR", &[0.0, 1.0], &values);
    let clip = gltf.json["animations"].as_array_mut().unwrap().last_mut().unwrap();
    clip["channels"][0]["target"] =
        json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
}

/// The file's scene, half way through its first clip.
fn half_way(gltf: &Gltf) -> (Scene, Entity) {
    let model = gltf.load().unwrap();
    assert_eq!(model.warnings(), [""; 0]);
    let (mut scene, root) = spawned(&model);
    scene.play(root, Playback::new(&model.clips()[0])).unwrap();
    scene.animate_at(Span::from_millis(500));
    scene.update();
    (scene, root)
}

fn material_of(scene: &mut Scene, root: Entity) -> Material {
    scene.update();
    scene.material(&scene.instances().iter().find(|instance| instance.root == root).unwrap().material).clone()
}

#[test]
fn each_copy_of_a_model_has_its_own_variant() {
    let model = with_variants().load().unwrap();
    assert_eq!(model.variants(), ["Red", "Bumpy", "Red (3)", "4"]);
    assert_eq!(model.parts().count(), 3);
    let (mut scene, first) = spawned(&model);
    let second = scene.spawn_model(&model.clone().with_variant("bumpy").unwrap(), Transform::IDENTITY);
    scene.set_variant(first, "Red").unwrap();
    assert_eq!(material_of(&mut scene, first).base_color, Vec4::new(1.0, 0.0, 0.0, 1.0));
    assert!(material_of(&mut scene, second).normal_map.is_some());
    assert!(scene.instances().iter().all(|instance| !instance.mesh.tangents.is_empty()));

    assert_eq!(scene.set_variant(first, "Blue"), Err(SceneError::NoSuchVariant(first)));
    assert_eq!(scene.variant(first).as_deref(), Some("Red"));
    for unmapped in [Some("4"), None] {
        scene.set_variant(first, unmapped).unwrap();
        assert_eq!(material_of(&mut scene, first).base_color, Vec4::ONE);
    }
    assert_says(&model.with_variant("Blue").unwrap_err().to_string(), &["\"Blue\"", "\"Red\", \"Bumpy\""]);
}

#[test]
fn a_broken_mapping_is_a_warning() {
    for (field, value) in [("material", json!(9)), ("variants", json!([9]))] {
        let mut gltf = with_variants();
        gltf.primitive()["extensions"]["KHR_materials_variants"]["mappings"][0][field] = value;
        let model = gltf.load().unwrap().with_variant("Red").unwrap();
        assert_says(&model.warnings()[0], &["a variant's material is left out", " 9"]);
        assert_eq!(spawned(&model).0.instances()[0].material.base_color, Vec4::ONE);
    }
}

#[test]
fn instances_stand_within_their_node_and_follow_its_variant_and_weights() {
    let mut gltf = with_variants();
    instance(&mut gltf, &[[0.0; 3], [4.0, 0.0, 0.0]]);
    // A quarter turn about Z, quantised.
    let rotations = gltf.accessor("VEC4", I16, &[[0i16, 0, 0, 32767], [0, 0, 23170, 23170]]);
    gltf.json["accessors"][rotations]["normalized"] = true.into();
    gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["ROTATION"] = rotations.into();
    gltf.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    gltf.primitive()["targets"] = json!([{"POSITION": gltf.accessor("VEC3", F32, &[Vec3::Z; 3])}]);
    gltf.animation("weights", "LINEAR", &[0.0, 1.0], &[0f32, 1.0]);
    assert_near(gltf.load().unwrap().bounds().max, [8.0, 2.0, 0.0], 1e-3);

    let (mut scene, root) = half_way(&gltf);
    assert_eq!(scene.morph_weights(), [0.5; 2]);
    let far = scene.transforms().iter().find(|place| place.translation.x > 0.0).unwrap();
    assert_near(far.transform_point3(Vec3::X), [8.0, 2.0, 0.0], 1e-3);
    scene.set_variant(root, "Red").unwrap();
    scene.update();
    assert!(scene.instances().iter().map(|instance| instance.material.base_color.y).eq([0.0; 2]));
}

#[test]
fn bad_instances_are_refused_by_name() {
    let mut gltf = Gltf::triangle();
    instance(&mut gltf, &[[0.0; 3], [f32::NAN; 3]]);
    assert_says(&gltf.refusal(), &["accessor 1", "not finite"]);
    instance(&mut gltf, &[[0.0; 3]; 2]);
    gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["SCALE"] = 0.into();
    assert_says(&gltf.refusal(), &["3 elements for 2 instances"]);
    gltf.json["accessors"][2] = json!({"type": "VEC3", "componentType": F32, "count": 100_000_000});
    assert!(matches!(gltf.load().unwrap_err().cause, ImportError::Limit { found: 100_000_000, .. }));
}

#[test]
fn two_copies_animate_a_material_apart_and_return_to_the_shared_one() {
    let mut gltf = with_variants();
    animate(&mut gltf, "/materials/0/pbrMetallicRoughness/baseColorFactor", [Vec4::W, Vec4::ONE]);
    let model = gltf.load().unwrap();
    let (mut scene, early) = spawned(&model);
    let [late, idle] = [(); 2].map(|()| scene.spawn_model(&model, Transform::IDENTITY));
    let playback = Playback::new(&model.clips()[0]).repeating(Repeat::Once);
    scene.play(early, playback.clone()).unwrap();
    scene.play(late, playback.starting_at(Span::from_millis(500))).unwrap();
    let shared = model.parts().next().unwrap().material.clone();
    scene.material_mut(&shared).roughness = 0.125;
    scene.animate_at(Span::from_millis(750));
    let values =
        [early, late, idle].map(|root| material_of(&mut scene, root)).map(|it| (it.base_color.x, it.roughness));
    assert_eq!(values, [(0.75, 0.125), (0.25, 0.125), (1.0, 0.125)]);

    scene.set_variant(early, "Red").unwrap();
    assert_eq!(material_of(&mut scene, early).base_color.y, 0.0);
    scene.set_variant(early, None).unwrap();
    assert_eq!(material_of(&mut scene, early).base_color.y, 0.75);
    [early, late].into_iter().for_each(|root| scene.stop_clips(root).unwrap());
    scene.update();
    assert!(scene.instances().iter().all(|instance| instance.material == shared));
}

#[test]
fn one_factor_of_a_product_is_animated_and_the_others_stay() {
    let placed = json!({"KHR_texture_transform": {"offset": [0.5, 0.25], "scale": [-2, 3]}});
    let material = json!({"emissiveFactor": [1, 0.5, 0], "emissiveTexture": {"index": 0, "extensions": placed}});
    let animated = |pointer: &str| {
        let mut gltf = Gltf::textured(&fixture("quarters.png"), material.clone());
        animate(&mut gltf, &format!("/materials/0/{pointer}"), [0f32, 4.0]);
        let (mut scene, root) = half_way(&gltf);
        material_of(&mut scene, root)
    };
    assert_eq!(
        animated("extensions/KHR_materials_emissive_strength/emissiveStrength").emissive,
        Vec3::new(2.0, 1.0, 0.0)
    );
    let transform =
        animated("emissiveTexture/extensions/KHR_texture_transform/rotation").emissive_map.unwrap().transform;
    assert_eq!(transform, Affine2::from_scale_angle_translation(Vec2::new(-2.0, 3.0), -2.0, Vec2::new(0.5, 0.25)));
}

#[test]
fn a_cross_fade_blends_a_pointers_values() {
    let mut gltf = with_variants();
    animate(&mut gltf, "/materials/0/pbrMetallicRoughness/roughnessFactor", [0f32; 2]);
    let model = gltf.load().unwrap();
    let (mut scene, root) = spawned(&model);
    scene.cross_fade(root, Playback::new(&model.clips()[0]), Span::from_secs(1)).unwrap();
    scene.animate_at(Span::from_millis(250));
    assert_eq!(material_of(&mut scene, root).roughness, 0.75);
}

#[test]
fn pointers_move_nodes_and_weights_and_hide() {
    let mut gltf = Gltf::triangle();
    let target = json!({"POSITION": gltf.accessor("VEC3", F32, &[Vec3::Z; 3])});
    gltf.primitive()["targets"] = json!([target, target]);
    let [mut moved, mut morphed, mut hidden] = [(); 3].map(|()| gltf.clone());
    animate(&mut moved, "/nodes/0/translation", [Vec3::ZERO, Vec3::X]);
    assert_eq!(half_way(&moved).0.transforms()[0].translation.x, 0.5);
    animate(&mut morphed, "/nodes/0/weights/1", [0f32, 1.0]);
    assert_eq!(half_way(&morphed).0.morph_weights(), [0.0, 0.5]);

    animate(&mut hidden, "/nodes/0/extensions/KHR_node_visibility/visible", [0f32; 2]);
    let output = hidden.accessor("SCALAR", U8, &[0u8, 1]);
    hidden.json["animations"][0]["samplers"][0]["output"] = output.into();
    hidden.json["animations"][0]["samplers"][0]["interpolation"] = "STEP".into();
    let (mut scene, root) = half_way(&hidden);
    assert!(scene.instances().is_empty());
    scene.stop_clips(root).unwrap();
    scene.update();
    assert_eq!(scene.instances().len(), 1);
}

pub fn with_light_and_camera() -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.json["extensions"]["KHR_lights_punctual"] = json!({"lights": [{"type": "point", "color": [1, 0, 0]}]});
    gltf.push("cameras", json!({"name": "Front", "type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}));
    gltf.push(
        "nodes",
        json!({"camera": 0, "translation": [0, 0, 3], "extensions": {"KHR_lights_punctual": {"light": 0}}}),
    );
    gltf
}

#[test]
fn an_animated_light_keeps_the_scale_of_a_fitted_model() {
    let mut gltf = with_light_and_camera();
    animate(&mut gltf, "/extensions/KHR_lights_punctual/lights/0/intensity", [0f32, 10.0]);
    let model = gltf.load().unwrap().fitted(2.0);
    let (mut scene, root) = spawned(&model);
    scene.play(root, Playback::new(&model.clips()[0])).unwrap();
    scene.animate_at(Span::from_millis(500));
    scene.update();
    assert_eq!((scene.lights()[0].light.intensity, scene.lights()[0].light.color), (20.0, Vec3::X));
}

#[test]
fn a_camera_is_found_by_name_and_zooms() {
    let mut gltf = with_light_and_camera();
    animate(&mut gltf, "/cameras/0/perspective/yfov", [0.5f32, 1.5]);
    let (scene, root) = half_way(&gltf);
    let [(camera, name)] = &scene.cameras(root)[..] else { panic!("one camera") };
    assert_eq!((name.as_deref(), scene.world_transform(*camera).unwrap().translation.z), (Some("Front"), 3.0));
    assert_eq!(*scene.get::<Camera>(*camera).unwrap(), Camera::Perspective { vertical_fov: 1.0 });

    gltf.json["cameras"][0]["perspective"]["yfov"] = 0.into();
    assert_says(&gltf.load().unwrap().warnings()[0], &["a camera is left out", "camera 0"]);
}

#[test]
fn a_pointer_to_something_else_or_with_keys_of_another_type_is_a_warning() {
    for (pointer, words) in [
        ("/materials/0/doubleSided", "/materials/0/doubleSided cannot be animated"),
        ("nonsense", "nonsense cannot be animated"),
        ("/materials/0/emissiveFactor", "a part of animation 0 is left out"),
    ] {
        let mut gltf = with_variants();
        animate(&mut gltf, pointer, [0f32, 1.0]);
        assert_says(&gltf.load().unwrap().warnings()[0], &[words]);
    }
}

#[test]
fn finishes_are_animated_and_glass_keeps_its_colour_in_a_fitted_model() {
    let mut gltf = Gltf::triangle();
    let extensions = json!({
        "KHR_materials_transmission": {"transmissionFactor": 0},
        "KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 3},
    });
    gltf.primitive()["material"] = gltf.push("materials", json!({"extensions": extensions})).into();
    gltf.json["extensionsUsed"] = json!(["KHR_animation_pointer"]);
    animate(&mut gltf, "/materials/0/extensions/KHR_materials_transmission/transmissionFactor", [0f32, 1.0]);
    animate(&mut gltf, "/materials/0/extensions/KHR_materials_volume/attenuationDistance", [1f32, 3.0]);
    let model = gltf.load().unwrap().fitted(2.0);
    let (mut scene, root) = spawned(&model);
    let values = |scene: &mut Scene| {
        scene.animate_at(Span::from_millis(500));
        let material = material_of(scene, root);
        (material.transmission.unwrap().factor, material.volume.unwrap().attenuation_distance)
    };
    assert_eq!(values(&mut scene), (0.0, 6.0));
    for (clip, expected) in model.clips().iter().zip([(0.5, 6.0), (0.0, 4.0)]) {
        scene.play(root, Playback::new(clip)).unwrap();
        assert_eq!(values(&mut scene), expected);
    }
}

#[test]
fn a_node_with_no_instances_counts_towards_the_limit() {
    let mut gltf = Gltf::triangle();
    instance(&mut gltf, &[[0.0; 3]]);
    gltf.json["accessors"][1]["count"] = 0.into();
    let (primitive, node) = (gltf.primitive().clone(), gltf.json["nodes"][0].clone());
    gltf.json["meshes"][0]["primitives"] = Value::Array(vec![primitive; 1_000]);
    gltf.json["nodes"] = Value::Array(vec![node; 1_001]);
    assert!(matches!(gltf.load().unwrap_err().cause, ImportError::Limit { found: 1_001_000, .. }));
}

#[test]
fn a_numbered_variant_does_not_share_its_name() {
    let mut gltf = with_variants();
    gltf.json["extensions"]["KHR_materials_variants"]["variants"] = json!([{"name": "2"}, {}, {"name": "2 (2)"}]);
    assert_eq!(gltf.load().unwrap().variants(), ["2", "2 (2)", "2 (2) (3)"]);
}

#[test]
fn a_clip_does_not_light_a_surface_whose_emissive_map_is_dropped() {
    let material = json!({"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0, "texCoord": 2}});
    let mut gltf = Gltf::textured(&fixture("quarters.png"), material);
    animate(&mut gltf, "/materials/0/emissiveFactor", [Vec3::ONE; 2]);
    let model = gltf.load().unwrap();
    let (mut scene, root) = spawned(&model);
    scene.play(root, Playback::new(&model.clips()[0])).unwrap();
    scene.animate_at(Span::from_millis(500));
    assert_eq!(material_of(&mut scene, root).emissive, Vec3::ZERO);
}

#[test]
fn a_written_material_keeps_its_values_in_the_frame_that_starts_a_clip() {
    let mut gltf = with_variants();
    animate(&mut gltf, "/materials/0/pbrMetallicRoughness/baseColorFactor", [Vec4::W, Vec4::ONE]);
    let model = gltf.load().unwrap();
    let (mut scene, root) = spawned(&model);
    scene.material_mut(&model.parts().next().unwrap().material).roughness = 0.125;
    scene.play(root, Playback::new(&model.clips()[0])).unwrap();
    assert_eq!(material_of(&mut scene, root).roughness, 0.125);
}
