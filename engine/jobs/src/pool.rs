//! The board on which threads offer work to each other. `protocol.md` explains why it is sound.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;
use std::{hint, mem, ptr};

use hemiola_trace::MemoryContext;
use web_time::Instant;

use crate::scope::Scope;
use crate::signal::{Epoch, Signal};
use crate::sync::{AtomicBool, AtomicU64, AtomicUsize, Mutex, MutexGuard, lock, thread};

/// A thread that waits for its own work is on the frame's critical path, so it polls this many times longer than an
/// idle worker before it parks.
const WAITER_PATIENCE: u32 = 10;

/// Borrowed work that any number of threads can take pieces of. Neither method may unwind.
pub(crate) trait Work: Sync {
    /// How many pieces a helper could take now. Any count above two may be given as three.
    fn available(&self) -> usize;

    /// Does pieces until none is available, or until `called_away` says so between two of them.
    fn help(&self, called_away: &dyn Fn() -> bool);
}

/// Owned work for one worker.
pub(crate) trait Queued: Send + Sync {
    /// Must not unwind.
    ///
    /// # Safety
    /// The caller took this from the queue, and runs it once.
    unsafe fn run(&self);
}

/// Lives on its owner's stack for the length of [`Pool::share`].
struct Offer<'a> {
    work: &'a dyn Work,
    scope: Scope,
    memory: MemoryContext,
    /// Threads inside, other than the owner. Raised only under the board's lock, while the offer is listed.
    helpers: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq)]
