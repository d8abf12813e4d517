//! What the targets for traces and captures share.

use std::path::{Path, PathBuf};

use steadyframe_trace::{Comparison, Motion, Recording, Report};

/// The readers take a path.
pub fn as_file(input: &[u8]) -> PathBuf {
    let path = std::env::temp_dir().join(format!("steadyframe-fuzz-{}", std::process::id()));
    std::fs::write(&path, input).expect("room for it");
    path
}

/// All that `steadyframe report` does with a file.
pub fn report(path: &Path) {
    let Ok(recording) = Recording::open(path) else { return };
    let _ = (recording.main().period(), recording.main().costs().count());
    let (report, nowhere) = (Report::new(recording, Motion::default()), Path::new("/dev/null"));
    let _ = (report.to_string(), Comparison::new(&report, &report).to_string());
    serde_json::to_string(&report).expect("the summary is JSON");
    report.write_frames(nowhere).expect("the frames are written");
    Report::write_html(&[&report], nowhere).expect("the page is written");
    Report::write_perfetto(&[&report], nowhere).expect("the timeline is written");
}
