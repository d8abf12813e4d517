//! GPU work outside the frame: loads, picks and the app's own jobs.

use std::panic::Location;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use steadyframe_core::{Job, JobFailure, JobHandle, JobStep, Permit, Span, Spawner};
use steadyframe_render::{Hit, MAX_PICKS, PendingPick, RenderError, Renderer};
use steadyframe_scene::{Asset, AssetFile, ColorSpace, Environment, Model, Part, Progress, Ray, Texture};

use crate::App;
use crate::background::Pool;

/// The part of a load's progress that decoding stands for. It only sets how evenly a bar moves.
const DECODE_SHARE: f32 = 0.7;

/// Jobs. They run after a frame, in the time that the pacer can spare, and go on while the app is hidden. At a closed
/// gate or a lost device they wait. Follow one by its handle, or pass that to [`on_done`](Self::on_done).
impl App {
    /// Reads a glTF file on another thread and uploads it in slices. Once it is done, it is drawn in the frame in which
    /// it is spawned.
    pub fn load_model(&self, file: impl Into<AssetFile>) -> JobHandle<Model> {
        let load = Load::model(self, file.into(), |model| model);
        self.spawn_job("a model's load", load.then(preload_model))
    }

    /// Reads a PNG, JPEG or WebP file on another thread and uploads it in slices.
    pub fn load_texture(&self, file: impl Into<AssetFile>, color_space: ColorSpace) -> JobHandle<Asset<Texture>> {
        let load =
            Load::new(self, file.into(), file_size, move |file, _| Ok(Asset::new(Texture::load(file, color_space)?)));
        self.spawn_job("a texture's load", load.then(|renderer, texture| Ok(Some(renderer.preload_texture(texture)))))
    }

    /// Reads an `.hdr` file on another thread. Once it is made the scene's, it is prefiltered over some frames and then
    /// fades in.
    pub fn load_environment(&self, file: impl Into<AssetFile>) -> JobHandle<Asset<Environment>> {
        self.load(file, |file, _| Ok(Asset::new(Environment::load(file)?)))
    }

    /// Calls `decode` on another thread, for a kind of file of your own. A small file does not wait for large ones.
    pub fn load<T: Send + 'static>(
        &self,
        file: impl Into<AssetFile>,
        decode: impl FnOnce(&AssetFile, &Progress) -> Result<T, JobFailure> + Send + 'static,
    ) -> JobHandle<T> {
        self.spawn_job("a file's load", Load::new(self, file.into(), file_size, decode))
    }

    /// Finds the nearest surface along a ray on the GPU, as a coming frame draws it, with its cut-outs.
    /// [`Scene::pick`](steadyframe_scene::Scene::pick) answers at once, from the triangles.
    ///
    /// A frame answers one pick. One that finds [`MAX_PICKS`] waiting fails.
    #[track_caller]
    pub fn pick(&self, ray: Ray) -> JobHandle<Option<Hit>> {
        let (mut asked, place) = (None::<PendingPick>, Location::caller());
        self.spawn_job("a pick", move |renderer: &mut Renderer, _: &Permit, _: Span| {
            let answer = match asked.as_ref().map(|pick| pick.try_recv()) {
                // The renderer that was asked has gone with its device.
                None | Some(Err(TryRecvError::Disconnected)) => {
                    asked.insert(renderer.pick(ray.origin, ray.direction)).try_recv()
                }
                Some(answer) => answer,
            };
            match answer {
                Ok(hit) => Ok(JobStep::Done(hit)),
                Err(TryRecvError::Empty) => Ok(waiting(0.0)),
                Err(TryRecvError::Disconnected) => Err(format!(
                    "the pick at {place} was refused, since {MAX_PICKS} are waiting and a frame answers one. Ask again \
                     when the last has finished, or use `app.scene.pick`, which answers at once"
                )
                .into()),
            }
        })
    }

    /// Runs a job of your own, one step after each frame. `name` says in the log what had to wait.
    ///
    /// After a lost device the steps go on with a new renderer. A job that keeps GPU resources compares
    /// [`Renderer::gpu`] with the one that it made them on.
    pub fn spawn_job<J: Job<Renderer>>(&self, name: &'static str, job: J) -> JobHandle<J::Output> {
        self.background.jobs.spawner().spawn(name, job)
    }

    /// Does what [`spawn_job`](Self::spawn_job) does, from any thread.
    pub fn spawner(&self) -> Spawner<Renderer> {
        self.background.jobs.spawner().clone()
    }
}

fn waiting<T>(progress: f32) -> JobStep<T> {
    JobStep::More { progress, spent: Span::ZERO }
}

/// The job that submits whatever the renderer has prepared, for a load or for a change to the scene.
pub(crate) fn upload(renderer: &mut Renderer, permit: &Permit, budget: Span) -> Result<JobStep<()>, JobFailure> {
    let before = renderer.progress();
    let after = renderer.upload(budget, permit)?;
    // A last step cannot say what it cost, so one that has uploaded anything is not the last.
    Ok(match (before.is_done(), after == before) {
        (true, _) => JobStep::Done(()),
        (false, true) => waiting(after.fraction()),
        (false, false) => JobStep::More { progress: after.fraction(), spent: budget },
    })
}

