//! Draws every cloud of a scene: a compute pass culls, budgets and sorts them together, and they blend back to front.

mod buffers;
mod frame;
mod store;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::{Affine3A, Mat4};
use steadyframe_engine::core::{Permit, Span};
use steadyframe_engine::gpu::{Gpu, QueueGuard};
use steadyframe_engine::render::{Access, Pass, PassContext, Progress, Region, RenderError};
use steadyframe_engine::wgpu;
use steadyframe_scene::{Asset, Entity, Scene};

use self::buffers::{Buffers, CloudRow};
use self::frame::{Frame, Pipelines};
use crate::Splats;
use crate::pack::{CHUNK_SPLATS, Packed};

/// The bytes that an upload is taken to move in a second: a phone's copy into staging memory and on to the GPU's.
const UPLOAD_RATE: f64 = 1e9;
/// The lowest budget. Below it the sort costs more than what is drawn.
const LOWEST_BUDGET: f32 = 0.02;

/// The pass that draws a scene's [`Splats`]. Clones are the same pass. An `App` has one of its own: see
/// [`SplatsApp`](crate::SplatsApp).
///
/// The first frame after `Renderer::load_all` shows every cloud whole. A cloud that comes later needs
/// [`upload`](Self::upload), and fades in.
///
/// ```no_run
/// # use steadyframe_engine::{core::Span, gpu::Gpu, render::Renderer};
/// # let gpu = Gpu::headless(&Renderer::requirements())?;
/// # let (mut renderer, permit) = (Renderer::new(&gpu, Default::default()), gpu.permit()?);
/// let splats = steadyframe_splats::SplatPass::default();
/// renderer.add_pass(splats.clone());
///
/// // After each frame:
/// splats.upload(&gpu, Span::from_millis(1), &permit);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct SplatPass(Arc<Mutex<State>>);

/// What a [`SplatPass`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SplatStats {
    /// The splats of all clouds in the scene.
    pub splats: u64,
    /// The share of those in view that are drawn.
    pub budget: f32,
    /// The GPU's bytes for the clouds themselves.
    pub stored_bytes: u64,
    /// Its bytes for sorting and drawing them.
    pub working_bytes: u64,
}

struct State {
    pipelines: Pipelines,
    buffers: Option<Buffers>,
    budget: f32,
    /// What the scene held at the last frame: each set of splats once, and the totals over all entities.
    wanted: Vec<Asset<Packed>>,
    splats: u64,
    slots: u64,
    /// For each row, its entity and its place in that.
    placed: Vec<(Entity, Affine3A)>,
    rows: Vec<CloudRow>,
    frame: Option<Frame>,
    /// A frame has counted on all clouds being there.
    owes_upload: bool,
    /// The last frame was left out, as while a shader compiles. Fades wait for it.
    is_held_up: bool,
    error: Option<String>,
}

impl Default for State {
    fn default() -> Self {
        Self {
            pipelines: Pipelines::new(),
            buffers: None,
            budget: 1.0,
            wanted: Vec::new(),
            splats: 0,
            slots: 0,
            placed: Vec::new(),
            rows: Vec::new(),
            frame: None,
            owes_upload: false,
            is_held_up: false,
            error: None,
        }
    }
}

impl SplatPass {
    /// Sets the share of the splats in view to draw, from 0.02 to 1. The least important fade out as it falls.
    pub fn set_budget(&self, share: f32) {
        self.state().budget = if share.is_nan() { 1.0 } else { share.clamp(LOWEST_BUDGET, 1.0) };
    }

    /// Takes the clouds' transforms again, between a frame's encode and its submit.
    pub fn repose(&self, scene: &Scene) {
        self.state().pose(scene);
    }

    /// Sends about `budget` of the clouds that the last frame lacked, the most visible chunks first, and frees those
    /// that are gone. Says how much of the budget it used.
    pub fn upload(&self, gpu: &Gpu, budget: Span, permit: &Permit) -> Span {
        let state = &mut *self.state();
        state.reserve(gpu);
        let (store, queue) = (&mut buffers_on(&mut state.buffers, gpu).store, gpu.queue(permit));
        let sent = store.upload(gpu.device(), &queue, ((budget.as_secs_f64() * UPLOAD_RATE) as u64).max(1));
        queue.submit([]);
        Span::from_secs_f64(sent as f64 / UPLOAD_RATE)
    }

