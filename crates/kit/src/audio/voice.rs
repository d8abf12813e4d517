//! One playing of a sound.

use glam::Vec3;
use kira::sound::static_sound::StaticSoundHandle;
use kira::track::{SpatialTrackBuilder, SpatialTrackHandle};
use kira::{Decibels, Tween};
use steadyframe_engine::core::{Instant, Span};
use steadyframe_engine::scene::{Entity, Scene};

use super::mixer::Scheduled;
use super::{Controls, Sound};

/// Nearer than this, in metres, a sound gets no louder. It is the usual default of game engines.
const DEFAULT_NEAR: f32 = 1.0;
/// How much quieter the far ear is at most: 14 dB, about what a head takes from the middle frequencies.
const PANNING: f32 = 0.8;
/// Six octaves down, and four up. The mixer's work grows with the pitch.
const PITCHES: (f32, f32) = (1.0 / 64.0, 16.0);

/// Names a [`Voice`], for [`Audio::voice`](super::Audio::voice).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VoiceId(pub(super) u64);

/// One playing of a sound. It has no place until it is given one, which suits music. Changes count from this frame.
pub struct Voice<'a> {
    pub(super) playing: &'a mut Playing,
    pub(super) scene: &'a Scene,
}

/// What is kept of a [`Voice`] between frames.
pub(super) struct Playing {
    pub(super) id: VoiceId,
    pub(super) sound: Sound,
    entity: Option<Entity>,
    pub(super) position: Option<Vec3>,
    pub(super) volume: f32,
    pitch: f32,
    near: f32,
    is_looping: bool,
    is_stopped: bool,
    /// How much of the sound has been played, by game time. It is `None` before the first frame.
    played: Option<Span>,
    /// There are none without a mixer, or past its limit of tracks.
    handles: Option<(SpatialTrackHandle, StaticSoundHandle)>,
}

impl Voice<'_> {
    /// Makes it come from an entity, and follow that. If the entity is despawned, a loop stops and any other sound plays
    /// to its end.
    pub fn on(&mut self, entity: Entity) -> &mut Self {
        // Read now too, since the entity may be despawned in this frame.
        self.playing.position = self.scene.world_transform(entity).map(|place| place.translation.into());
        self.playing.entity = Some(entity);
        self
    }

    /// Makes it come from a point of the world.
    pub fn at(&mut self, position: Vec3) -> &mut Self {
        (self.playing.entity, self.playing.position) = (None, Some(position));
        self
    }

    /// A factor on its amplitude. The default is 1.
    pub fn volume(&mut self, volume: f32) -> &mut Self {
        self.playing.volume = if volume.is_finite() { volume.max(0.0) } else { 0.0 };
        self
    }

    /// A factor on its speed, from 1/64 to 16: 2 is an octave higher.
    pub fn pitch(&mut self, pitch: f32) -> &mut Self {
        self.playing.pitch = if pitch.is_nan() { 1.0 } else { pitch.clamp(PITCHES.0, PITCHES.1) };
        self
    }

    /// The metres within which it has its full volume. Beyond them, twice the distance halves it. The default is 1.
    pub fn near(&mut self, metres: f32) -> &mut Self {
        self.playing.near = metres.max(f32::MIN_POSITIVE);
        self
    }

    /// Makes it repeat until it is stopped.
    pub fn looping(&mut self) -> &mut Self {
        self.playing.is_looping = true;
        self.playing.handles.iter_mut().for_each(|(_, sound)| sound.set_loop_region(..));
        self
    }

    /// Ends it, with a fade of 10 ms.
    pub fn stop(&mut self) {
        self.playing.is_stopped = true;
    }

    /// Its name, to change or stop it in a later frame.
    pub fn id(&self) -> VoiceId {
        self.playing.id
    }
}

impl Playing {
    pub(super) fn new(id: VoiceId, sound: Sound) -> Self {
        let (entity, position, played, handles) = Default::default();
        let (volume, pitch, near) = (1.0, 1.0, DEFAULT_NEAR);
        Self { id, sound, entity, position, volume, pitch, near, is_looping: false, is_stopped: false, played, handles }
    }

    pub(super) fn is_new(&self) -> bool {
        self.played.is_none()
    }

    /// Whether it is a loop that has no track. Unlike another sound, it is not wrong for starting late.
    pub(super) fn awaits_track(&self) -> bool {
        self.is_looping && self.handles.is_none()
    }

    /// Follows the entity and game time, and says whether the voice goes on. That does not depend on a device, so an app
    /// behaves the same without one.
    pub(super) fn advance(&mut self, scene: &Scene, delta: Span) -> bool {
        if let Some(entity) = self.entity {
            match scene.world_transform(entity) {
                Some(place) => self.position = Some(place.translation.into()),
                None => self.is_stopped |= self.is_looping,
            }
        }
        let played = self.played.map_or(Span::ZERO, |played| played + delta.mul_f64(self.pitch.into()));
        self.played = Some(played);
        if let Some((_, sound)) = self.handles.as_mut().filter(|_| self.is_stopped) {
            sound.stop(Tween::default());
        }
        !self.is_stopped && (self.is_looping || played < self.sound.duration())
    }

    /// Gives the voice a track of the mixer, and says whether one was free.
    pub(super) fn start(&mut self, controls: &mut Controls, heard: Heard, start: Instant) -> bool {
        let track = SpatialTrackBuilder::new()
            .attenuation_function(None)
            .spatialization_strength(heard.panning)
            .volume(heard.volume)
            .sound_capacity(1)
            .sub_track_capacity(1)
            .persist_until_sounds_finish(true);
        let data = self.sound.data.playback_rate(f64::from(self.pitch));
        let sound = if self.is_looping { data.loop_region(..) } else { data };
        let scheduled = Scheduled { sound, start: Some(start), times: controls.times.clone() };
        let track = controls.manager.add_spatial_sub_track(&controls.listener, heard.offset, track).ok();
        self.handles = track.and_then(|mut track| track.play(scheduled).ok().map(|sound| (track, sound)));
        self.handles.is_some()
    }

    /// Glides to this frame's values over one frame, so that nothing clicks.
    pub(super) fn steer(&mut self, heard: Heard, delta: Span) {
        let Some((track, sound)) = &mut self.handles else { return };
        let glide = Tween { duration: delta.max(Span::from_millis(1)).to_duration(), ..Tween::default() };
        track.set_position(heard.offset, glide);
        track.set_spatialization_strength(heard.panning, glide);
        track.set_volume(heard.volume, glide);
        sound.set_playback_rate(f64::from(self.pitch), glide);
    }

    /// kira's own roll-off is linear in decibels, so the inverse distance law is applied here.
    pub(super) fn heard_from(&self, head_from_world: &glam::Affine3A, master_volume: f32) -> Heard {
        let offset = self.position.map(|it| head_from_world.transform_point3(it)).filter(|it| it.is_finite());
        let gain = offset.map_or(1.0, |offset| (self.near / offset.length()).min(1.0));
        let volume = Decibels((20.0 * (gain * self.volume * master_volume).log10()).max(Decibels::SILENCE.0));
        Heard { offset: offset.unwrap_or(Vec3::NEG_Z), panning: offset.map_or(0.0, |_| PANNING), volume }
    }
}

/// A voice as the head hears it. The mixer's listener stays at the origin.
#[derive(Clone, Copy)]
pub(super) struct Heard {
    offset: Vec3,
    panning: f32,
    volume: Decibels,
}
