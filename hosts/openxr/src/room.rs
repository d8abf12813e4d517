//! The host's calls about the real room: passthrough and anchors.

use steadyframe_core::{Instant, Pose};

use crate::error::describe;
use crate::runtime::Runtime;
use crate::{Graphics, VulkanHost};

/// A place in the real room that the runtime keeps track of. It lasts as long as its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Anchor(u64);

impl Anchor {
    /// Stands for one that was destroyed before the runtime had made it.
    pub(crate) const UNWANTED: Self = Self(0);
}

impl<G: Graphics, R: Runtime> VulkanHost<G, R> {
    /// Shows or hides the real world behind the picture, from the next frame on. It says whether the world is shown: some
    /// headsets cannot show it, and glasses cannot hide it.
    pub fn set_passthrough(&mut self, is_wanted: bool) -> bool {
        if std::mem::replace(&mut self.wants_passthrough, is_wanted) != is_wanted {
            self.conditions.passthrough = self.runtime.set_passthrough(is_wanted);
        }
        self.conditions.passthrough
    }

    /// Pins what is at `pose` at that instant to the room. `None` if the runtime has no anchors, or refuses this one.
    pub fn create_anchor(&mut self, pose: Pose, at: Instant) -> Option<Anchor> {
        self.anchors_made += 1;
        let anchor = Anchor(self.anchors_made);
        match self.runtime.create_anchor(anchor, pose, self.timeline.time(at)) {
            Ok(()) => return Some(anchor),
            Err(openxr::sys::Result::ERROR_FEATURE_UNSUPPORTED) => {}
            Err(code) => tracing::warn!("{}", describe("making an anchor", code)),
        }
        None
    }

    /// Where an anchor is. `None` until the runtime has made it, and while it cannot find it.
    pub fn locate_anchor(&mut self, anchor: Anchor, at: Instant) -> Option<Pose> {
        self.runtime.locate_anchor(anchor, self.timeline.time(at))
    }

    /// Lets go of an anchor.
    pub fn destroy_anchor(&mut self, anchor: Anchor) {
        self.runtime.destroy_anchor(anchor);
    }
}
