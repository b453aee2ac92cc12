//! Writes each copy of each level into a folder, as actors and scripts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use glam::Vec3;

use super::level::{Level, Placement};
use super::script::{self, Rewritten};
use crate::files::{MANIFEST, Report, stem};
use crate::script::Compiler;
use crate::survey::{Scripts, placement_faults};
use crate::text::{HEADER, name_fault, write_actor};
use crate::{Actor, ActorId, Error, Files, Problem, Progress};

/// A level with more actors, over all its copies, gets several files.
const ACTORS_A_FILE: usize = 2_000;

/// It goes on after a fault, so that the error has them all.
pub(super) fn write(
    input: &Files,
    draft: &Path,
    manifest: &str,
    placements: &[Placement<'_>],
    report: Report<'_>,
) -> Result<(), Error> {
    let (scripts, level_scripts, actors, sheets, problems, reported) = Default::default();
    let mut conversion = Conversion { input, draft, scripts, level_scripts, actors, sheets, problems, reported };
    conversion.save(MANIFEST, manifest);
    conversion.run(placements, report)?;
    Error::unless_empty(conversion.problems)
}

struct Conversion<'a> {
    input: &'a Files,
    draft: &'a Path,
    /// Those that actors can have.
    scripts: Scripts,
    /// By name. `None` if it could not be converted.
    level_scripts: BTreeMap<&'a str, Option<Rewritten>>,
    /// Every actor of the result: where it stands, and the level and line that it comes from.
    actors: HashMap<ActorId, (Vec3, &'a Level, u32)>,
    /// For each level, the text that is yet to be saved, and how many actors it has had in all.
    sheets: BTreeMap<&'a str, (String, usize)>,
    problems: Vec<Problem>,
    /// A fault in a level is reported once, not for each copy.
    reported: BTreeSet<(String, Option<u32>)>,
}

impl<'a> Conversion<'a> {
    fn run(&mut self, placements: &'a [Placement<'a>], report: Report<'_>) -> Result<(), Problem> {
        self.convert_scripts(placements)?;
        self.actors.reserve(placements.iter().map(|placement| placement.level.actors.len() + 1).sum());
        placements.iter().for_each(|placement| self.enrol(placement));
        for (done, placement) in (1..).zip(placements) {
            self.copy_actors(placement);
            self.place_script(placement);
            report(Progress { stage: "converting levels", done, total: placements.len() });
        }
        for (level, (text, count)) in std::mem::take(&mut self.sheets) {
            self.save_sheet(level, &text, count);
        }
        Ok(())
    }

    fn report(&mut self, problem: Problem) {
        if self.reported.insert((problem.file.clone(), problem.line)) {
            self.problems.push(problem);
        }
    }

    fn fail(&mut self, path: &str, line: u32, cause: String) {
        self.report(self.input.problem(path, line, cause));
    }

    fn save(&mut self, path: &str, text: &str) {
        let whole = self.draft.join(path);
        let written = whole
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| std::io::Write::write_all(&mut fs::File::create_new(&whole)?, text.as_bytes()));
        written
            .unwrap_or_else(|error| self.report(Problem::new(whole.display(), 0, format!("cannot write it: {error}"))));
    }

    fn convert_scripts(&mut self, placements: &'a [Placement<'a>]) -> Result<(), Problem> {
        let (compiler, input) = (Compiler::new(), self.input);
        let mut paths: BTreeMap<_, _> =
            input.list("scripts", "rhai")?.into_iter().map(|path| (stem(&path).to_owned(), path)).collect();
        for level in placements.iter().map(|placement| placement.level) {
            let Some((name, line)) =
                level.script.as_ref().filter(|(name, _)| !self.level_scripts.contains_key(&**name))
            else {
                continue;
            };
            let missing = || input.problem(&level.path, *line, format!("there is no scripts/{name}.rhai"));
            let rewritten =
                paths.remove(name).ok_or_else(missing).and_then(|path| script::rewrite(&compiler, input, &path));
            match &rewritten {
                Ok(script) => self.save(&format!("scripts/{name}.rhai"), &script.text),
                Err(problem) => self.report(problem.clone()),
            }
            self.level_scripts.insert(name, rewritten.ok());
        }
        for (name, path) in paths {
            let text = input.read(&path)?;
            let script = compiler.check(input, &path, &text).map(std::sync::Arc::new);
            let direct =
                crate::script::tokens::tokens(&text).iter().any(|token| matches!(token.text, "actor" | "soft_actor"));
            if let Err(mut problem) = script.clone() {
                let hint = "it is not the `level_script` of any placed level, so it cannot name actors directly";
                problem.notes.extend(direct.then(|| hint.into()));
                self.report(problem);
            }
            self.save(&path, &text);
            self.scripts.insert(name, script);
        }
        Ok(())
    }

    fn enrol(&mut self, placement: &Placement<'a>) {
        let (level, prefix) = (placement.level, &placement.prefix);
        let actors = level.actors.iter().map(|(placed, _)| {
            let position = placement.transform.compose(&placed.actor.transform).position;
            (format!("{prefix}{}", placed.actor.name), position, placed.line)
        });
        let script = level.script.as_ref().map(|(_, line)| (script_id(placement), placement.transform.position, *line));
        for (id, position, line) in actors.chain(script) {
            if let Some((_, other, other_line)) = self.actors.insert(ActorId::of(&id), (position, level, line)) {
                let cause = match (&other.path, other_line) == (&level.path, line) {
                    true => format!("duplicate id `{id}`: this level is a sub-level twice; make those instances"),
                    false => {
                        format!("duplicate id `{id}`: it is also at {}:{other_line}", self.input.shown(&other.path))
                    }
                };
                self.fail(&level.path, line, cause);
            }
            name_fault(&id).into_iter().for_each(|fault| self.fail(&level.path, line, format!("`{id}`: {fault}")));
        }
    }

    /// Replaces a path with the id that it means, and returns where that actor stands.
    fn link(&mut self, placement: &Placement<'_>, target: &mut String, path: &str, line: u32) -> Option<Vec3> {
        let found = placement.resolve(target).and_then(|id| Some((self.actors.get(&ActorId::of(&id))?.0, id)));
        let Some((position, id)) = found else {
            let within =
                if placement.prefix.is_empty() { "the top level".into() } else { format!("`{}`", placement.prefix) };
            self.fail(path, line, format!("dangling reference: `{target}` names no actor, seen from {within}"));
            return None;
        };
        *target = id;
        Some(position)
    }

    fn copy_actors(&mut self, placement: &Placement<'a>) {
        let level = placement.level;
        for (placed, comment) in &level.actors {
            let mut actor = placed.actor.clone();
            actor.name.insert_str(0, &placement.prefix);
            actor.transform = placement.transform.compose(&actor.transform);
            for (name, reference) in &mut actor.references {
                self.link(placement, &mut reference.target, &level.path, placed.line_of(false, name));
            }
            for (name, target) in &mut actor.bindings {
                self.link(placement, target, &level.path, placed.line_of(true, name));
            }
            if actor.script.as_deref().is_some_and(|name| self.level_scripts.contains_key(name)) {
                self.fail(&level.path, placed.line, "a level script cannot also be an actor's script".into());
            }
            placement_faults(placed, &self.scripts).for_each(|(line, cause)| self.fail(&level.path, line, cause));
            self.emit(level, &actor, comment, placed.line);
        }
    }

    fn place_script(&mut self, placement: &Placement<'a>) {
        let Some((name, line)) = &placement.level.script else { return };
        let Some(Some(script)) = self.level_scripts.get(name.as_str()) else { return };
        let wanted: Vec<_> = script
            .bindings
            .iter()
            .map(|binding| (binding.name.clone(), binding.path.clone(), binding.line, binding.soft))
            .collect();
        let (mut actor, path) = (Actor::new(&script_id(placement)), format!("scripts/{name}.rhai"));
        (actor.kind, actor.script) = ("script".into(), Some(name.clone()));
        let mut held: Option<(Vec3, Vec3)> = None;
        for (binding, mut target, line, soft) in wanted {
            if let Some(at) = self.link(placement, &mut target, &path, line).filter(|_| !soft) {
                held = Some(held.map_or((at, at), |(low, high)| (low.min(at), high.max(at))));
            }
            actor.bindings.insert(binding, target);
        }
        // Amid the actors that it holds, it makes their cluster no larger.
        actor.transform.position = held.map_or(placement.transform.position, |(low, high)| low.midpoint(high));
        self.emit(placement.level, &actor, "", *line);
    }

    fn emit(&mut self, level: &'a Level, actor: &Actor, comment: &str, line: u32) {
        if let Some(fault) = actor.transform.fault(actor.size) {
            self.fail(&level.path, line, format!("as `{}`: {fault}", actor.name));
        }
        let (text, count) = self.sheets.entry(&level.name).or_default();
        text.extend(["\n", comment]);
        write_actor(text, actor);
        *count += 1;
        if *count % ACTORS_A_FILE == 0 {
            let (text, count) = (std::mem::take(text), *count);
            self.save_sheet(&level.name, &text, count);
        }
    }

    fn save_sheet(&mut self, level: &str, text: &str, count: usize) {
        let path = match count.div_ceil(ACTORS_A_FILE) {
            _ if text.is_empty() => return,
            1 => format!("actors/{level}.toml"),
            part => format!("actors/{level}/part-{part}.toml"),
        };
        self.save(&path, &[HEADER, text].concat());
    }
}

fn script_id(placement: &Placement<'_>) -> String {
    format!("{}{}-script", placement.prefix, placement.level.name.replace('/', "-"))
}
