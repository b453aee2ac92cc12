//! Scoring the rows of one piece of a pass, and filing them for a later one. The loops over a block's columns are free of
//! branches, so that they compile to vector instructions.

use hemiola_jobs::{prefetch, with_wide_vectors};
use wide::u8x16;

use super::block::{BLOCK, GROUP, for_each_where, group_mask};
use super::calendar::Window;
use super::member::Request;
use super::mirror::{Record, Stamp};
use super::price::Outlook;
use super::scorer::Terms;
use super::select::{BUDGET, Candidate, Shortlist, key_of};
use super::tiers::{Scored, TierFindings};
use crate::panic::FirstPanic;
use crate::priority::{Block, Viewer, at_least, at_most, choose, select};
use crate::schedule::cost::Estimate;
use crate::schedule::grid::{Grid, RoughGrid};
use crate::settings::{Overload, Settings};

/// No object waits more than about this many times as long as taking turns would need.
const STARVATION_LAPS: f32 = 64.0;
/// The same for a near one, so that no backlog of far ones holds it up.
const NEAR_LAPS: f32 = 2.0;
/// The groups whose masks are made at a time.
const GROUPS: usize = 256;
/// How many rows ahead a record is prefetched.
const AHEAD: usize = 64;
/// Times the wait, each of these is above all scores of the kinds before it, and still finite. The starving go before
/// the overdue, or a maximum wait that cannot be met would starve every other set.
const ORDINARY: f32 = 1e16;
const OVERDUE: f32 = 1e20;
const STARVING: f32 = 1e24;
const NEAR_AND_STARVING: f32 = 1e30;
/// A score between the first two kinds.
pub(super) const FIRST_STARVING: f32 = 10.0 * ORDINARY;
/// The score of a row that must tick: the bits of infinity.
const MUST: u32 = 0x7f80_0000;
/// Ticks that are scattered all over memory lose part of the budget to TLB misses. So a row that waits for many steps is
/// filed under one that it shares with its *stripe* of neighbours, which costs 1 to 2% in staleness.
const MAX_STRIPE_TURNS: usize = 64;
/// A row is scored again before the viewers have come this part of the way to it. Tiers need a closer watch.
const APPROACH: f32 = 0.25;
const APPROACH_WITH_TIERS: f32 = 0.15;
/// The most steps that a row is filed ahead, in general and when only the game knows what its weight depends on.
const HORIZON: f32 = 255.0;
const CUSTOM_HORIZON: f32 = 64.0;

/// The squared distance of every object while there is no viewer. Tiers must not rise for that.
pub(crate) fn alone(settings: &Settings) -> f32 {
    if settings.tiers.is_empty() { 0.0 } else { f32::INFINITY }
}

/// Whether an object is so near, or under a custom priority so heavy, that its cost must not slow it.
#[inline(always)]
fn is_near(falloff: f32, weight: f32, squared: f32) -> bool {
    if falloff > 0.0 { squared <= falloff * falloff } else { weight >= 0.5 }
}

/// An object's score after a second's wait. `cost` counts for no more than `typical` if it is near, and else for no more
/// than 16 times that, which slows it fourfold.
#[inline(always)]
fn value(weight: f32, near: bool, cost: f32, typical: f32) -> f32 {
    weight / at_most(cost, choose(near, typical, 16.0 * typical))
}

/// As [`value`], for one object.
pub(crate) fn value_of(settings: &Settings, (weight, squared): (f32, f32), cost: f32, typical: f32) -> f32 {
    value(
        weight * settings.share().unwrap_or(1.0),
        is_near(settings.priority.falloff(), weight, squared),
        cost,
        typical,
    )
}

/// What every piece of a member's scan goes by. Times are seconds.
pub(super) struct Rules<'a> {
    settings: &'a Settings,
    viewers: &'a [Viewer],
    window: Window,
    outlook: Outlook,
    now: Stamp,
    awake: usize,
    costs: Estimate,
    share: f32,
    /// The least that a tick counts as, and the parts of the budget in a unit of cost.
    least_cost: f32,
    parts_per_cost: f32,
    /// Present if only rows whose interval is up may be listed.
    grid: Option<RoughGrid>,
    /// Rows that have waited this long go first.
    pub starving: f32,
    /// As `starving`, but for the user's maximum wait.
    overdue: Option<f32>,
    tier_bar: f32,
}

impl<'a> Rules<'a> {
    pub fn new(settings: &'a Settings, request: &Request, window: Window, terms: &Terms<'a>, tier_bar: f32) -> Self {
        let (lists, spacing) = (settings.lists(), settings.timed_interval().unwrap_or(0) as f32);
        let lap = (request.period.max(1) as f32 * terms.demand.lap).max(spacing);
        Self {
            settings,
            viewers: terms.viewers,
            window,
            outlook: Outlook { threshold: if lists { terms.outlook.threshold } else { f32::MAX }, ..terms.outlook },
            now: Stamp::new(request.now, false),
            awake: request.awake,
            costs: request.costs,
            share: request.share,
            least_cost: terms.demand.least_cost,
            parts_per_cost: BUDGET as f32 / terms.demand.budget,
            grid: settings.spacings().filter(|_| lists).map(|spacings| Grid::new(spacings, request.now).approximate()),
            starving: if lists { STARVATION_LAPS * lap * 1e-9 } else { f32::MAX },
            overdue: request.overdue.filter(|_| lists).map(|wait| wait as f32 * 1e-9),
            tier_bar,
        }
    }
}

