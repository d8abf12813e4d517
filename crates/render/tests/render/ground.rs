//! The grid, the shadow floor, and the sun's shadows: their switches and their cascades.

use glam::{Quat, Vec3, Vec4};
use steadyframe_gpu::Picture;
use steadyframe_render::{AntiAliasing, Grid, Settings, ShadowFloor, Sun};
use steadyframe_scene::{Drawable, Material, Mesh, Shadows, Transform};

use crate::added::heavy;
use crate::rig::{Rig, assert_near, count, differing, linear, plain, save, unlit};

/// With a field of 90°, it sees as many metres to each side as it is above a plane. -Z is at the top.
fn look_down(rig: &mut Rig) {
    rig.views.iter_mut().for_each(|view| view.pose.orientation = Quat::from_rotation_x(-90f32.to_radians()).into());
}

fn sun(direction: Vec3) -> Sun {
    Sun { intensity: 3.0, direction, ..Sun::default() }
}

const WHITE_GRID: Grid = Grid { height: -1.0, spacing: 0.25, distance: 15.0, color: Vec4::ONE };

#[test]
fn the_grid_lies_on_its_lines_over_a_floor_at_its_height_and_under_what_stands_on_it() {
    let mut rig = Rig::mono(256, Settings { grid: Some(WHITE_GRID), ..plain() });
    look_down(&mut rig);
    rig.views[0].pose.position = [1000.0, 0.0, 0.0];
    let bare = rig.draw();
    assert!(bare.pixel(128, 16)[0] > 130 && (70..130).contains(&bare.pixel(160, 16)[0]), "{}", save("grid", &bare));
    assert_eq!(bare.pixel(144, 16), [0, 0, 0, 255]);
    rig.add(Mesh::cuboid(Vec3::new(9.0, 1.0, 9.0)), unlit(Vec3::ZERO), [1000.0, -1.5, 0.0]);
    assert_eq!(differing(&bare, &rig.draw(), 0), 0);
    rig.add(Mesh::cube(0.2), unlit(Vec3::X), [1000.0, -0.9, 0.0]);
    assert_eq!(rig.draw().pixel(128, 128), [255, 0, 0, 255]);
}

#[test]
fn the_grid_fades_with_distance_does_not_shimmer_and_is_premultiplied() {
    let mut rig = Rig::stereo(192, Settings { grid: Some(WHITE_GRID), ..plain() });
    rig.target.passthrough = true;
    let row = |picture: &Picture, y| (0..384).map(|x| f32::from(picture.pixel(x, y)[3])).sum::<f32>() / 384.0;
    let picture = rig.draw();
    assert!((0..102).all(|y| row(&picture, y) == 0.0), "{}", save("far-grid", &picture));
    assert!((0.3..row(&picture, 112)).contains(&row(&picture, 105)), "{}", save("far-grid", &picture));
    assert_eq!(count(&picture, |[red, .., alpha]| (linear(red) - f32::from(alpha) / 255.0).abs() > 0.01), 0);
    rig.views.iter_mut().for_each(|view| view.pose.position[0] += 0.01);
    let stepped = rig.frame();
    assert!((0..384).all(|x| stepped.pixel(x, 110)[3].abs_diff(picture.pixel(x, 110)[3]) < 5));
}

#[test]
fn the_shadow_floor_is_clear_but_for_the_shadow_by_every_route() {
    for settings in [plain(), Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() }, heavy()] {
        let shadow_floor = Some(ShadowFloor { height: -4.0, opacity: 0.6 });
        let mut rig = Rig::stereo(192, Settings { shadow_floor, sun: sun(Vec3::new(1.0, 1.0, 0.0)), ..settings });
        look_down(&mut rig);
        // The shadow falls 2 m to the left, far outside the scene's own bounds.
        rig.add(Mesh::cube(0.5), unlit(Vec3::X), [0.0, -2.0, 0.0]);
        rig.target.passthrough = true;
        let picture = rig.draw_frames(2);
        for left in [0, 192] {
            assert_near(picture.pixel(left + 48, 96), [0, 0, 0, 153], 1);
            assert_eq!([96, 150].map(|x| picture.pixel(left + x, 96)), [[255, 0, 0, 255], [0; 4]]);
        }
        (rig.target.passthrough, rig.set().background) = (false, Vec3::ONE);
        rig.renderer.reset_history();
        assert!((linear(rig.frame().pixel(48, 96)[0]) - 0.4).abs() < 0.01);
        rig.set().sun.intensity = 0.0;
        rig.renderer.reset_history();
        assert_eq!(rig.frame().pixel(48, 96), [255; 4]);
    }
}

