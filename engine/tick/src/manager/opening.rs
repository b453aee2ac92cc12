//! What happens to each set when a frame begins.

use crate::panic::FirstPanic;
use crate::schedule::clock::FrameTime;
use crate::set::erased::AnySet;
use crate::stats::Overhead;
use crate::stopwatch::Stopwatch;
use crate::views::Boards;

/// Returns how many rows the set has.
#[inline]
pub(super) fn open_set(
    set: &mut dyn AnySet,
    (time, stopwatch): (FrameTime, &Stopwatch),
    boards: &mut Boards,
    panic: &mut FirstPanic,
) -> usize {
    // Those who join now have this frame's time to tick with, so the clock moves only afterwards.
    let state = set.open(time);
    state.sent = 0;
    let stale = state.vacated.is_some() && boards.get_mut(state.number.into()).is_some_and(|board| board.begin_frame());
    let rows = state.schedule.rows().len();
    if stale || state.is_dirty() || state.schedule.needs_preparing() {
        catch_up(set, stopwatch, boards, stale);
        set.state_mut().pass_panic(panic);
    }
    rows
}

fn catch_up(set: &mut dyn AnySet, stopwatch: &Stopwatch, boards: &mut Boards, stale: bool) {
    let (_memory, mut mark) = (set.state().schedule.memory(), stopwatch.now());
    if stale || set.state().is_dirty() {
        set.refresh(boards.get_mut(set.state().number.into()));
        set.state_mut().schedule.charge_nanos(Overhead::Refresh, stopwatch.lap(&mut mark));
    }
    if set.state().schedule.needs_preparing() {
        set.prepare_ranking();
        set.state_mut().schedule.charge_nanos(Overhead::Ranking, stopwatch.lap(&mut mark));
    }
}
