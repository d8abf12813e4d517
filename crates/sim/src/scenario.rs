//! What a simulated run is given: the display, the load, and what happens to them.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Deserialize;

use crate::Runtime;

/// The largest scenario file. A change for every second of a day takes a quarter of it.
const MAX_BYTES: u64 = 16 << 20;
/// A week, which takes minutes to simulate.
const SECONDS: RangeInclusive<f64> = 0.0..=604_800.0;
const HZ: RangeInclusive<f64> = 24.0..=500.0;
/// Past a second a frame, there is nothing left to pace.
const COST_MS: RangeInclusive<f64> = 0.0..=1000.0;

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../scenarios/", $name, ".toml")))),*] };
}

const BUILT_IN: [(&str, &str); 13] = built_in!(
    "light" "marginal" "close" "heavy" "tour" "steps" "steps-fixed-resolution" "thermal" "spikes" "idle-clock"
    "false-room" "rate-change" "removal"
);

/// The kind of compositor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Display {
    /// Vision Pro's: predictions, deadlines and input times, three slots, and no GPU work in the background.
    #[default]
    #[serde(alias = "visionOS", alias = "vision-pro")]
    Visionos,
    /// An OpenXR runtime, which owns the wait and gives no deadline.
    #[serde(alias = "OpenXR")]
    Openxr,
    /// A window with a FIFO swap chain, whose shown times come two refreshes late.
    #[serde(alias = "fifo")]
    Desktop,
    /// The same with variable refresh, up to `hz`.
    #[serde(alias = "vrr")]
    DesktopVrr,
}

impl Display {
    /// The name in a scenario file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Visionos => "visionos",
            Self::Openxr => "openxr",
            Self::Desktop => "desktop",
            Self::DesktopVrr => "desktop-vrr",
        }
    }
}

/// The two parts of a simulated frame's GPU work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pass {
    /// The part that fewer pixels do not save.
    Shadows,
    /// The rest.
    Forward,
}

impl Pass {
    /// Their names, in the order in which they run.
    pub const NAMES: [&str; 2] = ["shadows", "forward"];
}

/// One run. The fields are the keys of a scenario file; `docs/simulator.md` has their rules.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// The length of the run.
    pub seconds: f64,
    /// Seeds all noise.
    pub seed: u64,
    /// The kind of compositor.
    pub display: Display,
    /// The kind of OpenXR runtime. Monado if left out.
    pub runtime: Option<Runtime>,
    /// The refresh rate.
    pub hz: f64,
    /// How long after its deadline a headset still takes a frame.
    pub slack_ms: f64,
    /// How long before a refresh a desktop's compositor needs a frame.
    pub latency_ms: f64,
    /// The most that a prediction is off, either way.
    pub jitter_ms: f64,
    /// The update's cost.
    pub update_ms: f64,
    /// The encode's cost.
    pub encode_ms: f64,
    /// The GPU's cost at the full resolution.
    pub gpu_ms: f64,
    /// The part of it that fewer pixels do not save.
    pub gpu_fixed_ms: f64,
    /// The sigma of the log-normal noise on each cost.
    pub noise: f64,
    /// The factor on the GPU's cost while it is paced below two thirds of the rate.
    pub paced_cost: f64,
    /// The chance that a frame has a spike.
    pub spike_rate: f64,
    /// What a spike adds to the GPU's cost.
    pub spike_ms: f64,
    /// The pass that a spike falls in. With this key, frames report the lengths of their passes.
    pub spike_pass: Option<Pass>,
    /// The chance that a frame's update has a spike.
    pub cpu_spike_rate: f64,
    /// What that adds to the update's cost.
    pub cpu_spike_ms: f64,
    /// The chance that a prediction is too early, and is put right at the submit.
    pub revision_rate: f64,
    /// How much too early.
    pub revision_ms: f64,
    /// The least share of the pixels that a policy may use.
    pub min_pixels: f64,
    /// Changes of the load or the rate.
    #[serde(rename = "change")]
    pub changes: Vec<Change>,
    /// The times when the headset comes off.
    #[serde(rename = "removal")]
    pub removals: Vec<Removal>,
    /// Measured costs, in the order of their times. If there are any, they replace the three costs above.
    #[serde(skip)]
    pub recorded: Vec<RecordedFrame>,
}

