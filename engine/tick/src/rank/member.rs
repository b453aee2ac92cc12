//! One set's part in a pass: catching up with its journal, and scoring its rows. It can stop at a deadline and go on later.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use arrayvec::ArrayVec;
use hemiola_jobs::Jobs;
use hemiola_trace::{Label, MemoryTag};
use web_time::Instant;

use super::calendar::{Calendar, WHOLE, Window};
use super::mirror::{Change, LONG_JOURNAL, Mirror};
use super::scan::{Findings, Piece, Rules, Scratch};
use super::scorer::Terms;
use super::select::BUDGET;
use super::tiers::TierJudge;
use crate::column::{prefetch_whole, saved_struct};
use crate::panic::FirstPanic;
use crate::schedule::cost::Estimate;
use crate::settings::Settings;

/// The fewest rows worth a thread of their own, and the most threads.
const ROWS_PER_PIECE: usize = 1 << 14;
const MAX_PIECES: usize = 64;
/// Lines of the journal between two looks at the clock.
const LINES_PER_LOOK: usize = 1024;

/// What a set asks of a pass. Times are nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request {
    /// The set's time at the turn that the list is for, and the time between its turns.
    pub now: u64,
    pub period: u64,
    /// A row that has ticked at this time or later has done so since the request.
    pub before: u64,
    pub awake: usize,
    /// Rows that have waited this long go first.
    pub overdue: Option<u64>,
    pub costs: Estimate,
    /// The factor for its objects' weights.
    pub share: f32,
    /// Its place in the ledger.
    pub seat: usize,
}

/// What a pass found for a set.
#[derive(Default)]
pub(crate) struct List {
    /// As in the request.
    pub now: u64,
    pub before: u64,
    /// Rows that tick whatever the budget, ascending.
    pub must: Vec<u32>,
    /// The best rows, best band first.
    pub ranked: Vec<u32>,
    /// The part of the budget that they are planned to take.
    pub planned: f32,
    /// Whether it begins with a [lump](super::select::LUMP), for which the other lists have made room.
    pub has_lump: bool,
    /// Whether it names all who are due, as far as they fit.
    pub is_complete: bool,
    /// The lowest score that is planned to tick, in any set; zero if all fit.
    pub price: f32,
    pub typical_cost: f32,
    /// The wait at which a row goes first, in seconds.
    pub starving: f32,
    pub oldest_wait: u64,
    pub scored: usize,
    pub has_unplaced: bool,
    pub scoring_time: u64,
    /// When the last part of the pass began, and how long that took.
    pub span: Option<(Instant, Duration)>,
}

saved_struct! {
    /// All that one pass leaves to the next.
    pub(crate) struct Knowledge {
        pub mirror: Mirror,
        pub calendar: Calendar,
        /// The least weight that could win a place in a tier with a cap.
        pub tier_bar: f32,
    }
}

#[derive(Clone, Copy)]
enum Progress {
    /// With this many lines of the journal applied.
    CatchingUp(usize),
    Scanning,
    Done,
}

/// The game thread locks a member only between passes, or to explain an object.
#[derive(Clone)]
pub(crate) struct SharedMember(Arc<Mutex<Member>>);

