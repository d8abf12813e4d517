//! The path on which the viewer shows a model.

use std::f32::consts::FRAC_PI_4;

use glam::{Quat, Vec2, Vec3};
use steadyframe_core::Span;

use super::{Easing, Key, Repeat, TransformTrack};
use crate::Transform;

/// A headset's field of view each way, in radians. A wider one brings the close phase nearer.
const HEADSET_FIELD: f32 = 100f32.to_radians();

/// The least distance from the viewer to the model's box, in metres. Eyes strain to converge on anything nearer; more
/// keeps a deep model from filling half the view.
const NEAREST: f32 = 0.25;

/// How far the model's outline lies before its middle, in depths. It is right for a ball, and does not matter for a plate.
const OUTLINE_AHEAD: f32 = 0.2;

/// Where the model covers about 1% of a headset's view, so that a frame's fixed costs are all that is left.
const FAR_DISTANCE: f32 = 4.0;

/// At this distance and [`SWEEP_REACH`]'s speed, a frame shown late was seen as a hop in a headset, where slower
/// phases hid it.
const SWEEP_DISTANCE: f32 = 2.37;

/// Metres to each side. Eased across both in four seconds, the speed peaks at 1.5 × 1.68 m / 4 s = 0.63 m/s.
const SWEEP_REACH: f32 = 0.84;

/// Metres to each side, and radians turned each way, in the close phase and in the far one.
const CLOSE_DRIFT: (f32, f32) = (0.04, 0.12);
const FAR_DRIFT: (f32, f32) = (0.3, 0.6);

/// What a framed model leaves free on each side: half the distance between the eyes and a seated head's sway, in
/// metres, and that head's turn, in radians. With less, a corner leaves one eye's view.
const HEAD_MARGIN: (f32, f32) = (0.055, 3.5f32.to_radians());

/// The second at which each phase ends.
const PHASE_ENDS: [(i64, TourPhase); 6] = [
    (3, TourPhase::Close),
    (5, TourPhase::Transit),
    (7, TourPhase::Far),
    (9, TourPhase::Transit),
    (17, TourPhase::Sweep),
    (20, TourPhase::Transit),
];

/// A part of the [`Tour`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TourPhase {
    /// The model fills half the view: the most work for the GPU.
    Close,
    /// The model is small: the least work.
    Far,
    /// The model crosses the view and returns, at up to 0.63 m/s at 2.37 m: where a hop shows best.
    Sweep,
    /// On the way from one of those to the next.
    Transit,
}

impl TourPhase {
    /// Every phase.
    pub const ALL: [Self; 4] = [Self::Close, Self::Far, Self::Sweep, Self::Transit];

    /// The word for it in a summary.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Close => "close",
            Self::Far => "far",
            Self::Sweep => "sweep",
            Self::Transit => "transit",
        }
    }
}

/// An eased loop for a model that is centred on its origin, before a viewer at the origin who looks along −Z.
///
/// ```
/// use steadyframe_scene::{Model, Scene, Tour, Transform};
///
/// let model = Model::dartboard().fitted(Tour::SIZE);
/// let mut scene = Scene::new();
/// let root = scene.spawn_model(&model, Transform::IDENTITY);
/// scene.insert(root, (Tour::new(model.bounds().size()).track(),))?;
/// # Ok::<(), steadyframe_scene::SceneError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tour {
    close_distance: f32,
    far_distance: f32,
    sweep_distance: f32,
}

impl Tour {
    /// The size in metres to [fit](crate::Model::fitted) a model to. A smaller one must come nearer than is comfortable
    /// to fill half a headset's view.
    pub const SIZE: f32 = 1.0;

    /// Metres from the viewer to the model in a headset's far phase.
    pub const FAR_DISTANCE: f32 = FAR_DISTANCE;

    /// The length of one round.
    pub const PERIOD: Span = Span::from_secs(PHASE_ENDS[PHASE_ENDS.len() - 1].0);

    /// The tour for a model with a box of this size, in a headset.
    pub fn new(size: Vec3) -> Self {
        Self::for_field_of_view(size, Vec2::splat(HEADSET_FIELD))
    }

