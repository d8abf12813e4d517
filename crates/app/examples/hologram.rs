//! A shader of 20 lines turns a running model into a hologram. Edit `hologram.wgsl` and save it while this runs.
//!
//! `cargo run --release --example hologram -- Fox.glb`, with the Fox of Khronos's sample models.

use steadyframe::prelude::*;

/// The farthest that a slice slips, in metres.
const GLITCH: f32 = 0.03;

fn main() -> steadyframe::Result {
    let path = std::env::args_os().nth(1).ok_or("give a glTF model, such as Khronos's Fox.glb")?;
    let model = Model::load(path)?.fitted(1.4);
    let mut app = App::new("Hologram");
    let place = Transform::from_xyz(0.0, -0.1, -1.3).with_rotation(Quat::from_rotation_y(1.1));
    let root = app.scene.spawn_model(&model, place);
    if let Some(clip) = model.clip("Run").or(model.clips().first()) {
        app.scene.play(root, Playback::new(clip))?;
    }

    let shader = app.load_shader(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hologram.wgsl"))?;
    app.scene.set_shader(root, MaterialShader::new(shader).with("glitch", GLITCH).with_margin(GLITCH))?;
    app.scene.appearance_mut(root)?.alpha_mode = Some(AlphaMode::Blend);
    app.on_update(move |app, time| {
        let green = 0.9 + 0.3 * time.game_time.as_secs_f32().sin();
        if let Some(hologram) = app.scene.shader_mut(root) {
            hologram.set("color", Vec3::new(0.1, green, 1.6));
        }
        Ok(())
    });
    app.run()?;
    Ok(())
}
