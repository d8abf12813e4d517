//! What added passes have read of the scene lately. Each read costs bandwidth in every frame, so unused ones expire.

use steadyframe_core::Span;

use crate::Access;

/// A judgement: long enough for an effect that blinks or pulses. With less, such a pass would miss frames while its
/// textures are made again. With more, a tiled GPU would go on storing samples that nothing reads.
const KEPT_FOR: Span = Span::from_millis(5000);

/// Each read, and the time for which no pass has used it.
#[derive(Default)]
pub struct RecentReads(Vec<(Access, Span)>);

impl RecentReads {
    pub fn all(&self) -> Access {
        self.0.iter().map(|&(read, _)| read).collect()
    }

    pub fn add(&mut self, reads: Access) {
        self.0.extend((reads - self.all()).iter().map(|read| (read, Span::ZERO)));
    }

    /// Counts a frame that is `delta` long and in which passes asked for `used`.
    pub fn age(&mut self, used: Access, delta: Span) {
        self.0.retain_mut(|(read, idle)| {
            *idle = if used.contains(*read) { Span::ZERO } else { *idle + delta };
            *idle < KEPT_FOR
        });
    }
}
