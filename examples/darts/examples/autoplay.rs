//! Plays a round unattended, in real time and on any host, and prints the missed frames. With `--picture FILE.png` it
//! takes a picture on the test host instead.

#[path = "../tests/darts/player.rs"]
mod player;

use darts::Score;
use steadyframe::prelude::*;
use steadyframe::{Result, TestOptions};

fn main() -> Result {
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => play(),
        [flag, path] if flag == "--picture" => take_picture(path),
        _ => Err("give no argument, or --picture FILE.png".into()),
    }
}

fn play() -> Result {
    let mut app = darts::app()?;
    app.play_input(player::round());
    app.on_update(|app, _| {
        if !app.is_playing_input() {
            app.exit();
        }
        Ok(())
    });
    app.on_finish(|app| {
        let (total, host, stats) = (app.resource::<Score>().total(), app.host().clone(), app.stats());
        let (drawn, seconds) = (stats.frames.drawn, app.time().game_time.as_secs_f64());
        let source = if stats.missed_is_estimate { "estimated" } else { "by the host's shown times" };
        println!("{} on {}, {}x{} an eye", host.name, host.adapter, host.size[0], host.size[1]);
        println!("scored {total} of {}", player::ROUND_TOTAL);
        println!("drew {drawn} frames in {seconds:.1} s: {:.1} a second", drawn.saturating_sub(1) as f64 / seconds);
        println!("missed {} frames ({source}), and skipped {} refreshes", stats.missed, stats.skipped);
        if total == player::ROUND_TOTAL { Ok(()) } else { Err("the round was not played as scripted".into()) }
    });
    app.run()?;
    Ok(())
}

/// The third dart of a turn, in flight.
fn take_picture(path: &str) -> Result {
    let options = TestOptions { size: [960, 540], field_of_view: 1.0, ..TestOptions::default() };
    let mut test = darts::app()?.test_with(options)?;
    let view = Transform::from_xyz(-0.7, 1.6, 1.0).looking_at(Vec3::new(0.25, 1.45, -2.4), Vec3::Y);
    test.play(player::throw(0, player::TREBLE_20).then(player::throw(1, Vec2::ZERO)).move_head(view, Span::ZERO))?;
    test.play(player::throw(2, Vec2::X * 0.13).wait(Span::from_millis(260)))?;
    let picture = test.picture()?;
    Ok(image::save_buffer(path, &picture.rgba, picture.width, picture.height, image::ColorType::Rgba8)?)
}
