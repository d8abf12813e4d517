//! Writing, reading and replaying traces.

use std::time::{Duration, Instant};

use steadyframe_core::{FrameRecord, Outcome, PacerSettings, Span};
use steadyframe_sim::{PolicyName, Scenario};
use steadyframe_trace::{Row, TraceReader, TraceWriter, replay};

use crate::support::{file, judge, refusal, report, simulate};

/// Written by the first release. It must never be changed: every later one has to open it.
pub const VERSION_1: &str = include_str!("fixtures/version-1.csv");
/// What the simulator counted in that run.
const FRAMES: usize = 29;
const HOPS: u64 = 2;

const NO_SETTINGS: &[(&str, &str)] = &[];

fn rows(path: impl AsRef<std::path::Path>) -> Vec<Row> {
    TraceReader::open(path).and_then(Iterator::collect).expect("a sound trace")
}

#[test]
fn what_is_written_is_read_back() {
    let scenario = "seconds = 2\ngpu_ms = 13\nspike_pass = 'forward'\n[[removal]]\nat = 1\nseconds = 0.3";
    let scenario = Scenario::from_toml(scenario).unwrap();
    let (trace, mut written) = (file(""), Vec::new());
    let awkward = "a,=1+1;\n\"é\" 100%";
    let mut writer = TraceWriter::create(&trace, &[("model", awkward)], &["shadows", "forward", awkward]).unwrap();
    let passes = ["shadows", "forward"].map(str::to_owned);
    let run = PolicyName::Steady.run(&scenario, PacerSettings::default(), |record| {
        written.push(Row::new(record, &passes));
        writer.write(record)
    });
    run.and_then(|_| writer.finish()).unwrap();

    assert!(written.iter().any(|row| row.passes[1].is_some()) && written.iter().any(|row| row.input.resumed));
    assert_eq!(rows(&trace), written);
    let reader = TraceReader::open(&trace).unwrap();
    assert_eq!(reader.settings(), [("model".to_owned(), awkward.to_owned())]);
    assert_eq!(reader.passes(), ["shadows", "forward", awkward]);
}

#[test]
fn rows_reach_the_file_while_the_writer_lives() {
    let trace = file("");
    let mut writer = TraceWriter::create(&trace, NO_SETTINGS, &[]).unwrap();
    let give_up = Instant::now() + Duration::from_secs(60);
    for frame in 1..=3 {
        writer.write(&FrameRecord { frame, ..FrameRecord::default() }).unwrap();
        while rows(&trace).len() < frame as usize {
            assert!(Instant::now() < give_up, "row {frame} never came");
            std::thread::yield_now();
        }
    }
}

#[test]
fn a_replay_gives_a_run_its_own_trace_again() {
    for (name, extra) in [("steps-fixed-resolution", 0.0), ("rate-change", 0.0), ("removal", 0.4)] {
        let scenario = Scenario { seconds: 22.0, jitter_ms: extra, ..Scenario::built_in(name).unwrap() };
        let (trace, figures) = simulate(&scenario, PolicyName::Steady, PacerSettings::default());
        let again = file("");
        let replayed = replay(trace.path(), Some(again.path())).unwrap();
        assert_eq!((replayed.skipped, replayed.posed_differently), (figures.stats.skipped, Some(0)), "{name}");
        assert!(std::fs::read(&trace).unwrap() == std::fs::read(&again).unwrap(), "{name}");
    }
}

#[test]
fn a_version_1_trace_opens() {
    let rows = rows(file(VERSION_1));
    assert_eq!((rows.len(), rows[0].frame, rows[0].outcome), (FRAMES, 1, Some(Outcome::Drawn)));
    assert_eq!(rows[5].passes[0], Some(Span::from_millis(2)));
    assert_eq!(report(VERSION_1).hops, Some(HOPS));
    assert_eq!(replay(file(VERSION_1).path(), None).unwrap().frames, FRAMES as u64);
}

#[test]
fn a_later_version_is_refused_and_a_new_column_is_not() {
    assert!(refusal(VERSION_1.replace("version 1", "version 2")).contains("version 2"));
    assert_eq!(rows(file("predicted_ns,mood\n5,calm\n")).len(), 1);
}

