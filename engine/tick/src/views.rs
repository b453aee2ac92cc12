//! What objects last published, kept apart from the objects so that ticks can read it while others run.

use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use arrayvec::ArrayVec;
use hemiola_jobs::{Jobs, prefetch};

use crate::column::reserve_tight;
use crate::handle::{Handle, Key, SetId};

const VACANT: u32 = u32::MAX;
/// The most threads that publish one set.
pub(crate) const MAX_PUBLISHERS: usize = 16;

/// An object that others can read, once [`Ticks::publish`](crate::Ticks::publish) is called for its set.
pub trait Publish {
    /// The part of the object that others see.
    type View: Send + Sync + 'static;

    /// Called after the object joins, ticks or is changed.
    fn publish(&self) -> Self::View;
}

/// New views on their way from the thread that made them to the one that owns their slots.
pub(crate) type Bin<V> = Mutex<Vec<(Key, V)>>;

/// The views that one set's objects last published.
pub struct Views<T: Publish> {
    set: u16,
    /// Both by slot.
    views: Vec<T::View>,
    generations: Vec<u32>,
    changed: Vec<u32>,
    /// Whether every object must be published again.
    stale: bool,
    /// By source, and then by destination.
    bins: Vec<Bin<T::View>>,
}

impl<T: Publish> Views<T> {
    pub(crate) fn new(set: u16) -> Self {
        Self { set, views: Vec::new(), generations: Vec::new(), changed: Vec::new(), stale: true, bins: Vec::new() }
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
    /// [`at`](Self::at) tells which are empty. A [`Snapshot`](crate::Snapshot) restores neither those nor their number.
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
            None => self.grow(self.generations.len().max(slot + 1), object),
        }
        self.generations[slot] = key.generation.into();
        self.changed.push(key.slot);
    }

    #[cold]
    fn grow(&mut self, len: usize, object: &T) {
        let missing = len - self.views.len();
        reserve_tight(&mut self.views, missing);
        let missing = len - self.generations.len();
        reserve_tight(&mut self.generations, missing);
        self.generations.resize(len, VACANT);
        self.views.resize_with(len, || object.publish());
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

    /// Empties every slot if the views are stale, and says whether they were.
    pub(crate) fn withdraw_if_stale(&mut self) -> bool {
        let stale = std::mem::take(&mut self.stale);
        if stale {
            self.generations.fill(VACANT);
            self.changed.extend(0..self.generations.len() as u32);
        }
        stale
    }

    /// A new board has no views while its set has no object to make them from.
    pub(crate) fn forget_changes_if_empty(&mut self) {
        if self.views.is_empty() {
            self.changed.clear();
        }
    }

    /// Publishes on `pieces` threads, for objects that have a view already. Rows and slots are in different orders, so it
    /// takes two loops: in `fill`, piece `p` puts its views in `bins[p * pieces + slot / slots_per_piece]`, and then each
    /// piece empties the bins for its slots.
    pub(crate) fn put_in_parallel(
        &mut self,
        (jobs, pieces): (&Jobs, usize),
        slots: impl Iterator<Item = u32>,
        fill: impl FnOnce(&[Bin<T::View>], usize),
    ) {
        self.changed.extend(slots);
        self.bins.resize_with(pieces * pieces, Bin::default);
        let (bins, slots_per_piece) = (&self.bins, self.views.len().div_ceil(pieces).max(1));
        fill(bins, slots_per_piece);
        let mut parts: ArrayVec<_, MAX_PUBLISHERS> = self.views.chunks_mut(slots_per_piece).enumerate().collect();
        jobs.for_each(&mut parts, |(piece, views)| {
            let first = *piece * slots_per_piece;
            for bin in bins.iter().skip(*piece).step_by(pieces) {
                let mut bin = bin.lock().unwrap_or_else(PoisonError::into_inner);
                bin.drain(..).for_each(|(key, view)| views[key.slot as usize - first] = view);
            }
        });
    }
}

impl<T: Publish<View: fmt::Debug>> fmt::Debug for Views<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

pub(crate) trait Board: Any + Send + Sync {
    /// Forgets the last frame's changes, and says whether every object must be published again.
    fn begin_frame(&mut self) -> bool;
    fn make_stale(&mut self);
    fn replacement(&self) -> Arc<dyn Board>;
}

