//! `KHR_animation_pointer`: from a JSON pointer to what it animates.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::animatable::{FACTORS, MAPS};
use super::schema::{self, Document};
use super::source::Source;
use crate::model::Node;
use crate::motion::clip::Property;
use crate::motion::pointer::{MaterialValue, Numbers, Subject, Target, light_numbers};
use crate::{Asset, Camera, Material};

const STRENGTH: &str = "extensions/KHR_materials_emissive_strength/emissiveStrength";
const ATTENUATION_DISTANCE: &str = "extensions/KHR_materials_volume/attenuationDistance";
const MAP_TRANSFORM: &str = "/extensions/KHR_texture_transform/";

/// What a channel animates.
pub(super) enum Animated {
    /// A property of each of these nodes.
    Nodes(Vec<usize>, Property),
    /// Some of a target's numbers.
    Numbers(Arc<Target>, Range<usize>),
    /// Something that the scene does not show, or that has no effect here, such as a camera's far plane.
    Nothing,
}

/// The list, the index in it, and the rest of a pointer.
fn split(pointer: &str) -> Option<(&str, usize, &str)> {
    let pointer = pointer.strip_prefix("/extensions/KHR_lights_punctual").unwrap_or(pointer);
    let (list, rest) = pointer.strip_prefix('/')?.split_once('/')?;
    let (index, rest) = rest.split_once('/')?;
    Some((list, index.parse().ok()?, rest))
}

/// The node and the property of its pose that a channel animates, with or without a pointer.
pub(super) fn node_property(target: &schema::Target) -> Option<(usize, Property)> {
    let (node, path) = match target.extensions.pointer.pointer.as_deref().filter(|_| target.path == "pointer") {
        Some(pointer) => split(pointer).filter(|(list, ..)| *list == "nodes").map(|(_, node, path)| (node, path))?,
        None => (target.node?, target.path.as_str()),
    };
    let property = match path {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        _ => Property::Weight(path.strip_prefix("weights/")?.parse().ok()?),
    };
    Some((node, property))
}

pub(super) struct Pointers<'a> {
    source: &'a Source<'a>,
    nodes: &'a [Node],
    materials: &'a BTreeMap<Option<usize>, Asset<Material>>,
    /// By a name that the pointers into one target share.
    targets: HashMap<String, Arc<Target>>,
    /// The shown nodes that have each mesh, light and camera.
    users: OnceCell<HashMap<(&'static str, usize), Vec<usize>>>,
    /// A [`Material`] holds products of the file's numbers, such as a map's matrix. Their factors are read from here.
    raw_materials: OnceCell<Value>,
}

impl<'a> Pointers<'a> {
    pub(super) fn new(
        source: &'a Source<'a>,
        nodes: &'a [Node],
        materials: &'a BTreeMap<Option<usize>, Asset<Material>>,
    ) -> Self {
        Self {
            source,
            nodes,
            materials,
            targets: HashMap::new(),
            users: OnceCell::new(),
            raw_materials: OnceCell::new(),
        }
    }

    /// A pointer that is not understood is one warning.
    pub(super) fn resolve(&mut self, target: &schema::Target) -> Animated {
        if let Some((node, property)) = node_property(target) {
            return Animated::Nodes(vec![node], property);
        }
        // Without a pointer it belongs to another extension, which has had its warning.
        let Some(pointer) = target.extensions.pointer.pointer.as_deref() else { return Animated::Nothing };
        let animated = split(pointer).and_then(|(list, index, path)| match (list, path) {
            ("nodes", "extensions/KHR_node_visibility/visible") => Some(self.visibility(index)),
            ("meshes", "weights") => Some(self.mesh_weights(index)),
            ("materials", _) => self.material(index, path),
            ("lights", _) => self.light(index, path),
            ("cameras", _) => self.camera(index, path),
            _ => None,
        });
        animated.unwrap_or_else(|| {
            self.source.warn(&format!("{} cannot be animated, and keeps its value", pointer.escape_debug()));
            Animated::Nothing
        })
    }

    fn target(
        &mut self,
        name: String,
        numbers: Range<usize>,
        make: impl FnOnce(&Self) -> (Subject, Vec<f32>),
    ) -> Animated {
        if !self.targets.contains_key(&name) {
            let (subject, given) = make(self);
            let rest: Numbers = std::array::from_fn(|at| given.get(at).copied().unwrap_or(0.0));
            self.targets.insert(name.clone(), Arc::new(Target { id: self.targets.len(), subject, rest }));
        }
        Animated::Numbers(self.targets[&name].clone(), numbers)
    }

    fn users(&self, list: &'static str, index: usize) -> &[usize] {
        let all = self.users.get_or_init(|| users(self.source.document, self.nodes));
        all.get(&(list, index)).map_or(&[], Vec::as_slice)
    }

    fn visibility(&mut self, node: usize) -> Animated {
        let Some(rest) = self.nodes.get(node).filter(|_| node < self.source.document.nodes.len()) else {
            return Animated::Nothing;
        };
        self.target(format!("node {node}"), 0..1, |_| (Subject::Visibility(node), vec![f32::from(!rest.is_hidden)]))
    }

    fn mesh_weights(&self, mesh: usize) -> Animated {
        Animated::Nodes(self.users("meshes", mesh).to_vec(), Property::Weights)
    }

