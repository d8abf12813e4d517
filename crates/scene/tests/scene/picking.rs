//! Rays against meshes.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use steadyframe_core::Span;
use steadyframe_scene::glam::{Quat, Vec2, Vec3};
use steadyframe_scene::{Drawable, Material, Mesh, Playback, Ray, Scene, Transform};

use crate::support::{assert_near, spawned};

#[test]
fn the_nearest_visible_surface_is_hit() {
    let mut scene = Scene::new();
    let cube = Drawable::new(Mesh::cube(1.0), Material::default());
    let [far, near, _behind] =
        [-9.0, -4.0, 3.0].map(|z| scene.spawn((Transform::from_xyz(0.0, 0.0, z).with_scale(-2.0), cube.clone())));
    scene.update();
    let ray = Ray::new(Vec3::ZERO, Vec3::NEG_Z * 5.0);
    let hit = scene.pick(ray).unwrap();
    assert_eq!((hit.entity, hit.distance, hit.point, hit.normal), (near, 3.0, Vec3::Z * -3.0, Vec3::Z));
    assert_eq!(scene.pick_where(ray, |instance| instance.root != near).unwrap().entity, far);
    let between = |z: f32| scene.pick_between(Vec3::NEG_Z, Vec3::Z * z, |_| true).map(|hit| hit.distance);
    assert_eq!([-1.0, -2.9, -3.1].map(between), [None, None, Some(2.0)]);
    scene.set_visible(near, false).unwrap();
    scene.update();
    assert_eq!(scene.pick(ray).unwrap().entity, far);
    for direction in [Vec3::X, Vec3::ZERO, Vec3::NAN] {
        assert_eq!(scene.pick(Ray::new(Vec3::ZERO, direction)), None);
    }
}

#[test]
fn a_ray_passes_through_a_ring_and_meets_a_flattened_floor() {
    let mut scene = Scene::new();
    scene.spawn((Drawable::new(Mesh::torus(1.0, 0.2, 32, 16), Material::default()),));
    let flat = Transform { scale: Vec3::new(1.0, 0.0, 1.0), ..Transform::from_xyz(0.0, -1.0, 0.0) };
    scene.spawn((flat, Drawable::new(Mesh::plane(Vec2::splat(9.0)), Material::default())));
    scene.update();
    for (x, y) in [(0.0, -1.0), (1.0, 0.2)] {
        assert_near(scene.pick(Ray::new(Vec3::new(x, 5.0, 0.0), Vec3::NEG_Y)).unwrap().point, [x, y, 0.0], 1e-5);
    }
}

#[test]
fn no_ray_slips_between_triangles() {
    let (mut scene, sphere) = (Scene::new(), Mesh::icosphere(1.0, 7));
    scene.spawn((Drawable::new(sphere.clone(), Material::default()),));
    scene.update();
    for &vertex in &sphere.positions {
        assert_near(scene.pick(Ray::new(Vec3::ZERO, vertex)).unwrap().point, vertex, 1e-5);
    }
}

#[test]
fn an_animated_mesh_is_hit_where_it_is_posed() {
    let model = crate::clips::rigged().load().unwrap();
    let (mut scene, root) = spawned(&model);
    let ray = Ray::new(Vec3::new(0.4, 1.9, 1.0), Vec3::NEG_Z);
    assert_eq!(scene.pick(ray), None);
    scene.play(root, Playback::new(&model.clips()[0])).unwrap();
    scene.animate_at(Span::from_millis(999));
    scene.update();
    assert_eq!(scene.pick(ray).unwrap().root, root);
}

fn point(random: &mut Pcg32, reach: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.random_range(-reach..reach)))
}

/// The distance to the nearest triangle, by testing each against its plane and its three edges.
fn nearest_by_brute_force(scene: &Scene, ray: Ray) -> Option<f32> {
    let distances = scene.instances().iter().enumerate().flat_map(|(index, instance)| {
        let positions = scene.posed_positions(index).unwrap();
        instance.mesh.indices.as_chunks::<3>().0.iter().filter_map(move |triangle| {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            let normal = (b - a).cross(c - a);
            let distance = (a - ray.origin).dot(normal) / ray.direction.dot(normal);
            let is_inside = |(from, to): (Vec3, Vec3)| (to - from).cross(ray.at(distance) - from).dot(normal) >= 0.0;
            (distance >= 0.0 && [(a, b), (b, c), (c, a)].into_iter().all(is_inside)).then_some(distance)
        })
    });
    distances.reduce(f32::min)
}

