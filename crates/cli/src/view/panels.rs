//! Puts the switches and the measures beside the window's picture, and on two panels in a headset.

use std::cell::RefCell;
use std::rc::Rc;

use steadyframe::kit::egui::{self, Ui};
use steadyframe::prelude::*;

use super::controls::Controls;
use super::is_headset;
use super::measures::Measures;
use super::viewer::Viewer;

/// Radians to each side, and metres from the head. Nearer the middle they would cover the tour's sweep.
const BEARING: f32 = 0.62;
const DISTANCE: f32 = 0.8;
/// The window's text, of 13 points, is then 1.2° high.
const SCALE: f32 = 1.3;
/// Painting the graph in every frame would add to the GPU times that it shows.
const REPAINT: Span = Span::from_millis(200);

/// With `in_headset` false, only a window or the mirror has them.
pub fn install(app: &mut App, viewer: Rc<RefCell<Viewer>>, in_headset: bool) {
    let measures = Rc::new(RefCell::new(Measures::default()));
    let recorded = measures.clone();
    app.on_record(move |app, record| {
        if app.host().name != "headless" {
            recorded.borrow_mut().add(record);
        }
        Ok(())
    });
    #[cfg(not(target_os = "visionos"))]
    install_in_window(app, viewer.clone(), measures.clone());
    if in_headset {
        install_in_headset(app, viewer, measures);
    }
}

#[cfg(not(target_os = "visionos"))]
fn install_in_window(app: &mut App, viewer: Rc<RefCell<Viewer>>, measures: Rc<RefCell<Measures>>) {
    let (mut controls, mut are_shown) = (Controls::default(), true);
    app.on_ui(move |app, ui| {
        let viewer = &mut viewer.borrow_mut();
        if !ui.egui_wants_keyboard_input() {
            are_shown ^= ui.input(|input| input.key_pressed(egui::Key::H));
            viewer.is_touring ^= ui.input(|input| input.key_pressed(egui::Key::Space));
        }
        if are_shown {
            side(ui, egui::Panel::left("controls"), |ui| controls.show(ui, app, viewer));
            side(ui, egui::Panel::right("measures"), |ui| {
                measures.borrow_mut().show(ui, app);
                ui.weak("Drag to orbit, scroll to zoom. H hides the panels.");
            });
        }
    });
}

#[cfg(not(target_os = "visionos"))]
fn side(ui: &mut Ui, panel: egui::Panel, content: impl FnOnce(&mut Ui)) {
    let panel = panel.exact_size(super::controls::PANEL_WIDTH).resizable(false);
    panel.show(ui, |ui| egui::ScrollArea::vertical().auto_shrink(false).show(ui, content));
}

fn install_in_headset(app: &mut App, viewer: Rc<RefCell<Viewer>>, measures: Rc<RefCell<Measures>>) {
    app.on_start(|app| {
        if is_headset(app.host().name) {
            app.preload_panels();
        }
        Ok(())
    });
    let (mut controls, mut are_shown) = (Controls::default(), true);
    app.on_update(move |app, _| {
        let was_pressed = |side| [Button::Menu, Button::Secondary].iter().any(|&it| app.input.was_pressed(side, it));
        are_shown ^= Side::BOTH.into_iter().any(was_pressed);
        if are_shown && is_headset(app.host().name) {
            wing(app, "controls", BEARING, |ui, app| controls.show(ui, app, &mut viewer.borrow_mut()));
            wing(app, "measures", -BEARING, |ui, app| {
                measures.borrow_mut().show(ui, app);
                ui.weak("The menu button, B or Y hides the panels.");
            });
        }
        Ok(())
    });
}

/// A panel that faces the head's starting place, `bearing` radians to its left.
fn wing(app: &mut App, name: &str, bearing: f32, content: impl FnOnce(&mut Ui, &mut App)) {
    let turn = Quat::from_rotation_y(bearing);
    let top = Transform::from_translation(turn * Vec3::new(0.0, 0.3, -DISTANCE)).with_rotation(turn).with_scale(SCALE);
    let place = app.camera.map_or(Place::from(top), |camera| (camera, top).into());
    // A software GPU takes longer to paint a panel than to draw a small scene.
    let (resolution, interval) = if app.host().is_software { (1.0, REPAINT * 10) } else { (2.0, REPAINT) };
    let panel = Panel::new(name).width(0.3).height(0.6).pixels_per_point(resolution).repaint_every(interval);
    app.panel(panel, place, |ui, app| {
        // The rows are laid out for the window's smaller widgets.
        let (style, window) = (ui.style_mut(), egui::Style::default());
        (style.text_styles, style.spacing) = (window.text_styles, window.spacing);
        content(ui, app);
    });
}
