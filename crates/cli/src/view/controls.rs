//! The left panel: every switch.

use steadyframe::App;
use steadyframe::glam::Vec3;
use steadyframe::kit::egui::{self, CollapsingHeader, Slider, Ui};
use steadyframe::render::{AntiAliasing, Look, Occlusion, Settings, Sun, ToneMap};
use steadyframe_core::{LatchWait, Pacing, PoseClock, Prefer};

use super::browser::Browser;
use super::orbit::Orbit;
use super::viewer::Viewer;

/// In points. Two panels of this width leave the tour's sweep uncovered in the usual window.
pub const PANEL_WIDTH: f32 = 270.0;

#[derive(Default)]
pub struct Controls {
    browser: Browser,
}

impl Controls {
    pub fn show(&mut self, ui: &mut Ui, app: &mut App, viewer: &mut Viewer) {
        section(ui, "Pacer", true, |ui| pacer(ui, app));
        section(ui, "Model", true, |ui| self.model(ui, app, viewer));
        section(ui, "Added load", true, |ui| {
            slider(ui, &mut viewer.cpu_load, 0.0..=30.0, "CPU ms, at most");
            ui.add(Slider::new(&mut app.graphics.added_load, 0..=5000).logarithmic(true).text("GPU steps"));
        });
        section(ui, "Renderer", true, |ui| renderer(ui, &mut app.graphics));
        section(ui, "Light", false, |ui| {
            let environment = &mut app.scene.environment;
            slider(ui, &mut environment.intensity, 0.0..=4.0, "environment");
            slider(ui, &mut environment.rotation, 0.0..=std::f32::consts::TAU, "its rotation");
            sun(ui, &mut app.graphics.sun);
        });
        section(ui, "Surroundings", false, |ui| surroundings(ui, &mut app.graphics));
        section(ui, "Effects", false, |ui| effects(ui, &mut app.graphics));
        section(ui, "Look", false, |ui| look(ui, &mut app.graphics.look));
    }

    fn model(&mut self, ui: &mut Ui, app: &mut App, viewer: &mut Viewer) {
        if let Some(path) = self.browser.show(ui) {
            viewer.open(app, &path);
        }
        ui.add(egui::Label::new(&viewer.exhibit.name).truncate());
        viewer.opening.retain(|opening| {
            let row = ui.horizontal(|ui| {
                let is_cancelled = ui.button("Cancel").clicked();
                let name = opening.path.file_name().unwrap_or_default().to_string_lossy();
                ui.add(egui::ProgressBar::new(opening.progress()).text(name));
                is_cancelled
            });
            !row.inner
        });
        if let Some(complaint) = &viewer.complaint {
            ui.colored_label(ui.visuals().error_fg_color, complaint);
        }
        ui.horizontal(|ui| {
            ui.checkbox(&mut viewer.is_touring, "Tour").on_hover_text("Space");
            ui.checkbox(&mut viewer.compares, "Compare");
            if ui.add_enabled(viewer.orbit != Orbit::HOME, egui::Button::new("Reset view")).clicked() {
                viewer.orbit = Orbit::HOME;
            }
        });
        if viewer.compares {
            ui.weak("Above: the frame's time. Below: the wall clock. Add CPU load, and watch the sweep.");
        }
        variants(ui, app, viewer);
        clips(ui, app, viewer);
    }
}

fn variants(ui: &mut Ui, app: &mut App, viewer: &mut Viewer) {
    let exhibit = &mut viewer.exhibit;
    if exhibit.model.variants().is_empty() {
        return;
    }
    let before = exhibit.variant.clone();
    let name = |variant: &Option<String>| variant.clone().unwrap_or("default".into());
    egui::ComboBox::from_label("variant").selected_text(name(&before)).truncate().show_ui(ui, |ui| {
        for variant in [None].into_iter().chain(exhibit.model.variants().iter().cloned().map(Some)) {
            let label = name(&variant);
            ui.selectable_value(&mut exhibit.variant, variant, label);
        }
    });
    if exhibit.variant != before
        && let Err(error) = exhibit.apply_variant(&mut app.scene)
    {
        viewer.complaint = Some(error.to_string());
    }
}

