//! The one pass over a world's files: it packs each actor into bytes, and resolves the links between them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};
use hemiola_jobs::Jobs;
use hemiola_nav::Shape;

use crate::actor::fnv;
use crate::files::{Report, stem};
use crate::pack::{pack, unpack, unpack_name};
use crate::script::{Compiler, Script};
use crate::text::{Piece, Placed, Text, pieces, read_actor};
use crate::{Actor, ActorId, Area, Error, EventKind, Files, Problem, Progress};

/// Sheets parsed between two reports of progress.
const BATCH: usize = 16;
/// The most unbound variables that are named for one actor.
const MOST_UNBOUND: usize = 8;

/// What the check and the partition need to know of an actor.
pub(crate) struct Stub {
    pub id: ActorId,
    pub position: Vec2,
    pub bounds: Area,
    /// An index into [`Survey::sheets`].
    pub file: u32,
    pub line: u32,
    /// Its place in that sheet's bytes.
    start: u32,
    end: u32,
}

/// A reference or a binding. `from` and `to` are indices into [`Survey::stubs`].
pub(crate) struct Edge {
    pub from: u32,
    pub to: u32,
    pub name: Box<str>,
    pub binding: bool,
    pub soft: bool,
    /// Whether a handler waits for players to step onto its target, or off it.
    awaits_steps: bool,
    pub line: u32,
}

/// A file of actors, or a [`Piece`] of a large one.
#[derive(Default)]
pub(crate) struct Sheet {
    pub path: String,
    pub obstacles: Vec<Shape>,
    /// The file's, in its first sheet.
    pub hash: u64,
    /// Until it is parsed.
    piece: Piece,
    bytes: Vec<u8>,
    stubs: Vec<Stub>,
    /// With `from` counted within this file, and `to` yet to be found.
    edges: Vec<(Edge, ActorId)>,
    /// The scripts that its actors have.
    scripts: BTreeSet<String>,
    malformed: Vec<Problem>,
    problems: Vec<Problem>,
}

/// By name. A script that does not compile is there as its error.
pub(crate) type Scripts = BTreeMap<String, Result<Arc<Script>, Problem>>;

pub(crate) struct Survey {
    pub files: Files,
    pub sheets: Vec<Sheet>,
    pub stubs: Vec<Stub>,
    /// Sorted by id, without the later copies of a duplicate.
    pub by_id: Vec<(ActorId, u32)>,
    pub edges: Vec<Edge>,
    pub scripts: Scripts,
    pub script_hash: u64,
    pub problems: Vec<Problem>,
}

/// The same for Windows and Unix line ends, since a checkout may have either.
pub(crate) fn hash_file(path: &str, text: &str) -> u64 {
    fnv(path.bytes().chain(text.bytes().filter(|byte| *byte != b'\r')))
}

impl Survey {
    pub(crate) fn take(files: &Files, jobs: &Jobs, report: Report<'_>) -> Result<Self, Error> {
        let (scripts, script_hash, mut problems) = read_scripts(files, report)?;
        let mut sheets = read_sheets(files, &scripts, jobs, report)?;
        problems.extend(script_problems(&scripts, &sheets));
        let mut stubs = Vec::with_capacity(sheets.iter().map(|sheet| sheet.stubs.len()).sum());
        let mut loose = Vec::with_capacity(sheets.iter().map(|sheet| sheet.edges.len()).sum());
        for (file, sheet) in (0..).zip(&mut sheets) {
            let first = stubs.len() as u32;
            let edges = std::mem::take(&mut sheet.edges).into_iter();
            loose.extend(edges.map(|(edge, target)| (Edge { from: first + edge.from, ..edge }, target)));
            stubs.extend(std::mem::take(&mut sheet.stubs).into_iter().map(|stub| Stub { file, ..stub }));
            problems.append(&mut sheet.problems);
        }
        let (files, by_id, edges) = (files.clone(), Vec::new(), Vec::with_capacity(loose.len()));
        let mut survey = Self { files, sheets, stubs, by_id, edges, scripts, script_hash, problems };
        survey.index_ids();
        let mut holder = None;
        loose.into_iter().for_each(|(edge, target)| survey.resolve(edge, target, &mut holder));
        Ok(survey)
    }

    /// The actor as its file has it, packed.
    pub(crate) fn bytes(&self, index: u32) -> &[u8] {
        let stub = &self.stubs[index as usize];
        &self.sheets[stub.file as usize].bytes[stub.start as usize..stub.end as usize]
    }

    pub(crate) fn actor(&self, index: u32) -> Actor {
        unpack(self.bytes(index)).expect("these bytes were packed from an actor").0
    }

    pub(crate) fn name(&self, index: u32) -> &str {
        unpack_name(self.bytes(index)).expect("these bytes were packed from an actor")
    }

    pub(crate) fn file(&self, index: u32) -> String {
        self.files.shown(&self.sheets[self.stubs[index as usize].file as usize].path)
    }

