//! The counters of `XR_META_performance_metrics`. The specification defines neither their meaning nor their interval, so
//! the pacer takes them as hints.

use std::ptr;

use openxr::{self as xr, sys};
use steadyframe_core::{RuntimeMetrics, Span};

use crate::error::checked;

type Session = xr::Session<xr::Vulkan>;
type Flags = sys::PerformanceMetricsCounterFlagsMETA;

pub struct Counters {
    calls: xr::raw::PerformanceMetricsMETA,
    dropped_frames: xr::Path,
    compositor_gpu: xr::Path,
}

#[allow(unsafe_code)]
impl Counters {
    /// `None` if the runtime lacks the extension, or refuses to count.
    pub fn enable(session: &Session) -> Option<Self> {
        let instance = session.instance();
        let calls = instance.exts().meta_performance_metrics?;
        let state = sys::PerformanceMetricsStateMETA {
            ty: sys::PerformanceMetricsStateMETA::TYPE,
            next: ptr::null(),
            enabled: sys::TRUE,
        };
        // SAFETY: the extension is enabled, the session lives, and the state is whole.
        checked(unsafe { (calls.set_performance_metrics_state)(session.as_raw(), &state) }).ok()?;
        Some(Self {
            calls,
            dropped_frames: instance.string_to_path("/perfmetrics_meta/compositor/dropped_frame_count").ok()?,
            compositor_gpu: instance.string_to_path("/perfmetrics_meta/compositor/gpu_frametime").ok()?,
        })
    }

    pub fn read(&self, session: &Session) -> RuntimeMetrics {
        metrics(self.query(session, self.dropped_frames), self.query(session, self.compositor_gpu))
    }

    /// `None` for a counter that this runtime does not have.
    fn query(&self, session: &Session, path: xr::Path) -> Option<sys::PerformanceMetricsCounterMETA> {
        let mut counter = blank();
        // SAFETY: the extension is enabled, the session lives, and the counter is whole.
        checked(unsafe { (self.calls.query_performance_metrics_counter)(session.as_raw(), path, &mut counter) })
            .ok()?;
        Some(counter)
    }
}

fn blank() -> sys::PerformanceMetricsCounterMETA {
    sys::PerformanceMetricsCounterMETA {
        ty: sys::PerformanceMetricsCounterMETA::TYPE,
        next: ptr::null(),
        counter_flags: Flags::EMPTY,
        counter_unit: sys::PerformanceMetricsCounterUnitMETA::GENERIC,
        uint_value: 0,
        float_value: 0.0,
    }
}

fn metrics(
    dropped: Option<sys::PerformanceMetricsCounterMETA>,
    gpu: Option<sys::PerformanceMetricsCounterMETA>,
) -> RuntimeMetrics {
    let value = |counter: sys::PerformanceMetricsCounterMETA| {
        let float = counter.counter_flags.contains(Flags::FLOAT_VALUE_VALID).then_some(counter.float_value.into());
        float.or(counter.counter_flags.contains(Flags::UINT_VALUE_VALID).then_some(f64::from(counter.uint_value)))
    };
    let in_millis = gpu.filter(|gpu| gpu.counter_unit == sys::PerformanceMetricsCounterUnitMETA::MILLISECONDS);
    RuntimeMetrics {
        dropped_frames: dropped.and_then(value).map(|count| count as u64),
        compositor_gpu: in_millis.and_then(value).map(Span::from_millis_f64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_value_in_a_known_unit_is_read() {
        let count =
            sys::PerformanceMetricsCounterMETA { counter_flags: Flags::UINT_VALUE_VALID, uint_value: 7, ..blank() };
        let time = sys::PerformanceMetricsCounterMETA {
            counter_flags: Flags::FLOAT_VALUE_VALID,
            counter_unit: sys::PerformanceMetricsCounterUnitMETA::MILLISECONDS,
            float_value: 1.5,
            ..blank()
        };
        let read = RuntimeMetrics { dropped_frames: Some(7), compositor_gpu: Some(Span::from_micros(1500)) };
        assert_eq!(metrics(Some(count), Some(time)), read);
        assert_eq!(metrics(Some(blank()), Some(count)), RuntimeMetrics::default());
    }
}
