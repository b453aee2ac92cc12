//! Picking the highest scores without sorting the set.

/// The list is cut into this many tiers by score. Within one, rows stay in memory order, which caches like and parallel
/// loops need. A single tier would starve the rows at the end of memory.
const TIERS: usize = 16;
const SAMPLES: usize = 128;

#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    /// The bits of a positive `f32`, which order as the numbers do.
    pub score: u32,
    pub row: u32,
}

/// Keeps the best `keep` candidates, in their order, and returns the lowest score kept. Ties go to the lower row, so
/// the result does not depend on how the rows were shared out. Needs `0 < keep <= candidates.len()`.
pub(super) fn trim(candidates: &mut Vec<Candidate>, keep: usize, scratch: &mut Vec<u32>) -> u32 {
    scratch.clear();
    scratch.extend(candidates.iter().map(|candidate| candidate.score));
    let (_, &mut cut, above) = scratch.select_nth_unstable(candidates.len() - keep);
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
    cut
}

/// Writes the candidates' rows to `ranked`, best tier first. Their scores are used up.
///
/// The best `sure` share the first tier: one sweep through memory misses the TLB far less than several.
pub(super) fn into_tiers(candidates: &mut [Candidate], sure: usize, ranked: &mut Vec<u32>) {
    ranked.clear();
    if candidates.is_empty() {
        return;
    }
    let mut sample: [u32; SAMPLES] = std::array::from_fn(|i| candidates[i * candidates.len() / SAMPLES].score);
    sample.sort_unstable();
    // Signed, because every target compares those in vectors. Scores are below 2^31. One that ties with a cut falls
    // below it, so that a crowd of equals does not swell the tier above.
    let unsure = (candidates.len().saturating_sub(sure) * SAMPLES / candidates.len()).min(SAMPLES - SAMPLES / TIERS);
    let cuts: [i32; TIERS] = std::array::from_fn(|tier| sample[tier * unsure / (TIERS - 1)] as i32);

    let mut starts = [0; TIERS + 2];
    for candidate in candidates.iter_mut() {
        let tier = cuts.iter().map(|&cut| u32::from(cut >= candidate.score as i32)).sum();
        candidate.score = tier;
        starts[tier as usize + 1] += 1;
    }
    for tier in 1..starts.len() {
        starts[tier] += starts[tier - 1];
    }
    ranked.resize(candidates.len(), 0);
    for candidate in candidates.iter() {
        let next = &mut starts[candidate.score as usize];
        ranked[*next] = candidate.row;
        *next += 1;
    }
}
