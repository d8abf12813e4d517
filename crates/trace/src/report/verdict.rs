//! Decides which faults are worth telling, and ranks them.

use serde::Serialize;

use super::blame::{self, Blame, REACH, Symptom};
use super::incidents::{self, Burst, most_in_window};
use super::measures::Measures;
use super::patterns::{self, Heat, RateChange};
use super::wording::Case;
use crate::recording::{Frame, Stream};

/// A cause with less than this share of the harm is left out, unless it made a hitch. Among thousands of troubled
/// frames, a few fit any cause by chance.
const LEAST_SHARE: f32 = 0.1;
/// Unexplained trouble ranks as if it did this share of its harm, since a named cause is of more use.
const UNEXPLAINED_WEIGHT: f32 = 0.5;
/// The most bursts that a verdict lists.
const MOST_BURSTS: usize = 100;
/// The changes between held rates, and of any kind, that make a flap in a minute. A load that comes and goes twice
/// makes four of the first; the pacer's trials, with their back-off, stay under the second.
const HELD_CHANGES: usize = 8;
const CHANGES: usize = 24;
/// Late frames this many milliseconds before a change of rate are what led to it. Policies judge up to once a second.
const LEADS_TO_CHANGE_MS: f64 = 2_100.0;

/// The reasons for judder that a report can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Fault {
    /// Objects are posed for the instant of the update.
    WallClock,
    /// The GPU's work ends too late.
    GpuLate,
    /// The CPU's does.
    CpuLate,
    /// The host moves its predictions after a frame is posed.
    Revised,
    /// The runtime holds the app to a part of the display's rate.
    Throttled,
    /// The GPU gets slower as the run goes on.
    Thermal,
    /// The rate keeps changing.
    CadenceFlaps,
    /// Frames reach the GPU too late, although their costs fit.
    LateSubmit,
    /// Frames wait too long for a fresh head pose.
    LateLatch,
    /// The update fits in a frame, but its length varies by more than the margin.
    UnevenUpdate,
    /// The host's predictions wander from the refreshes, and the poses follow them.
    NoisyPredictions,
    /// Frames are shown before the refresh that they were posed for.
    ShownEarly,
    /// The process made no frames for a while.
    Stopped,
    /// Frames are made at a constant rate that does not divide the display's.
    RateMismatch,
    /// A recorded program's `displayTime`, head or hands are not for the predicted instant.
    WrongPoseTime,
    /// Frames are late, and the file does not show why.
    Unexplained,
}

impl Fault {
    const ALL: [Self; 16] = [
        Self::WallClock,
        Self::GpuLate,
        Self::CpuLate,
        Self::Revised,
        Self::Throttled,
        Self::Thermal,
        Self::CadenceFlaps,
        Self::LateSubmit,
        Self::LateLatch,
        Self::UnevenUpdate,
        Self::NoisyPredictions,
        Self::ShownEarly,
        Self::Stopped,
        Self::RateMismatch,
        Self::WrongPoseTime,
        Self::Unexplained,
    ];

    /// The word for it in JSON and CSV.
    pub const fn name(self) -> &'static str {
        match self {
            Self::WallClock => "wall_clock",
            Self::GpuLate => "gpu_late",
            Self::CpuLate => "cpu_late",
            Self::Revised => "predictions_revised",
            Self::Throttled => "runtime_throttles",
            Self::Thermal => "thermal",
            Self::CadenceFlaps => "cadence_flaps",
            Self::LateSubmit => "late_submit",
            Self::LateLatch => "late_latch",
            Self::UnevenUpdate => "uneven_update",
            Self::NoisyPredictions => "noisy_predictions",
            Self::ShownEarly => "shown_early",
            Self::Stopped => "process_stopped",
            Self::RateMismatch => "rate_mismatch",
            Self::WrongPoseTime => "wrong_pose_time",
            Self::Unexplained => "unexplained",
        }
    }
}

impl From<Fault> for &str {
    fn from(fault: Fault) -> Self {
        fault.name()
    }
}