    fn index_ids(&mut self) {
        let mut by_id: Vec<_> = self.stubs.iter().map(|stub| stub.id).zip(0..).collect();
        by_id.sort_unstable();
        by_id.dedup_by(|&mut (id, later), &mut (kept, first)| {
            if id == kept {
                let line = |index: u32| self.stubs[index as usize].line;
                let (name, other) = (self.name(later), self.name(first));
                let place = format!("{}:{}", self.file(first), line(first));
                let cause = match name == other {
                    true => format!("duplicate id `{name}`: it is also at {place}"),
                    false => format!("the id `{name}` has the same hash as `{other}` at {place}; rename one"),
                };
                self.problems.push(Problem::new(self.file(later), line(later), cause));
            }
            id == kept
        });
        self.by_id = by_id;
    }

    /// `holder` keeps the last actor that had a dangling link, since it may have thousands.
    fn resolve(&mut self, edge: Edge, target: ActorId, holder: &mut Option<(u32, Actor)>) {
        let find = |id| self.by_id.binary_search_by_key(&id, |entry| entry.0).ok().map(|at| self.by_id[at].1);
        match find(target) {
            // The later copy of a duplicate is left out of the world, and so are its links.
            Some(_) if find(self.stubs[edge.from as usize].id) != Some(edge.from) => {}
            Some(to) => {
                if edge.awaits_steps && self.stubs[to as usize].bounds.size() == Vec2::ZERO {
                    self.problems.push(Problem::new(self.file(edge.from), edge.line, no_size(self.name(to))).warning());
                }
                self.edges.push(Edge { to, ..edge });
            }
            None => {
                holder.take_if(|(index, _)| *index != edge.from);
                let ((_, actor), name) =
                    (holder.get_or_insert_with(|| (edge.from, self.actor(edge.from))), &*edge.name);
                let (what, target) = match edge.binding {
                    true => ("binding", &actor.bindings[name]),
                    false => ("reference", &actor.references[name].target),
                };
                let cause =
                    format!("dangling {what}: `{name}` of `{}` names `{target}`, which is no actor", actor.name);
                self.problems.push(Problem::new(self.file(edge.from), edge.line, cause));
            }
        }
    }
}

fn read_sheets(files: &Files, scripts: &Scripts, jobs: &Jobs, report: Report<'_>) -> Result<Vec<Sheet>, Error> {
    let (paths, mut sheets, mut parsed) = (files.list("actors", "toml")?, Vec::new(), 0);
    let total = paths.len();
    report(Progress { stage: "reading actor files", done: 0, total });
    for (done, path) in (1..).zip(paths) {
        let (first, sheet) = (sheets.len(), || Sheet { path: path.clone(), ..Sheet::default() });
        match files.read(&path).and_then(|raw| Ok((hash_file(&path, &raw), pieces(&files.shown(&path), raw)?))) {
            Ok((hash, pieces)) => {
                sheets.extend(pieces.into_iter().map(|piece| Sheet { piece, ..sheet() }));
                sheets[first].hash = hash;
            }
            Err(problem) => sheets.push(Sheet { malformed: vec![problem], ..sheet() }),
        }
        while sheets.len() - parsed >= if done == total { 1 } else { BATCH } {
            let end = sheets.len().min(parsed + BATCH);
            jobs.for_each(&mut sheets[parsed..end], |sheet| {
                if sheet.malformed.is_empty() {
                    sheet.read(files, scripts).unwrap_or_else(|problem| sheet.malformed.push(problem));
                }
            });
            parsed = end;
            report(match sheets.len() - first {
                total if total > BATCH => Progress { stage: "reading a large file's parts", done: end - first, total },
                _ => Progress { stage: "reading actor files", done, total },
            });
        }
    }
    let mut malformed: Vec<_> = sheets.iter_mut().flat_map(|sheet| sheet.malformed.drain(..)).collect();
    // A fault in a line that all of a file's pieces have is found in each.
    malformed.dedup();
    Error::unless_empty(malformed).map(|()| sheets)
}

/// The scripts' own errors and warnings, and once there are actors, a warning for each script that none has.
fn script_problems(scripts: &Scripts, sheets: &[Sheet]) -> Vec<Problem> {
    let placed: BTreeSet<_> = sheets.iter().flat_map(|sheet| &sheet.scripts).collect();
    let (mut problems, has_actors) = (Vec::new(), sheets.iter().any(|sheet| !sheet.stubs.is_empty()));
    for (name, script) in scripts {
        match script {
            Ok(script) if placed.contains(name) || !has_actors => problems.extend_from_slice(&script.warnings),
            Ok(script) => {
                let cause = format!("no actor has `script = \"{name}\"`, so it never runs");
                problems.push(Problem::new(&script.shown, 0, cause).warning());
            }
            Err(problem) => problems.push(problem.clone()),
        }
    }
    problems
}

