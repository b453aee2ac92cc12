//! A world as its files describe it: checked, and ready to stream.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use glam::{IVec2, Vec2};
use hemiola_files::Stamps;
use hemiola_jobs::Jobs;
use hemiola_nav::Grid;
use hemiola_trace::{MemoryTag, zone};

use crate::files::{MANIFEST, Report};
use crate::partition::{Partition, Stored, area_of, cell_of};
use crate::survey::{Scripts, Survey, hash_file};
use crate::text::Text;
use crate::{
    Actor, ActorId, Area, Cluster, Error, Files, Handler, Problem, Progress, Script, Severity, WorldSettings, cluster,
    ground, unused,
};

const MAX_GRID_SIDE: f32 = 16_000.0;

/// An opened world. It never changes, and clones share it.
///
/// It holds 12 bytes for each actor, the clusters, the scripts and the navigation grid. The actors themselves wait in
/// a compact form, which for more than 10,000 of them is in a temporary file.
#[derive(Clone)]
pub struct World(pub(crate) Arc<Contents>);

pub(crate) struct Contents {
    files: Files,
    settings: WorldSettings,
    pub partition: Partition,
    /// The file of each sheet, by the index that [`Stored`] has.
    paths: Vec<String>,
    cells: Vec<WorldCell>,
    bounds: Area,
    clusters: Vec<Cluster>,
    pub scripts: Scripts,
    /// Each bound actor with a script actor that binds it, sorted.
    bound: Vec<(ActorId, ActorId)>,
    grid: Grid,
    problems: Vec<Problem>,
    actor_hash: u64,
    script_hash: u64,
    /// Taken before the files were read, so that a watcher misses no save.
    pub stamps: Stamps,
}

/// A cell in which actors stand.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldCell {
    /// Its ground.
    pub area: Area,
    /// How many the files place there.
    pub actor_count: usize,
}

/// A handler that hears an actor's events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listener<'a> {
    /// The id of the script actor.
    pub actor: String,
    /// Its script.
    pub script: &'a Script,
    /// The function there.
    pub handler: &'a Handler,
}

impl World {
    /// Reads, checks and partitions a world, with the files spread over the workers.
    ///
    /// A world with [`problems`](Self::problems) still runs: a dangling reference resolves to nothing, the first of two
    /// duplicates is kept, and a faulty script does not start.
    ///
    /// # Errors
    /// If a TOML file is missing, unreadable, malformed or of a newer format, the world passes a limit, or a large
    /// world's temporary file cannot be written.
    pub fn open(files: &Files, jobs: &Jobs) -> Result<Self, Error> {
        Self::open_with(files, jobs, |_| {}, |_| {})
    }

    /// As [`open`](Self::open), and lets you change the settings first and follow the progress.
    ///
    /// # Errors
    /// As `open`, and if `adjust` puts a length out of the range that `world.toml` allows.
    pub fn open_with(
        files: &Files,
        jobs: &Jobs,
        adjust: impl FnOnce(&mut WorldSettings),
        mut progress: impl FnMut(Progress),
    ) -> Result<Self, Error> {
        let (_zone, _memory) = (zone!("open world"), MemoryTag::new("world/index").enter());
        files.check_manifest(MANIFEST)?;
        let (stamps, raw) = (Stamps::of(crate::watch::paths(files)), files.read(MANIFEST)?);
        let text = Text::parse(files.shown(MANIFEST), &raw)?;
        let mut settings = WorldSettings::read(&text, files.folder_name(), |_| Ok(false))?;
        adjust(&mut settings);
        settings.check().map_err(|cause| text.problem(0, cause))?;
        let survey = Survey::take(files, jobs, &mut progress)?;
        Self::build(survey, settings, hash_file(MANIFEST, &raw), stamps, &mut progress)
    }

