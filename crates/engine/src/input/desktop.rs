//! The mouse and the keyboard.

use glam::{Quat, Vec2, Vec3};
use steadyframe_core::{Hand, Pose, View};
use winit::dpi::PhysicalPosition;
use winit::event::{ElementState, MouseButton, MouseScrollDelta, Touch, TouchPhase, WindowEvent};
use winit::keyboard::PhysicalKey;

use super::Input;
use crate::space;

/// What browsers scroll for one notch of a wheel, so that a touchpad and a wheel feel alike.
const PIXELS_PER_NOTCH: f32 = 50.0;

/// Keys or buttons. A press and a release between two frames are both seen.
#[derive(Clone, Debug)]
pub struct Switches<T> {
    down: Vec<T>,
    pressed: Vec<T>,
    released: Vec<T>,
}

impl<T> Default for Switches<T> {
    fn default() -> Self {
        Self { down: Vec::new(), pressed: Vec::new(), released: Vec::new() }
    }
}

impl<T: Copy + PartialEq> Switches<T> {
    /// Whether it is held.
    pub fn is_down(&self, switch: T) -> bool {
        self.down.contains(&switch)
    }

    /// Whether it went down since the last frame. A key's repeats do not count.
    pub fn was_pressed(&self, switch: T) -> bool {
        self.pressed.contains(&switch)
    }

    /// Whether it went up since the last frame.
    pub fn was_released(&self, switch: T) -> bool {
        self.released.contains(&switch)
    }

    /// Whether it is held, or was tapped since the last frame.
    pub(crate) fn is_active(&self, switch: T) -> bool {
        self.is_down(switch) || self.was_pressed(switch)
    }

    /// Four of them as a stick: forward, left, back and right.
    pub(crate) fn axis(&self, switches: [T; 4]) -> Vec2 {
        let [forward, left, back, right] = switches.map(|switch| f32::from(self.is_active(switch)));
        Vec2::new(right - left, forward - back).normalize_or_zero()
    }

    pub(super) fn set(&mut self, switch: T, state: ElementState) {
        if state.is_pressed() == self.is_down(switch) {
            return;
        }
        self.down.retain(|held| *held != switch);
        self.down.extend(state.is_pressed().then_some(switch));
        let changes = if state.is_pressed() { &mut self.pressed } else { &mut self.released };
        if !changes.contains(&switch) {
            changes.push(switch);
        }
    }

    fn release_all(&mut self) {
        while let Some(&switch) = self.down.last() {
            self.set(switch, ElementState::Released);
        }
    }

    fn end_frame(&mut self) {
        self.pressed.clear();
        self.released.clear();
    }
}

/// The mouse, in the window's pixels from its top left corner. On a touch screen it is the first finger.
#[derive(Clone, Debug, Default)]
pub struct Mouse {
    /// Where the pointer is, if it is over the window or drags from it.
    pub position: Option<Vec2>,
    /// How far it has moved since the last frame.
    pub motion: Vec2,
    /// The part of that during which the left button was down.
    pub drag: Vec2,
    /// The notches that the wheel has turned since the last frame, away from the user.
    pub scroll: f32,
    /// The buttons.
    pub buttons: Switches<MouseButton>,
    pub(crate) window_size: Vec2,
    finger: Option<u64>,
}

impl Mouse {
    fn move_to(&mut self, position: PhysicalPosition<f64>) {
        let position = Vec2::new(position.x as f32, position.y as f32);
        let moved = position - self.position.replace(position).unwrap_or(position);
        self.motion += moved;
        self.drag += if self.buttons.is_down(MouseButton::Left) { moved } else { Vec2::ZERO };
    }

    /// The first finger on the screen is the pointer, with the left button down.
    fn touch(&mut self, Touch { id, phase, location, .. }: Touch, consumed: bool) {
        if phase == TouchPhase::Started && self.finger.is_none() && !consumed {
            (self.finger, self.position) = (Some(id), None);
        }
        if self.finger == Some(id) {
            self.move_to(location);
            let is_lifted = matches!(phase, TouchPhase::Ended | TouchPhase::Cancelled);
            self.finger.take_if(|_| is_lifted);
            self.buttons.set(MouseButton::Left, if is_lifted { ElementState::Released } else { ElementState::Pressed });
        }
    }

    /// The way from the eye through the pointer, in the eye's space.
    pub(super) fn direction(&self, eye: &View) -> Option<Vec3> {
        let position = self.position.filter(|_| self.has_window())?;
        let [left, right, up, down] = [eye.fov.left, eye.fov.right, eye.fov.up, eye.fov.down].map(f32::tan);
        let on_plane = Vec2::new(left, up) + Vec2::new(right - left, down - up) * position / self.window_size;
        on_plane.extend(-1.0).try_normalize()
    }

    pub(super) fn has_window(&self) -> bool {
        self.window_size.min_element() > 0.0
    }

    pub(super) fn as_hand(&self, eye: &View) -> Hand {
        let aim = self.direction(eye).map(|direction| {
            let turn = Quat::from_rotation_arc(Vec3::NEG_Z, direction);
            Pose { orientation: (space::transform(eye.pose).rotation * turn).into(), ..eye.pose }
        });
        let selects = self.buttons.is_active(MouseButton::Left);
        Hand { aim, select: selects.into(), ..Hand::default() }
    }
}

