//! `view` in a window, on private display servers. Other work may load the machine, so skips are never counted.

use std::process::Command;

use steadyframe_core::{Outcome, Span};
use steadyframe_trace::{Row, TraceReader};

use crate::program;

const SECONDS: i64 = 5;

/// The summary, and the rows of drawn frames. The window is so small that a software GPU keeps up.
fn view(server: &str, hz: u32, flags: &[&str]) -> (serde_json::Value, Vec<Row>) {
    let trace = tempfile::NamedTempFile::new().expect("a temporary file");
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testbed/desktop"));
    command.arg(server).arg(program::command().get_program()).env("HZ", hz.to_string());
    command.args(["view", "--host", "window", "--size", "96x64", "--aa", "off", "--no-ui", "--json"]);
    command.args(["--seconds", &SECONDS.to_string()]);
    let summary = program::finish(command.args(flags).arg("--trace").arg(trace.path())).json();
    let rows: Result<Vec<Row>, _> = TraceReader::open(trace.path()).expect("the trace opens").collect();
    let mut rows = rows.expect("the trace is whole");
    assert_eq!((&summary["host"], &summary["frames"]["taken"]), (&"window".into(), &rows.len().into()));
    rows.retain(|row| row.outcome == Some(Outcome::Drawn));
    (summary, rows)
}

fn quantile(spans: impl Iterator<Item = Span>, share: f64) -> Span {
    let mut spans: Vec<Span> = spans.collect();
    spans.sort_unstable();
    spans[(spans.len() as f64 * share) as usize]
}

mod on_weston {
    use super::*;

    #[test]
    #[ignore = "needs Weston"]
    fn the_trace_has_real_shown_times_and_the_real_period() {
        let (declared, stretch) = (Span::from_hz(60.0), 40);
        let shown_times = |rows: &[Row]| rows.iter().filter_map(|row| row.shown).collect::<Vec<_>>();
        // Load lengthens spacings and never shortens them.
        let refresh = |rows: &[Row]| quantile(shown_times(rows).windows(2).map(|pair| pair[1] - pair[0]), 0.25);
        // Longer spacings could be two of the declared period, so a loaded machine runs again until it has shorter ones.
        let mut runs = std::iter::repeat_with(|| view("weston", 60, &["--pacing", "full"])).take(24);
        let telling = runs.find_map(|(summary, rows)| {
            assert!(summary["hops"].is_u64() && summary["deadline_misses"].is_null(), "{summary}");
            assert!(rows.iter().all(|row| row.shown.is_none() || row.shown > row.submit));
            assert!(shown_times(&rows).is_sorted_by(|earlier, later| earlier < later));
            let is_telling =
                |rows: &&[Row]| shown_times(rows).len() * 2 > stretch && refresh(rows).ratio(declared) < 1.8;
            rows.windows(stretch).rfind(is_telling).map(<[Row]>::to_vec)
        });
        let rows = telling.expect("the machine never kept up with Weston");

        let (refresh, last) = (refresh(&rows), &rows[stretch - 1]);
        assert!((last.input.display_period.unwrap() - declared).abs() < Span::from_micros(1), "{last:?}");
        let period = last.period.unwrap();
        assert!(period.ratio(refresh) < 1.15, "a period of {period} for refreshes of {refresh}");
        assert!(period.ratio(declared) > 1.4, "a period of {period} where {declared} is declared");
    }
}

mod on_xvfb {
    use super::*;

    #[test]
    #[ignore = "needs Xvfb"]
    fn the_loop_holds_the_displays_rate_and_claims_no_shown_time() {
        // Not the 60 Hz that an estimate would assume.
        let (refresh, (summary, rows)) = (Span::from_hz(40.0), view("xvfb", 40, &[]));
        assert!(summary["hops"].is_null() && rows.iter().all(|row| row.shown.is_none()), "{summary}");
        assert!(rows.len() >= 20, "only {} frames were drawn", rows.len());
        let settled = &rows[rows.len() / 2..];
        let period = quantile(settled.iter().filter_map(|row| row.period), 0.5);
        assert!((period - refresh).abs() < Span::from_micros(200), "a period of {period}");

        let deltas = || settled.iter().filter_map(|row| row.delta);
        let off_grid = quantile(deltas().map(|delta| (delta - refresh * delta.whole(refresh).max(1)).abs()), 0.5);
        assert!(off_grid < Span::from_micros(300), "the median delta is {off_grid} off the grid");
        assert!(rows.len() as i64 <= Span::from_secs(SECONDS).whole(refresh) + 10, "{} frames", rows.len());
    }
}
