//! Blame for a capture, which has presents and no predictions.
//!
//! A frame is late if its step is longer than those around it. The time between two presents includes any wait for the
//! GPU, so it counts against the CPU only where the file shows that the GPU was not the hold-up.

use steadyframe_core::{HOP, UNEVEN};

use super::{BLOCK, Blame, ENOUGH, FULL, Finding, REACH, STANDSTILL, Symptom, most, neighbours, recent};
use crate::rank::{median, percentile};
use crate::recording::{Frame, Stream};
use crate::report::Fault;

/// A step that is longer than usual by this share is a lost refresh. At a third of the rate, one makes 0.33.
const LOST_SHARE: f32 = 0.3;
/// And by this many milliseconds, a refresh at 165 Hz. An uncapped game's steps vary by less all the time.
const LOST_MS: f32 = 6.0;
/// A faster display's refresh is shorter than that. There a lost one makes a step this many times the usual: 2, less
/// the jitter of a present.
const DOUBLED: f32 = 1.7;
/// Its delay must also be this many times the steps' ordinary spread, which an uncapped game's noise does not reach.
const BEYOND_NOISE: f32 = 8.0;
/// A program's rate is constant if [`LOCKED_SHARE`] of its frame times lie within this share of their median.
const CONSTANT: f32 = 0.1;
/// A rate fits the display if it is within this share of a whole multiple. 59 frames on 60 Hz are 1.7% off.
const FITS: f32 = 0.01;
/// Whole refreshes make steps of two lengths, so at least this share of them equal the median.
const COMMON_STEPS: f64 = 0.4;
/// A program that waits for its GPU looks as busy on the CPU, so the GPU is blamed from this share of the CPU's rise.
const GPU_FIRST: f32 = 0.85;
/// A GPU that is busy for this share of the time sets the frame rate.
const SATURATED: f32 = 0.9;
/// Steps are locked to the display if this share of them lie within [`LOCKED_MS`] of their median.
const LOCKED_SHARE: f32 = 0.9;
const LOCKED_MS: f32 = 0.5;
/// A frame that is shown within this many milliseconds of the GPU's end did not wait for a refresh.
const AT_ONCE: f32 = 2.0;
/// A frame needs as long before its refresh as this percentile of the others had.
const LEAST_WAIT: f64 = 0.05;

/// When the GPU ended the program's frame before, from this frame's start.
fn gpu_free(frames: &[Frame], index: usize) -> Option<f32> {
    let before = &frames[recent(frames, index, 1).nth(1)?];
    before.since(&frames[index], before.gpu_end)
}

/// From the GPU's end of the frame before to this frame's present. If negative, this frame queued behind that one.
pub fn gpu_idle(frames: &[Frame], index: usize) -> Option<f32> {
    Some(frames[index].submit.get()? - gpu_free(frames, index)?)
}

/// The GPU's time. If the file has none, the part that is certain: from when the GPU was free and had the present.
pub fn gpu_time(frames: &[Frame], index: usize) -> Option<f32> {
    let frame = &frames[index];
    frame.gpu.get().or_else(|| Some(frame.gpu_end.get()? - frame.submit.get()?.max(gpu_free(frames, index)?)))
}

/// From the GPU's end to the display.
fn display_wait(frame: &Frame) -> Option<f32> {
    Some(frame.shown.get()? - frame.gpu_end.get()?)
}

/// The medians around a block.
struct Usual {
    step: f32,
    /// [`LOCKED_SHARE`] of the steps lie this near to it.
    spread: f32,
    cpu: Option<f32>,
    gpu: Option<f32>,
    gpu_idle: Option<f32>,
    least_wait: Option<f32>,
    /// The GPU sets the rate, and the display does not.
    is_gpu_bound: bool,
    /// Frames are made at a constant rate that does not divide the refresh rate, and the GPU does not set it.
    is_rate_mismatched: bool,
}

