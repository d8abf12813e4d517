//! The real runtime behind the seam.

mod actions;
mod anchors;
mod app_actions;
mod bindings;
mod clock;
mod device_settings;
mod display;
mod gaze;
mod haptics;
mod metrics;
mod passthrough;
mod synthesis;
mod watched;

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use openxr::sys::Result as Code;
use openxr::{self as xr, sys};
use steadyframe_core::{
    EYE_HEIGHT, Fov, HostError, Input, Instant, Pose, Pulse, RuntimeMetrics, Side, Span, View, Views,
};

use self::actions::Actions;
use self::anchors::Anchors;
use self::display::Display;
use self::haptics::PulseTimer;
use self::metrics::Counters;
pub use self::watched::{Handles, Watched};
use crate::error::{checked, failure, unavailable};
use crate::runtime::{Chain, Controls, Layer, Notice, Runtime};
use crate::{Anchor, Headset, Origin, Swapchains};

const STEREO: xr::ViewConfigurationType = xr::ViewConfigurationType::PRIMARY_STEREO;

/// A session on the system's runtime.
struct Live {
    /// Started by the first pulse.
    pulses: Option<PulseTimer>,
    display: Display,
    actions: Actions,
    anchors: Anchors,
    counters: Option<Counters>,
    origin: xr::ReferenceSpaceType,
    waiter: xr::FrameWaiter,
    space: Arc<xr::Space>,
    session: xr::Session<xr::Vulkan>,
    headset: Headset,
}

impl Live {
    /// The caller holds the queue's lock.
    fn open(headset: Headset, device: &Handles) -> Result<(Self, Swapchains), HostError> {
        #[allow(unsafe_code)]
        // SAFETY: `Graphics` vouches for the handles, and the host drops the session first.
        let made = unsafe { headset.instance.create_session::<xr::Vulkan>(headset.system, &device.0) };
        let (session, waiter, _) = made.map_err(unavailable("xrCreateSession"))?;
        let (origin, height) = choose_origin(&session, headset.config.origin)?;
        let position = xr::Vector3f { x: 0.0, y: height, z: 0.0 };
        let space = session.create_reference_space(origin, xr::Posef { position, ..xr::Posef::IDENTITY });
        let space = Arc::new(space.map_err(unavailable("xrCreateReferenceSpace"))?);
        let actions = Actions::attach(&headset, &session).map_err(unavailable("setting up the actions"))?;
        let (display, swapchains) = Display::open(&headset, &session)?;
        let counters = Counters::enable(&session);
        let live = Self {
            pulses: None,
            display,
            actions,
            anchors: Anchors::default(),
            counters,
            origin,
            waiter,
            space,
            session,
            headset,
        };
        if let Some(Err(error)) = live.headset.config.refresh_rate.map(|hz| live.request_refresh_rate(hz)) {
            tracing::warn!("the refresh rate stays as it is, because {error}");
        }
        tracing::info!("{}, at {}x{} an eye", live.headset.name, swapchains.size[0], swapchains.size[1]);
        Ok((live, swapchains))
    }

    fn refresh_rates(&self) -> Vec<f32> {
        let extension = self.headset.instance.exts().fb_display_refresh_rate;
        extension.and_then(|_| self.session.enumerate_display_refresh_rates().ok()).unwrap_or_default()
    }

    fn request_refresh_rate(&self, hz: f32) -> Result<(), HostError> {
        let nearest = self.refresh_rates().into_iter().min_by(|a, b| (a - hz).abs().total_cmp(&(b - hz).abs()));
        let nearest = nearest.ok_or_else(|| HostError::Failed("this runtime offers no choice of rate".into()))?;
        let requested = self.session.request_display_refresh_rate(nearest);
        requested.map_err(|code| failure("xrRequestDisplayRefreshRateFB", code))
    }

    fn calls(&self) -> &xr::raw::Instance {
        self.headset.instance.fp()
    }
}

