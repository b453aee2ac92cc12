//! Scoring the rows of one piece of a pass, and filing them for a later one. The loops over a block's columns are free of
//! branches, so that they compile to vector instructions.

use hemiola_jobs::{prefetch, with_wide_vectors};
use wide::u8x16;

use super::block::{BLOCK, GROUP, for_each_where, group_mask};
use super::calendar::Window;
use super::mirror::{Record, Stamp};
use super::select::{Best, Candidate};
use super::tiers::TierFindings;
use crate::panic::FirstPanic;
use crate::priority::{Block, Viewer, at_least, at_most, select};
use crate::schedule::grid::RoughGrid;
use crate::settings::Settings;

/// The groups whose masks are made at a time.
const GROUPS: usize = 256;
/// How many rows ahead a record is prefetched.
const AHEAD: usize = 64;
/// Times the wait, this is above any weight × wait² and still finite.
const OVERDUE: f32 = 1e29;
/// The score of a row that must tick: the bits of infinity.
const MUST: u32 = 0x7f80_0000;
/// Ticks that are scattered all over memory lose part of the budget to TLB misses. So a row that waits for many steps is
/// filed under one that it shares with its *stripe* of neighbours, which costs under 1% in staleness.
const MAX_STRIPE_TURNS: usize = 64;
/// A row is scored again before the viewers have come this part of the way to it. Tiers need a closer watch.
const APPROACH: f32 = 0.25;
const APPROACH_WITH_TIERS: f32 = 0.15;
/// The most steps that a row is filed ahead, in general and when only the game knows what its weight depends on.
const HORIZON: f32 = 255.0;
const CUSTOM_HORIZON: f32 = 64.0;

/// What every piece of a pass goes by. Times are seconds.
pub(super) struct Rules<'a> {
    pub settings: &'a Settings,
    pub viewers: &'a [Viewer],
    pub window: Window,
    pub now: Stamp,
    pub awake: usize,
    /// Present if only rows whose interval is up may be listed.
    pub grid: Option<RoughGrid>,
    /// Rows that have waited this long go first.
    pub starving: f32,
    /// As `starving`, but for the user's maximum wait.
    pub overdue: Option<f32>,
    pub overdue_must_tick: bool,
    /// The least weight that could win a place in a tier with a cap.
    pub tier_bar: f32,
}

/// What one piece has found so far.
#[derive(Default)]
pub(super) struct Findings {
    /// How many of its rows it has passed.
    pub done: usize,
    pub scored: usize,
    pub near_due: usize,
    pub oldest: f32,
    pub best: Best,
    pub must: Vec<u32>,
    pub tiers: TierFindings,
    pub panic: FirstPanic,
}

/// One thread's rows.
pub(super) struct Piece<'a> {
    pub first_row: usize,
    pub records: &'a mut [Record],
    pub due: &'a mut [u8],
    pub findings: &'a mut Findings,
}

/// The columns that one block is worked out in.
#[repr(C, align(64))]
struct Columns {
    rows: [u32; BLOCK],
    position: [[f32; BLOCK]; 3],
    details: [u32; BLOCK],
    importance: [f32; BLOCK],
    waits: [f32; BLOCK],
    squared: [f32; BLOCK],
    weights: [f32; BLOCK],
    /// The weights that the rows would have if they were seen.
    ceilings: [f32; BLOCK],
    scores: [u32; BLOCK],
    /// The seconds until a row's interval is up or it is overdue, and the most steps that it may be filed ahead.
    not_before: [f32; BLOCK],
    limits: [f32; BLOCK],
    steps: [u32; BLOCK],
    candidates: [Candidate; BLOCK],
}

/// The groups that hold a due row: a mask of those, and where the group begins.
struct Found {
    groups: [(u64, u32); GROUPS],
    next: usize,
    len: usize,
    /// Where the rows that were tested end.
    end: usize,
}

