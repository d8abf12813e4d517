//! `view`: a model on the tour, on the best host there is.

mod browser;
mod controls;
mod exhibit;
mod graph;
mod measures;
mod orbit;
mod panels;
mod summary;
mod viewer;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use steadyframe::render::{AntiAliasing, RenderError, Settings, Sky};
use steadyframe::scene::{Environment, Tour};
use steadyframe::{App, Error, HostChoice};
use steadyframe_core::{HostError, Lifecycle, PoseClock, Span, Stats};
use steadyframe_trace::OutputKind;

use self::exhibit::Exhibit;
pub use self::summary::Summary;
use self::viewer::Viewer;
use crate::failure::Failure;
use crate::model_args::{ModelArgs, model_name};
use crate::output::Output;
use crate::pacer_args::{PacerArgs, number_within};
use crate::render_args::RenderArgs;

/// Ten years: any run fits, and no sum of times overflows.
const MOST_SECONDS: f32 = 315_000_000.0;

#[derive(clap::Parser)]
pub struct Args {
    /// A glTF, GLB or splat file [default: the built-in dartboard]
    model: Option<PathBuf>,
    /// Where the frames go
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    host: Host,
    /// End so long after the first frame [default: one tour for a check or when headless, else never]
    #[arg(long, value_name = "S", value_parser = |text: &str| number_within(text, 0.001, MOST_SECONDS))]
    pub seconds: Option<f32>,
    /// The headless display's refresh rate, or the one to ask a headset for [default: 90 when headless]
    #[arg(long, value_name = "N", value_parser = |text: &str| number_within(text, 24.0, 500.0))]
    hz: Option<f32>,
    /// The instant that the model is posed for
    #[arg(long, value_enum, default_value = "presentation", ignore_case = true)]
    clock: Clock,
    /// Write a row for each frame to this CSV file, as the run goes
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Show no panels, and open no mirror beside a headset
    #[arg(long)]
    pub no_ui: bool,
    /// Show the room behind the model, on a headset that can
    #[cfg(not(target_os = "visionos"))]
    #[arg(long)]
    passthrough: bool,
    #[command(flatten)]
    show: ShowArgs,
    #[command(flatten)]
    choice: ModelArgs,
    #[command(flatten)]
    pacer: PacerArgs,
    #[command(flatten)]
    render: RenderArgs,
    #[cfg(target_os = "visionos")]
    #[arg(skip)]
    pub space: Option<steadyframe::visionos::Space>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "What is shown")]
struct ShowArgs {
    /// The animation to play [default: the model's first]
    #[arg(long, value_name = "NAME", conflicts_with = "still")]
    clip: Option<String>,
    /// Hold the model, the head and the resolution still, so that two runs give the same picture
    #[arg(long)]
    still: bool,
    /// Show two copies: the upper one posed for the frame's time, and the lower one by the wall clock
    #[arg(long)]
    compare: bool,
    /// Load this model during the run, in the place of the first
    #[arg(long, value_name = "MODEL")]
    load: Option<PathBuf>,
    /// Load this environment during the run, and fade it in
    #[arg(long, value_name = "FILE.hdr")]
    load_env: Option<PathBuf>,
    /// The second of game time at which those loads start
    #[arg(long, value_name = "S", default_value = "1", value_parser = |text: &str| number_within(text, 0.0, MOST_SECONDS))]
    load_at: f32,
    /// Fix the share of the splats in view that are drawn [default: the pacer chooses, or 1 with --still]
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| number_within(text, 0.02, 1.0))]
    splat_budget: Option<f32>,
    /// Add up to so many milliseconds to each update, unevenly
    #[arg(long, value_name = "MS", default_value = "0", value_parser = |text: &str| number_within(text, 0.0, 1000.0))]
    cpu_load: f32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Host {
    /// A headset, else a window, else headless
    Auto,
    /// A headset
    Openxr,
    /// A window
    Window,
    /// A simulated headset in real time, over the real GPU
    Headless,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Clock {
    /// When the frame will be shown
    Presentation,
    /// When the update runs, as most engines do. It judders
    Wall,
}

pub fn run(args: &Args, output: &Output) -> Result<(), Failure> {
    tour(args, output, |output, summary| output.summary(&summary, &summary))
}

/// Runs the viewer to its end. The trace is finished and `print` is called before the host goes, since a runtime can
/// hang as it is shut down. That also holds for a run that is lost, or fails after its first frame.
pub fn tour(args: &Args, output: &Output, print: fn(&Output, Summary) -> Result<(), Failure>) -> Result<(), Failure> {
    args.check_outputs()?;
    let mut app = args.app()?;
    let (model, splats) = crate::loading::subject(args.model.as_deref(), output)?;
    let model = args.choice.apply_variant(model, &model_name(args.model.as_deref()))?;
    let mut exhibit = Exhibit::new(args.model.as_deref(), model, splats, args.show.clip.as_deref())?;
    exhibit.choose_camera(&args.choice)?;
    let viewer = Viewer::install(&mut app, exhibit, args.show.clone());
    app.options.trace = args.trace.clone();
    let written = Rc::new(RefCell::new(Ok(())));
    let (outcome, output) = (written.clone(), *output);
    summary::install(&mut app, viewer.clone(), move |summary| *outcome.borrow_mut() = print(&output, summary));
    if !args.no_ui {
        panels::install(&mut app, viewer, !args.show.still);
    }
    if let Some(path) = args.render.screenshot.clone() {
        let outcome = written.clone();
        app.on_finish(move |app| match app.screenshot() {
            Err(Error::NoGpu) => {
                let state = if app.lifecycle() == Lifecycle::Lost { "lost" } else { "paused" };
                let (path, device) = (path.display(), device_name(app.host().name));
                let failure = Failure::host(anyhow::anyhow!("{path} was not written, because {device} was {state}"));
                if let Err(earlier) = outcome.replace(Err(failure)) {
                    earlier.report();
                }
                Ok(())
            }
            picture => Ok(crate::render_args::save_picture(&picture?, &path)?),
        });
    }
    args.start(app).map_err(|error| args.blame(error))?;
    written.replace(Ok(()))
}

pub fn is_headset(host: &str) -> bool {
    matches!(host, "openxr" | "visionos")
}

/// What a user would say has gone when this host is lost.
pub fn device_name(host: &str) -> &'static str {
    match host {
        _ if is_headset(host) => "the headset",
        "window" => "the window",
        _ => "the GPU",
    }
}

