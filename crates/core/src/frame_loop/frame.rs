//! A frame whose stages are types, and which ends itself when it is dropped.

use super::presence::Undrawn;
use super::{FrameLoop, Hosted, LoopState, Open};
use crate::{FrameTime, Host, HostError, Instant, Lifecycle, Pacer, Permit, Plan, Policy, Span, Views};

/// How soon a host is asked again for a target that is not ready. It is time lost to the frame; shorter only spins.
const TARGET_POLL: Span = Span::from_micros(250);

/// The stages of a [`Frame`], in their order.
pub mod stage {
    use crate::Views;

    /// Taken from the host. Pose the scene for its time.
    pub struct Taken(pub(super) ());

    /// Posed, and with a target. Encode the GPU's work.
    pub struct Updated<T> {
        pub(super) target: T,
        pub(super) views: Views,
    }

    /// Encoded, and waiting for the instant to read the head.
    pub struct Encoded<T>(pub(super) Updated<T>);

    /// With the head's last pose. Write the camera and submit.
    pub struct Latched<T>(pub(super) Updated<T>);
}

/// One frame on its way from the take to the submit.
///
/// Each stage returns the next, so a wrong order does not compile. Dropped at any stage, by `?`, a return or a panic,
/// the frame is ended undrawn. A stage that returns `None` has done that: the app was paused, or the host failed.
#[must_use = "a frame that is dropped is ended undrawn"]
pub struct Frame<'a, H: Host, S, P: Policy = Pacer> {
    // A target must not outlive its frame, so it is declared, and dropped, first.
    stage: S,
    owner: Owner<'a, H, P>,
}

struct Owner<'a, H: Host, P: Policy>(&'a mut FrameLoop<H, P>);

impl<H: Host, P: Policy> Drop for Owner<'_, H, P> {
    fn drop(&mut self) {
        self.0.end_frame(Err(if std::thread::panicking() { Undrawn::Panicked } else { Undrawn::Dropped }));
    }
}

const OPEN: &str = "a frame is open, and holds a permit, for as long as its `Frame` lives";

impl<H: Host, P: Policy> Owner<'_, H, P> {
    fn open(&self) -> &Open {
        self.0.link.open.as_ref().expect(OPEN)
    }

    /// Notes the present instant in the record.
    fn stamp(&mut self, moment: impl FnOnce(&mut crate::FrameRecord) -> &mut Option<Instant>) {
        let link = &mut self.0.link;
        moment(&mut link.open.as_mut().expect(OPEN).record).get_or_insert(link.host.now());
    }

    /// Passes on what the host gave, or says why the frame cannot be drawn.
    fn require<T>(&mut self, answer: Result<Option<T>, HostError>, lacking: Undrawn) -> Result<T, Undrawn> {
        let answer = answer.map_err(|error| {
            self.0.fail(error);
            Undrawn::HostFailed
        });
        answer?.ok_or(lacking)
    }

    fn check_active(&mut self) -> Result<(), Undrawn> {
        self.0.poll_status();
        let is_active = self.0.state.lifecycle() == Lifecycle::Active && self.0.link.fault.is_none();
        if is_active { Ok(()) } else { Err(Undrawn::Paused) }
    }

    fn views(&mut self) -> Result<Views, Undrawn> {
        let aim = self.open().aim;
        let views = self.0.link.host.views(aim);
        self.require(views, Undrawn::NoTracking)
    }

    fn latch(&mut self) -> Result<Views, Undrawn> {
        if let Some(instant) = self.open().plan.latch_at {
            self.0.link.host.sleep_until(instant);
        }
        self.check_active()?;
        self.stamp(|record| &mut record.latch);
        self.0.link.host.0.latching();
        self.views()
    }

    /// Waits for at most a period, whatever the host says.
    fn wait_for_target(&mut self) {
        let (period, host) = (self.open().time.period, &mut self.0.link.host);
        let mut give_up = None;
        while let Some(limit) = host.target_pending_until() {
            let now = host.now();
            let limit = limit.min(*give_up.get_or_insert(now + period));
            if now >= limit {
                break;
            }
            host.sleep_until(limit.min(now + TARGET_POLL));
        }
    }

    fn acquire(&mut self) -> Result<stage::Updated<H::Target>, Undrawn> {
        self.check_active()?;
        let views = if self.open().plan.latch_before_encode { self.latch()? } else { self.views()? };
        self.wait_for_target();
        let link = &mut self.0.link;
        let target = link.host.0.acquire(link.open.as_ref().and_then(|open| open.permit.as_ref()).expect(OPEN));
        Ok(stage::Updated { target: self.require(target, Undrawn::NoTarget)?, views })
    }

    /// Ends the frame undrawn. Drop its target first.
    fn abandon<T>(self, reason: Undrawn) -> Option<T> {
        self.0.end_frame(Err(reason));
        None
    }
}

