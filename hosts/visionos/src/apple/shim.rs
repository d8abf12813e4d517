//! The functions of `swift/SteadyframeShim.swift`, for spatial events and for calls with vector types, which rustc
//! does not pass as Apple's ABI does.
//!
//! A `session` is the object that `steadyframe_main` was given. Times are seconds since the compositor's epoch. An object
//! that is returned is retained for the caller, or null.

use std::ffi::c_char;

use objc2::runtime::{AnyObject, ProtocolObject};
use objc2_compositor_services::cp_drawable_t;
use objc2_metal::MTLTexture;

use crate::{Matrix, Skeleton};

/// The bits of what [`steadyframe_shim_next_pinch`] returns. With no event it is zero.
pub mod pinch {
    pub const DOWN: u32 = 1 << 1;
    pub const LEFT: u32 = 1 << 2;
    pub const RIGHT: u32 = 1 << 3;
    pub const HAS_GAZE: u32 = 1 << 4;
    pub const HAS_HAND: u32 = 1 << 5;
}

unsafe extern "C" {
    pub fn steadyframe_shim_eye(drawable: cp_drawable_t, index: usize, place: &mut Matrix, projection: &mut Matrix);
    pub fn steadyframe_shim_set_anchor(drawable: cp_drawable_t, anchor: Option<&AnyObject>);
    pub fn steadyframe_shim_device_anchor(session: &AnyObject, time: f64, place: &mut Matrix) -> *mut AnyObject;
    /// Bit 0 says that the left hand is tracked, and bit 1 the right.
    pub fn steadyframe_shim_skeletons(session: &AnyObject, time: f64, hands: &mut [Skeleton; 2]) -> u32;
    pub fn steadyframe_shim_next_pinch(
        session: &AnyObject,
        id: &mut u64,
        gaze: &mut [[f32; 3]; 2],
        hand: &mut Matrix,
    ) -> u32;
    pub fn steadyframe_shim_take_probe(
        session: &AnyObject,
        place: &mut Matrix,
        camera_scale: &mut f32,
        anchor: &mut *mut AnyObject,
    ) -> *mut ProtocolObject<dyn MTLTexture>;
    /// Only the first failure is kept.
    pub fn steadyframe_shim_fail(session: &AnyObject, message: *const c_char);
    pub fn steadyframe_shim_has_failed(session: &AnyObject) -> bool;
}

// `SteadyframeConfiguration` gives the compositor this near plane.
const _: () = assert!(steadyframe_core::View::NEAR == 0.1);
