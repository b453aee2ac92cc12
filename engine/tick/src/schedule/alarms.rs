//! When timed sleepers wake.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::column::saved_struct;
use crate::handle::Key;

saved_struct! {
    pub(crate) struct Alarms {
        /// Earliest first. An entry counts while `set_for` agrees with it.
        heap: BinaryHeap<Reverse<(u64, Key)>>,
        /// By slot, up to the last that has had an alarm.
        set_for: Vec<Option<(u64, u16)>>,
        count: usize,
    }
}

impl Alarms {
    pub fn set(&mut self, key: Key, time: u64) {
        self.cancel(key);
        self.set_for.resize(self.set_for.len().max(key.slot as usize + 1), None);
        self.set_for[key.slot as usize] = Some((time, key.generation));
        self.count += 1;
        self.heap.push(Reverse((time, key)));
        if self.heap.len() > 2 * self.count + 16 {
            let mut entries = std::mem::take(&mut self.heap).into_vec();
            entries.retain(|&Reverse((time, key))| self.time_of(key) == Some(time));
            entries.sort_unstable();
            entries.dedup();
            self.heap = entries.into();
        }
    }

    #[inline]
    pub fn cancel(&mut self, key: Key) {
        if self.set_for.get_mut(key.slot as usize).and_then(Option::take).is_some() {
            self.count = self.count.saturating_sub(1);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.heap.is_empty()
    }

    /// The next object whose time has come by `now`.
    pub fn pop_due(&mut self, now: u64) -> Option<Key> {
        while let Some(&Reverse((time, key))) = self.heap.peek().filter(|Reverse((time, _))| *time <= now) {
            self.heap.pop();
            if self.time_of(key) == Some(time) {
                self.cancel(key);
                return Some(key);
            }
        }
        None
    }

    fn time_of(&self, key: Key) -> Option<u64> {
        let (time, generation) = (*self.set_for.get(key.slot as usize)?)?;
        (generation == key.generation).then_some(time)
    }
}
