//! Materials and lights.

use std::f32::consts::PI;

use glam::{Affine2, Quat, Vec2, Vec3, Vec4};
use steadyframe_gpu::Picture;
use steadyframe_render::{AntiAliasing, Settings, ToneMap};
use steadyframe_scene::{
    AlphaMode, ColorSpace, Drawable, Environment, EnvironmentLight, Filter, Light, LightKind, Material, Mesh, MeshData,
    Model, Sampler, Texture, TextureMap, Topology, Transform,
};

use crate::rig::{Rig, assert_near, card, count, differing, flip, head, linear, pixels, plain, save, unlit};

/// One eye, with no tone mapping, in the same light from everywhere.
pub fn furnace(side: u32, radiance: f32) -> Rig {
    let mut rig = Rig::mono(side, plain());
    rig.set().look.tone_map = ToneMap::Linear;
    rig.scene.environment = EnvironmentLight::new(Environment::uniform(Vec3::splat(radiance)));
    rig
}

/// One row of sharp texels.
pub fn strip(texels: &[[u8; 4]], color_space: ColorSpace) -> Option<TextureMap> {
    let texture = Texture::new(texels.len() as u32, 1, texels.concat(), color_space).unwrap();
    Some(TextureMap {
        sampler: Sampler { mag_filter: Filter::Nearest, ..Default::default() },
        ..TextureMap::new(texture)
    })
}

fn matt() -> Material {
    Material { roughness: 1.0, ..Default::default() }
}

#[test]
fn the_still_life_looks_as_it_should() {
    let mut rig = Rig::mono(192, Settings { anti_aliasing: AntiAliasing::Msaa, ..Default::default() });
    rig.set().sun.intensity = 3.0;
    rig.still_life();
    rig.scene.spawn_model(&Model::dartboard().fitted(1.0), Transform::from_xyz(-1.1, 0.9, -2.2));
    let picture = rig.draw();
    let path = save("still-life", &picture);
    let expected = image::load_from_memory(include_bytes!("still-life.png")).unwrap().into_rgba8();
    let error = flip(&Picture { rgba: expected.into_raw(), ..picture }, &picture);
    assert!(error < 0.01, "{path} is off by {error}");
}

#[test]
fn white_things_vanish_in_a_furnace() {
    let mut rig = furnace(96, 0.5);
    rig.set().background = Vec3::splat(0.5);
    for index in 0..15u8 {
        let (roughness, metallic) = (f32::from(index % 5) / 4.0, f32::from(index / 5) / 2.0);
        rig.add(
            Mesh::sphere(0.22, 24, 12),
            Material { roughness, metallic, ..matt() },
            [roughness * 2.0 - 1.0, metallic - 0.5, -1.5],
        );
    }
    assert_eq!(count(&rig.draw(), |[red, ..]| red.abs_diff(188) > 1), 0);
    rig.scene.environment.intensity = 0.5;
    assert!(count(&rig.draw(), |[red, ..]| red.abs_diff(137) <= 1) > 2000);
}

#[test]
fn the_environment_lights_from_where_it_is_and_turns() {
    let mut rig = furnace(64, 0.0);
    let sides = |d: Vec3| Vec3::new(f32::from(d.x > 0.0), f32::from(d.y > 0.0), f32::from(d.z > 0.0));
    rig.scene.environment = EnvironmentLight::new(Environment::from_fn(128, sides));
    let ball =
        rig.add(Mesh::sphere(1.0, 48, 24), Material { metallic: 1.0, roughness: 0.0, ..matt() }, [0.0, 0.0, -2.0]);
    let picture = rig.draw();
    assert_near(picture.pixel(36, 28), [255, 255, 255, 255], 30);
    assert_near(picture.pixel(27, 36), [0, 0, 255, 255], 30);
    // A quarter turn takes +X to -Z and +Z to +X.
    rig.scene.environment.rotation = PI / 2.0;
    assert_near(rig.draw().pixel(36, 36), [0, 0, 255, 255], 30);

    rig.scene.insert(ball, (Drawable::new(card(1.0, 1.0), matt()),)).unwrap();
    let [red, green, blue, _] = rig.draw().pixel(32, 32).map(linear);
    assert!(red < 0.03 && (green - 0.5).abs() < 0.03 && (blue - 0.5).abs() < 0.03, "{red} {green} {blue}");
}

