//! ARKit's estimate of the light in the room, brought to the CPU.

use glam::{Mat3, Mat4, Vec2, Vec3};
use half::f16;
use steadyframe_core::{Instant, Permit, Span};

use crate::{ProbeCopy, ProbeTexels, Tracking};

/// The least time between two copies. ARKit sends probes in bursts, and a renderer has to filter and fade in each one;
/// longer, and a lamp that is switched on is felt to lag.
const INTERVAL: Span = Span::from_secs(1);
/// The camera scale at which a texel of 1 is a radiance of 1. Apple gives the scale no unit. Untold Engine matched
/// RealityKit's lighting on a headset with this figure; a higher one makes everything darker.
const UNIT_CAMERA_SCALE: f32 = 1000.0;
/// The most that a probe is brightened. The scale follows the camera's exposure, which leaps at a window or a lamp.
const MAX_GAIN: f32 = 64.0;
/// From linear Display P3 to linear sRGB, by columns. It follows from the two sets of primaries, both with a D65 white.
const SRGB_FROM_P3: Mat3 =
    Mat3::from_cols_array(&[1.22494, -0.04206, -0.01964, -0.22494, 1.04206, -0.07864, 0.0, 0.0, 1.09828]);

/// The light that reaches the wearer from all around.
#[derive(Clone, Debug)]
pub struct RoomLight {
    side: usize,
    texels: Vec<[u16; 4]>,
    probe_from_world: Mat3,
    color: Mat3,
}

impl RoomLight {
    fn new(ProbeTexels { side, texels, camera_scale, world_from_probe }: ProbeTexels) -> Result<Self, String> {
        if side == 0 || side.checked_mul(side).and_then(|face| face.checked_mul(6)) != Some(texels.len()) {
            return Err(format!("its {} texels are not a cube with a side of {side}", texels.len()));
        }
        if !(camera_scale.is_finite() && camera_scale > 0.0) {
            return Err(format!("its brightness is {camera_scale}"));
        }
        let probe_from_world = Mat3::from_mat4(Mat4::from_cols_array(&world_from_probe)).transpose();
        Ok(Self {
            side,
            texels,
            probe_from_world,
            color: SRGB_FROM_P3 * (camera_scale / UNIT_CAMERA_SCALE).min(MAX_GAIN),
        })
    }

    /// The radiance that comes from `direction`, in linear sRGB.
    pub fn radiance(&self, direction: [f32; 3]) -> [f32; 3] {
        let (face, on_face) = cube_face(self.probe_from_world * Vec3::from(direction));
        let last = self.side - 1;
        let at = ((on_face + 1.0) / 2.0 * self.side as f32 - 0.5).max(Vec2::ZERO);
        let texel = |right: usize, down: usize| {
            let [x, y] = [(at.x as usize).saturating_add(right), (at.y as usize).saturating_add(down)];
            let [r, g, b, _] = self.texels[(face * self.side + y.min(last)) * self.side + x.min(last)];
            Vec3::from([r, g, b].map(|bits| f16::from_bits(bits).to_f32()))
        };
        let row = |down| texel(0, down).lerp(texel(1, down), at.x.fract());
        let radiance = self.color * row(0).lerp(row(1), at.y.fract());
        radiance.to_array().map(|channel| if channel.is_finite() { channel.max(0.0) } else { 0.0 })
    }
}

/// The face that Metal samples for a direction, and the place on it from -1 to 1, rightwards and down.
fn cube_face(direction: Vec3) -> (usize, Vec2) {
    let Vec3 { x, y, z } = direction;
    let axis = direction.abs().max_position();
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let on_face = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    (face, Vec2::from(on_face) / direction[axis].abs())
}

/// Copies probes one at a time. The newest always arrives: in a still room it may be the last for a long while.
pub struct Probes<P> {
    waiting: Option<P>,
    copying: Option<P>,
    not_before: Option<Instant>,
    has_complained: bool,
}

impl<P> Probes<P> {
    pub fn new() -> Self {
        Self { waiting: None, copying: None, not_before: None, has_complained: false }
    }

    pub fn send(&mut self, tracking: &mut impl Tracking<Probe = P>, now: Instant, permit: &Permit) {
        if self.copying.is_some() || self.not_before.is_some_and(|limit| now < limit) {
            return;
        }
        self.copying = tracking.take_probe().or(self.waiting.take());
        if let Some(probe) = &self.copying {
            tracking.copy_probe(probe, permit);
            self.not_before = Some(now + INTERVAL);
        }
    }

    pub fn receive(&mut self, tracking: &mut impl Tracking<Probe = P>) -> Option<RoomLight> {
        self.copying.as_ref()?;
        let light = match tracking.poll_probe_copy() {
            ProbeCopy::Pending => return None,
            ProbeCopy::Refused => {
                self.waiting = self.copying.take();
                return None;
            }
            ProbeCopy::Unreadable(cause) => Err(cause),
            ProbeCopy::Done(texels) => RoomLight::new(texels),
        };
        self.copying = None;
        if let Err(cause) = &light
            && !std::mem::replace(&mut self.has_complained, true)
        {
            tracing::warn!("a probe of the room's light is left out, because {cause}");
        }
        light.ok()
    }
}
