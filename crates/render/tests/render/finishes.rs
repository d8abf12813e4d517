//! The optional parts of a material, other than glass.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine2, Quat, Vec2, Vec3, Vec4};
use steadyframe_scene::{
    Anisotropy, Asset, Clearcoat, ColorSpace, DiffuseTransmission, Drawable, Height, Iridescence, Material, Mesh,
    Sheen, Specular, Texture, TextureMap, Transform, Transmission, Volume, Wrap,
};

use crate::rig::{Rig, card, count, differing, linear, pixels, unlit};
use crate::shading::{furnace, strip};

fn black() -> Material {
    Material::colored(Vec3::ZERO)
}

/// A ball that fills most of the picture, and its material to write.
fn ball(rig: &mut Rig) -> Asset<Material> {
    let material = Asset::new(Material::default());
    rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.5), Drawable::new(Mesh::sphere(1.0, 32, 16), material.clone())));
    material
}

/// A wall that fills the picture.
fn wall(rig: &mut Rig, material: Material) -> Asset<Material> {
    let material = Asset::new(material);
    rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), Drawable::new(card(2.0, 2.0), material.clone())));
    material
}

/// A white material with each lobe, and with all.
fn lobes(roughness: f32) -> [(&'static str, Material); 8] {
    let base = || Material { roughness, ..Default::default() };
    let specular = Some(Specular { color: Vec3::splat(3.0), ..Default::default() });
    let clearcoat = Some(Clearcoat { roughness, ..Default::default() });
    let sheen = Some(Sheen { roughness, ..Default::default() });
    let (iridescence, anisotropy) = (Some(Iridescence::default()), Some(Anisotropy::default()));
    let diffuse_transmission = Some(DiffuseTransmission { factor: 0.5, ..Default::default() });
    let transmission = Some(Transmission { factor: 0.5, map: None });
    [
        ("specular", Material { ior: 2.0, specular: specular.clone(), ..base() }),
        ("clearcoat", Material { clearcoat: clearcoat.clone(), ..base() }),
        ("sheen", Material { sheen: sheen.clone(), ..base() }),
        ("iridescence", Material { iridescence: iridescence.clone(), ..base() }),
        ("anisotropy", Material { metallic: 1.0, anisotropy: anisotropy.clone(), ..base() }),
        ("diffuse transmission", Material { diffuse_transmission: diffuse_transmission.clone(), ..base() }),
        ("transmission", Material { transmission: transmission.clone(), double_sided: true, ..base() }),
        (
            "all",
            Material {
                specular,
                clearcoat,
                sheen,
                iridescence,
                anisotropy,
                diffuse_transmission,
                transmission,
                ..base()
            },
        ),
    ]
}

#[test]
fn no_lobe_makes_light_in_a_white_furnace() {
    let mut rig = furnace(32, 0.5);
    rig.set().background = Vec3::splat(0.5);
    let material = ball(&mut rig);
    for (name, value) in [0.1, 0.5, 1.0].into_iter().flat_map(lobes) {
        // glTF lets a film take its strongest colour from all that the base scatters.
        let least = if value.iridescence.is_some() { 150 } else { 186 };
        *rig.scene.material_mut(&material) = value;
        let wrong = pixels(&rig.draw()).find(|pixel| pixel[..3].iter().any(|level| !(least..=189).contains(level)));
        assert_eq!(wrong, None, "{name}");
    }
}

#[test]
fn no_lobe_makes_light_from_lights_all_around() {
    let mut rig = furnace(32, 0.0);
    rig.views[0].fov = steadyframe_core::Fov::symmetric(0.1, 1.0);
    (rig.set().sun.intensity, rig.set().sun.shadow_distance) = (PI / 8.0, 0.01);
    let material = wall(&mut rig, Material::default());
    for (name, value) in lobes(0.7).into_iter().filter(|(name, _)| *name != "all") {
        *rig.scene.material_mut(&material) = value;
        // Lights over the whole sphere, in rings of equal area, add up to a furnace.
        let (rings, turns) = (8, 4);
        let sum: f32 = (0..rings * turns)
            .map(|index| {
                let z = 1.0 - ((index / turns) as f32 + 0.5) * 2.0 / rings as f32;
                rig.set().sun.direction = (Vec2::from_angle(index as f32 * PI / 4.0) * (1.0 - z * z).sqrt()).extend(z);
                linear(rig.draw().pixel(16, 16)[1])
            })
            .sum();
        let albedo = sum * 8.0 * 4.0 / (rings * turns) as f32;
        assert!((0.25..1.05).contains(&albedo), "{name} gives back {albedo}");
    }
}

#[test]
fn a_leaf_glows_with_the_sun_behind_it_and_does_not_shadow_itself() {
    let mut rig = furnace(16, 0.0);
    (rig.set().sun.intensity, rig.set().sun.direction) = (PI / 2.0, -Vec3::Z);
    let diffuse_transmission = Some(DiffuseTransmission { color: Vec3::Y, ..Default::default() });
    wall(&mut rig, Material { diffuse_transmission, double_sided: true, ..Default::default() });
    let [red, green, ..] = rig.draw().pixel(8, 8).map(linear);
    assert!(red == 0.0 && (green - 0.48).abs() < 0.02, "{red} {green}");
}

#[test]
fn black_velvet_has_a_blue_rim_and_no_specular_is_black() {
    let mut rig = furnace(32, 1.0);
    let material = ball(&mut rig);
    let sheen = Some(Sheen { color: Vec3::new(0.0, 0.2, 1.0), roughness: 0.6, ..Default::default() });
    *rig.scene.material_mut(&material) = Material { sheen, roughness: 0.6, ..black() };
    let picture = rig.draw();
    let ([red, _, rim, _], [_, _, middle, _]) = (picture.pixel(3, 16), picture.pixel(16, 16));
    assert!(rim > 150 && red < 80 && middle < rim - 50, "{red} {rim} {middle}");

    let specular = Some(Specular { factor: 0.0, ..Default::default() });
    *rig.scene.material_mut(&material) = Material { specular, ..black() };
    assert_eq!(count(&rig.draw(), |pixel| pixel != [0, 0, 0, 255]), 0);
}

#[test]
fn the_index_of_refraction_sets_the_reflection_and_changes_in_place() {
    let mut rig = furnace(16, 1.0);
    let material = wall(&mut rig, Material { specular: Some(Specular::default()), roughness: 0.0, ..black() });
    rig.draw();
    for (ior, reflected) in [(1.5, 0.04), (3.0, 0.25), (0.0, 1.0)] {
        rig.scene.material_mut(&material).ior = ior;
        assert!((linear(rig.frame().pixel(8, 8)[0]) - reflected).abs() < 0.015, "at {ior}");
    }
}

#[test]
fn a_film_of_a_quarter_wave_cancels_green_and_one_of_a_half_does_not() {
    let mut rig = furnace(16, 8.0);
    let iridescence = Some(Iridescence { ior: 1.5f32.sqrt(), ..Default::default() });
    let material = wall(&mut rig, Material { iridescence, roughness: 0.0, ..black() });
    let [quarter, half] = [0.25, 0.5].map(|waves| {
        rig.scene.material_mut(&material).iridescence.as_mut().unwrap().thickness_max = 540.0 * waves / 1.5f32.sqrt();
        linear(rig.draw().pixel(8, 8)[1]) / 8.0
    });
    assert!(quarter < 0.003 && (half - 0.04).abs() < 0.005, "{quarter} {half}");
}

#[test]
fn a_highlight_stretches_along_the_brushing_and_a_coat_keeps_its_own_normal() {
    let mut rig = furnace(33, 0.0);
    (rig.set().sun.intensity, rig.set().sun.direction) = (1.0, Vec3::Z);
    let anisotropy = Some(Anisotropy { strength: 0.7, ..Default::default() });
    let material = wall(&mut rig, Material { metallic: 1.0, roughness: 0.2, anisotropy, ..Default::default() });
    let picture = rig.draw();
    assert!(picture.pixel(24, 16)[0] > 150 && picture.pixel(16, 24)[0] < 60);
    rig.scene.material_mut(&material).anisotropy.as_mut().unwrap().rotation = FRAC_PI_2 / 2.0;
    let picture = rig.frame();
    assert!(picture.pixel(22, 10)[0] > 150 && picture.pixel(22, 22)[0] < 60);

    // Tilted by 15° to the right, it mirrors the sun where the eye looks 30° to the left.
    let normal_map = strip(&[[161, 128, 251, 255]], ColorSpace::Linear);
    let clearcoat = Some(Clearcoat { roughness: 0.2, normal_map, ..Default::default() });
    *rig.scene.material_mut(&material) = Material { clearcoat, roughness: 1.0, ..black() };
    let picture = rig.draw();
    assert!(picture.pixel(6, 16)[0] > 200 && picture.pixel(16, 16)[0] < 40);
}

#[test]
fn a_height_map_sinks_the_other_maps_by_its_depth() {
    let mut rig = furnace(32, 1.0);
    let stripes = strip(&[[0, 0, 0, 255], [255; 4], [0, 0, 0, 255], [255; 4]], ColorSpace::Srgb);
    let matt = Material {
        base_color_map: stripes,
        specular: Some(Specular { factor: 0.0, ..Default::default() }),
        ..Default::default()
    };
    // The surface is a half of the depth down.
    let height = Some(Height { map: strip(&[[128; 4]], ColorSpace::Linear).unwrap(), depth: 0.5 });
    let relief = rig.card([2.0, 2.0], Material { height, ..matt.clone() }, [0.0, 0.0, -2.0]);
    let turn = Quat::from_rotation_y(0.6);
    (rig.place(relief).rotation, rig.place(relief).scale) = (turn, Vec3::splat(2.0));
    rig.views[0].fov = steadyframe_core::Fov::symmetric(0.6, 1.0);
    let sunk = rig.draw();
    rig.scene.insert(relief, (Drawable::new(card(2.0, 2.0), matt),)).unwrap();
    assert!(differing(&sunk, &rig.draw(), 40) > 200);
    rig.place(relief).translation -= turn * Vec3::Z * 0.5;
    assert!(differing(&sunk, &rig.draw(), 40) <= 32);
}

/// With all twenty maps, the last ten are layers. Each map is 1 but in the channel that it is read from.
#[test]
fn a_material_with_every_map_looks_as_with_the_same_factors() {
    let map = |texel: [u8; 4]| {
        // Only its second texel counts, which the transform reaches by clamping.
        let mut map = strip(&[[7; 4], texel, texel, texel], ColorSpace::Linear).unwrap();
        map.sampler.wrap = [Wrap::Clamp; 2];
        Some(TextureMap { transform: Affine2::from_translation(Vec2::X), ..map })
    };
    let [red, green, alpha] =
        [0, 1, 3].map(|channel| map(std::array::from_fn(|at| if at == channel { 102 } else { 255 })));
    let (grey, flat) = (map([102, 102, 102, 255]), map([128, 128, 255, 255]));
    let material = |has_maps: bool| {
        let only = |map: &Option<TextureMap>| map.clone().filter(|_| has_maps);
        let part = if has_maps { 1.0 } else { 0.4 };
        let color = Vec3::splat(part);
        Material {
            base_color: Vec4::new(1.0, 0.8, 0.5, 1.0) * part,
            base_color_map: only(&grey),
            roughness: part,
            metallic_roughness_map: only(&green),
            normal_map: only(&flat),
            occlusion_map: only(&map([255; 4])),
            emissive: color * 0.1,
            emissive_map: only(&grey),
            specular: Some(Specular { factor: part, map: only(&alpha), color, color_map: only(&grey) }),
            transmission: Some(Transmission { factor: part, map: only(&red) }),
            volume: Some(Volume {
                thickness: part,
                thickness_map: only(&green),
                attenuation_color: Vec3::new(0.2, 1.0, 1.0),
                attenuation_distance: 1.0,
            }),
            clearcoat: Some(Clearcoat {
                factor: part,
                map: only(&red),
                roughness: part,
                roughness_map: only(&green),
                normal_map: only(&flat),
                normal_scale: 1.0,
            }),
            sheen: Some(Sheen { color, color_map: only(&grey), roughness: part, roughness_map: only(&alpha) }),
            iridescence: Some(Iridescence {
                factor: part,
                map: only(&red),
                thickness_min: 0.0,
                thickness_max: 900.0 * part,
                thickness_map: only(&green),
                ..Default::default()
            }),
            anisotropy: Some(Anisotropy { strength: part, rotation: 0.0, map: only(&map([255, 128, 102, 255])) }),
            diffuse_transmission: Some(DiffuseTransmission {
                factor: part,
                map: only(&alpha),
                color,
                color_map: only(&grey),
            }),
            height: only(&red).map(|map| Height { map, depth: 0.0 }),
            ..Default::default()
        }
    };
    let mut rig = Rig::mono(32, crate::rig::plain());
    rig.card([8.0, 8.0], unlit(Vec3::ONE), [0.0, 0.0, -3.0]);
    let shown = ball(&mut rig);
    let [by_factors, by_maps] = [false, true].map(|has_maps| {
        *rig.scene.material_mut(&shown) = material(has_maps);
        rig.draw()
    });
    assert!(rig.scene.material(&shown).maps().iter().all(Option::is_some));
    // An 8-bit normal map is never quite flat, which moves the edges of a few highlights.
    assert!(differing(&by_factors, &by_maps, 3) < 16);

    let written: &Asset<Texture> = &red.as_ref().unwrap().texture;
    for (level, changed) in [(102, 0..16), (255, 300..1024)] {
        rig.scene.write_texture(written, &[level; 16]).unwrap();
        let found = differing(&by_maps, &rig.frame(), 3);
        assert!(changed.contains(&found), "{found} pixels changed with {level}");
    }
}