#[test]
fn lights_give_the_irradiance_that_they_state() {
    let mut rig = furnace(65, 0.0);
    rig.card([4.0, 4.0], matt(), [0.0, 0.0, -2.0]);
    let assert_lit = |rig: &mut Rig, x, expected: f32| {
        let got = linear(rig.draw().pixel(x, 32)[0]);
        assert!((got - expected).abs() < 0.025, "{got} is not {expected}");
    };
    (rig.set().sun.intensity, rig.set().sun.direction) = (PI, Vec3::new(3f32.sqrt(), 0.0, 1.0));
    assert_lit(&mut rig, 32, 0.5);
    rig.set().sun.intensity = 0.0;

    let light = |kind, intensity, range| Light { kind, color: Vec3::ONE, intensity, range };
    let lamp = rig.scene.spawn((Transform::IDENTITY,));
    let spot = LightKind::Spot { inner_angle: 0.1, outer_angle: 0.2 };
    for (light, middle, aside) in [
        (light(LightKind::Directional, PI / 2.0, None), 0.5, 0.5),
        (light(LightKind::Point, 2.0 * PI, None), 0.5, 0.35),
        (light(LightKind::Point, 2.0 * PI, Some(1.9)), 0.0, 0.0),
        (light(spot, 2.0 * PI, None), 0.5, 0.0),
    ] {
        rig.scene.insert(lamp, (light,)).unwrap();
        assert_lit(&mut rig, 32, middle);
        assert_lit(&mut rig, 48, aside);
    }
}

#[test]
fn each_map_does_its_part() {
    let mut rig = furnace(32, 1.0);
    let wall = rig.card([2.0, 2.0], matt(), [0.0, 0.0, -1.0]);
    let colored = MeshData { colors: vec![Vec4::new(1.0, 0.0, 1.0, 1.0); 4], ..(*card(2.0, 2.0)).clone() };
    let mut two_sets = (*card(2.0, 2.0)).clone();
    two_sets.uvs[1] = two_sets.uvs[0].iter().map(|uv| 1.0 - uv).collect();
    let (red, green, black, white) = ([255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 0, 255], [255; 4]);
    let map = strip(&[red, green], ColorSpace::Srgb);
    let shifted = map.clone().map(|map| TextureMap { transform: Affine2::from_translation(Vec2::X / 2.0), ..map });
    let second = map.clone().map(|map| TextureMap { uv_set: 1, ..map });
    let packed = strip(&[[0, 255, 0, 255], [255, 255, 0, 255]], ColorSpace::Linear);
    let holed = strip(&[[255, 255, 255, 100], white], ColorSpace::Srgb);
    let flat = unlit(Vec3::ONE);
    let cases = [
        (None, Material { base_color_map: map.clone(), ..flat.clone() }, [red, green]),
        (None, Material { base_color_map: shifted, ..flat.clone() }, [green, red]),
        (Some(two_sets), Material { base_color_map: second, ..flat.clone() }, [green, red]),
        (Some(colored), Material { base_color_map: map.clone(), ..flat.clone() }, [red, black]),
        (None, Material { occlusion_map: packed.clone(), ..matt() }, [black, white]),
        (None, Material { occlusion_map: packed.clone(), metallic_roughness_map: packed, ..matt() }, [black, white]),
        (
            None,
            Material { emissive_map: map, emissive: Vec3::ONE, metallic: 1.0, base_color: Vec4::W, ..matt() },
            [red, green],
        ),
        (
            None,
            Material { base_color_map: holed.clone(), alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, ..matt() },
            [black, white],
        ),
        (None, Material { base_color_map: holed, alpha_mode: AlphaMode::Blend, ..flat }, [[168, 168, 168, 255], white]),
    ];
    for (mesh, material, expected) in cases {
        let mesh = mesh.map_or_else(|| card(2.0, 2.0), |data| Mesh::new(data).unwrap());
        rig.scene.insert(wall, (Drawable::new(mesh, material),)).unwrap();
        let picture = rig.draw();
        [8, 24].into_iter().zip(expected).for_each(|(x, expected)| assert_near(picture.pixel(x, 16), expected, 3));
    }
}

