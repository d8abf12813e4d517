//! A 100 Hz display on a timeline 1,000 s from the wall clock, which a test can delay, pause and lose.

use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use steadyframe::core::{
    Ended, Ending, Fov, Gate, Host, HostError, HostTraits, Input, Instant, LatchWait, Offer, Pacing, Permit, Pose,
    Shown, ShownTimes, Status, Take, View, Views, system_clock,
};
use steadyframe::gpu::{Gpu, Picture, Target};
use steadyframe::prelude::*;
use steadyframe::render::Renderer;
use steadyframe::{GpuHost, Running, Timeline, Turn};

pub const PERIOD: Span = Span::from_millis(10);
/// The one eye is square and sees 90°, so at a distance of 1 m a metre is half of this many pixels.
pub const SIDE: u32 = 128;

/// What a test waits for comes from other threads, so it is given real time.
const PATIENCE: Duration = Duration::from_secs(120);

static SHARED_GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless(&Renderer::requirements()).expect("a GPU"));

pub struct Display {
    pub now: Instant,
    pub lifecycle: Lifecycle,
    /// How late each of the coming takes wakes up. From one period on, that skips a refresh.
    pub lags: VecDeque<Span>,
    /// It takes the place of the display's own prediction.
    pub estimator: Option<steadyframe_vsync::Vsync>,
    /// The hands as they are. They change to `after_encode` once a target has been acquired.
    pub hands: Input,
    pub after_encode: Option<Input>,
    pub hands_asked_for: Vec<Instant>,
    /// When each drawn frame was shown.
    pub shown: Vec<Instant>,
    /// The runtime is gone.
    pub is_down: bool,
    /// A host is lost as soon as it is made.
    pub is_flaky: bool,
    /// When each host was asked for.
    pub connects: Vec<Instant>,
    /// Each connection opens a device of its own.
    pub opens_devices: bool,
    origin: Instant,
    predicted: Option<Instant>,
    open: u64,
    unreported: VecDeque<Shown>,
}

pub struct TestHost {
    display: Rc<RefCell<Display>>,
    gpu: Gpu,
    target: Target,
}

impl GpuHost for TestHost {
    fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    fn timeline(&self) -> Box<dyn Timeline> {
        Box::new(DisplayClock(self.display.clone()))
    }
}

struct DisplayClock(Rc<RefCell<Display>>);

impl Timeline for DisplayClock {
    fn now(&self) -> Instant {
        self.0.borrow().now
    }

    fn sleep_until(&mut self, instant: Instant) {
        let now = &mut self.0.borrow_mut().now;
        *now = instant.max(*now);
    }
}

impl Display {
    fn refresh_at_or_before(&self, instant: Instant) -> Instant {
        instant - (instant - self.origin).wrapped(PERIOD)
    }
}

impl Host for TestHost {
    type Target = Target;

    fn traits(&self) -> HostTraits {
        HostTraits { owns_wait: true, shown: ShownTimes::Modelled, ..HostTraits::named("test") }
    }

    fn status(&mut self) -> Result<Status, HostError> {
        match &*self.display.borrow() {
            Display { is_down: true, .. } | Display { is_flaky: true, .. } => {
                Err(HostError::Lost("the cable is out".into()))
            }
            Display { lifecycle: Lifecycle::Active, .. } => Ok(Status::ACTIVE),
            display => Ok(Status::stopped(display.lifecycle)),
        }
    }

    fn take(&mut self, frame: u64) -> Result<Take, HostError> {
        let display = &mut *self.display.borrow_mut();
        let woken = display.predicted.map_or(display.now, |last| display.now.max(last - PERIOD));
        display.now = woken + display.lags.pop_front().unwrap_or_default();
        let predicted = display.refresh_at_or_before(display.now) + PERIOD * 2;
        (display.predicted, display.open) = (Some(predicted), frame);
        let offer = display.estimator.as_mut().map_or(Offer::at(predicted), |vsync| vsync.predict(display.now));
        Ok(Take::Frame(Offer { display_period: Some(PERIOD), ..offer }))
    }

