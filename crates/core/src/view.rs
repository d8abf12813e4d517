//! Where the eyes are, in plain floats that fit any maths library.

use arrayvec::ArrayVec;

/// A place and a direction in the world: metres, right-handed, +Y up, looking along -Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// x, y, z.
    pub position: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub orientation: [f32; 4],
}

impl Pose {
    /// At the origin, looking along -Z.
    pub const IDENTITY: Self = Self { position: [0.0; 3], orientation: [0.0, 0.0, 0.0, 1.0] };
}

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Where the origin of a host's space is. The user can move either by recentring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// Where the head starts.
    #[default]
    Head,
    /// On the floor: under the head, or else in the middle of the play area.
    Floor,
}

/// The height in metres at which the head is taken to start where the floor is not known: a standing adult's eyes.
pub const EYE_HEIGHT: f32 = 1.6;

/// The four half-angles of a field of view, in radians from straight ahead. Left and down are usually negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fov {
    /// The left edge.
    pub left: f32,
    /// The right edge.
    pub right: f32,
    /// The top edge.
    pub up: f32,
    /// The bottom edge.
    pub down: f32,
}

impl Fov {
    /// A centred field from its whole vertical angle in radians and the picture's width over its height.
    pub fn symmetric(vertical: f32, aspect: f32) -> Self {
        let up = vertical / 2.0;
        let right = (up.tan() * aspect).atan();
        Self { left: -right, right, up, down: -up }
    }
}

/// One eye.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Where it is.
    pub pose: Pose,
    /// What it sees.
    pub fov: Fov,
}

/// The eyes of one frame: one for a window; left, then right, for a headset.
pub type Views = ArrayVec<View, 2>;

impl View {
    /// The near plane in metres. Depth layers tell the compositor this distance, so a renderer has to use it too.
    /// Nearer than this no eye can focus; farther, a hand in front of the face would be clipped. Vision Pro's
    /// compositor refuses less than 0.1.
    pub const NEAR: f32 = if cfg!(target_os = "visionos") { 0.1 } else { 0.05 };

    /// The matrix from world to clip space, by columns: +Y up, and reverse-Z with depth 1 at [`View::NEAR`] and 0 at
    /// infinity.
    pub fn clip_from_world(&self) -> [[f32; 4]; 4] {
        let [x, y, z, w] = self.pose.orientation;
        let [px, py, pz] = self.pose.position;
        let row = |[a, b, c]: [f32; 3]| [a, b, c, -(a * px + b * py + c * pz)];
        let across = row([1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)]);
        let upward = row([2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)]);
        let behind = row([2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)]);
        let [left, right, up, down] = [self.fov.left, self.fov.right, self.fov.up, self.fov.down].map(f32::tan);
        std::array::from_fn(|column| {
            [
                (2.0 * across[column] + (right + left) * behind[column]) / (right - left),
                (2.0 * upward[column] + (up + down) * behind[column]) / (up - down),
                if column == 3 { Self::NEAR } else { 0.0 },
                -behind[column],
            ]
        })
    }
}

/// The part of a target that a share of its pixels fills, from the top left corner, as width and height.
///
/// The renderer and the host both call this, so that they agree on the sub-image to the pixel.
pub fn scaled_size(full: [u32; 2], pixels: f32) -> [u32; 2] {
    let scale = pixels.clamp(0.0, 1.0).sqrt();
    full.map(|length| ((length as f32 * scale).round() as u32).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_eye_maps_the_edge_of_its_field_to_the_edge_of_clip_space() {
        let half_turn = std::f32::consts::FRAC_1_SQRT_2;
        // Turned a quarter to the left, so it looks along -X and its right is -Z.
        let pose = Pose { position: [1.0, 2.0, 3.0], orientation: [0.0, half_turn, 0.0, half_turn] };
        let fov = Fov { left: -0.3, right: 0.5f32.atan(), up: 0.25f32.atan(), down: -0.9 };
        let matrix = View { pose, fov }.clip_from_world();
        let point = [1.0 - 2.0, 2.0 + 0.5, 3.0 - 1.0, 1.0];
        let clip: [f32; 4] = std::array::from_fn(|row| (0..4).map(|column| matrix[column][row] * point[column]).sum());
        for (got, expected) in clip.into_iter().zip([2.0, 2.0, View::NEAR, 2.0]) {
            assert!((got - expected).abs() < 1e-5, "{clip:?}");
        }
    }

    #[test]
    fn a_quarter_of_the_pixels_is_half_of_each_side() {
        assert_eq!(scaled_size([2048, 1984], 0.25), [1024, 992]);
        assert_eq!(scaled_size([2048, 1984], 1.0), [2048, 1984]);
        assert_eq!(scaled_size([8, 8], f32::NAN), [1, 1]);
    }
}
