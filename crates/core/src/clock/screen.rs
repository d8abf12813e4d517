//! Outlier rejection: decides whether a prediction continues the timeline, starts a new one, or is rubbish.

use crate::{Instant, Span};

/// A longer gap is a new start. Loading screens and debuggers stall for seconds, and no game wants to catch up on that;
/// lower, and a slow frame would lose game time.
const LONGEST_GAP: Span = Span::from_secs(5);
/// A longer step back is a new timeline at once.
const LONGEST_STEP_BACK: Span = Span::from_secs(1);
/// Runtimes revise a prediction by up to so many refreshes. Game time stands still for a step back within that.
const REVISION: i64 = 3;
/// A prediction further than this from the last is rubbish, until [`WITNESSES`] agree on it.
const ABSURD_JUMP: Span = Span::from_secs(30 * 24 * 3600);
/// The predictions in a row that make an implausible timeline true.
const WITNESSES: u32 = 3;
/// Where the time of the take is unknown, a longer step may be a stall or a wild prediction, and the next one tells.
/// Engines commonly cap a delta at this.
const SUSPECT_STEP: Span = Span::from_millis(250);
/// How much further ahead of the take a prediction may lie than the last did, on top of a frame's length.
const LEAD_GROWTH: Span = Span::from_millis(50);
/// For so many frames after a jump, it may still turn out to have been wrong.
const PROBATION: u32 = 8;
/// 146 years. No clock's origin is that old, and sums below it cannot saturate.
const LATEST: Instant = Instant::from_nanos(i64::MAX / 2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Continues,
    NewTimeline,
    Rejected,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// The furthest prediction that was believed on this timeline, and when its frame was taken.
    last: Option<(Instant, Option<Instant>)>,
    last_step: Span,
    /// The frames since the timeline began or jumped, and where it was before.
    age: u32,
    before_jump: Option<Instant>,
    /// The latest of a run of implausible predictions that agree with each other, and their number.
    suspect: Option<(Instant, u32)>,
}

impl Screen {
    /// `taken` is when the frame was taken, and `interval` the usual time between frames.
    pub fn judge(&mut self, predicted: Instant, taken: Option<Instant>, interval: Span, resumed: bool) -> Verdict {
        if !(Instant::ZERO..LATEST).contains(&predicted) {
            return Verdict::Rejected;
        }
        let Some((last, last_taken)) = self.last else {
            self.last = Some((predicted, taken));
            return Verdict::Continues;
        };
        let (step, revision) = (predicted - last, interval * REVISION);
        let agrees = |(suspect, _): &(Instant, u32)| predicted > *suspect && predicted - *suspect < LONGEST_GAP;
        let witnesses = self.suspect.take().filter(agrees).map_or(1, |(_, count)| count + 1);
        let is_on_probation = self.age < PROBATION;
        let returns = is_on_probation
            && step.abs() > revision
            && self.before_jump.map_or(step < Span::ZERO, |before| {
                (step < Span::ZERO || before - last > LONGEST_STEP_BACK)
                    && (Span::ZERO..interval * (i64::from(self.age) + 1) + revision).contains(&(predicted - before))
            });
        let needed = match taken.zip(last_taken).map(|(taken, last)| taken - last) {
            _ if returns => 1,
            _ if step.abs() >= ABSURD_JUMP => WITNESSES,
            _ if resumed => 1,
            Some(elapsed) if step - elapsed > LEAD_GROWTH + elapsed.max(self.last_step).max(interval) => WITNESSES,
            None if step <= LONGEST_GAP && step > SUSPECT_STEP.max(self.last_step * 2).max(revision) => 2,
            _ => 1,
        };
        let is_behind = step < -revision;
        if witnesses < needed || is_behind {
            self.suspect = Some((predicted, witnesses));
        }
        if witnesses < needed {
            return Verdict::Rejected;
        }

        let is_new = returns
            || !(-LONGEST_STEP_BACK..=LONGEST_GAP).contains(&step)
            || (is_behind && (resumed || witnesses >= WITNESSES));
        self.age = self.age.saturating_add(1);
        if is_new || step > revision {
            (self.age, self.before_jump, self.suspect) = (0, Some(last), None);
        }
        if is_new || step > Span::ZERO {
            (self.last, self.last_step) = (Some((predicted, taken)), if is_new { Span::ZERO } else { step });
        }
        if is_new { Verdict::NewTimeline } else { Verdict::Continues }
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    /// The verdicts on predictions that follow ten steady ones, each given as its distance in ms from where it should be.
    fn verdicts<const N: usize>(knows_takes: bool, errors: [i64; N]) -> [Verdict; N] {
        let (mut screen, interval) = (Screen::default(), Span::from_millis(10));
        let mut now = Instant::ZERO + Span::from_secs(100);
        let mut judge = |error| {
            now += interval;
            screen.judge(now + Span::from_millis(error), knows_takes.then_some(now), interval, false)
        };
        assert_eq!([0; 10].map(&mut judge), [Continues; 10]);
        errors.map(judge)
    }

    #[test]
    fn a_prediction_that_runs_ahead_of_the_takes_is_rejected_until_it_lasts() {
        for ahead in [100, 800, 60_000] {
            assert_eq!(verdicts(true, [ahead, ahead, 0]), [Rejected, Rejected, Continues]);
        }
        assert_eq!(verdicts(true, [100; 4]), [Rejected, Rejected, Continues, Continues]);
        assert_eq!(verdicts(true, [30, 30]), [Continues; 2]);
    }

    #[test]
    fn without_the_takes_a_long_step_waits_for_the_next_prediction() {
        assert_eq!(verdicts(false, [800, 0]), [Rejected, Continues]);
        assert_eq!(verdicts(false, [800, 800]), [Rejected, Continues]);
        assert_eq!(verdicts(false, [800, 1_600, 2_400]), [Rejected, Continues, Continues]);
    }

    #[test]
    fn a_jump_that_is_taken_back_is_a_break_and_no_standstill() {
        assert_eq!(verdicts(false, [150, 150, 0, 0]), [Continues, Continues, NewTimeline, Continues]);
        assert_eq!(verdicts(false, [-2_000, 0, 0]), [NewTimeline, NewTimeline, Continues]);
    }

    #[test]
    fn a_step_back_is_a_break_only_if_it_lasts() {
        assert_eq!(verdicts(true, [-500, 0]), [Continues; 2]);
        assert_eq!(verdicts(true, [-500; 4]), [Continues, Continues, NewTimeline, Continues]);
    }
}
