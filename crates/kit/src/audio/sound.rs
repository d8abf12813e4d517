//! Decoded sounds.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kira::Frame;
use kira::sound::FromFileError;
use kira::sound::static_sound::StaticSoundData;
use steadyframe_engine::core::Span;
use steadyframe_engine::scene::AssetFile;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

/// An hour of stereo at 48 kHz, which takes 1.4 GB. Higher lets a small compressed file fill the memory.
const MAX_FRAMES: usize = 3600 * 48_000;
/// From below a telephone's rate to the highest that converters have.
const RATES: std::ops::RangeInclusive<u32> = 1_000..=768_000;

/// A sound in memory. Clones share its samples.
#[derive(Clone)]
pub struct Sound {
    name: Arc<Path>,
    pub(super) data: StaticSoundData,
}

/// A file or a list of samples, and why it is not a sound.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the sound {}: {cause}", name.display())]
pub struct SoundError {
    /// The file, or the name given to the samples.
    pub name: PathBuf,
    /// What is wrong with it.
    pub cause: String,
}

impl Sound {
    /// Decodes a mono or stereo WAV, Ogg Vorbis, FLAC or MP3 file, whatever its name.
    pub fn load(file: impl Into<AssetFile>) -> Result<Self, SoundError> {
        let file = file.into();
        let bytes = file.read().map_err(|error| format!("{error}. Check the path"));
        // The decoders are another crate's, and a damaged file must not take the app down.
        let decoded = bytes.and_then(|bytes| {
            std::panic::catch_unwind(|| decode(bytes)).unwrap_or_else(|_| Err("its data is damaged".into()))
        });
        Self::checked(file.name(), decoded)
    }

    /// A mono sound from samples between −1 and 1, `rate` of them a second. `name` is for messages and tests.
    pub fn from_samples(name: &str, rate: u32, samples: impl IntoIterator<Item = f32>) -> Result<Self, SoundError> {
        Self::from_stereo_samples(name, rate, samples.into_iter().map(|sample| [sample; 2]))
    }

    /// The same from pairs of a left and a right sample.
    pub fn from_stereo_samples(
        name: &str,
        rate: u32,
        samples: impl IntoIterator<Item = [f32; 2]>,
    ) -> Result<Self, SoundError> {
        let frames = samples.into_iter().take(MAX_FRAMES + 1).map(|[left, right]| Frame::new(left, right)).collect();
        let data = StaticSoundData { sample_rate: rate, frames, settings: Default::default(), slice: None };
        Self::checked(name.as_ref(), Ok(data))
    }

    /// Its file, or the name given to its samples.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// How long it lasts at its own pitch.
    pub fn duration(&self) -> Span {
        self.data.duration().into()
    }

    fn checked(name: &Path, data: Result<StaticSoundData, String>) -> Result<Self, SoundError> {
        let checked = data.and_then(|data| {
            check_length(data.frames.len())?;
            if !RATES.contains(&data.sample_rate) {
                return Err(format!("its rate is {} Hz. Resample it to 48,000", data.sample_rate));
            }
            match data.frames.iter().position(|frame| !frame.left.is_finite() || !frame.right.is_finite()) {
                Some(index) => Err(format!("sample {index} is not a finite number")),
                None if data.frames.is_empty() => Err("it has no samples".into()),
                None => Ok(Self { name: name.into(), data }),
            }
        });
        checked.map_err(|cause| SoundError { name: name.into(), cause })
    }
}

fn check_length(frames: usize) -> Result<(), String> {
    if frames > MAX_FRAMES { Err(format!("it has more than {MAX_FRAMES} samples a channel. Split it")) } else { Ok(()) }
}

/// Adds up the packets' lengths without decoding them, since a header's length can be missing or wrong. It stops past the
/// limit, and at a fault, where decoding stops too.
fn count_frames(bytes: &[u8]) -> Option<usize> {
    let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
    let probe = symphonia::default::get_probe();
    let mut reader = probe.probe(&Default::default(), stream, Default::default(), Default::default()).ok()?;
    let track = reader.default_track(TrackType::Audio)?.id;
    let mut frames = 0_usize;
    while frames <= MAX_FRAMES {
        let Ok(Some(packet)) = reader.next_packet() else { break };
        if packet.track_id == track {
            frames = frames.saturating_add(usize::try_from(packet.block_dur().get()).unwrap_or(usize::MAX));
        }
    }
    Some(frames)
}

fn decode(bytes: Vec<u8>) -> Result<StaticSoundData, String> {
    check_length(count_frames(&bytes).unwrap_or(0))?;
    StaticSoundData::from_cursor(Cursor::new(bytes)).map_err(|error| match error {
        FromFileError::UnsupportedChannelConfiguration => "it has more than two channels. Mix it down".into(),
        other => format!("{other}. Save it as WAV, Ogg Vorbis, FLAC or MP3"),
    })
}

impl std::fmt::Debug for Sound {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the sound {} of {}", self.name.display(), self.duration())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: usize = 32_768;

    /// An 8-bit polynomial goes in the high byte, and so does its result.
    fn crc(bytes: &[u8], polynomial: u16) -> [u8; 2] {
        let shift = |sum: u16, _: u8| if sum & 0x8000 == 0 { sum << 1 } else { (sum << 1) ^ polynomial };
        bytes.iter().fold(0_u16, |sum, &byte| (0..8).fold(sum ^ (u16::from(byte) << 8), shift)).to_be_bytes()
    }

    /// Mono 16-bit silence at 48 kHz, whose header gives its length as `stated`. Zero means that it is not known.
    fn flac(blocks: u32, stated: u64) -> Vec<u8> {
        let mut file = b"fLaC".to_vec();
        file.extend([0x80_u8, 0, 0, 34, 0x80, 0, 0x80, 0, 0, 0, 0, 0, 0, 0]);
        file.extend(((48_000_u64 << 44) | (15 << 36) | stated).to_be_bytes());
        file.extend([0_u8; 16]);
        for number in 0..blocks {
            let mut frame = vec![0xff_u8, 0xf8, 0xfa, 0x08];
            frame.extend(char::from_u32(number).unwrap().to_string().bytes());
            frame.extend([crc(&frame, 0x0700)[0], 0, 0, 0]);
            frame.extend(crc(&frame, 0x8005));
            file.extend(frame);
        }
        file
    }

    #[test]
    fn a_long_file_is_refused_before_it_is_decoded_whatever_its_header_says() {
        assert_eq!(count_frames(&flac(3, 0)), Some(3 * BLOCK));
        for stated in [0, 48_000] {
            let file = flac((MAX_FRAMES / BLOCK + 10) as u32, stated);
            assert!(count_frames(&file).unwrap() > MAX_FRAMES);
            assert!(decode(file).err().unwrap().ends_with("Split it"));
        }
    }
}