#[test]
fn a_normal_map_tilts_the_same_way_with_tangents_without_them_and_in_a_mirror() {
    let mut rig = furnace(32, 0.0);
    (rig.set().sun.intensity, rig.set().sun.direction) = (2.0, Vec3::new(1.0, 2.0, 0.5));
    // Towards +X, then towards +Y.
    let normal_map = strip(&[[218, 128, 218, 255], [128, 218, 218, 255]], ColorSpace::Linear);
    let material = Material { normal_map, ..matt() };
    let wall = rig.card([2.0, 2.0], material.clone(), [0.0, 0.0, -1.0]);
    let without = rig.draw();
    let with_tangents = MeshData { tangents: vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4], ..(*card(2.0, 2.0)).clone() };
    rig.scene.insert(wall, (Drawable::new(Mesh::new(with_tangents).unwrap(), material),)).unwrap();
    let with = rig.draw();
    assert_eq!(differing(&with, &without, 1), 0);
    let expected = [1.5, 2.5].map(|along| 2.0 / PI * along / (2.0f32 * 5.25).sqrt());
    assert!(
        [8, 24].into_iter().zip(expected).all(|(x, expected)| (linear(with.pixel(x, 16)[0]) - expected).abs() < 0.03)
    );

    (rig.place(wall).scale.x, rig.set().sun.direction.x) = (-1.0, -1.0);
    let mirrored = rig.draw();
    [(8, 23), (24, 7)].into_iter().for_each(|(x, twin)| assert_near(mirrored.pixel(twin, 16), with.pixel(x, 16), 1));
}

#[test]
fn a_back_face_is_culled_or_lit_as_a_front() {
    let mut rig = furnace(16, 0.0);
    (rig.set().sun.intensity, rig.set().sun.direction) = (2.0, Vec3::Z);
    let wall = rig.card([2.0, 2.0], matt(), [0.0, 0.0, -1.0]);
    let front = rig.draw();
    rig.place(wall).rotation = Quat::from_rotation_y(PI);
    assert_eq!(count(&rig.draw(), |[red, ..]| red > 0), 0);
    rig.scene.insert(wall, (Drawable::new(card(2.0, 2.0), Material { double_sided: true, ..matt() }),)).unwrap();
    assert!(front.pixel(8, 8)[0] > 150);
    assert_eq!(differing(&front, &rig.draw(), 1), 0);
}

#[test]
fn transparent_things_blend_from_back_to_front_and_passthrough_gets_their_alpha() {
    let pane = |color: Vec3| Material { base_color: color.extend(0.5), alpha_mode: AlphaMode::Blend, ..unlit(color) };
    for anti_aliasing in [AntiAliasing::Msaa, AntiAliasing::Taa] {
        let mut rig = Rig::mono(64, Settings { anti_aliasing, background: Vec3::Y, ..plain() });
        rig.target.passthrough = true;
        let red = rig.card([0.5, 0.5], pane(Vec3::X), [0.0, 0.0, -1.0]);
        rig.card([1.0, 1.0], pane(Vec3::Z), [0.0, 0.0, -2.0]);
        rig.card([0.5, 0.5], unlit(Vec3::ONE), [0.7, 0.7, -1.0]);
        let picture = rig.draw_frames(2);
        assert_near(picture.pixel(32, 32), [188, 0, 137, 191], 1);
        assert_eq!([picture.pixel(2, 2), picture.pixel(54, 10)], [[0; 4], [255; 4]]);
        rig.place(red).translation.z = -3.0;
        assert_near(rig.draw().pixel(32, 32), [137, 0, 188, 191], 1);
        rig.target.passthrough = false;
        assert_eq!(rig.draw().pixel(2, 2), [0, 255, 0, 255]);
    }
}

