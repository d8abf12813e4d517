//! Text, panels, lines, locomotion and sound, as extensions of an `App`.
