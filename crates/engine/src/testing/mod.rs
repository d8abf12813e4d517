//! The test host: an app on a virtual clock, with scripted input and no GPU until it is asked for a picture.

mod host;
mod script;

use steadyframe_core::{
    Frame, FrameLoop, GpuReport, Hand, Host, HostError, Instant, Lifecycle, LoopState, Side, Span, Stats, Step, stage,
};
use steadyframe_gpu::{Gpu, Picture, Target};
use steadyframe_render::{RenderError, Renderer};

use self::host::{EveryRefresh, TestHost};
pub use self::script::InputScript;
use self::script::Player;
use crate::{App, Error, HostInfo, QuadLayers};

/// What each job may spend after a frame: about what a light frame leaves at 90 Hz.
const JOB_BUDGET: Span = Span::from_millis(4);

/// The headset that a test runs on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TestOptions {
    /// The refresh rate, from 24 to 500. The default is 90.
    pub hz: f64,
    /// An eye's width and height in pictures. The default is 256×256.
    pub size: [u32; 2],
    /// An eye's whole vertical angle, in radians. The default is 90°.
    pub field_of_view: f32,
    /// Whether there are two eyes, side by side in pictures. The default is one.
    pub stereo: bool,
    /// Whether every frame is drawn, as TAA, GPU picks and jobs that use the renderer need. By default only pictures are.
    pub draws_every_frame: bool,
    /// How long [`TestRun::run_until`] goes on, on the virtual clock. The default is a minute.
    pub timeout: Span,
}

impl Default for TestOptions {
    fn default() -> Self {
        Self {
            hz: 90.0,
            size: [256; 2],
            field_of_view: std::f32::consts::FRAC_PI_2,
            stereo: false,
            draws_every_frame: false,
            timeout: Span::from_secs(60),
        }
    }
}

/// A haptic pulse that the app sent to the test host.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayedPulse {
    /// The hand.
    pub side: Side,
    /// From 0 to 1.
    pub amplitude: f32,
    /// How long it lasts.
    pub duration: Span,
    /// The instant at which its frame is shown.
    pub at: Instant,
}

/// An app on a virtual clock. Time passes only in its calls, so a test gives the same result on every run.
///
/// ```
/// # use steadyframe_engine::prelude::*;
/// let mut app = App::new("Blocks");
/// let start = Transform::from_xyz(0.2, -0.3, -0.4);
/// let block = app.scene.spawn((Drawable::new(Mesh::cube(0.1), Material::default()), start, Grabbable));
///
/// let mut test = app.test()?;
/// let grab = InputScript::new().move_hand(Side::Right, start, Span::ZERO).press(Side::Right, Button::Squeeze);
/// test.play(grab)?;
/// assert_eq!(test.app().held(Side::Right), Some(block));
/// # Ok::<(), steadyframe_engine::Error>(())
/// ```
pub struct TestRun {
    // The renderer has to go before the loop's gate, so the app is declared first.
    app: App,
    frames: FrameLoop<TestHost, EveryRefresh>,
    options: TestOptions,
    target: Option<Target>,
    was_drawn: bool,
    has_exited: bool,
}

impl App {
    /// Starts the app on the test host. It reads no `STEADYFRAME_` variable, and opens no window, GPU or audio device.
    pub fn test(self) -> Result<TestRun, Error> {
        self.test_with(TestOptions::default())
    }

    /// [`test`](Self::test), on another headset.
    pub fn test_with(mut self, options: TestOptions) -> Result<TestRun, Error> {
        if !(24.0..=500.0).contains(&options.hz) {
            return Err(HostError::Failed(format!("a test's rate is from 24 to 500 Hz, not {}", options.hz)).into());
        }
        let frames = LoopState::new(EveryRefresh).connect(TestHost::new(&options, self.options.origin));
        self.host = HostInfo { name: "test", size: options.size, ..HostInfo::default() };
        self.gate = Some(frames.gate().clone());
        let mut test = TestRun { app: self, frames, options, target: None, was_drawn: false, has_exited: false };
        test.guarded(|test| {
            if options.draws_every_frame {
                test.open_gpu()?;
            }
            test.app.call(|_, _| Ok(()))?;
            test.app.scene.update();
            Ok(test.app.start_trace()?)
        })?;
        Ok(test)
    }
}

