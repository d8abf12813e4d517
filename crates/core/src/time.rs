//! Instants and spans in whole nanoseconds. Arithmetic saturates, because a host's times are untrusted.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use std::time::Duration;

/// A point on a host's timeline. Its origin is the host's, so only differences have a meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(i64);

/// A signed length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(i64);

impl Instant {
    /// The timeline's origin.
    pub const ZERO: Self = Self(0);

    /// The instant that many nanoseconds after the origin.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since the origin.
    pub const fn as_nanos(self) -> i64 {
        self.0
    }
}

impl Span {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// The longest span, about 292 years.
    pub const MAX: Self = Self(i64::MAX);

    /// A span of whole nanoseconds.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// A span of whole microseconds.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros.saturating_mul(1_000))
    }

    /// A span of whole milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// A span of whole seconds.
    pub const fn from_secs(secs: i64) -> Self {
        Self(secs.saturating_mul(1_000_000_000))
    }

    /// The span nearest to `nanos`. Not-a-number gives zero.
    pub fn from_nanos_f64(nanos: f64) -> Self {
        Self((nanos + 0.5f64.copysign(nanos)) as i64)
    }

    /// The span nearest to `millis`. Not-a-number gives zero.
    pub fn from_millis_f64(millis: f64) -> Self {
        Self::from_nanos_f64(millis * 1e6)
    }

    /// The span nearest to `secs`. Not-a-number gives zero.
    pub fn from_secs_f64(secs: f64) -> Self {
        Self::from_nanos_f64(secs * 1e9)
    }

    /// One period of a rate. A rate of 0 gives [`Span::MAX`].
    pub fn from_hz(hz: f64) -> Self {
        Self::from_nanos_f64(1e9 / hz)
    }

    /// The length in nanoseconds.
    pub const fn as_nanos(self) -> i64 {
        self.0
    }

    /// The length in nanoseconds, for arithmetic.
    pub fn as_nanos_f64(self) -> f64 {
        self.0 as f64
    }

    /// The length in milliseconds.
    pub fn as_millis_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// The length in seconds.
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// The length in seconds, for a frame's delta. Past a few minutes an `f32` is too coarse to pose with.
    pub fn as_secs_f32(self) -> f32 {
        self.as_secs_f64() as f32
    }

    /// The length without its sign.
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The span times a factor.
    pub fn mul_f64(self, factor: f64) -> Self {
        Self::from_nanos_f64(self.0 as f64 * factor)
    }

    /// How many times `other` goes into this span.
    pub fn ratio(self, other: Self) -> f64 {
        self.0 as f64 / other.0 as f64
    }

    /// The nearest whole number of periods.
    pub fn whole(self, period: Self) -> i64 {
        Self::from_nanos_f64(self.ratio(period)).0
    }

    /// The fewest whole periods that cover the span. Zero for a span that is not positive.
    pub fn whole_above(self, period: Self) -> i64 {
        if self.0 > 0 { (self.0 - 1).checked_div(period.0).map_or(0, |whole| whole + 1) } else { 0 }
    }

    /// What is left after whole cycles, from zero up to `cycle`. Zero where `cycle` is not positive.
    pub const fn wrapped(self, cycle: Self) -> Self {
        if cycle.0 > 0 { Self(self.0.rem_euclid(cycle.0)) } else { Self::ZERO }
    }

    /// The span as a [`Duration`], or none of it if it is negative.
    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(self.0.max(0).unsigned_abs())
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(i64::try_from(duration.as_nanos()).unwrap_or(i64::MAX))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(2);
        if self.abs() < Self::from_secs(1) {
            write!(f, "{:.digits$} ms", self.as_millis_f64())
        } else {
            write!(f, "{:.digits$} s", self.as_secs_f64())
        }
    }
}

macro_rules! saturating {
    ($($left:ident $op:ident::$method:ident $right:ident = $out:ident by $saturating:ident;)*) => {$(
        impl $op<$right> for $left {
            type Output = $out;
            #[inline]
            fn $method(self, other: $right) -> $out {
                $out(self.0.$saturating(other.0))
            }
        }
    )*};
}

saturating! {
    Instant Add::add Span = Instant by saturating_add;
    Instant Sub::sub Span = Instant by saturating_sub;
    Instant Sub::sub Instant = Span by saturating_sub;
    Span Add::add Span = Span by saturating_add;
    Span Sub::sub Span = Span by saturating_sub;
}

impl AddAssign<Span> for Instant {
    fn add_assign(&mut self, other: Span) {
        *self = *self + other;
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Span) {
        *self = *self + other;
    }
}

impl SubAssign for Span {
    fn sub_assign(&mut self, other: Span) {
        *self = *self - other;
    }
}

impl Neg for Span {
    type Output = Span;
    fn neg(self) -> Span {
        Span(self.0.saturating_neg())
    }
}

impl Mul<i64> for Span {
    type Output = Span;
    fn mul(self, times: i64) -> Span {
        Span(self.0.saturating_mul(times))
    }
}

/// Dividing by zero gives zero, so that the mean of nothing cannot panic.
impl Div<i64> for Span {
    type Output = Span;
    fn div(self, parts: i64) -> Span {
        Span(self.0.checked_div(parts).unwrap_or(0))
    }
}

impl Sum for Span {
    fn sum<I: Iterator<Item = Span>>(spans: I) -> Span {
        spans.fold(Span::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_saturate() {
        let (first, last) = (Instant::from_nanos(i64::MIN), Instant::from_nanos(i64::MAX));
        assert_eq!(last - first, Span::MAX);
        assert_eq!(last + Span::MAX * 3, last);
        assert_eq!((first - last).abs(), Span::MAX);
        assert_eq!(Span::from_hz(0.0), Span::MAX);
        assert_eq!(Span::from_secs_f64(f64::NAN), Span::ZERO);
    }

    #[test]
    fn floats_round_to_the_nearest_nanosecond() {
        assert_eq!(Span::from_hz(60.0).as_nanos(), 16_666_667);
        assert_eq!(Span::from_nanos_f64(-1.6).as_nanos(), -2);
        assert_eq!(Span::from_millis(29).whole(Span::from_millis(10)), 3);
    }

    #[test]
    fn a_negative_span_wraps_into_the_cycle() {
        assert_eq!(Span::from_millis(-3).wrapped(Span::from_millis(10)), Span::from_millis(7));
    }
}