/// What one piece has found so far.
#[derive(Default)]
pub(super) struct Findings {
    /// How many of its rows it has passed.
    pub done: usize,
    pub scored: usize,
    pub oldest: f32,
    pub has_unplaced: bool,
    pub shortlist: Shortlist,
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
    /// The weights that the rows would have if they were seen; and then their values.
    ceilings: [f32; BLOCK],
    classes: [u32; BLOCK],
    costs: [f32; BLOCK],
    levels: [u32; BLOCK],
    scores: [u32; BLOCK],
    /// The wait at which a row goes first.
    patience: [f32; BLOCK],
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

/// One thread's working memory.
pub(super) struct Scratch {
    columns: Columns,
    found: Found,
}

impl Scratch {
    pub fn new() -> Self {
        let (floats, words) = ([0.0; BLOCK], [0; BLOCK]);
        let columns = Columns {
            rows: words,
            position: [floats; 3],
            details: words,
            importance: floats,
            waits: floats,
            squared: floats,
            weights: floats,
            ceilings: floats,
            classes: words,
            costs: floats,
            levels: words,
            scores: words,
            patience: floats,
            not_before: floats,
            limits: floats,
            steps: words,
            candidates: [Candidate::default(); BLOCK],
        };
        Self { columns, found: Found { groups: [(0, 0); GROUPS], next: 0, len: 0, end: 0 } }
    }
}

impl Piece<'_> {
    pub fn is_done(&self) -> bool {
        self.findings.done == self.records.len()
    }

