//! Change lists and writes in place: an update does what changed, and no more.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use steadyframe_scene::glam::{Affine3A, Vec3};
use steadyframe_scene::{
    Asset, ChangeCursor, ColorSpace, Drawable, Entity, Material, Mesh, Model, PixelRect, Ray, Scene, SceneError,
    Texture, Transform, WriteError,
};

/// A renderer's copy of a scene, which reads nothing but the change lists.
#[derive(Default)]
struct Reader {
    cursors: [ChangeCursor; 2],
    slots: BTreeMap<u32, (Entity, Affine3A)>,
}

impl Reader {
    /// Returns how many instances and poses the lists named.
    fn read(&mut self, scene: &Scene) -> [usize; 2] {
        let lists = [&scene.changes().instances, &scene.changes().poses];
        [0, 1].map(|list| {
            let changed = lists[list].read(&mut self.cursors[list]);
            let slots: Vec<_> = changed.map_or_else(|| (0..scene.slot_count() as u32).collect(), Iterator::collect);
            for &slot in &slots {
                match (scene.index_of(slot), list) {
                    (Some(index), 0) => _ = self.slots.insert(slot, (scene.instances()[index].entity, Affine3A::NAN)),
                    (Some(index), _) => self.slots.get_mut(&slot).unwrap().1 = scene.transforms()[index],
                    (None, _) => _ = self.slots.remove(&slot),
                }
            }
            slots.len()
        })
    }
}

fn cube() -> Drawable {
    Drawable::new(Mesh::cube(1.0), Material::default())
}

#[test]
fn each_change_lists_only_what_it_touches() {
    let (mut scene, mut reader, drawable) = (Scene::new(), Reader::default(), cube());
    let all: Vec<_> = (0..1000).map(|_| scene.spawn((Transform::IDENTITY, drawable.clone()))).collect();
    all[1..4].iter().for_each(|&child| scene.set_parent(child, Some(all[0])).unwrap());
    let mut listed = |change: &dyn Fn(&mut Scene)| {
        change(&mut scene);
        scene.update();
        reader.read(&scene)
    };
    assert_eq!(listed(&|_| {}), [1000, 1000]);
    assert_eq!(listed(&|_| {}), [0, 0]);
    assert_eq!(listed(&|scene| _ = scene.spawn((drawable.clone(),))), [1, 1]);
    assert_eq!(listed(&|scene| scene.despawn(all[9]).unwrap()), [1, 0]);
    assert_eq!(listed(&|scene| scene.insert(all[8], ("a name",)).unwrap()), [0, 0]);
    assert_eq!(listed(&|scene| scene.set_transform(all[0], Transform::from_xyz(1.0, 0.0, 0.0)).unwrap()), [0, 4]);
    assert_eq!(listed(&|scene| scene.set_parent(all[7], Some(all[1])).unwrap()), [0, 1]);
    assert_eq!(listed(&|scene| scene.set_visible(all[1], false).unwrap()), [2, 0]);
    assert_eq!(listed(&|scene| *scene.get_mut(all[6]).unwrap() = cube()), [1, 1]);
    assert_eq!(listed(&|scene| scene.query_mut::<&mut Transform>().into_iter().for_each(drop)), [0, 0]);
    assert_eq!(listed(&|scene| _ = scene.world_mut()), [0, 0]);
}