impl TestRun {
    /// The app, to read or to change between frames.
    pub fn app(&mut self) -> &mut App {
        &mut self.app
    }

    /// Makes so many frames, or fewer if the app exits.
    pub fn frames(&mut self, count: u64) -> Result<(), Error> {
        (0..count).try_for_each(|_| self.frame(false))
    }

    /// Makes the frames of so long a time, rounded to whole refreshes.
    pub fn run_for(&mut self, length: Span) -> Result<(), Error> {
        self.frames(length.ratio(self.frames.host().period).round() as u64)
    }

    /// Makes frames until `is_done`. It is an error if the app exits first, or the timeout passes.
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut App) -> bool) -> Result<(), Error> {
        let (start, timeout) = (self.frames.host().now(), self.options.timeout);
        while !is_done(&mut self.app) {
            if self.has_exited {
                return Err(Error::NeverHappened("before the app exited".into()));
            }
            if self.frames.host().now() - start >= timeout {
                return Err(Error::NeverHappened(format!("within {} s of virtual time", timeout.as_secs_f64())));
            }
            self.frame(false)?;
        }
        Ok(())
    }

    /// Makes frames until a script has ended. The head, the hands and their buttons then stay as it left them.
    pub fn play(&mut self, script: InputScript) -> Result<(), Error> {
        self.app.play_input(script);
        while self.app.is_playing_input() && !self.has_exited {
            self.frame(false)?;
        }
        Ok(())
    }

    /// What the host reports of a hand, in the space of [`App::camera`]: for joints, a half-pressed trigger or lost tracking.
    /// A velocity holds for one frame, and is then zero. With `None` it is estimated from the poses.
    pub fn hand(&mut self, side: Side) -> &mut Hand {
        &mut self.frames.host_mut().body.hands[side]
    }

    /// Gives the input focus to the system's menu, or back to the app.
    pub fn set_focus(&mut self, has_focus: bool) {
        self.frames.host_mut().has_focus = has_focus;
    }

    /// Makes the next frame late by so many refreshes, as after a hitch.
    pub fn skip_refreshes(&mut self, count: u32) {
        let host = &mut **self.frames.host_mut();
        host.next_take += host.period * i64::from(count);
    }

    /// Hides the app for so long, as when the headset is taken off. Game time stands still.
    pub fn pause(&mut self, length: Span) -> Result<(), Error> {
        self.frames.host_mut().lifecycle = Lifecycle::Hidden;
        let heard = self.frame(false);
        let host = self.frames.host_mut();
        let end = host.now() + length;
        host.sleep_until(end);
        host.lifecycle = Lifecycle::Active;
        heard
    }

    /// Every pulse so far, oldest first.
    pub fn pulses(&self) -> &[PlayedPulse] {
        &self.frames.host().pulses
    }

    /// Whether the app has called [`App::exit`], or its `options.duration` has passed.
    pub fn has_exited(&self) -> bool {
        self.has_exited
    }

    /// Makes one more frame and draws it, with all of the scene loaded. The first call opens a GPU.
    pub fn picture(&mut self) -> Result<Picture, Error> {
        self.open_gpu()?;
        self.frame(true)?;
        if self.has_exited {
            return Err(Error::NeverHappened("before the app exited".into()));
        }
        let permit = self.frames.gate().try_permit().ok();
        let ((gpu, target), permit) = self.app.gpu().zip(self.target.as_ref()).zip(permit).ok_or(Error::NoGpu)?;
        Ok(target.read(gpu, &permit).map_err(RenderError::from)?)
    }

    /// Ends the run as [`App::run`] would: hands out the last records, and calls `on_finish`.
    pub fn finish(mut self) -> Result<Stats, Error> {
        self.frames.flush();
        self.app.hand_out_records(&mut self.frames).map_err(|error| self.app.fail(error))?;
        self.app.finish()
    }

    fn open_gpu(&mut self) -> Result<(), Error> {
        if self.target.is_none() {
            let gpu = Gpu::headless(&Renderer::requirements());
            let gpu = gpu.map_err(|error| HostError::Unavailable(error.to_string()))?;
            gpu.attach(self.frames.gate());
            let eyes = 1 + u32::from(self.options.stereo);
            self.target = Some(Target::offscreen(&gpu, self.options.size, eyes).map_err(RenderError::from)?);
            (self.app.host.adapter, self.app.host.is_software) = (gpu.name(), gpu.is_software());
            self.app.renderer = Some(Renderer::new(&gpu, self.app.graphics));
        }
        Ok(())
    }

    /// Tells the extensions of an error, which ends the run.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        work(self).map_err(|error| {
            self.has_exited = true;
            self.app.fail(error)
        })
    }

    /// Hands out the events that are due, and makes a frame unless the app is hidden or has exited.
    fn frame(&mut self, is_picture: bool) -> Result<(), Error> {
        if self.has_exited {
            return Ok(());
        }
        self.guarded(|test| {
            test.step(is_picture || test.options.draws_every_frame)?;
            if let Ok(permit) = test.frames.gate().try_permit() {
                test.app.background.jobs.run_in_test(test.app.renderer.as_mut(), &permit, JOB_BUDGET);
            }
            test.app.hand_out_records(&mut test.frames)
        })
    }

    fn step(&mut self, draws: bool) -> Result<(), Error> {
        let Self { app, frames, target, .. } = self;
        loop {
            let is_time = app.options.duration.is_some_and(|run| frames.host().next_take - Instant::ZERO >= run);
            if is_time || app.stop.is_requested() {
                frames.stop().request();
            }
            frames.set_pose_clock(app.pose_clock);
            let is_hidden = frames.host().lifecycle != Lifecycle::Active;
            match frames.step()? {
                Step::Frame(frame) => {
                    let continues = std::mem::replace(&mut self.was_drawn, draws);
                    app.renderer.iter_mut().filter(|_| !continues).for_each(Renderer::reset_history);
                    app.make_test_frame(frame, target.as_ref().filter(|_| draws))?;
                    break;
                }
                Step::Event(event) => app.hear(event)?,
                Step::Wait(_) if is_hidden => return Ok(()),
                Step::Wait(wait) => wait.sleep(),
                Step::Exit => {
                    self.has_exited = true;
                    return Ok(());
                }
            }
        }
        let now = frames.host().now();
        frames.report_gpu(GpuReport { frame: app.time.index, start: now, end: now, ..Default::default() });
        Ok(())
    }
}

