//! Parallel loops over slices.

mod grain;
mod history;
mod ranges;

use std::ops::Range;

use crate::pool::Pool;
use history::History;

/// Calls `body` on each item.
pub(crate) fn for_each<T: Send, F: Fn(&mut T) + Sync>(pool: &Pool, items: &mut [T], body: F) {
    /// A function of its own, so that the compiler knows that the items alias nothing that `body` reads.
    fn each<T, F: Fn(&mut T)>(items: &mut [T], body: &F) {
        items.iter_mut().for_each(body);
    }
    if pool.workers == 0 || items.len() < 2 {
        return each(items, &body);
    }
    let items = Items::new(items);
    // SAFETY: the ranges are disjoint and within the slice, which is borrowed until they have all been done.
    for_each_range(pool, items.len, &|range| each(unsafe { items.get(range) }, &body));
}

/// Calls `body(index of the chunk's first item, chunk)` for each chunk of `items`.
pub(crate) fn for_each_chunk<T: Send>(
    pool: &Pool,
    items: &mut [T],
    chunk_len: usize,
    body: impl Fn(usize, &mut [T]) + Sync,
) {
    let chunk_len = chunk_len.max(1);
    let count = items.len().div_ceil(chunk_len);
    let each = |first: usize, items: &mut [T]| {
        items.chunks_mut(chunk_len).enumerate().for_each(|(index, chunk)| body(first + index * chunk_len, chunk));
    };
    if pool.workers == 0 || count < 2 {
        return each(0, items);
    }
    let items = Items::new(items);
    for_each_range(pool, count, &|chunks| {
        let range = chunks.start * chunk_len..chunks.end.saturating_mul(chunk_len).min(items.len);
        // SAFETY: as in `for_each`.
        each(range.start, unsafe { items.get(range) });
    });
}

/// Calls `body` on disjoint ranges that together make `0..count`.
fn for_each_range<F: Fn(Range<usize>) + Sync>(pool: &Pool, count: usize, body: &F) {
    /// Its address tells one loop in the program from another.
    fn call<F: Fn(Range<usize>)>(body: &F, range: Range<usize>) {
        body(range);
    }
    run(pool, count, History::of(call::<F> as fn(&F, Range<usize>) as usize), body);
}

fn run(pool: &Pool, count: usize, mut history: History, body: &(dyn Fn(Range<usize>) + Sync)) {
    let threads = pool.workers + 1;
    let mut done = history.try_alone(count, threads, body);
    while done < count {
        let len = (count - done).min(ranges::MAX_LEN);
        let outcome = ranges::share(pool, done..done + len, history.hint(len, threads), body);
        history.record(len, outcome);
        done += len;
    }
}

struct Items<T> {
    first: *mut T,
    len: usize,
}

// SAFETY: threads use it only to reach disjoint items, which amounts to sending them.
unsafe impl<T: Send> Sync for Items<T> {}

impl<T> Items<T> {
    fn new(items: &mut [T]) -> Self {
        Self { first: items.as_mut_ptr(), len: items.len() }
    }

    /// # Safety
    /// `range` is within the slice, which is still borrowed, and nothing else refers to those items.
    unsafe fn get<'a>(&self, range: Range<usize>) -> &'a mut [T] {
        // SAFETY: the same contract.
        unsafe { std::slice::from_raw_parts_mut(self.first.add(range.start), range.len()) }
    }
}