impl Args {
    fn app(&self) -> Result<App, Failure> {
        let mut app = App::new("Steadyframe");
        app.options.host = match self.host {
            Host::Auto => HostChoice::Auto,
            Host::Openxr => HostChoice::OpenXr,
            Host::Window => HostChoice::Window,
            Host::Headless => HostChoice::Headless,
        };
        app.options.duration = self.seconds.map(|seconds| Span::from_secs_f64(seconds.into()));
        (app.options.size, app.options.hz, app.options.mirror) = (self.render.size, self.hz, !self.no_ui);
        // The mouse, Space and H are the viewer's own.
        app.options.simulator = steadyframe::Simulator::Off;
        #[cfg(not(target_os = "visionos"))]
        {
            app.options.openxr.passthrough = self.passthrough;
        }
        app.pose_clock = match self.clock {
            Clock::Presentation => PoseClock::Presentation,
            Clock::Wall => PoseClock::Wall,
        };
        app.pacer = self.pacer.settings();
        app.graphics = self.render.over(Settings { sky: Some(Sky::default()), ..Settings::default() });
        if self.show.still {
            app.follows_head = false;
            app.show_hands(false);
            app.pacer.min_pixels = self.pacer.min_pixels.unwrap_or(1.0);
        }
        self.render.apply_environment(&mut app.scene)?;
        let (render, min_pixels) = (self.render.clone(), self.pacer.min_pixels);
        app.on_start(move |app| {
            let (name, is_software) = (app.host().name, app.host().is_software);
            // Nobody is there to close it.
            if name == "headless" {
                app.options.duration.get_or_insert(Tour::PERIOD);
            }
            // A software GPU spends more on MSAA, or on scaling a window's picture up, than on the scene.
            if is_software {
                app.graphics = render.over(Settings { anti_aliasing: AntiAliasing::Off, ..app.graphics });
            }
            if is_software && name == "window" {
                app.pacer.min_pixels = min_pixels.unwrap_or(1.0);
            }
            Ok(())
        });
        Ok(app)
    }

    fn start(&self, app: App) -> Result<Stats, Error> {
        #[cfg(target_os = "visionos")]
        if let Some(space) = self.space.clone() {
            return app.run_in_space(space, Default::default());
        }
        app.run()
    }

    fn check_outputs(&self) -> Result<(), Failure> {
        // A mistyped name would end the run only after its first frames had replaced the old trace.
        if let Some(path) = self.show.load_env.as_ref().filter(|path| !path.is_file()) {
            Environment::load(path)?;
        }
        let files = self.render.files().reads(&self.show.load_env).writes(OutputKind::Trace, &self.trace);
        files.reads_model(&self.model).reads_model(&self.show.load).check()
    }

    fn blame(&self, error: Error) -> Failure {
        match error {
            // The screenshot found no GPU.
            Error::Callback(cause) if cause.is::<Error>() => {
                Failure::host(anyhow::Error::from_boxed(cause.into_inner()))
            }
            // The place in our own source is of no use to the program's user.
            Error::Callback(cause) => anyhow::Error::from_boxed(cause.into_inner()).into(),
            Error::Variable { .. } | Error::Trace(_) => error.into(),
            Error::Render(RenderError::TooLarge { .. }) => {
                let model = self.model.as_deref().unwrap_or(Path::new("the model"));
                anyhow::Error::new(error).context(format!("cannot draw {}", model.display())).into()
            }
            Error::Lost { .. } | Error::Host(HostError::Lost(_)) => match &self.render.screenshot {
                Some(path) => {
                    Failure::host(anyhow::Error::new(error).context(format!("{} was not written", path.display())))
                }
                None => Failure::host(error),
            },
            other => Failure::host(other),
        }
    }
}