fn clips(ui: &mut Ui, app: &mut App, viewer: &mut Viewer) {
    let (exhibit, now) = (&mut viewer.exhibit, app.time().game_time);
    let (clips, before) = (exhibit.model.clips(), exhibit.clip);
    if clips.is_empty() {
        return;
    }
    let name =
        |clip: Option<usize>| clip.map_or("none".into(), |index| format!("{}: {}", index + 1, clips[index].name()));
    egui::ComboBox::from_label("clip").selected_text(name(before)).truncate().show_ui(ui, |ui| {
        for clip in [None].into_iter().chain((0..clips.len()).map(Some)) {
            ui.selectable_value(&mut exhibit.clip, clip, name(clip));
        }
    });
    let has_new_speed = ui.add(Slider::new(&mut exhibit.clip_speed, -2.0..=2.0).text("speed")).changed();
    let outcome = match exhibit.clip != before {
        true => exhibit.restart_clip(&mut app.scene, now),
        false if has_new_speed => exhibit.apply_clip_speed(&mut app.scene, now),
        false => Ok(()),
    };
    if let Err(error) = outcome {
        viewer.complaint = Some(error.to_string());
    }
}

fn pacer(ui: &mut Ui, app: &mut App) {
    let pacer = &mut app.pacer;
    choice(ui, "Pacing", &mut pacer.pacing, [(Pacing::Auto, "auto"), (Pacing::Full, "full"), (Pacing::Half, "half")]);
    let waits = [(LatchWait::Auto, "auto"), (LatchWait::Always, "always"), (LatchWait::Never, "never")];
    choice(ui, "Wait", &mut pacer.wait, waits);
    choice(ui, "Prefer", &mut pacer.prefer, [(Prefer::Smoothness, "smoothness"), (Prefer::Latency, "latency")]);
    choice(ui, "Clock", &mut app.pose_clock, [(PoseClock::Presentation, "presentation"), (PoseClock::Wall, "wall")]);
    slider(ui, &mut pacer.min_pixels, 0.05..=1.0, "min. resolution");
    let mut cap = pacer.max_fps.unwrap_or(0.0);
    slider(ui, &mut cap, 0.0..=240.0, "most fps (0: any)");
    pacer.max_fps = (cap >= 1.0).then_some(cap);
}

fn renderer(ui: &mut Ui, settings: &mut Settings) {
    let methods = [
        (AntiAliasing::Off, "off"),
        (AntiAliasing::Msaa, "MSAA"),
        (AntiAliasing::Taa, "TAA"),
        (AntiAliasing::MsaaTaa, "both"),
    ];
    choice(ui, "Edges", &mut settings.anti_aliasing, methods);
    choice(ui, "Samples", &mut settings.msaa_samples, [(2, "2"), (4, "4"), (8, "8")]);
    choice(ui, "Anisotropy", &mut settings.anisotropy, [(1, "1"), (4, "4"), (8, "8"), (16, "16")]);
    choice(
        ui,
        "Occlusion",
        &mut settings.occlusion,
        [(Occlusion::Auto, "auto"), (Occlusion::On, "on"), (Occlusion::Off, "off")],
    );
    ui.horizontal(|ui| {
        ui.checkbox(&mut settings.foveation, "Foveation");
        ui.checkbox(&mut settings.multiview, "Multiview");
    });
}

