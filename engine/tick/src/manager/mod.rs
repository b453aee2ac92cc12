//! The tick manager: its sets and their settings. [`frame`] runs them.

mod budgets;
mod driven;
mod frame;
pub(crate) mod graph;
pub(crate) mod numbers;
mod opening;
mod plan;
mod sets;
mod settle;
mod snapshots;
mod stages;
mod tape;
mod update;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use frame::Frame;
use hemiola_jobs::Jobs;
use plan::StagePlan;
use sets::{Kind, Sets};
use stages::{Lend, lend};
use tape::Tape;

use crate::budget::Budgets;
use crate::error::Error;
use crate::handle::SetId;
use crate::object::{LocalTick, Tick};
use crate::priority::PriorityInput;
use crate::schedule::Schedule;
use crate::schedule::batch::parallel::spread;
use crate::set::TickSet;
use crate::set::publishing::publish;
use crate::set::state::SetState;
use crate::settings::{Clock, Settings};
use crate::slots::Slots;
use crate::snapshot::Registry;
use crate::stats::Stats;
use crate::views::{Boards, Publish, Published, Views};

const UNKNOWN_SET: &str = "this SetId names a set that was removed, or comes from another tick manager";

/// Holds sets of objects, and ticks them under their budgets. `W` is whatever your ticks need from the rest of the
/// game; it is lent afresh for each [`run`](Self::run).
///
/// The manager stays on the thread that made it, since its sets may hold types that are not `Send`.
pub struct Ticks<W: ?Sized = ()> {
    budgets: Budgets,
    sets: Sets<W>,
    boards: Boards,
    stages: Vec<StagePlan>,
    /// Whether sets or settings have changed so that the stages must be planned again.
    replan: bool,
    /// Settings that were changed during a frame, and apply from the next.
    changes: BTreeMap<u16, Settings>,
    frame: Frame,
    tape: Tape,
    registry: Registry,
    /// Known once there is a set that needs `W: Sync`.
    lend: Option<Lend<W>>,
    paused: bool,
    time_scale: f32,
    /// The nanoseconds that have passed on each [`Clock`], with which a new set starts.
    times: [u64; 2],
    error: Option<Error>,
}

impl<W: ?Sized> Ticks<W> {
    /// A manager that scores and ticks on these workers, and measures budgets with the system's clock.
    /// The [crate's first page](crate) has an example.
    pub fn new(jobs: Jobs) -> Self {
        Self::with(Budgets::new(jobs))
    }

    /// A manager that measures budgets with your clock, which may start anywhere: for tests, or another timer.
    pub fn with_stopwatch(jobs: Jobs, now: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self::with(Budgets::with_stopwatch(jobs, now))
    }

    fn with(budgets: Budgets) -> Self {
        Self {
            budgets,
            sets: Sets::new(),
            boards: Boards::default(),
            stages: Vec::new(),
            replan: false,
            changes: BTreeMap::new(),
            frame: Frame::default(),
            tape: Tape::default(),
            registry: Registry::default(),
            lend: None,
            paused: false,
            time_scale: 1.0,
            times: [0; 2],
            error: None,
        }
    }

    /// Adds an empty set. Its name is unique, and labels its zones and stats.
    ///
    /// ```
    /// # use {hemiola_tick::*, std::time::Duration};
    /// # struct Wolf;
    /// # impl Tick for Wolf { fn tick(&mut self, _: &(), _: &mut Context<Self>) {} }
    /// let mut ticks = Ticks::new(Jobs::default());
    /// let wolves = ticks.add_set("wolves", Settings::budgeted())?;
    /// ticks[wolves].insert(Wolf);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn add_set<T: Tick<W>>(&mut self, name: &str, settings: Settings) -> Result<SetId<T>, Error>
    where
        W: Sync,
    {
        self.add(name, settings, Kind::Shared, T::priority_input, |ticks, set| {
            ticks.lend = Some(lend);
            ticks.sets.shared.push(Box::new(TickSet { spread: Some(spread), ..set }));
        })
    }

    /// Adds an empty set that ticks on the game thread only, before the other sets of its stage.
    pub fn add_local_set<T: LocalTick<W>>(&mut self, name: &str, settings: Settings) -> Result<SetId<T>, Error> {
        self.add(name, settings, Kind::Local, T::priority_input, |ticks, set| ticks.sets.local.push(Box::new(set)))
    }

