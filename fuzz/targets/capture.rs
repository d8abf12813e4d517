//! Another tool's capture is refused, or is judged.
#![no_main]

mod recording;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = recording::as_file(input);
    recording::report(&path);
    let _ = std::fs::remove_file(path);
});
