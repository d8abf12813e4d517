//! A scripted runtime on a virtual clock. It keeps the specification's call order, and fails a test that breaks it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

use ash::vk;
use openxr::sys::Result as Code;
use openxr::{FrameState, Result, SessionState as State, Time};
use steadyframe_core::{Fov, HostError, Input, Instant, Permit, Pose, Pulse, Side, Span, View, Views};

use crate::runtime::{Chain, Controls, Layer, Notice, Runtime};
use crate::{Anchor, Conditions, Graphics, HiddenArea, ImageSet, Images, MotionImages, Swapchains, VulkanHost};

pub const PERIOD: Span = Span::from_millis(10);
/// The runtime's clock less ours.
pub const LEAD: Span = Span::from_secs(86_400);
pub const SIZE: [u32; 2] = [400, 200];
const IMAGES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Poll,
    BeginSession,
    EndSession,
    Wait,
    Begin,
    Locate,
    Acquire(Chain),
    WaitImage(Chain),
    Release(Chain),
    End,
    Sync,
    Destroy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Image {
    #[default]
    Free,
    Acquired,
    Ready,
}

#[derive(Default)]
pub struct Script {
    pub now: Instant,
    /// The runtime's clock less ours, and whether it can say so.
    pub lead: (Span, bool),
    pub hz: f32,
    pub events: VecDeque<Notice>,
    /// `shouldRender` for the next frames. After them it is whether the session is visible.
    pub should_render: VecDeque<bool>,
    /// Predictions to give in place of the next ones.
    pub predictions: VecDeque<i64>,
    /// The call that is to fail next, and how.
    pub fault: Option<(Call, Code)>,
    /// A session that begins goes no further than synchronised.
    pub stays_unseen: bool,
    pub wait_returns_at_once: bool,
    pub untracked: bool,
    pub lies_still: bool,
    pub gaze: Option<[f32; 3]>,
    /// Whether it synthesises frames and, if so, whether it halves the app's rate itself while it does.
    pub synthesis: Option<bool>,
    pub hidden: Vec<[[f32; 2]; 3]>,
    pub trigger: f32,
    /// `xrSyncActions` says so, whatever the events have said.
    pub lacks_focus: bool,
    /// Runs inside each wait.
    pub during_wait: Option<Box<dyn FnMut() + Send>>,

    pub calls: Vec<Call>,
    pub predicted: Vec<Time>,
    pub located: Vec<Time>,
    pub ended: Vec<(Time, Option<Layer>)>,
    pub pulses: Vec<(Side, Instant)>,
    pub let_go: bool,
    pub device_lost: bool,
    /// Breaches of the specification. They are collected, since a panic could come inside a drop.
    pub breaches: Vec<String>,

    running: bool,
    visible: bool,
    exiting: bool,
    waited: bool,
    begun: bool,
    images: [(Image, u32); 4],
    anchors: HashMap<Anchor, Pose>,
}

fn slot(chain: Chain) -> usize {
    [Chain::Color, Chain::Depth, Chain::Motion, Chain::MotionDepth].iter().position(|known| *known == chain).unwrap()
}

impl Script {
    pub fn count(&self, call: Call) -> usize {
        self.calls.iter().filter(|made| **made == call).count()
    }

    pub fn send(&mut self, states: &[State]) {
        self.events.extend(states.iter().copied().map(Notice::State));
    }

    /// The headset is put down.
    pub fn stop(&mut self) {
        self.send(&[State::VISIBLE, State::SYNCHRONIZED, State::STOPPING]);
    }

    fn require(&mut self, kept: bool, rule: &str) {
        if !kept {
            self.breaches.push(format!("{rule}, after {:?}", &self.calls[self.calls.len().saturating_sub(8)..]));
        }
    }

    fn halt(&mut self) {
        (self.running, self.waited, self.begun) = (false, false, false);
    }
}

