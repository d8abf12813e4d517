//! The host's logic, above any [`Layer`].

use arrayvec::ArrayVec;
use steadyframe_core::{
    Ended, Ending, Gate, Host, HostError, HostTraits, Input, Instant, Lifecycle, Offer, Permit, Pose, Side, Span,
    Status, Take, Views,
};

use crate::frame::OpenFrame;
use crate::pinch::Pinches;
use crate::room_light::Probes;
use crate::timeline::Timeline;
use crate::{AppState, Config, Eye, Layer, LayerState, Matrix, Origin, RoomLight, hands, space};

/// How soon the layer is asked again when it has no frame. It is time lost to the frame; shorter only spins.
const POLL: Span = Span::from_micros(250);

/// The visionOS host, on any [`Layer`]. On the headset it is `VisionOsHost`.
pub struct LayerHost<L: Layer> {
    layer: L,
    app: AppState,
    origin: Origin,
    repeats_frames: bool,
    repeat_count: Option<u32>,
    timeline: Timeline,
    open: Option<OpenFrame>,
    /// A slot of the compositor's is lost, and more takes would abort the app.
    broken: Option<HostError>,
    /// As the last drawable had them. The loop asks for views before it acquires one.
    eyes: ArrayVec<Eye, 2>,
    /// The open frame's answers to [`Host::views`], each with the anchor that it came from.
    located: Vec<(Views, L::Anchor)>,
    /// Of the world's origin over ARKit's, once it is known.
    height: Option<f32>,
    /// From a frame's presentation to the time that hands are located for.
    hands_lead: Span,
    /// There are none during a pause, and what came in it is dropped: a release may be missing.
    pinches: Option<Pinches>,
    probes: Probes<L::Probe>,
}

impl<L: Layer> LayerHost<L> {
    /// A host on `layer`. The app's notifications have to reach `app`.
    pub fn on(layer: L, app: AppState, config: Config) -> Self {
        Self {
            layer,
            app,
            origin: config.origin,
            repeats_frames: config.repeat_frames,
            repeat_count: None,
            timeline: Timeline::default(),
            open: None,
            broken: None,
            eyes: ArrayVec::new(),
            located: Vec::new(),
            height: (config.origin == Origin::Floor).then_some(0.0),
            hands_lead: Span::ZERO,
            pinches: None,
            probes: Probes::new(),
        }
    }

    /// The layer.
    pub fn layer(&self) -> &L {
        &self.layer
    }

    /// The room's light, once for each new estimate and at most once a second. It never blocks.
    pub fn take_room_light(&mut self) -> Option<RoomLight> {
        self.probes.receive(&mut self.layer)
    }

    /// Presents one cleared frame, if the layer has one to give. Call it at least once a second during a long load before
    /// the loop starts: visionOS ends an app that sends no frame for two seconds.
    pub fn present_blank(&mut self, permit: &Permit) -> Result<(), HostError> {
        if self.open.is_some() || !self.status()?.running || !matches!(self.take(0)?, Take::Frame(_)) {
            return Ok(());
        }
        self.end(Ending { posed: self.now(), drawn: None, permit: Some(permit) }).map(drop)
    }

    fn locate_head(&mut self, instant: Instant) -> Option<(L::Anchor, Matrix)> {
        let (anchor, transform) = self.layer.device_anchor(self.timeline.since_epoch(instant))?;
        let head = space::pose(glam::Mat4::from_cols_array(&transform))?;
        self.height.get_or_insert(head.position[1]);
        Some((anchor, transform))
    }

    /// From ARKit's world to the app's.
    fn lower(&self, pose: &mut Pose) {
        pose.position[1] -= self.height.unwrap_or(0.0);
    }

    /// The index of the drawable that the wearer sees, if the open frame has one.
    fn query_built_in(&mut self) -> Option<usize> {
        let (index, drawable) = self.open.as_mut()?.built_in(&mut self.layer)?;
        self.eyes.clone_from(&drawable.eyes);
        Some(*index)
    }

    fn read_pinches(&mut self) {
        match &mut self.pinches {
            Some(pinches) => pinches.read(|| self.layer.next_pinch()),
            None => {
                while self.layer.next_pinch().is_some() {}
                self.pinches = Some(Pinches::default());
            }
        }
    }

    /// The present writes to the drawable, so the compositor should have let go of it. Past the deadline the frame is lost
    /// anyway, and still has to be ended.
    fn await_drawable(&mut self, frame: &mut OpenFrame) {
        let deadline = self.timeline.instant(frame.timing.deadline);
        let Some(&(index, _)) = frame.built_in(&mut self.layer) else { return };
        while !self.layer.is_ready(index) && self.layer.now() < deadline {
            self.layer.sleep_until(deadline.min(self.layer.now() + POLL));
        }
    }

    fn end_frame(&mut self, mut frame: OpenFrame, ending: Ending<'_>) -> Result<Ended, HostError> {
        let permit = ending.permit.ok_or_else(|| HostError::Failed("a frame was taken with no permit".into()))?;
        // The compositor warps the picture from the anchor's pose, so it has to be the one that was drawn from.
        let drawn_from =
            ending.drawn.and_then(|drawn| self.located.iter().rposition(|(views, _)| views == drawn.views));
        let anchor = match drawn_from {
            Some(place) => Some(self.located.swap_remove(place).1),
            None => self.locate_head(ending.posed).map(|(anchor, _)| anchor),
        };
        let final_time = frame.built_in(&mut self.layer).map(|(_, drawable)| drawable.presentation);
        self.await_drawable(&mut frame);
        let is_presented =
            frame.end(&mut self.layer, ending.drawn.map(|drawn| drawn.pixels), anchor.as_ref(), permit)?;
        if ending.drawn.is_some() {
            let now = self.layer.now();
            self.probes.send(&mut self.layer, now, permit);
        }
        Ok(Ended { cancelled: !is_presented, final_predicted: final_time.map(|time| self.timeline.instant(time)) })
    }
}

