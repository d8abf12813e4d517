//! The host: turns the loop's calls into the runtime's.

use std::mem::ManuallyDrop;

use openxr::sys::Result as Code;
use openxr::{SessionState, Time};
use steadyframe_core::{
    Drawn, Ended, Ending, Event, Gate, Host, HostError, HostTraits, Input, Instant, Offer, Origin, Permit, Pose, Pulse,
    RuntimeMetrics, RuntimeTraits, Side, Span, Status, Take, Views, scaled_size,
};

use crate::error::describe;
use crate::gaze::SteadyGaze;
use crate::images::Lease;
use crate::live::Watched;
use crate::presence::Presence;
use crate::runtime::{Chain, Controls, Layer, Notice, Quad, Runtime};
use crate::session::Session;
use crate::synthesis::Synthesis;
use crate::timeline::Timeline;
use crate::{Conditions, Graphics, Headset, HiddenArea, Images, Swapchains};

/// The clock check keeps the best of so many readings, since the thread may be descheduled inside one.
const CLOCK_READINGS: usize = 5;

/// An OpenXR session over any [`Graphics`]. With the `wgpu` feature, `OpenXrHost` is the one to use.
///
/// The loader allows one at a time. After [`HostError::Lost`], drop this one and then make another.
pub struct VulkanHost<G: Graphics, R: Runtime = Watched> {
    /// Dropped by hand: under the queue's lock, and before the device.
    pub(crate) runtime: ManuallyDrop<R>,
    pub(crate) graphics: G,
    traits: RuntimeTraits,
    pub(crate) session: Session,
    pub(crate) timeline: Timeline,
    size: [u32; 2],
    color: Lease,
    depth: Option<Lease>,
    synthesis: Option<Synthesis>,
    hidden: HiddenArea,
    pub(crate) conditions: Conditions,
    pub(crate) wants_passthrough: bool,
    gaze: SteadyGaze,
    /// `None` unless the app pauses when the headset is taken off.
    presence: Option<Presence>,
    pub(crate) anchors_made: u64,
    origin: Origin,
    display_period: Option<Span>,
    period_changed: bool,
    /// The origin moves at this time. The app hears of it just before the first frame that sees the move.
    recentre_at: Option<Time>,
    recentred: bool,
    /// The open frame's prediction.
    open: Option<Time>,
    images: Option<Images>,
    /// Shown again by an undrawn frame, since one with no layers blanks the display.
    last_layer: Option<Layer>,
    /// They go under the next drawn frame's picture.
    pub(crate) quads: Vec<Quad>,
    /// The buttons as read for this frame.
    controls: Option<Controls>,
    warned_of_refusal: bool,
}

impl<G: Graphics> VulkanHost<G> {
    /// Opens the session on a device that was made through `headset`.
    pub fn with_graphics(headset: Headset, mut graphics: G) -> Result<Self, HostError> {
        let crate::Config { pause_when_taken_off, origin, passthrough, .. } = headset.config;
        let (runtime, swapchains) = Watched::open(headset, &graphics)?;
        #[allow(unsafe_code)]
        // SAFETY: the session made the images on this device, and the host's drop lets go before it destroys them.
        let adopted = unsafe { graphics.adopt(&swapchains) };
        let mut host = Self::over(runtime, graphics, &swapchains, pause_when_taken_off);
        (host.traits, host.origin) = (RuntimeTraits::by_name(host.name()), origin);
        host.wants_passthrough = passthrough;
        adopted.map(|()| host)
    }

    /// The runtime's name and version and the headset's name, for people.
    pub fn name(&self) -> &str {
        &self.runtime.name
    }

    /// The refresh rates that can be asked for, in hertz. Empty if the runtime gives no choice.
    pub fn refresh_rates(&self) -> Vec<f32> {
        self.runtime.refresh_rates()
    }

    /// Asks for the offered rate that is nearest to `hz`. [`Event::RefreshPeriod`] tells when it has changed.
    pub fn request_refresh_rate(&mut self, hz: f32) -> Result<(), HostError> {
        self.runtime.request_refresh_rate(hz)
    }

