//! What happens to each set when a frame begins.

use hemiola_jobs::Jobs;

use crate::context::Playback;
use crate::panic::FirstPanic;
use crate::priority::Viewer;
use crate::rank::{Change, Stamp};
use crate::schedule::clock::{Due, FrameTime};
use crate::set::erased::AnySet;
use crate::state::SetState;
use crate::stats::Overhead;
use crate::stopwatch::Stopwatch;
use crate::views::Boards;

pub(super) struct Opening<'a> {
    pub time: FrameTime,
    pub playback: Playback,
    pub viewers: &'a [Viewer],
    pub jobs: &'a Jobs,
    pub stopwatch: &'a Stopwatch,
}

/// Returns how many rows the set has.
#[inline]
pub(super) fn open_set(
    set: &mut dyn AnySet,
    opening: &Opening<'_>,
    boards: &mut Boards,
    panic: &mut FirstPanic,
) -> usize {
    let (state, has_requests) = set.open();
    state.begin_frame(opening.playback);
    let stale = state.vacated.is_some() && boards.get_mut(state.index.into()).is_some_and(|board| board.begin_frame());
    let admits = has_requests || !state.schedule.removed.is_empty();
    let ranks = state.ranking.has_mirror() || state.wants_ranking();
    if admits || stale || ranks || state.is_dirty() || !state.schedule.alarms.is_empty() {
        open_busy_set(set, opening, boards, (admits, stale));
        panic.take_from(&mut set.state_mut().replies.panic);
        return set.state().schedule.roster.rows().len();
    }
    state.schedule.clock.advance(opening.time, &state.settings);
    state.schedule.roster.rows().len()
}

fn open_busy_set(set: &mut dyn AnySet, opening: &Opening<'_>, boards: &mut Boards, (admits, stale): (bool, bool)) {
    let (stopwatch, state) = (opening.stopwatch, set.state());
    let (index, _memory, mut mark) = (state.index, state.memory.enter(), stopwatch.now());
    let mut charge =
        |set: &mut dyn AnySet, kind: Overhead| set.state_mut().tally.charge(kind, stopwatch.lap(&mut mark));

    // Those who join or wake now have this frame's time to tick with, so the clock moves only afterwards.
    let mut clock = state.schedule.clock;
    clock.advance(opening.time, &state.settings);
    if admits {
        set.admit(stopwatch);
    }
    if clock.due != Due::Nobody && !set.state().schedule.alarms.is_empty() {
        set.wake_due(clock.now, stopwatch);
    }
    set.state_mut().schedule.clock = clock;
    set.state_mut().journal(Change::Now(Stamp::new(clock.now, false)));
    charge(set, Overhead::Membership);

    if stale || set.state().is_dirty() {
        set.refresh(boards.get_mut(index.into()));
        charge(set, Overhead::Refresh);
    }

    let state = set.state_mut();
    match (state.wants_ranking(), state.ranking.is_active()) {
        (true, false) => set.start_ranking(),
        (false, true) => state.ranking.deactivate(&state.settings, true, &mut state.out.journal),
        _ => {}
    }
    let budget = set.state().expected_budget();
    let SetState { ranking, settings, schedule, out, .. } = set.state_mut();
    match ranking.ranker_mut().filter(|_| clock.due == Due::Anybody) {
        Some(ranker) => ranker.start((settings, schedule, budget), &mut out.journal, opening.viewers, opening.jobs),
        None => ranking.shorten(&mut out.journal),
    }
    charge(set, Overhead::Ranking);
}
