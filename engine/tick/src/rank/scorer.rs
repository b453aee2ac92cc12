//! A *pass*: catching up with the journal, scoring the rows that may be due, and choosing the list. It owns all that it
//! reads, so it can outlive a frame, and it can stop at a deadline and go on later.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use arrayvec::ArrayVec;
use hemiola_jobs::Jobs;
use hemiola_trace::{Label, MemoryTag};
use web_time::Instant;

use super::calendar::{Calendar, Demand, Supply, Window};
use super::mirror::{Change, Mirror, Stamp};
use super::scan::{Findings, Piece, Rules};
use super::select::{Best, into_bands};
use super::tiers::TierJudge;
use crate::column::saved_struct;
use crate::panic::FirstPanic;
use crate::priority::Viewer;
use crate::schedule::grid::Grid;
use crate::settings::{Overload, Settings};
use crate::stopwatch::Stopwatch;

/// The fewest rows worth a thread of their own, and the most threads.
const ROWS_PER_PIECE: usize = 1 << 14;
const MAX_PIECES: usize = 64;
/// Lines of the journal between two looks at the clock.
const LINES_PER_LOOK: usize = 1024;
pub(super) const NO_DEADLINE: u64 = u64::MAX;

/// What one pass is asked for. Times are nanoseconds.
#[derive(Default)]
pub(super) struct Request {
    pub settings: Arc<Settings>,
    pub now: u64,
    pub period: u64,
    pub awake: usize,
    /// The length of the list.
    pub want: usize,
    /// How many of them are all but sure to tick, so that their order does not matter.
    pub sure: usize,
    /// Rows that have waited this long go first.
    pub starving: f32,
    /// As `starving`, but for the user's maximum wait.
    pub overdue: Option<u64>,
    /// How many threads may share the pass.
    pub threads: usize,
}

/// What one pass found.
#[derive(Default)]
pub(crate) struct List {
    /// The set's time when it was asked for.
    pub time: u64,
    /// Rows that tick whatever the budget, ascending.
    pub must: Vec<u32>,
    /// The best rows, best band first.
    pub ranked: Vec<u32>,
    /// The lowest weight × wait² in `ranked`, in s², or zero if it came out short.
    pub cutoff: f32,
    /// Whether it names every row that may tick.
    pub complete: bool,
    oldest_wait: u64,
    pub scored: usize,
    pub scoring_time: u64,
    /// When the last part of the pass began, and how long that took.
    pub span: Option<(Instant, Duration)>,
}

impl List {
    /// How long the scored row that had waited longest has waited by `now`, unless it has ticked since. Zero before the
    /// first pass.
    pub fn oldest_wait_at(&self, now: u64) -> u64 {
        if self.oldest_wait == 0 { 0 } else { self.oldest_wait.saturating_add(now - self.time) }
    }
}

saved_struct! {
    /// All that one pass leaves to the next.
    pub(crate) struct Knowledge {
        pub mirror: Mirror,
        pub calendar: Calendar,
        pub tier_bar: f32,
    }
}

#[derive(Clone, Copy)]
enum Progress {
    Done,
    /// With this many lines of the journal applied.
    CatchingUp(usize),
    Scanning(Window),
}

pub(super) struct Scorer {
    pub knowledge: Knowledge,
    pub journal: Vec<Change>,
    pub viewers: Vec<Viewer>,
    pub list: List,
    pub panic: FirstPanic,
    /// The stopwatch's reading at which [`run`](Self::run) gives up for now. It is shared, because the game thread cannot
    /// reach a queued scorer before taking it over. Relaxed: a worker that sees it by chance only stops early.
    pub deadline: Arc<AtomicU64>,
    /// Held only during a pass that may be shared, since the pool's queue holds the scorer.
    jobs: Option<Jobs>,
    request: Request,
    progress: Progress,
    pieces: Vec<Findings>,
    best: Best,
    judge: TierJudge,
    zone: Label,
    memory: MemoryTag,
    stopwatch: Arc<Stopwatch>,
}

impl Scorer {
    pub fn new(zone: Label, memory: MemoryTag, stopwatch: Arc<Stopwatch>) -> Self {
        Self {
            knowledge: Knowledge::default(),
            journal: Vec::new(),
            viewers: Vec::new(),
            list: List::default(),
            panic: FirstPanic::default(),
            deadline: Arc::new(AtomicU64::new(NO_DEADLINE)),
            jobs: None,
            request: Request::default(),
            progress: Progress::Done,
            pieces: Vec::new(),
            best: Best::default(),
            judge: TierJudge::default(),
            zone,
            memory,
            stopwatch,
        }
    }

    pub fn begin(&mut self, request: Request, jobs: &Jobs) {
        self.jobs = (request.threads > 1).then(|| jobs.clone());
        (self.request, self.progress, self.list.scoring_time) = (request, Progress::CatchingUp(0), 0);
    }

    pub fn is_done(&self) -> bool {
        matches!(self.progress, Progress::Done)
    }

