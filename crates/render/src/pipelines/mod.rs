//! The renderer's pipelines, compiled ahead of need on the background thread.

mod cache;
mod compiler;
mod dump;
mod meshes;
mod warm_up;

use std::collections::{BTreeSet, VecDeque};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

pub use self::cache::default_folder as default_cache_folder;
pub(crate) use self::compiler::source;
pub use self::compiler::{Compiler, Source};
pub use self::meshes::{PICK_FORMAT, SHADOW_FORMAT};
pub use self::warm_up::{SharedGroups, WarmUp};
use rustc_hash::FxHashMap;

use crate::RenderError;
use crate::background::{Background, Pending};
use crate::user_shaders::Program;
use crate::variant::{Attachments, Flags, Style};

/// How a family of pipelines is made. Each pass keeps its own in a static.
pub enum Recipe {
    Render(fn(&mut Compiler, Key) -> Result<wgpu::RenderPipeline, String>),
    Compute(fn(&mut Compiler, Key) -> Result<wgpu::ComputePipeline, String>),
}

/// A recipe is known by its address.
impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Recipe {}

impl Hash for Recipe {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// One pipeline of a family.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    recipe: &'static Recipe,
    pub flags: Flags,
    pub attachments: Attachments,
}

impl Key {
    pub fn new(recipe: &'static Recipe, flags: Flags, attachments: Attachments) -> Self {
        Self { recipe, flags: flags | attachments.flags(), attachments }
    }

    /// For a recipe that draws nothing, or knows its formats itself.
    pub fn plain(recipe: &'static Recipe, flags: Flags) -> Self {
        Self::new(recipe, flags, Attachments::NONE)
    }
}

enum Pipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

#[derive(Clone, Copy, PartialEq)]
enum FirstDraw {
    Unplanned,
    Queued,
    Done,
}

struct Entry {
    pipeline: Pending<Pipeline>,
    first_draw: FirstDraw,
}

pub struct Pipelines {
    entries: FxHashMap<Key, Entry>,
    /// Surface pipelines that wait for their first draw, each with a material to draw.
    undrawn: VecDeque<(Key, wgpu::BindGroup)>,
    /// The flags of all parts that have been shown or preloaded.
    known_parts: BTreeSet<Flags>,
    /// Whether any part that has been requested is glass that bends light.
    pub has_bending_glass: bool,
    /// Users' shaders, by the number in a part's flags.
    programs: FxHashMap<u16, Weak<Program>>,
    failure: Option<String>,
    has_waited: bool,
    background: Arc<Background>,
}

impl Pipelines {
    pub fn new(background: Arc<Background>) -> Self {
        Self {
            entries: FxHashMap::default(),
            undrawn: VecDeque::new(),
            known_parts: BTreeSet::new(),
            has_bending_glass: false,
            programs: FxHashMap::default(),
            failure: None,
            has_waited: false,
            background,
        }
    }

    pub fn add_program(&mut self, program: &Arc<Program>) {
        self.programs.insert(program.number, Arc::downgrade(program));
    }

    /// Drops all that was made with a user's shader, so that another can take its number.
    pub fn forget_program(&mut self, number: u16) {
        self.programs.remove(&number);
        self.entries.retain(|key, _| key.flags.program() != number);
        self.undrawn.retain(|(key, _)| key.flags.program() != number);
        self.known_parts.retain(|flags| flags.program() != number);
    }

    /// The user's shader that a part with these flags has.
    pub fn program(&self, flags: Flags) -> Option<Arc<Program>> {
        flags.contains(Flags::USER_SHADER).then(|| self.programs.get(&flags.program())?.upgrade())?
    }

    /// Whether it is compiled. If not, it is on its way.
    pub fn request(&mut self, key: Key) -> bool {
        self.entry(key).pipeline.is_done()
    }

    /// Whether all that draws a part in `style` is ready. If not, it is on its way. A pipeline that shades is ready
    /// only after a first draw off screen, which needs the part's `material`. With no style, it only notes the part.
    pub fn request_part(&mut self, part: Flags, style: Option<Style>, material: Option<&wgpu::BindGroup>) -> bool {
        self.known_parts.extend(material.map(|_| part));
        self.has_bending_glass |= part.contains(Flags::BENDS);
        let Some(style) = style else { return true };
        let mut is_ready = Key::depths_in(part, style).filter(|&key| !self.request(key)).count() == 0;
        // The first such glass waits for the next setup, which has a texture for what is behind it.
        is_ready &= !part.contains(Flags::BENDS) || style.has_behind == style.refracts;
        for key in Key::surfaces(part, Style { has_behind: style.refracts, ..style }) {
            let entry = self.entry(key);
            is_ready &= entry.first_draw == FirstDraw::Done;
            if let Some(material) = material.filter(|_| entry.first_draw == FirstDraw::Unplanned) {
                entry.first_draw = FirstDraw::Queued;
                self.undrawn.push_back((key, material.clone()));
            }
        }
        is_ready && self.program(part).is_none_or(|program| program.failure().is_none())
    }

