//! The frame clock, pacer, gate and loop that pose every frame for the instant at which it is shown.
//!
//! Start with [`FrameLoop`], which takes frames from a [`Host`] (a platform's backend) and paces them. Each [`Frame`]
//! has a [`FrameTime`]: pose everything for that, and motion is as even as the display. The loop promises that
//!
//! - objects and head are posed for one instant, and the [`Pacer`] schedules the frame to be shown at that instant;
//! - every frame that is taken is ended, even when you return early or panic;
//! - GPU work needs a [`Permit`], and the [`Gate`] gives none while the system forbids that work.
//!
//! The *latch* reads the head pose as late as possible before the submit. The *cadence* is the intended number of
//! refreshes per frame, and the *landing* is how many refreshes after the host's prediction a frame is posed for.
//!
//! No type of wgpu, winit, openxr or a maths crate appears here, so any renderer fits.
//!
//! ```
//! use steadyframe_core::{FrameLoop, FrameTime, GpuReport, Host, HostError, Permit, Step, Views};
//!
//! trait Renderer<Target> {
//!     fn update(&mut self, time: FrameTime);
//!     fn encode(&mut self, target: &Target, pixels: f32);
//!     fn submit(&mut self, views: &Views, permit: &Permit);
//!     fn finished(&mut self) -> Option<GpuReport>;
//! }
//!
//! fn run<H: Host>(host: H, renderer: &mut impl Renderer<H::Target>) -> Result<(), HostError> {
//!     let mut frames = FrameLoop::new(host);
//!     loop {
//!         while let Some(report) = renderer.finished() {
//!             frames.report_gpu(report);
//!         }
//!         match frames.step()? {
//!             Step::Frame(frame) => {
//!                 renderer.update(frame.time());
//!                 let Some(frame) = frame.updated() else { continue };
//!                 renderer.encode(frame.target(), frame.pixels());
//!                 let Some(frame) = frame.encoded().latch() else { continue };
//!                 renderer.submit(frame.views(), frame.permit());
//!                 frame.submitted();
//!             }
//!             Step::Wait(wait) => wait.sleep(),
//!             Step::Event(event) => println!("{event:?}"),
//!             Step::Exit => return Ok(()),
//!         }
//!     }
//! }
//! ```

mod app_state;
mod clock;
mod fixed_step;
mod frame_loop;
mod frame_time;
mod gate;
mod gestures;
mod gpu_clock;
mod gpu_report;
mod host;
mod input;
mod jobs;
mod ledger;
mod lifecycle;
mod pacer;
mod policy;
mod record;
mod runtime;
mod shown_estimate;
mod stats;
mod sync;
pub mod system_clock;
mod time;
mod view;

pub use app_state::AppState;
pub use clock::{ASSUMED_PERIOD, ClockInput, FrameClock, Reading, RefreshGrid, Refreshes, Tick, is_period};
pub use fixed_step::{FixedStep, Steps};
pub use frame_loop::{Frame, FrameLoop, Hosted, LoopState, PoseClock, Step, Stop, Wait, stage};
pub use frame_time::{FrameTime, TimeSource};
pub use gate::{Gate, Permit, Refused};
pub use gpu_clock::GpuClock;
pub use gpu_report::{GpuReport, MAX_PASSES, PassTimes};
pub use host::{Drawn, Ended, Ending, Event, Host, HostError, HostTraits, Offer, Shown, ShownTimes, Status, Take};
pub use input::{Buttons, Hand, Input, Joint, Pulse, Side, Velocity};
pub use jobs::{Job, JobError, JobFailure, JobHandle, JobStep, Jobs, Spawner};
pub use ledger::Ledger;
pub use lifecycle::Lifecycle;
pub use pacer::{LatchWait, Lever, Pacer, PacerSettings, PacerStatus, Pacing, Prefer, Reason};
pub use policy::{NextTake, Plan, Policy, Situation};
pub use record::{FrameRecord, Outcome, is_another_refresh};
pub use runtime::{RuntimeMetrics, RuntimeTraits, WakeUp};
pub use shown_estimate::ShownEstimator;
pub use stats::{HOP, Mean, Stats, UNEVEN};
pub use time::{Instant, Span};
pub use view::{EYE_HEIGHT, Fov, Origin, Pose, View, Views, scaled_size};
