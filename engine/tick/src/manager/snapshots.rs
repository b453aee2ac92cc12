//! Taking and restoring a manager's snapshots, in memory and as bytes.

#[cfg(feature = "serde")]
use serde::{Serialize, de::DeserializeOwned};

use std::sync::Arc;

use super::sets::Kind;
use super::{Ticks, plan};
use crate::error::Error;
use crate::handle::SetId;
use crate::letters::{Command, Message, Receive, Spawn};
use crate::set::state::SetState;
use crate::snapshot::{LetterType, ObjectType, SavedSet, Snapshot};
#[cfg(feature = "serde")]
use crate::snapshot::{codec, format};

impl<W: ?Sized> Ticks<W> {
    /// Lets [snapshots](Snapshot) copy a set's objects. Every set needs this, or [`skip_in_snapshots`](Self::skip_in_snapshots).
    pub fn register<T: Clone + Send + 'static>(&mut self, set: SetId<T>) {
        let number = self[set].state.number;
        if self.registry.has_objects(number) {
            return;
        }
        self.registry.add_objects(number, ObjectType::of::<T>());
        self.registry.add_letter(number, LetterType::of::<Command<T>>());
        self.registry.add_letter(number, LetterType::of::<Spawn<T>>());
    }

    /// Lets snapshots copy messages of type `M` that are on their way to a set: `register_message::<Poison, _>(trolls)`.
    /// Only replies can be, and only if a chain of them outlasts its stage's eight rounds.
    pub fn register_message<M: Clone + Send + 'static, T: Receive<M> + 'static>(&mut self, to: SetId<T>) {
        if !self.registry.has_letter::<Message<T, M>>(self[to].state.number) {
            self.registry.add_letter(to.index, LetterType::of::<Message<T, M>>());
        }
    }

    /// Leaves a set out of snapshots and saves, such as one of particles or widgets. Restoring does not touch it, so no saved
    /// set should depend on it.
    pub fn skip_in_snapshots<T: 'static>(&mut self, set: SetId<T>) {
        self.registry.skip(self[set].state.number);
    }

    /// The sets that snapshots hold.
    fn saved_sets(&self) -> impl Iterator<Item = &SetState> {
        self.sets.iter().map(|set| set.state()).filter(|state| !self.registry.skips(state.number))
    }

    /// Copies the manager into `snapshot`, between frames. [`Snapshot`] has an example.
    pub fn snapshot(&mut self, snapshot: &mut Snapshot) -> Result<(), Error> {
        let _zone = hemiola_trace::zone!("ticks: snapshot");
        self.between_frames()?;
        let exists = |number: u16| self.sets.get(number).is_some() && !self.registry.skips(number);
        self.sets
            .iter()
            .filter(|set| exists(set.state().number))
            .try_for_each(|set| SavedSet::can_take(set, &self.registry, &exists))?;
        snapshot.sets.truncate(self.saved_sets().count());
        snapshot.sets.extend(self.saved_sets().skip(snapshot.sets.len()).map(SavedSet::new));
        let (mut saved, mut result) = (snapshot.sets.iter_mut(), Ok(()));
        self.sets.for_each(|set| {
            if result.is_ok() && !self.registry.skips(set.state().number) {
                result = saved.next().map_or(Ok(()), |saved| saved.take(set, &self.registry));
            }
        });
        let manager = &mut snapshot.manager;
        manager.viewers.clone_from(&self.budgets.common.viewers());
        (manager.paused, manager.time_scale, manager.times) = (self.paused, self.time_scale, self.times);
        manager.vacancies = Arc::clone(&self.sets.vacancies);
        manager.numbers = self.sets.end();
        result
    }

    /// Puts the manager back to a snapshot, between frames. It must have the same sets: remove those that were added since,
    /// and add again those that were removed.
    ///
    /// Handles from before the snapshot are valid again. Later ones are given out anew, so forget them. Requests that remotes
    /// have made since are dropped, and views follow at the next [`begin_frame`](Self::begin_frame). No changes of tier are
    /// listed: read each [`tier`](crate::TickSet::tier) afresh. The settings come back too, but a set that had a budget of
    /// time and has one now keeps today's.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let _zone = hemiola_trace::zone!("ticks: restore");
        self.between_frames()?;
        let moves = self.check_snapshot(snapshot)?;
        self.replan |= moves;
        for saved in &snapshot.sets {
            let Some(set) = self.sets.get_mut(saved.number) else { continue };
            let objects = self.registry.objects(set.state())?;
            saved.restore(set, objects);
            if let Some(board) = self.boards.get_mut(saved.number.into()) {
                board.make_stale();
            }
        }
        let manager = &snapshot.manager;
        self.budgets.set_viewers(&manager.viewers);
        (self.paused, self.time_scale, self.times) = (manager.paused, manager.time_scale, manager.times);
        self.sets.restore_numbers(&manager.vacancies, manager.numbers);
        Ok(())
    }

    /// Returns whether the snapshot's settings would move any set in the plan.
    fn check_snapshot(&self, snapshot: &Snapshot) -> Result<bool, Error> {
        let mut moves = false;
        for saved in &snapshot.sets {
            let state = self.saved_set(saved.number, saved.name)?;
            if !saved.holds_objects_of(self.registry.objects(state)?) {
                return Err(Error::Snapshot(format!("set `{}` had objects of another type", saved.name)));
            }
            self.sets.kind(saved.number).unwrap_or(Kind::Shared).check(&saved.settings, saved.name)?;
            moves |= !plan::is_placed_alike(&saved.settings, state.schedule.settings());
        }
        let saved = |number: u16| snapshot.sets.binary_search_by_key(&number, |saved| saved.number).ok();
        if let Some(new) = self.saved_sets().find(|state| saved(state.number).is_none()) {
            return Err(Error::Snapshot(format!("it has no set `{}`; add that one afterwards", new.name())));
        }
        if snapshot.sets.is_empty() || snapshot.sets.len() != self.saved_sets().count() {
            return Err(Error::Snapshot("it is empty, or has a set twice".to_owned()));
        }
        if moves {
            let saved = |number: u16| saved(number).map(|position| &*snapshot.sets[position].settings);
            plan::depths(&self.sets, &|number| saved(number).or(self.next_settings(number)))?;
        }
        Ok(moves)
    }

    /// Handles hold their set's number, so a set must have the one that it was saved with.
    fn saved_set(&self, number: u16, name: &str) -> Result<&SetState, Error> {
        let problem = match self.sets.number_of(name).and_then(|number| self.sets.get(number)).map(|set| set.state()) {
            Some(state) if state.number == number => return Ok(state),
            Some(state) => format!(
                "set `{name}` was number {number} and is number {}; add the sets in the same order, or after Ticks::prepare_load",
                state.number
            ),
            None => format!("it has a set {name:?}, which this manager lacks"),
        };
        Err(Error::Snapshot(problem))
    }
}

