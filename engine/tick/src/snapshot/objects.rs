//! Copying the part of a set that has its type.

use std::any::{Any, TypeId};

use crate::set::TickSet;
use crate::set::membership::Backlog;
use crate::slots::Slots;

const MATCHED: &str = "the types were compared";

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct SavedObjects<T> {
    pub objects: Vec<T>,
    spawned: Vec<T>,
    pub backlog: Backlog<T>,
}

impl<T> SavedObjects<T> {
    fn empty() -> Self {
        Self { objects: Vec::new(), spawned: Vec::new(), backlog: Backlog::default() }
    }

    #[cfg(feature = "serde")]
    pub fn map<U>(self, change: impl Fn(T) -> U) -> SavedObjects<U> {
        let [objects, spawned] = [self.objects, self.spawned].map(|objects| objects.into_iter().map(&change).collect());
        SavedObjects { objects, spawned, backlog: self.backlog.map(change) }
    }
}

/// The functions that know a set's type.
pub(crate) struct ObjectType {
    /// That of its [`SavedObjects`].
    pub(super) saved: TypeId,
    pub(super) take: fn(&mut dyn Any, &mut Box<dyn Any + Send>, &mut Slots),
    pub(super) restore: fn(&mut dyn Any, &dyn Any, &Slots),
    #[cfg(feature = "serde")]
    pub(super) empty: fn() -> Box<dyn Any + Send>,
    #[cfg(feature = "serde")]
    pub(super) codec: Option<super::codec::ObjectCodec>,
}

impl ObjectType {
    pub fn of<T: Clone + Send + 'static>() -> Self {
        Self {
            saved: TypeId::of::<SavedObjects<T>>(),
            take: take::<T>,
            restore: restore::<T>,
            #[cfg(feature = "serde")]
            empty: || Box::new(SavedObjects::<T>::empty()),
            #[cfg(feature = "serde")]
            codec: None,
        }
    }
}

fn take<T: Clone + Send + 'static>(set: &mut dyn Any, saved: &mut Box<dyn Any + Send>, saved_slots: &mut Slots) {
    if !saved.is::<SavedObjects<T>>() {
        *saved = Box::new(SavedObjects::<T>::empty());
    }
    let set: &mut TickSet<T> = set.downcast_mut().expect(MATCHED);
    let saved: &mut SavedObjects<T> = saved.downcast_mut().expect(MATCHED);
    set.inbox.collect(&mut set.backlog.requests, |slots| saved_slots.clone_from(slots));
    saved.objects.clone_from(&set.objects);
    saved.spawned.clone_from(&set.outbox.spawned);
    saved.backlog.copy_from(&set.backlog);
}

fn restore<T: Clone + 'static>(set: &mut dyn Any, saved: &dyn Any, saved_slots: &Slots) {
    let set: &mut TickSet<T> = set.downcast_mut().expect(MATCHED);
    let saved: &SavedObjects<T> = saved.downcast_ref().expect(MATCHED);
    set.inbox.collect(&mut set.backlog.requests, |slots| slots.clone_from(saved_slots));
    set.objects.clone_from(&saved.objects);
    set.outbox.spawned.clone_from(&saved.spawned);
    set.backlog.copy_from(&saved.backlog);
}
