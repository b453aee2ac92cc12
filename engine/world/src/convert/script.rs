//! Turns a level script, which names its actors directly, into a script with bindings. Only the names change:
//! the comments and the rest of the text stay as they are.

use std::collections::HashSet;
use std::fmt::Write;

use crate::script::Compiler;
use crate::script::tokens::{Token, statements, tokens};
use crate::{Editor, EventKind, Files, Problem};

/// A binding that stands for a direct reference.
pub(super) struct Generated {
    pub name: String,
    /// As the level script spells it.
    pub path: String,
    /// Where it first does.
    pub line: u32,
    pub soft: bool,
}

pub(super) struct Rewritten {
    pub text: String,
    pub bindings: Vec<Generated>,
}

struct Rewrite<'a> {
    /// The names that the script has a use for already.
    taken: HashSet<String>,
    bindings: Vec<Generated>,
    /// A range of the text, and what replaces it.
    edits: Vec<(usize, usize, String)>,
    /// A binding, an event, the script's own function, and the index of the edit that will hold the handler.
    hooks: Vec<(usize, EventKind, String, usize)>,
    tokens: &'a [Token<'a>],
}

pub(super) fn rewrite(compiler: &Compiler, files: &Files, path: &str) -> Result<Rewritten, Problem> {
    let source = &files.read(path)?.replace("\r\n", "\n");
    let tokens = tokens(source);
    let after_dot = |index: usize| index > 0 && tokens[index - 1].text == ".";
    let taken = tokens.iter().enumerate().filter(|(index, _)| !after_dot(*index)).map(|(_, token)| token.text.into());
    let mut rewrite =
        Rewrite { taken: taken.collect(), bindings: Vec::new(), edits: Vec::new(), hooks: Vec::new(), tokens: &tokens };
    let fail = |(line, cause): (u32, String)| files.problem(path, line, cause);
    statements(&tokens).try_for_each(|statement| rewrite.statement(statement)).map_err(fail)?;
    rewrite.write_handlers();
    rewrite.edits.sort_by_key(|edit| edit.0);

    let (mut body, mut copied) = (String::new(), 0);
    for (start, end, new) in &rewrite.edits {
        // Every line keeps its number, so that the check below names places in the original.
        body.extend([&source[copied..*start], new]);
        body.extend(source[*start..*end].matches('\n'));
        copied = *end;
    }
    body.push_str(&source[copied..]);
    let mut declarations = String::new();
    for Generated { name, path, soft, .. } in &rewrite.bindings {
        _ = writeln!(declarations, "bind {}{name}; // {}", if *soft { "soft " } else { "" }, path.escape_debug());
    }
    compiler.check(files, path, &format!("{}{body}", on_one_line(&rewrite.bindings)))?;
    let gap = if declarations.is_empty() { "" } else { "\n" };
    Ok(Rewritten { text: [&declarations, gap, &body].concat(), bindings: rewrite.bindings })
}

fn on_one_line(bindings: &[Generated]) -> String {
    bindings.iter().map(|binding| format!("bind {}; ", binding.name)).collect()
}

type Fault = (u32, String);