/// One reason why a stream judders.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    /// The reason.
    pub kind: Fault,
    /// The stream's name.
    pub stream: String,
    /// The reason, in plain words.
    pub title: String,
    /// What in the file shows it.
    pub evidence: String,
    /// What to do.
    pub advice: String,
    /// It cost a few frames, too seldom to be seen as judder.
    pub minor: bool,
    /// The second at which its worst burst begins.
    pub from_s: f64,
    /// And ends.
    pub to_s: f64,
    /// Its bursts in the order of time. Of over 100, the worst.
    pub bursts: Vec<Burst>,
    /// How many it has in all.
    pub burst_count: usize,
    /// The seconds from one hitch to the next, if they come regularly.
    pub interval_s: Option<f64>,
    /// The frames that it troubled.
    pub frames: usize,
    /// The pass that made the GPU late, if the file times them.
    pub pass: Option<String>,
}

/// Faults that a whole stream shows, whether or not a frame was late for them.
struct Patterns {
    heat: Option<Heat>,
    /// Empty unless the rate flaps.
    changes: Vec<RateChange>,
    posed_at_update: usize,
    misposed: usize,
}

impl Patterns {
    fn of(stream: &Stream) -> Self {
        let frames = &stream.frames;
        Self {
            heat: patterns::heat(stream),
            changes: Some(patterns::rate_changes(stream)).filter(|changes| flaps(frames, changes)).unwrap_or_default(),
            posed_at_update: frames.iter().filter(|frame| frame.posed_at_update).count(),
            misposed: frames.iter().filter(|frame| frame.is_misposed).count(),
        }
    }

    /// Heat and flapping make late frames, and are then the thing to fix.
    fn root_cause(&self, frames: &[Frame], blame: &Blame) -> Fault {
        let next = self.changes.get(self.changes.partition_point(|change| change.frame + REACH < blame.frame));
        // A frame that is too slow for half rate as well is late whatever the rate does.
        let culprit = &frames[blame.culprit];
        let is_spike = culprit
            .period
            .get()
            .is_some_and(|it| [culprit.cpu(), culprit.gpu.get()].iter().any(|cost| *cost > Some(2.0 * it)));
        let leads =
            !is_spike && next.is_some_and(|it| frames[it.frame].time - frames[blame.frame].time < LEADS_TO_CHANGE_MS);
        match blame.fault {
            Fault::GpuLate if self.heat.as_ref().is_some_and(|heat| blame.frame >= heat.from) => Fault::Thermal,
            Fault::GpuLate | Fault::CpuLate | Fault::LateSubmit | Fault::Unexplained if leads => Fault::CadenceFlaps,
            // A recording sees the `displayTime`, and not the time used for objects.
            Fault::WallClock if self.misposed > 0 => Fault::WrongPoseTime,
            fault => fault,
        }
    }

    /// The first and last frame of the pattern that is `fault`.
    fn span(&self, frames: &[Frame], fault: Fault) -> Option<(usize, usize)> {
        let at_update = |frame: &Frame| frame.posed_at_update;
        match fault {
            Fault::WallClock if incidents::is_many(frames, self.posed_at_update) => {
                frames.iter().position(at_update).zip(frames.iter().rposition(at_update))
            }
            Fault::WrongPoseTime if incidents::is_many(frames, self.misposed) => {
                frames.iter().position(|it| it.is_misposed).zip(frames.iter().rposition(|it| it.is_misposed))
            }
            Fault::Thermal => self.heat.as_ref().map(|heat| (heat.from, frames.len() - 1)),
            Fault::CadenceFlaps => self.changes.first().zip(self.changes.last()).map(|(a, b)| (a.frame, b.frame)),
            _ => None,
        }
    }
}

/// A verdict that may be told.
struct Candidate {
    verdict: Verdict,
    /// What it is ranked by: milliseconds by which frames were off.
    harm: f32,
    /// It is told however small its share of the harm.
    stands_alone: bool,
}

