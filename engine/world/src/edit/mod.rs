//! Edits to a world's files that keep their comments, order and line ends.

mod record;

use std::fs::File;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use glam::Vec3;
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub use self::record::Edit;
use crate::script::Compiler;
use crate::script::tokens::{Token, statements, tokens};
use crate::text::{HEADER, Text, name_fault, write_actor};
use crate::{Actor, ActorId, Error, EventKind, Files, Problem, World};

/// Where new script actors go.
const PLACED: &str = "actors/scripts.toml";

/// Changes the files of a world that was opened from a folder.
///
/// Each edit reads the file afresh and replaces it atomically, so a text editor can be at work beside it. A
/// [`Watcher`](crate::Watcher) reopens the result, and [`Edit::undo`] takes it back.
///
/// Besides the errors that it names, an edit fails if one of its files is malformed or cannot be read or written.
/// A failed edit changes nothing.
#[derive(Clone, Debug)]
pub struct Editor {
    world: World,
}

impl Editor {
    /// For this world's files.
    ///
    /// # Errors
    /// If they are in memory.
    pub fn new(world: &World) -> Result<Self, Error> {
        match world.files().path() {
            Some(_) => Ok(Self { world: world.clone() }),
            None => Err(world.files().problem("", 0, "only a world in a folder can be edited").into()),
        }
    }

    /// Adds a script actor to `actors/scripts.toml`, and makes the script if it is new.
    ///
    /// # Errors
    /// If the id is taken, either name is unusable, or the position is out of range.
    pub fn place_script(&self, id: &str, script: &str, position: Vec3) -> Result<Edit, Error> {
        let mut actor = Actor::new(id);
        (actor.kind, actor.script, actor.transform.position) = ("script".into(), Some(script.into()), position);
        let taken = self.world.actor(actor.id()).map(|_| format!("there is an actor `{id}` already"));
        if let Some(cause) = name_fault(id).or(taken).or(actor.transform.fault(Vec3::ZERO)) {
            return Err(self.files().problem(PLACED, 0, cause).into());
        }
        let path = self.script_path(script)?;
        let before = if self.files().has(PLACED) { self.files().read(PLACED)? } else { HEADER.into() };
        let mut table = String::from(if before.ends_with('\n') { "\n" } else { "\n\n" });
        write_actor(&mut table, &actor);
        let after = format!("{before}{}", with_line_ends_of(&before, &table));
        Text::parse(self.files().shown(PLACED), &after)?;
        let stub = "// `bind NAME;` names an actor, and `fn on_NAME_EVENT()` hears it.\n";
        let script = (!self.files().has(&path)).then(|| (path, stub.into()));
        Edit::make(self.files(), script.into_iter().chain([(PLACED.into(), after)]))
    }

    /// Points a binding of a script actor at `target`. If its script has no such binding, this declares it, as `soft`
    /// or hard; other copies of the script then need an actor for it too.
    ///
    /// # Errors
    /// If either actor is missing, the first has no script, or `binding` cannot be a variable's name.
    pub fn bind(&self, script_actor: &str, binding: &str, target: &str, soft: bool) -> Result<Edit, Error> {
        let (file, mut document, before) = self.open_actor(script_actor)?;
        let fail = |cause: String| Error::from(self.files().problem(&file, 0, cause));
        let actor =
            actor_table(&mut document, script_actor).ok_or_else(|| fail(format!("`{script_actor}` has gone")))?;
        let script = actor
            .get("script")
            .and_then(Item::as_str)
            .ok_or_else(|| fail(format!("`{script_actor}` has no script")))?;
        let path = self.script_path(script)?;
        if !Compiler::is_free_name(binding) {
            return Err(fail(format!("`{binding}` cannot name a binding: use letters, digits and _, and no keyword")));
        }
        if self.world.actor(ActorId::of(target)).is_none() {
            return Err(fail(format!("there is no actor `{target}`")));
        }
        let mut dotted = Table::new();
        dotted.set_dotted(true);
        let bindings = actor.entry("bindings").or_insert(Item::Table(dotted)).as_table_like_mut();
        let slot = bindings
            .ok_or_else(|| fail("`bindings` must be a table".into()))?
            .entry(binding)
            .or_insert(toml_edit::value(target));
        let mut value = toml_edit::Value::from(target);
        slot.as_value().into_iter().for_each(|old| *value.decor_mut() = old.decor().clone());
        *slot = Item::Value(value);

        let script = with_binding(&self.files().read(&path)?, binding, soft);
        Edit::make(self.files(), [(path, script), (file, with_line_ends_of(&before, &document.to_string()))])
    }

    /// A name for a binding to the actor `id`, such as `east_gate` for `east/gate`, that is not `taken`. It
    /// tries ever higher numbers at the end, so some name must be free.
    pub fn binding_name(id: &str, taken: impl Fn(&str) -> bool) -> String {
        let words: Vec<_> =
            id.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = words.join("_");
        let stem = if Compiler::is_free_name(&stem) { stem } else { format!("actor_{stem}") };
        let mut names = (1u64..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}_{number}") });
        names.find(|name| !taken(name)).expect("only so many names are taken")
    }

    /// Takes an actor out of its file, with the comment above it.
    ///
    /// # Errors
    /// If there is no such actor.
    pub fn remove(&self, id: &str) -> Result<Edit, Error> {
        let (file, mut document, before) = self.open_actor(id)?;
        document.get_mut("actor").and_then(Item::as_table_like_mut).and_then(|actors| actors.remove(id));
        Edit::make(self.files(), [(file, with_line_ends_of(&before, &document.to_string()))])
    }

