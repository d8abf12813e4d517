//! Runs Steadyframe's pacer beside bevy_mod_openxr's frame loop, for its margin and its landing.
//!
//! Bevy keeps its own loop, so the pacer's waits are systems: before the frame wait, before the render world reads the
//! head, and before the frame is ended. Bevy reports no GPU times, so the pacer goes by the CPU's.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;
use bevy::render::{Extract, Render, RenderApp, RenderSystems};
use bevy_mod_openxr::init::should_run_frame_loop;
use bevy_mod_openxr::render::OxrWaitFrameSystem;
use bevy_mod_openxr::resources::OxrInstance;
use bevy_mod_xr::session::{XrFirst, XrHandleEvents, XrRenderSystems};
use steadyframe_core::{
    ASSUMED_PERIOD, FrameRecord, HostTraits, Instant, Offer, Outcome, Pacer, PacerSettings, Pacing, Plan, Policy,
    Reading, RuntimeTraits, Situation, Span, system_clock,
};

use crate::SteadyframeSettings;

/// The pacer needs only differences between the runtime's clock and ours, so the first wake-up is put this many periods
/// before its display time. That has to be more than any frame takes.
const FIRST_LEAD: i64 = 8;
/// A lead that is off from that by more than this is on another timeline.
const NEW_TIMELINE: Span = Span::from_secs(1);
/// A wait for the next frame is cut to this, so that a session's events are still handled.
const LONGEST_WAIT: Span = Span::from_millis(100);

/// What both worlds reach. Nobody holds it across a wait.
#[derive(Resource, Clone)]
pub struct HeadsetPacer(Arc<Mutex<Shared>>);

pub struct Shared {
    pacer: Pacer,
    pub runtime: RuntimeTraits,
    /// The runtime's clock less ours, up to a constant.
    offset: Option<Span>,
    asked: Instant,
    /// The frame that the main world is updating.
    planned: Option<(FrameRecord, Plan)>,
    /// The frames that were ended since the main world last looked.
    pub ended: Vec<FrameRecord>,
}

/// The frame that the render world has.
#[derive(Resource, Default)]
struct Rendering(Option<(FrameRecord, Plan)>);

impl HeadsetPacer {
    // Nothing behind it can be left half-changed by a panic.
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sleeps until `instant` on the runtime's clock, if there is one, and gives the time then.
    fn wait(&self, instant: Option<Instant>) -> Instant {
        let offset = self.lock().offset.unwrap_or_default();
        instant.into_iter().for_each(|instant| system_clock::sleep_until(instant - offset));
        system_clock::now() + offset
    }
}

impl Shared {
    /// Plans a frame that is to be drawn, and gives its landing. Its record gets the times of its wait.
    pub fn plan(&mut self, record: &mut FrameRecord, reading: Reading) -> Span {
        let lead = reading.period.unwrap_or(ASSUMED_PERIOD) * FIRST_LEAD;
        let fresh = reading.predicted - record.taken - lead;
        let offset = self.offset.filter(|known| (*known - fresh).abs() < NEW_TIMELINE);
        if record.input.resumed || reading.is_break {
            self.pacer.interrupted();
        }
        if offset.is_none() {
            self.pacer.connect_runtime(self.runtime);
        }
        let offset = *self.offset.insert(offset.unwrap_or(fresh));
        (record.asked, record.taken) = (Some(self.asked + offset), record.taken + offset);
        let offer = Offer::at(record.input.predicted.unwrap_or(reading.predicted));
        let plan = self.pacer.plan(&Situation { frame: record.frame, now: record.taken, offer, reading });
        self.planned = Some((record.clone(), plan));
        plan.landing
    }
}

pub fn install(app: &mut App) {
    let properties = app.world().get_resource::<OxrInstance>().and_then(|instance| instance.properties().ok());
    let runtime = RuntimeTraits::by_name(&properties.map(|it| it.runtime_name).unwrap_or_default());
    let mut pacer = Pacer::default();
    pacer.connect(HostTraits { owns_wait: true, ..HostTraits::named("bevy") });
    let shared = Shared { pacer, runtime, offset: None, asked: Instant::ZERO, planned: None, ended: Vec::new() };
    let shared = HeadsetPacer(Arc::new(Mutex::new(shared)));
    let before_wait = before_wait.run_if(should_run_frame_loop).before(OxrWaitFrameSystem);
    app.insert_resource(shared.clone()).add_systems(XrFirst, before_wait.in_set(XrHandleEvents::FrameLoop));
    let Some(render) = app.get_sub_app_mut(RenderApp) else { return };
    render.insert_resource(shared).init_resource::<Rendering>().add_systems(ExtractSchedule, extract).add_systems(
        Render,
        (
            latch.after(XrRenderSystems::HandleEvents).before(XrRenderSystems::PreRender),
            hold.after(RenderSystems::Render).before(XrRenderSystems::PostRender),
            ended.after(XrRenderSystems::PostRender),
        ),
    );
}

fn before_wait(headset: Res<HeadsetPacer>, settings: Res<SteadyframeSettings>) {
    let now = headset.wait(None);
    let next = {
        let pacer = &mut headset.lock().pacer;
        // Bevy's resolution and frame rate are its own.
        let (wait, prefer) = (settings.wait, settings.prefer);
        pacer.settings = PacerSettings { wait, prefer, pacing: Pacing::Full, min_pixels: 1.0, max_fps: None };
        pacer.next_take(now).at.min(now + LONGEST_WAIT)
    };
    let now = headset.wait(Some(next));
    let mut shared = headset.lock();
    shared.pacer.next_take(now);
    shared.asked = system_clock::now();
}

fn extract(mut rendering: ResMut<Rendering>, headset: Extract<Res<HeadsetPacer>>) {
    rendering.0 = headset.lock().planned.take();
}

fn latch(mut rendering: ResMut<Rendering>, headset: Res<HeadsetPacer>) {
    let Some((record, plan)) = &mut rendering.0 else { return };
    record.encoded = Some(headset.wait(None));
    record.latch = Some(headset.wait(plan.latch_at));
}

fn hold(mut rendering: ResMut<Rendering>, headset: Res<HeadsetPacer>) {
    let Some((record, plan)) = &mut rendering.0 else { return };
    record.submit = Some(headset.wait(None));
    headset.wait(plan.present_at);
}

fn ended(mut rendering: ResMut<Rendering>, headset: Res<HeadsetPacer>) {
    let Some((mut record, _)) = rendering.0.take() else { return };
    (record.end, record.outcome) = (Some(headset.wait(None)), Outcome::Drawn);
    let mut shared = headset.lock();
    shared.pacer.submitted(&record);
    shared.ended.push(record);
}
