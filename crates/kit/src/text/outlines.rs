//! Glyph outlines as monotonic quadratic curves, sorted into horizontal bands for `text.wgsl`.
//!
//! A glyph is a run of 16-byte words:
//!
//! | Words | Hold |
//! |---|---|
//! | 1 | Its bounds in ems, as floats: left, bottom, width, height |
//! | 1 for each band | The band's first curve, the end of its curves, and the count of bands |
//! | 1 for each curve in each band | Three points, each as two 16-bit fractions of the bounds |

use std::collections::HashMap;

use kurbo::{BezPath, ParamCurve, ParamCurveExtrema, PathSeg, Point, QuadBez, Rect, Shape};
use skrifa::instance::{NormalizedCoord, Size};
use skrifa::outline::OutlinePen;
use skrifa::raw::TableProvider;
use skrifa::{FontRef, GlyphId, MetadataProvider};

/// How far a quadratic may stray from the cubic that it replaces, in ems: half a pixel in a glyph of 2,500 pixels.
const TOLERANCE: f64 = 2e-4;
/// A pixel visits the curves of its own band only. More bands cost memory, and slow glyphs that are a few pixels high.
const CURVES_PER_BAND: usize = 4;
const MAX_BANDS: usize = 16;
/// Ornate glyphs have a few thousand curves. A pixel that had to visit many more could hang the GPU.
const MAX_CURVES: usize = 8192;

/// The index of a glyph's first word.
pub type Glyph = u32;
type Word = [u32; 4];
type Curve = [[u16; 2]; 3];

/// The glyphs that have been used, in the form in which they are uploaded. It only grows.
pub struct Outlines {
    pub words: Vec<Word>,
    /// By the font file, the face in it and the glyph's ID. A space has no outline.
    known: HashMap<(u64, u32, u32), Option<Glyph>>,
}

impl Outlines {
    /// A filled square from (0, 0) to (1, 1), for backgrounds.
    pub const SQUARE: Glyph = 0;

    /// A font is always set with the same `coordinates`, so they need not be in the key.
    pub fn glyph(&mut self, font: &parley::FontData, coordinates: &[NormalizedCoord], id: u32) -> Option<Glyph> {
        *self.known.entry((font.data.id(), font.index, id)).or_insert_with(|| {
            let face = FontRef::from_index(font.data.data(), font.index).ok()?;
            let scale = f64::from(face.head().ok()?.units_per_em().max(1)).recip();
            let mut pen = Pen { path: BezPath::new(), scale };
            face.outline_glyphs().get(GlyphId::new(id))?.draw((Size::unscaled(), coordinates), &mut pen).ok()?;
            append(&mut self.words, &pen.path)
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + self.known.len() * size_of::<((u64, u32, u32), Option<Glyph>)>()
    }
}

impl Default for Outlines {
    fn default() -> Self {
        let mut words = Vec::new();
        append(&mut words, &Rect::new(0.0, 0.0, 1.0, 1.0).to_path(TOLERANCE));
        Self { words, known: HashMap::new() }
    }
}

fn append(words: &mut Vec<Word>, path: &BezPath) -> Option<Glyph> {
    let bounds = Some(path.bounding_box()).filter(|bounds| bounds.area().is_normal())?;
    let mut curves: Vec<_> = monotonic_quadratics(path).map(|curve| quantise(curve, bounds)).take(MAX_CURVES).collect();
    if curves.len() == MAX_CURVES {
        return None;
    }
    // A horizontal curve sweeps no area. The order lets a pixel stop at the first curve that is wholly to its left.
    curves.retain(|[start, _, end]| start[1] != end[1]);
    curves.sort_by_key(|[start, _, end]| std::cmp::Reverse(start[0].max(end[0])));

    let (glyph, bands) = (words.len(), (curves.len() / CURVES_PER_BAND).clamp(1, MAX_BANDS));
    words.push([bounds.x0, bounds.y0, bounds.width(), bounds.height()].map(|value| (value as f32).to_bits()));
    words.resize(glyph + 1 + bands, Word::default());
    for band in 0..bands {
        let [bottom, top] = [band, band + 1].map(|edge| edge * usize::from(u16::MAX));
        let crosses = |[start, _, end]: &&Curve| {
            usize::from(start[1].max(end[1])) * bands > bottom && usize::from(start[1].min(end[1])) * bands < top
        };
        let first = words.len();
        words.extend(curves.iter().filter(crosses).map(|curve| {
            let [start, control, end] = curve.map(|[x, y]| u32::from(x) | u32::from(y) << 16);
            [start, control, end, 0]
        }));
        words[glyph + 1 + band] = [first, words.len(), bands, 0].map(|value| value as u32);
    }
    Some(glyph as Glyph)
}

/// Each goes one way in x and one way in y.
fn monotonic_quadratics(path: &BezPath) -> impl Iterator<Item = QuadBez> {
    let quadratics = path.segments().flat_map(|segment| match segment {
        PathSeg::Line(line) => vec![QuadBez::new(line.p0, line.midpoint(), line.p1)],
        PathSeg::Quad(quadratic) => vec![quadratic],
        PathSeg::Cubic(cubic) => cubic.to_quads(TOLERANCE).map(|(_, _, quadratic)| quadratic).collect(),
    });
    quadratics.flat_map(|whole| whole.extrema_ranges().into_iter().map(move |range| whole.subsegment(range)))
}

fn quantise(curve: QuadBez, bounds: Rect) -> Curve {
    let [start, control, end] = [curve.p0, curve.p1, curve.p2].map(|Point { x, y }| {
        [(x - bounds.x0) / bounds.width(), (y - bounds.y0) / bounds.height()]
            .map(|share| (share * f64::from(u16::MAX)).round() as u16)
    });
    // Rounding must not undo the monotonicity.
    let control = [0, 1].map(|axis| control[axis].clamp(start[axis].min(end[axis]), start[axis].max(end[axis])));
    [start, control, end]
}

/// Collects an outline in ems.
struct Pen {
    path: BezPath,
    scale: f64,
}

impl Pen {
    fn point(&self, x: f32, y: f32) -> Point {
        Point::new(f64::from(x) * self.scale, f64::from(y) * self.scale)
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.point(x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.point(x, y));
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        self.path.quad_to(self.point(cx, cy), self.point(x, y));
    }

    fn curve_to(&mut self, cx0: f32, cy0: f32, cx1: f32, cy1: f32, x: f32, y: f32) {
        self.path.curve_to(self.point(cx0, cy0), self.point(cx1, cy1), self.point(x, y));
    }

    fn close(&mut self) {
        self.path.close_path();
    }
}
