//! Worlds, through the public API.

mod check;
mod convert;
mod edit;
mod format;
mod limits;
mod scripts;
mod streaming;
mod unused;

use std::path::{Path, PathBuf};
use std::time::Duration;

use glam::vec3;
use hemiola_jobs::Jobs;
use hemiola_tick::Budget;
use hemiola_world::{Actor, ActorId, Effect, Error, Files, Runtime, RuntimeSettings, Source, Value, World};

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();

/// `actors` and `settings` follow a line `format = 1`.
fn try_open(settings: &str, actors: &str, scripts: &[(&str, &str)]) -> Result<World, Error> {
    let toml = [("world.toml", settings), ("actors/a.toml", actors)];
    let toml = toml.map(|(path, text)| (path.to_owned(), format!("format = 1\n{text}")));
    let scripts = scripts.iter().map(|(name, text)| (format!("scripts/{name}.rhai"), (*text).to_owned()));
    World::open(&Files::in_memory("w", toml.into_iter().chain(scripts)), &Jobs::new(0))
}

fn open(actors: &str, scripts: &[(&str, &str)]) -> World {
    try_open("", actors, scripts).unwrap()
}

fn open_folder(path: &Path) -> World {
    World::open(&Files::folder(path), &Jobs::new(1)).unwrap()
}

fn problems(world: &World) -> Vec<String> {
    world.problems().iter().map(|problem| problem.to_string().replace('\\', "/")).collect()
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every file under a folder, with its text.
fn contents(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = PathBuf::from(path.file_name().unwrap());
        match path.is_dir() {
            true => found.extend(contents(&path).into_iter().map(|(inner, text)| (name.join(inner), text))),
            false => found.push((name, std::fs::read_to_string(&path).unwrap())),
        }
    }
    found.sort();
    found
}

fn copy_of(path: &str, change: impl Fn(&str) -> String) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for (path, text) in contents(&in_crate(path)) {
        let path = copy.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, change(&text)).unwrap();
    }
    copy
}

/// One player in a world, at ten frames a second, with budgets that are counts.
struct Play {
    runtime: Runtime,
    wood: u32,
    effects: Vec<Effect>,
}

impl Play {
    fn new(world: &World) -> Self {
        Self::with_budgets(world, 10_000, 10_000)
    }

    fn with_budgets(world: &World, steps: usize, scripts: usize) -> Self {
        let mut settings = RuntimeSettings::default();
        (settings.streaming, settings.scripts) = (Budget::Count(steps), Budget::Count(scripts));
        Self { runtime: Runtime::new(world, &Jobs::new(0), &settings), wood: 0, effects: Vec::new() }
    }

    fn stand(&mut self, x: f32, z: f32, frames: usize) {
        for _ in 0..frames {
            let items = [("wood", self.wood)];
            let player = Source::new(7, vec3(x, 0.0, z)).carrying(&items);
            for effect in self.runtime.update(&[player], Duration::from_millis(100)) {
                if let Effect::Give { amount, .. } = effect {
                    self.wood = (i64::from(self.wood) + amount).try_into().unwrap();
                }
                self.effects.push(effect.clone());
            }
        }
    }

    fn has(&self, id: &str) -> bool {
        self.runtime.actor(ActorId::of(id)).is_some()
    }

    fn actor(&self, id: &str) -> &Actor {
        self.runtime.actor(ActorId::of(id)).unwrap_or_else(|| panic!("{id} is not loaded"))
    }

    fn property(&self, id: &str, key: &str) -> Option<Value> {
        self.actor(id).properties.get(key).cloned()
    }

    /// What was said or went wrong since the last call.
    fn heard(&mut self) -> Vec<String> {
        let line = |effect| match effect {
            Effect::Say { text, .. } | Effect::Print(text) => Some(text),
            Effect::Failed(problem) => Some(problem.to_string().replace('\\', "/")),
            _ => None,
        };
        self.effects.drain(..).filter_map(line).collect()
    }
}
