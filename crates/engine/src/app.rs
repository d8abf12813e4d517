//! All that a callback can reach.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use steadyframe_core::{
    FixedStep, FrameTime, Gate, Ledger, Lever, Lifecycle, PacerSettings, PacerStatus, PoseClock, Span, Stats, Stop,
};
use steadyframe_gpu::{Gpu, Picture};
use steadyframe_render::{Pass, RenderError, Renderer, Settings};
use steadyframe_scene::{Camera, Entity, Scene};

use crate::anchors::Anchors;
use crate::background::Background;
use crate::drawn_hands::DrawnHands;
use crate::extension::Subscribed;
use crate::grab::Grabbing;
use crate::{Error, Input, Options, Resources};

/// The rate that physics engines are tuned for. A higher one costs more, and a lower one lets fast bodies tunnel.
const FIXED_HZ: f64 = 60.0;

/// A scene, the callbacks that move it, and the switches of the loop and the renderer.
///
/// Fill it, then [`run`](Self::run) it. Every callback gets it back, and may change any public field.
pub struct App {
    /// What is drawn.
    pub scene: Scene,
    /// The entity that carries the viewer: a window's camera, or the origin of a headset's space. Its scale is ignored.
    pub camera: Option<Entity>,
    /// A window's whole vertical angle, in radians, unless `camera` has a perspective [`Camera`] as a component.
    pub field_of_view: f32,
    /// Whether the head's movement counts. Without it the picture is from the camera alone, as for comparing two runs.
    pub follows_head: bool,
    /// The renderer's switches.
    pub graphics: Settings,
    /// The pacer's switches.
    pub pacer: PacerSettings,
    /// The instant that objects are posed for.
    pub pose_clock: PoseClock,
    /// The length and the cap of the fixed steps, and the time that the cap has dropped.
    pub fixed_step: FixedStep,
    /// The hands, the head, the mouse and the keyboard.
    pub input: Input,
    /// How the app starts and ends.
    pub options: Options,
    /// State that extensions share with the calls on the app. See [`resource`](Self::resource).
    pub resources: Resources,

    pub(crate) extensions: Vec<Subscribed>,
    pub(crate) background: Background,
    /// Those that no renderer holds yet.
    pub(crate) passes: Vec<Box<dyn Pass>>,
    /// Those that the pacer has yet to get.
    pub(crate) levers: Vec<Lever>,
    pub(crate) renderer: Option<Renderer>,
    pub(crate) gate: Option<Gate>,
    pub(crate) stop: Stop,
    /// Set during callbacks and the first load of the scene, whose time a watchdog must not count as a stall.
    pub(crate) is_busy: Arc<AtomicBool>,
    pub(crate) time: FrameTime,
    pub(crate) stats: Stats,
    pub(crate) ledger: Ledger,
    pub(crate) pacer_status: PacerStatus,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) host: HostInfo,
}

/// What an app runs on. It is empty until the run starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostInfo {
    /// `openxr`, `window`, `headless` or `test`.
    pub name: &'static str,
    /// The runtime and the headset, where there are any.
    pub runtime: Option<String>,
    /// The GPU's name.
    pub adapter: String,
    /// Whether the GPU is a program on the CPU.
    pub is_software: bool,
    /// An eye's full width and height in the last frame.
    pub size: [u32; 2],
    /// How far the platform's clock was from ours, if they are two clocks.
    pub clock_offset: Option<Span>,
    /// How far the frames' timeline is ahead of the system's clock. The test host's virtual clock has no such relation.
    pub ahead_of_system_clock: Option<Span>,
    /// How often a lost host has been replaced.
    pub recoveries: u32,
}

impl App {
    /// An app with an empty scene. The runtime and the window show its name.
    pub fn new(name: impl Into<String>) -> Self {
        let mut app = Self {
            scene: Scene::new(),
            camera: None,
            field_of_view: std::f32::consts::FRAC_PI_3,
            follows_head: true,
            graphics: Settings::default(),
            pacer: PacerSettings::default(),
            pose_clock: PoseClock::default(),
            fixed_step: FixedStep::new(Span::from_hz(FIXED_HZ)),
            input: Input::default(),
            options: Options::named(name.into()),
            resources: Resources::default(),
            extensions: Vec::new(),
            background: Background::default(),
            passes: Vec::new(),
            levers: Vec::new(),
            renderer: None,
            gate: None,
            stop: Stop::default(),
            is_busy: Arc::default(),
            time: FrameTime::default(),
            stats: Stats::default(),
            ledger: Ledger::default(),
            pacer_status: PacerStatus::default(),
            lifecycle: Lifecycle::Hidden,
            host: HostInfo::default(),
        };
        // They are added first, so that every other extension sees what follows a hand in its place.
        app.add_extension(Anchors);
        app.add_extension(Grabbing);
        app.add_extension(DrawnHands::default());
        app
    }

    /// Adds a render pass to every frame from now on. It outlives a lost device, so it has to make its resources again
    /// when its context has another GPU.
    pub fn add_pass(&mut self, pass: impl Pass + 'static) {
        self.passes.push(Box::new(pass));
    }

    /// Lets the pacer turn `lever` down along with the pixels, before it lowers the frame rate. Keep a clone to read.
    pub fn add_lever(&mut self, lever: &Lever) {
        self.levers.push(lever.clone());
    }

    /// Ends the run after this frame, and winds the session down.
    pub fn exit(&self) {
        self.stop.request();
    }

    /// Does what [`exit`](Self::exit) does, from any thread.
    pub fn stop_handle(&self) -> Stop {
        self.stop.clone()
    }

    /// The time of the frame that is being made, or that was made last.
    pub fn time(&self) -> FrameTime {
        self.time
    }

    /// The totals over the frames whose fate is known, which is a few frames after they were made.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// The account of the frames that have been ended.
    pub fn ledger(&self) -> Ledger {
        self.ledger
    }

    /// What the pacer is doing, and why.
    pub fn pacer_status(&self) -> PacerStatus {
        self.pacer_status
    }

    /// The state that the app last heard of.
    pub fn lifecycle(&self) -> Lifecycle {
        self.lifecycle
    }

    /// What the app runs on.
    pub fn host(&self) -> &HostInfo {
        &self.host
    }

    /// The renderer, for its counts and its uploads' progress. There is none before the run, or while the host is lost.
    pub fn renderer(&self) -> Option<&Renderer> {
        self.renderer.as_ref()
    }

    /// The device. A recovery brings another.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.renderer().map(Renderer::gpu)
    }

    /// The scene as it is now, from the last frame's eyes, side by side. It blocks until the GPU has drawn it.
    pub fn screenshot(&mut self) -> Result<Picture, Error> {
        let permit = self.gate.as_ref().and_then(|gate| gate.try_permit().ok());
        let (renderer, permit) = self.renderer.as_mut().zip(permit).ok_or(Error::NoGpu)?;
        if self.ledger.drawn == 0 {
            return Err(RenderError::NothingDrawn.into());
        }
        self.scene.update();
        Ok(renderer.screenshot(&self.scene, &permit)?)
    }

    /// The whole vertical angle that a window shows: that of `camera`'s [`Camera`], or else `field_of_view`.
    pub fn vertical_fov(&self) -> f32 {
        let own = self.camera.and_then(|camera| self.scene.get::<Camera>(camera)?.vertical_fov());
        own.unwrap_or(self.field_of_view)
    }
}

impl std::fmt::Debug for App {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("App").field("options", &self.options).field("host", &self.host).finish_non_exhaustive()
    }
}
