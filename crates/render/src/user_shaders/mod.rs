//! Users' material shaders: checks each version on the background thread, and keeps the last good one.
//!
//! A checked version is a [`Program`]. Its number is in a part's flags, so it selects pipelines as any flag does, and a
//! part goes on with its old program until the new one's pipelines are ready.

mod program;
mod signature;
mod values;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use steadyframe_core::Span;
use steadyframe_scene::{Asset, AssetId, MaterialShader, Shader, ShaderValue, WeakAsset, Writes};

pub use self::program::Program;
pub use self::signature::{MAX_TEXTURES, Signature};
pub use self::values::{MaterialValues, Resources, UserBinding, Values};
use crate::background::{Background, Pending};
use crate::variant::Flags;

/// Users' shaders get the game time within an hour, where a float's step is at most 0.24 ms. After a day it would be
/// 8 ms, and what they animate would judder.
pub const TIME_PERIOD: Span = Span::from_secs(3600);

/// A material with the wide layout and the lighting may take all the textures and samplers that a mobile GPU has.
const WIDE_TEXTURES: u32 = 16;

/// What is known of one shader.
struct Versions {
    asset: WeakAsset<Shader>,
    /// Of the scene's write that was last ordered, or 0 for the asset's own text.
    revision: u64,
    checking: Option<(Shader, Pending<Signature>)>,
    /// The newest that passed its check, and the one before, in case a driver refuses the newest.
    good: Vec<Arc<Program>>,
    error: Option<String>,
    /// The names in materials that the newest has no parameter for, and that have had their warning.
    unknown_names: BTreeSet<String>,
}

/// What a material with a shader can be drawn with now.
pub enum Choice {
    /// Its first check is under way.
    Waiting,
    /// It has no good version, so the material is drawn without it.
    Nothing,
    Program(Arc<Program>),
}

pub struct UserShaders {
    shaders: HashMap<AssetId, Versions>,
    /// By number, less one. A program stays until nothing else holds it.
    programs: Vec<Option<Arc<Program>>>,
    /// The textures that the GPU can bind beside those of a material with the wide layout.
    spare_textures: usize,
    background: Arc<Background>,
}

impl UserShaders {
    pub fn new(background: Arc<Background>, limits: &wgpu::Limits) -> Self {
        let most = limits.max_sampled_textures_per_shader_stage.min(limits.max_samplers_per_shader_stage);
        let spare_textures = most.saturating_sub(WIDE_TEXTURES) as usize;
        Self { shaders: HashMap::new(), programs: Vec::new(), spare_textures, background }
    }

    /// Orders a check of the shader's latest text, if that is new. Without `writes`, whichever text is known will do.
    pub fn choose(&mut self, given: &MaterialShader, part: Flags, writes: Option<&Writes>) -> Choice {
        let (asset, written) = (&given.shader, writes.and_then(|writes| writes.shader(given.shader.id())));
        let order = |shader: &Shader| {
            let sent = shader.clone();
            Some((shader.clone(), self.background.order(move |compiler| program::check(compiler, &sent))))
        };
        let versions = self.shaders.entry(asset.id()).or_insert_with(|| Versions {
            asset: asset.downgrade(),
            revision: 0,
            checking: if written.is_none() { order(asset) } else { None },
            good: Vec::new(),
            error: None,
            unknown_names: BTreeSet::new(),
        });
        let wanted = written.map(|written| (written.revision, &written.value)).or(writes.map(|_| (0, &**asset)));
        if let Some((revision, shader)) = wanted.filter(|&(revision, _)| revision != versions.revision) {
            (versions.revision, versions.checking) = (revision, order(shader));
        }
        match versions.good.last().cloned() {
            Some(program) if part.contains(Flags::WIDE) && program.signature.textures.len() > self.spare_textures => {
                if versions.error.is_none() {
                    let (name, spare) = (program.name(), self.spare_textures);
                    let error = format!(
                        "{name}: on a material with over five maps, this GPU can bind only {spare} of its textures"
                    );
                    tracing::error!("{error}; such materials are drawn without it");
                    versions.error = Some(error);
                }
                Choice::Nothing
            }
            Some(program) => {
                versions.warn_of_unknown_names(&program, given);
                Choice::Program(program)
            }
            None if versions.checking.is_some() => Choice::Waiting,
            None => Choice::Nothing,
        }
    }

    /// Takes the checks that are done, and returns the shaders for which [`UserShaders::choose`] now answers otherwise.
    /// `idle_group` makes a bind group for so many textures.
    pub fn poll(&mut self, mut idle_group: impl FnMut(usize) -> wgpu::BindGroup) -> Vec<AssetId> {
        self.shaders.retain(|_, versions| versions.asset.is_alive());
        let mut changed = Vec::new();
        for (&id, versions) in &mut self.shaders {
            while let Some(refused) = versions.good.pop_if(|newest| newest.failure().is_some()) {
                versions.fail(refused.failure().unwrap_or_default().into());
                changed.push(id);
            }
            let newest = versions.good.last().map(|newest| newest.number);
            // An older version that a new setting breaks would hold that setting up for as long as it is kept.
            versions.good.retain(|older| older.failure().is_none() || Some(older.number) == newest);
            let Some((shader, checked)) = versions.checking.take_if(|(_, checked)| checked.is_done()) else { continue };
            changed.push(id);
            let index = self.programs.iter().position(Option::is_none).unwrap_or(self.programs.len());
            match checked.wait().clone() {
                Err(error) => versions.fail(error),
                Ok(_) if index >= Flags::MAX_PROGRAMS => {
                    versions.fail(format!("{}: at most {} shaders can be in use", shader.name(), Flags::MAX_PROGRAMS));
                }
                Ok(signature) => {
                    let group = idle_group(signature.textures.len());
                    let program = Arc::new(Program::new(index as u16 + 1, signature, shader, group));
                    self.programs.resize(self.programs.len().max(index + 1), None);
                    self.programs[index] = Some(program.clone());
                    versions.good.drain(..versions.good.len().saturating_sub(1));
                    versions.good.push(program);
                    versions.unknown_names.clear();
                    versions.error = None;
                }
            }
        }
        changed
    }

    /// Frees the programs that nothing holds, and returns their numbers, which new ones may take.
    pub fn free_unused(&mut self) -> Vec<u16> {
        let unused = self.programs.iter_mut().filter_map(|slot| slot.take_if(|it| Arc::strong_count(it) == 1));
        unused.map(|program| program.number).collect()
    }

    pub fn programs(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.programs.iter().flatten()
    }

    pub fn is_checking(&self) -> bool {
        self.shaders.values().any(|versions| versions.checking.is_some())
    }

    pub fn error(&self, shader: &Asset<Shader>) -> Option<&str> {
        self.shaders.get(&shader.id())?.error.as_deref()
    }
}

impl Versions {
    fn fail(&mut self, error: String) {
        let outcome =
            if self.good.is_empty() { "materials are drawn without it" } else { "its last good version goes on" };
        tracing::error!("a shader is broken, and {outcome}: {error}");
        self.error = Some(error);
    }

    fn warn_of_unknown_names(&mut self, program: &Program, given: &MaterialShader) {
        for (name, value) in given.values() {
            let (kind, known) = match value {
                ShaderValue::Numbers(_) => ("value", &program.signature.values),
                ShaderValue::Texture(_) => ("texture", &program.signature.textures),
            };
            if !known.iter().any(|known| known == name) && self.unknown_names.insert(name.into()) {
                tracing::warn!("{} takes no {kind} {name:?}: its {kind}s are {known:?}", program.name());
            }
        }
    }
}
