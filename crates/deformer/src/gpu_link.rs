//! Joins the bake's thread to its job. The thread compiles, encodes and fits, and the job's steps submit under a permit.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::time::Duration;

use glam::Vec4;
use steadyframe_engine::core::{Job, JobFailure, JobStep, Permit, Span};
use steadyframe_engine::gpu::{Gpu, GpuError};
use steadyframe_engine::render::Renderer;
use steadyframe_engine::wgpu;

use crate::{Deformer, DeformerError};

/// How often the thread looks for a result. Steps come once a frame, so sooner gains nothing.
const POLL_EVERY: Duration = Duration::from_millis(1);

/// Commands that fill `result`, and about how long they take.
pub struct Work {
    pub encoder: wgpu::CommandEncoder,
    pub result: wgpu::Buffer,
    pub cost: Span,
}

/// What a step can give.
#[derive(Clone)]
pub struct Offer {
    pub gpu: Gpu,
    pub budget: Span,
}

enum Request {
    Offer,
    Submit { gpu: Gpu, commands: wgpu::CommandBuffer, cost: Span, progress: f32 },
    Finish(Result<Deformer, DeformerError>),
}

/// The thread's end.
pub struct GpuLink {
    requests: Sender<Request>,
    /// The job answers each request with one.
    offers: Receiver<Offer>,
    latest: Option<Offer>,
}

impl GpuLink {
    /// The GPU and the budget of the latest step.
    pub fn offer(&mut self) -> Result<Offer, DeformerError> {
        self.latest.clone().map_or_else(|| self.ask(Request::Offer), Ok)
    }

    /// Has `work` submitted, and waits for its result. `None` if `gpu` was lost, so that the work has to be made again.
    pub fn run(&mut self, gpu: &Gpu, work: Work, progress: f32) -> Result<Option<Vec<Vec4>>, DeformerError> {
        let Work { encoder, result, cost } = work;
        let (sender, mapping) = mpsc::channel();
        encoder.map_buffer_on_submit(&result, wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
        if self.ask(Request::Submit { gpu: gpu.clone(), commands: encoder.finish(), cost, progress })?.gpu != *gpu {
            return Ok(None);
        }
        let is_mapped = loop {
            let is_sound = gpu.device().poll(wgpu::PollType::Poll).is_ok() && gpu.check().is_ok();
            match mapping.try_recv() {
                Err(TryRecvError::Empty) if is_sound => std::thread::sleep(POLL_EVERY),
                outcome => break matches!(outcome, Ok(Ok(()))),
            }
        };
        match gpu.check() {
            Ok(()) | Err(GpuError::Lost(_)) => {}
            Err(error) => return Err(error.into()),
        }
        let bytes = is_mapped.then(|| result.get_mapped_range(..).ok()).flatten();
        Ok(bytes
            .map(|bytes| bytes.as_chunks::<16>().0.iter().map(|value| bytemuck::pod_read_unaligned(value)).collect()))
    }

    fn ask(&mut self, request: Request) -> Result<Offer, DeformerError> {
        let offer = self.requests.send(request).ok().and_then(|()| self.offers.recv().ok());
        Ok(self.latest.insert(offer.ok_or(DeformerError::Cancelled)?).clone())
    }
}

/// The job's end. Dropping it ends the thread at its next request.
pub struct BakeJob {
    requests: Receiver<Request>,
    offers: Sender<Offer>,
    progress: f32,
}

impl BakeJob {
    pub fn start(bake: impl FnOnce(&mut GpuLink) -> Result<Deformer, DeformerError> + Send + 'static) -> Self {
        let ((to_job, requests), (offers, from_job)) = (mpsc::channel(), mpsc::channel());
        let mut link = GpuLink { requests: to_job, offers: from_job, latest: None };
        // A thread that cannot start drops the link, which the first step reports.
        let _ = std::thread::Builder::new().name("deformer bake".into()).spawn(move || {
            let outcome = bake(&mut link);
            link.requests.send(Request::Finish(outcome)).ok();
        });
        Self { requests, offers, progress: 0.0 }
    }
}

impl Job<Renderer> for BakeJob {
    type Output = Deformer;

    fn step(
        &mut self,
        renderer: &mut Renderer,
        permit: &Permit,
        budget: Span,
    ) -> Result<JobStep<Deformer>, JobFailure> {
        let mut spent = Span::ZERO;
        match self.requests.try_recv() {
            Err(TryRecvError::Empty) => return Ok(JobStep::More { progress: self.progress, spent }),
            Err(TryRecvError::Disconnected) => return Err("the bake has panicked, or has no thread to run on".into()),
            Ok(Request::Finish(outcome)) => return Ok(JobStep::Done(outcome?)),
            Ok(Request::Submit { gpu, commands, cost, progress }) if gpu == *renderer.gpu() => {
                gpu.queue(permit).submit([commands]);
                (self.progress, spent) = (progress, cost);
            }
            Ok(Request::Offer | Request::Submit { .. }) => {}
        }
        self.offers.send(Offer { gpu: renderer.gpu().clone(), budget }).ok();
        Ok(JobStep::More { progress: self.progress, spent })
    }
}