impl<T: Publish + 'static> Board for Views<T> {
    fn begin_frame(&mut self) -> bool {
        self.changed.clear();
        self.stale
    }

    fn make_stale(&mut self) {
        self.stale = true;
    }

    fn replacement(&self) -> Arc<dyn Board> {
        Arc::new(Self { generations: vec![VACANT; self.generations.len()], ..Self::new(self.set) })
    }
}

/// The [`Views`] of each set that publishes, by set number.
#[derive(Default)]
pub(crate) struct Boards {
    boards: Vec<Option<Arc<dyn Board>>>,
    /// The type of each set that is the first with its number. Ticks may still hold the handles of removed ones.
    types: BTreeMap<u16, TypeId>,
}

impl Boards {
    pub fn note_set<T: 'static>(&mut self, set: u16) {
        self.types.insert(set, TypeId::of::<T>());
    }

    pub fn add<T: Publish + 'static>(&mut self, set: SetId<T>) {
        let index = usize::from(set.index);
        self.boards.resize(self.boards.len().max(index + 1), None);
        self.boards[index].get_or_insert_with(|| Arc::new(Views::<T>::new(set.index)));
    }

    pub fn remove(&mut self, set: u16) {
        self.boards.get_mut(usize::from(set)).and_then(Option::take);
        self.types.remove(&set);
    }

    #[inline]
    pub fn get<T: Publish + 'static>(&self, set: SetId<T>) -> &Views<T> {
        self.find(set).unwrap_or_else(|| unpublished::<T>())
    }

    /// `None` for an object that has been removed, alone or with its set.
    #[inline]
    pub fn read<T: Publish + 'static>(&self, handle: Handle<T>) -> Option<&T::View> {
        match self.find(handle.set()) {
            Some(views) => views.get(handle),
            None if self.types.get(&handle.set) != Some(&TypeId::of::<T>()) => None,
            None => unpublished::<T>(),
        }
    }

    #[inline]
    fn find<T: Publish + 'static>(&self, set: SetId<T>) -> Option<&Views<T>> {
        let board: &dyn Any = self.boards.get(usize::from(set.index))?.as_deref()?;
        board.downcast_ref()
    }

    /// A board that a [`Published`] still holds is left to it, and the set gets a new one, which is stale.
    #[inline]
    pub fn get_mut(&mut self, set: usize) -> Option<&mut dyn Board> {
        Self::own(self.boards.get_mut(set)?.as_mut()?)
    }

    /// The boards of some sets that publish, whose numbers ascend.
    pub fn each_mut(&mut self, sets: &[u16]) -> impl Iterator<Item = &mut dyn Board> {
        let wanted = self.boards.iter_mut().zip(0..=u16::MAX).filter(|(_, set)| sets.binary_search(set).is_ok());
        wanted.map(|(board, _)| board.as_mut().and_then(Self::own).expect("a set that publishes has a board"))
    }

    #[inline]
    fn own(board: &mut Arc<dyn Board>) -> Option<&mut dyn Board> {
        if Arc::get_mut(board).is_none() {
            *board = board.replacement();
        }
        Arc::get_mut(board).map(|board| board as &mut dyn Board)
    }

    pub fn share(&self, published: &mut Published) {
        published.0.boards.clone_from(&self.boards);
    }
}

#[cold]
fn unpublished<T>() -> ! {
    panic!("the set of {} does not publish: call Ticks::publish for it first", type_name::<T>())
}

/// What all sets had published at one moment, for other threads to read. Nothing is copied.
///
/// Fill it with [`Ticks::share_views`](crate::Ticks::share_views), and [`clear`](Self::clear) it before the manager next
/// begins a frame, runs or updates a set. If you do not, it stays as it is, and each set publishes all its objects again, in new memory.
#[derive(Default)]
pub struct Published(Boards);

impl Published {
    /// As [`Ticks::views`](crate::Ticks::views).
    ///
    /// # Panics
    /// If the set does not publish, or this is empty.
    pub fn views<T: Publish + 'static>(&self, set: SetId<T>) -> &Views<T> {
        self.0.get(set)
    }

    /// Lets go of the views.
    pub fn clear(&mut self) {
        self.0.boards.clear();
    }
}

impl fmt::Debug for Published {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Published").field("sets", &self.0.boards.iter().flatten().count()).finish()
    }
}
