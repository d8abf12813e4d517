//! Reads CapFrameX's JSON: PresentMon's columns as arrays, for each of one or more runs.

use std::io::{BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::presents::{self, Chain, Present};
use super::{FOREIGN, Format, LONGEST, MAX_STREAMS, Recording, SwapChain};
use crate::{Cause, TraceError};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Session {
    info: Option<Info>,
    runs: Option<Vec<Run>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Info {
    process_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Run {
    capture_data: Option<Columns>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Columns {
    ms_between_presents: Series,
    #[serde(rename = "MsInPresentAPI")]
    ms_in_present: Series,
    ms_between_display_change: Series,
    ms_until_render_complete: Series,
    ms_until_displayed: Series,
    cpu_active: Series,
    gpu_active: Series,
    dropped: Series,
    frame_type: Option<Vec<Option<String>>>,
}

/// A number, a flag as 0 or 1, or else unknown. CapFrameX writes an unknown number as the string "NaN".
struct Cell(f64);

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(from)?;
        let number = value.as_f64().or(value.as_bool().map(f64::from)).or_else(|| value.as_str()?.parse().ok());
        Ok(Self(number.unwrap_or(f64::NAN)))
    }
}

#[derive(Default, Deserialize)]
#[serde(from = "Option<Vec<Cell>>")]
struct Series(Vec<Cell>);

impl From<Option<Vec<Cell>>> for Series {
    /// CapFrameX fills a column that it did not measure with zeros.
    fn from(cells: Option<Vec<Cell>>) -> Self {
        Self(cells.filter(|cells| cells.iter().any(|cell| cell.0.abs() > 0.0)).unwrap_or_default())
    }
}

impl Series {
    fn at(&self, row: usize) -> Option<f64> {
        self.0.get(row).map(|cell| cell.0).filter(|value| value.abs() < LONGEST)
    }

    fn positive(&self, row: usize) -> Option<f64> {
        self.at(row).filter(|value| *value > 0.0)
    }
}

pub fn read(path: &Path, text: impl Read) -> Result<Recording, TraceError> {
    let refuse = |problem| Cause::Format(problem).of(path);
    let session: Session = serde_json::from_reader(BufReader::new(text))
        .map_err(|error| refuse(format!("it is not CapFrameX's JSON: {error}. Use the file as it was saved")))?;
    let runs = session.runs.ok_or_else(|| Cause::Foreign(FOREIGN).of(path))?;
    if runs.len() > MAX_STREAMS {
        return Err(refuse(format!("it has over {MAX_STREAMS} runs. Save fewer in one file")));
    }
    let process = session.info.and_then(|info| info.process_name).unwrap_or_default();
    let (mut chains, mut rows, mut damaged) = (Vec::new(), 0, 0);
    for (number, columns) in (1..).zip(runs.into_iter().filter_map(|run| run.capture_data)) {
        let name = SwapChain { process: process.clone(), process_id: None, swap_chain: format!("run {number}") };
        let mut chain = Chain::new(name, false);
        for row in 0..columns.ms_between_presents.0.len() {
            if let Some(present) = columns.present(row) {
                rows += 1;
                chain.add(&present, rows);
            } else {
                damaged += 1;
                chain.interrupt();
            }
        }
        chains.push(chain);
    }
    let mut notes = presents::notes(&chains);
    notes.extend((damaged > 0).then(|| format!("Frames that were left out for having no frame time: {damaged}.")));
    Ok(Recording::of_streams(path, Format::Capframex, chains.into_iter().map(|chain| chain.stream).collect(), notes))
}

impl Columns {
    fn present(&self, row: usize) -> Option<Present> {
        let between_displays = self.ms_between_display_change.positive(row);
        let until_displayed = self.ms_until_displayed.positive(row);
        let tracks_display = !(self.ms_between_display_change.0.is_empty() && self.ms_until_displayed.0.is_empty());
        let displayed = self.dropped.positive(row).is_none() && between_displays.or(until_displayed).is_some();
        let cpu_busy = self.cpu_active.at(row);
        let until_next_start = || Some(self.ms_between_presents.at(row + 1)? - self.cpu_active.at(row + 1)?);
        let frame_type = self.frame_type.as_ref().and_then(|types| types.get(row)?.as_deref());
        let step = self.ms_between_display_change.0.get(row);
        Some(Present {
            generated: frame_type.is_some_and(|name| presents::is_generated(name.as_bytes())),
            displayed: tracks_display.then_some(displayed),
            between_presents: Some(self.ms_between_presents.at(row).filter(|between| *between >= 0.0)?),
            in_present: self.ms_in_present.at(row),
            cpu_busy,
            frame_time: cpu_busy.and_then(|cpu| Some(cpu + until_next_start()?)),
            until_gpu_end: self.ms_until_render_complete.positive(row),
            until_displayed,
            gpu_busy: self.gpu_active.at(row),
            between_displays,
            is_out_of_order: step.is_some_and(|step| step.0 < 0.0 || step.0 > LONGEST),
            ..Present::default()
        })
    }
}
