//! A *pass* is one loop of one system, with a table of the entities that its query matches.
//!
//! Its time passes only when the loop runs, and just before that it catches up with the world. So an entity earns the very
//! time that a plain query would have given it.

use std::time::Duration;

use bevy_ecs::archetype::{Archetype, Archetypes};
use bevy_ecs::change_detection::{CheckChangeTicks, Tick};
use bevy_ecs::entity::{Entities, Entity, EntityHashMap};
use bevy_ecs::query::FilteredAccess;
use hemiola_tick::{Explanation, Key, Reason, Table};

use crate::members::Members;
use crate::set::Orders;
use crate::sweep::Sweep;

/// What a tick needs to know about its entity.
pub(crate) struct Row {
    pub entity: Entity,
    /// It has yet to see the changes after this.
    pub seen: Tick,
    /// Whether the query gave an item at its latest turn, and whether that tick asked for another slice.
    pub matched: bool,
    pub asked_again: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Order {
    TickSoon,
    TickNextFrame,
    Sleep(Duration),
}

/// What has happened to an entity since a pass last caught up.
#[derive(Clone, Copy)]
pub(crate) enum News {
    /// It has gained or lost a component that some query goes by.
    Reshaped,
    /// It has lost the budgeted component, and starts afresh if it gets another.
    Left,
    Ordered(Order),
}

/// A member that the query does not match for now. It sleeps, and keeps what it was owed.
struct Away {
    /// To be carried out when it is back.
    order: Option<Order>,
    /// Whether it had ticked in the loop's latest run, so that it is owed no changes.
    up_to_date: bool,
}

/// Which components each entity has. Any system may look at this.
#[derive(Clone, Copy)]
pub(crate) struct Shapes<'w>(pub &'w Entities, pub &'w Archetypes);

impl<'w> Shapes<'w> {
    pub fn of(self, entity: Entity) -> Option<&'w Archetype> {
        self.1.get(self.0.get_spawned(entity).ok()?.archetype_id)
    }
}

pub(crate) fn matches(query: &FilteredAccess, archetype: &Archetype) -> bool {
    query.filter_sets().iter().any(|filters| {
        filters.with().iter().all(|id| archetype.contains(id))
            && !filters.without().iter().any(|id| archetype.contains(id))
    })
}

pub(crate) struct Pass {
    /// It holds no entity twice, on which parallel loops rely.
    pub table: Table<Row>,
    pub members: Members,
    pub query: FilteredAccess,
    pub sweep: Sweep,
    /// The change tick of the loop's latest run.
    pub last_run: Tick,
    /// Those who may have another tier than the one reported.
    pub retiered: Vec<Entity>,
    away: EntityHashMap<Away>,
}

impl Pass {
    /// A pass that has every entity that matches now.
    pub fn new(table: Table<Row>, query: FilteredAccess, last_run: Tick, shapes: Shapes<'_>, orders: &Orders) -> Self {
        let (members, sweep, retiered, away) = Default::default();
        let mut pass = Self { table, members, query: query.clone(), sweep, last_run, retiered, away };
        let archetypes = || shapes.1.iter().filter(|archetype| matches(&query, archetype));
        pass.table.reserve(archetypes().map(|archetype| archetype.len() as usize).sum());
        for entry in archetypes().flat_map(Archetype::entities) {
            pass.join(entry.id(), orders);
        }
        pass
    }

    /// How many entities the query matches.
    pub fn matching(&self) -> usize {
        self.table.len() - self.away.len()
    }

    /// A sleeper drops to the last tier at once, even if the loop never runs again.
    pub fn tier(&self, entity: Entity) -> Option<usize> {
        let key = self.members.key(entity)?;
        if self.table.is_asleep(key) { Some(self.table.settings().tiers.len()) } else { self.table.tier(key) }
    }

