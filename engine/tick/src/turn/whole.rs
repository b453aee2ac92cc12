//! The commonest turn, in the fewest instructions: every object ticks, in one slice. With a few hundred light objects in
//! a set, the general turn would add a third to their time.

use crate::batch::{Call, Kernel, Run, Ticked};
use crate::context::Playback;
use crate::schedule::clock::Due;
use crate::settings::{Place, Steps};
use crate::stage::Stage;
use crate::state::SetState;
use crate::stopwatch::nanos;

/// Returns whether the turn was of that kind, and has been taken.
#[inline]
pub(super) fn take(state: &mut SetState, stage: &Stage<'_>, mark: &mut u64, kernel: &mut dyn Kernel) -> bool {
    let (settings, clock, awake) = (&*state.settings, &state.schedule.clock, state.schedule.roster.awake());
    let plain = !settings.selects() && settings.slices && matches!(settings.steps, Steps::Whole);
    let alone = settings.ticking != Place::Parallel || state.cost.pieces(awake, stage.threads()) <= 1;
    let live = state.playback == Playback::Live && !state.ranking.is_active() && state.schedule.marks.len() == 0;
    let elapsed = state.schedule.roster.elapsed_in_step(clock.now);
    let Some(elapsed) = elapsed.filter(|_| plain && alone && live && clock.due == Due::Anybody) else { return false };

    let (around, rows) = (&state.surroundings(stage), state.schedule.roster.rows());
    let runs = &[Run { start: 0, len: awake as u32, elapsed }];
    kernel.tick(&Call { runs, ahead: &[], time: clock.now, rows: (rows, 0), around, journals: false }, &mut state.out);
    if state.vacated.is_some() {
        state.out.log.push(Ticked { start: 0, len: awake as u32, slot: rows[0].key().slot });
    }
    let (tally, time) = (&mut state.tally, stage.stopwatch.lap(mark));
    (tally.ticked, tally.oldest_wait, tally.ticking, tally.work) = (awake, elapsed, time, time);
    tally.overdue = if settings.max_wait.is_some_and(|wait| elapsed > nanos(wait)) { awake } else { 0 };
    state.cost.learn(awake, time, time);
    state.schedule.roster.end_sweep(clock.now, awake);
    state.schedule.pressure = 0.0;
    state.schedule.charges |= state.out.requests.charge.take().is_some();
    true
}
