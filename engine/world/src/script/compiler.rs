//! Reads a script's declarations, and makes the checks that need no running world.

use std::collections::{BTreeMap, HashSet};

use rhai::{AST, ASTNode, Expr, Stmt};

use super::sandbox::Sandbox;
use super::tokens::{statements, tokens};
use super::{Binding, EventKind, Handler, ME, ON_TICK, Script};
use crate::runtime::{Lent, engine};
use crate::{Files, Problem};

const MAX_BYTES: usize = 1 << 20;
/// Rhai evaluates these itself, so they are in no list of functions.
const BUILT_IN: [&str; 8] = ["print", "debug", "type_of", "Fn", "call", "is_def_var", "is_def_fn", "is_shared"];

pub(crate) struct Compiler {
    engine: Sandbox,
    functions: HashSet<String>,
}

impl Compiler {
    pub(crate) fn new() -> Self {
        let engine = engine(&Lent::default());
        let registered = engine.collect_fn_metadata(None, |info| Some(info.metadata.name.to_string()), true);
        Self { functions: registered.into_iter().chain(BUILT_IN.map(String::from)).collect(), engine }
    }

    /// Whether a word can be a binding's name.
    pub(crate) fn is_free_name(name: &str) -> bool {
        rhai::is_valid_identifier(name)
            && rhai::is_valid_function_name(name)
            && ![ME, "bind", "soft"].contains(&name)
            && rhai::Token::lookup_symbol_from_syntax(name).is_none()
    }

    pub(crate) fn check(&self, files: &Files, path: &str, text: &str) -> Result<Script, Problem> {
        let mut script = Script {
            path: path.into(),
            shown: files.shown(path),
            code: text.into(),
            bindings: Vec::new(),
            slots: BTreeMap::new(),
            constants: Vec::new(),
            functions: Vec::new(),
            handlers: Vec::new(),
            tick: None,
            warnings: Vec::new(),
        };
        // Rhai counts lines in 16 bits.
        if text.len() > MAX_BYTES || text.lines().count() > 65_000 {
            return Err(script.problem(0, "a script has at most 1 MiB and 65,000 lines"));
        }
        let tokens = tokens(text);
        let (mut functions, mut stray) = (Vec::new(), None);
        for statement in statements(&tokens) {
            let (words, line): (Vec<_>, _) =
                (statement.iter().take(4).map(|token| token.text).collect(), statement[0].line);
            match words[..] {
                ["bind", name, ";"] | ["bind", "soft", name, ";"] => {
                    if !Self::is_free_name(name) || script.binding(name).is_some() {
                        return Err(script.problem(line, format!("the name `{name}` is taken, or is no identifier")));
                    }
                    script.slots.insert(name.into(), script.bindings.len());
                    script.bindings.push(Binding { name: name.into(), soft: words.len() == 4, line });
                    for token in statement {
                        script.code.replace_range(token.start..token.end(), &" ".repeat(token.text.len()));
                    }
                }
                ["bind", ..] => return Err(script.problem(line, "expected `bind NAME;` or `bind soft NAME;`")),
                ["const", name, ..] => script.constants.push(name.into()),
                ["fn", name, ..] | ["private", "fn", name, ..] => functions.push((name, line)),
                [";"] => {}
                _ => stray = stray.or(Some(line)),
            }
        }
        if let Some(line) = stray {
            let cause = "only `bind`, `const` and `fn` can stand outside a function; keep state in `me.NAME`";
            return Err(script.problem(line, cause));
        }
        if let Some(twice) = script.constants.iter().find_map(|name| script.binding(name)) {
            return Err(script.problem(twice.line, format!("`{}` is both a binding and a constant", twice.name)));
        }
        script.functions = functions.iter().map(|&(name, line)| (name.into(), line)).collect();
        let (ast, _) = script.compile(&self.engine)?;
        let mut namesakes = BTreeMap::<&str, Vec<usize>>::new();
        ast.iter_functions()
            .for_each(|function| namesakes.entry(function.name).or_default().push(function.params.len()));
        for (name, line) in functions.into_iter().filter(|(name, _)| name.starts_with("on_")) {
            let Some(&[parameters]) = namesakes.get(name).map(Vec::as_slice) else {
                return Err(script.problem(line, format!("there is more than one `{name}`")));
            };
            add_handler(&mut script, name, parameters, line).map_err(|cause| script.problem(line, cause))?;
        }
        self.first_bad_call(&ast).map_or(Ok(()), |(line, cause)| Err(script.problem(line, cause)))?;
        let unused = crate::unused::handlers(&script.functions, &tokens).into_iter();
        script.warnings = unused.map(|(line, cause)| script.problem(line, cause).warning()).collect();
        Ok(script)
    }

    /// A call, or a timer, that names no function. Rhai itself would only notice on getting there.
    fn first_bad_call(&self, ast: &AST) -> Option<(u32, String)> {
        let own: HashSet<_> = ast.iter_functions().map(|function| function.name).collect();
        let mut faults = Vec::new();
        ast.walk(&mut |path: &[ASTNode<'_>]| {
            let (call, position) = match path.last() {
                Some(ASTNode::Expr(Expr::FnCall(call, position) | Expr::MethodCall(call, position))) => {
                    (call, position)
                }
                Some(ASTNode::Stmt(Stmt::FnCall(call, position))) => (call, position),
                _ => return true,
            };
            let (name, line) = (call.name.as_str(), position.line().unwrap_or(0) as u32);
            if rhai::is_valid_identifier(name) && !own.contains(name) && !self.functions.contains(name) {
                faults.push((line, format!("there is no function `{name}`")));
            } else if let ("after" | "every", [_, Expr::StringConstant(target, _)]) = (name, &call.args[..])
                && !has_timer_function(ast, target)
            {
                faults.push((line, format!("the timer needs a function `{target}` with no parameters")));
            }
            true
        });
        faults.into_iter().min()
    }
}

pub(crate) fn has_timer_function(ast: &AST, name: &str) -> bool {
    ast.iter_functions().any(|function| function.name == name && function.params.is_empty())
}

fn add_handler(script: &mut Script, function: &str, parameters: usize, line: u32) -> Result<(), String> {
    let takes = |offered: &[&str]| match parameters <= offered.len() {
        true => Ok(()),
        false => Err(format!("too many parameters: write `fn {function}({})`", offered.join(", "))),
    };
    if function == ON_TICK {
        script.tick = Some(parameters);
        return takes(&["seconds"]);
    }
    let heard = EventKind::ALL.iter().find_map(|&event| match function[2..].strip_suffix(event.name())? {
        "_" => Some((event, None)),
        middle => Some((event, Some(middle.strip_prefix('_')?.strip_suffix('_')?))),
    });
    let Some((event, binding)) = heard else {
        return Err(format!("`{function}` ends in no event; the events are {}", EventKind::names()));
    };
    if let Some(name) = binding.filter(|name| script.binding(name).is_none()) {
        return Err(format!("unbound variable: `{function}` needs `bind {name};`"));
    }
    script.handlers.push(Handler {
        function: function.into(),
        binding: binding.map(Into::into),
        event,
        line,
        parameters,
    });
    takes(event.parameters())
}
