//! A layer on the simulated device. It panics at any call that Compositor Services would not allow.

use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

use glam::{Mat4, Vec3};
use steadyframe_core::{Fov, Gate, HostError, Instant, Lifecycle, Permit, Pose, Span, Take, View};
use steadyframe_sim::{Device, Scenario};
use steadyframe_visionos::{
    AppState, Drawable, Eye, Layer, LayerState, Matrix, PinchEvent, ProbeCopy, Skeleton, Timing, Tracking,
};

pub const HEAD_HEIGHT: f32 = 1.6;
pub const HALF_IPD: f32 = 0.032;
pub const FIELD: Fov = Fov { left: -0.9, right: 0.7, up: 0.8, down: -0.6 };
pub const HANDS_LEAD: Span = Span::from_millis(-4);
/// Every call takes time, so that a removal can fall between any two.
const CALL: Span = Span::from_micros(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Closed,
    Queried,
    Timed,
    Updating,
    Updated,
    HasDrawables,
    Submitting,
}

/// What a repeat count does. Apple's description allows both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    AtLeast,
    OnlyMultiples,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub time: Span,
    pub asked_at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Presented {
    pub is_built_in: bool,
    pub is_drawn: bool,
    pub anchor: Option<Anchor>,
}

pub struct Headset {
    pub device: Device,
    pub app: AppState,
    /// The device waits for this gate, as UIKit waits for the handler of the move to the background.
    uikit: Gate,
    handler: Option<Permit>,
    told: Lifecycle,
    stage: Stage,
    timing: Option<Timing>,
    unpresented: Vec<bool>,
    /// The refresh of the last take, and its length.
    last_take: (Instant, Span),

    pub delivers_notifications: bool,
    /// A query that comes too soon blocks. If not, it gives no frame.
    pub query_blocks: bool,
    pub repeat: Repeat,
    /// How far the compositor's clock is ahead.
    pub skew: Span,
    pub revision: Span,
    pub is_recording: bool,
    pub is_tracked: bool,
    pub is_invalidated: bool,
    pub refuses_presents: bool,
    pub ready_at: Instant,
    pub skeletons: [Option<Skeleton>; 2],
    pub pinches: VecDeque<PinchEvent>,
    /// A probe is what its copy will come to.
    pub probe: Option<ProbeCopy>,
    pub copy: Option<ProbeCopy>,
    /// The renderer has submitted a picture.
    has_picture: bool,

    pub calls: Vec<(Instant, &'static str)>,
    pub presented: Vec<Presented>,
    pub repeat_counts: Vec<u32>,
    pub hands_time: Span,
}

impl Headset {
    pub fn new(scenario: Scenario) -> Self {
        let (mut device, uikit) = (Device::new(scenario), Gate::new());
        let handler = uikit.try_permit().ok();
        device.wire(uikit.clone());
        Self {
            device,
            app: AppState::new(Lifecycle::Active),
            uikit,
            handler,
            told: Lifecycle::Active,
            stage: Stage::Closed,
            timing: None,
            unpresented: Vec::new(),
            last_take: Default::default(),
            delivers_notifications: true,
            query_blocks: true,
            repeat: Repeat::AtLeast,
            skew: Span::ZERO,
            revision: Span::ZERO,
            is_recording: false,
            is_tracked: true,
            is_invalidated: false,
            refuses_presents: false,
            ready_at: Instant::ZERO,
            skeletons: [None; 2],
            pinches: VecDeque::new(),
            probe: None,
            copy: None,
            has_picture: false,
            calls: Vec::new(),
            presented: Vec::new(),
            repeat_counts: Vec::new(),
            hands_time: Span::ZERO,
        }
    }

    pub fn has_open_frame(&self) -> bool {
        self.stage != Stage::Closed
    }

    /// Lets time pass, while the main thread hears the notifications.
    pub fn submit(&mut self, frame: u64, pixels: f32) {
        self.has_picture = true;
        self.device.submit(frame, pixels);
    }

    pub fn spend(&mut self, work: impl FnOnce(&mut Device)) {
        work(&mut self.device);
        let has_resigned = self.device.app_state() != Lifecycle::Active;
        let settled = if has_resigned { Lifecycle::Background } else { Lifecycle::Active };
        if self.told == settled || !self.delivers_notifications {
            return;
        }
        self.app.enter(Lifecycle::Inactive);
        // On the loop's thread the handler cannot block, so it is called until it would have returned.
        self.told = if self.app.enter(settled) { settled } else { Lifecycle::Inactive };
        if self.told == settled {
            self.handler = self.uikit.try_permit().ok();
        }
    }

