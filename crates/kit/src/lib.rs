//! Text, panels, lines, locomotion and sound, as extensions of an `App`.

#[cfg(any(feature = "panels", feature = "text"))]
mod place;
#[cfg(feature = "text")]
mod text;
#[cfg(any(feature = "panels", feature = "text"))]
mod upload;

#[cfg(any(feature = "panels", feature = "text"))]
pub use place::Place;
#[cfg(feature = "text")]
pub use text::{Align, Font, FontError, Label, Text};
