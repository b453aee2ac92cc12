//! Sets that tick when the game calls them, with a closure that may borrow anything.

use super::stages::with_share;
use super::{Ticks, UNKNOWN_SET};
use crate::batch::kernel::tick_runs;
use crate::context::Context;
use crate::error::Error;
use crate::handle::SetId;
use crate::priority::PriorityInput;
use crate::set::TickSet;
use crate::set::erased::AnySet;
use crate::settings::{Kind, Settings};
use crate::stage::Stage;

impl<W: ?Sized> Ticks<W> {
    /// Adds an empty set that [`run`](Self::run) passes over. You *drive* it with [`run_set`](Self::run_set) and a closure,
    /// so its type needs no trait, and its data can live elsewhere. `input` is as
    /// [`Tick::priority_input`](crate::Tick::priority_input); with `|_| None`, [`feed`](TickSet::feed) the set.
    ///
    /// ```
    /// # use {hemiola_tick::*, std::time::Duration};
    /// let mut ticks: Ticks = Ticks::new(Jobs::new(0));
    /// let mut hunger = vec![0.0; 1000];
    /// let ids = ticks.add_driven_set("sheep", Settings::round_robin(Duration::from_millis(1)), |_| None)?;
    /// ticks[ids].extend(0..hunger.len());
    ///
    /// ticks.begin_frame(Duration::from_millis(16));
    /// ticks.run_set(ids, |id, cx| hunger[*id] += cx.dt());
    /// assert_eq!(hunger[0], 0.016);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn add_driven_set<T: 'static>(
        &mut self,
        name: &str,
        settings: Settings,
        input: fn(&T) -> Option<PriorityInput>,
    ) -> Result<SetId<T>, Error> {
        self.add(name, settings, Kind::Driven, input, |ticks, set| ticks.sets.driven.push(Box::new(set)))
    }

    /// Gives a driven set its turn on this thread, as a stage of its own. It does nothing if the set has had its turn since
    /// [`begin_frame`](Self::begin_frame).
    ///
    /// # Panics
    /// If the set is not a [driven](Self::add_driven_set) one.
    pub fn run_set<T: 'static>(&mut self, set: SetId<T>, mut tick: impl FnMut(&mut T, &mut Context<'_, T>)) {
        self.drive(set, |set, stage, mark| {
            let input = set.input;
            set.turn_here(stage, mark, |call, objects, out| {
                tick_runs(
                    call,
                    objects,
                    out,
                    &mut tick,
                    input,
                    |object, tick, cx| tick(object, cx),
                    |objects, tick, cx| cx.each(objects, tick),
                );
            });
        });
    }

    /// As [`run_set`](Self::run_set), and on all threads if the set's [`ticking`](Settings::ticking) is
    /// [`Parallel`](crate::Place::Parallel), as under [`Settings::all_cores`].
    pub fn run_set_parallel<T: Send + 'static>(
        &mut self,
        set: SetId<T>,
        tick: impl Fn(&mut T, &mut Context<'_, T>) + Sync,
    ) {
        self.drive(set, |set, stage, mark| {
            let input = set.input;
            set.turn_anywhere(stage, mark, |call, objects, out| {
                tick_runs(
                    call,
                    objects,
                    out,
                    &mut (),
                    input,
                    |object, (), cx| tick(object, cx),
                    |objects, (), cx| cx.each(objects, &tick),
                );
            });
        });
    }

    fn drive<T: 'static>(&mut self, id: SetId<T>, turn: impl FnOnce(&mut TickSet<T>, &Stage<'_>, &mut u64)) {
        let (name, kind) = (self[id].state.name.as_str(), self.sets.kind(id.index));
        assert!(kind == Some(Kind::Driven), "tick set `{name}` ticks in `run`; add it with add_driven_set to drive it");
        if self.frame.driven_left == 0 || !std::mem::take(&mut self[id].state.awaits_call) {
            return;
        }
        self.frame.driven_left -= 1;
        let mut mark = self.stopwatch.now();
        self.refresh_touched(&mut mark);
        let stage = Stage { jobs: &self.jobs, boards: &self.boards, stopwatch: &self.stopwatch };
        let set = self.sets.get_mut(id.index).and_then(|set| set.as_any_mut().downcast_mut::<TickSet<T>>());
        self.frame.unsettled.extend(with_share(self.sharing.pool(), set.expect(UNKNOWN_SET), |set| {
            turn(set, &stage, &mut mark);
            set.is_unsettled()
        }));
        self.settle(&mut mark);
        self.pause_frame();
        self.frame.panic.resume();
    }
}