/// Stands in for the GPU's queue, and knows who has it.
#[derive(Default)]
pub struct Queue {
    lock: Mutex<()>,
    holder: Mutex<Option<ThreadId>>,
}

impl Queue {
    pub fn locked<T>(&self, call: impl FnOnce() -> T) -> T {
        let _held = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        *self.holder.lock().unwrap() = Some(std::thread::current().id());
        let answer = call();
        *self.holder.lock().unwrap() = None;
        answer
    }

    fn is_mine(&self) -> bool {
        *self.holder.lock().unwrap() == Some(std::thread::current().id())
    }
}

/// The test's handle on the runtime.
#[derive(Clone)]
pub struct Stage {
    script: Arc<Mutex<Script>>,
    pub queue: Arc<Queue>,
}

pub type ScriptedHost = VulkanHost<Device, Scripted>;

impl Stage {
    /// A runtime whose session is ready.
    pub fn new() -> Self {
        let mut script = Script { now: Instant::ZERO + Span::from_secs(100), lead: (LEAD, true), ..Script::default() };
        script.hz = 100.0;
        script.send(&[State::IDLE, State::READY]);
        Self { script: Arc::new(Mutex::new(script)), queue: Arc::default() }
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn host(&self) -> ScriptedHost {
        let set = ImageSet { format: vk::Format::UNDEFINED, images: vec![vk::Image::null(); IMAGES] };
        let motion =
            self.script().synthesis.map(|_| MotionImages { size: SIZE, vectors: set.clone(), depth: set.clone() });
        let swapchains = Swapchains {
            size: SIZE,
            color: set.clone(),
            depth: Some(set),
            motion,
            readable: false,
            passthrough: false,
        };
        VulkanHost::over(Scripted(self.clone()), Device(self.clone(), Conditions::default()), &swapchains, true)
    }
}

pub struct Scripted(Stage);

impl Scripted {
    fn call(&self, call: Call) -> Result<MutexGuard<'_, Script>> {
        let mut script = self.0.script();
        script.calls.push(call);
        let uses_queue = matches!(call, Call::Begin | Call::End | Call::Acquire(_) | Call::Release(_) | Call::Destroy);
        script.require(self.0.queue.is_mine() == uses_queue, "the queue is locked for the calls that use it, only");
        let allowed =
            script.running || matches!(call, Call::Poll | Call::BeginSession | Call::EndSession | Call::Destroy);
        script.require(allowed, "a frame call needs a running session");
        let Some((_, code)) = script.fault.take_if(|(failing, _)| *failing == call) else { return Ok(script) };
        if code == Code::ERROR_SESSION_NOT_RUNNING {
            script.halt();
            script.stop();
        }
        Err(code)
    }
}

impl Runtime for Scripted {
    fn poll_event(&mut self) -> Result<Option<Notice>> {
        let mut script = self.call(Call::Poll)?;
        let notice = script.events.pop_front();
        if let Some(Notice::State(state)) = notice {
            script.visible = matches!(state, State::VISIBLE | State::FOCUSED);
        }
        Ok(notice)
    }

    fn metrics(&mut self) -> Option<steadyframe_core::RuntimeMetrics> {
        None
    }

    fn begin_session(&mut self) -> Result<()> {
        let mut script = self.call(Call::BeginSession)?;
        let was_running = std::mem::replace(&mut script.running, true);
        script.require(!was_running, "a session is begun once");
        script.send(&[State::SYNCHRONIZED]);
        if !script.stays_unseen {
            script.send(&[State::VISIBLE, State::FOCUSED]);
        }
        Ok(())
    }

    fn end_session(&mut self) -> Result<()> {
        let mut script = self.call(Call::EndSession)?;
        let (was_running, begun) = (script.running, script.begun);
        script.require(!begun, "a frame is ended before its session");
        script.halt();
        script.send(&[State::IDLE]);
        if script.exiting {
            script.send(&[State::EXITING]);
        }
        if was_running { Ok(()) } else { Err(Code::ERROR_SESSION_NOT_RUNNING) }
    }

