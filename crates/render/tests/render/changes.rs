//! Scenes that change in every frame: writes in place, replacements, and slots that are used again.

use glam::{Quat, Vec3};
use steadyframe_core::Span;
use steadyframe_render::{AntiAliasing, Draws, Settings};
use steadyframe_scene::{
    AlphaMode, Asset, ColorSpace, Drawable, Material, Mesh, Model, Part, PixelRect, Scene, Texture, TextureMap,
    Transform,
};

use crate::rig::{Rig, assert_near, card, count, differing, plain, save, unlit};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

fn filled(side: u32, color: [u8; 4]) -> Asset<Texture> {
    Texture::new(side, side, color.repeat((side * side) as usize), ColorSpace::Srgb).unwrap().into()
}

fn showing(texture: &Asset<Texture>) -> Material {
    Material { base_color_map: Some(TextureMap::new(texture.clone())), ..unlit(Vec3::ONE) }
}

/// A card that just fills a mono rig's view.
fn wall(rig: &mut Rig, material: impl Into<Asset<Material>>) -> steadyframe_scene::Entity {
    rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), Drawable::new(card(2.0, 2.0), material)))
}

/// One slice, as the leanest frame would upload. Says whether nothing is left.
fn upload(rig: &mut Rig) -> bool {
    rig.renderer.upload(Span::ZERO, &rig.permit).unwrap().is_done()
}

#[test]
fn a_large_texture_that_is_written_in_every_frame_shows_that_frames_pixels() {
    let (mut rig, texture) = (Rig::mono(64, plain()), filled(1024, BLACK));
    wall(&mut rig, showing(&texture));
    rig.draw();
    for frame in 1..=12 {
        // The view is 64 pixels wide, so this is seen through the fifth mip level.
        let (top, bottom) = ([20 * frame, 0, 255, 255], [0, 255 - 20 * frame, 0, 255]);
        rig.scene.write_texture(&texture, &[top.repeat(512 * 1024), bottom.repeat(512 * 1024)].concat()).unwrap();
        if frame % 3 == 0 {
            drop(rig.encode());
        }
        let picture = rig.frame();
        assert_near(picture.pixel(32, 8), top, 1);
        assert_near(picture.pixel(32, 56), bottom, 1);
    }
    assert_eq!(rig.renderer.stats().textures, 1);
}

#[test]
#[cfg(not(target_vendor = "apple"))]
fn a_removed_map_frees_its_gpu_memory_whether_or_not_it_is_shown() {
    const MAP_BYTES: u64 = 512 * 512 * 4;
    let (mut rig, material) = (Rig::mono(8, plain()), Asset::new(unlit(Vec3::ONE)));
    let wall = wall(&mut rig, material.clone());
    let allocated = |rig: &mut Rig| {
        rig.draw_frames(3);
        rig.gpu.device().generate_allocator_report().unwrap().total_allocated_bytes
    };
    for is_shown in [true, false] {
        rig.scene.material_mut(&material).base_color_map = Some(TextureMap::new(filled(512, RED)));
        let with_map = allocated(&mut rig);
        rig.scene.set_visible(wall, is_shown).unwrap();
        rig.scene.material_mut(&material).base_color_map = None;
        let without = allocated(&mut rig);
        assert!(without + MAP_BYTES <= with_map, "from {with_map} to {without} bytes");
    }
}

#[test]
fn written_rectangles_reach_the_mip_levels_and_a_new_device_but_no_other_scene() {
    let (mut rig, texture) = (Rig::mono(32, plain()), filled(250, RED));
    let material = Asset::new(showing(&texture));
    wall(&mut rig, material.clone());
    rig.draw();
    for (origin, color) in [([0, 0], GREEN), ([150, 150], BLUE)] {
        rig.scene.write_texture_rect(&texture, PixelRect { origin, size: [100; 2] }, &color.repeat(10_000)).unwrap();
        rig.frame();
    }
    let picture = rig.frame();
    assert_eq!([(4, 4), (27, 27), (27, 4)].map(|(x, y)| picture.pixel(x, y)), [GREEN, BLUE, RED]);
    let mut next = Rig { scene: std::mem::take(&mut rig.scene), ..Rig::mono(32, plain()) };
    assert_eq!(differing(&picture, &next.draw(), 0), 0);

    wall(&mut rig, material);
    assert_eq!(count(&rig.draw(), |pixel| pixel == RED), 32 * 32);
}

