//! Estimates a hand's velocity from its last poses, with a least-squares parabola (a Savitzky-Golay end-point filter).
//!
//! A difference of two poses gives the velocity of half a frame ago, which is too slow and points too high at the end
//! of a throw. The slope of a parabola at its newest sample has no such lag.

use std::collections::VecDeque;

use glam::{Quat, Vec3};
use steadyframe_core::{Instant, Pose, Span, Velocity};

/// The poses of this long count. An arm's acceleration is about constant for so long. A shorter window passes on more
/// of the tracking's jitter.
const WINDOW: Span = Span::from_millis(50);
/// A parabola needs so many, and at a low frame rate they span more than the window.
const LEAST_SAMPLES: usize = 3;

/// One hand's recent poses, oldest first, in the tracking space. There a teleport is no movement.
#[derive(Clone, Debug, Default)]
pub(super) struct History(VecDeque<(Instant, Pose)>);

impl History {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds this frame's pose, and gives the velocity at it. The first pose after a gap has none.
    pub fn estimate(&mut self, now: Instant, pose: Option<Pose>) -> Option<Velocity> {
        let Some(pose) = pose else {
            self.clear();
            return None;
        };
        self.0.retain(|(then, _)| *then < now);
        self.0.push_back((now, pose));
        while self.0.len() > LEAST_SAMPLES && self.0.front().is_some_and(|(then, _)| now - *then > WINDOW) {
            self.0.pop_front();
        }
        let (position, inverse) = (Vec3::from(pose.position), Quat::from_array(pose.orientation).inverse());
        let turn = |old: &Pose| {
            let turn = Quat::from_array(old.orientation) * inverse;
            (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis()
        };
        let linear = self.slope(now, |old| Vec3::from(old.position) - position)?;
        Some(Velocity { linear: linear.into(), angular: self.slope(now, turn)?.into() })
    }

    /// The slope at `now` of the parabola, or with two samples the line, that fits `value` best.
    fn slope(&self, now: Instant, value: impl Fn(&Pose) -> Vec3) -> Option<Vec3> {
        let span = now - self.0.front()?.0;
        // Time runs from -1 to 0, which keeps the normal equations well conditioned.
        let samples = || self.0.iter().map(|(then, pose)| ((*then - now).ratio(span), value(pose).as_dvec3()));
        let slope = match self.0.len() {
            0 | 1 => return None,
            2 => -samples().next()?.1,
            _ => {
                let powers = |time: f64| glam::DVec3::new(1.0, time, time * time);
                let square = |row: glam::DVec3| glam::DMat3::from_cols(row, row * row.y, row * row.z);
                let normal: glam::DMat3 = samples().map(|(time, _)| square(powers(time))).sum();
                let weights = normal.try_inverse()?.y_axis;
                samples().map(|(time, value)| value * weights.dot(powers(time))).sum()
            }
        };
        Some((slope / span.as_secs_f64()).as_vec3()).filter(|slope| slope.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hand_that_speeds_up_and_turns_is_estimated_with_no_lag_at_any_frame_rate() {
        for step in [4, 11, 14, 33, 100] {
            let mut history = History::default();
            // One refresh is skipped.
            for (count, frame) in [0, 1, 2, 3, 5, 6, 7, 8].into_iter().enumerate() {
                let time = (frame * step) as f32 / 1000.0;
                let position = [20.0 * time * time, 1.0, -3.0 * time];
                // Either sign of a quaternion is the same turn.
                let orientation = Quat::from_rotation_x(4.0 * time) * if count % 2 == 0 { 1.0 } else { -1.0 };
                let pose = Pose { position, orientation: orientation.into() };
                let estimate = history.estimate(Instant::ZERO + Span::from_millis(frame * step), Some(pose));
                assert_eq!(estimate.is_some(), count > 0);
                if let Some(Velocity { linear, angular }) = estimate.filter(|_| count > 1) {
                    assert!(Vec3::from(linear).abs_diff_eq(Vec3::new(40.0 * time, 0.0, -3.0), 0.01), "{linear:?}");
                    assert!(Vec3::from(angular).abs_diff_eq(Vec3::X * 4.0, 0.01), "{angular:?}");
                }
            }
        }
    }

    #[test]
    fn a_hand_that_is_found_again_elsewhere_has_not_moved() {
        let mut history = History::default();
        let poses = [Some(Pose::IDENTITY), None, Some(Pose { position: [1.0; 3], ..Pose::IDENTITY })];
        for (frame, pose) in (0..).zip(poses) {
            assert_eq!(history.estimate(Instant::ZERO + Span::from_millis(frame * 10), pose), None);
        }
    }
}