impl Piece<'_> {
    pub fn is_done(&self) -> bool {
        self.findings.done == self.records.len()
    }

    /// Goes on until it is done, or `stop` says so after a block.
    pub fn scan(&mut self, rules: &Rules<'_>, stop: &(dyn Fn() -> bool + Sync)) {
        let (floats, words) = ([0.0; BLOCK], [0; BLOCK]);
        let mut columns = Columns {
            rows: words,
            position: [floats; 3],
            details: words,
            importance: floats,
            waits: floats,
            squared: floats,
            weights: floats,
            ceilings: floats,
            scores: words,
            not_before: floats,
            limits: floats,
            steps: words,
            candidates: [Candidate::default(); BLOCK],
        };
        let mut found = Found { groups: [(0, 0); GROUPS], next: 0, len: 0, end: 0 };
        while !self.is_done() {
            with_wide_vectors(
                #[inline(always)]
                || self.scan_block(rules, &mut found, &mut columns),
            );
            if stop() {
                break;
            }
        }
    }

    #[inline(always)]
    fn scan_block(&mut self, rules: &Rules<'_>, found: &mut Found, columns: &mut Columns) {
        let len = self.find_due(&rules.window, found, &mut columns.rows).min(BLOCK);
        self.gather(rules, columns, len);
        // Nothing is inlined through a catch.
        let weighed = self.findings.panic.catch(|| {
            with_wide_vectors(
                #[inline(always)]
                || weigh(rules, columns, len),
            );
        });
        if weighed.is_none() {
            (columns.weights, columns.ceilings) = ([1.0; BLOCK], [1.0; BLOCK]);
        }
        score(rules, columns, len);
        self.collect(rules, columns, len);
        if rules.window.files {
            limit(rules, columns, len);
        }
        if !rules.settings.tiers.is_empty() {
            let Columns { rows, weights, details, limits, .. } = columns;
            let block = (&rows[..len], &weights[..len], &details[..len], &mut limits[..len]);
            self.findings.tiers.sort_block(rules.settings, rules.tier_bar, block, (self.records, self.first_row));
        }
        if rules.window.files {
            file(rules, columns, len);
            let (due, first_row, steps) = (&mut *self.due, self.first_row, &columns.steps[..len]);
            if rules.window.is_whole() {
                due[self.findings.done - len..].iter_mut().zip(steps).for_each(|(due, &step)| *due = step as u8);
            } else {
                columns.rows.iter().zip(steps).for_each(|(&row, &step)| due[row as usize - first_row] = step as u8);
            }
        }
    }

    /// Fills `rows` with the next that are filed under the window's steps, and counts them.
    #[inline(always)]
    fn find_due(&mut self, window: &Window, found: &mut Found, rows: &mut [u32; BLOCK]) -> usize {
        let start = self.findings.done;
        if window.is_whole() {
            let len = BLOCK.min(self.due.len() - start);
            rows.iter_mut().zip((self.first_row + start) as u32..).for_each(|(row, number)| *row = number);
            self.findings.done += len;
            return len;
        }
        // Few groups hold a due row, and those hold few. Writing some entries that are not needed is cheaper than the
        // branches that would avoid it.
        if found.next == found.len {
            let groups = &mut found.groups;
            let tested = &self.due[start..self.due.len().min(start + GROUP * GROUPS)];
            let (whole, rest) = tested.as_chunks::<GROUP>();
            let (first, more) = (u8x16::splat(window.first), u8x16::splat(window.more));
            let masks = whole.iter().map(|group| {
                group_mask(group, |steps| {
                    let ahead = steps - first;
                    ahead.min(more).simd_eq(ahead)
                })
            });
            let mut count = 0;
            for (number, mask) in masks.enumerate() {
                groups[count % GROUPS] = (mask, (start + number * GROUP) as u32);
                count += usize::from(mask != 0);
            }
            let last = rest
                .iter()
                .rfold(0, |mask, step| mask << 1 | u64::from(step.wrapping_sub(window.first) <= window.more));
            if last != 0 {
                groups[count] = (last, (start + whole.len() * GROUP) as u32);
                count += 1;
            }
            (found.next, found.len, found.end) = (0, count, start + tested.len());
        }
        let (mut count, mut at, first_row) = (0, found.next, self.first_row as u32);
        while at < found.len && count + GROUP <= BLOCK {
            let (mut mask, base) = found.groups[at % GROUPS];
            let (mut end, total) = (count, count + mask.count_ones() as usize);
            while {
                for _ in 0..4 {
                    rows[end % BLOCK] = first_row + base + mask.trailing_zeros();
                    (mask, end) = (mask & mask.wrapping_sub(1), end + 1);
                }
                end < total
            } {}
            (count, at) = (total, at + 1);
        }
        found.next = at;
        self.findings.done = if at < found.len { found.groups[at].1 as usize } else { found.end };
        count
    }

    #[inline(always)]
    fn gather(&self, &Rules { now, window, .. }: &Rules<'_>, columns: &mut Columns, len: usize) {
        let Columns { rows, position: [x, y, z], details, waits, importance, .. } = columns;
        let (records, first_row, mut high) = (&*self.records, self.first_row, [0; BLOCK]);
        let mut copy =
            |i: usize, record: &Record| ([x[i], y[i], z[i]], [details[i], high[i]]) = (record.position, record.words());
        if window.is_whole() {
            (0..len).zip(&records[self.findings.done - len..]).for_each(|(i, record)| copy(i, record));
        } else {
            let record = |i: usize| &records[rows[i] as usize - first_row];
            (0..len.min(AHEAD)).map(record).for_each(prefetch);
            for i in 0..len {
                prefetch(record((i + AHEAD).min(len - 1)));
                copy(i, record(i));
            }
        }
        for i in 0..len {
            importance[i] = Record::importance(details[i]);
            waits[i] = at_least(Record::wait([details[i], high[i]], now), 0.5) * Stamp::SECONDS;
        }
    }

    #[inline(always)]
    fn collect(&mut self, rules: &Rules<'_>, columns: &mut Columns, len: usize) {
        let Findings { scored, near_due, oldest, best, must, .. } = &mut *self.findings;
        let (rows, scores, found) = (&columns.rows[..len], &columns.scores[..len], &mut columns.candidates);
        *scored += len;
        let longest = columns.waits[..len].iter().fold(oldest.to_bits(), |oldest, wait| oldest.max(wait.to_bits()));
        *oldest = f32::from_bits(longest);
        let near = (0.75 * rules.window.threshold).to_bits().max(1);
        *near_due += scores.iter().map(|&score| u32::from((score >= near) & (score != MUST))).sum::<u32>() as usize;
        let top = scores.iter().fold(0, |top, &score| score.max(top));
        if top == MUST {
            for_each_where(scores.iter().map(|&score| score == MUST), |i| must.push(rows[i]));
        }
        let (mut count, bar) = (0, best.bar());
        if top >= bar {
            for_each_where(scores.iter().map(|score| score.wrapping_sub(bar) < MUST.saturating_sub(bar)), |i| {
                found[count % BLOCK] = Candidate { score: scores[i], row: rows[i] };
                count += 1;
            });
            best.extend(&found[..count]);
        }
    }
}

