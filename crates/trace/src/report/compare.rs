//! Sets one program's streams in two files side by side, and says which run is better.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::Serialize;

use super::incidents::harm;
use super::measures::rounded;
use super::text::{known, paragraph};
use super::{Measures, Report, StreamReport};

/// Two counts differ if they are this many standard deviations apart, taken as Poisson counts, and by this share.
const DEVIATIONS: f64 = 2.0;
const LEAST_CHANGE: f64 = 0.1;
/// Two rates differ from this share. Two runs of one benchmark differ by a percent or two.
const LEAST_RATE_CHANGE: f64 = 0.03;
/// One run clearly does more harm if its frames are off for this many times as long as the other's, and for this share
/// of its length. Less is a hitch every second or two, which a user may well accept for a higher rate.
const HARM_FACTOR: f64 = 2.0;
const LEAST_HARM: f64 = 0.01;

/// Two reports, and how they differ. `Display` gives the terminal's summary.
#[derive(Serialize)]
pub struct Comparison<'a> {
    /// The two, in the order given.
    pub reports: [&'a Report; 2],
    /// The names of the two streams that are compared: those of one program, if both files have it.
    pub streams: [&'a str; 2],
    /// Which run is better, and by how much.
    pub conclusion: String,
    /// Its place in `reports`. `None` if neither is better.
    pub better: Option<usize>,
    /// Their figures. Counts are for a minute, since two runs are seldom of one length.
    pub comparison: Vec<Change>,
    #[serde(skip)]
    pub(super) compared: [&'a StreamReport; 2],
}

/// One figure of two runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// Its name and unit.
    pub measure: String,
    /// Its value in the first.
    pub first: Option<f64>,
    /// And in the second.
    pub second: Option<f64>,
    /// The second less the first.
    pub change: Option<f64>,
}

type Figure = fn(&Measures) -> Option<f64>;

fn a_minute(count: Option<u64>, measures: &Measures) -> Option<f64> {
    count.filter(|_| measures.seconds > 0.0).map(|count| count as f64 * 60.0 / measures.seconds)
}

const FIGURES: [(&str, Figure); 15] = [
    ("frames a second", |it| it.fps),
    ("missed frames a minute", |it| a_minute(it.missed, it)),
    ("hops a minute", |it| a_minute(it.hops, it)),
    ("uneven steps a minute", |it| a_minute(it.uneven, it)),
    ("skips a minute", |it| a_minute(it.skipped, it)),
    ("revisions a minute", |it| a_minute(it.revisions, it)),
    ("deadline misses a minute", |it| a_minute(it.deadline_misses, it)),
    ("animation error, mean ms", |it| Some(it.animation_error_ms?.mean)),
    ("animation error, 99% ms", |it| Some(it.animation_error_ms?.p99)),
    ("animation error, most ms", |it| Some(it.animation_error_ms?.max)),
    ("head pose's age, median ms", |it| Some(it.pose_age_ms?.p50)),
    ("pixels, mean share", |it| Some(it.pixels?.mean)),
    ("CPU, median ms", |it| Some(it.cpu_ms?.p50)),
    ("GPU, median ms", |it| Some(it.gpu_ms?.p50)),
    ("GPU, 99% ms", |it| Some(it.gpu_ms?.p99)),
];

impl<'a> Comparison<'a> {
    /// Compares `second` with `first`.
    pub fn new(first: &'a Report, second: &'a Report) -> Self {
        let compared = same_program(first, second).unwrap_or([&first.streams[0], &second.streams[0]]);
        let both = compared.map(|stream| &stream.measures);
        let change = |measure: String, figure: &dyn Fn(&Measures) -> Option<f64>| {
            let [first, second] = both.map(|measures| figure(measures).map(rounded));
            Change { measure, first, second, change: second.zip(first).map(|(second, first)| rounded(second - first)) }
        };
        let passes: BTreeSet<_> = both.iter().flat_map(|measures| measures.passes_ms.keys()).collect();
        let pass = |name: &String| change(format!("{name} pass, median ms"), &|it| Some(it.passes_ms.get(name)?.p50));
        let fixed = FIGURES.iter().map(|(name, figure)| change((*name).to_owned(), figure));
        let comparison = fixed.chain(passes.into_iter().map(pass)).collect();
        let (better, mut conclusion) = conclusion([&first.file, &second.file], compared);
        if process(compared[0]).zip(process(compared[1])).is_some_and(|(one, other)| one != other) {
            conclusion += " The files have no program in common, so this compares two programs.";
        }
        let streams = compared.map(|stream| stream.name.as_str());
        Self { reports: [first, second], streams, conclusion, better, comparison, compared }
    }
}

fn process(stream: &StreamReport) -> Option<String> {
    stream.chain.as_ref().map(|chain| chain.process.to_lowercase())
}

/// The first stream, in the order of the reports, of a program that both files have. Every desktop has the compositor.
fn same_program<'a>(first: &'a Report, second: &'a Report) -> Option<[&'a StreamReport; 2]> {
    let mut in_second = HashMap::new();
    for stream in &second.streams {
        in_second.entry(process(stream)).or_insert(stream);
    }
    let mut apps = first.streams.iter().filter(|stream| !first.stream(stream).is_compositor());
    apps.find_map(|stream| Some([stream, *in_second.get(&process(stream))?]))
}

