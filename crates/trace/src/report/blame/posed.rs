//! Blame for frames that were posed for a predicted time, as in a trace.
//!
//! A late frame's time from its take to the GPU's end is split into stages, and each is set beside that of the frames
//! around it that were on time. Those frames also show how late a frame may be ready.

use steadyframe_core::{HOP, UNEVEN};

use super::{BLOCK, Blame, ENOUGH, FULL, Finding, REACH, STANDSTILL, Symptom, most, neighbours, recent};
use crate::rank::{median, percentile};
use crate::recording::Frame;
use crate::report::Fault;

/// A stage stands out if it is this many milliseconds, and this share, longer than usual. Less is ordinary noise.
const RISE: f32 = 1.0;
const RISE_SHARE: f32 = 0.2;
/// The fewest on-time frames that make a norm.
const FEWEST_CALM: usize = 8;
/// A frame needs as much slack as this percentile of the on-time ones had. The very least may be a wrong time stamp.
const LEAST_SLACK: f64 = 0.05;
/// A shorter gap between two stages, in milliseconds, is bookkeeping and no wait.
const WAIT: f32 = 0.5;
/// A thread that sleeps this many milliseconds too long was stopped. A busy scheduler delays it by a few time slices.
const OVERSLEPT: f32 = 50.0;
/// An update is uneven if, in one frame of four, it differs from the one before by this many milliseconds. Monado
/// wakes an app 2 ms earlier than its mean needs.
const UNEVEN_UPDATE: f32 = 1.5;
/// A runtime throttles on a running mean of about this many frames, and lets go below this share of the interval.
const THROTTLE_MEMORY: usize = 12;
const THROTTLE_HOLDS: f32 = 0.8;
/// A compositor needs a frame at least this share of a refresh before it shows it.
const COMPOSITOR_SHARE: f32 = 0.2;
/// A frame that is as late as the one before makes no hop, so it counts for this share of its lateness.
const STEADY_LATENESS: f32 = 0.25;

/// A frame's time from its take to the GPU's end, in milliseconds. What the file does not have is 0.
#[derive(Clone, Copy, Default)]
pub struct Stages {
    /// All of the CPU's work, where the file does not split it.
    pub update: f32,
    pub wait_to_encode: f32,
    pub encode: f32,
    pub wait_to_latch: f32,
    /// From the latch to the submit.
    pub submit: f32,
    /// From the submit to the GPU's start.
    pub queue: f32,
    pub gpu: f32,
    /// From the end of the GPU's work until the frame was handed to the host, if that came later.
    pub present: f32,
}

impl Stages {
    pub fn of(frame: &Frame) -> Self {
        let between = |from: Option<f32>, to: Option<f32>| to.zip(from).map_or(0.0, |(to, from)| (to - from).max(0.0));
        let (encoded, submit) = (frame.encoded.get(), frame.submit.get());
        let update = frame.updated.get().or(frame.cpu());
        let latched = frame.latch.get().zip(encoded).map(|(latch, encoded)| latch.max(encoded)).or(encoded);
        Self {
            update: update.unwrap_or(0.0),
            wait_to_encode: between(frame.updated.get(), Some(frame.encode_start())),
            encode: between(update, frame.cpu()),
            wait_to_latch: between(encoded, latched),
            submit: between(latched, submit),
            queue: between(submit, frame.gpu_start.get()),
            gpu: frame.gpu.get().unwrap_or(0.0),
            present: between(frame.gpu_end.get().or(submit), frame.end.get()),
        }
    }

    pub fn wait(&self) -> f32 {
        self.wait_to_encode + self.wait_to_latch
    }

    fn wait_fault(&self) -> Fault {
        if self.wait_to_latch > self.wait_to_encode { Fault::LateLatch } else { Fault::LateSubmit }
    }
}

/// How long before its aim the frame was finished.
fn slack(frame: &Frame) -> Option<f32> {
    let ends = [frame.submit, frame.end, frame.gpu_end].into_iter().filter_map(|moment| moment.get());
    Some(frame.aim.get()? - ends.reduce(f32::max)?)
}

/// How long before its aim the frame's last wait ended.
fn wake_lead(frame: &Frame) -> Option<f32> {
    Some(frame.aim.get()? - frame.latch.get()?)
}

