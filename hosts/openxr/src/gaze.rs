//! Steadies the eye tracker's gaze for foveation, where each move of the sharp inset costs TAA some of its history.

use steadyframe_core::{Instant, Span};

/// The cosine of 2°. Trackers are about that accurate, and the inset has ten times that radius.
const SAME_DIRECTION: f32 = 0.999_39;
/// A blink lasts up to 0.4 s. After this long, the inset goes back to the middle.
const HELD_FOR: Span = Span::from_secs(1);

#[derive(Debug, Default)]
pub struct SteadyGaze(Option<([f32; 3], Instant)>);

impl SteadyGaze {
    pub fn follow(&mut self, measured: Option<[f32; 3]>, now: Instant) -> Option<[f32; 3]> {
        if let Some(measured) = measured {
            let is_near = |held: &[f32; 3]| held.iter().zip(measured).map(|(a, b)| a * b).sum::<f32>() > SAME_DIRECTION;
            self.0 = Some((self.0.map(|(held, _)| held).filter(is_near).unwrap_or(measured), now));
        }
        self.0.filter(|(_, seen)| now - *seen < HELD_FOR).map(|(held, _)| held)
    }
}
