//! Where an eye's picture lies in the frame's textures.
//!
//! Unfoveated, it is one region. Foveated, it is two side by side: the whole field at half the resolution each way,
//! and an inset around the gaze, or else the eye's axis, at the full one.

use glam::{Quat, UVec2, Vec2, Vec3, Vec4};
use steadyframe_core::{Fov, View, scaled_size};

/// The tangent of 20°. Lenses blur beyond it, and eyes seldom turn further before the head follows.
const SHARP_TANGENT: f32 = 0.363_970_23;
/// Pixels outside that over which the inset fades into the rest. Fewer show as a seam; more only cost.
pub const FEATHER: f32 = 16.0;
/// Pixels inside the feather that the coarse region still draws, as its filters reach that far. With fewer, the
/// undrawn hole bleeds in.
const GUARD: f32 = 8.0;
/// Between the regions: a cell of the depth pyramid, and more than any filter's reach.
const GAP: u32 = 8;
/// The inset's full size is a multiple of this, so that a field that wobbles does not make new textures.
const SIZE_STEP: u32 = 16;
/// Above this share of the pixels, as in a narrow or tiny picture, a second region costs more than it saves.
const WORTHWHILE: f32 = 0.8;

/// The room that the regions have in the textures. It does not depend on the share of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// One eye's full size.
    size: [u32; 2],
    /// The inset's left edge in the textures, and its largest size.
    inset: Option<(u32, UVec2)>,
}

impl Layout {
    pub fn new(size: [u32; 2], views: &[View], foveates: bool) -> Self {
        let (whole, inset) = (halved(size), inset_size(size, views).map(|side| side.next_multiple_of(SIZE_STEP)));
        let area = |size: UVec2| size.as_vec2().element_product();
        let pays = foveates && area(whole) + area(inset) <= WORTHWHILE * area(size.into());
        Self { size, inset: pays.then(|| (whole.x.next_multiple_of(GAP) + GAP, inset)) }
    }

    /// The size of the textures.
    pub fn extent(self) -> [u32; 2] {
        self.inset.map_or(self.size, |(left, inset)| [left + inset.x, halved(self.size).y.max(inset.y)])
    }
}

