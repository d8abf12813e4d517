//! The swapchains and structures of `XR_FB_space_warp` and `XR_EXT_frame_synthesis`.

use std::ptr;

use ash::vk;
use openxr::{self as xr, SwapchainUsageFlags as Usage, sys};
use steadyframe_core::{HostError, Pose, View};

use super::STEREO;
use super::display::{DEPTH_FORMAT, FARTHEST, Shape, create, sub_image, xr_pose};
use crate::error::{checked, unavailable};
use crate::runtime::Motion;
use crate::{Headset, MotionImages};

const VECTOR_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

type Swapchain = xr::Swapchain<xr::Vulkan>;

pub struct MotionChains {
    pub vectors: Swapchain,
    pub depth: Swapchain,
    size: [u32; 2],
    is_space_warp: bool,
}

/// What one eye's view is chained to.
pub enum MotionInfo {
    SpaceWarp(sys::CompositionLayerSpaceWarpInfoFB),
    Synthesis(sys::FrameSynthesisInfoEXT),
}

impl MotionInfo {
    pub fn as_ptr(&self) -> *const std::ffi::c_void {
        match self {
            Self::SpaceWarp(info) => ptr::from_ref(info).cast(),
            Self::Synthesis(info) => ptr::from_ref(info).cast(),
        }
    }
}

impl MotionChains {
    /// `None` if the runtime synthesises no frames.
    pub fn open(
        headset: &Headset,
        session: &xr::Session<xr::Vulkan>,
        formats: &[vk::Format],
    ) -> Result<Option<(Self, MotionImages)>, HostError> {
        let enabled = headset.instance.exts();
        let size = match (enabled.fb_space_warp, enabled.ext_frame_synthesis) {
            (Some(_), _) => space_warp_size(headset).map_err(unavailable("xrGetSystemProperties"))?,
            (_, Some(_)) => synthesis_size(headset).map_err(unavailable("xrEnumerateViewConfigurationViews"))?,
            _ => [0; 2],
        };
        if size.contains(&0) || !formats.contains(&VECTOR_FORMAT) || !formats.contains(&DEPTH_FORMAT) {
            tracing::info!("this runtime cannot synthesise frames");
            return Ok(None);
        }
        let chain = |format, usage| create(session, Shape::stereo(size), format, usage | Usage::SAMPLED);
        let (vectors, vector_images) = chain(VECTOR_FORMAT, Usage::COLOR_ATTACHMENT)?;
        let (depth, depth_images) = chain(DEPTH_FORMAT, Usage::DEPTH_STENCIL_ATTACHMENT)?;
        let chains = Self { vectors, depth, size, is_space_warp: enabled.fb_space_warp.is_some() };
        Ok(Some((chains, MotionImages { size, vectors: vector_images, depth: depth_images })))
    }

    pub fn info(&self, Motion { space_delta }: Motion, eye: u32) -> Option<MotionInfo> {
        let [motion_vector_sub_image, depth_sub_image] =
            [&self.vectors, &self.depth].map(|chain| sub_image(chain, self.size, eye));
        if self.is_space_warp {
            use sys::CompositionLayerSpaceWarpInfoFlagsFB as Flags;
            return Some(MotionInfo::SpaceWarp(sys::CompositionLayerSpaceWarpInfoFB {
                ty: sys::CompositionLayerSpaceWarpInfoFB::TYPE,
                next: ptr::null(),
                layer_flags: if space_delta.is_some() { Flags::EMPTY } else { Flags::FRAME_SKIP },
                motion_vector_sub_image,
                app_space_delta_pose: xr_pose(space_delta.unwrap_or(Pose::IDENTITY)),
                depth_sub_image,
                min_depth: 0.0,
                max_depth: 1.0,
                near_z: FARTHEST,
                far_z: View::NEAR,
            }));
        }
        // This extension has no flag for a jump, so that frame goes without.
        Some(MotionInfo::Synthesis(sys::FrameSynthesisInfoEXT {
            ty: sys::FrameSynthesisInfoEXT::TYPE,
            next: ptr::null(),
            layer_flags: sys::FrameSynthesisInfoFlagsEXT::REQUEST_RELAXED_FRAME_INTERVAL,
            motion_vector_sub_image,
            motion_vector_scale: sys::Vector4f { x: 1.0, y: 1.0, z: 1.0, w: 0.0 },
            motion_vector_offset: sys::Vector4f::default(),
            app_space_delta_pose: xr_pose(space_delta?),
            depth_sub_image,
            min_depth: 0.0,
            max_depth: 1.0,
            near_z: FARTHEST,
            far_z: View::NEAR,
        }))
    }
}

#[allow(unsafe_code)]
fn space_warp_size(Headset { instance, system, .. }: &Headset) -> xr::Result<[u32; 2]> {
    let mut warp = sys::SystemSpaceWarpPropertiesFB {
        ty: sys::SystemSpaceWarpPropertiesFB::TYPE,
        next: ptr::null_mut(),
        recommended_motion_vector_image_rect_width: 0,
        recommended_motion_vector_image_rect_height: 0,
    };
    let mut properties = sys::SystemProperties::out(ptr::from_mut(&mut warp).cast());
    // SAFETY: the extension is enabled, and both structures live through the call.
    checked(unsafe { (instance.fp().get_system_properties)(instance.as_raw(), *system, properties.as_mut_ptr()) })?;
    Ok([warp.recommended_motion_vector_image_rect_width, warp.recommended_motion_vector_image_rect_height])
}

#[allow(unsafe_code)]
fn synthesis_size(Headset { instance, system, .. }: &Headset) -> xr::Result<[u32; 2]> {
    let mut sizes = [sys::FrameSynthesisConfigViewEXT {
        ty: sys::FrameSynthesisConfigViewEXT::TYPE,
        next: ptr::null_mut(),
        recommended_motion_vector_image_rect_width: 0,
        recommended_motion_vector_image_rect_height: 0,
    }; 2];
    let mut views = sizes.each_mut().map(|size| sys::ViewConfigurationView::out(ptr::from_mut(size).cast()));
    let enumerate = instance.fp().enumerate_view_configuration_views;
    // SAFETY: the extension is enabled, and there is room for the two views that the call is told of.
    checked(unsafe { enumerate(instance.as_raw(), *system, STEREO, 2, &mut 0, views.as_mut_ptr().cast()) })?;
    Ok([sizes[0].recommended_motion_vector_image_rect_width, sizes[0].recommended_motion_vector_image_rect_height])
}
