//! A copy of all that decides a manager's future.

#[cfg(feature = "serde")]
pub(crate) mod format;
mod letters;
mod objects;

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use letters::LetterType;
use letters::SavedBundle;
pub(crate) use objects::ObjectType;

use crate::column::saved_struct;
use crate::error::Error;
use crate::priority::Viewer;
use crate::rank::{Knowledge, Status};
use crate::schedule::Schedule;
use crate::set::erased::AnySet;
use crate::set::slots::Slots;
use crate::settings::Settings;
use crate::state::SetState;

/// A manager's objects and all else that decides its future: handles, pending time, turn order, tiers, sleepers, waiting
/// mail, settings and viewers. Use one again and again, and it allocates only what your types' `clone_from` does.
///
/// With budgets of counts, or none, a restored manager goes on exactly as the original did, on any number of workers.
///
/// ```
/// # use {hemiola_tick::*, std::time::Duration};
/// #[derive(Clone)]
/// struct Citizen { age: Duration }
/// impl Tick for Citizen {
///     fn tick(&mut self, _: &(), cx: &mut Context<Self>) { self.age += cx.elapsed(); }
/// }
///
/// let mut ticks = Ticks::new(Jobs::default());
/// let citizens = ticks.add_set("citizens", Settings::priority_async(Budget::Count(100)))?;
/// ticks.register(citizens);
/// let ada = ticks[citizens].insert(Citizen { age: Duration::ZERO });
///
/// let mut snapshot = Snapshot::default();
/// ticks.snapshot(&mut snapshot)?;
/// ticks.begin_frame(Duration::from_millis(16));
/// ticks.run(&mut ());
/// ticks.restore(&snapshot)?;
/// assert_eq!(ticks[citizens].get(ada).unwrap().age, Duration::ZERO);
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct Snapshot {
    pub(crate) manager: SavedManager,
    pub(crate) sets: Vec<SavedSet>,
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sets: Vec<_> = self.sets.iter().map(|set| set.name).collect();
        f.debug_struct("Snapshot").field("sets", &sets).finish_non_exhaustive()
    }
}

saved_struct! {
    pub(crate) struct SavedManager {
        pub viewers: Vec<Viewer>,
        pub paused: bool,
        pub time_scale: f32,
        pub vacancies: Vec<Vacancy>,
        /// One more than the highest number that a set has had.
        pub numbers: usize,
    }
}

saved_struct! {
    /// The number of a removed set, and a generation that none of its handles had.
    pub(crate) struct Vacancy {
        pub name: String,
        pub number: u16,
        pub generation: u16,
    }
}

saved_struct! {
    /// The plain data of a set.
    pub(crate) struct SavedState {
        schedule: Schedule,
        slots: Slots,
        status: Status,
        knowledge: Option<Knowledge>,
    }
}

pub(crate) struct SavedSet {
    pub number: u16,
    pub name: &'static str,
    pub settings: Arc<Settings>,
    state: SavedState,
    objects: Box<dyn Any + Send>,
    mail: Vec<SavedBundle>,
}

/// How to copy one set's objects, and the letters that it can be sent.
#[derive(Default)]
struct Registration {
    objects: Option<ObjectType>,
    skipped: bool,
    letters: Vec<LetterType>,
}

/// By set number.
#[derive(Default)]
pub(crate) struct Registry(HashMap<u16, Registration>);

impl Registry {
    pub fn add_objects(&mut self, set: u16, objects: ObjectType) {
        let registration = self.0.entry(set).or_default();
        (registration.objects, registration.skipped) = (Some(objects), false);
    }

    pub fn add_letter(&mut self, set: u16, letter: LetterType) {
        let letters = &mut self.0.entry(set).or_default().letters;
        letters.retain(|known| known.kind != letter.kind);
        letters.push(letter);
    }

    pub fn has_objects(&self, set: u16) -> bool {
        self.0.get(&set).is_some_and(|registration| registration.objects.is_some())
    }