#[inline(always)]
fn weigh(rules: &Rules<'_>, columns: &mut Columns, len: usize) {
    let Columns { position, importance, squared, weights, ceilings, .. } = columns;
    let block = Block { position: position.each_ref().map(|axis| &axis[..len]), importance: &importance[..len] };
    let (priority, squared) = (&rules.settings.priority, &mut squared[..len]);
    block.measure(rules.viewers, squared);
    priority.weigh(&block, Some(rules.viewers), squared, &mut weights[..len]);
    if rules.window.files {
        // A camera can turn at any moment.
        match priority.uses_visibility() {
            true => priority.weigh(&block, None, squared, &mut ceilings[..len]),
            false => *ceilings = *weights,
        }
    }
}

#[inline(always)]
fn score(rules: &Rules<'_>, columns: &mut Columns, len: usize) {
    let Columns { rows, details, squared, weights, waits, scores, not_before, limits, .. } = columns;
    let (near, starving) = (rules.settings.priority.near_squared(rules.viewers), rules.starving);
    for i in 0..len {
        let score = select(waits[i] < starving, (weights[i] * waits[i]).to_bits(), OVERDUE.to_bits());
        scores[i] = select(squared[i] <= near, MUST, (f32::from_bits(score) * waits[i]).to_bits());
    }
    not_before.fill(0.0);
    limits.fill(if rules.settings.priority.is_custom() { CUSTOM_HORIZON } else { HORIZON });
    if let Some(grid) = rules.grid {
        for i in 0..len {
            let since = grid.since(rows[i]);
            let due = since < waits[i] + Stamp::SECONDS;
            scores[i] = select(due | (scores[i] == MUST), scores[i], 0);
            not_before[i] = f32::from_bits(select(due, 0, (grid.interval - since).to_bits()));
        }
    }
    if let Some(overdue) = rules.overdue {
        let steps_a_second = 0.75 / rules.window.step_time;
        for i in 0..len {
            // Objects that joined together get their first deadlines spread out, or they would all fall due in one frame,
            // again and again.
            let spread = (rows[i].wrapping_mul(0x9e37_79b9) >> 8) as i32 as f32 / 16_777_216.0;
            let fresh = Record::is_fresh(details[i]);
            let deadline = f32::from_bits(select(fresh, (overdue * spread).to_bits(), overdue.to_bits()));
            let urgent = select(rules.overdue_must_tick, MUST, (waits[i] * OVERDUE).to_bits());
            scores[i] = select((waits[i] >= deadline) & (scores[i] != MUST), urgent, scores[i]);
            limits[i] = at_most((deadline - waits[i]) * steps_a_second, limits[i]);
        }
    }
}

