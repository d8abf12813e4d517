//! `bench`, at a size that a software GPU draws quickly.

use crate::program::{self, Run};

fn bench(flags: &str) -> Run {
    program::run(["bench", "--json", "--size", "160x150"].into_iter().chain(flags.split_whitespace()))
}

#[test]
fn a_model_is_timed_without_the_passes_that_it_does_not_need() {
    let folder = tempfile::tempdir().unwrap();
    let shot = folder.path().join("eyes.PNG");
    let summary = bench(&format!("--frames 8 --aa taa --screenshot {}", shot.display())).json();
    assert!(["frame_ms", "gpu_ms", "cpu_ms"].iter().all(|name| summary[name].as_f64() > Some(0.0)), "{summary}");
    let passes = summary["passes"].as_object().unwrap();
    let mut names: Vec<_> = passes.keys().collect();
    names.sort();
    assert_eq!(names, ["cull", "forward", "look", "taa"]);
    assert!(passes["look"].is_null());
    let picture = image::open(shot).unwrap().into_rgba8();
    assert_eq!(picture.dimensions(), (320, 150));
    let covered = picture.pixels().filter(|&pixel| pixel != picture.get_pixel(0, 0)).count();
    assert!((0.35..0.65).contains(&(covered as f32 / (320.0 * 150.0))), "{covered}");
}

#[test]
fn the_occluded_scene_draws_under_a_fifth_of_its_objects() {
    let flags = "bench --json --scene occluded --objects 400 --frames 3 --size 512x496 --aa off --sun 0 --occlusion on";
    let summary = program::run(flags.split(' ')).json();
    assert!(summary["drawn"].as_u64().is_some_and(|drawn| drawn < 80) && summary["objects"] == 401, "{summary}");
    assert!(summary["passes"]["depth_pyramid"].is_f64() && summary["passes"].get("shadows").is_none());
}

#[test]
fn many_lights_are_clustered_and_too_many_are_warned_of_once() {
    for (lights, is_clustered, warnings) in [(4, false, 0), (1100, true, 1)] {
        let run = bench(&format!("--frames 2 --aa off --lights {lights}"));
        let summary = run.json();
        assert!(summary["lights"] == lights && summary["passes"]["clusters"].is_f64() == is_clustered, "{summary}");
        assert_eq!(run.stderr.matches("at most 1024").count(), warnings, "{run:#?}");
    }
}

#[test]
fn each_effect_has_its_own_time() {
    let summary = bench("--frames 2 --aa off --tiled off --grid on --bloom on --ambient-occlusion on").json();
    assert!(["grid", "bloom", "ambient_occlusion"].iter().all(|pass| summary["passes"][pass].is_f64()), "{summary}");
}

#[test]
fn churn_keeps_its_count_of_objects_with_either_kind_of_draw() {
    for draws in ["indirect", "direct"] {
        let summary = bench(&format!("--scene churn --objects 250 --frames 4 --aa off --sun 0 --draws {draws}")).json();
        assert!(summary["instances"] == 250 && summary["drawn"].as_u64() > Some(200), "{summary}");
        assert!(summary["draws"] == draws && summary["scene_ms"].as_f64() > Some(0.0), "{summary}");
        assert!(summary["encode_ms"].as_f64() < summary["cpu_ms"].as_f64(), "{summary}");
    }
}

#[test]
fn a_tiled_frame_stores_only_its_picture_and_the_compositors_depth() {
    let bytes_per_pixel = |flags| {
        let summary = bench(&format!("--frames 2 --aa off --occlusion off {flags}")).json();
        (summary["attachment_mb"].as_f64().unwrap() * 1e6 / (2.0 * 160.0 * 150.0)).round()
    };
    // Other GPUs store depth too, and load colour in place of a clear.
    assert_eq!(["--tiled on", "--tiled on --depth on", "--tiled off"].map(bytes_per_pixel), [4.0, 8.0, 12.0]);
}

#[test]
fn an_empty_model_is_no_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("empty.gltf");
    std::fs::write(&path, r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}"#).unwrap();
    assert_eq!(bench(&format!("--frames 1 {}", path.display())).json()["instances"], 0);
}

#[test]
fn bad_flags_and_files_exit_2_by_name() {
    for (flags, words) in [
        ("--sun -1", "from 0 up"),
        ("--cascades 3", "--cascades"),
        ("--frames 0", "--frames"),
        ("--env missing.hdr", "missing.hdr"),
        ("missing.glb", "missing.glb"),
        ("--screenshot no/such/folder.png", "no/such"),
        ("--screenshot model.glb", ".png"),
    ] {
        bench(flags).assert_fails(2, &[words]);
    }
    program::run(["bench", "--size", "0x9"]).assert_fails(2, &["2048x1984"]);
}

#[test]
fn no_gpu_exits_3() {
    let run = program::finish(program::command().arg("bench").env("WGPU_ADAPTER_NAME", "no such adapter"));
    run.assert_fails(3, &["no such adapter"]);
}

#[test]
fn a_variant_and_a_camera_are_chosen_by_name_and_a_wrong_name_lists_the_right_ones() {
    // One triangle, from the origin to +X and +Y. It is green, or red in the variant, and a camera looks down on it.
    const MODEL: &str = r#"{"asset": {"version": "2.0"},
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "Red"}]}},
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.1}}],
        "nodes": [{"mesh": 0}, {"name": "Close", "camera": 0, "translation": [0.25, 0.25, 2]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0,
            "extensions": {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}}]}],
        "materials": [{"emissiveFactor": [0, 1, 0]},
            {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}, "extensions": {"KHR_materials_unlit": {}}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": "data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]}"#;
    let folder = tempfile::tempdir().unwrap();
    let (path, shot) = (folder.path().join("model.gltf"), folder.path().join("shot.png"));
    std::fs::write(&path, MODEL).unwrap();
    let (path, shot_name) = (path.display(), shot.display());
    bench(&format!("{path} --variant red --camera Close --frames 1 --aa off --screenshot {shot_name}")).json();
    let picture = image::open(&shot).unwrap().into_rgb8();
    assert!(picture.dimensions() == (160, 150) && picture.pixels().all(|pixel| pixel.0 == [255, 0, 0]));
    for command in ["bench", "view --host headless"] {
        let run = |flags: &str| program::run(format!("{command} {path} {flags}").split(' '));
        run("--variant Blue").assert_fails(2, &["model.gltf", "\"Blue\"", "[\"Red\"]"]);
        run("--camera 2").assert_fails(2, &["model.gltf", "[\"Close\"]"]);
    }
}
