//! Three cubes to pick up, by touch or by pointing, to scale with both hands and to throw. A window simulates the hands.

use steadyframe::prelude::*;

fn main() -> steadyframe::Result {
    let mut app = App::new("Grab");
    app.add_teleport();
    app.add_snap_turn();
    let reset = Action::new("Reset").button(Side::Right, Button::Primary).key(KeyCode::Backspace);
    let reset = app.add_action(reset.path("microsoft/motion_controller", "/user/hand/left/input/trackpad/touch"));
    for (x, color) in [(-0.25, Vec3::X), (0.0, Vec3::Y), (0.25, Vec3::Z)] {
        let cube = Drawable::new(Mesh::cube(0.12), Material::colored(color));
        let home = Transform::from_xyz(x, -0.1, -0.7);
        let cube = app.scene.spawn((cube, home, Grabbable, Scalable, Throwable::default()));
        app.on_update(move |app, time| {
            let height = app.scene.get::<Flight>(cube).map_or(0.0, |flight| flight.position_at(time.game_time).y);
            if height < -3.0 || app.input.action(reset).was_pressed() {
                app.scene.remove::<Flight>(cube);
                app.scene.set_transform(cube, home)?;
            }
            Ok(())
        });
    }
    app.on_grab(|app, grab| {
        app.pulse(grab.side, 0.5, Span::from_millis(30));
        Ok(())
    });
    app.on_release(|_, release| {
        println!("thrown at {:.1} m/s", release.velocity.length());
        Ok(())
    });

    // What is attached to a hand is latched with it, like what it holds.
    let gem = Drawable::new(Mesh::icosphere(0.015, 2), Material::colored(Vec3::new(1.0, 0.6, 0.0)));
    let gem = app.scene.spawn((gem, Transform::from_xyz(0.0, 0.0, -0.1)));
    app.attach(gem, Side::Left, HandPoint::Grip)?;
    app.run()?;
    Ok(())
}
