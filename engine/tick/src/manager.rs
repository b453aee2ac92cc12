//! The tick manager: its sets and their settings. [`frame`](crate::frame) runs them.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hemiola_jobs::Jobs;

use crate::books::Books;
use crate::clock::Stopwatch;
use crate::erased::Entry;
use crate::frame::{Away, Frame, Lend, lend};
use crate::frame_budget::Pool;
use crate::order::{Member, StagePlan, plan_stages};
use crate::replay::Tape;
use crate::set::publish;
use crate::views::Boards;
use crate::{Error, FrameBudget, LocalTick, Publish, SetId, Settings, Stats, Tick, TickSet, Viewer, Views};

/// Holds sets of objects, and ticks each under its own budget. `W` is whatever your ticks need from the rest of the
/// game; it is lent afresh for each [`run`](Self::run).
///
/// The manager stays on the thread that made it, since its sets may hold types that are not `Send`.
pub struct Ticks<W: ?Sized = ()> {
    pub(crate) jobs: Jobs,
    pub(crate) stopwatch: Arc<Stopwatch>,
    pub(crate) sets: Vec<Entry<W>>,
    pub(crate) boards: Boards,
    pub(crate) stages: Vec<StagePlan>,
    /// Settings that were changed during a frame, and apply from the next.
    pub(crate) changes: Vec<(usize, Settings)>,
    pub(crate) viewers: Vec<Viewer>,
    pub(crate) pool: Pool,
    pub(crate) frame: Frame,
    pub(crate) tape: Tape,
    pub(crate) away: Vec<Away<W>>,
    /// Known once there is a set that needs `W: Sync`.
    pub(crate) lend: Option<Lend<W>>,
    pub(crate) paused: bool,
    pub(crate) time_scale: f32,
}

impl<W: ?Sized> Ticks<W> {
    /// A manager that scores and ticks on these workers, and measures budgets with the system's clock.
    pub fn new(jobs: Jobs) -> Self {
        Self::with(jobs, Stopwatch::System(Instant::now()))
    }

    /// A manager that measures budgets with your clock, which may start anywhere: for tests, or another timer.
    pub fn with_stopwatch(jobs: Jobs, now: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self::with(jobs, Stopwatch::Injected(Box::new(now)))
    }

    fn with(jobs: Jobs, stopwatch: Stopwatch) -> Self {
        Self {
            jobs,
            stopwatch: Arc::new(stopwatch),
            sets: Vec::new(),
            boards: Boards::default(),
            stages: Vec::new(),
            changes: Vec::new(),
            viewers: Vec::new(),
            pool: Pool::new(),
            frame: Frame::default(),
            tape: Tape::default(),
            away: Vec::new(),
            lend: None,
            paused: false,
            time_scale: 1.0,
        }
    }

    /// Adds an empty set. Its name is unique, and labels its zones and stats.
    pub fn add_set<T: Tick<W>>(&mut self, name: &str, settings: Settings) -> Result<SetId<T>, Error>
    where
        W: Sync,
    {
        let set = TickSet::new(self.open_books(name, settings, false)?, T::priority_input, self.stopwatch.clone());
        self.lend = Some(lend);
        Ok(self.push(Entry::Shared(Box::new(set))))
    }

    /// Adds an empty set that ticks on the game thread only, before the other sets of its stage.
    pub fn add_local_set<T: LocalTick<W>>(&mut self, name: &str, settings: Settings) -> Result<SetId<T>, Error> {
        let set = TickSet::new(self.open_books(name, settings, true)?, T::priority_input, self.stopwatch.clone());
        Ok(self.push(Entry::Local(Box::new(set))))
    }

    fn open_books(&self, name: &str, settings: Settings, local: bool) -> Result<Books, Error> {
        let index = u16::try_from(self.sets.len()).map_err(|_| Error::TooManySets)?;
        let mut members = self.members();
        if members.iter().any(|member| member.name == name) {
            return Err(Error::DuplicateName(name.to_owned()));
        }
        members.push(Member { name, settings: &settings, local });
        check(&members, index.into())?;
        Ok(Books::new(index, name, settings))
    }

    fn push<T>(&mut self, entry: Entry<W>) -> SetId<T> {
        self.sets.push(entry);
        self.boards.0.push(None);
        self.frame.replan = true;
        SetId::new((self.sets.len() - 1) as u16)
    }

    /// Changes a set's settings: at once between frames, or else from the next frame. Objects keep their pending time.
    pub fn configure<T>(&mut self, set: SetId<T>, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let index = usize::from(set.index);
        let mut members = self.members();
        let settings = members[index].settings.clone().with(change);
        members[index].settings = &settings;
        check(&members, index)?;
        self.changes.push((index, settings));
        self.frame.replan = true;
        if self.frame.next_stage.is_none() {
            self.apply_changes();
        }
        Ok(())
    }

