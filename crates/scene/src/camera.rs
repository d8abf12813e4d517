//! Cameras, as glTF defines them.

use glam::Vec2;

/// A component: a camera at its entity's origin, looking along the entity's −Z.
///
/// The file's aspect ratio and clip planes are not kept: the target sets the first, and depth has no far plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Camera {
    /// Rays that meet in a point.
    Perspective {
        /// The whole vertical angle, in radians.
        vertical_fov: f32,
    },
    /// Parallel rays. Our renderer does not draw these, and takes only the entity's pose.
    Orthographic {
        /// Half of the width and the height that it sees.
        half_size: Vec2,
    },
}

impl Camera {
    /// The whole vertical angle in radians, if it has one that can be drawn.
    pub fn vertical_fov(self) -> Option<f32> {
        match self {
            Self::Perspective { vertical_fov } => {
                Some(vertical_fov).filter(|&fov| fov > 0.0 && fov < std::f32::consts::PI)
            }
            Self::Orthographic { .. } => None,
        }
    }

    /// The camera that gives the same picture when all distances are multiplied by `scale`.
    pub(crate) fn scaled(self, scale: f32) -> Self {
        match self {
            Self::Orthographic { half_size } => Self::Orthographic { half_size: half_size * scale },
            Self::Perspective { .. } => self,
        }
    }
}
