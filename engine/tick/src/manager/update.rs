//! A second rate for a set's objects: a cheap update for all of them in every frame, beside the budgeted tick.

use std::ops::Range;

use hemiola_jobs::Jobs;

use super::{Ticks, UNKNOWN_SET};
use crate::handle::SetId;
use crate::schedule::Schedule;
use crate::schedule::roster::REMOVED;
use crate::set::TickSet;
use crate::set::publishing::Whom;

/// An update reads the priority inputs of this many objects again, or of one in `INPUT_ROUND` if that is more.
const LEAST_INPUTS: usize = 4096;
const INPUT_ROUND: usize = 32;

impl<W: ?Sized> Ticks<W> {
    /// Calls `update` for every awake object of a set, in no fixed order, with this frame's seconds at the set's speed, never rounded to fixed steps; not at all
    /// while that stands still. It suits moving every unit in every frame, while they think in their ticks.
    ///
    /// It is not charged to the budget. Views are published at once. In a set of over 4,096 objects, the ranking learns
    /// a new position within 32 calls, or when the object ticks: teleport with [`get_mut`](TickSet::get_mut).
    /// A panic in `update` ends the loop.
    ///
    /// ```
    /// # use {hemiola_tick::*, std::time::Duration};
    /// struct Unit { x: f32, speed: f32 }
    /// impl Tick for Unit {
    ///     fn tick(&mut self, _: &(), _: &mut Context<Self>) { self.speed = 1.0; } // think
    /// }
    /// # let mut ticks = Ticks::new(Jobs::new(0));
    /// let units = ticks.add_set::<Unit>("units", Settings::priority_async(Duration::from_millis(2)))?;
    ///
    /// ticks.begin_frame(Duration::from_millis(16));
    /// ticks.update_all(units, |unit, dt| unit.x += unit.speed * dt); // move, while a worker ranks
    /// ticks.run(&mut ());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn update_all<T: 'static>(&mut self, set: SetId<T>, mut update: impl FnMut(&mut T, f32)) {
        self.update(set, |objects, dt, _| objects.iter_mut().for_each(|object| update(object, dt)));
    }

    /// As [`update_all`](Self::update_all), in a parallel loop.
    pub fn update_all_parallel<T: Send + 'static>(&mut self, set: SetId<T>, update: impl Fn(&mut T, f32) + Sync) {
        self.update(set, |objects, dt, jobs| jobs.for_each(objects, |object| update(object, dt)));
    }

    fn update<T: 'static>(&mut self, id: SetId<T>, mut update: impl FnMut(&mut [T], f32, &Jobs)) {
        let set = self.sets.get_mut(id.index).and_then(|set| set.as_any_mut().downcast_mut::<TickSet<T>>());
        let (set, mut mark) = (set.expect(UNKNOWN_SET), self.stopwatch.now());
        let Schedule { clock, roster, update_cursor, .. } = &mut set.state.schedule;
        let (awake, dt) = (roster.awake(), (clock.passed as f64 * 1e-9) as f32);
        if clock.passed == 0 {
            return;
        }
        let start = if *update_cursor < awake { *update_cursor } else { 0 };
        let end = awake.min(start + awake.div_ceil(INPUT_ROUND).max(LEAST_INPUTS));
        *update_cursor = end;
        let (_zone, _memory) = (hemiola_trace::zone!("ticks: update all"), set.state.memory.enter());
        let mut update = |set: &mut TickSet<T>, rows: Range<usize>| {
            let Schedule { roster, removed, .. } = &set.state.schedule;
            if removed.is_empty() {
                return update(&mut set.objects[rows], dt, &self.jobs);
            }
            let mut start = rows.start;
            for run in roster.rows()[rows].split(|row| row.flags & REMOVED != 0) {
                update(&mut set.objects[start..][..run.len()], dt, &self.jobs);
                start += run.len() + 1;
            }
        };
        self.frame.panic.catch(|| {
            // The inputs are read while their objects are still in the cache.
            update(set, start..end);
            set.read_inputs(start..end);
            [0..start, end..awake].into_iter().for_each(|rows| update(set, rows));
        });
        set.publish(self.boards.get_mut(id.index.into()), Whom::Awake);
        set.state.tally.updating += self.stopwatch.lap(&mut mark);
        self.frame.panic.take_from(&mut set.state.replies.panic);
        self.frame.panic.resume();
    }
}