    /// Goes on with the pass until it is done or the deadline has come. It always makes some progress.
    pub fn run(&mut self) {
        let (_zone, _memory) = (self.zone.zone(), self.memory.enter());
        let (stopwatch, deadline) = (Arc::clone(&self.stopwatch), self.deadline.load(Relaxed));
        let (began, mut mark) = (Instant::now(), stopwatch.now());
        let stop = || deadline != NO_DEADLINE && stopwatch.now() >= deadline;
        while let Progress::CatchingUp(applied) = self.progress {
            let end = if deadline == NO_DEADLINE { usize::MAX } else { applied + LINES_PER_LOOK };
            self.knowledge.mirror.catch_up(&self.journal[applied..end.min(self.journal.len())], self.jobs.as_ref());
            self.progress =
                if end < self.journal.len() { Progress::CatchingUp(end) } else { Progress::Scanning(self.plan()) };
            if end < self.journal.len() && stop() {
                break;
            }
        }
        if let Progress::Scanning(window) = self.progress
            && self.scan(window, &stop)
        {
            self.choose(&window);
            (self.progress, self.jobs) = (Progress::Done, None);
        }
        self.list.scoring_time += stopwatch.lap(&mut mark);
        self.list.span = Some((began, began.elapsed()));
    }

    fn demand(&self) -> Demand {
        let Request { now, period, awake, want, .. } = self.request;
        Demand { now, period, awake, want, falloff: self.request.settings.priority.falloff() }
    }

    fn rows_per_piece(&self) -> usize {
        let Request { awake, threads, .. } = self.request;
        awake.div_ceil(threads.min(awake / ROWS_PER_PIECE).clamp(1, MAX_PIECES)).max(1).next_multiple_of(1024)
    }

    fn plan(&mut self) -> Window {
        self.journal.clear();
        let (demand, rows) = (self.demand(), self.rows_per_piece());
        let Knowledge { mirror, calendar, tier_bar } = &mut self.knowledge;
        let window = calendar.advance(&demand, &self.viewers);
        mirror.next_step = window.last().wrapping_add(1);
        // A partial pass must not fill its list with the rows that it scored only because they had just ticked.
        let (bar, tier_bar) = if window.is_whole() { (0.0, 0.0) } else { (0.5 * window.threshold, *tier_bar) };
        self.pieces.resize_with(demand.awake.div_ceil(rows).max(1), Findings::default);
        for piece in &mut self.pieces {
            (piece.done, piece.scored, piece.near_due, piece.oldest) = (0, 0, 0, 0.0);
            piece.must.clear();
            piece.best.reset(demand.want, rows.min(demand.awake), bar.to_bits());
            piece.tiers.reset(&self.request.settings, rows.min(demand.awake), tier_bar);
        }
        window
    }

    /// Returns whether every piece is done.
    fn scan(&mut self, window: Window, stop: &(dyn Fn() -> bool + Sync)) -> bool {
        let (request, rows) = (&self.request, self.rows_per_piece());
        let (settings, Knowledge { mirror, tier_bar, .. }) = (&*request.settings, &mut self.knowledge);
        let interval = settings.timed_interval().filter(|_| request.want > 0);
        let rules = Rules {
            settings,
            viewers: &self.viewers,
            window,
            now: Stamp::new(request.now, false),
            awake: request.awake,
            grid: interval.map(|interval| Grid::new(interval, request.now).approximate()),
            starving: request.starving * 1e-9,
            overdue: request.overdue.map(|wait| wait as f32 * 1e-9),
            overdue_must_tick: settings.overload == Overload::KeepMaxWait,
            tier_bar: if window.is_whole() { 0.0 } else { *tier_bar },
        };
        let columns =
            mirror.records[..request.awake].chunks_mut(rows).zip(mirror.due[..request.awake].chunks_mut(rows));
        let mut pieces: ArrayVec<_, MAX_PIECES> = (columns.zip(&mut self.pieces).zip((0..).step_by(rows)))
            .map(|(((records, due), findings), first_row)| Piece { first_row, records, due, findings })
            .filter(|piece| !piece.is_done())
            .collect();
        match &self.jobs {
            Some(jobs) => jobs.for_each(&mut pieces, |piece| piece.scan(&rules, stop)),
            None => pieces.iter_mut().for_each(|piece| piece.scan(&rules, stop)),
        }
        pieces.iter().all(Piece::is_done)
    }

    fn choose(&mut self, window: &Window) {
        let (demand, list) = (self.demand(), &mut self.list);
        let mut supply = Supply { cutoff: 0.0, near_due: 0, oldest: 0.0 };
        (list.time, list.scored) = (demand.now, 0);
        list.must.clear();
        for piece in &mut self.pieces {
            list.must.extend(&piece.must);
            list.scored += piece.scored;
            supply.near_due += piece.near_due;
            supply.oldest = supply.oldest.max(piece.oldest);
            self.panic.take_from(&mut piece.panic);
        }
        let best = match &mut self.pieces[..] {
            [only] => &mut only.best,
            pieces => {
                self.best.reset(demand.want, demand.awake, 0);
                pieces.iter().for_each(|piece| self.best.extend(&piece.best.candidates));
                &mut self.best
            }
        };
        supply.cutoff = f32::from_bits(best.trim());
        (list.cutoff, list.oldest_wait) = (supply.cutoff, (f64::from(supply.oldest) * 1e9) as u64);
        list.complete = supply.cutoff == 0.0 && (window.is_whole() || window.threshold == 0.0);
        list.ranked.clear();
        list.ranked.reserve(demand.want.min(demand.awake));
        into_bands(&mut best.candidates, self.request.sure, &mut list.ranked);

        let Knowledge { mirror, calendar, tier_bar } = &mut self.knowledge;
        calendar.learn(window, &demand, &supply);
        if !self.request.settings.tiers.is_empty() {
            let (bar, findings) = (if window.is_whole() { 0.0 } else { *tier_bar }, self.pieces.iter_mut());
            *tier_bar = self.judge.judge(&self.request.settings, bar, findings.map(|piece| &mut piece.tiers), mirror);
        }
    }
}