    fn request_exit(&mut self) -> Result<()> {
        let mut script = self.0.script();
        script.exiting = true;
        script.stop();
        Ok(())
    }

    fn wait_frame(&mut self) -> Result<FrameState> {
        let mut script = self.call(Call::Wait)?;
        let waited = std::mem::replace(&mut script.waited, true);
        script.require(!waited, "two waits have a begin between them");
        if let Some(hook) = &mut script.during_wait {
            hook();
        }
        let period = if script.hz > 0.0 { Span::from_hz(script.hz.into()) } else { PERIOD };
        let has_motion =
            script.ended.last().is_some_and(|(_, layer)| layer.as_ref().is_some_and(|layer| layer.motion.is_some()));
        let lead = period * 2;
        let period = if has_motion && script.synthesis == Some(true) { period * 2 } else { period };
        let refresh = script.now + period - (script.now - Instant::ZERO).wrapped(period);
        if !script.wait_returns_at_once {
            script.now = refresh;
        }
        let honest = (refresh + lead + script.lead.0).as_nanos();
        let predicted_display_time = Time::from_nanos(script.predictions.pop_front().unwrap_or(honest));
        script.predicted.push(predicted_display_time);
        Ok(FrameState {
            predicted_display_time,
            predicted_display_period: openxr::Duration::from_nanos(period.as_nanos()),
            should_render: script.should_render.pop_front().unwrap_or(script.visible),
        })
    }

    fn begin_frame(&mut self) -> Result<()> {
        let mut script = self.call(Call::Begin)?;
        let in_order = std::mem::take(&mut script.waited) && !std::mem::replace(&mut script.begun, true);
        script.require(in_order, "a begin follows a wait and the last frame's end");
        Ok(())
    }

    fn end_frame(&mut self, time: Time, layer: Option<&Layer>) -> Result<()> {
        let begun = std::mem::take(&mut self.0.script().begun);
        let mut script = self.call(Call::End)?;
        script.require(begun, "an end follows a begin");
        script.require(time.as_nanos() > 0, "a display time is positive");
        let chains = if layer.is_some_and(|layer| layer.motion.is_some()) { 4 } else { 2 };
        let released = script.images[..chains].iter().all(|(_, released)| *released > 0);
        script.require(layer.is_none() || released, "a layer's swapchains have released an image");
        script.ended.push((time, layer.cloned()));
        Ok(())
    }

    fn acquire_image(&mut self, chain: Chain) -> Result<u32> {
        let mut script = self.call(Call::Acquire(chain))?;
        let (image, released) = script.images[slot(chain)];
        script.require(image == Image::Free, "one image is held at a time");
        script.images[slot(chain)].0 = Image::Acquired;
        Ok(released % IMAGES as u32)
    }

    fn wait_image(&mut self, chain: Chain, _timeout: Span) -> Result<bool> {
        let mut script = match self.call(Call::WaitImage(chain)) {
            Err(Code::TIMEOUT_EXPIRED) => return Ok(false),
            other => other?,
        };
        let image = std::mem::replace(&mut script.images[slot(chain)].0, Image::Ready);
        script.require(image == Image::Acquired, "an acquired image is waited for once");
        Ok(true)
    }

    fn release_image(&mut self, chain: Chain) -> Result<()> {
        let mut script = self.call(Call::Release(chain))?;
        let (image, released) = script.images[slot(chain)];
        script.require(image == Image::Ready, "an image is ready before its release");
        script.images[slot(chain)] = (Image::Free, released + 1);
        Ok(())
    }

