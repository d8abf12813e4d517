//! Why a frame could not be drawn.

use steadyframe_gpu::GpuError;

/// Why the renderer refused or failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// The device failed. After [`GpuError::Lost`], make a new renderer on a new device.
    #[error(transparent)]
    Gpu(#[from] GpuError),
    /// A buffer would pass the GPU's limit. It was not allocated.
    #[error("{what} needs a buffer of {bytes} bytes, and this GPU's limit is {limit}: split or simplify it")]
    TooLarge {
        /// The mesh or the scene, by its counts.
        what: String,
        /// What it needs.
        bytes: u64,
        /// What the GPU allows.
        limit: u64,
    },
    /// A texture that is written in place cannot be scaled down to fit, as others are.
    #[error("a written texture is {}×{} pixels, and this GPU's limit is {limit} a side: make it smaller", size[0], size[1])]
    WrittenTextureTooLarge {
        /// Its width and height.
        size: [u32; 2],
        /// What the GPU allows.
        limit: u32,
    },
    /// The views are not one for each of the target's eyes.
    #[error("the target has {eyes} eyes, and {views} views were given")]
    Views {
        /// The target's layers.
        eyes: usize,
        /// The views given.
        views: usize,
    },
    /// The driver refused one of the renderer's own shaders. A broken shader of an added pass is only logged.
    #[error("this GPU's driver refused one of the renderer's shaders, so try a newer driver: {0}")]
    Shader(String),
    /// A screenshot was asked for before any frame.
    #[error("no frame has been drawn, so there is no picture of one")]
    NothingDrawn,
}

impl RenderError {
    pub(crate) fn check_size(bytes: u64, limit: u64, what: impl FnOnce() -> String) -> Result<(), Self> {
        if bytes <= limit { Ok(()) } else { Err(Self::TooLarge { what: what(), bytes, limit }) }
    }
}
