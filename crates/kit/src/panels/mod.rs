//! Panels: egui on quads in the world, in immediate mode.

mod canvas;
mod interface;
mod painter;
mod pass;
mod pointer;

use std::collections::BTreeMap;

use egui::Ui;
use glam::{Affine3A, Vec3};
use steadyframe_engine::core::{FrameTime, Side, Span};
use steadyframe_engine::{App, Extension, LateInput, QuadLayers, Result};

use self::interface::Interface;
use self::pass::{PanelPass, Quad, Stage};
use self::pointer::{Pointers, Target};
use crate::upload::Shared;
use crate::{Lines, Place};

/// So many panels that are no longer shown keep their state and their textures. Each has a few megabytes.
const MAX_HIDDEN: usize = 16;

/// A panel's name and size. A `&str` converts to one with the defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Panel<'a> {
    name: &'a str,
    width: f32,
    height: Option<f32>,
    pixels_per_point: f32,
    interval: Span,
    is_layer: bool,
}

impl<'a> Panel<'a> {
    /// The name tells it from other panels, from frame to frame. It is not shown.
    pub fn new(name: &'a str) -> Self {
        Self { name, width: 0.3, height: None, pixels_per_point: 2.0, interval: Span::ZERO, is_layer: false }
    }

    /// In metres, up to 4. The default is 0.3. One of egui's points is a millimetre, before the scale of its place.
    #[must_use]
    pub fn width(self, metres: f32) -> Self {
        Self { width: metres, ..self }
    }

    /// In metres, up to 4. The default is the height of its content, up to 1 m. Content that is higher scrolls.
    #[must_use]
    pub fn height(self, metres: f32) -> Self {
        Self { height: Some(metres), ..self }
    }

    /// The resolution of its texture. The default is 2, and it is lowered so that no side is over 2,048 pixels.
    #[must_use]
    pub fn pixels_per_point(self, pixels_per_point: f32) -> Self {
        Self { pixels_per_point, ..self }
    }

    /// Paints its changes at most so often, unless a hand points at it. It saves GPU time on a panel of live figures.
    #[must_use]
    pub fn repaint_every(self, interval: Span) -> Self {
        Self { interval, ..self }
    }

    /// Makes it a quad layer of the compositor, where the host has those. It is then resampled only once, and keeps its
    /// resolution when the scene's falls. A mirror window shows a black rectangle in its place.
    #[must_use]
    pub fn layer(self) -> Self {
        Self { is_layer: true, ..self }
    }
}

impl<'a> From<&'a str> for Panel<'a> {
    fn from(name: &'a str) -> Self {
        Self::new(name)
    }
}

/// Panels in the world.
pub trait Panels {
    /// Shows a panel in this frame, with the middle of its top edge at `place`. It runs `content` at once, and gives
    /// its value.
    ///
    /// ```
    /// # use steadyframe_engine::prelude::*;
    /// # use steadyframe_kit::Panels;
    /// # let mut app = App::new("Menu");
    /// app.on_update(|app, _| {
    ///     if app.panel("Menu", Vec3::new(0.0, 0.0, -0.6), |ui, _| ui.button("Quit").clicked()) {
    ///         app.exit();
    ///     }
    ///     Ok(())
    /// });
    /// ```
    fn panel<'a, R>(
        &mut self,
        panel: impl Into<Panel<'a>>,
        place: impl Into<Place>,
        content: impl FnOnce(&mut Ui, &mut App) -> R,
    ) -> R;

    /// Where in the world the last frame showed `text` on the panel `name`, for a test to aim a hand at.
    fn find_on_panel(&self, name: &str, text: &str) -> Option<Vec3>;

    /// The texts that the last frame showed on the panel `name`.
    fn panel_texts(&self, name: &str) -> Vec<&str>;

    /// Compiles the shaders now, or before the first frame. Without it, the first frame that has a panel waits for them.
    fn preload_panels(&mut self);
}

impl Panels for App {
    fn panel<'a, R>(
        &mut self,
        panel: impl Into<Panel<'a>>,
        place: impl Into<Place>,
        content: impl FnOnce(&mut Ui, &mut App) -> R,
    ) -> R {
        let (panel, place, time) = (panel.into(), place.into(), self.time());
        let state = panels(self);
        // It is taken out, since `content` gets the app and may show other panels.
        let (name, mut entry) = state.entries.remove_entry(panel.name).unwrap_or_else(|| {
            state.last_id += 1;
            (panel.name.into(), Entry::new(state.last_id))
        });
        let (touch, stage) = (state.pointers.touch(entry.id), state.stage.clone());
        let (value, changes) = entry.interface.run(&panel, touch, time, |ui| content(ui, self));
        stage.lock().canvases.entry(entry.id).or_default().apply(changes);
        (entry.next_place, entry.is_layer) = (Some(place), panel.is_layer);
        panels(self).entries.insert(name, entry);
        value
    }

    fn find_on_panel(&self, name: &str, text: &str) -> Option<Vec3> {
        let (interface, world) = shown(self, name)?;
        let (_, point) = interface.texts().into_iter().find(|(shown, _)| *shown == text)?;
        Some(world.transform_point3(Vec3::new(point.x, point.y, 0.0)))
    }

    fn panel_texts(&self, name: &str) -> Vec<&str> {
        shown(self, name).into_iter().flat_map(|(interface, _)| interface.texts()).map(|(text, _)| text).collect()
    }

    fn preload_panels(&mut self) {
        panels(self);
    }
}

