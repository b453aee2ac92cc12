//! Finding the scores that fit in a budget, without sorting.
//!
//! Scores are rounded to *keys*, and rows go by key and then by their order in memory. A row's *position* is the cost of
//! all that go before it. Costs are whole parts of the budget, so sums are exact, and no result depends on how the rows
//! were shared among threads.

/// The whole budget, as a cost.
pub(super) const BUDGET: u32 = 1 << 24;
/// A tick that costs more is a *lump*. It counts as this much in positions, so that one which has to wait for room does
/// not keep those behind it off the list.
pub(super) const LUMP: u32 = BUDGET / 8;
/// A key is a score's exponent and four bits more: steps of 2% in the wait.
const KEY_SHIFT: u32 = 19;
const KEYS: usize = 1 << (31 - KEY_SHIFT);

#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    pub row: u32,
    pub cost: u32,
    pub key: u16,
    /// Whether its cost must not slow it.
    pub near: bool,
    /// Its part of the list, once that is known.
    pub band: u8,
}

impl Candidate {
    #[inline]
    pub fn size(&self) -> u32 {
        self.cost.min(LUMP)
    }
}

/// `score` is the bits of a positive `f32`, which order as the numbers do.
#[inline(always)]
pub(super) fn key_of(score: u32) -> u16 {
    (score >> KEY_SHIFT) as u16
}

/// The bits of the least score with this key.
pub(super) fn score_of(key: usize) -> u32 {
    (key as u32) << KEY_SHIFT
}

/// The cost of the candidates with each key; or after [`accumulate`](Self::accumulate), the position of the next one.
#[derive(Clone)]
pub(super) struct Histogram {
    sums: [u32; KEYS],
    low: usize,
    high: usize,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { sums: [0; KEYS], low: KEYS, high: 0 }
    }
}

impl Histogram {
    pub fn clear(&mut self) {
        self.sums[self.low.min(self.high)..self.high].fill(0);
        (self.low, self.high) = (KEYS, 0);
    }

    /// Returns their size in all.
    pub fn add(&mut self, candidates: &[Candidate]) -> u64 {
        let (mut low, mut high, mut total) = (self.low, self.high, 0);
        for candidate in candidates {
            let key = usize::from(candidate.key) % KEYS;
            self.sums[key] = self.sums[key].saturating_add(candidate.size());
            (low, high, total) = (low.min(key), high.max(key + 1), total + u64::from(candidate.size()));
        }
        (self.low, self.high) = (low, high);
        total
    }

    /// The key of the candidate that reaches `position`, if there are so many.
    pub fn key_at(&self, position: u32) -> Option<usize> {
        let mut sum = 0_u32;
        (self.low..self.high).rev().find(|&key| {
            sum = sum.saturating_add(self.sums[key]);
            sum >= position
        })
    }

    pub fn size_from(&self, key: u16) -> u32 {
        (self.low.max(key.into())..self.high).fold(0, |sum, key| self.sums[key].saturating_add(sum))
    }

    pub fn accumulate(&mut self) {
        let mut sum = 0_u32;
        for entry in self.sums[self.low.min(self.high)..self.high].iter_mut().rev() {
            (*entry, sum) = (sum, sum.saturating_add(*entry));
        }
    }

    /// The position of a candidate. They must come in the order in which they were added.
    #[inline]
    pub fn place(&mut self, candidate: &Candidate) -> u32 {
        let next = &mut self.sums[usize::from(candidate.key) % KEYS];
        std::mem::replace(next, next.saturating_add(candidate.size()))
    }
}

/// Those of a stream of candidates that can still be on a list, in their order.
#[derive(Default)]
pub(super) struct Shortlist {
    pub candidates: Vec<Candidate>,
    /// The position at which lists end, and the bits of the least score that can come before it.
    want: u32,
    bar: u32,
    /// What has been added since the last trim.
    added: u64,
    kept: usize,
    /// Passes in a row that used little of the memory.
    small_passes: u32,
}

impl Shortlist {
    /// Starts again, for at most `most` candidates.
    pub fn reset(&mut self, want: u32, bar: u32, most: usize) {
        // Give back what a whole pass took, once it is clearly over.
        let needed = most.min(4 * self.candidates.len().max(256));
        self.small_passes = if self.candidates.capacity() > 4 * needed { self.small_passes + 1 } else { 0 };
        self.candidates.clear();
        if self.small_passes > 60 {
            self.candidates.shrink_to(needed);
        }
        self.candidates.reserve(most.min(256));
        (self.want, self.bar, self.added, self.kept) = (want, bar.max(1), 0, 0);
    }

    #[inline]
    pub fn bar(&self) -> u32 {
        self.bar
    }

    #[inline]
    pub fn extend(&mut self, candidates: &[Candidate]) {
        self.candidates.extend_from_slice(candidates);
        self.added += candidates.iter().map(|candidate| u64::from(candidate.size())).sum::<u64>();
        let enough = if self.kept == 0 { 2 * u64::from(self.want) } else { self.want.into() };
        if self.added > enough && self.candidates.len() >= self.kept + 256 {
            self.trim();
        }
    }

    #[inline(never)]
    fn trim(&mut self) {
        let mut histogram = Histogram::default();
        histogram.add(&self.candidates);
        self.bar = histogram.key_at(self.want).map_or(self.bar, |key| score_of(key + 1));
        histogram.accumulate();
        let mut kept = 0;
        for index in 0..self.candidates.len() {
            let candidate = self.candidates[index];
            self.candidates[kept] = candidate;
            kept += usize::from(histogram.place(&candidate) < self.want);
        }
        self.candidates.truncate(kept);
        (self.added, self.kept) = (0, kept);
    }
}