    /// Each reading puts the head one metre further, so that no two are alike.
    fn locate_views(&mut self, time: Time) -> Result<Option<Views>> {
        let mut script = self.call(Call::Locate)?;
        script.located.push(time);
        let x = if script.lies_still { 0.0 } else { script.located.len() as f32 };
        let pose = Pose { position: [x, 0.0, 0.0], ..Pose::IDENTITY };
        Ok((!script.untracked).then(|| [View { pose, fov: Fov::symmetric(1.5, 1.0) }; 2].into()))
    }

    fn read_controls(&mut self) -> Result<Controls> {
        let script = self.call(Call::Sync)?;
        let mut controls = Controls { lacks_focus: script.lacks_focus, ..Controls::default() };
        controls.hands[Side::Right].select = script.trigger;
        Ok(controls)
    }

    fn pulse(&mut self, side: Side, _: Pulse, at: Instant) {
        self.0.script().pulses.push((side, at));
    }

    fn locate_hands(&mut self, time: Time, input: &mut Input) -> Result<()> {
        input[Side::Right].grip = self.locate_views(time)?.map(|views| views[0].pose);
        Ok(())
    }

    fn locate_gaze(&mut self, _: Time) -> Option<[f32; 3]> {
        self.0.script().gaze
    }

    fn set_passthrough(&mut self, is_wanted: bool) -> bool {
        is_wanted
    }

    fn create_anchor(&mut self, anchor: Anchor, pose: Pose, _: Time) -> Result<()> {
        self.0.script().anchors.insert(anchor, pose);
        Ok(())
    }

    fn locate_anchor(&mut self, anchor: Anchor, _: Time) -> Option<Pose> {
        self.0.script().anchors.get(&anchor).copied()
    }

    fn destroy_anchor(&mut self, anchor: Anchor) {
        self.0.script().anchors.remove(&anchor);
    }

    fn refresh_rate(&mut self) -> Option<f32> {
        Some(self.0.script().hz)
    }

    fn hidden_triangles(&mut self, _eye: u32) -> Vec<[[f32; 2]; 3]> {
        self.0.script().hidden.clone()
    }

    fn clock_lead(&mut self) -> Option<Span> {
        let (lead, converts) = self.0.script().lead;
        converts.then_some(lead)
    }

    fn time_now(&mut self) -> Option<Time> {
        self.clock_lead().map(|lead| Time::from_nanos((self.now() + lead).as_nanos()))
    }

    fn now(&self) -> Instant {
        self.0.script().now
    }

    fn sleep_until(&mut self, instant: Instant) {
        let mut script = self.0.script();
        script.now = script.now.max(instant);
    }
}

impl Drop for Scripted {
    fn drop(&mut self) {
        if let Ok(mut script) = self.call(Call::Destroy) {
            let let_go = script.let_go;
            script.require(let_go, "the device lets go of the images before they are destroyed");
        }
    }
}

pub struct Device(Stage, Conditions);

#[allow(unsafe_code)]
// SAFETY: no real runtime ever sees it.
unsafe impl Graphics for Device {
    type Target = (Images, HiddenArea, Conditions);

    fn device(&self) -> openxr::vulkan::SessionCreateInfo {
        unreachable!("only a real session asks")
    }

    unsafe fn adopt(&mut self, _: &Swapchains) -> Result<(), HostError> {
        unreachable!("only a real session has images")
    }

    fn target(&mut self, images: Images, hidden: &HiddenArea) -> Self::Target {
        (images, hidden.clone(), self.1)
    }

    fn set_conditions(&mut self, conditions: Conditions) {
        self.1 = conditions;
    }

    fn hand_back(&mut self, _: Images, _: &Permit) {
        self.0.queue.locked(|| ());
    }

    fn with_queue_locked<T>(&self, call: impl FnOnce() -> T) -> T {
        self.0.queue.locked(call)
    }

    fn check(&self) -> Result<(), HostError> {
        if self.0.script().device_lost { Err(HostError::Lost("the device".into())) } else { Ok(()) }
    }

    fn let_go(&mut self) {
        self.0.script().let_go = true;
    }
}
