//! Chooses the refreshes to a frame. It slows down at once, and speeds up by trials with exponential backoff.
//!
//! Trials are needed because a GPU with idle time lowers its clock, so its cost at half rate hides whether it would fit
//! the full rate.

use std::ops::RangeInclusive;

use super::{GPU_CLOCK_RESPONSE, Limits, SURGE, aim, limit};
use crate::pacer::backoff::Backoff;
use crate::pacer::load::{Estimate, LoadModel};
use crate::{Instant, Span};

/// The frames that were already in flight at a change. They still ran on the old GPU clock.
const IN_FLIGHT: u32 = 3;
/// After a change of cadence, the new cost is known this much later.
const SETTLING: Span = Span::from_millis(600);
/// A higher rate that lasts this long has passed its trial. If it ends later, the load has changed.
const PROVEN: Span = Span::from_secs(1);
/// Where the clock's effect could not be measured, it may hide this much: one or two of a GPU's frequency steps.
const HIDDEN_SLOWDOWN: f64 = 1.25;
/// A measured slowdown outside this range comes from a load that changed between the two measurements.
const SLOWDOWNS: RangeInclusive<f64> = 0.6..=1.6;
/// A cost that moves by less than this share has not moved: a few frames cannot tell more.
const UNCHANGED: f64 = 0.1;
/// A higher rate is tried when the load would be this far below the utilisation at which it was left.
const HYSTERESIS: f64 = 0.06;
/// The time at a cadence before each kind of trial, at first and at most.
const SHOULD_FIT_WAIT: Backoff = Backoff::new(SETTLING, Span::from_secs(30));
const MIGHT_FIT_WAIT: Backoff = Backoff::new(Span::from_secs(8), Span::from_secs(120));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trial {
    /// The load fits by what is known.
    ShouldFit,
    /// It fits only if a slower clock hides room.
    MightFit,
}

/// How far the GPU's clock has followed the last change of cadence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum GpuClock {
    Old { frames: u32 },
    Changing,
    New,
    Measured,
}

#[derive(Clone, Copy, Debug)]
struct Change {
    at: Instant,
    from: u32,
    trial: Option<Trial>,
    /// The GPU's cost on the old clock.
    cost_before: Span,
    clock: GpuClock,
}

#[derive(Clone, Debug)]
pub struct Cadence {
    refreshes: u32,
    change: Option<Change>,
    should_fit: Backoff,
    might_fit: Backoff,
    /// The GPU's cost at half rate, over its cost at the full rate.
    slowdown: f64,
    is_cpu_bound: bool,
}

impl Default for Cadence {
    fn default() -> Self {
        Self {
            refreshes: 1,
            change: None,
            should_fit: SHOULD_FIT_WAIT,
            might_fit: MIGHT_FIT_WAIT,
            slowdown: 1.0,
            is_cpu_bound: false,
        }
    }
}

impl Cadence {
    pub fn get(&self) -> u32 {
        self.refreshes
    }

    pub fn is_cpu_bound(&self) -> bool {
        self.is_cpu_bound
    }

    pub fn is_settling(&self, now: Instant) -> bool {
        self.change.is_some_and(|change| now - change.at < SETTLING)
    }

    pub fn is_on_trial(&self, now: Instant) -> bool {
        self.is_settling(now) && self.change.is_some_and(|change| change.trial.is_some())
    }

    pub fn confine(&mut self, allowed: &RangeInclusive<u32>, now: Instant) {
        let refreshes = self.refreshes.clamp(*allowed.start(), *allowed.end());
        if refreshes != self.refreshes {
            self.set(refreshes, None, Span::ZERO, now);
        }
    }

    pub fn review(&mut self, load: &mut LoadModel, limits: &Limits, pixels: f64, is_opening: bool, now: Instant) {
        self.follow_gpu_clock(&mut load.gpu, now);
        let for_cpu = needed_by_thread(load, limits.period);
        let needed = needed_by_gpu(load, limits, pixels).max(for_cpu);
        let needed = needed.clamp(*limits.cadences.start(), *limits.cadences.end());
        self.is_cpu_bound = for_cpu > 1 && for_cpu >= self.refreshes;
        if needed > self.refreshes {
            if for_cpu > self.refreshes || !self.awaits_faster_clock(&load.gpu) {
                self.slow_down(needed, load, now);
            }
        } else if needed < self.refreshes && is_opening && gpu_fits(load, limits, needed, 1.0) {
            self.set(needed, None, Span::ZERO, now);
        } else if let Some(trial) = self.due_trial(load, limits, now) {
            self.set(self.refreshes - 1, Some(trial), load.gpu.usual(), now);
        }
    }

    /// The host has not let the present rate through, though the load fits it.
    pub fn accept(&mut self, refreshes: u32, now: Instant) {
        self.should_fit.doubt();
        self.should_fit.fail();
        self.might_fit.fail();
        self.set(refreshes, None, Span::ZERO, now);
    }

    fn slow_down(&mut self, refreshes: u32, load: &LoadModel, now: Instant) {
        let mut cost_before = load.gpu.expected();
        match self.change.filter(|change| now - change.at < PROVEN) {
            Some(change @ Change { trial: Some(failed), .. }) => {
                self.might_fit.fail();
                if failed == Trial::ShouldFit {
                    self.should_fit.fail();
                }
                // A trial that fails at once has measured the cost on both clocks.
                if self.refreshes == 1 && change.clock != GpuClock::Measured {
                    self.slowdown = slowdown(change.cost_before, std::mem::take(&mut cost_before));
                }
            }
            _ => (self.should_fit, self.might_fit) = (SHOULD_FIT_WAIT, MIGHT_FIT_WAIT),
        }
        self.set(refreshes, None, cost_before, now);
    }