    /// Every set, with the settings that it will have next frame.
    fn members(&self) -> Vec<Member<'_>> {
        let mut members: Vec<_> = self.sets.iter().map(Self::member).collect();
        self.changes.iter().for_each(|(index, settings)| members[*index].settings = settings);
        members
    }

    fn member(entry: &Entry<W>) -> Member<'_> {
        let books = entry.get().books();
        Member { name: books.name.as_str(), settings: &books.settings, local: matches!(entry, Entry::Local(_)) }
    }

    pub(crate) fn apply_changes(&mut self) {
        for (index, settings) in self.changes.drain(..) {
            self.sets[index].get_mut().books_mut().settings = settings;
        }
    }

    pub(crate) fn replan(&mut self) {
        self.apply_changes();
        self.stages = plan_stages(&self.members()).expect("every change was checked");
    }

    /// Makes a set's objects readable by ticks, through [`Context::read`](crate::Context::read), and by you, through
    /// [`views`](Self::views). It costs by the objects that tick or change, not by the set.
    pub fn publish<T: Publish + 'static>(&mut self, set: SetId<T>) {
        let objects = &mut self[set];
        objects.publisher = Some(publish::<T>);
        objects.books.publishes = true;
        objects.books.dirty.all = true;
        self.boards.0[usize::from(set.index)].get_or_insert_with(|| Box::new(Views::<T>::new(set.index)));
    }

    /// What a set has published. Changes that you make show after the next [`begin_frame`](Self::begin_frame) or
    /// [`run`](Self::run).
    ///
    /// # Panics
    /// If [`publish`](Self::publish) was not called for the set.
    pub fn views<T: Publish + 'static>(&self, set: SetId<T>) -> &Views<T> {
        self.boards.get(set)
    }

    /// Sets where the players and cameras are. Call it before [`begin_frame`](Self::begin_frame).
    pub fn set_viewers(&mut self, viewers: &[Viewer]) {
        viewers.clone_into(&mut self.viewers);
    }

    /// Sets the time that sets with a [`Budget::Share`](crate::Budget::Share) divide.
    pub fn set_frame_budget(&mut self, budget: FrameBudget) -> Result<(), Error> {
        if matches!(budget, FrameBudget::Rate(rate) if !(rate >= 1.0 && rate.is_finite())) {
            return Err(Error::FrameRate);
        }
        self.pool.budget = budget;
        Ok(())
    }

    /// Stops or restarts the [game clock](crate::Clock::Game). Time spent paused is never delivered.
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Sets the speed of the [game clock](crate::Clock::Game), from 0 to 1,000,000.
    pub fn set_time_scale(&mut self, scale: f32) -> Result<(), Error> {
        if !(0.0..=1e6).contains(&scale) {
            return Err(Error::TimeScale);
        }
        self.time_scale = scale;
        Ok(())
    }

    /// What each set did in the latest frame, in the order that they were added.
    pub fn stats(&self) -> impl ExactSizeIterator<Item = Stats> {
        self.sets.iter().map(|entry| entry.get().books().stats())
    }
}

fn check(members: &[Member<'_>], changed: usize) -> Result<(), Error> {
    let Member { name, settings, local } = members[changed];
    match settings.problem(local) {
        Some(problem) => Err(Error::Setting { set: name.to_owned(), problem }),
        None => plan_stages(members).map(drop),
    }
}

const FOREIGN: &str = "this SetId comes from another tick manager";

impl<W: ?Sized, T: 'static> Index<SetId<T>> for Ticks<W> {
    type Output = TickSet<T>;

    #[inline]
    fn index(&self, set: SetId<T>) -> &TickSet<T> {
        let set = self.sets.get(usize::from(set.index)).expect(FOREIGN).get().as_any();
        set.downcast_ref().expect(FOREIGN)
    }
}

impl<W: ?Sized, T: 'static> IndexMut<SetId<T>> for Ticks<W> {
    #[inline]
    fn index_mut(&mut self, set: SetId<T>) -> &mut TickSet<T> {
        self.frame.touched = true;
        let set = self.sets.get_mut(usize::from(set.index)).expect(FOREIGN).get_mut().as_any_mut();
        set.downcast_mut().expect(FOREIGN)
    }
}

impl<W: ?Sized> fmt::Debug for Ticks<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticks").field("sets", &self.stats().collect::<Vec<_>>()).finish_non_exhaustive()
    }
}
