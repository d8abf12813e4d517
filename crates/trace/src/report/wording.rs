//! Each verdict's title, evidence and advice.

use super::Fault;
use super::blame::{Blame, Stages, Symptom, gpu_idle, gpu_time};
use super::measures::Measures;
use super::patterns::Heat;
use crate::rank::{median, percentile};
use crate::recording::{Frame, Stream};

/// A stage is named for its rise if that is this many milliseconds. Below, nothing rose, and the longest is named.
const STAGE_RISE: f32 = 0.5;
/// A usual value is taken from about this many frames. More would not move its first decimal.
const SAMPLE: usize = 50_000;
/// CPU time of this many milliseconds in one frame may as well be a process that was not running.
const SUSPICIOUS_CPU: f32 = 100.0;
/// A host needs about this many frames to learn how long an app takes.
const START_UP: usize = 20;

/// What is known of one fault in one stream.
pub struct Case<'a> {
    pub stream: &'a Stream,
    pub measures: &'a Measures,
    pub blames: &'a [Blame],
    pub heat: Option<&'a Heat>,
    pub changes: usize,
    pub posed_at_update: usize,
    pub interval_s: Option<f64>,
}

pub struct Words {
    pub title: String,
    pub evidence: String,
    pub advice: String,
    pub pass: Option<String>,
}

fn words(title: impl Into<String>, evidence: impl Into<String>, advice: impl Into<String>) -> Words {
    Words { title: title.into(), evidence: evidence.into(), advice: advice.into(), pass: None }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b and c", or `None` for no parts.
pub fn listed(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let mut parts: Vec<_> = parts.into_iter().flatten().collect();
    let last = parts.pop()?;
    Some(if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) })
}

pub fn millis(value: Option<impl Into<f64>>) -> String {
    value.map_or("an unknown time".to_owned(), |value| format!("{:.1} ms", value.into()))
}

