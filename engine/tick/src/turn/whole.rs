//! The commonest turn, in the fewest instructions: every object ticks, in one slice. With a few hundred light objects in
//! a set, the general turn would add a third to their time.

use hemiola_trace::{MemoryScope, Zone};

use super::Stage;
use crate::books::Books;
use crate::clock::Due;
use crate::roster::Run;
use crate::{Place, Steps};

/// A turn that has been booked.
pub(crate) struct WholeTurn {
    pub run: Run,
    _zone: Zone,
    _memory: MemoryScope,
}

impl Books {
    /// `None` if the turn needs [`take_turn`](Self::take_turn).
    pub fn begin_whole_turn(&mut self, stage: &Stage<'_>) -> Option<WholeTurn> {
        let settings = &self.settings;
        let plain = !settings.selects() && settings.slices && matches!(settings.steps, Steps::Whole);
        let marked = !(self.always.is_empty() && self.next.is_empty());
        if !plain || marked || self.clock.due != Due::Anybody || self.script.is_some() {
            return None;
        }
        if settings.ticking == Place::Parallel && self.cost.pieces(self.roster.awake, stage.jobs.workers() + 1) > 1 {
            return None;
        }
        let run = self.roster.take_all_in_step(self.clock.now)?;
        Some(WholeTurn { run, _zone: self.name.zone(), _memory: self.memory.enter() })
    }

    pub fn end_whole_turn(&mut self, turn: WholeTurn, stage: &Stage<'_>, mark: &mut u64) {
        (self.tally.had_turn, self.tally.awake) = (true, self.roster.awake);
        self.cost.start_turn();
        self.count(&[turn.run], stage.stopwatch.lap(mark));
        self.plots.set(&self.tally);
    }
}
