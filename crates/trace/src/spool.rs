//! Takes whole rows to a file on a thread of its own, so that the frame loop does not wait for the disk.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::OutputFile;
use crate::output::unless_reader_left;

/// The thread rests this long after a write. It is about a frame: longer, and a killed process loses more rows;
/// shorter, and a simulated run pays for a wake-up at every row.
const REST: Duration = Duration::from_millis(10);
/// The bytes that may wait for the disk before the caller waits too: half an hour of frames at 120 Hz, so only a
/// simulation gets there. Higher costs memory.
const BACKLOG: usize = 64 << 20;

/// When the rows take the place of the file that was there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Commit {
    /// A run cannot be repeated, so its rows are kept even if it is killed.
    AtFirstRow,
    AtClose,
}

pub struct Spool {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    rows: Vec<u8>,
    closing: bool,
    /// It was dropped, and not closed.
    abandoned: bool,
    failure: Option<io::Error>,
}

impl State {
    fn outcome(&self) -> io::Result<()> {
        self.failure.as_ref().map_or(Ok(()), |error| Err(io::Error::new(error.kind(), error.to_string())))
    }
}

impl Shared {
    fn once(&self, ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        self.changed.wait_while(state, |state| !ready(state)).unwrap_or_else(PoisonError::into_inner)
    }

    fn drain_into(&self, mut output: OutputFile, commit: Commit) -> io::Result<()> {
        let mut length = output.file().metadata().map_or(0, |metadata| metadata.len());
        let mut rows = Vec::new();
        loop {
            let mut state = self.once(|state| state.closing || !state.rows.is_empty());
            std::mem::swap(&mut rows, &mut state.rows);
            let (closing, abandoned) = (state.closing, state.abandoned);
            drop(state);
            self.changed.notify_all();
            let mut file = output.file();
            if let Err(error) = unless_reader_left(file.write_all(&rows)) {
                // A full disk takes a part of the rows. A pipe or a device has no length to go back to.
                let taken = file.metadata().map_or(0, |metadata| metadata.len().saturating_sub(length));
                let whole = rows.iter().take(taken as usize).rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
                let _ = file.set_len(length + whole as u64);
                if commit == Commit::AtFirstRow && !output.replaces() {
                    output.commit()?;
                }
                return Err(error);
            }
            if commit == Commit::AtFirstRow && !rows.is_empty() {
                output.commit()?;
            }
            if closing {
                // A run that ended before its first row has nothing to put in the place of an old trace.
                let is_for_nothing = commit == Commit::AtFirstRow && output.replaces();
                return if abandoned || is_for_nothing { Ok(()) } else { output.finish() };
            }
            length += rows.len() as u64;
            rows.clear();
            std::thread::park_timeout(REST);
        }
    }
}

impl Spool {
    /// Writes `head` at once, so that a file that takes nothing is found out before the run.
    pub fn start(output: OutputFile, head: &[u8], commit: Commit) -> io::Result<Self> {
        unless_reader_left(output.file().write_all(head))?;
        let shared = Arc::new(Shared::default());
        let theirs = Arc::clone(&shared);
        let thread = std::thread::Builder::new().name("steadyframe-trace".into()).spawn(move || {
            let failure = theirs.drain_into(output, commit).err();
            theirs.once(|_| true).failure = failure;
            theirs.changed.notify_all();
        })?;
        Ok(Self { shared, thread: Some(thread) })
    }

    /// Queues a row, or gives the error that an earlier one met.
    pub fn push(&self, row: &[u8]) -> io::Result<()> {
        let mut state = self.shared.once(|state| state.rows.len() < BACKLOG || state.failure.is_some());
        state.outcome()?;
        let first = state.rows.is_empty();
        state.rows.extend_from_slice(row);
        drop(state);
        if first {
            self.shared.changed.notify_all();
        }
        Ok(())
    }

    /// Waits until every row is in the file.
    pub fn close(&mut self) -> io::Result<()> {
        self.shared.once(|_| true).closing = true;
        self.shared.changed.notify_all();
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            thread.join().map_err(|_| io::Error::other("the thread that writes it panicked"))?;
        }
        self.shared.once(|_| true).outcome()
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.shared.once(|_| true).abandoned = true;
        // Whoever wants to hear of an error closes first.
        let _ = self.close();
    }
}
