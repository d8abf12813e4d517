//! Adds outputs to a user's fragment shader: its depth as a colour, which is how a tiled GPU resolves it, and a motion
//! vector that turns TAA off. It also sRGB-encodes any shader's colour, for an attachment that does not do so itself.
//!
//! The entry point becomes a plain function, and a new one calls it. In WGSL the new one would be:
//!
//! ```wgsl
//! @fragment fn fragment(ARGUMENTS, @builtin(position) position: vec4f) -> Output {
//!     return Output(users_fragment(ARGUMENTS), vec4f(NO_HISTORY, NO_HISTORY, 0.0, 1.0), position.z * DEPTH_SCALE);
//! }
//! ```

use wgpu::naga::{
    BinaryOperator, Binding, BuiltIn, Expression, Function, FunctionArgument, FunctionResult, Handle, Literal, Module,
    Scalar, Span, Statement, StructMember, Type, TypeInner, UniqueArena, VectorSize,
};

use crate::variant::DEPTH_SCALE;

/// No output is larger than this, or needs a wider alignment.
const MEMBER_BYTES: u32 = 16;

/// A motion, in pixels, that leads off any picture, so TAA finds no history. It is near the largest half float, so that
/// it still does when MSAA has averaged it with 15 other samples. `picture.wgsl` hides it from effects.
const NO_HISTORY: f32 = 65_000.0;

/// The location of each output that is to be added.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Extra {
    pub no_history: Option<u32>,
    pub depth: Option<u32>,
    /// Whether the colour goes through the function of `encode.wgsl`.
    pub encodes: bool,
}

/// An input or output of an entry point.
#[derive(Clone)]
struct Value {
    expression: Handle<Expression>,
    ty: Handle<Type>,
    binding: Binding,
}

/// A module without that entry point is left for wgpu to refuse.
pub fn add(module: &mut Module, entry_point: &str, extra: Extra) {
    if extra == Extra::default() {
        return;
    }
    let Module { types, functions, entry_points, .. } = module;
    let Some(entry) = entry_points.iter_mut().find(|entry| entry.name == entry_point) else { return };
    let mut inner = std::mem::take(&mut entry.function);
    let outer = &mut entry.function;
    (outer.name, outer.arguments) = (inner.name.replace("users_fragment".into()), inner.arguments.clone());
    inner.arguments.iter_mut().for_each(|argument| argument.binding = None);
    let result = inner.result.as_mut().map(|result| (result.ty, result.binding.take()));
    let function = functions.append(inner, Span::UNDEFINED);

    let (mut arguments, mut inputs) = (Vec::new(), Vec::new());
    for (index, FunctionArgument { ty, binding, .. }) in (0..).zip(outer.arguments.clone()) {
        let argument = outer.expressions.append(Expression::FunctionArgument(index), Span::UNDEFINED);
        arguments.push(argument);
        inputs.extend(values(outer, types, argument, ty, binding));
    }
    let returned = result.as_ref().map(|_| outer.expressions.append(Expression::CallResult(function), Span::UNDEFINED));
    outer.body.push(Statement::Call { function, arguments, result: returned }, Span::UNDEFINED);
    let mut outputs = returned
        .zip(result)
        .map_or(Vec::new(), |(returned, (ty, binding))| values(outer, types, returned, ty, binding));
    if outputs.is_empty() && extra.encodes {
        return;
    }
    // No other colour output reaches an attachment, and one might have a new location.
    if extra.no_history.or(extra.depth).is_some() {
        outputs.retain(|output| !matches!(output.binding, Binding::Location { location: 1.., .. }));
    }

    let encoder = functions.iter().find(|(_, function)| function.name.as_deref() == Some("steadyframe_encoded"));
    let color = outputs.iter_mut().find(|output| matches!(output.binding, Binding::Location { location: 0, .. }));
    if let Some(((function, _), color)) = encoder.zip(color).filter(|_| extra.encodes) {
        let arguments = vec![color.expression];
        color.expression = outer.expressions.append(Expression::CallResult(function), Span::UNDEFINED);
        outer.body.push(Statement::Call { function, arguments, result: Some(color.expression) }, Span::UNDEFINED);
    }
    if let Some(location) = extra.no_history {
        let vec4 = unnamed(types, TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 });
        let components = [NO_HISTORY, NO_HISTORY, 0.0, 1.0].map(|value| literal(outer, value)).into();
        outputs.push(color_output(emit(outer, Expression::Compose { ty: vec4, components }), vec4, location));
    }
    if let Some(location) = extra.depth {
        let depth = match outputs.iter().find(|output| output.binding == Binding::BuiltIn(BuiltIn::FragDepth)) {
            Some(written) => written.expression,
            None => {
                let base = position(outer, types, &inputs);
                emit(outer, Expression::AccessIndex { base, index: 2 })
            }
        };
        let scale = literal(outer, DEPTH_SCALE as f32);
        let scaled = emit(outer, Expression::Binary { op: BinaryOperator::Multiply, left: depth, right: scale });
        outputs.push(color_output(scaled, unnamed(types, TypeInner::Scalar(Scalar::F32)), location));
    }
    return_all(outer, types, outputs);
}