/// New values from second `at`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// When it begins.
    pub at: f64,
    /// The seconds over which it comes, in a straight line.
    #[serde(default)]
    pub over: f64,
    /// The new GPU cost.
    pub gpu_ms: Option<f64>,
    /// The new cost of the update.
    pub update_ms: Option<f64>,
    /// The new cost of the encode.
    pub encode_ms: Option<f64>,
    /// The new refresh rate.
    pub hz: Option<f64>,
}

/// The headset comes off, or the window is covered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Removal {
    /// The second at which it begins.
    pub at: f64,
    /// How long it lasts.
    pub seconds: f64,
    /// The device sleeps, and its media clock stands still for all but the first half second.
    #[serde(default)]
    pub clock_stops: bool,
}

/// The costs of one measured frame. They are in force until the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecordedFrame {
    /// Seconds from the start.
    pub at: f64,
    /// The update's cost.
    pub update_ms: f64,
    /// The encode's cost.
    pub encode_ms: f64,
    /// The GPU's cost at the full resolution.
    pub gpu_ms: f64,
}

/// Why there is no scenario.
#[derive(Debug, thiserror::Error)]
pub enum ScenarioError {
    /// The file could not be read as text.
    #[error("cannot read it as UTF-8 text: {0}")]
    Read(std::io::Error),
    /// The file is past the limit.
    #[error("it is larger than {} MiB, the most for a scenario", MAX_BYTES >> 20)]
    TooLarge,
    /// Bad TOML, an unknown key or a value of the wrong type. The text names the line.
    #[error("{0}")]
    Syntax(toml::de::Error),
    /// A negative or absurd value.
    #[error("`{key}` is {value}; give a value from {} to {}", .allowed.start(), .allowed.end())]
    Range {
        /// The key, with its table if it is in one.
        key: String,
        /// What was given.
        value: f64,
        /// What is allowed.
        allowed: RangeInclusive<f64>,
    },
    /// A change that sets nothing.
    #[error("`change[{0}]` changes nothing; give it `gpu_ms`, `update_ms`, `encode_ms` or `hz`")]
    EmptyChange(usize),
    /// A runtime for a display that has none.
    #[error("`runtime` is for OpenXR; add `display = \"openxr\"`")]
    RuntimeWithoutOpenxr,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            seconds: 60.0,
            seed: 1,
            display: Display::Visionos,
            runtime: None,
            hz: 90.0,
            slack_ms: 2.0,
            latency_ms: 2.0,
            jitter_ms: 0.0,
            update_ms: 1.0,
            encode_ms: 3.0,
            gpu_ms: 6.0,
            gpu_fixed_ms: 2.0,
            noise: 0.05,
            paced_cost: 1.0,
            spike_rate: 0.0,
            spike_ms: 0.0,
            spike_pass: None,
            cpu_spike_rate: 0.0,
            cpu_spike_ms: 0.0,
            revision_rate: 0.0,
            revision_ms: 0.0,
            min_pixels: 0.5,
            changes: Vec::new(),
            removals: Vec::new(),
            recorded: Vec::new(),
        }
    }
}

impl Scenario {
    /// The names of the built-in scenarios.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// The built-in scenario of that name.
    pub fn built_in(name: &str) -> Option<Self> {
        BUILT_IN
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .and_then(|(_, text)| Self::from_toml(text).ok())
    }

    /// The runtime, if the display is OpenXR.
    pub fn openxr_runtime(&self) -> Option<Runtime> {
        (self.display == Display::Openxr).then(|| self.runtime.unwrap_or_default())
    }