    pub fn has_letter<L: 'static>(&self, set: u16) -> bool {
        self.letters(set).iter().any(|letter| letter.kind == TypeId::of::<L>())
    }

    pub fn skip(&mut self, set: u16) {
        self.0.insert(set, Registration { skipped: true, ..Registration::default() });
    }

    pub fn skips(&self, set: u16) -> bool {
        self.0.get(&set).is_some_and(|registration| registration.skipped)
    }

    pub fn remove(&mut self, set: u16) {
        self.0.remove(&set);
    }

    pub fn objects(&self, state: &SetState) -> Result<&ObjectType, Error> {
        self.0.get(&state.index).and_then(|registration| registration.objects.as_ref()).ok_or_else(|| {
            Error::Snapshot(format!(
                "set `{}` is not registered; call Ticks::register or skip_in_snapshots",
                state.name.as_str()
            ))
        })
    }

    fn letters(&self, set: u16) -> &[LetterType] {
        self.0.get(&set).map_or(&[], |registration| &registration.letters)
    }
}

impl SavedSet {
    pub fn new(state: &SetState) -> Self {
        let (number, name, settings) = (state.index, state.name.as_str(), Arc::clone(&state.settings));
        Self { number, name, settings, state: SavedState::default(), objects: Box::new(()), mail: Vec::new() }
    }

    /// Whether [`take`](Self::take) would find all that it needs. `exists` tells whether a set is part of the snapshot.
    pub fn can_take(state: &SetState, registry: &Registry, exists: &dyn Fn(u16) -> bool) -> Result<(), Error> {
        registry.objects(state)?;
        let mut waiting = state.out.requests.mail.waiting();
        match waiting.find(|bundle| exists(bundle.set) && letters::type_of(bundle, registry).is_none()) {
            None => Ok(()),
            Some(bundle) => Err(Error::Snapshot(format!(
                "mail from set `{}` is waiting, and its type {} is not registered; call Ticks::register_message",
                state.name.as_str(),
                bundle.type_name
            ))),
        }
    }

    pub fn take(&mut self, set: &mut dyn AnySet, registry: &Registry) -> Result<(), Error> {
        (registry.objects(set.state())?.take)(set.as_any_mut(), &mut self.objects, &mut self.state.slots);
        let SetState { index, name, settings, schedule, ranking, out, .. } = set.state_mut();
        (self.number, self.name, self.settings) = (*index, name.as_str(), Arc::clone(settings));
        let (status, knowledge) = ranking.saved(&mut out.journal, &mut schedule.level_changes);
        self.state.status = status;
        match (&mut self.state.knowledge, knowledge) {
            (Some(saved), Some(knowledge)) => saved.clone_from(knowledge),
            (saved, knowledge) => *saved = knowledge.cloned(),
        }
        self.state.schedule.clone_from(schedule);
        self.mail.clear();
        self.mail.extend(out.requests.mail.waiting().filter_map(|bundle| SavedBundle::copy(&bundle, registry)));
        Ok(())
    }

    pub fn holds_objects_of(&self, objects: &ObjectType) -> bool {
        (*self.objects).type_id() == objects.saved
    }

    pub fn restore(&self, set: &mut dyn AnySet, objects: &ObjectType) {
        let _memory = set.state().memory.enter();
        (objects.restore)(set.as_any_mut(), &*self.objects, &self.state.slots);
        let state = set.state_mut();
        state.set_settings(Arc::clone(&self.settings));
        state.schedule.clone_from(&self.state.schedule);
        state.ranking.restore(self.state.status, self.state.knowledge.as_ref(), &mut state.out.journal);
        state.vacated.iter_mut().for_each(Vec::clear);
        state.level_changes.clear();
        state.out.requests.mail.clear();
        self.mail.iter().for_each(|bundle| bundle.post(&mut state.out.requests.mail));
    }
}
