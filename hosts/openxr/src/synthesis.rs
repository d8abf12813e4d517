//! Frame synthesis: at half rate, frames carry motion vectors and depth, from which the runtime makes those in between.

use steadyframe_core::{HostError, Pose};

use crate::images::Lease;
use crate::runtime::{Chain, Motion, Runtime};
use crate::session::Session;
use crate::{Graphics, MotionImages};

pub struct Synthesis {
    /// The vectors' and their depth's.
    leases: [Lease; 2],
    /// The pacer has halved the rate.
    pub is_wanted: bool,
    /// What the app has said of the open frame.
    pub space_delta: Option<Pose>,
}

impl Synthesis {
    pub fn new(images: &MotionImages) -> Self {
        let leases = [(Chain::Motion, &images.vectors), (Chain::MotionDepth, &images.depth)];
        let leases = leases.map(|(chain, set)| Lease::new(chain, set.images.len()));
        Self { leases, is_wanted: false, space_delta: Some(Pose::IDENTITY) }
    }

    /// The two images, if they are wanted and both can be had now. Without them the frame is still drawn.
    pub fn obtain(
        &mut self,
        runtime: &mut impl Runtime,
        graphics: &impl Graphics,
        session: &mut Session,
    ) -> Result<Option<[usize; 2]>, HostError> {
        if !self.is_wanted {
            return Ok(None);
        }
        let [vectors, depth] = self.leases.each_mut().map(|lease| lease.obtain(runtime, graphics, session));
        Ok(vectors?.zip(depth?).map(Into::into))
    }

    /// Gives the drawn images to the compositor, and says what their layer is to carry.
    pub fn release(
        &mut self,
        runtime: &mut impl Runtime,
        graphics: &impl Graphics,
        session: &mut Session,
    ) -> Result<Option<Motion>, HostError> {
        let [vectors, depth] = self.leases.each_mut().map(|lease| lease.release(runtime, graphics, session));
        Ok((vectors? & depth?).then_some(Motion { space_delta: self.space_delta }))
    }
}
