//! The one pass over a world's files: it packs each actor into bytes, and resolves the links between them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};
use hemiola_jobs::Jobs;
use hemiola_nav::Shape;

use crate::actor::fnv;
use crate::files::{Report, stem};
use crate::pack::{pack, unpack, unpack_name};
use crate::script::{Compiler, Script};
use crate::text::{Placed, Text, read_actor};
use crate::{Actor, ActorId, Area, Error, Files, Problem, Progress};

/// Files read between two reports of progress.
const BATCH: usize = 16;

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
    pub line: u32,
}

/// One file of actors.
#[derive(Default)]
pub(crate) struct Sheet {
    pub path: String,
    pub obstacles: Vec<Shape>,
    pub hash: u64,
    bytes: Vec<u8>,
    stubs: Vec<Stub>,
    /// With `from` counted within this file, and `to` yet to be found.
    edges: Vec<(Edge, ActorId)>,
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
        let (scripts, script_hash) = read_scripts(files, report)?;
        let sheet = |path| Sheet { path, ..Sheet::default() };
        let mut sheets: Vec<_> = files.list("actors", "toml")?.into_iter().map(sheet).collect();
        let (mut done, total) = (0, sheets.len());
        for batch in sheets.chunks_mut(BATCH) {
            report(Progress { stage: "reading actor files", done, total });
            jobs.for_each(batch, |sheet| sheet.read(files, &scripts).unwrap_or_else(|bad| sheet.malformed.push(bad)));
            done += batch.len();
        }
        report(Progress { stage: "reading actor files", done, total });
        Error::unless_empty(sheets.iter_mut().flat_map(|sheet| sheet.malformed.drain(..)).collect())?;

        let mut problems: Vec<_> = scripts.values().filter_map(|script| script.clone().err()).collect();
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
        loose.into_iter().for_each(|(edge, target)| survey.resolve(edge, target));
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

    fn resolve(&mut self, edge: Edge, target: ActorId) {
        let find = |id| self.by_id.binary_search_by_key(&id, |entry| entry.0).ok().map(|at| self.by_id[at].1);
        match find(target) {
            // The later copy of a duplicate is left out of the world, and so are its links.
            Some(_) if find(self.stubs[edge.from as usize].id) != Some(edge.from) => {}
            Some(to) => self.edges.push(Edge { to, ..edge }),
            None => {
                let (actor, name) = (self.actor(edge.from), &*edge.name);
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

fn read_scripts(files: &Files, report: Report<'_>) -> Result<(Scripts, u64), Error> {
    let paths = files.list("scripts", "rhai")?;
    let compiler = std::cell::LazyCell::new(Compiler::new);
    let (mut scripts, mut hash) = (Scripts::new(), 0u64);
    for (done, path) in (1..).zip(&paths) {
        let script = files.read(path).and_then(|text| {
            hash = hash.wrapping_add(hash_file(path, &text));
            compiler.check(files, path, &text).map(Arc::new)
        });
        scripts.insert(stem(path).into(), script);
        report(Progress { stage: "compiling scripts", done, total: paths.len() });
    }
    Ok((scripts, hash))
}

impl Sheet {
    fn read(&mut self, files: &Files, scripts: &Scripts) -> Result<(), Problem> {
        let raw = files.read(&self.path)?;
        self.hash = hash_file(&self.path, &raw);
        let text = Text::parse(files.shown(&self.path), &raw)?;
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
        let soft = |name| script.and_then(|script| script.binding(name)).is_none_or(|binding| binding.soft);
        let references = actor.references.iter().map(|(name, link)| (name, &link.target, false, link.soft));
        let bindings = actor.bindings.iter().map(|(name, target)| (name, target, true, soft(name)));
        self.edges.extend(references.chain(bindings).map(|(name, target, binding, soft)| {
            let line = placed.line_of(binding, name);
            (Edge { from, to: 0, name: name.as_str().into(), binding, soft, line }, ActorId::of(target))
        }));
    }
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
            for binding in script.bindings().iter().filter(|binding| !actor.bindings.contains_key(&binding.name)) {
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
