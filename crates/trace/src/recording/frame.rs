//! One frame of a recording, small enough to keep ten million of.

use steadyframe_core::{FrameRecord, HOP, Outcome, Span};

/// An optional number in four bytes.
#[derive(Clone, Copy, Debug)]
pub struct Maybe(f32);

impl Maybe {
    pub fn new(value: Option<f64>) -> Self {
        Self(value.map_or(f32::NAN, |value| value as f32))
    }

    pub fn millis(span: Option<Span>) -> Self {
        Self::new(span.map(Span::as_millis_f64))
    }

    pub fn get(self) -> Option<f32> {
        self.0.is_finite().then_some(self.0)
    }
}

impl Default for Maybe {
    fn default() -> Self {
        Self(f32::NAN)
    }
}

/// All times are milliseconds. A frame's moments count from its `time`.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub number: u64,
    /// When its work began, from the start of the file. It never goes back.
    pub time: f64,
    /// The step in animation time less the step in shown time.
    pub error: Option<f64>,
    /// The step in shown time. In a log with no shown times, the time since the frame before.
    pub step: Maybe,
    pub updated: Maybe,
    pub encoded: Maybe,
    pub latch: Maybe,
    /// Handed to the GPU. In a capture, the present.
    pub submit: Maybe,
    /// Handed to the host, which may be after a wait.
    pub end: Maybe,
    pub gpu_start: Maybe,
    pub gpu_end: Maybe,
    pub shown: Maybe,
    /// The length of the GPU's work. A capture leaves out the gaps in it.
    pub gpu: Maybe,
    pub pixels: Maybe,
    pub period: Maybe,
    /// How long after its deadline the GPU ended.
    pub overrun: Maybe,
    /// When it was meant to be shown.
    pub aim: Maybe,
    /// How far the host moved its prediction.
    pub revision: Maybe,
    /// How far the step from the prediction before is from a whole number of refreshes.
    pub prediction_noise: Maybe,
    /// The same for the step in posed time.
    pub pose_noise: Maybe,
    /// It was drawn, and not first shown at the refresh that it was posed for. `None` if the file cannot tell.
    pub missed: Option<bool>,
    /// The same for its `aim`, which differs if it was posed by the wall clock. Such a frame is always `missed`.
    pub missed_aim: Option<bool>,
    /// How busy the driver says that the GPU is, in percent. This is a mean over many frames.
    pub gpu_load: Option<u8>,
    pub skipped: u16,
    /// Refreshes to a frame, as the pacer meant and as the runtime imposed. A capture has neither: 0.
    pub cadence: u8,
    pub throttle: u8,
    pub outcome: Option<Outcome>,
    /// A driver made it, and not the program.
    pub generated: bool,
    /// A pause or a break lies before it.
    pub starts_anew: bool,
    /// It is a break: the host gave no notice.
    pub is_break: bool,
    /// It was posed for an instant within its own update.
    pub posed_at_update: bool,
    /// A recorded program named another instant than the predicted one for its `displayTime`, head or hands.
    pub is_misposed: bool,
}

impl Frame {
    pub fn is_hop(&self) -> bool {
        self.error.is_some_and(|error| error.abs() > HOP.as_millis_f64())
    }

    /// The error's size, or 0.
    pub fn error_size(&self) -> f64 {
        self.error.map_or(0.0, f64::abs)
    }

    /// How long after its aim it was shown.
    pub fn lateness(&self) -> Option<f32> {
        Some(self.shown.get()? - self.aim.get()?)
    }

    /// One of its moments, counted from the start of `other`.
    pub fn since(&self, other: &Self, moment: Maybe) -> Option<f32> {
        Some((self.time - other.time) as f32 + moment.get()?)
    }

    /// The runtime holds the app to a lower rate than the app meant.
    pub fn is_throttled(&self) -> bool {
        self.throttle > self.cadence
    }

    pub fn is_revised(&self) -> bool {
        self.revision.get().is_some_and(|by| f64::from(by.abs()) > FrameRecord::REVISION.as_millis_f64())
    }

    /// When the encode began. An engine with no late latch waits for the head's pose before it.
    pub fn encode_start(&self) -> f32 {
        let latch = self.latch.get().filter(|latch| Some(*latch) < self.encoded.get());
        self.updated.get().map_or(0.0, |updated| latch.unwrap_or(updated).max(updated))
    }

    /// The length of the update and the encode, less any wait between them.
    pub fn cpu(&self) -> Option<f32> {
        Some(self.updated.get().unwrap_or(0.0) + self.encoded.get()? - self.encode_start())
    }

    /// The time that the frame had: its refreshes.
    pub fn budget(&self) -> Option<f32> {
        Some(self.period.get()? * f32::from(self.cadence.max(self.throttle).max(1)))
    }

    pub fn seconds(&self) -> f64 {
        self.time / 1e3
    }
}