#[test]
fn casting_and_receiving_are_switched_for_an_entity_and_all_under_it() {
    let mut rig = Rig::mono(64, Settings { sun: sun(Vec3::new(1.0, 0.0, 1.0)), ..plain() });
    rig.scene.environment.intensity = 0.0;
    let wall = rig.card([9.0, 9.0], Material::colored(Vec3::ONE), [0.0, 0.0, -2.0]);
    // Two that share a draw, out of view.
    let drawable = Drawable::new(Mesh::cube(0.4), Material::default());
    let [upper, _] = [1.0, -1.0].map(|y| rig.scene.spawn((Transform::from_xyz(3.0, y, 1.0), drawable.clone())));
    let root = rig.scene.spawn((Transform::IDENTITY,));
    rig.scene.set_parent(upper, Some(root)).unwrap();
    let in_shadow = |picture: Picture| [16, 48].map(|y| picture.pixel(32, y)[0] < 10);
    assert_eq!(in_shadow(rig.draw()), [true, true]);
    rig.scene.set_shadows(root, Shadows { casts: false, ..Shadows::BOTH }).unwrap();
    assert_eq!(in_shadow(rig.frame()), [false, true]);
    rig.scene.set_parent(upper, None).unwrap();
    assert_eq!(in_shadow(rig.frame()), [true, true]);

    let stalls = rig.renderer.stats().stalls;
    rig.scene.set_shadows(wall, Shadows { receives: false, ..Shadows::BOTH }).unwrap();
    rig.run_until(|_, picture| {
        assert!(picture.pixel(4, 4)[0] > 100, "the wall is drawn meanwhile");
        in_shadow(picture.clone()) == [false, false]
    });
    rig.scene.set_shadows(wall, Shadows::BOTH).unwrap();
    assert_eq!((in_shadow(rig.frame()), rig.renderer.stats().stalls), ([true, true], stalls));
}

#[test]
fn a_shadows_edge_softens_gradually_from_one_cascade_to_the_next() {
    // The first cascade's band runs from 8.4 to 10.6 m, and the second's texels are 4 cm wide.
    let sun = Sun { cascades: 2, taps: 9, shadow_distance: 40.0, ..sun(Vec3::Y) };
    let mut rig = Rig::mono(64, Settings { sun, ..plain() });
    rig.scene.environment.intensity = 0.0;
    rig.add(Mesh::cuboid(Vec3::new(200.0, 0.1, 200.0)), Material::colored(Vec3::splat(0.5)), [0.0, -1.05, 0.0]);
    rig.add(Mesh::cuboid(Vec3::new(200.0, 0.1, 2.0)), Material::default(), [0.0, 1.0, 1.0]);
    look_down(&mut rig);
    rig.load();
    let softness = (0..16).map(|step| {
        // The cascades stay where the frame was encoded.
        (rig.views[0].pose.position, rig.views[0].fov) = ([0.0; 3], steadyframe_core::Fov::symmetric(0.3, 1.0));
        let encoded = rig.encode();
        rig.views[0].pose.position[0] = 8.0 + step as f32 * 0.2;
        let picture = rig.show(encoded);
        let light = |y| linear(picture.pixel(32, y)[0]) / linear(picture.pixel(32, 0)[0]);
        (0..64).map(|y| light(y).min(1.0 - light(y))).sum::<f32>()
    });
    let softness: Vec<_> = softness.collect();
    let growth = softness[15] - softness[0];
    assert!(growth > 2.0 && softness.windows(2).all(|pair| pair[1] - pair[0] < growth / 4.0), "{softness:?}");
}
