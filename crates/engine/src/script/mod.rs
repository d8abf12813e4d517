//! Rhai scripts that move an entity, and are read again when they are saved.

mod api;
mod library;
mod program;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rhai::{Dynamic, Map};
use steadyframe_core::FrameTime;
use steadyframe_scene::Entity;

use self::library::File;
pub(crate) use self::library::Library;
use self::program::{Fault, Program};
use crate::{App, Extension, Result, Subscription};

/// Why a script does not run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ScriptError {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1, unless the fault is the whole file's.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

/// Follows a script. Dropping it lets the script run on.
#[derive(Clone, Debug)]
pub struct Script {
    subscription: Subscription,
    error: Rc<RefCell<Option<ScriptError>>>,
}

impl Script {
    /// What is wrong with the file as it was last saved. It is logged too, once.
    pub fn error(&self) -> Option<ScriptError> {
        self.error.borrow().clone()
    }

    /// Ends the script for good. Despawning its entity does so too.
    pub fn cancel(&self) {
        self.subscription.cancel();
    }
}

impl App {
    /// Runs the `update` function of a Rhai file in each frame, with `entity` as `this`.
    ///
    /// ```rhai
    /// fn update(time) {
    ///     this.position.y = 0.1 * sin(time.seconds);
    ///     this.rotation = rotation_y(time.seconds);
    /// }
    /// ```
    ///
    /// A file that cannot be read or compiled now is an error. Later, a script that fails or does not end is stopped
    /// until it is saved again, and the frame goes on.
    pub fn add_script(&mut self, path: impl AsRef<Path>, entity: Entity) -> Result<Script, ScriptError> {
        let library = self.background.scripts.upgrade();
        let library = library.unwrap_or_else(|| Rc::new(Library::new(self.background.pool.clone())));
        self.background.scripts = Rc::downgrade(&library);
        let path = path.as_ref().to_owned();
        let file = library.open(&path).map_err(|fault| fault.of(&path))?;
        let script = Script { subscription: Subscription::default(), error: Rc::default() };
        let (program, this) = (file.borrow().program.clone(), Map::new().into());
        let runner = Runner {
            path,
            entity,
            file,
            version: 0,
            program,
            stage: Stage::New,
            this,
            script: script.clone(),
            library,
        };
        self.subscribe(script.subscription.clone(), runner);
        Ok(script)
    }
}

/// One script on one entity.
struct Runner {
    path: PathBuf,
    entity: Entity,
    file: Rc<RefCell<File>>,
    /// The save that it last heard of.
    version: u64,
    program: Rc<Program>,
    stage: Stage,
    /// A map with the entity's transform, and whatever the script keeps there.
    this: Dynamic,
    script: Script,
    library: Rc<Library>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// `start` has yet to run for this version of the file.
    New,
    Running,
    Stopped,
}

impl Runner {
    /// A version that does not compile leaves the one before it running.
    fn reload(&mut self) -> Result<(), Fault> {
        let file = &mut *self.file.borrow_mut();
        if self.library.refresh(file) && file.refusal.is_none() {
            tracing::info!("{} was read again", self.path.display());
        }
        if std::mem::replace(&mut self.version, file.version) == file.version {
            return Ok(());
        }
        if !Rc::ptr_eq(&self.program, &file.program) {
            (self.program, self.stage) = (file.program.clone(), Stage::New);
        }
        self.script.error.take();
        file.refusal.clone().map_or(Ok(()), Err)
    }

    /// The entity moves only if all of it succeeds.
    fn run(&mut self, app: &mut App, time: FrameTime) -> Result<(), Fault> {
        let Self { program, library, this, entity, stage: stage @ (Stage::New | Stage::Running), .. } = self else {
            return Ok(());
        };
        api::write_transform(this, app.scene.transform(*entity).unwrap_or_default());
        if std::mem::replace(stage, Stage::Running) == Stage::New && program.has_start {
            program.call(&library.engine, this, "start", Vec::new())?;
        }
        let input = program.wants_input.then(|| api::input(&app.input));
        program.call(&library.engine, this, "update", [api::time(time)].into_iter().chain(input).collect())?;
        app.scene.set_transform(*entity, api::read_transform(this).map_err(Fault::whole)?).map_err(Fault::whole)
    }

    fn report(&self, fault: Fault, outcome: &str) {
        let is_news = self.file.borrow_mut().logged.replace(fault.clone()).as_ref() != Some(&fault);
        let error = fault.of(&self.path);
        if is_news {
            tracing::error!("{error}; {outcome}");
        }
        self.script.error.replace(Some(error));
    }
}

impl Extension for Runner {
    fn update(&mut self, app: &mut App, time: FrameTime) -> Result {
        if !app.scene.contains(self.entity) {
            self.script.cancel();
            return Ok(());
        }
        if let Err(fault) = self.reload() {
            self.report(fault, "this version of the script is not used");
        }
        if let Err(fault) = self.run(app, time) {
            self.stage = Stage::Stopped;
            self.report(fault, "the script is stopped until it is saved again");
        }
        Ok(())
    }
}