/// Where the host gives no shown times, a missed deadline is the best sign of a missed refresh.
fn is_missed(frame: &Frame) -> bool {
    frame.missed_aim.unwrap_or_else(|| frame.shown.get().is_none() && frame.overrun.get() > Some(0.0))
}

fn is_off_grid(noise: Option<f32>) -> bool {
    noise.is_some_and(|noise| f64::from(noise.abs()) > HOP.as_millis_f64())
}

/// The medians of the on-time frames around a block.
#[derive(Default)]
struct Usual {
    stages: Stages,
    /// From the take, and from the latch, to the aim.
    lead: Option<f32>,
    wake_lead: Option<f32>,
    least_slack: Option<f32>,
    is_update_uneven: bool,
    /// A quarter of the predictions or more are off the grid. A lone one is a revision or a new rate.
    is_noisy: bool,
}

impl Usual {
    fn of(frames: &[Frame]) -> Self {
        let timed = || frames.iter().filter(|frame| frame.cpu().or(frame.gpu.get()).is_some());
        let mut calm: Vec<_> = timed().filter(|frame| !is_missed(frame)).collect();
        let least_slack = percentile(calm.iter().filter_map(|frame| slack(frame)), LEAST_SLACK);
        if calm.len() < FEWEST_CALM {
            calm = timed().collect();
        }
        let stages: Vec<_> = calm.iter().map(|frame| Stages::of(frame)).collect();
        let usual = |of: fn(&Stages) -> f32| median(stages.iter().map(of)).unwrap_or(0.0);
        let updates: Vec<_> = timed().map(|frame| Stages::of(frame).update).collect();
        let changes = updates.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        Self {
            stages: Stages {
                update: usual(|it| it.update),
                wait_to_encode: usual(|it| it.wait_to_encode),
                encode: usual(|it| it.encode),
                wait_to_latch: usual(|it| it.wait_to_latch),
                submit: usual(|it| it.submit),
                queue: usual(|it| it.queue),
                gpu: usual(|it| it.gpu),
                present: usual(|it| it.present),
            },
            lead: median(calm.iter().filter_map(|frame| frame.aim.get())),
            wake_lead: median(calm.iter().filter_map(|frame| wake_lead(frame))),
            least_slack,
            is_noisy: is_off_grid(percentile(
                frames.iter().filter_map(|it| Some(it.prediction_noise.get()?.abs())),
                0.75,
            )),
            is_update_uneven: percentile(changes, 0.75) >= Some(UNEVEN_UPDATE),
        }
    }
}

pub fn blame(frames: &[Frame]) -> Vec<Blame> {
    let (mut blames, mut last_step) = (Vec::<Blame>::new(), None);
    let (mut usual, mut origin) = ((usize::MAX, Usual::default()), None);
    for (index, frame) in frames.iter().enumerate() {
        last_step = last_step.filter(|_| !frame.starts_anew);
        let lengthened = frame.step.get().and_then(|step| Some(step - last_step.replace(step)?));
        origin = origin.filter(|_| is_missed(frame) && !frame.starts_anew);
        let Some((symptom, harm)) = trouble(frames, index, lengthened) else { continue };
        if usual.0 != index / BLOCK {
            usual = (index / BLOCK, Usual::of(&frames[neighbours(frames, index / BLOCK)]));
        }
        let before = blames.last().filter(|last| index - last.frame <= REACH && last.symptom > Symptom::Uneven);
        let inherited = before.filter(|it| it.fault != Fault::Unexplained).map(|it| (it.fault, it.culprit));
        let case = Case { frames, index, frame, usual: &usual.1, inherited, origin };
        let found = case.cause(symptom, harm);
        if is_missed(frame) && origin.is_none() {
            // A run that is late from its start has no first cause.
            origin = Some(found.filter(|_| index > 0 && frames[index - 1].missed_aim == Some(false)));
        }
        let (fault, culprit) = found.unwrap_or((Fault::Unexplained, index));
        blames.push(Blame { frame: index, symptom, fault, culprit, harm });
    }
    blames
}