impl Rewrite<'_> {
    fn statement(&mut self, statement: &[Token<'_>]) -> Result<(), Fault> {
        match statement[0].text {
            "bind" => Err((statement[0].line, "a level script has no bindings; write actor(\"id\")".into())),
            "on" => self.hook(statement),
            _ => (0..statement.len()).try_for_each(|index| self.mention(statement, index)),
        }
    }

    /// `actor("id")` or `soft_actor("id")`, if one starts here.
    fn mention(&mut self, statement: &[Token<'_>], index: usize) -> Result<(), Fault> {
        let (token, called) = (statement[index], statement.get(index + 1).is_some_and(|next| next.text == "("));
        if token.text == "on" && called {
            return Err((token.line, "cannot convert `on(...)` inside a function; put it at the top level".into()));
        }
        if matches!(token.text, "actor" | "soft_actor") && called {
            let method = index > 0 && statement[index - 1].text == ".";
            let (binding, end) =
                self.reference(&statement[index..]).filter(|_| !method).ok_or_else(|| computed(token))?;
            if statement[0].text == "const" {
                return Err((token.line, "cannot convert an actor in a constant; name it inside the functions".into()));
            }
            self.edits.push((token.start, end, self.bindings[binding].name.clone()));
        } else if token.text == "Fn"
            && statement.get(index + 2).and_then(Token::literal).is_some_and(|name| name.ends_with("actor"))
        {
            return Err(computed(token));
        }
        Ok(())
    }

    /// The binding for the call that `tokens` start with, and where that call ends.
    fn reference(&mut self, tokens: &[Token<'_>]) -> Option<(usize, usize)> {
        let [call, open, path, close, ..] = tokens else { return None };
        let plain = matches!(call.text, "actor" | "soft_actor") && (open.text, close.text) == ("(", ")");
        let (path, soft) = (path.literal().filter(|_| plain)?, call.text == "soft_actor");
        let index = self.bindings.iter().position(|binding| binding.path == path).unwrap_or_else(|| {
            let name = self.fresh_name(path);
            self.bindings.push(Generated { name, path: path.into(), line: call.line, soft });
            self.bindings.len() - 1
        });
        self.bindings[index].soft &= soft;
        Some((index, close.end()))
    }

    fn fresh_name(&mut self, path: &str) -> String {
        let name = Editor::binding_name(path, |name| {
            self.taken.contains(name)
                || EventKind::ALL.iter().any(|event| self.taken.contains(&event.function(Some(name))))
        });
        self.taken.insert(name.clone());
        name
    }

    /// `on(actor("id"), "event", function);`
    fn hook(&mut self, statement: &[Token<'_>]) -> Result<(), Fault> {
        let line = statement[0].line;
        let words: Vec<_> = statement.iter().map(|token| token.text).collect();
        let ["on", "(", _, "(", _, ")", ",", _, ",", function, ")", ";"] = words[..] else {
            return Err((line, r#"cannot convert this: expected on(actor("id"), "event", function);"#.into()));
        };
        let (binding, _) = self.reference(&statement[2..]).ok_or_else(|| computed(statement[2]))?;
        let event = EventKind::ALL.iter().find(|event| Some(event.name()) == statement[7].literal());
        let event = *event.ok_or((line, format!("{} is no event; the events are {}", words[7], EventKind::names())))?;
        let given = self.parameters_of(function).ok_or((line, format!("there is no function `{function}`")))?;
        let Some(passed) = event.parameters().get(..given) else {
            return Err((
                line,
                format!("`{function}` takes more than the event gives: ({})", event.parameters().join(", ")),
            ));
        };
        self.hooks.push((binding, event, format!("{function}({});", passed.join(", ")), self.edits.len()));
        self.edits.push((statement[0].start, statement[11].end(), String::new()));
        Ok(())
    }

    fn parameters_of(&self, function: &str) -> Option<usize> {
        let start =
            self.tokens.windows(3).position(|run| [run[0].text, run[1].text, run[2].text] == ["fn", function, "("])?;
        Some(
            self.tokens[start + 3..]
                .iter()
                .take_while(|token| token.text != ")")
                .filter(|token| token.text != ",")
                .count(),
        )
    }

    /// One handler for each actor and event, in place of its first `on`, calls all the functions in their order.
    fn write_handlers(&mut self) {
        let mut written = HashSet::new();
        for (binding, event, _, edit) in &self.hooks {
            if written.insert((*binding, *event)) {
                let same = self.hooks.iter().filter(|hook| (hook.0, hook.1) == (*binding, *event));
                let calls: Vec<_> = same.map(|hook| hook.2.as_str()).collect();
                let function = event.function(Some(&self.bindings[*binding].name));
                self.edits[*edit].2 =
                    format!("fn {function}({}) {{ {} }}", event.parameters().join(", "), calls.join(" "));
            }
        }
    }
}

fn computed(token: Token<'_>) -> Fault {
    (token.line, r#"cannot convert a reference that is computed; write actor("id") with the id in plain quotes"#.into())
}
