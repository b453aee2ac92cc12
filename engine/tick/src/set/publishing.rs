//! Reading objects' views and priority inputs again.

use std::any::Any;
use std::ops::Range;
use std::sync::PoisonError;

use hemiola_jobs::{Jobs, prefetch};

use super::TickSet;
use crate::batch::Ticked;
use crate::rank::Change;
use crate::schedule::roster::REMOVED;
use crate::settings::Place;
use crate::state::SetState;
use crate::views::{Board, MAX_PUBLISHERS, Publish, Views};

/// How many runs ahead a view is prefetched.
const AHEAD: usize = 8;
/// The fewest ticks whose views are worth a parallel loop. It copies each view twice, so for views that lie in a row it
/// also takes this many threads to gain.
pub(crate) const WORTH_SHARING: usize = 4096;
const THREADS_FOR_A_ROW: usize = 4;

/// Writes some objects' views to a board.
pub(crate) type Publisher<T> = fn(&mut TickSet<T>, &mut dyn Board, Whom<'_>);

#[derive(Clone, Copy)]
pub(crate) enum Whom<'a> {
    /// With the threads that may share the work.
    Ticked(Option<&'a Jobs>),
    Dirty,
    Awake,
}

pub(crate) fn publish<T: Publish + 'static>(set: &mut TickSet<T>, board: &mut dyn Board, whom: Whom<'_>) {
    let board: &mut dyn Any = board;
    let views: &mut Views<T> = board.downcast_mut().expect("a set's board holds its type's views");
    set.state.vacated.iter_mut().flat_map(|slots| slots.drain(..)).for_each(|slot| views.withdraw(slot));
    let stale = views.withdraw_if_stale();
    if let (Whom::Ticked(Some(jobs)), false) = (whom, stale)
        && is_worth_sharing(&set.state, jobs)
    {
        return publish_in_parallel(set, views, jobs);
    }
    let TickSet { objects, state: SetState { schedule, out, replies, .. }, .. } = set;
    let (rows, panic) = (schedule.roster.rows(), &mut replies.panic);
    let range = match whom {
        _ if stale => 0..rows.len(),
        Whom::Awake => 0..schedule.roster.awake(),
        Whom::Dirty if schedule.dirty.is_all() => 0..rows.len(),
        Whom::Dirty => {
            return panic
                .for_each(schedule.dirty.rows(&schedule.roster), |row| views.put(rows[row].key(), &objects[row]));
        }
        Whom::Ticked(_) => {
            for (position, run) in out.log.iter().enumerate() {
                if let Some(soon) = out.log.get(position + AHEAD) {
                    prefetch(&objects[soon.start as usize]);
                    prefetch(&rows[soon.start as usize]);
                    views.prefetch(soon.slot);
                }
                panic.for_each(run.rows(), |row| views.put(rows[row].key(), &objects[row]));
            }
            return;
        }
    };
    panic.for_each(rows[range].iter().zip(&*objects), |(row, object)| {
        if row.flags & REMOVED == 0 {
            views.put(row.key(), object);
        }
    });
    views.forget_changes_if_empty();
}

fn is_worth_sharing(SetState { settings, tally, out, .. }: &SetState, jobs: &Jobs) -> bool {
    let threads = if out.log.len() >= WORTH_SHARING { 2 } else { THREADS_FOR_A_ROW };
    settings.ticking == Place::Parallel && tally.ticked >= WORTH_SHARING && jobs.workers() + 1 >= threads
}

fn publish_in_parallel<T: Publish>(set: &mut TickSet<T>, views: &mut Views<T>, jobs: &Jobs) {
    let TickSet { objects, state: SetState { schedule, out, replies, .. }, lanes, spread, .. } = set;
    let (rows, log, slots) = (schedule.roster.rows(), &out.log[..], views.as_slice().len());
    let Some(spread) = spread else {
        let ticked = log.iter().flat_map(Ticked::rows);
        return replies.panic.for_each(ticked, |row| views.put(rows[row].key(), &objects[row]));
    };
    let pieces = (jobs.workers() + 1).min(MAX_PUBLISHERS);
    let (lanes, rows_per_piece) = (lanes.first(pieces), objects.len().div_ceil(pieces));
    let slots_of =
        |run: &Ticked| std::iter::once(run.slot).chain(rows[run.rows()][1..].iter().map(|row| row.key().slot));
    views.put_in_parallel((jobs, pieces), log.iter().flat_map(slots_of), |bins, slots_per_piece| {
        spread(jobs, (objects, rows_per_piece), lanes, &|piece, objects, lane| {
            let first = piece * rows_per_piece;
            let own = |run: &Ticked| run.rows().start.max(first)..run.rows().end.min(first + objects.len());
            let mut bins: arrayvec::ArrayVec<_, MAX_PUBLISHERS> = bins[piece * pieces..][..pieces]
                .iter()
                .map(|bin| bin.lock().unwrap_or_else(PoisonError::into_inner))
                .collect();
            lane.out.requests.panic.for_each(log.iter().flat_map(own), |row| {
                let key = rows[row].key();
                // An object has no view yet if its first `publish` panicked.
                if (key.slot as usize) < slots {
                    bins[key.slot as usize / slots_per_piece].push((key, objects[row - first].publish()));
                }
            });
        });
    });
    lanes.iter_mut().for_each(|lane| replies.panic.take_from(&mut lane.out.requests.panic));
}

impl<T> TickSet<T> {
    pub(crate) fn publish(&mut self, board: Option<&mut dyn Board>, whom: Whom<'_>) {
        if let Some((publish, board)) = self.publisher.zip(board) {
            publish(self, board, whom);
        }
    }

    /// Reads the views and priority inputs of the objects that changed outside their ticks.
    pub(super) fn refresh(&mut self, board: Option<&mut dyn Board>) {
        self.publish(board, Whom::Dirty);
        if self.state.schedule.dirty.is_all() {
            self.read_inputs(0..self.objects.len());
        } else if self.state.ranking.is_active() {
            let Self { objects, input, state: SetState { schedule, out, replies, .. }, .. } = self;
            replies.panic.for_each(schedule.dirty.rows(&schedule.roster), |row| {
                out.journal.extend(input(&objects[row]).map(|input| Change::input(row, input)));
            });
        }
        self.state.schedule.dirty.clear(&mut self.state.schedule.roster);
    }

    pub(crate) fn read_inputs(&mut self, rows: Range<usize>) {
        let Self { objects, input, state: SetState { ranking, out, replies, .. }, .. } = self;
        if ranking.is_active() {
            replies.panic.for_each(rows.clone().zip(&objects[rows]), |(row, object)| {
                if let Some(input) = input(object) {
                    out.journal.push(Change::input(row, input));
                }
            });
        }
    }

    /// Starts ranking afresh, which reads every object once.
    pub(crate) fn start_ranking(&mut self) {
        let Self { objects, input, state: SetState { ranking, settings, schedule, out, replies, .. }, .. } = self;
        let mut input = |row: usize| replies.panic.catch(|| input(&objects[row])).flatten();
        ranking.activate((settings, schedule), &mut out.journal, &mut input);
    }
}