#[derive(Default)]
struct State {
    entries: BTreeMap<String, Entry>,
    last_id: u64,
    pointers: Pointers,
    stage: Shared<Stage>,
}

struct Entry {
    id: u64,
    interface: Interface,
    is_layer: bool,
    /// Set by a call for the coming frame.
    next_place: Option<Place>,
    /// If the last frame showed it: where, and the transform from its points to the world.
    shown: Option<(Place, Affine3A)>,
    last_frame: u64,
}

impl Entry {
    fn new(id: u64) -> Self {
        Self { id, interface: Interface::new(), is_layer: false, next_place: None, shown: None, last_frame: 0 }
    }

    /// Moves a panel that is shown to where its place is now. It stays put if that is not known.
    fn follow(&mut self, locate: impl Fn(&Place) -> Option<Affine3A>) {
        if let Some((place, world)) = &mut self.shown {
            *world = locate(place).map_or(*world, |located| located * self.interface.place_from_points());
        }
    }
}

fn panels(app: &mut App) -> &mut State {
    app.resource_or_else(|app| {
        let panels = State::default();
        *panels.stage.lock() = Stage::warm_up();
        app.add_pass(PanelPass::new(panels.stage.clone()));
        app.add_extension(Director);
        app.preload_lines();
        panels
    })
}

fn shown<'a>(app: &'a App, name: &str) -> Option<(&'a Interface, Affine3A)> {
    let entry = app.resources.get::<State>()?.entries.get(name)?;
    Some((&entry.interface, entry.shown?.1))
}

/// Points the hands at the last frame's panels before the updates, and hands this frame's to the pass after them.
struct Director;

impl Extension for Director {
    fn prepare(&mut self, app: &mut App, time: FrameTime) -> Result {
        let is_free = Side::BOTH.map(|side| app.held(side).is_none());
        let App { resources, scene, input, .. } = app;
        let Some(State { entries, pointers, .. }) = resources.get_mut() else { return Ok(()) };
        let target = |entry: &mut Entry| {
            entry.follow(|place| place.locate(scene, input));
            Target::new(entry.id, entry.shown?, entry.interface.rect())
        };
        let targets: Vec<_> = entries.values_mut().filter_map(target).collect();
        pointers.update(&targets, is_free, scene, input, time.delta);
        pointers.cursors().into_iter().flatten().for_each(|cursor| cursor.draw(app));
        Ok(())
    }

    fn after_update(&mut self, app: &mut App, time: FrameTime) -> Result {
        let App { resources, scene, input, .. } = app;
        let accepted = resources.get::<QuadLayers>().map_or(Vec::new(), |layers| layers.accepted().to_vec());
        let Some(State { entries, stage, .. }) = resources.get_mut() else { return Ok(()) };
        let (stage, head) = (&mut *stage.lock(), input.head().translation);
        stage.quads.clear();
        for entry in entries.values_mut() {
            let located = entry.next_place.take().and_then(|place| Some((place, place.locate(scene, input)?)));
            entry.shown = located.map(|(place, world)| (place, world * entry.interface.place_from_points()));
            let Some((_, world)) = entry.shown else { continue };
            entry.last_frame = time.index;
            // A compositor does not show a layer's back.
            let is_layer = entry.is_layer && world.inverse().transform_point3(head).z > 0.0;
            let is_hole = is_layer && accepted.contains(&entry.id);
            stage.quads.push(Quad { id: entry.id, world, extent: entry.interface.extent(), is_layer, is_hole });
        }
        stage.quads.sort_by(|a, b| b.middle().distance_squared(head).total_cmp(&a.middle().distance_squared(head)));
        forget_oldest(entries);
        stage.canvases.retain(|id, _| entries.values().any(|entry| entry.id == *id));
        Ok(())
    }

    fn late(&mut self, late: &mut LateInput<'_>) {
        let Some(mut panels) = late.resources.remove::<State>() else { return };
        let mut stage = panels.stage.lock();
        for entry in panels.entries.values_mut() {
            entry.follow(|place| place.locate(late.scene(), late.input));
            if let Some((quad, (_, world))) = stage.quads.iter_mut().find(|quad| quad.id == entry.id).zip(entry.shown) {
                quad.world = world;
            }
        }
        stage.layers().for_each(|layer| late.resources.get_or_insert_with(QuadLayers::default).push(layer));
        drop(stage);
        late.resources.insert(panels);
    }
}

fn forget_oldest(entries: &mut BTreeMap<String, Entry>) {
    let hidden = entries.values().filter(|entry| entry.shown.is_none());
    let mut ages: Vec<_> = hidden.map(|entry| (entry.last_frame, entry.id)).collect();
    if let Some(newest_forgotten) = ages.len().checked_sub(MAX_HIDDEN + 1) {
        let limit = *ages.select_nth_unstable(newest_forgotten).1;
        entries.retain(|_, entry| entry.shown.is_some() || (entry.last_frame, entry.id) > limit);
    }
}
