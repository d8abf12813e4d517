//! Everything that moves by itself. Each pose is a function of the game time alone, so a skipped refresh or a late
//! update cannot push it off the display's timeline.

mod camera_path;
pub(crate) mod clip;
pub(crate) mod player;
pub(crate) mod pointer;
mod tour;
mod track;

use steadyframe_core::{FrameTime, Span};

pub use self::camera_path::{CameraPath, Waypoint};
pub use self::clip::Clip;
pub use self::player::Playback;
pub use self::tour::{Tour, TourPhase};
pub use self::track::{Easing, Key, TransformTrack};
use crate::{Scene, Transform};

/// What happens past the end of a track, a path or a clip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repeat {
    /// It holds its last pose.
    #[default]
    Once,
    /// It starts again.
    Loop,
    /// It plays backwards to its start, and then forwards again.
    PingPong,
}

impl Repeat {
    /// Where in `length` a play stands after `elapsed`. Whole nanoseconds, so a loop is as exact after a year.
    #[inline]
    fn place(self, elapsed: Span, length: Span) -> Span {
        match self {
            Self::Once => elapsed.min(length).max(Span::ZERO),
            Self::Loop => elapsed.wrapped(length),
            Self::PingPong => length - (elapsed.wrapped(length * 2) - length).abs(),
        }
    }
}

impl Scene {
    /// Poses every [`TransformTrack`], [`CameraPath`] and playing [`Clip`] for the frame's game time. Call it before
    /// [`update`](Self::update); a transform that is set between the two wins.
    pub fn animate(&mut self, frame: &FrameTime) {
        self.animate_at(frame.game_time);
    }

    /// [`animate`](Self::animate) for any game time, earlier ones too.
    pub fn animate_at(&mut self, time: Span) {
        for (transform, track) in self.query_mut::<(&mut Transform, &mut TransformTrack)>() {
            *transform = track.play(time);
        }
        for (transform, path) in self.query_mut::<(&mut Transform, &CameraPath)>() {
            *transform = path.sample(time);
        }
        self.place_new_movers::<TransformTrack>(|track| track.sample(time));
        self.place_new_movers::<CameraPath>(|path| path.sample(time));
        self.play_clips(time);
    }

    /// An entity that was given a track and no transform is meant to move too.
    fn place_new_movers<T: hecs::Component>(&mut self, sample: impl Fn(&T) -> Transform) {
        let unplaced = self.world.query_mut::<hecs::Without<(hecs::Entity, &T), &Transform>>();
        let placed: Vec<_> = unplaced.into_iter().map(|(entity, mover)| (entity, sample(mover))).collect();
        for (entity, transform) in placed {
            self.set_transform(entity, transform).ok();
        }
    }
}

/// A cubic from `from` to `to` at `x` in 0 to 1, with its slopes at both ends for a unit of `x`.
fn hermite<T>(from: T, leaving: T, to: T, arriving: T, x: f32) -> T
where
    T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
{
    let (eased, rest) = (crate::smoothstep(x), 1.0 - x);
    from * (1.0 - eased) + to * eased + leaving * (x * rest * rest) + arriving * (-x * x * rest)
}