impl<L: Layer> Host for LayerHost<L> {
    type Target = L::Target;

    fn traits(&self) -> HostTraits {
        HostTraits::named("visionos")
    }

    fn status(&mut self) -> Result<Status, HostError> {
        self.broken.clone().map_or(Ok(()), Err)?;
        let (state, lifecycle) = (self.layer.state()?, self.app.lifecycle());
        let running = state == LayerState::Running;
        if !running || lifecycle != Lifecycle::Active {
            self.pinches = None;
        }
        Ok(Status { lifecycle, running, exiting: state == LayerState::Invalidated })
    }

    fn hold_cadence(&mut self, cadence: u32) {
        let count = cadence.saturating_sub(1);
        if self.repeats_frames && self.repeat_count.replace(count) != Some(count) {
            self.layer.set_repeat_count(count);
        }
    }

    fn take(&mut self, _frame: u64) -> Result<Take, HostError> {
        self.broken.clone().map_or(Ok(()), Err)?;
        if !self.layer.query_next_frame() {
            return Ok(Take::Busy(self.layer.now() + POLL));
        }
        self.open = OpenFrame::start(&mut self.layer);
        let Some(OpenFrame { timing, .. }) = self.open else { return Ok(Take::Cancelled) };
        self.timeline.check(&self.layer);
        self.hands_lead = timing.trackable_anchor - timing.presentation;
        self.read_pinches();
        let [predicted, deadline, input] =
            [timing.presentation, timing.deadline, timing.input].map(|time| self.timeline.instant(time));
        Ok(Take::Frame(Offer {
            deadline: Some(deadline - self.layer.present_time()),
            input_time: Some(input),
            ..Offer::at(predicted)
        }))
    }

    fn target_pending_until(&mut self) -> Option<Instant> {
        let index = self.query_built_in()?;
        // The late latch takes the drawable sooner than Apple's samples do. They take it at the input time, ready or not.
        let input_time = self.timeline.instant(self.open.as_ref()?.timing.input);
        (!self.layer.is_ready(index)).then_some(input_time)
    }

    fn acquire(&mut self, _permit: &Permit) -> Result<Option<L::Target>, HostError> {
        self.query_built_in().map(|index| self.layer.target(index)).transpose()
    }

    fn views(&mut self, instant: Instant) -> Result<Option<Views>, HostError> {
        if self.eyes.is_empty() {
            self.query_built_in();
        }
        let Some((anchor, head)) = self.locate_head(instant).filter(|_| !self.eyes.is_empty()) else { return Ok(None) };
        let mut views: Option<Views> = self.eyes.iter().map(|eye| space::view(&head, eye)).collect();
        views.iter_mut().flatten().for_each(|view| self.lower(&mut view.pose));
        self.located.extend(views.clone().filter(|_| self.open.is_some()).map(|views| (views, anchor)));
        Ok(views)
    }

    fn latching(&mut self) {
        if let Some(frame) = &mut self.open {
            frame.start_submission(&mut self.layer);
        }
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        let Some(frame) = self.open.take() else { return Ok(Ended { cancelled: true, final_predicted: None }) };
        let ended = self.end_frame(frame, ending);
        self.located.clear();
        // This is `Failed` and not `Lost`: a new host on the same layer would find the slot still taken.
        ended.map_err(|cause| {
            let text = format!("a frame could not be presented ({cause}): close the immersive space and open it again");
            self.broken.insert(HostError::Failed(text)).clone()
        })
    }

    fn input(&mut self, instant: Instant) -> Input {
        let mut input = Input::default();
        if self.height.is_none() && self.locate_head(instant).is_none() {
            return input;
        }
        let skeletons = self.layer.skeletons(self.timeline.since_epoch(instant) + self.hands_lead);
        for (side, skeleton) in Side::BOTH.into_iter().zip(&skeletons) {
            input[side].joints = skeleton.as_ref().and_then(|skeleton| hands::joints(side, skeleton));
        }
        input.complete_from_joints();
        self.pinches.as_ref().unwrap_or(&Pinches::default()).apply(&mut input);
        for hand in &mut input.hands {
            let joints = hand.joints.iter_mut().flatten().map(|joint| &mut joint.pose);
            joints.chain(&mut hand.grip).chain(&mut hand.aim).for_each(|pose| self.lower(pose));
        }
        input
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    fn keep_gate(&mut self, gate: &Gate) -> bool {
        self.layer.attach(gate);
        self.app.keep(gate.clone());
        true
    }

    fn clock_offset(&mut self) -> Option<Span> {
        // A wrong epoch is logged and mended by the first check. What the second finds is left in the frames' times.
        self.timeline.check(&self.layer);
        Some(self.timeline.check(&self.layer))
    }

    fn now(&self) -> Instant {
        self.layer.now()
    }

    fn now_through_sleep(&self) -> Instant {
        self.layer.now_through_sleep()
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.layer.sleep_until(instant);
    }
}

impl<L: Layer> Drop for LayerHost<L> {
    fn drop(&mut self) {
        // The loop may outlive its host. Its gate is then the next host's.
        self.app.keep(Gate::new());
    }
}
