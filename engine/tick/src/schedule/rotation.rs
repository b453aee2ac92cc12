//! Taking turns in memory order.

use std::ops::Range;

/// A cursor that goes round the awake rows.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rotation {
    pub cursor: usize,
    /// When a deadline cuts a parallel loop short, the cursor stays at the first row that was missed. Rows up to
    /// `served_until` that have ticked at or after `served_since` have then had their turn of this lap.
    served_until: usize,
    served_since: u64,
    /// The fraction of a row that a steady rate still owes.
    owed: f64,
}

impl Rotation {
    /// The next rows, at most `most`, and a time from which a tick counts as their turn.
    pub fn next(&mut self, awake: usize, most: usize) -> (Range<usize>, u64) {
        if self.cursor >= awake {
            (self.cursor, self.served_until) = (0, 0);
        }
        let end = awake.min(self.cursor.saturating_add(most));
        if self.cursor < self.served_until {
            (self.cursor..end.min(self.served_until), self.served_since)
        } else {
            (self.cursor..end, u64::MAX)
        }
    }

    /// Moves past `done` rows. Some of the others, up to `reached` from the cursor, ticked at `now`.
    pub fn advance(&mut self, done: usize, reached: usize, now: u64) {
        if reached > done {
            if self.cursor >= self.served_until {
                self.served_since = now;
            }
            self.served_until = self.served_until.max(self.cursor.saturating_add(reached));
        }
        self.cursor += done;
    }

    /// The whole rows that a rate comes to in this turn.
    pub fn quota(&mut self, rate: f64) -> usize {
        let quota = self.owed + rate;
        self.owed = quota.fract();
        quota as usize
    }

    #[cfg(feature = "serde")]
    pub fn is_sane(&self) -> bool {
        (0.0..1.0).contains(&self.owed)
    }

    /// How many rows come before this one.
    pub fn ahead_of(&self, row: usize, awake: usize) -> usize {
        (row + awake - if self.cursor < awake { self.cursor } else { 0 }) % awake
    }
}
