//! The loop on the host on the simulated layer.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use steadyframe_core::{Event, Frame, FrameLoop, FrameRecord, LoopState, Pacer, PacerSettings, Step, stage};
use steadyframe_sim::{Device, Scenario};
use steadyframe_visionos::{Config, LayerHost};

use crate::headset::{Headset, SimLayer};

pub type Host = LayerHost<SimLayer>;
pub type Taken<'a> = Frame<'a, Host, stage::Taken>;

pub struct Rig {
    pub frames: FrameLoop<Host>,
    pub layer: SimLayer,
    pub events: Vec<Event>,
    pub records: Vec<FrameRecord>,
}

impl Default for Rig {
    fn default() -> Self {
        Self::new(Headset::new(light()), Config::default())
    }
}

pub fn light() -> Scenario {
    Scenario { gpu_ms: 5.0, ..Scenario::default() }
}

impl Rig {
    pub fn new(headset: Headset, config: Config) -> Self {
        let settings = PacerSettings { min_pixels: headset.device.scenario().min_pixels as f32, ..Default::default() };
        let (app, layer) = (headset.app.clone(), SimLayer(Rc::new(RefCell::new(headset))));
        let frames = LoopState::new(Pacer::new(settings)).connect(LayerHost::on(layer.clone(), app, config));
        Self { frames, layer, events: Vec::new(), records: Vec::new() }
    }

    pub fn headset(&self) -> RefMut<'_, Headset> {
        self.layer.0.borrow_mut()
    }

    /// One step of the loop. `false` at its end.
    pub fn step(&mut self, make: impl FnOnce(Taken<'_>)) -> bool {
        self.collect();
        match self.frames.step().unwrap() {
            Step::Frame(frame) => make(frame),
            Step::Wait(wait) => wait.sleep(),
            Step::Event(event) => self.events.push(event),
            Step::Exit => return false,
        }
        true
    }

    /// Steps up to the next frame, and hands it to `make`.
    pub fn frame<T>(&mut self, mut make: impl FnMut(Taken<'_>) -> T) -> T {
        let mut made = None;
        while made.is_none() {
            assert!(self.step(|frame| made = Some(make(frame))), "the run is over");
        }
        made.unwrap()
    }

    pub fn draw(&mut self, frames: usize) {
        (0..frames).for_each(|_| assert!(self.frame(draw)));
    }

    /// Draws until the scenario ends, and lets the last frames reach the display.
    pub fn run(&mut self) {
        while self.step(|frame| _ = draw(frame)) {}
        self.finish();
    }

    pub fn finish(&mut self) {
        self.headset().spend(|device| {
            device.sleep_until(device.gpu_free_at().max(device.now()) + steadyframe_core::Span::from_secs(1));
        });
        self.collect();
        self.frames.flush();
        self.collect();
    }

    fn collect(&mut self) {
        while let Some(report) = { self.layer.0.borrow_mut().device.next_report() } {
            self.frames.report_gpu(report);
        }
        self.records.extend(std::iter::from_fn(|| self.frames.next_record()));
    }
}

/// Takes a frame through its stages at the scenario's costs, and says whether it was drawn.
pub fn draw(frame: Taken<'_>) -> bool {
    let headset = frame.host().layer().0.clone();
    headset.borrow_mut().spend(Device::update);
    let Some(frame) = frame.updated() else { return false };
    headset.borrow_mut().spend(Device::encode);
    let Some(frame) = frame.encoded().latch() else { return false };
    headset.borrow_mut().submit(frame.time().index, frame.pixels());
    frame.submitted();
    true
}
