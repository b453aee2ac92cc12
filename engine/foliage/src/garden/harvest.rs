//! Taking a share of a kind by raising its harvest index.
//!
//! One record for each kind is enough. Plants grow back from the index downward, so the unripe ones always lie below
//! the ripe ones. A harvest that takes any ripe plant puts the index above them all, and leaves nothing that still
//! grows from the earlier record.

use super::{Garden, Removed};
use crate::{FULL_SIZE, GardenError, KindId, Time};

/// Every plant below `index` was gone at `time`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Harvest {
    pub index: u32,
    pub time: Time,
}

/// How much of a stock to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Share {
    /// So many hundredths, rounded down to whole plants.
    Percent(u8),
    /// So many plants, or all that there are.
    Count(u32),
}

impl Share {
    /// The whole stock.
    pub const ALL: Self = Self::Percent(100);

    /// How many plants this share of a stock is.
    pub fn of(self, stock: u32) -> u32 {
        match self {
            Self::Percent(percent) => (u64::from(stock) * u64::from(percent.min(100)) / 100) as u32,
            Self::Count(count) => count.min(stock),
        }
    }
}

impl Garden {
    /// Takes a share of a kind's stock, lowest numbers first, and returns the amount. Saplings below the new index go
    /// too. A share that rounds to nothing changes nothing.
    pub fn harvest(
        &mut self,
        kind: KindId,
        share: Share,
        now: Time,
        removed: &mut Vec<Removed>,
    ) -> Result<u32, GardenError> {
        if kind.0 as usize >= self.harvests.len() {
            return Err(GardenError::NoSuchKind(kind));
        }
        let now = now.max(self.changed_at);
        let amount = share.of(self.stock(kind, now));
        if amount > 0 {
            let first = self.first_of_size(kind, FULL_SIZE, now);
            let pass_over = |index: u32, stunted: u32| index + u32::from(stunted < index);
            let index = self.unripe_from(kind, first, now).fold(first + amount, pass_over);
            self.apply_harvest(kind, Harvest { index, time: now }, removed);
        }
        Ok(amount)
    }

    /// The index of a kind's last harvest: every plant with a lower number went then.
    pub fn harvest_index(&self, kind: KindId) -> u32 {
        self.harvests.get(kind.0 as usize).map_or(0, |harvest| harvest.index)
    }

    /// The kind must exist, and have at least `harvest.index` plants.
    pub(crate) fn apply_harvest(&mut self, kind: KindId, harvest: Harvest, removed: &mut Vec<Removed>) {
        let first = self.preset.kinds()[kind.0 as usize].first;
        self.take(first + self.first_of_size(kind, 1, harvest.time)..first + harvest.index, harvest.time, removed);
        self.begin_change(harvest.time);
        self.harvests[kind.0 as usize] = harvest;
    }

    pub(super) fn size_by_harvest(&self, kind: KindId, number: u32, now: Time) -> u16 {
        let Harvest { index, time } = self.harvests[kind.0 as usize];
        self.preset.kinds()[kind.0 as usize].growth.size_after_harvest(number, index, now.age(time))
    }

    /// The lowest number of a kind that has grown back to `size`, clearings apart.
    pub(super) fn first_of_size(&self, kind: KindId, size: u16, now: Time) -> u32 {
        let Harvest { index, time } = self.harvests[kind.0 as usize];
        self.preset.kinds()[kind.0 as usize].growth.first_of_size(size, index, now.age(time))
    }
}
