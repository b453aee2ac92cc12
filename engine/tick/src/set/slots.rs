//! Handing out the slots that handles name.

use crate::column::saved_struct;
use crate::handle::Key;

saved_struct! {
    pub(crate) struct Slots {
        free: Vec<Key>,
        count: u32,
        /// The generation of a new slot, which is above all those of any removed set that had this set's number.
        first_generation: u16,
        last_generation: u16,
    }
}

impl Slots {
    pub fn new(first_generation: u16) -> Self {
        Self { first_generation, last_generation: first_generation, ..Self::default() }
    }

    #[inline]
    pub fn allocate(&mut self) -> Key {
        self.free.pop().unwrap_or_else(|| {
            assert!(self.count < 1 << 31, "a tick set holds at most 2^31 objects");
            self.count += 1;
            Key { slot: self.count - 1, generation: self.first_generation }
        })
    }

    /// A slot whose generations have run out is retired, so that no old handle ever matches again.
    #[inline]
    pub fn free(&mut self, key: Key) {
        if let Some(generation) = key.generation.checked_add(1) {
            self.free.push(Key { generation, ..key });
            self.last_generation = self.last_generation.max(generation);
        }
    }

    /// A generation that none of the set's handles has had, if one is left.
    pub fn unused_generation(&self) -> Option<u16> {
        self.last_generation.checked_add(1)
    }

    /// Whether no loaded slot is both free and `taken`, or taken twice. A roster has seen `known` slots.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, taken: &[Key], known: usize) -> bool {
        let count = self.count as usize;
        count <= known + taken.len() + self.free.len() && {
            let mut seen = vec![false; count];
            let mut first_time =
                |key: &Key| seen.get_mut(key.slot as usize).is_some_and(|seen| !std::mem::replace(seen, true));
            taken.iter().chain(&self.free).all(&mut first_time)
        }
    }
}
