//! A host as an app sees it while a loop drives it.

use std::ops::{Deref, DerefMut};

/// A loop's host, with all its methods but [`take`](crate::Host::take), [`acquire`](crate::Host::acquire),
/// [`submitted`](crate::Host::submitted) and [`end`](crate::Host::end). A second caller of those would break the platform's order of frames.
pub struct Hosted<H>(pub(super) H);

/// No value has this type, so a call that needs one does not compile.
#[doc(hidden)]
pub enum OnlyTheLoopCallsThis {}

// Method lookup finds these before it dereferences to the host's.
#[doc(hidden)]
impl<H> Hosted<H> {
    pub fn take(&mut self, _: OnlyTheLoopCallsThis) {}

    pub fn acquire(&mut self, _: OnlyTheLoopCallsThis) {}

    pub fn latching(&mut self, _: OnlyTheLoopCallsThis) {}

    pub fn submitted(&mut self, _: OnlyTheLoopCallsThis) {}

    pub fn end(&mut self, _: OnlyTheLoopCallsThis) {}
}

impl<H> Deref for Hosted<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.0
    }
}

impl<H> DerefMut for Hosted<H> {
    fn deref_mut(&mut self) -> &mut H {
        &mut self.0
    }
}
