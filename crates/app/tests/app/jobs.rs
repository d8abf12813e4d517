//! Work outside the frame.

use std::sync::mpsc;

use steadyframe::core::{JobError, Permit};
use steadyframe::prelude::*;
use steadyframe::render::{MAX_PICKS, Renderer};
use steadyframe::scene::{ColorSpace, TextureMap};

use crate::files;
use crate::rig::{self, Log, Rig, SIDE};

const AHEAD: Transform = Transform::from_xyz(0.0, 0.0, -1.0);

fn middle(rig: &mut Rig) -> [u8; 4] {
    rig.picture().pixel(SIDE / 2, SIDE / 2)
}

#[test]
fn a_model_loads_through_twenty_pauses_and_is_whole_in_the_frame_that_spawns_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::start(rig::app());
    rig.frames(1);
    let job = rig.app().load_model(files::model(folder.path(), "model", 1024));
    let mut progress = Vec::new();
    for lifecycle in [Lifecycle::Background, Lifecycle::Inactive].repeat(10) {
        rig.frames(1);
        progress.push(job.progress());
        rig.pause(lifecycle, Span::from_millis(100));
        assert_eq!(Some(&job.progress()), progress.last(), "a step ran at a closed gate");
    }
    rig.until(|_| {
        progress.push(job.progress());
        job.is_finished()
    });
    assert!(progress.is_sorted() && progress.iter().any(|share| (0.1..1.0).contains(share)), "{progress:?}");
    let (spawned, spawn) = Log::pair();
    rig.app().on_done(job, move |app, model| spawn.push(app.scene.spawn_model(&model?, AHEAD)));
    rig.frames(1);
    assert_eq!(middle(&mut rig), [255; 4]);
    rig.frames(2);
    assert_eq!(spawned.take().len(), 1);
}

#[test]
fn a_texture_loads_while_the_app_is_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::start(rig::app());
    rig.display().lifecycle = Lifecycle::Hidden;
    let job = rig.app().load_texture(files::picture(folder.path(), "red", 64, [200, 0, 0]), ColorSpace::Srgb);
    rig.until(|_| job.is_finished());
    assert_eq!(rig.app().ledger().taken, 0);
    let base_color_map = Some(TextureMap::new(job.take().unwrap().unwrap()));
    let material = Material { base_color_map, unlit: true, ..Material::default() };
    rig.app().scene.spawn((Drawable::new(Mesh::cube(0.5), material), AHEAD));
    rig.display().lifecycle = Lifecycle::Active;
    rig.frames(1);
    assert_eq!(middle(&mut rig), [200, 0, 0, 255]);
}

#[test]
fn a_cancelled_load_says_so_and_leaves_nothing_on_the_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::start(rig::app());
    let job = rig.app().load_model(files::model(folder.path(), "model", 1024));
    let textures = |app: &App| app.renderer().unwrap().stats().textures;
    rig.until(|app| textures(app) == 1);
    job.cancel();
    rig.until(|app| textures(app) == 0);
    assert!(matches!(job.take(), Some(Err(JobError::Cancelled))));
}

#[test]
fn a_bad_file_fails_its_job_by_name_and_the_frames_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let junk = files::write(folder.path(), "junk", "not a picture");
    let mut rig = Rig::start(rig::app());
    let app = rig.app();
    let jobs = (app.load_model(&junk), app.load_texture(&junk, ColorSpace::Srgb), app.load_environment(&junk));
    rig.until(|_| jobs.0.is_finished() && jobs.1.is_finished() && jobs.2.is_finished());
    for error in [jobs.0.take().unwrap().err(), jobs.1.take().unwrap().err(), jobs.2.take().unwrap().err()] {
        assert!(error.unwrap().to_string().contains(junk.to_str().unwrap()));
    }
    rig.frames(1);
}

