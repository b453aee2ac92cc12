//! Where a manager keeps its sets.
//!
//! Each kind has a list of its own. The plan sorts those lists by stage, so the sets that go to workers are a slice that
//! can be split off.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use super::numbers::Vacancies;
use crate::error::Error;
use crate::mail::Recipients;
use crate::set::erased::{AnySet, LocalSet, SharedSet};
use crate::settings::{Place, Settings};

/// How a set is ticked: through [`Tick`](crate::Tick), through [`LocalTick`](crate::LocalTick), or by a closure.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Shared,
    Local,
    Driven,
}

impl Kind {
    /// Names the first thing that is wrong with these settings for a set of this kind.
    pub fn check(self, settings: &Settings, set: &str) -> Result<(), Error> {
        settings.check(set)?;
        let problem = match self {
            Self::Local | Self::Driven if settings.parallel_delivery => {
                "a local or driven set receives its messages on the game thread only"
            }
            Self::Driven if settings.ticking == Place::Async || !settings.after.is_empty() => {
                "a driven set runs when you call it, so it cannot tick asynchronously or have prerequisites"
            }
            Self::Local if settings.ticking != Place::GameThread => {
                "a local set ticks on the game thread only; implement Tick and use add_set to tick elsewhere"
            }
            _ => return Ok(()),
        };
        Err(Error::Setting { set: set.to_owned(), problem })
    }
}

/// Where the set with some number is.
#[derive(Clone, Copy)]
struct Home {
    kind: Kind,
    position: usize,
    /// Whether it is listed in `touched`.
    touched: bool,
}

pub(super) struct Sets<W: ?Sized> {
    pub shared: Vec<Box<dyn SharedSet<W>>>,
    pub local: Vec<Box<dyn LocalSet<W>>>,
    pub driven: Vec<Box<dyn AnySet>>,
    homes: Vec<Option<Home>>,
    numbers: HashMap<&'static str, u16>,
    /// The numbers in use, ascending.
    in_use: Vec<u16>,
    /// Snapshots share them until they change.
    pub vacancies: Arc<Vacancies>,
    /// The sets that may have changed since they were last refreshed.
    touched: Vec<u16>,
    /// The sets that have been sent mail since this was last emptied, some more than once.
    pub receivers: Vec<u16>,
}

impl<W: ?Sized> Sets<W> {
    pub fn new() -> Self {
        Self {
            shared: Vec::new(),
            local: Vec::new(),
            driven: Vec::new(),
            homes: Vec::new(),
            numbers: HashMap::new(),
            in_use: Vec::new(),
            vacancies: Arc::default(),
            touched: Vec::new(),
            receivers: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// One more than the highest number that a set has had.
    pub fn end(&self) -> usize {
        self.homes.len()
    }

    pub fn number_of(&self, name: &str) -> Option<u16> {
        self.numbers.get(name).copied()
    }

    pub fn kind(&self, number: u16) -> Option<Kind> {
        Some((*self.homes.get(usize::from(number))?)?.kind)
    }

    #[inline]
    pub fn get(&self, number: u16) -> Option<&dyn AnySet> {
        let Home { kind, position, .. } = (*self.homes.get(usize::from(number))?)?;
        Some(match kind {
            Kind::Shared => &*self.shared[position],
            Kind::Local => &*self.local[position],
            Kind::Driven => &*self.driven[position],
        })
    }

    #[inline]
    pub fn get_mut(&mut self, number: u16) -> Option<&mut dyn AnySet> {
        let Home { kind, position, .. } = (*self.homes.get(usize::from(number))?)?;
        Some(match kind {
            Kind::Shared => &mut *self.shared[position],
            Kind::Local => &mut *self.local[position],
            Kind::Driven => &mut *self.driven[position],
        })
    }

    /// As [`get_mut`](Self::get_mut), and lists the set to be refreshed.
    #[inline]
    pub fn touch(&mut self, number: u16) -> Option<&mut dyn AnySet> {
        let home = self.homes.get_mut(usize::from(number))?.as_mut()?;
        if !std::mem::replace(&mut home.touched, true) {
            self.touched.push(number);
        }
        self.get_mut(number)
    }

    #[inline]
    pub fn pop_touched(&mut self) -> Option<&mut dyn AnySet> {
        let number = self.touched.pop()?;
        self.homes[usize::from(number)].as_mut()?.touched = false;
        self.get_mut(number)
    }

    /// By number.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &dyn AnySet> {
        self.in_use.iter().map(|&number| self.get(number).expect("a number in use has a home"))
    }

    /// By number.
    pub fn for_each(&mut self, mut work: impl FnMut(&mut dyn AnySet)) {
        for place in 0..self.in_use.len() {
            work(self.get_mut(self.in_use[place]).expect("a number in use has a home"));
        }
    }

    /// In the order of the plan.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut dyn AnySet> {
        let shared = self.shared.iter_mut().map(|set| &mut **set as &mut dyn AnySet);
        let local = self.local.iter_mut().map(|set| &mut **set as &mut dyn AnySet);
        shared.chain(local).chain(self.driven.iter_mut().map(|set| &mut **set as &mut dyn AnySet))
    }

