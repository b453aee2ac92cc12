//! The commonest turn, in the fewest instructions: every object ticks, in one slice. With a few hundred light objects in
//! a set, the general turn would add a third to their time.

use crate::schedule::Schedule;
use crate::schedule::batch::{Call, Kernel, Run, Ticked};
use crate::schedule::clock::Due;
use crate::schedule::step::Surroundings;
use crate::schedule::tape::Playback;
use crate::settings::{Place, Steps};
use crate::stopwatch::nanos;

impl Schedule {
    /// Returns whether the turn was of that kind, and has been taken.
    #[inline]
    pub(super) fn take_whole_turn(&mut self, mark: &mut u64, kernel: &mut dyn Kernel) -> bool {
        let (awake, settings, state) = (self.awake(), &*self.settings, &mut self.state);
        if settings.selects() || !settings.slices || !matches!(settings.steps, Steps::Whole) {
            return false;
        }
        let alone =
            settings.ticking != Place::Parallel || self.timing.pieces(awake, self.common.jobs.workers() + 1) <= 1;
        let untimed = settings.long_slices || !self.timing.is_worth_timing();
        let live = self.tape.playback == Playback::Live && !self.ranking.is_active() && state.marks.len() == 0;
        let (now, elapsed) = (state.clock.now, state.roster.elapsed_in_step(state.clock.now));
        let Some(elapsed) = elapsed.filter(|_| alone && untimed && live && state.clock.due == Due::Anybody) else {
            return false;
        };

        let (common, name, rows) = (&*self.common, self.telemetry.name, state.roster.rows());
        let around = &Surroundings {
            common,
            name,
            deadline: None,
            playback: Playback::Live,
            pressure: state.pressure,
            tiers: 0,
        };
        let runs = &[Run { start: 0, len: awake as u32, elapsed }];
        kernel.tick(
            &Call { runs, ahead: &[], time: now, rows: (rows, 0), around, journals: false, watch: None },
            &mut self.out,
        );
        if self.publishes {
            self.out.log.push(Ticked { start: 0, len: awake as u32, slot: rows[0].key().slot });
        }
        let (tally, time) = (&mut self.tally, common.stopwatch.lap(mark));
        (tally.ticked, tally.oldest_wait) = (tally.ticked + awake, elapsed);
        (tally.ticking, tally.work) = (tally.ticking + time, tally.work + time);
        tally.overdue += if settings.max_wait.is_some_and(|wait| elapsed > nanos(wait)) { awake } else { 0 };
        self.timing.learn(awake, time, time);
        state.roster.end_sweep(now, awake);
        (state.pressure, self.out.requests.charge, self.out.requests.charges) = (0.0, 0, false);
        true
    }
}