fn sun(ui: &mut Ui, sun: &mut Sun) {
    slider(ui, &mut sun.intensity, 0.0..=10.0, "sun");
    color(ui, &mut sun.color, "its colour");
    ui.horizontal(|ui| {
        for axis in sun.direction.as_mut() {
            ui.add(egui::DragValue::new(axis).speed(0.02).range(-2.0..=2.0));
        }
        ui.label("its direction");
    });
    choice(ui, "Cascades", &mut sun.cascades, [(1, "1"), (2, "2")]);
    choice(ui, "Taps", &mut sun.taps, [(1, "1"), (4, "4"), (9, "9")]);
    slider(ui, &mut sun.shadow_distance, 1.0..=50.0, "shadow metres");
}

fn surroundings(ui: &mut Ui, settings: &mut Settings) {
    if let Some(sky) = optional(ui, &mut settings.sky, "Sky") {
        slider(ui, &mut sky.blur, 0.0..=1.0, "its blur");
        slider(ui, &mut sky.brightness, 0.0..=2.0, "its brightness");
    } else {
        color(ui, &mut settings.background, "background");
    }
    if let Some(grid) = optional(ui, &mut settings.grid, "Grid") {
        slider(ui, &mut grid.spacing, 0.05..=1.0, "its metres");
    }
    if let Some(floor) = optional(ui, &mut settings.shadow_floor, "Floor for the sun's shadows") {
        slider(ui, &mut floor.opacity, 0.0..=1.0, "their opacity");
    }
}

fn effects(ui: &mut Ui, settings: &mut Settings) {
    if let Some(bloom) = optional(ui, &mut settings.bloom, "Bloom") {
        slider(ui, &mut bloom.intensity, 0.0..=1.0, "its intensity");
        slider(ui, &mut bloom.threshold, 1.0..=8.0, "its threshold");
    }
    if let Some(occlusion) = optional(ui, &mut settings.ambient_occlusion, "Ambient occlusion") {
        slider(ui, &mut occlusion.radius, 0.02..=1.0, "its metres");
        slider(ui, &mut occlusion.strength, 0.0..=4.0, "its strength");
    }
}

fn look(ui: &mut Ui, look: &mut Look) {
    let curves = [(ToneMap::Neutral, "neutral"), (ToneMap::Filmic, "filmic"), (ToneMap::Linear, "linear")];
    choice(ui, "Tone map", &mut look.tone_map, curves);
    slider(ui, &mut look.exposure, 0.0..=4.0, "exposure");
    slider(ui, &mut look.contrast, 0.5..=2.0, "contrast");
    slider(ui, &mut look.saturation, 0.0..=2.0, "saturation");
    color(ui, &mut look.tint, "tint");
}

pub fn section(ui: &mut Ui, title: &str, is_open: bool, show: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(is_open).show_unindented(ui, show);
    ui.separator();
}

fn choice<T: PartialEq, const N: usize>(ui: &mut Ui, label: &str, value: &mut T, options: [(T, &str); N]) {
    ui.horizontal(|ui| {
        ui.label(label);
        for (option, name) in options {
            ui.selectable_value(value, option, name);
        }
    });
}

/// A box that switches a feature. Gives its settings while it is on.
fn optional<'a, T: Default>(ui: &mut Ui, feature: &'a mut Option<T>, label: &str) -> Option<&'a mut T> {
    let mut is_on = feature.is_some();
    if ui.checkbox(&mut is_on, label).changed() {
        *feature = is_on.then(T::default);
    }
    feature.as_mut()
}

/// It leaves a value from the command line as it is, in its range or not.
fn slider(ui: &mut Ui, value: &mut f32, range: std::ops::RangeInclusive<f32>, label: &str) {
    ui.add(Slider::new(value, range).clamping(egui::SliderClamping::Edits).text(label));
}

fn color(ui: &mut Ui, linear: &mut Vec3, label: &str) {
    ui.horizontal(|ui| {
        let mut rgb = linear.to_array();
        if ui.color_edit_button_rgb(&mut rgb).changed() {
            *linear = rgb.into();
        }
        ui.label(label);
    });
}