    /// Adds an empty handler to a script, unless it has that one. `binding` is `None` for the script actor's own
    /// event. The result has the handler's [`line`](Edit::line).
    ///
    /// # Errors
    /// If there is no such script, or `binding` cannot be a variable's name.
    pub fn add_handler(&self, script: &str, binding: Option<&str>, event: EventKind) -> Result<Edit, Error> {
        let (path, function) = (self.script_path(script)?, event.function(binding));
        if binding.is_some_and(|binding| !Compiler::is_free_name(binding)) {
            return Err(self.files().problem(&path, 0, format!("`{function}` cannot name a function")).into());
        }
        let before = self.files().read(&path)?;
        if let Some(found) = tokens(&before).windows(2).find(|pair| pair[0].text == "fn" && pair[1].text == function) {
            return Ok(Edit::make(self.files(), [])?.at_line(found[0].line));
        }
        let gap = if before.ends_with('\n') || before.is_empty() { "\n" } else { "\n\n" };
        let handler = format!("{gap}fn {function}({}) {{\n}}\n", event.parameters().join(", "));
        let after = format!("{before}{}", with_line_ends_of(&before, &handler));
        let line = after.lines().count() as u32 - 1;
        Ok(Edit::make(self.files(), [(path, after)])?.at_line(line))
    }

    /// A script's text.
    ///
    /// # Errors
    /// If there is no such script.
    pub fn read_script(&self, script: &str) -> Result<String, Error> {
        Ok(self.files().read(&self.script_path(script)?)?)
    }

    /// Replaces a script's text.
    ///
    /// # Errors
    /// Unless the file still holds `before`: somebody else's save is never lost.
    pub fn write_script(&self, script: &str, before: &str, after: &str) -> Result<Edit, Error> {
        let path = self.script_path(script)?;
        if self.files().read(&path)? != before {
            return Err(self.files().problem(&path, 0, "it has changed since it was opened; open it again").into());
        }
        Edit::make(self.files(), [(path, with_line_ends_of(before, after))])
    }

    /// Keeps text that was not saved in a new file beside its script, `NAME.rhai.unsaved-1`, and returns that file.
    /// The world does not read it.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn keep_unsaved(&self, script: &str, text: &str) -> Result<PathBuf, Error> {
        let script = self.script_path(script)?;
        let mut names = (1u64..).map(|number| format!("{script}.unsaved-{number}"));
        let name = names.find(|name| !Path::new(&self.files().shown(name)).exists()).expect("the names never run out");
        let path = PathBuf::from(self.files().shown(&name));
        let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map(|()| path).map_err(|error| self.files().problem(&name, 0, error).into())
    }

    fn files(&self) -> &Files {
        self.world.files()
    }

    fn script_path(&self, script: &str) -> Result<String, Problem> {
        let plain = |part| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
        match name_fault(script).is_none() && !script.ends_with('/') && Path::new(script).components().all(plain) {
            true => Ok(self.world.script(script).map_or(format!("scripts/{script}.rhai"), |known| known.path().into())),
            false => Err(self.files().problem("scripts", 0, format!("`{script}` cannot name a script in this folder"))),
        }
    }

    /// The file that holds an actor: its path, its document and its text. An actor that is newer than the world was
    /// placed by an editor.
    fn open_actor(&self, id: &str) -> Result<(String, DocumentMut, String), Problem> {
        let file = self.world.locate(ActorId::of(id)).map_or(PLACED, |(file, _)| file);
        let missing = || self.files().problem("actors", 0, format!("there is no actor `{id}`"));
        let text = if self.files().has(file) { self.files().read(file)? } else { return Err(missing()) };
        Text::parse(self.files().shown(file), &text)?;
        let mut document: DocumentMut = text.parse().map_err(|error| self.files().problem(file, 0, error))?;
        actor_table(&mut document, id).ok_or_else(missing)?;
        Ok((file.into(), document, text))
    }
}

/// A script with `bind NAME;` after the last one, or else after the comment that opens the file.
fn with_binding(script: &str, binding: &str, soft: bool) -> String {
    let tokens = tokens(script);
    let declarations: Vec<_> = statements(&tokens).filter(|statement| statement[0].text == "bind").collect();
    if declarations.iter().any(|declared| declared.len() > 2 && declared[declared.len() - 2].text == binding) {
        return script.into();
    }
    let declaration = format!("bind {}{binding};", if soft { "soft " } else { "" });
    let insert = |at: usize, text: &str| {
        let (above, below) = script.split_at(at);
        [above, &with_line_ends_of(script, text), below].concat()
    };
    let line_at = |at: usize| script[at..].split_inclusive('\n').next().unwrap_or_default();
    let at = match declarations.last().and_then(|last| last.last()).map(Token::end) {
        Some(end) => match line_at(end).trim() {
            rest if rest.is_empty() || rest.starts_with("//") => end + line_at(end).len(),
            // The next line may be inside a function or a comment that starts on this one.
            _ => return insert(end, &format!(" {declaration}")),
        },
        None => {
            let heading = script.split_inclusive('\n').take_while(|line| line.starts_with("//")).map(str::len).sum();
            // A comment with code directly below it belongs to that code.
            if line_at(heading).trim().is_empty() { heading } else { 0 }
        }
    };
    let open = if at > 0 && !script[..at].ends_with('\n') { "\n" } else { "" };
    insert(at, &format!("{open}{declaration}\n"))
}

fn actor_table<'a>(document: &'a mut DocumentMut, id: &str) -> Option<&'a mut dyn TableLike> {
    document.as_table_mut().get_mut("actor")?.as_table_like_mut()?.get_mut(id)?.as_table_like_mut()
}

fn with_line_ends_of(model: &str, text: &str) -> String {
    let plain = text.replace("\r\n", "\n");
    if model.contains("\r\n") { plain.replace('\n', "\r\n") } else { plain }
}
