//! Objects joining, leaving, sleeping and waking. The awake rows come first, so each of these is a swap or two.

use std::collections::{BTreeMap, VecDeque};

use super::TickSet;
use super::remote::Request;
use crate::column::reserve_tight;
use crate::context::Playback;
use crate::handle::Key;
use crate::priority::PriorityInput;
use crate::rank::Change;
use crate::stopwatch::Stopwatch;

/// Removed objects that are dropped, and sleepers that are woken, between two looks at the clock.
const DROPS_PER_LOOK: usize = 4;
const WAKES_PER_LOOK: u32 = 64;

/// What remotes have asked for and the set has yet to do.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Backlog<T> {
    pub requests: Vec<Request<T>>,
    /// Objects that `max_joins` has held back.
    joins: VecDeque<(Key, T)>,
    /// The positions and importances that were fed for objects which may be on their way.
    early_inputs: BTreeMap<Key, ([f32; 3], f32)>,
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self { requests: Vec::new(), joins: VecDeque::new(), early_inputs: BTreeMap::new() }
    }
}

impl<T> Backlog<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.joins.is_empty()
    }

    pub fn keep_input(&mut self, key: Key, input: PriorityInput) {
        self.early_inputs.insert(key, (input.position, input.importance));
    }

    pub fn copy_from(&mut self, source: &Self)
    where
        T: Clone,
    {
        self.requests.clone_from(&source.requests);
        self.joins.clone_from(&source.joins);
        self.early_inputs.clone_from(&source.early_inputs);
    }

    /// The objects that have a slot and no row yet.
    #[cfg(feature = "serde")]
    pub fn joining(&self) -> impl Iterator<Item = Key> {
        let inserts = self.requests.iter().filter_map(|request| match request {
            Request::Insert(key, _) => Some(*key),
            Request::Remove(_) => None,
        });
        self.joins.iter().map(|(key, _)| *key).chain(inserts)
    }
}

impl<T> TickSet<T> {
    #[inline]
    pub(super) fn insert_as(&mut self, key: Key, object: T) {
        let (input, ranks) = (self.input, self.state.ranking.is_active());
        let input = if ranks { self.state.replies.panic.catch(|| input(&object)).flatten() } else { None };
        reserve_tight(&mut self.objects, 1);
        self.objects.push(object);
        if self.state.has_short_cut() { self.state.push_awake(key, input) } else { self.join_past_sleepers(key, input) }
    }

    #[inline(never)]
    fn join_past_sleepers(&mut self, key: Key, input: Option<PriorityInput>) {
        self.state.push(key, input);
        self.wake_row(self.objects.len() - 1);
    }

    #[inline]
    pub(super) fn remove_row(&mut self, row: usize, key: Key) -> T {
        self.inbox.with_slots(|slots| slots.free(key));
        let row = if self.state.has_short_cut() {
            self.state.swap_remove(row, key);
            row
        } else {
            self.leave_past_sleepers(row, key)
        };
        self.objects.swap_remove(row)
    }

    /// Returns where the object is afterwards.
    #[inline(never)]
    fn leave_past_sleepers(&mut self, row: usize, key: Key) -> usize {
        let row = self.sleep_row(row);
        self.swap(row, self.objects.len() - 1);
        self.state.pop(key);
        self.objects.len() - 1
    }

    #[inline]
    fn swap(&mut self, a: usize, b: usize) {
        if a != b {
            self.objects.swap(a, b);
            self.state.swap(a, b);
        }
    }

    #[inline]
    pub(super) fn wake_row(&mut self, row: usize) {
        let awake = self.state.schedule.roster.awake();
        if row >= awake {
            self.swap(row, awake);
            self.state.wake_first_sleeper();
        }
    }

    /// Returns where the row is afterwards.
    #[inline]
    pub(super) fn sleep_row(&mut self, row: usize) -> usize {
        let awake = self.state.schedule.roster.awake();
        if row >= awake {
            return row;
        }
        self.swap(row, awake - 1);
        self.state.sleep_last_awake();
        awake - 1
    }

