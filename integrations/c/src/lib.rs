//! The C interface to the clock, the pacer, the gate and the trace. `include/steadyframe.h` is made from it.
//!
//! C drives the same [`FrameLoop`](steadyframe_core::FrameLoop) as Rust does. What Rust's types refuse to compile is
//! refused here with a status. The caller's part is what it is for any C library: a pointer is null or valid, and a
//! handle is not used after it has been destroyed.

#![expect(unsafe_code, reason = "the whole crate is the border with C")]

mod clock;
mod frame;
mod frame_loop;
mod gate;
mod host;
mod pacer;
mod session;
mod status;
mod trace;

/// The version of this interface. It rises when a structure or a call changes.
pub const SF_ABI_VERSION: u32 = 2;

/// The library's `SF_ABI_VERSION`, to compare with the header's.
#[unsafe(no_mangle)]
pub extern "C" fn sf_abi_version() -> u32 {
    SF_ABI_VERSION
}
