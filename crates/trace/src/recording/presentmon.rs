//! Reads the CSV of PresentMon, and of the tools built on it: FrameView, OCAT and CapFrameX.

use std::collections::HashMap;

use super::presents::{self, Chain, Present};
use super::{Format, LONGEST, MAX_STREAMS, Recording, SwapChain};
use crate::table::{Cells, Column, Header, Table};
use crate::{Cause, TraceError};

const STAMPS: [&str; 10] = [
    "CPUStartQPC",
    "CPUStartTime",
    "CPUStartQPCTime",
    "CPUStartTimeInMs",
    "CPUStartTimeInSeconds",
    "CPUStartQPCTimeInMs",
    "TimeInSeconds",
    "TimeInMs",
    "TimeInQPC",
    "QPCTime",
];

pub fn is_header(header: &Header) -> bool {
    let frame_times = ["MsCPUBusy", "MsBetweenAppStart", "CPUBusy", "FrameTime"];
    header.has("MsBetweenPresents") || (header.has("SwapChainAddress") && frame_times.iter().any(|it| header.has(it)))
}

fn format(header: &Header) -> Format {
    let any = |names: &[&str]| names.iter().any(|name| header.has(name));
    if any(&["GPU0Util(%)", "Render Queue Depth"]) {
        Format::Frameview
    } else if any(&["MsCPUBusy", "MsBetweenAppStart"]) {
        Format::Presentmon
    } else if any(&["CPUBusy", "FrameTime"]) {
        Format::PresentmonV2
    } else if any(&["Motherboard", "OS", "MsEstimatedDriverLag"]) {
        Format::Ocat
    } else {
        Format::PresentmonV1
    }
}

pub fn read(table: Table) -> Result<Recording, TraceError> {
    let (format, columns) = (format(table.header()), Columns::new(table.header()));
    let mut table = table.lenient(&columns.needed())?;
    let (mut chains, mut order, mut generates) = (Chains::default(), Vec::new(), false);
    while let Some((present, index)) = table.next(|cells| Ok((columns.read(cells)?, chains.find(cells, &columns)?)))? {
        let Some(index) = index else {
            let problem = format!("it has over {MAX_STREAMS} swap chains. Capture one process, with --process_name");
            return Err(Cause::Format(problem).of(table.path()));
        };
        // A row that was left out may have been any chain's.
        let (chain, damaged) = &mut chains.all[usize::from(index)];
        if std::mem::replace(damaged, table.damaged()) != table.damaged() {
            chain.interrupt();
        }
        chain.add(&present, order.len() as u64 + 1);
        order.push(index);
        generates |= present.generated_step.is_some();
    }
    let mut chains: Vec<_> = chains.all.into_iter().map(|(chain, _)| chain).collect();
    // A row that was cut may have begun a chain.
    chains.pop_if(|chain| chain.stream.frames.is_empty());
    if chains.iter().any(Chain::is_backwards) {
        let problem = "its rows are not in the order of time. Use the file as it was recorded";
        return Err(Cause::Format(problem.to_owned()).of(table.path()));
    }
    let mut notes = [table.notes(), &presents::notes(&chains)].concat();
    if generates {
        notes.push("While frame generation was on, MsBetweenSimulationStart is taken as the animation's step.".into());
    }
    if !presents::align(&mut chains) && chains.len() > 1 {
        notes.push("The capture's time stamps are dates or were rounded, so each stream's times count from 0.".into());
    }
    let streams = chains.into_iter().map(|chain| chain.stream).collect();
    Ok(Recording { path: table.path().to_owned(), format, streams, order, notes, settings: Vec::new() })
}

struct Columns {
    identity: [Column; 3],
    stamp: Column,
    frame_type: Column,
    dropped: Column,
    lengths: [Column; 14],
    /// FrameView's: how many frames are shown for each that the game draws, and the game's step for each.
    generation: [Column; 2],
    /// FrameView's. The game may run on either GPU of a laptop.
    gpu_loads: [Column; 2],
    tracks_display: bool,
    has_address: bool,
    has_animation_time: bool,
}

impl Columns {
    fn new(header: &Header) -> Self {
        let lengths: [&[&str]; 14] = [
            &["AnimationTime"],
            &["MsBetweenAppStart", "FrameTime"],
            &["MsCPUBusy", "CPUBusy"],
            &["MsBetweenPresents"],
            &["MsInPresentAPI"],
            &["MsGPULatency", "GPULatency"],
            &["DisplayLatency"],
            &["MsUntilRenderStart"],
            &["MsRenderPresentLatency", "MsUntilRenderComplete"],
            &["MsUntilDisplayed"],
            &["MsGPUTime", "GPUTime"],
            &["MsGPUBusy", "GPUBusy", "MsGPUActive"],
            &["MsBetweenDisplayChange", "MsBetweenDisplayChangeActual"],
            &["DisplayedTime"],
        ];
        let display = ["MsUntilDisplayed", "MsBetweenDisplayChange", "DisplayLatency", "DisplayedTime"];
        let column = |name| header.column(&[name]);
        Self {
            identity: ["Application", "ProcessID", "SwapChainAddress"].map(column),
            stamp: header.column(&STAMPS),
            frame_type: column("FrameType"),
            dropped: column("Dropped"),
            lengths: lengths.map(|names| header.column(names)),
            generation: ["Frame Gen Multiplier", "MsBetweenSimulationStart"].map(column),
            gpu_loads: ["GPU0Util(%)", "GPU1Util(%)"].map(column),
            tracks_display: display.iter().any(|name| header.has(name)),
            has_address: header.has("SwapChainAddress"),
            has_animation_time: header.has("AnimationTime"),
        }
    }

