//! The system parameter.

use std::any::{TypeId, type_name};
use std::fmt;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::time::Duration;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityNotSpawnedError;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryData, QueryFilter};
use hemiola_tick::{Error, Explanation, Place, Reason, Settings, Stats, Table};

use crate::context::TickContext;
use crate::fetch::Fetcher;
use crate::param::Link;
use crate::pass::{News, Order, Pass, Row, matches};
use crate::set::{PassId, Set, Slot};
use crate::tick_budget::add_up;

/// A `Query<D, (With<C>, F)>` that visits as many entities as `C`'s [budget](crate::AddBudget::add_budget) has room for.
/// Each gets the time, and sees the changes, since its own last tick in this system.
///
/// Its system runs on the main thread, beside other systems on Bevy's pool. A system that does not tick can take a
/// `Budgeted<C, ()>` for the other methods. Each of them panics if `C` has no budget.
pub struct Budgeted<'w, 's, C: Component, D: QueryData + 'static = &'static mut C, F: QueryFilter + 'static = ()> {
    pub(crate) fetcher: Fetcher<'w, 's, C, D, F>,
    pub(crate) link: &'s Link,
    /// `None` if the plugin's time is missing.
    pub(crate) delta: Option<Duration>,
    pub(crate) last_run: Tick,
}

impl<'w, 's, C: Component, D: QueryData, F: QueryFilter> Budgeted<'w, 's, C, D, F> {
    /// Calls `tick` for the entities that matter most, until the budget is spent.
    ///
    /// Each call in a system is scheduled as a system of its own would be: it gives the entities the time of the runs in
    /// which it was reached.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, hemiola_bevy::Budgeted};
    /// # #[derive(Component)] struct Brain { fear: f32 }
    /// # #[derive(Component)] struct Health(f32);
    /// # #[derive(Component)] struct Stunned;
    /// fn think(mut brains: Budgeted<Brain, (&mut Brain, Ref<Health>), Without<Stunned>>) {
    ///     brains.for_each(|(mut brain, health), tick| {
    ///         brain.fear = if health.is_changed() { 1.0 } else { brain.fear * (-tick.dt()).exp() };
    ///     });
    /// }
    /// # bevy_ecs::system::assert_is_system(think);
    /// ```
    #[track_caller]
    pub fn for_each(&mut self, tick: impl FnMut(D::Item<'_, 's>, &mut TickContext<'_, '_>)) {
        self.take_turn(Place::GameThread, |fetcher, table| fetcher.turn(table, tick));
    }

    /// As [`for_each`](Self::for_each), on every thread of Bevy's compute pool until the same deadline.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, hemiola_bevy::Budgeted};
    /// # #[derive(Component)] struct Brain { fear: f32 }
    /// # #[derive(Component)] struct Speed(f32);
    /// fn flee(mut brains: Budgeted<Brain, (&Brain, &mut Speed)>) {
    ///     brains.par_for_each(|(brain, mut speed), tick| speed.0 += brain.fear * tick.dt());
    /// }
    /// # bevy_ecs::system::assert_is_system(flee);
    /// ```
    #[track_caller]
    pub fn par_for_each(&mut self, tick: impl Fn(D::Item<'_, 's>, &mut TickContext<'_, '_>) + Sync)
    where
        D: IterQueryData,
    {
        self.take_turn(Place::Parallel, |fetcher, table| fetcher.turn_parallel(table, tick));
    }

    #[track_caller]
    fn take_turn(&mut self, ticking: Place, turn: impl FnOnce(&mut Fetcher<'w, 's, C, D, F>, &mut Table<Row>)) {
        let (link, shapes) = (self.link, self.fetcher.shapes());
        let (site, run) = (Location::caller(), self.fetcher.this_run);
        let id = PassId { owner: &link.owner, kind: TypeId::of::<(D, F)>(), site, run };
        let (mut pass, delta) = {
            let mut scheduler = link.shared.lock();
            let (set, budgets) = scheduler.set_and_budgets(link.set);
            let delta = self.delta.expect("add HemiolaPlugin, and the resource that it reads the time from, first");
            let query = self.fetcher.state().component_access();
            let new = |set: &Set| Pass::new(set.new_table(budgets), query.clone(), self.last_run, shapes, &set.orders);
            (set.lend(id, ticking, (budgets, shapes), new), delta)
        };
        pass.table.advance(delta);
        let outcome = catch_unwind(AssertUnwindSafe(|| turn(&mut self.fetcher, &mut pass.table)));
        pass.end_turn(self.fetcher.this_run);
        link.shared.lock().sets[link.set].take_back(id, pass);
        outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }

    /// Changes `C`'s settings, from the next frame on. Entities keep their pending time.
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let settings = self.link.shared.lock().sets[self.link.set].settings().clone().with(change);
        let mut scheduler = self.link.shared.lock();
        let (set, budgets) = scheduler.set_and_budgets(self.link.set);
        set.configure(settings, budgets)
    }

    /// Ticks an entity as soon as the budget has room, however far away it is, and wakes it if it sleeps. Use it when a
    /// unit gets an order.
    ///
    /// Like the next two methods, it applies to every system on `C`, and takes an entity that `Commands` has yet to spawn.
    /// It refuses one that is without `C`, or disabled.
    pub fn tick_soon(&mut self, entity: Entity) -> bool {
        self.order(entity, Order::TickSoon)
    }

    /// As [`tick_soon`](Self::tick_soon), but at the next turn whatever the budget.
    pub fn tick_next_frame(&mut self, entity: Entity) -> bool {
        self.order(entity, Order::TickNextFrame)
    }

    /// Stops an entity's ticks and its time until `time` has passed, or one of the two methods above wakes it.
    pub fn sleep_for(&mut self, entity: Entity, time: Duration) -> bool {
        self.order(entity, Order::Sleep(time))
    }

    fn order(&mut self, entity: Entity, order: Order) -> bool {
        let shapes = self.fetcher.shapes();
        let is_coming = matches!(shapes.0.get_spawned(entity), Err(EntityNotSpawnedError::ValidButNotSpawned(_)));
        let is_taken = is_coming || shapes.of(entity).is_some_and(|shape| matches(&self.link.enabled, shape));
        let mut scheduler = self.link.shared.lock();
        let (set, _) = scheduler.set_and_budgets(self.link.set);
        if is_taken {
            set.tell(entity, News::Ordered(order));
        }
        is_taken
    }

    /// What the system did in the latest frame in which it ran. The budget also pays for joins, removals and reading
    /// positions.
    ///
    /// Like the methods below, it answers for this parameter's loops, or for all systems on `C` if it has run none.
    pub fn stats(&self) -> Stats {
        let none = || {
            let mut stats = Stats::default();
            stats.name = type_name::<C>();
            stats
        };
        self.ask(|slots| slots.map(|slot| slot.stats).reduce(add_up).unwrap_or_else(none))
    }

    /// The time that has passed for an entity and that it has yet to be given.
    pub fn pending(&self, entity: Entity) -> Option<Duration> {
        let pending = |pass: &Pass| pass.table.pending(pass.members.key(entity)?);
        self.ask(|slots| slots.filter_map(|slot| pending(slot.pass.as_ref()?)).max())
    }

    /// An entity's [tier](TickContext::tier).
    pub fn tier(&self, entity: Entity) -> Option<usize> {
        self.ask(|slots| slots.filter_map(|slot| slot.tier(entity)).min())
    }

    /// Answers "why did this entity not tick?", if asked after the system that ticks it. `None` if the query has never
    /// matched it.
    pub fn explain(&self, entity: Entity) -> Option<Explanation> {
        self.ask(|slots| {
            let explanations = slots.filter_map(|slot| slot.pass.as_ref()?.explain(entity, !slot.is_current()));
            // The loop in which it has waited longest has most to explain.
            explanations.max_by_key(|told| {
                (!matches!(told.reason, Reason::Asleep | Reason::Unmatched | Reason::Paused), told.waited)
            })
        })
    }

    fn ask<R>(&self, question: impl FnOnce(&mut dyn Iterator<Item = &Slot>) -> R) -> R {
        let mut scheduler = self.link.shared.lock();
        let (set, budgets) = scheduler.set_and_budgets(self.link.set);
        set.catch_up(budgets, self.fetcher.shapes());
        let has_own = set.slots.iter().any(|slot| slot.belongs_to(&self.link.owner));
        question(&mut set.slots.iter().filter(|slot| !has_own || slot.belongs_to(&self.link.owner)))
    }
}

impl<C: Component, D: QueryData, F: QueryFilter> fmt::Debug for Budgeted<'_, '_, C, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Budgeted<{}>", type_name::<C>())
    }
}