    /// The session and the space of all poses, for the calls of [`Config::extensions`](crate::Config::extensions).
    ///
    /// # Safety
    ///
    /// Nothing made from the session may outlive the host. Calls that use the queue need its lock, and the session's
    /// and the frames' calls are the host's alone.
    #[allow(unsafe_code)]
    pub unsafe fn session(&self) -> (&openxr::Session<openxr::Vulkan>, &openxr::Space) {
        (&self.runtime.session, &self.runtime.space)
    }
}

impl<G: Graphics, R: Runtime> VulkanHost<G, R> {
    pub(crate) fn over(runtime: R, graphics: G, swapchains: &Swapchains, pause_when_taken_off: bool) -> Self {
        let mut host = Self {
            runtime: ManuallyDrop::new(runtime),
            graphics,
            traits: RuntimeTraits::UNKNOWN,
            session: Session::default(),
            timeline: Timeline::default(),
            size: swapchains.size,
            color: Lease::new(Chain::Color, swapchains.color.images.len()),
            depth: swapchains.depth.as_ref().map(|depth| Lease::new(Chain::Depth, depth.images.len())),
            synthesis: swapchains.motion.as_ref().map(Synthesis::new),
            hidden: HiddenArea::default(),
            conditions: Conditions { passthrough: swapchains.passthrough, gaze: None },
            wants_passthrough: false,
            gaze: SteadyGaze::default(),
            presence: pause_when_taken_off.then(Presence::default),
            anchors_made: 0,
            origin: Origin::Head,
            display_period: None,
            period_changed: false,
            recentre_at: None,
            recentred: false,
            open: None,
            images: None,
            last_layer: None,
            quads: Vec::new(),
            controls: None,
            warned_of_refusal: false,
        };
        host.timeline.measure(host.runtime.clock_lead());
        host
    }

    /// The device's owner.
    pub fn graphics(&self) -> &G {
        &self.graphics
    }

    /// One eye's full width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// One of [`Config::actions`](crate::Config::actions), as of this frame's [`input`](Host::input). `None` if the
    /// runtime has bound it to nothing in the user's hands, or there is no focus.
    pub fn action_value(&self, index: usize) -> Option<[f32; 2]> {
        *self.controls.as_ref()?.actions.get(index)?
    }

    /// For frame synthesis: says how the app has moved the tracking space since the last frame, as the new origin's pose in
    /// the old space. `None` is a jump, such as a teleport, past which nothing is extrapolated. It holds for one frame.
    pub fn move_space(&mut self, delta: Option<Pose>) {
        if let Some(synthesis) = &mut self.synthesis {
            synthesis.space_delta = delta;
        }
    }

    fn check_presence(&mut self, time: Time, now: Instant) {
        if let Some(presence) = self.presence.as_mut().filter(|presence| presence.is_reported_off()) {
            let head = self.runtime.locate_views(time).ok().flatten().and_then(|views| Some(views.first()?.pose));
            self.session.taken_off = presence.confirm_off(head, now);
        }
    }

    fn hear(&mut self, notice: Notice) -> Result<(), HostError> {
        match notice {
            Notice::State(state) => {
                self.controls = None;
                self.session.enter(state, &mut *self.runtime)?;
                if state == SessionState::READY {
                    self.last_layer = None;
                    self.timeline.forget_guess();
                    // Either may have changed, with no event, while the session was idle.
                    self.read_hidden_area();
                    if let Some(hz) = self.runtime.refresh_rate() {
                        self.declare_rate(hz);
                    }
                }
            }
            Notice::InstanceLossPending => return Err(HostError::Lost("the runtime is shutting down".into())),
            Notice::Recentre(time) => self.recentre_at = Some(time),
            Notice::RefreshRate(hz) => self.declare_rate(hz),
            Notice::MaskChanged => self.read_hidden_area(),
            Notice::Worn(is_worn) => {
                self.presence.iter_mut().for_each(|presence| presence.report(is_worn));
                self.session.taken_off &= !is_worn;
            }
            Notice::ActivityShown(shown) => self.session.activity_stopped = !shown,
            Notice::ActivityDestroyed => self.session.exiting = true,
        }
        Ok(())
    }

    fn declare_rate(&mut self, hz: f32) {
        // Air Link declares 0 Hz, which has no period.
        if hz.is_normal() && hz > 0.0 {
            let period = Span::from_hz(hz.into());
            self.period_changed |= self.display_period.replace(period).is_some_and(|last| last != period);
        }
    }

