//! Bloom and ambient occlusion.

use glam::Vec3;
use steadyframe_gpu::Picture;
use steadyframe_render::{Access, AntiAliasing, EffectPipeline, Settings, Sun, ToneMap};
use steadyframe_scene::{Environment, Light, LightKind, Material, MaterialShader, Mesh, Shader, Transmission};

use crate::added::{Effect, heavy};
use crate::rig::{Rig, assert_near, count, differing, linear, plain, save, unlit};

fn with_bloom(settings: Settings) -> Settings {
    Settings { bloom: Some(Default::default()), ..settings }
}

fn with_occlusion(settings: Settings) -> Settings {
    Settings { ambient_occlusion: Some(Default::default()), ..settings }
}

fn lamp(emissive: Vec3) -> Material {
    Material { emissive, ..Material::colored(Vec3::ZERO) }
}

/// The linear red at a place from 0 to 1 in an eye.
fn red_at(picture: &Picture, eye: u32, [u, v]: [f32; 2]) -> f32 {
    let side = picture.height;
    linear(picture.pixel(eye * side + (u * side as f32) as u32, (v * side as f32) as u32)[0])
}

#[test]
fn effects_that_are_off_leave_no_pass_and_no_texture() {
    let mut rig = Rig::stereo(64, plain());
    rig.still_life();
    let state = |rig: &mut Rig| (rig.passes(), rig.renderer.attachment_uses().to_vec(), rig.frame().rgba);
    let before = state(&mut rig);
    *rig.set() = with_bloom(with_occlusion(plain()));
    assert_eq!(rig.passes(), ["cull", "ambient_occlusion", "forward", "bloom", "look"]);
    *rig.set() = plain();
    assert!(state(&mut rig) == before);
}

#[test]
fn bloom_leaves_unlit_white_and_all_under_its_threshold_as_they_are() {
    let mut rig = Rig::stereo(96, Settings { anti_aliasing: AntiAliasing::Msaa, background: Vec3::Z, ..plain() });
    rig.scene.environment.map = Environment::uniform(Vec3::ONE).into();
    rig.still_life();
    rig.card([0.5, 0.5], unlit(Vec3::ONE), [-0.8, 0.6, -1.5]);
    let without = rig.draw();
    rig.set().bloom = Some(Default::default());
    assert_eq!(differing(&without, &rig.draw(), 2), 0);

    let swap = "#import steadyframe::picture::color_at
        @fragment fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f { return color_at(uv).bgra; }";
    rig.renderer.add_pass(Effect(EffectPipeline::new(swap), Access::ReadColor));
    assert_eq!(rig.draw().pixel(1, 1), [255, 0, 0, 255]);
}

#[test]
fn a_lamp_glows_in_its_colour_alike_in_both_eyes_at_any_resolution_and_across_the_inset() {
    let glow = |settings, pixels| {
        let mut rig = Rig::stereo(256, with_bloom(settings));
        (rig.pixels, rig.scene.environment.intensity) = (pixels, 0.0);
        // Far, so that both eyes see it in one place. Its right side is at 0.625, and the inset ends at 0.75.
        rig.card([50.0, 50.0], lamp(Vec3::X * 12.0), [0.0, 0.0, -100.0]);
        let picture = rig.draw_frames(2);
        let [red, green, ..] = picture.pixel(picture.height * 2 / 3, picture.height / 2);
        assert!(red > 80 && green < red / 3, "{}: {red}, {green}", save("bloom", &picture));
        [0, 1].map(|eye| [0.65, 0.675, 0.7, 0.725, 0.75, 0.775, 0.9].map(|u| red_at(&picture, eye, [u, 0.5])))
    };
    let [expected, _] = glow(plain(), 1.0);
    assert!(expected.is_sorted_by(|a, b| a >= b) && expected[6] < 0.002, "{expected:?}");
    for got in [(plain(), 0.390_625), (heavy(), 1.0)].into_iter().flat_map(|(settings, pixels)| glow(settings, pixels))
    {
        assert!(got.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.004 + 0.15 * b), "{got:?} is not {expected:?}");
    }
}

#[test]
fn in_passthrough_a_glow_is_premultiplied_and_the_rest_stays_clear() {
    let mut rig = Rig::mono(256, with_bloom(plain()));
    rig.target.passthrough = true;
    rig.card([0.3, 0.3], lamp(Vec3::splat(12.0)), [0.0, 0.0, -1.0]);
    let picture = rig.draw();
    assert_eq!([picture.pixel(128, 128), picture.pixel(4, 4)], [[255; 4], [0; 4]]);
    assert!(count(&picture, |[.., alpha]| (10..250).contains(&alpha)) > 2000);
    assert_eq!(count(&picture, |[red, .., alpha]| linear(red) > f32::from(alpha) / 255.0 + 0.01), 0);
}

