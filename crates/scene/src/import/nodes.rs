//! glTF's nodes, with their skins, lights and cameras.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use std::sync::Arc;

use glam::{Affine3A, DAffine3, DMat4, DQuat, DVec3, DVec4, Mat3, Mat4, Quat, Vec2, Vec3, Vec4};

use super::error::{Result, invalid};
use super::hierarchy::Hierarchy;
use super::json::item;
use super::schema;
use super::source::Source;
use crate::model::{Node, NodeSkin};
use crate::motion::clip::NodePose;
use crate::variants::NodeVariants;
use crate::{Camera, Drawable, Light, LightKind, Mesh, Transform};

/// How far a matrix may be from scale, rotation and translation, as a share of its largest scale, before a warning.
/// Exporters print six digits, so lower warns of rounding; higher hides a skew that can be seen.
const SKEW_TOLERANCE: f32 = 1e-3;

/// `drawables` holds each mesh that a shown node has.
pub(super) fn convert(
    source: &Source<'_>,
    hierarchy: &Hierarchy,
    drawables: &BTreeMap<usize, Drawable>,
    variants: &BTreeMap<usize, NodeVariants>,
) -> Result<Vec<Node>> {
    let document = source.document;
    let mut skins = vec![None; document.skins.len()];
    let mut nodes = Vec::with_capacity(document.nodes.len());
    for (index, given) in document.nodes.iter().enumerate() {
        let what = format_args!("node {index}");
        let transform = match hierarchy.is_used[index] {
            true => transform(source, given).ok_or_else(|| invalid(what, "a number of its transform is too large"))?,
            false => Transform::IDENTITY,
        };
        let rest = NodePose { transform, weights: Vec::new() };
        let mut node = Node { name: given.name.clone(), parent: hierarchy.parents[index], rest, ..Node::default() };
        node.is_hidden = given.extensions.visibility.visible == Some(false);
        let lights = &document.extensions.punctual.lights;
        if let Some(lit) =
            given.extensions.punctual.light.filter(|&lit| hierarchy.is_shown[index] && !lights.is_null(lit))
        {
            node.light = Some(light(item(lights, "light", lit)?, lit)?);
        }
        if let Some(at) = given.camera.filter(|&at| hierarchy.is_shown[index] && !document.cameras.is_null(at)) {
            node.camera = source.optional("a camera", camera(source, at))?;
            node.name = node.name.or_else(|| document.cameras.get(at)?.name.clone());
        }
        if let Some((&mesh, drawable)) =
            given.mesh.filter(|_| hierarchy.is_shown[index]).and_then(|mesh| drawables.get_key_value(&mesh))
        {
            let most =
                |count: fn(&Mesh) -> usize| drawable.parts().iter().map(|part| count(&part.mesh)).max().unwrap_or(0);
            let (targets, joints) = (most(|mesh| mesh.morph_targets.len()), most(Mesh::joint_count));
            source.spend(what, targets, size_of::<f32>())?;
            let weights = if given.weights.is_empty() { &document.meshes[mesh].weights } else { &given.weights };
            let finite = |target| weights.get(target).copied().filter(|weight: &f32| weight.is_finite()).unwrap_or(0.0);
            node.rest.weights = (0..targets).map(finite).collect();
            if let Some(skin) = given.skin.filter(|&skin| joints > 0 && !document.skins.is_null(skin)) {
                let count = item(&document.skins, "skin", skin)?.joints.len();
                if joints > count {
                    return Err(invalid(what, format!("its mesh uses {joints} joints, and its skin has {count}")));
                }
                source.spend(what, count, size_of::<Affine3A>())?;
                if skins[skin].is_none() {
                    skins[skin] = Some(Arc::new(convert_skin(source, &document.skins[skin])?));
                }
                node.skin = skins[skin].clone();
            }
            (node.drawable, node.variants) = (Some(drawable.clone()), variants.get(&mesh).cloned());
        }
        nodes.push(node);
    }
    Ok(nodes)
}

fn transform(source: &Source<'_>, node: &schema::Node) -> Option<Transform> {
    let transform = match &node.matrix {
        Some(matrix) => {
            let matrix = DMat4::from_cols_array(matrix).as_mat4();
            let transform = decompose(&matrix);
            let tolerance = transform.scale.abs().max_element() * SKEW_TOLERANCE;
            if !Mat3::from(transform.to_affine().matrix3).abs_diff_eq(Mat3::from_mat4(matrix), tolerance) {
                source.warn("a node's matrix has a skew, which glTF does not allow, and the skew is left out");
            }
            transform
        }
        None => Transform {
            translation: DVec3::from(node.translation).as_vec3(),
            rotation: rotation(node).as_quat(),
            scale: scale(node).as_vec3(),
        },
    };
    transform.to_affine().is_finite().then_some(transform)
}

