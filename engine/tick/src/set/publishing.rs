//! Reading objects' views and priority inputs again.

use std::any::Any;
use std::sync::PoisonError;

use hemiola_jobs::{Jobs, prefetch};

use super::TickSet;
use super::state::SetState;
use crate::schedule::Schedule;
use crate::schedule::batch::Ticked;
use crate::schedule::roster::REMOVED;
use crate::settings::Place;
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
        && is_worth_sharing(&set.state.schedule, jobs)
    {
        return publish_in_parallel(set, views, jobs);
    }
    let TickSet { objects, state: SetState { schedule, replies, .. }, .. } = set;
    let (rows, panic) = (schedule.rows(), &mut replies.panic);
    let range = match whom {
        _ if stale => 0..rows.len(),
        Whom::Awake => 0..schedule.awake(),
        Whom::Dirty => match schedule.touched() {
            Some(touched) => return panic.for_each(touched, |row| views.put(rows[row].key(), &objects[row])),
            None => 0..rows.len(),
        },
        Whom::Ticked(_) => {
            for (position, run) in schedule.log().iter().enumerate() {
                if let Some(soon) = schedule.log().get(position + AHEAD) {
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

fn is_worth_sharing(schedule: &Schedule, jobs: &Jobs) -> bool {
    let threads = if schedule.log().len() >= WORTH_SHARING { 2 } else { THREADS_FOR_A_ROW };
    schedule.settings().ticking == Place::Parallel
        && schedule.tally().ticked >= WORTH_SHARING
        && jobs.workers() + 1 >= threads
}

fn publish_in_parallel<T: Publish>(set: &mut TickSet<T>, views: &mut Views<T>, jobs: &Jobs) {
    let TickSet { objects, state: SetState { schedule, replies, .. }, lanes, spread, .. } = set;
    let (rows, log, slots) = (schedule.rows(), schedule.log(), views.as_slice().len());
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
        self.state.schedule.read_touched(|row| (self.input)(&self.objects[row]));
    }
}
