//! Picking the highest scores without sorting the set.

use hemiola_jobs::with_wide_vectors;

use super::block::BLOCK;

/// The list is cut into this many bands by score. Within one, rows stay in memory order, which caches like and parallel
/// loops need. A single band would starve the rows at the end of memory.
const BANDS: usize = 16;
const SAMPLES: usize = 128;
/// The most candidates that are added between two chances to trim.
const SLACK: usize = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    /// The bits of a positive `f32`, which order as the numbers do.
    pub score: u32,
    pub row: u32,
}

/// The best few of a stream of candidates, in their order. Ties go to the earlier, so if rows come in ascending order, the
/// result does not depend on how they were shared out.
#[derive(Default)]
pub(super) struct Best {
    pub candidates: Vec<Candidate>,
    keep: usize,
    bar: u32,
    scratch: Vec<u32>,
}

impl Best {
    /// Starts again, for the best `keep` of at most `most` that score `bar` or more. It makes room for the worst case, so
    /// that a steady frame allocates nothing.
    pub fn reset(&mut self, keep: usize, most: usize, bar: u32) {
        (self.keep, self.bar) = (keep, if keep == 0 { u32::MAX } else { bar.max(1) });
        self.candidates.clear();
        self.scratch.clear();
        let most = most.min(self.trim_at() + SLACK);
        if self.candidates.capacity() < most {
            self.candidates.reserve_exact(most + most / 4);
            self.scratch.reserve_exact(most + most / 4);
        }
    }

    fn trim_at(&self) -> usize {
        2 * self.keep + SLACK
    }

    /// The least score that can still be among the best.
    #[inline]
    pub fn bar(&self) -> u32 {
        self.bar
    }

    #[inline]
    pub fn extend(&mut self, candidates: &[Candidate]) {
        for candidates in candidates.chunks(SLACK) {
            self.candidates.extend_from_slice(candidates);
            if self.candidates.len() >= self.trim_at() {
                self.trim();
            }
        }
    }

    /// Drops all but the best, and returns the lowest score among them; zero if there are too few.
    pub fn trim(&mut self) -> u32 {
        let Self { candidates, scratch, keep, bar } = self;
        if *keep == 0 || candidates.len() < *keep {
            return 0;
        }
        scratch.clear();
        scratch.extend(candidates.iter().map(|candidate| candidate.score));
        let (_, &mut cut, above) = scratch.select_nth_unstable(candidates.len() - *keep);
        let mut ties = 1 + above.iter().filter(|&&score| score == cut).count();
        let mut kept = 0;
        for index in 0..candidates.len() {
            let candidate = candidates[index];
            let tied = (candidate.score == cut) & (ties > 0);
            ties -= usize::from(tied);
            candidates[kept] = candidate;
            kept += usize::from((candidate.score > cut) | tied);
        }
        candidates.truncate(kept);
        *bar = cut + 1;
        cut
    }
}

/// Writes the candidates' rows to `ranked`, best band first. Their scores are used up.
///
/// The best `sure` share the first band: one sweep through memory misses the TLB far less than several.
pub(super) fn into_bands(candidates: &mut [Candidate], sure: usize, ranked: &mut Vec<u32>) {
    ranked.clear();
    if candidates.is_empty() {
        return;
    }
    let mut sample: [u32; SAMPLES] = std::array::from_fn(|i| candidates[i * candidates.len() / SAMPLES].score);
    sample.sort_unstable();
    // Signed, because every target compares those in vectors. Scores are below 2^31. One that ties with a cut falls
    // below it, so that a crowd of equals does not swell the band above.
    let unsure = (candidates.len().saturating_sub(sure) * SAMPLES / candidates.len()).min(SAMPLES - SAMPLES / BANDS);
    let cuts: [i32; BANDS] = std::array::from_fn(|band| sample[band * unsure / (BANDS - 1)] as i32);

    // The band below a cut starts after all that lie above it.
    let mut starts = [0; BANDS + 1];
    with_wide_vectors(
        #[inline(always)]
        || {
            for block in candidates.chunks_mut(BLOCK) {
                let (mut scores, mut bands) = ([0; BLOCK], [BANDS as u32; BLOCK]);
                scores.iter_mut().zip(&*block).for_each(|(score, candidate)| *score = candidate.score as i32);
                for (start, &cut) in starts[1..].iter_mut().zip(cuts.iter().rev()) {
                    let mut above = 0;
                    for (band, &score) in bands.iter_mut().zip(&scores) {
                        *band -= u32::from(score > cut);
                        above += u32::from(score > cut);
                    }
                    *start += above as usize;
                }
                block.iter_mut().zip(bands).for_each(|(candidate, band)| candidate.score = band);
            }
        },
    );
    ranked.resize(candidates.len(), 0);
    for candidate in candidates.iter() {
        let next = &mut starts[candidate.score as usize];
        ranked[*next] = candidate.row;
        *next += 1;
    }
}
