//! Text in the world, in immediate mode: shaped by parley, and drawn from its outlines.

mod cache;
mod font;
mod label;
mod numbers;
mod outlines;
mod pass;
mod shaper;

use std::fmt::Display;

use glam::{Affine3A, Vec2, Vec3};
use steadyframe_engine::core::FrameTime;
use steadyframe_engine::{App, Extension, LateInput, Result};

use self::cache::Cache;
pub use self::font::{Font, FontError};
pub use self::label::{Align, Label};
use self::outlines::Outlines;
use self::pass::{DrawList, Instance, Record, TextPass};
use self::shaper::Style;
use crate::Place;
use crate::upload::{Shared, rows};

/// The margin of a label's background, in ems.
const PADDING: Vec2 = Vec2::new(0.4, 0.2);
/// A frame leaves out its farthest labels beyond this many glyphs. No GPU draws more in time, and buffers have a limit.
const MAX_GLYPHS: usize = 1 << 20;

/// Text in the world.
pub trait Text {
    /// Shows `text` at `place` in this frame, or in the next if it is called between frames.
    ///
    /// ```
    /// # use steadyframe_engine::prelude::*;
    /// # use steadyframe_kit::Text;
    /// # let mut app = App::new("Clock");
    /// app.on_update(|app, time| {
    ///     app.text(Vec3::new(0.0, 0.0, -1.0), format_args!("{:.2} s", time.game_time.as_secs_f32())).size(0.1);
    ///     Ok(())
    /// });
    /// ```
    fn text(&mut self, place: impl Into<Place>, text: impl Display) -> &mut Label;

    /// The last frame's labels, in the order of their calls. It needs no GPU.
    fn texts(&self) -> &[Label];

    /// Compiles the shaders now, or before the first frame. Without it, the first frame that has text waits for them.
    fn preload_text(&mut self);
}

impl Text for App {
    fn text(&mut self, place: impl Into<Place>, text: impl Display) -> &mut Label {
        let Labels { pending, buffers, .. } = labels(self);
        pending.push_mut(Label::new(place.into(), text, buffers.pop().unwrap_or_default()))
    }

    fn texts(&self) -> &[Label] {
        self.resources.get::<Labels>().map_or(&[], |labels| &labels.shown)
    }

    fn preload_text(&mut self) {
        labels(self);
    }
}

#[derive(Default)]
struct Labels {
    pending: Vec<Label>,
    shown: Vec<Label>,
    /// The strings of the frame before, for new labels to use.
    buffers: Vec<String>,
}

fn labels(app: &mut App) -> &mut Labels {
    app.resource_or_else(|app| {
        let list = Shared::<DrawList>::default();
        *list.lock() = DrawList::warm_up();
        app.add_pass(TextPass::new(list.clone()));
        app.add_extension(Typesetter { list, ..Typesetter::default() });
        Labels::default()
    })
}

/// Turns each frame's labels into the pass's list.
#[derive(Default)]
struct Typesetter {
    list: Shared<DrawList>,
    cache: Cache,
    /// Each label that is to be drawn, by its index, with its place in the world.
    located: Vec<(usize, Affine3A)>,
    /// The records that the latch can move, each with its transform within its place.
    attached: Vec<(usize, Place, Affine3A)>,
}

impl Extension for Typesetter {
    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        let Labels { pending, shown, buffers } = labels(app);
        buffers.clear();
        buffers.extend(shown.drain(..).map(|label| label.text));
        std::mem::swap(pending, shown);
        if app.gpu().is_some() {
            self.typeset(app);
        }
        Ok(())
    }

    fn late(&mut self, late: &mut LateInput<'_>) {
        let mut list = self.list.lock();
        for &(record, place, local) in &self.attached {
            if let Some(world) = place.locate(late.scene(), late.input) {
                list.records[record].world = rows(world * local);
            }
        }
    }
}

impl Typesetter {
    fn typeset(&mut self, app: &App) {
        let (labels, head, sans) = (app.texts(), app.input.head().translation, Font::sans());
        let locate = |(index, label): (usize, &Label)| Some((index, label.place.locate(&app.scene, &app.input)?));
        self.located.clear();
        self.located.extend(labels.iter().enumerate().filter(|(_, label)| label.size.is_normal()).filter_map(locate));
        // Nearest first. The bits of a float that is not negative are in the order of its value.
        self.located.reverse();
        self.located.sort_by_cached_key(|(_, world)| head.distance_squared(world.translation.into()).to_bits());

        let list = &mut *self.list.lock();
        list.begin_frame(self.cache.begin_frame());
        self.attached.clear();
        for &(index, world) in &self.located {
            let label = &labels[index];
            let wrap = label.wrap.map(|metres| (metres / label.size).abs()).filter(|ems| ems.is_finite());
            let style = Style { font: label.font.as_ref().unwrap_or(&sans), wrap, align: label.align };
            let layout = self.cache.layout(&label.text, style);
            if list.instances.len() + layout.glyphs.len() >= MAX_GLYPHS {
                break;
            }
            let mut add_record = |color, origin: Vec2, scale: Vec2| {
                let local = Affine3A::from_translation(origin.extend(0.0) * label.size)
                    * Affine3A::from_scale(Vec3::from((scale, 1.0)) * label.size);
                if label.place.is_attached() {
                    self.attached.push((list.records.len(), label.place, local));
                }
                list.records.push(Record { world: rows(world * local), color });
                list.records.len() as u32 - 1
            };
            let top_left = layout.size * label.anchor * Vec2::new(-1.0, 1.0);
            let record = add_record(label.color.into(), top_left, Vec2::ONE);
            let instance = |&(position, glyph): &(Vec2, _)| Instance { position: position.into(), glyph, record };
            list.instances.extend(layout.glyphs.iter().map(instance));
            if label.background.w > 0.0 {
                let bottom_left = top_left - Vec2::Y * layout.size.y - PADDING;
                let record = add_record(label.background.into(), bottom_left, layout.size + 2.0 * PADDING);
                list.instances.push(Instance { position: [0.0; 2], glyph: Outlines::SQUARE, record });
            }
        }
        // They blend, so they are drawn from back to front.
        list.instances.reverse();
        list.outlines.extend_from_slice(&self.cache.outlines.words[list.outlines.len()..]);
    }
}
