//! The real runtime, with each call that can block sent through the [`RuntimeThread`].

use std::sync::{Arc, Mutex, PoisonError};

use openxr as xr;
use steadyframe_core::{HostError, Input, Instant, Pose, Pulse, RuntimeMetrics, Side, Span, Views};

use super::{Live, clock};
use crate::error::{NO_ANSWER, failure};
use crate::runtime::{Chain, Controls, Layer, Notice, Runtime};
use crate::runtime_thread::{RuntimeThread, TimedOut};
use crate::{Anchor, Graphics, Headset, Swapchains};

/// A session on the system's runtime, with [timeouts](crate::Timeouts).
pub struct Watched {
    pub(crate) name: String,
    // The fields drop in this order, so that the last handles, which call the runtime, go on its thread.
    pub(crate) space: Arc<xr::Space>,
    pub(crate) session: xr::Session<xr::Vulkan>,
    instance: xr::Instance,
    #[cfg(target_os = "android")]
    activity: Option<android_activity::AndroidApp>,
    live: Remote<Arc<Mutex<Live>>>,
    /// A call that was given up may use the device when it wakes.
    _device: Remote<Option<Box<dyn Send>>>,
}

/// A value that is dropped on the runtime's thread.
struct Remote<T: Send + 'static> {
    value: Option<T>,
    thread: RuntimeThread,
}

impl<T: Send + 'static> Drop for Remote<T> {
    fn drop(&mut self) {
        self.thread.dispose("xrDestroyInstance", self.value.take());
    }
}

impl Watched {
    pub(crate) fn open(headset: Headset, graphics: &impl Graphics) -> Result<(Self, Swapchains), HostError> {
        let keeper = graphics.keep_device();
        let thread = if keeper.is_some() { headset.thread.clone() } else { RuntimeThread::NONE };
        let (device, handles) = (Remote { value: Some(keeper), thread: thread.clone() }, Handles(graphics.device()));
        // Runtimes submit to the queue while they make a swapchain.
        let open = || thread.start("xrCreateSession", move || Live::open(headset, &handles));
        let (live, swapchains) = graphics.with_queue_locked(open)?;
        let watched = Self {
            name: live.headset.name.clone(),
            space: live.space.clone(),
            session: live.session.clone(),
            instance: live.headset.instance.clone(),
            #[cfg(target_os = "android")]
            activity: live.headset.config.activity.clone(),
            live: Remote { value: Some(Arc::new(Mutex::new(live))), thread },
            _device: device,
        };
        Ok((watched, swapchains))
    }

    pub(crate) fn refresh_rates(&self) -> Vec<f32> {
        self.ask("xrEnumerateDisplayRefreshRatesFB", |live| live.refresh_rates()).unwrap_or_default()
    }

    pub(crate) fn request_refresh_rate(&self, hz: f32) -> Result<(), HostError> {
        let name = "xrRequestDisplayRefreshRateFB";
        self.ask(name, move |live| live.request_refresh_rate(hz)).map_err(|code| failure(name, code))?
    }

    /// Makes the next [`Chain::Quad`]. The caller holds the queue's lock.
    #[cfg(feature = "wgpu")]
    pub(crate) fn add_quad_chain(&self, size: [u32; 2], levels: u32) -> Result<crate::ImageSet, HostError> {
        let name = "xrCreateSwapchain";
        let add = move |live: &mut Live| live.display.add_quad_chain(&live.session, size, levels);
        self.ask(name, add).map_err(|code| failure(name, code))?
    }

    fn ask<T: Send + 'static>(&self, name: &str, call: impl FnOnce(&mut Live) -> T + Send + 'static) -> xr::Result<T> {
        let live = self.live.value.clone().ok_or(NO_ANSWER)?;
        let call = move || call(&mut live.lock().unwrap_or_else(PoisonError::into_inner));
        self.live.thread.call(name, call).map_err(|TimedOut| NO_ANSWER)
    }
}

/// The Vulkan handles that a session is made on.
pub struct Handles(pub xr::vulkan::SessionCreateInfo);

#[allow(unsafe_code)]
// SAFETY: Vulkan's handles belong to no thread.
unsafe impl Send for Handles {}

impl Runtime for Watched {
    fn poll_event(&mut self) -> xr::Result<Option<Notice>> {
        // Only the activity's own thread may read its events.
        #[cfg(target_os = "android")]
        if let Some(notice) = self.activity.as_ref().and_then(crate::android::poll) {
            return Ok(Some(notice));
        }
        self.ask("xrPollEvent", Live::poll_event)?
    }

