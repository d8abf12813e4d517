//! Turns a frame's raw timestamps into a report, and drops those that cannot be true.

use steadyframe_core::{GpuClock, GpuReport, Instant, Span};

/// What Metal writes for a sample that failed: `MTLCounterErrorValue`.
const ERROR_VALUE: u64 = u64::MAX;
/// How many times longer than the time from its submit to its end a frame may seem. A driver's tick length can be a few
/// percent off; a wrapped counter or a stamp from another frame is off by far more.
const LONGEST_BELIEVED: f64 = 1.25;

/// A pair of timestamps for the frame, then a pair for each named pass.
pub struct Stamps<'a> {
    names: &'a [&'static str],
    ticks: Vec<Option<u64>>,
}

impl<'a> Stamps<'a> {
    /// Keeps the values that were written in this frame, and notes all in `last_values`.
    ///
    /// Metal does not reset queries, so one that the GPU skipped reads as zero or as it did the last time.
    pub fn new(names: &'a [&'static str], values: impl Iterator<Item = u64>, last_values: &mut [u64]) -> Self {
        let check = |(value, last): (u64, &mut u64)| {
            let is_fresh = std::mem::replace(last, value) != value;
            (is_fresh && value != 0 && value != ERROR_VALUE).then_some(value)
        };
        Self { names, ticks: values.zip(last_values).map(check).collect() }
    }

    /// The report of a frame that was `submitted`, and was `seen` to be over. `None` if the stamps do not tell its length.
    pub fn report(&self, frame: u64, clock: &mut GpuClock, submitted: Instant, seen: Instant) -> Option<GpuReport> {
        let whole = |pair: &[Option<u64>; 2]| pair[0].zip(pair[1]).filter(|(from, to)| from <= to);
        let (of_frame, of_passes) = self.ticks.as_chunks().0.split_first()?;
        // Without the frame's own pair, a pass with no time would make the frame seem cheaper than it was.
        if whole(of_frame).is_none() && of_passes.iter().any(|pair| whole(pair).is_none()) {
            return None;
        }
        let pairs = || std::iter::once(of_frame).chain(of_passes).filter_map(whole);
        let first = pairs().map(|(from, _)| from).min()?;
        let length = clock.span(first, pairs().map(|(_, to)| to).max()?);
        if length < Span::ZERO || length > (seen - submitted).mul_f64(LONGEST_BELIEVED) {
            return None;
        }
        let start = clock.place(first, length, submitted, seen);
        let mut report = GpuReport { frame, start, end: start + length, ..Default::default() };
        for (&name, pair) in self.names.iter().zip(of_passes) {
            let Some(span) = whole(pair).map(|(from, to)| clock.span(from, to)) else { continue };
            if let Some((_, sum)) = report.passes.iter_mut().find(|(known, _)| *known == name) {
                *sum += span;
            } else if !report.passes.is_full() {
                report.passes.push((name, span));
            }
        }
        Some(report)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAST_USE: [u64; 6] = [900, 908, 900, 902, 902, 908];

    /// The frame's length and its passes' in milliseconds, from ticks of a millisecond. It was seen 20 ms after its submit.
    fn lengths(values: [u64; 6]) -> Option<(i64, Vec<i64>)> {
        let stamps = Stamps::new(&["shadows", "forward"], values.into_iter(), &mut LAST_USE.clone());
        let submitted = Instant::ZERO + Span::from_secs(1);
        let report = stamps.report(1, &mut GpuClock::new(1e6), submitted, submitted + Span::from_millis(20))?;
        let millis = |span: Span| span.whole(Span::from_millis(1));
        Some((millis(report.end - report.start), report.passes.iter().map(|(_, span)| millis(*span)).collect()))
    }

    #[test]
    fn sound_stamps_give_the_frame_and_each_pass() {
        assert_eq!(lengths([1000, 1009, 1001, 1003, 1003, 1008]), Some((9, vec![2, 5])));
    }

    #[test]
    fn without_its_own_stamps_a_frame_is_as_long_as_its_passes() {
        for [start, end] in [[0, 0], [ERROR_VALUE; 2], [900, 908], [900, 1009], [1000, ERROR_VALUE]] {
            assert_eq!(lengths([start, end, 1001, 1003, 1003, 1008]), Some((7, vec![2, 5])), "{start} to {end}");
        }
    }

    #[test]
    fn a_pass_with_a_stale_zero_error_or_backward_stamp_is_left_out() {
        for [from, to] in [[900, 1003], [1001, 902], [0, 1003], [1001, 0], [1001, ERROR_VALUE], [1003, 1001]] {
            assert_eq!(lengths([1000, 1009, from, to, 1003, 1008]), Some((9, vec![5])), "{from} to {to}");
            assert_eq!(lengths([0, 0, from, to, 1003, 1008]), None, "{from} to {to}");
        }
    }

    #[test]
    fn a_frame_with_no_believable_length_is_not_reported() {
        let longer_than_its_wait = [950, 1009, 1001, 1003, 1003, 1008];
        let overflowing = [1, ERROR_VALUE - 1, 1001, 1003, 1003, 1008];
        for values in [[0; 6], [ERROR_VALUE; 6], LAST_USE, longer_than_its_wait, overflowing] {
            assert_eq!(lengths(values), None, "{values:?}");
        }
    }
}
