//! One piece of text, and how it looks.

use std::fmt::{Display, Write};

use glam::{Vec2, Vec4};

use super::Font;
use crate::Place;

/// A label's text ends after so many bytes, which is about 30 pages. Shaping more would stall a frame for seconds.
const MAX_BYTES: usize = 100_000;

/// Text for one frame, from [`app.text`](super::Text::text). Chain its methods to change how it looks.
#[derive(Clone, Debug)]
pub struct Label {
    pub(super) text: String,
    pub(super) place: Place,
    pub(super) size: f32,
    pub(super) color: Vec4,
    pub(super) background: Vec4,
    pub(super) wrap: Option<f32>,
    pub(super) align: Align,
    pub(super) anchor: Vec2,
    pub(super) font: Option<Font>,
}

/// How a label's lines lie within its box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Align {
    /// At the left edge.
    Left,
    /// In the middle.
    #[default]
    Center,
    /// At the right edge.
    Right,
    /// At the left edge, or at the right one if the text begins in a right-to-left script.
    Start,
    /// Wrapped lines are stretched to both edges.
    Justify,
}

impl Label {
    /// `buffer` is an old label's, to save an allocation.
    pub(super) fn new(place: Place, text: impl Display, mut buffer: String) -> Self {
        buffer.clear();
        // Writing to a string fails only if `text`'s own `fmt` does. What it wrote until then is shown.
        write!(buffer, "{text}").ok();
        if buffer.len() > MAX_BYTES {
            buffer.truncate(buffer.floor_char_boundary(MAX_BYTES));
            buffer.push('…');
            buffer.shrink_to_fit();
        }
        Self {
            text: buffer,
            place,
            size: 0.05,
            color: Vec4::ONE,
            background: Vec4::ZERO,
            wrap: None,
            align: Align::default(),
            anchor: Vec2::splat(0.5),
            font: None,
        }
    }

    /// What it says.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it is.
    pub fn place(&self) -> Place {
        self.place
    }

    /// The font's size (its em) in metres. The default is 0.05.
    pub fn size(&mut self, metres: f32) -> &mut Self {
        self.size = metres;
        self
    }

    /// Linear red, green, blue and alpha. The default is white. Text is neither lit nor tone mapped.
    pub fn color(&mut self, color: impl Into<Vec4>) -> &mut Self {
        self.color = color.into();
        self
    }

    /// Puts a rectangle of this colour behind it.
    pub fn background(&mut self, color: impl Into<Vec4>) -> &mut Self {
        self.background = color.into();
        self
    }

    /// Makes its box so many metres wide, and breaks lines to fit. Without it, lines end only at line breaks.
    pub fn wrap(&mut self, metres: f32) -> &mut Self {
        self.wrap = Some(metres);
        self
    }

    /// How its lines lie within its box. The default is centred.
    pub fn align(&mut self, align: Align) -> &mut Self {
        self.align = align;
        self
    }

    /// The point of its box that is at its place, from (0, 0) at the top left to (1, 1). The default is the middle.
    pub fn anchor(&mut self, anchor: impl Into<Vec2>) -> &mut Self {
        self.anchor = anchor.into();
        self
    }

    /// The default is [`Font::sans`].
    pub fn font(&mut self, font: &Font) -> &mut Self {
        self.font = Some(font.clone());
        self
    }
}
