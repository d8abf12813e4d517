//! Feeds a trace's raw times through the clock again.

use std::path::Path;

use serde::Serialize;
use steadyframe_core::{FrameClock, Span};

use crate::spool::Commit;
use crate::{Cause, OutputKind, TraceError, TraceReader, TraceWriter, check_outputs};

/// What the clock made of a trace.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Replay {
    /// The rows read.
    pub frames: u64,
    /// Refreshes lost beyond the cadence.
    pub skipped: u64,
    /// Breaks in the timeline that came with no notice.
    pub breaks: u64,
    /// Predictions that were rubbish.
    pub rejected: u64,
    /// The period at the end, if the clock had found one.
    pub period_ns: Option<i64>,
    /// The sum of all deltas.
    pub game_time_ns: i64,
    /// Frames that are now posed for another instant than the trace says. `None` if it does not say.
    pub posed_differently: Option<u64>,
    /// What was left out.
    pub notes: Vec<String>,
}

/// Replays the trace at `input`. `output` gets each row again, with the clock's columns made anew.
pub fn replay(input: &Path, output: Option<&Path>) -> Result<Replay, TraceError> {
    check_outputs(&[input], output.map(|path| (OutputKind::Trace, path)).as_slice())?;
    let mut reader = TraceReader::open(input)?;
    let Some(first) = reader.next().transpose()? else {
        return Err(Cause::no_frames().of(input));
    };
    let settings: Vec<_> = reader.settings().iter().map(|(key, value)| (key.as_str(), value)).collect();
    let passes: Vec<_> = reader.passes().iter().map(String::as_str).collect();
    let mut writer = output.map(|path| TraceWriter::start(path, &settings, &passes, Commit::AtClose)).transpose()?;
    let mut clock = FrameClock::default();
    let mut replay = Replay::default();
    for row in std::iter::once(Ok(first)).chain(reader.by_ref()) {
        let mut row = row?;
        let tick = clock.tick(&row.input, row.landing);
        replay.frames += 1;
        replay.skipped += u64::from(tick.skipped);
        replay.breaks += u64::from(tick.is_break);
        replay.rejected += u64::from(tick.rejected);
        replay.period_ns = tick.period.map(Span::as_nanos);
        replay.game_time_ns = tick.game_time.as_nanos();
        if let Some(posed) = row.posed {
            *replay.posed_differently.get_or_insert(0) += u64::from(posed != tick.posed);
        }
        if let Some(writer) = &mut writer {
            row.set_tick(&tick);
            writer.write_row(&row)?;
        }
    }
    writer.map(TraceWriter::finish).transpose()?;
    replay.notes = reader.notes().to_vec();
    Ok(replay)
}