impl App {
    /// Goes through a frame's stages as any host's does, and draws only if there is a target.
    fn make_test_frame(
        &mut self,
        mut frame: Frame<'_, TestHost, stage::Taken, EveryRefresh>,
        target: Option<&Target>,
    ) -> Result<(), Error> {
        if let Some(player) = self.resources.get_mut::<Player>() {
            player.body = frame.host().body;
        }
        if let Some(body) = self.scripted_body(frame.head_time()) {
            frame.host_mut().body = body;
        }
        self.begin_frame(&mut frame)?;
        frame.host_mut().body.come_to_rest();
        let Some(frame) = frame.updated() else { return Ok(()) };
        let views = self.world_views(frame.early_views());
        if let Some((target, renderer)) = target.zip(self.renderer.as_mut()) {
            *renderer.settings_mut() = self.graphics;
            renderer.expect_target(target, &views)?;
            renderer.load_all(&self.scene, frame.permit())?;
        }
        let encoded = target.map(|target| self.encode(target, frame.early_views(), 1.0)).transpose()?;
        let Some(mut frame) = frame.encoded().latch() else { return Ok(()) };
        let has_moved = self.latch(&mut frame);
        // This host shows no quad layers, so nothing else takes the frame's.
        self.resources.remove::<QuadLayers>();
        if let Some(encoded) = encoded {
            let renderer = self.submit(encoded, has_moved, frame.views(), frame.permit())?;
            renderer.gpu().wait_idle().map_err(RenderError::from)?;
            // This answers picks. The GPU's times are real ones, so they are dropped.
            while renderer.poll().is_some() {}
        }
        frame.submitted();
        Ok(())
    }
}
