//! One layout for all texts that differ only in their digits, so that a counter or a timer is not shaped in each frame.
//!
//! That is right only if the font neither kerns nor joins the digits, among themselves or with their neighbours. So the
//! template is first compared with real shaping on 100 probes, which put every pair of digits at every position.

use super::outlines::Glyph;
use super::shaper::Layout;

const PROBES: usize = 100;

/// A text with zeros for its digits.
#[derive(Default)]
pub struct Template {
    /// For the text that it was last filled with.
    layout: Layout,
    /// The indices of the digits' glyphs, in the order of the text.
    slots: Vec<usize>,
    digits: [Glyph; 10],
    passed: usize,
    has_failed: bool,
}

impl Template {
    pub fn is_proven(&self) -> bool {
        self.passed == PROBES
    }

    /// The layout of a text that fits the template.
    pub fn fill(&mut self, text: &str) -> &Layout {
        for (&slot, digit) in self.slots.iter().zip(text.bytes().filter(u8::is_ascii_digit)) {
            self.layout.glyphs[slot].1 = self.digits[usize::from(digit - b'0')];
        }
        &self.layout
    }

    /// Runs the next probe. One for each text that had to be shaped at most doubles the cost until it is proven.
    pub fn probe(&mut self, text: &str, shape: impl FnOnce(&str) -> Layout) {
        if self.has_failed {
            return;
        }
        let (step, first) = (self.passed / 10, self.passed % 10);
        let mut digits = (0..).map(|index| char::from(b'0' + ((first + index * step) % 10) as u8));
        let probe: String =
            text.chars().filter_map(|c| if c.is_ascii_digit() { digits.next() } else { Some(c) }).collect();
        let shaped = shape(&probe);
        if step == 0 {
            self.learn(first, &shaped);
        }
        self.has_failed = *self.fill(&probe) != shaped;
        self.passed += usize::from(!self.has_failed);
    }

    /// `shaped` has `digit` for every digit.
    fn learn(&mut self, digit: usize, shaped: &Layout) {
        if digit == 0 {
            self.layout = shaped.clone();
        } else if digit == 1 {
            let pairs = self.layout.glyphs.iter().zip(&shaped.glyphs).enumerate();
            self.slots = pairs.filter(|(_, (zero, one))| zero.1 != one.1).map(|(slot, _)| slot).collect();
            self.digits[0] = self.first_digit(&self.layout);
        }
        self.digits[digit] = self.first_digit(shaped);
    }

    fn first_digit(&self, layout: &Layout) -> Glyph {
        self.slots.first().and_then(|&slot| layout.glyphs.get(slot)).map_or(0, |&(_, glyph)| glyph)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;

    /// A font whose glyphs are one em wide, but for a kerned pair.
    fn shape(text: &str, kerned: &str) -> Layout {
        let x = |index: usize| index as f32 - 0.1 * text[..=index].matches(kerned).count() as f32;
        let glyphs = text.bytes().enumerate().map(|(index, byte)| (Vec2::new(x(index), 0.0), byte.into())).collect();
        Layout { glyphs, size: Vec2::ONE }
    }

    #[test]
    fn a_template_is_proven_unless_a_digit_is_kerned_with_another_or_with_its_neighbour() {
        for (kerned, is_proven) in [("AV", true), ("74", false), ("7.", false), ("V1", false)] {
            let mut template = Template::default();
            (0..PROBES).for_each(|_| template.probe("AV12.3", |text| shape(text, kerned)));
            assert_eq!(template.is_proven(), is_proven, "{kerned}");
            assert!(!is_proven || *template.fill("AV90.7") == shape("AV90.7", kerned));
        }
    }
}
