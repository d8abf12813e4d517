//! What a clip animates besides its nodes' poses (`KHR_animation_pointer`): materials, lights, cameras and visibility.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};
use hecs::Entity;

use crate::model::Rig;
use crate::{Asset, AssetId, Camera, Light, LightKind, Material, Scene, TextureMap};

/// The numbers of one target. A channel animates some of them, and a cross-fade blends all. A light has the most.
pub(crate) type Numbers = [f32; 7];

/// Finds a factor in a material.
pub(crate) type FactorOf = fn(&mut Material) -> Option<&mut [f32]>;
/// Finds a map in a material.
pub(crate) type MapOf = fn(&mut Material) -> Option<&mut TextureMap>;

/// Something that is set as a whole. All clips of a model share it.
#[derive(Debug)]
pub(crate) struct Target {
    /// No other target of the model has it.
    pub(crate) id: usize,
    pub(crate) subject: Subject,
    /// As in the file.
    pub(crate) rest: Numbers,
}

#[derive(Debug)]
pub(crate) enum Subject {
    /// A node. It is visible from 0.5 on.
    Visibility(usize),
    /// The nodes that have the light: colour, intensity, range (0 is no limit), and the inner and outer angle.
    Light(Vec<usize>),
    /// The nodes that have the camera: the vertical angle, or half of the width and the height.
    Camera(Vec<usize>),
    Material(Asset<Material>, MaterialValue),
}

#[derive(Debug)]
pub(crate) enum MaterialValue {
    /// It is kept within the two limits, which a spline can overshoot.
    Factor(FactorOf, [f32; 2]),
    /// The one distance that is in the world's units, and so follows the model's fit.
    AttenuationDistance,
    /// The colour, and the strength.
    Emission,
    /// The offset, the rotation and the scale.
    MapTransform(MapOf),
}

/// One spawned model's copy of a material that its clips animate, so that other copies of the model are left alone.
pub(crate) struct AnimatedMaterial {
    /// What the model draws while no clip animates it.
    shared: Asset<Material>,
    pub(crate) copy: Asset<Material>,
}

pub(crate) type AnimatedMaterials = BTreeMap<AssetId, AnimatedMaterial>;

/// A value for a target of the model at a root.
pub(crate) type Assignment = (Entity, Arc<Target>, Numbers);

impl MaterialValue {
    fn set(&self, material: &mut Material, numbers: Numbers, scale: f32) {
        match *self {
            Self::AttenuationDistance => {
                if let Some(volume) = &mut material.volume {
                    volume.attenuation_distance = (numbers[0] * scale).max(f32::MIN_POSITIVE);
                }
            }
            Self::Factor(factor, [least, most]) => {
                let values = factor(material).into_iter().flatten().zip(numbers);
                values.for_each(|(value, number)| *value = number.clamp(least, most));
            }
            Self::Emission => {
                material.emissive = (Vec3::from_slice(&numbers) * numbers[3]).clamp(Vec3::ZERO, Vec3::MAX);
            }
            Self::MapTransform(map) => {
                let [x, y, rotation, width, height, ..] = numbers;
                if let Some(map) = map(material) {
                    // The extension's angle is counter-clockwise in a picture whose v runs down.
                    map.transform =
                        Affine2::from_scale_angle_translation(Vec2::new(width, height), -rotation, Vec2::new(x, y));
                }
            }
        }
    }
}

pub(crate) fn light_numbers(light: &Light) -> Numbers {
    let (inner, outer) = match light.kind {
        LightKind::Spot { inner_angle, outer_angle } => (inner_angle, outer_angle),
        _ => (0.0, 0.0),
    };
    [light.color.x, light.color.y, light.color.z, light.intensity, light.range.unwrap_or(0.0), inner, outer]
}

fn with_numbers(light: Light, numbers: Numbers) -> Light {
    let [red, green, blue, intensity, range, inner, outer] = numbers.map(|number| number.max(0.0));
    let outer_angle = outer.min(std::f32::consts::FRAC_PI_2);
    let kind = match light.kind {
        LightKind::Spot { .. } => LightKind::Spot { inner_angle: inner.min(outer_angle), outer_angle },
        kind => kind,
    };
    let mut light = light;
    (light.kind, light.color) = (kind, Vec3::new(red, green, blue));
    (light.intensity, light.range) = (intensity, (range > 0.0).then_some(range));
    light
}

impl Scene {
    /// Gives the model its own copy of each material among `targets`, and returns it to the shared ones for the rest.
    pub(super) fn copy_animated_materials(&mut self, root: Entity, targets: &[Arc<Target>]) {
        let Ok(rig) = self.world.query_one_mut::<&mut Rig>(root) else { return };
        let mut old = std::mem::take(&mut rig.animated_materials);
        let mut changed = std::collections::BTreeSet::new();
        for target in targets {
            let Subject::Material(original, _) = &target.subject else { continue };
            rig.animated_materials.entry(original.id()).or_insert_with(|| {
                old.remove(&original.id()).unwrap_or_else(|| {
                    changed.insert(original.id());
                    let shared = rig.fitted_materials.get(&original.id()).unwrap_or(original);
                    let copy = Asset::new(Material::clone(self.writes.current_material(shared)));
                    AnimatedMaterial { shared: shared.clone(), copy }
                })
            });
        }
        changed.extend(old.into_keys());
        if !changed.is_empty() {
            let variant = rig.variant;
            self.reset_drawables(root, |node| node.draws_any(variant, |id| changed.contains(&id)));
        }
    }

    /// Starts each of a model's animated materials from the shared one, which the user may have written.
    pub(super) fn reset_animated_materials(&mut self, root: Entity) {
        let Ok(rig) = self.world.get::<&Rig>(root) else { return };
        for AnimatedMaterial { shared, copy } in rig.animated_materials.values() {
            let value = self.writes.current_material(shared).clone();
            *self.writes.material_mut(copy, &mut self.flat.changes) = value;
        }
    }

    /// A node that the user despawned, or took the component from, is passed over.
    pub(super) fn assign(&mut self, (root, target, numbers): Assignment) {
        let Ok(rig) = self.world.get::<&Rig>(root) else { return };
        match &target.subject {
            &Subject::Visibility(node) => {
                let entity = rig.entities[node];
                drop(rig);
                self.set_visible(entity, numbers[0] >= 0.5).ok();
            }
            Subject::Light(nodes) => {
                for mut light in nodes.iter().filter_map(|&node| self.world.get::<&mut Light>(rig.entities[node]).ok())
                {
                    *light = with_numbers(*light, numbers).scaled(rig.scale);
                }
            }
            Subject::Camera(nodes) => {
                for mut camera in nodes.iter().filter_map(|&at| self.world.get::<&mut Camera>(rig.entities[at]).ok()) {
                    *camera = match *camera {
                        Camera::Perspective { .. } => Camera::Perspective { vertical_fov: numbers[0] },
                        Camera::Orthographic { .. } => {
                            Camera::Orthographic { half_size: Vec2::from_slice(&numbers) }.scaled(rig.scale)
                        }
                    };
                }
            }
            Subject::Material(original, value) => {
                if let Some(animated) = rig.animated_materials.get(&original.id()) {
                    value.set(self.writes.material_mut(&animated.copy, &mut self.flat.changes), numbers, rig.scale);
                }
            }
        }
    }
}
