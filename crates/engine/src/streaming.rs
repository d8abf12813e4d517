//! Loads the models that are nearest to the head, within a memory budget.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use steadyframe_core::{FrameTime, Span};
use steadyframe_scene::{Entity, MeshData, Model, PixelFormat, Scene, Transform};

use crate::callbacks::CancelOnDrop;
use crate::jobs::Load;
use crate::{App, Extension, Result};

/// The plan is made again this often, and whenever a load ends. At a walk that is every 15 cm; more often costs a scene
/// of many thousand places a share of every frame.
const PLAN_EVERY: Span = Span::from_millis(100);
/// A model that is loaded counts as this share of its distance, so that two at one distance do not take turns. Lower
/// keeps a far model in the place of a nearer one.
const KEEP: f32 = 0.9;
/// The loads under way at once. Each waits its turn in the app's pool, and then holds a decoded model in memory. With
/// one, nothing is decoded during an upload; more than two only delay the nearest.
const USUAL_BATCH: usize = 2;

/// A component: a model that [`Streaming`] spawns under this entity while it is among the nearest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Streamed(Arc<Path>);

impl Streamed {
    /// The model in a glTF file. Entities that name one path share one copy.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self(path.as_ref().into())
    }
}

/// How far [`Streaming`] has come, in files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamingStatus {
    /// Those that are shown.
    pub resident: usize,
    /// Those on their way.
    pub loading: usize,
    /// Those that could not be loaded, or are larger than the budget. Each is logged once.
    pub failed: usize,
    /// The bytes of meshes and textures that are on the GPU or being uploaded.
    pub bytes: u64,
    /// How often a model has made room for a nearer one.
    pub evictions: u64,
}

/// An extension that keeps the nearest [`Streamed`] models loaded.
///
/// ```
/// # use steadyframe_engine::{Streaming, prelude::*};
/// let mut app = App::new("Town");
/// for block in 0..100 {
///     let place = Transform::from_xyz(0.0, 0.0, -20.0 * block as f32);
///     app.scene.spawn((place, Streamed::new(format!("blocks/{block}.glb"))));
/// }
/// app.add_extension(Streaming::new(512 << 20));
/// ```
pub struct Streaming {
    budget: u64,
    batch: usize,
    files: HashMap<Arc<Path>, File>,
    /// For each entity that shows a model: the file, and the model's root.
    shown: HashMap<Entity, (Arc<Path>, Entity)>,
    planned: Option<Span>,
    status: Rc<Cell<StreamingStatus>>,
}

#[derive(Default)]
struct File {
    /// Known from its first decode on.
    bytes: Option<u64>,
    stage: Stage,
}

#[derive(Default)]
enum Stage {
    #[default]
    Absent,
    Decoding(CancelOnDrop<(Model, u64)>),
    /// In memory, and not on the GPU before the plan has found room.
    Decoded(Model),
    Uploading(CancelOnDrop<Model>),
    Resident(Model),
    Failed,
}

impl Stage {
    fn is_on_gpu(&self) -> bool {
        matches!(self, Self::Uploading(_) | Self::Resident(_))
    }

    fn is_loading(&self) -> bool {
        matches!(self, Self::Decoding(_) | Self::Decoded(_) | Self::Uploading(_))
    }
}

impl Streaming {
    /// Keeps the streamed meshes and textures on the GPU within `budget` bytes. The scene holds as much again in memory,
    /// to rebuild them from.
    pub fn new(budget: u64) -> Self {
        let (files, shown, status) = Default::default();
        Self { budget, batch: USUAL_BATCH, files, shown, planned: None, status }
    }

    /// The same, with so many files on their way at once.
    #[must_use]
    pub fn in_batches_of(self, files: usize) -> Self {
        Self { batch: files.max(1), ..self }
    }

    /// A function that gives the status, also after the extension has been added.
    pub fn status(&self) -> impl Fn() -> StreamingStatus + use<> {
        let status = self.status.clone();
        move || status.get()
    }

