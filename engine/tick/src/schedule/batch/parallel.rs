//! Sharing a batch among threads, with the results in the order that one thread would give. Each piece has a range of the
//! rows and of the objects to itself, so it books its own ticks and watches the deadline itself.

use std::ops::Range;

use arrayvec::ArrayVec;
use hemiola_jobs::Jobs;

use super::kernel::{Objects, Serial};
use super::work::{Batch, Call, Kernel, Output, Progress};
use crate::schedule::roster::Row;

const MAX_PIECES: usize = 256;

/// The results of one piece of a parallel loop, on cache lines of their own.
#[repr(align(128))]
#[derive(Default)]
pub(crate) struct Lane<X> {
    pub out: Output,
    pub extra: X,
    progress: Progress,
}

/// What the owner has ticks leave, beside their [`Output`].
pub(crate) trait Extra: Default {
    /// Moves all of `later` behind this.
    fn append(&mut self, later: &mut Self);
}

impl Extra for () {
    fn append(&mut self, (): &mut ()) {}
}

#[derive(Default)]
pub(crate) struct Lanes<X> {
    lanes: Vec<Lane<X>>,
    /// The ticks that every lane has room to journal and log.
    room: usize,
}

impl<X: Default> Lanes<X> {
    pub fn first(&mut self, count: usize) -> &mut [Lane<X>] {
        while self.lanes.len() < count {
            self.lanes.push(Lane::default());
            self.room = 0;
        }
        &mut self.lanes[..count]
    }

    /// Grows all lanes together, so that a frame which is cut differently allocates nothing.
    fn make_room(&mut self, ticks: usize, batch: &Batch<'_>) {
        if ticks > self.room {
            self.room = ticks + ticks / 2;
            let logged = if batch.logs && batch.pace.stride < usize::MAX { self.room } else { 0 };
            for lane in &mut self.lanes {
                lane.out.journal.reserve(if batch.journals { self.room } else { 0 });
                lane.out.log.reserve(logged);
            }
        }
    }
}

/// A parallel loop over a set's objects, in pieces of some length with a lane each. It exists only where `T: Send` is
/// known, and lets code that does not know it use threads.
pub(crate) type Spread<T, X> = fn(&Jobs, (&mut [T], usize), &mut [Lane<X>], &PieceBody<'_, T, X>);
/// Takes the piece's number.
pub(crate) type PieceBody<'a, T, X> = dyn Fn(usize, &mut [T], &mut Lane<X>) + Sync + 'a;

pub(crate) fn spread<T: Send, X: Send>(
    jobs: &Jobs,
    (objects, len): (&mut [T], usize),
    lanes: &mut [Lane<X>],
    body: &PieceBody<'_, T, X>,
) {
    let mut pieces: ArrayVec<_, MAX_PIECES> = objects.chunks_mut(len).zip(lanes).enumerate().collect();
    jobs.for_each(&mut pieces, |(number, (objects, lane))| body(*number, objects, lane));
}

/// A kernel whose objects can cross threads.
pub(crate) struct Shared<'a, T, X, F> {
    pub objects: Objects<'a, T, X>,
    pub lanes: &'a mut Lanes<X>,
    pub tick: F,
}

impl<T: Send, X: Extra + Send, F: Fn(&Call<'_>, Objects<'_, T, X>, &mut Output) + Sync> Kernel for Shared<'_, T, X, F> {
    fn tick(&mut self, call: &Call<'_>, out: &mut Output) {
        (self.tick)(call, (self.objects.0, self.objects.1), out);
    }

    fn share(&mut self, batch: &Batch<'_>, count: usize, mut rows: &mut [Row], out: &mut Output) -> Progress {
        let (jobs, len) = (&batch.around.common.jobs, batch.source.len());
        let count = count.min(MAX_PIECES);
        self.lanes.first((16 * (jobs.workers() + 1)).min(MAX_PIECES));
        self.lanes.make_room(len.div_ceil(count), batch);
        let lanes = self.lanes.first(count);
        let entries = |piece: usize| len * piece / count..len * (piece + 1) / count;

        let (mut objects, mut first_row) = (&mut *self.objects.0, 0);
        let mut pieces = ArrayVec::<_, MAX_PIECES>::new();
        for (piece, lane) in lanes.iter_mut().enumerate() {
            let own = ..(batch.source.row(entries(piece).end - 1) + 1).saturating_sub(first_row).min(rows.len());
            pieces.push((piece, first_row, rows.split_off_mut(own), objects.split_off_mut(own), lane));
            first_row += own.end;
        }
        let tick = &self.tick;
        jobs.for_each(&mut pieces, |(piece, first_row, rows, objects, lane)| {
            let (Some(rows), Some(objects)) = (rows, objects) else { return };
            let kernel = &mut Serial { objects: (objects, &mut lane.extra), tick };
            lane.progress = run_piece(batch, entries(*piece), (rows, *first_row), &mut lane.out, kernel);
        });
        drop(pieces);

        let mut all = Progress { work: Some(0), ..Progress::default() };
        for (piece, lane) in lanes.iter_mut().enumerate() {
            merge((&mut all, out), entries(piece).start, (&lane.progress, &mut lane.out));
            self.objects.1.append(&mut lane.extra);
        }
        all
    }
}

fn run_piece(
    batch: &Batch<'_>,
    entries: Range<usize>,
    rows: (&mut [Row], usize),
    out: &mut Output,
    kernel: &mut dyn Kernel,
) -> Progress {
    let mut meter = batch.meter;
    meter.lap();
    let progress = Batch { source: batch.source.part(entries), meter, ..batch.clone() }.run(rows, out, kernel);
    Progress { work: Some(meter.lap()), ..progress }
}

fn merge((all, out): (&mut Progress, &mut Output), first_entry: usize, (piece, later): (&Progress, &mut Output)) {
    if all.done == first_entry {
        all.done += piece.done;
    }
    if piece.done > 0 {
        all.reached = first_entry + piece.done;
    }
    all.ticked += piece.ticked;
    all.extra_slices += piece.extra_slices;
    all.overdue += piece.overdue;
    all.oldest_wait = all.oldest_wait.max(piece.oldest_wait);
    all.dropped = all.dropped.max(piece.dropped);
    all.work = all.work.zip(piece.work).map(|(all, piece)| all + piece);
    (all.given, all.lost) = (all.given.wrapping_add(piece.given), all.lost + piece.lost);
    (all.stopped, all.misfit) = (all.stopped | piece.stopped, all.misfit.max(piece.misfit));
    all.lesson.add(&piece.lesson);
    out.append(later);
}
