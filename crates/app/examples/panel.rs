//! A clock in the world, and a panel that sets its look. Point and click, or poke it.

use steadyframe::kit::egui::Slider;
use steadyframe::prelude::*;

fn main() -> steadyframe::Result {
    let mut app = App::new("Panel");
    let (mut size, mut color, mut start) = (0.15, [1.0, 0.6, 0.1], Span::ZERO);
    app.on_update(move |app, time| {
        app.panel("Settings", Vec3::new(0.0, -0.05, -0.6), |ui, app| {
            ui.add(Slider::new(&mut size, 0.02..=0.4).text("size"));
            ui.color_edit_button_rgb(&mut color);
            if ui.button("Start again").clicked() {
                start = time.game_time;
            }
            if ui.button("Quit").clicked() {
                app.exit();
            }
        });
        let (seconds, color) = ((time.game_time - start).as_secs_f32(), Vec3::from(color).extend(1.0));
        app.text(Vec3::new(0.0, 0.2, -1.5), format_args!("{seconds:.2} s")).size(size).color(color);
        Ok(())
    });
    app.preload_panels();
    app.preload_text();
    app.run()?;
    Ok(())
}