    /// Says whether any load has ended a stage.
    fn collect(&mut self) -> bool {
        let mut has_news = false;
        for (path, file) in &mut self.files {
            let next = match &file.stage {
                Stage::Decoding(job) => job.take().map(|decoded| {
                    let (model, bytes) = decoded.map_err(|error| error.to_string())?;
                    file.bytes = Some(bytes);
                    let fits = (bytes <= self.budget).then_some(Stage::Decoded(model));
                    fits.ok_or_else(|| format!("it takes {bytes} bytes, and the whole budget is {}", self.budget))
                }),
                Stage::Uploading(job) => {
                    job.take().map(|model| model.map(Stage::Resident).map_err(|error| error.to_string()))
                }
                _ => None,
            };
            if let Some(next) = next {
                has_news = true;
                file.stage = next.unwrap_or_else(|error| {
                    tracing::warn!("{} is not streamed: {error}", path.display());
                    Stage::Failed
                });
            }
        }
        has_news
    }

    /// The files that some entity names, nearest first. The others are forgotten.
    fn by_distance(&mut self, app: &App) -> Vec<Arc<Path>> {
        let head = app.input.head().translation.into();
        let mut nearest: HashMap<Arc<Path>, f32> = HashMap::new();
        for (entity, Streamed(path)) in app.scene.query::<(Entity, &Streamed)>().iter() {
            let distance = app.scene.world_transform(entity).map_or(0.0, |place| place.translation.distance(head));
            nearest.entry(path.clone()).and_modify(|least| *least = least.min(distance)).or_insert(distance);
        }
        self.files.retain(|path, _| nearest.contains_key(path));
        let mut order: Vec<_> = nearest.into_iter().collect();
        for (path, distance) in &mut order {
            let stage = &self.files.entry(path.clone()).or_default().stage;
            *distance *= if stage.is_on_gpu() { KEEP } else { 1.0 };
        }
        order.sort_by(|one, other| one.1.total_cmp(&other.1).then_with(|| one.0.cmp(&other.0)));
        order.into_iter().map(|(path, _)| path).collect()
    }

    /// Nearer files have the first call on the budget. A farther one stays, or comes, in what they leave.
    fn plan(&mut self, app: &App) {
        let mut free_slots =
            self.batch.saturating_sub(self.files.values().filter(|file| file.stage.is_loading()).count());
        let (mut room, mut is_full, mut status) = (self.budget, false, self.status.get());
        // Nothing farther is uploaded, only to be evicted, while a nearer file's size is unknown.
        let mut is_settled = true;
        for path in self.by_distance(app) {
            let Some(file) = self.files.get_mut(&path).filter(|file| !matches!(file.stage, Stage::Failed)) else {
                continue;
            };
            let fits = file.bytes.unwrap_or(1) <= room && (file.stage.is_on_gpu() || !is_full);
            is_full |= !fits;
            room -= file.bytes.filter(|_| fits).unwrap_or(0);
            file.stage = match std::mem::take(&mut file.stage) {
                stage if !fits => {
                    status.evictions += u64::from(matches!(stage, Stage::Resident(_)));
                    free_slots += usize::from(stage.is_loading());
                    Stage::Absent
                }
                Stage::Absent if free_slots > 0 => {
                    free_slots -= 1;
                    decode(app, path)
                }
                Stage::Absent => {
                    // What is farther gives up its place in the batch.
                    is_full = true;
                    Stage::Absent
                }
                Stage::Decoded(model) if is_settled => upload(app, model),
                stage => stage,
            };
            is_settled &= file.bytes.is_some();
        }
        let count = |is: fn(&Stage) -> bool| self.files.values().filter(|file| is(&file.stage)).count();
        status.resident = count(|stage| matches!(stage, Stage::Resident(_)));
        status.loading = count(Stage::is_loading);
        status.failed = count(|stage| matches!(stage, Stage::Failed));
        status.bytes = self.files.values().filter(|file| file.stage.is_on_gpu()).filter_map(|file| file.bytes).sum();
        self.status.set(status);
    }

