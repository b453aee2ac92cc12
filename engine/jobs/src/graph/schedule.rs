//! Hands a graph's nodes to threads as they become ready. See "Graphs" in `protocol.md`.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use super::shape::{Role, Shape};
use crate::pool::{Padded, Pool, Work};
use crate::sync::{AtomicU32, AtomicU64, AtomicUsize, fence};

/// A thread claims several ready nodes at once until they add up to this, to share the cost of the hand-over.
const GRAIN_NANOS: u64 = 8_000;
/// Shorter jobs are ranked as if this long. Ranking them by the noise in their times would scatter neighbours, whose
/// counters and data share cache lines, over the threads.
const LEAST_RANKED_NANOS: u64 = 4_000;

/// The scheduler's view of a graph's jobs.
pub(crate) trait Nodes: Sync {
    /// What a thread holds while it takes part.
    type Seat;

    fn sit(&self) -> Self::Seat;

    fn leave(&self, seat: Self::Seat);

    /// Returns whether the node's successors may run. Must not unwind.
    ///
    /// # Safety
    /// Once a run for each node, after its predecessors, and on the run's own thread if its role says so.
    unsafe fn run(&self, node: usize, seat: &Self::Seat) -> bool;
}

pub(crate) struct Schedule {
    /// Expected nanoseconds for each node.
    costs: Vec<u64>,
    chains: Vec<u64>,
    /// Nodes by rank: the game thread's first, then the others from the next multiple of 64. Within each part, the
    /// head of the longest chain comes first.
    by_rank: Vec<u32>,
    rank_of: Vec<u32>,
    /// How many of `ready`'s words are the game thread's.
    own_words: usize,
    own_nodes: usize,
    /// One bit for each rank.
    ready: Vec<AtomicU64>,
    /// Predecessors that have yet to end.
    waits: Vec<AtomicU32>,
}

impl Schedule {
    pub(crate) fn new(shape: &Shape) -> Self {
        let is_own = |node: &u32| shape.roles[*node as usize] == Role::GameThreadJob;
        let (mut by_rank, shared): (Vec<u32>, Vec<u32>) = (0..shape.len() as u32).partition(is_own);
        let (own_nodes, own_words) = (by_rank.len(), by_rank.len().div_ceil(64));
        by_rank.resize(own_words * 64, 0);
        by_rank.extend(shared);
        let mut schedule = Self {
            costs: vec![GRAIN_NANOS; shape.len()],
            chains: vec![0; shape.len()],
            rank_of: vec![0; shape.len()],
            own_words,
            own_nodes,
            ready: (0..by_rank.len().div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            waits: shape.waits.iter().map(|_| AtomicU32::new(0)).collect(),
            by_rank,
        };
        schedule.rank(shape);
        schedule
    }

    /// Takes measured times into account. They only steer choices; no result depends on them.
    pub(crate) fn learn(&mut self, shape: &Shape, nanos: impl Fn(usize) -> u64, earlier_runs: u64) {
        for (node, cost) in self.costs.iter_mut().enumerate() {
            // A job that was cold or preempted once should not look long for many frames.
            *cost = match earlier_runs {
                0 => nanos(node),
                1 => nanos(node).min(*cost),
                _ => (*cost + nanos(node).min(*cost * 4 + 100)) / 2,
            };
        }
        self.rank(shape);
    }

    fn rank(&mut self, shape: &Shape) {
        shape.longest_chains(|node| self.costs[node].max(LEAST_RANKED_NANOS), &mut self.chains);
        for part in [0..self.own_nodes, self.own_words * 64..self.by_rank.len()] {
            self.by_rank[part.clone()].sort_unstable_by_key(|&node| (Reverse(self.chains[node as usize]), node));
            part.for_each(|rank| self.rank_of[self.by_rank[rank] as usize] = rank as u32);
        }
    }

    /// Runs every node whose predecessors succeed, on this thread and on `pool`'s workers.
    pub(crate) fn run<N: Nodes>(&mut self, shape: &Shape, pool: &Pool, nodes: &N, seat: &N::Seat) {
        // Relaxed: listing the offer publishes these. The last run left no bit set.
        for (node, &count) in shape.waits.iter().enumerate() {
            self.waits[node].store(count, Relaxed);
            if count == 0 {
                let rank = self.rank_of[node] as usize;
                self.ready[rank / 64].fetch_or(1 << (rank % 64), Relaxed);
            }
        }
        let run = Run { schedule: self, shape, pool, nodes, draining: Padded(AtomicUsize::new(0)) };
        let invite = run.available() > usize::from(!run.any_ready(0..self.own_words));
        pool.share(&run, invite, &mut || run.drain(0, seat, &|| false), &|| run.any_ready(0..self.ready.len()));
    }
}

struct Run<'a, N> {
    schedule: &'a Schedule,
    shape: &'a Shape,
    pool: &'a Pool,
    nodes: &'a N,
    /// Threads inside `drain`. Relaxed: the fences there order it.
    draining: Padded<AtomicUsize>,
}

/// Ranks within one word of `ready`.
#[derive(Clone, Copy)]
struct Batch {
    word: usize,
    bits: u64,
}

