//! Skins and morph targets, against the same vertices posed on the CPU.

use glam::{Affine3A, Quat, Vec3, Vec4};
use steadyframe_gpu::Picture;
use steadyframe_render::{AntiAliasing, Settings};
use steadyframe_scene::{
    Drawable, Entity, Material, Mesh, MeshData, MorphTarget, MorphWeights, Scene, Skin, Transform,
};

use crate::rig::{Rig, count, differing, plain, save};

/// The same picture with every vertex and normal posed here, by glTF's formulas, in place of on the GPU.
pub fn baked(rig: &mut Rig) -> Picture {
    let mut still = Scene::new();
    still.environment = rig.scene.environment.clone();
    for (instance, world) in rig.scene.instances().iter().zip(rig.scene.transforms()) {
        let mut mesh = MeshData {
            joints: Vec::new(),
            weights: Vec::new(),
            morph_targets: Vec::new(),
            ..(**instance.mesh).clone()
        };
        let joints = &rig.scene.joint_matrices()[instance.joints.clone()];
        for (target, weight) in
            instance.mesh.morph_targets.iter().zip(&rig.scene.morph_weights()[instance.morph_weights.clone()])
        {
            mesh.positions.iter_mut().zip(&target.positions).for_each(|(value, offset)| *value += offset * weight);
            mesh.normals.iter_mut().zip(&target.normals).for_each(|(value, offset)| *value += offset * weight);
        }
        for vertex in 0..mesh.positions.len() {
            let mut matrix = glam::Mat4::from(*world);
            if !joints.is_empty() {
                let shares = instance.mesh.joints[vertex].into_iter().zip(instance.mesh.weights[vertex].to_array());
                matrix *= shares
                    .map(|(joint, share)| glam::Mat4::from(joints[usize::from(joint)]) * share)
                    .sum::<glam::Mat4>();
            }
            let matrix = Affine3A::from_mat4(matrix);
            mesh.positions[vertex] = matrix.transform_point3(mesh.positions[vertex]);
            mesh.normals[vertex] = (matrix.matrix3.inverse().transpose() * mesh.normals[vertex]).normalize();
        }
        still.spawn((Drawable::new(Mesh::new(mesh).unwrap(), instance.material.clone()),));
    }
    std::mem::swap(&mut still, &mut rig.scene);
    let picture = rig.draw();
    rig.scene = still;
    picture
}

/// A ball, modelled far out of view, with a target that swells it and one that moves it, on two joints.
pub fn blob(rig: &mut Rig) -> (Entity, [Entity; 2]) {
    let mut data = (*Mesh::sphere(0.25, 24, 12)).clone();
    data.weights =
        data.normals.iter().map(|normal| Vec4::new(0.5 - normal.y / 2.0, 0.5 + normal.y / 2.0, 0.0, 0.0)).collect();
    data.joints = vec![[0, 1, 0, 0]; data.positions.len()];
    let swell = data.normals.iter().map(|normal| Vec3::X * normal.x * 0.2).collect();
    let flatten = data.normals.iter().map(|normal| Vec3::X * normal.x * -0.4).collect();
    data.morph_targets = vec![
        MorphTarget { positions: swell, normals: flatten, ..Default::default() },
        MorphTarget { positions: vec![Vec3::X; data.positions.len()], ..Default::default() },
    ];
    let joints = [0; 2].map(|_| rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.2),)));
    let skin = Skin { joints: joints.to_vec(), inverse_bind: [Affine3A::IDENTITY; 2].into() };
    let blob = rig.add(Mesh::new(data).unwrap(), Material::colored(Vec3::X), [50.0, 0.0, 0.0]);
    rig.scene.insert(blob, (skin, MorphWeights(vec![0.0; 2]))).unwrap();
    (blob, joints)
}

#[test]
fn a_skinned_and_morphed_mesh_has_the_shape_shading_and_shadow_of_its_pose() {
    let mut rig = Rig::mono(128, plain());
    (rig.set().sun.intensity, rig.set().sun.shadow_distance) = (3.0, 4.0);
    rig.card([20.0, 20.0], Material::default(), [0.0, 0.0, -1.8]);
    let (blob, [_, top]) = blob(&mut rig);
    let resting = rig.draw();
    *rig.place(top) = Transform::from_xyz(0.1, 0.4, -1.2).with_rotation(Quat::from_rotation_z(0.6));
    rig.scene.get_mut::<MorphWeights>(blob).unwrap().0 = vec![0.8, 0.3];
    let posed = rig.draw();
    assert!(differing(&resting, &posed, 20) > 1000);
    assert!(differing(&posed, &baked(&mut rig), 6) < 10, "{}", save("blob", &posed));
}

#[test]
fn joints_and_weights_give_the_motion_that_moving_the_entity_gives() {
    let last_frame = |way: &str| {
        let mut rig = Rig::mono(96, Settings { anti_aliasing: AntiAliasing::Taa, ..plain() });
        let (blob, joints) = blob(&mut rig);
        if way == "entity" {
            rig.scene.remove::<Skin>(blob);
        }
        let pictures = (0..10).map(|frame| {
            let place = Vec3::new(0.06 * frame as f32, 0.0, -1.2);
            match way {
                "entity" => rig.place(blob).translation = place,
                "joints" => joints.iter().for_each(|&joint| rig.place(joint).translation = place),
                _ => rig.scene.get_mut::<MorphWeights>(blob).unwrap().0[1] = place.x,
            }
            rig.draw()
        });
        pictures.reduce(|_, last| last).unwrap()
    };
    let expected = last_frame("entity");
    assert!(count(&expected, |[red, ..]| red > 100) > 200);
    for way in ["joints", "weights"] {
        assert!(differing(&expected, &last_frame(way), 8) < 6, "{way}");
    }
}
