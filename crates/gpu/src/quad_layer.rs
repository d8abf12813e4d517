//! A picture on a rectangle, for a compositor to draw.

use steadyframe_core::Pose;

/// A quad layer. It lies under the frame's picture, and shows where that has an alpha below 1.
#[derive(Clone, Debug)]
pub struct QuadLayer {
    /// Tells it from the other layers, from frame to frame.
    pub id: u64,
    /// `Rgba8UnormSrgb` with premultiplied alpha and the usage `COPY_SRC`. Its mip levels are used.
    pub texture: wgpu::Texture,
    /// The texture is copied to the compositor only when this has changed.
    pub version: u64,
    /// The width and height of the part of the texture that is shown, from its top left corner.
    pub pixels: [u32; 2],
    /// The rectangle's middle. It is seen from +Z.
    pub pose: Pose,
    /// Its width and height in metres.
    pub size: [f32; 2],
}
