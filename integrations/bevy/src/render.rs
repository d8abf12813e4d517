//! Watches the render world's presents, which with pipelined rendering are on another thread and a frame behind.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;
use bevy::render::view::ExtractedWindows;
use bevy::render::{Extract, Render, RenderApp, RenderSystems};
use steadyframe_core::{Instant, Span, system_clock};
use steadyframe_vsync::Vsync;

use crate::window::WindowTiming;

/// A render that blocks for longer than this has waited for a hidden window: Wayland's present does so until the window
/// is back, and an acquire for a second. Lower, and a hitch would lose game time that Bevy's 250 ms limit lets pass.
const BLOCKED: Span = Span::from_millis(500);

/// What both worlds reach. Nobody holds it across a wait.
#[derive(Resource, Clone, Default)]
pub struct Link(Arc<Mutex<Shared>>);

#[derive(Default)]
pub struct Shared {
    pub vsync: Vsync,
    /// The frames that were presented since the main world last looked, and when.
    pub presented: Vec<(u64, Instant)>,
    pub was_blocked: bool,
}

impl Link {
    // Nothing behind it can be left half-changed by a panic.
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The frame that the render world has.
#[derive(Resource, Default)]
struct Rendering {
    frame: Option<(u64, Entity)>,
    has_image: bool,
    since: Instant,
    last_length: Span,
}

pub fn watch_presents(app: &mut App) {
    let link = app.world().resource::<WindowTiming>().link.clone();
    let Some(render) = app.get_sub_app_mut(RenderApp) else { return };
    render.insert_resource(link).init_resource::<Rendering>().add_systems(ExtractSchedule, extract).add_systems(
        Render,
        (
            before_present.after(RenderSystems::Prepare).before(RenderSystems::Render),
            after_present.in_set(RenderSystems::Cleanup),
        ),
    );
}

fn extract(
    mut rendering: ResMut<Rendering>,
    timing: Extract<Res<WindowTiming>>,
    frame: Extract<Res<crate::FrameTime>>,
) {
    rendering.frame = timing.timed_window().map(|window| (frame.index, window));
    rendering.since = system_clock::now();
}

fn holds_image(windows: &ExtractedWindows, window: Entity) -> bool {
    windows.get(&window).is_some_and(|window| window.swap_chain_texture.is_some())
}

fn before_present(mut rendering: ResMut<Rendering>, windows: Res<ExtractedWindows>, link: Res<Link>) {
    // An image that is still held was not presented, since no camera drew to it. Its request to the compositor is open.
    let was_held = rendering.has_image;
    let frame = rendering.frame.filter(|(_, window)| holds_image(&windows, *window));
    rendering.has_image = frame.is_some();
    if let Some((frame, _)) = frame.filter(|_| !was_held) {
        link.lock().vsync.before_present(frame);
    }
}

fn after_present(mut rendering: ResMut<Rendering>, windows: Res<ExtractedWindows>, link: Res<Link>) {
    let Some((frame, window)) = rendering.frame else { return };
    let length = system_clock::now() - rendering.since;
    let mut shared = link.lock();
    // An app whose every frame is that slow is not hidden.
    shared.was_blocked |= length > BLOCKED.max(std::mem::replace(&mut rendering.last_length, length) * 2);
    if rendering.has_image {
        rendering.has_image = holds_image(&windows, window);
        if rendering.has_image {
            // The compositor's silence means nothing while it has been given no frame.
            shared.vsync.assume_visible();
        } else {
            shared.presented.push((frame, system_clock::now()));
        }
    }
}
