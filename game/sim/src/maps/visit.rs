//! The maps as one player's game has them.

use std::time::Duration;

use glam::Vec3Swizzles;
use hemiola_jobs::Jobs;
use hemiola_trace::{MemoryTag, message};
use hemiola_world::{Actor, Runtime, Source};

use super::{Atlas, Gift, Map, MapNews, Notice, Site, add, items};
use crate::animals::Animals;
use crate::frame::{Turn, World};
use crate::net::Session;
use crate::player::Walker;
use crate::random::fold;
use crate::{Config, CreatureId};

/// Solid actors this many metres from the player can stop it: more than it covers in the longest frame.
const BUMP_RANGE: f32 = 6.0;

pub(crate) struct Visit {
    atlas: Atlas,
    sites: Vec<Site>,
    pub present: usize,
    /// Of this frame.
    pub notices: Vec<Notice>,
    /// Those from before the first frame, which it passes on.
    early: bool,
    /// How often the ground has been exchanged.
    pub terrain_version: u32,
    config: Config,
    jobs: Jobs,
    memory: MemoryTag,
}

impl Visit {
    /// Starts on the first map, beside the Elder. A connected game runs no scripts.
    pub(crate) fn new(
        atlas: Atlas,
        config: &Config,
        jobs: &Jobs,
        world: &mut World,
        clock: Duration,
        session: Option<&mut Session>,
    ) -> Self {
        let memory = MemoryTag::new("game/maps");
        let _memory = memory.enter();
        let site = |map| Site::new(map, config, &world.valley.terrain, jobs, session.is_none());
        let (mut sites, mut notices): (Vec<_>, _) = (atlas.0.iter().map(site).collect(), Vec::new());
        sites.iter_mut().for_each(|site| site.report_check(&mut notices));
        let (config, jobs) = (config.clone(), jobs.clone());
        let mut visit =
            Self { atlas, sites, present: 0, notices, early: true, terrain_version: 0, config, jobs, memory };
        if visit.lay_ground(world, clock) {
            world.walker =
                Walker::new(&world.valley, &world.creatures[CreatureId::ELDER.index()], world.walker.player.id);
        }
        session.into_iter().for_each(|session| session.enter(None));
        visit.play(world, None);
        visit
    }

    pub(crate) fn maps(&self) -> &[Map] {
        self.atlas.maps()
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.sites[self.present].runtime
    }

    pub(crate) fn troubles(&self) -> &[String] {
        &self.sites[self.present].troubles
    }

    /// Adds which map this is, and what has changed on each, to a hash.
    pub(crate) fn hash(&self, start: u64) -> u64 {
        let changes = self.sites.iter().flat_map(|site| site.runtime.changes_since(0));
        let bytes = changes.flat_map(|change| postcard::to_allocvec(&change).unwrap_or_default());
        bytes.fold(fold(start, self.present as u64), |hash, byte| fold(hash, byte.into()))
    }

    /// Takes the player to a map's start.
    pub(crate) fn travel(&mut self, map: usize, world: &mut World, clock: Duration, session: Option<&mut Session>) {
        if map >= self.sites.len() {
            return;
        }
        let _memory = self.memory.enter();
        if map != self.present {
            self.sites[self.present].play(&[], None, &mut self.notices, |_, _| {});
            self.present = map;
        }
        let (position, heading) = self.atlas.0[map].arrival(&self.sites[map].terrain);
        world.walker.set_down(position, heading);
        self.lay_ground(world, clock);
        session.into_iter().for_each(|session| session.enter(Some(map as u8)));
        self.notices.push(Notice::Said(format!("Welcome to {}", self.atlas.0[map].name())));
        self.play(world, None);
    }

    /// Puts the creatures and animals on the present map's ground. Returns whether that differs from what they had.
    fn lay_ground(&mut self, world: &mut World, clock: Duration) -> bool {
        let terrain = &self.sites[self.present].terrain;
        if std::sync::Arc::ptr_eq(terrain, &world.valley.terrain) {
            return false;
        }
        world.valley.terrain = terrain.clone();
        world.creatures = world.valley.ids().map(|id| world.valley.creature(id, clock)).collect();
        let (config, budget) =
            (Config { strategy: world.animals.strategy(), ..self.config.clone() }, world.animals.budget());
        world.animals = Animals::new(&config, &self.jobs, terrain.clone(), world.walker.player.position);
        world.animals.set_budget(budget);
        self.terrain_version += 1;
        true
    }

    /// Takes in saved files, the server's news and the wish to travel, and shows the player what is in its way.
    pub(crate) fn before_frame(&mut self, turn: &Turn, world: &mut World, mut session: Option<&mut Session>) {
        let _memory = self.memory.enter();
        if !std::mem::take(&mut self.early) {
            self.notices.clear();
        }
        for index in 0..self.sites.len() {
            if self.sites[index].reload(&mut self.atlas.0[index], &mut self.notices) && index == self.present {
                self.play(world, None);
            }
        }
        for news in session.iter_mut().flat_map(|session| session.map_news.drain(..)) {
            match news {
                MapNews::Said(text) => self.notices.push(Notice::Said(super::plain(&text))),
                // One that does not fit is of an actor that this game's files no longer have.
                MapNews::Changed(map, actor, change) => {
                    _ = self.sites.get_mut(usize::from(map)).map(|site| site.runtime.apply(actor, change));
                }
            }
        }
        if let Some(map) = turn.input.travel {
            self.travel(map, world, turn.clock, session);
        }
        let near = self.runtime().actors_near(world.walker.player.position.xz(), BUMP_RANGE);
        world.walker.obstacles.clear();
        world.walker.obstacles.extend(near.filter(|actor| actor.solid).filter_map(Actor::footprint));
    }

    /// Streams around the player's new place, and runs the scripts.
    pub(crate) fn after_frame(&mut self, turn: &Turn, world: &mut World) {
        let (_memory, player) = (self.memory.enter(), world.walker.player);
        world.holding.events.iter().for_each(|event| self.sites[self.present].tell(player.id, player.position, *event));
        self.play(world, Some(turn.dt));
        self.notices.iter().for_each(|notice| message(format_args!("{notice}")));
    }

    fn play(&mut self, world: &mut World, dt: Option<Duration>) {
        let (player, carried, mut words) = (world.walker.player, items(world.holding.pack), Vec::new());
        let source = Source::new(player.id.into(), player.position).carrying(&carried);
        self.sites[self.present].play(&[source], dt, &mut self.notices, |_, gift| match gift {
            Gift::Words(text) => words.push(Notice::Said(text)),
            Gift::Goods(resource, amount) => add(&mut world.holding.pack, resource, amount),
        });
        self.notices.append(&mut words);
    }
}
