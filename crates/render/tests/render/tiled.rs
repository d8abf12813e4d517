//! What a tiled GPU loads and stores.

use glam::{Vec3, Vec4};
use steadyframe_core::Span;
use steadyframe_render::{Access, AntiAliasing, AttachmentUse, Occlusion, Pass, PassContext, Settings};
use steadyframe_scene::{AlphaMode, Material};

use crate::added::Triangle;
use crate::rig::{Rig, differing, plain, unlit};

/// The default settings, with something of every stage of the scene. It has one eye, because Mesa 22 needs a copy to
/// reach a second.
fn rig() -> Rig {
    let mut rig = Rig::mono(64, Settings { tiled: Some(true), ..Default::default() });
    furnish(&mut rig);
    rig
}

fn furnish(rig: &mut Rig) {
    rig.still_life();
    let glass = Material { alpha_mode: AlphaMode::Blend, base_color: Vec4::splat(0.5), ..Default::default() };
    rig.card([0.6, 0.6], glass, [0.0, 0.0, -0.5]);
    rig.renderer.add_pass(Triangle::new());
}

/// Each pass's textures in a new frame, and what it does with them.
fn operations(rig: &mut Rig) -> Vec<String> {
    rig.draw();
    let describe = |used: &AttachmentUse| {
        let words = [(used.is_read, " read"), (used.is_stored, " stored"), (used.is_transient, " transient")];
        let words: String = words.iter().filter(|(holds, _)| *holds).map(|&(_, word)| word).collect();
        format!("{}: {}{words}", used.pass, used.texture)
    };
    rig.renderer.attachment_uses().iter().map(describe).collect()
}

fn bytes_per_pixel(rig: &Rig) -> u64 {
    let pixels = rig.target.size().into_iter().product::<u32>() * rig.target.eyes();
    rig.renderer.attachment_uses().iter().map(AttachmentUse::traffic).sum::<u64>() / u64::from(pixels)
}

#[test]
fn only_the_picture_reaches_memory_and_no_trial_splits_the_pass() {
    let mut rig = rig();
    // Elsewhere, a trial of the occlusion cull starts within these frames.
    for _ in 0..12 {
        assert_eq!(
            operations(&mut rig),
            ["forward: colour samples transient", "forward: target stored", "forward: depth samples transient"]
        );
        while rig.renderer.poll().is_some() {}
    }
    assert_eq!((rig.renderer.stats().samples, bytes_per_pixel(&rig)), (4, 4));
}

#[test]
fn the_compositors_depth_comes_through_a_resolved_colour() {
    let mut rig = rig();
    rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
    let expected = [
        "forward: colour samples transient",
        "forward: target stored",
        "forward: depth as colour samples transient",
        "forward: depth as colour stored",
        "forward: depth samples transient",
        "depth: depth as colour read",
        "depth: target depth stored",
    ];
    assert_eq!(operations(&mut rig), expected);
    assert_eq!(bytes_per_pixel(&rig), 12);
}

#[test]
fn samples_stay_on_the_tile_with_shadows_taa_foveation_and_fewer_pixels() {
    let settings = Settings { anti_aliasing: AntiAliasing::MsaaTaa, foveation: true, tiled: Some(true), ..plain() };
    let mut rig = Rig::stereo(192, settings);
    furnish(&mut rig);
    (rig.set().sun.intensity, rig.pixels, rig.target.can_crop) = (1.0, 0.7, false);
    rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
    let operations = operations(&mut rig);
    let of_samples: Vec<_> = operations.iter().filter(|line| line.contains("samples")).collect();
    assert!(
        of_samples.len() == 4 && of_samples.iter().all(|line| line.ends_with("samples transient")),
        "{operations:?}"
    );
    assert!(!operations.iter().any(|line| line.contains("read stored")), "{operations:?}");
}

#[test]
fn an_occlusion_cull_that_is_asked_for_stores_the_samples_between_its_halves() {
    let mut rig = rig();
    rig.set().occlusion = Occlusion::On;
    let expected = [
        "forward: colour samples stored",
        "forward: depth samples stored",
        "depth_pyramid: depth samples read",
        "forward: colour samples read",
        "forward: target stored",
        "forward: depth samples read",
    ];
    assert_eq!(operations(&mut rig), expected);
}

/// Reads depth in every frame but those from 10 to 999.
struct DepthReader;

impl Pass for DepthReader {
    fn name(&self) -> &'static str {
        "depth reader"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        (!(10..1000).contains(&context.time.index)).then_some(Access::Target | Access::ReadDepth)
    }
}

#[test]
fn depth_samples_are_transient_again_some_seconds_after_the_last_read() {
    let mut rig = Rig::mono(16, Settings { tiled: Some(true), ..Default::default() });
    rig.card([9.0, 9.0], unlit(Vec3::X), [0.0, 0.0, -1.0]);
    rig.renderer.add_pass(DepthReader);
    rig.time.delta = Span::from_millis(1000);
    let is_transient = |rig: &mut Rig| operations(rig).contains(&"forward: depth samples transient".into());
    // Frames 1 to 9 read it, and a short break keeps its textures.
    for _ in 1..=12 {
        assert!(!is_transient(&mut rig));
    }
    rig.draw_frames(4);
    assert!(is_transient(&mut rig));
    rig.time.index = 1000;
    assert!(!is_transient(&mut rig));
}

#[test]
fn a_tiled_gpu_draws_the_same_picture_in_fewer_passes() {
    let mut rig = Rig::stereo(192, Settings { anti_aliasing: AntiAliasing::MsaaTaa, foveation: true, ..plain() });
    furnish(&mut rig);
    for occlusion in [Occlusion::Off, Occlusion::On] {
        let [apart, merged] = [false, true].map(|tiled| {
            (rig.set().tiled, rig.set().occlusion) = (Some(tiled), occlusion);
            rig.renderer.reset_history();
            let passes = rig.passes();
            assert_eq!(["transparency", "triangle"].map(|name| passes.contains(&name)), [!tiled; 2]);
            assert_eq!(rig.renderer.fused_passes(), if tiled { &["triangle", "transparency"][..] } else { &[] });
            rig.draw()
        });
        assert_eq!(differing(&apart, &merged, 0), 0);
    }
}

mod with_multiview {
    use super::*;

    #[test]
    #[ignore = "needs a driver whose multiview works, such as Mesa 25's lavapipe"]
    fn both_eyes_samples_are_transient() {
        let mut rig = Rig::stereo(64, Settings { tiled: Some(true), ..Default::default() });
        furnish(&mut rig);
        let one_eye = operations(&mut super::rig());
        assert_eq!(operations(&mut rig), one_eye);
        assert_eq!((rig.renderer.stats().multiview, bytes_per_pixel(&rig)), (true, 4));
    }
}
