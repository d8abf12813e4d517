//! The environment as a sky.

use glam::{Quat, Vec3};
use steadyframe_gpu::Picture;
use steadyframe_render::{
    Access, AntiAliasing, AttachmentUse, EffectPipeline, Look, Occlusion, Settings, Sky, ToneMap,
};
use steadyframe_scene::Environment;

use crate::added::{Effect, heavy};
use crate::rig::{Rig, assert_near, count, differing, head, linear, plain, save, unlit};

fn under_sky(settings: Settings) -> Settings {
    Settings { sky: Some(Sky::default()), look: Look { tone_map: ToneMap::Linear, ..Look::default() }, ..settings }
}

/// Each direction has a colour of its own.
fn compass(direction: Vec3) -> Vec3 {
    direction * 0.4 + 0.5
}

/// Bands of 1.4°, which a cube face of 256 would blur.
fn stripes() -> Environment {
    Environment::from_fn(2048, |d| Vec3::splat(f32::from((d.x.atan2(-d.z) * 128.0).sin() > 0.0)))
}

#[test]
fn each_eye_sees_each_direction_by_every_route_and_opaque_things_hide_it() {
    let culled = Settings { anti_aliasing: AntiAliasing::Msaa, occlusion: Occlusion::On, ..plain() };
    for (settings, pixels) in [(plain(), 1.0), (culled, 0.5), (heavy(), 0.8)] {
        let mut rig = Rig::stereo(192, under_sky(settings));
        (rig.pixels, rig.views, rig.scene.environment.rotation) = (pixels, head(0.0), 2.8);
        rig.views[1].fov.left = -0.6;
        rig.scene.environment.map = Environment::from_fn(256, compass).into();
        rig.card([0.2, 0.2], unlit(Vec3::X), [0.0, 0.0, -1.0]);
        let picture = rig.draw_frames(2);
        let side = picture.height;
        assert_eq!(picture.pixel(side / 2 + 2, side / 2), [255, 0, 0, 255]);
        for (eye, x, y) in (0..2 * 20 * 6).map(|at| (at % 2, at / 2 % 20 * side / 20 + 2, at / 40 * side / 16 + 2)) {
            let (left, [u, v]) =
                (rig.views[eye as usize].fov.left.tan(), [x, y].map(|at| (at as f32 + 0.5) / side as f32));
            let seen = Vec3::new(left + u * (1.0 - left), 1.0 - 2.0 * v, -1.0).normalize();
            let got = Vec3::from_slice(&picture.pixel(eye * side + x, y).map(linear));
            assert!(got.abs_diff_eq(compass(Quat::from_rotation_y(-2.8) * seen), 0.015), "{got} at {x}, {y}");
        }
    }
}

#[test]
fn it_has_its_sources_detail_unless_it_is_blurred() {
    let mut rig = Rig::mono(128, under_sky(plain()));
    rig.views[0].fov = steadyframe_core::Fov::symmetric(0.3, 1.0);
    rig.scene.environment.map = stripes().into();
    let share = |picture: &Picture, range: std::ops::Range<f32>| {
        count(picture, |[red, ..]| range.contains(&linear(red))) as f32 / (128.0 * 128.0)
    };
    let sharp = rig.draw();
    assert!(share(&sharp, 0.1..0.9) < 0.13 && share(&sharp, 0.9..1.1) > 0.4, "{}", save("sharp-sky", &sharp));
    rig.set().sky = Some(Sky { blur: 0.5, brightness: 0.5 });
    assert_eq!(share(&rig.frame(), 0.24..0.26), 1.0);
}

#[test]
fn it_is_absent_in_passthrough_and_fades_with_the_environment() {
    let mut rig = Rig::mono(16, under_sky(plain()));
    rig.scene.environment.map = Environment::uniform(Vec3::X * 1e6).into();
    rig.scene.environment.intensity = 1e-6;
    assert_near(rig.draw().pixel(8, 8), [255, 0, 0, 255], 1);
    rig.target.passthrough = true;
    assert_eq!(count(&rig.frame(), |pixel| pixel != [0; 4]), 0);
    rig.target.passthrough = false;
    rig.scene.environment.map = Environment::uniform(Vec3::Z * 1e6).into();
    let mut mixed = 0;
    rig.run_until(|_, picture| {
        let [red, _, blue, _] = picture.pixel(8, 8).map(linear);
        assert!((red + blue - 1.0).abs() < 0.02, "{red} and {blue}");
        mixed += usize::from(red.min(blue) > 0.1);
        red == 0.0
    });
    assert!(mixed > 20, "{mixed}");
}

#[test]
fn it_moves_with_a_turn_of_the_head_or_of_the_environment_and_not_with_a_step() {
    let wgsl = "#import steadyframe::picture::motion_at
        @fragment fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f {
            return vec4f(motion_at(uv) * 10.0 + 0.5, 0.0, 1.0);
        }";
    let mut rig = Rig::stereo(64, under_sky(plain()));
    rig.renderer.add_pass(Effect(EffectPipeline::new(wgsl), Access::ReadMotion));
    rig.draw();
    // 0.05 radians are a fortieth of the view's width.
    type Change = fn(&mut Rig);
    let changes: [(Change, f32); 3] = [
        (|rig| rig.views = head(0.05f32.to_degrees()), -0.025),
        (|rig| rig.scene.environment.rotation = 0.05, 0.025),
        (|rig| rig.views.iter_mut().for_each(|view| view.pose.position[0] += 1.0), 0.0),
    ];
    for (change, expected) in changes {
        change(&mut rig);
        let picture = rig.frame();
        for x in [32, 96] {
            let [across, down, ..] = picture.pixel(x, 32).map(|byte| (linear(byte) - 0.5) / 10.0);
            assert!((across - expected).abs() < 0.001 && down.abs() < 0.001, "{across}, {down} is not {expected}");
        }
    }
}

#[test]
fn it_adds_no_pass_and_no_traffic_and_the_built_in_ones_are_smooth() {
    let mut rig = Rig::stereo(256, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() });
    let cost =
        |rig: &mut Rig| (rig.passes(), rig.renderer.attachment_uses().iter().map(AttachmentUse::traffic).sum::<u64>());
    rig.still_life();
    let (without, black) = (cost(&mut rig), rig.frame());
    rig.set().sky = Some(Sky::default());
    assert_eq!(cost(&mut rig), without);
    let studio = rig.frame();
    rig.scene.environment.map = Environment::daylight(Vec3::new(1.0, 0.7, -1.5)).into();
    let daylight = rig.draw();
    for (name, picture) in [("studio", studio), ("daylight", daylight)] {
        let path = save(name, &picture);
        let steps = (0..170).map(|y| picture.pixel(3, y)[1].abs_diff(picture.pixel(3, y + 1)[1]));
        assert!(differing(&picture, &black, 30) > 256 * 256 && steps.max() < Some(24), "{path}");
    }
}