impl Input {
    /// Takes a window's event. Of one that an overlay has `consumed`, only a release and the pointer's place count.
    pub(crate) fn hear(&mut self, event: &WindowEvent, consumed: bool) {
        let counts = |state: ElementState| !(consumed && state.is_pressed());
        let mouse = &mut self.mouse;
        match *event {
            WindowEvent::KeyboardInput { ref event, .. } if counts(event.state) => {
                if let PhysicalKey::Code(key) = event.physical_key {
                    self.keyboard.set(key, event.state);
                }
            }
            WindowEvent::MouseInput { button, state, .. } if counts(state) => mouse.buttons.set(button, state),
            WindowEvent::CursorMoved { position, .. } => mouse.move_to(position),
            WindowEvent::Touch(touch) => mouse.touch(touch, consumed),
            WindowEvent::CursorLeft { .. } if mouse.buttons.down.is_empty() => mouse.position = None,
            WindowEvent::MouseWheel { delta, .. } if !consumed => {
                mouse.scroll += match delta {
                    MouseScrollDelta::LineDelta(_, notches) => notches,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_NOTCH,
                };
            }
            WindowEvent::Resized(size) => mouse.window_size = Vec2::new(size.width as f32, size.height as f32),
            // The release goes to another window.
            WindowEvent::Focused(false) => {
                self.tracking.is_interrupted = true;
                self.keyboard.release_all();
                mouse.buttons.release_all();
                mouse.finger = None;
            }
            WindowEvent::DroppedFile(ref path) => self.dropped.push(path.clone()),
            _ => {}
        }
    }

    pub(super) fn forget_window_events(&mut self) {
        self.keyboard.end_frame();
        self.mouse.buttons.end_frame();
        (self.mouse.motion, self.mouse.drag, self.mouse.scroll) = Default::default();
        self.dropped.clear();
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_core::Fov;
    use winit::event::DeviceId;

    use super::*;

    fn click(state: ElementState) -> WindowEvent {
        WindowEvent::MouseInput { device_id: DeviceId::dummy(), state, button: MouseButton::Left }
    }

    fn point(x: f64, y: f64) -> WindowEvent {
        WindowEvent::CursorMoved { device_id: DeviceId::dummy(), position: (x, y).into() }
    }

    fn eye() -> View {
        View { pose: Pose::IDENTITY, fov: Fov::symmetric(std::f32::consts::FRAC_PI_2, 2.0) }
    }

    #[test]
    fn a_click_between_two_frames_selects_for_one_frame() {
        let mut input = Input::default();
        input.hear(&click(ElementState::Pressed), false);
        input.hear(&click(ElementState::Released), false);
        assert!(input.mouse.buttons.was_released(MouseButton::Left));
        assert_eq!(input.mouse.as_hand(&eye()).select, 1.0);
        input.end_frame();
        assert_eq!(input.mouse.as_hand(&eye()).select, 0.0);
    }

    #[test]
    fn an_overlay_keeps_a_press_but_no_release_and_losing_the_focus_releases_all() {
        let mut input = Input::default();
        input.hear(&click(ElementState::Pressed), true);
        assert!(!input.mouse.buttons.is_down(MouseButton::Left));
        for end in [click(ElementState::Released), WindowEvent::Focused(false)] {
            input.hear(&click(ElementState::Pressed), false);
            input.hear(&end, true);
            assert!(!input.mouse.buttons.is_down(MouseButton::Left));
        }
    }

    #[test]
    fn the_way_to_a_press_is_no_part_of_its_drag() {
        let mut input = Input::default();
        for event in [point(0.0, 0.0), point(90.0, 0.0), click(ElementState::Pressed), point(90.0, 7.0)] {
            input.hear(&event, false);
        }
        assert_eq!(input.mouse.drag, Vec2::new(0.0, 7.0));
    }

    #[test]
    fn the_first_finger_drags_and_a_second_does_nothing() {
        let mut input = Input::default();
        let mut touch = |id, phase, x: f64| {
            let touch = Touch { device_id: DeviceId::dummy(), phase, location: (x, 0.0).into(), force: None, id };
            input.hear(&WindowEvent::Touch(touch), false);
            (input.mouse.buttons.is_down(MouseButton::Left), input.mouse.drag.x)
        };
        assert_eq!(touch(1, TouchPhase::Started, 10.0), (true, 0.0));
        assert_eq!(touch(2, TouchPhase::Started, 50.0), (true, 0.0));
        assert_eq!(touch(2, TouchPhase::Ended, 60.0), (true, 0.0));
        assert_eq!(touch(1, TouchPhase::Ended, 15.0), (false, 5.0));
    }

    #[test]
    fn the_mouse_aims_through_its_pointer() {
        let mut input = Input::default();
        for event in [WindowEvent::Resized((200, 100).into()), point(100.0, 50.0), point(200.0, 25.0)] {
            input.hear(&event, false);
        }
        let direction = space::transform(input.mouse.as_hand(&eye()).aim.unwrap()).rotation * Vec3::NEG_Z;
        assert!(direction.abs_diff_eq(Vec3::new(2.0, 0.5, -1.0).normalize(), 1e-5), "{direction}");
        assert_eq!(input.mouse.motion, Vec2::new(100.0, -25.0));
    }
}