impl Usual {
    fn of(frames: &[Frame], block: usize) -> Option<Self> {
        let range = neighbours(frames, block);
        let near = &frames[range.clone()];
        let usual = |of: fn(&Frame) -> Option<f32>| median(near.iter().filter_map(of));
        let step = usual(|frame| frame.step.get())?;
        let gpu_idle = median(range.clone().filter_map(|index| gpu_idle(frames, index)));
        let deviation = |share| percentile(near.iter().filter_map(|it| Some((it.step.get()? - step).abs())), share);
        let spread = deviation(LOCKED_SHARE.into())?;
        // With vsync, frames queue behind the display and look as if they queued behind the GPU.
        let is_locked = spread < LOCKED_MS && usual(display_wait).is_none_or(|wait| wait > AT_ONCE);
        let own: Vec<_> = near.iter().filter(|frame| !frame.generated).map(|frame| frame.time).collect();
        let interval = median(own.windows(REACH + 1).map(|run| (run[REACH] - run[0]) as f32 / REACH as f32));
        let is_busy = match usual(|frame| frame.gpu.get()).zip(interval) {
            Some((gpu, interval)) => gpu >= interval * SATURATED,
            None => {
                let load = usual(|frame| Some(f32::from(frame.gpu_load?) / 100.0));
                gpu_idle.is_some_and(|idle| idle < 0.0) || load >= Some(SATURATED)
            }
        };
        let is_mismatched = |interval: f32| {
            let off = own.windows(2).map(|pair| ((pair[1] - pair[0]) as f32 - interval).abs());
            let multiple = interval.max(step) / interval.min(step);
            (multiple / multiple.round() - 1.0).abs() > FITS
                && deviation(COMMON_STEPS) < Some(LOCKED_MS / 2.0)
                && percentile(off, LOCKED_SHARE.into()).is_some_and(|off| off < interval * CONSTANT)
        };
        let has_shown_times = near.iter().any(|frame| frame.shown.get().is_some());
        Some(Self {
            step,
            spread,
            cpu: usual(Frame::cpu),
            gpu: median(range.filter_map(|index| gpu_time(frames, index))),
            gpu_idle,
            least_wait: percentile(near.iter().filter_map(display_wait), LEAST_WAIT),
            is_gpu_bound: is_busy && !is_locked && has_shown_times,
            is_rate_mismatched: !is_busy && has_shown_times && interval.is_some_and(is_mismatched),
        })
    }

    fn is_long(&self, step: f32) -> bool {
        let late = step - self.step;
        late > LOST_MS.max(self.step * LOST_SHARE) || (step > self.step * DOUBLED && late > self.spread * BEYOND_NOISE)
    }
}

pub fn blame(stream: &Stream) -> Vec<Blame> {
    let frames = &stream.frames;
    let [hop, uneven] = [HOP, UNEVEN].map(|span| span.as_millis_f64() as f32);
    let (mut blames, mut usual) = (Vec::new(), (usize::MAX, None));
    let (mut last_step, mut last_late) = (None, None::<Blame>);
    for (index, frame) in frames.iter().enumerate() {
        let Some(step) = frame.step.get() else { continue };
        let before = last_step.replace(step).unwrap_or(step);
        let after = frames[index + 1..].iter().take(REACH * 2).find_map(|next| next.step.get()).unwrap_or(step);
        // A new rate that lasts counts at its ends only.
        let stands_out = step - before.min(after) > uneven;
        if !stands_out && !frame.is_hop() {
            continue;
        }
        if usual.0 != index / BLOCK {
            usual = (index / BLOCK, Usual::of(frames, index / BLOCK));
        }
        let Some(usual) = &usual.1 else { continue };
        let (late, error) = (step - usual.step, frame.error_size() as f32);
        let symptom = match frame.is_hop() {
            _ if stands_out && usual.is_long(step) => Symptom::Lost,
            true => Symptom::Hop,
            false if step - before > uneven => Symptom::Uneven,
            false => continue,
        };
        let harm = if symptom == Symptom::Uneven { late.max(step - before) } else { late.max(error) };
        let case = Case { frames, index, usual };
        let is_late = late > hop && late >= harm * ENOUGH;
        let (fault, culprit) = if is_late {
            case.rate_mismatch(late).or_else(|| case.late_by(late))
        } else {
            // After a late frame the animation catches up. That is the same trouble, and no second one.
            // The queue hid part of the delay, and takes some frames to fill again.
            let follows = |late: &Blame| {
                let most = late.harm / ENOUGH + usual.step * REACH as f32;
                harm <= most && recent(frames, index, REACH * 2).last() <= Some(late.frame)
            };
            let is_even = late.abs().max((before - usual.step).abs()) < error * ENOUGH;
            let inherited = last_late.filter(follows).map(|late| (late.fault, late.culprit));
            let wall_clock = (stream.has_animation_time && is_even).then_some((Fault::WallClock, index));
            inherited.or(case.gpu_bound(harm)).or_else(|| case.rate_mismatch(harm)).or(wall_clock)
        }
        .unwrap_or((Fault::Unexplained, index));
        let blame = Blame { frame: index, symptom, fault, culprit, harm };
        last_late = is_late.then_some(blame).or(last_late);
        blames.push(blame);
    }
    blames
}

