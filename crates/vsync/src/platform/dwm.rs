//! The refreshes of Windows' compositor.
//!
//! It keeps one clock for the desktop, and does not say which monitor's that is. A second monitor of the same rate has
//! another phase, so the clock is used only while there is one monitor.

use steadyframe_core::{Instant, Span, system_clock};
use windows_sys::Win32::Graphics::Dwm::{DWM_TIMING_INFO, DwmGetCompositionTimingInfo};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::UI::WindowsAndMessaging::{GetSystemMetrics, SM_CMONITORS};

use super::{Cause, Signal, Source};
use crate::clock_offset;

/// A frame is composed after the refresh that follows its present, and shown at the next one. A window that the
/// display scans out directly is a refresh sooner, which shifts all its frames alike.
const HELD: u32 = 1;

pub struct Dwm {
    ticks_per_second: i64,
    /// The last refresh on the performance counter, and its number.
    last: Option<(Instant, u64)>,
    next_look: Instant,
}

impl Dwm {
    pub fn open() -> Result<Self, Cause> {
        let mut ticks_per_second = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { QueryPerformanceFrequency(&raw mut ticks_per_second) };
        if ticks_per_second <= 0 || timing().is_none() {
            return Err("the desktop's compositor gives no timing".into());
        }
        Ok(Self { ticks_per_second, last: None, next_look: Instant::ZERO })
    }

    fn span(&self, ticks: impl Into<i128>) -> Span {
        let nanos = ticks.into() * 1_000_000_000 / i128::from(self.ticks_per_second);
        Span::from_nanos(i64::try_from(nanos).unwrap_or(i64::MAX))
    }

    fn counter(&self) -> Instant {
        let mut ticks = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { QueryPerformanceCounter(&raw mut ticks) };
        Instant::ZERO + self.span(ticks)
    }
}

impl Source for Dwm {
    fn poll(&mut self, hear: &mut dyn FnMut(Signal)) -> Result<(), Cause> {
        let now = system_clock::now();
        if now < self.next_look {
            return Ok(());
        }
        // It fails for a moment while the mode changes or the session is locked.
        let Some(timing) = timing() else { return Ok(()) };
        let (refresh, period) = (Instant::ZERO + self.span(timing.qpcVBlank), self.span(timing.qpcRefreshPeriod));
        self.next_look = now + period / 2;
        // SAFETY: it takes any index.
        if unsafe { GetSystemMetrics(SM_CMONITORS) } > 1 {
            if self.last.take().is_some() {
                hear(Signal::CounterLost);
            }
            return Ok(());
        }
        // Counted from the times, since the documentation does not tie `cRefresh` to `qpcVBlank`.
        let count = self.last.map_or(0, |(last, count)| count.wrapping_add_signed((refresh - last).whole(period)));
        self.last = Some((refresh, count));
        hear(Signal::Refresh { at: refresh + clock_offset(|| self.counter()), count, held: HELD });
        Ok(())
    }
}

fn timing() -> Option<DWM_TIMING_INFO> {
    let mut timing = DWM_TIMING_INFO { cbSize: size_of::<DWM_TIMING_INFO>() as u32, ..Default::default() };
    // SAFETY: the structure is live and holds its size. Since Windows 8.1 the window has to be null.
    let result = unsafe { DwmGetCompositionTimingInfo(std::ptr::null_mut(), &raw mut timing) };
    (result >= 0 && { timing.qpcRefreshPeriod } > 0).then_some(timing)
}
