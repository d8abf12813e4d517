//! What an app asks of the host.

use steadyframe_core::Origin;

/// How to run on the layer. Passthrough, hands and the room's light are chosen where Swift opens the space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// Where the world's origin is. Holding the Digital Crown moves it.
    pub origin: Origin,
    /// Tell the compositor the pacer's cadence, as its frame repeat count. Apple says that this saves power. It cannot
    /// make frames more even, since the loop spaces them itself.
    pub repeat_frames: bool,
    /// The picture's width and height, in percent of what the display shows at the centre of the gaze.
    pub resolution_percent: u32,
    /// The renderer fills only the pacer's share of the pixels, from the top left corner, and the host scales that up.
    pub scales_pixels: bool,
}

impl Default for Config {
    fn default() -> Self {
        // At 65%, the pacer's floor of half the pixels costs about what a whole drawable does with no foveation.
        Self { origin: Origin::default(), repeat_frames: false, resolution_percent: 65, scales_pixels: false }
    }
}

impl Config {
    /// An eye's width and height, for a drawable of `physical` texels that stand for `logical` pixels.
    ///
    /// It is never less than the drawable's, nor more than the display can show.
    pub fn picture_size(&self, physical: [u32; 2], logical: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| (logical[axis].saturating_mul(self.resolution_percent.min(100)) / 100).max(physical[axis]))
    }
}
