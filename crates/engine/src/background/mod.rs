//! Work beside the frame: jobs on the loop's thread, and a small thread pool for files.

mod priority;
#[cfg(feature = "reload")]
pub mod watch;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use steadyframe_core::Jobs;
use steadyframe_render::Renderer;

/// The pool's queues, by the size of a task's files, so that a small load never waits for a large one. Each thread holds
/// a decoded file in memory, and the loads share a few more threads for their images.
const LANES: [Lane; 3] = [
    Lane { most_bytes: 1 << 20, threads: 2 },
    Lane { most_bytes: 32 << 20, threads: 2 },
    Lane { most_bytes: u64::MAX, threads: 1 },
];

struct Lane {
    most_bytes: u64,
    threads: usize,
}

#[derive(Default)]
pub(crate) struct Background {
    pub jobs: Jobs<Renderer>,
    pub pool: Pool,
    /// What scripts share, for as long as there are any.
    #[cfg(feature = "scripts")]
    pub scripts: std::rc::Weak<crate::script::Library>,
    #[cfg(feature = "reload")]
    pub shaders: crate::shaders::ShaderFiles,
}

type Task = Box<dyn FnOnce() + Send>;

/// A few threads at a lower priority than the loop's. They start with their first task, and end with the last clone.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<[OnceLock<Sender<Task>>; LANES.len()]>);

impl Pool {
    /// Queues a task that reads about so many bytes. One that panics, or finds no thread, is dropped.
    pub fn spawn(&self, bytes: u64, task: impl FnOnce() + Send + 'static) {
        if let Some((lane, queue)) = LANES.iter().zip(&*self.0).find(|(lane, _)| bytes <= lane.most_bytes) {
            queue.get_or_init(|| start(lane.threads)).send(Box::new(task)).ok();
        }
    }

    /// Gives a thread that a task has started the pool's priority. On Linux it has inherited that.
    pub fn set_up_helper() {
        if !cfg!(any(target_os = "linux", target_os = "android")) {
            priority::lower();
        }
    }

    /// Whether a task of this size goes to the quickest queue.
    pub fn is_small(bytes: u64) -> bool {
        bytes <= LANES[0].most_bytes
    }
}

fn start(threads: usize) -> Sender<Task> {
    let (sender, tasks) = mpsc::channel();
    let tasks = Arc::new(Mutex::new(tasks));
    for tasks in std::iter::repeat_n(tasks, threads) {
        if let Err(error) = std::thread::Builder::new().name("load".into()).spawn(move || work(&tasks)) {
            tracing::warn!("a thread for loading could not be started: {error}");
        }
    }
    sender
}

fn work(tasks: &Mutex<Receiver<Task>>) {
    priority::lower();
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    // A panic has been printed, and whoever waits for the task sees its channel close.
    std::iter::from_fn(next).for_each(|task| drop(catch_unwind(AssertUnwindSafe(task))));
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::RwLock;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_small_task_passes_any_number_of_larger_ones_on_a_few_threads() {
        let (pool, gate, (done, ended)) = (Pool::default(), Arc::new(RwLock::new(())), mpsc::channel());
        let closed = gate.write().unwrap();
        for bytes in [2 << 20, 1 << 30].repeat(50) {
            let (gate, done) = (gate.clone(), done.clone());
            pool.spawn(bytes, move || {
                drop(gate.read());
                done.send((bytes, std::thread::current().id())).unwrap();
            });
        }
        (0..LANES[0].threads).for_each(|_| pool.spawn(0, || panic!("a decoder has a bug")));
        pool.spawn(1000, move || done.send((1000, std::thread::current().id())).unwrap());
        assert_eq!(ended.recv_timeout(Duration::from_secs(60)).unwrap().0, 1000);
        drop(closed);
        let threads: Vec<_> = ended.iter().map(|(_, thread)| thread).collect();
        assert_eq!(threads.len(), 100);
        assert!(threads.iter().collect::<HashSet<_>>().len() <= 3);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_task_yields_to_the_thread_that_queued_it() {
        // The nice value and the policy are the 17th and the 39th field after the name.
        let scheduling = || -> [i32; 2] {
            let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
            let fields: Vec<_> = stat.rsplit_once(") ").unwrap().1.split(' ').collect();
            [16, 38].map(|field| fields[field].parse().unwrap())
        };
        let ((tell, told), before) = (mpsc::channel(), scheduling());
        Pool::default().spawn(0, move || tell.send(scheduling()).unwrap());
        let [nice, policy] = told.recv().unwrap();
        assert!(nice >= (before[0] + 1).min(19) && policy == libc::SCHED_BATCH, "{nice} after {}", before[0]);
        assert_eq!(scheduling(), before);
    }
}
