//! What the viewer does in each frame: the tour, the comparison, the added load and the files that are opened.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use steadyframe::prelude::*;
use steadyframe::scene::{Environment, Tour, TourPhase};
use steadyframe::splats::is_splat_file;
use steadyframe::{AnyError, Result};
use steadyframe_core::{Instant, JobHandle, system_clock};

use super::ShowArgs;
use super::exhibit::Exhibit;
use super::orbit::Orbit;

pub struct Viewer {
    pub exhibit: Exhibit,
    pub is_touring: bool,
    pub compares: bool,
    /// The most milliseconds that are added to an update.
    pub cpu_load: f32,
    pub orbit: Orbit,
    pub opening: Vec<Opening>,
    /// Why the last file was not opened.
    pub complaint: Option<String>,
    /// The loads that the command line asked for, and the game time at which each was done.
    pub loads: Vec<(PathBuf, Option<Span>)>,
    /// A loaded model, which is shown once the box of its clip is known.
    next: Option<Exhibit>,
    args: ShowArgs,
    camera: Entity,
    /// The time on the tour, by the frames' times and by the wall clock.
    elapsed: [Span; 2],
    last_update: Option<Instant>,
    /// A hand has put the model somewhere.
    is_moved: bool,
}

/// A file on its way.
pub struct Opening {
    pub path: PathBuf,
    job: Loading,
    /// The command line named it, so that a failure ends the run.
    is_required: bool,
}

enum Loading {
    Model(JobHandle<Model>),
    Splats(JobHandle<Splats>),
    Environment(JobHandle<Asset<Environment>>),
}

impl Opening {
    pub fn progress(&self) -> f32 {
        match &self.job {
            Loading::Model(job) => job.progress(),
            Loading::Splats(job) => job.progress(),
            Loading::Environment(job) => job.progress(),
        }
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        match &self.job {
            Loading::Model(job) => job.cancel(),
            Loading::Splats(job) => job.cancel(),
            Loading::Environment(job) => job.cancel(),
        }
    }
}

struct Shared(Rc<RefCell<Viewer>>);

impl Extension for Shared {
    fn start(&mut self, app: &mut App) -> Result {
        let viewer = &mut *self.0.borrow_mut();
        viewer.set_copies(app)?;
        Ok(viewer.exhibit.pose(app, viewer.elapsed)?)
    }

    fn prepare(&mut self, app: &mut App, time: FrameTime) -> Result {
        let viewer = &mut *self.0.borrow_mut();
        viewer.start_loads(app, time);
        #[cfg(not(target_os = "visionos"))]
        viewer.open_dropped(app);
        viewer.collect_loads(app)?;
        viewer.show_next(app)?;
        viewer.exhibit.poll_reach();
        viewer.set_copies(app)
    }

    fn update(&mut self, app: &mut App, time: FrameTime) -> Result {
        self.0.borrow_mut().update(app, time)
    }
}

impl Viewer {
    pub(super) fn install(app: &mut App, mut exhibit: Exhibit, args: ShowArgs) -> Rc<RefCell<Self>> {
        exhibit.clip.take_if(|_| args.still);
        let viewer = Rc::new(RefCell::new(Self {
            exhibit,
            is_touring: !args.still,
            compares: args.compare,
            cpu_load: args.cpu_load,
            orbit: Orbit::HOME,
            opening: Vec::new(),
            complaint: None,
            loads: args.load.iter().chain(&args.load_env).map(|path| (path.clone(), None)).collect(),
            next: None,
            args,
            camera: app.scene.spawn((Transform::IDENTITY,)),
            elapsed: [Span::ZERO; 2],
            last_update: None,
            is_moved: false,
        }));
        app.add_extension(Shared(viewer.clone()));
        viewer
    }

    /// `None` while the tour is stopped.
    pub fn phase(&self) -> Option<TourPhase> {
        self.is_touring.then(|| Tour::phase(self.elapsed[0]))
    }

