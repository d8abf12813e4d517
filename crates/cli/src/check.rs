//! `check`: runs the tour, and says in a few lines whether a headset's timing can be trusted.

use std::fmt;

use serde::Serialize;
use steadyframe::scene::Tour;

use crate::failure::Failure;
use crate::output::Output;
use crate::view::{self, Summary};

/// Two reads of one clock are microseconds apart. A millisecond is 0.6 mm on the tour's sweep, about a headset's pixel.
const CLOCK_TOLERANCE_MS: f64 = 1.0;
/// One frame in a hundred is about one a second, from which on people see it. A start costs a few, so it cannot be zero.
const RARE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Pass,
    Fail,
    /// The host does not say.
    Unknown,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    verdict: Verdict,
    finding: String,
    /// What a failure means.
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<&'static str>,
}

#[derive(Serialize)]
struct Report {
    version: &'static str,
    system: String,
    verdict: Verdict,
    checks: [Check; 8],
    #[serde(flatten)]
    run: Summary,
}

pub fn run(mut args: view::Args, output: &Output) -> Result<(), Failure> {
    args.seconds.get_or_insert(Tour::PERIOD.as_secs_f32());
    args.no_ui = true;
    view::tour(&args, output, print)
}

fn print(output: &Output, run: Summary) -> Result<(), Failure> {
    let drawn = run.frames.drawn;
    let missed = match run.figures.missed_is_estimate {
        true => "frames are estimated to have missed their refresh",
        false => "frames missed their refresh",
    };
    let checks = [
        connection(run.lost, run.recoveries, run.host),
        clock_bases(run.clock_offset_ms, run.host),
        rarity(
            "revisions",
            (run.host != "openxr").then_some(run.revisions),
            drawn,
            "frames had their prediction revised",
        )
        .advising(
            "The host moves a frame's time after it is posed, so objects and head are posed for different instants.",
        ),
        rarity("skips", Some(run.figures.skipped), drawn + run.figures.skipped, "refreshes were skipped")
            .advising("Frames are too slow. Lower --size or --aa, or run `steadyframe report` on a --trace."),
        rate(run.refreshes.passed, run.refreshes.intended, run.refreshes.skipped),
        rarity("deadline misses", run.figures.deadline_misses, drawn, "frames left the GPU after their deadline")
            .advising(
                "The GPU finishes too late, even if nothing is skipped. Lower --size or --aa, or try --foveation on.",
            ),
        rarity("missed frames", Some(run.figures.missed), drawn, missed).advising(
            "Frames are late or early for their refresh. Run `steadyframe report` on a --trace to find out why.",
        ),
        rarity("hops", run.figures.hops, drawn, "frames hopped").advising(
            "Frames are shown at other times than they were posed for. Run `steadyframe report` on a --trace.",
        ),
    ];
    let verdict = match checks.iter().any(|check| check.verdict == Verdict::Fail) {
        true => Verdict::Fail,
        false if drawn < 2 => Verdict::Unknown,
        false => Verdict::Pass,
    };
    let system = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    let report = Report { version: env!("CARGO_PKG_VERSION"), system, verdict, checks, run };
    output.summary(&report, &report)?;
    if report.run.lost {
        let device = view::device_name(report.run.host);
        return Err(Failure::host(anyhow::anyhow!("the check was cut short, because {device} was lost")));
    }
    Ok(())
}

impl Check {
    fn new(name: &'static str, passes: Option<bool>, finding: String) -> Self {
        let verdict = passes.map_or(Verdict::Unknown, |passes| if passes { Verdict::Pass } else { Verdict::Fail });
        Self { name, verdict, finding, advice: None }
    }

    fn advising(self, advice: &'static str) -> Self {
        Self { advice: (self.verdict == Verdict::Fail).then_some(advice), ..self }
    }
}

fn connection(is_lost: bool, recoveries: u32, host: &str) -> Check {
    let device = view::device_name(host);
    let finding = match (is_lost, recoveries) {
        (true, _) => format!("{device} was lost, and did not come back"),
        (false, 0) => format!("{device} was never lost"),
        (false, losses) => format!("{device} came back after each loss, {losses} in all"),
    };
    Check::new("connection", Some(!is_lost), finding)
        .advising("The other lines cover only the time before the loss. The log has its cause.")
}

fn clock_bases(offset_ms: Option<f64>, host: &str) -> Check {
    let (passes, finding) = match offset_ms {
        Some(offset) => {
            (Some(offset.abs() <= CLOCK_TOLERANCE_MS), format!("the host's clock is {offset:+.3} ms from ours"))
        }
        None if host == "openxr" => (None, "the runtime cannot convert its times to the system's clock".into()),
        None => (Some(true), "the host's times are on our own clock".into()),
    };
    Check::new("clock bases", passes, finding).advising("The host's times are converted wrongly. Please report this.")
}

fn rarity(name: &'static str, count: Option<u64>, among: u64, what: &str) -> Check {
    match count {
        _ if among == 0 => Check::new(name, None, "no frame was drawn".into()),
        Some(count) => {
            Check::new(name, Some(count as f64 <= among as f64 * RARE), format!("{count} of {among} {what}"))
        }
        None => Check::new(name, None, "this host does not say".into()),
    }
}

/// The time that went by has to be what the frames and the skips add up to, or the period or the count is wrong.
fn rate(passed: f64, intended: u64, skipped: u64) -> Check {
    let unexplained = passed - (intended + skipped) as f64;
    let passes = (passed > 0.0).then_some(unexplained.abs() <= 1.0 + passed * RARE);
    let finding = format!("{passed:.0} refreshes went by: {intended} in the frames' cadence, {skipped} skipped");
    Check::new("skips against the rate", passes, finding)
        .advising("The skips do not explain the frame rate: the runtime throttles, or its period is not the display's.")
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "FAIL",
            Self::Unknown => "unknown",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "steadyframe {} check on {}: {}", self.version, self.system, self.verdict)?;
        if !view::is_headset(self.run.host) {
            writeln!(f, "This ran on the {} host, so it says nothing of a headset.", self.run.host)?;
        }
        writeln!(f)?;
        for Check { name, verdict, finding, advice } in &self.checks {
            writeln!(f, "{verdict:<8} {name:<23} {finding}")?;
            advice.iter().try_for_each(|advice| writeln!(f, "{:8} {advice}", ""))?;
        }
        write!(f, "\n{}", self.run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_with_another_epoch_fails_and_one_that_cannot_be_read_is_unknown() {
        let verdicts = [Some(-0.004), Some(1e6), None].map(|offset| clock_bases(offset, "openxr").verdict);
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Fail, Verdict::Unknown]);
    }

    #[test]
    fn a_rate_of_94_in_100_needs_6_skips_to_explain_it() {
        assert_eq!(rate(1000.0, 940, 60).verdict, Verdict::Pass);
        assert!(rate(1000.0, 940, 0).advice.is_some());
    }

    #[test]
    fn a_count_that_the_host_does_not_give_is_no_pass() {
        let verdicts = [Some(3), Some(90), None].map(|count| rarity("hops", count, 1800, "").verdict);
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Fail, Verdict::Unknown]);
    }
}
