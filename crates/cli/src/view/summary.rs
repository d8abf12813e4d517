//! What a run of the viewer adds up to.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::rc::Rc;

use serde::Serialize;
use steadyframe::scene::TourPhase;
use steadyframe::splats::SplatPass;
use steadyframe::{App, Error, Extension, Result};
use steadyframe_core::{FrameRecord, FrameTime, HostError, Lifecycle, Mean, Span, Stats};

use super::viewer::Viewer;
use crate::render_args::PassMeans;

#[derive(Serialize)]
pub struct Summary {
    pub host: &'static str,
    pub runtime: Option<String>,
    pub adapter: String,
    pub software_gpu: bool,
    pub model: String,
    pub size: [u32; 2],
    pub eyes: usize,
    pub hz: Option<f64>,
    /// Of game time.
    pub seconds: f64,
    pub frames: Frames,
    pub revisions: u64,
    pub rejected: u64,
    pub recoveries: u32,
    /// The host was lost, and had not come back when the run ended.
    pub lost: bool,
    pub clock_offset_ms: Option<f64>,
    #[serde(flatten)]
    pub figures: Figures,
    /// The refreshes that went by between frames, and those of them that the cadence accounts for.
    #[serde(skip)]
    pub refreshes: Refreshes,
    pub passes: PassMeans,
    pub phases: BTreeMap<&'static str, Phase>,
    pub loads: Vec<Load>,
}

#[derive(Serialize)]
pub struct Frames {
    pub taken: u64,
    pub drawn: u64,
    pub undrawn: u64,
    pub cancelled: u64,
}

#[derive(Serialize)]
pub struct Figures {
    pub missed: u64,
    pub missed_is_estimate: bool,
    pub skipped: u64,
    pub deadline_misses: Option<u64>,
    pub hops: Option<u64>,
    pub fps: Option<f64>,
    pub gpu_ms: Option<f64>,
    pub cpu_ms: Option<f64>,
    pub pixels: Option<f64>,
    pub pose_age_ms: Option<f64>,
}

#[derive(Serialize)]
pub struct Phase {
    frames: u64,
    /// The mean share of the splats in view that were drawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    splat_budget: Option<f64>,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
pub struct Load {
    file: String,
    /// The second of game time, unless the run ended first.
    done_at: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub struct Refreshes {
    pub passed: f64,
    pub intended: u64,
    pub skipped: u64,
}

/// Totals over some frames.
#[derive(Default)]
pub struct Tally {
    pub stats: Stats,
    /// Between posed times, for a host that gives no shown times.
    step: Mean,
    /// The sum of the splat budgets, and their count.
    splat_budgets: (f64, u32),
}

impl Tally {
    pub fn add(&mut self, record: &FrameRecord) {
        self.stats.add(record);
        self.step.add(posed_step(record));
    }

    pub fn figures(&self) -> Figures {
        Figures::of(&self.stats, self.step)
    }
}

/// None across a pause.
fn posed_step(record: &FrameRecord) -> Option<Span> {
    Some(record.tick.delta).filter(|delta| *delta > Span::ZERO)
}

impl Figures {
    fn of(stats: &Stats, posed_step: Mean) -> Self {
        let millis = |mean: Mean| mean.get().map(Span::as_millis_f64);
        Self {
            missed: stats.missed,
            missed_is_estimate: stats.missed_is_estimate,
            skipped: stats.skipped,
            deadline_misses: stats.deadline_misses,
            hops: stats.hops,
            fps: stats.fps().or(millis(posed_step).map(|step| 1e3 / step)),
            gpu_ms: millis(stats.gpu),
            cpu_ms: millis(stats.cpu),
            pixels: stats.pixels(),
            pose_age_ms: millis(stats.pose_age),
        }
    }
}

struct Collector {
    viewer: Rc<RefCell<Viewer>>,
    /// Over the whole run, whose other totals the app has.
    step: Mean,
    phases: BTreeMap<TourPhase, Tally>,
    passes: PassMeans,
    refreshes: Refreshes,
    period: Option<Span>,
    /// The first frame of each phase that some record is still to come for.
    changes: VecDeque<(u64, Option<TourPhase>)>,
    phase: Option<TourPhase>,
    done: Option<Box<dyn FnOnce(Summary)>>,
}

/// Calls `done` when the run finishes, is lost, or fails after its first frame.
pub fn install(app: &mut App, viewer: Rc<RefCell<Viewer>>, done: impl FnOnce(Summary) + 'static) {
    let (step, phases, passes, refreshes, changes) = Default::default();
    let (period, phase, done) = (None, None, Some(Box::new(done) as _));
    app.add_extension(Collector { viewer, step, phases, passes, refreshes, period, changes, phase, done });
}

impl Extension for Collector {
    fn update(&mut self, _: &mut App, time: FrameTime) -> Result {
        let phase = self.viewer.borrow().phase();
        if phase != self.changes.back().map_or(self.phase, |(_, last)| *last) {
            self.changes.push_back((time.index, phase));
        }
        Ok(())
    }