#[test]
fn a_new_environment_fades_in_on_game_time() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("red.hdr");
    image::Rgb32FImage::from_pixel(8, 4, [0.5, 0.0, 0.0].into()).save(&path).unwrap();
    let mut app = rig::app();
    app.scene.spawn((Drawable::new(Mesh::cube(0.5), Material::default()), AHEAD));
    app.on_done(app.load_environment(path), |app, map| {
        app.scene.environment.map = map?;
        Ok(())
    });
    let mut rig = Rig::start(app);
    rig.frames(1);
    let (white, mut greens) = (middle(&mut rig)[1], Vec::new());
    while greens.last().is_none_or(|green| *green > 0) {
        assert!(rig.app().ledger().drawn < 100_000, "it never came");
        rig.frames(1);
        greens.extend(Some(middle(&mut rig)[1]).filter(|green| *green < white));
    }
    assert!(greens.len() > 10 && greens.iter().rev().is_sorted(), "{greens:?}");
}

#[test]
fn a_pick_that_is_asked_for_in_a_pause_is_answered_after_it() {
    let mut app = rig::app();
    let marker = app.scene.spawn((rig::marker(0.5), AHEAD));
    let mut rig = Rig::start(app);
    let [hit, miss] = [Vec3::NEG_Z, Vec3::Z].map(|direction| rig.app().pick(Ray::new(Vec3::ZERO, direction)));
    rig.pause(Lifecycle::Background, Span::from_secs(1));
    assert!(!hit.is_finished());
    rig.until(|_| hit.is_finished() && miss.is_finished());
    let hit = hit.take().unwrap().unwrap().unwrap();
    assert!(hit.entity == marker && (hit.distance - 1.0).abs() < 1e-3, "{hit:?}");
    assert_eq!(miss.take().unwrap().unwrap(), None);
}

#[test]
fn picks_that_come_faster_than_frames_are_refused_with_a_sentence_and_none_waits_long() {
    let mut app = rig::app();
    app.scene.spawn((rig::marker(0.5), AHEAD));
    let (mut rig, ray) = (Rig::start(app), Ray::new(Vec3::ZERO, Vec3::NEG_Z));
    let first = rig.app().pick(ray);
    rig.until(|_| first.is_finished());
    let mut picks = Vec::new();
    for _ in 0..MAX_PICKS * 2 {
        picks.extend([(); 3].map(|()| rig.app().pick(ray)));
        rig.frames(1);
        assert!(picks.iter().filter(|pick| !pick.is_finished()).count() <= MAX_PICKS + 3);
    }
    let refusal = picks.iter().find_map(|pick| pick.take()?.err()).unwrap().to_string();
    assert!(refusal.contains(file!()) && refusal.contains("app.scene.pick"), "{refusal}");

    // Those that are cancelled give up their places.
    picks.iter().for_each(|pick| pick.cancel());
    let last = rig.app().pick(ray);
    rig.frames(5);
    assert!(last.take().unwrap().unwrap().is_some());
}

#[test]
fn a_small_load_is_done_before_a_large_one_that_was_ordered_ahead_of_it() {
    let folder = tempfile::tempdir().unwrap();
    let (large, small) =
        (files::model(folder.path(), "large", 4096), files::picture(folder.path(), "small", 4, [9; 3]));
    let mut rig = Rig::start(rig::app());
    let large = rig.app().load_model(large);
    rig.until(|app| app.renderer().unwrap().stats().textures == 1);
    let small = rig.app().load_texture(small, ColorSpace::Srgb);
    rig.until(|_| small.is_finished());
    assert!(!large.is_finished());
}

#[test]
fn a_job_from_another_thread_gets_each_step_once_and_none_at_a_closed_gate() {
    let mut rig = Rig::start(rig::app());
    let (spawner, (step, steps), mut done) = (rig.app().spawner(), mpsc::channel(), 0);
    let bake = move |renderer: &mut Renderer, permit: &Permit, _: Span| {
        renderer.gpu().queue(permit).submit([]);
        done += 1;
        step.send(done)?;
        Ok(if done == 4 {
            JobStep::Done("baked")
        } else {
            JobStep::More { progress: done as f32 / 4.0, spent: Span::ZERO }
        })
    };
    let job = std::thread::spawn(move || spawner.spawn("a bake", bake)).join().unwrap();
    rig.frames(2);
    rig.pause(Lifecycle::Inactive, Span::from_secs(1));
    assert_eq!((steps.try_iter().collect(), job.progress()), (vec![1, 2], 0.5));
    rig.frames(5);
    assert_eq!((steps.try_iter().collect(), job.take().unwrap().unwrap()), (vec![3, 4], "baked"));
}
