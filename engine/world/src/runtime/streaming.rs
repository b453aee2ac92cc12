//! Which groups are wanted, and the steps that take each in and out.
//!
//! ```text
//! Queued ─ Loading ─ Entering ─┬─ Announcing ─ Active ─ Stopping ─┬─ Leaving ─ gone
//!          background          └─────────── visible ──────────────┘
//! ```
//!
//! A step handles one actor. A group that has begun to enter or leave finishes before it turns round.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use glam::{Vec2, Vec3Swizzles};
use hemiola_jobs::Jobs;
use hemiola_tick::Allowance;

use super::loader::{Cargo, Loader};
use super::scene::{Residence, Scene};
use super::scripts::Scripts;
use super::{Effect, Source, State};
use crate::partition::Group;
use crate::{ActorId, Event, World};

/// The plan is made again when a source has moved this many metres.
const REPLAN: f32 = 1.0;
/// One background job reads groups until it has this many actors.
const ACTORS_A_JOB: usize = 4_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Queued,
    Loading,
    Entering,
    Announcing,
    Active,
    Stopping,
    Leaving,
}

struct Resident {
    phase: Phase,
    wanted: bool,
    /// To the nearest source, at the last plan.
    distance: f32,
    /// The actors that are not in the scene: yet to enter, or gone already. Its room serves both ways.
    cargo: Cargo,
    /// Those that are.
    ids: Vec<ActorId>,
    /// How many of `ids` this phase has seen to.
    cursor: usize,
    residence: Rc<Residence>,
}

pub(super) struct Streamer {
    loader: Loader,
    residents: BTreeMap<u32, Resident>,
    /// Where the sources were at the last plan.
    planned: Vec<Vec2>,
    /// The groups to read, nearest last.
    queue: Vec<(f32, u32)>,
    /// The groups with steps to take.
    work: VecDeque<u32>,
    pub cells: usize,
    pub actors: usize,
}

