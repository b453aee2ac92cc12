//! Sharing a chunk among threads, with the results in the order that one thread would give.

use hemiola_jobs::Jobs;

use super::{Chunk, Results};
use crate::context::Outbox;
use crate::rank::Change;
use crate::roster::Run;

const MAX_PIECES: usize = 64;

/// The results of one piece of a parallel loop, on cache lines of their own.
#[repr(align(128))]
pub(crate) struct Lane<T> {
    out: Outbox<T>,
    journal: Vec<Change>,
    dropped: u64,
}

/// A piece's runs, and its rows. Its first and last run may reach beyond them.
#[derive(Clone, Copy, Default)]
struct Cut<'a> {
    runs: &'a [Run],
    first_row: usize,
    end_row: usize,
}

/// [`Chunk::tick`], bound to a set's type.
pub(crate) type TickPiece<'a, T> = dyn Fn(&Chunk<'_>, (&mut [T], usize), Results<'_, T>) -> u64 + Sync + 'a;

impl<'a> Chunk<'a> {
    /// As [`tick`](Self::tick) on the whole set, in parallel loops where they pay.
    pub fn tick_parallel<T: Send + 'static>(
        &self,
        (objects, lanes): (&mut [T], &mut Vec<Lane<T>>),
        Results { out, mut journal }: Results<'_, T>,
        jobs: &Jobs,
        tick: &TickPiece<'_, T>,
    ) -> u64 {
        self.each_loop(jobs.workers() + 1, &mut |cuts| {
            if let [whole] = cuts {
                let results = Results { out, journal: journal.as_deref_mut() };
                return tick(&Chunk { runs: whole.runs, ..*self }, (objects, 0), results);
            }
            while lanes.len() < cuts.len() {
                lanes.push(Lane { out: Outbox::default(), journal: Vec::new(), dropped: 0 });
            }
            let (mut rest, mut pieces) = (&mut *objects, [const { None }; MAX_PIECES]);
            for ((piece, cut), lane) in pieces.iter_mut().zip(cuts).zip(lanes.iter_mut()) {
                *piece = rest.split_off_mut(..cut.end_row - cut.first_row).map(|own| (cut, own, lane));
            }
            let journalled = journal.is_some();
            jobs.for_each(&mut pieces[..cuts.len()], |piece| {
                let Some((cut, objects, lane)) = piece else { return };
                let results = Results { out: &mut lane.out, journal: journalled.then_some(&mut lane.journal) };
                lane.dropped =
                    tick(&Chunk { runs: cut.runs, upcoming: &[], ..*self }, (objects, cut.first_row), results);
            });
            let mut dropped = 0;
            for lane in &mut lanes[..cuts.len()] {
                dropped = dropped.max(lane.dropped);
                out.mail.append(&mut lane.out.mail);
                out.spawned.append(&mut lane.out.spawned);
                if let Some(journal) = &mut journal {
                    journal.append(&mut lane.journal);
                }
            }
            dropped
        })
    }

    /// Calls `run` with the pieces of each loop, and returns its highest result.
    fn each_loop(&self, threads: usize, run: &mut dyn FnMut(&[Cut<'a>]) -> u64) -> u64 {
        // Only ascending rows can be cut into separate slices.
        let results = self.runs.chunk_by(|a, b| a.start < b.start).map(|runs| {
            let ticks = runs.iter().map(|run| run.len as usize).sum();
            match self.cost.pieces(ticks, threads).min(MAX_PIECES) {
                0 | 1 => run(&[Cut { runs, ..Cut::default() }]),
                count => run(&cut(runs, ticks, count)[..count]),
            }
        });
        results.max().unwrap_or(0)
    }
}

/// Cuts ascending runs of `ticks` rows in all into `count` equal pieces.
fn cut(runs: &[Run], ticks: usize, count: usize) -> [Cut<'_>; MAX_PIECES] {
    let mut cuts = [Cut::default(); MAX_PIECES];
    let (mut first_row, mut run, mut ticks_before_run) = (0, 0, 0);
    for (number, cut) in cuts[..count].iter_mut().enumerate() {
        let (first_run, goal) = (run, ticks * (number + 1) / count);
        while ticks_before_run + (runs[run].len as usize) < goal {
            ticks_before_run += runs[run].len as usize;
            run += 1;
        }
        let end_row = runs[run].start as usize + goal - ticks_before_run;
        *cut = Cut { runs: &runs[first_run..=run], first_row, end_row };
        first_row = end_row;
        if end_row == runs[run].rows().end {
            ticks_before_run += runs[run].len as usize;
            run += 1;
        }
    }
    cuts
}
