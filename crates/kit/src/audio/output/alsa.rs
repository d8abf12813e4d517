//! Output through ALSA, which also reaches PipeWire and PulseAudio. The library is loaded at run time, so neither a build
//! nor a machine without sound needs it.
#![allow(unsafe_code, reason = "the border to libasound")]

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::sync::LazyLock;

use libloading::Library;
use steadyframe_engine::core::system_clock;

use super::super::mixer::{SAMPLE_RATE, length_of};
use super::Source;

/// The device's buffer, in microseconds. A frame is taken about two refreshes before it is shown, which is 22 ms at
/// 90 Hz: with a longer buffer its sounds would be late, and with a shorter one a busy machine crackles.
const BUFFER_MICROS: c_uint = 20_000;
/// The samples of a channel that are written at once: a quarter of the buffer, which is the period that ALSA chooses.
const PERIOD: usize = 240;
const CHANNELS: u16 = 2;
/// How long a full device is waited for, before the thread looks whether the app has ended.
const WAIT_MILLIS: c_int = 100;

// From `alsa/pcm.h`.
const STREAM_PLAYBACK: c_int = 0;
const MODE_NONBLOCK: c_int = 1;
const FORMAT_S16: c_int = if cfg!(target_endian = "little") { 2 } else { 3 };
const ACCESS_RW_INTERLEAVED: c_int = 3;

type Handle = *mut c_void;
type ErrorHandler = extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char, *mut c_void);