/// The frame's worst symptom, and its harm. Its step is `lengthened` over the one before.
fn trouble(frames: &[Frame], index: usize, lengthened: Option<f32>) -> Option<(Symptom, f32)> {
    let frame = &frames[index];
    let period = frame.period.get().unwrap_or(1.0);
    let lost = f32::from(frame.skipped) + f32::from(frame.throttle.saturating_sub(frame.cadence));
    // The clock does not know the period or the cadence yet.
    let is_starting = index < REACH || frame.starts_anew;
    let lateness = frame.lateness().map_or(period, |late| late.abs() * STEADY_LATENESS);
    let unseen_noise = frame.pose_noise.get().filter(|noise| frame.shown.get().is_none() && is_off_grid(Some(*noise)));
    let troubles = [
        (Symptom::Lost, is_missed(frame).then_some(lateness)),
        (Symptom::Lost, (lost > 0.0 && !is_starting).then_some(lost * period)),
        (Symptom::Lost, idle_before(frames, index).filter(|idle| frame.is_break && *idle > STANDSTILL)),
        (Symptom::Lost, lengthened.filter(|by| *by > OVERSLEPT)),
        (Symptom::Hop, frame.is_hop().then(|| frame.error_size() as f32)),
        (Symptom::Hop, unseen_noise.map(f32::abs)),
        (Symptom::Hop, frame.revision.get().filter(|_| frame.is_revised()).map(f32::abs)),
        (Symptom::Uneven, lengthened.filter(|by| f64::from(*by) > UNEVEN.as_millis_f64())),
    ];
    let found = troubles.into_iter().filter_map(|(symptom, harm)| Some((symptom, harm?)));
    found.reduce(|one, other| (one.0.max(other.0), one.1.max(other.1)))
}

/// The time from the end of the last frame's CPU work to this frame's take.
fn idle_before(frames: &[Frame], index: usize) -> Option<f32> {
    let before = &frames[index.checked_sub(1)?];
    [before.end, before.submit, before.encoded].into_iter().find_map(|last| Some(-before.since(&frames[index], last)?))
}

/// One troubled frame.
struct Case<'a> {
    frames: &'a [Frame],
    index: usize,
    frame: &'a Frame,
    usual: &'a Usual,
    /// The cause of trouble just before, whose after-effect this may be.
    inherited: Option<Finding>,
    /// Set if the frame before was missed too: the cause for which that run of misses began, if it is known.
    origin: Option<Option<Finding>>,
}

