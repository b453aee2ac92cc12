//! A second rate for a set's objects: a cheap update for all of them in every frame, beside the budgeted tick.

use std::ops::Range;

use hemiola_jobs::Jobs;

use super::{Ticks, UNKNOWN_SET};
use crate::handle::SetId;
use crate::schedule::roster::REMOVED;
use crate::set::TickSet;
use crate::set::publishing::Whom;

impl<W: ?Sized> Ticks<W> {
    /// Calls `update` for every awake object of a set, in no fixed order, with this frame's seconds at the set's speed, never rounded to fixed steps; not at all
    /// while that stands still. It suits moving every unit in every frame, while they think in their ticks.
    ///
    /// It is not charged to the budget. Views are published at once. In a set of over 4,096 objects, the ranking learns
    /// a new position within 32 calls, or when the object ticks: teleport with [`get_mut`](TickSet::get_mut). One that
    /// comes [`always_within`](crate::Priority::always_within) a viewer ticks in the same frame.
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
        let (set, mut mark) = (set.expect(UNKNOWN_SET), self.budgets.common.stopwatch.now());
        let (awake, passed) = (set.state.schedule.awake(), set.state.schedule.clock().passed);
        if passed == 0 {
            return;
        }
        let (dt, read) = ((passed as f64 * 1e-9) as f32, set.state.schedule.next_to_read());
        let (_zone, _memory) = (hemiola_trace::zone!("ticks: update all"), set.state.schedule.memory());
        let mut update = |set: &mut TickSet<T>, rows: Range<usize>| {
            let (schedule, jobs) = (&set.state.schedule, &self.budgets.common.jobs);
            if schedule.removed() == 0 {
                return update(&mut set.objects[rows], dt, jobs);
            }
            let mut start = rows.start;
            for run in schedule.rows()[rows].split(|row| row.flags & REMOVED != 0) {
                update(&mut set.objects[start..][..run.len()], dt, jobs);
                start += run.len() + 1;
            }
        };
        self.frame.panic.catch(|| {
            // The inputs are read while their objects are still in the cache.
            update(set, read.clone());
            set.state.schedule.read_inputs(read.clone(), |row| (set.input)(&set.objects[row]));
            [0..read.start, read.end..awake].into_iter().for_each(|rows| update(set, rows));
            set.state.schedule.mark_near(|row| (set.input)(&set.objects[row]));
        });
        set.publish(self.boards.get_mut(id.index.into()), Whom::Awake);
        set.state.schedule.add_update_time(self.budgets.common.stopwatch.lap(&mut mark));
        set.state.pass_panic(&mut self.frame.panic);
        self.frame.panic.resume();
    }
}
