//! Scratch memory: one bump arena for each thread that takes part in a run.

use std::sync::Mutex;

use bumpalo::Bump;
use hemiola_trace::MemoryTag;

pub(super) struct Arenas {
    /// Those that no thread holds now. The game thread's is on top between runs.
    free: Mutex<Vec<Bump>>,
    /// What each arena can hold without growing.
    capacity: usize,
    pub(super) used: usize,
    pub(super) high_water: usize,
    tag: MemoryTag,
}

impl Arenas {
    pub(super) fn new() -> Self {
        Self { free: Mutex::default(), capacity: 0, used: 0, high_water: 0, tag: MemoryTag::new("jobs/frame arenas") }
    }

    pub(super) fn prepare(&mut self, threads: usize) {
        let free = self.free.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
        if free.len() < threads {
            let _memory = self.tag.enter();
            free.resize_with(threads, || Bump::with_capacity(self.capacity));
        }
    }

    pub(super) fn take(&self) -> Bump {
        // There are too few only if a thread from outside helps, while it waits for the job that runs this graph.
        self.free.lock().ok().and_then(|mut free| free.pop()).unwrap_or_default()
    }

    pub(super) fn put_back(&self, arena: Bump) {
        if let Ok(mut free) = self.free.lock() {
            free.push(arena);
        }
    }

    /// Empties the arenas. Any thread may get all the jobs next time, so each is given room for a whole run.
    pub(super) fn reset(&mut self) {
        let free = self.free.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
        self.used = free.iter_mut().map(|arena| arena.iter_allocated_chunks().map(<[_]>::len).sum::<usize>()).sum();
        // A dropped collection gives its bytes back. Its only trace is an arena that had to grow for it.
        let grown = free.iter().map(Bump::allocated_bytes).filter(|&size| size > self.capacity).max();
        let needed = self.used.max(grown.unwrap_or(0));
        self.high_water = self.high_water.max(needed);
        if needed > self.capacity {
            let _memory = self.tag.enter();
            free.fill_with(|| Bump::with_capacity(needed + self.used));
            self.capacity = free.iter().map(Bump::allocated_bytes).max().unwrap_or(0);
        } else {
            free.iter_mut().for_each(Bump::reset);
        }
    }
}
