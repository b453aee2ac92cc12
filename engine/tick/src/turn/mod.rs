//! A set's turn: choosing who ticks, a chunk at a time, until the budget is spent.

mod cost;
mod execute;
mod parallel;
mod whole;

use hemiola_jobs::Jobs;

pub(crate) use cost::Cost;
pub(crate) use execute::{Chunk, Results};
pub(crate) use parallel::{Lane, TickPiece};

use crate::books::Books;
use crate::clock::{Due, Stopwatch, nanos};
use crate::context::Surroundings;
use crate::rank::{Change, Stamp, last_safe_wait};
use crate::roster::Run;
use crate::views::Boards;
use crate::{Budget, Interval, Overload, Place};

/// Keeps the rows of a serial chunk in cache between booking and ticking.
const MAX_SERIAL_CHUNK: usize = 2048;
/// Bounds the search for objects whose interval is up, when a late list cannot name them.
const VISITS_PER_TICK: usize = 8;

/// What every set's turn shares.
pub(crate) struct Stage<'a> {
    pub jobs: &'a Jobs,
    pub boards: &'a Boards,
    pub stopwatch: &'a Stopwatch,
}

/// Ticks a chunk, journals it, and returns the most time that an object lost.
pub(crate) type Execute<'a> = dyn FnMut(&Chunk<'_>, Option<&mut Vec<Change>>) -> u64 + 'a;

/// Bounds on a turn's ticks, those that were forced included.
struct Allowance {
    least: usize,
    most: usize,
    deadline: Option<u64>,
}

struct Turn<'a, 'b> {
    books: &'a mut Books,
    stage: &'a Stage<'a>,
    /// The stopwatch's latest reading.
    mark: &'a mut u64,
    execute: &'a mut Execute<'b>,
    /// How many rows round-robin has looked at.
    visited: usize,
}

impl Books {
    /// Runs the turn, which began at `mark`, and moves `mark` to its end. Passing one set's last reading on to the next
    /// halves the clock reads of small sets.
    pub fn take_turn(&mut self, stage: &Stage<'_>, mark: &mut u64, execute: &mut Execute<'_>) {
        self.tally.had_turn = true;
        self.tally.awake = self.roster.awake;
        if matches!(self.clock.due, Due::Nobody | Due::NoStep) {
            self.script.take_if(|script| script.fits(self.roster.awake) && script.runs.is_empty());
            return self.plots.set(&self.tally);
        }
        let (_zone, _memory) = (self.name.zone(), self.memory.enter());
        self.cost.start_turn();
        self.list_forced();
        self.journal(Change::Now(Stamp::new(self.clock.now, false)));
        Turn { books: self, stage, mark, execute, visited: 0 }.run();
        self.plots.set(&self.tally);
    }

    /// Notes ticks that have run, and the time that they took.
    #[inline]
    fn count(&mut self, runs: &[Run], time: u64) {
        let (mut ticks, max_wait) = (0, self.settings.max_wait.map_or(u64::MAX, nanos));
        for run in runs {
            ticks += run.len as usize;
            self.tally.oldest_wait = self.tally.oldest_wait.max(run.elapsed);
            self.tally.overdue += if run.elapsed > max_wait { run.len as usize } else { 0 };
        }
        if self.publishes || self.recording {
            let unmerged = if self.settings.selects() { self.tally.ticked + ticks } else { 0 };
            self.log.reserve(unmerged.saturating_sub(self.log.len()));
            self.log.extend_from_slice(runs);
        }
        self.cost.learn(ticks, time);
        self.tally.ticking += time;
        self.tally.ticked += ticks;
    }
}

