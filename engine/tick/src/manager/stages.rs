//! Giving the sets of one stage their turns, here and on workers.

use super::Ticks;
use crate::budget::Common;
use crate::column::prefetch_whole;
use crate::schedule::timing::Timing;
use crate::set::erased::{AnySet, SharedSet};
use crate::views::Boards;

pub(super) enum World<'a, W: ?Sized> {
    Exclusive(&'a mut W),
    /// Only for stages with no local sets.
    Shared(&'a W),
}

pub(super) type Lend<W> = fn(&mut [Box<dyn SharedSet<W>>], &W, (&Common, &Boards), &mut dyn FnMut());

/// Ticks `sets` on workers while `here` runs.
pub(super) fn lend<W: ?Sized + Sync>(
    sets: &mut [Box<dyn SharedSet<W>>],
    world: &W,
    (common, boards): (&Common, &Boards),
    here: &mut dyn FnMut(),
) {
    let turn = |set: &mut Box<dyn SharedSet<W>>| _ = set.take_turn(world, boards, &mut common.stopwatch.now());
    common.jobs.join(here, || common.jobs.for_each(sets, turn));
}

/// Gives each set its `turn` while the next two are fetched, and lists those that leave something for the end of the stage.
fn take_turns<S: AnySet + ?Sized>(sets: &mut [Box<S>], unsettled: &mut Vec<u16>, mut turn: impl FnMut(&mut S) -> bool) {
    for place in 0..sets.len() {
        sets.get(place + 2).inspect(|set| prefetch_whole(&***set));
        sets.get(place + 1).inspect(|set| set.prefetch_turn());
        if turn(&mut sets[place]) {
            unsettled.push(sets[place].state().number);
        }
    }
}

impl<W: ?Sized> Ticks<W> {
    pub(super) fn run_stage(
        &mut self,
        stage: usize,
        world: &mut World<'_, W>,
        work: &mut dyn FnMut(&W),
        mark: &mut u64,
    ) {
        let (plan, frame) = (&mut self.stages[stage], &mut self.frame);
        let (common, boards) = (&*self.budgets.common, &self.boards);
        let world: &W = match world {
            World::Shared(world) => world,
            World::Exclusive(world) => {
                let sets = &mut self.sets.local[plan.local.clone()];
                take_turns(sets, &mut frame.unsettled, |set| set.take_turn(world, boards, mark));
                world
            }
        };
        // Many small sets can be worth sharing out whole, although none is worth a loop of its own.
        let spreads = plan.spread > 1 && common.jobs.workers() > 0 && Timing::is_worth_sharing(plan.spread_time);
        let has_async = plan.here + plan.spread < plan.shared.len();
        let (here, rest) = self.sets.shared[plan.shared.clone()].split_at_mut(plan.here);
        let (kept, lent) = rest.split_at_mut(if spreads { 0 } else { plan.spread });
        let mut turns = |sets: &mut [Box<dyn SharedSet<W>>], mark: &mut u64| {
            take_turns(sets, &mut frame.unsettled, |set| set.take_turn(world, boards, mark));
        };
        let mut on_this_thread = |mark: &mut u64| {
            turns(here, mark);
            let start = *mark;
            turns(kept, mark);
            plan.spread_time = mark.saturating_sub(start);
        };
        let Some(lend) = self.lend.filter(|_| !lent.is_empty()) else { return on_this_thread(mark) };

        lend(lent, world, (common, boards), &mut || {
            on_this_thread(mark);
            if has_async {
                frame.panic.catch(|| work(world));
            }
        });
        for (position, set) in lent.iter().enumerate() {
            plan.spread_time += if spreads && position < plan.spread { set.state().schedule.tally().work } else { 0 };
            frame.unsettled.extend(set.is_unsettled().then(|| set.state().number));
        }
        *mark = self.budgets.common.stopwatch.now();
    }
}