    /// Whether [`upload`](Self::upload) has nothing to do.
    pub fn is_idle(&self) -> bool {
        let state = self.state();
        state.buffers.as_ref().is_none_or(|buffers| {
            let has_all = state.wanted.iter().all(|packed| buffers.store.resident(packed.id()).is_some());
            let has_room = buffers.capacity == buffers.capacity_for(state.slots) && !buffers.store.is_wasteful();
            (has_all || state.error.is_some()) && has_room && buffers.store.progress().is_done()
        })
    }

    /// How far the uploads have come, in bytes.
    pub fn progress(&self) -> Progress {
        self.state().buffers.as_ref().map(|buffers| buffers.store.progress()).unwrap_or_default()
    }

    /// Why a cloud is left out, if one is too large for the GPU. This is also logged, once.
    pub fn error(&self) -> Option<String> {
        self.state().error.clone()
    }

    /// What it holds.
    pub fn stats(&self) -> SplatStats {
        let state = self.state();
        let bytes = state.buffers.as_ref().map(|buffers| (buffers.store.buffer.size(), buffers.working_bytes()));
        let (stored_bytes, working_bytes) = bytes.unwrap_or_default();
        SplatStats { splats: state.splats, budget: state.budget, stored_bytes, working_bytes }
    }

    // A panic can leave no more than a stale frame, which the next one replaces.
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// After a lost device everything is made again.
fn buffers_on<'a>(buffers: &'a mut Option<Buffers>, gpu: &Gpu) -> &'a mut Buffers {
    buffers.take_if(|buffers| buffers.gpu != *gpu);
    buffers.get_or_insert_with(|| Buffers::new(gpu))
}

impl State {
    /// Hidden clouds count too, so that they can be shown at once.
    fn follow(&mut self, scene: &Scene) {
        let earlier = std::mem::take(&mut self.wanted);
        let (mut known, earlier_slots) = (HashSet::new(), std::mem::take(&mut self.slots));
        self.splats = 0;
        for splats in &mut scene.query::<&Splats>() {
            for packed in splats.parts.iter().map(|part| &part.packed).filter(|packed| packed.count > 0) {
                self.splats += packed.count as u64;
                self.slots += packed.count.next_multiple_of(CHUNK_SPLATS) as u64;
                self.wanted.extend(known.insert(packed.id()).then(|| packed.clone()));
            }
        }
        self.error.take_if(|_| earlier != self.wanted || earlier_slots != self.slots);
    }

    fn reserve(&mut self, gpu: &Gpu) {
        let buffers = buffers_on(&mut self.buffers, gpu);
        buffers.resize(buffers.capacity_for(self.slots));
        let stored = buffers.store.reserve(gpu.device(), &self.wanted);
        let (what, [bytes, limit]) =
            (format!("sorting {} splats", self.splats), [self.slots, buffers.capacity.into()].map(|slots| 16 * slots));
        let error = stored.err().or((bytes > limit).then_some(RenderError::TooLarge { what, bytes, limit }));
        self.error.take_if(|_| error.is_none());
        if let Some(error) = error.filter(|_| self.error.is_none()) {
            tracing::error!("some splats are left out: {error}");
            self.error = Some(error.to_string());
        }
    }