/// One troubled frame.
struct Case<'a> {
    frames: &'a [Frame],
    index: usize,
    usual: &'a Usual,
}

impl Case<'_> {
    fn suspects(&self) -> impl Iterator<Item = usize> {
        recent(self.frames, self.index, REACH)
    }

    /// While the GPU sets the rate, each change in its time and in the queue before it is seen. That explains a hop of
    /// up to a frame, and no longer hitch.
    fn gpu_bound(&self, harm: f32) -> Option<Finding> {
        (self.usual.is_gpu_bound && harm <= self.usual.step.max(LOST_MS) / FULL).then_some((Fault::GpuLate, self.index))
    }

    /// A constant rate that beats against the display's explains up to one step of harm, if no cost rose.
    fn rate_mismatch(&self, harm: f32) -> Option<Finding> {
        let (frames, usual) = (self.frames, self.usual);
        let rose = |cost: Option<f32>, usual: Option<f32>| {
            cost.zip(usual).is_some_and(|(cost, usual)| cost - usual >= harm * ENOUGH)
        };
        let is_usual = |at: usize| !rose(frames[at].cpu(), usual.cpu) && !rose(gpu_time(frames, at), usual.gpu);
        let explains = usual.is_rate_mismatched && harm <= usual.step / FULL && self.suspects().all(is_usual);
        explains.then_some((Fault::RateMismatch, self.index))
    }

    /// The cause of a step that was `late` milliseconds longer than usual.
    fn late_by(&self, late: f32) -> Option<Finding> {
        let (frames, usual) = (self.frames, self.usual);
        let frame = &frames[self.index];
        if usual.least_wait.zip(display_wait(frame)).is_some_and(|(least, wait)| wait - late >= least - LOCKED_MS) {
            // It was ready in time for the refresh that it missed.
            return self.gpu_bound(late).filter(|_| late < LOST_MS);
        }
        let rise = |value: &dyn Fn(usize) -> Option<f32>, usual: Option<f32>| {
            most(self.suspects(), |index| Some(value(index)? - usual?))
        };
        let is_enough = |(_, rise): &(usize, f32)| *rise >= late * ENOUGH;
        let gpu = rise(&|index| gpu_time(frames, index), usual.gpu).filter(is_enough);
        let is_gpu_timed = self.suspects().any(|index| frames[index].gpu.get().is_some());
        let gpu_waited = rise(&|index| Some(gpu_idle(frames, index)?.max(0.0)), usual.gpu_idle.map(|it| it.max(0.0)));
        // An untimed GPU may already have been at work on this frame, so a busy one keeps the blame for a short delay.
        let clears_gpu =
            is_gpu_timed || (gpu_waited.is_some_and(|it| is_enough(&it)) && self.gpu_bound(late).is_none());
        let cpu = rise(&|index| frames[index].cpu(), usual.cpu).filter(|cpu| is_enough(cpu) && clears_gpu);
        let over = |cost: fn(&Frame) -> Option<f32>, limit: f32| {
            most(self.suspects(), |index| cost(&frames[index])).filter(|(_, cost)| *cost > limit)
        };
        // A GPU that overfills the usual step loses a refresh now and then with no rise, and the CPU waits for it.
        let overloaded = over(|frame| frame.gpu.get(), usual.step.max(late) * FULL);
        let gpu = gpu.filter(|(_, gpu)| cpu.is_none_or(|(_, cpu)| *gpu >= cpu * GPU_FIRST)).or(overloaded);
        // A program that sleeps to hold its rate fills each step with CPU time, so only more than that is evidence.
        let cpu = cpu.or_else(|| {
            let limit = (usual.step / FULL).max(late * ENOUGH);
            over(Frame::cpu, limit).filter(|_| clears_gpu && !usual.is_gpu_bound)
        });
        match (gpu, cpu) {
            (Some((index, _)), _) => Some((Fault::GpuLate, index)),
            _ if late > STANDSTILL => Some((Fault::Stopped, self.index)),
            (_, Some((index, _))) => Some((Fault::CpuLate, index)),
            _ => self.gpu_bound(late),
        }
    }
}
