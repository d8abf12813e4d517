//! Tints and material overrides.

use glam::Vec3;
use steadyframe_scene::{Asset, ColorSpace, Material, Texture, TextureMap, Tint, Transform};

use crate::rig::{Rig, differing, plain, unlit};

#[test]
fn a_tint_shows_at_once_on_every_kind_of_material_under_the_entity_and_on_no_other() {
    let map = |color: [u8; 4]| Some(TextureMap::new(Texture::new(1, 1, color.into(), ColorSpace::Srgb).unwrap()));
    let black = Material { metallic: 1.0, ..Material::colored(Vec3::ZERO) };
    let materials = [
        unlit(Vec3::ZERO),
        Material { base_color_map: map([0, 0, 0, 255]), ..unlit(Vec3::ONE) },
        black.clone(),
        Material { emissive: Vec3::ONE, emissive_map: map([0, 0, 0, 255]), ..black },
    ];
    let mut rig = Rig::mono(40, plain());
    let root = rig.scene.spawn((Transform::IDENTITY,));
    for (material, x) in materials.into_iter().zip([-0.75, -0.25, 0.25, 0.75]) {
        let card = rig.card([0.5, 1.0], material, [x, 0.5, -1.0]);
        rig.scene.set_parent(card, Some(root)).unwrap();
        let same = steadyframe_scene::Drawable::clone(&rig.scene.get(card).unwrap());
        rig.scene.spawn((Transform::from_xyz(x, -0.5, -1.0), same));
    }
    let before = rig.draw();
    let stalls = rig.renderer.stats().stalls;
    for channel in 0..3 {
        rig.scene.set_tint(root, Tint::glow(Vec3::AXES[channel] * 0.5)).unwrap();
        let picture = rig.frame();
        for x in [5, 15, 25, 35] {
            let bright = picture.pixel(x, 10).map(|value| value > 150);
            assert!((0..3).all(|at| bright[at] == (at == channel)), "{:?} at {x}", picture.pixel(x, 10));
            assert_eq!(picture.pixel(x, 30), before.pixel(x, 30));
        }
        assert!(rig.renderer.progress().is_done(), "nothing compiles");
    }
    rig.scene.set_tint(root, None).unwrap();
    assert_eq!((differing(&before, &rig.frame(), 0), rig.renderer.stats().stalls), (0, stalls));
}

#[test]
fn an_override_leaves_no_gap_and_is_undone_at_once() {
    let mut rig = Rig::mono(8, plain());
    let card = rig.card([2.0, 2.0], Material::colored(Vec3::Z), [0.0, 0.0, -1.0]);
    let (before, yellow) = (rig.draw(), Asset::new(unlit(Vec3::new(1.0, 1.0, 0.0))));
    rig.scene.override_material(card, yellow.clone()).unwrap();
    rig.run_until(|_, picture| {
        let is_new = picture.pixel(4, 4) == [255, 255, 0, 255];
        assert!(is_new || differing(&before, picture, 0) == 0);
        is_new
    });
    rig.scene.set_tint(card, Tint::color(Vec3::X)).unwrap();
    assert_eq!(rig.frame().pixel(4, 4), [255, 0, 0, 255]);
    *rig.scene.appearance_mut(card).unwrap() = Default::default();
    assert_eq!(differing(&before, &rig.frame(), 0), 0);
}
