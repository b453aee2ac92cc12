//! Sets that tick when the game calls them, with a closure that may borrow anything.

use super::sets::Kind;
use super::{Ticks, UNKNOWN_SET};
use crate::context::Context;
use crate::error::Error;
use crate::handle::SetId;
use crate::priority::PriorityInput;
use crate::schedule::batch::kernel::tick_runs;
use crate::set::TickSet;
use crate::set::erased::AnySet;
use crate::settings::Settings;
use crate::views::Boards;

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
        self.drive(set, |objects, boards, mark| {
            let (set, input) = (set.index, objects.input);
            objects.turn_here(mark, |call, (objects, outbox), out| {
                tick_runs(
                    call,
                    objects,
                    out,
                    |step| Context { step, set, boards, outbox },
                    input,
                    |objects, cx| cx.each(objects, &mut tick),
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
        self.drive(set, |objects, boards, mark| {
            let (set, input) = (set.index, objects.input);
            objects.turn_anywhere(mark, |call, (objects, outbox), out| {
                tick_runs(
                    call,
                    objects,
                    out,
                    |step| Context { step, set, boards, outbox },
                    input,
                    |objects, cx| cx.each(objects, &tick),
                );
            });
        });
    }

    fn drive<T: 'static>(&mut self, id: SetId<T>, turn: impl FnOnce(&mut TickSet<T>, &Boards, &mut u64)) {
        let (name, kind) = (self[id].state.name(), self.sets.kind(id.index));
        assert!(kind == Some(Kind::Driven), "tick set `{name}` ticks in `run`; add it with add_driven_set to drive it");
        if self.frame.driven_left == 0 || !self[id].state.schedule.awaits_turn() {
            return;
        }
        self.frame.driven_left -= 1;
        let mut mark = self.budgets.common.stopwatch.now();
        self.refresh_touched(&mut mark);
        let set = self.sets.get_mut(id.index).and_then(|set| set.as_any_mut().downcast_mut::<TickSet<T>>());
        let set = set.expect(UNKNOWN_SET);
        turn(set, &self.boards, &mut mark);
        self.frame.unsettled.extend(set.is_unsettled().then_some(id.index));
        self.settle(&mut mark);
        self.pause_frame();
        self.frame.panic.resume();
    }
}
