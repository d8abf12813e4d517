//! An OpenXR API layer that watches an unmodified program's frames, for `steadyframe record`.
//!
//! It does as little as it can inside the program: it notes the times of each frame's calls, and appends them to a
//! file as [`Message`]s. The `record` process makes the trace of those, so a program that is killed loses no ended
//! frame. The layer starts no thread, changes no frame's arguments, and passes on every result as it came. If it fails,
//! it stops recording and the program goes on.

mod dispatch;
mod entry;
mod frames;
mod hold;
mod hooks;
mod messages;
mod session;
mod vulkan;

pub use entry::negotiate;
pub use messages::{Frame, Message, SessionInfo};

/// The layer's name in its manifest.
pub const NAME: &str = "XR_APILAYER_STEADYFRAME_record";
/// The variable that names the folder for the messages, where each session makes a file. Without it nothing is recorded.
pub const FOLDER_VARIABLE: &str = "STEADYFRAME_RECORD_FOLDER";
/// If this variable is `1`, the layer holds `xrEndFrame` as the pacer would.
pub const STEADY_VARIABLE: &str = "STEADYFRAME_RECORD_STEADY";
/// If this variable is `1`, the layer times the GPU's work on Vulkan.
pub const GPU_VARIABLE: &str = "STEADYFRAME_RECORD_GPU";

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| value == "1")
}

/// Runs work of our own, whose panic must not unwind into the program.
fn guarded<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok().flatten()
}

fn warn(text: std::fmt::Arguments<'_>) {
    use std::io::Write;
    // The program may have closed standard error.
    let _ = writeln!(std::io::stderr(), "steadyframe record: {text}");
}