    fn record(&mut self, app: &mut App, record: &FrameRecord) -> Result {
        self.step.add(posed_step(record));
        self.passes.add(&record.passes);
        app.renderer().into_iter().for_each(|renderer| self.passes.add_fused(renderer));
        self.period = record.tick.period.or(self.period);
        if let Some(period) = record.tick.period.filter(|_| record.tick.delta > Span::ZERO) {
            self.refreshes.passed += record.tick.delta.ratio(period);
            self.refreshes.intended += u64::from(record.input.cadence);
            self.refreshes.skipped += u64::from(record.tick.skipped);
        }
        let change = self.changes.pop_front_if(|(first, _)| *first <= record.frame);
        self.phase = change.map_or(self.phase, |(_, phase)| phase);
        let Some(tally) = self.phase.map(|phase| self.phases.entry(phase).or_default()) else { return Ok(()) };
        if let Some(stats) = app.resources.get::<SplatPass>().map(SplatPass::stats).filter(|stats| stats.splats > 0) {
            tally.splat_budgets = (tally.splat_budgets.0 + f64::from(stats.budget), tally.splat_budgets.1 + 1);
        }
        if change.is_some() {
            // No step leads here from the last time that the tour was in this phase.
            let mut first = record.clone();
            first.input.resumed = true;
            tally.add(&first);
        } else {
            tally.add(record);
        }
        Ok(())
    }

    fn finish(&mut self, app: &mut App) -> Result {
        for (path, _) in self.viewer.borrow().loads.iter().filter(|(_, done)| done.is_none()) {
            tracing::warn!("the run ended before {} was loaded", path.display());
        }
        self.sum_up(app);
        Ok(())
    }

    fn failed(&mut self, app: &mut App, error: &Error) {
        if app.ledger().taken > 0 || matches!(error, Error::Lost { .. } | Error::Host(HostError::Lost(_))) {
            self.sum_up(app);
        }
    }
}

impl Collector {
    fn sum_up(&mut self, app: &App) {
        let Some(done) = self.done.take() else { return };
        let (host, viewer, ledger) = (app.host(), self.viewer.borrow(), app.ledger());
        let phase = |tally: &Tally| {
            let (sum, count) = tally.splat_budgets;
            let splat_budget = (count > 0).then(|| sum / f64::from(count));
            Phase { frames: tally.stats.frames.drawn, splat_budget, figures: tally.figures() }
        };
        let load = |(path, done): &(std::path::PathBuf, Option<Span>)| Load {
            file: path.display().to_string(),
            done_at: done.map(Span::as_secs_f64),
        };
        done(Summary {
            host: host.name,
            runtime: host.runtime.clone(),
            adapter: host.adapter.clone(),
            software_gpu: host.is_software,
            model: viewer.exhibit.name.clone(),
            size: host.size,
            eyes: app.eyes().len(),
            hz: self.period.map(|period| period.as_secs_f64().recip()),
            seconds: app.time().game_time.as_secs_f64(),
            frames: Frames {
                taken: ledger.taken,
                drawn: ledger.drawn,
                undrawn: ledger.undrawn,
                cancelled: ledger.cancelled,
            },
            revisions: app.stats().revisions,
            rejected: app.stats().rejected,
            recoveries: host.recoveries,
            lost: app.lifecycle() == Lifecycle::Lost,
            clock_offset_ms: host.clock_offset.map(Span::as_millis_f64),
            figures: Figures::of(app.stats(), self.step),
            refreshes: self.refreshes,
            passes: std::mem::take(&mut self.passes),
            phases: self.phases.iter().map(|(name, tally)| (name.name(), phase(tally))).collect(),
            loads: viewer.loads.iter().map(load).collect(),
        });
    }
}

/// A figure, or a dash for one that the host does not give.
pub fn or_dash(figure: Option<impl fmt::Display>, digits: usize) -> String {
    figure.map_or("-".into(), |figure| format!("{figure:.digits$}"))
}

impl Summary {
    /// One line on what the run was.
    pub fn setting(&self) -> String {
        let Self { adapter, eyes, size: [width, height], .. } = self;
        let (host, hz) = (self.runtime.as_deref().unwrap_or(self.host), or_dash(self.hz, 1));
        let software = if self.software_gpu { ", a software GPU" } else { "" };
        format!("{host}, {eyes} × {width}×{height} at {hz} Hz, on {adapter}{software}")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Frames { taken, drawn, undrawn, cancelled } = self.frames;
        writeln!(f, "{} for {:.1} s: {}", self.model, self.seconds, self.setting())?;
        write!(f, "frames: {taken} taken, {drawn} drawn, {undrawn} undrawn, {cancelled} cancelled")?;
        let lost = if self.lost { ", lost at the end" } else { "" };
        writeln!(f, "; {} revised, {} recoveries{lost}\n", self.revisions, self.recoveries)?;
        writeln!(f, "           fps  GPU ms  CPU ms  pixels  pose age ms   missed  skipped   late   hops")?;
        let phases = self.phases.iter().map(|(name, phase)| (*name, &phase.figures));
        for (name, figures) in phases.chain([("all", &self.figures)]) {
            let [fps, gpu, cpu, age] =
                [(figures.fps, 1), (figures.gpu_ms, 2), (figures.cpu_ms, 2), (figures.pose_age_ms, 1)]
                    .map(|(figure, digits)| or_dash(figure, digits));
            let [late, hops] = [figures.deadline_misses, figures.hops].map(|count| or_dash(count, 0));
            let (pixels, Figures { missed, skipped, .. }) = (or_dash(figures.pixels, 2), figures);
            writeln!(
                f,
                "{name:<8}{fps:>6}{gpu:>8}{cpu:>8}{pixels:>8}{age:>13}{missed:>9}{skipped:>9}{late:>7}{hops:>7}"
            )?;
        }
        if self.figures.missed_is_estimate {
            writeln!(f, "The missed frames are an estimate, since this host gives no shown times.")?;
        }
        write!(f, "\n{}", self.passes)
    }
}
