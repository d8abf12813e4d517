//! The refreshes of a window's display, from X11's Present extension.
//!
//! Present also reports completed frames, but under the driver's serial numbers, and not at all for a software driver.
//! So shown times stay unknown.

use steadyframe_core::{Instant, Lifecycle, Span};
use x11rb::connection::Connection;
use x11rb::protocol::present::{CompleteKind, ConnectionExt, EventMask};
use x11rb::protocol::{Event, xproto};
use x11rb::rust_connection::RustConnection;

use super::{Cause, Signal, Source};

/// The refreshes that are asked for ahead. With fewer, a loop at a quarter of the rate would miss some.
const AHEAD: u32 = 4;

/// Extensions that mark a server whose Present counter is not the display's. Xwayland counts frame callbacks or a
/// timer, and NVIDIA's counts are noisy and at another rate (picom#1072).
const SERVERS_WITHOUT_A_COUNTER: [(&str, &str); 2] = [("XWAYLAND", "Xwayland"), ("NV-GLX", "NVIDIA's X11 driver")];

pub struct X11 {
    connection: RustConnection,
    /// An unmapped child that covers the window, and so is on its monitor. Every listener on a window hears the answers
    /// to all the others, and Mesa's software swapchain would queue those on the window itself for ever.
    probe: u32,
    /// A window manager unmaps a window to minimise it, or to leave its desktop.
    unmapped: bool,
}

impl X11 {
    /// Opens a connection of its own, to `DISPLAY`, so that the app's event queue is left alone.
    pub fn open(window: u32) -> Result<Self, Cause> {
        let (connection, _) = RustConnection::connect(None)?;
        connection.present_query_version(1, 0)?.reply()?;
        let structure = xproto::ChangeWindowAttributesAux::new().event_mask(xproto::EventMask::STRUCTURE_NOTIFY);
        xproto::change_window_attributes(&connection, window, &structure)?;
        let xproto::GetGeometryReply { width, height, .. } = xproto::get_geometry(&connection, window)?.reply()?;
        let (probe, class, plain) = (connection.generate_id()?, xproto::WindowClass::INPUT_OUTPUT, Default::default());
        // A depth and a visual of 0 are the parent's.
        xproto::create_window(&connection, 0, probe, window, 0, 0, width, height, 0, class, 0, &plain)?;
        connection.present_select_input(connection.generate_id()?, probe, EventMask::COMPLETE_NOTIFY)?.check()?;
        let x11 = Self { connection, probe, unmapped: false };
        for (extension, server) in SERVERS_WITHOUT_A_COUNTER {
            if xproto::query_extension(&x11.connection, extension.as_bytes())?.reply()?.present {
                tracing::info!("the window's frame times are estimated, since {server} does not count refreshes");
                return Ok(x11);
            }
        }
        (0..AHEAD).try_for_each(|place| x11.ask(place))?;
        Ok(x11)
    }

    /// Asks for the next refresh whose number leaves `place` when divided by [`AHEAD`].
    fn ask(&self, place: u32) -> Result<(), Cause> {
        self.connection.present_notify_msc(self.probe, place, 0, AHEAD.into(), place.into())?;
        Ok(self.connection.flush()?)
    }
}

impl Source for X11 {
    fn poll(&mut self, hear: &mut dyn FnMut(Signal)) -> Result<(), Cause> {
        let mut answered = [false; AHEAD as usize];
        while let Some(event) = self.connection.poll_for_event()? {
            match event {
                Event::PresentCompleteNotify(done) if done.kind == CompleteKind::NOTIFY_MSC => {
                    let Some(answered) = answered.get_mut(done.serial as usize) else { continue };
                    *answered = true;
                    // The server's microseconds are `CLOCK_MONOTONIC`'s.
                    let at = Instant::ZERO + Span::from_micros(done.ust.cast_signed());
                    hear(Signal::Refresh { at, count: done.msc, held: 0 });
                }
                Event::ConfigureNotify(xproto::ConfigureNotifyEvent { width, height, .. }) => {
                    let size = xproto::ConfigureWindowAux::new().width(u32::from(width)).height(u32::from(height));
                    xproto::configure_window(&self.connection, self.probe, &size)?;
                }
                Event::UnmapNotify(_) => self.unmapped = true,
                Event::MapNotify(_) => self.unmapped = false,
                Event::Error(error) => return Err(format!("the X server answered {:?}", error.error_kind).into()),
                _ => {}
            }
        }
        (0..AHEAD).filter(|place| answered[*place as usize]).try_for_each(|place| self.ask(place))
    }

    fn lifecycle(&self) -> Lifecycle {
        if self.unmapped { Lifecycle::Hidden } else { Lifecycle::Active }
    }
}
