//! What play does to actors. It is kept apart from them, so it survives unloading and edits to the files.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::ops::Bound;

use serde::{Deserialize, Serialize};

use crate::actor::MAX_TEXT;
use crate::{Actor, ActorId, Timer, Transform, Value};

/// The most fields of one actor that can differ from its file.
const MAX_CHANGES: usize = 256;

/// A new value for one part of an actor. Its serialised form stays readable, so it can go in a saved game.
// Saved games hold a variant's index, so a new one goes last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Change {
    /// [`Actor::transform`].
    Transform(Transform),
    /// [`Actor::solid`].
    Solid(bool),
    /// [`Actor::hidden`].
    Hidden(bool),
    /// One of [`Actor::properties`]. `None` removes it.
    Property(String, Option<Value>),
    /// One of its script's timers. Only a [`snapshot`](crate::Runtime::snapshot) has these.
    Timer(Timer),
}

impl Change {
    pub(crate) fn apply(&self, actor: &mut Actor) {
        match self {
            Self::Transform(transform) => actor.transform = *transform,
            Self::Solid(solid) => actor.solid = *solid,
            Self::Hidden(hidden) => actor.hidden = *hidden,
            Self::Property(key, Some(value)) => _ = actor.properties.insert(key.clone(), value.clone()),
            Self::Property(key, None) => _ = actor.properties.remove(key),
            Self::Timer(_) => {}
        }
    }

    pub(crate) fn holds_for(&self, actor: &Actor) -> bool {
        match self {
            Self::Transform(transform) => actor.transform == *transform,
            Self::Solid(solid) => actor.solid == *solid,
            Self::Hidden(hidden) => actor.hidden == *hidden,
            Self::Property(key, value) => actor.properties.get(key) == value.as_ref(),
            Self::Timer(_) => false,
        }
    }

    pub(crate) fn fault(&self, actor: &Actor) -> Option<String> {
        match self {
            Self::Transform(transform) => transform.fault(actor.size),
            Self::Property(key, _) if key.len() > MAX_TEXT => Some(format!("a key is at most {MAX_TEXT} bytes long")),
            Self::Property(_, value) => value.as_ref()?.fault(),
            Self::Solid(_) | Self::Hidden(_) | Self::Timer(_) => None,
        }
    }

    fn replaces(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Property(ours, _), Self::Property(theirs, _)) => ours == theirs,
            _ => discriminant(self) == discriminant(other),
        }
    }
}

/// The latest change to each field, numbered in the order in which they were made.
#[derive(Default)]
pub(crate) struct Journal {
    entries: BTreeMap<u64, (ActorId, Change)>,
    by_actor: BTreeMap<ActorId, Vec<u64>>,
    pub latest: u64,
}

impl Journal {
    pub(crate) fn record(&mut self, actor: ActorId, change: Change) -> Result<(), String> {
        let numbers = self.by_actor.entry(actor).or_default();
        if let Some(index) = numbers.iter().position(|number| change.replaces(&self.entries[number].1)) {
            self.entries.remove(&numbers.swap_remove(index));
        } else if numbers.len() >= MAX_CHANGES {
            return Err(format!("at most {MAX_CHANGES} fields of one actor can change"));
        }
        self.latest += 1;
        numbers.push(self.latest);
        self.entries.insert(self.latest, (actor, change));
        Ok(())
    }

    /// Brings an actor that has just been read up to date.
    pub(crate) fn replay(&self, id: ActorId, actor: &mut Actor) {
        self.by_actor.get(&id).into_iter().flatten().for_each(|number| self.entries[number].1.apply(actor));
    }

    pub(crate) fn since(&self, number: u64) -> impl Iterator<Item = (u64, ActorId, &Change)> {
        let later = self.entries.range((Bound::Excluded(number), Bound::Unbounded));
        later.map(|(number, (actor, change))| (*number, *actor, change))
    }

    pub(crate) fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.by_actor.keys().copied()
    }
}