    /// The number of a set that is to be added.
    pub fn next_number(&self, name: &str) -> Result<u16, Error> {
        let any_vacant = || self.vacancies.iter().next().map(|(number, ..)| number);
        self.vacancies.number_of(name).or(u16::try_from(self.end()).ok()).or_else(any_vacant).ok_or(Error::TooManySets)
    }

    /// Gives its number to the set that has just been pushed on the list of this kind.
    pub fn enter(&mut self, number: u16, name: &'static str, kind: Kind) {
        let lens = [self.shared.len(), self.local.len(), self.driven.len()];
        self.homes.resize(self.end().max(usize::from(number) + 1), None);
        self.homes[usize::from(number)] = Some(Home { kind, position: lens[kind as usize] - 1, touched: false });
        self.in_use.insert(self.in_use.partition_point(|&other| other < number), number);
        self.numbers.insert(name, number);
    }

    pub fn remove(&mut self, number: u16) -> Option<Box<dyn AnySet + '_>> {
        let Home { kind, position, .. } = self.homes.get_mut(usize::from(number))?.take()?;
        let mut set: Box<dyn AnySet> = match kind {
            Kind::Shared => self.shared.swap_remove(position),
            Kind::Local => self.local.swap_remove(position),
            Kind::Driven => self.driven.swap_remove(position),
        };
        let moved = match kind {
            Kind::Shared => self.shared.get(position).map(|set| set.state().number),
            Kind::Local => self.local.get(position).map(|set| set.state().number),
            Kind::Driven => self.driven.get(position).map(|set| set.state().number),
        };
        if let Some(moved) = moved {
            rehome(&mut self.homes, moved, position);
        }
        self.numbers.remove(set.state().name());
        self.in_use.retain(|&other| other != number);
        Arc::make_mut(&mut self.vacancies).insert(number, set.state().name(), set.bequest());
        self.touched.retain(|&touched| touched != number);
        Some(set)
    }

    /// Takes over the vacancies and the [`end`](Self::end) of a snapshot, so that sets which are added later get the same
    /// numbers and handles as they did after it.
    pub fn restore_numbers(&mut self, vacancies: &Arc<Vacancies>, end: usize) {
        while self.homes.pop_if(|home| home.is_none()).is_some() {}
        self.homes.resize(self.end().max(end.min(1 << 16)), None);
        if !Arc::ptr_eq(&self.vacancies, vacancies) {
            self.vacancies = Arc::clone(vacancies);
            for (number, name, _) in vacancies.iter() {
                if !matches!(self.homes.get(usize::from(number)), Some(None)) || self.numbers.contains_key(name) {
                    Arc::make_mut(&mut self.vacancies).take(number);
                }
            }
        }
    }

    /// Keeps a number for the set of this name, unless either is in use.
    #[cfg(feature = "serde")]
    pub fn reserve_number(&mut self, name: &str, number: u16) {
        if self.get(number).is_none() && self.number_of(name).is_none() {
            self.homes.resize(self.end().max(usize::from(number) + 1), None);
            let vacancies = Arc::make_mut(&mut self.vacancies);
            let generations = vacancies.take(number);
            vacancies.insert(number, name, generations);
        }
    }

    /// Puts the shared and the local sets in the order of a key for each number.
    pub fn sort<K: Ord>(&mut self, key: impl Fn(u16) -> K) {
        self.shared.sort_by_cached_key(|set| key(set.state().number));
        self.local.sort_by_cached_key(|set| key(set.state().number));
        let shared = self.shared.iter().map(|set| set.state().number).enumerate();
        for (position, number) in shared.chain(self.local.iter().map(|set| set.state().number).enumerate()) {
            rehome(&mut self.homes, number, position);
        }
    }
}

fn rehome(homes: &mut [Option<Home>], number: u16, position: usize) {
    if let Some(home) = &mut homes[usize::from(number)] {
        home.position = position;
    }
}

impl<W: ?Sized> Recipients for Sets<W> {
    fn set(&mut self, number: u16) -> Option<&mut dyn Any> {
        if self.receivers.last() != Some(&number) {
            self.receivers.push(number);
        }
        Some(self.touch(number)?.as_any_mut())
    }
}
