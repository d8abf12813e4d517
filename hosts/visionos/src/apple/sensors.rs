//! [`Tracking`] on ARKit, through the shim.

use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::{AnyObject, ProtocolObject};
use objc2_metal::{
    MTLBlitCommandEncoder, MTLBuffer, MTLCommandBuffer, MTLCommandBufferStatus, MTLCommandEncoder, MTLCommandQueue,
    MTLDevice, MTLOrigin, MTLPixelFormat, MTLResourceOptions, MTLSize, MTLTexture, MTLTextureType,
};
use steadyframe_core::{Permit, Side, Span};

use super::metal::{CommandBuffer, Texture};
use super::shim::{self, pinch};
use super::{Compositor, Graphics, MetalQueue};
use crate::{Gaze, Matrix, PinchEvent, ProbeCopy, ProbeTexels, Skeleton, Tracking};

/// The largest mip level that is copied has this side, which is 0.2 MB. A smaller one blurs a mirror's reflection; a
/// larger one takes time from the frame.
const PROBE_SIDE: usize = 64;
const TEXEL_BYTES: usize = size_of::<[u16; 4]>();

pub struct Probe {
    cube: Texture,
    place: Matrix,
    camera_scale: f32,
    /// ARKit may use the cube again once its anchor is gone.
    _anchor: Option<Retained<AnyObject>>,
}

pub enum Readback {
    /// The texels are still empty.
    Committed(CommandBuffer, Retained<ProtocolObject<dyn MTLBuffer>>, ProbeTexels),
    Unreadable(String),
}

impl<G: Graphics> Tracking for Compositor<G> {
    type Anchor = Retained<AnyObject>;
    type Probe = Probe;

    fn device_anchor(&mut self, time: Span) -> Option<(Retained<AnyObject>, Matrix)> {
        let (session, mut place) = (&*self.space.session, [0.0; 16]);
        // SAFETY: it is the session, and the shim has retained what it returns.
        let anchor = autoreleasepool(|_| unsafe {
            Retained::from_raw(shim::steadyframe_shim_device_anchor(session, time.as_secs_f64(), &mut place))
        });
        Some((anchor?, place))
    }

    fn skeletons(&mut self, time: Span) -> [Option<Skeleton>; 2] {
        let (session, mut hands) = (&*self.space.session, [Skeleton::default(); 2]);
        // SAFETY: it is the session.
        let tracked =
            autoreleasepool(|_| unsafe { shim::steadyframe_shim_skeletons(session, time.as_secs_f64(), &mut hands) });
        [0, 1].map(|side| (tracked & (1 << side) != 0).then_some(hands[side]))
    }

    fn next_pinch(&mut self) -> Option<PinchEvent> {
        let (session, mut id, mut gaze, mut hand) = (&*self.space.session, 0, [[0.0; 3]; 2], [0.0; 16]);
        // SAFETY: it is the session.
        let bits =
            autoreleasepool(|_| unsafe { shim::steadyframe_shim_next_pinch(session, &mut id, &mut gaze, &mut hand) });
        let has = |bit| bits & bit != 0;
        (bits != 0).then(|| PinchEvent {
            id,
            side: has(pinch::LEFT).then_some(Side::Left).or(has(pinch::RIGHT).then_some(Side::Right)),
            is_down: has(pinch::DOWN),
            gaze: has(pinch::HAS_GAZE).then_some(Gaze { origin: gaze[0], direction: gaze[1] }),
            hand: has(pinch::HAS_HAND).then_some(hand),
        })
    }

    fn take_probe(&mut self) -> Option<Probe> {
        let (session, mut place, mut camera_scale) = (&*self.space.session, [0.0; 16], 0.0);
        // SAFETY: it is the session, and the shim has retained what it returns.
        let (cube, _anchor) = autoreleasepool(|_| unsafe {
            let mut anchor = std::ptr::null_mut();
            let cube = shim::steadyframe_shim_take_probe(session, &mut place, &mut camera_scale, &mut anchor);
            (Retained::from_raw(cube), Retained::from_raw(anchor))
        });
        Some(Probe { cube: cube?, place, camera_scale, _anchor })
    }

    fn copy_probe(&mut self, probe: &Probe, _permit: &Permit) {
        let (kind, format) = (probe.cube.textureType(), probe.cube.pixelFormat());
        self.readback = if kind == MTLTextureType::TypeCube && format == MTLPixelFormat::RGBA16Float {
            autoreleasepool(|_| commit_copy(self.graphics.queue(), probe))
        } else {
            Some(Readback::Unreadable(format!("it is a {kind:?} of {format:?}, not a cube of half floats")))
        };
    }

    fn poll_probe_copy(&mut self) -> ProbeCopy {
        use MTLCommandBufferStatus as Status;
        let status = match &self.readback {
            Some(Readback::Committed(commands, ..)) => commands.status(),
            _ => Status::Error,
        };
        if ![Status::Completed, Status::Error].contains(&status) {
            return ProbeCopy::Pending;
        }
        match self.readback.take() {
            Some(Readback::Committed(_, buffer, probe)) if status == Status::Completed => {
                let (start, count) = (buffer.contents().cast().as_ptr(), 6 * probe.side * probe.side);
                // SAFETY: the buffer is shared, aligned and that long, and the GPU has finished writing it.
                let texels = unsafe { std::slice::from_raw_parts(start, count) }.to_vec();
                ProbeCopy::Done(ProbeTexels { texels, ..probe })
            }
            Some(Readback::Unreadable(cause)) => ProbeCopy::Unreadable(cause),
            _ => ProbeCopy::Refused,
        }
    }
}

fn commit_copy(queue: &MetalQueue, probe: &Probe) -> Option<Readback> {
    let (width, levels) = (probe.cube.width(), probe.cube.mipmapLevelCount());
    let level = (0..levels).find(|level| width >> level <= PROBE_SIDE).unwrap_or(levels.saturating_sub(1));
    let side = width >> level;
    let face_bytes = side * side * TEXEL_BYTES;
    let buffer = queue.device().newBufferWithLength_options(6 * face_bytes, MTLResourceOptions::StorageModeShared)?;
    let commands = queue.commandBuffer()?;
    let blit = commands.blitCommandEncoder()?;
    for face in 0..6 {
        // SAFETY: the cube has that face, level and size, the buffer has room, and the command buffer retains both.
        unsafe {
            blit.copyFromTexture_sourceSlice_sourceLevel_sourceOrigin_sourceSize_toBuffer_destinationOffset_destinationBytesPerRow_destinationBytesPerImage(
                &probe.cube,
                face,
                level,
                MTLOrigin { x: 0, y: 0, z: 0 },
                MTLSize { width: side, height: side, depth: 1 },
                &buffer,
                face * face_bytes,
                side * TEXEL_BYTES,
                face_bytes,
            );
        }
    }
    blit.endEncoding();
    commands.commit();
    let empty =
        ProbeTexels { side, texels: Vec::new(), camera_scale: probe.camera_scale, world_from_probe: probe.place };
    Some(Readback::Committed(commands, buffer, empty))
}
