//! One panel's egui: its style, its input and its pass.

use std::num::NonZeroUsize;

use egui::epaint::{ClippedShape, Primitive};
use egui::{Event, Modifiers, Pos2, Rect, Shape, TextStyle, TouchPhase, Ui, Vec2, pos2, vec2};
use glam::{Affine3A, Vec3};
use steadyframe_engine::core::{FrameTime, Span};

use super::Panel;
use super::canvas::{Changes, Painting};
use super::pointer::Touch;

pub const POINTS_PER_METRE: f32 = 1000.0;
/// In metres: the limits of a side, and the height at which content starts to scroll.
const SIDES: std::ops::RangeInclusive<f32> = 0.01..=4.0;
const AUTOMATIC_HEIGHT: f32 = 1.0;
/// The longest side of a panel's texture. More than a headset's pixels across the whole view would be wasted.
const MAX_PIXELS: f32 = 2048.0;
/// The longest side of an image on a panel. Every Vulkan, Metal and Direct3D 12 device has it.
const MAX_IMAGE_PIXELS: usize = 4096;
/// Pulling a trigger turns the ray by about a degree, which is this many points at 1.2 m. A longer move is a drag.
const CLICK_DISTANCE: f32 = 20.0;
/// Where a pointer is released so that it clicks nothing.
const FAR_AWAY: Pos2 = pos2(-1e4, -1e4);

pub struct Interface {
    context: egui::Context,
    /// What was last painted, to tell whether the texture has to be painted again.
    shapes: Vec<ClippedShape>,
    painted_at: Span,
    pixels_per_point: f32,
    width: f32,
    /// The size of all that is painted, in points. An open menu can reach below the panel.
    extent: Vec2,
    /// The pointer in the last pass.
    touch: Option<Touch>,
    /// The number of the press for which egui's button is down.
    press: Option<u64>,
}