    /// Fills a row for each visible cloud, and gives the count of their chunks. Those past the capacity lose their
    /// least visible chunks.
    fn list_clouds(&mut self, scene: &Scene) -> u32 {
        self.rows.clear();
        self.placed.clear();
        let Some(buffers) = &self.buffers else { return 0 };
        let mut clouds = scene.query::<(Entity, &Splats)>();
        let mut clouds: Vec<_> = clouds.iter().filter(|&(entity, _)| scene.is_visible(entity)).collect();
        // Splats at the same distance are drawn in this order, which a change of an entity's components must not upset.
        clouds.sort_by_key(|(entity, _)| entity.id());
        let mut chunks = 0;
        for (entity, part) in
            clouds.iter().flat_map(|&(entity, splats)| splats.parts.iter().map(move |part| (entity, part)))
        {
            let Some(resident) = buffers.store.resident(part.packed.id()) else { continue };
            let (shown, (fade, fade_step)) =
                (resident.shown().min(buffers.capacity / CHUNK_SPLATS as u32 - chunks), resident.fade());
            if shown > 0 {
                self.placed.push((entity, part.placement));
                self.rows.push(CloudRow {
                    first_chunk: chunks,
                    offset: (resident.offset / 4) as u32,
                    chunk_words: part.packed.chunk_words() as u32,
                    degree: part.packed.degree as u32,
                    fade,
                    fade_step,
                    is_linear: part.packed.is_linear.into(),
                    is_antialiased: part.packed.is_antialiased.into(),
                    ..CloudRow::default()
                });
                chunks += shown;
            }
        }
        chunks
    }

    fn pose(&mut self, scene: &Scene) {
        let rows = |transform: Affine3A| [0, 1, 2].map(|row| Mat4::from(transform).row(row));
        for (row, &(entity, placement)) in self.rows.iter_mut().zip(&self.placed) {
            let Some(transform) = scene.world_transform(entity).map(|transform| transform * placement) else {
                continue;
            };
            let inverse = transform.inverse();
            if inverse.is_finite() {
                (row.world_from_local, row.local_from_world) = (rows(transform), rows(inverse));
            } else {
                // It is scaled to nothing.
                row.fade = 0.0;
            }
        }
    }
}

impl Pass for SplatPass {
    fn name(&self) -> &'static str {
        "splats"
    }

    fn compute_name(&self) -> &'static str {
        "splat_sort"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        let state = &mut *self.state();
        state.frame = None;
        state.follow(context.scene);
        if state.wanted.is_empty() && state.buffers.is_none() {
            return None;
        }
        if context.must_be_whole() {
            state.reserve(context.gpu);
            state.owes_upload = true;
        }
        let buffers = buffers_on(&mut state.buffers, context.gpu);
        if context.must_be_whole() {
            buffers.store.end_fades();
        } else if !state.is_held_up {
            buffers.store.fade_in(context.time.delta.as_secs_f32());
        }
        // Clouds that sort together blend in one colour space.
        let is_linear = !state.wanted.is_empty() && state.wanted.iter().all(|packed| packed.is_linear);
        state.pipelines.prepare(context, buffers, is_linear);
        let chunks = state.list_clouds(context.scene);
        state.pose(context.scene);
        state.is_held_up = chunks > 0;
        let buffers = state.buffers.as_mut().filter(|_| chunks > 0)?;
        state.frame = Some(Frame::new(context, buffers, [state.rows.len() as u32, chunks], state.budget, is_linear));
        Some(Access::Compute | if is_linear { Access::Scene } else { Access::Encoded })
    }

    fn compute(&self, pass: &mut wgpu::ComputePass<'_>) {
        let state = self.state();
        state.frame.iter().for_each(|frame| frame.compute(&state.pipelines, pass));
    }

    fn draw_region(&self, pass: &mut wgpu::RenderPass<'_>, region: Region) {
        let state = self.state();
        if let Some((frame, buffers)) = state.frame.as_ref().zip(state.buffers.as_ref()) {
            frame.draw(&state.pipelines, buffers, pass, region);
        }
    }

    fn write(&mut self, queue: &QueueGuard<'_>) {
        let state = &mut *self.state();
        let Some((frame, buffers)) = state.frame.as_ref().zip(state.buffers.as_mut()) else { return };
        state.is_held_up = false;
        let most = if std::mem::take(&mut state.owes_upload) { u64::MAX } else { 0 };
        buffers.store.upload(buffers.gpu.device(), queue, most);
        buffers.write(queue, frame.parameters, &state.rows);
    }
}

impl std::fmt::Debug for SplatPass {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stats().fmt(formatter)
    }
}
