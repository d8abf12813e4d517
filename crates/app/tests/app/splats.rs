//! Gaussian splats in an app.

use steadyframe::core::{Hand, Pose};
use steadyframe::prelude::*;
use steadyframe::render::Renderer;
use steadyframe::scene::AssetFile;
use steadyframe::splats::Splat;

use crate::rig::{self, Rig, SIDE};

const AHEAD: Transform = Transform::from_xyz(0.0, 0.0, -1.0);

/// A `.splat` file of a ball that is 0.4 m across.
fn ball(count: u32) -> AssetFile {
    let row = |index: u32| {
        let (height, angle) = (1.0 - 2.0 * (index as f32 + 0.5) / count as f32, 2.399_963 * index as f32);
        let place = 0.2 * (Vec2::from_angle(angle) * (1.0 - height * height).sqrt()).extend(height);
        let floats = place.to_array().into_iter().chain([0.7 / (count as f32).sqrt(); 3]);
        floats.flat_map(f32::to_le_bytes).chain([255, 200, index as u8, 230, 255, 128, 128, 128])
    };
    AssetFile::from_bytes("ball.splat", (0..count).flat_map(row).collect::<Vec<_>>())
}

/// Its budget does not answer to how slow this machine's GPU is.
fn steady_app() -> App {
    let mut app = rig::app();
    (app.splat_settings().least_budget, app.graphics.tiled) = (1.0, Some(false));
    app.show_hands(false);
    app
}

#[test]
fn a_load_through_twenty_removals_and_a_lost_device_ends_equal_to_an_undisturbed_one() {
    let mut app = steady_app();
    app.spawn_splats(&Splats::load(ball(3000)).unwrap(), AHEAD);
    let mut rig = Rig::start(app);
    rig.frames(1);
    let undisturbed = rig.picture();
    assert!(undisturbed.pixel(SIDE / 2, SIDE / 2)[0] > 240);
    drop(rig);

    let mut rig = Rig::start(steady_app());
    rig.frames(1);
    let job = rig.app().load_splats(ball(3000));
    rig.app().on_done(job, |app, splats| {
        app.spawn_splats(&splats?, AHEAD);
        Ok(())
    });
    let mut is_partly_shown = false;
    for removal in 0..20 {
        // Five come while it is read, and the rest during its upload and its fade.
        if removal == 5 {
            rig.until(|app| app.splat_pass().stats().splats > 0);
        }
        if removal == 10 {
            let is_drawn = |renderer: &Renderer| renderer.attachment_uses().iter().any(|used| used.pass == "splats");
            rig.until(|app| app.renderer().is_some_and(is_drawn));
        }
        rig.frames(2);
        is_partly_shown |= rig.picture().rgba.chunks(4).any(|pixel| pixel[0] > 0) && rig.picture() != undisturbed;
        let before = rig.app().splat_pass().progress();
        rig.pause([Lifecycle::Background, Lifecycle::Inactive][removal % 2], Span::from_millis(100));
        assert_eq!(rig.app().splat_pass().progress(), before, "a step ran at a closed gate");
    }
    rig.frames(90);
    assert!(is_partly_shown);
    assert!(rig.picture() == undisturbed);

    (rig.display().opens_devices, rig.display().is_down) = (true, true);
    rig.until(|app| app.gpu().is_none());
    rig.display().is_down = false;
    rig.frames(1);
    assert!(rig.picture() == undisturbed);
}

#[test]
fn a_hand_takes_a_cloud_by_pointing_and_it_is_latched_late() {
    let mut app = steady_app();
    let cloud = app.spawn_splats(&Splats::load(ball(300)).unwrap(), AHEAD);
    app.scene.insert(cloud, (Grabbable,)).unwrap();
    // A room around the hand is not in its way.
    let corner = |side: f32| Splat::round(Vec3::splat(side), 0.01, Vec3::ZERO, 1.0);
    app.spawn_splats(&Splats::new(vec![corner(-3.0), corner(3.0)]), Transform::IDENTITY);
    let mut rig = Rig::start(app);
    let hands = |x: f32, select: f32| {
        let mut input = steadyframe::core::Input::default();
        let aim = Some(Pose { position: [x, 0.0, 0.0], ..Pose::IDENTITY });
        input.hands[Side::Right as usize] = Hand { aim, select, ..Hand::default() };
        input
    };
    for (x, select, held) in [(0.5, 0.0, None), (0.5, 1.0, None), (0.0, 0.0, None), (0.0, 1.0, Some(cloud))] {
        rig.display().hands = hands(x, select);
        rig.frames(1);
        assert_eq!(rig.app().held(Side::Right), held);
    }
    rig.display().after_encode = Some(hands(0.25, 1.0));
    rig.frames(1);
    let moved = rig.marker_x();
    assert!((moved - 0.25 * SIDE as f32 / 2.0).abs() < 2.0, "{moved}");
}
