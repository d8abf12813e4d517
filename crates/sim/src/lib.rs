//! A simulated compositor on a virtual clock. It runs Steadyframe's real frame loop, and you can test yours on it.
//!
//! Its figures come from a model, not a headset. The same [`Scenario`] and seed give the same trace.
//!
//! ```
//! use steadyframe_sim::{PolicyName, Scenario};
//!
//! let scenario = Scenario::from_toml("seconds = 5\ngpu_ms = 12")?;
//! let figures = PolicyName::Steady.figures(&scenario);
//! assert!(figures.fault.is_none() && figures.pixels < Some(1.0));
//! # Ok::<(), steadyframe_sim::ScenarioError>(())
//! ```
//!
//! For your own loop on a [`FrameLoop`](steadyframe_core::FrameLoop), use [`SimHost`]. For a loop that makes the
//! platform's calls itself, use [`Device`].

mod compositor;
mod device;
mod figures;
mod gpu;
mod host;
mod refresh;
mod removal;
mod rivals;
mod run;
mod runtime;
mod scenario;
mod timeline;

pub use compositor::Compositor;
pub use device::{Device, Fault};
pub use figures::{Figures, Tally};
pub use host::{SimHost, swaying_head};
pub use rivals::{PerSecond, Thresholds, WallClock};
pub use run::{PolicyName, draw, run};
pub use runtime::Runtime;
pub use scenario::{Change, Display, Pass, RecordedFrame, Removal, Scenario, ScenarioError};
