//! The maps: streamed worlds of actors and scripts, laid over the valley.
//!
//! A map has its own ground and actors. The creatures, their gardens and the player's pack are the same on all of
//! them: the herd travels too. Scripts run where requests are decided, in a game played alone or on the server.

mod atlas;
mod hosted;
mod saved;
mod visit;

use std::fmt;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::{Footprint, Garden};
use hemiola_jobs::Jobs;
use hemiola_tick::Budget;
use hemiola_world::{Effect, Runtime, RuntimeSettings, Severity, Watcher};

pub use self::atlas::{Atlas, Map};
pub(crate) use self::hosted::{Hosted, MapNews};
pub(crate) use self::saved::SavedMaps;
pub(crate) use self::visit::Visit;
use crate::field::{Fields, MAX_FIELDS, MAX_TILES};
use crate::{Config, Event, Pack, Resource, Terrain};

/// A line from a map.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// For the player: a script's words, or news of a journey or a reload.
    Said(String),
    /// For the designer: a script's `print`, or a warning of the map check.
    Logged(String),
    /// A script was stopped, or a map has an error. The game goes on.
    Trouble(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Said(text) | Self::Logged(text) => f.write_str(text),
            Self::Trouble(text) => write!(f, "warning: {text}"),
        }
    }
}

/// A map in play.
struct Site {
    runtime: Runtime,
    terrain: Arc<Terrain>,
    watcher: Watcher,
    footprints: Vec<Footprint>,
    /// Whether the plants have yet to make way for them.
    footprints_are_new: bool,
    /// Why its last save was not taken, its errors, and the scripts that have failed since it was opened.
    troubles: Vec<String>,
}

impl Site {
    /// `scene` is the ground that the game would have with no map.
    fn new(map: &Map, config: &Config, scene: &Arc<Terrain>, jobs: &Jobs, run_scripts: bool) -> Self {
        let (runtime, watcher) = (Self::start(map, config, jobs, run_scripts), Watcher::new(map.world()));
        let terrain = map.terrain(config.seed, scene);
        Self { runtime, terrain, watcher, footprints: Vec::new(), footprints_are_new: false, troubles: Vec::new() }
    }

    /// The map as its files have it, with nothing loaded.
    fn start(map: &Map, config: &Config, jobs: &Jobs, run_scripts: bool) -> Runtime {
        let mut settings = RuntimeSettings::default();
        if config.deterministic {
            (settings.streaming, settings.scripts) = (Budget::Count(1000), Budget::Count(32));
        }
        settings.run_scripts = run_scripts;
        Runtime::new(map.world(), jobs, &settings)
    }

    /// Reports what is wrong with a map that was just read, and finds its footprints.
    fn survey(&mut self, map: &Map, notices: &mut Vec<Notice>) {
        self.troubles.clear();
        match map.footprints() {
            Ok(footprints) => (self.footprints, self.footprints_are_new) = (footprints, true),
            Err(error) => self.report(format!("the actors of {} cannot be read: {error}", map.name()), notices),
        }
        for problem in self.runtime.world().clone().problems().iter().take(20) {
            match problem.severity {
                Severity::Error => self.report(problem.to_string(), notices),
                _ => notices.push(Notice::Logged(format!("warning: {problem}"))),
            }
        }
    }

    /// Plants its ground, or reports why not.
    fn sow(&mut self, map: &Map, fields: &mut Fields, notices: &mut Vec<Notice>) {
        if !fields.sow(&self.terrain) {
            let limits = format!("plants on {MAX_FIELDS} terrains, of {MAX_TILES} tiles in all");
            self.report(format!("nothing grows on {}: a game has room for {limits}", map.name()), notices);
        }
    }

    fn report(&mut self, trouble: String, notices: &mut Vec<Notice>) {
        self.troubles.push(trouble.clone());
        notices.push(Notice::Trouble(trouble));
    }

    /// Takes the files' latest save, if there is one and it opens. The ground stays as it is.
    fn reload(&mut self, map: &mut Map, notices: &mut Vec<Notice>) -> bool {
        match self.watcher.poll() {
            Some(Ok(world)) => {
                self.runtime.reload(&world);
                *map = map.with_world(world);
                notices.push(Notice::Said(format!("Reloaded {}", map.name())));
                self.survey(map, notices);
                return true;
            }
            Some(Err(error)) => {
                self.troubles.clear();
                self.report(format!("{error}; keeping the last good map"), notices);
            }
            None => {}
        }
        false
    }

    /// Has the runtime take a `step`. `take` gets the effects that are for players.
    fn play(
        &mut self,
        step: impl FnOnce(&mut Runtime) -> &[Effect],
        notices: &mut Vec<Notice>,
        mut take: impl FnMut(Option<u32>, Gift),
    ) {
        for effect in step(&mut self.runtime) {
            match effect {
                Effect::Say { player, text, .. } => take(*player, Gift::Words(plain(text))),
                Effect::Give { player, item, amount, .. } => {
                    let resource = Resource::ALL.into_iter().find(|resource| resource.name() == item);
                    resource.into_iter().for_each(|resource| take(Some(*player), Gift::Goods(resource, *amount)));
                }
                Effect::Failed(problem) => {
                    self.troubles.push(problem.to_string());
                    notices.push(Notice::Trouble(problem.to_string()));
                }
                Effect::Print(text) => notices.push(Notice::Logged(plain(text))),
                Effect::Signal { name, value, .. } => notices.push(Notice::Logged(plain(&format!("{name}: {value}")))),
                _ => {}
            }
        }
    }

    /// Tells the zones that a player stands in what came of a request.
    fn tell(&mut self, player: u16, at: Vec3, event: Event) {
        let (player, at): (u32, Vec2) = (player.into(), at.xz());
        match event {
            Event::Harvested { gained, .. } => {
                for (item, amount) in items(gained).into_iter().filter(|(_, amount)| *amount > 0) {
                    self.runtime.notify_at(at, &hemiola_world::Event::harvest(player, item, amount));
                }
            }
            Event::Built { kind, .. } => {
                self.runtime.notify_at(at, &hemiola_world::Event::structure_placed(player, kind.name()));
            }
            _ => {}
        }
    }
}

/// Keeps plants out of the maps' footprints, if any are new. Maps that share a terrain share its plants too.
fn make_way(sites: &mut [Site], fields: &mut Fields, gardens: &mut [Garden]) {
    if sites.iter().any(|site| site.footprints_are_new) {
        sites.iter_mut().for_each(|site| site.footprints_are_new = false);
        let on = |plan| sites.iter().filter(move |site| site.terrain.plan() == plan);
        fields.keep_out(gardens, |plan| on(plan).flat_map(|site| site.footprints.iter().cloned()).collect());
    }
}

/// What a script has for a player.
enum Gift {
    Words(String),
    /// Below zero, it is taken.
    Goods(Resource, i64),
}

fn add(pack: &mut Pack, resource: Resource, amount: i64) {
    pack[resource] = (i64::from(pack[resource]) + amount).clamp(0, u32::MAX.into()) as u32;
}

fn items(pack: Pack) -> [(&'static str, u32); 3] {
    Resource::ALL.map(|resource| (resource.name(), pack[resource]))
}

fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}
