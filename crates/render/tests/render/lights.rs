//! Many punctual lights.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use steadyframe_core::View;
use steadyframe_gpu::Picture;
use steadyframe_render::{Look, MAX_LIGHTS, Settings, ToneMap};
use steadyframe_scene::{Entity, Light, LightKind, Material, Transform};

use crate::rig::{Rig, count, differing, head, linear, plain, save};

/// A white matt wall 4 m ahead, with no other light.
fn dark_room(mut rig: Rig) -> Rig {
    rig.set().look = Look { tone_map: ToneMap::Linear, ..Look::default() };
    rig.scene.environment.intensity = 0.0;
    rig.card([80.0, 80.0], Material { roughness: 1.0, ..Material::colored(Vec3::ONE) }, [0.0, 0.0, -4.0]);
    rig
}

fn point(intensity: f32, range: Option<f32>) -> Light {
    Light { kind: LightKind::Point, color: Vec3::ONE, intensity, range }
}

/// A square of lights, 7 m wide and `gap` before the wall, by rows from the bottom.
fn add_lights(rig: &mut Rig, side: usize, gap: f32, light: Light) -> Vec<(Entity, Vec3)> {
    let along = |index: usize| (index as f32 / (side - 1) as f32 - 0.5) * 7.0;
    let places = (0..side * side).map(|index| Vec3::new(along(index % side), along(index / side), gap - 4.0));
    places.map(|place| (rig.scene.spawn((Transform::from_translation(place), light)), place)).collect()
}

/// The point of the wall that a pixel of an eye shows.
fn on_wall(view: &View, side: u32, x: u32, y: u32) -> Vec3 {
    let [x, y] = [x, y].map(|at| (at as f32 + 0.5) / side as f32 * 2.0 - 1.0);
    let (eye, ray) = (Vec3::from(view.pose.position), Quat::from_array(view.pose.orientation) * Vec3::new(x, -y, -1.0));
    eye + ray * (-4.0 - eye.z) / ray.z
}

/// The red of the pixel that shows the wall under a light, for one eye at the origin.
fn under(picture: &Picture, place: Vec3) -> f32 {
    let [x, y] = [place.x, -place.y].map(|at| ((at / 8.0 + 0.5) * picture.height as f32) as u32);
    linear(picture.pixel(x, y)[0])
}

#[test]
fn sixty_four_lights_with_no_range_light_all_of_a_wall_as_if_they_had_no_end() {
    let mut rig = dark_room(Rig::mono(128, plain()));
    let lights = add_lights(&mut rig, 8, 0.25, point(0.1, None));
    let picture = rig.draw();
    assert!(lights.iter().all(|&(_, place)| under(&picture, place) > 0.4), "{}", save("lights-64", &picture));
    lights.iter().for_each(|&(light, _)| rig.scene.insert(light, (point(0.1, Some(1e6)),)).unwrap());
    assert_eq!(differing(&picture, &rig.draw(), 5), 0);
}

#[test]
fn clusters_lose_no_light_in_either_eye_after_a_late_turn_or_with_foveation() {
    for (foveation, pixels) in [(false, 1.0), (true, 0.8)] {
        let mut rig = dark_room(Rig::stereo(192, Settings { foveation, ..plain() }));
        let lights = add_lights(&mut rig, 24, 0.5, point(0.12, Some(0.9)));
        rig.pixels = pixels;
        rig.load();
        let encoded = rig.encode();
        // The eyes are canted, so that the right one sees far outside the left one's view.
        rig.views = vec![head(20.0)[0], head(-15.0)[1]];
        let picture = rig.show(encoded);
        let side = picture.height;
        for (eye, x, y) in (0..2 * side * side).step_by(23).map(|at| (at % 2, at / 2 % side, at / 2 / side)) {
            let wall = on_wall(&rig.views[eye as usize], side, x, y);
            let irradiance = |&(_, place): &(Entity, Vec3)| {
                let distance = place.distance(wall);
                0.12 * (1.0 - (distance / 0.9).powi(4)).max(0.0) * 0.5 / distance.powi(3)
            };
            // A dielectric's coat keeps a little from the diffuse light.
            let expected = 0.97 * lights.iter().map(irradiance).sum::<f32>() / PI;
            let got = linear(picture.pixel(eye * side + x, y)[0]);
            let is_even = wall.x.abs().max(wall.y.abs()) < 3.0;
            let within = if is_even || !foveation { 0.035 } else { 0.1 };
            assert!((got - expected).abs() < within, "{}: {got} is not {expected} at {wall}", save("lights", &picture));
        }
    }
}

