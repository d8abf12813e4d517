//! Learns how much of the GPU a runtime leaves to the app: multiplicative decrease on a lost frame, slow additive increase.

use crate::{Instant, RuntimeMetrics, Span};

/// A lost refresh cuts the share to this much of the utilisation at which it happened, and at most this often.
const DECREASE: f64 = 0.95;
const REST: Span = Span::from_millis(500);
/// Below this utilisation the GPU is not why a refresh was lost.
const LEAST_SHARE: f64 = 0.6;
/// The app and the compositor together leave the GPU idle this much. With less, a slow frame runs into the compositor's
/// next turn, and takes that much longer again.
const IDLE: f64 = 0.08;
/// What the share regains in a second. Finding the limit again costs a lost frame, so it takes about a minute.
const INCREASE: f64 = 0.001;
/// The runtime's counter may tell of a dropped frame this long after it.
const COUNTER_LAG: Span = Span::from_secs(1);
/// Each drop that our own times do not explain takes this share off the margin that the runtime is thought to leave.
const DISTRUST: f64 = 0.25;

#[derive(Clone, Debug)]
pub struct GpuShare {
    share: f64,
    trust_in_margin: f64,
    compositor: Span,
    utilisation: f64,
    dropped: Option<u64>,
    /// Until then, drops are explained by frames that we know to be late or left out.
    drops_expected_until: Instant,
    reviewed_at: Option<Instant>,
    rests_until: Instant,
}

impl Default for GpuShare {
    fn default() -> Self {
        Self {
            share: 1.0,
            trust_in_margin: 1.0,
            compositor: Span::ZERO,
            utilisation: 0.0,
            dropped: None,
            drops_expected_until: Instant::ZERO,
            reviewed_at: None,
            rests_until: Instant::ZERO,
        }
    }
}

impl GpuShare {
    pub fn get(&self, period: Span) -> f64 {
        let taken = if self.compositor > Span::ZERO { self.compositor.ratio(period) + IDLE } else { 0.0 };
        self.share.min(1.0 - taken).max(LEAST_SHARE)
    }

    /// The share of the runtime's assumed margin to count on.
    pub fn trust_in_margin(&self) -> f64 {
        self.trust_in_margin
    }

    /// Called for each frame. `is_lost` says that the runtime took a refresh away for no reason that we know.
    pub fn review(&mut self, now: Instant, is_lost: bool, utilisation: f64) {
        let elapsed = self.reviewed_at.replace(now).map_or(Span::ZERO, |before| (now - before).min(REST));
        let regained = INCREASE * elapsed.as_secs_f64().max(0.0);
        self.share = (self.share + regained).min(1.0);
        self.trust_in_margin = (self.trust_in_margin + regained).min(1.0);
        self.utilisation = utilisation;
        if is_lost {
            self.decrease(now);
        }
    }

    pub fn expect_drops(&mut self, now: Instant) {
        self.drops_expected_until = now + COUNTER_LAG;
    }

    /// The counters' meaning is the runtime's own, so only a rise counts, and a count that falls has been reset.
    pub fn read(&mut self, now: Instant, metrics: RuntimeMetrics) {
        self.compositor = metrics.compositor_gpu.unwrap_or_default().max(Span::ZERO);
        let before = std::mem::replace(&mut self.dropped, metrics.dropped_frames);
        if before.is_some() && metrics.dropped_frames > before && now >= self.drops_expected_until {
            self.trust_in_margin *= 1.0 - DISTRUST;
            self.decrease(now);
        }
    }

    fn decrease(&mut self, now: Instant) {
        if now >= self.rests_until && (LEAST_SHARE..1.0).contains(&self.utilisation) {
            self.share = self.share.min(self.utilisation * DECREASE);
            self.rests_until = now + REST;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Span = Span::from_millis(10);

    fn second(seconds: i64) -> Instant {
        Instant::ZERO + Span::from_secs(seconds)
    }

    fn dropped(count: u64) -> RuntimeMetrics {
        RuntimeMetrics { dropped_frames: Some(count), compositor_gpu: None }
    }

    #[test]
    fn a_lost_refresh_lowers_the_share_if_the_gpu_was_busy_and_it_comes_back_slowly() {
        let mut share = GpuShare::default();
        share.review(second(1), true, 0.3);
        assert_eq!(share.get(PERIOD), 1.0);
        share.review(second(2), true, 0.9);
        (0..1000).for_each(|frame| share.review(second(2) + PERIOD * frame, false, 0.85));
        assert!((0.86..0.87).contains(&share.get(PERIOD)), "{}", share.get(PERIOD));
    }

    #[test]
    fn only_drops_that_our_own_times_do_not_explain_count() {
        let mut share = GpuShare::default();
        share.read(second(1), dropped(40));
        share.expect_drops(second(2));
        share.read(second(2), dropped(41));
        share.read(second(4), dropped(0));
        assert_eq!(share.trust_in_margin(), 1.0);
        share.read(second(5), dropped(1));
        assert_eq!(share.trust_in_margin(), 0.75);
    }

    #[test]
    fn the_compositors_time_is_not_the_apps() {
        let mut share = GpuShare::default();
        share.read(second(1), RuntimeMetrics { dropped_frames: None, compositor_gpu: Some(Span::from_millis(2)) });
        assert!((share.get(PERIOD) - 0.72).abs() < 1e-9);
    }
}
