//! Notices that a file was saved, through the system's notifications. The reading is done off the loop's thread.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Pool;

/// The debounce: a file is read once it has been left alone for so long, and so not half-written. Longer, and a save is
/// felt to lag.
const QUIET: Duration = Duration::from_millis(100);
/// Some 25,000 lines. A larger file is neither a script nor a shader, and compiling it would stop the loop for a long time.
const MAX_BYTES: u64 = 1 << 20;

/// The file's text, or why there is none.
pub type Reading = Result<String, String>;

pub fn read(path: &Path) -> Reading {
    let text = std::fs::metadata(path).and_then(|metadata| match metadata.len() {
        _ if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        bytes if bytes > MAX_BYTES => {
            Err(io::Error::other(format!("it has {bytes} bytes, and the limit is {MAX_BYTES}")))
        }
        _ => std::fs::read_to_string(path),
    });
    let text = text.map_err(|error| format!("the file cannot be read: {error}"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// When a file was last changed, until it is read.
type Change = Mutex<Option<Instant>>;
/// Each path that notifications may give for a watched file.
type Names = Mutex<Vec<(PathBuf, Weak<Change>)>>;

// Neither kind of value can be left half-changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Watches any number of files, on one thread.
pub struct Watcher {
    system: RefCell<RecommendedWatcher>,
    names: Arc<Names>,
}

pub struct Watch {
    path: PathBuf,
    change: Arc<Change>,
    reading: Option<Receiver<Reading>>,
}

impl Watcher {
    pub fn new() -> notify::Result<Self> {
        let names = Arc::<Names>::default();
        let watched = names.clone();
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Reading a file is an event too.
            let Some(event) = event.ok().filter(|event| !event.kind.is_access()) else { return };
            let names = lock(&watched);
            let changed = names.iter().filter(|(name, _)| event.need_rescan() || event.paths.contains(name));
            changed.filter_map(|(_, change)| change.upgrade()).for_each(|change| *lock(&change) = Some(Instant::now()));
        })?;
        Ok(Self { system: RefCell::new(system), names })
    }

    /// `real` is `path` with its links resolved. A save may replace either the link or what it leads to.
    pub fn watch(&self, path: &Path, real: PathBuf) -> notify::Result<Watch> {
        let change = Arc::<Change>::default();
        let link = path
            .parent()
            .zip(path.file_name())
            .map(|(folder, name)| Ok::<_, io::Error>(folder.canonicalize()?.join(name)));
        for name in link.transpose()?.filter(|link| *link != real).into_iter().chain([real]) {
            // The folder, since many editors save by putting a new file in the place of the old.
            self.system.borrow_mut().watch(name.parent().unwrap_or(&name), RecursiveMode::NonRecursive)?;
            let mut names = lock(&self.names);
            names.retain(|(_, change)| change.strong_count() > 0);
            names.push((name, Arc::downgrade(&change)));
        }
        Ok(Watch { path: path.to_owned(), change, reading: None })
    }
}

impl Watch {
    /// What the file holds, once after each save.
    pub fn saved(&mut self, pool: &Pool) -> Option<Reading> {
        if lock(&self.change).take_if(|at| at.elapsed() >= QUIET).is_some() {
            let ((reply, reading), path) = (mpsc::channel(), self.path.clone());
            pool.spawn(MAX_BYTES, move || drop(reply.send(read(&path))));
            self.reading = Some(reading);
        }
        let text = self.reading.as_ref()?.try_recv().ok()?;
        self.reading = None;
        Some(text)
    }
}
