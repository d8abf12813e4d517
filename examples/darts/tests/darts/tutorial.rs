use steadyframe::prelude::*;

const BULL: Vec3 = Vec3::new(0.0, 1.73, -2.37);
const REST: Transform = Transform::from_xyz(0.2, 1.4, -0.6);

fn main() -> steadyframe::Result {
    game()?.run()?;
    Ok(())
}

fn game() -> steadyframe::Result<App> {
    let mut app = App::new("Throw");
    app.options.origin = Origin::Floor;
    app.graphics.sky = Some(Sky::default());
    app.scene.spawn((Drawable::new(Mesh::plane(Vec2::splat(8.0)), Material::colored(Vec3::splat(0.2))),));
    app.scene.spawn_model(&Model::dartboard(), Transform::from_translation(BULL));
    app.add_teleport();

    let dart = spawn_dart(&mut app);
    let thud = Sound::from_samples("thud", 8_000, (0..800).map(|n| (n as f32 * 0.15).sin() * 0.99_f32.powi(n)))?;
    app.add_trail(dart, Trail::new(Span::from_millis(300)))?;
    let mut message = String::from("Throw the dart");
    app.on_update(move |app, time| {
        app.text(BULL + Vec3::Y * 0.4, &message).size(0.12);
        let Some(flight) = app.scene.get::<Flight>(dart).map(|flight| *flight) else { return Ok(()) };
        let ahead = flight.position_at(time.game_time);
        if let Some(hit) = flight.hit(&app.scene, time, |part| part.entity != dart) {
            app.scene.remove::<Flight>(dart);
            app.scene.set_transform(dart, Transform::from_translation(hit.point).looking_at(ahead, Vec3::Y))?;
            app.play_sound(&thud).on(dart);
            app.pulse(Side::Right, 0.8, Span::from_millis(40));
            message = format!("{:.0} cm from the bull", hit.point.distance(BULL) * 100.0);
        } else if ahead.y < -1.0 {
            app.scene.remove::<Flight>(dart);
            app.scene.set_transform(dart, REST)?;
        }
        Ok(())
    });
    Ok(app)
}

fn spawn_dart(app: &mut App) -> Entity {
    let shape = Drawable::new(Mesh::cuboid(Vec3::new(0.01, 0.01, 0.15)), Material::colored(Vec3::X));
    app.scene.spawn((shape, REST, Grabbable, GripPose::default(), Throwable::default()))
}

#[test]
fn a_good_throw_hits_the_bull() -> steadyframe::Result {
    let mut test = game()?.test()?;
    let (from, seconds) = (Vec3::new(0.2, 1.6, -0.4), 0.4);
    let velocity = (BULL - from) / seconds + Vec3::Y * 9.81 * seconds / 2.0;
    let take = InputScript::new().move_hand(Side::Right, REST, Span::ZERO).press(Side::Right, Button::Squeeze);
    test.play(take.throw(Side::Right, Button::Squeeze, from, velocity).wait(Span::from_secs(1)))?;
    assert!(test.app().texts().iter().any(|label| label.text() == "0 cm from the bull"));
    assert_eq!((test.app().sounds_played().len(), test.pulses().len()), (1, 1));
    Ok(())
}
