//! One type's objects, stored together.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use hemiola_jobs::prefetch;
use hemiola_trace::Label;

use crate::books::Books;
use crate::clock::Stopwatch;
use crate::context::Outbox;
use crate::handle::Key;
use crate::rank::{Change, Mirror, Ranker};
use crate::remote::{Door, Request};
use crate::roster::{DIRTY, reserve_tight};
use crate::turn::Lane;
use crate::views::Board;
use crate::{Handle, PriorityInput, Publish, Remote, Settings, Stats, Views};

/// How many runs ahead a view is prefetched.
const PUBLISH_AHEAD: usize = 8;

/// Writes the views of some rows to a board.
pub(crate) type Publisher<T> = fn(&[T], &mut Books, &mut dyn Board, Republish);

#[derive(Clone, Copy)]
pub(crate) enum Republish {
    Ticked,
    Dirty,
}

/// The objects of one type, contiguous in memory. Get it by indexing [`Ticks`](crate::Ticks) with a
/// [`SetId`](crate::SetId).
///
/// Methods that take a handle refuse one whose object has been removed, with `None` or `false`.
pub struct TickSet<T> {
    pub(crate) objects: Vec<T>,
    pub(crate) books: Books,
    pub(crate) out: Outbox<T>,
    /// What its objects asked for on receiving messages, while `out` was being delivered.
    pub(crate) replies: Outbox<T>,
    pub(crate) lanes: Vec<Lane<T>>,
    pub(crate) door: Arc<Door<T>>,
    pub(crate) input: fn(&T) -> Option<PriorityInput>,
    pub(crate) publisher: Option<Publisher<T>>,
    requests: Vec<Request<T>>,
    stopwatch: Arc<Stopwatch>,
}

impl<T> TickSet<T> {
    pub(crate) fn new(books: Books, input: fn(&T) -> Option<PriorityInput>, stopwatch: Arc<Stopwatch>) -> Self {
        Self {
            objects: Vec::new(),
            books,
            out: Outbox::default(),
            replies: Outbox::default(),
            lanes: Vec::new(),
            door: Door::new(),
            input,
            publisher: None,
            requests: Vec::new(),
            stopwatch,
        }
    }

    /// Adds an object. Its time counts from the set's present [`time`](Self::time), so it can first tick next frame.
    pub fn insert(&mut self, object: T) -> Handle<T> {
        let key = self.door.allocate();
        self.insert_as(key, object);
        Handle::new(self.books.index, key)
    }

    /// Makes room for `more` objects at once, as [`extend`](Extend::extend) does. A large set then also gets its
    /// [huge pages](hemiola_jobs::prefer_huge_pages) from the start.
    pub fn reserve(&mut self, more: usize) {
        let _memory = self.books.memory.enter();
        reserve_tight(&mut self.objects, more);
        self.books.roster.reserve(more);
    }

    fn insert_as(&mut self, key: Key, object: T) {
        let _memory = self.books.memory.enter();
        reserve_tight(&mut self.objects, 1);
        self.objects.push(object);
        self.books.push(key);
        self.wake_row(self.objects.len() - 1);
    }

    /// Takes an object out.
    pub fn remove(&mut self, handle: Handle<T>) -> Option<T> {
        let index = self.find(handle)?;
        let _memory = self.books.memory.enter();
        let index = self.sleep_row(index);
        self.swap(index, self.objects.len() - 1);
        self.books.pop(handle.key());
        self.door.free(handle.key());
        self.objects.pop()
    }

    /// Takes every object out, in the order of [`iter`](Self::iter).
    pub fn drain(&mut self) -> impl Iterator<Item = T> + use<T> {
        let mut objects = Vec::with_capacity(self.len());
        while let Some(row) = self.books.roster.rows.last() {
            objects.extend(self.remove(Handle::new(self.books.index, row.key())));
        }
        objects.into_iter().rev()
    }