impl Streamer {
    pub(super) fn new(jobs: &Jobs) -> Self {
        Self {
            loader: Loader::new(jobs),
            residents: BTreeMap::new(),
            planned: Vec::new(),
            queue: Vec::new(),
            work: VecDeque::new(),
            cells: 0,
            actors: 0,
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.work.is_empty() && self.loader.is_idle()
    }

    pub(super) fn visible<'a>(&'a self, world: &'a World) -> impl Iterator<Item = &'a Group> {
        let shown = self.residents.iter().filter(|(_, resident)| resident.residence.visible.get());
        shown.map(|(group, _)| &world.0.partition.groups[*group as usize])
    }

    /// One frame. Unless its allowance is a time it waits for the last frame's job, so that its results repeat.
    pub(super) fn run(
        &mut self,
        sources: &[Source<'_>],
        state: &mut State,
        scripts: &mut Scripts,
        allowance: &Allowance,
    ) {
        self.receive(state, !allowance.is_timed());
        self.plan(sources, &mut state.scene);
        self.take_steps(state, scripts, allowance);
        // Last, so that the loader does not run beside the steps, which also allocate, and contend with them.
        self.dispatch(&state.scene.world);
    }

    fn take_steps(&mut self, state: &mut State, scripts: &mut Scripts, allowance: &Allowance) {
        let mut waiting = 0;
        while waiting < self.work.len() {
            let group = self.work[0];
            let Some(resident) = self.residents.get_mut(&group) else { unreachable!("work is only for residents") };
            let was_visible = resident.residence.visible.get();
            let outcome = loop {
                // A step comes first, so that every frame takes one however small its allowance.
                let outcome = resident.step(state, scripts);
                if outcome != Step::Taken {
                    break outcome;
                }
                allowance.charge(1);
                if allowance.is_spent() {
                    break outcome;
                }
            };
            let about = &state.scene.world.0.partition.groups[group as usize];
            let size = [usize::from(about.is_one_cell()), about.actors];
            match (was_visible, resident.residence.visible.get()) {
                (false, true) => [self.cells, self.actors] = [self.cells + size[0], self.actors + size[1]],
                (true, false) => [self.cells, self.actors] = [self.cells - size[0], self.actors - size[1]],
                _ => {}
            }
            match outcome {
                Step::Taken => return,
                Step::Waiting => {
                    self.work.rotate_left(1);
                    waiting += 1;
                }
                Step::Arrived => _ = self.work.pop_front(),
                Step::Gone => {
                    self.work.pop_front();
                    self.loader.discard(std::mem::take(&mut resident.cargo));
                    if resident.wanted {
                        resident.phase = Phase::Queued;
                        self.queue.push((resident.distance, group));
                    } else {
                        self.residents.remove(&group);
                    }
                }
            }
        }
    }

    fn receive(&mut self, state: &mut State, wait: bool) {
        for (group, cargo) in self.loader.receive(wait).unwrap_or_default() {
            let cargo = cargo.unwrap_or_else(|error| {
                let cause = format!("a cell cannot be read back from its temporary file: {error}");
                state.effects.push(Effect::Failed(state.scene.world.files().problem("actors", 0, cause)));
                Cargo::new()
            });
            match self.residents.get_mut(&group).filter(|resident| resident.phase == Phase::Loading) {
                Some(resident) => {
                    (resident.phase, resident.ids) = (Phase::Entering, Vec::with_capacity(cargo.len()));
                    resident.cargo = cargo;
                    self.work.push_back(group);
                }
                None => self.loader.discard(cargo),
            }
        }
    }

    fn plan(&mut self, sources: &[Source<'_>], scene: &mut Scene) {
        let places = sources.iter().map(|source| source.position.xz()).filter(|place| place.is_finite());
        let still = places.clone().count() == self.planned.len()
            && places.clone().zip(&self.planned).all(|(now, then)| now.distance(*then) < REPLAN);
        if still && !scene.strays_changed {
            return;
        }
        scene.strays_changed = false;
        self.planned.clear();
        self.planned.extend(places);

        let (range, margin) = (scene.world.settings().loading_range, scene.world.settings().margin);
        self.residents.values_mut().for_each(|resident| (resident.wanted, resident.distance) = (false, f32::MAX));
        let mut want = |group: u32, distance: f32| {
            let resident = match distance <= range {
                true => Some(self.residents.entry(group).or_insert_with(Resident::queued)),
                false => self.residents.get_mut(&group).filter(|_| distance <= range + margin),
            };
            if let Some(resident) = resident {
                (resident.wanted, resident.distance) = (true, resident.distance.min(distance));
            }
        };
        for &place in &self.planned {
            scene.world.0.partition.near(place, range + margin, &mut want);
            scene.strays.values().for_each(|(group, position)| want(*group, position.distance(place)));
        }

        self.queue.clear();
        self.residents.retain(|&group, resident| {
            match (resident.phase, resident.wanted) {
                (Phase::Queued | Phase::Loading, false) => return false,
                (Phase::Queued, true) => self.queue.push((resident.distance, group)),
                (Phase::Active, false) => {
                    (resident.phase, resident.cursor) = (Phase::Stopping, 0);
                    self.work.push_back(group);
                }
                _ => {}
            }
            true
        });
        self.queue.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    }

    fn dispatch(&mut self, world: &World) {
        let mut actors = 0;
        let groups = std::iter::from_fn(|| {
            let (_, group) = self.queue.pop_if(|_| actors < ACTORS_A_JOB)?;
            self.residents.entry(group).and_modify(|resident| resident.phase = Phase::Loading);
            actors += world.0.partition.groups[group as usize].actors;
            Some(group)
        });
        self.loader.dispatch(world, groups);
    }
}

#[derive(PartialEq)]
enum Step {
    Taken,
    /// For its scripts to handle their `unload` events.
    Waiting,
    Arrived,
    Gone,
}

impl Resident {
    fn queued() -> Self {
        let (cargo, ids, residence) = Default::default();
        Self { phase: Phase::Queued, wanted: true, distance: f32::MAX, cargo, ids, cursor: 0, residence }
    }

    fn next_id(&mut self) -> Option<ActorId> {
        self.ids.get(self.cursor).copied().inspect(|_| self.cursor += 1)
    }

    fn step(&mut self, state: &mut State, scripts: &mut Scripts) -> Step {
        match self.phase {
            Phase::Entering => match self.cargo.pop() {
                Some((id, actor)) => {
                    state.scene.insert(id, actor, &self.residence);
                    self.ids.push(id);
                }
                None => {
                    self.residence.visible.set(true);
                    (self.phase, self.cursor) = (Phase::Announcing, 0);
                }
            },
            Phase::Announcing => match self.next_id() {
                Some(id) => {
                    scripts.start(id, state, &self.residence);
                    scripts.deliver(id, &Event::LOAD);
                }
                None if self.wanted => {
                    self.phase = Phase::Active;
                    return Step::Arrived;
                }
                None => (self.phase, self.cursor) = (Phase::Stopping, 0),
            },
            Phase::Stopping if self.residence.scripts.get() == 0 => {
                self.residence.visible.set(false);
                self.phase = Phase::Leaving;
            }
            Phase::Stopping => match self.next_id() {
                Some(id) => _ = scripts.stop(id),
                None => return Step::Waiting,
            },
            Phase::Leaving => {
                let Some(id) = self.ids.pop() else { return Step::Gone };
                self.cargo.extend(state.scene.remove(id).map(|actor| (id, actor)));
                scripts.deliver(id, &Event::UNLOAD);
            }
            Phase::Queued | Phase::Loading | Phase::Active => unreachable!("these have no steps"),
        }
        Step::Taken
    }
}