/// A matt floor that meets a wall at a v of 0.75, under an even light.
fn corner(settings: Settings) -> Rig {
    let mut rig = Rig::stereo(256, settings);
    rig.set().look.tone_map = ToneMap::Linear;
    rig.scene.environment.map = Environment::uniform(Vec3::splat(0.8)).into();
    let matt = || Material { roughness: 1.0, ..Material::colored(Vec3::ONE) };
    rig.card([9.0, 9.0], matt(), [0.0, 0.0, -1.2]);
    rig.add(Mesh::cuboid(Vec3::new(9.0, 1.0, 9.0)), matt(), [0.0, -1.1, 0.0]);
    rig
}

#[test]
fn a_crease_is_darkened_evenly_along_its_length_in_both_eyes_and_planes_are_not() {
    for (settings, pixels) in [(plain(), 1.0), (plain(), 0.5), (heavy(), 1.0)] {
        let mut rig = corner(with_occlusion(settings));
        rig.pixels = pixels;
        let picture = rig.draw_frames(2);
        let along = |v| (0..2).flat_map(move |eye| (4..16).map(move |step| (eye, [step as f32 / 20.0, v])));
        let shares = |v| along(v).map(|(eye, place)| red_at(&picture, eye, place) / 0.8).collect::<Vec<_>>();
        for (v, expected, within) in [(0.3, 1.0, 0.02), (0.55, 1.0, 0.02), (0.99, 1.0, 0.02), (0.74, 0.7, 0.15)] {
            let shares = shares(v);
            let is_even = shares.iter().all(|share| (share - shares[6]).abs() < 0.07);
            assert!(
                is_even && (shares[6] - expected).abs() < within,
                "{}: {shares:?} at {v}",
                save("crease", &picture)
            );
        }
    }
}

#[test]
fn what_only_the_foveated_inset_shows_has_ambient_occlusion() {
    let mut rig = Rig::stereo(256, Settings { foveation: true, ..plain() });
    rig.set().look.tone_map = ToneMap::Linear;
    rig.scene.environment.map = Environment::uniform(Vec3::splat(0.8)).into();
    rig.card([0.5, 0.5], Material::colored(Vec3::ONE), [0.0, 0.0, -1.2]);
    rig.add(Mesh::cuboid(Vec3::new(0.2, 0.2, 0.1)), Material::colored(Vec3::ONE), [0.0, 0.0, -1.15]);
    let open = rig.draw();
    rig.set().ambient_occlusion = Some(Default::default());
    assert!(differing(&open, &rig.draw(), 3) > 20);
}

#[test]
fn ambient_occlusion_leaves_the_sun_alone_and_no_halo_around_what_floats() {
    let mut rig = corner(plain());
    rig.add(Mesh::cube(0.1), Material::colored(Vec3::X), [0.0, 0.1, -0.5]);
    let open = rig.draw();
    rig.set().ambient_occlusion = Some(Default::default());
    let occluded = rig.draw();
    (0..512 * 150).for_each(|at| assert_near(occluded.pixel(at % 512, at / 512), open.pixel(at % 512, at / 512), 4));

    (rig.scene.environment.intensity, rig.set().sun) = (0.0, Sun { intensity: 3.0, ..Sun::default() });
    let occluded = rig.draw();
    rig.set().ambient_occlusion = None;
    assert!(red_at(&occluded, 0, [0.5, 0.74]) > 0.3);
    assert_eq!(differing(&occluded, &rig.draw(), 0), 0);
}

#[test]
fn everything_at_once_works_with_glass_and_a_users_vertex_function() {
    let surroundings = Settings { sky: Some(Default::default()), grid: Some(Default::default()), ..heavy() };
    let mut rig = corner(with_bloom(with_occlusion(surroundings)));
    let light = Light { kind: LightKind::Point, color: Vec3::ONE, intensity: 1e-4, range: None };
    (0..9).for_each(|_| _ = rig.scene.spawn((light,)));
    rig.card([0.2, 0.2], lamp(Vec3::X * 30.0), [0.0, 0.5, -1.0]);
    let transmission = Some(Transmission { factor: 1.0, ..Default::default() });
    rig.card([0.5, 0.5], Material { transmission, roughness: 0.0, ..Material::colored(Vec3::ONE) }, [0.0, 0.4, -0.8]);
    // Its shader moves it onto the wall, where its right side is at a u of 0.3.
    let block = rig.add(Mesh::cuboid(Vec3::new(0.2, 0.4, 0.4)), Material::default(), [-0.6, 0.0, 0.0]);
    let push = "fn vertex(in: Vertex) -> Vertex { var out = in; out.position.z -= 1.2; return out; }";
    rig.scene.set_shader(block, MaterialShader::new(Shader::new("push.wgsl", push)).with_margin(1.2)).unwrap();
    let picture = rig.draw_frames(2);
    let path = save("everything", &picture);
    let [red, green, ..] = picture.pixel(150, 64);
    assert!(red > green + 4, "{path}: no glow comes through the glass");
    assert!(red_at(&picture, 0, [0.32, 0.52]) < red_at(&picture, 0, [0.7, 0.52]) - 0.04, "{path}");
}