    /// The names of the passes that its frames report.
    pub fn passes(&self) -> &'static [&'static str] {
        if self.spike_pass.is_some() { &Pass::NAMES } else { &[] }
    }

    /// Reads and checks a scenario file.
    pub fn load(path: &Path) -> Result<Self, ScenarioError> {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path).map_err(ScenarioError::Read)?;
        if file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(ScenarioError::Read)? as u64 > MAX_BYTES {
            return Err(ScenarioError::TooLarge);
        }
        Self::from_toml(&std::io::read_to_string(bytes.as_slice()).map_err(ScenarioError::Read)?)
    }

    /// Parses and checks a scenario.
    pub fn from_toml(text: &str) -> Result<Self, ScenarioError> {
        let scenario: Self = toml::from_str(text).map_err(ScenarioError::Syntax)?;
        scenario.check().map(|()| scenario)
    }

    /// Refuses negative and absurd values. Call it on a scenario that was made in code.
    pub fn check(&self) -> Result<(), ScenarioError> {
        if self.runtime.is_some() && self.display != Display::Openxr {
            return Err(ScenarioError::RuntimeWithoutOpenxr);
        }
        let fastest = self.changes.iter().filter_map(|change| change.hz).fold(self.hz, f64::max).clamp(24.0, 500.0);
        for (key, value, allowed) in [
            ("seconds", self.seconds, 0.001..=*SECONDS.end()),
            ("hz", self.hz, HZ),
            ("slack_ms", self.slack_ms, 0.0..=15.0),
            ("latency_ms", self.latency_ms, 0.0..=100.0),
            // Any more, and a prediction could be nearer to another refresh than to its own.
            ("jitter_ms", self.jitter_ms, 0.0..=(5e3 / fastest).floor() / 10.0),
            ("update_ms", self.update_ms, COST_MS),
            ("encode_ms", self.encode_ms, COST_MS),
            ("gpu_ms", self.gpu_ms, COST_MS),
            ("gpu_fixed_ms", self.gpu_fixed_ms, COST_MS),
            ("noise", self.noise, 0.0..=1.0),
            ("paced_cost", self.paced_cost, 0.1..=10.0),
            ("spike_rate", self.spike_rate, 0.0..=1.0),
            ("spike_ms", self.spike_ms, COST_MS),
            ("cpu_spike_rate", self.cpu_spike_rate, 0.0..=1.0),
            ("cpu_spike_ms", self.cpu_spike_ms, COST_MS),
            ("revision_rate", self.revision_rate, 0.0..=1.0),
            ("revision_ms", self.revision_ms, 0.0..=100.0),
            ("min_pixels", self.min_pixels, 0.05..=1.0),
        ] {
            within(value, allowed, || key.into())?;
        }
        for (number, change) in (1..).zip(&self.changes) {
            let values = [
                ("at", Some(change.at), SECONDS),
                ("over", Some(change.over), SECONDS),
                ("gpu_ms", change.gpu_ms, COST_MS),
                ("update_ms", change.update_ms, COST_MS),
                ("encode_ms", change.encode_ms, COST_MS),
                ("hz", change.hz, HZ),
            ];
            for (key, value, allowed) in values {
                value.map_or(Ok(()), |value| within(value, allowed, || format!("change[{number}].{key}")))?;
            }
            if *change == (Change { at: change.at, over: change.over, ..Change::default() }) {
                return Err(ScenarioError::EmptyChange(number));
            }
        }
        for (number, removal) in (1..).zip(&self.removals) {
            within(removal.at, SECONDS, || format!("removal[{number}].at"))?;
            within(removal.seconds, SECONDS, || format!("removal[{number}].seconds"))?;
        }
        Ok(())
    }
}

fn within(value: f64, allowed: RangeInclusive<f64>, key: impl FnOnce() -> String) -> Result<(), ScenarioError> {
    if allowed.contains(&value) { Ok(()) } else { Err(ScenarioError::Range { key: key(), value, allowed }) }
}
