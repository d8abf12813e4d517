//! The header, and C programs that are built against it with the system's compiler.

use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file(Path::new(ROOT).join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(Path::new(ROOT).join("src/lib.rs")).generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    let path = Path::new(ROOT).join("include/steadyframe.h");
    if std::env::var_os("STEADYFRAME_BLESS").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(String::from_utf8(header).unwrap().lines());
    assert!(is_current, "run this test with STEADYFRAME_BLESS=1, and raise SF_ABI_VERSION if a call has changed");
}

#[cfg(unix)]
mod programs {
    use std::process::Command;

    use steadyframe_trace::{Motion, Recording, Report};

    use super::*;

    /// Builds `source` and runs it in `folder`, and gives what it printed.
    fn run(source: &str, folder: &Path, args: &[&str]) -> String {
        let this = std::env::current_exe().expect("the test has a path");
        let libraries = this.parent().expect("it lies beside the library");
        let mut compile = Command::new("cc");
        compile.current_dir(ROOT).args(["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iinclude", source]);
        compile.arg("-L").arg(libraries).arg(format!("-Wl,-rpath,{}", libraries.display())).arg("-lsteadyframe_c");
        let program = folder.join("program");
        succeed(compile.arg("-o").arg(&program));
        // Cargo's own search path may lead to an older build of the library.
        succeed(Command::new(program).env_remove("LD_LIBRARY_PATH").args(args).current_dir(folder))
    }

    fn succeed(command: &mut Command) -> String {
        let output = command.output().expect("the program starts");
        assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    #[test]
    fn a_c_program_paces_a_simulated_run() {
        let folder = tempfile::tempdir().unwrap();
        let printed = run("examples/simulated.c", folder.path(), &["run.csv"]);
        let trace = folder.path().join("run.csv");
        let report = Report::new(Recording::open(&trace).unwrap(), Motion::default());
        let measures = &report.streams[0].measures;
        assert!(printed.starts_with(&format!("{} frames, {} hops", report.rows, report.hops.unwrap())), "{printed}");
        // Fewer pixels hold the full rate after the load has doubled, and only that moment hops.
        assert!(
            measures.fps > Some(89.0) && report.hops <= Some(4) && report.verdicts.iter().all(|it| it.minor),
            "{report}"
        );
        assert!(measures.pixels.is_some_and(|pixels| pixels.max == 1.0 && pixels.p50 < 0.9), "{report}");
        assert_eq!(measures.passes_ms["shadows"].max, 2.0);
        assert_eq!(steadyframe_trace::replay(&trace, None).unwrap().posed_differently, Some(0));
    }

    #[test]
    fn misuse_gives_errors_and_leaks_no_frame() {
        run("tests/c/misuse.c", tempfile::tempdir().unwrap().path(), &[]);
    }

    #[test]
    fn the_header_is_also_cpp() {
        let args = ["-x", "c++", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "include/steadyframe.h"];
        succeed(Command::new("c++").current_dir(ROOT).args(args));
    }
}
