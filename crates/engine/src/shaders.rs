//! Materials' shaders that are read again when they are saved.

use std::path::Path;

use steadyframe_core::FrameTime;
use steadyframe_scene::{Asset, AssetFile, Shader, ShaderFileError, WeakAsset};

use crate::background::watch::{Watch, Watcher};
use crate::{App, Extension, Result};

/// The shaders' files that are watched.
#[derive(Default)]
pub(crate) struct ShaderFiles {
    watcher: Option<Watcher>,
    files: Vec<File>,
    has_extension: bool,
}

struct File {
    shader: WeakAsset<Shader>,
    watch: Watch,
}

impl App {
    /// Reads a material's shader, and reads it again whenever the file is saved, for as long as anything holds it.
    ///
    /// Only a file that cannot be read now is an error. WGSL that is wrong is logged with its line, and the last good
    /// version goes on.
    pub fn load_shader(&mut self, file: impl Into<AssetFile>) -> Result<Asset<Shader>, ShaderFileError> {
        let file = file.into();
        // First, so that no save after the reading is missed.
        let watch = file.path().map(|path| self.background.shaders.watch(&path));
        let shader = Asset::new(Shader::load(&file)?);
        match watch {
            Some(Ok(watch)) => self.background.shaders.files.push(File { shader: shader.downgrade(), watch }),
            Some(Err(error)) => tracing::warn!("saves of {} will not be noticed: {error}", file.name().display()),
            None => {}
        }
        if !std::mem::replace(&mut self.background.shaders.has_extension, true) {
            self.add_extension(Reload);
        }
        Ok(shader)
    }
}

impl ShaderFiles {
    fn watch(&mut self, path: &Path) -> notify::Result<Watch> {
        let watcher = match self.watcher.take() {
            Some(watcher) => watcher,
            None => Watcher::new()?,
        };
        self.watcher.insert(watcher).watch(&std::path::absolute(path)?, path.canonicalize()?)
    }
}

struct Reload;

impl Extension for Reload {
    fn prepare(&mut self, app: &mut App, _: FrameTime) -> Result {
        app.background.shaders.files.retain_mut(|File { shader, watch }| {
            let Some(shader) = shader.upgrade() else { return false };
            match watch.saved(&app.background.pool) {
                Some(Ok(text)) => {
                    tracing::info!("{} was read again", shader.name());
                    app.scene.write_shader(&shader, Shader::new(shader.name(), &text));
                }
                Some(Err(error)) => tracing::error!("{}: {error}; its last version goes on", shader.name()),
                None => {}
            }
            true
        });
        Ok(())
    }
}
