//! The pacer's switches, which `view` and `sim` share.

use steadyframe_core::{LatchWait, PacerSettings, Pacing, Prefer};

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Pacer")]
pub struct PacerArgs {
    /// When to read the head pose and submit the frame
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    wait: Wait,
    /// The frame rate, relative to the display's refresh rate
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    pacing: Rate,
    /// The lowest dynamic resolution as a share of the pixels, from 0.05 to 1; 1 fixes the resolution [default: 0.5]
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| number_within(text, 0.05, 1.0))]
    pub min_pixels: Option<f32>,
    /// Cap the frame rate
    #[arg(long, value_name = "N", value_parser = |text: &str| number_within(text, 1.0, 1000.0))]
    max_fps: Option<f32>,
    /// Whether smoothness or low latency wins when the load is uneven
    #[arg(long, value_enum, default_value = "smoothness", ignore_case = true)]
    prefer: Preference,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Preference {
    /// Add latency while load spikes recur, so that they cause no missed frames
    #[value(alias = "smooth")]
    Smoothness,
    /// Keep a margin for ordinary noise only
    Latency,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Wait {
    /// As late as is safe for the refresh that the pacer chooses
    Auto,
    /// At the time that the host advises, posed for the host's own prediction
    Always,
    /// As soon as the frame is encoded
    Never,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Rate {
    /// The full rate, or down to a quarter of it when a lower resolution is not enough
    Auto,
    /// Always the full rate
    Full,
    /// Always half rate
    Half,
}

pub fn number_within(text: &str, least: f32, most: f32) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("give a number from {least} to {most}"))
}

impl PacerArgs {
    pub fn settings(&self) -> PacerSettings {
        PacerSettings {
            wait: match self.wait {
                Wait::Auto => LatchWait::Auto,
                Wait::Always => LatchWait::Always,
                Wait::Never => LatchWait::Never,
            },
            pacing: match self.pacing {
                Rate::Auto => Pacing::Auto,
                Rate::Full => Pacing::Full,
                Rate::Half => Pacing::Half,
            },
            min_pixels: self.min_pixels.unwrap_or(PacerSettings::default().min_pixels),
            max_fps: self.max_fps,
            prefer: match self.prefer {
                Preference::Smoothness => Prefer::Smoothness,
                Preference::Latency => Prefer::Latency,
            },
        }
    }
}