    fn build(
        mut survey: Survey,
        settings: WorldSettings,
        hash: u64,
        stamps: Stamps,
        report: Report<'_>,
    ) -> Result<Self, Error> {
        let mut clustering = cluster::find(&survey, &settings);
        let partition = Partition::new(&survey, &clustering.bounds, settings.cell_size, report).map_err(|error| {
            Problem::new(std::env::temp_dir().display(), 0, format!("cannot keep the actors in a file here: {error}"))
        })?;
        let mut counts = BTreeMap::<[i32; 2], usize>::new();
        survey
            .stubs
            .iter()
            .for_each(|stub| *counts.entry(cell_of(stub.position, settings.cell_size).into()).or_default() += 1);
        let cell = |(cell, actor_count): ([i32; 2], _)| WorldCell {
            area: area_of(IVec2::from(cell), cell.into(), settings.cell_size),
            actor_count,
        };
        let bounds = survey.stubs.iter().map(|stub| stub.bounds).reduce(Area::union);
        let bounds = bounds.unwrap_or(Area { min: Vec2::ZERO, max: Vec2::ZERO });
        let grid = lay_grid(&mut survey, &settings, bounds, report)?;

        let id = |index: u32| survey.stubs[index as usize].id;
        let bindings = survey.edges.iter().filter(|edge| edge.binding);
        let mut bound: Vec<_> = bindings.map(|edge| (id(edge.to), id(edge.from))).collect();
        bound.sort_unstable();
        bound.dedup();
        bound.shrink_to_fit();
        survey.problems.append(&mut clustering.problems);
        survey.problems.extend(unused::files(&survey.files, MANIFEST, "actors"));
        survey.problems.sort_by(|a, b| (b.severity, &a.file, a.line).cmp(&(a.severity, &b.file, b.line)));
        Ok(Self(Arc::new(Contents {
            cells: counts.into_iter().map(cell).collect(),
            actor_hash: survey.sheets.iter().fold(hash, |hash, sheet| hash.wrapping_add(sheet.hash)),
            script_hash: survey.script_hash,
            paths: survey.sheets.into_iter().map(|sheet| sheet.path).collect(),
            files: survey.files,
            clusters: clustering.clusters,
            scripts: survey.scripts,
            problems: survey.problems,
            settings,
            partition,
            bounds,
            bound,
            grid,
            stamps,
        })))
    }

    /// What it was opened from.
    pub(crate) fn files(&self) -> &Files {
        &self.0.files
    }

    /// What `world.toml` says.
    pub fn settings(&self) -> &WorldSettings {
        &self.0.settings
    }

    /// The findings of the map check: errors first, then by file and line.
    pub fn problems(&self) -> &[Problem] {
        &self.0.problems
    }

    /// Whether none of the [`problems`](Self::problems) is an error.
    pub fn passes(&self) -> bool {
        self.problems().iter().all(|problem| problem.severity < Severity::Error)
    }

    /// How many actors it has.
    pub fn actor_count(&self) -> usize {
        self.0.partition.actors()
    }

    /// The box around all actors.
    pub fn bounds(&self) -> Area {
        self.0.bounds
    }

    /// Each cell in which actors stand.
    pub fn cells(&self) -> &[WorldCell] {
        &self.0.cells
    }

    /// Its clusters, longest first.
    pub fn clusters(&self) -> &[Cluster] {
        &self.0.clusters
    }

    /// The whole world's ground, with the solid actors as the files place them.
    pub fn navigation(&self) -> &Grid {
        &self.0.grid
    }

    /// A hash of all its files, which is the same on every machine.
    pub fn fingerprint(&self) -> u64 {
        self.0.actor_hash.wrapping_add(self.0.script_hash)
    }

    /// A hash of all but the scripts: what a client must have in common with its server.
    pub fn actor_fingerprint(&self) -> u64 {
        self.0.actor_hash
    }

