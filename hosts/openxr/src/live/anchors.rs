//! Spatial anchors, through whichever vendor's extension the runtime has. Each ends in a space that can be located.

use std::collections::HashMap;
use std::ptr;

use openxr::sys::{Handle as _, Result as Code};
use openxr::{self as xr, sys};
use steadyframe_core::Pose;

use super::display::xr_pose;
use crate::Anchor;
use crate::error::{checked, describe};

type Session = xr::Session<xr::Vulkan>;

#[derive(Default)]
pub struct Anchors {
    spaces: HashMap<Anchor, xr::Space>,
    /// Meta's runtime answers by an event.
    requests: Vec<(sys::AsyncRequestIdFB, Anchor)>,
}

#[allow(unsafe_code)]
impl Anchors {
    pub fn create(
        &mut self,
        session: &Session,
        base: &xr::Space,
        anchor: Anchor,
        pose: Pose,
        time: xr::Time,
    ) -> xr::Result<()> {
        let (space, pose) = (base.as_raw(), xr_pose(pose));
        if let Some(calls) = session.instance().exts().fb_spatial_entity {
            let ty = sys::SpatialAnchorCreateInfoFB::TYPE;
            let info = sys::SpatialAnchorCreateInfoFB { ty, next: ptr::null(), space, pose_in_space: pose, time };
            let mut request = sys::AsyncRequestIdFB::from_raw(0);
            // SAFETY: the extension is enabled, the handles live, and the info is whole.
            checked(unsafe { (calls.create_spatial_anchor)(session.as_raw(), &info, &mut request) })?;
            self.requests.push((request, anchor));
        } else {
            let made = create_space(session, space, pose, time)?;
            // SAFETY: the session has just made it, and nothing else owns it.
            self.spaces.insert(anchor, unsafe { xr::Space::reference_from_raw(session.clone(), made) });
        }
        Ok(())
    }

    pub fn complete(&mut self, session: &Session, answer: xr::SpatialAnchorCreateCompleteFB<'_>) {
        let request = self.requests.iter().position(|(request, _)| *request == answer.request_id());
        // Any other is the app's own, through `VulkanHost::session`.
        let Some((_, anchor)) = request.map(|place| self.requests.swap_remove(place)) else { return };
        if let Err(code) = checked(answer.result()) {
            return tracing::warn!("an anchor was not made: {}", describe("xrCreateSpatialAnchorFB", code));
        }
        // SAFETY: the event hands the space over.
        let space = unsafe { xr::Space::reference_from_raw(session.clone(), answer.space()) };
        self.spaces.extend((anchor != Anchor::UNWANTED).then_some((anchor, space)));
    }

    pub fn locate(&self, base: &xr::Space, anchor: Anchor, time: xr::Time) -> Option<Pose> {
        let valid = xr::SpaceLocationFlags::POSITION_VALID | xr::SpaceLocationFlags::ORIENTATION_VALID;
        let place = self.spaces.get(&anchor)?.locate(base, time).ok()?;
        place.location_flags.contains(valid).then(|| super::pose(place.pose))
    }

    pub fn destroy(&mut self, anchor: Anchor) {
        self.spaces.remove(&anchor);
        self.requests.iter_mut().filter(|(_, asked)| *asked == anchor).for_each(|(_, asked)| *asked = Anchor::UNWANTED);
    }
}

/// An anchor from an extension that answers at once.
#[allow(unsafe_code)]
#[cfg_attr(not(target_os = "android"), expect(unused_variables))]
fn create_space(session: &Session, space: sys::Space, pose: xr::Posef, time: xr::Time) -> xr::Result<sys::Space> {
    let (enabled, next, mut made) = (session.instance().exts(), ptr::null(), sys::Space::NULL);
    #[cfg(target_os = "android")]
    if let Some(calls) = enabled.android_trackables {
        let (ty, trackable) = (sys::AnchorSpaceCreateInfoANDROID::TYPE, sys::TrackableANDROID::from_raw(0));
        let info = sys::AnchorSpaceCreateInfoANDROID { ty, next, space, time, pose, trackable };
        // SAFETY: the extension is enabled, the handles live, and the info is whole.
        return checked(unsafe { (calls.create_anchor_space)(session.as_raw(), &info, &mut made) }).map(|_| made);
    }
    let calls = enabled.htc_anchor.ok_or(Code::ERROR_FEATURE_UNSUPPORTED)?;
    let name = sys::SpatialAnchorNameHTC { name: [0; sys::MAX_SPATIAL_ANCHOR_NAME_SIZE_HTC] };
    let info = sys::SpatialAnchorCreateInfoHTC {
        ty: sys::SpatialAnchorCreateInfoHTC::TYPE,
        next,
        space,
        pose_in_space: pose,
        name,
    };
    // SAFETY: the extension is enabled, the handles live, and the info is whole.
    checked(unsafe { (calls.create_spatial_anchor)(session.as_raw(), &info, &mut made) }).map(|_| made)
}