impl Turn<'_, '_> {
    fn run(&mut self) {
        let books = &mut *self.books;
        let now = books.clock.now;
        if let Some(script) = books.script.take_if(|script| script.fits(books.roster.awake)) {
            books.roster.take_each::<true>(
                script.runs.into_iter().flatten().map(|row| row as usize),
                now,
                now,
                &mut books.chunk,
            );
            self.tick_chunk();
        } else if books.clock.due == Due::Anybody && !books.settings.selects() {
            books.roster.take_all(now, &mut books.chunk);
            self.tick_chunk();
        } else {
            let deadline = books
                .tally
                .budget
                .map(|budget| *self.mark + budget.saturating_sub(books.tally.spent() + books.cost.reserve(budget)));
            books.roster.take_each::<true>(books.forced.iter().map(|&row| row as usize), now, now, &mut books.chunk);
            self.tick_chunk();
            if self.books.clock.due == Due::Anybody {
                self.spend(deadline);
            }
        }
    }

    fn spend(&mut self, deadline: Option<u64>) {
        self.fetch_list();
        let allowance = self.allowance(deadline);
        let mut from_list = 0;
        loop {
            let size = self.chunk_size(&allowance);
            if size == 0 {
                break;
            }
            // Room for the worst case, so that runs that merge less often than before cause no allocation.
            self.books.chunk.reserve(size);
            let mut booked = self.book_ranked(size);
            from_list += booked;
            booked += self.book_in_turn(size - booked);
            self.tick_chunk();
            if self.books.ranker.as_mut().is_some_and(|ranker| ranker.poll()) {
                self.tick_must();
            } else if booked < size {
                break;
            }
        }
        let books = &mut *self.books;
        if let Some(ranker) = &mut books.ranker {
            ranker.end_turn(books.tally.ticked, from_list);
            books.tally.oldest_wait = books.tally.oldest_wait.max(ranker.list.oldest_wait_at(books.clock.now));
        }
    }

    /// Takes this frame's list if it is there or must be waited for, and ticks the objects that it says must tick.
    fn fetch_list(&mut self) {
        let books = &mut *self.books;
        let Some(ranker) = &mut books.ranker else { return };
        let keeps_wait = books.settings.max_wait.is_some() && books.settings.overload == Overload::KeepMaxWait;
        if keeps_wait || books.tally.budget.is_none() || !ranker.is_on_worker() {
            ranker.wait();
            books.tally.preparing += self.stage.stopwatch.lap(self.mark);
        } else {
            // Half a budget of well-chosen ticks leaves the set fresher than a whole one of ticks taken in turn.
            if books.tally.budget.is_some_and(|budget| ranker.take_over(budget / 2)) {
                books.tally.preparing += self.stage.stopwatch.lap(self.mark);
            }
            ranker.poll();
        }
        self.tick_must();
        // Those ticks gave the scorer a little longer.
        let Some(ranker) = &mut self.books.ranker else { return };
        let arrived = ranker.poll();
        self.books.tally.late = ranker.list.time < self.books.clock.now;
        self.books.late_lists += u64::from(self.books.tally.late);
        if arrived {
            self.tick_must();
        }
    }

    fn tick_must(&mut self) {
        let Books { ranker: Some(ranker), roster, chunk, clock, .. } = &mut *self.books else { return };
        let valid = ranker.list.must.iter().map(|&row| row as usize).filter(|&row| !ranker.is_displaced(row));
        roster.take_each::<false>(valid, clock.now, clock.now, chunk);
        self.tick_chunk();
    }

    fn allowance(&mut self, deadline: Option<u64>) -> Allowance {
        let Books { settings, clock, roster, tally, owed_ticks, ranker, forced, .. } = &mut *self.books;
        let mut least = tally.ticked.saturating_add(settings.min_ticks);
        let mut most = if let Budget::Count(count) = settings.budget { count.max(least) } else { usize::MAX };
        let per_turn = |lap: f64| roster.awake.saturating_sub(forced.len()) as f64 * clock.period as f64 / lap;
        if let Interval::Time(interval) = settings.interval {
            let quota = *owed_ticks + per_turn(nanos(interval) as f64);
            *owed_ticks = quota.fract();
            most = most.min(tally.ticked.saturating_add(quota as usize));
            least = least.min(most);
        }
        if let (None, Some(wait), Overload::KeepMaxWait) = (ranker, settings.max_wait, settings.overload) {
            // Taking turns at this steady rate comes round within the wait.
            let lap = f64::from(last_safe_wait(nanos(wait), clock.period)).max(clock.period as f64);
            least = least.max(tally.ticked + per_turn(lap).ceil() as usize);
            most = most.max(least);
        }
        Allowance { least, most: most.min(roster.awake), deadline }
    }