/// The node's transform at the file's own precision.
pub(super) fn exact_transform(node: &schema::Node) -> DAffine3 {
    match &node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(matrix)),
        None => DAffine3::from_scale_rotation_translation(scale(node), rotation(node), node.translation.into()),
    }
}

fn rotation(node: &schema::Node) -> DQuat {
    DQuat::from_vec4(node.rotation.map_or(DVec4::W, DVec4::from).normalize_or(DVec4::W))
}

fn scale(node: &schema::Node) -> DVec3 {
    node.scale.map_or(DVec3::ONE, DVec3::from)
}

/// Unlike glam's, this takes a matrix that flattens an axis, as exporters write to hide a node or to make a decal.
fn decompose(matrix: &Mat4) -> Transform {
    let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec4::truncate);
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| columns[b].length_squared().total_cmp(&columns[a].length_squared()));
    let [long, middle, short] = order;
    let mut axes = [Vec3::ZERO; 3];
    axes[long] = columns[long].normalize_or(Vec3::AXES[long]);
    let square = columns[middle].reject_from_normalized(axes[long]);
    axes[middle] = square.normalize_or(axes[long].any_orthonormal_vector());
    // Always right-handed, so a mirror ends up in this axis's scale.
    axes[short] = axes[(short + 1) % 3].cross(axes[(short + 2) % 3]);
    Transform {
        translation: matrix.w_axis.truncate(),
        rotation: Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize(),
        scale: Vec3::from_array(std::array::from_fn(|axis| columns[axis].dot(axes[axis]))),
    }
}

fn convert_skin(source: &Source<'_>, skin: &schema::Skin) -> Result<NodeSkin> {
    skin.joints.iter().try_for_each(|&joint| item(&source.document.nodes, "node", joint).map(drop))?;
    let matrices = skin.inverse_bind_matrices.map(|index| source.accessor(index)).transpose()?;
    let inverse_bind = match matrices.filter(|matrices| matrices.count > 0) {
        None => vec![Affine3A::IDENTITY; skin.joints.len()].into(),
        Some(matrices) => {
            if matrices.count < skin.joints.len() {
                return Err(matrices.invalid(format!(
                    "it has {} matrices for {} joints",
                    matrices.count,
                    skin.joints.len()
                )));
            }
            matrices.read_finite::<Mat4>(source)?.into_iter().map(Affine3A::from_mat4).collect()
        }
    };
    Ok(NodeSkin { joints: skin.joints.clone(), inverse_bind })
}

fn camera(source: &Source<'_>, index: usize) -> Result<Camera> {
    let given = item(&source.document.cameras, "camera", index)?;
    let perspective = given.perspective.as_ref().filter(|_| given.kind != "orthographic");
    let camera = match (perspective, &given.orthographic) {
        (Some(lens), _) => {
            Some(Camera::Perspective { vertical_fov: lens.yfov }).filter(|it| it.vertical_fov().is_some())
        }
        (None, Some(lens)) => {
            let half_size = Vec2::new(lens.xmag, lens.ymag);
            half_size.is_finite().then_some(Camera::Orthographic { half_size })
        }
        (None, None) => None,
    };
    camera.ok_or_else(|| invalid(format!("camera {index}"), "its field of view is missing or out of range"))
}

fn light(given: &schema::Light, index: usize) -> Result<Light> {
    let outer_angle = given.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(0.0, FRAC_PI_2);
    let light = Light {
        kind: match given.kind {
            schema::LightKind::Directional => LightKind::Directional,
            schema::LightKind::Point => LightKind::Point,
            schema::LightKind::Spot => {
                LightKind::Spot { inner_angle: given.spot.inner_cone_angle.clamp(0.0, outer_angle), outer_angle }
            }
        },
        color: given.color.map_or(Vec3::ONE, Vec3::from).max(Vec3::ZERO),
        intensity: given.intensity.unwrap_or(1.0).max(0.0),
        range: given.range.filter(|range| range.is_finite() && *range > 0.0),
    };
    let is_finite = (light.color * light.intensity).is_finite();
    is_finite.then_some(light).ok_or_else(|| invalid(format!("light {index}"), "its intensity is too large"))
}
