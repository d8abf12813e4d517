//! Real scans. Their pictures are left in the target directory's `tmp` to look at.

use std::path::PathBuf;

use glam::{Quat, Vec3};
use steadyframe_scene::Transform;
use steadyframe_splats::{SplatData, Splats};

use crate::rig::{Rig, arrangements, save};

fn matches_the_cpu(name: &str, file: &str, count: usize, distance: f32) {
    let folder = PathBuf::from(std::env::var_os("STEADYFRAME_DATA").expect("STEADYFRAME_DATA names the folder"));
    let data = SplatData::load(folder.join("splats").join(file)).unwrap().remove(0);
    assert_eq!(data.splats.len(), count);
    let splats = Splats::new(data.clone()).fitted(1.0);
    let fit = splats.placements().next().unwrap() * data.placements[0].inverse();
    for settings in arrangements() {
        let mut rig = Rig::new(400, 2, settings);
        rig.scene.spawn((splats.clone(), Transform::IDENTITY));
        let above = Quat::from_rotation_x(-0.35);
        rig.head = Transform::from_translation(above * Vec3::Z * distance).with_rotation(above);
        let picture = rig.draw();
        save(name, &picture);
        let score = rig.score(&picture, &[(&data, fit)]);
        println!("{name}, tiled {:?}: {score:.1} dB", settings.tiled);
        assert!(score >= 35.0);
    }
}

#[test]
#[ignore = "needs STEADYFRAME_DATA"]
fn the_plant_matches_the_cpu() {
    matches_the_cpu("plant", "plant.splat", 113_648, 0.8);
}

#[test]
#[ignore = "needs STEADYFRAME_DATA"]
fn playbot_matches_the_cpu() {
    matches_the_cpu("playbot", "playbot/meta.json", 500_000, 0.6);
}
