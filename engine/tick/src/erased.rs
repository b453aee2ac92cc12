//! Sets of any type, as the manager holds them. All that is generic here is compiled for each type, so it is brief.

use std::any::Any;

use hemiola_jobs::Jobs;

use crate::books::Books;
use crate::clock::{Due, FrameTime, Stopwatch};
use crate::context::Surroundings;
use crate::mail::{Addresses, Mail};
use crate::set::Republish;
use crate::turn::{Chunk, Results, Stage, TickPiece};
use crate::views::{Board, Boards};
use crate::{Context, LocalTick, Place, Tick, TickSet, Viewer};

/// What a set needs when a frame begins.
pub(crate) struct Opening<'a> {
    pub time: FrameTime,
    pub viewers: &'a [Viewer],
    pub jobs: &'a Jobs,
    pub stopwatch: &'a Stopwatch,
    pub replaying: bool,
}

pub(crate) trait AnySet {
    // `Any` as a supertrait would rule out worlds that borrow.
    fn as_any(&self) -> &dyn Any;
    fn as_any_mut(&mut self) -> &mut dyn Any;
    fn books(&self) -> &Books;
    fn books_mut(&mut self) -> &mut Books;
    fn begin_frame(&mut self, opening: &Opening<'_>, boards: &mut Boards);
    /// Takes in what changed between frames.
    fn catch_up(&mut self, board: Option<&mut dyn Board>);
    fn refresh(&mut self, board: Option<&mut dyn Board>);
    fn publish_ticked(&mut self, board: &mut dyn Board);
    fn mail(&mut self) -> &mut Mail;
    fn admit_spawned(&mut self);
    /// Moves the replies to the outgoing mail, and returns whether there were any.
    fn post_replies(&mut self) -> bool;
}

impl<T: 'static> AnySet for TickSet<T> {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn books(&self) -> &Books {
        &self.books
    }

    fn books_mut(&mut self) -> &mut Books {
        &mut self.books
    }

    fn begin_frame(&mut self, opening: &Opening<'_>, boards: &mut Boards) {
        if self.door.knocked() || !self.books.begin_quiet_frame(opening, boards) {
            begin_busy_frame(self, opening, boards);
        }
    }

    fn catch_up(&mut self, board: Option<&mut dyn Board>) {
        if self.door.knocked() {
            self.answer_remotes();
        }
        TickSet::refresh(self, board);
        self.match_ranker_to_settings();
    }

    fn refresh(&mut self, board: Option<&mut dyn Board>) {
        TickSet::refresh(self, board);
    }

    fn publish_ticked(&mut self, board: &mut dyn Board) {
        if let Some(publish) = self.publisher {
            publish(&self.objects, &mut self.books, board, Republish::Ticked);
        }
    }

    fn mail(&mut self) -> &mut Mail {
        &mut self.out.mail
    }

    fn admit_spawned(&mut self) {
        let mut spawned = std::mem::take(&mut self.out.spawned);
        self.extend(spawned.drain(..));
        self.out.spawned = spawned;
    }

    fn post_replies(&mut self) -> bool {
        let any = !self.replies.mail.is_empty() || !self.replies.spawned.is_empty();
        self.out.mail.append(&mut self.replies.mail);
        self.out.spawned.append(&mut self.replies.spawned);
        any
    }
}

impl Books {
    /// Begins the frame, unless there is something to take in or to rank.
    fn begin_quiet_frame(&mut self, opening: &Opening<'_>, boards: &mut Boards) -> bool {
        let quiet = !(self.is_dirty() || self.ranker.is_some() || self.settings.ranks());
        if quiet {
            boards.forget_changes(self.index);
            self.advance(opening.time);
        }
        quiet
    }
}

fn begin_busy_frame(set: &mut dyn AnySet, opening: &Opening<'_>, boards: &mut Boards) {
    let (index, _memory) = (set.books().index, set.books().memory.enter());
    let mut mark = opening.stopwatch.now();
    boards.forget_changes(index);
    set.catch_up(boards.get_mut(index.into()));
    let books = set.books_mut();
    books.advance(opening.time);
    if let Some(ranker) = &mut books.ranker
        && (books.clock.due == Due::Anybody && !opening.replaying || ranker.has_long_journal())
    {
        let counts = (books.roster.awake, books.always.len());
        ranker.start((&books.settings, &books.clock), counts, opening.viewers, opening.jobs);
    }
    books.tally.preparing = opening.stopwatch.lap(&mut mark);
}

