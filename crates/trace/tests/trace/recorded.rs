//! Verdicts on the instants that a program named under `steadyframe record`.

use steadyframe_trace::{Fault, PoseTimes, Report};

use crate::support::report;

const MS: i64 = 1_000_000;

/// Frames that are ready in time. `early` gives how long before the prediction their `displayTime` and head are.
fn recorded(early: impl Fn(i64) -> [i64; 2]) -> Report {
    let rows = (1..=400).map(|frame| {
        let predicted = 1_000 * MS + frame * 10 * MS;
        let [posed, head] = early(frame).map(|early| predicted - early);
        let (taken, submit, missed) = (predicted - 16 * MS, predicted - 13 * MS, u8::from(posed != predicted));
        format!("{frame},{predicted},{},{posed},{head},{taken},{submit},{submit},{predicted},{missed},drawn\n", 10 * MS)
    });
    let (key, value) = PoseTimes::UNSEEN;
    let header = "frame,predicted_ns,period_ns,posed_ns,head_posed_ns,taken_ns,encoded_ns,submit_ns,\
                  estimated_shown_ns,estimated_missed,outcome";
    report(format!("# steadyframe trace version 1\n# {key} = {value}\n{header}\n{}", rows.collect::<String>()))
}

#[test]
fn a_time_other_than_the_prediction_is_the_only_verdict() {
    let now = |frame: i64| 16 * MS - frame * 7 % 5 * MS / 2;
    for judged in [recorded(|at| [0, now(at)]), recorded(|at| [now(at); 2]), recorded(|_| [10 * MS; 2])] {
        let kinds: Vec<_> = judged.verdicts.iter().map(|verdict| verdict.kind).collect();
        assert_eq!(kinds, [Fault::WrongPoseTime], "{judged}");
        assert!(judged.streams[0].conclusion.starts_with("Posed for the wrong time"), "{judged}");
    }
    assert!(recorded(|_| [0, 0]).streams[0].clean);
}