    fn step(&mut self, from: Stage, to: Stage) {
        assert_eq!(self.stage, from, "{:?} is out of order", self.calls.last());
        self.stage = to;
    }

    fn take(&mut self) -> Take {
        let (now, (refresh, period)) = (self.device.now(), self.last_take);
        let every = i64::from(self.repeat_counts.last().unwrap_or(&0) + 1);
        let passed = ((now - refresh).ratio(period) + 1e-3) as i64;
        let is_held = passed < every || self.repeat == Repeat::OnlyMultiples && passed % every != 0;
        if every > 1 && is_held {
            return Take::NotBefore(refresh + period * (passed + 1));
        }
        self.device.take()
    }

    fn is_built_in(&self, index: usize) -> bool {
        index + 1 == self.unpresented.len()
    }
}

#[derive(Clone)]
pub struct SimLayer(pub Rc<RefCell<Headset>>);

impl SimLayer {
    fn call(&self, name: &'static str) -> RefMut<'_, Headset> {
        let mut headset = self.0.borrow_mut();
        let now = headset.device.now() + CALL;
        headset.spend(|device| device.sleep_until(now));
        headset.calls.push((now, name));
        headset
    }
}

impl Layer for SimLayer {
    type Target = ();

    fn state(&mut self) -> Result<LayerState, HostError> {
        let headset = self.call("state");
        Ok(match headset.device.layer_runs() {
            _ if headset.is_invalidated || headset.device.is_over() => LayerState::Invalidated,
            true => LayerState::Running,
            false => LayerState::Paused,
        })
    }

    fn query_next_frame(&mut self) -> bool {
        let mut headset = self.call("query_next_frame");
        let offer = loop {
            match headset.take() {
                Take::Frame(offer) => break Some(offer),
                Take::Cancelled => break None,
                Take::NotBefore(_) | Take::Busy(_) if !headset.query_blocks => return false,
                Take::NotBefore(instant) | Take::Busy(instant) => headset.spend(|device| device.sleep_until(instant)),
            }
        };
        headset.step(Stage::Closed, Stage::Queried);
        headset.timing = offer.map(|offer| {
            let period = (offer.predicted - offer.input_time.unwrap()).mul_f64(1.0 / 2.26);
            headset.last_take = (offer.predicted - period * 3, period);
            let [input, deadline, presentation] = [offer.input_time.unwrap(), offer.deadline.unwrap(), offer.predicted]
                .map(|instant| instant - Instant::ZERO + headset.skew);
            Timing { input, deadline, presentation, trackable_anchor: presentation + HANDS_LEAD }
        });
        true
    }

    fn predict_timing(&mut self) -> Option<Timing> {
        let mut headset = self.call("predict_timing");
        let next = if headset.timing.is_some() { Stage::Timed } else { Stage::Closed };
        headset.step(Stage::Queried, next);
        headset.timing
    }

    fn start_update(&mut self) {
        self.call("start_update").step(Stage::Timed, Stage::Updating);
    }

    fn end_update(&mut self) {
        self.call("end_update").step(Stage::Updating, Stage::Updated);
    }

    fn start_submission(&mut self) {
        self.call("start_submission").step(Stage::HasDrawables, Stage::Submitting);
    }

    fn query_drawables(&mut self) -> usize {
        let mut headset = self.call("query_drawables");
        let count = usize::from(headset.device.query_drawable()) * (1 + usize::from(headset.is_recording));
        headset.step(Stage::Updated, if count > 0 { Stage::HasDrawables } else { Stage::Closed });
        headset.unpresented = vec![true; count];
        count
    }

    fn drawable(&mut self, index: usize) -> Drawable {
        let mut headset = self.call("drawable");
        headset.step(Stage::HasDrawables, Stage::HasDrawables);
        let clip_from_eye = Mat4::from_cols_array_2d(&View { pose: Pose::IDENTITY, fov: FIELD }.clip_from_world());
        let eye = |x: f32| Eye {
            device_from_eye: Mat4::from_translation(Vec3::X * x).to_cols_array(),
            clip_from_eye: clip_from_eye.to_cols_array(),
        };
        let is_built_in = headset.is_built_in(index);
        let places = if is_built_in { &[-HALF_IPD, HALF_IPD][..] } else { &[0.0] };
        let presentation = headset.timing.unwrap().presentation + headset.revision;
        Drawable { is_built_in, presentation, eyes: places.iter().copied().map(eye).collect() }
    }