    fn acquire(&mut self, _: &Permit) -> Result<Option<Target>, HostError> {
        let display = &mut *self.display.borrow_mut();
        display.hands = display.after_encode.take().unwrap_or(display.hands);
        Ok(Some(self.target.clone()))
    }

    fn views(&mut self, _: Instant) -> Result<Option<Views>, HostError> {
        let eye = View { pose: Pose::IDENTITY, fov: Fov::symmetric(std::f32::consts::FRAC_PI_2, 1.0) };
        Ok(Some([eye].into_iter().collect()))
    }

    fn input(&mut self, instant: Instant) -> Input {
        let display = &mut *self.display.borrow_mut();
        display.hands_asked_for.push(instant);
        display.hands
    }

    /// A frame is shown at its predicted refresh, or at the first after its end if that is later.
    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        let display = &mut *self.display.borrow_mut();
        if let Some(predicted) = display.predicted.filter(|_| ending.drawn.is_some()) {
            let at = predicted.max(display.refresh_at_or_before(display.now) + PERIOD);
            display.shown.push(at);
            display.unreported.push_back(Shown { frame: display.open, at: Some(at) });
        }
        Ok(Ended::default())
    }

    fn next_shown(&mut self) -> Option<Shown> {
        self.display.borrow_mut().unreported.pop_front()
    }

    fn now(&self) -> Instant {
        self.display.borrow().now
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.timeline().sleep_until(instant);
    }
}

pub struct Rig {
    pub running: Running<TestHost>,
    display: Rc<RefCell<Display>>,
}

/// An app with a black background, whose pacer does not answer to how slow this machine's GPU is.
pub fn app() -> App {
    let mut app = App::new("test");
    (app.pacer.pacing, app.pacer.wait, app.pacer.min_pixels) = (Pacing::Full, LatchWait::Always, 1.0);
    app.graphics.background = Vec3::ZERO;
    app.show_hands(false);
    app.scene = Scene::with_environment(steadyframe::scene::Environment::uniform(Vec3::ONE));
    app
}

/// A white square that faces the eye.
pub fn marker(side: f32) -> Drawable {
    Drawable::new(Mesh::cuboid(Vec3::new(side, side, 1e-4)), Material { unlit: true, ..Material::default() })
}

pub fn millis<const N: usize>(millis: [i64; N]) -> VecDeque<Span> {
    millis.map(Span::from_millis).into()
}

impl Rig {
    pub fn start(app: App) -> Self {
        let origin = system_clock::now() + Span::from_secs(1000);
        let display = Rc::new(RefCell::new(Display {
            now: origin,
            lifecycle: Lifecycle::Active,
            lags: VecDeque::new(),
            estimator: None,
            hands: Input::default(),
            after_encode: None,
            hands_asked_for: Vec::new(),
            shown: Vec::new(),
            is_down: false,
            is_flaky: false,
            connects: Vec::new(),
            opens_devices: false,
            origin,
            predicted: None,
            open: 0,
            unreported: VecDeque::new(),
        }));
        let shared = display.clone();
        let connect = move |requirements: &_| {
            let now = shared.borrow().now;
            shared.borrow_mut().connects.push(now);
            let gpu = match &*shared.borrow() {
                Display { is_down: true, .. } => return Err(HostError::Unavailable("no headset is plugged in".into())),
                Display { opens_devices: true, .. } => Gpu::headless(requirements).expect("a GPU"),
                _ => SHARED_GPU.clone(),
            };
            let target = Target::offscreen(&gpu, [SIDE; 2], 1).expect("a target");
            Ok(TestHost { display: shared.clone(), gpu, target })
        };
        Self { running: app.start(connect).expect("the app starts"), display }
    }

