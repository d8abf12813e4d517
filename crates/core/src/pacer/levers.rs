//! Levers: settings of the app's own that the pacer turns down, as it does the pixels, to hold the frame rate.
//!
//! All levers move together, each by the same part of its range. It is a rate-limited controller with feed-forward: the
//! load model is told what a move should save, so that the frames still in flight do not cause a second move.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use crate::Span;

/// The GPU's time is taken to go with this power of the share. A lever that saves less only takes longer to settle. One
/// that saved over twice as much would oscillate.
const ELASTICITY: f64 = 0.8;
/// The fastest fall and rise, in e-folds a second. Halving takes 70 ms, which the eye still sees as a fade; doubling
/// takes a second, since faster is seen as pumping.
const FALL: f64 = 10.0;
const RISE: f64 = 0.7;
/// The cost may be this far above and below its aim before the levers move. In a narrower band, noise moves them.
const BAND_ABOVE: f64 = 0.02;
const BAND_BELOW: f64 = 0.06;
/// The pixels give up this part of their range while the levers give up all of theirs. The rest is left for a sudden
/// load, which pixels answer at once.
const PIXELS_PART: f64 = 0.6;
/// Levers aim for this share of the GPU's budget. The loads that have one tend to swell, and need room to start doing so.
const AIM: f64 = 0.92;
/// Averages lag a swelling load, so the levers lead it by its trend, up to this factor.
const MOST_LEAD: f64 = 1.3;
/// The lowest [`Lever::least`].
const LOWEST: f32 = 0.01;

/// A share of some GPU work that the pacer may lower, such as the count of particles or the steps of a ray march.
///
/// Give it to [`Pacer::add_lever`](crate::Pacer::add_lever), and read [`share`](Self::share) in each frame. That work
/// should cost about in proportion to it. The share moves smoothly, so whatever is a continuous function of it does not
/// pop. Clones are the same lever, and dropping the last removes it.
#[derive(Clone, Debug)]
pub struct Lever(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    least: AtomicU32,
    share: AtomicU32,
}

impl Lever {
    /// One whose share may fall from 1 to `least`, which is 0.01 or more.
    pub fn new(least: f32) -> Self {
        let lever = Self(Arc::new(Shared { least: AtomicU32::default(), share: 1f32.to_bits().into() }));
        lever.set_least(least);
        lever
    }

    /// The share of the work to do in this frame.
    pub fn share(&self) -> f32 {
        f32::from_bits(self.0.share.load(Ordering::Relaxed)).max(self.least())
    }

    /// The lowest share.
    pub fn least(&self) -> f32 {
        f32::from_bits(self.0.least.load(Ordering::Relaxed))
    }

    /// Changes the lowest share. Set it to 1 while there is no such work, so that the pacer does not count on it.
    pub fn set_least(&self, least: f32) {
        let least = if least.is_nan() { 1.0 } else { least.clamp(LOWEST, 1.0) };
        self.0.least.store(least.to_bits(), Ordering::Relaxed);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Levers {
    all: Vec<Weak<Shared>>,
    /// The e-folds by which the lever with the widest range can fall.
    range: f64,
    /// Those by which it has fallen.
    depth: f64,
}

impl Levers {
    pub fn add(&mut self, lever: &Lever) {
        self.all.push(Arc::downgrade(&lever.0));
    }

    /// Follows the levers' limits, and gives each its share for the next frame.
    pub fn publish(&mut self) {
        self.all.retain(|lever| lever.strong_count() > 0);
        let levers = || self.all.iter().filter_map(Weak::upgrade).map(Lever);
        self.range = levers().map(|lever| -f64::from(lever.least()).ln()).fold(0.0, f64::max);
        self.depth = self.depth.min(self.range);
        for lever in levers() {
            lever.0.share.store(lever.least().powf(self.pull() as f32).to_bits(), Ordering::Relaxed);
        }
    }

    /// The share of the lever that has fallen farthest.
    pub fn share(&self) -> f64 {
        (-self.depth).exp()
    }

    /// The GPU's time now, over its time when [`share`](Self::share) was `earlier`.
    pub fn cost_since(&self, earlier: f64) -> f64 {
        (self.share() / earlier).powf(ELASTICITY)
    }

    /// The GPU's time with every lever at its least, over its time now.
    pub fn cost_at_least(&self) -> f64 {
        ((self.depth - self.range) * ELASTICITY).exp()
    }

    /// The share of the pixels that goes with the levers' position.
    pub fn matching_pixels(&self, floor: f64) -> f64 {
        floor.powf(PIXELS_PART * self.pull())
    }

    /// Moves for one frame of length `interval`. `load` is the GPU's time at the matching pixels, over its budget.
    /// `trend` is the fast average of that time over the slow one.
    pub fn review(&mut self, load: f64, trend: f64, interval: Span) {
        let load = load * trend.clamp(1.0, MOST_LEAD) / AIM;
        if !load.is_normal() {
            return;
        }
        let excess = load.ln() - load.ln().clamp(-BAND_BELOW, BAND_ABOVE);
        let seconds = interval.as_secs_f64().max(0.0);
        self.depth = (self.depth + (excess / ELASTICITY).clamp(-RISE * seconds, FALL * seconds)).clamp(0.0, self.range);
    }

    pub fn can_move(&self) -> bool {
        self.range > 0.0
    }

    /// From 0 at the full shares to 1 at the least.
    fn pull(&self) -> f64 {
        if self.can_move() { self.depth / self.range } else { 0.0 }
    }
}
