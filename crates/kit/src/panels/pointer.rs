//! Turns the two hands into each panel's one pointer: by ray with the trigger or a pinch, or by poke with a fingertip.

use egui::{Pos2, Rect, Vec2, pos2};
use glam::{Affine3A, Vec3};
use steadyframe_engine::core::{Joint, Side, Span};
use steadyframe_engine::scene::{Ray, Scene};
use steadyframe_engine::{App, Button, HandPoint, Input};

use crate::{Lines, Place};

/// In metres, from a fingertip to a panel's face. Nearer than this, the tip points in place of the ray.
const NEAR: f32 = 0.05;
/// A poke counts if the tip was within this in the frame before, and it ends this far behind. A hand covers it in one
/// frame only above 10 m/s, so a teleport or a jump in the tracking pokes nothing.
const REACH: f32 = 0.12;
/// A poke ends this far in front of the face. With less, the noise of hand tracking would press twice.
const LIFT: f32 = 0.006;
/// A mesh blocks the ray only if it is this much nearer than the panel, so that a panel can lie on one.
const MOUNTING: f32 = 0.01;
/// Worn sticks rest at up to about this.
const DEAD_ZONE: f32 = 0.2;
/// Points a second at a stick's full deflection: about 20 rows of widgets.
const SCROLL_SPEED: f32 = 800.0;

const HOVER_COLOR: [f32; 4] = [1.0, 1.0, 1.0, 0.9];
const PRESS_COLOR: [f32; 4] = [0.1, 0.5, 1.0, 1.0];

/// A panel that can be pointed at.
pub struct Target {
    id: u64,
    place: Place,
    rect: Rect,
    world: Affine3A,
    inverse: Affine3A,
    normal: Vec3,
}

impl Target {
    /// `world` is from the panel's points to the world. A panel that is scaled to nothing gives `None`.
    pub fn new(id: u64, (place, world): (Place, Affine3A), rect: Rect) -> Option<Self> {
        let normal = Vec3::from(world.y_axis.cross(world.x_axis)).try_normalize()?;
        Some(Self { id, place, rect, world, inverse: world.inverse(), normal })
    }

    /// The metres by which a point is in front of the face.
    fn height(&self, point: Vec3) -> f32 {
        (point - Vec3::from(self.world.translation)).dot(self.normal)
    }

    fn point_under(&self, point: Vec3) -> Pos2 {
        let local = self.inverse.transform_point3(point - self.normal * self.height(point));
        pos2(local.x, local.y)
    }

    /// Where a ray meets the front of the panel's plane.
    fn meet(&self, ray: Ray) -> Option<Contact> {
        let (height, approach) = (self.height(ray.origin), -ray.direction.dot(self.normal));
        let distance =
            Some(height / approach).filter(|distance| height > 0.0 && approach > 0.0 && distance.is_finite())?;
        let point = self.point_under(ray.origin + ray.direction * distance);
        Some(Contact { panel: self.id, point, distance, by: Tool::Ray })
    }

    fn under(&self, Tip { middle, radius }: Tip) -> Contact {
        let by = Tool::Tip(middle - self.normal * (self.height(middle) - 0.001));
        Contact { panel: self.id, point: self.point_under(middle), distance: self.height(middle) - radius, by }
    }
}

/// The index finger's tip, or a controller's front.
#[derive(Clone, Copy)]
struct Tip {
    middle: Vec3,
    radius: f32,
}

impl Tip {
    fn of(input: &Input, side: Side) -> Option<Self> {
        let finger = input.hand(side).joints.as_ref().map(|joints| joints[Joint::INDEX_TIP]);
        let finger = finger.map(|joint| Self { middle: joint.pose.position.into(), radius: joint.radius });
        let front = input.aim(side).filter(|_| !input.is_mouse(side));
        finger.or(front.map(|aim| Self { middle: aim.origin, radius: 0.0 }))
    }
}

/// Where a hand points on a panel's plane.
#[derive(Clone, Copy)]
struct Contact {
    panel: u64,
    point: Pos2,
    /// Along the ray, or from the tip's skin. It is negative for a tip that has gone through.
    distance: f32,
    by: Tool,
}

#[derive(Clone, Copy)]
enum Tool {
    Ray,
    /// With the point in the world at which its cursor is drawn.
    Tip(Vec3),
}

#[derive(Clone, Copy)]
struct Press {
    /// Later presses have higher numbers.
    number: u64,
    start: Contact,
    is_poke: bool,
    /// Its panel or its hand was lost, or the app paused. It still keeps the hand until the button is released.
    is_cancelled: bool,
}

