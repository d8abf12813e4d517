//! Glass, blended and refracted, and blended things that are solid.

use glam::{Quat, Vec3, Vec4};
use steadyframe_gpu::Picture;
use steadyframe_render::{AntiAliasing, AttachmentUse, Glass, Settings};
use steadyframe_scene::{
    AlphaMode, Asset, ColorSpace, Drawable, Entity, Material, MaterialShader, Mesh, MeshData, Shader, Transform,
    Transmission, Volume,
};

use crate::rig::{Rig, assert_near, card, count, differing, head, linear, plain, save, unlit};
use crate::shading::{furnace, strip};

const RED: [u8; 4] = [255, 0, 0, 255];

fn thin(color: Vec3) -> Material {
    Material { roughness: 0.0, transmission: Some(Transmission::default()), ..Material::colored(color) }
}

fn thick(color: Vec3, thickness: f32) -> Material {
    Material { volume: Some(Volume { thickness, ..Default::default() }), ..thin(color) }
}

/// In the dark, so that glass reflects nothing.
fn dark(side: u32, glass: Glass) -> Rig {
    let mut rig = furnace(side, 0.0);
    rig.set().glass = glass;
    rig
}

/// White on the right of the picture's middle, and black on its left.
fn edge(rig: &mut Rig) {
    rig.card([8.0, 16.0], unlit(Vec3::ONE), [4.0, 0.0, -4.0]);
}

fn pane(rig: &mut Rig, material: Material, z: f32) -> Entity {
    rig.card([1.5, 1.5], material, [0.0, 0.0, z])
}

/// The first column of the middle row in which a channel is over half.
fn edge_in(picture: &Picture, channel: usize) -> u32 {
    (0..picture.width).find(|&x| linear(picture.pixel(x, picture.height / 2)[channel]) > 0.5).unwrap()
}

#[test]
fn a_clear_case_shows_what_it_holds_and_costs_a_tiled_gpu_no_traffic() {
    let mut rig = Rig::mono(32, Settings { tiled: Some(true), ..Default::default() });
    rig.add(Mesh::cube(0.5), unlit(Vec3::X), [0.0, 0.0, -1.5]);
    let traffic = |rig: &Rig| rig.renderer.attachment_uses().iter().map(AttachmentUse::traffic).sum::<u64>();
    rig.draw();
    let without = traffic(&rig);
    for material in [thin(Vec3::ONE), thick(Vec3::ONE, 0.1)] {
        let case = rig.add(Mesh::cube(1.0), material, [0.0, 0.0, -1.5]);
        let [red, green, ..] = rig.draw().pixel(16, 16);
        assert!(red > 245 && green < 100, "{red} {green}");
        assert_eq!(traffic(&rig), without);
        rig.scene.despawn(case).unwrap();
    }
}

#[test]
fn glass_tints_and_absorbs_alike_either_way_and_shows_the_room() {
    for glass in [Glass::Blended, Glass::Refracted] {
        let mut rig = dark(32, glass);
        edge(&mut rig);
        let mut material = thick(Vec3::new(1.0, 0.5, 1.0), 0.01);
        // Scaled, the glass is two attenuation distances thick.
        material.volume = material.volume.map(|it| Volume {
            attenuation_color: Vec3::new(1.0, 1.0, 0.5),
            attenuation_distance: 0.01,
            ..it
        });
        let window = pane(&mut rig, material, -2.0);
        rig.place(window).scale = Vec3::splat(2.0);
        rig.target.passthrough = true;
        let picture = rig.draw();
        // 96% enters.
        assert_near(picture.pixel(20, 16), [250, 184, 134, 255], 12);
        let [_, _, blue, alpha] = picture.pixel(12, 16);
        assert!(blue == 0 && alpha.abs_diff(112) <= 2, "{glass:?} covers {alpha} of the room");
        assert_eq!(picture.pixel(1, 16), [0; 4]);
    }
}

#[test]
fn thick_glass_bends_by_snells_law_splits_colours_and_blurs_when_rough() {
    let mut rig = dark(64, Glass::Refracted);
    edge(&mut rig);
    let material = Asset::new(Material { dispersion: Some(0.0), ..thick(Vec3::ONE, 1.0) });
    let place = Transform::from_xyz(0.0, 0.0, -1.0).with_rotation(Quat::from_rotation_y(0.8));
    rig.scene.spawn((place, Drawable::new(card(2.0, 2.0), material.clone())));
    // The ray 10° to the right meets the glass at 56°, at x = 0.215. It goes on 12.4° to the left, and is back at x = 0.
    assert_eq!(edge_in(&rig.draw(), 1), 38);
    assert!(rig.passes().contains(&"behind_glass"));

    rig.scene.material_mut(&material).dispersion = Some(20.0);
    let picture = rig.frame();
    assert!(edge_in(&picture, 0) < edge_in(&picture, 1) && edge_in(&picture, 1) < edge_in(&picture, 2));

    let greys = |picture: &Picture| (0..64).filter(|&x| (30..230).contains(&picture.pixel(x, 32)[1])).count();
    rig.scene.material_mut(&material).roughness = 0.7;
    assert!(greys(&picture) <= 2 && greys(&rig.frame()) > 10);
}

