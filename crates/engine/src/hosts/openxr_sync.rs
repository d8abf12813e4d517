//! What an app and an OpenXR host tell each other in each frame: passthrough, anchors, and how the viewer was moved.

use std::collections::HashMap;

use glam::Affine3A;
use steadyframe_openxr::{Anchor, OpenXrHost};

use crate::room::{Pinned, Pins};
use crate::{App, space};

/// A resource: what the present host has been told.
struct Told {
    /// Tells the host from those before it.
    recoveries: u32,
    world_from_host: Affine3A,
    /// By the pin's serial number. `None` where the runtime gave no anchor.
    anchors: HashMap<u64, Option<Anchor>>,
}

pub fn exchange(app: &mut App, host: &mut OpenXrHost) {
    let (recoveries, world_from_host) = (app.host.recoveries, app.rig() * app.mount());
    let told = app.resources.remove::<Told>().filter(|told| told.recoveries == recoveries);
    let mut told = told.unwrap_or_else(|| Told { recoveries, world_from_host, anchors: HashMap::new() });
    host.set_passthrough(app.options.openxr.passthrough);
    let moved = std::mem::replace(&mut told.world_from_host, world_from_host).inverse() * world_from_host;
    let is_cut = app.renderer.as_ref().is_none_or(|renderer| renderer.was_cut());
    host.move_space((!is_cut).then(|| space::pose(moved)));
    if app.resources.get::<Pins>().is_some() {
        follow_anchors(app, host, &mut told.anchors);
    }
    app.resources.insert(told);
}

fn follow_anchors(app: &mut App, host: &mut OpenXrHost, anchors: &mut HashMap<u64, Option<Anchor>>) {
    let (now, mount, mut unused) = (app.time.presentation, app.mount(), std::mem::take(anchors));
    for pin in app.scene.query_mut::<&mut Pinned>() {
        let host_from_entity = mount.inverse() * pin.tracking_from_entity;
        let anchor =
            unused.remove(&pin.serial).unwrap_or_else(|| host.create_anchor(space::pose(host_from_entity), now));
        if let Some(pose) = anchor.and_then(|anchor| host.locate_anchor(anchor, now)) {
            pin.tracking_from_entity = mount * space::transform(pose).to_affine();
        }
        anchors.insert(pin.serial, anchor);
    }
    unused.into_values().flatten().for_each(|anchor| host.destroy_anchor(anchor));
}