impl Interface {
    pub fn new() -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        context.all_styles_mut(style_for_hands);
        context.options_mut(|options| {
            // The content is an `FnOnce`.
            options.max_passes = NonZeroUsize::MIN;
            options.input_options.max_click_dist = CLICK_DISTANCE;
            options.input_options.max_click_duration = f64::INFINITY;
        });
        Self {
            context,
            shapes: Vec::new(),
            painted_at: Span::ZERO,
            pixels_per_point: 0.0,
            width: 0.0,
            extent: Vec2::ZERO,
            touch: None,
            press: None,
        }
    }

    /// From egui's points, in which +Y is down, to the space of the panel's place.
    pub fn place_from_points(&self) -> Affine3A {
        Affine3A::from_scale(Vec3::new(1.0, -1.0, 1.0) / POINTS_PER_METRE)
            * Affine3A::from_translation(Vec3::NEG_X * self.width / 2.0)
    }

    pub fn extent(&self) -> glam::Vec2 {
        glam::Vec2::new(self.extent.x, self.extent.y)
    }

    pub fn rect(&self) -> Rect {
        Rect::from_min_size(Pos2::ZERO, self.extent)
    }

    pub fn run<R>(
        &mut self,
        panel: &Panel<'_>,
        touch: Option<Touch>,
        time: FrameTime,
        content: impl FnOnce(&mut Ui) -> R,
    ) -> (R, Changes) {
        let points = |metres: f32| (metres.max(*SIDES.start()).min(*SIDES.end()) * POINTS_PER_METRE).round();
        let size = vec2(points(panel.width), points(panel.height.unwrap_or(AUTOMATIC_HEIGHT)));
        let pixels_per_point = panel.pixels_per_point.max(0.25).min(MAX_PIXELS / size.max_elem());
        let is_due = touch.or(self.touch).is_some() || time.game_time - self.painted_at >= panel.interval;
        let mut input = egui::RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, size)),
            max_texture_side: Some(MAX_IMAGE_PIXELS),
            time: Some(time.game_time.as_secs_f64()),
            events: self.events(touch),
            ..Default::default()
        };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(pixels_per_point);

        let (mut content, mut value) = (Some(content), None);
        let output = self.context.run_ui(input, |ui| {
            value = content.take().map(|content| frame(ui, panel.height.is_none(), content));
        });
        // A new atlas or a new resolution makes the old triangles wrong.
        let is_invalid = !output.textures_delta.is_empty() || output.pixels_per_point != self.pixels_per_point;
        let painting = (is_invalid || (is_due && output.shapes != self.shapes)).then(|| {
            (self.shapes, self.pixels_per_point) = (output.shapes, output.pixels_per_point);
            (self.width, self.painted_at) = (size.x, time.game_time);
            self.tessellate(size)
        });
        (value.expect("egui runs exactly one pass"), Changes { painting, images: output.textures_delta })
    }

    /// Each text that is in view, with its middle.
    pub fn texts(&self) -> Vec<(&str, Pos2)> {
        let mut texts = Vec::new();
        for ClippedShape { clip_rect, shape, transform_after_tessellation } in &self.shapes {
            let mut shapes = vec![shape];
            while let Some(shape) = shapes.pop() {
                match shape {
                    Shape::Vec(inner) => shapes.extend(inner.iter().rev()),
                    Shape::Text(text) => {
                        let middle = *transform_after_tessellation * (text.pos + text.galley.rect.center().to_vec2());
                        texts.extend(clip_rect.contains(middle).then_some((text.galley.text(), middle)));
                    }
                    _ => {}
                }
            }
        }
        texts
    }

    fn tessellate(&mut self, size: Vec2) -> Painting {
        let primitives = self.context.tessellate(self.shapes.clone(), self.pixels_per_point);
        let meshes = primitives.into_iter().filter_map(|clipped| match clipped.primitive {
            Primitive::Mesh(mesh) => Some((clipped.clip_rect, mesh)),
            _ => None,
        });
        let meshes: Vec<_> = meshes.collect();
        let bottoms = meshes.iter().map(|(clip, mesh)| mesh.calc_bounds().bottom().min(clip.bottom()));
        let used = vec2(size.x, bottoms.fold(0.0, f32::max).min(size.y));
        let pixels = (used * self.pixels_per_point).round().max(Vec2::splat(1.0));
        self.extent = pixels / self.pixels_per_point;
        Painting::new(meshes, pixels, self.pixels_per_point)
    }

    fn events(&mut self, touch: Option<Touch>) -> Vec<Event> {
        let (modifiers, mut events) = (Modifiers::NONE, Vec::new());
        let button =
            |pos, pressed| Event::PointerButton { pos, button: egui::PointerButton::Primary, pressed, modifiers };
        if self.shapes.is_empty() {
            // Once egui has seen a touch screen, a drag scrolls and no longer selects text.
            let (device_id, id) = (egui::TouchDeviceId(0), egui::TouchId(0));
            events.push(Event::Touch { device_id, id, phase: TouchPhase::Cancel, pos: FAR_AWAY, force: None });
        }
        let last = std::mem::replace(&mut self.touch, touch);
        let continues = |press: &u64| touch.is_some_and(|touch| touch.continues(*press));
        // A press that was not seen to end, as when tracking is lost, neither clicks nor moves what it has dragged.
        if self.press.take_if(|press| !continues(press)).is_some() {
            self.context.stop_dragging();
            events.extend([Event::PointerMoved(FAR_AWAY), button(FAR_AWAY, false)]);
        }
        let Some(Touch { point, press, scroll, .. }) = touch else {
            events.extend(last.map(|_| Event::PointerGone));
            return events;
        };
        events.push(Event::PointerMoved(point));
        // egui would take the jump from one hand to the other for a drag, so a press after a jump waits for a frame.
        let waiting = last.and_then(|last| last.press).filter(continues);
        let has_jumped = last.is_some_and(|last| last.point.distance(point) > CLICK_DISTANCE);
        if let Some(number) = waiting.or(press.filter(|_| !has_jumped)).filter(|_| self.press.is_none()) {
            self.press = Some(number);
            events.push(button(point, true));
        }
        if self.press.take_if(|_| press.is_none()).is_some() {
            events.push(button(point, false));
        }
        if scroll != Vec2::ZERO {
            let (unit, source) = (egui::MouseWheelUnit::Point, egui::MouseWheelSource::Unknown);
            events.push(Event::MouseWheel { unit, delta: scroll, phase: TouchPhase::Move, source, modifiers });
        }
        events
    }
}

/// The background, with the content in a scroll area.
fn frame<R>(ui: &mut Ui, shrinks: bool, content: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = egui::Frame::new().fill(ui.visuals().panel_fill).corner_radius(10).inner_margin(11);
    let frame = frame.stroke((1.0, egui::Color32::from_gray(90)));
    frame.show(ui, |ui| egui::ScrollArea::vertical().auto_shrink([false, shrinks]).show(ui, content).inner).inner
}

/// Text that is a degree high at arm's length, and widgets that are wider than a fingertip.
fn style_for_hands(style: &mut egui::Style) {
    let sizes = [
        (TextStyle::Small, 13.0),
        (TextStyle::Body, 18.0),
        (TextStyle::Button, 18.0),
        (TextStyle::Monospace, 16.0),
        (TextStyle::Heading, 26.0),
    ];
    for (kind, size) in sizes {
        style.text_styles.entry(kind).and_modify(|font| font.size = size);
    }
    let spacing = &mut style.spacing;
    (spacing.item_spacing, spacing.button_padding) = (vec2(10.0, 8.0), vec2(12.0, 5.0));
    (spacing.interact_size, spacing.slider_width) = (vec2(48.0, 30.0), 120.0);
    (spacing.icon_width, spacing.icon_width_inner) = (22.0, 12.0);
    spacing.scroll = egui::style::ScrollStyle { bar_width: 14.0, ..egui::style::ScrollStyle::solid() };
    style.interaction.selectable_labels = false;
    // A headset's lenses lower the contrast of egui's grey.
    let widgets = &mut style.visuals.widgets;
    for widget in [&mut widgets.noninteractive, &mut widgets.inactive] {
        widget.fg_stroke.color = egui::Color32::from_gray(220);
    }
}