    /// Wakes the timed sleepers whose time has come by `now`, and queues them for an early tick. Under a budget of time,
    /// those that do not fit in an eighth of it sleep on until the next frame.
    pub(super) fn wake_due(&mut self, now: u64, stopwatch: &Stopwatch) {
        let (replayed, mut woken) = (self.state.playback == Playback::Replaying, 0);
        let deadline = self.state.expected_budget().filter(|_| !replayed).map(|budget| stopwatch.now() + budget / 8);
        let most = self.state.record.woken.filter(|_| replayed).unwrap_or(u32::MAX);
        let in_time = |woken: u32| {
            woken % WAKES_PER_LOOK != WAKES_PER_LOOK - 1 || deadline.is_none_or(|end| stopwatch.now() < end)
        };
        while woken < most
            && in_time(woken)
            && let Some(key) = self.state.schedule.alarms.pop_due(now)
        {
            woken += 1;
            let first_sleeper = self.state.schedule.roster.awake();
            if let Some(row) = self.state.schedule.roster.find(key).filter(|&row| row >= first_sleeper) {
                self.wake_row(row);
                self.state.schedule.tasks.push(&mut self.state.schedule.roster, first_sleeper);
            }
        }
        self.state.record.woken = Some(woken);
    }

    /// Does what remotes have asked for. Under a budget of time, removed objects are only marked at first, and as many are
    /// dropped as fit in a quarter of it; but no fewer than joined, so that they cannot pile up.
    pub(super) fn admit(&mut self, stopwatch: &Stopwatch) {
        let (replayed, budget) = (self.state.playback == Playback::Replaying, self.state.expected_budget());
        let spreads = if replayed { self.state.record.dropped.is_some() } else { budget.is_some() };
        let deadline = stopwatch.now() + budget.unwrap_or(0) / 4;
        let joined = self.answer_requests(self.state.settings.max_joins, spreads);
        let most = self.state.record.dropped.map_or(usize::MAX, |count| count as usize);
        let dropped = self.drop_removed(|dropped| match (spreads, replayed) {
            (false, _) => true,
            (true, true) => dropped < most,
            (true, false) => dropped <= joined || dropped % DROPS_PER_LOOK != 0 || stopwatch.now() < deadline,
        });
        self.state.record.dropped = spreads.then_some(dropped as u32);
    }

    /// Returns how many objects joined.
    pub(super) fn answer_requests(&mut self, max_joins: usize, marks_only: bool) -> usize {
        let mut backlog = std::mem::take(&mut self.backlog);
        self.inbox.collect(&mut backlog.requests, |_| ());
        let (mut joined, mut unknown) = (backlog.joins.len().min(max_joins), Vec::new());
        backlog.joins.drain(..joined).for_each(|(key, object)| self.insert_as(key, object));
        for request in backlog.requests.drain(..) {
            match request {
                Request::Insert(key, object) if joined == max_joins => backlog.joins.push_back((key, object)),
                Request::Insert(key, object) => {
                    joined += 1;
                    self.insert_as(key, object);
                }
                Request::Remove(key) => match self.state.schedule.roster.find(key) {
                    Some(row) if marks_only => self.state.mark_removed(row),
                    Some(row) => self.drop_row(row, key),
                    None if backlog.joins.is_empty() => {}
                    None => unknown.push(key),
                },
            }
        }
        self.cancel_joins(&mut backlog.joins, unknown);
        self.apply_early_inputs(&mut backlog);
        self.backlog = backlog;
        joined
    }

    fn cancel_joins(&mut self, joins: &mut VecDeque<(Key, T)>, mut removed: Vec<Key>) {
        removed.sort_unstable();
        for _ in 0..if removed.is_empty() { 0 } else { joins.len() } {
            match joins.pop_front() {
                Some((key, object)) if removed.binary_search(&key).is_ok() => {
                    self.inbox.with_slots(|slots| slots.free(key));
                    self.state.drop_object(object);
                }
                join => joins.extend(join),
            }
        }
    }

    fn apply_early_inputs(&mut self, backlog: &mut Backlog<T>) {
        let mut inputs = std::mem::take(&mut backlog.early_inputs);
        if !inputs.is_empty() {
            backlog.early_inputs.extend(backlog.joins.iter().filter_map(|(key, _)| inputs.remove_entry(key)));
        }
        for (key, (position, importance)) in inputs {
            if let Some(row) = self.state.schedule.roster.find(key) {
                self.state.journal(Change::input(row, PriorityInput { position, importance }));
            }
        }
    }

    /// Drops objects that count as removed while `go_on` says so for the number so far, and returns that number.
    pub(super) fn drop_removed(&mut self, go_on: impl Fn(usize) -> bool) -> usize {
        let mut dropped = 0;
        while let Some(key) = self.state.schedule.removed.pop_if(|_| go_on(dropped)) {
            self.state.schedule.roster.locate(key).into_iter().for_each(|row| self.drop_row(row, key));
            dropped += 1;
        }
        dropped
    }

    fn drop_row(&mut self, row: usize, key: Key) {
        let object = self.remove_row(row, key);
        self.state.drop_object(object);
    }
}
