//! kira's mixer on a timeline: each block is mixed for the instant at which it will be heard, so that a sound starts on
//! the sample at which its frame is shown.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use kira::backend::{Backend, Renderer};
use kira::info::Info;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::sound::{Sound, SoundData};
use kira::{AudioManager, AudioManagerSettings, Frame};
use steadyframe_engine::core::{Instant, Span};

/// The samples a second of the offline mix, and of a device unless it has a rate of its own.
pub const SAMPLE_RATE: u32 = 48_000;
/// The samples that are mixed at once: 1.3 ms. A pause starts and ends on such a block, with a fade over it.
const BLOCK: usize = 64;

/// The instants that the loop and the mixer's thread share, in nanoseconds.
pub(super) struct Times {
    /// When the block that is being mixed will be heard.
    block: AtomicI64,
    pause: AtomicI64,
    resume: AtomicI64,
}

impl Times {
    /// Holds every sound from `instant` on, unless they are held already.
    pub fn pause_at(&self, instant: Instant) {
        if self.resume.load(Ordering::SeqCst) != i64::MAX {
            self.pause.store(instant.as_nanos(), Ordering::SeqCst);
            self.resume.store(i64::MAX, Ordering::SeqCst);
        }
    }

    /// Lets them go on at `instant`, if they are held.
    pub fn resume_at(&self, instant: Instant) {
        self.resume.compare_exchange(i64::MAX, instant.as_nanos(), Ordering::SeqCst, Ordering::SeqCst).ok();
    }

    fn is_paused(&self, during: std::ops::Range<Instant>) -> bool {
        let resume = self.resume.load(Ordering::SeqCst);
        during.end.as_nanos() <= resume && during.start.as_nanos() >= self.pause.load(Ordering::SeqCst)
    }
}

/// A kira backend that only keeps the renderer, for a [`Mixer`] to take.
pub(super) struct Detached(Option<Renderer>);

impl Backend for Detached {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), SAMPLE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

/// The half of the mixer that makes samples. It neither allocates nor waits.
pub(super) struct Mixer {
    renderer: Renderer,
    times: Arc<Times>,
    rate: u32,
    is_paused: bool,
}

impl Mixer {
    /// A mixer, with the manager and the times that control it.
    pub fn new() -> (Self, AudioManager<Detached>, Arc<Times>) {
        let settings = AudioManagerSettings { internal_buffer_size: BLOCK, ..Default::default() };
        let Ok(mut manager) = AudioManager::<Detached>::new(settings);
        let renderer = manager.backend_mut().0.take().expect("a new manager starts its backend");
        let times = Arc::new(Times { block: 0.into(), pause: 0.into(), resume: i64::MIN.into() });
        (Self { renderer, times: times.clone(), rate: SAMPLE_RATE, is_paused: false }, manager, times)
    }

    /// Fills `out` with interleaved samples, of which the first will be heard at `heard`.
    pub fn mix(&mut self, out: &mut [f32], channels: u16, rate: u32, heard: Instant) {
        if std::mem::replace(&mut self.rate, rate) != rate {
            self.renderer.on_change_sample_rate(rate);
        }
        self.renderer.on_start_processing();
        let (width, block_length) = (usize::from(channels), length_of(BLOCK, rate));
        for (index, block) in out.chunks_mut(BLOCK * width).enumerate() {
            let start = heard + length_of(index * BLOCK, rate);
            let is_paused = self.times.is_paused(start..start + block_length);
            let was_paused = std::mem::replace(&mut self.is_paused, is_paused);
            if is_paused && was_paused {
                block.fill(0.0);
                continue;
            }
            self.times.block.store(start.as_nanos(), Ordering::Relaxed);
            self.renderer.process(block, channels);
            if is_paused != was_paused {
                let count = (block.len() / width) as f32;
                for (step, samples) in block.chunks_mut(width).enumerate() {
                    let risen = (step as f32 + 0.5) / count;
                    samples.iter_mut().for_each(|sample| *sample *= if is_paused { 1.0 - risen } else { risen });
                }
            }
        }
    }
}

/// How long so many samples of a channel last.
pub(super) fn length_of(samples: usize, rate: u32) -> Span {
    Span::from_secs_f64(samples as f64 / f64::from(rate))
}

/// A sound that is silent until an instant. One whose instant has passed starts at once, from its beginning.
pub(super) struct Scheduled<S> {
    pub sound: S,
    pub start: Option<Instant>,
    pub times: Arc<Times>,
}

impl SoundData for Scheduled<StaticSoundData> {
    type Error = ();
    type Handle = StaticSoundHandle;

    fn into_sound(self) -> Result<(Box<dyn Sound>, StaticSoundHandle), ()> {
        let (sound, handle) = self.sound.into_sound()?;
        Ok((Box::new(Scheduled { sound, start: self.start, times: self.times }), handle))
    }
}

impl Sound for Scheduled<Box<dyn Sound>> {
    fn on_start_processing(&mut self) {
        self.sound.on_start_processing();
    }

    fn process(&mut self, out: &mut [Frame], dt: f64, info: &Info) {
        let block = Instant::from_nanos(self.times.block.load(Ordering::Relaxed));
        let lead = self.start.map_or(0, |start| ((start - block).as_secs_f64() / dt).round() as usize);
        let (silent, heard) = out.split_at_mut(lead.min(out.len()));
        silent.fill(Frame::ZERO);
        if !heard.is_empty() {
            self.start = None;
            self.sound.process(heard, dt, info);
        }
    }

    fn finished(&self) -> bool {
        self.sound.finished()
    }
}
