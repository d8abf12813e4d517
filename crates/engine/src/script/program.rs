//! Compiles and calls a script, and finds the line of a fault.

use std::cell::Cell;
use std::path::Path;
use std::rc::Rc;

use rhai::debugger::{DebuggerCommand, DebuggerEvent};
use rhai::{AST, CallFnOptions, Dynamic, EvalAltResult, Position, Scope};

use super::{ScriptError, api};

/// What went wrong, and where in the script.
#[derive(Clone, PartialEq)]
pub struct Fault(Position, String);

impl Fault {
    pub fn whole(cause: impl ToString) -> Self {
        Self(Position::NONE, cause.to_string())
    }

    pub fn of(self, path: &Path) -> ScriptError {
        ScriptError { path: path.to_owned(), line: self.0.line(), cause: self.1 }
    }
}

impl From<Box<EvalAltResult>> for Fault {
    /// The innermost place that the error has.
    fn from(mut error: Box<EvalAltResult>) -> Self {
        let position = error.take_position();
        match *error {
            EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => {
                let Self(inner, cause) = inner.into();
                Self(inner.or_else(position), cause)
            }
            EvalAltResult::ErrorTooManyOperations(_) => Self(
                position,
                format!("it did not end within {} operations: look for an endless loop", api::MAX_OPERATIONS),
            ),
            other => Self(position, other.to_string()),
        }
    }
}

/// Rhai, and the place that it was last at. Its errors for a passed limit lose theirs on the way out of a function.
pub struct Engine {
    rhai: rhai::Engine,
    place: Rc<Cell<Position>>,
}

impl Engine {
    pub fn new() -> Self {
        let (mut rhai, place) = (api::engine(), Rc::new(Cell::new(Position::NONE)));
        let latest = place.clone();
        rhai.register_debugger(
            |_, debugger| debugger,
            move |_, event, _, _, position| {
                if matches!(event, DebuggerEvent::Step) {
                    latest.set(position.or_else(latest.get()));
                }
                Ok(DebuggerCommand::StepInto)
            },
        );
        Self { rhai, place }
    }
}

pub struct Program {
    ast: AST,
    pub has_start: bool,
    pub wants_input: bool,
}

impl Program {
    pub fn compile(engine: &Engine, text: &str) -> Result<Self, Fault> {
        let ast = engine.rhai.compile(text).map_err(|error| Fault(error.position(), error.err_type().to_string()))?;
        let has =
            |name, count| ast.iter_functions().any(|function| function.name == name && function.params.len() == count);
        let (has_start, wants_input) = (has("start", 0), has("update", 2));
        if !wants_input && !has("update", 1) {
            return Err(Fault::whole("it has no `fn update(time)` or `fn update(time, input)`"));
        }
        Ok(Self { ast, has_start, wants_input })
    }

    pub fn call(&self, engine: &Engine, this: &mut Dynamic, name: &str, arguments: Vec<Dynamic>) -> Result<(), Fault> {
        engine.place.set(Position::NONE);
        let options = CallFnOptions::new().bind_this_ptr(this);
        let outcome =
            engine.rhai.call_fn_with_options::<Dynamic>(options, &mut Scope::new(), &self.ast, name, arguments);
        outcome
            .map(drop)
            .map_err(Fault::from)
            .map_err(|Fault(place, cause)| Fault(place.or_else(engine.place.get()), cause))
    }
}
