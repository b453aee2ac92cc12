//! When timed sleepers wake.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::column::saved_struct;
use crate::handle::Key;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Alarm {
    pub time: u64,
    pub generation: u16,
    pub has_rung: bool,
}

saved_struct! {
    pub(crate) struct Alarms {
        /// Earliest first. An entry counts while `by_slot` agrees with it.
        heap: BinaryHeap<Reverse<(u64, Key)>>,
        /// Up to the last slot that has had an alarm.
        by_slot: Vec<Option<Alarm>>,
        /// How many entries the last tidying left.
        tidy_len: usize,
    }
}

impl Alarms {
    pub fn set(&mut self, slot: u32, alarm: Alarm) {
        self.by_slot.resize(self.by_slot.len().max(slot as usize + 1), None);
        self.by_slot[slot as usize] = Some(alarm);
        if !alarm.has_rung {
            self.heap.push(Reverse((alarm.time, Key { slot, generation: alarm.generation })));
        }
        if self.heap.len() > 2 * self.tidy_len + 16 {
            let mut entries = std::mem::take(&mut self.heap).into_vec();
            entries.retain(|&Reverse((time, key))| self.is_set(key, time));
            entries.sort_unstable();
            entries.dedup();
            (self.tidy_len, self.heap) = (entries.len(), entries.into());
        }
    }

    /// Returns the alarm that there was.
    #[inline]
    pub fn cancel(&mut self, key: Key) -> Option<Alarm> {
        self.by_slot.get_mut(key.slot as usize)?.take().filter(|alarm| alarm.generation == key.generation)
    }

    /// When an object's alarm rings, if it has one that has yet to.
    pub fn time_of(&self, key: Key) -> Option<u64> {
        let alarm = (*self.by_slot.get(key.slot as usize)?)?;
        self.is_set(key, alarm.time).then_some(alarm.time)
    }

    /// Whether an alarm may be due by `now`.
    #[inline]
    pub fn may_ring(&self, now: u64) -> bool {
        self.heap.peek().is_some_and(|Reverse((time, _))| *time <= now)
    }

    /// The next object whose time has come by `now`.
    pub fn pop_due(&mut self, now: u64) -> Option<Key> {
        while self.may_ring(now) {
            let Reverse((time, key)) = self.heap.pop()?;
            if self.is_set(key, time) {
                self.by_slot[key.slot as usize] = Some(Alarm { time, generation: key.generation, has_rung: true });
                return Some(key);
            }
        }
        None
    }

    #[cfg(feature = "serde")]
    pub fn iter(&self) -> impl Iterator<Item = (u32, Alarm)> {
        (0..).zip(&self.by_slot).filter_map(|(slot, alarm)| Some((slot, (*alarm)?)))
    }

    fn is_set(&self, key: Key, time: u64) -> bool {
        self.by_slot.get(key.slot as usize) == Some(&Some(Alarm { time, generation: key.generation, has_rung: false }))
    }
}