    /// `cost_before` is zero where the change is not to be used to measure the clock's effect.
    fn set(&mut self, refreshes: u32, trial: Option<Trial>, cost_before: Span, now: Instant) {
        let from = std::mem::replace(&mut self.refreshes, refreshes);
        self.change = Some(Change { at: now, from, trial, cost_before, clock: GpuClock::Old { frames: 0 } });
    }

    fn follow_gpu_clock(&mut self, gpu: &mut Estimate, now: Instant) {
        let Some(change) = &mut self.change else { return };
        let measures_slowdown = change.from == 1 && change.cost_before > Span::ZERO;
        change.clock = match change.clock {
            GpuClock::Old { frames } if frames + 1 < IN_FLIGHT => GpuClock::Old { frames: frames + 1 },
            GpuClock::Old { .. } => {
                if measures_slowdown {
                    change.cost_before = gpu.expected();
                }
                GpuClock::Changing
            }
            GpuClock::Changing if now - change.at >= GPU_CLOCK_RESPONSE => {
                gpu.restart();
                GpuClock::New
            }
            GpuClock::New if now - change.at >= SETTLING => {
                if measures_slowdown {
                    self.slowdown = slowdown(gpu.expected(), change.cost_before);
                    // The cost stayed the same, so the clock is unlikely to hide room. Look for it less often.
                    if (self.slowdown - 1.0).abs() < UNCHANGED {
                        self.might_fit.doubt();
                    }
                }
                GpuClock::Measured
            }
            same => same,
        };
    }

    /// A trial gets time for the GPU's clock to rise, unless the cost has risen instead.
    fn awaits_faster_clock(&self, gpu: &Estimate) -> bool {
        self.change.is_some_and(|change| {
            let is_changing = matches!(change.clock, GpuClock::Old { .. } | GpuClock::Changing);
            change.trial.is_some() && is_changing && gpu.expected().ratio(change.cost_before) < 1.0 + UNCHANGED
        })
    }

    fn due_trial(&self, load: &LoadModel, limits: &Limits, now: Instant) -> Option<Trial> {
        let since = self.change?.at;
        let faster = self.refreshes.checked_sub(1).filter(|faster| limits.cadences.contains(faster))?;
        let thread_budget = (limits.period * faster.into()).mul_f64(limit(&load.cpu) - HYSTERESIS);
        if load.cpu.mean() + load.handover.mean() > thread_budget || (load.gpu.is_known() && !load.gpu.is_settled()) {
            return None;
        }
        // Between the lower rates the GPU idles either way, so its clock stays.
        let (known, hidden) = if faster == 1 { (self.slowdown, HIDDEN_SLOWDOWN) } else { (1.0, 1.0) };
        if self.should_fit.is_over(since, now) && gpu_fits(load, limits, faster, known) {
            return Some(Trial::ShouldFit);
        }
        (self.might_fit.is_over(since, now) && gpu_fits(load, limits, faster, hidden)).then_some(Trial::MightFit)
    }
}

/// The least that a mean can plausibly be. The rate is not lowered for a run of bad luck.
fn at_least(cost: &Estimate) -> Span {
    cost.mean() - cost.standard_error() * 2
}

fn needed_by_thread(load: &LoadModel, period: Span) -> u32 {
    let work = at_least(&load.cpu);
    // A present may also wait for the display or the GPU, which fills the interval by itself. So its time counts only
    // once the thread steadily takes longer than the interval.
    let with_handover = (work + at_least(&load.handover)).mul_f64((1.0 + SURGE).recip());
    let with_handover = if load.handover.is_settled() { with_handover } else { Span::ZERO };
    refreshes(work.mul_f64(limit(&load.cpu).recip()).max(with_handover), period)
}

/// Assumes the best that the floor could give, so that the rate falls only once pixels and levers have had their
/// chance.
fn needed_by_gpu(load: &LoadModel, limits: &Limits, pixels: f64) -> u32 {
    let at_floor = load.pixel_cost.best_scale(pixels, limits.floor) * limits.lever_relief;
    let sustained = at_least(&load.gpu).mul_f64(at_floor / limit(&load.gpu));
    let surge = load.gpu.expected().mul_f64(at_floor / (limit(&load.gpu) + SURGE.max(load.gpu.noise())));
    refreshes(sustained.max(surge), limits.period)
}

/// Whether the GPU would fit `cadence` at the floor, if it ran `slowdown` times as fast as now.
fn gpu_fits(load: &LoadModel, limits: &Limits, cadence: u32, slowdown: f64) -> bool {
    let at_floor = load.gpu.mean().mul_f64(load.pixel_cost.scale(limits.floor) / slowdown);
    let utilisation = aim(&load.gpu).midpoint(limit(&load.gpu) - HYSTERESIS);
    at_floor <= (limits.period * cadence.into()).mul_f64(utilisation)
}

fn slowdown(paced: Span, unpaced: Span) -> f64 {
    if unpaced > Span::ZERO { paced.ratio(unpaced).clamp(*SLOWDOWNS.start(), *SLOWDOWNS.end()) } else { 1.0 }
}

fn refreshes(cost: Span, period: Span) -> u32 {
    u32::try_from(cost.whole_above(period)).unwrap_or(u32::MAX).max(1)
}