#[cfg(feature = "serde")]
impl<W: ?Sized> Ticks<W> {
    /// As [`register`](Self::register), and also for [`save`](Self::save) and [`load`](Self::load).
    ///
    /// The encoding holds no field names. Raise `version` whenever `T` or its messages change shape. An old save is then
    /// refused and not misread, unless you [`register_migration`](Self::register_migration) for it.
    pub fn register_serde<T: Clone + Send + Serialize + DeserializeOwned + 'static>(
        &mut self,
        set: SetId<T>,
        version: u32,
    ) {
        let number = self[set].state.number;
        self.registry.add_objects(number, ObjectType::with_serde::<T>(version));
        self.register_migration(set, version, |object: T| object);
        self.registry.add_letter(number, LetterType::with_serde::<Command<T>>("command".to_owned()));
        self.registry.add_letter(number, LetterType::with_serde::<Spawn<T>>(codec::SPAWN.to_owned()));
    }

    /// Lets [`load`](Self::load) read a set that was saved as an older `version` of its type. Handles stay valid, and `Old`
    /// may hold them as handles to today's types.
    ///
    /// ```
    /// # use {hemiola_tick::*, serde::{Deserialize, Serialize}};
    /// #[derive(Deserialize)]
    /// struct CitizenV1 { friend: Option<Handle<Citizen>> }
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Citizen { friend: Option<Handle<Citizen>>, gold: u32 }
    /// # impl Tick for Citizen { fn tick(&mut self, _: &(), _: &mut Context<Self>) {} }
    /// # let mut ticks = Ticks::new(Jobs::new(0));
    /// # let citizens = ticks.add_set("citizens", Settings::batched())?;
    ///
    /// ticks.register_serde(citizens, 2);
    /// ticks.register_migration(citizens, 1, |old: CitizenV1| Citizen { friend: old.friend, gold: 0 });
    /// # Ok::<(), Error>(())
    /// ```
    pub fn register_migration<Old: DeserializeOwned, T: Clone + Send + 'static>(
        &mut self,
        set: SetId<T>,
        version: u32,
        migrate: impl Fn(Old) -> T + 'static,
    ) {
        self.registry.add_reader(self[set].state.number, version, codec::Reader::new(migrate));
    }

    /// As [`register_message`](Self::register_message), and also for saves, in which `name` stands for the type.
    pub fn register_serde_message<M, T>(&mut self, to: SetId<T>, name: &str)
    where
        M: Clone + Send + Serialize + DeserializeOwned + 'static,
        T: Receive<M> + 'static,
    {
        self.registry
            .add_letter(self[to].state.number, LetterType::with_serde::<Message<T, M>>(format!("message {name}")));
    }

    /// A [snapshot](Snapshot) as versioned bytes, which are the same on every platform.
    ///
    /// ```
    /// # use {hemiola_tick::*, serde::{Deserialize, Serialize}};
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Citizen { friend: Option<Handle<Citizen>> }
    /// # impl Tick for Citizen { fn tick(&mut self, _: &(), _: &mut Context<Self>) {} }
    ///
    /// fn new_game() -> Result<(Ticks, SetId<Citizen>), Error> {
    ///     let mut ticks = Ticks::new(Jobs::default());
    ///     let citizens = ticks.add_set("citizens", Settings::priority_async(Budget::Count(100)))?;
    ///     ticks.register_serde(citizens, 1);
    ///     Ok((ticks, citizens))
    /// }
    ///
    /// let (mut ticks, citizens) = new_game()?;
    /// let ada = ticks[citizens].insert(Citizen { friend: None });
    /// let bytes = ticks.save()?;
    ///
    /// let (mut loaded, citizens) = new_game()?;
    /// loaded.load(&bytes)?;
    /// assert!(loaded[citizens].get(ada).is_some());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn save(&mut self) -> Result<Vec<u8>, Error> {
        let mut snapshot = Snapshot::default();
        self.snapshot(&mut snapshot)?;
        format::write(snapshot, self.saved_sets(), &self.registry)
    }

    /// Returns the names of the sets that a save holds, for a game whose sets come and go. Add those that are missing, in any
    /// order, and then [`load`](Self::load). Remove the sets of another level first, and add skipped sets last.
    pub fn prepare_load(&mut self, bytes: &[u8]) -> Result<Vec<String>, Error> {
        let body = format::read_body(bytes)?;
        let saved = body.sets.iter().map(|set| (set.number, &set.name));
        for (number, name) in body.vacancies.iter().map(|(number, name, _)| (*number, name)).chain(saved) {
            self.sets.reserve_number(name, number);
        }
        Ok(body.sets.into_iter().map(|set| set.name).collect())
    }

    /// [Restores](Self::restore) what [`save`](Self::save) wrote. A registered set that the save lacks, as one that a patch
    /// has added, starts empty. A function cannot be saved, so a set that had a [custom priority](crate::Priority::custom)
    /// must have one now, and keeps it.
    pub fn load(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.between_frames()?;
        let mut snapshot = format::read(bytes, |number, name| self.saved_set(number, name), &self.registry)?;
        let saved: std::collections::BTreeSet<u16> = snapshot.sets.iter().map(|set| set.number).collect();
        self.sets.for_each(|set| {
            let number = set.state().number;
            if let Some(objects) = self.registry.objects(set.state()).ok().filter(|_| !saved.contains(&number)) {
                snapshot.sets.push(SavedSet::empty(set, objects, snapshot.manager.times));
            }
        });
        snapshot.sets.sort_by_key(|set| set.number);
        self.restore(&snapshot)
    }
}
