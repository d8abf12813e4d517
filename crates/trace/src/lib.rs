//! Frame traces: writing them as a run goes, replaying them, and saying why they judder.
//!
//! A [`TraceWriter`] writes the loop's records as CSV. [`replay`] feeds a trace through the clock again. A
//! [`Recording`] is a trace or another tool's log in memory, and a [`Report`] analyses it.

mod error;
mod output;
mod pose_times;
mod rank;
mod reader;
mod recording;
mod replay;
mod report;
mod row;
mod spool;
mod table;
mod writer;

pub use error::{Cause, TraceError};
pub use output::{OutputFile, OutputKind, check_outputs};
pub use pose_times::{Agreement, PoseTimes};
pub use reader::TraceReader;
pub use recording::{Cost, Format, Recording, Stream, SwapChain};
pub use replay::{Replay, replay};
pub use report::{
    Burst, Change, Comparison, Fault, Frames, Measures, Motion, Report, Spread, StreamReport, Verdict, Visible,
};
pub use row::{Row, VERSION};
pub use writer::TraceWriter;
