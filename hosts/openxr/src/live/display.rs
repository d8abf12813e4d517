//! Chooses and makes the swapchains, and describes their layer to the compositor.

use std::ffi::c_void;
use std::ptr;

use ash::vk::{self, Handle as _};
use openxr::{self as xr, SwapchainUsageFlags as Usage, sys};
use steadyframe_core::{Fov, HostError, Pose, View};

use super::STEREO;
use super::passthrough::Passthrough;
use super::synthesis::{MotionChains, MotionInfo};
use crate::error::{checked, unavailable};
use crate::runtime::{Chain, Layer, Quad};
use crate::{Headset, ImageSet, Swapchains};

/// A compositor takes any format that is not sRGB for linear light, which bands in 8 bits.
const COLOR_FORMATS: [vk::Format; 2] = [vk::Format::R8G8B8A8_SRGB, vk::Format::B8G8R8A8_SRGB];
pub const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;
/// The distance at a depth of 0. Infinity is legal, but gives NaN in some runtimes' formulas.
pub const FARTHEST: f32 = f32::MAX;
/// The pixels that are left out along a cropped picture's right and bottom edges. A compositor's filter may read past a
/// sub-image, where an older frame's pixels lie.
const BORDER: u32 = 2;

pub struct Display {
    color: xr::Swapchain<xr::Vulkan>,
    depth: Option<xr::Swapchain<xr::Vulkan>>,
    quads: Vec<xr::Swapchain<xr::Vulkan>>,
    motion: Option<MotionChains>,
    size: [u32; 2],
    pub passthrough: Passthrough,
}

impl Display {
    pub fn open(headset: &Headset, session: &xr::Session<xr::Vulkan>) -> Result<(Self, Swapchains), HostError> {
        let Headset { instance, system, config, .. } = headset;
        let eyes = instance.enumerate_view_configuration_views(*system, STEREO);
        let size = choose_size(&eyes.map_err(unavailable("xrEnumerateViewConfigurationViews"))?, config.size)?;
        let blends = instance.enumerate_environment_blend_modes(*system, STEREO);
        let mut passthrough = Passthrough::new(blends.map_err(unavailable("xrEnumerateEnvironmentBlendModes"))?);
        let formats = session.enumerate_swapchain_formats().map_err(unavailable("xrEnumerateSwapchainFormats"))?;
        let formats: Vec<_> = formats.into_iter().map(|format| vk::Format::from_raw(format as i32)).collect();
        let format = formats.iter().find(|format| COLOR_FORMATS.contains(format)).ok_or_else(|| {
            HostError::Unavailable(format!("the runtime offers no 8-bit sRGB format, only {formats:?}: use another"))
        })?;

        // PC runtimes copy from the images, and SteamVR does so whatever their usage.
        let copies = if config.readable || !cfg!(target_os = "android") { Usage::TRANSFER_SRC } else { Usage::EMPTY };
        let (color, color_images) =
            create(session, Shape::stereo(size), *format, Usage::COLOR_ATTACHMENT | Usage::SAMPLED | copies)?;
        let takes_depth = instance.exts().khr_composition_layer_depth.is_some() && formats.contains(&DEPTH_FORMAT);
        if config.depth && !takes_depth {
            tracing::info!("the compositor gets no depth, since it does not take 32-bit floats of it");
        }
        let depth = (config.depth && takes_depth)
            .then(|| create(session, Shape::stereo(size), DEPTH_FORMAT, Usage::DEPTH_STENCIL_ATTACHMENT))
            .transpose()?;
        let (depth, depth_images) = depth.unzip();
        let motion = if config.frame_synthesis { MotionChains::open(headset, session, &formats)? } else { None };
        let (motion, motion_images) = motion.unzip();
        let swapchains = Swapchains {
            size,
            color: color_images,
            depth: depth_images,
            motion: motion_images,
            readable: config.readable,
            passthrough: passthrough.set(session, config.passthrough),
        };
        Ok((Self { color, depth, quads: Vec::new(), motion, size, passthrough }, swapchains))
    }

    #[cfg(feature = "wgpu")]
    pub fn add_quad_chain(
        &mut self,
        session: &xr::Session<xr::Vulkan>,
        size: [u32; 2],
        levels: u32,
    ) -> Result<ImageSet, HostError> {
        let usage = Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_DST;
        let (swapchain, images) = create(session, Shape { size, layers: 1, levels }, vk::Format::R8G8B8A8_SRGB, usage)?;
        self.quads.push(swapchain);
        Ok(images)
    }