/// Lowers each row's limit to the steps in which a viewer could come much nearer, or within the radius that must tick.
#[inline(always)]
fn limit(rules: &Rules<'_>, columns: &mut Columns, len: usize) {
    if rules.viewers.is_empty() {
        return;
    }
    let Settings { priority, tiers, .. } = rules.settings;
    let (falloff, radius) = (priority.falloff(), priority.always_within.unwrap_or(f32::NEG_INFINITY));
    let approach = if tiers.is_empty() { APPROACH } else { APPROACH_WITH_TIERS };
    let steps_a_metre = at_most(1.0 / rules.window.speed, 1e30);
    for (limit, squared) in columns.limits[..len].iter_mut().zip(&columns.squared) {
        let distance = squared.sqrt();
        let steps = at_most(distance - radius, approach * (distance + falloff)) * steps_a_metre;
        // A minimum of floats would become a masked store, which is slow. Any negative limit is as good as another.
        *limit = f32::from_bits((steps.to_bits() as i32).min(limit.to_bits() as i32) as u32);
    }
}

/// Chooses the step at which each row is scored again.
#[inline(always)]
fn file(rules: &Rules<'_>, columns: &mut Columns, len: usize) {
    /// Adding this to a small float leaves the nearest whole number in the low bits.
    const ROUND: f32 = 8_388_608.0;
    let whole = |value: f32| (value + ROUND).to_bits() & 0xffff;
    let Columns { rows, ceilings, waits, scores, not_before, limits, steps, .. } = columns;
    let Window { threshold, step_time, .. } = rules.window;
    let (steps_a_second, now, urgent) = (1.0 / step_time, u32::from(rules.window.last()), (4.0 * threshold).to_bits());
    // Every step must get some stripes. With an interval, rows have moments of their own.
    let stripe_shift = if rules.awake >= 1 << 18 { 10 } else { 8 };
    let most_turns = if rules.grid.is_some() { 1 } else { ((rules.awake >> stripe_shift) / 4).min(MAX_STRIPE_TURNS) };
    for i in 0..len {
        let ideal = at_most((threshold / ceilings[i]).sqrt(), rules.starving);
        let limit = at_least(limits[i], 1.0);
        let left = at_least(ideal - waits[i], 0.75 * not_before[i]) * steps_a_second;
        // The greatest power of two that is at most a quarter of the row's interval.
        let turns = at_least(at_most(0.25 * at_most(ideal * steps_a_second, limit), most_turns as f32), 1.0);
        let turns = f32::from_bits(select(scores[i] >= urgent, 1.0_f32.to_bits(), turns.to_bits() & 0x7f80_0000));
        let latest = now + whole(at_most(at_least(left + 0.25, 1.0) + turns - 1.0, limit - 0.49));
        steps[i] = latest - (latest.wrapping_sub(rows[i] >> stripe_shift) & (whole(turns) - 1));
    }
}
