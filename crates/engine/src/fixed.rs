//! Fixed steps, and the entities that are drawn between two of them.

use steadyframe_core::{FrameTime, Span};
use steadyframe_scene::Transform;

use crate::{App, Error};

/// What one fixed step is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixedTime {
    /// The game time that the step covers.
    pub length: Span,
    /// The frame that it is run for.
    pub frame: FrameTime,
}

/// A component for an entity that fixed steps move. During a step its [`Transform`] is the simulation's; afterwards it
/// is the blend of the last two steps at the posed time. A transform that is set outside a step is a jump, with no blend.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpolated {
    before: Transform,
    after: Transform,
    drawn: Option<Transform>,
}

impl App {
    pub(crate) fn run_fixed_steps(&mut self, frame: FrameTime) -> Result<(), Error> {
        let had_dropped = self.fixed_step.dropped() > Span::ZERO;
        let steps = self.fixed_step.advance(&frame);
        let mut bodies = 0;
        for (transform, body) in self.bodies() {
            if body.drawn != Some(*transform) {
                (body.before, body.after) = (*transform, *transform);
            }
            *transform = body.after;
            bodies += 1;
        }
        if bodies > 0 && steps.dropped > Span::ZERO && !had_dropped {
            tracing::info!("the cap on fixed steps dropped {} of game time; more of this goes unlogged", steps.dropped);
        }
        let step = FixedTime { length: self.fixed_step.length(), frame };
        for _ in 0..steps.count {
            for (transform, body) in self.bodies() {
                (body.before, body.drawn) = (*transform, Some(*transform));
            }
            self.call(|extension, app| extension.fixed_step(app, step))?;
        }
        for (transform, body) in self.bodies() {
            // One that the last step spawned has no past to come from.
            if body.drawn.is_none() {
                body.before = *transform;
            }
            body.after = *transform;
            if body.before != body.after {
                *transform = body.before.lerp(&body.after, steps.blend);
            }
            body.drawn = Some(*transform);
        }
        Ok(())
    }

    fn bodies(&mut self) -> hecs::QueryMut<'_, (&'static mut Transform, &'static mut Interpolated)> {
        self.scene.query_mut()
    }
}
