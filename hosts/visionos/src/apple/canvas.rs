//! The textures that a frame is drawn into, and the Metal pass that copies them into a foveated drawable.
//!
//! wgpu has no rasterization rate maps, so this one pass applies them. It also ties the present to the frame's work:
//! Metal may overlap command buffers that share no texture, and this one reads the picture.

use std::ptr::NonNull;

use objc2::rc::Retained;
use objc2::runtime::ProtocolObject;
use objc2_foundation::{NSString, ns_string};
use objc2_metal::{
    MTLCommandBuffer, MTLCommandEncoder, MTLCompareFunction, MTLDepthStencilDescriptor, MTLDepthStencilState,
    MTLDevice, MTLLibrary, MTLPixelFormat, MTLPrimitiveTopologyClass, MTLPrimitiveType, MTLRasterizationRateMap,
    MTLRenderCommandEncoder, MTLRenderPipelineDescriptor, MTLRenderPipelineState, MTLStorageMode, MTLTexture,
    MTLTextureDescriptor, MTLTextureType, MTLTextureUsage, MTLViewport,
};
use steadyframe_core::scaled_size;

use super::Textures;
use super::metal::{self, CommandBuffer, Texture};

type Device = ProtocolObject<dyn MTLDevice>;

/// A drawable's textures, and how its eyes map onto them.
pub struct Destination {
    pub textures: Textures,
    pub rate_map: Option<Retained<ProtocolObject<dyn MTLRasterizationRateMap>>>,
    /// For each eye, in the display's pixels. With a rate map that is more than the textures have.
    pub viewports: Vec<MTLViewport>,
}

impl Destination {
    pub fn physical_size(&self) -> [u32; 2] {
        size_of_texture(&self.textures.color)
    }

    pub fn logical_size(&self) -> [u32; 2] {
        self.viewports.first().map_or(self.physical_size(), |eye| [eye.width as u32, eye.height as u32])
    }
}

/// `Part` in canvas.metal.
#[repr(C)]
struct Part {
    filled: [f32; 2],
    eye: u32,
    is_opaque: u32,
}

pub struct Canvas {
    pub textures: Textures,
    pipeline: Retained<ProtocolObject<dyn MTLRenderPipelineState>>,
    writes_depth: Retained<ProtocolObject<dyn MTLDepthStencilState>>,
}

impl Canvas {
    /// Textures of `size` in the formats of `like`, with as many eyes.
    pub fn new(device: &Device, like: &Textures, size: [u32; 2]) -> Result<Self, String> {
        let eyes = like.color.arrayLength();
        let texture = |like: &Texture| {
            allocate(device, like.pixelFormat(), size, eyes)
                .ok_or("Metal has no memory for the picture: lower its resolution")
        };
        let depth_state = MTLDepthStencilDescriptor::new();
        depth_state.setDepthCompareFunction(MTLCompareFunction::Always);
        depth_state.setDepthWriteEnabled(true);
        Ok(Self {
            textures: Textures { color: texture(&like.color)?, depth: texture(&like.depth)?, ..like.clone() },
            pipeline: pipeline(device, like)?,
            writes_depth: device.newDepthStencilStateWithDescriptor(&depth_state).ok_or("Metal gave no depth state")?,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        size_of_texture(&self.textures.color)
    }

    /// Encodes the copy of a picture that fills a share of the `pixels`.
    pub fn copy_to(&self, commands: &CommandBuffer, destination: &Destination, pixels: f32) -> Option<()> {
        let pass = metal::clearing_pass(&destination.textures);
        pass.setRasterizationRateMap(destination.rate_map.as_deref());
        let encoder = commands.renderCommandEncoderWithDescriptor(&pass)?;
        encoder.setRenderPipelineState(&self.pipeline);
        encoder.setDepthStencilState(Some(&self.writes_depth));
        let (whole, drawn) = (self.size(), scaled_size(self.size(), pixels));
        let filled = [0, 1].map(|axis| drawn[axis] as f32 / whole[axis] as f32);
        for (eye, viewport) in (0..).zip(&destination.viewports) {
            let part = Part { filled, eye, is_opaque: u32::from(!self.textures.passthrough) };
            let (bytes, length) = (NonNull::from(&part).cast(), size_of::<Part>());
            encoder.setViewport(*viewport);
            // SAFETY: the indices and the layout are the shader's, Metal copies the bytes, and no vertex buffer is read.
            unsafe {
                encoder.setVertexBytes_length_atIndex(bytes, length, 0);
                encoder.setFragmentBytes_length_atIndex(bytes, length, 0);
                encoder.setFragmentTexture_atIndex(Some(&self.textures.color), 0);
                encoder.setFragmentTexture_atIndex(Some(&self.textures.depth), 1);
                encoder.drawPrimitives_vertexStart_vertexCount(MTLPrimitiveType::Triangle, 0, 3);
            }
        }
        encoder.endEncoding();
        Some(())
    }
}

fn size_of_texture(texture: &Texture) -> [u32; 2] {
    [texture.width() as u32, texture.height() as u32]
}

fn allocate(device: &Device, format: MTLPixelFormat, [width, height]: [u32; 2], eyes: usize) -> Option<Texture> {
    let descriptor = MTLTextureDescriptor::new();
    descriptor.setTextureType(MTLTextureType::Type2DArray);
    descriptor.setPixelFormat(format);
    descriptor.setStorageMode(MTLStorageMode::Private);
    descriptor.setUsage(MTLTextureUsage::RenderTarget | MTLTextureUsage::ShaderRead);
    // SAFETY: no side is zero or larger than the display's, and there is one eye or two.
    unsafe {
        descriptor.setWidth(width as usize);
        descriptor.setHeight(height as usize);
        descriptor.setArrayLength(eyes);
    }
    device.newTextureWithDescriptor(&descriptor)
}

fn pipeline(
    device: &Device,
    target: &Textures,
) -> Result<Retained<ProtocolObject<dyn MTLRenderPipelineState>>, String> {
    let source = NSString::from_str(include_str!("canvas.metal"));
    let library = device.newLibraryWithSource_options_error(&source, None).map_err(|error| error.to_string())?;
    // Xcode's simulator has one eye, and may lack layered passes.
    let vertex = if target.color.arrayLength() > 1 { ns_string!("layered") } else { ns_string!("one_eye") };
    let descriptor = MTLRenderPipelineDescriptor::new();
    descriptor.setVertexFunction(library.newFunctionWithName(vertex).as_deref());
    descriptor.setFragmentFunction(library.newFunctionWithName(ns_string!("copy_eye")).as_deref());
    descriptor.setDepthAttachmentPixelFormat(target.depth.pixelFormat());
    // SAFETY: only triangles are drawn, and every descriptor has an attachment 0.
    unsafe {
        descriptor.setInputPrimitiveTopology(MTLPrimitiveTopologyClass::Triangle);
        descriptor.colorAttachments().objectAtIndexedSubscript(0).setPixelFormat(target.color.pixelFormat());
    }
    device.newRenderPipelineStateWithDescriptor_error(&descriptor).map_err(|error| error.to_string())
}
