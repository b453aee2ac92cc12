//! A copy of what the animals last did, which the renderer reads while they tick again.

use hemiola_trace::MemoryTag;

use super::{AnimalView, Animals, Species};
use crate::budget::Budget;

/// The animals that ticked in the last frame, for a [`Painter`](crate::Painter).
#[derive(Debug, Default)]
pub struct TickedAnimals {
    lists: [Vec<(u32, AnimalView)>; 8],
    /// The [`Animals::version`] that was copied.
    version: Option<u64>,
    is_everyone: bool,
}

impl TickedAnimals {
    /// Those of one species, each with its slot.
    pub fn of(&self, species: Species) -> &[(u32, AnimalView)] {
        &self.lists[species as usize]
    }

    /// Whether these are all the animals, to replace any others: in the first frame, or after travel.
    pub fn is_everyone(&self) -> bool {
        self.is_everyone
    }

    pub(crate) fn forget(&mut self) {
        self.version = None;
    }

    pub(crate) fn copy_from(&mut self, animals: &Animals, budget: &Budget) {
        let follows_on = self.version.replace(animals.version).is_some_and(|last| last + 1 == animals.version);
        self.is_everyone = !follows_on;
        for (species, list) in Species::ALL.into_iter().zip(&mut self.lists) {
            let (views, changed) = animals.board(budget, species);
            list.clear();
            if follows_on {
                list.extend(changed.iter().map(|&slot| (slot, views[slot as usize])));
            } else {
                let _memory = MemoryTag::new("game/animals").enter();
                list.extend((0..).zip(views.iter().copied()));
            }
        }
    }
}
