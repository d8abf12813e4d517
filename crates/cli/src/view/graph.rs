//! The live graph of frame times.

use std::collections::VecDeque;

use steadyframe::kit::egui::{self, Align2, Color32, FontId, Rect, Stroke, Ui, pos2, vec2};
use steadyframe_core::{FrameRecord, Span};

/// Two points to a frame in the panel's width.
const FRAMES: usize = 125;
const HEIGHT: f32 = 110.0;
/// The most refreshes that the scale shows, so that one stall does not flatten the rest.
const MOST_REFRESHES: f64 = 12.0;

// Okabe and Ito's colours, which stay apart with any kind of colour blindness.
const GPU: Color32 = Color32::from_rgb(0, 114, 178);
const CPU: Color32 = Color32::from_rgb(0, 158, 115);
const STEP: Color32 = Color32::from_gray(220);
const SKIP: Color32 = Color32::from_rgb(240, 228, 66);
const MISSED: Color32 = Color32::from_rgb(204, 121, 167);
const HOP: Color32 = Color32::from_rgb(213, 94, 0);

/// `history` has each record, and whether the step to it was a hop.
pub fn show(ui: &mut Ui, history: &VecDeque<(FrameRecord, bool)>) {
    let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), HEIGHT), egui::Sense::hover());
    let area = response.rect;
    painter.rect_filled(area, 2.0, ui.visuals().extreme_bg_color);
    let shown = history.range(history.len().saturating_sub(FRAMES)..);
    if let Some(period) = shown.clone().rev().find_map(|(record, _)| record.tick.period) {
        let longest =
            shown.clone().map(|(record, _)| record.tick.delta.max(record.gpu_time().unwrap_or_default())).max();
        let refreshes = (longest.unwrap_or(period).ratio(period).round() + 1.0).clamp(2.0, MOST_REFRESHES);
        let height = |span: Span| area.bottom() - area.height() * (span.ratio(period) / refreshes).min(1.0) as f32;
        for line in 1..refreshes as i64 {
            painter.hline(area.x_range(), height(period * line), Stroke::new(1.0, Color32::from_gray(50)));
        }
        let (width, count) = (area.width() / FRAMES as f32, shown.len());
        for (index, (record, is_hop)) in shown.enumerate() {
            let left = area.right() - width * (count - index) as f32;
            let bar = |top: f32, bottom: f32, color| {
                painter.rect_filled(Rect::from_min_max(pos2(left, top), pos2(left + width, bottom)), 0.0, color);
            };
            let mut costs = [(record.gpu_time(), GPU), (record.cpu_time(), CPU)];
            // The shorter stands in front.
            costs.sort_by_key(|(cost, _)| std::cmp::Reverse(*cost));
            for (cost, color) in costs {
                bar(height(cost.unwrap_or_default()), area.bottom(), color);
            }
            let step = height(record.tick.delta);
            bar(step - 1.0, step + 1.0, if record.tick.skipped > 0 { SKIP } else { STEP });
            if record.is_missed() == Some(true) {
                bar(area.top() + 8.0, area.top() + 16.0, MISSED);
            }
            if *is_hop {
                bar(area.top(), area.top() + 8.0, HOP);
            }
        }
        let scale = format!("a line is one refresh, {:.1} ms", period.as_millis_f64());
        painter.text(
            area.left_top() + vec2(4.0, 18.0),
            Align2::LEFT_TOP,
            scale,
            FontId::proportional(10.0),
            Color32::GRAY,
        );
    }
    ui.horizontal(|ui| {
        for (name, color) in
            [("GPU", GPU), ("CPU", CPU), ("step", STEP), ("skip", SKIP), ("hop", HOP), ("missed", MISSED)]
        {
            ui.colored_label(color, name);
        }
    });
}
