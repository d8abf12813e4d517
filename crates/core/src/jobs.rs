//! GPU work outside the frame: in steps, within a budget, and only under a permit.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Permit, Span};

/// A job's own error.
pub type JobFailure = Box<dyn std::error::Error + Send + Sync>;

/// What a job that ends in its first step is taken to have cost: about one small submit. With nothing, any number of
/// them would run after one frame.
const UNREPORTED_STEP: Span = Span::from_micros(250);
/// No step's budget is zero, so that one which reports all of it as spent is told from one that waits.
const LEAST_BUDGET: Span = Span::from_nanos(1);

/// Work that can be cut into steps, such as an upload, a bake or a decode. `C` is what the loop's thread lends to each
/// step, such as the GPU.
///
/// Steps run on the loop's thread, and only while the gate is open. Across a pause the job simply waits.
pub trait Job<C>: Send + 'static {
    /// Its result.
    type Output: Send + 'static;

    /// Does about `budget` of work, and at least some.
    fn step(&mut self, context: &mut C, permit: &Permit, budget: Span) -> Result<JobStep<Self::Output>, JobFailure>;

    /// A step on a test's virtual clock, where there may be no GPU. A job that waits for another thread blocks here, so
    /// that it ends in the same frame of every run.
    fn step_in_test(
        &mut self,
        context: Option<&mut C>,
        permit: &Permit,
        budget: Span,
    ) -> Result<JobStep<Self::Output>, JobFailure> {
        self.step(context.ok_or("the job needs a GPU, and the test has none: let it draw its frames")?, permit, budget)
    }
}

impl<C, T, F> Job<C> for F
where
    T: Send + 'static,
    F: FnMut(&mut C, &Permit, Span) -> Result<JobStep<T>, JobFailure> + Send + 'static,
{
    type Output = T;

    fn step(&mut self, context: &mut C, permit: &Permit, budget: Span) -> Result<JobStep<T>, JobFailure> {
        self(context, permit, budget)
    }
}

/// How far one step got.
#[derive(Debug)]
pub enum JobStep<T> {
    /// There is more to do.
    More {
        /// The share that is done, from 0 to 1.
        progress: f32,
        /// About how much of the budget the step used. Zero while it waits for something else.
        spent: Span,
    },
    /// The job is finished, and gets no more steps. This step is assumed to have cost as much as the last one.
    Done(T),
}

/// Why a job gave no output.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// [`JobHandle::cancel`] was called.
    #[error("the job was cancelled")]
    Cancelled,
    /// The loop ended first.
    #[error("the frame loop ended before the job did")]
    ShutDown,
    /// A step failed.
    #[error("{0}")]
    Failed(JobFailure),
}

struct Slot<T> {
    progress: f32,
    cancelled: bool,
    finished: bool,
    result: Option<Result<T, JobError>>,
}

// A slot's fields are set one at a time, so a poisoned lock still holds a sound one.
fn lock<T>(slot: &Mutex<Slot<T>>) -> MutexGuard<'_, Slot<T>> {
    slot.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Follows a job from any thread. Dropping it lets the job run on.
pub struct JobHandle<T>(Arc<Mutex<Slot<T>>>);

impl<T> JobHandle<T> {
    /// The share that is done, from 0 to 1.
    pub fn progress(&self) -> f32 {
        lock(&self.0).progress
    }

    /// Stops the job before its next step. One that has finished keeps its result.
    pub fn cancel(&self) {
        lock(&self.0).cancelled = true;
    }

    /// Whether the job has finished, failed or been cancelled.
    pub fn is_finished(&self) -> bool {
        lock(&self.0).finished
    }

    /// Takes the result once the job has ended. Later calls return `None`.
    pub fn take(&self) -> Option<Result<T, JobError>> {
        lock(&self.0).result.take()
    }
}

