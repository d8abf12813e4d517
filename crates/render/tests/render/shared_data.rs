//! Real models and environments. Their pictures are left in the target directory's `tmp` to look at.

use std::path::PathBuf;

use glam::{Quat, Vec3};
use steadyframe_render::{AntiAliasing, Settings};
use steadyframe_scene::{Entity, Environment, EnvironmentLight, Model, Playback, Transform};

use crate::deform::baked;
use crate::rig::{Rig, count, differing, plain, save};

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("STEADYFRAME_DATA").expect("STEADYFRAME_DATA names the folder")).join(path)
}

fn show(rig: &mut Rig, model: &Model) -> Entity {
    rig.views[0].fov = steadyframe_core::Fov::symmetric(0.6, 1.0);
    rig.scene.spawn_model(model, Transform::from_xyz(0.0, 0.0, -2.0).with_rotation(Quat::from_rotation_y(0.6)))
}

#[test]
#[ignore = "needs the models in STEADYFRAME_DATA"]
fn every_model_draws() {
    let modes = (0..16).map(|mode| format!("primitive-modes/Mesh_PrimitiveMode_{mode:02}.gltf"));
    let mut rig = Rig::mono(96, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() });
    for name in modes.chain(["Fox.glb", "MorphStressTest.gltf", "box_sparse.glb"].map(String::from)) {
        let root = show(&mut rig, &Model::load(data("models").join(&name)).unwrap().fitted(1.0));
        assert!(count(&rig.draw(), |[red, ..]| red > 30) > 50, "{name}");
        rig.scene.despawn(root).unwrap();
    }
}

#[test]
#[ignore = "needs the models in STEADYFRAME_DATA"]
fn the_helmet_takes_the_colour_of_each_environment() {
    let mut rig = Rig::mono(640, Settings { tiled: Some(false), ..Default::default() });
    show(&mut rig, &Model::load(data("models/FlightHelmet/FlightHelmet.gltf")).unwrap().fitted(1.0));
    let [studio, sunset] = ["studio_small_03_1k", "venice_sunset_1k"].map(|name| {
        rig.scene.environment =
            EnvironmentLight::new(Environment::load(data(&format!("environments/{name}.hdr"))).unwrap());
        assert!(rig.passes().contains(&"transparency"));
        let picture = rig.draw();
        save(&format!("helmet-{name}"), &picture);
        picture
    });
    assert!(differing(&studio, &sunset, 10) > 50_000);
}

#[test]
#[ignore = "needs the models in STEADYFRAME_DATA"]
fn animated_models_are_drawn_where_the_cpu_poses_them() {
    for name in ["Fox.glb", "MorphStressTest.gltf"] {
        let mut rig = Rig::mono(256, plain());
        (rig.set().sun.intensity, rig.set().sun.shadow_distance) = (2.0, 4.0);
        rig.add(steadyframe_scene::Mesh::cuboid(Vec3::new(20.0, 0.1, 20.0)), Default::default(), [0.0, -0.35, 0.0]);
        let model = Model::load(data("models").join(name)).unwrap().fitted(1.0);
        let root = show(&mut rig, &model);
        let resting = rig.draw();
        for (index, clip) in model.clips().iter().enumerate() {
            rig.scene.play(root, Playback::new(clip)).unwrap();
            rig.scene.animate_at(clip.duration().mul_f64(0.4));
            let posed = rig.draw();
            let path = save(&format!("{name}-{index}"), &posed);
            assert!(differing(&posed, &resting, 20) > 50, "{path}");
            assert!(differing(&posed, &baked(&mut rig), 8) < 30, "{path}");
        }
    }
}
