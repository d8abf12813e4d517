//! Decoded sounds.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kira::Frame;
use kira::sound::FromFileError;
use kira::sound::static_sound::StaticSoundData;
use kira::sound::streaming::StreamingSoundData;
use steadyframe_engine::core::Span;
use steadyframe_engine::scene::AssetFile;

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
            std::panic::catch_unwind(|| decode(bytes.into())).unwrap_or_else(|_| Err("its data is damaged".into()))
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

fn decode(bytes: Arc<[u8]>) -> Result<StaticSoundData, String> {
    // This reads only the header, which in some files has no length.
    if let Ok(header) = StreamingSoundData::from_cursor(Cursor::new(bytes.clone())) {
        check_length(header.num_frames())?;
    }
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
