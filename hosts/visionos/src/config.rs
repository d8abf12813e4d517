//! What an app asks of the host.

use steadyframe_core::Origin;

/// How to run on the layer. Passthrough, hands and the room's light are chosen where Swift opens the space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// Where the world's origin is. Holding the Digital Crown moves it.
    pub origin: Origin,
    /// Tell the compositor the pacer's cadence, as its frame repeat count. Apple says that this saves power. It cannot
    /// make frames more even, since the loop spaces them itself.
    pub repeat_frames: bool,
}