#[test]
fn every_kind_of_light_looks_the_same_among_many() {
    let mut rig = dark_room(Rig::stereo(96, plain()));
    rig.still_life();
    let spot = |outer_angle| Light { kind: LightKind::Spot { inner_angle: 0.0, outer_angle }, ..point(5.0, Some(5.0)) };
    for (light, [x, y, z], turn) in [
        (spot(0.3), [0.0, 1.0, -0.5], -0.6),
        (spot(1.2), [2.0, 1.0, -3.0], 0.9),
        (point(2.0, Some(7.0)), [-1.0, 0.0, 2.0], 0.0),
        (Light { kind: LightKind::Directional, ..point(0.2, Some(0.1)) }, [0.0, 0.0, 90.0], 0.3),
    ] {
        rig.scene.spawn((Transform::from_xyz(x, y, z).with_rotation(Quat::from_rotation_y(turn)), light));
    }
    assert!(!rig.passes().contains(&"clusters"));
    let few = rig.frame();
    add_lights(&mut rig, 3, 1.0, point(0.0, None));
    assert!(rig.passes().contains(&"clusters"));
    assert!(count(&few, |[red, ..]| red > 130) > 500, "{}", save("few-lights", &few));
    assert_eq!(differing(&few, &rig.frame(), 1), 0);
}

#[test]
fn past_the_limit_the_dimmest_go_and_with_none_left_so_does_the_pass() {
    let mut rig = dark_room(Rig::mono(256, plain()));
    let lights = add_lights(&mut rig, 33, 0.06, point(0.01, Some(0.12)));
    let dim = lights.len() - MAX_LIGHTS;
    lights[500..500 + dim].iter().for_each(|&(light, _)| rig.scene.insert(light, (point(0.003, Some(0.12)),)).unwrap());
    let picture = rig.draw();
    for (index, &(_, place)) in lights.iter().enumerate() {
        assert_eq!(under(&picture, place) == 0.0, (500..500 + dim).contains(&index), "light {index}");
    }
    lights.iter().for_each(|&(light, _)| rig.scene.despawn(light).unwrap());
    assert!(!rig.passes().contains(&"clusters"));
    assert_eq!(count(&rig.frame(), |[red, ..]| red > 0), 0);
}

#[test]
fn a_clustered_light_follows_a_late_pose() {
    let mut rig = dark_room(Rig::mono(32, plain()));
    let (light, from) = add_lights(&mut rig, 4, 0.3, point(0.2, Some(0.6)))[0];
    rig.load();
    let mut encoded = rig.encode();
    rig.place(light).translation = Vec3::Z * from.z;
    rig.scene.update();
    rig.renderer.repose(&mut encoded, &rig.scene).unwrap();
    let picture = rig.show(encoded);
    assert!(under(&picture, from) == 0.0 && under(&picture, Vec3::ZERO) > 0.2);
}

#[test]
fn directional_lights_that_shine_the_same_way_add_up_past_any_limit() {
    let mut rig = dark_room(Rig::mono(8, plain()));
    let light = Light { kind: LightKind::Directional, ..point(PI / 4000.0, None) };
    for turn in [0.0, PI / 3.0].repeat(1000) {
        rig.scene.spawn((Transform::IDENTITY.with_rotation(Quat::from_rotation_y(turn)), light));
    }
    let got = linear(rig.draw().pixel(4, 4)[0]);
    assert!((got - 0.375).abs() < 0.02, "{got}");
}

#[test]
fn lights_that_are_each_too_dim_to_see_add_up() {
    let mut rig = dark_room(Rig::mono(8, plain()));
    (0..1000).for_each(|_| _ = rig.scene.spawn((point(8.0 * PI / 1000.0, None),)));
    let got = linear(rig.draw().pixel(4, 4)[0]);
    assert!((got - 0.48).abs() < 0.03, "{got}");
}
