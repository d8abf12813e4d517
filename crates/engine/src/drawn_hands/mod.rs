//! Draws tracked hands and controllers. This extension uses only the engine's public interface.
//!
//! They are a pass and not entities, so no ray, grab, query or bounding box of the scene meets them.

mod pass;
mod shapes;

use std::sync::{Arc, Mutex, PoisonError};

use steadyframe_core::{FrameTime, Side};

use self::pass::HandsPass;
use self::shapes::Capsule;
use crate::{App, Extension, GripPose, Input, LateInput, Result};

/// The resource behind [`App::show_hands`].
struct Shown(bool);

impl App {
    /// Says whether tracked hands and controllers are drawn. They are by default, except on visionOS, which shows the
    /// user's real hands.
    pub fn show_hands(&mut self, are_shown: bool) {
        self.resources.insert(Shown(are_shown));
    }
}

#[derive(Default)]
pub(crate) struct DrawnHands {
    /// The hands that are in this frame.
    sides: Vec<Side>,
    /// Shared with the pass, which is added when a hand is first drawn.
    capsules: Option<Arc<Mutex<Vec<Capsule>>>>,
}

impl DrawnHands {
    fn pose(&self, input: &Input) {
        if let Some(capsules) = &self.capsules {
            let mut capsules = capsules.lock().unwrap_or_else(PoisonError::into_inner);
            capsules.clear();
            self.sides.iter().for_each(|side| shapes::add(&mut capsules, input, *side));
        }
    }
}

impl Extension for DrawnHands {
    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        let are_shown = app.resources.get::<Shown>().map_or(app.host().name != "visionos", |shown| shown.0);
        // A thing that snaps into the grip takes the controller's place.
        let is_replaced = |side| app.held(side).is_some_and(|held| app.scene.get::<GripPose>(held).is_some());
        let is_drawn = |side: &Side| {
            app.input.hand(*side).joints.is_some() || (app.input.grip(*side).is_some() && !is_replaced(*side))
        };
        self.sides.clear();
        // The system's menu draws its own hands.
        self.sides.extend(Side::BOTH.into_iter().filter(|_| are_shown && app.input.has_focus()).filter(is_drawn));
        if !self.sides.is_empty() && self.capsules.is_none() {
            app.add_pass(HandsPass::new(self.capsules.insert(Arc::default()).clone()));
        }
        self.pose(&app.input);
        Ok(())
    }

    fn late(&mut self, late: &mut LateInput<'_>) {
        self.pose(late.input);
    }
}