    /// Goes on until it is done, or `stop` says so after a block. Returns whether it is done.
    pub fn scan(&mut self, rules: &Rules<'_>, scratch: &mut Scratch, stop: Option<&(dyn Fn() -> bool + Sync)>) -> bool {
        let Scratch { columns, found } = scratch;
        (found.next, found.len) = (0, 0);
        loop {
            with_wide_vectors(
                #[inline(always)]
                || self.scan_block(rules, found, columns),
            );
            if self.is_done() || stop.is_some_and(|stop| stop()) {
                return self.is_done();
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
        columns.limits[..len].fill(if rules.settings.priority.is_custom() { CUSTOM_HORIZON } else { HORIZON });
        if !rules.settings.tiers.is_empty() {
            let Columns { rows, weights, squared, details, limits, levels, .. } = columns;
            let scored = Scored { rows: &rows[..len], weights: &weights[..len], squared, details };
            let out = (&mut levels[..len], &mut limits[..len]);
            self.findings.tiers.sort_block(
                rules.settings,
                rules.tier_bar,
                &scored,
                out,
                (self.records, self.first_row),
            );
        }
        score(rules, columns, len);
        self.collect(rules, columns, len);
        if rules.window.files {
            limit(rules, columns, len);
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
            rows[..len].iter_mut().zip((self.first_row + start) as u32..).for_each(|(row, number)| *row = number);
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
        let Columns { rows, position: [x, y, z], details, waits, importance, classes, steps: high, .. } = columns;
        let (records, first_row) = (&*self.records, self.first_row);
        let mut copy = |i: usize, record: &Record| {
            ([x[i], y[i], z[i]], [details[i], high[i]], classes[i]) =
                (record.position, record.words(), record.cost.into());
        };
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
        let Findings { scored, oldest, has_unplaced, shortlist, must, .. } = &mut *self.findings;
        let Columns { rows, scores, costs, waits, weights, squared, position, candidates, .. } = columns;
        let (scores, falloff) = (&scores[..len], rules.settings.priority.falloff());
        *scored += len;
        *oldest = f32::from_bits(waits[..len].iter().fold(oldest.to_bits(), |oldest, wait| oldest.max(wait.to_bits())));
        *has_unplaced |= position[0][..len].iter().fold(false, |any, &x| any | (x == f32::INFINITY));
        let top = scores.iter().fold(0, |top, &score| score.max(top));
        if top == MUST {
            for_each_where(scores.iter().map(|&score| score == MUST), |i| must.push(rows[i]));
        }
        let (mut count, bar) = (0, shortlist.bar());
        if top < bar {
            return;
        }
        if let Some((step, most)) = rules.settings.steps.several() {
            for (cost, wait) in costs[..len].iter_mut().zip(waits.iter()) {
                *cost = rules.costs.of_steps(*cost, at_most(at_least(wait / step.as_secs_f32(), 1.0), most as f32));
            }
        }
        for_each_where(scores.iter().map(|score| score.wrapping_sub(bar) < MUST.saturating_sub(bar)), |i| {
            // Rounding up makes a whole number of equal ticks fill the budget.
            let parts = at_least(costs[i] * rules.costs.plan_scale, rules.least_cost) * rules.parts_per_cost;
            let cost = at_most(parts, 2e9) as i32 as u32 + u32::from(parts > 0.0);
            let near = is_near(falloff, weights[i], squared[i]);
            candidates[count % BLOCK] = Candidate { row: rows[i], cost, key: key_of(scores[i]), near, band: 0 };
            count += 1;
        });
        shortlist.extend(&candidates[..count]);
    }
}

#[inline(always)]
fn weigh(rules: &Rules<'_>, columns: &mut Columns, len: usize) {
    let Columns { position, importance, squared, weights, ceilings, .. } = columns;
    let block = Block { position: position.each_ref().map(|axis| &axis[..len]), importance: &importance[..len] };
    let (priority, squared) = (&rules.settings.priority, &mut squared[..len]);
    block.measure(rules.viewers, alone(rules.settings), squared);
    priority.weigh(&block, Some(rules.viewers), squared, &mut weights[..len]);
    if rules.window.files {
        // A camera can turn at any moment.
        match priority.uses_visibility() {
            true => priority.weigh(&block, None, squared, &mut ceilings[..len]),
            false => ceilings[..len].copy_from_slice(&weights[..len]),
        }
    }
}

#[inline(always)]
fn score(rules: &Rules<'_>, columns: &mut Columns, len: usize) {
    let Columns {
        rows,
        details,
        squared,
        weights,
        ceilings,
        waits,
        classes,
        costs,
        levels,
        scores,
        patience,
        not_before,
        limits,
        ..
    } = columns;
    let (must_tick, starving) = (rules.settings.priority.near_squared(rules.viewers), rules.starving);
    let (share, falloff) = (rules.share, rules.settings.priority.falloff());
    for i in 0..len {
        costs[i] = rules.costs.of(classes[i]);
        let near = is_near(falloff, weights[i], squared[i]);
        let per_weight = value(share, near, costs[i] * rules.costs.rank_scale, rules.outlook.typical_cost);
        ceilings[i] *= per_weight;
        patience[i] = choose(near, starving * (NEAR_LAPS / STARVATION_LAPS), starving);
        let ordinary = at_most(weights[i] * per_weight * waits[i], ORDINARY);
        let score = choose(waits[i] < patience[i], ordinary, choose(near, NEAR_AND_STARVING, STARVING));
        scores[i] = select(squared[i] <= must_tick, MUST, at_most(score * waits[i], f32::MAX).to_bits());
    }
    not_before[..len].fill(0.0);
    if let Some(grid) = &rules.grid {
        for i in 0..len {
            let level = if rules.settings.tiers.is_empty() { 0 } else { levels[i] };
            let left = grid.until_due(rows[i], level, waits[i] + Stamp::SECONDS);
            (scores[i], not_before[i]) = (select((left == 0.0) | (scores[i] == MUST), scores[i], 0), left);
        }
    }
    if let Some(overdue) = rules.overdue {
        let (steps_a_second, must_tick) =
            (0.75 / rules.window.step_time, rules.settings.overload == Overload::KeepMaxWait);
        for i in 0..len {
            // Objects that joined together get their first deadlines spread out, or they would all fall due in one frame,
            // again and again.
            let spread = (rows[i].wrapping_mul(0x9e37_79b9) >> 8) as i32 as f32 / 16_777_216.0;
            let fresh = Record::is_fresh(details[i]);
            let deadline = choose(fresh, overdue * spread, overdue);
            let urgent = select(must_tick, MUST, (waits[i] * OVERDUE).to_bits().max(scores[i]));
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
    let steps_a_metre = at_most(1.0 / rules.outlook.speed, 1e30);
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
    let Columns { rows, ceilings, waits, scores, patience, not_before, limits, steps, .. } = columns;
    let (threshold, step_time) = (rules.outlook.threshold, rules.window.step_time);
    let (steps_a_second, now, urgent) = (1.0 / step_time, u32::from(rules.window.last()), (4.0 * threshold).to_bits());
    // Every step must get some stripes. With an interval, rows have moments of their own.
    let (stripe_shift, latitude) = if rules.awake >= 1 << 18 { (10, 0.5) } else { (8, 0.25) };
    let most_turns = if rules.grid.is_some() { 1 } else { ((rules.awake >> stripe_shift) / 4).min(MAX_STRIPE_TURNS) };
    for i in 0..len {
        let ideal = at_most((threshold / ceilings[i]).sqrt(), patience[i]);
        let limit = at_least(limits[i], 1.0);
        let left = at_least(ideal - waits[i], 0.75 * not_before[i]) * steps_a_second;
        // The greatest power of two that is at most that part of the row's interval.
        let turns = at_least(at_most(latitude * at_most(ideal * steps_a_second, limit), most_turns as f32), 1.0);
        let turns = choose(scores[i] >= urgent, 1.0, f32::from_bits(turns.to_bits() & 0x7f80_0000));
        let latest = now + whole(at_most(at_least(left + 0.25, 1.0) + turns - 1.0, limit - 0.49));
        steps[i] = latest - (latest.wrapping_sub(rows[i] >> stripe_shift) & (whole(turns) - 1));
    }
}
