//! Handing out the slots that keys and handles name.

use crate::column::saved_struct;
use crate::handle::Key;

/// The generation after a slot's last. Such a slot is retired, so that no old handle ever matches again.
const RETIRED: u32 = 1 << 16;

/// The first generation of each slot: what earlier sets with the same number have left unused. Each run of equal ones is
/// its first slot and that generation. Slots before the first run start at zero.
pub(crate) type Generations = Vec<(u32, u32)>;

saved_struct! {
    pub(crate) struct Slots {
        pub free: Vec<Key>,
        /// The slots below this are free, taken or retired.
        pub count: u32,
        pub inherited: Generations,
    }
}

impl Slots {
    pub fn new(inherited: Generations) -> Self {
        Self { inherited, ..Self::default() }
    }

    #[inline]
    pub fn allocate(&mut self) -> Key {
        self.free.pop().unwrap_or_else(|| self.open_slot())
    }

    fn open_slot(&mut self) -> Key {
        loop {
            assert!(self.count < 1 << 31, "a tick set holds at most 2^31 objects");
            self.count += 1;
            if let Ok(generation) = u16::try_from(self.first_generation(self.count - 1)) {
                return Key { slot: self.count - 1, generation };
            }
        }
    }

    fn first_generation(&self, slot: u32) -> u32 {
        let runs = self.inherited.partition_point(|&(first, _)| first <= slot);
        self.inherited[..runs].last().map_or(0, |&(_, generation)| generation)
    }

    #[inline]
    pub fn free(&mut self, key: Key) {
        self.free.extend(key.generation.checked_add(1).map(|generation| Key { generation, ..key }));
    }

    /// What a later set may use, once the objects with the `taken` keys have gone.
    pub fn bequest(&self, taken: &mut dyn Iterator<Item = Key>) -> Generations {
        let mut next = vec![RETIRED; self.count as usize];
        for (key, step) in taken.map(|key| (key, 1)).chain(self.free.iter().map(|&key| (key, 0))) {
            next[key.slot as usize] = u32::from(key.generation) + step;
        }
        let untouched = self.inherited.iter().copied().filter(|&(first, _)| first > self.count);
        let mut runs: Generations = (0..).zip(next).collect();
        runs.push((self.count, self.first_generation(self.count)));
        runs.extend(untouched);
        runs.dedup_by_key(|(_, generation)| *generation);
        runs.shrink_to_fit();
        runs
    }

    /// Whether no loaded slot is both free and `taken`, or taken twice, and new slots can be had.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, taken: impl Iterator<Item = Key>) -> bool {
        let mut seen = vec![false; self.count as usize];
        let first_time = |key: Key| seen.get_mut(key.slot as usize).is_some_and(|seen| !std::mem::replace(seen, true));
        taken.chain(self.free.iter().copied()).all(first_time) && are_valid(&self.inherited)
    }
}

/// The most retired slots in a loaded set. Each has seen 65,536 objects come and go, and costs memory.
#[cfg(feature = "serde")]
pub(crate) const MAX_RETIRED: usize = 1 << 24;

#[cfg(feature = "serde")]
pub(crate) fn are_valid(generations: &Generations) -> bool {
    let retired = generations.windows(2).filter(|runs| runs[0].1 >= RETIRED);
    generations.is_sorted_by(|a, b| a.0 < b.0)
        && generations.last().is_none_or(|&(_, generation)| generation < RETIRED)
        && retired.map(|runs| (runs[1].0 - runs[0].0) as usize).sum::<usize>() <= MAX_RETIRED
}
