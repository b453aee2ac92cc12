//! What objects last published, kept apart from the objects so that ticks can read it while others run.

use std::any::{Any, type_name};

use crate::handle::Key;
use crate::roster::reserve_tight;
use crate::{Handle, Publish, SetId};

/// The views that one set's objects last published.
pub struct Views<T: Publish> {
    set: u16,
    /// By slot, with the owner's generation.
    views: Vec<Option<(u16, T::View)>>,
    changed: Vec<u32>,
}

impl<T: Publish> Views<T> {
    pub(crate) fn new(set: u16) -> Self {
        Self { set, views: Vec::new(), changed: Vec::new() }
    }

    /// One object's view; `None` if it has been removed.
    #[inline]
    pub fn get(&self, handle: Handle<T>) -> Option<&T::View> {
        let (generation, view) = self.views.get(handle.slot() as usize)?.as_ref()?;
        (*generation == handle.key().generation && handle.set == self.set).then_some(view)
    }

    /// The object in a [slot](Handle::slot), if there is one. Until something is removed, slots count up from zero in
    /// the order that objects joined.
    #[inline]
    pub fn at(&self, slot: u32) -> Option<(Handle<T>, &T::View)> {
        let (generation, view) = self.views.get(slot as usize)?.as_ref()?;
        Some((Handle::new(self.set, Key { slot, generation: *generation }), view))
    }

    /// Every object's view, by slot.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<T>, &T::View)> {
        (0..self.views.len() as u32).filter_map(|slot| self.at(slot))
    }

    /// The [slots](Handle::slot) that changed since the frame began, each with its present view, or `None` if it is
    /// now empty: what a renderer has to upload. A slot that changed twice comes twice.
    pub fn changed(&self) -> impl ExactSizeIterator<Item = (u32, Option<&T::View>)> {
        self.changed.iter().map(|&slot| (slot, self.views[slot as usize].as_ref().map(|(_, view)| view)))
    }

    #[inline]
    pub(crate) fn put(&mut self, key: Key, view: T::View) {
        let slot = key.slot as usize;
        if slot >= self.views.len() {
            let missing = slot + 1 - self.views.len();
            reserve_tight(&mut self.views, missing);
            self.views.resize_with(slot + 1, || None);
        }
        self.views[slot] = Some((key.generation, view));
        self.changed.push(key.slot);
    }

    pub(crate) fn withdraw(&mut self, slot: u32) {
        if self.views.get_mut(slot as usize).and_then(Option::take).is_some() {
            self.changed.push(slot);
        }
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

    pub fn get_mut(&mut self, set: usize) -> Option<&mut dyn Board> {
        self.0[set].as_deref_mut()
    }
}
