//! Where a manager keeps its sets.
//!
//! Each kind has a list of its own. The plan sorts those lists by stage, so the sets that go to workers are a slice that
//! can be split off.

use std::any::Any;
use std::collections::HashMap;

use crate::error::Error;
use crate::mail::Recipients;
use crate::set::erased::{AnySet, LocalSet, SharedSet};
use crate::set::present::Present;
use crate::settings::Kind;
use crate::snapshot::Vacancy;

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
    pub vacancies: Vec<Vacancy>,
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
            vacancies: Vec::new(),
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
        Present::new((0..self.end()).map(|number| self.get(number as u16)), self.end() - self.len())
    }

    /// By number.
    #[inline]
    pub fn for_each(&mut self, mut work: impl FnMut(&mut dyn AnySet)) {
        for number in 0..self.end() {
            self.get_mut(number as u16).into_iter().for_each(&mut work);
        }
    }

    /// The number and the first generation of a set that is to be added. A name gets back the number that it had, so an old
    /// `SetId` never leads to an unrelated set, until all numbers have been used.
    pub fn next_number(&self, name: &str) -> Result<(u16, u16), Error> {
        let reuse = |vacancy: &Vacancy| (vacancy.number, vacancy.generation);
        let own = self.vacancies.iter().find(|vacancy| vacancy.name == name).map(reuse);
        let unused = u16::try_from(self.end()).ok().map(|number| (number, 0));
        own.or(unused).or(self.vacancies.first().map(reuse)).ok_or(Error::TooManySets)
    }

    /// Gives its number to the set that has just been pushed on the list of this kind.
    pub fn enter(&mut self, number: u16, name: &'static str, kind: Kind) {
        let lens = [self.shared.len(), self.local.len(), self.driven.len()];
        self.homes.resize(self.end().max(usize::from(number) + 1), None);
        self.homes[usize::from(number)] = Some(Home { kind, position: lens[kind as usize] - 1, touched: false });
        self.vacancies.retain(|vacancy| vacancy.number != number);
        self.numbers.insert(name, number);
    }

    /// A number whose generations have run out is never used again.
    pub fn remove(&mut self, number: u16) -> Option<Box<dyn AnySet + '_>> {
        let Home { kind, position, .. } = self.homes.get_mut(usize::from(number))?.take()?;
        let mut set: Box<dyn AnySet> = match kind {
            Kind::Shared => self.shared.swap_remove(position),
            Kind::Local => self.local.swap_remove(position),
            Kind::Driven => self.driven.swap_remove(position),
        };
        let moved = match kind {
            Kind::Shared => self.shared.get(position).map(|set| set.state().index),
            Kind::Local => self.local.get(position).map(|set| set.state().index),
            Kind::Driven => self.driven.get(position).map(|set| set.state().index),
        };
        moved.into_iter().for_each(|moved| rehome(&mut self.homes, moved, position));
        self.numbers.remove(set.state().name.as_str());
        let name = set.state().name.as_str().to_owned();
        self.vacancies.extend(set.unused_generation().map(|generation| Vacancy { name, number, generation }));
        self.touched.retain(|&touched| touched != number);
        Some(set)
    }

    /// Takes over the vacancies and the [`end`](Self::end) of a snapshot, so that sets which are added later get the same
    /// numbers and handles as they did after it.
    pub fn restore_numbers(&mut self, vacancies: &Vec<Vacancy>, end: usize) {
        let Self { homes, numbers, .. } = self;
        while homes.pop_if(|home| home.is_none()).is_some() {}
        homes.resize(homes.len().max(end.min(1 << 16)), None);
        self.vacancies.clone_from(vacancies);
        self.vacancies.retain(|vacancy| {
            matches!(homes.get(usize::from(vacancy.number)), Some(None)) && !numbers.contains_key(&*vacancy.name)
        });
    }

    /// Keeps a number for the set of this name, unless either is in use.
    #[cfg(feature = "serde")]
    pub fn reserve_number(&mut self, name: &str, number: u16) {
        if self.get(number).is_none() && self.number_of(name).is_none() {
            self.homes.resize(self.end().max(usize::from(number) + 1), None);
            let generation =
                self.vacancies.iter().find(|vacancy| vacancy.number == number).map_or(0, |old| old.generation);
            self.vacancies.retain(|vacancy| vacancy.number != number && vacancy.name != name);
            self.vacancies.push(Vacancy { name: name.to_owned(), number, generation });
        }
    }

    /// Puts the shared and the local sets in the order of a key for each number.
    pub fn sort<K: Ord>(&mut self, key: impl Fn(u16) -> K) {
        self.shared.sort_by_cached_key(|set| key(set.state().index));
        self.local.sort_by_cached_key(|set| key(set.state().index));
        let shared = self.shared.iter().map(|set| set.state().index).enumerate();
        for (position, number) in shared.chain(self.local.iter().map(|set| set.state().index).enumerate()) {
            rehome(&mut self.homes, number, position);
        }
    }
}

fn rehome(homes: &mut [Option<Home>], number: u16, position: usize) {
    homes[usize::from(number)].iter_mut().for_each(|home| home.position = position);
}

impl<W: ?Sized> Recipients for Sets<W> {
    fn set(&mut self, number: u16) -> Option<&mut dyn Any> {
        if self.receivers.last() != Some(&number) {
            self.receivers.push(number);
        }
        Some(self.touch(number)?.as_any_mut())
    }
}
