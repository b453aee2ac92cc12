//! The rows that a batch offers a tick, and which of them take it.

use std::ops::Range;

use crate::schedule::displaced::Displaced;
use crate::schedule::grid::Grid;
use crate::schedule::roster::{AGAIN, FRESH, REMOVED, Row};

/// The rows that a batch offers a tick, in order. None comes twice.
#[derive(Clone)]
pub(crate) enum Source<'a> {
    List(&'a [u32]),
    Range(Range<usize>),
    /// Part of a sweep over the whole set, with the elapsed time if all its rows are in step.
    Sweep(Range<usize>, Option<u64>),
}

impl Source<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::List(rows) => rows.len(),
            Self::Range(rows) | Self::Sweep(rows, _) => rows.len(),
        }
    }

    pub fn row(&self, entry: usize) -> usize {
        match self {
            Self::List(rows) => rows[entry] as usize,
            Self::Range(rows) | Self::Sweep(rows, _) => rows.start + entry,
        }
    }

    #[inline]
    pub fn part(&self, entries: Range<usize>) -> Self {
        match self {
            Self::List(rows) => Self::List(&rows[entries]),
            Self::Range(rows) => Self::Range(rows.start + entries.start..rows.start + entries.end),
            Self::Sweep(rows, elapsed) => Self::Sweep(rows.start + entries.start..rows.start + entries.end, *elapsed),
        }
    }

    /// The entries from the front that are in ascending order.
    pub fn ascending(&self) -> Self {
        let Self::List(rows) = self else { return self.clone() };
        Self::List(rows.chunk_by(|a, b| a < b).next().unwrap_or_default())
    }
}

/// Which of the offered rows tick.
#[derive(Clone, Copy)]
pub(crate) struct Filter<'a> {
    /// A row ticks if it last did, or joined, before this.
    pub before: u64,
    /// The same for a row that has yet to tick.
    pub fresh_before: u64,
    /// Whether a row also ticks if it has asked for another slice.
    pub again: bool,
    /// What else a row must pass.
    pub grid: Option<&'a Grid>,
    pub displaced: Option<&'a Displaced>,
}

impl Filter<'_> {
    #[inline]
    pub fn before(time: u64) -> Self {
        Self { before: time, fresh_before: time, again: false, grid: None, displaced: None }
    }

    #[inline(always)]
    pub(super) fn accepts(&self, index: usize, row: &Row, last: u64, now: u64) -> bool {
        let before = if row.flags & FRESH == 0 { self.before } else { self.fresh_before };
        (last < before || self.again && row.flags & AGAIN != 0)
            && row.flags & REMOVED == 0
            && self.grid.is_none_or(|grid| grid.is_due(index, row.level(), now - last))
            && !self.displaced.is_some_and(|displaced| displaced.contains(index))
    }
}
