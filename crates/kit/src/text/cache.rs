//! Keeps layouts and outlines from frame to frame, within a budget.

use std::collections::HashMap;

use super::numbers::Template;
use super::outlines::Outlines;
use super::shaper::{Layout, Shaper, Style};

/// About 4,000 short labels. More would only make each sweep longer.
const LAYOUT_BYTES: usize = 1 << 20;
/// About 4,000 ideographs, which is more than a reader meets in daily use.
const OUTLINE_BYTES: usize = 16 << 20;
/// What an entry costs beyond its key and its glyphs.
const ENTRY_BYTES: usize = 128;

/// Values by key, of which those that the last frame did not use are dropped when there are too many.
#[derive(Default)]
struct Recent<T> {
    slots: HashMap<Box<[u8]>, usize>,
    entries: Vec<Entry<T>>,
    bytes: usize,
    bytes_after_sweep: usize,
    frame: u64,
}

struct Entry<T> {
    value: T,
    used: u64,
}

impl<T> Recent<T> {
    fn get_or(&mut self, key: &[u8], make: impl FnOnce() -> T) -> &mut T {
        let slot = self.slots.get(key).copied().unwrap_or_else(|| {
            self.bytes += cost(key);
            self.slots.insert(key.into(), self.entries.len());
            self.entries.push(Entry { value: make(), used: 0 });
            self.entries.len() - 1
        });
        self.entries[slot].used = self.frame;
        &mut self.entries[slot].value
    }

    fn begin_frame(&mut self) {
        // With the doubling, a frame that needs more than the budget is not swept again and again.
        if self.bytes > LAYOUT_BYTES.max(2 * self.bytes_after_sweep) {
            let mut old: Vec<_> = self.entries.drain(..).map(Some).collect();
            self.slots.retain(|_, slot| {
                let kept = old[std::mem::replace(slot, self.entries.len())].take_if(|entry| entry.used == self.frame);
                kept.map(|entry| self.entries.push(entry)).is_some()
            });
            self.bytes = self.slots.keys().map(|key| cost(key)).sum();
            self.bytes_after_sweep = self.bytes;
        }
        self.frame += 1;
    }
}

/// A layout has about one glyph of 12 bytes for each byte of its text.
fn cost(key: &[u8]) -> usize {
    ENTRY_BYTES + 13 * key.len()
}

#[derive(Default)]
pub struct Cache {
    pub outlines: Outlines,
    shaper: Shaper,
    layouts: Recent<Layout>,
    /// `None` until a second text fits, so that a text which never changes is shaped only once.
    templates: Recent<Option<Template>>,
    /// What the outlines of one frame took, after they were last dropped.
    outline_bytes_needed: Option<usize>,
    key: Vec<u8>,
    template_key: Vec<u8>,
}

impl Cache {
    /// Says whether the outlines have started again from nothing.
    pub fn begin_frame(&mut self) -> bool {
        let bytes = self.outlines.bytes();
        let is_full = bytes > OUTLINE_BYTES.max(2 * *self.outline_bytes_needed.get_or_insert(bytes));
        if is_full {
            *self = Self::default();
        }
        self.layouts.begin_frame();
        self.templates.begin_frame();
        is_full
    }

    pub fn layout(&mut self, text: &str, style: Style<'_>) -> &Layout {
        let Self { outlines, shaper, layouts, templates, key, template_key, .. } = self;
        key.clear();
        key.extend(style.font.id().to_le_bytes());
        key.extend(style.wrap.unwrap_or(-1.0).to_le_bytes());
        key.push(style.align as u8);
        let mut template = None;
        if text.bytes().any(|byte| byte.is_ascii_digit()) {
            template_key.clone_from(key);
            template_key.extend(text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }));
            template = Some(templates.get_or(template_key, || None));
        }
        if let Some(Some(proven)) = template.take_if(|known| known.as_ref().is_some_and(Template::is_proven)) {
            return proven.fill(text);
        }
        key.extend(text.as_bytes());
        layouts.get_or(key, || {
            match template {
                Some(Some(template)) => template.probe(text, |probe| shaper.shape(probe, style, outlines)),
                Some(first) => *first = Some(Template::default()),
                None => {}
            }
            shaper.shape(text, style, outlines)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{Align, Font};

    #[test]
    fn a_counter_stops_being_shaped_and_still_has_the_layout_that_shaping_gives() {
        for font in [Font::sans(), Font::monospace()] {
            let (mut cache, style) = (Cache::default(), Style { font: &font, wrap: Some(6.0), align: Align::Center });
            for number in (1000..10_000).step_by(37) {
                let text = format!("Lap {number}: {:.1} m/s", f64::from(number) / 1001.0 % 9.0);
                let cached = cache.layout(&text, style).clone();
                assert_eq!(cached, cache.shaper.shape(&text, style, &mut cache.outlines), "{text}");
            }
            assert_eq!(cache.layouts.entries.len(), 101, "{font:?}");
        }
    }

    #[test]
    fn the_cache_stays_within_its_budget_and_keeps_what_each_frame_uses() {
        let (mut recent, mut made) = (Recent::default(), 0);
        for frame in 0..1000u32 {
            recent.begin_frame();
            assert_eq!(*recent.get_or(b"steady", || frame), 0);
            for index in 0..50 {
                made += 1;
                assert_eq!(*recent.get_or(format!("{frame} {index}").as_bytes(), || made), made);
            }
            assert!(recent.entries.len() * ENTRY_BYTES < LAYOUT_BYTES);
        }
    }
}
