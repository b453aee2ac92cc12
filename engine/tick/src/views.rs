//! What objects last published, kept apart from the objects so that ticks can read it while others run.

use std::any::{Any, type_name};
use std::fmt;

use hemiola_jobs::prefetch;

use crate::handle::Key;
use crate::roster::reserve_tight;
use crate::{Handle, Publish, SetId};

const VACANT: u32 = u32::MAX;

/// The views that one set's objects last published.
pub struct Views<T: Publish> {
    set: u16,
    /// Both by slot.
    views: Vec<T::View>,
    generations: Vec<u32>,
    changed: Vec<u32>,
}

impl<T: Publish> Views<T> {
    pub(crate) fn new(set: u16) -> Self {
        Self { set, views: Vec::new(), generations: Vec::new(), changed: Vec::new() }
    }

    /// One object's view; `None` if it has been removed.
    #[inline]
    pub fn get(&self, handle: Handle<T>) -> Option<&T::View> {
        self.at(handle.slot()).filter(|(owner, _)| *owner == handle).map(|(_, view)| view)
    }

    /// The object in a [slot](Handle::slot), if there is one. Until something is removed, slots count up from zero in
    /// the order that objects joined.
    #[inline]
    pub fn at(&self, slot: u32) -> Option<(Handle<T>, &T::View)> {
        let generation = u16::try_from(*self.generations.get(slot as usize)?).ok()?;
        Some((Handle::new(self.set, Key { slot, generation }), &self.views[slot as usize]))
    }

    /// Every object's view, by slot.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<T>, &T::View)> {
        (0..self.views.len() as u32).filter_map(|slot| self.at(slot))
    }

    /// The views by [slot](Handle::slot), as a renderer wants them. An empty slot holds some old view;
    /// [`at`](Self::at) tells which are empty.
    #[inline]
    pub fn as_slice(&self) -> &[T::View] {
        &self.views
    }

    /// The slots that were written or emptied since the frame began: what a renderer has to upload. A slot that changed
    /// twice comes twice.
    #[inline]
    pub fn changed(&self) -> &[u32] {
        &self.changed
    }

    #[inline]
    pub(crate) fn put(&mut self, key: Key, object: &T) {
        let slot = key.slot as usize;
        match self.views.get_mut(slot) {
            Some(view) => *view = object.publish(),
            None => self.grow(slot + 1, object),
        }
        self.generations[slot] = key.generation.into();
        self.changed.push(key.slot);
    }

    #[cold]
    fn grow(&mut self, len: usize, object: &T) {
        let missing = len - self.views.len();
        reserve_tight(&mut self.views, missing);
        reserve_tight(&mut self.generations, missing);
        self.views.resize_with(len, || object.publish());
        self.generations.resize(len, VACANT);
    }

    #[inline]
    pub(crate) fn prefetch(&self, slot: u32) {
        if let (Some(view), Some(generation)) = (self.views.get(slot as usize), self.generations.get(slot as usize)) {
            prefetch(view);
            prefetch(generation);
        }
    }

    pub(crate) fn withdraw(&mut self, slot: u32) {
        if let Some(generation) = self.generations.get_mut(slot as usize).filter(|generation| **generation != VACANT) {
            *generation = VACANT;
            self.changed.push(slot);
        }
    }
}

impl<T: Publish<View: fmt::Debug>> fmt::Debug for Views<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

pub(crate) trait Board: Any + Send + Sync {
    fn forget_changes(&mut self);
}

impl<T: Publish + 'static> Board for Views<T> {
    fn forget_changes(&mut self) {
        self.changed.clear();
    }
}

/// The [`Views`] of each set that publishes, by set number.
#[derive(Default)]
pub(crate) struct Boards(pub Vec<Option<Box<dyn Board>>>);

impl Boards {
    #[inline]
    pub fn get<T: Publish + 'static>(&self, set: SetId<T>) -> &Views<T> {
        let board = self.0.get(usize::from(set.index)).and_then(|board| board.as_deref());
        board.and_then(|board| (board as &dyn Any).downcast_ref()).unwrap_or_else(|| {
            panic!("the set of {} does not publish: call Ticks::publish for it first", type_name::<T>())
        })
    }

    #[inline]
    pub fn forget_changes(&mut self, set: u16) {
        if let Some(board) = self.get_mut(set.into()) {
            board.forget_changes();
        }
    }

    pub fn get_mut(&mut self, set: usize) -> Option<&mut dyn Board> {
        self.0[set].as_deref_mut()
    }
}