    fn begin_session(&mut self) -> xr::Result<()> {
        self.ask("xrBeginSession", Live::begin_session)?
    }

    fn end_session(&mut self) -> xr::Result<()> {
        self.ask("xrEndSession", Live::end_session)?
    }

    fn request_exit(&mut self) -> xr::Result<()> {
        self.ask("xrRequestExitSession", Live::request_exit)?
    }

    fn wait_frame(&mut self) -> xr::Result<xr::FrameState> {
        self.ask("xrWaitFrame", Live::wait_frame)?
    }

    fn begin_frame(&mut self) -> xr::Result<()> {
        self.ask("xrBeginFrame", Live::begin_frame)?
    }

    fn end_frame(&mut self, time: xr::Time, layer: Option<&Layer>) -> xr::Result<()> {
        let layer = layer.cloned();
        self.ask("xrEndFrame", move |live| live.end_frame(time, layer.as_ref()))?
    }

    fn acquire_image(&mut self, chain: Chain) -> xr::Result<u32> {
        self.ask("xrAcquireSwapchainImage", move |live| live.acquire_image(chain))?
    }

    fn wait_image(&mut self, chain: Chain, timeout: Span) -> xr::Result<bool> {
        self.ask("xrWaitSwapchainImage", move |live| live.wait_image(chain, timeout))?
    }

    fn release_image(&mut self, chain: Chain) -> xr::Result<()> {
        self.ask("xrReleaseSwapchainImage", move |live| live.release_image(chain))?
    }

    fn locate_views(&mut self, time: xr::Time) -> xr::Result<Option<Views>> {
        self.ask("xrLocateViews", move |live| live.locate_views(time))?
    }

    fn read_controls(&mut self) -> xr::Result<Controls> {
        self.ask("xrSyncActions", Live::read_controls)?
    }

    fn locate_hands(&mut self, time: xr::Time, input: &mut Input) -> xr::Result<()> {
        let mut hands = *input;
        *input = self.ask("xrLocateSpace", move |live| live.locate_hands(time, &mut hands).map(|()| hands))??;
        Ok(())
    }

    fn pulse(&mut self, side: Side, pulse: Pulse, at: Instant) {
        // If the runtime has stopped answering, the next frame call reports it.
        self.ask("xrApplyHapticFeedback", move |live| live.pulse(side, pulse, at)).ok();
    }

    fn locate_gaze(&mut self, time: xr::Time) -> Option<[f32; 3]> {
        self.instance.exts().ext_eye_gaze_interaction?;
        self.ask("xrLocateSpace", move |live| live.locate_gaze(time)).unwrap_or_default()
    }

    fn set_passthrough(&mut self, is_wanted: bool) -> bool {
        self.ask("xrCreatePassthroughFB", move |live| live.set_passthrough(is_wanted)).unwrap_or_default()
    }

    fn create_anchor(&mut self, anchor: Anchor, pose: Pose, time: xr::Time) -> xr::Result<()> {
        self.ask("making an anchor", move |live| live.create_anchor(anchor, pose, time))?
    }

    fn locate_anchor(&mut self, anchor: Anchor, time: xr::Time) -> Option<Pose> {
        self.ask("xrLocateSpace", move |live| live.locate_anchor(anchor, time)).unwrap_or_default()
    }

    fn destroy_anchor(&mut self, anchor: Anchor) {
        self.ask("xrDestroySpace", move |live| live.destroy_anchor(anchor)).ok();
    }

    fn refresh_rate(&mut self) -> Option<f32> {
        self.ask("xrGetDisplayRefreshRateFB", Live::refresh_rate).unwrap_or_default()
    }

    fn hidden_triangles(&mut self, eye: u32) -> Vec<[[f32; 2]; 3]> {
        self.ask("xrGetVisibilityMaskKHR", move |live| live.hidden_triangles(eye)).unwrap_or_default()
    }

    fn metrics(&mut self) -> Option<RuntimeMetrics> {
        self.instance.exts().meta_performance_metrics?;
        self.ask("xrQueryPerformanceMetricsCounterMETA", Live::metrics).unwrap_or_default()
    }

    // A conversion of times is arithmetic, and a change of thread would only blur the reading.
    fn clock_lead(&mut self) -> Option<Span> {
        clock::lead(&self.instance)
    }

    fn time_now(&mut self) -> Option<xr::Time> {
        clock::now(&self.instance)
    }
}
