//! Reads the head and the hands from the host, and carries them through three spaces.
//!
//! The host's space becomes the tracking space by a mount, which lifts it where the host knows no floor, and holds the
//! simulator's head. The tracking
//! space becomes the world's by [`App::camera`]. Velocities are estimated in between.

use glam::{Affine3A, Vec3};
use steadyframe_core::{EYE_HEIGHT, Frame, Hand, Host, Instant, Origin, Policy, Span, Velocity, View, Views, stage};
use steadyframe_scene::Transform;

use super::velocity::History;
use crate::{App, Error, space};

/// The head and the hands in the tracking space.
#[derive(Clone, Debug, Default)]
pub(super) struct Tracking {
    /// From the host's space.
    mount: Affine3A,
    /// The floor's height.
    pub floor: f32,
    eyes: Views,
    hands: steadyframe_core::Input,
    histories: [History; 2],
    /// What each history's poses are of.
    sources: [Source; 2],
    /// Whether the host tracked a hand in this frame.
    has_hosts_hands: bool,
    pub has_mouse_hand: bool,
    /// A pause or a loss of the window's focus came before this frame. What it released must not be thrown.
    pub is_interrupted: bool,
}

/// Where a hand's pose comes from. The pose jumps when this changes, and that is no movement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Source {
    is_scripted: bool,
    has_grip: bool,
    has_joints: bool,
}

impl Tracking {
    fn mounted(&self, eyes: &Views) -> Views {
        space::carried(eyes, &self.mount)
    }

    fn set_hands(&mut self, hands: steadyframe_core::Input) {
        self.hands = hands;
        self.hands.hands.iter_mut().for_each(|hand| space::carry_hand(hand, &self.mount));
    }

    fn estimate_velocities(&mut self, instant: Instant, is_scripted: bool) {
        let is_interrupted = std::mem::take(&mut self.is_interrupted);
        for ((hand, history), last) in self.hands.hands.iter_mut().zip(&mut self.histories).zip(&mut self.sources) {
            let source = Source { is_scripted, has_grip: hand.grip.is_some(), has_joints: hand.joints.is_some() };
            if std::mem::replace(last, source) != source {
                history.clear();
            }
            let pose = hand.grip.or(hand.aim).filter(|_| !is_interrupted);
            let estimate = history.estimate(instant, pose);
            hand.velocity = pose.and(hand.velocity.filter(is_finite).or(estimate));
        }
    }

    /// The late poses of the host's hands. Buttons and velocities stay as the update saw them.
    fn relocate(&mut self, late: steadyframe_core::Input) {
        for (hand, mut late) in self.hands.hands.iter_mut().zip(late.hands).filter(|(_, late)| is_tracked(late)) {
            space::carry_hand(&mut late, &self.mount);
            (hand.grip, hand.aim, hand.joints) = (late.grip, late.aim, late.joints);
        }
    }
}

fn is_tracked(hand: &Hand) -> bool {
    hand.grip.is_some() || hand.aim.is_some() || hand.joints.is_some()
}

fn is_finite(velocity: &Velocity) -> bool {
    Vec3::from(velocity.linear).is_finite() && Vec3::from(velocity.angular).is_finite()
}

impl App {
    /// The eyes in world space: one for a window, and two for a headset. The same as [`Input::eyes`](crate::Input::eyes).
    pub fn eyes(&self) -> &[View] {
        self.input.eyes()
    }

    /// Puts [`camera`](Self::camera) at a place in the world, and makes one if there is none. The head and the hands
    /// follow at once. Use it for smooth movement.
    pub fn move_camera(&mut self, to: Transform) {
        match self.camera.filter(|camera| self.scene.contains(*camera)) {
            Some(camera) => _ = self.scene.place(camera, to.to_affine()),
            None => self.camera = Some(self.scene.spawn((to,))),
        }
        self.carry_input();
    }

    /// Like [`move_camera`](Self::move_camera), as a cut: TAA starts afresh, so the old view leaves no ghost.
    pub fn teleport(&mut self, to: Transform) {
        self.move_camera(to);
        if let Some(renderer) = &mut self.renderer {
            renderer.reset_history();
        }
    }

