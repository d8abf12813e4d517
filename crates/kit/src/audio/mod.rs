//! Spatial sound on kira, scheduled by the frame's time.

mod mixer;
mod output;
mod sound;
mod voice;

use std::path::PathBuf;
use std::sync::Arc;

use glam::{Quat, Vec3};
use kira::AudioManager;
use kira::listener::ListenerHandle;
use steadyframe_engine::core::{Event, FrameTime, Instant, JobHandle, Lifecycle, Span};
use steadyframe_engine::scene::AssetFile;
use steadyframe_engine::{App, Extension, Result};

pub use self::mixer::SAMPLE_RATE;
use self::mixer::{Detached, Mixer, Times, length_of};
use self::output::Output;
pub use self::sound::{Sound, SoundError};
use self::voice::Playing;
pub use self::voice::{Voice, VoiceId};

/// Sound, on [`App`]. A sound starts when its frame is shown, is heard from the head, and pauses with game time.
///
/// ```no_run
/// # use steadyframe_engine::prelude::*;
/// # use steadyframe_kit::{Audio, Sound};
/// let mut app = App::new("Brook");
/// app.play_sound(&Sound::load("water.ogg")?).at(Vec3::new(-3.0, 0.0, 0.0)).volume(0.5).looping();
/// # Ok::<(), steadyframe_kit::SoundError>(())
/// ```
pub trait Audio {
    /// Plays a sound from this frame on, or from the next if it is called between frames.
    fn play_sound(&mut self, sound: &Sound) -> Voice<'_>;

    /// A voice, for as long as it plays.
    fn voice(&mut self, id: VoiceId) -> Option<Voice<'_>>;

    /// Sets a factor on the amplitude of all sounds. It starts as 1.
    fn set_volume(&mut self, volume: f32);

    /// [`Sound::load`] on another thread.
    fn load_sound(&mut self, file: impl Into<AssetFile>) -> JobHandle<Sound>;

    /// Opens the audio device when the run starts. Otherwise the first sound opens it, and is late by that long.
    fn preload_audio(&mut self);

    /// On the test host, every sound that has started, oldest first. On other hosts it is empty.
    fn sounds_played(&self) -> &[PlayedSound];

    /// Makes the test host mix its loops and the sounds that start from now on, for [`mixed_sound`](Self::mixed_sound).
    fn record_mix(&mut self);

    /// What a listener on the test host has heard, left and right, until one refresh before the last frame is shown.
    /// Sample `n` is at `n` / [`SAMPLE_RATE`] seconds of the virtual clock.
    fn mixed_sound(&self) -> &[[f32; 2]];
}

/// A sound that started on the test host.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayedSound {
    /// [`Sound::name`].
    pub name: PathBuf,
    /// The instant at which its frame is shown.
    pub at: Instant,
    /// Where it was in the world, if it has a place.
    pub position: Option<Vec3>,
    /// What [`Voice::volume`] was given.
    pub volume: f32,
}

impl Audio for App {
    fn play_sound(&mut self, sound: &Sound) -> Voice<'_> {
        let state = state(self);
        state.voice_count += 1;
        let id = VoiceId(state.voice_count);
        state.voices.push(Playing::new(id, sound.clone()));
        self.voice(id).expect("it has just been added")
    }

    fn voice(&mut self, id: VoiceId) -> Option<Voice<'_>> {
        let playing = self.resources.get_mut::<State>()?.voices.iter_mut().rfind(|voice| voice.id == id)?;
        Some(Voice { playing, scene: &self.scene })
    }

    fn set_volume(&mut self, volume: f32) {
        state(self).volume = if volume.is_finite() { volume.max(0.0) } else { 0.0 };
    }

    fn load_sound(&mut self, file: impl Into<AssetFile>) -> JobHandle<Sound> {
        self.preload_audio();
        self.load(file, |file, _| Ok(Sound::load(file)?))
    }

    fn preload_audio(&mut self) {
        state(self);
    }

    fn sounds_played(&self) -> &[PlayedSound] {
        self.resources.get::<State>().map_or(&[], |state| &state.played)
    }

    fn record_mix(&mut self) {
        state(self).recording.get_or_insert_default();
    }

    fn mixed_sound(&self) -> &[[f32; 2]] {
        self.resources.get::<State>().and_then(|state| state.recording.as_deref()).unwrap_or_default()
    }
}

#[derive(Default)]
struct State {
    voices: Vec<Playing>,
    voice_count: u64,
    volume: f32,
    played: Vec<PlayedSound>,
    recording: Option<Vec<[f32; 2]>>,
}

fn state(app: &mut App) -> &mut State {
    app.resource_or_else(|app| {
        app.add_extension(Playback::default());
        State { volume: 1.0, ..State::default() }
    })
}

