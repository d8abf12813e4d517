//! Text, panels, lines, locomotion and sound, as extensions of an `App`.

#[cfg(feature = "audio")]
mod audio;
mod lines;
mod locomotion;
#[cfg(feature = "panels")]
mod panels;
#[cfg(any(feature = "panels", feature = "text"))]
mod place;
#[cfg(feature = "text")]
mod text;
mod upload;

#[cfg(feature = "audio")]
pub use audio::{Audio, PlayedSound, SAMPLE_RATE, Sound, SoundError, Voice, VoiceId};
#[cfg(feature = "panels")]
pub use egui;
pub use lines::{Line, Lines, Trail};
pub use locomotion::{Locomotion, SnapTurn, StickTurn, StickWalk, Teleport, Unwalkable};
#[cfg(feature = "panels")]
pub use panels::{Panel, Panels};
#[cfg(any(feature = "panels", feature = "text"))]
pub use place::Place;
#[cfg(feature = "text")]
pub use text::{Align, Font, FontError, Label, Text};
