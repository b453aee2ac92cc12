//! A copy of all that decides a manager's future.

#[cfg(feature = "serde")]
pub(crate) mod codec;
#[cfg(feature = "serde")]
pub(crate) mod format;
mod letters;
mod objects;
#[cfg(feature = "serde")]
mod version_1;

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use letters::LetterType;
use letters::SavedBundle;
pub(crate) use objects::ObjectType;

use crate::error::Error;
use crate::manager::numbers::Vacancies;
use crate::priority::Viewer;
use crate::schedule::saved::SavedSchedule;
use crate::set::erased::AnySet;
use crate::set::state::SetState;
use crate::settings::Settings;
use crate::slots::Slots;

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

#[derive(Default)]
pub(crate) struct SavedManager {
    pub viewers: Vec<Viewer>,
    pub paused: bool,
    pub time_scale: f32,
    pub times: [u64; 2],
    pub vacancies: Arc<Vacancies>,
    /// One more than the highest number that a set has had.
    pub numbers: usize,
}

pub(crate) struct SavedSet {
    pub number: u16,
    pub name: &'static str,
    pub settings: Arc<Settings>,
    schedule: SavedSchedule,
    slots: Slots,
    objects: Box<dyn Any + Send>,
    mail: Vec<SavedBundle>,
}

/// How to copy one set's objects, and the letters that it can be sent.
#[derive(Default)]
struct Registration {
    objects: Option<ObjectType>,
    skipped: bool,
    letters: Vec<LetterType>,
    /// By the version of the type that each reads.
    #[cfg(feature = "serde")]
    readers: HashMap<u32, codec::Reader>,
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

    #[cfg(feature = "serde")]
    pub fn add_reader(&mut self, set: u16, version: u32, reader: codec::Reader) {
        self.0.entry(set).or_default().readers.insert(version, reader);
    }

    #[cfg(feature = "serde")]
    fn reader(&self, set: u16, version: u32) -> Option<&codec::Reader> {
        self.0.get(&set)?.readers.get(&version)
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
        self.0.get(&state.number).and_then(|registration| registration.objects.as_ref()).ok_or_else(|| {
            Error::Snapshot(format!(
                "set `{}` is not registered; call Ticks::register or skip_in_snapshots",
                state.name()
            ))
        })
    }

    fn letters(&self, set: u16) -> &[LetterType] {
        self.0.get(&set).map_or(&[], |registration| &registration.letters)
    }
}

impl SavedSet {
    pub fn new(state: &SetState) -> Self {
        let (number, name, settings) = (state.number, state.name(), Arc::clone(state.schedule.shared_settings()));
        let (schedule, slots, mail) = Default::default();
        Self { number, name, settings, schedule, slots, objects: Box::new(()), mail }
    }

    /// A set as it would be with no objects, at these times of the game clock and the real one.
    #[cfg(feature = "serde")]
    pub fn empty(set: &mut dyn AnySet, objects: &ObjectType, times: [u64; 2]) -> Self {
        let time = times[usize::from(set.state().schedule.settings().clock == crate::settings::Clock::Real)];
        let (schedule, slots) = (SavedSchedule::empty(time), Slots::new(set.bequest()));
        Self { schedule, slots, objects: (objects.empty)(), ..Self::new(set.state()) }
    }

    /// Whether [`take`](Self::take) would find all that it needs. `exists` tells whether a set is part of the snapshot.
    pub fn can_take(set: &dyn AnySet, registry: &Registry, exists: &dyn Fn(u16) -> bool) -> Result<(), Error> {
        let (state, mut waiting) = (set.state(), set.mail().waiting());
        registry.objects(state)?;
        match waiting.find(|bundle| exists(bundle.set) && letters::type_of(bundle, registry).is_none()) {
            None => Ok(()),
            Some(bundle) => Err(Error::Snapshot(format!(
                "mail from set `{}` is waiting, and its type {} is not registered; call Ticks::register_message",
                state.name(),
                bundle.type_name
            ))),
        }
    }

    pub fn take(&mut self, set: &mut dyn AnySet, registry: &Registry) -> Result<(), Error> {
        (registry.objects(set.state())?.take)(set.as_any_mut(), &mut self.objects, &mut self.slots);
        let SetState { number, schedule, .. } = set.state_mut();
        (self.number, self.name, self.settings) = (*number, schedule.name(), Arc::clone(schedule.shared_settings()));
        schedule.save(&mut self.schedule);
        self.mail.clear();
        self.mail.extend(set.mail().waiting().filter_map(|bundle| SavedBundle::copy(&bundle, registry)));
        Ok(())
    }

    pub fn holds_objects_of(&self, objects: &ObjectType) -> bool {
        (*self.objects).type_id() == objects.saved
    }

    pub fn restore(&self, set: &mut dyn AnySet, objects: &ObjectType) {
        let _memory = set.state().schedule.memory();
        (objects.restore)(set.as_any_mut(), &*self.objects, &self.slots);
        let (state, mut settings) = (set.state_mut(), Arc::clone(&self.settings));
        // How much time there is depends on the machine and the program, and not on the game's state.
        let own = state.schedule.settings();
        if own.is_timed() && settings.is_timed() && own.budget != settings.budget {
            Arc::make_mut(&mut settings).budget = own.budget;
        }
        state.schedule.restore(&self.schedule, settings);
        state.vacated.iter_mut().for_each(Vec::clear);
        set.mail_mut().clear();
        self.mail.iter().for_each(|bundle| bundle.post(set.mail_mut()));
    }
}
