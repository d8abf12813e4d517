//! Reflection: reads the parameters of a user's `surface` and `vertex`, and writes the WGSL that calls them.

use std::fmt::Write;

use wgpu::naga::{self, ImageClass, ImageDimension, ScalarKind, Statement, TypeInner};

use crate::pipelines::{Source, source};

/// With the last frame's beside them they take 1 KiB, which every write copies.
pub const MAX_VALUES: usize = 32;
/// With glTF's five maps and the lighting's, they fit the 16 that every GPU can bind.
pub const MAX_TEXTURES: usize = 4;

const PRELUDE: Source<'_> = source!("user.wgsl");

/// What a shader's functions take. The default is a shader with neither, which changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// The names of the parameters that take numbers, and of those that take a texture.
    pub values: Vec<String>,
    pub textures: Vec<String>,
    /// Whether it can `discard`, so that shadows and picks have to run it.
    pub discards: bool,
    /// The arguments of each call after the first, in WGSL.
    surface: Option<String>,
    vertex: Option<String>,
}

/// A user's text as [`Signature::read`] wants it composed.
pub fn with_prelude(text: &str) -> String {
    format!("{text}\n{}", PRELUDE.text)
}

impl Signature {
    /// An error gives the file and the line.
    pub fn read(module: &naga::Module, source: Source<'_>) -> Result<Self, String> {
        let discards = module.functions.iter().any(|(_, function)| has_discard(&function.body));
        let mut signature = Self { discards, ..Self::default() };
        signature.surface = signature.read_function(module, source, ["surface", "Fragment", "Surface"], "false")?;
        signature.vertex = signature.read_function(module, source, ["vertex", "Vertex", "Vertex"], "is_previous")?;
        if signature.surface.is_none() && signature.vertex.is_none() {
            return Err(format!(
                "{}: it has neither `fn surface(in: Fragment) -> Surface` nor `fn vertex(in: Vertex) -> Vertex`. \
                 These take no @fragment or @vertex",
                source.path
            ));
        }
        let mut globals = module.global_variables.iter().filter(|(_, global)| global.binding.is_some());
        let is_own = |name: &str| !name.starts_with("steadyframe_") && !name.contains("X_naga_oil_mod_X");
        match globals.find_map(|(_, global)| global.name.as_deref().filter(|name| is_own(name))) {
            Some(name) => Err(format!(
                "{}: `{name}` has a binding of its own. Make it a parameter of the function",
                place_of(source, &["var", name])
            )),
            None => Ok(signature),
        }
    }

    fn read_function(
        &mut self,
        module: &naga::Module,
        source: Source<'_>,
        [name, takes, gives]: [&str; 3],
        is_previous: &str,
    ) -> Result<Option<String>, String> {
        let found = module.functions.iter().find(|(_, function)| function.name.as_deref() == Some(name));
        let Some((_, function)) = found else { return Ok(None) };
        let fault = |what: String| format!("{}: {what}", place_of(source, &["fn", name]));
        // naga_oil appends the module to an imported name.
        let is_named = |ty: Option<naga::Handle<naga::Type>>, wanted: &str| {
            ty.and_then(|ty| module.types[ty].name.as_deref()?.split("X_naga_oil_mod_X").next()) == Some(wanted)
        };
        if !is_named(function.arguments.first().map(|first| first.ty), takes)
            || !is_named(function.result.as_ref().map(|result| result.ty), gives)
        {
            return Err(fault(format!("`{name}` has to take a `{takes}` first, and return a `{gives}`")));
        }
        let (mut arguments, mut last_texture) = (String::new(), None);
        for parameter in &function.arguments[1..] {
            let parameter_name = parameter.name.as_deref().unwrap_or_default();
            let ty = &module.types[parameter.ty].inner;
            let argument = match (ty, conversion(ty), last_texture) {
                (_, Some((convert, components)), _) => {
                    let index = index_of(&mut self.values, parameter_name);
                    format!("{convert}(steadyframe_value({index}u, {is_previous}).{components})")
                }
                _ if is_color_texture(ty) => {
                    format!(
                        "steadyframe_texture_{}_view",
                        last_texture.insert(index_of(&mut self.textures, parameter_name))
                    )
                }
                (TypeInner::Sampler { comparison: false }, _, Some(index)) => {
                    format!("steadyframe_texture_{index}_sampler")
                }
                _ => {
                    return Err(fault(format!(
                        "the parameter `{parameter_name}` has to be a number, a bool, a vector, a texture_2d<f32>, or \
                         a sampler after its texture"
                    )));
                }
            };
            arguments += &format!(", {argument}");
        }
        if self.values.len() > MAX_VALUES || self.textures.len() > MAX_TEXTURES {
            return Err(fault(format!("a shader takes at most {MAX_VALUES} values and {MAX_TEXTURES} textures")));
        }
        Ok(Some(arguments))
    }

    /// The module `steadyframe::user`, for the text that this was read from.
    pub fn module(&self, text: &str) -> String {
        let mut module = with_prelude(text);
        let call = |name, arguments: &Option<String>| arguments.as_ref().map(|more| format!("{name}(in{more})"));
        let surface = call("surface", &self.surface).unwrap_or("in.surface".into());
        let vertex = call("vertex", &self.vertex).unwrap_or("in".into());
        // Writing to a string cannot fail.
        _ = writeln!(module, "fn steadyframe_surface(in: Fragment) -> Surface {{ return {surface}; }}");
        _ = writeln!(module, "fn steadyframe_vertex(in: Vertex, is_previous: bool) -> Vertex {{ return {vertex}; }}");
        for index in 0..self.textures.len() {
            let (view, sampler) = (2 + 2 * index, 3 + 2 * index);
            _ = writeln!(module, "@group(3) @binding({view}) var steadyframe_texture_{index}_view: texture_2d<f32>;");
            _ = writeln!(module, "@group(3) @binding({sampler}) var steadyframe_texture_{index}_sampler: sampler;");
        }
        module
    }
}

fn index_of(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    })
}

/// The constructor and the swizzle that make this type from a `vec4f`.
fn conversion(ty: &TypeInner) -> Option<(String, &'static str)> {
    let (size, scalar) = ty.vector_size_and_scalar()?;
    let name = match (scalar.kind, scalar.width) {
        (ScalarKind::Float, 4) => "f32",
        (ScalarKind::Sint, 4) => "i32",
        (ScalarKind::Uint, 4) => "u32",
        (ScalarKind::Bool, _) => "bool",
        _ => return None,
    };
    Some(size.map_or((name.into(), "x"), |size| (format!("vec{}<{name}>", size as u8), &"xyzw"[..size as usize])))
}

fn is_color_texture(ty: &TypeInner) -> bool {
    let class = ImageClass::Sampled { kind: ScalarKind::Float, multi: false };
    *ty == TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class }
}

fn has_discard(block: &naga::Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Kill => true,
        Statement::Block(block) => has_discard(block),
        Statement::If { accept, reject, .. } => has_discard(accept) || has_discard(reject),
        Statement::Switch { cases, .. } => cases.iter().any(|case| has_discard(&case.body)),
        Statement::Loop { body, continuing, .. } => has_discard(body) || has_discard(continuing),
        _ => false,
    })
}

/// `file:line` of the first line that has these words, in this order.
pub fn place_of(source: Source<'_>, words: &[&str]) -> String {
    let has_words = |line: &str| {
        let code = line.split("//").next().unwrap_or_default();
        let mut found = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.iter().all(|word| found.any(|found| found == *word))
    };
    format!("{}:{}", source.path, source.text.lines().position(has_words).unwrap_or(0) + 1)
}
