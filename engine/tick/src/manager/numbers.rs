//! The numbers of removed sets. A name gets back the number that it had, so an old `SetId` never leads to an unrelated set,
//! until all numbers have been used.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::slots::Generations;

#[derive(Clone, Default)]
pub(crate) struct Vacancies {
    by_number: BTreeMap<u16, (Arc<str>, Generations)>,
    by_name: HashMap<Arc<str>, u16>,
}

impl Vacancies {
    pub fn number_of(&self, name: &str) -> Option<u16> {
        self.by_name.get(name).copied()
    }

    /// Each one's number, its name, and the generations that its set's handles have not had.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &str, &Generations)> {
        self.by_number.iter().map(|(&number, (name, generations))| (number, &**name, generations))
    }

    /// It takes the place of any other with this number or name.
    pub fn insert(&mut self, number: u16, name: &str, generations: Generations) {
        self.take(number);
        if let Some(other) = self.number_of(name) {
            self.take(other);
        }
        let name: Arc<str> = name.into();
        self.by_name.insert(Arc::clone(&name), number);
        self.by_number.insert(number, (name, generations));
    }

    pub fn take(&mut self, number: u16) -> Generations {
        let Some((name, generations)) = self.by_number.remove(&number) else { return Generations::new() };
        self.by_name.remove(&name);
        generations
    }
}