impl SharedMember {
    #[inline]
    pub fn prefetch(&self) {
        prefetch_whole(&*self.0);
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, Member> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Member {
    pub knowledge: Knowledge,
    pub list: List,
    pub panic: FirstPanic,
    pub(super) settings: Arc<Settings>,
    pub(super) request: Request,
    pub(super) window: Window,
    pub(super) pieces: Vec<Findings>,
    /// The cost that a row is ranked by, for each part of the budget that it takes.
    pub(super) rank_cost_of_part: f32,
    journal: Vec<Change>,
    progress: Progress,
    /// The steps since a row with no position was last scored.
    placed_for: u32,
    /// Hand-overs in a row that used little of the journal's memory.
    small_journals: u32,
    judge: TierJudge,
    zone: Label,
    memory: MemoryTag,
}

impl Member {
    pub fn shared(settings: Arc<Settings>, zone: Label, memory: MemoryTag) -> SharedMember {
        let (knowledge, list, panic, request, window, pieces, journal, judge) = Default::default();
        SharedMember(Arc::new(Mutex::new(Self {
            knowledge,
            list,
            panic,
            settings,
            request,
            window,
            pieces,
            rank_cost_of_part: 0.0,
            journal,
            progress: Progress::Done,
            placed_for: WHOLE,
            small_journals: 0,
            judge,
            zone,
            memory,
        })))
    }

    /// Takes `journal`, and leaves an empty one in its place.
    pub fn ask(&mut self, settings: &Arc<Settings>, request: Request, journal: &mut Vec<Change>) {
        if !Arc::ptr_eq(&self.settings, settings) {
            self.settings = Arc::clone(settings);
        }
        (self.request, self.progress, self.list.scoring_time) = (request, Progress::CatchingUp(0), 0);
        std::mem::swap(&mut self.journal, journal);
        // Give back what a burst of joins or inputs took, once it is clearly over.
        let needed = self.journal.len().max(request.awake.clamp(64, LONG_JOURNAL));
        let oversized = self.journal.capacity().max(journal.capacity()) > 4 * needed;
        self.small_journals = if oversized { self.small_journals + 1 } else { 0 };
        if self.small_journals > 60 {
            self.journal.shrink_to(2 * needed);
            journal.shrink_to(2 * needed);
        }
    }

    /// The lines that were handed over and have yet to be applied.
    pub fn unread(&self) -> &[Change] {
        if let Progress::CatchingUp(applied) = self.progress { &self.journal[applied..] } else { &[] }
    }

    /// Goes on until it is done, or `stop` says so. It always makes some progress, and returns whether it is done. Scores
    /// below `bar` are known not to make the lists.
    pub(super) fn advance(&mut self, terms: &Terms<'_>, bar: u32, scratch: &mut Scratch) -> bool {
        let (_zone, _memory) = (self.zone.zone(), self.memory.enter());
        while let Progress::CatchingUp(applied) = self.progress {
            let end = if terms.stop.is_some() {
                self.journal.len().min(applied + LINES_PER_LOOK)
            } else {
                self.journal.len()
            };
            self.knowledge.mirror.catch_up(&self.journal[applied..end], terms.jobs);
            self.progress = Progress::CatchingUp(end);
            if end == self.journal.len() {
                self.begin_scan(terms, bar);
            } else if terms.stop.is_some_and(|stop| stop()) {
                return false;
            }
        }
        let done = self.scan(terms, scratch);
        if done {
            self.end_scan();
        }
        done
    }

    fn rows_per_piece(&self, threads: usize) -> usize {
        let awake = self.request.awake;
        awake.div_ceil(threads.min(awake / ROWS_PER_PIECE).clamp(1, MAX_PIECES)).max(1).next_multiple_of(1024)
    }

    fn begin_scan(&mut self, terms: &Terms<'_>, bar: u32) {
        self.journal.clear();
        let (rows, awake) = (self.rows_per_piece(terms.demand.threads), self.request.awake);
        let Knowledge { mirror, calendar, tier_bar } = &mut self.knowledge;
        (self.window, self.progress) = (calendar.advance(&self.request, &terms.outlook), Progress::Scanning);
        mirror.next_step = calendar.next_step();
        if self.window.is_whole() {
            *tier_bar = 0.0;
        }
        // Most rows are far from due, and a partial pass must not fill its list with those that have just ticked.
        let takes_all = self.window.is_whole() && (terms.outlook.whole || terms.demand.rows <= 1024);
        let least = if takes_all { 0.0 } else { 0.5 * terms.outlook.threshold };
        let bar = if self.settings.lists() { bar.max(least.to_bits()) } else { u32::MAX };
        self.rank_cost_of_part = self.request.costs.rank_cost(terms.demand.budget.min(1e18) / BUDGET as f32);
        self.pieces.resize_with(awake.div_ceil(rows).max(1), Findings::default);
        for piece in &mut self.pieces {
            (piece.done, piece.scored, piece.oldest, piece.has_unplaced) = (0, 0, 0.0, false);
            piece.must.clear();
            piece.shortlist.reset(terms.demand.want, bar, rows.min(awake));
            piece.tiers.reset(&self.settings, rows.min(awake), *tier_bar);
        }
    }

    /// Returns whether every piece is done.
    fn scan(&mut self, terms: &Terms<'_>, scratch: &mut Scratch) -> bool {
        let (rows, awake) = (self.rows_per_piece(terms.demand.threads), self.request.awake);
        let Knowledge { mirror, tier_bar, .. } = &mut self.knowledge;
        let rules = Rules::new(&self.settings, &self.request, self.window, terms, *tier_bar);
        self.list.starving = rules.starving;
        let columns = mirror.records[..awake].chunks_mut(rows).zip(mirror.due[..awake].chunks_mut(rows));
        let mut pieces = (columns.zip(&mut self.pieces).zip((0..).step_by(rows)))
            .map(|(((records, due), findings), first_row)| Piece { first_row, records, due, findings })
            .filter(|piece| !piece.is_done());
        match terms.jobs.filter(|_| awake > rows) {
            Some(jobs) => scan_in_parallel(jobs, pieces.collect(), &rules, terms),
            None => pieces.all(|mut piece| piece.scan(&rules, scratch, terms.stop)),
        }
    }

    fn end_scan(&mut self) {
        let Self { list, pieces, request, .. } = self;
        (list.now, list.before, list.scored) = (request.now, request.before, 0);
        list.must.clear();
        let (mut oldest, mut has_unplaced) = (0.0_f32, false);
        for piece in pieces.iter_mut() {
            list.must.extend(&piece.must);
            list.scored += piece.scored;
            (oldest, has_unplaced) = (oldest.max(piece.oldest), has_unplaced || piece.has_unplaced);
            self.panic.take_from(&mut piece.panic);
        }
        self.placed_for = if has_unplaced { 0 } else { self.placed_for.min(WHOLE) + u32::from(self.window.more) + 1 };
        (list.oldest_wait, list.has_unplaced) = ((f64::from(oldest) * 1e9) as u64, self.placed_for < WHOLE);
        if !self.settings.tiers.is_empty() {
            let (Knowledge { mirror, tier_bar, .. }, findings) = (&mut self.knowledge, pieces.iter_mut());
            *tier_bar = self.judge.judge(&self.settings, *tier_bar, findings.map(|piece| &mut piece.tiers), mirror);
        }
        self.progress = Progress::Done;
    }
}

#[inline(never)]
fn scan_in_parallel(
    jobs: &Jobs,
    mut pieces: ArrayVec<Piece<'_>, MAX_PIECES>,
    rules: &Rules<'_>,
    terms: &Terms<'_>,
) -> bool {
    jobs.for_each(&mut pieces, |piece| _ = piece.scan(rules, &mut Scratch::new(), terms.stop));
    pieces.iter().all(Piece::is_done)
}