    fn read_hidden_area(&mut self) {
        let triangles = [0, 1].map(|eye| self.runtime.hidden_triangles(eye));
        if triangles != self.hidden.triangles {
            self.hidden = HiddenArea { version: self.hidden.version + 1, triangles };
        }
    }

    /// Releases a drawn frame's images, and makes them the layer to show.
    fn release(&mut self, images: Images, drawn: Drawn<'_>, permit: &Permit) -> Result<(), HostError> {
        self.last_layer = None;
        self.graphics.hand_back(images, permit);
        for lease in std::iter::once(&mut self.color).chain(&mut self.depth) {
            if !lease.release(&mut *self.runtime, &self.graphics, &mut self.session)? {
                return Ok(());
            }
        }
        let motion = match self.synthesis.as_mut().filter(|_| images.motion.is_some()) {
            Some(synthesis) => synthesis.release(&mut *self.runtime, &self.graphics, &mut self.session)?,
            None => None,
        };
        let size = scaled_size(self.size, drawn.pixels);
        self.last_layer = Some(Layer { views: drawn.views.clone(), size, quads: self.quads.clone(), motion });
        Ok(())
    }

    /// Like [`Session::answer`], for a call that takes a time or a pose. Runtimes refuse some that they gave
    /// themselves, which costs one frame and no more.
    fn answer_unless_refused<T>(&mut self, call: &str, result: openxr::Result<T>) -> Result<Option<T>, HostError> {
        if let Err(code @ (Code::ERROR_TIME_INVALID | Code::ERROR_POSE_INVALID)) = result {
            if !std::mem::replace(&mut self.warned_of_refusal, true) {
                tracing::warn!("a frame was lost, because {}; more of this kind go unlogged", describe(call, code));
            }
            return Ok(None);
        }
        self.session.answer(call, result)
    }
}

impl<G: Graphics, R: Runtime> Host for VulkanHost<G, R> {
    type Target = G::Target;

    fn traits(&self) -> HostTraits {
        HostTraits { owns_wait: true, frames_while_paused: true, ..HostTraits::named("openxr") }
    }

    fn runtime_traits(&self) -> RuntimeTraits {
        self.traits
    }

    fn metrics(&mut self) -> Option<RuntimeMetrics> {
        self.runtime.metrics()
    }

    fn status(&mut self) -> Result<Status, HostError> {
        self.graphics.check()?;
        // A begun frame may be finished in any state, and a poll can cost a trip to the runtime's service.
        while self.open.is_none() {
            let polled = self.runtime.poll_event();
            let Some(notice) = self.session.answer("xrPollEvent", polled)?.flatten() else { break };
            self.hear(notice)?;
        }
        Ok(self.session.status())
    }

    fn hold_cadence(&mut self, cadence: u32) {
        if let Some(synthesis) = &mut self.synthesis {
            synthesis.is_wanted = cadence > 1;
        }
    }

    fn take(&mut self, _frame: u64) -> Result<Take, HostError> {
        let waited = self.runtime.wait_frame();
        let now = self.runtime.now();
        let Some(frame) = self.session.answer("xrWaitFrame", waited)? else { return Ok(Take::Busy(now)) };
        let begun = self.graphics.with_queue_locked(|| self.runtime.begin_frame());
        match self.session.answer("xrBeginFrame", begun) {
            Ok(Some(())) => {}
            Ok(None) => return Ok(Take::Cancelled),
            // After a wait with no begin, the next wait would block for ever.
            Err(HostError::Failed(cause)) => return Err(HostError::Lost(cause)),
            Err(error) => return Err(error),
        }
        (self.open, self.controls) = (Some(frame.predicted_display_time), None);
        self.session.should_render = frame.should_render;
        if !frame.should_render {
            self.last_layer = None;
        }
        self.timeline.measure(self.runtime.clock_lead());
        self.timeline.guess(&frame, now);
        let predicted = frame.predicted_display_time;
        self.check_presence(predicted, now);
        self.recentred |= self.recentre_at.take_if(|at| at.as_nanos() <= predicted.as_nanos()).is_some();
        Ok(Take::Frame(Offer {
            reported_period: Some(Span::from_nanos(frame.predicted_display_period.as_nanos())),
            display_period: self.display_period,
            should_draw: frame.should_render,
            ..Offer::at(self.timeline.instant(predicted))
        }))
    }