// The frame's calls are made raw. The openxr crate allocates in them, takes a timed-out wait for success, and asserts
// on their order, which would abort a frame that ends during a panic.
#[allow(unsafe_code)]
impl Runtime for Live {
    fn poll_event(&mut self) -> xr::Result<Option<Notice>> {
        let mut buffer = xr::EventDataBuffer::new();
        while let Some(event) = self.headset.instance.poll_event(&mut buffer)? {
            return Ok(Some(match event {
                xr::Event::SessionStateChanged(change) => {
                    if let Some(pulses) = &self.pulses
                        && change.state() != xr::SessionState::FOCUSED
                    {
                        pulses.cancel();
                    }
                    Notice::State(change.state())
                }
                xr::Event::InstanceLossPending(_) => Notice::InstanceLossPending,
                xr::Event::ReferenceSpaceChangePending(change) if change.reference_space_type() == self.origin => {
                    Notice::Recentre(change.change_time())
                }
                xr::Event::DisplayRefreshRateChangedFB(change) => Notice::RefreshRate(change.to_display_refresh_rate()),
                xr::Event::VisibilityMaskChangedKHR(_) => Notice::MaskChanged,
                xr::Event::UserPresenceChangedEXT(change) => Notice::Worn(change.is_user_present()),
                xr::Event::SpatialAnchorCreateCompleteFB(answer) => {
                    self.anchors.complete(&self.session, answer);
                    continue;
                }
                xr::Event::PerfSettingsEXT(notice) => {
                    device_settings::log_warning(notice);
                    continue;
                }
                xr::Event::EventsLost(lost) => {
                    tracing::warn!("the OpenXR runtime dropped {} events", lost.lost_event_count());
                    continue;
                }
                _ => continue,
            }));
        }
        Ok(None)
    }

    fn begin_session(&mut self) -> xr::Result<()> {
        self.session.begin(STEREO).map(|_| device_settings::apply(&self.session))
    }

    fn end_session(&mut self) -> xr::Result<()> {
        self.session.end().map(drop)
    }

    fn request_exit(&mut self) -> xr::Result<()> {
        self.session.request_exit()
    }

    fn wait_frame(&mut self) -> xr::Result<xr::FrameState> {
        self.waiter.wait()
    }

    fn begin_frame(&mut self) -> xr::Result<()> {
        // SAFETY: the session lives, the info may be null, and the host holds the queue's lock.
        checked(unsafe { (self.calls().begin_frame)(self.session.as_raw(), ptr::null()) }).map(drop)
    }

    fn end_frame(&mut self, time: xr::Time, layer: Option<&Layer>) -> xr::Result<()> {
        self.display.end_frame(&self.session, &self.space, time, layer)
    }

    fn acquire_image(&mut self, chain: Chain) -> xr::Result<u32> {
        let mut index = 0;
        // SAFETY: the swapchain lives, the info may be null, and the host holds the queue's lock.
        checked(unsafe {
            (self.calls().acquire_swapchain_image)(self.display.handle(chain)?, ptr::null(), &mut index)
        })?;
        Ok(index)
    }

    fn wait_image(&mut self, chain: Chain, timeout: Span) -> xr::Result<bool> {
        let timeout = xr::Duration::from_nanos(timeout.as_nanos());
        let info = sys::SwapchainImageWaitInfo { ty: sys::SwapchainImageWaitInfo::TYPE, next: ptr::null(), timeout };
        // SAFETY: the swapchain lives, and the info is whole.
        let waited = checked(unsafe { (self.calls().wait_swapchain_image)(self.display.handle(chain)?, &info) })?;
        Ok(waited != Code::TIMEOUT_EXPIRED)
    }

    fn release_image(&mut self, chain: Chain) -> xr::Result<()> {
        // SAFETY: the swapchain lives, the info may be null, and the host holds the queue's lock.
        checked(unsafe { (self.calls().release_swapchain_image)(self.display.handle(chain)?, ptr::null()) }).map(drop)
    }

    fn locate_views(&mut self, time: xr::Time) -> xr::Result<Option<Views>> {
        let info = sys::ViewLocateInfo {
            ty: sys::ViewLocateInfo::TYPE,
            next: ptr::null(),
            view_configuration_type: STEREO,
            display_time: time,
            space: self.space.as_raw(),
        };
        let mut state = sys::ViewState::out(ptr::null_mut());
        let mut views: [MaybeUninit<sys::View>; 2] = [sys::View::out(ptr::null_mut()); 2];
        let (session, mut count) = (self.session.as_raw(), 0);
        // SAFETY: the handles live, and there is room for the two views that the call is told of.
        checked(unsafe {
            (self.calls().locate_views)(session, &info, state.as_mut_ptr(), 2, &mut count, views.as_mut_ptr().cast())
        })?;
        let valid = xr::ViewStateFlags::POSITION_VALID | xr::ViewStateFlags::ORIENTATION_VALID;
        // SAFETY: a call that succeeds writes the state.
        if count != 2 || !unsafe { state.assume_init() }.view_state_flags.contains(valid) {
            return Ok(None);
        }
        // SAFETY: the runtime has written both views, and says that their poses are valid.
        let views = views.map(|view| unsafe { view.assume_init() });
        Ok(Some(views.map(|view| View { pose: pose(view.pose), fov: fov(view.fov) }).into()))
    }

