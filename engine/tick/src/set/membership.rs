//! Objects joining and leaving, also through a [`Remote`](crate::Remote).

use std::collections::{BTreeMap, VecDeque};

use super::TickSet;
use super::remote::Request;
use crate::handle::Key;
use crate::priority::{PriorityInput, shift};
use crate::schedule::tape::Chore;
use crate::stats::Overhead;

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

    pub fn shift_origin(&mut self, offset: [f32; 3]) {
        for (position, _) in self.early_inputs.values_mut() {
            *position = shift(*position, offset);
        }
    }

    #[cfg(feature = "serde")]
    pub fn map<U>(self, change: impl Fn(T) -> U) -> Backlog<U> {
        let requests = self.requests.into_iter().map(|request| match request {
            Request::Insert(key, object) => Request::Insert(key, change(object)),
            Request::Remove(key) => Request::Remove(key),
        });
        let joins = self.joins.into_iter().map(|(key, object)| (key, change(object))).collect();
        Backlog { requests: requests.collect(), joins, early_inputs: self.early_inputs }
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
        let (input, ranks) = (self.input, self.state.schedule.has_mirror());
        let input = if ranks { self.state.replies.panic.catch(|| input(&object)).flatten() } else { None };
        self.state.schedule.join(&mut self.objects, key, object, input);
    }

    #[inline]
    pub(super) fn remove_row(&mut self, row: usize) -> T {
        let key = self.state.schedule.rows()[row].key();
        self.inbox.with_slots(|slots| slots.free(key));
        self.state.vacate(key.slot);
        self.state.schedule.leave(&mut self.objects, row)
    }

    /// Does what remotes have asked for. Under a budget of time, removed objects are only marked at first, and as many are
    /// dropped as fit in a quarter of it; but no fewer than joined, so that they cannot pile up.
    #[inline(never)]
    pub(super) fn admit(&mut self) {
        let (_memory, mut mark) = (self.state.schedule.memory(), self.state.schedule.common().stopwatch.now());
        let (ration, mut dropped) = (self.state.schedule.ration(Chore::Dropping), 0);
        let joined = self.answer_requests(self.settings().max_joins, ration.is_some());
        while ration.as_ref().is_none_or(|ration| ration.allows(dropped) || dropped < joined)
            && let Some(row) = self.state.schedule.pop_removed()
        {
            self.drop_row(row);
            dropped += 1;
        }
        self.state.schedule.record_chore(Chore::Dropping, ration.map(|_| dropped));
        let time = self.state.schedule.common().stopwatch.lap(&mut mark);
        self.state.schedule.charge_nanos(Overhead::Membership, time);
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
                Request::Remove(key) => match self.state.schedule.find(key) {
                    Some(row) if marks_only => {
                        self.state.schedule.mark_removed(row);
                        self.state.vacate(key.slot);
                    }
                    Some(row) => self.drop_row(row),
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
            if let Some(row) = self.state.schedule.find(key) {
                self.state.schedule.place(row, PriorityInput { position, importance });
            }
        }
    }

    fn drop_row(&mut self, row: usize) {
        let object = self.remove_row(row);
        self.state.drop_object(object);
    }
}