    fn chunk_size(&self, allowance: &Allowance) -> usize {
        let Books { settings, tally, cost, .. } = &*self.books;
        let parallel = settings.ticking == Place::Parallel && self.stage.jobs.workers() > 0;
        let affordable = allowance.deadline.zip(tally.budget).map_or(usize::MAX, |(deadline, budget)| {
            let recent = tally.ticking as f64 / tally.ticked.max(1) as f64;
            cost.chunk(deadline.saturating_sub(*self.mark), budget, recent, parallel)
        });
        affordable
            .max(allowance.least.saturating_sub(tally.ticked))
            .min(allowance.most.saturating_sub(tally.ticked))
            .min(settings.max_chunk)
            .min(if parallel { usize::MAX } else { MAX_SERIAL_CHUNK })
    }

    fn book_ranked(&mut self, size: usize) -> usize {
        let Books { ranker: Some(ranker), roster, chunk, clock, .. } = &mut *self.books else { return 0 };
        let mut booked = 0;
        while booked < size && ranker.used < ranker.list.ranked.len() {
            let entries = &ranker.list.ranked[ranker.used..];
            let entries = &entries[..entries.len().min(size - booked)];
            let valid = entries.iter().map(|&row| row as usize).filter(|&row| !ranker.is_displaced(row));
            booked += roster.take_each::<false>(valid, ranker.list.time, clock.now, chunk);
            ranker.used += entries.len();
        }
        booked
    }

    fn book_in_turn(&mut self, size: usize) -> usize {
        let Books { roster, chunk, clock, cursor, settings, ranker, .. } = &mut *self.books;
        let (mut booked, mut since, mut visits) = (0, clock.now, roster.awake);
        // A ranked set's objects are not in turn, so each must be asked whether its interval is up.
        if let (Some(ranker), Interval::Time(interval)) = (ranker, settings.interval) {
            since = since.min((since + clock.period / 2).saturating_sub(nanos(interval)));
            let late = ranker.list.time < clock.now;
            visits = if late { visits.min(self.visited + VISITS_PER_TICK * size) } else { 0 };
        }
        while booked < size && self.visited < visits {
            let first = if *cursor < roster.awake { *cursor } else { 0 };
            *cursor = roster.awake.min(first + (size - booked).min(visits - self.visited));
            booked += roster.take_each::<true>(first..*cursor, since, clock.now, chunk);
            self.visited += *cursor - first;
        }
        booked
    }

    #[inline]
    fn tick_chunk(&mut self) {
        let books = &mut *self.books;
        if books.chunk.is_empty() {
            return;
        }
        // Taken out, so that a panicking tick leaves nothing behind to be ticked twice.
        let mut runs = std::mem::take(&mut books.chunk);
        let (upcoming, journal) = match books.ranker.as_deref_mut() {
            Some(ranker) => (&ranker.list.ranked[ranker.used..], Some(&mut ranker.journal)),
            None => (&[][..], None),
        };
        let chunk = Chunk {
            upcoming,
            runs: &runs,
            around: Surroundings { set: books.index, rows: &books.roster.rows, boards: self.stage.boards },
            cost: &books.cost,
            now: books.clock.now,
            steps: books.settings.steps,
            slices: books.settings.slices,
        };
        let dropped = (self.execute)(&chunk, journal);
        books.tally.dropped = books.tally.dropped.max(dropped);
        books.count(&runs, self.stage.stopwatch.lap(self.mark));
        runs.clear();
        books.chunk = runs;
    }
}