#[test]
fn glass_shows_the_glass_and_the_blended_things_behind_it() {
    let mut rig = dark(16, Glass::Refracted);
    rig.set().background = Vec3::ONE;
    pane(
        &mut rig,
        Material { base_color: Vec4::new(0.0, 1.0, 1.0, 0.5), alpha_mode: AlphaMode::Blend, ..unlit(Vec3::ONE) },
        -3.0,
    );
    pane(&mut rig, thick(Vec3::new(1.0, 0.5, 1.0), 0.01), -2.0);
    pane(&mut rig, thick(Vec3::new(1.0, 1.0, 0.5), 0.01), -1.0);
    assert_near(rig.draw().pixel(8, 8), [181, 181, 181, 255], 3);
}

#[test]
fn a_scene_without_thick_or_rough_glass_copies_nothing() {
    let mut rig = dark(16, Glass::Refracted);
    pane(&mut rig, thin(Vec3::ONE), -1.0);
    assert!(!rig.passes().contains(&"behind_glass"));
}

#[test]
fn the_first_thick_glass_comes_with_no_stall() {
    let mut rig = dark(16, Glass::Refracted);
    rig.set().background = Vec3::ONE;
    rig.draw();
    let stalls = rig.renderer.stats().stalls;
    pane(&mut rig, thick(Vec3::X, 0.01), -1.0);
    assert_near(rig.run_until(|_, picture| picture.pixel(8, 8)[1] == 0).pixel(8, 8), RED, 6);
    assert_eq!(rig.renderer.stats().stalls, stalls);
}

/// Glass with an index of 1 neither bends nor reflects head on, so any fault of the copy shows.
#[test]
fn the_copy_is_right_in_both_eyes_when_foveated_scaled_jittered_or_turned_late() {
    for (anti_aliasing, foveation, pixels) in
        [(AntiAliasing::Msaa, false, 1.0), (AntiAliasing::Msaa, true, 0.6), (AntiAliasing::Taa, false, 0.5)]
    {
        let side = if foveation { 256 } else { 64 };
        let mut rig = Rig::stereo(side, Settings { anti_aliasing, foveation, glass: Glass::Refracted, ..plain() });
        rig.pixels = pixels;
        rig.add(Mesh::sphere(0.4, 16, 8), unlit(Vec3::X), [-0.3, 0.1, -2.0]);
        rig.card([0.5, 1.5], unlit(Vec3::Y), [1.0, 0.0, -2.0]);
        let turned_late = |rig: &mut Rig| {
            rig.load();
            rig.renderer.reset_history();
            rig.views = head(0.0);
            let encoded = rig.encode();
            rig.views = head(15.0);
            rig.show(encoded)
        };
        let bare = turned_late(&mut rig);
        rig.card([1.0, 0.6], Material { ior: 1.0, ..thick(Vec3::ONE, 0.01) }, [0.1, 0.0, -0.8]);
        let glazed = turned_late(&mut rig);
        // Mesa 22 resolves in sRGB and the copy in linear light, so an edge's pixels may differ by this much.
        let (wrong, path) = (differing(&bare, &glazed, 75), save("glazed", &glazed));
        assert!(wrong <= if foveation { 300 } else { 0 }, "{wrong} pixels of {path} with {anti_aliasing:?}");
    }
}

#[test]
fn glass_that_a_users_shader_moves_shows_what_is_behind_its_new_place() {
    let mut rig = dark(64, Glass::Refracted);
    edge(&mut rig);
    let window = rig.card([0.5, 0.5], thick(Vec3::ONE, 0.01), [-1.0, 0.0, -2.0]);
    let push = "fn vertex(in: Vertex) -> Vertex { var out = in; out.position.x += 2.0; return out; }";
    rig.scene.set_shader(window, MaterialShader::new(Shader::new("push.wgsl", push)).with_margin(2.0)).unwrap();
    let pixel = rig.draw().pixel(48, 32);
    assert!(pixel[1] > 200, "{pixel:?}");
}

/// A white square, and a red one behind it that is drawn later.
fn white_over_red() -> Mesh {
    let square = (*card(1.0, 1.0)).clone();
    let positions = [0.0, -0.2].map(|z| square.positions.iter().map(move |corner| corner.with_z(z)));
    Mesh::new(MeshData {
        positions: positions.into_iter().flatten().collect(),
        indices: [0, 4].into_iter().flat_map(|first| square.indices.iter().map(move |index| first + index)).collect(),
        uvs: [square.uvs[0].repeat(2), Vec::new()],
        colors: [[Vec4::ONE; 4], [Vec4::new(1.0, 0.0, 0.0, 1.0); 4]].concat(),
        ..Default::default()
    })
    .unwrap()
}

#[test]
fn a_blended_mesh_hides_its_inside_wherever_it_is_solid() {
    let mut rig = Rig::mono(16, crate::rig::untiled());
    let material = Asset::new(Material { alpha_mode: AlphaMode::Blend, ..unlit(Vec3::ONE) });
    rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), Drawable::new(white_over_red(), material.clone())));
    assert!(!rig.passes().contains(&"transparency"));
    assert_eq!(count(&rig.draw(), |pixel| pixel == RED), 0);

    // A fade starts in the next frame.
    rig.scene.material_mut(&material).base_color.w = 0.5;
    assert_near(rig.frame().pixel(11, 8), [188, 188, 188, 255], 1);

    let half_clear = strip(&[[255; 4], [255, 255, 255, 0]], ColorSpace::Srgb);
    *rig.scene.material_mut(&material) = Material { base_color_map: half_clear, ..Material::clone(&material) };
    let picture = rig.draw();
    assert_eq!([picture.pixel(6, 8), picture.pixel(9, 8)], [[255; 4], [0, 0, 0, 255]]);
}