#[test]
fn a_trace_cut_anywhere_in_its_last_row_loses_that_row_and_says_so() {
    let last_row = VERSION_1.trim_end().rfind('\n').unwrap() + 1;
    for length in last_row + 1..VERSION_1.trim_end().len() {
        let cut = judge(file(&VERSION_1[..length])).unwrap();
        assert_eq!((cut.rows, cut.notes.len()), (FRAMES - 1, 1), "{}", &VERSION_1[last_row..length]);
    }
    assert_eq!(report(VERSION_1.trim_end()).rows, FRAMES);
    assert_eq!(rows(file("predicted_ns\n10000000\n20000000\n3000")).len(), 2);
}

#[test]
fn a_comment_between_rows_is_passed_over() {
    assert_eq!(rows(file("predicted_ns\n1\n#paused, then resumed\n2\n# the end\n")).len(), 2);
}

#[test]
fn a_bad_row_is_named() {
    assert!(refusal("predicted_ns\n1\n#REF!\n3\n").contains("line 3"));
    let message = refusal("# note\npredicted_ns,source\n1,predicted\nsoon,predicted\n3,predicted\n");
    assert!(message.contains("line 4") && message.contains("\"soon\" in column predicted_ns"), "{message}");
    assert!(refusal("predicted_ns,skipped\n1,0\n2\n3,0\n").contains("line 3"));
    assert!(refusal("predicted_ns,skipped\n1,0\n\"2,0\n3,0\n").contains("line 3"));
    assert!(refusal("frame,predicted_ns\n2,20\n1,10\n").contains("sorted"));
    assert!(refusal(format!("predicted_ns\n1\n{}", "9".repeat(1 << 21))).contains("longer than"));
}

#[test]
fn what_a_file_cannot_tell_is_unknown() {
    let bare = report("predicted_ns\n10000000\n20000000\n");
    assert_eq!([bare.hops, bare.skipped, bare.revisions, bare.deadline_misses], [None; 4]);
    let measures = &bare.streams[0].measures;
    assert_eq!(
        (measures.frames.drawn, measures.frames.shown, measures.fps, measures.gpu_ms),
        (None, None, Some(100.0), None)
    );
    assert!(bare.streams[0].conclusion.starts_with("Unknown"));
}

#[test]
fn extreme_times_break_no_output() {
    let header = VERSION_1.lines().find(|line| line.starts_with("frame")).unwrap();
    let extremes = [i64::MAX, i64::MIN, 0, -1, i64::MAX / 2];
    let row = |frame: usize| {
        let cell = |(place, name): (usize, &str)| match name {
            "frame" => frame.to_string(),
            _ if name.ends_with("_ns") => extremes[(frame * place + frame / 5) % extremes.len()].to_string(),
            _ => String::new(),
        };
        header.split(',').enumerate().map(cell).collect::<Vec<_>>().join(",") + "\n"
    };
    let trace = file(format!("{header}\n{}", (1..200).map(row).collect::<String>()));
    let (judged, out) = (judge(&trace).unwrap(), file(""));
    assert_eq!((judged.rows, replay(trace.path(), None).unwrap().frames), (199, 199));
    steadyframe_trace::Report::write_html(&[&judged], out.path()).unwrap();
    let out = tempfile::NamedTempFile::new().unwrap();
    steadyframe_trace::Report::write_perfetto(&[&judged], out.path()).unwrap();
    serde_json::from_slice::<serde_json::Value>(&std::fs::read(&out).unwrap()).unwrap();
}

#[test]
fn a_writer_that_ends_before_its_first_row_keeps_the_old_trace() {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let start = |run: &str| TraceWriter::create(&trace, &[("run", run)], &[]).unwrap();
    start("first").finish().unwrap();
    drop(start("second"));
    start("second").finish().unwrap();
    assert!(std::fs::read_to_string(&trace).unwrap().contains("first"));
    start("third").write(&steadyframe_core::FrameRecord::default()).unwrap();
    assert!(std::fs::read_to_string(&trace).unwrap().contains("third"));
}
