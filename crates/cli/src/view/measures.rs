//! The right panel: what the frames cost, and what became of them.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};

use anyhow::Context;
use steadyframe::App;
use steadyframe::kit::egui::{self, Ui};
use steadyframe_core::{FrameRecord, Span, Stats};

use super::controls::{PANEL_WIDTH, section};
use super::graph;
use super::summary::{Tally, or_dash};

/// The frames that "Save" writes: a minute and a half at 90 Hz, in about 6 MB. `--trace` takes a whole run.
const KEPT: usize = 8192;
/// The live figures are means over this time. Shorter, and they cannot be read; longer, and a switch is slow to show.
const RECENT: Span = Span::from_secs(1);

#[derive(Default)]
pub struct Measures {
    /// Each record, and whether the step to it was a hop.
    history: VecDeque<(FrameRecord, bool)>,
    saving: Option<Receiver<String>>,
    saved: String,
}

impl Measures {
    pub fn add(&mut self, record: &FrameRecord) {
        if self.history.len() == KEPT {
            self.history.pop_front();
        }
        // A hop is a step from the last frame that was shown.
        let last_shown = record.shown.and_then(|_| self.history.iter().rfind(|(earlier, _)| earlier.shown.is_some()));
        let mut step = Stats::default();
        last_shown.into_iter().flat_map(|(earlier, _)| [earlier, record]).for_each(|record| step.add(record));
        self.history.push_back((record.clone(), step.hops > Some(0)));
    }

    pub fn show(&mut self, ui: &mut Ui, app: &App) {
        let newest = self.history.back().map(|(record, _)| record.taken).unwrap_or_default();
        let first = self.history.partition_point(|(record, _)| newest - record.taken > RECENT);
        let mut recent = Tally::default();
        self.history.range(first..).for_each(|(record, _)| recent.add(record));
        section(ui, "Trace", true, |ui| self.save_button(ui, app));
        section(ui, "Last second", true, |ui| {
            graph::show(ui, &self.history);
            costs(ui, &recent);
        });
        section(ui, "Whole run", true, |ui| totals(ui, app));
        section(ui, "The pacer", true, |ui| _ = ui.label(app.pacer_status().to_string()));
        let host = app.host();
        let [width, height] = host.size;
        ui.weak(format!("{}, {width}×{height}, {}", host.runtime.as_deref().unwrap_or(host.name), app.lifecycle()));
        ui.weak(&host.adapter);
    }

    fn save_button(&mut self, ui: &mut Ui, app: &App) {
        if let Some(message) = self.saving.as_ref().and_then(|saving| saving.try_recv().ok()) {
            (self.saved, self.saving) = (message, None);
        }
        let button = egui::Button::new(format!("Save the last {} frames", self.history.len()));
        if ui.add_enabled(self.saving.is_none(), button).clicked() {
            let (records, settings) = (self.history.clone(), app.trace_settings());
            let (done, saving) = mpsc::channel();
            std::thread::spawn(move || {
                let message = match save(records.iter().map(|(record, _)| record), &settings) {
                    Ok(path) => format!("saved {}", path.display()),
                    Err(error) => format!("{error:#}"),
                };
                tracing::info!("{message}");
                done.send(message)
            });
            self.saving = Some(saving);
        }
        if !self.saved.is_empty() {
            ui.label(&self.saved);
        }
    }
}

/// In the working folder, under a name that no file has.
fn save<'a>(records: impl Iterator<Item = &'a FrameRecord>, settings: &[(&str, String)]) -> anyhow::Result<PathBuf> {
    let mut names = (1..).map(|number: u32| PathBuf::from(format!("steadyframe-trace-{number}.csv")));
    let path = names.find(|path| path.symlink_metadata().is_err()).context("every name for a trace is taken")?;
    let mut writer = steadyframe_trace::TraceWriter::create(&path, settings, &steadyframe::render::PASS_NAMES)?;
    records.into_iter().try_for_each(|record| writer.write(record))?;
    writer.finish()?;
    Ok(std::path::absolute(&path).unwrap_or(path))
}

fn costs(ui: &mut Ui, recent: &Tally) {
    let figures = recent.figures();
    let rows = [
        ("frames a second", or_dash(figures.fps, 1)),
        ("share of the pixels", or_dash(figures.pixels, 2)),
        ("age of the pose, ms", or_dash(figures.pose_age_ms, 1)),
        ("CPU ms", or_dash(figures.cpu_ms, 2)),
        ("GPU ms", or_dash(figures.gpu_ms, 2)),
    ];
    let passes = recent
        .stats
        .passes
        .iter()
        .map(|(name, mean)| (format!("    {name}"), or_dash(mean.get().map(Span::as_millis_f64), 2)));
    table(ui, "costs", rows.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(passes));
}

fn totals(ui: &mut Ui, app: &App) {
    let stats = app.stats();
    let rows = [
        (if stats.missed_is_estimate { "missed frames (estimate)" } else { "missed frames" }, Some(stats.missed)),
        ("hops", stats.hops),
        ("skipped refreshes", Some(stats.skipped)),
        ("missed deadlines", stats.deadline_misses),
        ("revised predictions", Some(stats.revisions)),
    ];
    table(ui, "totals", rows.into_iter().map(|(name, count)| (name.to_owned(), or_dash(count, 0))));
    ui.label(app.ledger().to_string());
}

fn table(ui: &mut Ui, id: &str, rows: impl Iterator<Item = (String, String)>) {
    egui::Grid::new(id).min_row_height(0.0).min_col_width(PANEL_WIDTH * 0.3).show(ui, |ui| {
        for (name, value) in rows {
            ui.label(name);
            ui.monospace(format!("{value:>9}"));
            ui.end_row();
        }
    });
}