    /// Reads all input for a frame that has just been taken.
    pub(crate) fn read_input<H: Host, P: Policy>(
        &mut self,
        frame: &mut Frame<'_, H, stage::Taken, P>,
    ) -> Result<(), Error> {
        let (instant, eyes) = (frame.head_time(), frame.early_views());
        let host: &mut H = frame.host_mut();
        let mut hands = host.input(instant);
        let has_floor = host.origin() == Origin::Floor;
        let lift = if self.options.origin == Origin::Floor && !has_floor { EYE_HEIGHT } else { 0.0 };
        let tracking = &mut self.input.tracking;
        tracking.is_interrupted |= self.time.delta == Span::ZERO && !tracking.eyes.is_empty();
        tracking.mount = Affine3A::from_translation(Vec3::Y * lift);
        tracking.floor = if has_floor { 0.0 } else { lift - EYE_HEIGHT };
        tracking.has_hosts_hands = hands.hands.iter().any(is_tracked);
        tracking.has_mouse_hand = false;
        #[cfg(feature = "window")]
        if let Some([eye]) = eyes.as_deref() {
            self.add_desktop_hands(eye, &mut hands);
        }
        self.follow_focus(host)?;
        if !self.input.has_focus() {
            self.input.tracking.is_interrupted = true;
            hands.hands =
                hands.hands.map(|Hand { grip, aim, joints, .. }| Hand { grip, aim, joints, ..Hand::default() });
        }
        let scripted = self.scripted_body(instant).filter(|_| self.input.has_focus());
        let tracking = &mut self.input.tracking;
        if let Some(eyes) = eyes {
            tracking.eyes = tracking.mounted(&eyes);
        }
        tracking.set_hands(hands);
        if let Some(body) = scripted {
            (tracking.hands, tracking.has_hosts_hands, tracking.has_mouse_hand) = (body.hands, false, false);
        }
        tracking.estimate_velocities(instant, scripted.is_some());
        self.carry_input();
        self.input.read_buttons();
        self.input.read_actions(|index| host.action(index));
        Ok(())
    }

    /// A window has one eye and no hands. It gets the simulator's head and hands, or else the mouse as its right hand.
    #[cfg(feature = "window")]
    fn add_desktop_hands(&mut self, eye: &View, hands: &mut steadyframe_core::Input) {
        let is_plain_window = self.input.mouse.has_window() && *hands == steadyframe_core::Input::default();
        if let Some(simulated) = is_plain_window.then(|| self.simulate(eye)).flatten() {
            self.input.tracking.mount *= simulated.head;
            *hands = simulated.hands;
        } else if hands.hands[1] == Hand::default() {
            self.input.tracking.has_mouse_hand = self.input.mouse.has_window();
            hands.hands[1] = self.input.mouse.as_hand(eye);
        }
    }

    /// Takes the latched eyes, and locates the hands again. That can cost a trip to the runtime's service, so it is left
    /// out while no hand is tracked.
    pub(crate) fn latch_input(&mut self, eyes: &Views, locate: impl FnOnce() -> steadyframe_core::Input) {
        let tracking = &mut self.input.tracking;
        tracking.eyes = tracking.mounted(eyes);
        if tracking.has_hosts_hands {
            tracking.relocate(locate());
        }
        self.carry_input();
    }

    /// Tells the extensions if the focus has changed.
    pub(crate) fn follow_focus(&mut self, host: &impl Host) -> Result<(), Error> {
        let has_focus = host.has_focus();
        #[cfg(feature = "window")]
        let has_focus = has_focus && !self.is_in_simulated_menu();
        if self.input.set_focus(has_focus) {
            self.call(|extension, app| extension.focus(app, has_focus))
        } else {
            Ok(())
        }
    }

    /// The hands' poses jump when the user recentres, and that is no movement.
    pub(crate) fn forget_hand_motion(&mut self) {
        self.input.tracking.histories.iter_mut().for_each(History::clear);
    }

    /// Brings the head and the hands into world space, by where the camera is now.
    pub(crate) fn carry_input(&mut self) {
        let Tracking { eyes, hands, .. } = &self.input.tracking;
        let origin = self.rig();
        let carry = if self.follows_head { origin } else { origin * space::head(eyes).to_affine().inverse() };
        (self.input.eyes, self.input.hands, self.input.origin) = (self.in_world(eyes), *hands, origin);
        self.input.hands.hands.iter_mut().for_each(|hand| space::carry_hand(hand, &carry));
    }

    /// The eyes to draw from, for some that the host gave.
    pub(crate) fn world_views(&self, eyes: &Views) -> Views {
        self.in_world(&self.input.tracking.mounted(eyes))
    }

    fn in_world(&self, eyes: &Views) -> Views {
        let eyes = if self.follows_head { eyes.clone() } else { space::at_rest(eyes) };
        space::carried(&eyes, &self.rig())
    }

    /// From the host's space to the tracking space.
    #[cfg(feature = "openxr")]
    pub(crate) fn mount(&self) -> Affine3A {
        self.input.tracking.mount
    }

    /// From the tracking space to the world's.
    pub(crate) fn rig(&self) -> Affine3A {
        self.camera.and_then(|camera| self.scene.world_transform(camera)).map(space::without_scale).unwrap_or_default()
    }
}
