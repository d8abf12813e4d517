//! What the host needs of whoever owns the Metal queue, and the little that it encodes itself.

use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::ProtocolObject;
use objc2_metal::{
    MTLClearColor, MTLCommandBuffer, MTLCommandEncoder, MTLCommandQueue, MTLLoadAction, MTLRenderPassDescriptor,
    MTLStoreAction, MTLTexture,
};
use steadyframe_core::{Gate, HostError};

pub type Texture = Retained<ProtocolObject<dyn MTLTexture>>;
pub type CommandBuffer = Retained<ProtocolObject<dyn MTLCommandBuffer>>;

/// A queue. As [`Graphics`] it is for a renderer that draws with Metal itself, into [`Textures`].
pub type MetalQueue = Retained<ProtocolObject<dyn MTLCommandQueue>>;

/// A renderer's queue, and the way in which it wants to see a frame's textures.
pub trait Graphics {
    /// What a frame is drawn into.
    type Target;

    /// The queue that all GPU work is committed to. The host commits its presents behind that work.
    fn queue(&self) -> &MetalQueue;

    /// The target for a frame. The textures change only when the layer's size does.
    fn target(&mut self, textures: Textures) -> Result<Self::Target, HostError>;

    /// The loop's gate, for a device that checks which gate a permit is from.
    fn attach(&mut self, _gate: &Gate) {}

    /// [`HostError::Lost`] if the device is. It is asked several times a frame.
    fn check(&self) -> Result<(), HostError> {
        Ok(())
    }
}

/// A frame's textures. Each is an array with a slice for each eye, the left one's first.
///
/// The host copies them into the drawable. There it gives a far depth to colour that has none, which the compositor
/// would drop.
#[derive(Clone, Debug)]
pub struct Textures {
    /// The picture, with the primaries of Display P3.
    pub color: Retained<ProtocolObject<dyn MTLTexture>>,
    /// Its depth, as [`View::clip_from_world`](steadyframe_core::View::clip_from_world) gives it.
    pub depth: Retained<ProtocolObject<dyn MTLTexture>>,
    /// The real world shows through, so alpha is premultiplied and zero where nothing is drawn.
    pub passthrough: bool,
    /// [`Config::scales_pixels`](crate::Config::scales_pixels). Without it, fill the textures whole.
    pub can_crop: bool,
}

impl Graphics for MetalQueue {
    type Target = Textures;

    fn queue(&self) -> &MetalQueue {
        self
    }

    fn target(&mut self, textures: Textures) -> Result<Textures, HostError> {
        Ok(textures)
    }
}

/// Encodes a pass that leaves nothing: no colour, no alpha, and the depth of infinity.
pub fn clear(commands: &CommandBuffer, textures: &Textures) -> Option<()> {
    commands.renderCommandEncoderWithDescriptor(&clearing_pass(textures)).map(|encoder| encoder.endEncoding())
}

pub fn clearing_pass(textures: &Textures) -> Retained<MTLRenderPassDescriptor> {
    let pass = MTLRenderPassDescriptor::renderPassDescriptor();
    // SAFETY: every descriptor has an attachment 0.
    let (color, depth) = (unsafe { pass.colorAttachments().objectAtIndexedSubscript(0) }, pass.depthAttachment());
    color.setClearColor(MTLClearColor { red: 0.0, green: 0.0, blue: 0.0, alpha: 0.0 });
    depth.setClearDepth(0.0);
    for (attachment, texture) in [(&**color, &textures.color), (&**depth, &textures.depth)] {
        attachment.setTexture(Some(texture));
        attachment.setLoadAction(MTLLoadAction::Clear);
        attachment.setStoreAction(MTLStoreAction::Store);
    }
    // Xcode's simulator has one eye, and may lack layered passes.
    if textures.color.arrayLength() > 1 {
        pass.setRenderTargetArrayLength(textures.color.arrayLength());
    }
    pass
}

/// A queue schedules in order, so once an empty buffer is scheduled, so is all that any thread committed before it.
pub fn wait_until_scheduled(queue: &MetalQueue) {
    autoreleasepool(|_| {
        if let Some(marker) = queue.commandBuffer() {
            marker.commit();
            marker.waitUntilScheduled();
        }
    });
}
