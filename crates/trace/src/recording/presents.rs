//! Builds a stream's timeline from its presents, as PresentMon and the tools built on it log them.
//!
//! Every time is built from lengths, which are milliseconds in all layouts. The time stamps may be seconds,
//! milliseconds, counter ticks or dates, and a spreadsheet rounds them, so they only set the streams beside each other.

use steadyframe_core::Outcome;

use super::{Frame, LONGEST, Maybe, Stream, SwapChain};

/// Two stamps of one present agree within this many milliseconds, and no two presents are as close.
const SAME_PRESENT: f64 = 0.01;
/// The frame types that a driver did not generate.
const OWN_FRAME_TYPES: [&[u8]; 4] = [b"Application", b"NotSet", b"Unspecified", b"Unknown"];

pub fn is_generated(frame_type: &[u8]) -> bool {
    !frame_type.is_empty() && !OWN_FRAME_TYPES.iter().any(|own| own.eq_ignore_ascii_case(frame_type))
}

/// One row, in milliseconds. What its layout lacks is `None`.
#[derive(Default)]
pub struct Present {
    pub stamp: Option<f64>,
    pub generated: bool,
    /// Whether it reached the display, if the capture tracked that.
    pub displayed: Option<bool>,
    pub animation: Option<f64>,
    /// From this frame's start to the next one's, and to its present.
    pub frame_time: Option<f64>,
    pub cpu_busy: Option<f64>,
    pub between_presents: Option<f64>,
    pub in_present: Option<f64>,
    /// From the frame's start.
    pub gpu_latency: Option<f64>,
    pub display_latency: Option<f64>,
    /// From its present.
    pub until_gpu_start: Option<f64>,
    pub until_gpu_end: Option<f64>,
    pub until_displayed: Option<f64>,
    pub gpu_time: Option<f64>,
    pub gpu_busy: Option<f64>,
    /// How long the frame before stayed on the display, and how long this one did.
    pub between_displays: Option<f64>,
    pub displayed_time: Option<f64>,
    /// Set while frames are generated and the log does not say which. They are presented in bunches, so the presents
    /// tell nothing of the CPU or the GPU. It is this frame's share of the game's own step.
    pub generated_step: Option<f64>,
    pub gpu_load: Option<u8>,
    /// A display time that the logger got by subtracting a later instant from an earlier one.
    pub is_out_of_order: bool,
}

/// A row's time stamp, and the same instant on its stream's own timeline.
#[derive(Clone, Copy)]
struct Stamp {
    value: f64,
    time: f64,
}

/// A stream, and what its rows so far leave for the next. Instants count from the start of its first frame.
#[derive(Default)]
pub struct Chain {
    pub stream: Stream,
    /// The first and the latest.
    stamps: Option<[Stamp; 2]>,
    /// The rows whose stamp is earlier than the one before.
    backwards: usize,
    /// The rows that were shown before the one above them.
    out_of_order: usize,
    next_start: f64,
    last_in_present: Option<f64>,
    /// When the last displayed frame came, and how long it stayed.
    last_display: Option<(f64, Option<f64>)>,
    /// The animation time and the shown time of the last displayed frame that made a step.
    last_step: Option<(Option<f64>, f64)>,
    /// The last frame's start, and the stand-in for its animation time.
    stand_in: (f64, f64),
}

impl Chain {
    pub fn new(chain: SwapChain, has_animation_time: bool) -> Self {
        Self { stream: Stream { chain: Some(chain), has_animation_time, ..Stream::default() }, ..Self::default() }
    }

    /// A row is missing here, so no step may span this point.
    pub fn interrupt(&mut self) {
        (self.last_display, self.last_step) = (None, None);
    }

    pub fn is_backwards(&self) -> bool {
        self.backwards * 2 > self.stream.frames.len()
    }