    /// Like [`Pipelines::request_part`], for every part that has been requested with its material, in any style.
    pub fn request_known_parts<'a>(&mut self, style: Style, material: impl Fn(Flags) -> &'a wgpu::BindGroup) -> bool {
        let mut is_ready = true;
        for part in self.known_parts.clone() {
            is_ready &= self.request_part(part, Some(style), Some(material(part)));
        }
        is_ready
    }

    /// Blocks until it is compiled.
    pub fn wait_for(&mut self, key: Key) {
        self.get(key);
    }

    /// Like [`Pipelines::wait_for`], for all that a frame draws a part with.
    pub fn wait_for_part(&mut self, part: Flags, style: Style) {
        Key::surfaces(part, style).chain(Key::depths_in(part, style)).for_each(|key| self.wait_for(key));
    }

    pub fn set(&mut self, pass: &mut wgpu::RenderPass<'_>, key: Key) {
        if let Some(Pipeline::Render(pipeline)) = self.get(key) {
            pass.set_pipeline(pipeline);
        }
    }

    pub fn set_compute(&mut self, pass: &mut wgpu::ComputePass<'_>, key: Key) {
        if let Some(Pipeline::Compute(pipeline)) = self.get(key) {
            pass.set_pipeline(pipeline);
        }
    }

    /// The layout of one of its bind groups.
    pub fn layout(&mut self, key: Key, group: u32) -> Option<wgpu::BindGroupLayout> {
        self.get(key).map(|pipeline| match pipeline {
            Pipeline::Render(pipeline) => pipeline.get_bind_group_layout(group),
            Pipeline::Compute(pipeline) => pipeline.get_bind_group_layout(group),
        })
    }

    /// Takes up to `most` compiled pipelines that have yet to be drawn with. The caller draws with them.
    pub fn take_undrawn(&mut self, most: usize) -> Vec<(Key, wgpu::RenderPipeline, wgpu::BindGroup)> {
        let mut taken = Vec::new();
        while taken.len() < most
            && let Some((key, material)) = self.undrawn.pop_front_if(|(key, _)| self.entries[key].pipeline.is_done())
        {
            if self.entries[&key].first_draw == FirstDraw::Queued
                && let Some(Pipeline::Render(pipeline)) = self.get(key)
            {
                taken.push((key, pipeline.clone(), material));
            }
        }
        taken
    }

    /// The compiles, allocations and first draws that are still to come.
    pub fn outstanding(&self) -> usize {
        self.background.unfinished() + self.undrawn.len()
    }

    /// Whether a caller has had to wait for the thread since the last call.
    pub fn take_has_waited(&mut self) -> bool {
        std::mem::take(&mut self.has_waited)
    }

    /// An error if the driver has refused one of the renderer's own pipelines.
    pub fn check(&self) -> Result<(), RenderError> {
        self.failure.clone().map_or(Ok(()), |message| Err(RenderError::Shader(message)))
    }

    fn entry(&mut self, key: Key) -> &mut Entry {
        let make = move |compiler: &mut Compiler| match key.recipe {
            Recipe::Render(make) => make(compiler, key).map(Pipeline::Render),
            Recipe::Compute(make) => make(compiler, key).map(Pipeline::Compute),
        };
        let program = self.program(key.flags);
        self.entries.entry(key).or_insert_with(|| Entry {
            pipeline: self.background.order(move |compiler| match program {
                Some(program) => program.compile(compiler, make),
                None => make(compiler),
            }),
            first_draw: FirstDraw::Unplanned,
        })
    }

    /// Frames ask only for what they know to be ready. Anything else is waited for, and noted.
    fn get(&mut self, key: Key) -> Option<&Pipeline> {
        let entry = self.entry(key);
        entry.first_draw = FirstDraw::Done;
        self.has_waited |= !entry.pipeline.is_done();
        self.entries[&key].pipeline.wait().as_ref().inspect_err(|&error| self.failure = Some(error.clone())).ok()
    }
}
