//! A Radiance or OpenEXR file is refused, or gives a whole picture of finite light.
#![no_main]

use steadyframe_scene::Environment;

// libFuzzer's own hook aborts on any panic, even one in another crate's decoder that the loader catches.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |input: &[u8]| {
    let Ok(map) = Environment::from_bytes("fuzz", input) else { return };
    assert_eq!(map.pixels().len(), (map.width() * map.height()) as usize);
    assert!(map.pixels().iter().all(|pixel| pixel.is_finite() && pixel.min_element() >= 0.0));
});