impl Case<'_> {
    pub fn words(&self, fault: Fault) -> Words {
        let mut words = match fault {
            Fault::WallClock => self.wall_clock(),
            Fault::GpuLate => self.gpu_late(),
            Fault::CpuLate => self.cpu_late(),
            Fault::Revised => self.revised(),
            Fault::Throttled => self.throttled(),
            Fault::Thermal => self.thermal(),
            Fault::CadenceFlaps => self.flaps(),
            Fault::LateSubmit => self.late_submit(),
            Fault::LateLatch => self.late_latch(),
            Fault::UnevenUpdate => self.uneven_update(),
            Fault::NoisyPredictions => self.noisy_predictions(),
            Fault::ShownEarly => self.shown_early(),
            Fault::Stopped => self.stopped(),
            Fault::RateMismatch => self.rate_mismatch(),
            Fault::WrongPoseTime => self.wrong_pose_time(),
            Fault::Unexplained => self.unexplained(),
        };
        // Wrong pose times harm every frame that the evidence counts, and not only the blamed ones.
        if fault != Fault::WrongPoseTime {
            words.evidence = format!("{} {}", words.evidence, self.harm());
        }
        if let Some(interval) = self.interval_s {
            words.title += &format!(", every {interval:.1} s");
            words.evidence += &format!(" The hitches come regularly, every {interval:.1} s.");
            words.advice += " Look for something that runs on a timer with that interval.";
        }
        words
    }

    fn harm(&self) -> String {
        let frames = || self.blames.iter().map(|blame| &self.stream.frames[blame.frame]);
        let some = |count: usize, noun| (count > 0).then(|| counted(count as u64, noun));
        let about = if self.stream.missed_is_estimate { "about " } else { "" };
        let missed = some(frames().filter(|frame| frame.missed == Some(true)).count(), "missed frame");
        let worst = frames().map(Frame::error_size).fold(0.0, f64::max);
        let hops = some(frames().filter(|frame| frame.is_hop()).count(), "hop");
        let long = self.blames.iter().filter(|blame| !self.stream.is_posed && blame.symptom == Symptom::Lost);
        let longest = frames().filter_map(|frame| frame.step.get()).fold(0.0, f32::max);
        let uneven = self.blames.iter().filter(|blame| blame.symptom == Symptom::Uneven);
        let parts = [
            missed.map(|missed| format!("{about}{missed}")),
            some(long.count(), "long step").map(|steps| format!("{steps} of up to {longest:.1} ms")),
            hops.map(|hops| format!("{hops} of up to {worst:.1} ms")),
            some(frames().map(|frame| usize::from(frame.skipped)).sum(), "skip"),
            some(uneven.count(), "uneven step"),
        ];
        match listed(parts) {
            Some(list) => format!("It cost {list}."),
            None if self.measures.hops.is_some() => "It caused no hop.".to_owned(),
            None => "The file does not show whether it caused hops.".to_owned(),
        }
    }

    /// The median over the frames in which the cause shows.
    fn blamed(&self, value: impl Fn(usize) -> Option<f32>) -> Option<f32> {
        median(self.blames.iter().filter_map(|blame| value(blame.culprit)))
    }

    fn blamed_frames(&self, value: impl Fn(&Frame) -> Option<f32>) -> Option<f32> {
        self.blamed(|index| value(&self.stream.frames[index]))
    }

    fn sample(&self) -> impl Iterator<Item = usize> {
        let count = self.stream.frames.len();
        (0..count).step_by(count.div_ceil(SAMPLE))
    }

    /// The median over all frames.
    fn usual(&self, value: impl Fn(usize) -> Option<f32>) -> Option<f32> {
        median(self.sample().filter_map(value))
    }

    /// The time that a blamed frame had.
    fn budget(&self) -> Option<f32> {
        // A throttle lengthens the interval because the cost did not fit in the app's own.
        let own = self.blamed_frames(|frame| Some(frame.period.get()? * f32::from(frame.cadence.max(1))));
        own.or(self.usual(|index| self.stream.frames[index].step.get()))
    }

    /// The stage that grew most in the late frames, and a sentence on it.
    fn stage<'s>(
        &self,
        stages: impl Iterator<Item = (&'s str, impl Fn(usize) -> Option<f32>)>,
    ) -> Option<(&'s str, String)> {
        // A pass that seldom runs usually takes no time.
        let measured = stages.filter_map(|(name, length)| {
            Some((name, self.blamed(&length)?, self.usual(|at| length(at).or(Some(0.0)))?))
        });
        let rank = |(_, late, usual): &(&str, f32, f32)| {
            if late - usual > STAGE_RISE { (1, late - usual) } else { (0, *late) }
        };
        let (name, late, usual) =
            measured.max_by(|a, b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)))?;
        Some((name, format!(" Of that, {name} took {late:.1} ms, against {usual:.1} ms.")))
    }

    fn cost(&self, unit: &str, cost: impl Fn(usize) -> Option<f32>, stage: Option<&(&str, String)>) -> String {
        let interval = if self.stream.is_posed { "A frame has" } else { "A usual step is" };
        format!(
            "The slow frames took {} on the {unit}, against {} for a usual frame.{} {interval} {}.",
            millis(self.blamed(&cost)),
            millis(self.usual(&cost)),
            stage.map_or("", |(_, sentence)| sentence),
            millis(self.budget()),
        )
    }

    fn gpu_late(&self) -> Words {
        let frames = &self.stream.frames;
        let passes = self.stream.passes.iter();
        let stage = self.stage(passes.map(|(name, lengths)| (name.as_str(), |index: usize| lengths[index].get())));
        let pass = stage.as_ref().map(|(name, _)| (*name).to_owned());
        let title =
            pass.as_ref().map_or("The GPU is late".into(), |pass| format!("The GPU is late, in the {pass} pass"));
        let advice = "Cut the GPU time of the slowest frames, or lower the resolution. If they cannot fit, cap the frame \
                      rate at one that the GPU can hold: a steady lower rate is smoother than missed frames.";
        if self.measures.gpu_ms.is_some() {
            return Words { pass, ..words(title, self.cost("GPU", |at| frames[at].gpu.get(), stage.as_ref()), advice) };
        }
        let idle: Vec<_> = self.sample().filter_map(|index| gpu_idle(frames, index)).collect();
        let queued = idle.iter().filter(|idle| **idle < 0.0).count() * 100 / idle.len().max(1);
        let signs = [
            (queued > 0).then(|| format!("{queued}% of the frames were presented with the GPU still on the last one")),
            self.blamed_frames(|frame| frame.gpu_load.map(f32::from))
                .map(|load| format!("the GPU was {load:.0}% busy")),
            self.blamed(|index| gpu_time(frames, index)).map(|time| {
                let usual = millis(self.usual(|index| gpu_time(frames, index)));
                format!("the slow frames took at least {time:.1} ms on the GPU, against {usual} for a usual frame")
            }),
        ];
        words(title, format!("The file has no GPU time, but {}.", listed(signs).unwrap_or_default()), advice)
    }

    fn cpu_late(&self) -> Words {
        let frames = &self.stream.frames;
        let length = |update: bool| {
            move |index: usize| {
                let frame = &frames[index];
                if update { frame.updated.get() } else { Some(frame.cpu()? - frame.updated.get()?) }
            }
        };
        let stage = self.stage([("update", length(true)), ("encode", length(false))].into_iter());
        let title =
            stage.as_ref().map_or("The CPU is late".into(), |(name, _)| format!("The CPU is late, in the {name}"));
        let mut evidence = self.cost("CPU", |index| frames[index].cpu(), stage.as_ref());
        if !self.stream.is_posed {
            evidence += " The GPU's work does not account for it. A capture counts a program's sleep as CPU time.";
        } else if self.blamed_frames(Frame::cpu) > Some(SUSPICIOUS_CPU) {
            evidence += " A process that is stopped during its frame looks the same.";
        }
        let advice =
            "Profile those frames, and move loading, shader compiles and other long work off the frame's thread.";
        let pixels = if self.measures.gpu_ms.is_some() { " Fewer pixels will not help." } else { "" };
        words(title, evidence, format!("{advice}{pixels}"))
    }

    fn stages(&self, stage: fn(&Stages) -> f32) -> f32 {
        self.blamed_frames(|frame| Some(stage(&Stages::of(frame)))).unwrap_or(0.0)
    }

    /// The blamed frames' costs, beside their time.
    fn costs(&self) -> String {
        let [cpu, gpu] = [Frame::cpu, |frame: &Frame| frame.gpu.get()].map(|cost| millis(self.blamed_frames(cost)));
        format!("They took {cpu} on the CPU and {gpu} on the GPU, and a frame has {}.", millis(self.budget()))
    }

    fn late_submit(&self) -> Words {
        let (wait, submit) = (self.stages(Stages::wait), self.stages(|it| it.submit + it.present));
        let lead = millis(self.blamed_frames(|frame| Some(frame.aim.get()? - frame.end.get().or(frame.submit.get())?)));
        let (why, advice) = if submit > wait.max(STAGE_RISE) {
            (
                format!(", after {submit:.1} ms in the submit and the present"),
                "Find what blocks the submit, such as an upload or a lock.",
            )
        } else if wait > STAGE_RISE {
            let advice = "Encode first and wait afterwards, or end the wait sooner. The GPU's work must end before the \
                          deadline, not start by it.";
            (format!(", after waiting {wait:.1} ms to encode"), advice)
        } else {
            (String::new(), "Start each frame earlier, or pose it for a later refresh.")
        };
        let evidence = format!("The late frames were submitted {lead} before their refresh{why}. {}", self.costs());
        words("Frames are submitted too late", evidence, advice)
    }

    fn late_latch(&self) -> Words {
        let evidence = format!(
            "The late frames were encoded in time, then waited {:.1} ms to read the head's pose (the latch). Without \
             that wait they would have been on time. {}",
            self.stages(Stages::wait),
            self.costs()
        );
        words(
            "The latch is too late",
            evidence,
            "Leave more margin after the latch, or turn the wait off: --wait never.",
        )
    }

    fn uneven_update(&self) -> Words {
        let frames = &self.stream.frames;
        let update = |index: usize| frames[index].cpu().map(|_| Stages::of(&frames[index]).update);
        let [short, long] = [0.05, 0.95].map(|share| millis(percentile(self.sample().filter_map(update), share)));
        let evidence = format!(
            "The update takes from {short} to {long}. In the late frames it took {}, against {} for a usual frame. \
             That fits in a frame's {}, but a frame is started just early enough for a usual update.",
            millis(self.blamed(update)),
            millis(self.usual(update)),
            millis(self.budget()),
        );
        let advice = "Spread the update's work evenly over frames, or use a pacer that keeps a margin for it.";
        words("The update's length is uneven", evidence, advice)
    }

    fn noisy_predictions(&self) -> Words {
        let noise = millis(self.blamed_frames(|frame| frame.prediction_noise.get().map(f32::abs)));
        let evidence =
            format!("The step from one predicted time to the next was typically {noise} off a whole refresh.");
        let advice = "Fit a grid of refreshes to the predictions, and pose for the nearest point on it.";
        words("The host's predictions are noisy", evidence, advice)
    }

    fn shown_early(&self) -> Words {
        let early = millis(self.blamed_frames(|frame| frame.lateness().map(f32::abs)));
        let evidence = format!("Frames were ready early, and were shown {early} before the time they were posed for.");
        let advice =
            "Delay the submit until the previous refresh has passed, or pose for the refresh that really shows them.";
        words("Frames are shown early", evidence, advice)
    }

    fn stopped(&self) -> Words {
        let frames = &self.stream.frames;
        let gaps = self
            .blames
            .iter()
            .filter_map(|it| Some(frames[it.frame].time - frames.get(it.frame.checked_sub(1)?)?.time));
        let longest = gaps.chain(self.blames.iter().map(|blame| f64::from(blame.harm))).fold(0.0, f64::max);
        let evidence = format!("It made no frame for up to {:.2} s, without reporting a pause.", longest / 1e3);
        let advice =
            "Look for a debugger, a suspend, swapping, a hidden window, or a blocking call such as loading a level.";
        words("The process stood still", evidence, advice)
    }

    fn rate_mismatch(&self) -> Words {
        let frames = &self.stream.frames;
        let interval = self.blamed(|index| {
            let before = frames[..index].iter().rfind(|frame| !frame.generated)?;
            Some((frames[index].time - before.time) as f32)
        });
        let evidence = format!(
            "The program makes a frame every {}, almost without change. That is not a whole number of refreshes, so \
             some frames stay on the display longer than others, or are never shown. A frame cap or the CPU sets this \
             rate. A capture cannot tell which, since it counts a cap's sleep as CPU time.",
            millis(interval)
        );
        let advice = "Cap the rate at the display's, or at a half or a third of it, or turn on variable refresh. If there \
                      is no cap and the rate is too low, cut the CPU's time for a frame.";
        words("The frame rate does not divide the refresh rate", evidence, advice)
    }

    fn wrong_pose_time(&self) -> Words {
        let wrong = self.stream.poses.unwrap_or_default().named().map(|(name, it)| {
            let count = it.frames - it.as_predicted;
            (count > 0).then(|| format!("for {name} in {count} of {} frames", it.frames))
        });
        let evidence = format!(
            "The program used a time other than the runtime's prediction {}.",
            listed(wrong).unwrap_or_default()
        );
        let advice = "Pass each frame's own predictedDisplayTime from xrWaitFrame to xrLocateViews, xrLocateSpace and \
                      xrEndFrame. The current time, or an earlier frame's prediction, makes poses lag.";
        words("Poses are not for the predicted display time", evidence, advice)
    }

    fn revised(&self) -> Words {
        let evidence = format!(
            "{} changed between the frame's start and its submit, typically by {}.",
            counted(self.measures.revisions.unwrap_or(0), "prediction"),
            millis(self.blamed_frames(|frame| frame.revision.get().map(f32::abs))),
        );
        let advice = "Keep the time from a frame's start to its submit short, and look for other load on the \
                      compositor. If it persists, send this trace to the runtime's vendor.";
        words("The host revises its predictions", evidence, advice)
    }

    fn flaps(&self) -> Words {
        let count = if self.changes > 0 { self.changes } else { self.blames.len() };
        let evidence =
            format!("The frame rate changed {}, and each change can be seen.", counted(count as u64, "time"));
        let advice = "Hold the lower rate until the higher one has been seen to fit, and try it less often after each \
                      failure. Or fix the rate, as with --pacing half.";
        words("The frame rate keeps changing", evidence, advice)
    }

    fn wall_clock(&self) -> Words {
        let evidence = match self.posed_at_update {
            _ if !self.stream.is_posed => {
                "Frames came at even steps, but their animation times did not. This holds if \
                 the program reads its clock when a frame starts, as PresentMon assumes unless it is told otherwise."
                    .to_owned()
            }
            0 => "The predicted times are even, and the posed times are not.".to_owned(),
            count => format!(
                "{count} of {} frames were posed for the instant of their update, and not for when they would be shown.",
                self.stream.frames.len()
            ),
        };
        let advice = "Pose everything for the instant at which the frame will be shown, and take its delta from that: \
                      FrameTime here, or the predicted display time in another engine.";
        words("Objects are posed by the wall clock", evidence, advice)
    }

    fn throttled(&self) -> Words {
        let of = |value: fn(&Frame) -> Option<f32>| {
            millis(median(self.blames.iter().filter_map(|blame| value(&self.stream.frames[blame.frame]))))
        };
        let evidence = format!(
            "For {} of {} frames it gave an interval of {}, on a display that refreshes every {}. Those frames took {} \
             on the CPU and {} on the GPU.",
            self.blames.len(),
            self.stream.frames.len(),
            of(Frame::budget),
            of(|frame| frame.period.get()),
            of(Frame::cpu),
            of(|frame| frame.gpu.get()),
        );
        let advice = if self.blames.iter().filter(|it| it.fault == Fault::Throttled).count() * 2 > self.blames.len() {
            "No cost in the file explains it. Look for a frame rate limit or forced reprojection in the runtime's settings."
        } else {
            "The runtime lowered the rate because of the cost named above. Cut that cost until it restores the rate."
        };
        words("The runtime throttles the app", evidence, advice)
    }

    fn thermal(&self) -> Words {
        let scaled = self.measures.pixels.is_some_and(|pixels| pixels.min < 1.0);
        let evidence = format!(
            "The GPU's time for a frame{} rose steadily from {} to {}, and stayed high.",
            if scaled { ", scaled to the full resolution," } else { "" },
            millis(self.heat.map(|heat| heat.first)),
            millis(self.heat.map(|heat| heat.last)),
        );
        let advice = "A scene that grows steadily heavier looks the same, so record a still one. If that slows too, start \
                      with a lighter load and check the device's cooling.";
        words("The GPU keeps slowing, as it does when it heats", evidence, advice)
    }

    fn unexplained(&self) -> Words {
        let (stream, measures) = (self.stream, self.measures);
        let is_starting = |blame: &Blame| {
            blame.frame < START_UP
                || stream.frames[blame.frame - START_UP..=blame.frame].iter().any(|it| it.starts_anew)
        };
        if stream.is_posed && self.blames.iter().all(is_starting) {
            let evidence = "No cost in the file explains it. It was just after the start or a pause, when a host has \
                            not yet timed the app.";
            return words("The first frames are late", evidence, "Hide them with a fade from black.");
        }
        let is_late = self.blames.iter().any(|blame| blame.symptom == Symptom::Lost);
        let title =
            format!("{}, and the file does not show why", if is_late { "Frames are late" } else { "Motion is uneven" });
        let lacks = [
            measures.cpu_ms.is_none().then(|| "CPU times".to_owned()),
            measures.gpu_ms.is_none().then(|| "GPU times".to_owned()),
            (!stream.is_posed && !stream.has_animation_time).then(|| "animation times".to_owned()),
            measures.frames.shown.is_none().then(|| "shown times".to_owned()),
        ];
        let mut evidence = match measures.cpu_ms.or(measures.gpu_ms) {
            Some(_) => "No cost in the file rose by enough to explain it.".to_owned(),
            None => "Frame times alone cannot show a cause.".to_owned(),
        };
        if let Some(load) = self.blamed_frames(|frame| frame.gpu_load.map(f32::from)) {
            evidence += &format!(" The GPU was {load:.0}% busy, as a mean over many frames.");
        }
        let dropped = measures.frames.dropped.map(|dropped| dropped * 100 / measures.frames.taken);
        if let Some(percent) = dropped.filter(|percent| *percent > 0 && !stream.is_posed) {
            evidence +=
                &format!(" {percent}% of the frames were never shown, as when a game is faster than its display.");
        }
        let outside = "other programs, the compositor, power saving, or a thread that wakes late";
        let advice = match listed(lacks) {
            None => format!("Use a system profiler to look at {outside}."),
            Some(lacks) if stream.is_posed => {
                format!("Record again with {lacks}. If that shows nothing, look at {outside}.")
            }
            Some(lacks) => format!(
                "Capture again with {lacks}: PresentMon 2 has them on Windows, and steadyframe's own traces anywhere. \
                 If that shows nothing, look at {outside}."
            ),
        };
        words(title, evidence, advice)
    }
}
