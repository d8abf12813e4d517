//! Shows the room behind the picture: by a blend mode or, where there is none, by a layer of `XR_FB_passthrough`.

use std::ptr;

use openxr::sys::Handle as _;
use openxr::{self as xr, EnvironmentBlendMode as Blend, sys};

use crate::error::describe;

pub struct Passthrough {
    offered: Vec<Blend>,
    pub blend: Blend,
    /// The layer, and then the feature that it needs. They are made anew each time, since the openxr crate's `start`
    /// calls `xrPassthroughPauseFB`.
    cameras: Option<(xr::PassthroughLayerFB, xr::Passthrough)>,
}

impl Passthrough {
    pub fn new(offered: Vec<Blend>) -> Self {
        Self { blend: choose_blend(&offered, false), offered, cameras: None }
    }

    /// Says whether the room is shown now.
    pub fn set(&mut self, session: &xr::Session<xr::Vulkan>, is_wanted: bool) -> bool {
        self.blend = choose_blend(&self.offered, is_wanted);
        if !is_wanted || self.blend != Blend::OPAQUE {
            self.cameras = None;
        } else if session.instance().exts().fb_passthrough.is_none() {
            tracing::warn!("this headset cannot show the real world behind the picture");
        } else if self.cameras.is_none() {
            let warn =
                |code: &_| tracing::warn!("the real world is not shown: {}", describe("xrCreatePassthroughFB", *code));
            self.cameras = start_cameras(session).inspect_err(warn).ok();
        }
        self.blend != Blend::OPAQUE || self.cameras.is_some()
    }

    /// Whether the compositor has to read the picture's alpha.
    pub fn needs_alpha(&self) -> bool {
        self.blend == Blend::ALPHA_BLEND || self.cameras.is_some()
    }

    /// The layer that goes under all others.
    pub fn layer(&self) -> Option<sys::CompositionLayerPassthroughFB> {
        self.cameras.as_ref().map(|(layer, _)| sys::CompositionLayerPassthroughFB {
            ty: sys::CompositionLayerPassthroughFB::TYPE,
            next: ptr::null(),
            flags: xr::CompositionLayerFlags::BLEND_TEXTURE_SOURCE_ALPHA,
            space: sys::Space::NULL,
            layer_handle: layer.as_raw(),
        })
    }
}

fn start_cameras(session: &xr::Session<xr::Vulkan>) -> xr::Result<(xr::PassthroughLayerFB, xr::Passthrough)> {
    let running = xr::PassthroughFlagsFB::IS_RUNNING_AT_CREATION;
    let feature = session.create_passthrough(running)?;
    Ok((session.create_passthrough_layer(&feature, running, xr::PassthroughLayerPurposeFB::RECONSTRUCTION)?, feature))
}

/// Glasses have no opaque mode, and most headsets no other.
fn choose_blend(offered: &[Blend], passthrough: bool) -> Blend {
    let wanted: &[Blend] = if passthrough { &[Blend::ALPHA_BLEND, Blend::ADDITIVE] } else { &[Blend::OPAQUE] };
    *wanted.iter().find(|mode| offered.contains(mode)).or(offered.first()).unwrap_or(&Blend::OPAQUE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_blend_mode_is_the_wanted_one_or_else_the_one_that_there_is() {
        let both = [Blend::ALPHA_BLEND, Blend::OPAQUE];
        assert_eq!([false, true].map(|see| choose_blend(&both, see)), [Blend::OPAQUE, Blend::ALPHA_BLEND]);
        assert_eq!(choose_blend(&[Blend::OPAQUE], true), Blend::OPAQUE);
        assert_eq!(choose_blend(&[Blend::ADDITIVE], false), Blend::ADDITIVE);
    }
}
