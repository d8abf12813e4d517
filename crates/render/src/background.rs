//! The thread that compiles pipelines and allocates large textures, so that no frame does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use crate::pipelines::Compiler;

type Job = Box<dyn FnOnce(&mut Compiler) + Send>;

/// Something that the thread has been asked for, or the message of its failure. Dropping all clones cancels it.
#[derive(Debug)]
pub struct Pending<T>(Arc<OnceLock<Result<T, String>>>);

impl<T> Pending<T> {
    pub fn get(&self) -> Option<&Result<T, String>> {
        self.0.get()
    }

    pub fn is_done(&self) -> bool {
        self.get().is_some()
    }

    pub fn wait(&self) -> &Result<T, String> {
        self.0.wait()
    }
}

impl<T> Clone for Pending<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

#[derive(Default)]
struct Shared {
    unfinished: AtomicUsize,
    is_closed: AtomicBool,
}

pub struct Background {
    running: Option<(Sender<Job>, JoinHandle<()>)>,
    shared: Arc<Shared>,
}

impl Background {
    /// `compiler` is called on the new thread, as it reads the disk.
    pub fn spawn(compiler: impl FnOnce() -> Compiler + Send + 'static) -> Self {
        let ((jobs, inbox), shared) = (mpsc::channel::<Job>(), Arc::<Shared>::default());
        let state = shared.clone();
        let thread = std::thread::spawn(move || {
            let mut compiler = compiler();
            for job in inbox.into_iter().take_while(|_| !state.is_closed.load(Ordering::Relaxed)) {
                job(&mut compiler);
                if state.unfinished.load(Ordering::Acquire) == 0 {
                    compiler.save_cache();
                }
            }
        });
        Self { running: Some((jobs, thread)), shared }
    }

    /// Orders are carried out one after the other.
    pub fn order<T: Send + Sync + 'static>(
        &self,
        make: impl FnOnce(&mut Compiler) -> Result<T, String> + Send + 'static,
    ) -> Pending<T> {
        let (pending, shared) = (Pending(Arc::default()), self.shared.clone());
        let wanted = Arc::downgrade(&pending.0);
        self.shared.unfinished.fetch_add(1, Ordering::AcqRel);
        let job = move |compiler: &mut Compiler| {
            if let Some(slot) = wanted.upgrade() {
                // The shader tools see users' text, and whoever waits for this must not wait for ever.
                let made = catch_unwind(AssertUnwindSafe(|| make(compiler)));
                slot.get_or_init(|| made.unwrap_or_else(|_| Err("the shader compiler panicked".into())));
            }
            shared.unfinished.fetch_sub(1, Ordering::AcqRel);
        };
        self.send(Box::new(job));
        pending
    }

    pub fn unfinished(&self) -> usize {
        self.shared.unfinished.load(Ordering::Acquire)
    }

    /// Blocks until all that was ordered so far is done.
    pub fn finish(&self) {
        let (done, wait) = mpsc::channel::<()>();
        self.send(Box::new(move |_| drop(done)));
        wait.recv().ok();
    }

    fn send(&self, job: Job) {
        if let Some((jobs, _)) = &self.running {
            jobs.send(job).ok();
        }
    }
}

impl Drop for Background {
    /// The device may be destroyed right after the renderer, so no thread may still be inside the driver.
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::Relaxed);
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            thread.join().ok();
        }
    }
}