#[test]
fn a_display_p3_target_gets_the_same_colours_in_its_own_primaries() {
    let mut rig = Rig::mono(64, Settings { background: Vec3::Y, ..plain() });
    rig.target.display_p3 = true;
    rig.card([0.5, 0.5], unlit(Vec3::X), [0.0, 0.0, -1.0]);
    let picture = rig.draw();
    assert_near(picture.pixel(32, 32), [234, 51, 35, 255], 1);
    assert_near(picture.pixel(2, 2), [117, 251, 76, 255], 1);
}

#[test]
fn shadows_fall_with_every_filter_and_stay_put_as_the_head_turns() {
    let mut rig = furnace(128, 0.0);
    (rig.set().sun.intensity, rig.set().sun.direction) = (3.0, Vec3::new(1.0, 0.0, 1.0));
    rig.set().sun.shadow_distance = 24.0;
    rig.card([90.0, 90.0], matt(), [0.0, 0.0, -2.0]);
    // Out of view, and cut out on its left.
    let base_color_map = strip(&[[0; 4], [255; 4]], ColorSpace::Srgb);
    rig.card(
        [2.0, 1.0],
        Material { base_color_map, alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, ..matt() },
        [3.5, 0.0, 2.0],
    );
    for (cascades, taps) in [(2, 1), (2, 9), (1, 4)] {
        (rig.set().sun.cascades, rig.set().sun.taps) = (cascades, taps);
        let picture = rig.draw();
        assert_eq!(picture.pixel(64, 64)[0], 0);
        let (dark, lit) = (count(&picture, |[red, ..]| red < 10), count(&picture, |[red, ..]| red > 200));
        assert!(dark > 29 * 29 && lit > 128 * 128 - 35 * 35, "{}: {dark} {lit}", save("shadow", &picture));
    }
    // A quarter roll maps pixels onto pixels, and a step of the head is undone by moving the picture.
    let upright = rig.draw();
    rig.views[0].pose.orientation = Quat::from_rotation_z(PI / 2.0).into();
    let rolled = rig.draw();
    (rig.views[0].pose.orientation, rig.views[0].pose.position) =
        (head(0.0)[0].pose.orientation, [2.0 / 64.0, 0.0, 0.0]);
    let stepped = rig.draw();
    for (x, y) in (40..88).flat_map(|x| (40..88).map(move |y| (x, y))) {
        assert_near(rolled.pixel(127 - y, x), upright.pixel(x, y), 3);
        assert_near(stepped.pixel(x - 1, y), upright.pixel(x, y), 3);
    }
}

#[test]
fn the_grade_and_the_curves_change_lit_colours() {
    let mut rig = furnace(8, 1.0);
    rig.card([4.0, 4.0], Material { metallic: 1.0, ..matt() }, [0.0, 0.0, -1.0]);
    let assert_shows = |rig: &mut Rig, expected: [f32; 3]| {
        let got = rig.draw().pixel(4, 4).map(linear);
        assert!(got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 0.012), "{got:?}");
    };
    (rig.set().look.exposure, rig.set().look.tint) = (0.5, Vec3::new(1.0, 0.72, 0.36));
    assert_shows(&mut rig, [0.5, 0.36, 0.18]);
    rig.set().look.contrast = 0.5;
    assert_shows(&mut rig, [0.3, 0.2546, 0.18]);
    (rig.set().look.contrast, rig.set().look.saturation) = (1.0, 0.0);
    assert_shows(&mut rig, [0.3768; 3]);
    rig.set().look = Default::default();
    assert_shows(&mut rig, [0.869; 3]);
    rig.set().look.tone_map = ToneMap::Filmic;
    assert_shows(&mut rig, [0.673; 3]);
}