impl Batch {
    fn ranks(self) -> impl Iterator<Item = usize> {
        let mut bits = self.bits;
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(self.word * 64 + bit)
        })
    }
}

impl<N: Nodes> Run<'_, N> {
    /// Runs ready nodes from the words from `first_word` on, until there are none.
    fn drain(&self, first_word: usize, seat: &N::Seat, called_away: &dyn Fn() -> bool) {
        self.draining.0.fetch_add(1, Relaxed);
        let mut claimed = self.claim(first_word);
        while let Some(mut batch) = claimed {
            for rank in batch.ranks() {
                // SAFETY: `release` set this bit once, after the node's predecessors, and `claim` gave it to this
                // thread alone. Only the run's own thread starts at the game thread's words.
                if !unsafe { self.nodes.run(self.schedule.by_rank[rank] as usize, seat) } {
                    batch.bits &= !(1 << (rank % 64));
                }
            }
            let (for_anyone, for_game_thread) = self.release(batch);
            claimed = if called_away() { None } else { self.claim(first_word) };
            if !(for_anyone || for_game_thread) || self.everyone_is_draining() {
                continue;
            }
            // Announcing after the claim means that a plain chain of jobs wakes nobody.
            if for_anyone && self.any_ready(self.schedule.own_words..self.schedule.ready.len()) {
                self.pool.announce();
            } else if for_game_thread && first_word > 0 {
                self.pool.notify_waiters();
            }
        }
        self.draining.0.fetch_sub(1, Relaxed);
        // SeqCst: pairs with `everyone_is_draining`. This thread looks at `ready` again before it sleeps.
        fence(SeqCst);
    }

    /// If so, they will all find the bits that this thread has set, without being told.
    fn everyone_is_draining(&self) -> bool {
        // SeqCst: pairs with the end of `drain`. Either this sees a thread gone, or that thread sees the bits.
        fence(SeqCst);
        self.draining.0.load(Relaxed) > self.pool.workers
    }

    /// Takes the best ready node, and more with it if they are short and enough are left for the other threads.
    fn claim(&self, first_word: usize) -> Option<Batch> {
        let Schedule { ready, costs, by_rank, .. } = self.schedule;
        loop {
            let mut words = ready.iter().enumerate().skip(first_word);
            let seen = words
                .find_map(|(word, bits)| Some(Batch { word, bits: bits.load(Relaxed) }).filter(|b| b.bits != 0))?;
            let next_word = words.next().map_or(0, |(_, bits)| bits.load(Relaxed));
            let share = ((seen.bits.count_ones() + next_word.count_ones()) as usize).div_ceil(self.pool.workers + 1);
            let (mut wanted, mut nanos) = (0, 0);
            for rank in seen.ranks().take(share) {
                nanos += costs[by_rank[rank] as usize];
                if wanted != 0 && nanos > GRAIN_NANOS {
                    break;
                }
                wanted |= 1 << (rank % 64);
            }
            // Acquire: pairs with `publish`.
            let bits = ready[seen.word].fetch_and(!wanted, Acquire) & wanted;
            if bits != 0 {
                return Some(Batch { word: seen.word, bits });
            }
        }
    }

    /// Counts the batch as done. Returns whether that made nodes ready for any thread, and for the game thread.
    fn release(&self, done: Batch) -> (bool, bool) {
        let Schedule { ready, waits, by_rank, rank_of, own_words, .. } = self.schedule;
        let (mut for_anyone, mut for_game_thread) = (false, false);
        let mut publish = |batch: Batch| {
            if batch.bits != 0 {
                // Release: pairs with `claim`.
                ready[batch.word].fetch_or(batch.bits, Release);
                *(if batch.word < *own_words { &mut for_game_thread } else { &mut for_anyone }) = true;
            }
        };
        let mut freed = Batch { word: 0, bits: 0 };
        for next in done.ranks().flat_map(|rank| self.shape.successors(by_rank[rank] as usize)) {
            // AcqRel: pairs with itself, so that the last predecessor to end passes on the work of them all.
            if waits[next].fetch_sub(1, AcqRel) == 1 {
                let rank = rank_of[next] as usize;
                if freed.word != rank / 64 {
                    publish(std::mem::replace(&mut freed, Batch { word: rank / 64, bits: 0 }));
                }
                freed.bits |= 1 << (rank % 64);
            }
        }
        publish(freed);
        (for_anyone, for_game_thread)
    }

    fn any_ready(&self, words: std::ops::Range<usize>) -> bool {
        self.schedule.ready[words].iter().any(|bits| bits.load(Relaxed) != 0)
    }
}

impl<N: Nodes> Work for Run<'_, N> {
    fn available(&self) -> usize {
        let shared = &self.schedule.ready[self.schedule.own_words..];
        shared.iter().map(|bits| bits.load(Relaxed).count_ones() as usize).sum()
    }

    fn help(&self, called_away: &dyn Fn() -> bool) {
        let seat = self.nodes.sit();
        self.drain(self.schedule.own_words, &seat, called_away);
        self.nodes.leave(seat);
    }
}
