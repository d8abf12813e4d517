//! Display times from the primary window.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::{NonSendMarker, SystemParam};
use bevy::prelude::*;
use bevy::window::{Monitor, OnMonitor, PresentMode, PrimaryMonitor, PrimaryWindow, RawHandleWrapper, WindowOccluded};
use steadyframe_core::{
    ASSUMED_PERIOD, ClockInput, Instant, Lifecycle, Offer, ShownTimes, Span, TimeSource, system_clock,
};
use steadyframe_vsync::Vsync;

use crate::SteadyframeSettings;
use crate::clock::{Clock, Display, Upcoming};
use crate::journal::Journal;
use crate::queue::Queue;
use crate::render::Link;

#[derive(Resource, Default)]
pub struct WindowTiming {
    pub link: Link,
    /// The window that is listened to.
    window: Option<Entity>,
    /// The frame that is being updated is posed for that window.
    is_display: bool,
    monitor: Option<(Entity, Option<u32>)>,
    occluded: EntityHashSet,
    queue: Queue,
    last_start: Instant,
}

type Primary<'a> = (Entity, &'a Window, &'a RawHandleWrapper, Option<&'a OnMonitor>);

#[derive(SystemParam)]
pub struct Desktop<'w, 's> {
    primary: Query<'w, 's, Primary<'static>, With<PrimaryWindow>>,
    windows: Query<'w, 's, (Entity, &'static Window)>,
    monitors: Query<'w, 's, (Entity, &'static Monitor, Has<PrimaryMonitor>)>,
    // An app with no `WindowPlugin` has no such messages.
    occlusions: Option<MessageReader<'w, 's, WindowOccluded>>,
    _on_main_thread: NonSendMarker,
}

pub fn offer_frame(
    mut timing: ResMut<WindowTiming>,
    mut clock: ResMut<Clock>,
    mut journal: ResMut<Journal>,
    mut desktop: Desktop,
    settings: Res<SteadyframeSettings>,
) {
    timing.follow(&mut desktop);
    let was_blocked = timing.collect(&mut journal);
    timing.is_display = clock.upcoming.is_none();
    if !timing.is_display {
        return;
    }

    // With no vsync, or no window, frames are shown when they are ready.
    let has_vsync = desktop.primary.single().is_ok_and(|(_, window, ..)| {
        matches!(window.present_mode, PresentMode::AutoVsync | PresentMode::Fifo | PresentMode::FifoRelaxed)
    });
    let now = system_clock::now();
    let (offer, lifecycle) = {
        let vsync = &mut timing.link.lock().vsync;
        vsync.set_variable_refresh(settings.variable_refresh || !has_vsync);
        (vsync.predict(now), vsync.lifecycle(now))
    };
    let seen = timing.is_seen(&desktop, lifecycle);
    if !seen || was_blocked {
        timing.queue.restart();
    }
    let (predicted, start) = timing.place(now, &offer, seen);
    system_clock::sleep_until(start);
    timing.last_start = start;
    let input = ClockInput {
        reported_period: offer.reported_period,
        display_period: offer.display_period,
        source: offer.source,
        variable_refresh: offer.variable_refresh,
        resumed: was_blocked,
        ..ClockInput::at(predicted)
    };
    clock.upcoming = Some(Upcoming { display: Display::Window, input, seen });
}

impl WindowTiming {
    /// The window that the frame which is being updated is posed for.
    pub fn timed_window(&self) -> Option<Entity> {
        self.window.filter(|_| self.is_display)
    }

    fn follow(&mut self, desktop: &mut Desktop) {
        for change in desktop.occlusions.iter_mut().flat_map(MessageReader::read) {
            _ = if change.occluded {
                self.occluded.insert(change.window)
            } else {
                self.occluded.remove(&change.window)
            };
        }
        self.occluded.retain(|window| desktop.windows.contains(*window));

        let primary = desktop.primary.single().ok();
        let window = primary.map(|(window, ..)| window);
        if std::mem::replace(&mut self.window, window) != window {
            #[allow(unsafe_code)]
            // SAFETY: this is the main thread, the only one on which `Vsync` reads the handle.
            let handle = primary.map(|(_, _, handle, _)| unsafe { handle.get_handle() });
            // A `Vsync` keeps its window open, so it has to go when the window does.
            self.link.lock().vsync = handle.map_or_else(Vsync::detached, Vsync::new);
            (self.monitor, self.queue) = default();
        }

        // Bevy links a window to its monitor only once the window has changed.
        let own = primary.and_then(|(.., on)| desktop.monitors.get(on?.0).ok());
        let monitor = own.or_else(|| desktop.monitors.iter().max_by_key(|(.., is_primary)| *is_primary));
        let monitor = monitor.map(|(entity, monitor, _)| (entity, monitor.refresh_rate_millihertz));
        if std::mem::replace(&mut self.monitor, monitor) != monitor {
            let period = monitor.and_then(|(_, rate)| rate).map(|rate| Span::from_hz(f64::from(rate) / 1000.0));
            self.link.lock().vsync.set_monitor_period(period);
        }
    }

    /// Takes in what became of earlier frames, and says whether one was blocked.
    fn collect(&mut self, journal: &mut Journal) -> bool {
        let mut shared = self.link.lock();
        shared.presented.drain(..).for_each(|(frame, at)| journal.presented(frame, at));
        journal.has_shown_times = shared.vsync.shown_times() == ShownTimes::Reported;
        while let Some(shown) = shared.vsync.next_shown() {
            if let Some(latency) = journal.shown(shown) {
                self.queue.learn(latency);
            }
        }
        std::mem::take(&mut shared.was_blocked)
    }

    /// An app with no window, such as a server, is never hidden.
    fn is_seen(&self, desktop: &Desktop, primary: Lifecycle) -> bool {
        let shows = |(entity, window): (Entity, &Window)| {
            let has_area = window.visible && window.physical_size().min_element() > 0;
            has_area
                && !self.occluded.contains(&entity)
                && (Some(entity) != self.window || primary == Lifecycle::Active)
        };
        desktop.windows.is_empty() || desktop.windows.iter().any(shows)
    }

    /// When the frame will be shown, and when its update may start.
    fn place(&mut self, now: Instant, offer: &Offer, seen: bool) -> (Instant, Instant) {
        match offer.reported_period {
            // A hidden window's swapchain throttles nothing.
            period if !seen => (offer.predicted, now.max(self.last_start + period.unwrap_or(ASSUMED_PERIOD))),
            Some(period) if offer.source != TimeSource::Estimated => {
                let place = self.queue.join(now, offer.predicted, period);
                (place.shown, place.start)
            }
            _ => (offer.predicted, now),
        }
    }
}
