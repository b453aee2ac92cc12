//! All that the plugin keeps, and the observers that tell it about the world.

use std::any::type_name;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use hemiola_tick::{Budget, Budgets, Viewer};

use crate::param::Clock;
use crate::pass::{News, Pass, Shapes};
use crate::positions::Positions;
use crate::set::Set;
use crate::sweep::Ration;
use crate::tier::TierChange;

/// Systems and observers each hold a clone, and declare no access to it, so Bevy finds no conflict or ambiguity between
/// them. The lock is never held during a tick.
#[derive(Resource, Clone, Default)]
pub(crate) struct Shared(Arc<Mutex<Scheduler>>);

impl Shared {
    pub fn of(world: &mut World) -> Self {
        world.get_resource_or_init::<Self>().clone()
    }

    pub fn lock(&self) -> MutexGuard<'_, Scheduler> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number of a component's set, which is made if there is none.
    pub fn set_of<C: Component>(&self, world: &mut World) -> usize {
        let component = world.register_component::<C>();
        let mut scheduler = self.lock();
        if let Some(set) = scheduler.sets.iter().position(|set| set.component == component) {
            return set;
        }
        let (shared, set) = (self.clone(), scheduler.sets.len());
        scheduler.sets.push(Set::new(component, type_name::<C>(), TierChange::<C>::write));
        drop(scheduler);
        world.add_observer(move |event: On<Remove<C>>| shared.lock().sets[set].tell(event.entity, News::Left));
        set
    }

    /// From now on, tells a set of each entity that gains or loses this component.
    pub fn watch(&self, world: &mut World, set: usize, component: ComponentId) {
        let mut scheduler = self.lock();
        let Set { watched, component: own, .. } = &mut scheduler.sets[set];
        if watched.contains(&component) {
            return;
        }
        watched.push(component);
        let (is_own, shared) = (component == *own, self.clone());
        drop(scheduler);
        let tell = move |entity| shared.lock().sets[set].tell(entity, News::Reshaped);
        if !is_own {
            let tell = tell.clone();
            world.spawn(Observer::new(move |event: On<Remove<()>>| tell(event.entity)).with_component(component));
        }
        world.spawn(Observer::new(move |event: On<Add<()>>| tell(event.entity)).with_component(component));
    }
}

#[derive(Default)]
pub(crate) struct Scheduler {
    /// Both come with the plugin, which may be added after a system has been set up.
    pub budgets: Option<Budgets>,
    pub clock: Option<Clock>,
    pub sets: Vec<Set>,
    /// Those whose position or importance has been inserted since the frame began.
    pub placed: Vec<Entity>,
    first_reader: usize,
}

impl Scheduler {
    /// # Panics
    /// If the set has no budget.
    pub fn set_and_budgets(&mut self, set: usize) -> (&mut Set, &Budgets) {
        let set = &mut self.sets[set];
        set.settings();
        (set, self.budgets.as_ref().expect("a budget needs the plugin"))
    }

    /// Catches up with the world, reads positions and starts the ranking.
    pub fn begin_frame<P: Component>(
        &mut self,
        delta: Duration,
        viewers: &[Viewer],
        positions: &Positions<'_, P, impl Into<[f32; 3]>>,
    ) {
        let Self { budgets: Some(budgets), sets, placed, first_reader, .. } = self else { return };
        let shapes = Shapes(positions.world().entities(), positions.world().archetypes());
        budgets.begin_frame();
        budgets.set_viewers(viewers);
        sets.iter_mut().for_each(|set| set.begin_frame(delta, budgets, shapes));

        let shares = |pass: &Pass| matches!(pass.table.settings().budget, Budget::Share(_));
        let sharing: usize = passes(sets).filter(|pass| shares(pass)).map(|pass| pass.matching()).sum();
        // A different pass goes first in each frame, so that each has its turn when they cannot all read.
        *first_reader = (*first_reader + 1) % passes(sets).count().max(1);
        let mut owed = Duration::ZERO;
        for places in [*first_reader..usize::MAX, 0..*first_reader] {
            for pass in passes(sets).take(places.end).skip(places.start) {
                let own = Ration { budgets, time: None, part: 1.0, owed: Duration::ZERO };
                let ration = match pass.table.settings().budget {
                    Budget::Time(time) => Ration { time: Some(time), ..own },
                    Budget::Share(_) => {
                        let part = pass.matching() as f64 / sharing.max(1) as f64;
                        Ration { budgets, time: Some(budgets.frame_budget()), part, owed }
                    }
                    _ => own,
                };
                let still_owed = pass.read_positions(positions, viewers, placed, ration);
                owed = if shares(pass) { still_owed } else { owed };
            }
        }
        placed.clear();
        budgets.rank(passes(sets).map(|pass| pass.table.schedule_mut()));
    }
}

pub(crate) fn passes(sets: &mut [Set]) -> impl Iterator<Item = &mut Pass> {
    sets.iter_mut().flat_map(Set::passes_mut)
}

/// Writes the changes of tier that have yet to be reported.
pub(crate) fn report_tiers(set: &mut Set, world: &mut World) {
    set.find_moves();
    if !set.moves.is_empty() {
        (set.write_moves)(world, &mut set.moves);
    }
}