macro_rules! functions {
    ($($name:ident: fn($($argument:ty),*) -> $output:ty,)*) => {
        struct Alsa {
            $($name: unsafe extern "C" fn($($argument),*) -> $output,)*
            _library: Library,
        }

        impl Alsa {
            fn load() -> Result<Self, libloading::Error> {
                // SAFETY: libasound has no initialiser with preconditions, the signatures are those of its headers,
                // and the library is kept with the pointers.
                unsafe {
                    let library = Library::new("libasound.so.2")?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    snd_lib_error_set_local: fn(ErrorHandler) -> *mut c_void,
    snd_strerror: fn(c_int) -> *const c_char,
    snd_pcm_open: fn(*mut Handle, *const c_char, c_int, c_int) -> c_int,
    snd_pcm_nonblock: fn(Handle, c_int) -> c_int,
    snd_pcm_set_params: fn(Handle, c_int, c_int, c_uint, c_uint, c_int, c_uint) -> c_int,
    snd_pcm_wait: fn(Handle, c_int) -> c_int,
    snd_pcm_delay: fn(Handle, *mut c_long) -> c_int,
    snd_pcm_writei: fn(Handle, *const c_void, c_ulong) -> c_long,
    snd_pcm_recover: fn(Handle, c_int, c_int) -> c_int,
    snd_pcm_close: fn(Handle) -> c_int,
}

/// It is never unloaded, since its plug-ins keep threads and global state.
static ALSA: LazyLock<Result<Alsa, libloading::Error>> = LazyLock::new(Alsa::load);

/// Without a sound card, ALSA would print eight lines at each try.
extern "C" fn ignore(_: *const c_char, _: c_int, _: *const c_char, _: c_int, _: *const c_char, _: *mut c_void) {}

/// An open playback stream.
struct Pcm {
    alsa: &'static Alsa,
    handle: Handle,
}

impl Alsa {
    fn check(&self, code: c_int) -> Result<c_int, String> {
        // SAFETY: it gives a static string for any number.
        let text = || unsafe { CStr::from_ptr((self.snd_strerror)(code)) }.to_string_lossy();
        if code < 0 { Err(format!("ALSA says \"{}\"", text())) } else { Ok(code) }
    }
}

impl Pcm {
    fn open(device: &CStr) -> Result<Self, String> {
        let (alsa, mut handle) = (ALSA.as_ref().map_err(ToString::to_string)?, std::ptr::null_mut());
        // SAFETY: the pointers are valid for the calls, and the handle is used only after it was opened.
        unsafe {
            (alsa.snd_lib_error_set_local)(ignore);
            // A blocking open would wait for as long as another program has the device.
            alsa.check((alsa.snd_pcm_open)(&mut handle, device.as_ptr(), STREAM_PLAYBACK, MODE_NONBLOCK))?;
            let pcm = Self { alsa, handle };
            alsa.check((alsa.snd_pcm_nonblock)(handle, 0))?;
            let (access, channels, may_resample) = (ACCESS_RW_INTERLEAVED, CHANNELS.into(), 1);
            let set_params = alsa.snd_pcm_set_params;
            alsa.check(set_params(handle, FORMAT_S16, access, channels, SAMPLE_RATE, may_resample, BUFFER_MICROS))?;
            Ok(pcm)
        }
    }

    /// Starts the stream again after an underrun or a suspend. Any other error is passed on.
    fn recover(&self, code: c_int) -> Result<c_int, String> {
        // SAFETY: the handle is open.
        self.alsa.check(if code < 0 { unsafe { (self.alsa.snd_pcm_recover)(self.handle, code, 1) } } else { code })
    }

    /// Whether there is room for a period.
    fn wait(&self) -> Result<bool, String> {
        // SAFETY: the handle is open.
        Ok(self.recover(unsafe { (self.alsa.snd_pcm_wait)(self.handle, WAIT_MILLIS) })? > 0)
    }

    /// The samples of a channel that will be heard before the next one that is written.
    fn delay(&self) -> usize {
        let mut delay = 0;
        // SAFETY: the handle is open, and `delay` outlives the call.
        let is_known = unsafe { (self.alsa.snd_pcm_delay)(self.handle, &mut delay) } == 0;
        usize::try_from(delay).ok().filter(|_| is_known).unwrap_or(0)
    }

    fn write(&self, mut frames: &[[i16; CHANNELS as usize]]) -> Result<(), String> {
        while !frames.is_empty() {
            // SAFETY: the handle is open, and the slice has that many frames in the stream's format.
            let code = unsafe { (self.alsa.snd_pcm_writei)(self.handle, frames.as_ptr().cast(), frames.len() as _) };
            frames = frames.get(self.recover(code as c_int)? as usize..).unwrap_or_default();
        }
        Ok(())
    }
}

impl Drop for Pcm {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { (self.alsa.snd_pcm_close)(self.handle) };
    }
}

/// Plays on the default device until the source is gone or the device fails.
pub(super) fn play(source: &Source) -> Result<(), String> {
    play_on(c"default", source)
}

fn play_on(device: &CStr, source: &Source) -> Result<(), String> {
    let (pcm, mut mixed) = (Pcm::open(device)?, [[0.0; CHANNELS as usize]; PERIOD]);
    let (period, mut due) = (length_of(PERIOD, SAMPLE_RATE), system_clock::now());
    while source.is_wanted() {
        // Mixing after the wait lets a sound that came during it into this period.
        if !pcm.wait()? {
            continue;
        }
        let heard = system_clock::now() + length_of(pcm.delay(), SAMPLE_RATE);
        source.mix(mixed.as_flattened_mut(), CHANNELS, SAMPLE_RATE, heard);
        pcm.write(&mixed.map(|frame| frame.map(|sample| (sample * f32::from(i16::MAX)).round() as i16)))?;
        // The null and file devices take any amount at once, so the system's clock has to pace them.
        if pcm.delay() == 0 {
            due += period;
            system_clock::sleep_until(due);
        } else {
            due = system_clock::now();
        }
    }
    Ok(())
}

#[cfg(test)]
mod with_alsa {
    use std::ffi::CString;
    use std::sync::mpsc;

    use steadyframe_engine::core::Span;

    use super::super::Output;
    use super::*;
    use crate::audio::Sound;
    use crate::audio::mixer::{Mixer, Scheduled};

    #[test]
    #[ignore = "needs libasound"]
    fn a_scheduled_sound_reaches_a_file_device_whole_and_a_missing_device_is_an_error() {
        assert!(Pcm::open(c"no-such-device").err().unwrap().starts_with("ALSA says"));

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mix.raw");
        let device = CString::new(format!("file:'{}',raw", path.display())).unwrap();
        let (mixer, mut manager, times) = Mixer::new();
        let sound = Sound::from_stereo_samples("step", SAMPLE_RATE, [[0.5, -0.25]; 4_800]).unwrap().data;
        let (began, (tell, ended)) = (system_clock::now(), mpsc::channel());
        let playing = manager.play(Scheduled { sound, start: Some(began + Span::from_millis(200)), times }).unwrap();
        let output =
            Output::start_with(mixer, move |source| tell.send(play_on(&device, source)).map_err(|it| it.to_string()));
        while playing.state() != kira::sound::PlaybackState::Stopped
            && system_clock::now() - began < Span::from_secs(60)
        {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        drop(output);
        ended.recv().unwrap().unwrap();

        let frames: Vec<[i16; 2]> = bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap());
        assert_eq!(frames.iter().filter(|&&frame| frame == [16_384, -8_192]).count(), 4_800);
        let (written, passed) = (length_of(frames.len(), SAMPLE_RATE), system_clock::now() - began);
        assert!(written <= passed + Span::from_millis(10), "{written} were written in {passed}");
    }
}
