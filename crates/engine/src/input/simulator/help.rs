//! The simulator's keys, in a corner of the window. They use a bitmap font, so that they need no optional feature.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use steadyframe_gpu::{QueueGuard, TimedFrame};
use steadyframe_render::{Access, EffectPipeline, Pass, PassContext};

use crate::PassBuffer;

const KEYS: [&str; 9] = [
    "W A S D     walk (Q E: down, up)   right drag  look",
    "mouse       move the hand          wheel       reach",
    "left click  trigger or pinch       G           grip or fist",
    "Space       throw (hold: harder)   R + mouse   turn the wrist",
    "arrows      right stick            I J K L     left stick",
    "1 2 3       A, B, stick click      M           menu button",
    "Tab         other hand             H           bare hands",
    "F1          simulator off          F2          system menu",
    "F3          hide these keys        Home        start again",
];
const SIZE: RasterHeight = RasterHeight::Size16;
const LETTER: [usize; 2] = [get_raster_width(FontWeight::Regular, SIZE), SIZE.val()];
/// In pixels, with room for 62 letters and a margin of one. The width is a whole number of 32-bit words.
const WIDTH: usize = 64 * LETTER[0];
const HEIGHT: usize = (KEYS.len() + 1) * LETTER[1];

/// The pass's switch, once there is a pass.
#[derive(Default)]
pub struct Help(Option<Arc<AtomicBool>>);

impl Help {
    /// Shows or hides the keys. The first time that they are shown, it gives the pass to add.
    pub fn show(&mut self, is_shown: bool) -> Option<impl Pass + use<>> {
        let pass = (is_shown && self.0.is_none()).then(|| {
            let wgsl = format!("const SIZE = vec2u({WIDTH}, {HEIGHT});{}", include_str!("help.wgsl"));
            let (pipeline, coverage) =
                (EffectPipeline::new(wgsl).named("help.wgsl"), PassBuffer::storage(WIDTH * HEIGHT));
            HelpPass { is_shown: self.0.insert(Arc::default()).clone(), pipeline, coverage }
        });
        self.0.iter().for_each(|switch| switch.store(is_shown, Ordering::Relaxed));
        pass
    }
}

struct HelpPass {
    is_shown: Arc<AtomicBool>,
    pipeline: EffectPipeline,
    coverage: PassBuffer,
}

impl Pass for HelpPass {
    fn name(&self) -> &'static str {
        "simulator_keys"
    }

    /// Over the app's own effects.
    fn order(&self) -> i32 {
        i32::MAX
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.pipeline.prepare(context, Some(self.coverage.prepare(context.gpu)));
        self.is_shown.load(Ordering::Relaxed).then_some(Access::Target)
    }

    fn encode(&mut self, context: &PassContext<'_>, encoder: &mut wgpu::CommandEncoder, timed: &mut TimedFrame) {
        self.pipeline.draw(self.name(), context, encoder, timed, self.coverage.group());
    }

    fn write(&mut self, queue: &QueueGuard<'_>) {
        if !self.coverage.is_written() {
            self.coverage.write(queue, &coverage());
        }
    }
}

/// A byte for each pixel, by rows from the top.
fn coverage() -> Vec<u8> {
    let mut pixels = vec![0; WIDTH * HEIGHT];
    for (line, text) in KEYS.iter().enumerate() {
        for (column, letter) in text.chars().enumerate() {
            let corner = (line * LETTER[1] + LETTER[1] / 2) * WIDTH + (column + 1) * LETTER[0];
            let glyph = get_raster(letter, FontWeight::Regular, SIZE);
            for (y, row) in glyph.iter().flat_map(|glyph| glyph.rows()).enumerate() {
                pixels[corner + y * WIDTH..][..row.len()].copy_from_slice(row);
            }
        }
    }
    pixels
}