enum Context<'a, C> {
    Live(&'a mut C),
    Test(Option<&'a mut C>),
}

trait Queued<C>: Send {
    /// What the step spent, and whether the job goes on.
    fn step(&mut self, context: Context<'_, C>, permit: &Permit, budget: Span) -> (Span, bool);
}

struct Running<J, T> {
    job: J,
    reply: Reply<T>,
    last_spent: Span,
}

/// Answers the handle in any case, also when the job is dropped unfinished.
struct Reply<T>(Arc<Mutex<Slot<T>>>);

impl<T> Reply<T> {
    fn finish(&self, result: Result<T, JobError>) {
        let mut slot = lock(&self.0);
        if !std::mem::replace(&mut slot.finished, true) {
            slot.progress = if result.is_ok() { 1.0 } else { slot.progress };
            slot.result = Some(result);
        }
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        self.finish(Err(JobError::ShutDown));
    }
}

impl<C, J: Job<C>> Queued<C> for Running<J, J::Output> {
    fn step(&mut self, context: Context<'_, C>, permit: &Permit, budget: Span) -> (Span, bool) {
        let cancelled = lock(&self.reply.0).cancelled;
        let step = match context {
            _ if cancelled => Err(JobError::Cancelled),
            Context::Live(context) => self.job.step(context, permit, budget).map_err(JobError::Failed),
            Context::Test(context) => self.job.step_in_test(context, permit, budget).map_err(JobError::Failed),
        };
        match step {
            Ok(JobStep::More { progress, spent }) => {
                lock(&self.reply.0).progress = progress.clamp(0.0, 1.0);
                self.last_spent = spent.max(Span::ZERO);
                (self.last_spent, true)
            }
            Ok(JobStep::Done(output)) => {
                self.reply.finish(Ok(output));
                (self.last_spent.min(budget), false)
            }
            Err(error) => {
                self.reply.finish(Err(error));
                (Span::ZERO, false)
            }
        }
    }
}

type Entry<C> = (&'static str, Box<dyn Queued<C>>);

/// Adds jobs from any thread. It never blocks.
pub struct Spawner<C>(Sender<Entry<C>>);

impl<C> Clone for Spawner<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C> Spawner<C> {
    /// Queues `job`. `name` says in the log what had to wait at a closed gate.
    pub fn spawn<J: Job<C>>(&self, name: &'static str, job: J) -> JobHandle<J::Output> {
        let slot = Arc::new(Mutex::new(Slot { progress: 0.0, cancelled: false, finished: false, result: None }));
        // With the queue gone the job is dropped here, which answers its handle.
        let _ = self.0.send((name, Box::new(Running { job, reply: Reply(slot.clone()), last_spent: UNREPORTED_STEP })));
        JobHandle(slot)
    }
}

/// The jobs that wait for spare time. [`FrameLoop::run_jobs`](crate::FrameLoop::run_jobs) runs them, in turn.
pub struct Jobs<C> {
    spawner: Spawner<C>,
    arrivals: Receiver<Entry<C>>,
    queue: VecDeque<Entry<C>>,
}

impl<C> Default for Jobs<C> {
    fn default() -> Self {
        let (sender, arrivals) = mpsc::channel();
        Self { spawner: Spawner(sender), arrivals, queue: VecDeque::new() }
    }
}

impl<C> Jobs<C> {
    /// A handle for adding jobs.
    pub fn spawner(&self) -> &Spawner<C> {
        &self.spawner
    }

    /// Whether there is nothing to do.
    pub fn is_idle(&mut self) -> bool {
        self.queue.extend(self.arrivals.try_iter());
        self.queue.is_empty()
    }

    /// The names of the jobs that wait.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.queue.iter().map(|(name, _)| *name)
    }

    /// Gives each job at most one step until `budget` is used, and says how much was. Even with no budget, jobs get
    /// steps until one spends something.
    pub fn run(&mut self, context: &mut C, permit: &Permit, budget: Span) -> Span {
        self.queue.extend(self.arrivals.try_iter());
        let mut spent = Span::ZERO;
        for _ in 0..self.queue.len() {
            let Some(mut entry) = self.queue.pop_front() else { break };
            let (cost, goes_on) = entry.1.step(Context::Live(context), permit, (budget - spent).max(LEAST_BUDGET));
            spent += cost;
            if goes_on {
                self.queue.push_back(entry);
            }
            if spent >= budget.max(LEAST_BUDGET) {
                break;
            }
        }
        spent
    }

    /// Gives every job one [`step_in_test`](Job::step_in_test), each with all of `budget`.
    pub fn run_in_test(&mut self, mut context: Option<&mut C>, permit: &Permit, budget: Span) {
        self.queue.extend(self.arrivals.try_iter());
        self.queue.retain_mut(|(_, job)| job.step(Context::Test(context.as_deref_mut()), permit, budget).1);
    }
}
