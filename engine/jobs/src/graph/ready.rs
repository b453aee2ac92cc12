//! The nodes that are ready to run: a queue for each thread, as one bit for each rank.

use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;

use super::plan::Plan;
use crate::pool::Padded;
use crate::pool::thread_set::{ThreadSet, set_bits};
use crate::sync::AtomicU64;

/// Each queue starts on a cache line of its own.
const WORDS_PER_LINE: usize = 16;

pub(super) struct Ready {
    lines: Vec<Padded<[AtomicU64; WORDS_PER_LINE]>>,
    /// One for each home, and a last one for the jobs that only the game thread may run.
    queues: Vec<Queue>,
    /// The homes whose queues may hold a node.
    occupied: ThreadSet,
    /// Each node's own bit.
    bit_of: Vec<Batch>,
}

struct Queue {
    words: Range<usize>,
    /// Where its nodes start in `Plan::ranked`.
    first_rank: usize,
}

/// Nodes within one word of one queue.
#[derive(Clone, Copy, Default)]
pub(super) struct Batch {
    queue: u32,
    word: u32,
    pub(super) bits: u64,
}

impl Batch {
    pub(super) fn queue(self) -> usize {
        self.queue as usize
    }

    /// Adds `other`'s nodes, and returns true, if they are in the same word.
    #[inline]
    pub(super) fn merge(&mut self, other: Self) -> bool {
        let same = self.word == other.word;
        self.bits |= if same { other.bits } else { 0 };
        same
    }
}

impl Ready {
    pub(super) fn new(nodes: usize, threads: usize) -> Self {
        let lines = nodes / (64 * WORDS_PER_LINE) + threads + 1;
        Self {
            lines: (0..lines).map(|_| Padded(std::array::from_fn(|_| AtomicU64::new(0)))).collect(),
            queues: (0..=threads).map(|_| Queue { words: 0..0, first_rank: 0 }).collect(),
            occupied: ThreadSet::new(threads),
            bit_of: vec![Batch::default(); nodes],
        }
    }

    pub(super) fn threads(&self) -> usize {
        self.queues.len() - 1
    }

    /// The game thread's own queue.
    pub(super) fn pinned(&self) -> usize {
        self.threads()
    }

    /// Makes room for each of the plan's nodes. No bit is set between runs.
    pub(super) fn lay_out(&mut self, plan: &Plan) {
        let (mut first_word, mut first_rank) = (0, 0);
        for (number, queue) in self.queues.iter_mut().enumerate() {
            let nodes = &plan.ranked[first_rank..];
            let len = nodes.partition_point(|&node| plan.queue_of[node as usize] as usize == number);
            for (rank, &node) in nodes[..len].iter().enumerate() {
                let word = (first_word + rank / 64) as u32;
                self.bit_of[node as usize] = Batch { queue: number as u32, word, bits: 1 << (rank % 64) };
            }
            *queue = Queue { words: first_word..first_word + len.div_ceil(64), first_rank };
            (first_word, first_rank) = (queue.words.end.next_multiple_of(WORDS_PER_LINE), first_rank + len);
        }
    }

    #[inline]
    fn word(&self, word: usize) -> &AtomicU64 {
        &self.lines[word / WORDS_PER_LINE].0[word % WORDS_PER_LINE]
    }

    #[inline]
    pub(super) fn bit_of(&self, node: usize) -> Batch {
        self.bit_of[node]
    }

    /// A batch's bits with their nodes, best first.
    #[inline]
    pub(super) fn nodes(&self, batch: Batch, plan: &Plan) -> impl Iterator<Item = (u64, usize)> {
        let queue = &self.queues[batch.queue()];
        let ranked = &plan.ranked[queue.first_rank + (batch.word as usize - queue.words.start) * 64..];
        set_bits(batch.bits).map(|bit| (1 << bit, ranked[bit] as usize))
    }

    /// The best node of a batch that is not empty.
    #[inline]
    pub(super) fn head(&self, batch: Batch, plan: &Plan) -> usize {
        self.nodes(batch, plan).next().map_or(0, |(_, node)| node)
    }

    #[inline]
    pub(super) fn publish(&self, batch: Batch) {
        self.word(batch.word as usize).fetch_or(batch.bits, SeqCst);
        if batch.queue() != self.pinned() {
            self.occupied.insert(batch.queue());
        }
    }

    /// Takes what is still there of `wanted`.
    #[inline]
    pub(super) fn take(&self, wanted: Batch) -> Option<Batch> {
        let bits = self.word(wanted.word as usize).fetch_and(!wanted.bits, SeqCst) & wanted.bits;
        (bits != 0).then_some(Batch { bits, ..wanted })
    }

    /// The word that holds a queue's best node.
    #[inline]
    pub(super) fn peek(&self, queue: usize) -> Option<Batch> {
        self.words(queue).find(|batch| batch.bits != 0)
    }

    #[inline]
    fn words(&self, queue: usize) -> impl Iterator<Item = Batch> {
        let load = move |word| Batch { queue: queue as u32, word: word as u32, bits: self.word(word).load(SeqCst) };
        self.queues[queue].words.clone().map(load)
    }

    /// As `peek`, on the first home from `first` on that has a node.
    pub(super) fn peek_any(&self, first: usize) -> Option<Batch> {
        self.occupied.find_work(first, |home| self.peek(home))
    }

    pub(super) fn occupied_homes(&self, first: usize) -> impl Iterator<Item = usize> {
        self.occupied.iter_from(first)
    }

    /// How many nodes any thread could take, up to `limit`.
    pub(super) fn count(&self, first: usize, limit: usize) -> usize {
        let words = self.occupied_homes(first).flat_map(|home| self.words(home));
        words.flat_map(|batch| set_bits(batch.bits)).take(limit).count()
    }
}
