//! The last word on transforms, between the latch and the submit.

use steadyframe_core::FrameTime;
use steadyframe_scene::{Entity, Scene, Transform};

use crate::extension::Subscribed;
use crate::{App, Input, Subscription};

pub(crate) type LateHook = dyn FnMut(&mut LateInput<'_>);

/// What a late hook gets. The frame is encoded already, so it can move what is there and do nothing else.
pub struct LateInput<'a> {
    /// The same as the frame's update got.
    pub time: FrameTime,
    /// The hands and the head, located again for that time, just now.
    pub input: &'a Input,
    scene: &'a mut Scene,
    has_moved: bool,
}

impl LateInput<'_> {
    /// The scene, to read.
    pub fn scene(&self) -> &Scene {
        self.scene
    }

    /// An entity's transform, if it has one. A change is in this frame's picture.
    pub fn transform_mut(&mut self, entity: Entity) -> Option<&mut Transform> {
        self.has_moved = true;
        self.scene.get_mut(entity)
    }
}

impl App {
    /// Calls `hook` after the wait, as the head is latched, so that what follows a hand is as fresh as the head. Keep it
    /// short: the GPU waits for it.
    pub fn on_late_input(&mut self, hook: impl FnMut(&mut LateInput<'_>) + 'static) -> Subscription {
        let (subscription, callee) = (Subscription::default(), Box::new(hook));
        self.late_hooks.push(Subscribed { subscription: subscription.clone(), has_started: true, callee });
        subscription
    }

    /// Locating the hands again can cost a trip to the runtime's service, so it is done only for someone.
    pub(crate) fn wants_late_input(&mut self) -> bool {
        self.late_hooks.retain(|hook| !hook.subscription.is_cancelled());
        !self.late_hooks.is_empty() || self.grabs.any()
    }

    /// Says whether anything may have moved.
    pub(crate) fn run_late_input(&mut self, hands: steadyframe_core::Input) -> bool {
        self.locate(hands);
        let Self { scene, input, grabs, late_hooks, time, .. } = self;
        grabs.carry(scene, input);
        let mut late = LateInput { time: *time, input, scene, has_moved: grabs.any() };
        for hook in late_hooks.iter_mut().filter(|hook| !hook.subscription.is_cancelled()) {
            (hook.callee)(&mut late);
        }
        late.has_moved
    }
}