    /// Spawns what is resident, and removes what no longer is.
    fn show(&mut self, scene: &mut Scene) -> Result {
        let resident = |path: &Arc<Path>| match self.files.get(path) {
            Some(File { stage: Stage::Resident(model), .. }) => Some(model),
            _ => None,
        };
        let mut gone: Vec<Entity> = Vec::new();
        self.shown.retain(|&entity, (path, root)| {
            let is_named = scene.get::<Streamed>(entity).is_some_and(|streamed| streamed.0 == *path);
            let stays = is_named && resident(path).is_some();
            if !stays {
                gone.push(*root);
            }
            stays
        });
        // The order decides the IDs of later entities, and a hash map's differs from run to run.
        gone.sort_by_key(|root| root.to_bits());
        for root in gone {
            // It may have gone with its parent.
            scene.despawn(root).ok();
        }
        let unshown =
            scene.query_mut::<(Entity, &Streamed)>().into_iter().filter(|(entity, _)| !self.shown.contains_key(entity));
        let due: Vec<_> =
            unshown.filter_map(|(entity, Streamed(path))| Some((entity, path.clone(), resident(path)?))).collect();
        for (entity, path, model) in due {
            let root = scene.spawn_model(model, Transform::IDENTITY);
            scene.set_parent(root, Some(entity))?;
            self.shown.insert(entity, (path, root));
        }
        Ok(())
    }
}

impl Extension for Streaming {
    fn prepare(&mut self, app: &mut App, time: FrameTime) -> Result {
        let has_news = self.status.get().loading > 0 && self.collect();
        if has_news || self.planned.is_none_or(|at| time.game_time - at >= PLAN_EVERY) {
            self.planned = Some(time.game_time);
            self.plan(app);
            self.show(&mut app.scene)?;
        }
        Ok(())
    }
}

fn decode(app: &App, path: Arc<Path>) -> Stage {
    let load = Load::model(app, path.into(), |model| {
        let bytes = gpu_bytes(&model);
        (model, bytes)
    });
    Stage::Decoding(CancelOnDrop(app.spawn_job("streaming", load)))
}

fn upload(app: &App, model: Model) -> Stage {
    Stage::Uploading(CancelOnDrop(app.spawn_job("streaming", Load::upload(model))))
}

/// No less than the renderer's packed and compressed copies take.
fn gpu_bytes(model: &Model) -> u64 {
    let (mut counted, mut bytes) = (HashSet::new(), 0);
    let levels = model.parts().flat_map(|part| {
        let coarser = part.mesh.levels_for(&part.material).map(|(level, material)| (&level.mesh, material));
        coarser.chain([(&part.mesh, &part.material)])
    });
    for (mesh, material) in levels {
        if counted.insert(mesh.id()) {
            bytes += mesh_bytes(mesh);
        }
        for texture in material.textures().filter(|texture| counted.insert(texture.id())) {
            // Every GPU has a block format, and none is larger than BC7.
            let format = texture.best_format(u32::MAX, |format| format == PixelFormat::Bc7);
            bytes += texture.byte_count_in(format, u32::MAX) as usize;
        }
    }
    bytes as u64
}

fn mesh_bytes(mesh: &MeshData) -> usize {
    fn of<T>(values: &[T]) -> usize {
        size_of_val(values)
    }
    let morphs =
        mesh.morph_targets.iter().map(|target| of(&target.positions) + of(&target.normals) + of(&target.tangents));
    let shape = of(&mesh.indices) + of(&mesh.positions) + of(&mesh.normals) + of(&mesh.tangents);
    let rest = of(&mesh.uvs[0]) + of(&mesh.uvs[1]) + of(&mesh.colors) + of(&mesh.joints) + of(&mesh.weights);
    shape + rest + morphs.sum::<usize>()
}