    /// The names of its scripts, whether they compile or not.
    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.0.scripts.keys().map(String::as_str)
    }

    /// A script, if there is one of this name and it compiles.
    pub fn script(&self, name: &str) -> Option<&Script> {
        self.0.scripts.get(name)?.as_deref().ok()
    }

    /// An actor as its file has it. This reads the actor's whole cell, so it suits tools more than frames.
    pub fn actor(&self, id: ActorId) -> Option<Actor> {
        self.stored(id).map(|(.., actor)| actor)
    }

    /// Visits every actor as its file has it, one cell at a time. It fails if the temporary file cannot be read.
    pub fn visit_actors(&self, mut visit: impl FnMut(Actor)) -> std::io::Result<()> {
        let partition = &self.0.partition;
        (0..partition.groups.len() as u32).try_for_each(|group| partition.read(group, |(.., actor)| visit(actor)))
    }

    /// The path within the world, and the line, at which an actor is written. It costs as much as
    /// [`actor`](Self::actor).
    pub fn locate(&self, id: ActorId) -> Option<(&str, u32)> {
        self.stored(id).map(|(file, line, _)| (self.0.paths[file as usize].as_str(), line))
    }

    /// The script actors that bind an actor.
    fn binders(&self, id: ActorId) -> impl Iterator<Item = ActorId> {
        let first = self.0.bound.partition_point(|(target, _)| *target < id);
        self.0.bound[first..].iter().take_while(move |(target, _)| *target == id).map(|(_, binder)| *binder)
    }

    /// The handlers that hear an actor's events: those of its own script, and of every script that binds it.
    pub fn listeners(&self, id: ActorId) -> Vec<Listener<'_>> {
        let mut listeners = Vec::new();
        let owners = [id].into_iter().chain(self.binders(id).filter(|binder| *binder != id));
        for actor in owners.filter_map(|owner| self.actor(owner)) {
            let Some(script) = actor.script.as_ref().and_then(|name| self.script(name)) else { continue };
            for handler in script.handlers() {
                let heard = handler.binding.as_ref().map_or(Some(&actor.name), |name| actor.bindings.get(name));
                if heard.is_some_and(|heard| ActorId::of(heard) == id) {
                    listeners.push(Listener { actor: actor.name.clone(), script, handler });
                }
            }
        }
        listeners
    }

    fn stored(&self, id: ActorId) -> Option<Stored> {
        let (partition, mut found) = (&self.0.partition, None);
        let keep = |stored: Stored| {
            if stored.2.id() == id {
                found = Some(stored);
            }
        };
        partition.read(partition.home(id)?, keep).ok()?;
        found
    }
}

fn lay_grid(survey: &mut Survey, settings: &WorldSettings, actors: Area, report: Report<'_>) -> Result<Grid, Problem> {
    let _memory = MemoryTag::new("world/navigation").enter();
    let area = settings.navigation_bounds.unwrap_or(actors.grown(settings.cell_size));
    let step = settings.navigation_cell_size.max(area.span() / MAX_GRID_SIDE);
    if step > settings.navigation_cell_size {
        let cause = format!("the world is {:.0} m long, so navigation uses cells of {step:.2} m", area.span());
        survey.problems.push(survey.files.problem(MANIFEST, 0, cause).warning());
    }
    let cells = (area.size() / step).ceil().as_uvec2();
    let mut grid =
        Grid::new(area.min, step, cells.x, cells.y).map_err(|error| survey.files.problem(MANIFEST, 0, error))?;
    let obstacles =
        survey.sheets.iter().flat_map(|sheet| &sheet.obstacles).map(|shape| shape.grown(settings.agent_radius));
    let filing = survey.stubs.iter().map(|stub| ground::filing(stub.bounds));
    let cost: f64 = obstacles.clone().map(|shape| ground::blocking(&shape, &grid)).chain(filing).sum();
    if cost > ground::MAX_IN_WORLD {
        let most = ground::MAX_IN_WORLD;
        let cause = format!(
            "the actors' footprints come to {cost:.0} cells of ground, and the limit is {most}; \
             use fewer large actors, or larger navigation cells"
        );
        return Err(survey.files.problem(MANIFEST, 0, cause));
    }
    let total = obstacles.clone().count();
    for (done, shape) in (1..).zip(obstacles) {
        grid.add_obstacle(&shape);
        report(Progress { stage: "laying the navigation grid", done, total });
    }
    Ok(grid)
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "World({:?}, {} actors)", self.settings().name, self.actor_count())
    }
}
