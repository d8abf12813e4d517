//! Finds what lies along a ray, by drawing one pixel of the scene as a frame poses it.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};

use glam::{Mat4, Quat, Vec3};
use steadyframe_core::{Fov, Pose, View};
use steadyframe_gpu::Target;
use steadyframe_scene::Entity;
use wgpu::TextureUsages;

use crate::make;
use crate::mirror::Names;
use crate::pipelines::PICK_FORMAT;

/// The pixel's width in radians: two of a headset's. A narrower one misses points and lines; a wider one culls less.
const FIELD: f32 = 0.002;

/// The most picks that wait for a frame. A frame answers one, so the last of these is a third of a second late at 90 Hz.
pub const MAX_PICKS: usize = 32;

/// The channel on which a pick's answer arrives. Dropping it withdraws the pick.
#[derive(Debug)]
pub struct PendingPick {
    answer: Receiver<Option<Hit>>,
    _wanted: Arc<()>,
}

impl std::ops::Deref for PendingPick {
    type Target = Receiver<Option<Hit>>;

    fn deref(&self) -> &Self::Target {
        &self.answer
    }
}

/// The nearest surface along a ray.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The entity that draws it.
    pub entity: Entity,
    /// Metres from the ray's origin.
    pub distance: f32,
    /// In the world.
    pub position: Vec3,
}

#[derive(Clone)]
pub struct Request {
    origin: Vec3,
    direction: Vec3,
    answer: Sender<Option<Hit>>,
    wanted: Weak<()>,
}

impl Request {
    pub fn clip_from_world(&self) -> Mat4 {
        // Set back by the near plane, so that the ray starts at its origin.
        let position = (self.origin - self.direction * View::NEAR).into();
        let pose = Pose { position, orientation: Quat::from_rotation_arc(Vec3::NEG_Z, self.direction).into() };
        Mat4::from_cols_array_2d(&View { pose, fov: Fov::symmetric(FIELD, 1.0) }.clip_from_world())
    }

    /// Takes the pixel: the record's index plus one, and the bits of its distance.
    pub fn receiver(&self, entities: Names) -> impl FnOnce([u32; 2]) + Send + use<> {
        let Self { origin, direction, answer, .. } = self.clone();
        move |[instance, distance]| {
            let distance = f32::from_bits(distance) - View::NEAR;
            let entity = instance.checked_sub(1).and_then(|index| entities.get(index as usize));
            answer.send(entity.map(|&entity| Hit { entity, distance, position: origin + direction * distance })).ok();
        }
    }
}

pub struct Picks {
    /// A request leaves only when a frame with it is submitted.
    pub waiting: VecDeque<Request>,
    pub pixel: wgpu::TextureView,
    pub depth: wgpu::TextureView,
}

impl Picks {
    pub fn new(device: &wgpu::Device) -> Self {
        let view = |format, usage| {
            let texture = make::texture("pick", [1, 1], 1, format, TextureUsages::RENDER_ATTACHMENT | usage);
            device.create_texture(&texture).create_view(&Default::default())
        };
        Self {
            waiting: VecDeque::new(),
            pixel: view(PICK_FORMAT, TextureUsages::COPY_SRC),
            depth: view(Target::DEPTH_FORMAT, TextureUsages::empty()),
        }
    }

    /// Whether another request may wait, once those that were withdrawn have left.
    fn has_room(&mut self) -> bool {
        // The first may be in a frame that is encoded, whose submit removes it.
        let mut is_first = true;
        self.waiting.retain(|request| std::mem::take(&mut is_first) || request.wanted.strong_count() > 0);
        self.waiting.len() < MAX_PICKS
    }

    pub fn ask(&mut self, origin: Vec3, direction: Vec3) -> PendingPick {
        let ((answer, receiver), wanted) = (mpsc::channel(), Arc::new(()));
        match direction.try_normalize().filter(|_| origin.is_finite()) {
            Some(direction) if self.has_room() => {
                self.waiting.push_back(Request { origin, direction, answer, wanted: Arc::downgrade(&wanted) });
            }
            Some(_) => {}
            None => _ = answer.send(None),
        }
        PendingPick { answer: receiver, _wanted: wanted }
    }
}
