//! The logs of other tools, made up in each one's layout.

use serde_json::json;
use steadyframe_trace::{Comparison, Fault, Format};

use crate::support::{Present, capture, errors, own, refusal, report};

const OLD_HEADER: &str = "Application,ProcessID,SwapChainAddress,Dropped,TimeInSeconds,MsBetweenPresents,\
                          MsBetweenDisplayChange,MsInPresentAPI,MsUntilRenderComplete,MsUntilDisplayed";

/// 200 presents 10 ms apart, of which the 101st and all after it are shown a refresh later.
fn old_rows() -> Vec<String> {
    let row = |at: u32| {
        let (step, until) = (if at == 100 { 20 } else { 10 }, if at < 100 { 15 } else { 25 });
        format!("game.exe,7,0x10,0,{:.2},10,{step},0.2,4,{until}", f64::from(at) / 100.0)
    };
    (0..200).map(row).collect()
}

fn with_row(place: usize, row: &str) -> String {
    let mut rows = old_rows();
    rows[place] = row.to_owned();
    format!("{OLD_HEADER}\n{}\n", rows.join("\n"))
}

#[test]
fn ocat_has_the_machine_on_its_first_row_only() {
    for end in ["\n", ""] {
        let mut rows = old_rows();
        rows[0] += ",Boards Co., Ltd.,Some OS,A,B";
        let judged = report(format!("//GameName=game\n{OLD_HEADER},Motherboard,OS,GPU,GPU\n{}{end}", rows.join("\n")));
        assert_eq!((judged.format, judged.rows, judged.hops, judged.notes.len()), (Format::Ocat, 200, Some(1), 1));
    }
}

#[test]
fn a_damaged_row_is_left_out_and_no_step_spans_it() {
    for row in
        ["game.exe,7,0x10,0,0.5,-nan(ind),10,0.2,4,15", "game.exe,7,0x10,0,0.5,10", "Total,,,,,650,,,,", OLD_HEADER]
    {
        let judged = report(with_row(50, row));
        assert_eq!((judged.rows, judged.hops, judged.streams.len()), (199, Some(1), 1), "{row}");
        assert!(judged.notes[0].contains("left out, on line 52"), "{:?}", judged.notes);
    }
}

#[test]
fn a_stray_quote_costs_at_most_its_own_row() {
    for (row, rows) in [
        ("\"game.exe,7,0x10,0,0.5,10,10,0.2,4,15", 199),
        ("game.exe,7,\"0x10\"\",0,0.5,10,10,0.2,4,15", 199),
        ("\"game.exe\",7,0x10,0,0.5,10,10,0.2,4,\"15\"", 200),
    ] {
        for end in ["\n", "\r\n"] {
            assert_eq!(report(with_row(50, row).replace('\n', end)).rows, rows, "{row}");
        }
    }
}

#[test]
fn a_frame_that_was_shown_out_of_order_makes_no_step() {
    for step in ["1844674407370948.0", "-7", "0"] {
        let judged = report(with_row(50, &format!("game.exe,7,0x10,0,0.5,10,{step},0.2,1,2")));
        let steps = judged.streams[0].measures.step_ms.unwrap();
        assert_eq!((judged.rows, judged.hops, steps.min), (200, Some(1), 10.0), "{step}");
        assert!(judged.notes[0].contains("impossible display time"), "{:?}", judged.notes);
    }
}