impl<H: Host, S, P: Policy> Frame<'_, H, S, P> {
    /// When the frame will be shown. Pose everything for this.
    pub fn time(&self) -> FrameTime {
        self.owner.open().time
    }

    /// The pacer's plan for it.
    pub fn plan(&self) -> Plan {
        self.owner.open().plan
    }

    /// The share of the full resolution's pixels to draw. A renderer that cannot scale sets the pacer's floor to 1.
    pub fn pixels(&self) -> f32 {
        self.plan().pixels
    }

    /// The instant that the head is located for. Locate hands for it too.
    pub fn head_time(&self) -> Instant {
        self.owner.open().aim
    }

    /// Permission to submit to the GPU's queue. The frame holds it from its take to its end.
    pub fn permit(&self) -> &Permit {
        self.owner.open().permit.as_ref().expect(OPEN)
    }

    /// The loop's ledger, statistics and pacer.
    pub fn frames(&self) -> &LoopState<P> {
        &self.owner.0.state
    }

    /// The host.
    pub fn host(&self) -> &H {
        self.owner.0.host()
    }

    /// The host, for what only it offers, such as input.
    pub fn host_mut(&mut self) -> &mut Hosted<H> {
        self.owner.0.host_mut()
    }
}

impl<'a, H: Host, P: Policy> Frame<'a, H, stage::Taken, P> {
    pub(super) fn new(frames: &'a mut FrameLoop<H, P>) -> Self {
        Self { stage: stage::Taken(()), owner: Owner(frames) }
    }

    /// The eyes as far as they are known, for an update that needs them. `None` without tracking.
    pub fn early_views(&mut self) -> Option<Views> {
        self.owner.views().ok()
    }

    /// Call this after the update. It acquires the render target.
    #[must_use = "a frame that is dropped is ended undrawn"]
    pub fn updated(self) -> Option<Frame<'a, H, stage::Updated<H::Target>, P>> {
        let mut owner = self.owner;
        owner.stamp(|record| &mut record.updated);
        match owner.acquire() {
            Ok(stage) => Some(Frame { stage, owner }),
            Err(reason) => owner.abandon(reason),
        }
    }
}

impl<'a, H: Host, P: Policy> Frame<'a, H, stage::Updated<H::Target>, P> {
    /// What to draw into.
    pub fn target(&self) -> &H::Target {
        &self.stage.target
    }

    /// The eyes as far as they are known, for sort orders and a shadow's fit. Do not draw from them.
    pub fn early_views(&self) -> &Views {
        &self.stage.views
    }

    /// Call this once the GPU commands are encoded, and before they are submitted.
    pub fn encoded(mut self) -> Frame<'a, H, stage::Encoded<H::Target>, P> {
        self.owner.stamp(|record| &mut record.encoded);
        Frame { stage: stage::Encoded(self.stage), owner: self.owner }
    }
}

impl<'a, H: Host, P: Policy> Frame<'a, H, stage::Encoded<H::Target>, P> {
    /// Sleeps until the time that the pacer planned, then reads the head pose for the last time.
    #[must_use = "a frame that is dropped is ended undrawn"]
    pub fn latch(self) -> Option<Frame<'a, H, stage::Latched<H::Target>, P>> {
        let Frame { mut owner, stage: stage::Encoded(mut drawing) } = self;
        if !owner.open().plan.latch_before_encode {
            match owner.latch() {
                Ok(views) => drawing.views = views,
                Err(reason) => {
                    drop(drawing);
                    return owner.abandon(reason);
                }
            }
        }
        Some(Frame { stage: stage::Latched(drawing), owner })
    }
}

impl<H: Host, P: Policy> Frame<'_, H, stage::Latched<H::Target>, P> {
    /// The eyes to draw from.
    pub fn views(&self) -> &Views {
        &self.stage.0.views
    }

    /// What is drawn into.
    pub fn target(&self) -> &H::Target {
        &self.stage.0.target
    }

    /// Call this after the submit. It hands the picture to the host, so release the queue's lock first.
    pub fn submitted(self) {
        let Frame { mut owner, stage: stage::Latched(stage::Updated { target, views }) } = self;
        drop(target);
        owner.stamp(|record| &mut record.submit);
        owner.0.end_frame(Ok(&views));
    }
}
