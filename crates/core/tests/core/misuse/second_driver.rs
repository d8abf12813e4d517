use steadyframe_core::{Ending, FrameLoop, Host, Permit};

fn drive<H: Host>(frames: &mut FrameLoop<H>, permit: &Permit, ending: Ending<'_>) {
    frames.host_mut().take(1);
    frames.host_mut().acquire(permit);
    frames.host_mut().end(ending);
}

fn main() {}
