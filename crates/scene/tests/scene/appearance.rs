//! Tints and overrides, as they pass down the hierarchy.

use steadyframe_scene::glam::Vec3;
use steadyframe_scene::{Asset, Drawable, Entity, Material, Mesh, Scene, SceneError, Tint};

fn drawn(scene: &mut Scene, entity: Entity) -> Material {
    scene.update();
    scene.material(&scene.instances().iter().find(|instance| instance.entity == entity).unwrap().material).clone()
}

#[test]
fn the_nearest_appearance_counts_for_each_field_and_follows_reparenting() {
    let mut scene = Scene::new();
    let [top, middle] = [(); 2].map(|()| scene.spawn(()));
    let leaf = scene.spawn((Drawable::new(Mesh::cube(1.0), Material::default()),));
    scene.set_parent(middle, Some(top)).unwrap();
    scene.set_tint(top, Tint::color(Vec3::X)).unwrap();
    scene.override_material(middle, Asset::new(Material { roughness: 0.25, ..Material::default() })).unwrap();
    let look = |scene: &mut Scene| Some(drawn(scene, leaf)).map(|it| (it.base_color.truncate(), it.roughness)).unwrap();
    assert_eq!(look(&mut scene), (Vec3::ONE, 0.5));
    scene.set_parent(leaf, Some(middle)).unwrap();
    assert_eq!(look(&mut scene), (Vec3::X, 0.25));
    scene.set_tint(top, Tint::color(Vec3::Y)).unwrap();
    assert_eq!(look(&mut scene), (Vec3::Y, 0.25));
    scene.set_tint(leaf, Tint::color(Vec3::Z)).unwrap();
    scene.override_material(middle, None).unwrap();
    assert_eq!(look(&mut scene), (Vec3::Z, 0.5));
    scene.despawn(top).unwrap();
    assert_eq!(scene.set_tint(leaf, None), Err(SceneError::NoSuchEntity(leaf)));
}

#[test]
fn a_tinted_material_follows_writes_and_a_changing_tint_replaces_no_instance() {
    let (mut scene, paint) = (Scene::new(), Asset::new(Material::default()));
    let cube = scene.spawn((Drawable::new(Mesh::cube(1.0), paint.clone()),));
    scene.set_tint(cube, Tint::glow(Vec3::X)).unwrap();
    scene.update();
    let (version, copy) = (scene.structure_version(), scene.instances()[0].material.downgrade());
    scene.material_mut(&paint).metallic = 1.0;
    assert_eq!(drawn(&mut scene, cube), Material { metallic: 1.0, glow: Vec3::X, ..Material::default() });
    scene.set_tint(cube, Tint::glow(Vec3::Y)).unwrap();
    assert_eq!((drawn(&mut scene, cube).glow, scene.structure_version()), (Vec3::Y, version));
    scene.set_tint(cube, None).unwrap();
    scene.update();
    assert!(scene.instances()[0].material == paint && !copy.is_alive());
}
