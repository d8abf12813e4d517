//! The budget and the fade of a load: less is drawn, and nothing pops.

use glam::Vec3;
use steadyframe_engine::core::Span;
use steadyframe_engine::gpu::Picture;
use steadyframe_engine::render::{Draws, Settings};
use steadyframe_scene::Transform;
use steadyframe_splats::Splat;

use crate::rig::{AHEAD, Rig, assert_near, difference, plain, wall};

fn red(picture: &Picture) -> f32 {
    picture.rgba.chunks(4).map(|pixel| f32::from(pixel[0])).sum::<f32>() / (picture.width * picture.height) as f32
}

#[test]
fn the_budget_drops_its_share_of_the_least_important_and_each_fades_out() {
    // Specks that lie apart, so that they can be counted, around one large splat.
    let speck = |splat: Splat| Splat { scale: Vec3::splat(1e-4), opacity: 0.9, ..splat };
    let mut splats: Vec<_> = wall(2.0, 120, |_| Vec3::X).into_iter().map(speck).collect();
    splats.push(Splat::round(Vec3::Z * 0.01, 0.03, Vec3::Y, 1.0));
    let mut rig = Rig::new(600, 1, Settings { background: Vec3::ZERO, draws: Draws::Direct, ..plain() });
    rig.add(splats, AHEAD);
    let centres = |picture: &Picture| -> Vec<u8> {
        (0..120 * 120).map(|index| picture.pixel(index % 120 * 5 + 2, index / 120 * 5 + 2)[0]).collect()
    };
    let mut last = rig.draw();
    for step in 1..=30 {
        let budget = 1.0 - 0.02 * step as f32;
        rig.pass.set_budget(budget);
        let picture = rig.frame();
        let (now, before) = (centres(&picture), centres(&last));
        let drawn = now.iter().filter(|&&red| red > 0).count() as f32 / now.len() as f32;
        assert!((budget - 0.06..budget + 0.1).contains(&drawn), "{drawn} are drawn at {budget}");
        let jump = now.iter().zip(before).map(|(now, before)| now.abs_diff(before)).max().unwrap();
        assert!(jump < if step <= 5 { 140 } else { 80 }, "a step of {jump} at {budget}");
        assert!(picture.pixel(300, 300)[1] > 250);
        last = picture;
    }
}

#[test]
fn a_surface_keeps_its_cover_and_its_colours_at_a_tenth_of_the_budget() {
    let mut rig = Rig::new(96, 1, plain());
    rig.add(wall(1.0, 240, |place| Vec3::new(0.5 + place.x, 0.9, 0.5 + place.y)), AHEAD);
    let full = rig.draw();
    rig.pass.set_budget(0.1);
    let thinned = rig.frame();
    assert_ne!(thinned, full);
    (28..68)
        .flat_map(|y| (28..68).map(move |x| (x, y)))
        .for_each(|(x, y)| assert_near(thinned.pixel(x, y), full.pixel(x, y), 32));
}

#[test]
fn a_later_cloud_fades_in_with_its_most_visible_splats_first() {
    let mut rig = Rig::new(64, 1, Settings { background: Vec3::ZERO, ..plain() });
    // The small splats come first in the file.
    let mut splats = wall(0.4, 64, |_| Vec3::Y);
    splats.iter_mut().for_each(|splat| splat.position.x += 0.6);
    splats.extend(wall(1.0, 16, |_| Vec3::X).into_iter().map(|splat| Splat { opacity: 0.1, ..splat }));
    // It has the shaders compiled.
    rig.add(wall(0.1, 1, |_| Vec3::ONE), Transform::from_xyz(0.0, 0.0, 5.0));
    rig.draw();
    rig.add(splats, AHEAD);
    let mut pictures = vec![rig.frame()];
    rig.pass.upload(&rig.gpu, Span::from_nanos(1), &rig.permit);
    pictures.extend((0..8).map(|_| rig.frame()));
    assert!(red(&pictures[8]) > 5.0 && pictures[8].rgba.chunks(4).all(|pixel| pixel[1] == 0) && !rig.pass.is_idle());
    rig.pass.upload(&rig.gpu, Span::from_secs(1), &rig.permit);
    pictures.extend((0..80).map(|_| rig.frame()));
    let reds: Vec<_> = pictures.iter().map(red).collect();
    assert!(reds[0] == 0.0 && reds.windows(2).all(|pair| pair[1] - pair[0] < 0.2 * reds[88]), "{reds:?}");
    assert_eq!(difference(&pictures[88], &rig.draw()), 0);
}
