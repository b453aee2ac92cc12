//! The maps as one player's game has them.

use std::time::Duration;

use glam::Vec3Swizzles;
use hemiola_foliage::Garden;
use hemiola_jobs::Jobs;
use hemiola_trace::{MemoryTag, message};
use hemiola_world::{Actor, Effect, Runtime, Source};

use super::{Atlas, Gift, Map, MapNews, Notice, SavedMaps, Site, add, items, make_way, saved};
use crate::budget::BudgetUsers;
use crate::creature::Valley;
use crate::net::Session;
use crate::play_state::PlayState;
use crate::player::Walker;
use crate::random::fold;
use crate::terrain::TerrainPlan;
use crate::world::{CurrentFrame, WorldMut};
use crate::{Config, CreatureId, Pack, Player, Resource};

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
    pub has_travelled: bool,
    /// What the scripts have given or taken in this frame, until it goes into the pack.
    gifts: Vec<(Resource, i64)>,
    memory: MemoryTag,
}

impl Visit {
    /// Starts on the first map, beside the Elder. A connected game runs no scripts.
    pub(crate) fn new(
        atlas: Atlas,
        config: &Config,
        jobs: &Jobs,
        world: &mut WorldMut<'_>,
        clock: Duration,
        session: Option<&mut Session>,
    ) -> Self {
        let memory = MemoryTag::new("game/maps");
        let _memory = memory.enter();
        let site = |map| Site::new(map, config, &world.valley.terrain, jobs, session.is_none());
        let (mut sites, mut notices): (Vec<_>, _) = (atlas.0.iter().map(site).collect(), Vec::new());
        sites.iter_mut().zip(&atlas.0).for_each(|(site, map)| site.survey(map, &mut notices));
        // A connected game already has its server's fields.
        for (site, map) in sites.iter_mut().zip(&atlas.0).filter(|_| session.is_none()) {
            site.sow(map, &mut world.valley.fields, &mut notices);
        }
        world.valley.fields.add_tiles(&mut world.play.gardens);
        make_way(&mut sites, &mut world.valley.fields, &mut world.play.gardens);
        let mut visit =
            Self { atlas, sites, present: 0, notices, early: true, has_travelled: false, gifts: Vec::new(), memory };
        if visit.lay_ground(world, clock) {
            *world.walker =
                Walker::new(world.valley, &world.creatures[CreatureId::ELDER.index()], world.walker.player.id);
        }
        session.into_iter().for_each(|session| session.enter(None));
        visit.settle(world);
        visit
    }