/// The pixels of a `picture` that lie within the sharp angle of any view, with the feather.
fn inset_size(picture: [u32; 2], views: &[View]) -> UVec2 {
    let shares = views.iter().map(|view| 2.0 * SHARP_TANGENT / Tangents::of(view.fov).size.abs());
    let (share, picture) = (shares.fold(Vec2::ZERO, Vec2::max), UVec2::from(picture));
    // One pixel more, for the rounding of its place.
    (share * picture.as_vec2() + 2.0 * FEATHER + 1.0).ceil().as_uvec2().clamp(UVec2::ONE, picture.max(UVec2::ONE))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regions {
    /// The size of the textures.
    pub extent: [u32; 2],
    /// One eye's size at this frame's share of the pixels.
    pub picture: [u32; 2],
    /// Its left edge in the textures, and its size.
    inset: Option<(u32, UVec2)>,
    /// The inset's middle for each eye, on its plane z = -1.
    gaze: [Vec2; 2],
}

impl Regions {
    /// Views whose fields have narrowed get an inset that is too small, until there are textures for them.
    pub fn new(layout: Layout, pixels: f32, views: &[View]) -> Self {
        let picture = scaled_size(layout.size, pixels);
        let inset = layout.inset.map(|(left, largest)| (left, inset_size(picture, views).min(largest)));
        Self { extent: layout.extent(), picture, inset, gaze: Default::default() }
    }

    /// With the inset around `gaze`, a direction in the head's space.
    pub fn looking(mut self, gaze: Option<[f32; 3]>, views: &[View]) -> Self {
        let turn = |view: &View| Quat::from_array(view.pose.orientation);
        let Some((gaze, (left, right))) = gaze.zip(views.first().zip(views.last())) else { return self };
        // Displays may be canted, so the head looks between them.
        let in_world = turn(left).slerp(turn(right), 0.5) * Vec3::from(gaze);
        for (middle, view) in self.gaze.iter_mut().zip(views) {
            let in_eye = turn(view).inverse() * in_world;
            *middle =
                Some(in_eye.truncate() / -in_eye.z).filter(|at| in_eye.z < 0.0 && at.is_finite()).unwrap_or_default();
        }
        self
    }

    /// As large as `layout` allows.
    pub fn full(layout: Layout) -> Self {
        Self { extent: layout.extent(), picture: layout.size, inset: layout.inset, gaze: Default::default() }
    }

    pub fn is_foveated(&self) -> bool {
        self.inset.is_some()
    }

    pub fn count(&self) -> usize {
        1 + usize::from(self.is_foveated())
    }

    /// The share of the textures that the regions take.
    pub fn share(&self) -> f32 {
        let area = |[width, height]: [u32; 2]| width as f32 * height as f32;
        (0..self.count()).map(|region| self.rect(region)).map(|[_, _, size @ ..]| area(size)).sum::<f32>()
            / area(self.extent)
    }

    /// A region's origin and size in the textures.
    pub fn rect(&self, region: usize) -> [u32; 4] {
        let (left, size) = match self.inset {
            None => (0, self.picture.into()),
            Some(_) if region == 0 => (0, halved(self.picture)),
            Some(inset) => inset,
        };
        [left, 0, size.x, size.y]
    }

    /// The origin and size of what a region covers of an eye's picture, from 0 to 1. The inset's pixels are the
    /// picture's own, so laying it over blurs nothing.
    pub fn area(&self, region: usize, eye: usize, fov: Fov) -> (Vec2, Vec2) {
        let Some((_, size)) = self.inset.filter(|_| region == 1) else { return (Vec2::ZERO, Vec2::ONE) };
        let (picture, size, tangents) = (UVec2::from(self.picture).as_vec2(), size.as_vec2(), Tangents::of(fov));
        let axis = 0.5 + Vec2::new(-1.0, 1.0) * (tangents.center - self.gaze[eye]) / tangents.size;
        let origin = (axis * picture - size / 2.0).round().min(picture - size).max(Vec2::ZERO);
        (origin / picture, size / picture)
    }

    /// Opposite corners, in clip space, of what the coarse region leaves to the inset.
    pub fn hole(&self, eye: usize, fov: Fov) -> Vec4 {
        let (origin, size) = self.area(1, eye, fov);
        let border = ((FEATHER + GUARD) / UVec2::from(self.picture).as_vec2()).min(size / 2.0);
        let [low, high] = [origin + border, origin + size - border].map(clip_from_uv);
        Vec4::new(low.x, low.y, high.x, high.y)
    }
}

pub fn clip_from_uv(uv: Vec2) -> Vec2 {
    (uv - 0.5) * Vec2::new(2.0, -2.0)
}

fn halved(size: [u32; 2]) -> UVec2 {
    size.map(|side| side.div_ceil(2)).into()
}

/// A field of view on the plane z = -1.
pub struct Tangents {
    pub center: Vec2,
    pub size: Vec2,
}

impl Tangents {
    pub fn of(fov: Fov) -> Self {
        let (low, high) = (Vec2::new(fov.left.tan(), fov.down.tan()), Vec2::new(fov.right.tan(), fov.up.tan()));
        Self { center: (low + high) / 2.0, size: high - low }
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_core::Pose;

    use super::*;

    #[test]
    fn twenty_degrees_around_a_canted_axis_are_sharp_at_any_share_in_the_same_textures() {
        let fov = Fov { left: -0.95, right: 0.7, up: 0.75, down: -0.96 };
        let views = [View { pose: Pose::IDENTITY, fov }];
        let layout = Layout::new([2048, 1984], &views, true);
        let full = Regions::full(layout);
        for pixels in [1.0, 0.83, 0.5, 0.2] {
            let regions = Regions::new(layout, pixels, &views);
            let (picture, (origin, size)) = (UVec2::from(regions.picture).as_vec2(), regions.area(1, 0, fov));
            let tangents = Tangents::of(fov);
            for side in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
                let clip = (side * 20f32.to_radians().tan() - tangents.center) / tangents.size;
                let inside = (0.5 + clip * Vec2::new(1.0, -1.0) - origin) * picture;
                assert!(inside.min(size * picture - inside).min_element() >= FEATHER - 0.01, "{side} at {pixels}");
            }
            let ([_, _, width, height], [left, _, inset_width, inset_height]) = (regions.rect(0), regions.rect(1));
            assert!(2 * width >= regions.picture[0] && 2 * height >= regions.picture[1]);
            assert_eq!(regions.extent, full.extent);
            assert!(width < left && left + inset_width <= full.extent[0] && inset_height <= full.extent[1]);
        }
    }

    #[test]
    fn a_narrow_field_is_not_foveated() {
        let views = [View { pose: Pose::IDENTITY, fov: Fov::symmetric(0.8, 1.0) }];
        assert!(!Regions::full(Layout::new([1000, 1000], &views, true)).is_foveated());
    }
}
