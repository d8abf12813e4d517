//! A splat file is refused, or gives a cloud within the limit.
#![no_main]

use std::io::Write;

use steadyframe_scene::{AssetFile, Package};
use steadyframe_splats::Splats;

const SOG_FILES: [&str; 8] = [
    "meta.json",
    "means_l.webp",
    "means_u.webp",
    "scales.webp",
    "sh0.webp",
    "quats.webp",
    "palette.webp",
    "labels.webp",
];

// libFuzzer's own hook aborts on any panic, even one in another crate's decoder that the loader catches.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |input: &[u8]| {
    for file in [AssetFile::from_bytes("fuzz.splat", input.to_vec()), wrapped(input)] {
        let Ok(splats) = Splats::load(file) else { continue };
        assert!(splats.fitted(1.0).count() as u64 <= steadyframe_splats::MAX_SPLATS);
    }
});

/// A fuzzer cannot get past a checksum, so gzip is added here and a SOG is given loose.
fn wrapped(input: &[u8]) -> AssetFile {
    if let [b'N', b'G', b'S', b'P', 2 | 3, ..] = input {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
        gzip.write_all(input).unwrap();
        return AssetFile::from_bytes("fuzz.spz", gzip.finish().unwrap());
    }
    let Some(mut rest) = input.strip_prefix(b"SOG") else { return AssetFile::from_bytes("fuzz", input.to_vec()) };
    let files = SOG_FILES.map(|name| {
        let Some((length, after)) = rest.split_first_chunk() else { return (name, Vec::new()) };
        let file;
        (file, rest) = after.split_at(usize::from(u16::from_le_bytes(*length)).min(after.len()));
        (name, file.to_vec())
    });
    Package::from_files(files).file("meta.json")
}