fn preload_model(renderer: &mut Renderer, model: &Model) -> Result<Option<steadyframe_render::Progress>, RenderError> {
    renderer.preload(&model.parts().cloned().collect::<Vec<Part>>()).map(Some)
}

/// A file that cannot be read is its decoder's to report.
fn file_size(file: &AssetFile) -> u64 {
    file.size().unwrap_or(0)
}

/// A small glTF file may name large buffers and pictures.
fn model_size(file: &AssetFile) -> u64 {
    let own = file_size(file);
    own.saturating_add(if Pool::is_small(own) { Model::named_bytes(file) } else { 0 })
}

/// Asks the renderer for a value's GPU copy, if it has one, and says how far that is. It is called at each step, so a new
/// renderer is asked too.
type Preload<T> = fn(&mut Renderer, &T) -> Result<Option<steadyframe_render::Progress>, RenderError>;

/// A value that the pool decodes and the renderer then uploads. Dropping it stops both.
pub(crate) struct Load<T> {
    decoding: Progress,
    arrival: Receiver<Result<T, JobFailure>>,
    /// A load that is dropped while it is queued is never decoded.
    _wanted: Arc<()>,
    decoded: Option<T>,
    preload: Preload<T>,
    /// The most so far: a new renderer starts the upload again.
    progress: f32,
}

impl<T: Send + 'static> Load<T> {
    /// Decodes `file` in the pool. `size` says how many bytes that reads.
    fn new(
        app: &App,
        file: AssetFile,
        size: fn(&AssetFile) -> u64,
        decode: impl FnOnce(&AssetFile, &Progress) -> Result<T, JobFailure> + Send + 'static,
    ) -> Self {
        let ((reply, arrival), decoding) = (mpsc::channel(), Progress::with_thread_setup(Pool::set_up_helper));
        let (pool, watched, wanted) = (app.background.pool.clone(), decoding.clone(), Arc::new(()));
        let is_wanted = Arc::downgrade(&wanted);
        // Even a file's size can be slow to get, so the loop does not ask for it.
        app.background.pool.spawn(0, move || {
            pool.spawn(size(&file), move || {
                if is_wanted.strong_count() > 0 {
                    reply.send(decode(&file, &watched)).ok();
                }
            });
        });
        Self { decoding, arrival, _wanted: wanted, decoded: None, preload: |_, _| Ok(None), progress: 0.0 }
    }

    /// A model, and what `finish` makes of it off the loop's thread.
    pub fn model(app: &App, file: AssetFile, finish: fn(Model) -> T) -> Self {
        Self::new(app, file, model_size, move |file, progress| Ok(finish(Model::load_with(file, progress)?)))
    }

    fn then(mut self, preload: Preload<T>) -> Self {
        self.preload = preload;
        self
    }
}

impl Load<Model> {
    /// The upload of a model that is decoded already.
    pub fn upload(model: Model) -> Self {
        let (decoding, arrival) = (Progress::new(), mpsc::channel().1);
        Self { decoding, arrival, _wanted: Arc::new(()), decoded: Some(model), preload: preload_model, progress: 0.0 }
    }
}

const DECODER_GONE: &str = "the file's decoder has panicked, or has no thread to run on";

impl<T: Send + 'static> Job<Renderer> for Load<T> {
    type Output = T;

    fn step(&mut self, renderer: &mut Renderer, _: &Permit, _: Span) -> Result<JobStep<T>, JobFailure> {
        let value = match self.decoded.take().map_or_else(|| self.arrival.try_recv(), |value| Ok(Ok(value))) {
            Ok(decoded) => decoded?,
            Err(TryRecvError::Empty) => return Ok(waiting(self.decoding.fraction() * DECODE_SHARE)),
            Err(TryRecvError::Disconnected) => return Err(DECODER_GONE.into()),
        };
        let Some(upload) = (self.preload)(renderer, &value)?.filter(|upload| !upload.is_done()) else {
            return Ok(JobStep::Done(value));
        };
        self.decoded = Some(value);
        self.progress = self.progress.max(DECODE_SHARE + (1.0 - DECODE_SHARE) * upload.fraction());
        Ok(waiting(self.progress))
    }

    /// A test uploads all that a frame shows before it draws that frame.
    fn step_in_test(&mut self, _: Option<&mut Renderer>, _: &Permit, _: Span) -> Result<JobStep<T>, JobFailure> {
        self.decoded.take().map_or_else(|| self.arrival.recv().map_err(|_| DECODER_GONE)?, Ok).map(JobStep::Done)
    }
}

impl<T> Drop for Load<T> {
    fn drop(&mut self) {
        self.decoding.cancel();
    }
}