    pub(crate) fn draw_on(&mut self, users: &BudgetUsers) {
        self.sites.iter_mut().for_each(|site| site.runtime.draw_on(users.streaming.clone(), users.scripts.clone()));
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
    pub(crate) fn travel(
        &mut self,
        map: usize,
        world: &mut WorldMut<'_>,
        clock: Duration,
        session: Option<&mut Session>,
    ) {
        if map >= self.sites.len() {
            return;
        }
        let _memory = self.memory.enter();
        self.has_travelled = true;
        if map != self.present {
            self.sites[self.present].play(|runtime| runtime.settle(&[]), &mut self.notices, |_, _| {});
            self.present = map;
        }
        let (position, heading) = self.atlas.0[map].arrival(&self.sites[map].terrain);
        world.walker.set_down(position, heading);
        self.lay_ground(world, clock);
        session.into_iter().for_each(|session| session.enter(Some(map as u8)));
        self.notices.push(Notice::Said(format!("Welcome to {}", self.atlas.0[map].name())));
        self.settle(world);
    }

    pub(crate) fn changes(&self) -> u64 {
        saved::changes(&self.sites)
    }

    pub(crate) fn plans(&self) -> Vec<(&str, TerrainPlan)> {
        saved::plans(&self.atlas, &self.sites)
    }

    pub(crate) fn save(&self, into: &mut SavedMaps) {
        saved::save(&self.atlas, &self.sites, into);
    }

    /// Makes the map of this name the present one, if there is one. [`restore`](Self::restore) must follow.
    pub(crate) fn return_to(&mut self, name: &str, world: &mut WorldMut<'_>, clock: Duration) -> bool {
        let Some(map) = self.atlas.0.iter().position(|map| map.name() == name) else { return false };
        self.present = map;
        self.lay_ground(world, clock);
        true
    }

    /// Starts the maps again, so that their scripts wake to the saved changes.
    pub(crate) fn restore(&mut self, from: &mut SavedMaps, config: &Config, jobs: &Jobs, world: &mut WorldMut<'_>) {
        let _memory = self.memory.enter();
        for (site, map) in self.sites.iter_mut().zip(&self.atlas.0) {
            site.runtime = Site::start(map, config, jobs, true);
        }
        saved::restore(&self.atlas, &mut self.sites, from);
        self.settle(world);
    }

    /// Lays every map on the valley's new terrain.
    pub(crate) fn replace_terrain(&mut self, valley: &mut Valley, gardens: &mut [Garden]) {
        for site in &mut self.sites {
            (site.terrain, site.footprints_are_new) = (valley.terrain.clone(), true);
        }
        make_way(&mut self.sites, &mut valley.fields, gardens);
    }

    /// Puts the creatures and animals on the present map's ground. Returns whether that differs from what they had.
    fn lay_ground(&mut self, world: &mut WorldMut<'_>, clock: Duration) -> bool {
        let terrain = &self.sites[self.present].terrain;
        if std::sync::Arc::ptr_eq(terrain, &world.valley.terrain) {
            return false;
        }
        world.valley.terrain = terrain.clone();
        *world.creatures = world.valley.ids().map(|id| world.valley.creature(id, clock)).collect();
        world.animals.repopulate(world.budget, terrain.clone(), world.walker.player.position);
        world.valley.terrain_version += 1;
        true
    }

    /// Takes in saved files, the server's news and the wish to travel, and shows the player what is in its way.
    pub(crate) fn begin_frame(
        &mut self,
        current: &CurrentFrame,
        world: &mut WorldMut<'_>,
        mut session: Option<&mut Session>,
    ) {
        let _memory = self.memory.enter();
        if !std::mem::take(&mut self.early) {
            self.notices.clear();
        }
        for index in 0..self.sites.len() {
            if self.sites[index].reload(&mut self.atlas.0[index], &mut self.notices) && index == self.present {
                self.settle(world);
            }
        }
        make_way(&mut self.sites, &mut world.valley.fields, &mut world.play.gardens);
        for news in session.iter_mut().flat_map(|session| session.map_news.drain(..)) {
            match news {
                MapNews::Said(text) => self.notices.push(Notice::Said(super::plain(&text))),
                // One that does not fit is of an actor that this game's files no longer have.
                MapNews::Changed(map, actor, change) => {
                    _ = self.sites.get_mut(usize::from(map)).map(|site| site.runtime.apply(actor, change));
                }
            }
        }
        if let Some(map) = current.input.travel {
            self.travel(map, world, current.clock, session);
        }
        let near = self.runtime().actors_near(world.walker.player.position.xz(), BUMP_RANGE);
        world.walker.obstacles.clear();
        world.walker.obstacles.extend(near.filter(|actor| actor.solid).filter_map(Actor::footprint));
        world.animals.set_solids(self.runtime().navigation());
    }

    /// Tells the zones what came of the player's requests, streams around its new place, and runs the scripts.
    pub(crate) fn update(&mut self, dt: Duration, player: &Player, play: &PlayState) {
        let (_memory, site) = (self.memory.enter(), &mut self.sites[self.present]);
        play.events.iter().for_each(|event| site.tell(player.id, player.position, *event));
        self.play(player, play.pack, |runtime, sources| runtime.update(sources, dt));
        self.notices.iter().for_each(|notice| message(format_args!("{notice}")));
    }

    pub(crate) fn give_gifts(&mut self, pack: &mut Pack) {
        self.gifts.drain(..).for_each(|(resource, amount)| add(pack, resource, amount));
    }

    /// Loads all that is in range, however long it takes.
    fn settle(&mut self, world: &mut WorldMut<'_>) {
        self.play(&world.walker.player, world.play.pack, |runtime, sources| runtime.settle(sources));
        self.give_gifts(&mut world.play.pack);
    }

    fn play(
        &mut self,
        player: &Player,
        pack: Pack,
        step: impl for<'a> FnOnce(&'a mut Runtime, &[Source<'_>]) -> &'a [Effect],
    ) {
        let (carried, mut words) = (items(pack), Vec::new());
        let source = Source::new(player.id.into(), player.position).carrying(&carried);
        self.sites[self.present].play(
            |runtime| step(runtime, &[source]),
            &mut self.notices,
            |_, gift| match gift {
                Gift::Words(text) => words.push(Notice::Said(text)),
                Gift::Goods(resource, amount) => self.gifts.push((resource, amount)),
            },
        );
        self.notices.append(&mut words);
    }
}
