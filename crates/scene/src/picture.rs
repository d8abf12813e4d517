//! Tells a picture's format by its content, since files are often renamed and MIME types wrong.

use std::io::Cursor;

use image::{ImageFormat, ImageReader};

use crate::limits::MAX_TEXTURE_SIDE;

pub(crate) const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

/// What the `image` crate does not recognise: where its mark is, the mark, and its name.
const OTHER_FORMATS: [(usize, &[u8], &str); 11] = [
    (0, KTX2_MAGIC, "a KTX2 texture"),
    (0, b"\xabKTX 11", "a KTX 1 texture"),
    (0, b"sB", "a .basis texture"),
    (0, b"8BPS", "a Photoshop (PSD) picture"),
    (0, b"\xff\x0a", "a JPEG XL picture"),
    (4, b"JXL ", "a JPEG XL picture"),
    (4, b"jP  ", "a JPEG 2000 picture"),
    (4, b"ftyphei", "a HEIC picture"),
    (0, b"<", "SVG, HTML or other markup"),
    (0, b"\x1f\x8b", "compressed with gzip"),
    (0, b"version https://git-lfs", "a Git LFS pointer, which `git lfs pull` replaces"),
];

/// The format of a texture's picture, if it is one that is read. Otherwise a sentence that names it.
pub(crate) fn texture_format(bytes: &[u8]) -> Result<ImageFormat, String> {
    match image::guess_format(bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => Ok(format),
        _ => Err(format!("it is {}", describe(bytes))),
    }
}

/// The size of a plain 2D picture in a KTX2 file, whose header is then known to be whole.
pub(crate) fn ktx2_size(bytes: &[u8]) -> Result<[u32; 2], String> {
    let header = bytes.first_chunk::<80>().ok_or("its KTX2 header is cut short")?;
    // After the magic, the format and the type's size come the width, height, depth, layers and faces.
    match bytemuck::pod_read_unaligned::<[u32; 5]>(&header[20..40]).map(u32::from_le) {
        [width, height, 0, 0 | 1, 1] => Ok([width, height]),
        _ => Err("it is a KTX2 volume, array or cube, not one picture".into()),
    }
}

/// What the bytes are, to follow "it is".
pub(crate) fn describe(bytes: &[u8]) -> String {
    let is_marked =
        |&&(at, mark, _): &&(usize, &[u8], &str)| bytes.get(at..).is_some_and(|rest| rest.starts_with(mark));
    if let Some(&(.., name)) = OTHER_FORMATS.iter().find(is_marked) {
        return name.to_owned();
    }
    match (image::guess_format(bytes), bytes) {
        (Ok(ImageFormat::Hdr), _) => "a Radiance HDR picture".to_owned(),
        (Ok(ImageFormat::OpenExr), _) => "an OpenEXR picture".to_owned(),
        (Ok(format), _) => format!("a picture in {} format", format!("{format:?}").to_uppercase()),
        (_, []) => "empty".to_owned(),
        // TGA has no mark. These are its header's colour map type, image type and bits a pixel.
        (_, [_, 0 | 1, 1..=3 | 9..=11, _, _, _, _, _, _, _, _, _, _, _, _, _, 8 | 15 | 16 | 24 | 32, ..]) => {
            "a picture in TGA format".to_owned()
        }
        _ => "in no known picture format".to_owned(),
    }
}

pub(crate) fn reader(bytes: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    // The crate's own limit is a quarter of the largest texture that is allowed, at 16 bits a channel.
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(u64::from(MAX_TEXTURE_SIDE).pow(2) * 9);
    reader.limits(limits);
    reader
}