    pub fn handle(&self, chain: Chain) -> xr::Result<sys::Swapchain> {
        let swapchain = match chain {
            Chain::Color => Some(&self.color),
            Chain::Depth => self.depth.as_ref(),
            Chain::Motion => self.motion.as_ref().map(|motion| &motion.vectors),
            Chain::MotionDepth => self.motion.as_ref().map(|motion| &motion.depth),
            Chain::Quad(index) => self.quads.get(index),
        };
        swapchain.map(xr::Swapchain::as_raw).ok_or(sys::Result::ERROR_HANDLE_INVALID)
    }

    pub fn end_frame(
        &self,
        session: &xr::Session<xr::Vulkan>,
        space: &xr::Space,
        time: xr::Time,
        layer: Option<&Layer>,
    ) -> xr::Result<()> {
        let end = |layers: &[*const sys::CompositionLayerBaseHeader]| {
            let info = sys::FrameEndInfo {
                ty: sys::FrameEndInfo::TYPE,
                next: ptr::null(),
                display_time: time,
                environment_blend_mode: self.passthrough.blend,
                layer_count: layers.len() as u32,
                layers: if layers.is_empty() { ptr::null() } else { layers.as_ptr() },
            };
            #[allow(unsafe_code)]
            // SAFETY: all that the layer points to lives on the stack below, and the host holds the queue's lock.
            checked(unsafe { (session.instance().fp().end_frame)(session.as_raw(), &info) }).map(drop)
        };
        let Some((&[left, right], &Layer { size, ref quads, motion, .. })) =
            layer.and_then(|layer| Some((layer.views.as_array()?, layer)))
        else {
            return end(&[]);
        };
        let [(left, _), (right, size)] = [left, right].map(|view| without_border(view, size, self.size));
        let motions = [0, 1].map(|eye| self.motion.as_ref()?.info(motion?, eye));
        let motion_of = |eye: u32| motions[eye as usize].as_ref().map_or(ptr::null(), MotionInfo::as_ptr);
        let depths = [0, 1].map(|eye| Some(depth_info(sub_image(self.depth.as_ref()?, size, eye), motion_of(eye))));
        let views = [(0, left), (1, right)].map(|(eye, view)| {
            let next = depths[eye as usize].as_ref().map_or(motion_of(eye), |depth| ptr::from_ref(depth).cast());
            projection_view(view, sub_image(&self.color, size, eye), next)
        });
        let projection = sys::CompositionLayerProjection {
            ty: sys::CompositionLayerProjection::TYPE,
            next: ptr::null(),
            layer_flags: match self.passthrough.needs_alpha() || !quads.is_empty() {
                true => xr::CompositionLayerFlags::BLEND_TEXTURE_SOURCE_ALPHA,
                false => xr::CompositionLayerFlags::EMPTY,
            },
            space: space.as_raw(),
            view_count: 2,
            views: views.as_ptr(),
        };
        let quads: Vec<_> =
            quads.iter().filter_map(|quad| Some(quad_layer(quad, self.quads.get(quad.chain)?, space))).collect();
        let cameras = self.passthrough.layer();
        let below = cameras.iter().map(|cameras| ptr::from_ref(cameras).cast());
        let below = below.chain(quads.iter().map(|quad| ptr::from_ref(quad).cast()));
        end(&below.chain([ptr::from_ref(&projection).cast()]).collect::<Vec<_>>())
    }
}

fn choose_size(eyes: &[xr::ViewConfigurationView], asked: Option<[u32; 2]>) -> Result<[u32; 2], HostError> {
    let [left, right] = eyes else {
        return Err(HostError::Unavailable(format!("the runtime has {} views for stereo: use another", eyes.len())));
    };
    let most_wide = left.max_image_rect_width.min(right.max_image_rect_width);
    let most_high = left.max_image_rect_height.min(right.max_image_rect_height);
    let [width, height] = asked.unwrap_or([
        left.recommended_image_rect_width.max(right.recommended_image_rect_width).min(most_wide),
        left.recommended_image_rect_height.max(right.recommended_image_rect_height).min(most_high),
    ]);
    if !(1..=most_wide).contains(&width) || !(1..=most_high).contains(&height) {
        let limit = format!("choose a size from 1x1 to {most_wide}x{most_high}");
        return Err(HostError::Unavailable(format!("this headset cannot show {width}x{height} an eye: {limit}")));
    }
    Ok([width, height])
}

/// The view and the size to submit for a picture of `size` in images of `whole`.
fn without_border(View { pose, fov }: View, size: [u32; 2], whole: [u32; 2]) -> (View, [u32; 2]) {
    let kept = [0, 1]
        .map(|axis| if (4 * BORDER..whole[axis]).contains(&size[axis]) { size[axis] - BORDER } else { size[axis] });
    let edge = |axis: usize, from: f32, to: f32| match kept[axis] as f32 / size[axis] as f32 {
        1.0 => to,
        share => (from.tan() + (to.tan() - from.tan()) * share).atan(),
    };
    (View { pose, fov: Fov { right: edge(0, fov.left, fov.right), down: edge(1, fov.up, fov.down), ..fov } }, kept)
}

