//! What a host hands a renderer to draw one frame into.

use std::sync::Arc;

use steadyframe_core::{Permit, scaled_size};

use crate::{Gpu, GpuError, Picture, readback};

/// The textures of one frame, and what the host will do with them. Clones share the textures.
#[derive(Clone, Debug)]
pub struct Target {
    /// The picture, with a layer for each eye. It may have no usage but `RENDER_ATTACHMENT`.
    pub color: Attachment,
    /// If the compositor takes depth: a `Depth32Float` texture that has to end up holding the picture's depth, as
    /// [`View::clip_from_world`](steadyframe_core::View::clip_from_world) gives it.
    pub depth: Option<Attachment>,
    /// If the compositor is to synthesise a frame from this one: textures that have to be filled for that.
    pub motion: Option<MotionTarget>,
    /// Where the eyes look, as a unit vector in the head's space, if they are tracked.
    pub gaze: Option<[f32; 3]>,
    /// Whether the real world shows through. Then alpha is premultiplied, and zero where nothing is drawn.
    pub passthrough: bool,
    /// Whether the compositor has quad layers under the picture. Then it blends by alpha, which has to be 1 unless a
    /// layer or the real world is to show through.
    pub has_underlay: bool,
    /// Whether the compositor takes the colours' primaries to be Display P3's, as Vision Pro's does, and not sRGB's.
    pub display_p3: bool,
    /// Whether the host can show a part of the texture, scaled up. A window cannot. See [`Target::viewport`].
    pub can_crop: bool,
    /// The parts of each eye that the lenses hide.
    pub mask: Option<Arc<VisibilityMask>>,
}

/// What a compositor needs to synthesise a frame. Both have a layer for each eye, and are filled whole.
#[derive(Clone, Debug)]
pub struct MotionTarget {
    /// Each surface's position now less its position in the last frame, in normalised device coordinates with +Y up.
    pub vectors: Attachment,
    /// Those surfaces' depth, as in [`Target::depth`].
    pub depth: Attachment,
}

impl MotionTarget {
    /// The format of [`MotionTarget::vectors`].
    pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

    /// One eye's width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.vectors.texture().width(), self.vectors.texture().height()]
    }

    /// Textures in memory, which can be read back.
    pub fn offscreen(gpu: &Gpu, size: [u32; 2], eyes: u32) -> Self {
        let allocate = |format| Attachment::allocate(gpu.device(), "target motion", size, eyes, format);
        Self { vectors: allocate(Self::FORMAT), depth: allocate(Target::DEPTH_FORMAT) }
    }
}

/// A texture with one or two layers, and the views that render passes need.
#[derive(Clone, Debug)]
pub struct Attachment(Arc<Layers>);

#[derive(Debug)]
struct Layers {
    array: wgpu::TextureView,
    each: Vec<wgpu::TextureView>,
    texture: wgpu::Texture,
    format: wgpu::TextureFormat,
    plain: Option<Attachment>,
}

/// The area that need not be drawn, because the lenses hide it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VisibilityMask {
    /// Changes whenever the triangles do.
    pub version: u64,
    /// For each eye, the hidden triangles. A corner is (x, y) on the plane z = -1 of that eye, with +Y up.
    pub hidden: [Vec<[[f32; 2]; 3]>; 2],
}

impl Target {
    /// The format of [`Target::depth`].
    pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

    /// An opaque target that can be cropped, with no depth and no mask.
    pub fn new(color: Attachment) -> Self {
        Self {
            color,
            depth: None,
            motion: None,
            gaze: None,
            passthrough: false,
            has_underlay: false,
            display_p3: false,
            can_crop: true,
            mask: None,
        }
    }