/// The run whose frames were clearly off for less of its length.
fn less_harmed(streams: [&StreamReport; 2]) -> Option<usize> {
    let shares = streams.map(|it| f64::from(harm(&it.blames)) / 1e3 / it.measures.seconds);
    (0..2).find(|run| shares[1 - run] > LEAST_HARM.max(shares[*run] * HARM_FACTOR))
}

/// The better run, and a sentence. It wins a measure, and where the measures disagree it also does clearly less harm.
fn conclusion(names: [&str; 2], streams: [&StreamReport; 2]) -> (Option<usize>, String) {
    let both = streams.map(|stream| &stream.measures);
    let counts = [
        ("hops", both.map(|it| it.hops)),
        ("missed frames", both.map(|it| it.missed)),
        ("skips", both.map(|it| it.skipped)),
        ("uneven steps", both.map(|it| it.uneven)),
    ];
    let fewer = counts.into_iter().filter_map(|(name, counts)| {
        let rates = [a_minute(counts[0], both[0])?, a_minute(counts[1], both[1])?];
        let variance: f64 = [0, 1].map(|run| rates[run] * 60.0 / both[run].seconds).iter().sum();
        let least = (DEVIATIONS * variance.sqrt()).max(rates[0].max(rates[1]) * LEAST_CHANGE);
        let best = usize::from(rates[1] < rates[0]);
        let (own, other) = (rates[best], rates[1 - best]);
        let by = format!("{own:.0} {name} a minute against {other:.0}, or {:.0}% fewer", (1.0 - own / other) * 100.0);
        (other - own > least).then_some((best, by))
    });
    let faster = both[0].fps.zip(both[1].fps).and_then(|(first, second)| {
        let (own, other) = (first.max(second), first.min(second));
        let by = format!("{own:.1} frames a second against {other:.1}");
        (own - other > own * LEAST_RATE_CHANGE).then_some((usize::from(second > first), by))
    });
    let wins: Vec<_> = fewer.chain(faster).collect();
    let wins = [0, 1].map(|run| wins.iter().find(|(best, _)| *best == run).map(|(_, by)| by));
    let has = |run: usize| wins[run].map(|by| format!("{} has {by}", names[run]));
    let best = less_harmed(streams).or_else(|| (0..2).find(|run| wins[1 - run].is_none()));
    if let Some((best, by)) = best.and_then(|best| Some((best, wins[best]?))) {
        let other = has(1 - best).map(|has| format!(" But {has}.")).unwrap_or_default();
        return (Some(best), format!("{} is better: it has {by}.{other}", names[best]));
    }
    let why = match [has(0), has(1)] {
        [Some(first), Some(second)] => format!("{first}, but {second}"),
        [Some(one), None] | [None, Some(one)] => format!("{one}, but its timing errors are larger"),
        [None, None] if less_harmed(streams).is_some() => "their counts are alike, but their errors differ".to_owned(),
        [None, None] => "they differ by no more than chance".to_owned(),
    };
    (None, format!("Neither run is clearly better: {why}."))
}

impl Change {
    /// The name and the three values, as text.
    pub(super) fn cells(&self) -> [String; 4] {
        let [first, second] = [self.first, self.second].map(|value| known(value.map(|value| format!("{value:.2}"))));
        [self.measure.clone(), first, second, known(self.change.map(|change| format!("{change:+.2}")))]
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        paragraph(f, "", &self.conclusion)?;
        writeln!(f)?;
        self.reports.iter().zip(self.compared).try_for_each(|(report, stream)| report.write_verdicts(f, stream))?;
        let head = ["", &self.reports[0].file, &self.reports[1].file, "change"].map(str::to_owned);
        let [left, right] = [&head[1], &head[2]].map(|name| name.chars().count().max(10));
        for [measure, first, second, change] in std::iter::once(head).chain(self.comparison.iter().map(Change::cells)) {
            writeln!(f, "{measure:<30}  {first:>left$}  {second:>right$}  {change:>10}")?;
        }
        Ok(())
    }
}