struct Listing(*const Offer<'static>);

// SAFETY: an `Offer` is `Sync`.
unsafe impl Send for Listing {}

struct Board {
    /// Oldest first.
    offers: Vec<Listing>,
    errands: VecDeque<Arc<dyn Queued>>,
    shut_down: bool,
}

pub(crate) struct Pool {
    pub(crate) workers: usize,
    spin: Duration,
    board: Padded<Mutex<Board>>,
    /// Whether `board.errands` holds any. Relaxed: only a hint that a worker should look at the board.
    errands_waiting: Padded<AtomicBool>,
    /// Idle workers wait here.
    pub(crate) new_work: Signal,
    /// Threads that wait for their own work wait here.
    progress: Signal,
    busy_nanos: Padded<AtomicU64>,
}

/// Keeps a value off its neighbours' cache lines, which processors fetch in pairs.
#[repr(align(128))]
pub(crate) struct Padded<T>(pub(crate) T);

impl Pool {
    pub(crate) fn new(workers: usize, spin: Duration) -> Self {
        // Room enough that a frame never grows them.
        let room = 64 + 4 * workers;
        let board =
            Board { offers: Vec::with_capacity(room), errands: VecDeque::with_capacity(room), shut_down: false };
        Self {
            workers,
            spin,
            board: Padded(Mutex::new(board)),
            errands_waiting: Padded(AtomicBool::new(false)),
            new_work: Signal::new(workers),
            progress: Signal::new(room),
            busy_nanos: Padded(AtomicU64::new(0)),
        }
    }

    /// Offers `work` to the workers, and returns when all of it is done and no other thread can reach it.
    ///
    /// `invite` says whether there is a piece to spare at the start. The caller does its part in `own`, which returns
    /// when it finds nothing to do and must not unwind. `more_to_own` says whether `own` would find something.
    pub(crate) fn share(&self, work: &dyn Work, invite: bool, own: &mut dyn FnMut(), more_to_own: &dyn Fn() -> bool) {
        let offer = Offer { work, scope: Scope::nested(), memory: MemoryContext::current(), helpers: 0.into() };
        let listing = Listing(ptr::from_ref(&offer).cast());
        self.board().offers.push(listing);
        let listed = AbortOnUnwind;
        if invite {
            self.new_work.notify(1);
            if offer.scope.is_nested() {
                self.notify_waiters();
            }
        }
        loop {
            offer.scope.run(&mut *own);
            let seen = self.progress.epoch();
            let mut board = self.board();
            // Acquire: pairs with `help`, so that all that the helpers did is visible, to `more_to_own` too.
            let alone = offer.helpers.load(Acquire) == 0;
            if more_to_own() {
                continue;
            }
            if alone {
                board.offers.retain(|other| *other != listing);
                break;
            }
            self.help_inside_or_wait(board, &offer.scope, seen, more_to_own);
        }
        mem::forget(listed);
    }

    /// Says that an open offer has gained a piece that any thread may take.
    pub(crate) fn announce(&self) {
        self.new_work.notify(1);
        self.notify_waiters();
    }

    /// Says that something has happened which a waiting owner may want to know.
    pub(crate) fn notify_waiters(&self) {
        self.progress.notify(usize::MAX);
    }

    /// Returns once `done`, helping meanwhile with work that was started inside `scope`.
    pub(crate) fn wait_until(&self, scope: &Scope, done: &dyn Fn() -> bool) {
        loop {
            let seen = self.progress.epoch();
            if done() {
                return;
            }
            self.help_inside_or_wait(self.board(), scope, seen, done);
        }
    }

    fn help_inside_or_wait(&self, board: MutexGuard<'_, Board>, scope: &Scope, seen: Epoch, stop: &dyn Fn() -> bool) {
        // SAFETY: the offer is listed, so `share`, which made its scope, has not returned.
        let entered = board.enter(|offer| unsafe { offer.scope.is_inside(scope) });
        drop(board);
        if let Some(entered) = entered {
            self.help(entered, stop);
        } else if !self.progress.poll(seen, self.spin, hint::spin_loop)
            // Yielding, in case the thread that we wait for needs this very core.
            && !self.progress.poll(seen, self.spin.saturating_mul(WAITER_PATIENCE), thread::yield_now)
        {
            self.progress.sleep(seen);
        }
    }

    fn help(&self, entered: Entered, called_away: &dyn Fn() -> bool) {
        // SAFETY: the owner does not return from `share` while `helpers` counts us.
        let offer = unsafe { &*entered.listing.0 };
        // Each helper wakes two more, so that an owner pays for one wake-up however many workers there are.
        self.new_work.wake_more(entered.spare.min(2));
        {
            let _memory = offer.memory.enter();
            offer.scope.run(|| offer.work.help(called_away));
        }
        // Release: pairs with `share`. The offer may be gone as soon as this is done.
        offer.helpers.fetch_sub(1, Release);
        self.notify_waiters();
    }

    pub(crate) fn enqueue(&self, errand: Arc<dyn Queued>) {
        let mut board = self.board();
        board.errands.push_back(errand);
        self.errands_waiting.0.store(true, Relaxed);
        drop(board);
        self.new_work.notify(1);
    }

    /// Takes an errand back, and returns true, unless a worker has taken it.
    pub(crate) fn recall(&self, errand: *const ()) -> bool {
        let mut board = self.board();
        let place = board.errands.iter().position(|queued| ptr::addr_eq(Arc::as_ptr(queued), errand));
        place.and_then(|place| self.dequeue(&mut board, place)).is_some()
    }

    fn dequeue(&self, board: &mut Board, place: usize) -> Option<Arc<dyn Queued>> {
        let errand = board.errands.remove(place)?;
        if board.errands.is_empty() {
            self.errands_waiting.0.store(false, Relaxed);
        }
        Some(errand)
    }

    /// A worker's life. Returns the epoch to sleep on when there has been no work for a while, or `None` at the end.
    pub(crate) fn work_until_idle(&self) -> Option<Epoch> {
        let mut busy_since = None;
        loop {
            let seen = self.new_work.epoch();
            let mut board = self.board();
            if board.shut_down {
                return None;
            }
            let errand = self.dequeue(&mut board, 0);
            let entered = if errand.is_none() { board.enter(|_| true) } else { None };
            drop(board);
            if errand.is_none() && entered.is_none() {
                busy_since = None;
                if self.new_work.poll(seen, self.spin, hint::spin_loop) {
                    continue;
                }
                return Some(seen);
            }
            let start = busy_since.unwrap_or_else(Instant::now);
            if let Some(entered) = entered {
                self.help(entered, &|| self.errands_waiting.0.load(Relaxed));
            } else if let Some(errand) = errand {
                // SAFETY: just taken from the queue.
                unsafe { errand.run() };
                self.notify_waiters();
                // If its owner has gone, this drops the user's state, and a panic there has nobody to go to.
                let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(errand)));
            }
            let end = *busy_since.insert(Instant::now());
            self.busy_nanos.0.fetch_add((end - start).as_nanos() as u64, Relaxed);
        }
    }

    /// A worker's life on a thread that has nothing else to do.
    pub(crate) fn work_until_shut_down(&self) {
        while let Some(seen) = self.work_until_idle() {
            self.new_work.sleep(seen);
        }
    }

    pub(crate) fn shut_down(&self) {
        self.board().shut_down = true;
        self.new_work.notify(usize::MAX);
    }

    pub(crate) fn busy_time(&self) -> Duration {
        Duration::from_nanos(self.busy_nanos.0.load(Relaxed))
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        lock(&self.board.0)
    }
}

/// Proof that an offer's `helpers` counts this thread.
struct Entered {
    listing: Listing,
    /// Pieces that were available besides the one that we came for.
    spare: usize,
}

impl Board {
    /// Enters the newest wanted offer that has work: an inner loop holds up whatever started it.
    fn enter(&self, wanted: impl Fn(&Offer<'_>) -> bool) -> Option<Entered> {
        self.offers.iter().rev().find_map(|&listing| {
            // SAFETY: `share` unlists an offer before it returns, under the lock that `&self` stands for.
            let offer = unsafe { &*listing.0 };
            let spare = wanted(offer).then(|| offer.work.available())?.checked_sub(1)?;
            // Relaxed: the owner decides that it is alone under the same lock.
            offer.helpers.fetch_add(1, Relaxed);
            Some(Entered { listing, spare })
        })
    }
}

/// Unwinding past a listed offer would free what helpers are using. User code's panics are caught before here.
struct AbortOnUnwind;

impl Drop for AbortOnUnwind {
    fn drop(&mut self) {
        std::process::abort();
    }
}
