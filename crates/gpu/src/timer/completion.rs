//! Notes when submitted work ends, for a GPU whose timestamps are missing or unreliable.

use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::Duration;

use steadyframe_core::{Instant, system_clock};

use crate::QueueGuard;

/// wgpu runs callbacks only inside a poll, so a completion is late by up to this. Shorter costs more wake-ups.
const POLL_EVERY: Duration = Duration::from_micros(250);
/// After this many polls, which is over two seconds, the work is left to the timer's own polls. The device may be lost.
const MAX_POLLS: usize = 8000;

/// The instant at which some work ended, once it has.
#[derive(Debug)]
pub struct Completion(Arc<OnceLock<Instant>>);

impl Completion {
    pub fn instant(&self) -> Option<Instant> {
        self.0.get().copied()
    }
}

/// A thread that polls the device while watched work runs. It ends with this.
///
/// It does not block in wgpu's wait, which holds a lock that a present needs.
#[derive(Debug)]
pub struct Watcher(mpsc::Sender<Weak<OnceLock<Instant>>>);

impl Watcher {
    pub fn start(device: &wgpu::Device) -> Self {
        let (sender, receiver) = mpsc::channel();
        let device = device.clone();
        let run = move || receiver.iter().for_each(|work| poll_until_done(&device, &work));
        if let Err(error) = std::thread::Builder::new().name("GPU completions".into()).spawn(run) {
            tracing::warn!("GPU times will be too long, since no thread could be started to watch them: {error}");
        }
        Self(sender)
    }

    /// Watches all that has been submitted so far.
    pub fn watch(&self, queue: &QueueGuard<'_>) -> Completion {
        let ended = Arc::new(OnceLock::new());
        let for_callback = Arc::downgrade(&ended);
        queue.on_submitted_work_done(move || {
            if let Some(ended) = for_callback.upgrade() {
                ended.get_or_init(system_clock::now);
            }
        });
        self.0.send(Arc::downgrade(&ended)).ok();
        Completion(ended)
    }
}

fn poll_until_done(device: &wgpu::Device, work: &Weak<OnceLock<Instant>>) {
    let is_awaited = || work.upgrade().is_some_and(|ended| ended.get().is_none());
    for _ in 0..MAX_POLLS {
        if !is_awaited() || device.poll(wgpu::PollType::Poll).is_err() || !is_awaited() {
            return;
        }
        std::thread::sleep(POLL_EVERY);
    }
}