    /// An object.
    #[inline]
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        Some(&self.objects[self.find(handle)?])
    }

    /// An object to change. Its view and priority input are read again before anything next ticks.
    #[inline]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        let index = self.find(handle)?;
        self.books.touch(index);
        Some(&mut self.objects[index])
    }

    /// Every object, awake ones first. Removing, sleeping and waking change the order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle<T>, &T)> {
        self.books.roster.rows.iter().map(|row| Handle::new(self.books.index, row.key())).zip(&self.objects)
    }

    /// Every object, to change. All their views and priority inputs are then read again.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle<T>, &mut T)> {
        self.books.dirty.all = true;
        self.books.roster.rows.iter().map(|row| Handle::new(self.books.index, row.key())).zip(&mut self.objects)
    }

    /// How many objects there are, asleep or awake.
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Stops an object's ticks and its time. It costs nothing while asleep, still receives messages, and keeps the time
    /// that was pending.
    pub fn sleep(&mut self, handle: Handle<T>) -> bool {
        self.find(handle).map(|index| self.sleep_row(index)).is_some()
    }

    /// Undoes [`sleep`](Self::sleep).
    pub fn wake(&mut self, handle: Handle<T>) -> bool {
        self.find(handle).map(|index| self.wake_row(index)).is_some()
    }

    /// Ticks an object at the set's next turn, whatever the budget, priority and interval, unless it is asleep then.
    pub fn tick_next_frame(&mut self, handle: Handle<T>) -> bool {
        self.find(handle).map(|index| self.books.tick_next_frame(index)).is_some()
    }

    /// Starts or stops ticking an object in every frame that it is awake, whatever the budget, priority and interval.
    pub fn always_tick(&mut self, handle: Handle<T>, always: bool) -> bool {
        self.find(handle).map(|index| self.books.always_tick(index, always)).is_some()
    }

    /// Gives priority inputs to objects that do not hold their own, such as ids in an ECS. Only a set that ranks keeps
    /// them: feed it again after changing its settings to rank.
    pub fn feed(&mut self, inputs: impl IntoIterator<Item = (Handle<T>, PriorityInput)>) {
        let _memory = self.books.memory.enter();
        self.match_ranker_to_settings();
        if self.books.ranker.is_some() {
            for (handle, input) in inputs {
                if let Some(index) = self.find(handle) {
                    self.books.journal(Change::input(index, input));
                }
            }
        }
    }

    /// A way to add and remove from other threads.
    pub fn remote(&self) -> Remote<T> {
        Remote { set: self.books.index, door: Arc::clone(&self.door) }
    }

    /// The time that has passed for this set.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.books.clock.now)
    }

    /// The time that has passed for an object and that it has yet to be given.
    pub fn pending(&self, handle: Handle<T>) -> Option<Duration> {
        Some(Duration::from_nanos(self.books.roster.pending(self.find(handle)?, self.books.clock.now)))
    }

    /// The set's settings. [`Ticks::configure`](crate::Ticks::configure) changes them.
    pub fn settings(&self) -> &Settings {
        &self.books.settings
    }

    /// What the set did in the latest frame.
    pub fn stats(&self) -> Stats {
        self.books.stats()
    }

    #[inline]
    pub(crate) fn find(&self, handle: Handle<T>) -> Option<usize> {
        self.books.roster.find(handle.key()).filter(|_| handle.set == self.books.index)
    }

    fn swap(&mut self, a: usize, b: usize) {
        if a != b {
            self.objects.swap(a, b);
            self.books.swap(a, b);
        }
    }

    fn wake_row(&mut self, index: usize) {
        if index >= self.books.roster.awake {
            self.swap(index, self.books.roster.awake);
            self.books.wake_first_sleeper();
        }
    }

    /// Returns where the row is afterwards.
    fn sleep_row(&mut self, index: usize) -> usize {
        if index >= self.books.roster.awake {
            return index;
        }
        self.swap(index, self.books.roster.awake - 1);
        self.books.roster.sleep_last_awake(self.books.clock.now);
        self.books.roster.awake
    }

    pub(crate) fn answer_remotes(&mut self) {
        let mut requests = std::mem::take(&mut self.requests);
        self.door.collect(&mut requests);
        for request in requests.drain(..) {
            match request {
                Request::Insert(key, object) => self.insert_as(key, object),
                Request::Remove(key) => drop(self.remove(Handle::new(self.books.index, key))),
            }
        }
        self.requests = requests;
    }

    /// Building a ranker reads every object, once.
    pub(crate) fn match_ranker_to_settings(&mut self) {
        let books = &mut self.books;
        if books.settings.ranks() == books.ranker.is_some() {
            return;
        }
        books.ranker = books.settings.ranks().then(|| {
            let mut mirror = Mirror::default();
            mirror.reserve(self.objects.len());
            for (index, object) in self.objects.iter().enumerate() {
                mirror.push((self.input)(object).unwrap_or(PriorityInput::UNPLACED), books.stamp(index));
            }
            let zone = Label::new(&format!("priorities: {}", books.name.as_str()));
            Box::new(Ranker::new(mirror, zone, books.memory, Arc::clone(&self.stopwatch)))
        });
    }

    /// Reads the views and priority inputs of the objects that changed outside their ticks.
    pub(crate) fn refresh(&mut self, board: Option<&mut dyn Board>) {
        let Self { objects, books, input, .. } = self;
        if let (Some(publish), Some(board)) = (self.publisher, board) {
            publish(objects, books, board, Republish::Dirty);
        }
        if let Some(ranker) = &mut books.ranker {
            let report = |index: usize| Some(Change::input(index, input(&objects[index])?));
            if books.dirty.all {
                ranker.journal.extend((0..objects.len()).filter_map(report));
            } else {
                ranker.journal.extend(books.dirty.keys.iter().filter_map(|&key| report(books.roster.find(key)?)));
            }
        }
        books.dirty.all = false;
        for key in books.dirty.keys.drain(..) {
            if let Some(index) = books.roster.find(key) {
                books.roster.rows[index].flags &= !DIRTY;
            }
        }
    }
}

