//! What the layer tells the `record` process: one line of JSON for each message. Both ends come from one build, so the
//! format has no version. Times are nanoseconds on the system's monotonic clock.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use steadyframe_core::{ClockInput, Instant, Span};

/// One line of a session's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Message {
    /// The first line.
    Opened(SessionInfo),
    /// A frame has ended, or was discarded.
    Frame(Frame),
    /// The GPU has finished a frame that was sent before.
    GpuEnd {
        /// Its [`Frame::number`].
        frame: u64,
        /// When.
        at: i64,
    },
    /// The session was destroyed. A program that just exits never says so.
    Closed,
}

/// What stays the same through a session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionInfo {
    /// The name that the program gave OpenXR.
    pub application: String,
    /// The runtime's name.
    pub runtime: String,
    /// The runtime converts between its clock and the system's. If not, its times are off by an unknown constant.
    pub has_one_clock: bool,
}

/// One frame's calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// From 1 in each session.
    pub number: u64,
    /// `xrWaitFrame` was called.
    pub asked: i64,
    /// It returned.
    pub taken: i64,
    /// Its `predictedDisplayTime`.
    pub predicted: i64,
    /// Its `predictedDisplayPeriod`.
    pub period: i64,
    /// Its `shouldRender`.
    pub is_visible: bool,
    /// The frame lies in a pause, or is the first after one.
    pub resumed: bool,
    /// When the head was located.
    pub latch: Option<i64>,
    /// The instant that it was located for.
    pub head: Option<i64>,
    /// The instant that the hands were located for.
    pub hands: Option<i64>,
    /// The last swapchain image was released.
    pub released: Option<i64>,
    /// `xrEndFrame` was called.
    pub submit: Option<i64>,
    /// It returned. `None` for a frame that was discarded.
    pub end: Option<i64>,
    /// Its `displayTime`.
    pub display_time: Option<i64>,
    /// It had a composition layer.
    pub is_drawn: bool,
    /// A [`Message::GpuEnd`] should follow.
    pub is_gpu_timed: bool,
}

impl Frame {
    /// What the frame clock is told of it.
    pub fn clock_input(&self) -> ClockInput {
        ClockInput {
            taken: Some(Instant::from_nanos(self.taken)),
            reported_period: Some(Span::from_nanos(self.period)),
            resumed: self.resumed,
            ..ClockInput::at(Instant::from_nanos(self.predicted))
        }
    }
}

/// A session's file.
pub(crate) struct Outbox {
    file: File,
    lines: Vec<u8>,
}

impl Outbox {
    /// The files' names sort by age.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let age = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let file = File::create_new(folder.join(format!("{age:020}-{}.jsonl", std::process::id())))?;
        Ok(Self { file, lines: Vec::new() })
    }

    /// Writes all of `messages` with one system call.
    pub fn send(&mut self, messages: impl IntoIterator<Item = Message>) -> io::Result<()> {
        self.lines.clear();
        for message in messages {
            serde_json::to_writer(&mut self.lines, &message)?;
            self.lines.push(b'\n');
        }
        self.file.write_all(&self.lines)
    }
}