/// Each troubled frame's blame, and the verdicts with the worst first.
pub fn judge(stream: &Stream, measures: &Measures) -> (Vec<Blame>, Vec<Verdict>) {
    let (frames, patterns) = (&stream.frames, Patterns::of(stream));
    let mut blames = blame::blame(stream);
    for blame in &mut blames {
        blame.fault = patterns.root_cause(frames, blame);
    }
    let candidate = |fault| candidate(stream, measures, &patterns, &blames, fault);
    let mut candidates: Vec<_> = Fault::ALL.into_iter().filter_map(candidate).collect();
    let total: f32 = candidates.iter().map(|it| it.harm).sum();
    let worst = candidates.iter().map(|it| it.harm).fold(0.0, f32::max);
    candidates.retain(|it| it.stands_alone || it.harm >= worst.min(total * LEAST_SHARE));
    let rank = |it: &Candidate| match it.verdict.kind {
        // It blurs every other figure, so it is the first thing to fix.
        Fault::WallClock if patterns.span(frames, Fault::WallClock).is_some() => f32::INFINITY,
        Fault::Unexplained => it.harm * UNEXPLAINED_WEIGHT,
        _ => it.harm,
    };
    candidates.sort_by(|a, b| a.verdict.minor.cmp(&b.verdict.minor).then(rank(b).total_cmp(&rank(a))));
    let mut verdicts: Vec<_> = candidates.into_iter().map(|it| it.verdict).collect();
    put_throttle_after_its_cause(frames, &blames, &mut verdicts);
    (blames, verdicts)
}

fn candidate(
    stream: &Stream,
    measures: &Measures,
    patterns: &Patterns,
    blames: &[Blame],
    fault: Fault,
) -> Option<Candidate> {
    let frames = &stream.frames;
    // A throttled frame counts for the throttle as well as for the cost that led to it.
    let is_own = |it: &Blame| it.fault == fault || (fault == Fault::Throttled && frames[it.frame].is_throttled());
    let own: Vec<_> = blames.iter().copied().filter(is_own).collect();
    let (pattern, interval_s) = (patterns.span(frames, fault), incidents::interval(frames, &own));
    // The beat of two rates is regular, and is no task on a timer.
    let interval_s = interval_s.filter(|_| fault != Fault::RateMismatch);
    let stands_alone = pattern.is_some() || interval_s.is_some() || incidents::has_hitch(&own);
    let is_frequent = incidents::is_frequent(stream, &own);
    if !(stands_alone || is_frequent || own.iter().any(|blame| blame.symptom == Symptom::Lost)) {
        return None;
    }
    let mut bursts = match pattern {
        Some((first, last)) if fault != Fault::CadenceFlaps || own.is_empty() => {
            vec![(Burst::between(&frames[first], &frames[last]), 0.0)]
        }
        _ => incidents::bursts(frames, &own),
    };
    let burst_count = bursts.len();
    bursts.sort_by(|one, other| other.1.total_cmp(&one.1));
    let mut bursts: Vec<_> = bursts.into_iter().take(MOST_BURSTS).map(|(burst, _)| burst).collect();
    let Burst { from_s, to_s } = *bursts.first()?;
    bursts.sort_by(|one, other| one.from_s.total_cmp(&other.from_s));
    let Patterns { heat, changes, posed_at_update, misposed } = patterns;
    let (heat, changes, posed_at_update) = (heat.as_ref(), changes.len(), *posed_at_update);
    let words = Case { stream, measures, blames: &own, heat, changes, posed_at_update, interval_s }.words(fault);
    let verdict = Verdict {
        kind: fault,
        stream: stream.name(),
        title: words.title,
        evidence: words.evidence,
        advice: words.advice,
        minor: !(stands_alone || is_frequent),
        from_s,
        to_s,
        bursts,
        burst_count,
        interval_s,
        frames: if fault == Fault::WrongPoseTime { *misposed } else { own.len() },
        pass: words.pass,
    };
    let harm = own.iter().filter(|blame| blame.fault == fault).map(|blame| blame.harm).sum();
    Some(Candidate { verdict, harm, stands_alone: stands_alone || (fault == Fault::Throttled && is_frequent) })
}

fn put_throttle_after_its_cause(frames: &[Frame], blames: &[Blame], verdicts: &mut [Verdict]) {
    let throttled = || blames.iter().filter(|blame| frames[blame.frame].is_throttled());
    let is_cause = |it: &Verdict| it.kind != Fault::Throttled && throttled().any(|blame| blame.fault == it.kind);
    let throttle = verdicts.iter().position(|verdict| verdict.kind == Fault::Throttled);
    if let Some((throttle, cause)) = throttle.zip(verdicts.iter().position(is_cause)).filter(|(a, b)| a < b) {
        verdicts[throttle..=cause].rotate_left(1);
    }
}

fn flaps(frames: &[Frame], changes: &[RateChange]) -> bool {
    let held = changes.iter().filter(|change| change.held).map(|change| change.frame);
    most_in_window(frames, held) >= HELD_CHANGES || most_in_window(frames, changes.iter().map(|it| it.frame)) >= CHANGES
}