#[test]
fn capframex_gives_what_the_same_rows_give_as_csv() {
    let rows: Vec<Vec<f64>> =
        old_rows().iter().map(|row| row.split(',').filter_map(|cell| cell.parse().ok()).collect()).collect();
    let column = |place: usize| rows.iter().map(|row| row[place]).collect::<Vec<_>>();
    let data = json!({
        "Dropped": vec![false; 200], "MsBetweenPresents": column(3), "MsBetweenDisplayChange": column(4),
        "MsInPresentAPI": column(5), "MsUntilRenderComplete": column(6), "MsUntilDisplayed": column(7),
        "GpuActive": vec![0; 200], "CpuActive": vec!["NaN"; 200], "FrameType": null,
    });
    let run = json!({ "CaptureData": data, "SensorData2": {} });
    let session = json!({ "Info": { "ProcessName": "game.exe" }, "Runs": [run, run] });
    let judged = report(format!("\u{feff}\n{session:#}"));
    assert_eq!((judged.format, judged.streams[1].name.as_str()), (Format::Capframex, "game.exe (run 2)"));
    assert_eq!(errors(&judged)[200..], errors(&report(with_row(0, &old_rows()[0]))));
    assert_eq!((judged.hops, judged.streams[0].measures.gpu_ms), (Some(2), None));
    assert!(refusal(&session.to_string()[..900]).contains("not CapFrameX's JSON"));
}

/// Frames of 10 ms and one of 30, in `unit`s to a millisecond, with a row for `every` so many.
fn mangohud(unit: u64, every: usize) -> String {
    let mut elapsed = 0;
    let rows = (0..200).map(|at| {
        let length = if at == 100 { 30 } else { 10 };
        elapsed += length * 1_000_000;
        format!("{},{},55,{elapsed}\n", 1000 / length, length * unit)
    });
    let rows: Vec<_> = rows.collect();
    let rows: String = rows.into_iter().step_by(every).collect();
    format!(
        "v1\nv0.7.2\n---SYSTEM INFO---\nos,cpu,gpu\nLinux,A,B\n---FRAME METRICS---\nfps,frametime,gpu_load,elapsed\n{rows}"
    )
}

#[test]
fn mangohud_has_frame_times_in_either_unit_and_no_hops() {
    for unit in [1, 1000] {
        let judged = report(mangohud(unit, 1));
        let measures = &judged.streams[0].measures;
        assert_eq!((judged.format, judged.rows, judged.hops), (Format::Mangohud, 200, None));
        assert_eq!((measures.step_ms.unwrap().max, measures.fps), (30.0, Some(99.0099)));
        assert_eq!(judged.verdicts[0].kind, Fault::Unexplained);
    }
}

fn xrframetools(count: u32) -> String {
    let row = |at: u64| {
        let (micros, interval) = (10_000 * (at + u64::from(at >= 100)), if at == 100 { 20_000 } else { 10_000 });
        let gpu = if at == 99 { 15_000 } else { 6_000 };
        format!("{micros},{},{interval},{count},2000,1000,{gpu}\n", 1_000_000_000_000 + micros * 1000)
    };
    let header = "Time (µs),Display XrTime,Frame Interval (µs),Count,App CPU (µs),Render CPU (µs),Render GPU (µs)";
    format!("\u{feff}{header}\n{}", (0..200).map(row).collect::<String>())
}

#[test]
fn xrframetools_has_skips_and_costs() {
    let judged = report(xrframetools(1));
    let measures = &judged.streams[0].measures;
    assert_eq!((judged.format, judged.rows, judged.skipped, judged.hops), (Format::Xrframetools, 200, Some(1), None));
    assert_eq!((measures.period_ms.unwrap().p50, measures.cpu_ms.unwrap().p50), (10.0, 3.0));
    assert_eq!(judged.verdicts[0].kind, Fault::GpuLate);
}

#[test]
fn a_log_of_averages_or_samples_is_refused_with_the_reason() {
    assert!(
        refusal("Time Stamp,average_frame_rate,stale_frame_count\n0,72,0\n1000,72,0\n").contains("an average hides")
    );
    assert!(refusal(xrframetools(10)).contains("average of 10 frames"));
    assert!(refusal(mangohud(1, 10)).contains("log_interval=0"));
}

#[test]
fn frameviews_generated_frames_are_no_hops() {
    let row = |at: u32| {
        let (between, until) = if at.is_multiple_of(2) { (19.8, 15.0) } else { (0.2, 24.8) };
        format!("game.exe,7,0x10,0,10,{between},10,0.1,{until},2,98\n")
    };
    let header = "Application,ProcessID,SwapChainAddress,Dropped,MsBetweenSimulationStart,MsBetweenPresents,\
                  MsBetweenDisplayChange,MsInPresentAPI,MsUntilDisplayed,Frame Gen Multiplier,GPU0Util(%)";
    let judged = report(format!("{header}\n{}", (0..400).map(row).collect::<String>()));
    assert_eq!((judged.format, judged.hops, judged.verdicts.len()), (Format::Frameview, Some(0), 0), "{judged}");
}