fn color_output(expression: Handle<Expression>, ty: Handle<Type>, location: u32) -> Value {
    let binding =
        Binding::Location { location, interpolation: None, sampling: None, blend_src: None, per_primitive: false };
    Value { expression, ty, binding }
}

fn literal(function: &mut Function, value: f32) -> Handle<Expression> {
    function.expressions.append(Expression::Literal(Literal::F32(value)), Span::UNDEFINED)
}

/// The value itself if it has a binding, and otherwise the members of its struct.
fn values(
    function: &mut Function,
    types: &UniqueArena<Type>,
    base: Handle<Expression>,
    ty: Handle<Type>,
    binding: Option<Binding>,
) -> Vec<Value> {
    let TypeInner::Struct { members, .. } = &types[ty].inner else {
        return Vec::from_iter(binding.map(|binding| Value { expression: base, ty, binding }));
    };
    let member = |(index, member): (u32, &StructMember)| {
        let expression = emit(function, Expression::AccessIndex { base, index });
        Some(Value { expression, ty: member.ty, binding: member.binding.clone()? })
    };
    (0..).zip(members).filter_map(member).collect()
}

/// The fragment's position. It becomes an argument unless it is among the `inputs`.
fn position(function: &mut Function, types: &mut UniqueArena<Type>, inputs: &[Value]) -> Handle<Expression> {
    if let Some(input) = inputs.iter().find(|input| matches!(input.binding, Binding::BuiltIn(BuiltIn::Position { .. })))
    {
        return input.expression;
    }
    function.arguments.push(FunctionArgument {
        name: None,
        ty: unnamed(types, TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 }),
        binding: Some(Binding::BuiltIn(BuiltIn::Position { invariant: false })),
    });
    function.expressions.append(Expression::FunctionArgument(function.arguments.len() as u32 - 1), Span::UNDEFINED)
}

fn return_all(function: &mut Function, types: &mut UniqueArena<Type>, outputs: Vec<Value>) {
    let member = |(index, output): (u32, &Value)| StructMember {
        name: Some(format!("output_{index}")),
        ty: output.ty,
        binding: Some(output.binding.clone()),
        offset: index * MEMBER_BYTES,
    };
    let members = (0..).zip(&outputs).map(member).collect();
    let ty = unnamed(types, TypeInner::Struct { members, span: outputs.len() as u32 * MEMBER_BYTES });
    let components = outputs.iter().map(|output| output.expression).collect();
    let value = Some(emit(function, Expression::Compose { ty, components }));
    function.body.push(Statement::Return { value }, Span::UNDEFINED);
    function.result = Some(FunctionResult { ty, binding: None });
}

fn unnamed(types: &mut UniqueArena<Type>, inner: TypeInner) -> Handle<Type> {
    types.insert(Type { name: None, inner }, Span::UNDEFINED)
}

/// Adds an expression, and the statement that evaluates it.
fn emit(function: &mut Function, expression: Expression) -> Handle<Expression> {
    let start = function.expressions.len();
    let handle = function.expressions.append(expression, Span::UNDEFINED);
    function.body.push(Statement::Emit(function.expressions.range_from(start)), Span::UNDEFINED);
    handle
}
