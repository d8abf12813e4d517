//! Radiance's `.hdr` format. The `image` crate decodes the scanlines. It reads one of the eight orientations and applies
//! no exposure, so the header is read here.

use std::io::Read;

use glam::Vec3;
use image::ImageDecoder;
use image::codecs::hdr::HdrDecoder;

use super::{Cause, Environment};
use crate::Texture;

pub(super) fn is_radiance(bytes: &[u8]) -> bool {
    // Some writers leave out the first line.
    [&b"#"[..], b"FORMAT=", b"EXPOSURE="].iter().any(|start| bytes.starts_with(start))
}

/// One half of a resolution line such as `-Y 512 +X 1024`. The first half counts the scanlines.
#[derive(Clone, Copy)]
struct Axis {
    is_vertical: bool,
    /// It runs upwards, or to the left.
    is_reversed: bool,
    length: u32,
}

impl Axis {
    fn parse(name: &str, length: &str) -> Option<Self> {
        let (is_vertical, is_reversed) = match name {
            "-Y" => (true, false),
            "+Y" => (true, true),
            "+X" => (false, false),
            "-X" => (false, true),
            _ => return None,
        };
        Some(Self { is_vertical, is_reversed, length: length.parse().ok()? })
    }

    /// The place in the file of a row from the top, or of a column from the left.
    fn stored(self, x: u32, y: u32) -> usize {
        let index = if self.is_vertical { y } else { x };
        (if self.is_reversed { self.length - 1 - index } else { index }) as usize
    }
}

pub(super) fn read(mut bytes: &[u8]) -> Result<Environment, Cause> {
    let gain = read_header(&mut bytes)?;
    let [slow, fast] = parse_resolution(&next_line(&mut bytes)?).ok_or("its resolution line is damaged")?;
    let (width, height) = if slow.is_vertical { (fast.length, slow.length) } else { (slow.length, fast.length) };
    Texture::check_size(width, height)?;
    let count = width as usize * height as usize;
    // A run covers at most 127 values of one channel in two bytes, so a shorter file cannot be whole.
    if bytes.len() < count / 16 {
        return Err(format!("it is cut short: {} bytes cannot hold {width}×{height} pixels", bytes.len()).into());
    }
    let plain_header = format!("#?RADIANCE\n\n-Y {} +X {}\n", slow.length, fast.length);
    let mut pixels = vec![[0f32; 3]; count];
    let decoder = HdrDecoder::new(plain_header.as_bytes().chain(bytes))?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut pixels)).map_err(|error| match error {
        image::ImageError::IoError(_) => "it is cut short".into(),
        other => Cause::from(other),
    })?;
    if !slow.is_vertical || slow.is_reversed || fast.is_reversed {
        let stored = |x, y| pixels[slow.stored(x, y) * fast.length as usize + fast.stored(x, y)];
        pixels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| stored(x, y)).collect();
    }
    Ok(Environment::from_pixels(width, height, pixels.into_iter().map(|pixel| Vec3::from(pixel) / gain)))
}

/// What the pixels were multiplied by: the product of every `EXPOSURE` and `COLORCORR` line.
fn read_header(bytes: &mut &[u8]) -> Result<Vec3, Cause> {
    let mut gain = Vec3::ONE;
    loop {
        let line = next_line(bytes)?;
        if line.is_empty() {
            return Ok(gain);
        }
        // An indented line is the history of another picture, and does not count.
        let Some((key, value)) = line.split_once('=') else { continue };
        let factors = value.split_whitespace().map_while(|word| word.parse().ok().filter(|&factor: &f32| factor > 0.0));
        match (key, &factors.take(3).collect::<Vec<_>>()[..]) {
            ("EXPOSURE", &[factor, ..]) => gain *= factor,
            ("COLORCORR", &[red, green, blue]) => gain *= Vec3::new(red, green, blue),
            ("FORMAT", _) if value.trim() != "32-bit_rle_rgbe" => {
                return Err(format!("its pixels are {:.20}, not RGBE", value.escape_debug().to_string()).into());
            }
            _ => {}
        }
    }
}

fn parse_resolution(line: &str) -> Option<[Axis; 2]> {
    let mut words = line.split_whitespace();
    let [slow, fast] = [Axis::parse(words.next()?, words.next()?)?, Axis::parse(words.next()?, words.next()?)?];
    (slow.is_vertical != fast.is_vertical).then_some([slow, fast])
}

fn next_line(bytes: &mut &[u8]) -> Result<String, Cause> {
    let end = bytes.iter().position(|&byte| byte == b'\n').ok_or("its header is cut short")?;
    let line = String::from_utf8_lossy(&bytes[..end]).trim_end_matches('\r').to_owned();
    *bytes = &bytes[end + 1..];
    Ok(line)
}