pub(crate) fn publish<T: Publish + 'static>(objects: &[T], books: &mut Books, board: &mut dyn Board, which: Republish) {
    let board: &mut dyn std::any::Any = board;
    let views: &mut Views<T> = board.downcast_mut().expect("a set's board holds its type's views");
    books.vacated.drain(..).for_each(|slot| views.withdraw(slot));
    let rows = &books.roster.rows;
    let put = |views: &mut Views<T>, index: usize| views.put(rows[index].key(), &objects[index]);
    match which {
        Republish::Ticked => {
            for (position, run) in books.log.iter().enumerate() {
                if let Some(later) = books.log.get(position + 2 * PUBLISH_AHEAD) {
                    prefetch(&rows[later.start as usize]);
                }
                if let Some(soon) = books.log.get(position + PUBLISH_AHEAD) {
                    prefetch(&objects[soon.start as usize]);
                    views.prefetch(rows[soon.start as usize].key().slot);
                }
                run.rows().for_each(|index| put(views, index));
            }
        }
        Republish::Dirty if books.dirty.all => (0..objects.len()).for_each(|index| put(views, index)),
        Republish::Dirty => {
            books.dirty.keys.iter().filter_map(|&key| books.roster.find(key)).for_each(|i| put(views, i))
        }
    }
}

impl<T> Extend<T> for TickSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, objects: I) {
        let objects = objects.into_iter();
        self.reserve(objects.size_hint().0);
        objects.for_each(|object| _ = self.insert(object));
    }
}

impl<T> fmt::Debug for TickSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickSet").field("stats", &self.stats()).finish_non_exhaustive()
    }
}
