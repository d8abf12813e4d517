//! The thread that feeds the audio device, and that keeps time in silence while there is none.

#[cfg(target_os = "linux")]
mod alsa;
#[cfg(not(target_os = "linux"))]
mod cpal;

use std::sync::{Arc, Mutex, PoisonError, Weak};

use steadyframe_engine::core::{Instant, Span, system_clock};

#[cfg(target_os = "linux")]
use self::alsa::play;
#[cfg(not(target_os = "linux"))]
use self::cpal::play;
use super::mixer::{Mixer, SAMPLE_RATE, length_of};

/// How soon a device that is plugged in is found. Each try may ask a sound server.
const RETRY_EVERY: Span = Span::from_secs(3);
/// The samples that are mixed and dropped at once while there is no device: 50 ms.
const SILENT_BLOCK: usize = 2_400;

/// The thread plays for as long as this lives.
pub(super) struct Output {
    _mixer: Arc<Mutex<Mixer>>,
}

/// The thread's hold on the mixer.
#[derive(Clone)]
struct Source(Weak<Mutex<Mixer>>);

impl Source {
    fn is_wanted(&self) -> bool {
        self.0.strong_count() > 0
    }

    /// See [`Mixer::mix`]. Only one thread mixes at a time, so the lock is never contended.
    fn mix(&self, out: &mut [f32], channels: u16, rate: u32, heard: Instant) {
        match self.0.upgrade() {
            Some(mixer) => mixer.lock().unwrap_or_else(PoisonError::into_inner).mix(out, channels, rate, heard),
            None => out.fill(0.0),
        }
    }
}

impl Output {
    /// Opens the default device on another thread, since that can take longer than a frame.
    pub fn start(mixer: Mixer) -> Self {
        Self::start_with(mixer, play)
    }

    fn start_with(mixer: Mixer, play: impl Fn(&Source) -> Result<(), String> + Send + 'static) -> Self {
        let mixer = Arc::new(Mutex::new(mixer));
        let source = Source(Arc::downgrade(&mixer));
        let feed = move || {
            let mut has_warned = false;
            while let Err(cause) = play(&source) {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("there is no audio device, so the app runs silent: {cause}");
                }
                keep_time(&source, RETRY_EVERY);
                if !source.is_wanted() {
                    break;
                }
            }
        };
        if let Err(error) = std::thread::Builder::new().name("audio".into()).spawn(feed) {
            tracing::warn!("the audio thread could not be started, so the app runs silent: {error}");
        }
        Self { _mixer: mixer }
    }
}

/// Lets the sounds run on unheard, so that a device which comes later does not play them late.
fn keep_time(source: &Source, length: Span) {
    let (start, mut dropped) = (system_clock::now(), vec![0.0; SILENT_BLOCK]);
    let mut due = start;
    while source.is_wanted() && due - start < length {
        source.mix(&mut dropped, 1, SAMPLE_RATE, due);
        due += length_of(SILENT_BLOCK, SAMPLE_RATE);
        system_clock::sleep_until(due);
    }
}