    fn needed(&self) -> Vec<Column> {
        [&self.identity[..], &self.lengths, &[self.frame_type, self.dropped]].concat()
    }

    fn read(&self, cells: &Cells<'_>) -> Result<Present, String> {
        let mut lengths = [None; 14];
        for (length, column) in lengths.iter_mut().zip(self.lengths) {
            *length = cells.number(column)?;
        }
        // The loggers subtract unsigned counters, so a negative length comes out as thousands of years.
        let is_wrapped = |length: &Option<f64>| length.is_some_and(|length| length.abs() > LONGEST);
        let [.., between_displays, displayed_time] = lengths;
        let is_out_of_order =
            [between_displays, displayed_time].iter().any(|it| is_wrapped(it) || it.is_some_and(|it| it < 0.0));
        #[rustfmt::skip]
        let [
            animation, frame_time, cpu_busy, between_presents, in_present, gpu_latency, display_latency,
            until_gpu_start, until_gpu_end, until_displayed, gpu_time, gpu_busy, between_displays, displayed_time,
        ] = lengths.map(|length| length.filter(|_| !is_wrapped(&length)));
        if [frame_time, cpu_busy, between_presents].iter().all(Option::is_none)
            && cells.bytes(self.frame_type).is_none()
        {
            return Err("it has no frame time".to_owned());
        }
        // Some versions write 0 for a frame that was not displayed, and the oldest write "Error" under Dropped.
        let on_display = [display_latency, until_displayed, between_displays, displayed_time];
        let dropped = cells.flag(self.dropped).unwrap_or(true) || on_display.iter().flatten().all(|it| *it == 0.0);
        let optional = |column| cells.number(column).ok().flatten();
        let [multiplier, simulation_step] = self.generation;
        let generates = optional(multiplier) > Some(1.0);
        Ok(Present {
            stamp: optional(self.stamp),
            generated: cells.bytes(self.frame_type).is_some_and(presents::is_generated),
            displayed: self.tracks_display.then_some(!dropped),
            animation,
            frame_time,
            cpu_busy,
            between_presents,
            in_present,
            gpu_latency,
            display_latency,
            until_gpu_start,
            // It is 0 where the GPU's end was not seen.
            until_gpu_end: until_gpu_end.filter(|until| *until != 0.0),
            until_displayed,
            gpu_time,
            gpu_busy,
            between_displays: between_displays.filter(|step| *step > 0.0),
            displayed_time,
            generated_step: generates
                .then(|| optional(simulation_step))
                .flatten()
                .filter(|it| (0.0..LONGEST).contains(it)),
            gpu_load: self.gpu_loads.into_iter().filter_map(optional).map(|load| load as u8).max(),
            is_out_of_order,
        })
    }
}

#[derive(Default)]
struct Chains {
    /// Each with the count of damaged rows as of its last row.
    all: Vec<(Chain, u64)>,
    indices: HashMap<Vec<u8>, u16>,
    key: Vec<u8>,
}

impl Chains {
    /// The row's chain, or `None` if it would be one too many.
    fn find(&mut self, cells: &Cells<'_>, columns: &Columns) -> Result<Option<u16>, String> {
        self.key.clear();
        for column in columns.identity {
            self.key.extend(cells.bytes(column).unwrap_or_default().iter().map(u8::to_ascii_lowercase).chain([0]));
        }
        if let Some(index) = self.indices.get(&self.key) {
            return Ok(Some(*index));
        }
        if self.all.len() == MAX_STREAMS {
            return Ok(None);
        }
        let [process, id, address] = columns.identity;
        let address = cells.text(address).unwrap_or_default();
        if address.is_empty() && columns.has_address {
            return Err("it has no SwapChainAddress".to_owned());
        }
        let parsed = address.get(2..).and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let chain = SwapChain {
            process: cells.text(process).unwrap_or_default().into_owned(),
            process_id: cells.integer(id)?,
            swap_chain: parsed.map_or(address.to_string(), |address| format!("0x{address:X}")),
        };
        let index = self.all.len() as u16;
        self.all.push((Chain::new(chain, columns.has_animation_time), 0));
        self.indices.insert(self.key.clone(), index);
        Ok(Some(index))
    }
}
