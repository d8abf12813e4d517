//! Where the eyes look, from `XR_EXT_eye_gaze_interaction`.

use openxr as xr;

pub struct Gaze {
    eyes: xr::Space,
    head: xr::Space,
}

impl Gaze {
    /// Adds the action to a set that is not attached yet. `None` if the extension is not enabled.
    pub fn add_to(set: &xr::ActionSet, session: &xr::Session<xr::Vulkan>) -> xr::Result<Option<Self>> {
        let instance = session.instance();
        if instance.exts().ext_eye_gaze_interaction.is_none() {
            return Ok(None);
        }
        let action = set.create_action::<xr::Posef>("gaze", "Gaze", &[])?;
        let binding = xr::Binding::new(&action, instance.string_to_path("/user/eyes_ext/input/gaze_ext/pose")?);
        let profile = instance.string_to_path("/interaction_profiles/ext/eye_gaze_interaction")?;
        instance.suggest_interaction_profile_bindings(profile, &[binding])?;
        Ok(Some(Self {
            eyes: action.create_space(session, xr::Path::NULL, xr::Posef::IDENTITY)?,
            head: session.create_reference_space(xr::ReferenceSpaceType::VIEW, xr::Posef::IDENTITY)?,
        }))
    }

    /// The direction in the head's space. `None` in a blink, and without the wearer's permission.
    pub fn locate(&self, time: xr::Time) -> Option<[f32; 3]> {
        let place = self.eyes.locate(&self.head, time).ok()?;
        let xr::Quaternionf { x, y, z, w } = place.pose.orientation;
        let forward = [-2.0 * (x * z + y * w), -2.0 * (y * z - x * w), 2.0 * (x * x + y * y) - 1.0];
        place.location_flags.contains(xr::SpaceLocationFlags::ORIENTATION_TRACKED).then_some(forward)
    }
}