#[test]
fn material_values_meshes_and_visibility_show_in_the_frame_that_writes_them() {
    let white = filled(4, [255; 4]);
    for material in [unlit(Vec3::ONE), showing(&white), Material { alpha_mode: AlphaMode::Blend, ..unlit(Vec3::ONE) }] {
        let (mut rig, mesh, material) = (Rig::mono(16, plain()), Asset::new(card(2.0, 2.0)), Asset::new(material));
        let entity =
            rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), Drawable::new(mesh.clone(), material.clone())));
        rig.draw();
        let steps = [
            (RED, card(1.0, 1.0), 64),
            (GREEN, Mesh::default(), 0),
            (BLUE, card(2.0, 0.5), 64),
            (RED, card(2.0, 2.0), 256),
        ];
        for (color, shape, covered) in steps {
            rig.scene.material_mut(&material).base_color = color.map(|byte| f32::from(byte) / 255.0).into();
            rig.scene.write_mesh(&mesh, shape);
            drop(rig.encode());
            assert_eq!(count(&rig.frame(), |pixel| pixel == color), covered);
        }
        for is_visible in [false, true, false, true] {
            rig.scene.set_visible(entity, is_visible).unwrap();
            assert_eq!(rig.frame().pixel(8, 8), if is_visible { RED } else { BLACK });
        }
    }
}

#[test]
fn what_needs_a_new_texture_or_shader_keeps_its_old_look_until_that_is_ready() {
    type Change = fn(&mut Scene, steadyframe_scene::Entity, &Asset<Material>, Material);
    let changes: [Change; 2] = [
        |scene, entity, _, new| *scene.get_mut(entity).unwrap() = Drawable::new(card(2.0, 2.0), new),
        |scene, _, material, new| *scene.material_mut(material) = new,
    ];
    for change in changes {
        let (mut rig, material) = (Rig::mono(8, plain()), Asset::new(unlit(Vec3::X)));
        let entity = wall(&mut rig, material.clone());
        rig.draw();
        change(&mut rig.scene, entity, &material, showing(&filled(1024, GREEN)));
        assert_eq!(rig.frame().pixel(4, 4), RED);
        assert_eq!(rig.run_until(|_, picture| picture.pixel(4, 4) != RED).pixel(4, 4), GREEN);

        // Replaced in every frame, before the last one has arrived.
        let blue = Texture::clone(&filled(600, BLUE));
        let seen = rig.run_until(|rig, picture| {
            change(&mut rig.scene, entity, &material, showing(&blue.clone().into()));
            picture.pixel(4, 4) != GREEN
        });
        assert_eq!(seen.pixel(4, 4), BLUE);
    }
}

#[test]
fn a_replaced_model_never_leaves_a_gap_and_the_old_one_follows_its_root_meanwhile() {
    let [mut rig, mut unchanged] = [0; 2].map(|_| Rig::mono(48, plain()));
    let board = Model::dartboard();
    let root = rig.scene.spawn_model(&board, Transform::from_xyz(0.0, 0.0, -0.5));
    let twin = unchanged.scene.spawn_model(&board, Transform::from_xyz(0.0, 0.0, -0.5));
    rig.draw();
    // A larger board, with a part that takes many frames to upload.
    rig.scene.replace_model(root, &Model::dartboard().fitted(0.8)).unwrap();
    let slow = rig.scene.spawn((Drawable::new(card(0.1, 0.1), showing(&filled(1024, GREEN))),));
    rig.scene.set_parent(slow, Some(root)).unwrap();
    drop(board);
    for frame in 0.. {
        let place = Transform::from_xyz(0.1 * (frame as f32).sin(), 0.0, -0.5);
        rig.scene.set_transform(root, place).unwrap();
        unchanged.scene.set_transform(twin, place).unwrap();
        let picture = rig.frame();
        if differing(&picture, &unchanged.draw(), 8) > 4 {
            assert!(frame > 4 && differing(&picture, &rig.draw(), 0) == 0, "{frame}: {}", save("replaced", &picture));
            break;
        }
        upload(&mut rig);
    }
    rig.scene.despawn(root).unwrap();
    assert_eq!(count(&rig.frame(), |pixel| pixel != BLACK), 0);
}