/// The loop's end of the mixer.
struct Controls {
    manager: AudioManager<Detached>,
    listener: ListenerHandle,
    times: Arc<Times>,
    sink: Sink,
}

enum Sink {
    Device { _output: Output },
    Offline(Box<Mixer>),
}

impl Controls {
    fn new(sink: impl FnOnce(Mixer) -> Sink) -> Result<Self> {
        let (mixer, mut manager, times) = Mixer::new();
        let listener = manager.add_listener(Vec3::ZERO, Quat::IDENTITY)?;
        Ok(Self { manager, listener, times, sink: sink(mixer) })
    }

    fn has_free_track(&self) -> bool {
        self.manager.num_sub_tracks() < self.manager.sub_track_capacity()
    }
}

/// Hands each frame's voices to the mixer. A test has one only while it records.
#[derive(Default)]
struct Playback {
    controls: Option<Controls>,
    has_warned: bool,
}

/// When the frame is shown, on the mixer's timeline: the system's clock, or a test's virtual one.
fn shown_at(app: &App) -> Instant {
    app.time().presentation - app.host().ahead_of_system_clock.unwrap_or(Span::ZERO)
}

impl Extension for Playback {
    fn start(&mut self, app: &mut App) -> Result {
        if app.host().ahead_of_system_clock.is_some() {
            self.controls = Some(Controls::new(|mixer| Sink::Device { _output: Output::start(mixer) })?);
        }
        Ok(())
    }

    fn after_update(&mut self, app: &mut App, time: FrameTime) -> Result {
        let (shown, is_test) = (shown_at(app), app.host().ahead_of_system_clock.is_none());
        let head_from_world = app.input.head().to_affine().inverse();
        let Some(State { voices, volume, played, recording, .. }) = app.resources.get_mut() else { return Ok(()) };
        if self.controls.is_none() && recording.is_some() {
            self.controls = Some(Controls::new(|mixer| Sink::Offline(Box::new(mixer)))?);
        }
        if let Some(Controls { times, sink, .. }) = &mut self.controls {
            times.resume_at(shown);
            // Like a device, the offline mix runs ahead of what is heard: this frame's sounds find one refresh left.
            if let (Sink::Offline(mixer), Some(recording)) = (sink, recording) {
                mix_until(mixer, recording, shown - time.period);
            }
        }
        voices.retain_mut(|voice| {
            let is_new = voice.is_new();
            if !voice.advance(&app.scene, time.delta) {
                return false;
            }
            if is_new && is_test {
                let (name, position, volume) = (voice.sound.name().into(), voice.position, voice.volume);
                played.push(PlayedSound { name, at: shown, position, volume });
            }
            let heard = voice.heard_from(&head_from_world, *volume);
            match &mut self.controls {
                Some(controls) if is_new || (voice.awaits_track() && controls.has_free_track()) => {
                    if !voice.start(controls, heard, shown) && !std::mem::replace(&mut self.has_warned, true) {
                        let most = controls.manager.sub_track_capacity();
                        tracing::warn!("{most} sounds are playing, so {:?} and any more are not heard", voice.sound);
                    }
                }
                _ => voice.steer(heard, time.delta),
            }
            true
        });
        Ok(())
    }

    /// Game time stands still from the last frame's showing to the next one's.
    fn event(&mut self, app: &mut App, event: Event) -> Result {
        if let (Event::Lifecycle(lifecycle), Some(controls)) = (event, &self.controls)
            && lifecycle != Lifecycle::Active
        {
            controls.times.pause_at(shown_at(app));
        }
        Ok(())
    }
}

fn mix_until(mixer: &mut Mixer, recording: &mut Vec<[f32; 2]>, end: Instant) {
    let (first, wanted) = (recording.len(), (end - Instant::ZERO).as_secs_f64() * f64::from(SAMPLE_RATE));
    recording.resize(first.max(wanted as usize), [0.0; 2]);
    mixer.mix(recording[first..].as_flattened_mut(), 2, SAMPLE_RATE, Instant::ZERO + length_of(first, SAMPLE_RATE));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_that_found_no_track_is_heard_once_one_is_free() {
        let (mut app, sound) = (App::new("test"), Sound::from_samples("hum", SAMPLE_RATE, vec![0.5; 2_400]).unwrap());
        app.record_mix();
        let mut test = app.test().unwrap();
        for _ in 0..200 {
            test.app().play_sound(&sound).volume(0.0);
        }
        test.app().play_sound(&sound).looping();
        test.frames(40).unwrap();
        assert!(test.app().mixed_sound().last().unwrap()[0] > 0.1);
    }
}