#[test]
fn random_changes_by_every_route_leave_a_reader_with_the_scene_as_it_is() {
    struct Concealed;
    for seed in 0..8 {
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        let (mut scene, mut reader, mut entities) = (Scene::new(), Reader::default(), Vec::new());
        let shapes =
            [cube(), Drawable::from_parts([cube().parts(), cube().parts()].concat()), Drawable::from_parts([])];
        for _ in 0..1500 {
            entities.retain(|&entity| scene.contains(entity));
            entities.push(scene.spawn(()));
            let [one, other] = [0; 2].map(|_| entities[random.random_range(0..entities.len())]);
            let (place, shape) =
                (Transform::from_xyz(random.random(), 1.0, 0.0), shapes[random.random_range(0..3)].clone());
            match random.random_range(0..16) {
                0 | 1 => scene.despawn(one).unwrap(),
                2 => scene.world_mut().despawn(one).unwrap(),
                3..=5 => _ = scene.set_parent(one, Some(other).filter(|_| random.random_ratio(4, 5))),
                6 | 7 => scene.insert(one, (place, shape)).unwrap(),
                8 => _ = (scene.remove::<Transform>(one), scene.remove::<Drawable>(other)),
                9 => _ = scene.get_mut(one).map(|old| *old = shape),
                10 => _ = scene.world().get::<&mut Transform>(one).map(|mut old| *old = place),
                11 => scene.query_mut::<&mut Drawable>().into_iter().take(3).for_each(|old| *old = shape.clone()),
                12 => scene.query_mut::<&mut Transform>().into_iter().take(3).for_each(|old| *old = place),
                13 => _ = (scene.set_visible(one, false), scene.insert(one, (Concealed,))),
                _ => _ = (scene.set_visible(one, true), scene.remove::<Concealed>(one)),
            }
            if random.random_ratio(1, 3) {
                scene.update();
            }
            if random.random_ratio(1, 40) {
                scene.update();
                reader.read(&scene);
                let is_visible = |entity| {
                    let mut chain = std::iter::successors(Some(entity), |&below| scene.parent(below));
                    chain.all(|link| scene.get::<Concealed>(link).is_none())
                };
                let mut drawables = scene.query::<(Entity, &Drawable)>();
                let visible: Vec<_> = drawables.iter().filter(|&(entity, _)| is_visible(entity)).collect();
                let mut expected: Vec<_> =
                    visible.iter().flat_map(|&(of, drawn)| vec![of; drawn.parts().len()]).collect();
                let mut found: Vec<_> = reader.slots.values().map(|&(entity, _)| entity).collect();
                expected.sort();
                found.sort();
                assert_eq!((found, scene.object_count()), (expected, visible.len()), "seed {seed}");
                for (entity, place) in reader.slots.values() {
                    assert!(place.abs_diff_eq(scene.world_transform(*entity).unwrap(), 1e-4), "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn a_reader_that_falls_far_behind_or_has_another_scene_is_told_to_read_all() {
    let (mut scene, mut cursor) = (Scene::new(), ChangeCursor::default());
    let entity = scene.spawn((cube(),));
    assert!(scene.changes().poses.read(&mut cursor).is_none());
    assert!(scene.changes().poses.read(&mut cursor).is_some());
    assert!(Scene::new().changes().poses.read(&mut cursor.clone()).is_none());
    for x in 0..2000 {
        scene.set_transform(entity, Transform::from_xyz(x as f32, 0.0, 0.0)).unwrap();
        scene.update();
    }
    assert!(scene.changes().poses.read(&mut cursor).is_none());
}

#[test]
fn a_written_mesh_has_new_bounds_and_picks_and_its_copy_goes_with_the_asset() {
    let (mut scene, mesh) = (Scene::new(), Asset::new(Mesh::default()));
    let entity = scene.spawn((Transform::from_xyz(0.0, 0.0, -5.0), Drawable::new(mesh.clone(), Material::default())));
    for side in [1.0, 4.0] {
        scene.write_mesh(&mesh, Mesh::cube(side));
        scene.update();
        assert_eq!(scene.bounds().size(), Vec3::splat(side));
        assert_eq!(scene.pick(Ray::new(Vec3::ZERO, Vec3::NEG_Z)).unwrap().distance, 5.0 - side / 2.0);
    }
    scene.despawn(entity).unwrap();
    drop(mesh);
    scene.update();
    scene.update();
    assert_eq!(scene.writes().ids().count(), 0);
}

#[test]
fn a_texture_remembers_what_was_written_and_refuses_what_does_not_fit() {
    let (mut scene, texture) = (Scene::new(), Asset::new(Texture::new(4, 4, vec![0; 64], ColorSpace::Srgb).unwrap()));
    let pixel = |x, y| PixelRect { origin: [x, y], size: [1, 1] };
    scene.write_texture_rect(&texture, pixel(0, 0), &[1; 4]).unwrap();
    let revision = scene.writes().pixels(texture.id()).unwrap().revision;
    scene.write_texture_rect(&texture, pixel(2, 1), &[2; 4]).unwrap();
    scene.write_texture_rect(&texture, pixel(3, 1), &[3; 4]).unwrap();
    assert!(matches!(scene.write_texture_rect(&texture, pixel(u32::MAX, 0), &[0; 4]), Err(WriteError::Outside { .. })));
    assert_eq!(scene.write_texture(&texture, &[0; 48]), Err(WriteError::Length { found: 48, expected: 64 }));

    let pixels = &scene.writes().pixels(texture.id()).unwrap().value;
    let changed = pixels.changed_since(revision);
    assert_eq!(pixels.rows(changed).collect::<Vec<_>>(), [[2, 2, 2, 2, 3, 3, 3, 3]]);
    assert_eq!(pixels.changed_since(0), pixels.whole());
}

#[test]
fn a_replaced_model_keeps_its_root_and_what_the_user_put_there() {
    let mut scene = Scene::new();
    let root = scene.spawn_model(&Model::dartboard(), Transform::from_xyz(0.0, 0.0, -2.0));
    let own = scene.spawn((cube(),));
    scene.set_parent(own, Some(root)).unwrap();
    scene.replace_model(root, &crate::support::Gltf::triangle().load().unwrap()).unwrap();
    scene.update();
    assert_eq!((scene.instances().len(), scene.object_count(), scene.bounds().center().z), (2, 1, -2.0));
    assert_eq!(scene.replace_model(own, &Model::dartboard()), Err(SceneError::NotAModel(own)));
}