    fn add<T: 'static>(
        &mut self,
        name: &str,
        settings: Settings,
        kind: Kind,
        input: fn(&T) -> Option<PriorityInput>,
        store: impl FnOnce(&mut Self, TickSet<T>),
    ) -> Result<SetId<T>, Error> {
        let (state, slots) = self.new_state(name, settings, kind)?;
        let (number, name, _memory) = (state.number, state.name(), state.schedule.memory());
        if slots.inherited.is_empty() {
            self.boards.note_set::<T>(number);
        }
        store(self, TickSet::new(state, slots, input));
        self.sets.enter(number, name, kind);
        self.replan = true;
        Ok(SetId::new(number))
    }

    /// Nothing runs after a new set yet, so its own prerequisites are all that there is to check.
    fn new_state(&mut self, name: &str, settings: Settings, kind: Kind) -> Result<(SetState, Slots), Error> {
        let number = self.sets.next_number(name)?;
        if self.sets.number_of(name).is_some() {
            return Err(Error::DuplicateName(name.to_owned()));
        }
        kind.check(&settings, name)?;
        for before in &settings.after {
            if before == name {
                return Err(Error::Cycle(vec![name.to_owned(); 2]));
            }
            plan::prerequisite(&self.sets, &|set| self.next_settings(set), (name, settings.phase), before)?;
        }
        let time = if self.tape.has_old_rules() { 0 } else { self.times[usize::from(settings.clock == Clock::Real)] };
        let slots = Slots::new(Arc::make_mut(&mut self.sets.vacancies).take(number));
        Ok((SetState::new(number, Schedule::new(name, settings, &self.budgets, time)), slots))
    }

    /// Removes a set between frames, and drops its objects. Its name can be used again.
    ///
    /// Its handles are refused from then on. Its `SetId` names the next set of the same name; until there is one, indexing
    /// with it panics, and what ticks spawn in it is dropped.
    pub fn remove_set<T: 'static>(&mut self, set: SetId<T>) -> Result<(), Error> {
        let name = self[set].state.name();
        self.between_frames()?;
        if let Some(other) =
            self.sets.iter().find(|other| other.state().schedule.settings().after.iter().any(|before| before == name))
        {
            return Err(Error::StillNeeded { set: name.to_owned(), dependent: other.state().name().to_owned() });
        }
        self.boards.remove(set.index);
        self.registry.remove(set.index);
        self.replan = true;
        self.sets.remove(set.index);
        Ok(())
    }

    /// Changes a set's settings: at once between frames, or else from the next frame. Objects keep their pending time.
    ///
    /// ```
    /// # use {hemiola_tick::*, std::time::Duration};
    /// # struct Wolf;
    /// # impl Tick for Wolf { fn tick(&mut self, _: &(), _: &mut Context<Self>) {} }
    /// # let mut ticks = Ticks::new(Jobs::new(0));
    /// # let wolves = ticks.add_set::<Wolf>("wolves", Settings::batched())?;
    /// ticks.configure(wolves, |s| s.budget = Duration::from_millis(1).into())?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn configure<T>(&mut self, set: SetId<T>, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let settings = self.next_settings(set.index).expect(UNKNOWN_SET).clone().with(change);
        self.change_settings(set.index, settings)
    }

    fn change_settings(&mut self, number: u16, settings: Settings) -> Result<(), Error> {
        let (set, kind) = self.sets.get(number).zip(self.sets.kind(number)).expect(UNKNOWN_SET);
        kind.check(&settings, set.state().name())?;
        if self
            .next_settings(number)
            .is_some_and(|before| (before.phase, &before.after) != (settings.phase, &settings.after))
        {
            plan::depths(&self.sets, &|set| if set == number { Some(&settings) } else { self.next_settings(set) })?;
        }
        self.changes.insert(number, settings);
        if !self.is_under_way() {
            self.close_frame();
        }
        Ok(())
    }

    /// The settings that a set will have next frame.
    fn next_settings(&self, number: u16) -> Option<&Settings> {
        self.changes.get(&number).or_else(|| Some(self.sets.get(number)?.state().schedule.settings()))
    }

    fn apply_changes(&mut self) {
        while let Some((number, settings)) = self.changes.pop_first() {
            let Some(state) = self.sets.get_mut(number).map(|set| set.state_mut()) else { continue };
            self.replan |= !plan::is_placed_alike(state.schedule.settings(), &settings);
            state.schedule.set_settings(Arc::new(settings));
        }
    }

    /// Makes a set's objects readable by ticks, through [`Context::read`](crate::Context::read), and by you, through
    /// [`views`](Self::views). It costs by the objects that tick or change, not by the set.
    pub fn publish<T: Publish + 'static>(&mut self, set: SetId<T>) {
        let objects = &mut self[set];
        objects.publisher = Some(publish::<T>);
        objects.state.vacated.get_or_insert_default();
        objects.state.schedule.publish();
        self.boards.add(set);
    }

    /// What a set has published. Changes that you make show after the next [`begin_frame`](Self::begin_frame) or
    /// [`run`](Self::run).
    ///
    /// # Panics
    /// If [`publish`](Self::publish) was not called for the set.
    pub fn views<T: Publish + 'static>(&self, set: SetId<T>) -> &Views<T> {
        self.boards.get(set)
    }

    /// Lets other threads read all sets' [`views`](Self::views), until `published` is cleared.
    pub fn share_views(&self, published: &mut Published) {
        self.boards.share(published);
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

    /// The first error since the last call that had no call to come out of: an [`Error::Avalanche`].
    pub fn take_error(&mut self) -> Option<Error> {
        self.error.take()
    }

    /// What each set did in the latest frame, in the order that they were added. A name that is used again keeps its place.
    pub fn stats(&self) -> impl ExactSizeIterator<Item = Stats> {
        self.sets.iter().map(|set| set.state().stats())
    }
}

impl<W: ?Sized, T: 'static> Index<SetId<T>> for Ticks<W> {
    type Output = TickSet<T>;

    #[inline]
    fn index(&self, set: SetId<T>) -> &TickSet<T> {
        self.sets.get(set.index).and_then(|set| set.as_any().downcast_ref()).expect(UNKNOWN_SET)
    }
}

impl<W: ?Sized, T: 'static> IndexMut<SetId<T>> for Ticks<W> {
    #[inline]
    fn index_mut(&mut self, set: SetId<T>) -> &mut TickSet<T> {
        self.sets.touch(set.index).and_then(|set| set.as_any_mut().downcast_mut()).expect(UNKNOWN_SET)
    }
}

impl<W: ?Sized> fmt::Debug for Ticks<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticks").field("sets", &self.stats().collect::<Vec<_>>()).finish_non_exhaustive()
    }
}