#[test]
fn points_and_lines_are_drawn() {
    let mut rig = Rig::mono(32, plain());
    let positions = vec![Vec3::new(-0.53, 0.03, 0.0), Vec3::new(0.53, 0.03, 0.0)];
    for (topology, y) in [(Topology::Points, 0.5), (Topology::Lines, -0.5)] {
        let data = MeshData { topology, positions: positions.clone(), indices: vec![0, 1], ..Default::default() };
        rig.add(Mesh::new(data).unwrap(), Material::default(), [0.0, y, -1.0]);
    }
    let picture = rig.draw();
    let lit = |y| (0..32).filter(|&x| picture.pixel(x, y)[0] == 255).count();
    assert!(lit(7) == 2 && (16..=18).contains(&lit(23)), "{} {}", lit(7), lit(23));
}

#[test]
fn a_closed_glass_shows_its_near_side_over_its_far_one_from_both_ends() {
    let mut rig = Rig::mono(16, plain());
    let mut ball = (*Mesh::sphere(0.5, 16, 8)).clone();
    ball.colors = ball
        .normals
        .iter()
        .map(|normal| Vec4::new(f32::from(normal.z > 0.0), 0.0, f32::from(normal.z < 0.0), 0.5))
        .collect();
    let glass = Material { alpha_mode: AlphaMode::Blend, double_sided: true, ..unlit(Vec3::ONE) };
    let ball = rig.add(Mesh::new(ball).unwrap(), glass, [0.0, 0.0, -1.5]);
    assert_near(rig.draw().pixel(8, 8), [188, 0, 137, 255], 1);
    rig.place(ball).rotation = Quat::from_rotation_y(PI);
    assert_near(rig.draw().pixel(8, 8), [137, 0, 188, 255], 1);
}

#[test]
fn msaa_smooths_the_edge_of_a_cut_out() {
    let mut rig = Rig::mono(32, plain());
    let ramp = Texture::new(2, 1, vec![255, 255, 255, 0, 255, 255, 255, 255], ColorSpace::Srgb).unwrap();
    let material = Material {
        base_color_map: Some(TextureMap::new(ramp)),
        alpha_mode: AlphaMode::Mask { cutoff: 0.5 },
        ..unlit(Vec3::ONE)
    };
    let wall = rig.card([6.0, 6.0], material, [0.0, 0.0, -1.0]);
    rig.place(wall).rotation = Quat::from_rotation_z(0.2);
    for (anti_aliasing, grey) in [(AntiAliasing::Off, 0..1), (AntiAliasing::Msaa, 20..64)] {
        rig.set().anti_aliasing = anti_aliasing;
        let picture = rig.draw();
        assert!(grey.contains(&count(&picture, |[red, ..]| red != 0 && red != 255)));
        assert!(count(&picture, |[red, ..]| red >= 188).abs_diff(512) < 16);
    }
}

#[test]
fn a_highlight_smaller_than_a_pixel_does_not_blink_as_it_moves() {
    let mut rig = furnace(32, 0.0);
    (rig.set().sun.intensity, rig.set().sun.direction) = (0.05, Vec3::Z);
    let ball =
        rig.add(Mesh::sphere(0.5, 48, 24), Material { metallic: 1.0, roughness: 0.0, ..matt() }, [0.0, 0.0, -1.5]);
    let sums = [0.0, 0.02, 0.04, 0.06].map(|shift| {
        rig.place(ball).translation.x = shift;
        pixels(&rig.draw()).map(|[red, ..]| linear(red)).sum::<f32>()
    });
    assert!(sums.iter().all(|sum| *sum > 0.2 && (sum / sums[0] - 1.0).abs() < 0.35), "{sums:?}");
}

#[test]
fn materials_that_share_a_draw_keep_their_own_colours() {
    let mut rig = Rig::mono(24, plain());
    let mesh = steadyframe_scene::Asset::new(card(0.6, 0.6));
    for (x, color) in [(-0.67, Vec3::X), (0.0, Vec3::Y), (0.67, Vec3::Z)] {
        rig.scene.spawn((Transform::from_xyz(x, 0.0, -1.0), Drawable::new(mesh.clone(), unlit(color))));
    }
    let picture = rig.draw();
    assert_eq!([4, 12, 20].map(|x| picture.pixel(x, 12)), [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]);
}
