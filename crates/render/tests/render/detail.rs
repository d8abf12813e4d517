//! Levels of detail, and the two kinds of draw.

use glam::Vec3;
use steadyframe_core::Span;
use steadyframe_gpu::{Gpu, Picture, Target, wgpu};
use steadyframe_render::{Draws, Occlusion, Renderer, Settings};
use steadyframe_scene::{Asset, DetailLevel, Drawable, Material, Mesh, MeshData, Transform};

use crate::rig::{Rig, card, count, differing, head, plain, unlit};

const BOTH: [Draws; 2] = [Draws::Indirect, Draws::Direct];
const COLORS: [Vec3; 3] = [Vec3::X, Vec3::Y, Vec3::Z];

fn painted(mesh: &Mesh, level: usize) -> Mesh {
    let colors = vec![COLORS[level].extend(1.0); mesh.positions.len()];
    Mesh::new(MeshData { colors, ..MeshData::clone(mesh) }).unwrap()
}

/// Red, then green, then blue. At 64 pixels over 90°, an error of 0.1 m is one pixel from 3.2 m on.
fn with_levels(full: &Mesh) -> Mesh {
    let level = |level, error| DetailLevel::new(painted(&card(1.0, 1.0), level), error);
    painted(full, 0).with_levels([level(2, 0.3), level(1, 0.1)])
}

/// The one level that a picture has.
fn level_in(picture: &Picture) -> Option<usize> {
    let mut seen = (0..3).filter(|&level| count(picture, |pixel| pixel[level] > 128) > 0);
    seen.next().filter(|_| seen.next().is_none())
}

#[test]
fn both_eyes_draw_the_level_for_the_size_on_screen_and_do_not_flicker_at_a_switch() {
    for draws in BOTH {
        let mut rig = Rig::stereo(64, Settings { draws, occlusion: Occlusion::On, ..plain() });
        let entity = rig.add(with_levels(&card(1.0, 1.0)), unlit(Vec3::ONE), [0.0; 3]);
        // The nearest point of its sphere is 0.71 m closer. Green starts at 4.26 m on the way out, and ends at 3.91.
        for (distance, level) in [(2.0, 0), (4.1, 0), (4.4, 1), (4.1, 1), (3.8, 0), (13.0, 2), (9.0, 1)] {
            // To the side, where the eyes' own distances differ most.
            rig.place(entity).translation = Vec3::new(0.5, 0.0, -1.0).normalize() * distance;
            assert_eq!(level_in(&rig.draw()), Some(level), "{draws:?} at {distance} m");
        }
        rig.place(entity).scale = Vec3::splat(3.0);
        assert_eq!(level_in(&rig.draw()), Some(0));
        rig.place(entity).scale = Vec3::ONE;
        assert_eq!(level_in(&rig.draw()), Some(1));
        rig.set().detail_error = 0.0;
        assert_eq!(level_in(&rig.frame()), Some(0));
    }
}

#[test]
fn a_coarse_level_is_drawn_while_the_full_mesh_is_on_its_way() {
    for draws in BOTH {
        let mut rig = Rig::mono(64, Settings { draws, ..plain() });
        rig.add(painted(&card(1.0, 1.0), 0), unlit(Vec3::ONE), [0.0, 0.0, 5.0]);
        rig.draw();
        rig.add(with_levels(&Mesh::sphere(0.5, 256, 128)), unlit(Vec3::ONE), [0.0, 0.0, -2.0]);
        assert_eq!(level_in(&rig.frame()), Some(1));
        while !rig.renderer.upload(Span::ZERO, &rig.permit).unwrap().is_done() {}
        assert_eq!(level_in(&rig.frame()), Some(0));
    }
}

#[test]
fn a_level_can_have_its_own_material() {
    let (mut rig, red) = (Rig::mono(64, plain()), Asset::new(unlit(Vec3::X)));
    let mut level = DetailLevel::new(card(1.0, 1.0), 0.1);
    level.material = Some((red.id(), unlit(Vec3::Y).into()));
    let mesh = Asset::new(card(1.0, 1.0).with_levels([level]));
    let entity = rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -8.0), Drawable::new(mesh.clone(), red)));
    assert_eq!(level_in(&rig.draw()), Some(1));
    rig.scene.insert(entity, (Drawable::new(mesh, unlit(Vec3::Z)),)).unwrap();
    assert_eq!(level_in(&rig.draw()), Some(2));
}

#[test]
fn direct_draws_give_the_same_picture_even_after_a_late_half_turn() {
    let [indirect, direct] = BOTH.map(|draws| {
        let mut rig = Rig::stereo(96, Settings { draws, foveation: true, occlusion: Occlusion::On, ..plain() });
        rig.set().sun.intensity = 3.0;
        let cube = rig.still_life();
        rig.add(Mesh::cube(0.5), Material::default(), [0.0, 0.0, 2.0]);
        rig.views = head(180.0);
        let pick = rig.renderer.pick(Vec3::new(0.55, -0.3, 0.0), Vec3::NEG_Z);
        rig.draw_frames(3);
        let encoded = rig.encode();
        rig.views = head(0.0);
        let picture = rig.show(encoded);
        assert_eq!(pick.try_recv().unwrap().map(|hit| hit.entity), Some(cube));
        picture
    });
    assert!(count(&direct, |[red, ..]| red > 40) > 2000);
    assert_eq!(differing(&indirect, &direct, 0), 0);
}

#[test]
fn a_device_whose_indirect_draws_fail_the_probe_gets_direct_ones_unasked() {
    let mut rig = Rig::mono(32, plain());
    assert!(rig.gpu.indirect_draws());
    rig.still_life();
    let expected = rig.draw();
    let mut lesser = Renderer::requirements().device_descriptor(rig.gpu.adapter()).unwrap();
    lesser.required_features.remove(wgpu::Features::INDIRECT_FIRST_INSTANCE);
    let (device, queue) = pollster::block_on(rig.gpu.adapter().request_device(&lesser)).unwrap();
    rig.gpu = Gpu::from_parts(rig.gpu.instance().clone(), rig.gpu.adapter().clone(), device, queue);
    rig.permit = rig.gpu.permit().unwrap();
    rig.renderer = Renderer::new(&rig.gpu, Settings { draws: Draws::Auto, ..*rig.renderer.settings() });
    rig.target = Target::offscreen(&rig.gpu, [32, 32], 1).unwrap();
    assert_eq!(differing(&rig.draw(), &expected, 0), 0);
    assert!(rig.renderer.stats().draws_directly && !rig.gpu.indirect_draws());
}
