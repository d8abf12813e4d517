//! The kit on a real runtime. The test starts a service, and runs itself again as its client.

use steadyframe::kit::egui::Color32;
use steadyframe::prelude::*;
use steadyframe::render::AntiAliasing;

use crate::monado::{Client, Monado, assert_layers_are_silent};

const IS_CLIENT: &str = "STEADYFRAME_TEST_CLIENT";

#[test]
#[ignore = "needs Monado"]
fn a_panel_is_a_quad_layer_that_a_mesh_hides_and_both_validation_layers_are_silent() {
    if std::env::var_os(IS_CLIENT).is_some() {
        return show_a_layer();
    }
    let monado = Monado::start();
    // Under the side root's loader, `current_exe` would give the loader.
    let (program, test) = (std::env::args().next().unwrap(), std::thread::current().name().unwrap().to_owned());
    let mut command = monado.validated(program);
    let mut client = Client::spawn(command.args([&test, "--exact", "--ignored", "--nocapture"]).env(IS_CLIENT, "1"));
    client.wait_for_line("the runtime shows the layer");
    // The scene's picture has only a black hole there, so this colour can come only from the layer.
    client.wait_until("the display has the layer's second colour, the mesh before it and the background", |_| {
        let screen = monado.screen();
        let shares = |channel: usize| screen.shares(|pixel| pixel[channel] > 200 && pixel[(channel + 1) % 3] < 50);
        [0, 1, 2].into_iter().flat_map(shares).all(|share| share > 0.005)
    });
    client.interrupt();
    let log = client.expect_exit(0);
    assert_layers_are_silent(&log);
    assert!(log.contains("1 passed"), "{log}");
}

/// A panel that turns from grey to green once it is a layer, behind a red cube and before a blue background.
fn show_a_layer() {
    let mut app = App::new("layer");
    (app.options.host, app.options.size) = (HostChoice::OpenXr, Some([96; 2]));
    (app.graphics.background, app.graphics.anti_aliasing) = (Vec3::Z, AntiAliasing::Taa);
    // The layer has to be brought back from the world into the runtime's space.
    let stand = Transform::from_xyz(5.0, 0.0, 3.0).with_rotation(Quat::from_rotation_y(1.0));
    let camera = *app.camera.insert(app.scene.spawn((stand,)));
    let red = Material { unlit: true, base_color: [1.0, 0.0, 0.0, 1.0].into(), ..Material::default() };
    let cube = app.scene.spawn((Drawable::new(Mesh::cube(0.25), red), Transform::from_xyz(0.0, 0.0, -1.0)));
    app.scene.set_parent(cube, Some(camera)).unwrap();
    let mut frames_as_layer = 0;
    app.on_update(move |app, _| {
        frames_as_layer += app.resource::<steadyframe::QuadLayers>().accepted().len();
        if frames_as_layer == 3 {
            eprintln!("the runtime shows the layer");
        }
        let color = if frames_as_layer < 3 { Color32::GRAY } else { Color32::GREEN };
        let panel = Panel::new("layer").width(1.2).height(1.2).pixels_per_point(0.25).layer();
        app.panel(panel, (camera, Transform::from_xyz(0.0, 0.6, -1.5)), |ui, _| {
            ui.ctx().debug_painter().rect_filled(ui.ctx().viewport_rect(), 0.0, color);
        });
        Ok(())
    });
    app.run().unwrap();
}