/// The scripts, their hash, and warnings of files such as `a.RHAI` beside `a.rhai`.
fn read_scripts(files: &Files, report: Report<'_>) -> Result<(Scripts, u64, Vec<Problem>), Error> {
    let paths = files.list("scripts", "rhai")?;
    let compiler = std::cell::LazyCell::new(Compiler::new);
    let (mut scripts, mut hash, mut twins) = (Scripts::new(), 0u64, Vec::new());
    for (done, path) in (1..).zip(&paths) {
        let script = files.read(path).and_then(|text| {
            hash = hash.wrapping_add(hash_file(path, &text));
            compiler.check(files, path, &text).map(Arc::new)
        });
        if let Some(Ok(twin)) = scripts.insert(stem(path).into(), script) {
            let cause = format!("this file is not used, since {path} has the same name");
            twins.push(Problem::new(&twin.shown, 0, cause).warning());
        }
        report(Progress { stage: "compiling scripts", done, total: paths.len() });
    }
    Ok((scripts, hash, twins))
}

impl Sheet {
    fn read(&mut self, files: &Files, scripts: &Scripts) -> Result<(), Problem> {
        let piece = std::mem::take(&mut self.piece);
        let text = Text::parse_piece(files.shown(&self.path), &piece)?;
        for section in text.fields() {
            if section.key != "actor" {
                return Err(section.unknown("format, actor"));
            }
            for table in section.fields()? {
                match read_actor(&table) {
                    Ok(placed) => self.add(&placed, &text, scripts),
                    Err(problem) => self.malformed.push(problem),
                }
            }
        }
        self.bytes.shrink_to_fit();
        Ok(())
    }

    fn add(&mut self, placed: &Placed, text: &Text<'_>, scripts: &Scripts) {
        let (actor, from, start) = (&placed.actor, self.stubs.len() as u32, self.bytes.len() as u32);
        pack(actor, &mut self.bytes);
        let (position, end) = (actor.transform.position.xz(), self.bytes.len() as u32);
        self.stubs.push(Stub {
            id: actor.id(),
            position,
            bounds: actor.bounds(),
            file: 0,
            line: placed.line,
            start,
            end,
        });
        self.obstacles.extend(actor.obstacle());

        self.problems.extend(placement_faults(placed, scripts).map(|(line, cause)| text.problem(line, cause)));
        let script = actor.script.as_ref().and_then(|name| scripts.get(name)?.as_ref().ok());
        self.scripts.extend(actor.script.as_ref().filter(|name| !self.scripts.contains(*name)).cloned());
        let handlers = script.into_iter().flat_map(|script| script.handlers());
        let steps = handlers.filter(|handler| matches!(handler.event, EventKind::Overlap | EventKind::Leave));
        let stepped_on: BTreeSet<_> = steps.map(|handler| handler.binding.as_ref()).collect();
        if stepped_on.contains(&None) && actor.footprint().is_none() {
            self.problems.push(text.problem(placed.line, no_size(&actor.name)).warning());
        }
        let soft = |name| script.and_then(|script| script.binding(name)).is_none_or(|binding| binding.soft);
        let references = actor.references.iter().map(|(name, link)| (name, &link.target, false, link.soft));
        let bindings = actor.bindings.iter().map(|(name, target)| (name, target, true, soft(name)));
        self.edges.extend(references.chain(bindings).map(|(name, target, binding, soft)| {
            let line = placed.line_of(binding, name);
            let awaits_steps = binding && stepped_on.contains(&Some(name));
            (Edge { from, to: 0, name: name.as_str().into(), binding, soft, awaits_steps, line }, ActorId::of(target))
        }));
    }
}

fn no_size(actor: &str) -> String {
    format!("`{actor}` has no `size`, so the handlers of its `overlap` and `leave` never run")
}

/// Where a script actor and its script disagree, as lines and causes.
pub(crate) fn placement_faults(placed: &Placed, scripts: &Scripts) -> impl Iterator<Item = (u32, String)> + use<> {
    let (actor, mut faults) = (&placed.actor, Vec::new());
    match actor.script.as_ref().map(|name| (name, scripts.get(name))) {
        Some((name, None)) => {
            faults.push((
                placed.line,
                format!("`{}` has the script `{name}`, but there is no scripts/{name}.rhai", actor.name),
            ));
        }
        Some((_, Some(Ok(script)))) => {
            let unbound = script.bindings().iter().filter(|binding| !actor.bindings.contains_key(&binding.name));
            for binding in unbound.take(MOST_UNBOUND) {
                let (name, place) = (&binding.name, format!("{}:{}", script.path(), binding.line));
                let cause =
                    format!("unbound variable: `{}` gives no actor for `{name}`, declared at {place}", actor.name);
                faults.push((placed.line, cause));
            }
            for name in actor.bindings.keys().filter(|name| script.binding(name).is_none()) {
                faults.push((placed.line_of(true, name), format!("{} has no `bind {name};`", script.path())));
            }
        }
        None | Some((_, Some(Err(_)))) => {}
    }
    faults.into_iter()
}
