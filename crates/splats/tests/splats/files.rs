//! The readers, on files that the tests write.

use glam::{Affine3A, Quat, Vec3};
use rand::{RngExt, SeedableRng};
use steadyframe_scene::{AssetFile, Package};
use steadyframe_splats::{ReadError, SplatData, Splats, is_splat_file};

use crate::rig::{AHEAD, Rig, blob, plain};
use crate::writers::{compressed_ply, glb, gzip, ply, sog, splat, spz, zip};

fn every_format(data: &SplatData) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("little.ply", ply(data, "binary_little_endian")),
        ("big.PLY", ply(data, "binary_big_endian")),
        ("text.ply", ply(data, "ascii")),
        ("scene.compressed.ply", compressed_ply(data)),
        ("scene.splat", splat(data)),
        ("two.spz", spz(data, 2, false)),
        ("three.spz", spz(data, 3, false)),
        ("three-with-axes.spz", spz(data, 3, true)),
        ("four.spz", spz(data, 4, false)),
        ("four-with-axes.spz", spz(data, 4, true)),
        ("one.sog", zip(&sog(data, 1))),
        ("two.sog", zip(&sog(data, 2))),
        ("scene.glb", glb(data, |_| {})),
    ]
}

fn load(name: &str, bytes: Vec<u8>) -> Result<Vec<SplatData>, ReadError> {
    SplatData::load(AssetFile::from_bytes(name, bytes)).map_err(|error| {
        assert!(error.to_string().contains(name), "{error}");
        error.cause
    })
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}

#[test]
fn one_scene_gives_the_same_upright_picture_in_every_format() {
    let upright = Affine3A::from_quat(Quat::from_rotation_z(std::f32::consts::PI));
    let data = SplatData { placements: vec![upright], ..blob(700, 3, 1) };
    let without_harmonics = SplatData { degree: 0, ..data.clone() };
    let loose = Package::from_files(sog(&data, 2)).file("meta.json");
    let mut rig = Rig::new(128, 1, plain());
    for file in every_format(&data).into_iter().map(|(name, bytes)| AssetFile::from_bytes(name, bytes)).chain([loose]) {
        let (name, splats) = (file.name().display().to_string(), Splats::load(&file).unwrap());
        assert!(is_splat_file(&file) && splats.count() == 700, "{name}");
        let entity = rig.scene.spawn((splats, AHEAD));
        let picture = rig.draw();
        let score = rig
            .score(&picture, &[(if name.ends_with(".splat") { &without_harmonics } else { &data }, AHEAD.to_affine())]);
        // Rounding a place reorders splats that are at nearly one distance.
        assert!(score > 35.0, "{name}: {score} dB");
        rig.scene.despawn(entity).unwrap();
    }
}

#[test]
fn a_ply_or_a_meta_json_as_an_editor_saves_it_reads_the_same() {
    let data = blob(20, 1, 2);
    let clean = String::from_utf8(ply(&data, "ascii")).unwrap();
    let expected = load("clean.ply", clean.clone().into()).unwrap();
    let with_faces =
        clean.replace("end_header", "element face 1\nproperty list uchar int vertex_indices\nend_header") + "3 0 1 2\n";
    for text in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace(' ', " \t").replace('\n', "\n\n"),
        clean.replace("float", "double").replace(" opacity", " Opacity").trim_end().into(),
        with_faces,
    ] {
        assert_eq!(load("saved.ply", text.into()).unwrap(), expected);
    }
    let mut files = sog(&data, 2);
    let expected = load("clean.sog", zip(&files)).unwrap();
    files[0].1.splice(..0, "\u{feff}\r\n".bytes());
    assert_eq!(SplatData::load(Package::from_files(files).file("meta.json")).unwrap(), expected);
}

#[test]
fn gltf_gives_each_node_a_placement_and_says_its_colour_space() {
    let file = glb(&blob(10, 0, 3), |json| {
        json["nodes"][0]["mesh"] = 0.into();
        json["nodes"][0]["translation"] = serde_json::json!([5, 0, 0]);
        json["meshes"][0]["primitives"][0]["extensions"]["KHR_gaussian_splatting"]["colorSpace"] =
            "lin_rec709_display".into();
    });
    let sets = load("two.glb", file).unwrap();
    let places: Vec<_> = sets[0].placements.iter().map(|placement| placement.transform_point3(Vec3::ONE)).collect();
    assert!(sets.len() == 1 && sets[0].is_linear && places == [Vec3::new(6.0, -1.0, -1.0), Vec3::new(4.0, -1.0, 1.0)]);
    assert_eq!(Splats::from_iter(sets).count(), 20);
}

