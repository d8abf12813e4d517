//! Records one session: joins its frames, its GPU times and the hold, and sends the messages.

use std::io;
use std::path::Path;

use openxr_sys as xr;
use steadyframe_core::{ASSUMED_PERIOD, Instant, RuntimeTraits, Span, system_clock};

use crate::frames::{Frames, Part};
use crate::hold::Hold;
use crate::messages::Outbox;
use crate::vulkan::GpuTimer;
use crate::{Frame, Message, STEADY_VARIABLE, SessionInfo, is_set};

/// A smaller change in the measured offset between the clocks is rounding, and would only make exact predictions noisy.
const OFFSET_NOISE: Span = Span::from_micros(50);
/// Where the clocks cannot be compared, the first wake-up is put this long before its display time. The pacer needs only
/// differences, and a lead that is longer than any frame.
const ASSUMED_LEAD: Span = Span::from_nanos(ASSUMED_PERIOD.as_nanos() * 8);

pub struct Session {
    outbox: Outbox,
    /// The GPU times that go out with the next frame.
    unsent: Vec<Message>,
    frames: Frames,
    hold: Option<Hold>,
    gpu: Option<GpuTimer>,
    /// The runtime's clock less the system's.
    offset: Option<Span>,
}

impl Session {
    pub fn open(folder: &Path, info: SessionInfo, gpu: impl FnOnce() -> Option<GpuTimer>) -> io::Result<Self> {
        let hold = is_set(STEADY_VARIABLE).then(|| Hold::new(RuntimeTraits::by_name(&info.runtime)));
        let mut outbox = Outbox::create(folder)?;
        outbox.send([Message::Opened(info)])?;
        Ok(Self { outbox, unsent: Vec::new(), frames: Frames::default(), hold, gpu: gpu(), offset: None })
    }

    /// `offset` is the runtime's clock less the system's, if the runtime can tell.
    pub fn woke(&mut self, asked: Instant, taken: Instant, state: &xr::FrameState, offset: Option<Span>) {
        let predicted = Instant::from_nanos(state.predicted_display_time.as_nanos());
        self.offset = match (self.offset, offset) {
            (Some(known), Some(fresh)) if (fresh - known).abs() < OFFSET_NOISE => Some(known),
            (known, fresh) => fresh.or(known).or(Some(predicted - taken - ASSUMED_LEAD)),
        };
        self.read_gpu();
        let frame = self.frames.woke(Frame {
            asked: asked.as_nanos(),
            taken: taken.as_nanos(),
            predicted: self.on_system_clock(state.predicted_display_time),
            period: state.predicted_display_period.as_nanos(),
            is_visible: state.should_render.into(),
            ..Frame::default()
        });
        if let Some(hold) = &mut self.hold {
            hold.woke(&frame);
        }
    }

    pub fn began(&mut self) -> io::Result<()> {
        let discarded = self.frames.begin();
        if let Some((gpu, frame)) = self.gpu.as_mut().zip(self.frames.begun()) {
            gpu.began(frame.number);
        }
        self.send(discarded)
    }

    pub fn located(&mut self, part: Part, time: xr::Time) {
        self.frames.locate(part, system_clock::now().as_nanos(), self.on_system_clock(time));
    }

    pub fn releases_image(&mut self) {
        let Some(frame) = self.frames.begun() else { return };
        frame.released = Some(system_clock::now().as_nanos());
        if let Some(gpu) = &mut self.gpu {
            gpu.releases_image(frame.number);
        }
    }

    /// Gives the instant until which `xrEndFrame` is to be held.
    pub fn submits(&mut self, info: &xr::FrameEndInfo) -> Option<Instant> {
        let display_time = self.on_system_clock(info.display_time);
        let frame = self.frames.submit(system_clock::now().as_nanos(), display_time, info.layer_count > 0)?;
        frame.is_gpu_timed = frame.is_drawn && self.gpu.as_mut().is_some_and(|gpu| gpu.submits(frame.number));
        self.hold.as_ref()?.until(frame)
    }

    pub fn ended(&mut self) -> io::Result<()> {
        let frame = self.frames.end(system_clock::now().as_nanos());
        self.send(frame)
    }

    pub fn stopped(&mut self) -> io::Result<()> {
        let unended = self.frames.stop();
        self.send(unended)
    }

    /// For `xrDestroySession`, when the program's Vulkan device is sure to be alive.
    pub fn release_gpu(&mut self) {
        let is_idle = self.gpu.as_ref().is_some_and(GpuTimer::wait);
        self.read_gpu();
        if let Some(gpu) = self.gpu.take().filter(|_| is_idle) {
            gpu.destroy();
        }
    }

    pub fn close(&mut self) -> io::Result<()> {
        self.stopped()?;
        self.outbox.send(self.unsent.drain(..).chain([Message::Closed]))
    }

    fn on_system_clock(&self, time: xr::Time) -> i64 {
        time.as_nanos().saturating_sub(self.offset.unwrap_or_default().as_nanos())
    }

    fn read_gpu(&mut self) {
        let Some(gpu) = &mut self.gpu else { return };
        let unended = self.frames.begun().map(|frame| frame.number);
        while let Some((frame, at)) = gpu.next_end(unended) {
            self.unsent.push(Message::GpuEnd { frame, at: at.as_nanos() });
            if let Some(hold) = &mut self.hold {
                hold.gpu_ended(frame, at);
            }
        }
    }

    fn send(&mut self, frames: impl IntoIterator<Item = Frame>) -> io::Result<()> {
        let mut is_due = false;
        for frame in frames {
            if let Some(hold) = &mut self.hold {
                hold.ended(&frame);
            }
            self.unsent.push(Message::Frame(frame));
            is_due = true;
        }
        if is_due { self.outbox.send(self.unsent.drain(..)) } else { Ok(()) }
    }
}
