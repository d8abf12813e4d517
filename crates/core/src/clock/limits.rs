//! The refresh periods that a display can have.

use crate::Span;

/// Displays run at 24 to 500 Hz. This is 515 Hz, which leaves 3% for jitter.
pub const SHORTEST_PERIOD: Span = Span::from_micros(1_940);
/// 23 Hz, which is what Windows declares for 23.976 Hz.
pub const LONGEST_PERIOD: Span = Span::from_micros(43_500);
/// Two periods within this share of each other are one rate. The closest common rates, 120 and 125 Hz, are 4% apart.
pub const SAME_RATE: f64 = 0.02;
/// The most refreshes to a frame that a runtime is believed to throttle to.
const LONGEST_CADENCE: i64 = 8;

/// Whether a display can have this refresh period.
pub fn is_period(span: Span) -> bool {
    (SHORTEST_PERIOD..=LONGEST_PERIOD).contains(&span)
}

/// Whether a runtime can mean this as the time between an app's frames.
pub fn is_frame_interval(span: Span) -> bool {
    (SHORTEST_PERIOD..=LONGEST_PERIOD * LONGEST_CADENCE).contains(&span)
}

/// How many periods make up `span`, if that is a whole number.
pub fn whole_multiple(span: Span, period: Span) -> Option<u32> {
    let whole = span.whole(period);
    u32::try_from(whole).ok().filter(|_| whole >= 1 && is_same_rate(span / whole, period))
}

pub fn is_same_rate(one: Span, other: Span) -> bool {
    (one.ratio(other) - 1.0).abs() <= SAME_RATE
}
