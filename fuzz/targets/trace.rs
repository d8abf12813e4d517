//! A trace is refused, or replays and is judged.
#![no_main]

mod recording;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = recording::as_file(input);
    let _ = steadyframe_trace::replay(&path, None);
    recording::report(&path);
    let _ = std::fs::remove_file(path);
});