    pub fn add(&mut self, row: &Present, number: u64) {
        // The 1.x layout has no frame start. PresentMon takes it to be the end of the present before.
        let since_present = row.between_presents.zip(self.last_in_present).map(|(between, within)| between - within);
        let cpu = row.cpu_busy.or(since_present.filter(|cpu| *cpu > -SAME_PRESENT));
        let present = cpu.unwrap_or(0.0);
        let latency = row.display_latency.or(row.until_displayed.map(|until| present + until));
        let shown = (row.displayed == Some(true)).then(|| self.display(row, latency));
        let start = shown.zip(latency).map_or(self.next_start, |(shown, latency)| shown - latency);
        let before = self.stream.frames.last().map(|last| last.time);
        let time = start.max(before.unwrap_or(0.0));
        let moment = |after_start: Option<f64>| Maybe::new(after_start.map(|after| start + after - time));
        let mut frame = Frame {
            number,
            time,
            shown: Maybe::new(shown.map(|shown| shown - time)),
            generated: row.generated,
            gpu_load: row.gpu_load,
            outcome: row.displayed.map(|_| Outcome::Drawn),
            ..Frame::default()
        };
        if !row.generated && row.generated_step.is_none() {
            let gpu_start = row.gpu_latency.or(row.until_gpu_start.map(|until| present + until));
            let gpu_end = gpu_start.zip(row.gpu_time).map(|(start, length)| start + length);
            frame.encoded = Maybe::new(cpu);
            frame.submit = moment(Some(present));
            frame.gpu_start = moment(gpu_start);
            frame.gpu_end = moment(gpu_end.or(row.until_gpu_end.map(|until| present + until)));
            frame.gpu = Maybe::new(row.gpu_busy.or(row.gpu_time));
        }
        if !row.generated {
            self.next_start = start + row.frame_time.unwrap_or(present + row.in_present.unwrap_or(0.0));
            self.note(row.stamp, if row.cpu_busy.is_some() { start } else { start + present });
            self.stand_in = (start, self.stand_in.1 + row.generated_step.unwrap_or(start - self.stand_in.0));
        }
        self.last_in_present = Some(row.in_present.unwrap_or(0.0));
        if row.displayed.is_none() {
            frame.step = Maybe::new(row.between_presents.or(before.map(|before| time - before)));
        } else if let Some(shown) = shown.filter(|_| self.last_display.is_some()) {
            let has_start = !row.generated && (cpu.is_some() || row.display_latency.is_some());
            let stand_in = has_start.then_some(self.stand_in.1);
            self.animate(&mut frame, if self.stream.has_animation_time { row.animation } else { stand_in }, shown);
        }
        self.stream.frames.push(frame);
    }

    /// When a displayed frame came. One that came before the last makes no step, and neither does the next.
    fn display(&mut self, row: &Present, latency: Option<f64>) -> f64 {
        let by_latency = self.next_start + latency.unwrap_or(0.0);
        let stepped = self.last_display.and_then(|(last, stayed)| Some(last + row.between_displays.or(stayed)?));
        let shown = stepped.unwrap_or(by_latency);
        if row.is_out_of_order || self.last_display.is_some_and(|(last, _)| shown < last) {
            self.out_of_order += 1;
            self.interrupt();
            return by_latency;
        }
        self.last_display = Some((shown, row.displayed_time));
        shown
    }

    /// A frame with no animation time of its own makes no step, so its time on the display falls into the next one.
    fn animate(&mut self, frame: &mut Frame, animation: Option<f64>, shown: f64) {
        let before = self.last_step.and_then(|(before, _)| before);
        let animation = animation.filter(|time| !frame.generated || *time > before.unwrap_or(0.0));
        if animation.is_none() && (frame.generated || before.is_some()) {
            return;
        }
        let Some((_, last_shown)) = self.last_step.replace((animation, shown)) else { return };
        frame.step = Maybe::new(Some(shown - last_shown));
        let Some((animation, before)) = animation.zip(before) else { return };
        // The time starts again from 0 when the program begins to report its own.
        frame.starts_anew = animation < before;
        // Rounding to the nanosecond takes out the noise of the sums, which could make a hop of exactly 1 ms.
        let error = ((animation - before - (shown - last_shown)) * 1e6).round() / 1e6;
        frame.error = (!frame.starts_anew).then_some(error);
    }

    fn note(&mut self, value: Option<f64>, time: f64) {
        if let Some(stamp) = value.map(|value| Stamp { value, time }) {
            let [_, latest] = self.stamps.get_or_insert([stamp; 2]);
            self.backwards += usize::from(stamp.value < latest.value);
            *latest = stamp;
        }
    }
}

/// What the user should know of how `chains` were read.
pub fn notes(chains: &[Chain]) -> Vec<String> {
    let mut notes = Vec::new();
    let out_of_order: usize = chains.iter().map(|chain| chain.out_of_order).sum();
    if out_of_order > 0 {
        notes.push(format!(
            "Rows with an impossible display time, such as one before that of the row above: {out_of_order}. The steps \
             on either side of each were left out."
        ));
    }
    let Some(stream) = chains.first().map(|chain| &chain.stream) else { return notes };
    if stream.frames.iter().all(|frame| frame.outcome.is_none()) {
        notes.push("The capture has no display times, so a step is the time between two presents.".into());
    } else if !stream.has_animation_time {
        notes.push("The capture has no AnimationTime, so the start of each frame's CPU work is used instead.".into());
    }
    notes
}

/// Moves each stream to its place on the file's timeline. The longest one gives the unit of the stamps.
pub fn align(chains: &mut [Chain]) -> bool {
    let unit = |[first, last]: [Stamp; 2]| (last.time - first.time) / (last.value - first.value);
    let longest = chains.iter().max_by_key(|chain| chain.stream.frames.len());
    let Some(unit) = longest.and_then(|chain| chain.stamps).map(unit).filter(|it| it.is_finite() && *it > 0.0) else {
        return false;
    };
    let origin = |chain: &Chain| chain.stamps.map(|[first, _]| first.value * unit - first.time);
    let earliest = chains.iter().filter_map(origin).fold(f64::INFINITY, f64::min);
    for chain in chains {
        let offset = origin(chain).map(|origin| origin - earliest).filter(|offset| *offset < LONGEST).unwrap_or(0.0);
        chain.stream.frames.iter_mut().for_each(|frame| frame.time += offset);
    }
    true
}