#[track_caller]
fn assert_agrees(scene: &Scene, ray: Ray) -> bool {
    let (found, expected) = (scene.pick(ray).map(|hit| hit.distance), nearest_by_brute_force(scene, ray));
    let difference = found.zip(expected).map(|(found, expected)| (found - expected).abs());
    assert!(found == expected || difference.is_some_and(|it| it < 1e-3), "{found:?} for {expected:?} on {ray:?}");
    found.is_some()
}

#[test]
fn rays_agree_with_brute_force_while_objects_come_move_and_go() {
    let (mut scene, mut random, mut entities) = (Scene::new(), Pcg32::seed_from_u64(7), Vec::new());
    let cube = Drawable::new(Mesh::cube(1.0), Material::default());
    let mut hits = 0;
    for round in 0..120 {
        // Mostly a few changes, which refit single leaves, and now and then more than the change lists keep.
        for _ in 0..if round % 40 == 0 { 1_200 } else { 4 } {
            let place = Transform::from_translation(point(&mut random, 8.0))
                .with_rotation(Quat::from_scaled_axis(point(&mut random, 2.0)));
            let chosen = random.random_range(0..entities.len().max(1));
            match random.random_range(if entities.len() < 150 { 0..1 } else { 0..4 }) {
                0 => entities.push(scene.spawn((place, cube.clone()))),
                1 => scene.despawn(entities.swap_remove(chosen)).unwrap(),
                2 => scene.set_transform(entities[chosen], place).unwrap(),
                _ => scene.set_visible(entities[chosen], round % 3 > 0).unwrap(),
            }
            scene.update();
        }
        let mut ray = || Ray::new(point(&mut random, 9.0), point(&mut random, 1.0));
        (0..10).for_each(|_| _ = scene.pick(ray()));
        hits += (0..3).filter(|_| assert_agrees(&scene, ray())).count();
    }
    assert!(hits > 50, "{hits}");
}

#[test]
fn a_large_mesh_gives_the_same_hits_before_during_and_after_its_build() {
    let (mut scene, mut random) = (Scene::new(), Pcg32::seed_from_u64(8));
    let turned = Transform::IDENTITY.with_rotation(Quat::from_rotation_x(0.7));
    scene.spawn((turned, Drawable::new(Mesh::torus(1.0, 0.4, 160, 80), Material::default())));
    scene.update();
    let rays = [(); 40].map(|()| point(&mut random, 3.0)).map(|from| Ray::new(from, point(&mut random, 1.0) - from));
    let first = rays.map(|ray| scene.pick(ray));
    assert_eq!(rays.map(|ray| scene.pick(ray)), first);
    assert!(rays[..12].iter().filter(|&&ray| assert_agrees(&scene, ray)).count() > 3);
}

#[test]
fn objects_that_move_or_come_during_a_long_build_are_found() {
    let (mut scene, cube) = (Scene::new(), Drawable::new(Mesh::cube(0.5), Material::default()));
    // Many share a place, which no split can part.
    let spawn = |index: usize| scene.spawn((Transform::from_xyz((index % 900) as f32, 0.0, 0.0), cube.clone()));
    let entities: Vec<_> = (0..12_000).map(spawn).collect();
    for (step, &mover) in entities.iter().enumerate().take(40) {
        let place = Transform::from_xyz(step as f32, 5.0, 0.0);
        scene.set_transform(mover, place).unwrap();
        scene.spawn((Transform::from_xyz(step as f32, -5.0, 0.0), cube.clone()));
        scene.update();
        for (earlier, y) in [(step, 1.0), (step / 2, 1.0), (step / 2, -1.0)].into_iter().take(1 + step / 30 * 2) {
            let hit = scene.pick(Ray::new(Vec3::new(earlier as f32, 9.0 * y, 0.0), Vec3::Y * -y)).unwrap();
            assert_eq!(hit.distance, 3.75, "{step}");
        }
    }
}
