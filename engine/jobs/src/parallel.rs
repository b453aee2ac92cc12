//! Parallel loops and joins, as work on the pool's board.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

use crate::pool::{Padded, Pool, Work};
use crate::sync::{AtomicBool, AtomicUsize, Mutex, UnsafeCell, lock};

/// Calls `body(index of the chunk's first item, chunk)` for each chunk of `items`.
pub(crate) fn for_each_chunk<T: Send>(
    pool: &Pool,
    items: &mut [T],
    chunk_len: usize,
    body: impl Fn(usize, &mut [T]) + Sync,
) {
    let (len, chunk_len) = (items.len(), chunk_len.max(1));
    let count = len.div_ceil(chunk_len);
    if pool.workers == 0 || count < 2 {
        return items.chunks_mut(chunk_len).enumerate().for_each(|(index, chunk)| body(index * chunk_len, chunk));
    }
    let items = Items(items.as_mut_ptr());
    for_each_index(pool, count, &|index| {
        let start = index * chunk_len;
        // SAFETY: each index below `count` comes once, so the chunks are disjoint and lie inside the slice, which is
        // borrowed until they have all been done.
        body(start, unsafe { std::slice::from_raw_parts_mut(items.at(start), chunk_len.min(len - start)) });
    });
}

struct Items<T>(*mut T);

// SAFETY: threads use it only to reach disjoint items, which amounts to sending them.
unsafe impl<T: Send> Sync for Items<T> {}

impl<T> Items<T> {
    fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}

fn for_each_index(pool: &Pool, count: usize, body: &(dyn Fn(usize) + Sync)) {
    let work = Loop { next: Padded(AtomicUsize::new(0)), count, body, panic: Mutex::new(None) };
    pool.share(&work, true, &mut || work.help(&|| false), &|| work.available() > 0);
    if let Ok(Some(payload)) = work.panic.into_inner() {
        resume_unwind(payload);
    }
}

struct Loop<'a> {
    /// Relaxed: it only hands out distinct indices. Entering and leaving the offer order the data.
    next: Padded<AtomicUsize>,
    count: usize,
    body: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Work for Loop<'_> {
    fn available(&self) -> usize {
        self.count.saturating_sub(self.next.0.load(Relaxed))
    }

    fn help(&self, called_away: &dyn Fn() -> bool) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            loop {
                let index = self.next.0.fetch_add(1, Relaxed);
                if index >= self.count {
                    return;
                }
                (self.body)(index);
                if called_away() {
                    return;
                }
            }
        }));
        if let Err(payload) = outcome {
            self.next.0.fetch_max(self.count, Relaxed);
            lock(&self.panic).get_or_insert(payload);
        }
    }
}

pub(crate) fn join<A, B: Send>(pool: &Pool, here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    if pool.workers == 0 {
        return (here(), there());
    }
    let work = Half { taken: AtomicBool::new(false), call: UnsafeCell::new((Some(there), None)) };
    let (mut here, mut result) = (Some(here), None);
    let mut own = || {
        if let Some(here) = here.take() {
            result = Some(catch_unwind(AssertUnwindSafe(here)));
        }
        work.help(&|| false);
    };
    pool.share(&work, true, &mut own, &|| work.available() > 0);
    // SAFETY: `share` has returned, so no other thread can reach the cell.
    let theirs = work.call.with_mut(|call| unsafe { (*call).1.take() });
    match result.zip(theirs).expect("`share` returns when both halves have run") {
        (Ok(a), Ok(b)) => (a, b),
        (Err(payload), _) | (_, Err(payload)) => resume_unwind(payload),
    }
}

/// The half of a join that may run elsewhere.
struct Half<F, B> {
    /// Relaxed: it only picks one thread. Entering and leaving the offer order the data.
    taken: AtomicBool,
    call: UnsafeCell<(Option<F>, Option<std::thread::Result<B>>)>,
}

// SAFETY: only the thread that sets `taken` touches the cell while the work is shared.
unsafe impl<F: Send, B: Send> Sync for Half<F, B> {}

impl<F: FnOnce() -> B + Send, B: Send> Work for Half<F, B> {
    fn available(&self) -> usize {
        usize::from(!self.taken.load(Relaxed))
    }

    fn help(&self, _: &dyn Fn() -> bool) {
        if !self.taken.swap(true, Relaxed) {
            self.call.with_mut(|call| {
                // SAFETY: this thread set `taken`.
                let (there, result) = unsafe { &mut *call };
                *result = there.take().map(|there| catch_unwind(AssertUnwindSafe(there)));
            });
        }
    }
}