/// What one panel's egui is told in one frame.
#[derive(Clone, Copy)]
pub struct Touch {
    pub point: Pos2,
    /// The number of the press that is down.
    pub press: Option<u64>,
    released: Option<u64>,
    pub scroll: Vec2,
}

impl Touch {
    /// Whether a press is still down, or has just been released.
    pub fn continues(&self, press: u64) -> bool {
        self.press.or(self.released) == Some(press)
    }
}

#[derive(Default)]
struct Pointer {
    contact: Option<Contact>,
    press: Option<Press>,
    released: Option<u64>,
    /// Where the tip was in the last frame, if that was just in front of a panel.
    approached: Option<Contact>,
    /// Whether the stick was last at rest over a panel. So a teleport that is aimed across one does not scroll it.
    owns_stick: bool,
    scroll: f32,
}

#[derive(Default)]
pub struct Pointers {
    hands: [Pointer; 2],
    presses: u64,
    /// The hand that pressed last. It has the pointer while both hover.
    preferred: usize,
}

impl Pointers {
    /// Only hands that are `free` point. It captures those that press or scroll.
    pub fn update(&mut self, targets: &[Target], free: [bool; 2], scene: &Scene, input: &mut Input, delta: Span) {
        for (side, hand) in Side::BOTH.into_iter().zip(&mut self.hands) {
            if !input.has_focus() || !free[side as usize] {
                *hand = Pointer::default();
                continue;
            }
            let targets = targets.iter().filter(|target| !target.place.is_on(side));
            hand.released = None;
            // After a pause, a button that is up was not seen to be released, and a finger was not seen to move.
            if delta == Span::ZERO {
                hand.press = hand.press.map(|press| Press { is_cancelled: true, ..press });
                hand.approached = None;
            }
            match hand.press {
                Some(press) => hand.drag(press, targets, input, side),
                None => {
                    if let Some((start, is_poke)) = hand.hover(targets, scene, input, side) {
                        (self.presses, self.preferred) = (self.presses + 1, side as usize);
                        hand.press = Some(Press { number: self.presses, start, is_poke, is_cancelled: false });
                    }
                }
            }
            let stick = input.stick(side);
            if stick.length() < DEAD_ZONE {
                hand.owns_stick = hand.contact.is_some();
            }
            let scrolls = hand.owns_stick && stick.y.abs() >= stick.x.abs().max(DEAD_ZONE);
            hand.scroll = if scrolls { stick.y * SCROLL_SPEED * delta.as_secs_f32() } else { 0.0 };
            // A hand that points with one finger closes the others, which reads as a fist.
            let is_poking = hand.approached.is_some() && input.hand(side).joints.is_some();
            if hand.press.is_some() || scrolls || is_poking {
                input.capture(side);
            }
        }
    }

    /// The pointer of a panel: the hand that pressed it first, or else one that hovers.
    pub fn touch(&self, panel: u64) -> Option<Touch> {
        let touch = |hand: &Pointer| {
            let Contact { point, .. } = hand.contact.filter(|contact| contact.panel == panel)?;
            let press = hand.press.map(|press| press.number);
            Some(Touch { point, press, released: hand.released, scroll: Vec2::new(0.0, hand.scroll) })
        };
        let touches = [self.preferred, 1 - self.preferred].into_iter().filter_map(|hand| touch(&self.hands[hand]));
        touches.min_by_key(|touch| (touch.press.or(touch.released).unwrap_or(u64::MAX), touch.scroll == Vec2::ZERO))
    }

    /// What is drawn for each hand.
    pub fn cursors(&self) -> [Option<Cursor>; 2] {
        Side::BOTH.map(|side| {
            let hand = &self.hands[side as usize];
            Some(Cursor { side, contact: hand.contact?, is_pressed: hand.press.is_some() })
        })
    }
}