    fn light(&mut self, index: usize, path: &str) -> Option<Animated> {
        let numbers = match path {
            "color" => 0..3,
            "intensity" => 3..4,
            "range" => 4..5,
            "spot/innerConeAngle" => 5..6,
            "spot/outerConeAngle" => 6..7,
            _ => return None,
        };
        let Some(light) = self.users("lights", index).first().and_then(|&node| self.nodes[node].light) else {
            return Some(Animated::Nothing);
        };
        let make = |all: &Self| (Subject::Light(all.users("lights", index).to_vec()), light_numbers(&light).to_vec());
        Some(self.target(format!("light {index}"), numbers, make))
    }

    fn camera(&mut self, index: usize, path: &str) -> Option<Animated> {
        let camera = self.users("cameras", index).first().and_then(|&node| self.nodes[node].camera);
        let (numbers, rest) = match (camera, path) {
            (Some(Camera::Perspective { vertical_fov }), "perspective/yfov") => (0..1, vec![vertical_fov]),
            (Some(Camera::Orthographic { half_size }), "orthographic/xmag") => (0..1, half_size.to_array().into()),
            (Some(Camera::Orthographic { half_size }), "orthographic/ymag") => (1..2, half_size.to_array().into()),
            _ if path.starts_with("perspective/") || path.starts_with("orthographic/") => {
                return Some(Animated::Nothing);
            }
            _ => return None,
        };
        let make = |all: &Self| (Subject::Camera(all.users("cameras", index).to_vec()), rest);
        Some(self.target(format!("camera {index}"), numbers, make))
    }

    fn material(&mut self, index: usize, path: &str) -> Option<Animated> {
        let Some(material) = self.materials.get(&Some(index)) else { return Some(Animated::Nothing) };
        let mut value = Material::clone(material);
        let emissive_texture = self.source.document.materials[index].emissive_texture.as_ref();
        let lacks_emissive_map = value.emissive_map.is_none() && emissive_texture.is_some_and(|it| it.index.is_some());
        let mut target = |name: &str, numbers, value, rest: &dyn Fn(&Self) -> Vec<f32>| {
            let make = |all: &Self| (Subject::Material(material.clone(), value), rest(all));
            Some(self.target(format!("material {index} {name}"), numbers, make))
        };
        let is_named = |known: &str, path: &str| known == path.trim_start_matches("extensions/");
        if path == ATTENUATION_DISTANCE {
            let rest = value.volume.as_ref().map_or(0.0, |volume| volume.attenuation_distance.min(f32::MAX));
            return target(path, 0..1, MaterialValue::AttenuationDistance, &|_| vec![rest]);
        }
        if let Some(&(_, factor, limits)) = FACTORS.iter().find(|(known, ..)| is_named(known, path)) {
            let Some(rest) = factor(&mut value).map(|rest| rest.to_vec()) else { return Some(Animated::Nothing) };
            return target(path, 0..rest.len(), MaterialValue::Factor(factor, limits), &|_| rest.clone());
        }
        if path == "emissiveFactor" || path == STRENGTH {
            // Without its map the whole surface would glow.
            if lacks_emissive_map {
                return Some(Animated::Nothing);
            }
            let rest = |all: &Self| {
                [all.given(index, "emissiveFactor", &[0.0; 3]), all.given(index, STRENGTH, &[1.0])].concat()
            };
            return target("emission", if path == STRENGTH { 3..4 } else { 0..3 }, MaterialValue::Emission, &rest);
        }
        let (map_path, part) = path.split_once(MAP_TRANSFORM)?;
        let &(_, map) = MAPS.iter().find(|(known, _)| is_named(known, map_path))?;
        let numbers = match part {
            "offset" => 0..2,
            "rotation" => 2..3,
            "scale" => 3..5,
            _ => return None,
        };
        let rest = |all: &Self| {
            let given = |part: &str, default| all.given(index, &format!("{map_path}{MAP_TRANSFORM}{part}"), default);
            [given("offset", &[0.0; 2]), given("rotation", &[0.0]), given("scale", &[1.0; 2])].concat()
        };
        target(map_path, numbers, MaterialValue::MapTransform(map), &rest)
    }

    /// The number or the list at `path` in a material, as long as `default`.
    fn given(&self, material: usize, path: &str, default: &[f32]) -> Vec<f32> {
        let all = self.raw_materials.get_or_init(|| self.source.raw_materials());
        let value = all[material].pointer(&format!("/{path}")).unwrap_or(&Value::Null);
        let number = |at: usize| if value.is_array() { value[at].as_f64() } else { value.as_f64() };
        default.iter().enumerate().map(|(at, &default)| number(at).map_or(default, |number| number as f32)).collect()
    }
}

fn users(document: &Document, nodes: &[Node]) -> HashMap<(&'static str, usize), Vec<usize>> {
    let mut users = HashMap::<_, Vec<_>>::new();
    for (index, (given, node)) in document.nodes.iter().zip(nodes).enumerate() {
        // A node's own weights hide those of its mesh.
        let mesh = given.mesh.filter(|_| given.weights.is_empty() && !node.rest.weights.is_empty());
        let (light, camera) = (node.light.and(given.extensions.punctual.light), node.camera.and(given.camera));
        for (list, item) in [("meshes", mesh), ("lights", light), ("cameras", camera)] {
            item.into_iter().for_each(|item| users.entry((list, item)).or_default().push(index));
        }
    }
    users
}
