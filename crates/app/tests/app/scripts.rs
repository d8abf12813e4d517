//! Scripts that are saved again, fail, or do not end.

use steadyframe::prelude::*;

use crate::files;
use crate::rig::{self, Rig};

fn place(app: &App, entity: Entity) -> Vec3 {
    app.scene.transform(entity).expect("it has a transform").translation
}

#[test]
fn a_save_takes_effect_keeps_the_state_and_mends_a_script_that_was_stopped() {
    let (folder, mut app) = (tempfile::tempdir().unwrap(), rig::app());
    let save = |text: &str| files::write(folder.path(), "mover.rhai", text);
    let entity = app.scene.spawn(());
    // As Windows' editors save it.
    let first = "\u{feff}const UP = 2;\r\nfn start() { this.secret = 7; }\r\nfn update(time) { this.position.y = global::UP; }\r\n";
    let script = app.add_script(save(first), entity).unwrap();
    let mut rig = Rig::start(app);
    rig.frames(1);
    assert_eq!(place(rig.app(), entity), Vec3::Y * 2.0);

    save("fn update(time, input) { this.position = vec3(this.secret, 0, 0) + input.head.position; }");
    rig.until(|app| place(app, entity) == Vec3::X * 7.0);

    save("fn update(time) {\n this.position.x = ;\n}");
    rig.until(|_| script.error().is_some());
    assert_eq!(script.error().unwrap().line, Some(2));
    rig.app().scene.set_transform(entity, Transform::IDENTITY).unwrap();
    rig.frames(1);
    assert_eq!(place(rig.app(), entity), Vec3::X * 7.0, "the last good version goes on");

    save("fn update(time) {\n this.position.x = 1;\n\n throw \"oops\";\n}");
    rig.until(|_| script.error().is_some_and(|error| error.line == Some(4)));
    assert_eq!(place(rig.app(), entity), Vec3::X * 7.0, "a call that fails moves nothing");

    save("fn update(time) { this.position.x = 9; this.scale = 2; }");
    rig.until(|app| place(app, entity).x == 9.0);
    assert_eq!((script.error(), rig.app().scene.transform(entity).unwrap().scale), (None, Vec3::splat(2.0)));
}

#[test]
fn a_script_that_fails_or_does_not_end_is_stopped_with_its_line_and_the_frame_goes_on() {
    let cases = [
        ("loop { }", Some(3), "endless loop"),
        ("while true { try { this.position.x += 1; } catch { } }", Some(3), "endless loop"),
        ("deeper(1);", Some(1), "overflow"),
        ("let text = \"x\"; loop { text += text; }", Some(3), "too large"),
        ("sleep(60);", Some(3), "cannot sleep"),
        ("this.position.x = time.secnods;", Some(3), "secnods"),
        ("import \"other\" as other;", Some(3), "other"),
        ("this.position.x = 0.0 / 0.0;", None, "this.position"),
    ];
    let (folder, mut app) = (tempfile::tempdir().unwrap(), rig::app());
    let entity = app.scene.spawn((Transform::IDENTITY,));
    let scripts = (0..).zip(cases).map(|(index, (body, ..))| {
        let text = format!("fn deeper(depth) {{ deeper(depth + 1) }}\nfn update(time) {{\n{body}\n}}");
        app.add_script(files::write(folder.path(), &format!("{index}.rhai"), text), entity).unwrap()
    });
    let scripts: Vec<_> = scripts.collect();
    let mut test = app.test().unwrap();
    test.frames(2).unwrap();
    for (script, (body, line, words)) in scripts.iter().zip(cases) {
        let error = script.error().expect(body);
        assert!(error.line == line && error.cause.contains(words), "{body}: {error}");
    }
    assert_eq!((place(test.app(), entity), test.app().ledger().undrawn), (Vec3::ZERO, 0));
}

#[test]
fn a_file_that_is_no_script_is_refused_by_name() {
    let (folder, mut app) = (tempfile::tempdir().unwrap(), rig::app());
    let entity = app.scene.spawn(());
    let write = |name, text: &str| files::write(folder.path(), name, text);
    let cases = [
        (folder.path().join("missing.rhai"), "missing.rhai: the file cannot be read"),
        (write("empty.rhai", ""), "empty.rhai: it has no `fn update"),
        (write("cut.rhai", "\nfn update(time) {"), "cut.rhai:2: "),
        (write("deep.rhai", &"(".repeat(100_000)), "deep.rhai:1: "),
        (write("long.rhai", &" ".repeat(2 << 20)), "the limit is"),
    ];
    for (path, words) in cases {
        let error = app.add_script(path, entity).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn two_hundred_scripted_entities_start_no_thread_each_and_all_follow_a_save_by_rename() {
    let (folder, mut app) = (tempfile::tempdir().unwrap(), rig::app());
    let write = |name: &str, body: &str| {
        let text = format!("fn start() {{ this.home = this.position.x; }}\nfn update(time) {{ {body} }}");
        files::write(folder.path(), name, text)
    };
    let shared = write("shared.rhai", "this.position.y = this.home;");
    std::os::unix::fs::symlink(&shared, folder.path().join("link.rhai")).unwrap();
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().flatten();
    // Other tests run beside this one, so only the threads that watch or that carry this test's name are counted.
    let own = std::fs::read_to_string("/proc/thread-self/comm").unwrap();
    let is_ours = |name: String| name == own || name.contains("notify") || name.contains("watch");
    let entities: Vec<_> = (0..200).map(|x| app.scene.spawn((Transform::from_xyz(x as f32, 0.0, 0.0),))).collect();
    for (index, entity) in entities.iter().enumerate() {
        let path = match index % 4 {
            0 => write(&format!("{index}.rhai"), "this.position.y = this.home;"),
            1 => folder.path().join("link.rhai"),
            _ => shared.clone(),
        };
        app.add_script(path, *entity).unwrap();
    }
    let ours =
        threads().filter(|thread| std::fs::read_to_string(thread.path().join("comm")).is_ok_and(is_ours)).count();
    assert!(ours < 10, "{ours} threads");

    let mut rig = Rig::start(app);
    rig.frames(1);
    assert!(
        entities.iter().all(|entity| place(rig.app(), *entity).x == place(rig.app(), *entity).y),
        "each has its own state"
    );
    std::fs::rename(write("new.rhai", "this.position.z = 1;"), &shared).unwrap();
    rig.until(|app| entities.iter().filter(|entity| place(app, **entity).z == 1.0).count() == 150);
}
