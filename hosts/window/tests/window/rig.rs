//! A window on a private display server, and a loop that clears it.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use steadyframe_core::{
    Event, Frame, FrameLoop, FrameRecord, HostError, Outcome, Pacing, Span, Step, stage, system_clock,
};
use steadyframe_gpu::{FrameTimer, Requirements, Target};
use steadyframe_window::WindowHost;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::platform::wayland::EventLoopBuilderExtWayland;
use winit::window::{Window, WindowId};

/// What a test waits for takes a few seconds; this only ends one that hangs.
const PATIENCE: Span = Span::from_secs(60);

/// Runs the calling test again in a process of its own under `server`, since winit allows a process one event loop.
pub fn on(server: &str, hz: u32, test: impl FnOnce(Desktop)) {
    if std::env::var_os("DESKTOP_PID").is_some() {
        // The flag is shared by both of Linux's window systems.
        return test(Desktop(EventLoop::builder().with_any_thread(true).build().unwrap()));
    }
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testbed/desktop"))
        .arg(server)
        .arg(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "--nocapture", std::thread::current().name().unwrap()])
        .env("HZ", hz.to_string())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
    print!("{said}");
}

pub struct Desktop(EventLoop<()>);

struct Inbox<F>(F);

impl<F: FnMut(&WindowEvent)> ApplicationHandler for Inbox<F> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.0(&event);
    }
}

impl Desktop {
    #[allow(deprecated, reason = "a test reads better without winit's callbacks")]
    pub fn window(&self) -> Arc<Window> {
        Arc::new(
            self.0.create_window(Window::default_attributes().with_inner_size(PhysicalSize::new(160, 120))).unwrap(),
        )
    }

    pub fn pump(&mut self, timeout: Duration, handle: impl FnMut(&WindowEvent)) {
        self.0.pump_app_events(Some(timeout), &mut Inbox(handle));
    }
}

pub fn clear(device: &wgpu::Device, target: &Target) -> wgpu::CommandEncoder {
    let mut encoder = device.create_command_encoder(&Default::default());
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::GREEN), store: wgpu::StoreOp::Store };
    let view = target.color.array_view();
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
    encoder
}

pub struct App {
    pub frames: FrameLoop<WindowHost>,
    timer: FrameTimer,
    /// Those of drawn frames.
    pub records: Vec<FrameRecord>,
    pub events: Vec<Event>,
    pub target_size: [u32; 2],
    /// Frames are let go of once they have their target.
    pub abandons_frames: bool,
    desktop: Desktop,
}

impl App {
    pub fn new(desktop: Desktop) -> Self {
        Self::over(WindowHost::new(desktop.window(), &Requirements::default()).unwrap(), desktop)
    }

    pub fn over(host: WindowHost, desktop: Desktop) -> Self {
        let timer = FrameTimer::new(host.gpu());
        let mut frames = FrameLoop::new(host);
        frames.pacer_mut().settings.pacing = Pacing::Full;
        Self { frames, timer, records: vec![], events: vec![], target_size: [0; 2], abandons_frames: false, desktop }
    }

    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        self.try_until(done).unwrap();
    }

    pub fn try_until(&mut self, done: impl Fn(&Self) -> bool) -> Result<(), HostError> {
        let give_up = system_clock::now() + PATIENCE;
        while !done(self) {
            assert!(
                system_clock::now() < give_up,
                "still waiting, after {:?} and {}",
                self.events,
                self.frames.ledger()
            );
            while let Some(report) = self.timer.poll() {
                self.frames.report_gpu(report);
            }
            let mut sleep = Span::ZERO;
            match self.frames.step()? {
                Step::Frame(frame) if self.abandons_frames => drop(frame.updated()),
                Step::Frame(frame) => self.target_size = draw(frame, &mut self.timer).unwrap_or_default(),
                Step::Wait(wait) => sleep = wait.remaining(),
                Step::Event(event) => self.events.push(event),
                Step::Exit => panic!("the loop ended"),
            }
            self.desktop.pump(sleep.to_duration(), |event| self.frames.host_mut().handle_event(event));
            let records = std::iter::from_fn(|| self.frames.next_record());
            self.records.extend(records.filter(|record| record.outcome == Outcome::Drawn));
        }
        self.frames.host().gpu().check().unwrap();
        Ok(())
    }

    pub fn draw(&mut self, frames: usize) {
        let wanted = self.records.len() + frames;
        self.run_until(|app| app.records.len() >= wanted);
    }
}

fn draw(frame: Frame<'_, WindowHost, stage::Taken>, timer: &mut FrameTimer) -> Option<[u32; 2]> {
    let frame = frame.updated()?;
    let (gpu, size) = (frame.host().gpu().clone(), frame.target().size());
    let mut first = gpu.device().create_command_encoder(&Default::default());
    let mut timed = timer.begin(frame.time().index, &mut first);
    let commands = [first.finish(), timed.finish(clear(gpu.device(), frame.target()))];
    let frame = frame.encoded().latch()?;
    timer.submit(&gpu.queue(frame.permit()), timed, commands);
    frame.submitted();
    Some(size)
}

/// The value below which `share` of the spans lie, in milliseconds.
pub fn quantile(spans: impl Iterator<Item = Span>, share: f64) -> f64 {
    let mut spans: Vec<Span> = spans.collect();
    spans.sort_unstable();
    spans[(spans.len() as f64 * share) as usize].as_millis_f64()
}
