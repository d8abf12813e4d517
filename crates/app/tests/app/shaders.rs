//! A material's shader that is saved again while the app runs.

use steadyframe::prelude::*;

use crate::files;
use crate::rig::{self, Rig};

fn middle(app: &mut App) -> [u8; 4] {
    let picture = app.screenshot().expect("a frame has been drawn");
    picture.pixel(picture.width / 4, picture.height / 2)
}

#[test]
fn a_save_takes_effect_and_a_broken_one_names_its_line() {
    let (folder, mut app) = (tempfile::tempdir().unwrap(), rig::app());
    let save = |color: &str| {
        let body = format!("var out = in.surface;\r\nout.base_color = {color};\r\nreturn out;");
        files::write(
            folder.path(),
            "paint.wgsl",
            format!("\u{feff}fn surface(in: Fragment) -> Surface {{\r\n{body}\r\n}}"),
        )
    };
    let shader = app.load_shader(save("vec3f(1, 0, 0)")).unwrap();
    let material = Material { unlit: true, shader: Some(MaterialShader::new(shader.clone())), ..Material::default() };
    app.scene.spawn((Transform::from_xyz(0.0, 0.0, -3.0), Drawable::new(Mesh::cube(3.0), material)));
    let mut rig = Rig::start(app);
    rig.frames(1);
    assert_eq!(middle(rig.app()), [255, 0, 0, 255]);

    save("vec3f(0, 1, 0)");
    rig.until(|app| middle(app) == [0, 255, 0, 255]);
    save("blue");
    let error = |app: &App| app.renderer()?.shader_error(&shader).map(String::from);
    rig.until(|app| error(app).is_some());
    assert!(error(rig.app()).unwrap().contains("paint.wgsl:3:"), "{:?}", error(rig.app()));
    assert_eq!(middle(rig.app()), [0, 255, 0, 255]);

    let missing = rig.app().load_shader(folder.path().join("missing.wgsl")).unwrap_err();
    assert!(missing.to_string().contains("missing.wgsl"));
}
