//! The native libraries, and the zip archive that holds them.

use std::fs::File;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub const LOADER: &str = "libopenxr_loader.so";
const ABI: &str = "arm64-v8a";
/// Android maps a stored library straight from the APK, so it has to start on a page. The largest pages are 16 KB.
const PAGE: u16 = 16384;
/// What Android asks of every other stored file.
const WORD: u16 = 4;

/// A library that a headset can load.
pub fn read_library(path: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    check_arm64(bytes, path)
}

/// The loader, from Khronos's archive or on its own.
pub fn read_loader(path: &Path) -> Result<Vec<u8>> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("so")) {
        return read_library(path);
    }
    let unpack = || -> Result<Vec<u8>> {
        let mut archive = ZipArchive::new(Cursor::new(std::fs::read(path)?))?;
        let wanted = format!("{ABI}/{LOADER}");
        let name = archive.file_names().flatten().find(|name| name.ends_with(&wanted)).map(String::from);
        let mut bytes = Vec::new();
        archive.by_name(&name.with_context(|| format!("it has no {wanted}"))?)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    check_arm64(unpack().with_context(|| format!("cannot take the OpenXR loader from {}", path.display()))?, path)
}

fn check_arm64(library: Vec<u8>, path: &Path) -> Result<Vec<u8>> {
    const MACHINE_AARCH64: [u8; 2] = [183, 0];
    let is_arm64 = library.starts_with(b"\x7fELF") && library.get(18..20) == Some(&MACHINE_AARCH64[..]);
    ensure!(is_arm64, "{} is no library for 64-bit Arm, which every Android headset has", path.display());
    Ok(library)
}

/// Copies `linked` with the libraries added, and aligns what is stored.
pub fn repack(linked: &Path, libraries: &[(String, Vec<u8>)], packed: &Path) -> Result<()> {
    let (mut from, mut to) = (ZipArchive::new(File::open(linked)?)?, ZipWriter::new(File::create(packed)?));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for index in 0..from.len() {
        let mut file = from.by_index(index)?;
        if file.compression() == CompressionMethod::Stored {
            to.start_file(file.name()?.into_owned(), stored.with_alignment(WORD))?;
            std::io::copy(&mut file, &mut to)?;
        } else {
            to.raw_copy_file(file)?;
        }
    }
    for (name, bytes) in libraries {
        to.start_file(format!("lib/{ABI}/{name}"), stored.with_alignment(PAGE))?;
        to.write_all(bytes)?;
    }
    to.finish()?;
    Ok(())
}
