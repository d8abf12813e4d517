//! Change lists: what a renderer reads in place of the whole scene.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::AssetId;

/// What has changed in a [`Scene`](crate::Scene). Any number of readers can follow it, each with its own cursors.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// The [slots](crate::Instance::slot) whose instance was added, removed or replaced.
    pub instances: ChangeList<u32>,
    /// The slots whose transform, joints or morph weights changed.
    pub poses: ChangeList<u32>,
    /// The slots that were [teleported](crate::Scene::teleport), whose last change of pose was no motion.
    pub jumps: ChangeList<u32>,
    /// The assets that were [written](crate::Writes).
    pub assets: ChangeList<AssetId>,
}

/// The latest changes of one kind, oldest first. An entry can repeat.
#[derive(Debug)]
pub struct ChangeList<T> {
    id: u64,
    /// How many entries have been dropped from the front.
    dropped: u64,
    entries: VecDeque<T>,
}

/// How far a reader has come in a [`ChangeList`]. The default has read nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeCursor {
    list: u64,
    position: u64,
}

impl<T> Default for ChangeList<T> {
    fn default() -> Self {
        Self { id: unique_number(), dropped: 0, entries: VecDeque::new() }
    }
}

impl<T: Copy> ChangeList<T> {
    /// The entries after `cursor`, which moves to the end.
    ///
    /// `None` means that anything may have changed: the cursor is new, is another list's, or has fallen so far behind
    /// that reading the whole scene is cheaper.
    pub fn read<'a>(&'a self, cursor: &mut ChangeCursor) -> Option<impl Iterator<Item = T> + use<'a, T>> {
        let end = ChangeCursor { list: self.id, position: self.dropped + self.entries.len() as u64 };
        let from = std::mem::replace(cursor, end);
        let start = from.position.checked_sub(self.dropped).filter(|_| from.list == self.id)?;
        Some(self.entries.range(start as usize..).copied())
    }

    pub(crate) fn push(&mut self, entry: T) {
        self.entries.push_back(entry);
    }

    /// Drops what only a reader that is far behind would want, in a list about `things` things. It gives the most that stay.
    pub(crate) fn drop_old(&mut self, things: usize) -> usize {
        // A frame can update twice, for late input. The constant covers several updates of a small scene.
        let kept = 2 * things + 1024;
        let excess = self.entries.len().saturating_sub(kept);
        self.entries.drain(..excess);
        self.dropped += excess as u64;
        kept
    }

    /// Like [`drop_old`](Self::drop_old), and makes room for each thing to change again.
    pub(crate) fn trim(&mut self, things: usize) {
        let kept = self.drop_old(things);
        self.entries.reserve(kept + things - self.entries.len());
    }
}

/// Never 0, and never the same twice in a process, so that a renderer cannot take one scene's state for another's.
pub(crate) fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
