//! A binary tree of joins with short leaves.

use std::num::NonZero;
use std::time::Duration;

use hemiola_jobs::Jobs;

use super::loops::{Item, Task, checksum, tasks};
use crate::case::timed;
use crate::pools::start_rayon;
use crate::{Case, Contender, Entry};

const LEAVES: usize = 4096;
const LEAF_NANOS: u64 = 85;

pub(super) fn case(workers: usize) -> Case {
    fn entry<P: Pool + 'static>(name: &'static str, pool: impl Fn() -> P + 'static) -> Entry {
        Entry::new(name, move || Tree { leaves: tasks(LEAVES, |_| LEAF_NANOS), pool: pool() })
    }
    let rayon = move || {
        start_rayon(workers);
        Rayon
    };
    let entries = vec![
        entry("hemiola", move || Jobs::new(workers)),
        entry("serial", || Serial),
        entry("rayon", rayon),
        entry("chili", move || Chili::new(workers)),
    ];
    super::case("joins", LEAVES, 1000, entries)
}

trait Pool {
    /// Steps each leaf, halving the slice with joins until one is left.
    fn step(&mut self, leaves: &mut [Task]);

    fn rest(&mut self) {}
}

/// Steps a single leaf, and splits any more.
#[inline]
fn halves(leaves: &mut [Task]) -> Option<(&mut [Task], &mut [Task])> {
    if let [leaf] = leaves {
        leaf.step();
        return None;
    }
    Some(leaves.split_at_mut(leaves.len() / 2))
}

impl Pool for Jobs {
    fn step(&mut self, leaves: &mut [Task]) {
        fn tree(jobs: &Jobs, leaves: &mut [Task]) {
            if let Some((front, back)) = halves(leaves) {
                jobs.join(|| tree(jobs, front), || tree(jobs, back));
            }
        }
        tree(self, leaves);
    }
}

struct Serial;

impl Pool for Serial {
    fn step(&mut self, leaves: &mut [Task]) {
        if let Some((front, back)) = halves(leaves) {
            self.step(front);
            self.step(back);
        }
    }
}

struct Rayon;

impl Pool for Rayon {
    fn step(&mut self, leaves: &mut [Task]) {
        if let Some((front, back)) = halves(leaves) {
            rayon::join(|| Self.step(front), || Self.step(back));
        }
    }
}

/// A scope is dear to open, and keeps a heartbeat thread awake. So one lasts for a whole turn, and no longer.
struct Chili {
    pool: &'static chili::ThreadPool,
    scope: Option<chili::Scope<'static>>,
}

impl Chili {
    fn new(workers: usize) -> Self {
        let config = chili::Config { thread_count: NonZero::new(workers + 1), ..chili::Config::default() };
        Self { pool: Box::leak(Box::new(chili::ThreadPool::with_config(config))), scope: None }
    }
}

impl Pool for Chili {
    fn step(&mut self, leaves: &mut [Task]) {
        fn tree(scope: &mut chili::Scope<'_>, leaves: &mut [Task]) {
            if let Some((front, back)) = halves(leaves) {
                scope.join(|scope| tree(scope, front), |scope| tree(scope, back));
            }
        }
        tree(self.scope.get_or_insert_with(|| self.pool.scope()), leaves);
    }

    fn rest(&mut self) {
        self.scope = None;
    }
}

struct Tree<P> {
    leaves: Vec<Task>,
    pool: P,
}

impl<P: Pool> Contender for Tree<P> {
    fn frame(&mut self) -> Duration {
        timed(|| self.pool.step(&mut self.leaves))
    }

    fn checksum(&mut self) -> u64 {
        checksum(&self.leaves)
    }

    fn set_active(&mut self, active: bool) {
        if !active {
            self.pool.rest();
        }
    }
}
