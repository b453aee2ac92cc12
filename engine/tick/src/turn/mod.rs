//! A set's *turn*: its one chance in a frame to tick. `guarantees.md` follows it step by step.

mod order;
mod spender;
mod tasks;
mod whole;

use order::Order;
use spender::Spender;

use crate::batch::{Filter, Kernel, RecentCost, Source};
use crate::context::{Playback, Surroundings};
use crate::recording::TurnRecord;
use crate::schedule::Schedule;
use crate::schedule::clock::Due;
use crate::settings::Budget;
use crate::stage::Stage;
use crate::state::SetState;
use crate::stats::Overhead;

/// Of a budget of time, ranking gets at most the first of these and, so that it always moves on, at least the second.
const MOST_FOR_RANKING: f64 = 0.42;
const LEAST_FOR_RANKING: f64 = 0.1;

/// Runs the turn, which began at `mark`, and moves `mark` to its end. Passing one set's last reading on to the next halves
/// the clock reads of small sets.
pub(crate) fn take_turn(state: &mut SetState, stage: &Stage<'_>, mark: &mut u64, kernel: &mut dyn Kernel) {
    let awake = state.schedule.roster.awake();
    (state.tally.had_turn, state.tally.awake) = (true, awake);
    if matches!(state.schedule.clock.due, Due::Nobody | Due::NoStep) {
        state.record.turn.take_if(|turn| turn.fits(awake) && turn.runs.is_empty());
        return state.plot();
    }
    let (_zone, _memory) = (state.name.zone(), state.memory.enter());
    state.cost.start_turn();
    if !whole::take(state, stage, mark, kernel) {
        match state.record.turn.take_if(|turn| turn.fits(awake)) {
            Some(turn) => replay(state, turn, stage, mark, kernel),
            None => choose(state, stage, mark, kernel),
        }
        note_pressure(state);
    } else if !state.out.requests.again.is_empty() || state.schedule.tasks.len() > 0 {
        order(state, stage, mark, kernel).finish_tasks();
    }
    state.plot();
}

fn replay(state: &mut SetState, turn: TurnRecord, stage: &Stage<'_>, mark: &mut u64, kernel: &mut dyn Kernel) {
    state.schedule.level_changes = turn.level_changes;
    state.apply_level_changes();
    state.out.requests.readings = turn.readings;
    state.out.requests.readings.reverse();
    let Order { mut spender, marks, scratch, .. } = order(state, stage, mark, kernel);
    scratch.clear();
    marks.take_due(spender.roster, spender.now, scratch);
    let filter = Filter { again: true, ..Filter::before(spender.now) };
    let mut runs = turn.runs.into_iter().peekable();
    while runs.peek().is_some() {
        scratch.clear();
        while let Some(run) = runs.next_if(|_| scratch.len() < 1 << 16) {
            scratch.extend(run);
        }
        spender.run_all(&Source::List(scratch), filter);
    }
    state.out.requests.readings.clear();
}

fn choose(state: &mut SetState, stage: &Stage<'_>, mark: &mut u64, kernel: &mut dyn Kernel) {
    let anybody = state.schedule.clock.due == Due::Anybody;
    if anybody {
        fetch_list(state, stage, mark);
    }
    if anybody && !state.settings.selects() {
        return order(state, stage, mark, kernel).sweep();
    }
    order(state, stage, mark, kernel).select();
    let SetState { tally, cost, schedule, .. } = state;
    if tally.budget.is_some() {
        cost.end_timed_turn(tally.ticked + tally.extra_slices, tally.work, schedule.roster.awake());
    }
    state.late_lists += u64::from(tally.late);
}

/// Takes this frame's list if it is there, can be made in a part of the budget, or must be waited for.
fn fetch_list(state: &mut SetState, stage: &Stage<'_>, mark: &mut u64) {
    let Some(ranker) = state.ranking.ranker_mut() else { return };
    match state.tally.budget {
        None => ranker.finish(),
        Some(budget) => {
            let other = (state.tally.spent() + state.cost.reserve(budget)) as f64;
            let time = (MOST_FOR_RANKING * budget as f64 - other).max(LEAST_FOR_RANKING * budget as f64);
            ranker.help(*mark, time as u64);
        }
    }
    state.out.requests.panic.take_from(&mut ranker.panic);
    state.schedule.level_changes.append(&mut ranker.level_changes);
    if !state.settings.tiers.is_empty() {
        state.apply_level_changes();
    }
    state.tally.charge(Overhead::Ranking, stage.stopwatch.lap(mark));
}

/// A replay must come to the same figure, so it follows from counts alone.
fn note_pressure(state: &mut SetState) {
    let clock = &state.schedule.clock;
    if clock.due == Due::Anybody {
        let part = state.settings.timed_interval().map_or(1.0, |interval| clock.period as f64 / interval as f64);
        let due = (state.tally.awake as f64 * part.min(1.0)).floor();
        let left_out = if state.settings.budget == Budget::None { 0.0 } else { due - state.tally.ticked as f64 };
        state.schedule.pressure = (left_out.max(0.0) / due.max(1.0)) as f32;
    }
}

/// Lends the parts of a set to the code that decides who ticks.
fn order<'a>(
    state: &'a mut SetState,
    stage: &'a Stage<'a>,
    mark: &'a mut u64,
    kernel: &'a mut dyn Kernel,
) -> Order<'a> {
    let around = state.surroundings(stage);
    let SetState { schedule, settings, out, tally, cost, ranking, scratch, vacated, playback, .. } = state;
    let Schedule { clock, roster, marks, tasks, rotation, overdue_cursor, charges, .. } = schedule;
    // Whatever else has taken, or is expected to, ticks get half the budget.
    let time = |budget: u64| budget.saturating_sub(tally.spent() + cost.reserve(budget)).max(budget / 2);
    let deadline = tally.budget.map(|budget| *mark + time(budget));
    let spender = Spender {
        around: Surroundings { deadline, playback: *playback, ..around },
        now: clock.now,
        logs: vacated.is_some() || *playback == Playback::Recording,
        journals: ranking.is_active(),
        count: 0,
        postponed: 0,
        recent: RecentCost::new(cost.per_tick() as f32),
        roster,
        tasks,
        out,
        tally,
        cost,
        charges,
        settings,
        kernel,
        mark,
    };
    Order { spender, clock, marks, rotation, overdue_cursor, ranker: ranking.ranker_mut(), scratch }
}
