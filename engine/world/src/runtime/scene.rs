//! The loaded actors, and all that play has changed.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glam::{Vec2, Vec3Swizzles};
use hemiola_nav::{Grid, Shape};
use hemiola_trace::MemoryTag;

use crate::change::Journal;
use crate::partition::cell_of;
use crate::{Actor, ActorId, Area, Change, World, ground};

/// The side of a square of the index of footprints, in metres.
const BUCKET: f32 = 32.0;

/// What the actors of one group share. They are put in one at a time, and all appear when `visible` is set.
#[derive(Default)]
pub(super) struct Residence {
    pub visible: Cell<bool>,
    /// How many of their scripts are running.
    pub scripts: Cell<usize>,
}

struct Loaded {
    actor: Box<Actor>,
    residence: Rc<Residence>,
}

/// It uses trees and not hash tables, whose growth would be one long step that no budget could split.
pub(crate) struct Scene {
    pub world: World,
    pub grid: Grid,
    pub journal: Journal,
    /// The actors that have been moved out of their group's area: the group, and where they are. A source near them
    /// loads the group too.
    pub strays: BTreeMap<ActorId, (u32, Vec2)>,
    pub strays_changed: bool,
    loaded: BTreeMap<ActorId, Loaded>,
    footprints: BTreeSet<([i32; 2], ActorId)>,
    changes_memory: MemoryTag,
}

fn buckets(area: Area) -> impl Iterator<Item = [i32; 2]> {
    let (min, max) = (cell_of(area.min, BUCKET), cell_of(area.max, BUCKET));
    (min.x..=max.x).flat_map(move |x| (min.y..=max.y).map(move |y| [x, y]))
}

fn entries(id: ActorId, footprint: Option<Shape>) -> impl Iterator<Item = ([i32; 2], ActorId)> {
    let area = footprint.map(|shape| shape.bounds()).map(|(min, max)| Area { min, max });
    area.into_iter().flat_map(buckets).map(move |bucket| (bucket, id))
}

impl Scene {
    /// With nothing loaded, and the journal's changes in force.
    pub(super) fn new(world: &World, journal: Journal) -> Self {
        let mut scene = Self {
            world: world.clone(),
            grid: world.navigation().clone(),
            journal: Journal::default(),
            strays: BTreeMap::new(),
            strays_changed: false,
            loaded: BTreeMap::new(),
            footprints: BTreeSet::new(),
            changes_memory: MemoryTag::new("world/changes"),
        };
        for (id, mut actor) in journal.actors().filter_map(|id| Some((id, world.actor(id)?))) {
            let before = actor.obstacle();
            journal.replay(id, &mut actor);
            scene.follow(id, before, actor.obstacle(), actor.transform.position.xz());
        }
        Self { journal, ..scene }
    }

    pub(crate) fn actor(&self, id: ActorId) -> Option<&Actor> {
        self.loaded.get(&id).filter(|loaded| loaded.residence.visible.get()).map(|loaded| &*loaded.actor)
    }

    pub(super) fn actors(&self) -> impl Iterator<Item = &Actor> {
        self.loaded.values().filter(|loaded| loaded.residence.visible.get()).map(|loaded| &*loaded.actor)
    }

    /// The actors whose footprints come within `radius` of a point.
    pub(super) fn near(&self, point: Vec2, radius: f32) -> impl Iterator<Item = (ActorId, &Actor)> {
        let reach = Area { min: point, max: point }.grown(radius);
        let filed =
            buckets(reach).flat_map(|bucket| self.footprints.range((bucket, ActorId::MIN)..=(bucket, ActorId::MAX)));
        filed.filter_map(move |&(bucket, id)| {
            let actor = self.actor(id)?;
            let shape = actor.footprint()?;
            // A footprint may be filed in several of these buckets. Only the first reports it.
            let first = cell_of(shape.bounds().0.max(reach.min), BUCKET);
            (first.to_array() == bucket && shape.distance(point) <= radius).then_some((id, actor))
        })
    }

    pub(super) fn insert(&mut self, id: ActorId, mut actor: Box<Actor>, residence: &Rc<Residence>) {
        self.journal.replay(id, &mut actor);
        self.footprints.extend(entries(id, actor.footprint()));
        self.loaded.insert(id, Loaded { actor, residence: residence.clone() });
    }

    pub(super) fn remove(&mut self, id: ActorId) -> Option<Box<Actor>> {
        let Loaded { actor, .. } = self.loaded.remove(&id)?;
        entries(id, actor.footprint()).for_each(|entry| _ = self.footprints.remove(&entry));
        Some(actor)
    }

    /// Returns what the change cost, in cells of [`ground`].
    pub(crate) fn apply(&mut self, id: ActorId, change: Change) -> Result<f64, String> {
        let _memory = self.changes_memory.enter();
        let mut away;
        let (actor, is_loaded) = match self.loaded.get_mut(&id) {
            Some(loaded) => (&mut *loaded.actor, true),
            None => {
                away = self.world.actor(id).ok_or("the world has no such actor")?;
                self.journal.replay(id, &mut away);
                (&mut away, false)
            }
        };
        change.fault(actor).map_or(Ok(()), Err)?;
        if change.holds_for(actor) {
            return Ok(0.0);
        }
        self.journal.record(id, change.clone())?;
        let (footprint, obstacle) = (actor.footprint(), actor.obstacle());
        let (bounds, mut cost) = (actor.bounds(), 0.0);
        change.apply(actor);
        if is_loaded && footprint != actor.footprint() {
            entries(id, footprint).for_each(|entry| _ = self.footprints.remove(&entry));
            self.footprints.extend(entries(id, actor.footprint()));
            cost = ground::filing(bounds) + ground::filing(actor.bounds());
        }
        let (after, position) = (actor.obstacle(), actor.transform.position.xz());
        Ok(cost + self.follow(id, obstacle, after, position))
    }

    /// Keeps navigation and streaming in step with a changed actor. Returns what that cost.
    fn follow(&mut self, id: ActorId, before: Option<Shape>, after: Option<Shape>, position: Vec2) -> f64 {
        let mut cost = 0.0;
        if before != after {
            let radius = self.world.settings().agent_radius;
            let [before, after] = [before, after].map(|shape| shape.map(|shape| shape.grown(radius)));
            before.inspect(|shape| self.grid.remove_obstacle(shape));
            after.inspect(|shape| self.grid.add_obstacle(shape));
            cost = before.iter().chain(&after).map(|shape| ground::blocking(shape, &self.grid)).sum();
        }
        let partition = &self.world.0.partition;
        let left = partition.home(id).filter(|home| partition.groups[*home as usize].area.distance(position) > 0.0);
        let stray = left.map(|home| (home, position));

        match stray {
            Some(stray) => self.strays_changed |= self.strays.insert(id, stray) != Some(stray),
            None => self.strays_changed |= self.strays.remove(&id).is_some(),
        }
        cost
    }
}
