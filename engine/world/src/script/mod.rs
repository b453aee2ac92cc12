//! Scripts as text: their bindings, constants and handlers.
//!
//! A script is Rhai with one addition, `bind NAME;`. Those statements are blanked out before Rhai sees the text, so
//! every line keeps its number.

mod compiler;
mod event;
pub(crate) mod sandbox;
pub(crate) mod tokens;

use std::collections::BTreeMap;

use rhai::{AST, EvalAltResult, Scope};

pub(crate) use self::compiler::{Compiler, has_timer_function};
pub use self::event::{Event, EventKind};
use self::sandbox::Sandbox;
use crate::Problem;

/// The variable that stands for the script actor itself.
pub(crate) const ME: &str = "me";
pub(crate) const ON_TICK: &str = "on_tick";

/// A script that compiles.
#[derive(Debug)]
pub struct Script {
    path: String,
    pub(crate) shown: String,
    /// The text for Rhai.
    code: String,
    bindings: Vec<Binding>,
    /// From a name to its place in `bindings`.
    slots: BTreeMap<String, usize>,
    constants: Vec<String>,
    /// With the line that each starts on.
    functions: Vec<(String, u32)>,
    handlers: Vec<Handler>,
    /// How many parameters `on_tick` takes, if it is there.
    pub(crate) tick: Option<usize>,
    pub(crate) warnings: Vec<Problem>,
}

/// A name that a script declares, and that each placed copy points at an actor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The variable.
    pub name: String,
    /// Whether its actor may load apart from the script's.
    pub soft: bool,
    /// Where the script declares it.
    pub line: u32,
}

/// A function that handles an event.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Handler {
    /// Such as `on_gate_overlap`.
    pub function: String,
    /// Whose event it handles. `None` is the script actor's own.
    pub binding: Option<String>,
    /// Which event.
    pub event: EventKind,
    /// Where it starts.
    pub line: u32,
    pub(crate) parameters: usize,
}

impl Script {
    /// What actors call it, such as `toll`.
    pub fn name(&self) -> &str {
        crate::files::stem(&self.path)
    }

    /// Its path within the world, such as `scripts/toll.rhai`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its bindings, in the order of their declarations.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// Its event handlers, in the order of the file.
    pub fn handlers(&self) -> &[Handler] {
        &self.handlers
    }

    /// The binding with this name, if it declares one.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.slots.get(name).map(|slot| &self.bindings[*slot])
    }

    fn problem(&self, line: u32, cause: impl std::fmt::Display) -> Problem {
        Problem::new(&self.shown, line, cause)
    }

    /// The syntax tree, and the values of the constants.
    pub(crate) fn compile(&self, engine: &Sandbox) -> Result<(AST, Scope<'static>), Problem> {
        let mut known = Scope::new();
        let names = self.bindings.iter().map(|binding| &binding.name).chain(&self.constants).map(String::as_str);
        names.chain([ME]).for_each(|name| _ = known.push(name, ()));
        let ast = engine.compile_with_scope(&known, &self.code).map_err(|error| {
            let line = error.position().line().unwrap_or(0) as u32;
            match error.err_type() {
                rhai::ParseErrorType::VariableUndefined(name) => self.problem(
                    line,
                    format!(
                        "unbound variable `{name}`: declare it with `let`, or with `bind {name};` if it is an actor"
                    ),
                ),
                other => self.problem(line, other),
            }
        })?;
        let mut constants = Scope::new();
        engine
            .run(|engine| engine.run_ast_with_scope(&mut constants, &ast))
            .map_err(|error| self.failure(*error, 1))?;
        Ok((ast, constants))
    }

    pub(crate) fn line_of(&self, function: &str) -> u32 {
        self.functions.iter().find(|(name, _)| name == function).map_or(0, |(_, line)| *line)
    }

    /// The innermost place of a run-time error. Rhai keeps none for a limit that was passed, which gets `line`.
    pub(crate) fn failure(&self, mut error: EvalAltResult, mut line: u32) -> Problem {
        loop {
            line = error.take_position().line().map_or(line, |line| line as u32);
            let cause = match error {
                EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => {
                    error = *inner;
                    continue;
                }
                EvalAltResult::ErrorTooManyOperations(_) => "it ran away: one call takes too many operations".into(),
                EvalAltResult::ErrorStackOverflow(_) => "it ran away: its calls nest too deeply".into(),
                EvalAltResult::ErrorTerminated(limit, _) => format!("it ran away: {limit}"),
                EvalAltResult::ErrorRuntime(thrown, _) => thrown.to_string(),
                other if ["'()'", "((),", ", ()"].iter().any(|unit| other.to_string().contains(unit)) => {
                    format!("{other}; a soft binding is () while its actor is away, and so is a missing property")
                }
                other => other.to_string(),
            };
            return self.problem(line, cause);
        }
    }
}
