//! One model of an app's state, for all hosts.

pub(crate) mod machine;

use std::fmt;

/// Whether the app is visible, and whether it may use the GPU. In every state but `Active`, game time stands still.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifecycle {
    /// Frames are drawn.
    Active,
    /// Nobody sees the app: its window is covered, or its session is idle or behind another. Loading goes on.
    Hidden,
    /// The system is about to forbid GPU work. The gate is closed.
    Inactive,
    /// The system forbids GPU work.
    Background,
    /// The session, the runtime or the device is gone. The gate is closed until a new host takes over.
    Lost,
}

impl Lifecycle {
    /// Whether the gate is open in this state.
    pub const fn allows_gpu_work(self) -> bool {
        matches!(self, Self::Active | Self::Hidden)
    }
}

impl fmt::Display for Lifecycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Active => "active",
            Self::Hidden => "hidden",
            Self::Inactive => "inactive",
            Self::Background => "in the background",
            Self::Lost => "lost",
        })
    }
}
