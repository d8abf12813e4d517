//! Quad layers: pictures that the host's compositor draws.

use steadyframe_core::{HostError, Views};
use steadyframe_gpu::QuadLayer;

use crate::{App, GpuHost, space};

/// A [resource](App::resource): the quad layers of one frame.
///
/// They lie under the picture, so a pass has to cut a hole for each into the picture's alpha. Do that only for those that
/// are [accepted](Self::accepted), and draw the others in the scene.
#[derive(Debug, Default)]
pub struct QuadLayers {
    wanted: Vec<QuadLayer>,
    accepted: Vec<u64>,
}

impl QuadLayers {
    /// Adds a layer with a pose in the world, over those that were added before. Call it in
    /// [`Extension::late`](crate::Extension::late). Its texture is read after the frame's passes.
    pub fn push(&mut self, layer: QuadLayer) {
        self.wanted.push(layer);
    }

    /// The IDs of the layers that the host showed in the last drawn frame.
    pub fn accepted(&self) -> &[u64] {
        &self.accepted
    }
}

impl App {
    /// `eyes` are the latched ones, in the host's space.
    pub(crate) fn show_layers(&mut self, eyes: &Views, host: &mut impl GpuHost) -> Result<(), HostError> {
        let Some(QuadLayers { mut wanted, .. }) = self.resources.get_mut().map(std::mem::take) else { return Ok(()) };
        let Some(permit) = self.gate.as_ref().and_then(|gate| gate.try_permit().ok()) else { return Ok(()) };
        let host_from_world =
            space::head(eyes).to_affine() * space::head(&self.world_views(eyes)).to_affine().inverse();
        wanted.iter_mut().for_each(|layer| space::carry(&mut layer.pose, &host_from_world));
        self.resource::<QuadLayers>().accepted = host.show_quads(&wanted, &permit)?;
        Ok(())
    }
}