    fn acquire(&mut self, _permit: &Permit) -> Result<Option<G::Target>, HostError> {
        let mut obtain = |lease: &mut Lease| lease.obtain(&mut *self.runtime, &self.graphics, &mut self.session);
        let Some(color) = obtain(&mut self.color)? else { return Ok(None) };
        let depth = match self.depth.as_mut().map(obtain).transpose()? {
            Some(None) => return Ok(None),
            depth => depth.flatten(),
        };
        let motion = match &mut self.synthesis {
            Some(synthesis) => synthesis.obtain(&mut *self.runtime, &self.graphics, &mut self.session)?,
            None => None,
        };
        let images = *self.images.insert(Images { color, depth, motion });
        let gaze = self.open.and_then(|time| self.runtime.locate_gaze(time));
        self.conditions.gaze = self.gaze.follow(gaze, self.runtime.now());
        self.graphics.set_conditions(self.conditions);
        Ok(Some(self.graphics.target(images, &self.hidden)))
    }

    fn views(&mut self, instant: Instant) -> Result<Option<Views>, HostError> {
        let located = self.runtime.locate_views(self.timeline.time(instant));
        Ok(self.answer_unless_refused("xrLocateViews", located)?.flatten())
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        self.open = None;
        let released = match (self.images.take(), ending.drawn, ending.permit) {
            (Some(images), Some(drawn), Some(permit)) => self.release(images, drawn, permit),
            _ => Ok(()),
        };
        if !self.session.is_running() {
            return released.map(|()| Ended { cancelled: true, final_predicted: None });
        }
        let time = self.timeline.time(ending.posed);
        let ended = self.graphics.with_queue_locked(|| self.runtime.end_frame(time, self.last_layer.as_ref()));
        // A picture that is shown again must not be moved on a second time.
        self.last_layer.iter_mut().for_each(|layer| layer.motion = None);
        self.move_space(Some(Pose::IDENTITY));
        if ended == Err(Code::ERROR_POSE_INVALID) {
            self.last_layer = None;
        }
        let ended = self.answer_unless_refused("xrEndFrame", ended)?;
        released.map(|()| Ended { cancelled: ended.is_none(), final_predicted: None })
    }

    fn input(&mut self, instant: Instant) -> Input {
        if !self.session.is_running() {
            return Input::default();
        }
        // A failure leaves the hands at rest. If it is a loss, the next frame call reports it.
        let mut input = self.controls.get_or_insert_with(|| self.runtime.read_controls().unwrap_or_default()).hands;
        if self.runtime.locate_hands(self.timeline.time(instant), &mut input).is_ok() {
            input.complete_from_joints();
        }
        input
    }

    fn action(&mut self, index: usize) -> [f32; 2] {
        self.action_value(index).unwrap_or_default()
    }

    fn pulse(&mut self, side: Side, pulse: Pulse, at: Instant) {
        if self.has_focus() {
            self.runtime.pulse(side, pulse, at);
        }
    }

    fn has_focus(&self) -> bool {
        self.session.focused && !self.controls.as_ref().is_some_and(|controls| controls.lacks_focus)
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    fn next_event(&mut self) -> Option<Event> {
        if std::mem::take(&mut self.period_changed) {
            return self.display_period.map(Event::RefreshPeriod);
        }
        std::mem::take(&mut self.recentred).then_some(Event::Recentred)
    }

    fn keep_gate(&mut self, gate: &Gate) -> bool {
        self.graphics.attach(gate);
        false
    }

    fn request_exit(&mut self) -> bool {
        !self.session.is_running() || self.runtime.request_exit().is_err()
    }

    fn clock_offset(&mut self) -> Option<Span> {
        let mut read = || Some(self.timeline.instant(self.runtime.time_now()?) - self.runtime.now());
        (0..CLOCK_READINGS).filter_map(|_| read()).min_by_key(|offset| offset.abs())
    }

    fn now(&self) -> Instant {
        self.runtime.now()
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.runtime.sleep_until(instant);
    }
}

impl<G: Graphics, R: Runtime> Drop for VulkanHost<G, R> {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        self.graphics.let_go();
        // Runtimes wait for the queue while they destroy a swapchain.
        // SAFETY: the runtime is not touched again.
        self.graphics.with_queue_locked(|| unsafe { ManuallyDrop::drop(&mut self.runtime) });
    }
}
