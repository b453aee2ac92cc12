//! Picking the rows of a group.

use super::work::{Batch, Run};
use crate::schedule::cost::class_of;
use crate::schedule::roster::Row;

/// The most runs in a group, and the most tiny ticks between two looks at the clock.
pub(super) const GROUP: usize = 16;
/// The most rows that are passed over between two looks at the clock.
const MAX_SKIPPED: usize = 256;

#[derive(Default)]
pub(super) struct Group {
    runs: [Run; GROUP],
    len: usize,
    /// For each run: its first entry of the source, and what it is expected to cost.
    pub entries: [u32; GROUP],
    pub costs: [f32; GROUP],
    /// The entry after the last that was looked at.
    pub end: usize,
    /// The cost of the tick at `end`, if it would not fit.
    pub misfit: Option<f32>,
}

impl Group {
    #[inline]
    pub fn runs(&self) -> &[Run] {
        &self.runs[..self.len]
    }

    /// Makes it one run of a sweep whose rows are in step.
    pub fn take_all(&mut self, run: Run, first_entry: usize) {
        (self.runs[0], self.costs[0], self.len) = (run, 0.0, 1);
        (self.end, self.misfit) = (first_entry + run.len as usize, None);
    }

    /// Picks rows from `entry` on, while their costs fit in `room`: the aim, and the most. Among scattered rows, trying to
    /// `MERGE` neighbours into runs only makes branches mispredict.
    #[inline(always)]
    pub fn fill<const MERGE: bool>(
        &mut self,
        batch: &Batch<'_>,
        (mut entry, row_at): (usize, impl Fn(usize) -> usize),
        (rows, first_row): (&[Row], usize),
        (aim, most): (f32, f32),
    ) {
        let (size, several_steps) = (batch.pace.stride, batch.steps.several().is_some());
        let end = batch.source.len().min(entry.saturating_add(size).saturating_add(MAX_SKIPPED));
        let (mut len, mut ticks, mut used) = (0, 0, 0.0);
        self.misfit = None;
        while entry < end && ticks < size && len < GROUP {
            let index = row_at(entry);
            let row = rows.get(index.wrapping_sub(first_row));
            if let Some(row) = row.filter(|row| batch.filter.accepts(index, row, row.last(batch.sweep), batch.now)) {
                let elapsed = batch.now - row.last(batch.sweep);
                let mut cost =
                    if row.cost == 0 { batch.costs.usual } else { batch.costs.of(class_of(row.cost).into()) };
                if several_steps {
                    cost = batch.costs.of_steps(cost, batch.steps_in(elapsed));
                }
                if (used + 0.5 * cost > aim) | (used + 0.875 * cost > most) {
                    self.misfit = Some(cost);
                    break;
                }
                (used, ticks) = (used + cost, ticks + 1);
                let last = &mut self.runs[len.saturating_sub(1) % GROUP];
                if MERGE && len > 0 && (last.rows().end == index) & (last.elapsed == elapsed) {
                    last.len += 1;
                    self.costs[(len - 1) % GROUP] += cost;
                } else {
                    (self.runs[len], self.costs[len]) = (Run { start: index as u32, len: 1, elapsed }, cost);
                    self.entries[len] = entry as u32;
                    len += 1;
                }
            }
            entry += 1;
        }
        (self.len, self.end) = (len, entry);
    }
}