/// A capture of programs that each present 600 frames, with every `nth` of them late.
fn desktop(programs: &[(&str, u32)]) -> String {
    let one = |(name, nth): &(&str, u32)| {
        let frame = |at: u32| Present {
            step: Some(if at.is_multiple_of(*nth) { 32.0 } else { 16.0 }),
            ..own(f64::from(at) * 16.0, 0.0)
        };
        capture(name, (1..=600).map(frame))
    };
    let texts: Vec<_> = programs.iter().map(one).collect();
    let lines = texts.iter().enumerate().flat_map(|(place, text)| text.lines().skip(place.min(1)));
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn the_headline_is_about_the_stream_that_judders_and_the_compositor_is_not_counted() {
    let judged = report(desktop(&[("dwm.exe", 3), ("video.exe", 1000), ("game.exe", 50)]));
    assert!(judged.streams[0].name.starts_with("game.exe") && judged.streams[1].clean, "{judged}");
    assert_eq!((judged.hops, judged.app_hops), (Some(212), Some(12)));
}

#[test]
fn a_comparison_is_of_one_program_and_says_which_run_is_better() {
    let before = report(desktop(&[("game.exe", 20), ("video.exe", 1000)]));
    let after = report(desktop(&[("video.exe", 10), ("game.exe", 200)]));
    let both = Comparison::new(&before, &after);
    assert!(both.streams.iter().all(|name| name.starts_with("game.exe")) && both.better == Some(1), "{both}");
    assert!(
        both.conclusion.starts_with(&format!("{} is better: it has 19 hops a minute against 179", after.file)),
        "{both}"
    );
    assert_eq!(Comparison::new(&before, &before).better, None);
}

fn frame_times(count: u32, length: impl Fn(u32) -> f64) -> String {
    let mut elapsed = 0.0;
    let rows = (0..count).map(length).map(|length| {
        elapsed += length * 1e6;
        format!("{:.3},{length:.4},{elapsed:.0}\n", 1e3 / length)
    });
    format!("fps,frametime,elapsed\n{}", rows.collect::<String>())
}

#[test]
fn microstutter_is_not_taken_for_sampling() {
    for (count, phase) in [(600, 0), (601, 0), (600, 1), (601, 1)] {
        let judged = report(frame_times(count, |at| if at % 2 == phase { 25.0 } else { 8.0 }));
        assert!(!judged.verdicts.is_empty(), "{judged}");
    }
}

#[test]
fn a_lost_refresh_on_a_fast_display_is_a_hitch_and_an_uncapped_games_noise_is_not() {
    for (hz, factor) in [(144, 1.8), (240, 2.0), (360, 2.0)] {
        let judged = report(frame_times(hz * 10, |at| 1e3 / f64::from(hz) * if at % hz == 50 { factor } else { 1.0 }));
        assert!(judged.verdicts.first().is_some_and(|it| it.title.ends_with("every 1.0 s")), "{judged}");
    }
    let noisy = report(frame_times(3000, |at| if at % 300 == 50 { 5.6 } else { 2.2 + f64::from(at * 7 % 17) / 10.0 }));
    assert!(noisy.streams[0].clean, "{noisy}");
}

#[test]
fn an_xrframetools_log_that_falls_to_half_rate_has_skips() {
    let rows = (0..500).map(|at| if at < 50 { "11111,2000,9000\n" } else { "22222,2000,15000\n" });
    let judged = report(format!("Frame Interval (µs),App CPU (µs),Render GPU (µs)\n{}", rows.collect::<String>()));
    assert_eq!((judged.skipped, judged.verdicts[0].kind), (Some(450), Fault::GpuLate), "{judged}");
}
