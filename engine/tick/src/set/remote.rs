//! Adding and removing from other threads.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::handle::{Handle, Key};
use crate::slots::Slots;

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Request<T> {
    Insert(Key, T),
    Remove(Key),
}

struct Queue<T> {
    slots: Slots,
    requests: Vec<Request<T>>,
}

/// What a set shares with its remotes. No user code runs under the lock.
struct Shared<T> {
    queue: Mutex<Queue<T>>,
    /// Saves a quiet set the lock. It is written under the lock and carries no data, so `Relaxed` is enough.
    has_requests: AtomicBool,
}

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, Queue<T>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn request(&self, queue: &mut Queue<T>, request: Request<T>) {
        queue.requests.push(request);
        self.has_requests.store(true, Ordering::Relaxed);
    }
}

/// A set's end of its remotes.
pub(crate) struct Inbox<T> {
    /// The slots stay here, where they need no lock, until there is a remote.
    slots: Cell<Option<Slots>>,
    shared: Arc<Shared<T>>,
}

impl<T> Inbox<T> {
    pub fn new(slots: Slots) -> Self {
        let queue = Mutex::new(Queue { slots: Slots::default(), requests: Vec::new() });
        Self { slots: Cell::new(Some(slots)), shared: Arc::new(Shared { queue, has_requests: AtomicBool::new(false) }) }
    }

    pub fn remote(&self, set: u16) -> Remote<T> {
        if let Some(slots) = self.slots.take() {
            self.shared.lock().slots = slots;
        }
        Remote { set, shared: Arc::downgrade(&self.shared) }
    }

    #[inline]
    pub fn with_slots<R>(&mut self, work: impl FnOnce(&mut Slots) -> R) -> R {
        match self.slots.get_mut() {
            Some(slots) => work(slots),
            None => work(&mut self.shared.lock().slots),
        }
    }

    #[inline]
    pub fn has_requests(&mut self) -> bool {
        self.slots.get_mut().is_none() && self.shared.has_requests.load(Ordering::Relaxed)
    }

    /// Moves the requests so far behind `requests`, and calls `work` before any remote can take another slot.
    pub fn collect(&mut self, requests: &mut Vec<Request<T>>, work: impl FnOnce(&mut Slots)) {
        let queue = &mut *self.shared.lock();
        self.shared.has_requests.store(false, Ordering::Relaxed);
        if requests.is_empty() {
            std::mem::swap(requests, &mut queue.requests);
        } else {
            requests.append(&mut queue.requests);
        }
        work(self.slots.get_mut().as_mut().unwrap_or(&mut queue.slots));
    }
}

/// Adds to and removes from one set from any thread, at any time. Requests take effect, in order, at the next
/// [`begin_frame`](crate::Ticks::begin_frame), unless joins exceed [`max_joins`](crate::Settings::max_joins).
///
/// It crosses threads only if the objects can:
///
/// ```compile_fail,E0277
/// fn add_elsewhere(remote: hemiola_tick::Remote<std::rc::Rc<u32>>) {
///     std::thread::spawn(move || remote.insert(Default::default()));
/// }
/// ```
pub struct Remote<T> {
    set: u16,
    shared: Weak<Shared<T>>,
}

impl<T> Remote<T> {
    /// Queues an object. Its handle can be passed to [`remove`](Self::remove) and [`feed`](crate::TickSet::feed) at once.
    pub fn insert(&self, object: T) -> Handle<T> {
        let Some(shared) = self.shared.upgrade() else {
            return Handle::new(self.set, Key { slot: u32::MAX, generation: 0 });
        };
        let mut queue = shared.lock();
        let key = queue.slots.allocate();
        shared.request(&mut queue, Request::Insert(key, object));
        Handle::new(self.set, key)
    }

    /// Queues a removal. The object is dropped on the game thread: under a budget of time, when that has room.
    pub fn remove(&self, handle: Handle<T>) {
        if let Some(shared) = self.shared.upgrade().filter(|_| handle.set == self.set) {
            shared.request(&mut shared.lock(), Request::Remove(handle.key()));
        }
    }

    /// Whether the set has been removed, or its manager dropped. Objects that are inserted then are dropped at once.
    pub fn is_closed(&self) -> bool {
        self.shared.strong_count() == 0
    }
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        Self { set: self.set, shared: Weak::clone(&self.shared) }
    }
}

impl<T> fmt::Debug for Remote<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").field("set", &self.set).finish_non_exhaustive()
    }
}
