//! A set of thread numbers in which no word is written for more than eight threads.

use std::sync::atomic::Ordering::SeqCst;

use super::Padded;
use crate::sync::AtomicU8;

/// How many threads share a word.
pub(crate) const GROUP_SIZE: usize = 8;

pub(crate) type Group = Padded<AtomicU8>;

/// `Groups` is a vector, or a slice of somebody's stack.
pub(crate) struct ThreadSet<Groups = Vec<Group>>(pub(crate) Groups);

impl ThreadSet {
    pub(crate) fn new(threads: usize) -> Self {
        Self((0..threads.div_ceil(GROUP_SIZE)).map(|_| Padded(AtomicU8::new(0))).collect())
    }
}

impl<Groups: AsRef<[Group]>> ThreadSet<Groups> {
    fn word(&self, thread: usize) -> (&AtomicU8, u8) {
        (&self.0.as_ref()[thread / GROUP_SIZE].0, 1 << (thread % GROUP_SIZE))
    }

    /// Writes nothing if `thread` is a member already.
    #[inline]
    pub(crate) fn insert(&self, thread: usize) {
        let (word, bit) = self.word(thread);
        if word.load(SeqCst) & bit == 0 {
            word.fetch_or(bit, SeqCst);
        }
    }

    pub(crate) fn remove(&self, thread: usize) {
        let (word, bit) = self.word(thread);
        word.fetch_and(!bit, SeqCst);
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.as_ref().iter().all(|group| group.0.load(SeqCst) == 0)
    }

    /// The members, from `first` round its own group, and then group by group. A word is read when it is reached.
    #[inline]
    pub(crate) fn iter_from(&self, first: usize) -> impl Iterator<Item = usize> {
        let groups = self.0.as_ref();
        let (start, shift) = ((first / GROUP_SIZE).min(groups.len()), first % GROUP_SIZE);
        (start..groups.len()).chain(0..start).flat_map(move |group| {
            let bits = groups[group].0.load(SeqCst).rotate_right(shift as u32);
            set_bits(bits.into()).map(move |bit| group * GROUP_SIZE + (bit + shift) % GROUP_SIZE)
        })
    }

    /// For a set of the threads whose queues may hold work: what `peek` finds in the first queue that does.
    ///
    /// Queues that turn out empty are removed. See "Queues with work" in `protocol.md`.
    pub(crate) fn find_work<Found>(&self, first: usize, peek: impl Fn(usize) -> Option<Found>) -> Option<Found> {
        self.iter_from(first).find_map(|thread| {
            peek(thread).or_else(|| {
                self.remove(thread);
                peek(thread).inspect(|_| self.insert(thread))
            })
        })
    }
}

/// The positions of the ones in `bits`, lowest first.
#[inline]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(bit)
    })
}
