//! Presented times from `wp_presentation`, on the app's own connection with an event queue of ours.

use std::io::ErrorKind;

use raw_window_handle::{WaylandDisplayHandle, WaylandWindowHandle};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::time::{ClockId, DynamicClockId, clock_gettime_dynamic};
use steadyframe_core::{Instant, Shown, Span};
use wayland_backend::client::{Backend, ObjectId, WaylandError};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_callback::{self, WlCallback};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle};
use wayland_protocols::wp::presentation_time::client::wp_presentation::{self, WpPresentation};
use wayland_protocols::wp::presentation_time::client::wp_presentation_feedback::{self, WpPresentationFeedback};

use super::{Cause, Signal, Source};
use crate::clock_offset;

pub struct Wayland {
    queue: EventQueue<Inbox>,
    inbox: Inbox,
    surface: WlSurface,
    presentation: WpPresentation,
}

#[derive(Default)]
struct Inbox {
    /// The compositor chooses it. Weston's is `CLOCK_MONOTONIC_RAW`, which drifts from ours by seconds a day.
    clock: Option<ClockId>,
    signals: Vec<Signal>,
    /// A compositor keeps a hidden window's callbacks, so they would pile up under an engine that draws on.
    awaits_callback: bool,
}

impl Wayland {
    /// # Safety
    ///
    /// The display and the surface have to outlive the result.
    pub unsafe fn open(display: WaylandDisplayHandle, window: WaylandWindowHandle) -> Result<Self, Cause> {
        // SAFETY: it is a live `wl_display`, which a foreign backend does not disconnect.
        let connection =
            Connection::from_backend(unsafe { Backend::from_foreign_display(display.display.as_ptr().cast()) });
        // SAFETY: it is a live `wl_surface` of that display.
        let surface = unsafe { ObjectId::from_ptr(WlSurface::interface(), window.surface.as_ptr().cast()) }?;
        let surface = WlSurface::from_id(&connection, surface)?;
        let (globals, queue) = registry_queue_init(&connection)?;
        // Only in version 1 does every compositor give a period of zero for variable refresh.
        let presentation =
            globals.bind(&queue.handle(), 1..=1, ()).map_err(|_| "the compositor has no wp_presentation")?;
        let mut wayland = Self { queue, inbox: Inbox::default(), surface, presentation };
        wayland.queue.roundtrip(&mut wayland.inbox)?;
        wayland.inbox.clock.ok_or("the compositor uses a clock that cannot be read")?;
        Ok(wayland)
    }

    /// The app's event loop reads the socket too, but not between the stages of a frame.
    fn read_socket(&self) -> Result<(), WaylandError> {
        self.queue.flush()?;
        let Some(guard) = self.queue.prepare_read() else { return Ok(()) };
        // With nothing to read, a read would wait for the other threads that sleep on this socket.
        let socket = guard.connection_fd();
        let readable = rustix::event::poll(&mut [PollFd::new(&socket, PollFlags::IN)], Some(&Timespec::default()));
        if readable == Ok(1) { guard.read().map(drop) } else { Ok(()) }
    }
}

impl Source for Wayland {
    fn poll(&mut self, hear: &mut dyn FnMut(Signal)) -> Result<(), Cause> {
        match self.read_socket() {
            Err(WaylandError::Io(error)) if error.kind() == ErrorKind::WouldBlock => {}
            other => other?,
        }
        self.queue.dispatch_pending(&mut self.inbox)?;
        self.inbox.signals.drain(..).for_each(hear);
        Ok(())
    }

    // Both requests belong to the surface's next commit, which the driver makes when it presents.
    fn before_present(&mut self, frame: u64) {
        self.presentation.feedback(&self.surface, &self.queue.handle(), frame);
        if !std::mem::replace(&mut self.inbox.awaits_callback, true) {
            self.surface.frame(&self.queue.handle(), ());
        }
    }

    fn reports_shown(&self) -> bool {
        true
    }

    fn answers_presents(&self) -> bool {
        true
    }
}

impl Drop for Wayland {
    fn drop(&mut self) {
        self.presentation.destroy();
    }
}

fn read(clock: ClockId) -> Option<Instant> {
    let time = clock_gettime_dynamic(DynamicClockId::Known(clock)).ok()?;
    Some(Instant::ZERO + std::time::Duration::try_from(time).ok()?.into())
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Dispatch<WpPresentation, ()> for Inbox {
    fn event(
        inbox: &mut Self,
        _: &WpPresentation,
        event: wp_presentation::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wp_presentation::Event::ClockId { clk_id } = event {
            inbox.clock = ClockId::try_from(clk_id.cast_signed()).ok().filter(|clock| read(*clock).is_some());
        }
    }
}

impl Dispatch<WpPresentationFeedback, u64> for Inbox {
    fn event(
        inbox: &mut Self,
        _: &WpPresentationFeedback,
        event: wp_presentation_feedback::Event,
        &frame: &u64,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        use wp_presentation_feedback::{Event, Kind};
        match event {
            Event::Presented { tv_sec_hi, tv_sec_lo, tv_nsec, refresh, seq_hi, seq_lo, flags } => {
                let theirs =
                    Instant::from_nanos(tv_nsec.into()) + Span::from_secs(join(tv_sec_hi, tv_sec_lo).cast_signed());
                let at = inbox.clock.map(|clock| match clock {
                    ClockId::Monotonic => theirs,
                    other => theirs + clock_offset(|| read(other).unwrap_or_default()),
                });
                // A period of zero means variable refresh only if the frame was shown at a refresh. Otherwise it means that
                // the compositor cannot tell.
                let is_synced = flags.into_result().is_ok_and(|kind| kind.contains(Kind::Vsync));
                let period = (refresh > 0).then(|| Span::from_nanos(refresh.into()));
                inbox.signals.extend((period.is_some() || is_synced).then_some(Signal::Period(period)));
                inbox.signals.push(Signal::Shown { shown: Shown { frame, at }, count: Some(join(seq_hi, seq_lo)) });
            }
            Event::Discarded => inbox.signals.push(Signal::Shown { shown: Shown { frame, at: None }, count: None }),
            _ => {}
        }
    }
}

impl Dispatch<WlCallback, ()> for Inbox {
    fn event(inbox: &mut Self, _: &WlCallback, _: wl_callback::Event, (): &(), _: &Connection, _: &QueueHandle<Self>) {
        inbox.awaits_callback = false;
        inbox.signals.push(Signal::Answered);
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Inbox {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}