    /// An sRGB target in memory for one or two `eyes` of `size` each. It can be sampled and read back.
    pub fn offscreen(gpu: &Gpu, size: [u32; 2], eyes: u32) -> Result<Self, GpuError> {
        let limit = gpu.device().limits().max_texture_dimension_2d;
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            return Err(GpuError::TargetSize { width: size[0], height: size[1], limit });
        }
        let format = wgpu::TextureFormat::Rgba8UnormSrgb;
        let color = Attachment::allocate(gpu.device(), "target", size, eyes.clamp(1, 2), format);
        gpu.check().map(|()| Self::new(color))
    }

    /// This target with a depth texture in memory.
    #[must_use]
    pub fn with_offscreen_depth(self, gpu: &Gpu) -> Self {
        let depth = Attachment::allocate(gpu.device(), "target depth", self.size(), self.eyes(), Self::DEPTH_FORMAT);
        Self { depth: Some(depth), ..self }
    }

    /// One eye's full width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.color.texture().width(), self.color.texture().height()]
    }

    /// The count of eyes: 1 or 2.
    pub fn eyes(&self) -> u32 {
        self.color.texture().depth_or_array_layers()
    }

    /// The format that a pipeline draws the colour in.
    pub fn format(&self) -> wgpu::TextureFormat {
        self.color.format()
    }

    /// The width and height, from the top left corner, that the picture has to fill at a share of the pixels.
    pub fn viewport(&self, pixels: f32) -> [u32; 2] {
        if self.can_crop { scaled_size(self.size(), pixels) } else { self.size() }
    }

    /// Copies the whole colour texture to the CPU, and blocks until the GPU has drawn it.
    pub fn read(&self, gpu: &Gpu, permit: &Permit) -> Result<Picture, GpuError> {
        self.read_viewport(gpu, 1.0, permit)
    }

    /// Like [`Target::read`], for the [`Target::viewport`] alone.
    pub fn read_viewport(&self, gpu: &Gpu, pixels: f32, permit: &Permit) -> Result<Picture, GpuError> {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let copy = readback::Copy::encode(gpu.device(), &mut encoder, self.color.texture(), self.viewport(pixels))?;
        gpu.queue(permit).submit([encoder.finish()]);
        gpu.check()?;
        copy.wait(gpu.device())
    }
}

impl Attachment {
    /// Makes the views of `texture`.
    pub fn new(texture: wgpu::Texture) -> Self {
        let format = texture.format();
        Self::with_format(texture, format)
    }

    /// Makes views in another of the texture's view formats, such as the sRGB twin of a surface's.
    pub fn with_format(texture: wgpu::Texture, format: wgpu::TextureFormat) -> Self {
        let plain = (format.is_srgb() && !texture.format().is_srgb()).then(|| Self::new(texture.clone()));
        Self::with_views(texture, format, plain)
    }

    /// Like [`Attachment::new`], for an sRGB texture whose view formats include its twin that is not sRGB.
    pub fn with_plain_view(texture: wgpu::Texture) -> Self {
        let format = texture.format();
        let plain = Self::with_views(texture.clone(), format.remove_srgb_suffix(), None);
        Self::with_views(texture, format, Some(plain))
    }

    fn with_views(texture: wgpu::Texture, format: wgpu::TextureFormat, plain: Option<Self>) -> Self {
        let view = |first, count| {
            let dimension =
                if count > 1 { wgpu::TextureViewDimension::D2Array } else { wgpu::TextureViewDimension::D2 };
            texture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(format),
                dimension: Some(dimension),
                mip_level_count: Some(1),
                base_array_layer: first,
                array_layer_count: Some(count),
                ..Default::default()
            })
        };
        let layers = texture.depth_or_array_layers();
        let (array, each) = (view(0, layers), (0..layers).map(|layer| view(layer, 1)).collect());
        Self(Arc::new(Layers { array, each, texture, format, plain }))
    }

    pub(crate) fn allocate(
        device: &wgpu::Device,
        label: &str,
        [width, height]: [u32; 2],
        layers: u32,
        format: wgpu::TextureFormat,
    ) -> Self {
        use wgpu::TextureUsages as Usages;
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: Usages::RENDER_ATTACHMENT | Usages::TEXTURE_BINDING | Usages::COPY_SRC,
            view_formats: &[format.remove_srgb_suffix()],
        });
        if format.is_srgb() { Self::with_plain_view(texture) } else { Self::new(texture) }
    }

    /// The texture.
    pub fn texture(&self) -> &wgpu::Texture {
        &self.0.texture
    }

    /// The format of the views.
    pub fn format(&self) -> wgpu::TextureFormat {
        self.0.format
    }

    /// Views that read and write the stored values as they are, with no sRGB conversion, if the texture allows them.
    /// They save a copy of the picture in a frame with Gaussian splats.
    pub fn plain(&self) -> Option<&Self> {
        if self.format().is_srgb() { self.0.plain.as_ref() } else { Some(self) }
    }

    /// All layers, for a multiview pass. With one layer it is a plain 2D view.
    pub fn array_view(&self) -> &wgpu::TextureView {
        &self.0.array
    }

    /// A 2D view of each layer, to draw the eyes in turn.
    pub fn layer_views(&self) -> &[wgpu::TextureView] {
        &self.0.each
    }
}