    fn is_ready(&mut self, _index: usize) -> bool {
        let headset = self.call("is_ready");
        headset.device.now() >= headset.ready_at
    }

    fn target(&mut self, index: usize) -> Result<(), HostError> {
        let headset = self.call("target");
        assert!([Stage::HasDrawables, Stage::Submitting].contains(&headset.stage));
        assert!(headset.is_built_in(index));
        Ok(())
    }

    fn present(
        &mut self,
        index: usize,
        pixels: Option<f32>,
        anchor: Option<&Anchor>,
        _: &Permit,
    ) -> Result<(), HostError> {
        let mut headset = self.call("present");
        headset.step(Stage::Submitting, Stage::Submitting);
        let is_drawn = pixels.is_some();
        if headset.refuses_presents {
            return Err(HostError::Failed("no command buffer".into()));
        }
        assert!(std::mem::take(&mut headset.unpresented[index]), "a drawable was presented twice");
        let is_built_in = headset.is_built_in(index);
        let has_picture = is_built_in && std::mem::take(&mut headset.has_picture);
        assert_eq!(is_drawn, has_picture, "a picture was cleared, or a drawable shown as it came");
        match (has_picture, is_built_in) {
            (true, _) => headset.device.present_submitted(Instant::ZERO),
            (false, true) => headset.device.present_cleared(),
            (false, false) => headset.device.submit_other(Span::ZERO),
        }
        headset.presented.push(Presented { is_built_in, is_drawn, anchor: anchor.copied() });
        Ok(())
    }

    fn end_submission(&mut self) {
        let mut headset = self.call("end_submission");
        headset.step(Stage::Submitting, Stage::Closed);
        assert!(!headset.unpresented.contains(&true) && headset.device.end(), "a drawable was not presented");
    }

    fn set_repeat_count(&mut self, count: u32) {
        self.call("set_repeat_count").repeat_counts.push(count);
    }

    fn since_epoch(&self) -> Span {
        self.now() - Instant::ZERO + self.0.borrow().skew
    }

    fn now(&self) -> Instant {
        self.0.borrow().device.now()
    }

    fn now_through_sleep(&self) -> Instant {
        self.0.borrow().device.now_through_sleep()
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.call("sleep").spend(|device| device.sleep_until(instant));
    }
}

impl Tracking for SimLayer {
    type Anchor = Anchor;
    type Probe = ProbeCopy;

    /// The head's x is the time that it is asked for, and its z the time at which it is asked.
    fn device_anchor(&mut self, time: Span) -> Option<(Anchor, Matrix)> {
        let headset = self.call("device_anchor");
        let asked_at = headset.device.now();
        let place = Vec3::new(time.as_secs_f32(), HEAD_HEIGHT, (asked_at - Instant::ZERO).as_secs_f32());
        headset.is_tracked.then_some((Anchor { time, asked_at }, Mat4::from_translation(place).to_cols_array()))
    }

    fn skeletons(&mut self, time: Span) -> [Option<Skeleton>; 2] {
        let mut headset = self.call("skeletons");
        headset.hands_time = time;
        headset.skeletons
    }

    fn next_pinch(&mut self) -> Option<PinchEvent> {
        self.call("next_pinch").pinches.pop_front()
    }

    fn take_probe(&mut self) -> Option<ProbeCopy> {
        self.call("take_probe").probe.take()
    }

    fn copy_probe(&mut self, probe: &ProbeCopy, _permit: &Permit) {
        let mut headset = self.call("copy_probe");
        headset.device.submit_other(Span::from_micros(50));
        assert!(headset.copy.replace(probe.clone()).is_none(), "two copies at a time");
    }

    fn poll_probe_copy(&mut self) -> ProbeCopy {
        let mut headset = self.call("poll_probe_copy");
        assert!(headset.copy.is_some(), "there is no copy");
        headset.copy.take_if(|copy| *copy != ProbeCopy::Pending).unwrap_or(ProbeCopy::Pending)
    }
}
