//! Locomotion: teleporting, walking and turning with the sticks.
//!
//! Each moves `App::camera` before anything is posed, so the head, the hands and what they hold agree all through a frame.

mod stick;
mod teleport;

use glam::{Affine3A, Quat, Vec3};
use steadyframe_engine::core::{FrameTime, Side};
use steadyframe_engine::scene::Transform;
use steadyframe_engine::{App, Extension, Result, Simulator, Subscription};

use self::stick::{Flick, Push, Stick};
pub use self::teleport::{Teleport, Unwalkable};

/// Ways for the user to get about, on [`App`]. Each makes a camera if there is none, and turns the desktop simulator on,
/// since a plain window has no sticks. Cancel the subscription to turn one off.
///
/// For another hand or speed, add the extension itself:
///
/// ```
/// # use steadyframe_engine::prelude::*;
/// # use steadyframe_kit::{Locomotion, SnapTurn};
/// let mut app = App::new("Walk");
/// app.add_teleport();
/// app.add_extension(SnapTurn::new(Side::Left, 45f32.to_radians()));
/// ```
pub trait Locomotion {
    /// Pushing the right stick forward shows an arc, and letting it go moves the user to where that lands.
    fn add_teleport(&mut self) -> Subscription;

    /// A flick of the right stick to a side turns the user by 30°.
    fn add_snap_turn(&mut self) -> Subscription;

    /// The right stick turns the user smoothly, by up to 120° a second.
    fn add_stick_turn(&mut self) -> Subscription;

    /// The left stick moves the user, at up to 2 m/s. Forward is where they look.
    fn add_stick_walk(&mut self) -> Subscription;
}

impl Locomotion for App {
    fn add_teleport(&mut self) -> Subscription {
        self.add_extension(Teleport::new(Side::Right, 8.0))
    }

    fn add_snap_turn(&mut self) -> Subscription {
        self.add_extension(SnapTurn::new(Side::Right, 30f32.to_radians()))
    }

    fn add_stick_turn(&mut self) -> Subscription {
        self.add_extension(StickTurn::new(Side::Right, 120f32.to_radians()))
    }

    fn add_stick_walk(&mut self) -> Subscription {
        self.add_extension(StickWalk::new(Side::Left, 2.0))
    }
}

/// An extension: a flick of a stick to the left or right turns the user about their head, in one step.
#[derive(Debug)]
pub struct SnapTurn {
    stick: Stick,
    flick: Flick,
    angle: f32,
}

impl SnapTurn {
    /// Each flick of that hand's stick turns by `angle` radians.
    pub fn new(side: Side, angle: f32) -> Self {
        Self { stick: Stick::new(side), flick: Flick::default(), angle }
    }
}

impl Extension for SnapTurn {
    fn start(&mut self, app: &mut App) -> Result {
        simulate_sticks(app)
    }

    fn prepare(&mut self, app: &mut App, _: FrameTime) -> Result {
        match self.flick.step(self.stick.read(&app.input)) {
            (Push::None, Push::Left) => app.teleport(turned(app, self.angle)),
            (Push::None, Push::Right) => app.teleport(turned(app, -self.angle)),
            _ => {}
        }
        Ok(())
    }

    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        self.stick.note_capture(&app.input)
    }
}

/// An extension: a stick turns the user smoothly about their head.
#[derive(Debug)]
pub struct StickTurn {
    stick: Stick,
    flick: Flick,
    rate: f32,
}

impl StickTurn {
    /// That hand's stick turns by up to `rate` radians a second.
    pub fn new(side: Side, rate: f32) -> Self {
        Self { stick: Stick::new(side), flick: Flick::default(), rate }
    }
}

impl Extension for StickTurn {
    fn start(&mut self, app: &mut App) -> Result {
        simulate_sticks(app)
    }

    fn prepare(&mut self, app: &mut App, time: FrameTime) -> Result {
        let stick = self.stick.read(&app.input);
        let amount = stick::beyond_dead_zone(stick.unwrap_or_default().with_y(0.0)).x;
        // A stick that was pushed forward is aiming a teleport.
        if self.flick.step(stick).1 != Push::Forward && amount != 0.0 {
            app.move_camera(turned(app, -amount * self.rate * time.delta.as_secs_f32()));
        }
        Ok(())
    }

    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        self.stick.note_capture(&app.input)
    }
}

/// An extension: a stick moves the user on the level, relative to where they look. Nothing stops them at a wall.
#[derive(Debug)]
pub struct StickWalk {
    stick: Stick,
    speed: f32,
}

impl StickWalk {
    /// That hand's stick moves at up to `speed` metres a second.
    pub fn new(side: Side, speed: f32) -> Self {
        Self { stick: Stick::new(side), speed }
    }
}

impl Extension for StickWalk {
    fn start(&mut self, app: &mut App) -> Result {
        simulate_sticks(app)
    }

    fn prepare(&mut self, app: &mut App, time: FrameTime) -> Result {
        let push = stick::beyond_dead_zone(self.stick.read(&app.input).unwrap_or_default());
        if push != glam::Vec2::ZERO {
            // From the line between the ears, which stays level when the user looks straight down.
            let right = (app.input.head().rotation * Vec3::X).with_y(0.0).normalize_or_zero();
            let step = (right * push.x + Vec3::Y.cross(right) * push.y) * self.speed * time.delta.as_secs_f32();
            app.move_camera(moved(app, Affine3A::from_translation(step)));
        }
        Ok(())
    }

    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        self.stick.note_capture(&app.input)
    }
}

fn simulate_sticks(app: &mut App) -> Result {
    if app.options.simulator == Simulator::OnF1 {
        app.options.simulator = Simulator::On;
    }
    Ok(())
}

/// The camera after a movement in world space.
fn moved(app: &App, by: Affine3A) -> Transform {
    let (_, rotation, translation) = (by * app.input.origin()).to_scale_rotation_translation();
    Transform::from_translation(translation).with_rotation(rotation.normalize())
}

/// The camera after a turn to the left about the head. About its own origin, it would swing a user who stands aside.
fn turned(app: &App, angle: f32) -> Transform {
    let head = Affine3A::from_translation(app.input.head().translation);
    moved(app, head * Affine3A::from_quat(Quat::from_rotation_y(angle)) * head.inverse())
}
