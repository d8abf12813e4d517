//! [`Camera`] on ARKit, through `swift/SteadyframeCamera.swift`. Type-checked only.
//!
//! ARKit returns vector types, which rustc does not pass as Apple's ABI does, so Swift turns them into floats.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use glam::{Mat4, Quat};
use steadyframe_core::{HostError, Pose};

use crate::{AmbientLight, Camera, CameraImage};

/// What `steadyframe_camera_next` writes, in its order.
#[derive(Default)]
#[repr(C)]
struct Facts {
    world_from_camera: [f32; 16],
    size: [f32; 2],
    focal_length: [f32; 2],
    principal_point: [f32; 2],
    quarter_turns: f32,
    is_tracked: f32,
    /// Negative with no estimate.
    lumens: f32,
    kelvin: f32,
}

unsafe extern "C" {
    safe fn steadyframe_camera_start() -> Option<NonNull<c_void>>;
    fn steadyframe_camera_stop(camera: NonNull<c_void>);
    fn steadyframe_camera_failure(camera: NonNull<c_void>, text: *mut c_char, capacity: usize) -> bool;
    /// Holds the newest frame, if it has not been given yet.
    fn steadyframe_camera_next(camera: NonNull<c_void>, facts: &mut Facts) -> bool;
    /// Copies the held frame's planes with no padding, and lets go of it.
    fn steadyframe_camera_copy(camera: NonNull<c_void>, luma: *mut u8, chroma: *mut u8);
}

/// The back camera, with ARKit's world tracking. Make and use it on the main thread.
pub struct ArKit(NonNull<c_void>);

impl ArKit {
    /// Starts the session. The app's Info.plist needs `NSCameraUsageDescription`.
    pub fn start() -> Result<Self, HostError> {
        steadyframe_camera_start()
            .map(Self)
            .ok_or_else(|| HostError::Unavailable("this device has no world tracking".into()))
    }

    fn check(&self) -> Result<(), HostError> {
        let mut text = [0u8; 512];
        // SAFETY: the camera is live, and the shim writes at most that many bytes, the last of them a zero.
        if !unsafe { steadyframe_camera_failure(self.0, text.as_mut_ptr().cast(), text.len()) } {
            return Ok(());
        }
        let cause = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
        Err(HostError::Failed(format!("ARKit stopped: {cause}")))
    }
}

impl Camera for ArKit {
    fn read(&mut self, image: &mut CameraImage) -> Result<bool, HostError> {
        self.check()?;
        let mut facts = Facts::default();
        // SAFETY: the camera is live.
        if !unsafe { steadyframe_camera_next(self.0, &mut facts) } {
            return Ok(false);
        }
        let Facts { focal_length, principal_point, lumens, kelvin, .. } = facts;
        let [width, height] = facts.size.map(|side| side as usize);
        let (mut luma, mut chroma) = (std::mem::take(&mut image.luma), std::mem::take(&mut image.chroma));
        luma.resize(width * height, 0);
        chroma.resize(width * (height / 2), 0);
        // SAFETY: the shim writes `width` bytes for each row of a plane of the frame that it has just described.
        unsafe { steadyframe_camera_copy(self.0, luma.as_mut_ptr(), chroma.as_mut_ptr()) };
        let place = Mat4::from_cols_array(&facts.world_from_camera);
        let pose =
            Pose { position: place.w_axis.truncate().into(), orientation: Quat::from_mat4(&place).normalize().into() };
        *image = CameraImage {
            size: [width as u32, height as u32],
            luma,
            chroma,
            focal_length,
            // ARKit measures from the centre of the first pixel.
            principal_point: principal_point.map(|pixels| pixels + 0.5),
            pose: (facts.is_tracked > 0.0 && place.is_finite()).then_some(pose),
            quarter_turns: facts.quarter_turns as u32,
            light: (lumens >= 0.0).then_some(AmbientLight { lumens, kelvin }),
        };
        Ok(true)
    }
}

impl Drop for ArKit {
    fn drop(&mut self) {
        // SAFETY: it came from `steadyframe_camera_start`, and is not used again.
        unsafe { steadyframe_camera_stop(self.0) }
    }
}