    pub fn display(&self) -> RefMut<'_, Display> {
        self.display.borrow_mut()
    }

    pub fn app(&mut self) -> &mut App {
        self.running.app()
    }

    /// Says whether it made a frame. The GPU has ended that by then.
    pub fn turn(&mut self) -> bool {
        match self.running.turn().expect("the app goes on") {
            Turn::Frame => return self.app().gpu().is_some_and(|gpu| gpu.wait_idle().is_ok()),
            Turn::Wait(instant) => self.running.sleep_until(instant),
            Turn::Exit => panic!("the app has ended"),
        }
        false
    }

    /// Turns until the run exits or fails.
    pub fn end(&mut self) -> Result<(), steadyframe::Error> {
        loop {
            match self.running.turn()? {
                Turn::Frame => {}
                Turn::Wait(instant) => self.running.sleep_until(instant),
                Turn::Exit => return Ok(()),
            }
        }
    }

    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut App) -> bool) {
        let start = std::time::Instant::now();
        while !is_done(self.app()) {
            assert!(start.elapsed() < PATIENCE, "it never happened");
            if !self.turn() {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }

    #[track_caller]
    pub fn frames(&mut self, count: u64) {
        let goal = self.app().ledger().drawn + count;
        self.until(|app| app.ledger().drawn >= goal);
    }

    /// Stays in `lifecycle` for so long on the display's clock, and is then active again.
    pub fn pause(&mut self, lifecycle: Lifecycle, length: Span) {
        self.display().lifecycle = lifecycle;
        let end = self.display().now + length;
        while self.display().now < end {
            assert!(!self.turn(), "a frame was drawn while the app was {lifecycle}");
        }
        self.display().lifecycle = Lifecycle::Active;
    }

    /// Loses the host, and lets the app recover on a new device.
    #[cfg(any(feature = "deformer", feature = "panels", feature = "text"))]
    pub fn replace_device(&mut self) {
        self.display().opens_devices = true;
        self.display().is_down = true;
        self.until(|app| app.gpu().is_none());
        self.display().is_down = false;
    }

    #[cfg(feature = "text")]
    pub fn target(&mut self) -> &mut Target {
        &mut self.running.host().expect("there is a host").target
    }

    /// What the host was last given.
    pub fn picture(&mut self) -> Picture {
        let host = self.running.host().expect("there is a host");
        // Other tests' loops share the GPU, and `Gpu::permit` could ask the closed gate of one of them.
        let gate = Gate::new();
        host.gpu.attach(&gate);
        host.target.read(&host.gpu, &gate.try_permit().expect("a new gate is open")).expect("a picture")
    }

    pub fn marker_x(&mut self) -> f32 {
        marker_x(&self.picture())
    }
}

/// Decodes a channel of sRGB.
pub fn linear(encoded: u8) -> f32 {
    let value = f32::from(encoded) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// The middle of all that is bright, in pixels to the right of the picture's middle.
pub fn marker_x(picture: &Picture) -> f32 {
    let (mut light, mut moment) = (0.0, 0.0);
    for (index, pixel) in picture.rgba.chunks(4).enumerate() {
        light += linear(pixel[1]);
        moment += linear(pixel[1]) * ((index as u32 % SIDE) as f32 + 0.5 - SIDE as f32 / 2.0);
    }
    assert!(light > 1.0, "there is no marker in the picture");
    moment / light
}

/// A list that callbacks write and the test reads.
pub struct Log<T>(Rc<RefCell<Vec<T>>>);

impl<T> Log<T> {
    /// The same list twice.
    pub fn pair() -> (Self, Self) {
        let list = Rc::new(RefCell::new(Vec::new()));
        (Self(list.clone()), Self(list))
    }

    pub fn push(&self, value: T) -> steadyframe::Result {
        self.0.borrow_mut().push(value);
        Ok(())
    }

    pub fn take(&self) -> Vec<T> {
        self.0.take()
    }
}