impl<T: 'static> TickSet<T> {
    /// Whether the turn left anything for the end of the stage.
    #[inline]
    fn is_unsettled(&self) -> bool {
        !self.books.log.is_empty() || !self.out.mail.is_empty() || !self.out.spawned.is_empty()
    }

    /// Returns whether the turn was of that kind, and is over.
    #[inline]
    fn take_whole_turn(
        &mut self,
        stage: &Stage<'_>,
        mark: &mut u64,
        tick_slice: impl FnOnce(&mut [T], &mut Context<'_, T>),
    ) -> bool {
        let Self { objects, books, out, .. } = self;
        let Some(turn) = books.begin_whole_turn(stage) else { return false };
        let around = Surroundings { set: books.index, rows: &books.roster.rows, boards: stage.boards };
        tick_slice(
            &mut objects[turn.run.rows()],
            Context::new(around, out, books.clock.now).move_to(0, turn.run.elapsed),
        );
        books.end_whole_turn(turn, stage, mark);
        true
    }
}

pub(crate) trait SharedSet<W: ?Sized>: AnySet + Send {
    /// Returns whether the turn left anything for the end of the stage.
    fn take_turn(&mut self, world: &W, stage: &Stage<'_>, mark: &mut u64) -> bool;
}

pub(crate) trait LocalSet<W: ?Sized>: AnySet {
    fn take_turn(&mut self, world: &mut W, stage: &Stage<'_>, mark: &mut u64) -> bool;
}

/// Not inlined, so that each type has one copy of its loop.
#[inline(never)]
fn tick_shared<W: ?Sized, T: Tick<W>>(
    chunk: &Chunk<'_>,
    objects: (&mut [T], usize),
    results: Results<'_, T>,
    world: &W,
) -> u64 {
    chunk.tick(
        objects,
        results,
        T::priority_input,
        &mut { world },
        |object, world, cx| object.tick(*world, cx),
        |objects, world, cx| tick_slice(objects, *world, cx),
    )
}

/// As a function of its own, this tells the optimiser that the three arguments do not overlap.
#[inline(never)]
fn tick_slice<W: ?Sized, T: Tick<W>>(objects: &mut [T], world: &W, cx: &mut Context<'_, T>) {
    T::tick_slice(objects, world, cx);
}

#[inline(never)]
fn tick_local_slice<W: ?Sized, T: LocalTick<W>>(objects: &mut [T], world: &mut W, cx: &mut Context<'_, T>) {
    T::tick_slice(objects, world, cx);
}

impl<W: ?Sized + Sync, T: Tick<W>> SharedSet<W> for TickSet<T> {
    fn take_turn(&mut self, world: &W, stage: &Stage<'_>, mark: &mut u64) -> bool {
        if !self.take_whole_turn(stage, mark, |objects, cx| tick_slice(objects, world, cx)) {
            let Self { objects, books, out, lanes, .. } = self;
            let parallel = books.settings.ticking == Place::Parallel;
            books.take_turn(stage, mark, &mut |chunk, journal| {
                let results = Results { out, journal };
                if parallel {
                    let tick: &TickPiece<'_, T> =
                        &|chunk, objects, results| tick_shared(chunk, objects, results, world);
                    chunk.tick_parallel((objects, lanes), results, stage.jobs, tick)
                } else {
                    tick_shared(chunk, (objects, 0), results, world)
                }
            });
        }
        self.is_unsettled()
    }
}

impl<W: ?Sized, T: LocalTick<W>> LocalSet<W> for TickSet<T> {
    fn take_turn(&mut self, world: &mut W, stage: &Stage<'_>, mark: &mut u64) -> bool {
        if !self.take_whole_turn(stage, mark, |objects, cx| tick_local_slice(objects, world, cx)) {
            let Self { objects, books, out, .. } = self;
            books.take_turn(stage, mark, &mut |chunk, journal| {
                chunk.tick((objects, 0), Results { out, journal }, T::priority_input, world, T::tick, tick_local_slice)
            });
        }
        self.is_unsettled()
    }
}

pub(crate) enum Entry<W: ?Sized> {
    Shared(Box<dyn SharedSet<W>>),
    Local(Box<dyn LocalSet<W>>),
    /// Lent to a worker for the length of a stage.
    Away,
}

impl<W: ?Sized> Entry<W> {
    #[inline]
    pub fn get(&self) -> &dyn AnySet {
        match self {
            Self::Shared(set) => &**set,
            Self::Local(set) => &**set,
            Self::Away => unreachable!("sets are back before their stage ends"),
        }
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut dyn AnySet {
        match self {
            Self::Shared(set) => &mut **set,
            Self::Local(set) => &mut **set,
            Self::Away => unreachable!("sets are back before their stage ends"),
        }
    }
}

impl<W: ?Sized> Addresses for Vec<Entry<W>> {
    fn set(&mut self, index: u16) -> Option<&mut dyn Any> {
        Some(self.get_mut(usize::from(index))?.get_mut().as_any_mut())
    }
}