    /// Loads a model or, by its name, an environment. What is shown stays until the new one is all there.
    pub fn open(&mut self, app: &App, path: &Path) {
        let is_environment =
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("hdr") || it.eq_ignore_ascii_case("exr"));
        self.load(app, path.to_owned(), is_environment, false);
    }

    fn load(&mut self, app: &App, path: PathBuf, is_environment: bool, is_required: bool) {
        self.opening.retain(|earlier| matches!(earlier.job, Loading::Environment(_)) != is_environment);
        self.complaint = None;
        tracing::info!("loading {}", path.display());
        let job = match is_environment {
            true => Loading::Environment(app.load_environment(&path)),
            false if is_splat_file(&path) => Loading::Splats(app.load(&path, |file, _| Ok(Splats::load(file)?))),
            false => Loading::Model(app.load_model(&path)),
        };
        self.opening.push(Opening { path, job, is_required });
    }

    fn start_loads(&mut self, app: &App, time: FrameTime) {
        if time.game_time.as_secs_f32() >= self.args.load_at {
            for (path, is_environment) in [(self.args.load.take(), false), (self.args.load_env.take(), true)] {
                path.into_iter().for_each(|path| self.load(app, path, is_environment, true));
            }
        }
    }

    #[cfg(not(target_os = "visionos"))]
    fn open_dropped(&mut self, app: &App) {
        // A model is often dropped with its buffers and pictures.
        let is_known = |path: &&PathBuf| super::browser::can_open(path);
        let has_known = app.input.dropped.iter().any(|path| is_known(&path));
        for path in app.input.dropped.iter().filter(|path| !has_known || is_known(path)) {
            self.open(app, path);
        }
    }

    fn collect_loads(&mut self, app: &mut App) -> Result {
        for opening in std::mem::take(&mut self.opening) {
            let outcome = match &opening.job {
                Loading::Model(job) => job.take().map(|model| self.queue(&opening.path, model?, None)),
                Loading::Splats(job) => {
                    job.take().map(|splats| self.queue(&opening.path, Model::default(), Some(splats?)))
                }
                Loading::Environment(job) => job.take().map(|map| {
                    app.scene.environment.map = map?;
                    Ok::<_, AnyError>(())
                }),
            };
            match outcome {
                None => self.opening.push(opening),
                Some(Ok(())) => {
                    tracing::info!("loaded {}", opening.path.display());
                    let asked = self.loads.iter_mut().filter(|(path, _)| *path == opening.path);
                    asked.for_each(|(_, done)| _ = done.get_or_insert(app.time().game_time));
                }
                Some(Err(error)) if opening.is_required => return Err(error),
                Some(Err(error)) => {
                    tracing::warn!("{error}");
                    self.complaint = Some(error.to_string());
                }
            }
        }
        Ok(())
    }

    fn queue(&mut self, path: &Path, model: Model, splats: Option<Splats>) -> Result {
        let mut exhibit = Exhibit::new(Some(path), model, splats, None)?;
        exhibit.clip.take_if(|_| self.args.still);
        self.next = Some(exhibit);
        Ok(())
    }

    fn show_next(&mut self, app: &mut App) -> Result {
        if let Some(next) = self.next.take_if(Exhibit::poll_reach) {
            self.exhibit.set_copies(&mut app.scene, 0)?;
            (self.exhibit, self.is_moved) = (next, false);
        }
        Ok(())
    }

    fn set_copies(&mut self, app: &mut App) -> Result {
        let is_new = self.exhibit.root().is_none();
        if is_new && self.exhibit.splats.is_some() {
            let (settings, fixed) = (app.splat_settings(), self.args.splat_budget.or(self.args.still.then_some(1.0)));
            fixed.into_iter().for_each(|budget| (settings.least_budget, settings.most_budget) = (budget, budget));
        }
        self.exhibit.set_copies(&mut app.scene, 1 + usize::from(self.compares))?;
        // In a window the mouse orbits.
        if let Some(root) =
            self.exhibit.root().filter(|_| is_new && super::is_headset(app.host().name) && !self.args.still)
        {
            app.scene.insert(root, (Grabbable,))?;
        }
        Ok(())
    }

    fn update(&mut self, app: &mut App, time: FrameTime) -> Result {
        self.burn_cpu(time.index);
        if Side::BOTH.into_iter().any(|side| app.held(side).is_some()) {
            (self.is_touring, self.is_moved) = (false, true);
        }
        let now = system_clock::now();
        let since_update = now - self.last_update.replace(now).unwrap_or(now);
        if self.is_touring {
            let [framed, walled] = &mut self.elapsed;
            *framed += time.delta;
            *walled = if time.delta == Span::ZERO { *framed } else { *walled + since_update };
            self.is_moved = false;
        }
        if !self.is_moved {
            self.exhibit.pose(app, self.elapsed)?;
        }
        crate::render_args::place_ground(&mut app.graphics, self.exhibit.ground_height());
        #[cfg(not(target_os = "visionos"))]
        self.orbit.follow(&app.input.mouse);
        app.camera = self.exhibit.camera(&app.scene).or((self.orbit != Orbit::HOME).then_some(self.camera));
        let pivot = self.exhibit.on_tour(app.eyes(), self.elapsed[0]).translation;
        Ok(app.scene.set_transform(self.camera, self.orbit.camera(pivot))?)
    }

    /// An even load would delay every update alike, and the wall clock would not judder.
    fn burn_cpu(&self, frame: u64) {
        if self.cpu_load > 0.0 {
            let share = (frame as f64 * std::f64::consts::GOLDEN_RATIO).fract();
            let until = system_clock::now() + Span::from_millis_f64(share * f64::from(self.cpu_load));
            while system_clock::now() < until {
                std::hint::spin_loop();
            }
        }
    }
}