    /// The tour for a view that spans these radians across and up. In the close phase, the ellipse within the model's
    /// box covers half of it.
    pub fn for_field_of_view(size: Vec3, field: Vec2) -> Self {
        let view_area = field.map(|angle| 2.0 * (angle / 2.0).tan()).element_product();
        let to_outline = (FRAC_PI_4 * size.x * size.y / (view_area / 2.0)).sqrt();
        let close_distance = (to_outline + OUTLINE_AHEAD * size.z).max(NEAREST + size.z / 2.0);
        Self { close_distance, far_distance: FAR_DISTANCE, sweep_distance: SWEEP_DISTANCE }
    }

    /// Like [`for_field_of_view`](Self::for_field_of_view), but each phase is far enough away that both eyes see all
    /// of the box. The close phase keeps to the square in the middle of the view.
    pub fn framing(size: Vec3, field: Vec2) -> Self {
        let square = Vec2::splat(field.min_element());
        let half_view = Self::for_field_of_view(size, square).close_distance;
        let close_distance = half_view.max(distance_to_see(size, square, CLOSE_DRIFT));
        Self {
            close_distance,
            far_distance: FAR_DISTANCE.max(2.0 * close_distance).max(distance_to_see(size, field, FAR_DRIFT)),
            // It comes from the far phase, and is still turned on the way.
            sweep_distance: SWEEP_DISTANCE.max(distance_to_see(size, field, (SWEEP_REACH, FAR_DRIFT.1))),
        }
    }

    /// Metres from the viewer to the model's middle in the close phase.
    pub fn close_distance(&self) -> f32 {
        self.close_distance
    }

    /// The tour as a looping track that starts at game time zero.
    pub fn track(&self) -> TransformTrack {
        let [close, leave, far, approach, sweep, home] = PHASE_ENDS.map(|(second, _)| second);
        let Self { close_distance, far_distance, sweep_distance } = *self;
        let [(close_reach, close_turn), (far_reach, far_turn)] = [CLOSE_DRIFT, FAR_DRIFT];
        // Second, metres to the right, metres ahead, radians turned.
        let stops = [
            (0, -close_reach, close_distance, -close_turn),
            (close, close_reach, close_distance, close_turn),
            (leave, 0.2, far_distance, far_turn),
            (far, -far_reach, far_distance, -far_turn),
            (approach, -SWEEP_REACH, sweep_distance, 0.0),
            ((approach + sweep) / 2, SWEEP_REACH, sweep_distance, 0.0),
            (sweep, -SWEEP_REACH, sweep_distance, 0.0),
            (home, -close_reach, close_distance, -close_turn),
        ];
        let keys = stops.map(|(second, right, ahead, turn)| {
            let pose = Transform::from_xyz(right, 0.0, -ahead).with_rotation(Quat::from_rotation_y(turn));
            Key::new(Span::from_secs(second), pose).eased(Easing::InOut)
        });
        TransformTrack::new(keys).repeating(Repeat::Loop)
    }

    /// The phase at a time since the tour's start.
    pub fn phase(elapsed: Span) -> TourPhase {
        let time = elapsed.max(Span::ZERO).wrapped(Self::PERIOD);
        PHASE_ENDS[PHASE_ENDS.partition_point(|&(end, _)| Span::from_secs(end) <= time)].1
    }
}

/// The least distance to the middle of a box at which all of it is in `field`, while it drifts `reach` metres to either
/// side and turns by up to `turn`.
fn distance_to_see(size: Vec3, field: Vec2, (reach, turn): (f32, f32)) -> f32 {
    let half = size / 2.0;
    let slope = field.map(|angle| (angle / 2.0 - HEAD_MARGIN.1).max(angle / 4.0).tan().recip());
    // How far the box reaches along a level direction: a corner's whole length, less what the turn cannot line up.
    let extent = |along: Vec2| {
        let corner = Vec2::new(half.x, half.z);
        let angle = (corner.to_angle() - along.to_angle()).abs();
        corner.length() * along.length() * (angle - turn).max(0.0).cos()
    };
    let across = extent(Vec2::new(slope.x, 1.0)) + (reach + HEAD_MARGIN.0) * slope.x;
    across.max(extent(Vec2::Y) + half.y * slope.y)
}
