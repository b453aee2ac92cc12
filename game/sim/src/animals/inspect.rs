//! Finding one animal, and saying why it ticks as it does.

use glam::Vec3;

use super::behaviour::Detail;
use super::{Animals, Species, Storage};
use crate::budget::Budget;

/// Names one animal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnimalId {
    /// Its species.
    pub species: Species,
    /// An index into [`Game::animals`](crate::Game::animals). Tracy's `slow tick` zones give the same number.
    pub slot: u32,
}

impl Animals {
    pub(crate) fn pick(&self, budget: &Budget, origin: Vec3, direction: Vec3) -> Option<AnimalId> {
        let misses = Species::ALL.into_iter().flat_map(|species| {
            self.board(budget, species).0.iter().zip(0..).filter_map(move |(view, slot)| {
                let offset = view.position_at(self.seconds()) + Vec3::Y * 0.3 * species.length() - origin;
                let along = offset.dot(direction);
                // Its size and a degree to spare; among those hit, near ones win.
                let miss = offset.cross(direction).length() / (0.6 * species.length() + 0.02 * along);
                (along > 0.0 && miss < 1.0).then_some(((1.0 + miss) * along, AnimalId { species, slot }))
            })
        });
        misses.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, animal)| animal)
    }

    pub(crate) fn explain(&self, budget: &Budget, AnimalId { species, slot }: AnimalId) -> String {
        let (name, set) = (species.name(), &self.stats[species as usize]);
        let Some(view) = self.board(budget, species).0.get(slot as usize) else {
            return format!("There is no {name} {slot}.");
        };
        let distance = view.position_at(self.seconds()).distance(self.habitat.player);
        let (mut cost, mut weight) = (set.spent.checked_div(set.ticked as u32), None);
        let (reason, detail) = match &self.storage {
            Storage::Naive(_) => ("Every animal ticks in every frame.".to_owned(), Detail::Full),
            Storage::Bands(bands) => {
                let period = bands.periods[species as usize][slot as usize];
                (format!("Its band ticks once in {period} frames."), Detail::at(distance))
            }
            Storage::Managed(managed) => {
                let (explanation, detail) = managed.explain(&budget.ticks, species, slot);
                (cost, weight) = (explanation.cost.or(cost), explanation.weight);
                (explanation.to_string(), detail)
            }
        };
        let detail = if detail == Detail::Full { "full" } else { "coarse" };
        let mut text = format!("{name} {slot}, {distance:.0} m away, in {detail} detail\n");
        text.extend(cost.map(|cost| format!("A tick costs about {cost:.0?}.\n")));
        if let Some(weight) = weight {
            let importance = if budget.is_counted { 1.0 } else { species.importance() };
            text += &format!("It weighs {weight:.3} for its distance, times {importance} for its kind.\n");
        }
        text + reason.as_str()
    }
}
