//! One version of a user's shader that has passed its check.

use std::sync::OnceLock;

use steadyframe_scene::Shader;

use super::signature::{Signature, place_of, with_prelude};
use crate::pipelines::{Compiler, Source, source};
use crate::variant::Flags;

pub struct Program {
    /// No two living programs of a renderer share it. It is in the flags of each part that uses this one.
    pub number: u16,
    pub signature: Signature,
    shader: Shader,
    /// Fits its layout, and holds nothing of any material. It is for first draws.
    pub idle_group: wgpu::BindGroup,
    /// Why one of its pipelines was refused. The check cannot try every variant.
    failure: OnceLock<String>,
}

/// Composes the shader into a lit material, and gives its parameters. An error gives the user's file and line.
pub fn check(compiler: &mut Compiler, shader: &Shader) -> Result<Signature, String> {
    let source = Source { path: shader.name(), text: shader.wgsl() };
    let flags = Flags::HAS_NORMALS | Flags::LIT | Flags::USER_SHADER | Flags::USER_NORMALS | Flags::MOTION;
    let alone = compiler.compose(Source { text: &with_prelude(source.text), ..source }, flags)?;
    let signature = Signature::read(&alone, source)?;
    let text = signature.module(source.text);
    compiler.set_user_module(Source { text: &text, ..source })?;
    // What is left to find is what a stage forbids, which naga reports at our entry point.
    compiler.module(source!("surface.wgsl"), flags).map_err(|error| {
        match error.contains("forbidden at this stage") {
            true => format!(
                "{}: `vertex` cannot discard, take a derivative or call textureSample. Use textureSampleLevel",
                place_of(source, &["fn", "vertex"])
            ),
            false => format!("{}: {error}", source.path),
        }
    })?;
    Ok(signature)
}

impl Program {
    pub fn new(number: u16, signature: Signature, shader: Shader, idle_group: wgpu::BindGroup) -> Self {
        Self { number, signature, shader, idle_group, failure: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        self.shader.name()
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// Runs `make` with this program as the module `steadyframe::user`. If that fails, it notes why and runs it again
    /// with a shader that changes nothing, so that a frame which already counts on the pipeline can be drawn.
    pub fn compile<T>(
        &self,
        compiler: &mut Compiler,
        make: impl Fn(&mut Compiler) -> Result<T, String>,
    ) -> Result<T, String> {
        compiler.user_signature = self.signature.clone();
        let mut make_with = |text: &str| {
            compiler.set_user_module(Source { path: self.name(), text })?;
            make(compiler)
        };
        make_with(&self.signature.module(self.shader.wgsl())).or_else(|error| {
            self.failure.get_or_init(|| format!("{}: {error}", self.name()));
            make_with(&Signature::default().module(""))
        })
    }
}
