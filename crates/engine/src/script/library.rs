//! What all scripts share: one engine, one file watcher, and one compiled copy of each file.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use super::program::{Engine, Fault, Program};
use crate::background::Pool;
use crate::background::watch::{self, Watch, Watcher};

pub struct Library {
    pub engine: Engine,
    /// `None` if the system has none to give.
    watcher: OnceCell<Option<Watcher>>,
    files: RefCell<HashMap<PathBuf, Weak<RefCell<File>>>>,
    pool: Pool,
}

/// A script's file, as it was last saved.
pub struct File {
    /// The last version that compiled.
    pub program: Rc<Program>,
    /// Why a later one did not.
    pub refusal: Option<Fault>,
    /// Counts the saves.
    pub version: u64,
    /// The last fault that was logged since the save, so that one in 200 entities is one line.
    pub logged: Option<Fault>,
    text: watch::Reading,
    watch: Option<Watch>,
}

impl Library {
    pub fn new(pool: Pool) -> Self {
        Self { engine: Engine::new(), watcher: OnceCell::new(), files: RefCell::default(), pool }
    }

    /// The file is read and compiled unless a script runs it already.
    pub fn open(&self, path: &Path) -> Result<Rc<RefCell<File>>, Fault> {
        let (path, mut files) = (std::path::absolute(path).map_err(Fault::whole)?, self.files.borrow_mut());
        if let Some(file) = files.get(&path).and_then(Weak::upgrade) {
            return Ok(file);
        }
        // First, so that no save after the reading is missed.
        let watch = self.watch(&path);
        let text = watch::read(&path).map_err(Fault::whole)?;
        let program = Rc::new(Program::compile(&self.engine, &text)?);
        let file =
            Rc::new(RefCell::new(File { program, refusal: None, version: 0, logged: None, text: Ok(text), watch }));
        files.retain(|_, file| file.strong_count() > 0);
        files.insert(path, Rc::downgrade(&file));
        Ok(file)
    }

    /// Compiles the file again if it has been saved with another text, and says whether it had.
    pub fn refresh(&self, file: &mut File) -> bool {
        let saved = file.watch.as_mut().and_then(|watch| watch.saved(&self.pool));
        let Some(text) = saved.filter(|text| *text != file.text) else { return false };
        match text.as_ref().map_err(Fault::whole).and_then(|text| Program::compile(&self.engine, text)) {
            Ok(program) => (file.program, file.refusal) = (Rc::new(program), None),
            Err(fault) => file.refusal = Some(fault),
        }
        (file.text, file.version, file.logged) = (text, file.version + 1, None);
        true
    }

    fn watch(&self, path: &Path) -> Option<Watch> {
        let warn = |error: &notify::Error| tracing::warn!("saves of {} will not be noticed: {error}", path.display());
        // A file that is not there is the reading's to report.
        let real = path.canonicalize().ok()?;
        let watcher = self.watcher.get_or_init(|| Watcher::new().inspect_err(warn).ok()).as_ref()?;
        watcher.watch(path, real).inspect_err(warn).ok()
    }
}