impl Case<'_> {
    fn cause(&self, symptom: Symptom, harm: f32) -> Option<Finding> {
        let frame = self.frame;
        if frame.is_break && symptom == Symptom::Lost && harm > STANDSTILL {
            Some((Fault::Stopped, self.index))
        } else if frame.is_revised() && (frame.overrun.get().is_none() || frame.overrun.get() <= frame.revision.get()) {
            // The deadline moved with the prediction, so only an overrun beyond that is the frame's own.
            Some((Fault::Revised, self.index))
        } else if frame.is_throttled() {
            self.throttle().or(Some((Fault::Throttled, self.index)))
        } else if frame.skipped > 0 {
            self.gap(f32::from(frame.skipped) * frame.period.get()?)
                .or_else(|| is_missed(frame).then(|| self.miss()).flatten())
        } else if harm > OVERSLEPT && frame.step.get() > Some(harm) && self.gap(harm).is_some() {
            // Variable refresh has no skips, and a gap is only a long step.
            self.gap(harm)
        } else if is_missed(frame) {
            self.miss()
        } else if symptom == Symptom::Hop {
            self.hop(harm)
        } else if frame.pose_noise.get().is_some() && frame.error.is_some() && self.inherited.is_none() {
            // On a fixed refresh, a step that changes with no frame missed was planned.
            Some((Fault::CadenceFlaps, self.index))
        } else {
            self.inherited.or_else(|| self.spike(self.suspects(0), harm))
        }
    }

    fn suspects(&self, skip: usize) -> impl Iterator<Item = usize> {
        recent(self.frames, self.index, REACH).skip(skip)
    }

    /// A hop in a frame that was on time.
    fn hop(&self, harm: f32) -> Option<Finding> {
        let (frame, here) = (self.frame, |fault| Some((fault, self.index)));
        let last_shown = self.suspects(1).map(|at| &self.frames[at]).find(|before| before.shown.get().is_some());
        let pose_noise = frame.pose_noise.get().map_or(0.0, f32::abs);
        if last_shown.is_some_and(|before| is_missed(before) || before.is_revised()) {
            self.inherited
        } else if frame.posed_at_update {
            here(Fault::WallClock)
        } else if pose_noise < harm * ENOUGH {
            self.inherited.or_else(|| self.spike(self.suspects(0), harm))
        } else if frame.prediction_noise.get()?.abs() >= pose_noise * ENOUGH {
            self.inherited
                .filter(|(fault, _)| *fault == Fault::Revised)
                .or(here(Fault::NoisyPredictions).filter(|_| self.usual.is_noisy))
        } else {
            // A clock that filters its predictions also leaves them, after each jump in them.
            let mut recent = recent(self.frames, self.index, BLOCK).map(|at| &self.frames[at]);
            here(Fault::WallClock).filter(|_| !recent.any(|it| is_off_grid(it.prediction_noise.get())))
        }
    }

    fn miss(&self) -> Option<Finding> {
        let frame = self.frame;
        let is_early = |frame: &Frame| is_missed(frame) && frame.lateness().is_some_and(|late| late < 0.0);
        if is_early(frame) {
            return Some((Fault::ShownEarly, self.index));
        }
        if let Some(origin) = self.origin.filter(|_| frame.error.is_some() && !frame.is_hop()) {
            return origin.or_else(|| self.always_late());
        }
        let needed = self.usual.least_slack.zip(slack(frame)).map(|(least, slack)| least - slack);
        let known = frame.overrun.get().or(slack(frame).map(|slack| -slack)).filter(|short| *short > 0.0);
        match needed.or(known) {
            Some(short) if short > 0.0 => self.late_by(short),
            // It was ready in time. The next frame may have taken its refresh, or the last one kept it waiting.
            Some(_) if frame.shown.get().is_none() && self.frames.get(self.index + 1).is_some_and(is_early) => {
                Some((Fault::ShownEarly, self.index + 1))
            }
            Some(_) => self.inherited.filter(|_| frame.shown.get().is_some()),
            None => self.overload(self.suspects(0), frame.budget()? * FULL).or(self.inherited),
        }
    }

    /// The cause when frames are late one after another, with none on time to compare them with. Only usual costs count:
    /// the frames without a spike are late too.
    fn always_late(&self) -> Option<Finding> {
        let (usual, frame) = (self.usual.stages, self.frame);
        let (cpu, limit) = (usual.update + usual.encode, frame.budget()? * FULL);
        let slack = self.usual.lead? - (cpu + usual.wait() + usual.submit + usual.queue + usual.gpu);
        // An uneven update has no usual length to judge by.
        let is_tight = slack < frame.period.get()? * COMPOSITOR_SHARE && !self.usual.is_update_uneven;
        let fault = match frame.lateness()? {
            _ if usual.gpu > limit.max(cpu) => Fault::GpuLate,
            _ if cpu > limit => Fault::CpuLate,
            late if is_tight && usual.wait() >= (-slack).clamp(WAIT, late.max(WAIT)) => usual.wait_fault(),
            _ if is_tight => Fault::LateSubmit,
            _ => return None,
        };
        Some((fault, self.index))
    }

    /// The cause of a frame's being ready `short` milliseconds too late.
    fn late_by(&self, short: f32) -> Option<Finding> {
        let (frame, usual, own) = (self.frame, self.usual, Stages::of(self.frame));
        let here = |fault| Some((fault, self.index));
        let later = |usual: Option<f32>, own: Option<f32>| usual.zip(own).map_or(0.0, |(usual, own)| usual - own);
        let overslept = later(usual.wake_lead, wake_lead(frame)).min(own.wait());
        if overslept > OVERSLEPT {
            return here(Fault::Stopped);
        }
        if let Some(found) = self.spike([self.index].into_iter(), short.max(overslept / ENOUGH)) {
            return Some(found);
        }
        let noise = frame.prediction_noise.get().map_or(0.0, f32::abs);
        if usual.is_noisy && noise >= short * ENOUGH {
            return here(Fault::NoisyPredictions);
        }
        if overslept >= RISE.max(short * ENOUGH) {
            return here(own.wait_fault());
        }
        let taken_late = (later(usual.lead, frame.aim.get()) - usual.stages.wait()).max(0.0);
        let held_up = taken_late + own.queue - usual.stages.queue;
        let overload = || self.overload(self.suspects(0), frame.budget()? * FULL);
        if held_up >= WAIT.max(short * ENOUGH) {
            return self.spike(self.suspects(1), short).or(self.inherited).or_else(overload);
        }
        overload().or_else(|| {
            let waited = own.wait() >= WAIT.max(short);
            // With no wait to cut, the usual work does not fit between the take and the aim.
            let is_usual = (usual.least_slack.is_none() || short < RISE) && !usual.is_update_uneven;
            if waited {
                here(own.wait_fault())
            } else {
                self.inherited.or(here(Fault::LateSubmit).filter(|_| is_usual))
            }
        })
    }

    /// The cause of `lost` milliseconds before this frame in which no frame was started.
    fn gap(&self, lost: f32) -> Option<Finding> {
        let budget = self.frame.budget()?;
        let slept =
            idle_before(self.frames, self.index).is_some_and(|idle| idle - budget > OVERSLEPT.max(lost * ENOUGH));
        self.spike(self.suspects(1), lost)
            .or_else(|| self.overload(self.suspects(1), (budget * FULL).max(lost * ENOUGH)))
            .or(slept.then_some((Fault::Stopped, self.index)))
            .or(self.inherited)
    }

    /// The cost that makes the runtime throttle.
    fn throttle(&self) -> Option<Finding> {
        let shorter = self.frame.period.get()? * f32::from(self.frame.throttle - 1);
        let stopped = self.inherited.filter(|(fault, _)| *fault == Fault::Stopped);
        stopped.or_else(|| self.overload(recent(self.frames, self.index, THROTTLE_MEMORY), shorter * THROTTLE_HOLDS))
    }

    /// The stage of `suspects` that rose most, if it stands out and accounts for enough of `delay`.
    fn spike(&self, suspects: impl Iterator<Item = usize>, delay: f32) -> Option<Finding> {
        type Stage = fn(&Stages) -> f32;
        let stages: [(Fault, Stage); 4] = [
            (Fault::UnevenUpdate, |it| it.update),
            (Fault::CpuLate, |it| it.encode),
            (Fault::LateSubmit, |it| it.submit + it.present),
            (Fault::GpuLate, |it| it.gpu),
        ];
        let rises = suspects.flat_map(|index| {
            let own = Stages::of(&self.frames[index]);
            stages.into_iter().filter_map(move |(fault, stage)| {
                let usual = stage(&self.usual.stages);
                let rise = stage(&own) - usual;
                (rise >= RISE.max(usual * RISE_SHARE).max(delay * ENOUGH)).then_some((fault, index, rise))
            })
        });
        let (fault, index, rise) = rises.max_by(|one, other| one.2.total_cmp(&other.2))?;
        let culprit = &self.frames[index];
        let fits = culprit.cpu() < culprit.period.get().map(|period| period * FULL);
        let fault = match fault {
            Fault::GpuLate => fault,
            Fault::LateSubmit if Stages::of(culprit).present > OVERSLEPT => Fault::Stopped,
            _ if rise > STANDSTILL => Fault::Stopped,
            Fault::UnevenUpdate if !(self.usual.is_update_uneven && fits) => Fault::CpuLate,
            _ => fault,
        };
        Some((fault, index))
    }

    /// The busier processor among `suspects`, if it took over `limit` milliseconds.
    fn overload(&self, suspects: impl Iterator<Item = usize>, limit: f32) -> Option<Finding> {
        let gpu = |index: usize| self.frames[index].gpu.get().unwrap_or(0.0);
        let (index, cost) = most(suspects, |index| Some(gpu(index).max(self.frames[index].cpu().unwrap_or(0.0))))?;
        (cost > limit).then_some((if gpu(index) >= cost { Fault::GpuLate } else { Fault::CpuLate }, index))
    }
}
