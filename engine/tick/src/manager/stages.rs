//! Giving the sets of one stage their turns, here and on workers.

use super::Ticks;
use crate::cost::Cost;
use crate::frame_budget::Pool;
use crate::set::erased::{AnySet, SharedSet};
use crate::stage::Stage;

pub(super) enum World<'a, W: ?Sized> {
    Exclusive(&'a mut W),
    /// Only for stages with no local sets.
    Shared(&'a W),
}

pub(super) type Lend<W> = fn(&mut [Box<dyn SharedSet<W>>], &W, &Stage<'_>, &mut dyn FnMut());

/// Ticks `sets` on workers while `here` runs.
pub(super) fn lend<W: ?Sized + Sync>(
    sets: &mut [Box<dyn SharedSet<W>>],
    world: &W,
    stage: &Stage<'_>,
    here: &mut dyn FnMut(),
) {
    let turn = |set: &mut Box<dyn SharedSet<W>>| _ = set.take_turn(world, stage, &mut stage.stopwatch.now());
    stage.jobs.join(here, || stage.jobs.for_each(sets, turn));
}

impl<W: ?Sized> Ticks<W> {
    pub(super) fn run_stage(
        &mut self,
        stage: usize,
        world: &mut World<'_, W>,
        work: &mut dyn FnMut(&W),
        mark: &mut u64,
    ) {
        let (plan, frame, pool) = (&mut self.stages[stage], &mut self.frame, self.sharing.pool());
        let stage = Stage { jobs: &self.jobs, boards: &self.boards, stopwatch: &self.stopwatch };
        let world: &W = match world {
            World::Shared(world) => world,
            World::Exclusive(world) => {
                for set in &mut self.sets.local[plan.local.clone()] {
                    frame.unsettled.extend(with_share(pool, &mut **set, |set| set.take_turn(world, &stage, mark)));
                }
                world
            }
        };
        // Many small sets can be worth sharing out whole, although none is worth a loop of its own.
        let spreads = plan.spread > 1 && stage.threads() > 1 && Cost::is_worth_sharing(plan.spread_time);
        let has_async = plan.here + plan.spread < plan.shared.len();
        let (here, rest) = self.sets.shared[plan.shared.clone()].split_at_mut(plan.here);
        let (kept, lent) = rest.split_at_mut(if spreads { 0 } else { plan.spread });
        let mut turns = |sets: &mut [Box<dyn SharedSet<W>>], mark: &mut u64| {
            for set in sets {
                frame.unsettled.extend(with_share(pool, &mut **set, |set| set.take_turn(world, &stage, mark)));
            }
        };
        let mut on_this_thread = |mark: &mut u64| {
            turns(here, mark);
            let start = *mark;
            turns(kept, mark);
            plan.spread_time = mark.saturating_sub(start);
        };
        let Some(lend) = self.lend.filter(|_| !lent.is_empty()) else { return on_this_thread(mark) };

        lent.iter_mut().for_each(|set| _ = set.state_mut().take_share(pool));
        lend(lent, world, &stage, &mut || {
            on_this_thread(mark);
            if has_async {
                frame.panic.catch(|| work(world));
            }
        });
        for (position, set) in lent.iter().enumerate() {
            set.state().return_share(pool);
            plan.spread_time += if spreads && position < plan.spread { set.state().tally.work } else { 0 };
            frame.unsettled.extend(set.is_unsettled().then(|| set.state().index));
        }
        *mark = self.stopwatch.now();
    }
}

/// Runs a set's turn, with its share of the frame budget if it has one. Returns the set's number if the turn does.
#[inline]
pub(super) fn with_share<S: AnySet + ?Sized>(
    pool: Option<&Pool>,
    set: &mut S,
    turn: impl FnOnce(&mut S) -> bool,
) -> Option<u16> {
    let shares = pool.is_some() && set.state_mut().take_share(pool);
    let unsettled = turn(set);
    if shares {
        set.state().return_share(pool);
    }
    unsettled.then(|| set.state().index)
}
