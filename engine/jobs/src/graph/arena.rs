//! Scratch memory: one bump arena for each thread that takes part in a run.

use std::sync::PoisonError;

use bumpalo::Bump;
use hemiola_trace::MemoryTag;

use crate::pool::Padded;
use crate::sync::Mutex;

pub(super) struct Arenas {
    /// By home. A thread holds its lock for as long as it takes part, and no other waits for it.
    arenas: Vec<Padded<Mutex<Bump>>>,
    /// What each arena can hold without growing.
    capacity: usize,
    pub(super) used: usize,
    pub(super) high_water: usize,
    tag: MemoryTag,
}

impl Arenas {
    pub(super) fn new() -> Self {
        Self { arenas: Vec::new(), capacity: 0, used: 0, high_water: 0, tag: MemoryTag::new("jobs/frame arenas") }
    }

    pub(super) fn prepare(&mut self, threads: usize) {
        if self.arenas.len() < threads {
            let _memory = self.tag.enter();
            self.arenas.resize_with(threads, || Padded(Mutex::new(Bump::with_capacity(self.capacity))));
        }
    }

    pub(super) fn with(&self, home: usize, work: impl FnOnce(&Bump)) {
        // Two threads have one home only if both are from outside the pool.
        let (held, spare) = (self.arenas[home].0.try_lock(), Bump::new());
        work(held.as_deref().unwrap_or(&spare));
    }

    fn each(&mut self) -> impl Iterator<Item = &mut Bump> {
        self.arenas.iter_mut().map(|arena| arena.0.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Empties the arenas. Any thread may get all the jobs next time, so each is given room for a whole run.
    pub(super) fn reset(&mut self) {
        let capacity = self.capacity;
        let used = self.each().map(|arena| arena.iter_allocated_chunks().map(<[_]>::len).sum::<usize>()).sum();
        // A dropped collection gives its bytes back. Its only trace is an arena that had to grow for it.
        let grown = self.each().map(|arena| arena.allocated_bytes()).filter(|&size| size > capacity).max();
        let needed = grown.unwrap_or(0).max(used);
        (self.used, self.high_water) = (used, self.high_water.max(needed));
        if needed > capacity {
            let _memory = self.tag.enter();
            self.each().for_each(|arena| *arena = Bump::with_capacity(needed + used));
            self.capacity = self.each().map(|arena| arena.allocated_bytes()).max().unwrap_or(0);
        } else {
            self.each().for_each(Bump::reset);
        }
    }
}