#[test]
fn a_scene_in_churn_is_drawn_as_a_new_renderer_draws_it() {
    for draws in [Draws::Indirect, Draws::Direct] {
        let settings = Settings { draws, occlusion: steadyframe_render::Occlusion::On, ..plain() };
        let glass = Material { alpha_mode: AlphaMode::Blend, base_color: glam::Vec4::splat(0.5), ..unlit(Vec3::ONE) };
        let materials = [unlit(Vec3::X), unlit(Vec3::Y), showing(&filled(4, BLUE)), glass].map(Asset::new);
        let meshes = [card(0.1, 0.1), card(0.05, 0.12), card(0.12, 0.05)].map(Asset::new);
        let part = |n: usize| Part { mesh: meshes[n % 3].clone(), material: materials[n % 4].clone() };
        let drawable = |n: usize| Drawable::from_parts([part(n)]);
        // No two are at one depth.
        let place = |n: usize| {
            Transform::from_xyz(
                (n * 7 % 19) as f32 / 10.0 - 0.9,
                (n * 5 % 17) as f32 / 9.0 - 0.9,
                -1.0 - n as f32 / 2000.0,
            )
        };
        let mut rig = Rig::mono(96, settings);
        let mut live: Vec<_> = (0..12).map(|n| rig.scene.spawn((place(n), drawable(n)))).collect();
        rig.draw();
        for frame in 1..=20 {
            for n in 40 * frame..40 * frame + 20 {
                live.push(rig.scene.spawn((place(n), drawable(n))));
                let other = n * 13 % live.len();
                match n % 5 {
                    0 | 1 => rig.scene.despawn(live.swap_remove(other)).unwrap(),
                    2 => rig.scene.insert(live[other], (drawable(n),)).unwrap(),
                    3 => rig.scene.set_transform(live[other], place(n + 20)).unwrap(),
                    _ => rig.scene.set_visible(live[other], frame % 2 == 0).unwrap(),
                }
            }
            if frame % 4 == 0 { drop(rig.encode()) } else { drop(rig.frame()) }
        }
        let picture = rig.frame();
        let mut new = Rig { scene: rig.scene, ..Rig::mono(96, Settings { draws: Draws::Indirect, ..settings }) };
        assert!(count(&picture, |pixel| pixel != BLACK) > 1000);
        assert_eq!(differing(&picture, &new.draw(), 0), 0, "{draws:?}: {}", save("churn", &picture));
    }
}

#[test]
fn motion_vectors_survive_growing_tables_and_end_when_the_object_stops() {
    let [mut growing, mut steady] =
        [0; 2].map(|_| Rig::mono(48, Settings { anti_aliasing: AntiAliasing::Taa, ..plain() }));
    let movers = [&mut growing, &mut steady].map(|rig| rig.card([0.6, 0.6], unlit(Vec3::ONE), [0.0, 0.0, -1.0]));
    let behind = Drawable::new(card(1.0, 1.0), unlit(Vec3::X));
    for frame in 0..10 {
        (0..50).for_each(|_| _ = growing.scene.spawn((Transform::from_xyz(0.0, 0.0, 9.0), behind.clone())));
        let turn = Quat::from_rotation_z(0.1 * frame.min(5) as f32);
        if frame <= 5 {
            growing.place(movers[0]).rotation = turn;
        }
        // Another place in each frame, by too little to see, so that both copies of its pose are always written.
        *steady.place(movers[1]) = Transform::from_xyz(frame as f32 * 1e-9, 0.0, -1.0).with_rotation(turn);
        assert_eq!(differing(&growing.draw(), &steady.draw(), 1), 0, "frame {frame}");
    }
}

#[test]
fn a_small_preload_has_its_own_progress_and_passes_a_large_one() {
    let mut rig = Rig::mono(8, plain());
    rig.draw();
    let (large, small) = (filled(2048, RED), filled(64, GREEN));
    let whole = rig.renderer.preload_texture(&large).total;
    assert!(rig.renderer.preload_texture(&small).total < 32 << 10);
    while !rig.renderer.preload_texture(&small).is_done() {
        // Time for its thread to pack it. The large one has over twenty slices.
        std::thread::sleep(std::time::Duration::from_millis(100));
        upload(&mut rig);
    }
    let progress = rig.renderer.preload_texture(&large);
    assert!(progress.total == whole && !progress.is_done(), "{progress:?}");
}
