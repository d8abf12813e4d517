//! Turns the camera around the model with the mouse.

use steadyframe::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub struct Orbit {
    /// Yaw and pitch.
    angles: Vec2,
    /// Of the distance that the tour gives.
    share: f32,
}

impl Orbit {
    pub const HOME: Self = Self { angles: Vec2::ZERO, share: 1.0 };

    #[cfg(not(target_os = "visionos"))]
    pub fn follow(&mut self, mouse: &steadyframe::Mouse) {
        use std::f32::consts::FRAC_PI_2;

        /// A drag across the usual window is about one turn.
        const RADIANS_PER_PIXEL: f32 = 0.005;
        /// The share of the distance that is left after one notch of the wheel.
        const ZOOM_PER_NOTCH: f32 = 0.9;
        /// The distance may shrink or grow by this factor. Beyond it the model is behind the near plane, or a dot.
        const MOST_ZOOM: f32 = 20.0;

        self.angles -= mouse.drag * RADIANS_PER_PIXEL;
        self.angles.y = self.angles.y.clamp(-FRAC_PI_2, FRAC_PI_2);
        self.share = (self.share * ZOOM_PER_NOTCH.powf(mouse.scroll)).clamp(MOST_ZOOM.recip(), MOST_ZOOM);
    }

    /// The camera that sees `pivot` where one at the origin does, from another side.
    pub fn camera(&self, pivot: Vec3) -> Transform {
        let rotation = Quat::from_rotation_y(self.angles.x) * Quat::from_rotation_x(self.angles.y);
        Transform::from_translation(pivot - rotation * pivot * self.share).with_rotation(rotation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pivot_keeps_its_direction_in_the_view() {
        let (orbit, pivot) = (Orbit { angles: Vec2::new(2.0, -0.7), share: 0.5 }, Vec3::new(0.8, 0.0, -2.4));
        let seen = orbit.camera(pivot).to_affine().inverse().transform_point3(pivot);
        assert!(seen.abs_diff_eq(pivot * 0.5, 1e-5), "{seen}");
        assert_eq!(Orbit::HOME.camera(pivot), Transform::IDENTITY);
    }
}