impl Pointer {
    /// Finds what the hand points at. If it presses that, it gives the contact and whether it is a poke.
    fn hover<'a>(
        &mut self,
        targets: impl Iterator<Item = &'a Target> + Clone,
        scene: &Scene,
        input: &Input,
        side: Side,
    ) -> Option<(Contact, bool)> {
        let nearest = |contact_with: &dyn Fn(&Target) -> Option<Contact>| {
            let on = |target: &Target| contact_with(target).filter(|contact| target.rect.contains(contact.point));
            targets.clone().filter_map(on).min_by(|a, b| a.distance.total_cmp(&b.distance))
        };
        let approached = self.approached;
        let tip = Tip::of(input, side).and_then(|tip| {
            let lowest =
                |target: &Target| if approached.is_some_and(|tip| tip.panel == target.id) { -REACH } else { 0.0 };
            nearest(&|target| Some(target.under(tip)).filter(|tip| (lowest(target)..REACH).contains(&tip.distance)))
        });
        self.approached = tip.filter(|tip| tip.distance >= 0.0);
        self.contact = tip.filter(|tip| tip.distance < NEAR).or_else(|| {
            let ray = input.aim(side)?;
            let contact = nearest(&|target| target.meet(ray))?;
            scene.pick(ray).is_none_or(|hit| hit.distance > contact.distance - MOUNTING).then_some(contact)
        });
        let contact = self.contact.as_mut()?;
        let before = approached.filter(|_| contact.distance < 0.0);
        if let Some(before) = before {
            // A fast finger is well through by now, so the press is where its path met the face.
            contact.point = before.point.lerp(contact.point, before.distance / (before.distance - contact.distance));
        }
        (before.is_some() || input.was_pressed(side, Button::Select)).then_some((*contact, before.is_some()))
    }

    /// A press keeps its panel, also beyond the edge.
    fn drag<'a>(&mut self, press: Press, mut targets: impl Iterator<Item = &'a Target>, input: &Input, side: Side) {
        let target = targets.find(|target| target.id == press.start.panel && !press.is_cancelled);
        self.contact = target.and_then(|target| match press.start.by {
            Tool::Ray => target.meet(input.aim(side)?),
            Tool::Tip(_) => {
                let mut contact = target.under(Tip::of(input, side)?);
                // Nothing stops a finger at the face, and it seldom goes in straight. So a slide counts only as far as
                // it is longer than the depth.
                let depth = (-contact.distance).max(0.0) / target.world.x_axis.length();
                let slide = contact.point - press.start.point;
                contact.point = press.start.point + slide.normalized() * (slide.length() - depth).max(0.0);
                Some(contact)
            }
        });
        let is_down = match press.is_poke {
            true => self.contact.is_some_and(|contact| (-REACH..LIFT).contains(&contact.distance)),
            false => input.is_down(side, Button::Select),
        };
        self.press = is_down.then_some(Press { is_cancelled: self.contact.is_none(), ..press });
        self.released = (!is_down).then_some(press.number);
    }
}

/// A hand's visible pointer.
pub struct Cursor {
    side: Side,
    contact: Contact,
    is_pressed: bool,
}

impl Cursor {
    pub fn draw(self, app: &mut App) {
        let (Contact { distance, by, .. }, color) =
            (self.contact, if self.is_pressed { PRESS_COLOR } else { HOVER_COLOR });
        match by {
            Tool::Tip(point) => _ = app.line(point, point).color(color).width(0.005 + 0.15 * distance.max(0.0)),
            // The window shows the mouse's own.
            Tool::Ray if app.input.is_mouse(self.side) => {}
            Tool::Ray => {
                // The dot keeps about its size in the view, and stops short so that the panel does not cut it.
                let (aim, width) = (app.hand_anchor(self.side, HandPoint::Aim), 0.004 + 0.005 * distance);
                let end = Vec3::NEG_Z * (distance - width).max(0.0);
                app.line_on(aim, Vec3::ZERO, end).color(color).end_color([1.0, 1.0, 1.0, 0.1]).width(0.002);
                app.line_on(aim, end, end).color(color).width(width);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_engine::InputScript;

    use super::*;
    use crate::Panels;

    #[derive(Default)]
    struct Clicks(u32);

    #[test]
    fn a_press_that_a_pause_interrupts_does_not_click() {
        for (pauses, clicks) in [(false, 1), (true, 0)] {
            let mut app = App::new("test");
            app.on_update(|app, _| {
                let is_clicked = app.panel("Menu", Vec3::new(0.0, 0.1, -0.6), |ui, _| ui.button("Quit").clicked());
                app.resource::<Clicks>().0 += u32::from(is_clicked);
                Ok(())
            });
            let mut test = app.test().unwrap();
            test.frames(2).unwrap();
            let button = test.app().find_on_panel("Menu", "Quit").unwrap();
            test.play(InputScript::new().point_at(Side::Right, Vec3::new(0.1, -0.2, -0.1), button)).unwrap();
            test.frames(2).unwrap();
            test.play(InputScript::new().press(Side::Right, Button::Select)).unwrap();
            test.frames(2).unwrap();
            if pauses {
                test.pause(Span::from_secs(1)).unwrap();
            }
            test.play(InputScript::new().release(Side::Right, Button::Select)).unwrap();
            test.frames(2).unwrap();
            assert_eq!(test.app().resource::<Clicks>().0, clicks);
        }
    }
}