    /// The table knows nothing of the query, or of a loop that `is_stopped`.
    pub fn explain(&self, entity: Entity, is_stopped: bool) -> Option<Explanation> {
        let key = self.members.key(entity)?;
        let mut explanation = self.table.explain(key);
        explanation.reason = match explanation.reason {
            _ if self.away.contains_key(&entity) => Reason::Unmatched,
            Reason::Asleep => Reason::Asleep,
            _ if is_stopped => Reason::Paused,
            Reason::Ticked if !self.table.get(key)?.matched => Reason::Unmatched,
            reason => reason,
        };
        Some(explanation)
    }

    pub fn catch_up(&mut self, entity: Entity, news: News, shapes: Shapes<'_>, orders: &Orders) {
        match (news, self.members.key(entity)) {
            (News::Left, _) => self.leave(entity),
            (News::Ordered(order), Some(key)) => self.obey(entity, key, order),
            (News::Ordered(_), None) => {}
            (News::Reshaped, key) => match (key, shapes.of(entity).map(|shape| matches(&self.query, shape))) {
                (None, Some(true)) => self.join(entity, orders),
                (None, _) => {}
                (Some(key), Some(true)) => self.come_back(entity, key),
                (Some(key), Some(false)) => self.go_away(entity, key),
                (Some(_), None) => self.leave(entity),
            },
        }
    }

    fn join(&mut self, entity: Entity, orders: &Orders) {
        // `World::clear_entities` tells no observer.
        if let Some(gone) = self.members.at_index_of(entity) {
            self.leave(gone.entity);
        }
        let key = self.table.insert(Row { entity, seen: self.last_run, matched: false, asked_again: false }, None);
        self.members.insert(entity, key);
        self.sweep.read_at_once(entity);
        if let Some(order) = orders.standing(entity) {
            self.obey(entity, key, order);
        }
    }

    fn leave(&mut self, entity: Entity) {
        if let Some(key) = self.members.remove(entity) {
            self.table.remove(key);
            self.away.remove(&entity);
            self.note_tier(entity);
        }
    }

    fn go_away(&mut self, entity: Entity, key: Key) {
        let Some(row) = self.table.get(key).filter(|_| !self.away.contains_key(&entity)) else { return };
        let order = self.table.sleep_left(key).map(Order::Sleep).or(row.asked_again.then_some(Order::TickSoon));
        self.away.insert(entity, Away { order, up_to_date: row.seen == self.last_run });
        self.table.sleep(key);
        self.note_tier(entity);
    }

    fn come_back(&mut self, entity: Entity, key: Key) {
        let Some(Away { order, up_to_date }) = self.away.remove(&entity) else { return };
        if let Some(row) = self.table.get_mut(key).filter(|_| up_to_date) {
            row.seen = self.last_run;
        }
        self.table.wake(key);
        self.sweep.read_at_once(entity);
        self.note_tier(entity);
        if let Some(order) = order {
            self.obey(entity, key, order);
        }
    }

    fn obey(&mut self, entity: Entity, key: Key, order: Order) {
        if let Some(away) = self.away.get_mut(&entity) {
            away.order = Some(order);
            return;
        }
        match order {
            Order::TickSoon => self.table.tick_soon(key),
            Order::TickNextFrame => self.table.tick_next_frame(key),
            Order::Sleep(time) => self.table.sleep_for(key, time),
        };
        self.note_tier(entity);
    }

    fn note_tier(&mut self, entity: Entity) {
        if !self.table.settings().tiers.is_empty() {
            self.retiered.push(entity);
        }
    }

    pub fn end_turn(&mut self, this_run: Tick) {
        self.last_run = this_run;
        // Those that have left were noted then.
        let changed = self.table.tier_changes().filter_map(|(key, ..)| self.table.get(key));
        self.retiered.extend(changed.map(|row| row.entity));
    }

    /// Keeps old change ticks from wrapping round, as Bevy does for its systems.
    pub fn check_change_ticks(&mut self, check: CheckChangeTicks) {
        self.last_run.check_tick(check);
        let keys: Vec<_> = self.table.iter().map(|(key, _)| key).collect();
        for key in keys {
            if let Some(row) = self.table.get_mut(key) {
                row.seen.check_tick(check);
            }
        }
    }
}
