//! Sound, mixed offline on the test host.

use steadyframe::core::Instant;
use steadyframe::kit::SAMPLE_RATE;
use steadyframe::prelude::*;
use steadyframe::{TestOptions, TestRun};

fn constant(rate: u32, millis: u32) -> Sound {
    Sound::from_samples("constant", rate, vec![0.5; (rate * millis / 1000) as usize]).unwrap()
}

fn recording(hz: f64) -> TestRun {
    let mut app = crate::rig::app();
    app.record_mix();
    app.test_with(TestOptions { hz, ..TestOptions::default() }).unwrap()
}

/// When each run of loud samples starts and ends. The resampler's ringing does not count.
fn heard(app: &App) -> Vec<Instant> {
    let is_loud: Vec<_> = app.mixed_sound().iter().map(|[left, _]| *left > 0.1).collect();
    let edges = (1..is_loud.len()).filter(|&index| is_loud[index] != is_loud[index - 1]);
    edges.map(|index| Instant::ZERO + Span::from_secs_f64(index as f64 / f64::from(SAMPLE_RATE))).collect()
}

/// The left and the right amplitude, once they have settled.
fn level(test: &mut TestRun) -> [f32; 2] {
    test.frames(5).unwrap();
    *test.app().mixed_sound().last().unwrap()
}

#[test]
fn a_sounds_first_sample_is_at_its_frames_shown_time() {
    for (hz, rate) in [(72.0, 22_050), (90.0, 48_000), (120.0, 44_100)] {
        let (mut test, (shown, note)) = (recording(hz), crate::rig::Log::pair());
        test.app()
            .on_record(move |_, record| if record.frame % 7 == 0 { note.push(record.shown.unwrap()) } else { Ok(()) });
        test.app().on_update(move |app, time| {
            if time.index % 7 == 0 {
                app.play_sound(&constant(rate, 10)).at(Vec3::NEG_Z);
            }
            Ok(())
        });
        test.frames(20).unwrap();
        test.skip_refreshes(3);
        test.frames(20).unwrap();
        let (shown, starts) = (shown.take(), Vec::from_iter(heard(test.app()).into_iter().step_by(2)));
        assert_eq!((shown.len(), starts.len()), (5, 5));
        for (&shown, start) in shown.iter().zip(starts) {
            assert!((start - shown).abs() < Span::from_micros(50), "{} off at {hz} Hz", start - shown);
        }
        assert_eq!(Vec::from_iter(test.app().sounds_played().iter().map(|sound| sound.at)), shown);
    }
}

#[test]
fn a_source_is_louder_on_its_side_of_the_head_and_quieter_with_distance() {
    let mut test = recording(90.0);
    let source = test.app().scene.spawn((Transform::from_xyz(-2.0, 0.0, 0.0),));
    let voice = test.app().play_sound(&constant(48_000, 10)).on(source).looping().id();
    let [left, right] = level(&mut test);
    assert!(left > 3.0 * right && right > 0.0, "{left} and {right}");

    let turned = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(std::f32::consts::PI));
    test.play(InputScript::new().move_head(turned, Span::from_millis(100))).unwrap();
    assert!(Vec2::from(level(&mut test)).abs_diff_eq(Vec2::new(right, left), 1e-3));
    test.app().scene.set_transform(source, Transform::from_xyz(-4.0, 0.0, 0.0)).unwrap();
    assert!((level(&mut test)[1] - left / 2.0).abs() < 1e-3);
    test.app().voice(voice).unwrap().volume(2.0);
    test.app().set_volume(0.25);
    assert!((level(&mut test)[1] - left / 4.0).abs() < 1e-3);
    test.app().scene.despawn(source).unwrap();
    assert_eq!(level(&mut test), [0.0; 2]);
    assert!(test.app().voice(voice).is_none());
}

#[test]
fn a_sound_pauses_with_game_time_and_loses_nothing() {
    let mut test = recording(100.0);
    let voice = test.app().play_sound(&constant(48_000, 300)).id();
    test.frames(11).unwrap();
    let paused = test.app().time().presentation;
    test.pause(Span::from_secs(1)).unwrap();
    test.frames(1).unwrap();
    let resumed = test.app().time().presentation;
    test.run_until(|app| app.voice(voice).is_none()).unwrap();
    assert!((test.app().time().game_time - Span::from_millis(300)).abs() <= Span::from_millis(10));
    test.frames(5).unwrap();
    let expected = [paused - Span::from_millis(100), paused, resumed, resumed + Span::from_millis(200)];
    let edges = heard(test.app());
    assert_eq!(edges.len(), 4);
    for (edge, expected) in edges.into_iter().zip(expected) {
        assert!((edge - expected).abs() < Span::from_millis(4), "{} off", edge - expected);
    }
}

#[test]
fn more_sounds_than_the_mixer_has_tracks_and_senseless_values_do_no_harm() {
    let (mut test, sound) = (recording(90.0), constant(48_000, 50));
    for _ in 0..200 {
        test.app().play_sound(&sound).at(Vec3::NAN).volume(f32::INFINITY).pitch(f32::NAN).near(-1.0);
    }
    test.frames(10).unwrap();
    test.app().play_sound(&constant(48_000, 500)).at(Vec3::ZERO);
    assert!(level(&mut test)[0] > 0.1);
    assert!(test.app().mixed_sound().as_flattened().iter().all(|sample| sample.is_finite()));
}

/// 16-bit samples at 8 kHz.
fn wav(channels: u16, samples: &[i16]) -> Vec<u8> {
    let (data, block) = (2 * samples.len() as u32, 2 * u32::from(channels));
    let format =
        [16, 1 | u32::from(channels) << 16, 8_000, 8_000 * block, block | 16 << 16].map(u32::to_le_bytes).concat();
    let samples: Vec<_> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    [b"RIFF", &(36 + data).to_le_bytes()[..], b"WAVEfmt ", &format, b"data", &data.to_le_bytes(), &samples].concat()
}

#[test]
fn a_stereo_file_keeps_its_sides_and_a_bad_one_is_named() {
    let mut test = recording(90.0);
    let loading = test.app().load_sound(AssetFile::from_bytes("music.WAV", wav(2, &[16_384, -8_192].repeat(4_000))));
    test.frames(1).unwrap();
    let music = loading.take().unwrap().unwrap();
    assert_eq!(music.duration(), Span::from_millis(500));
    test.app().play_sound(&music);
    assert!(Vec2::from(level(&mut test)).abs_diff_eq(Vec2::new(0.5, -0.25), 1e-3));

    for (bytes, cause) in
        [(wav(6, &[0; 600]), "more than two channels"), (wav(1, &[]), "no samples"), (b"<html>".into(), "Save it as")]
    {
        let error = Sound::load(AssetFile::from_bytes("hum.wav", bytes)).unwrap_err().to_string();
        assert!(error.contains("hum.wav") && error.contains(cause), "{error}");
    }
    assert!(Sound::from_samples("hum", 0, [0.0]).is_err() && Sound::from_samples("hum", 8_000, [f32::NAN]).is_err());
}

#[test]
fn a_sound_on_an_entity_that_is_despawned_at_once_comes_from_its_place() {
    let mut test = recording(90.0);
    let bomb = test.app().scene.spawn((Transform::from_xyz(-3.0, 0.0, 0.0),));
    test.frames(1).unwrap();
    test.app().play_sound(&constant(48_000, 10)).on(bomb);
    test.app().scene.despawn(bomb).unwrap();
    test.frames(1).unwrap();
    assert_eq!(test.app().sounds_played()[0].position, Some(Vec3::new(-3.0, 0.0, 0.0)));
}
