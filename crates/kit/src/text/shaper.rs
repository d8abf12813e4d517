//! Shaping, bidi, line breaking and alignment, by parley.

use glam::Vec2;
use parley::{Alignment, FontFeatures, LayoutContext, OverflowWrap, PositionedLayoutItem, StyleProperty};
use skrifa::instance::NormalizedCoord;

use super::outlines::{Glyph, Outlines};
use super::{Align, Font};

/// The size that parley is given. Any would do, but its tolerances are made for pixels.
const UNITS_PER_EM: f32 = 64.0;

/// All but the text that a layout depends on.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub font: &'a Font,
    /// In ems.
    pub wrap: Option<f32>,
    pub align: Align,
}

/// Glyphs in a box, in ems. The origin is the top left corner, and +Y is up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub glyphs: Vec<(Vec2, Glyph)>,
    pub size: Vec2,
}

#[derive(Default)]
pub struct Shaper {
    context: LayoutContext<()>,
    scratch: parley::Layout<()>,
}

impl Shaper {
    pub fn shape(&mut self, text: &str, style: Style<'_>, outlines: &mut Outlines) -> Layout {
        // Fonts have no glyph for a tab or a byte order mark, and would show a box.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\t', "    ");
        style.font.with_context(|fonts, family| {
            let mut builder = self.context.ranged_builder(fonts, &text, 1.0, false);
            builder.push_default(StyleProperty::FontFamily(family));
            builder.push_default(StyleProperty::FontSize(UNITS_PER_EM));
            // Tabular figures keep a changing number from shaking the text around it.
            builder.push_default(StyleProperty::FontFeatures(FontFeatures::from("'tnum'")));
            builder.push_default(StyleProperty::OverflowWrap(OverflowWrap::BreakWord));
            builder.build_into(&mut self.scratch, &text);
        });
        let alignment = match style.align {
            Align::Left => Alignment::Left,
            Align::Center => Alignment::Center,
            Align::Right => Alignment::Right,
            Align::Start => Alignment::Start,
            Align::Justify => Alignment::Justify,
        };
        self.scratch.set_alignment(alignment, Default::default());
        self.scratch.break_all_lines(style.wrap.map(|ems| ems * UNITS_PER_EM));

        let mut glyphs = Vec::with_capacity(text.len());
        for item in self.scratch.lines().flat_map(|line| line.items()) {
            let PositionedLayoutItem::GlyphRun(run) = item else { continue };
            let coordinates: Vec<_> =
                run.run().normalized_coords().iter().map(|value| NormalizedCoord::from_bits(value.to_bits())).collect();
            glyphs.extend(run.positioned_glyphs().filter_map(|glyph| {
                let outline = outlines.glyph(run.run().font(), &coordinates, glyph.id)?;
                Some((Vec2::new(glyph.x, -glyph.y) / UNITS_PER_EM, outline))
            }));
        }
        let width = style.wrap.unwrap_or(self.scratch.width() / UNITS_PER_EM);
        Layout { glyphs, size: Vec2::new(width, self.scratch.height() / UNITS_PER_EM) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Bench(Shaper, Outlines, Font);

    impl Bench {
        fn new(font: Font) -> Self {
            Self(Shaper::default(), Outlines::default(), font)
        }

        fn shape(&mut self, text: &str, wrap: Option<f32>, align: Align) -> Layout {
            self.0.shape(text, Style { font: &self.2, wrap, align }, &mut self.1)
        }

        fn left_to_right(&mut self, text: &str) -> Vec<Glyph> {
            let mut glyphs = self.shape(text, None, Align::Left).glyphs;
            glyphs.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
            glyphs.into_iter().map(|(_, glyph)| glyph).collect()
        }
    }

    fn lines(layout: &Layout) -> Vec<usize> {
        layout.glyphs.chunk_by(|a, b| a.0.y == b.0.y).map(<[_]>::len).collect()
    }

    #[test]
    fn lines_break_between_words_between_ideographs_and_inside_a_word_that_is_too_long() {
        // Each glyph of it is 0.6 em wide, and so is the box that stands in for an ideograph.
        let mut bench = Bench::new(Font::monospace());
        let mut wrapped = |text| lines(&bench.shape(text, Some(3.1), Align::Left));
        assert_eq!(wrapped("one two three"), [3, 3, 5]);
        assert_eq!(wrapped("abcdefg"), [5, 2]);
        assert_eq!(wrapped("\u{feff}a\r\nb\tc"), [1, 1, 1]);
        // No line may begin with the full stop.
        assert_eq!(wrapped("日本語の文。字"), [4, 3]);
    }

    #[test]
    fn a_short_line_is_aligned_within_the_longest_or_within_the_wrap() {
        let mut bench = Bench::new(Font::monospace());
        let advance = bench.shape("a", None, Align::Left).size.x;
        let mut start = |wrap, align| (bench.shape("a\nabc", wrap, align).glyphs[0].0.x / advance).round();
        assert_eq!([Align::Left, Align::Center, Align::Right].map(|align| start(None, align)), [0.0, 1.0, 2.0]);
        assert_eq!(start(Some(advance * 9.0), Align::Right), 8.0);
    }

    #[test]
    fn right_to_left_runs_are_reversed() {
        let mut bench = Bench::new(Font::sans());
        assert_eq!(bench.left_to_right("a\u{202e}bcd\u{202c}e"), bench.left_to_right("adcbe"));
    }

    #[test]
    fn a_character_that_the_font_lacks_comes_from_a_fallback() {
        let mut bench = Bench::new(Font::sans());
        let (arrow, missing) = (bench.left_to_right("⇧"), bench.left_to_right("日"));
        bench.2 = Font::monospace();
        assert!(arrow != missing && arrow == bench.left_to_right("⇧"));
    }
}
