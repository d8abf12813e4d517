//! A tracked camera's images, and the view that lines up with one on the screen.

use glam::{Affine2, Quat, Vec2};
use steadyframe_core::{Fov, HostError, Pose, View};

/// ARKit's figure for neutral lighting, in lumens.
const NEUTRAL_LUMENS: f32 = 1000.0;
/// The colour temperature of sRGB's white, in kelvins.
const NEUTRAL_KELVIN: f32 = 6500.0;

/// A camera whose pose is tracked.
pub trait Camera {
    /// Replaces `image` if there is a newer one, and says whether there was. It must not block.
    fn read(&mut self, image: &mut CameraImage) -> Result<bool, HostError>;
}

/// One image as the sensor took it, in full-range BT.601 Y′CbCr 4:2:0, by rows from the top.
#[derive(Clone, Debug, Default)]
pub struct CameraImage {
    /// The width and the height. Both are even.
    pub size: [u32; 2],
    /// A byte for each pixel.
    pub luma: Vec<u8>,
    /// Cb and Cr for each block of four pixels.
    pub chroma: Vec<u8>,
    /// The focal length across and down, in pixels.
    pub focal_length: [f32; 2],
    /// Where the lens's axis meets the image, in pixels from its top left corner.
    pub principal_point: [f32; 2],
    /// The camera, with +X to the image's right and +Y to its top, looking along −Z. `None` while it is not tracked.
    pub pose: Option<Pose>,
    /// How far the screen is turned anticlockwise from the image, in quarter turns. A phone held upright has 1.
    pub quarter_turns: u32,
    /// The light that the camera estimates.
    pub light: Option<AmbientLight>,
}

/// The overall light in a room.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AmbientLight {
    /// 1,000 is neutral.
    pub lumens: f32,
    /// 6,500 is white, and less is warmer.
    pub kelvin: f32,
}

impl AmbientLight {
    /// The radiance in linear sRGB, which is 1 for neutral light.
    pub fn radiance(self) -> [f32; 3] {
        // Wien's approximation of a black body, at the dominant wavelengths of sRGB's primaries in nanometres.
        const SECOND_RADIATION_CONSTANT: f32 = 1.4388e7;
        let cooling = 1.0 / NEUTRAL_KELVIN - 1.0 / self.kelvin.clamp(1500.0, 40_000.0);
        let color = glam::Vec3::new(611.0, 549.0, 464.0).map(|nm| (SECOND_RADIATION_CONSTANT / nm * cooling).exp());
        let luminance = color.dot(glam::Vec3::new(0.2126, 0.7152, 0.0722));
        let radiance = color / luminance * self.lumens.max(0.0) / NEUTRAL_LUMENS;
        if radiance.is_finite() { radiance.into() } else { [1.0; 3] }
    }
}

/// The largest part of an image that has the screen's shape.
pub(crate) struct Framing {
    pub view: View,
    /// From the screen to the image, both from 0 to 1 and from the top left corner.
    pub image_from_screen: Affine2,
}

impl CameraImage {
    pub(crate) fn check(&self, longest_side: u32) -> Result<(), HostError> {
        let [width, height] = self.size;
        let pixels = width as usize * height as usize;
        let has_size = self.size.iter().all(|side| (2..=longest_side).contains(side) && side % 2 == 0);
        let has_lens =
            Vec2::from(self.focal_length).cmpgt(Vec2::ZERO).all() && Vec2::from(self.principal_point).is_finite();
        if has_size && has_lens && self.luma.len() == pixels && self.chroma.len() == pixels / 2 {
            return Ok(());
        }
        Err(HostError::Failed(format!(
            "the camera's image of {width}x{height} has {} and {} bytes in its planes, and a focal length of {:?}",
            self.luma.len(),
            self.chroma.len(),
            self.focal_length
        )))
    }

    /// Without tracking, the view is from the origin.
    pub(crate) fn framing(&self, screen: [u32; 2]) -> Framing {
        let size = glam::UVec2::from(self.size).as_vec2();
        // Tangents are x and y over the distance along the view, with +Y up.
        let scale = Vec2::from(self.focal_length) * Vec2::new(1.0, -1.0) / size;
        let image_from_sensor =
            Affine2::from_scale_angle_translation(scale, 0.0, Vec2::from(self.principal_point) / size);
        let turn = (self.quarter_turns % 4) as f32 * std::f32::consts::FRAC_PI_2;
        let image_from_tangents = image_from_sensor * Affine2::from_angle(turn);

        let [from, to] = [Vec2::ZERO, Vec2::ONE].map(|corner| image_from_tangents.inverse().transform_point2(corner));
        let screen = glam::UVec2::from(screen).as_vec2().max(Vec2::ONE);
        let (centre, half) = (from.midpoint(to), screen * ((to - from).abs() / screen).min_element() / 2.0);
        let (low, high) = (centre - half, centre + half);
        let tangents_from_screen =
            Affine2::from_scale_angle_translation(2.0 * half * Vec2::new(1.0, -1.0), 0.0, Vec2::new(low.x, high.y));

        let Pose { position, orientation } = self.pose.unwrap_or_default();
        let pose = Pose { position, orientation: (Quat::from_array(orientation) * Quat::from_rotation_z(turn)).into() };
        let fov = Fov { left: low.x.atan(), right: high.x.atan(), up: high.y.atan(), down: low.y.atan() };
        Framing { view: View { pose, fov }, image_from_screen: image_from_tangents * tangents_from_screen }
    }
}