pub struct Shape {
    size: [u32; 2],
    layers: u32,
    levels: u32,
}

impl Shape {
    pub fn stereo(size: [u32; 2]) -> Self {
        Self { size, layers: 2, levels: 1 }
    }
}

pub fn create(
    session: &xr::Session<xr::Vulkan>,
    Shape { size: [width, height], layers, levels }: Shape,
    format: vk::Format,
    usage_flags: Usage,
) -> Result<(xr::Swapchain<xr::Vulkan>, ImageSet), HostError> {
    let info = xr::SwapchainCreateInfo {
        create_flags: xr::SwapchainCreateFlags::EMPTY,
        usage_flags,
        format: format.as_raw() as u32,
        sample_count: 1,
        width,
        height,
        face_count: 1,
        array_size: layers,
        mip_count: levels,
    };
    let swapchain = session.create_swapchain(&info).map_err(unavailable("xrCreateSwapchain"))?;
    let images = swapchain.enumerate_images().map_err(unavailable("xrEnumerateSwapchainImages"))?;
    Ok((swapchain, ImageSet { format, images: images.into_iter().map(vk::Image::from_raw).collect() }))
}

pub fn sub_image(swapchain: &xr::Swapchain<xr::Vulkan>, [width, height]: [u32; 2], eye: u32) -> sys::SwapchainSubImage {
    let extent = xr::Extent2Di { width: width as i32, height: height as i32 };
    let image_rect = xr::Rect2Di { offset: xr::Offset2Di { x: 0, y: 0 }, extent };
    sys::SwapchainSubImage { swapchain: swapchain.as_raw(), image_rect, image_array_index: eye }
}

fn depth_info(sub_image: sys::SwapchainSubImage, next: *const c_void) -> sys::CompositionLayerDepthInfoKHR {
    sys::CompositionLayerDepthInfoKHR {
        ty: sys::CompositionLayerDepthInfoKHR::TYPE,
        next,
        sub_image,
        min_depth: 0.0,
        max_depth: 1.0,
        // These are the distances at the least and the greatest depth, so reverse-Z swaps them.
        near_z: FARTHEST,
        far_z: View::NEAR,
    }
}

fn projection_view(
    View { pose, fov }: View,
    sub_image: sys::SwapchainSubImage,
    next: *const c_void,
) -> sys::CompositionLayerProjectionView {
    sys::CompositionLayerProjectionView {
        ty: sys::CompositionLayerProjectionView::TYPE,
        next,
        pose: xr_pose(pose),
        fov: xr::Fovf { angle_left: fov.left, angle_right: fov.right, angle_up: fov.up, angle_down: fov.down },
        sub_image,
    }
}

fn quad_layer(quad: &Quad, swapchain: &xr::Swapchain<xr::Vulkan>, space: &xr::Space) -> sys::CompositionLayerQuad {
    sys::CompositionLayerQuad {
        ty: sys::CompositionLayerQuad::TYPE,
        next: ptr::null(),
        layer_flags: xr::CompositionLayerFlags::BLEND_TEXTURE_SOURCE_ALPHA,
        space: space.as_raw(),
        eye_visibility: xr::EyeVisibility::BOTH,
        sub_image: sub_image(swapchain, quad.pixels, 0),
        pose: xr_pose(quad.pose),
        size: xr::Extent2Df { width: quad.size[0], height: quad.size[1] },
    }
}

pub fn xr_pose(pose: Pose) -> xr::Posef {
    let [x, y, z] = pose.position;
    let position = xr::Vector3f { x, y, z };
    let [x, y, z, w] = pose.orientation;
    xr::Posef { position, orientation: xr::Quaternionf { x, y, z, w } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cropped_picture_loses_its_last_pixels_and_the_rest_keep_their_directions() {
        let view = View { pose: Pose::IDENTITY, fov: Fov { left: -0.9, right: 0.7, up: 0.8, down: -0.6 } };
        assert_eq!(without_border(view, [400, 200], [400, 200]), (view, [400, 200]));
        let (cut, size) = without_border(view, [200, 100], [400, 200]);
        assert_eq!((size, cut.fov.left, cut.fov.up), ([198, 98], view.fov.left, view.fov.up));
        let pixel = |Fov { left, right, up, down }, [width, height]: [u32; 2]| {
            [(right.tan() - left.tan()) / width as f32, (up.tan() - down.tan()) / height as f32]
        };
        let (before, after) = (pixel(view.fov, [200, 100]), pixel(cut.fov, size));
        assert!((before[0] - after[0]).abs() < 1e-6 && (before[1] - after[1]).abs() < 1e-6);
    }
}