#[test]
fn a_cut_file_says_so() {
    for (name, bytes) in every_format(&blob(300, 1, 4)) {
        for length in [45, bytes.len() / 3 + 1, bytes.len() - 30] {
            let error = load(name, bytes[..length].into()).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{name} at {length}: {error}");
        }
    }
    let mut files = sog(&blob(300, 1, 4), 2);
    files[3].1.truncate(100);
    assert!(load("cut.sog", zip(&files)).unwrap_err().to_string().contains("cut short: scales.webp"));
    files.remove(3);
    assert!(load("lacking.sog", zip(&files)).unwrap_err().to_string().contains("scales.webp"));
}

#[test]
fn a_foreign_file_is_refused_under_every_extension() {
    let mut random = rand_pcg::Pcg32::seed_from_u64(5);
    let mesh = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n";
    let contents = [
        (0..4096).map(|_| random.random()).collect(),
        vec![0; 4096],
        b"name,x,y\n1,2,3\n4,5,6\n7,8,9\n0,1,2".repeat(8),
        br#"{"asset":{"version":"2.0"}}     "#.to_vec(),
        mesh.into(),
        gzip(&[7; 100]),
        zip(&[("notes.txt".into(), vec![1; 100])]),
    ];
    for name in ["x.ply", "x.splat", "x.spz", "x.sog", "meta.json"] {
        for (index, bytes) in contents.iter().enumerate() {
            let error = load(name, bytes.clone()).unwrap_err();
            assert!(
                matches!(error, ReadError::Foreign(_)) || (name == "x.splat" && bytes.len() < 32),
                "{name}, {index}: {error}"
            );
        }
        assert!(matches!(load(name, Vec::new()), Err(ReadError::Empty)));
    }
    assert!(!is_splat_file(AssetFile::from_bytes("mesh.gltf", contents[3].clone())));
}

#[test]
fn a_count_past_the_limit_or_past_the_files_length_is_refused() {
    let data = blob(300, 1, 6);
    for (count, words) in [(4_000_000_000u32, "the limit is"), (30_000_000, "")] {
        let header = |version: u32| [*b"NGSP", version.to_le_bytes(), count.to_le_bytes(), [3, 12, 0, 0]].concat();
        let mut files = sog(&data, 2);
        files[0].1 = replaced(&files[0].1, "\"count\":300", &format!("\"count\":{count}"));
        for (name, bytes) in [
            ("a.ply", replaced(&ply(&data, "binary_little_endian"), "vertex 300", &format!("vertex {count}"))),
            ("b.ply", replaced(&ply(&data, "ascii"), "vertex 300", &format!("vertex {count}"))),
            ("c.ply", replaced(&compressed_ply(&data), "vertex 300", &format!("vertex {count}"))),
            ("d.spz", gzip(&header(3))),
            ("e.spz", [&header(4)[..12], &spz(&data, 4, false)[12..]].concat()),
            ("f.sog", zip(&files)),
            ("g.glb", glb(&data, |json| json["accessors"][0]["count"] = count.into())),
        ] {
            let error = load(name, bytes).unwrap_err().to_string();
            assert!(error.contains(words) && !error.contains("memory"), "{name}: {error}");
        }
    }
    let mut files = sog(&data, 2);
    files[0].1 = replaced(&files[0].1, "quats.webp", "../quats.webp");
    assert!(matches!(load("outside.sog", zip(&files)), Err(ReadError::Damaged(_))));
}

#[test]
fn a_file_with_random_damage_is_refused_or_gives_finite_splats() {
    let mut random = rand_pcg::Pcg32::seed_from_u64(7);
    for (name, clean) in every_format(&blob(3, 1, 7)) {
        for _ in 0..300 {
            let mut bytes = clean.clone();
            for _ in 0..random.random_range(1..4) {
                bytes[random.random_range(0..clean.len())] = [0, 255, b'9', random.random()][random.random_range(0..4)];
            }
            let Ok(splats) = Splats::load(AssetFile::from_bytes(name, bytes)) else { continue };
            assert!(splats.count() == 0 || splats.bounds().size().is_finite(), "{name}");
        }
    }
}