    fn read_controls(&mut self) -> xr::Result<Controls> {
        self.actions.read(&self.session)
    }

    fn locate_hands(&mut self, time: xr::Time, input: &mut Input) -> xr::Result<()> {
        self.actions.locate(&self.space, time, input);
        Ok(())
    }

    fn pulse(&mut self, side: Side, pulse: Pulse, at: Instant) {
        if self.pulses.is_none() {
            let started = PulseTimer::start(self.actions.vibrator(&self.session));
            self.pulses = started.inspect_err(|error| tracing::warn!("a pulse is dropped: {error}")).ok();
        }
        self.pulses.iter().for_each(|timer| timer.schedule(side, pulse, at));
    }

    fn locate_gaze(&mut self, time: xr::Time) -> Option<[f32; 3]> {
        self.actions.gaze.as_ref()?.locate(time)
    }

    fn set_passthrough(&mut self, is_wanted: bool) -> bool {
        self.display.passthrough.set(&self.session, is_wanted)
    }

    fn create_anchor(&mut self, anchor: Anchor, pose: Pose, time: xr::Time) -> xr::Result<()> {
        self.anchors.create(&self.session, &self.space, anchor, pose, time)
    }

    fn locate_anchor(&mut self, anchor: Anchor, time: xr::Time) -> Option<Pose> {
        self.anchors.locate(&self.space, anchor, time)
    }

    fn destroy_anchor(&mut self, anchor: Anchor) {
        self.anchors.destroy(anchor);
    }

    fn refresh_rate(&mut self) -> Option<f32> {
        self.headset.instance.exts().fb_display_refresh_rate.and_then(|_| self.session.get_display_refresh_rate().ok())
    }

    fn hidden_triangles(&mut self, eye: u32) -> Vec<[[f32; 2]; 3]> {
        let kind = xr::VisibilityMaskTypeKHR::HIDDEN_TRIANGLE_MESH;
        let extension = self.headset.instance.exts().khr_visibility_mask;
        let mesh = extension.and_then(|_| self.session.get_visibility_mask_khr(STEREO, eye, kind).ok());
        let mesh = mesh.unwrap_or_default();
        let corner = |index: u32| mesh.vertices.get(index as usize).map(|corner| [corner.x, corner.y]);
        let triangles = mesh.indices.as_chunks().0.iter();
        triangles.filter_map(|&[a, b, c]| Some([corner(a)?, corner(b)?, corner(c)?])).collect()
    }

    fn metrics(&mut self) -> Option<RuntimeMetrics> {
        self.counters.as_ref().map(|counters| counters.read(&self.session))
    }

    fn clock_lead(&mut self) -> Option<Span> {
        clock::lead(&self.headset.instance)
    }

    fn time_now(&mut self) -> Option<xr::Time> {
        clock::now(&self.headset.instance)
    }
}

/// A reference space, and the height of our origin in it.
fn choose_origin(
    session: &xr::Session<xr::Vulkan>,
    origin: Origin,
) -> Result<(xr::ReferenceSpaceType, f32), HostError> {
    use xr::ReferenceSpaceType as Kind;
    if origin == Origin::Head {
        return Ok((Kind::LOCAL, 0.0));
    }
    let offered = session.enumerate_reference_spaces().map_err(unavailable("xrEnumerateReferenceSpaces"))?;
    if let Some(floor) = [Kind::LOCAL_FLOOR, Kind::STAGE].into_iter().find(|kind| offered.contains(kind)) {
        return Ok((floor, 0.0));
    }
    tracing::warn!("the runtime knows no floor, so it is put {EYE_HEIGHT} m below the head: set up the play area");
    Ok((Kind::LOCAL, -EYE_HEIGHT))
}

fn pose(xr::Posef { position: at, orientation: turn }: xr::Posef) -> Pose {
    Pose { position: [at.x, at.y, at.z], orientation: [turn.x, turn.y, turn.z, turn.w] }
}

fn fov(fov: xr::Fovf) -> Fov {
    Fov { left: fov.angle_left, right: fov.angle_right, up: fov.angle_up, down: fov.angle_down }
}
