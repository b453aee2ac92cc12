//! The ground in a save. It follows the maps that lie on it, whatever becomes of their terrain.

use std::cmp::Reverse;

use hemiola_foliage::{FormatError, Garden, Time, restore_gardens, save_gardens};
use serde::{Deserialize, Serialize};

use super::{MapPlans, Resumed};
use crate::CreatureId;
use crate::creature::Valley;
use crate::field::{Field, Fields};
use crate::terrain::TerrainPlan;

/// Stands for the map of a world that has none.
const NO_MAP: &str = "";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedField {
    /// The names of the maps that lay on it. Format 3 gave none.
    pub maps: Vec<String>,
    pub plan: TerrainPlan,
    /// The engine's own bytes.
    pub tiles: Vec<u8>,
}

/// The fields that a player can get to, each with the names of its maps.
fn in_play<'a>(valley: &'a Valley, maps: &MapPlans<'_>) -> Vec<(&'a Field, Vec<String>)> {
    let bare = [(NO_MAP, valley.terrain.plan())];
    let maps = if maps.is_empty() { &bare[..] } else { maps };
    let names = |field: &Field| maps.iter().filter(|map| map.1 == field.plan).map(|map| map.0.to_owned()).collect();
    let named = valley.fields.iter().map(|field| (field, names(field)));
    named.filter(|(_, names): &(_, Vec<_>)| !names.is_empty()).collect()
}

pub(super) fn save(valley: &Valley, maps: &MapPlans<'_>, gardens: &[Garden], now: Time) -> Vec<SavedField> {
    let saved = |(field, maps): (&Field, _)| SavedField {
        maps,
        plan: field.plan,
        tiles: save_gardens(&gardens[field.tiles.clone()], now),
    };
    in_play(valley, maps).into_iter().map(saved).collect()
}

/// Returns those that belong to no field here, and hold anything.
pub(super) fn restore(
    mut saved: Vec<SavedField>,
    valley: &Valley,
    maps: &MapPlans<'_>,
    gardens: &mut [Garden],
    resumed: &mut Resumed,
) -> Result<Vec<SavedField>, FormatError> {
    let present = in_play(valley, maps);
    let choices = choose(&saved, &present);
    for ((field, names), choice) in present.iter().zip(&choices) {
        if let Some(saved) = choice.map(|index| &mut saved[index]) {
            if saved.plan != field.plan {
                saved.learn_places()?;
                resumed.notes.push(format!("{} has changed; all on it stays at its place", describe(names)));
            }
            resumed.restore(&describe(names), &saved.tiles, &mut gardens[field.tiles.clone()])?;
        }
    }
    let mut left = Vec::new();
    for (_, mut saved) in saved.into_iter().enumerate().filter(|(index, _)| !choices.contains(&Some(*index))) {
        saved.learn_places()?;
        // Where there is no ground, all that it holds is named.
        let held = restore_gardens(&saved.tiles, &mut [valley.full_garden(CreatureId::ELDER)])?.unplaced;
        resumed.note_unplaced(&describe(&saved.maps), &held);
        if !held.is_empty() {
            left.push(saved);
        }
    }
    Ok(left)
}

/// For each field, the saved one that had its maps. Failing that, one with its hills that no other field has taken.
fn choose(saved: &[SavedField], present: &[(&Field, Vec<String>)]) -> Vec<Option<usize>> {
    let best = |field: &Field, merit: &dyn Fn(usize) -> usize| {
        // An artist's ground and a built-in one are different places.
        let akin = (0..saved.len()).filter(|&at| saved[at].plan.is_own() == field.plan.is_own() && merit(at) > 0);
        akin.max_by_key(|&at| {
            let plan = saved[at].plan;
            (merit(at), plan.seed == field.plan.seed, Reverse((plan.half_size() - field.plan.half_size()).abs() as u32))
        })
    };
    let by_name = |(field, names): &(&Field, Vec<String>)| {
        best(field, &|at| saved[at].maps.iter().filter(|name| names.contains(name)).count())
    };
    let mut choices: Vec<_> = present.iter().map(by_name).collect();
    for same_size in [true, false] {
        for (index, (field, _)) in present.iter().enumerate() {
            let fits = |plan: TerrainPlan| if same_size { plan == field.plan } else { plan.seed == field.plan.seed };
            let free = |at: usize| usize::from(fits(saved[at].plan) && !choices.contains(&Some(at)));
            choices[index] = choices[index].or(best(field, &free));
        }
    }
    choices
}

impl SavedField {
    /// Format 3 named tiles by their numbers, so it takes the old ground to tell where they were.
    fn learn_places(&mut self) -> Result<(), FormatError> {
        if self.maps.is_empty() {
            let (mut fields, mut tiles) = (Fields::new(0)?, Vec::new());
            fields.sow_like(&[self.plan]);
            fields.add_tiles(&mut tiles);
            let time = restore_gardens(&self.tiles, &mut tiles)?.time;
            self.tiles = save_gardens(&tiles, time);
        }
        Ok(())
    }
}

fn describe(maps: &[String]) -> String {
    match maps.first().filter(|name| *name != NO_MAP) {
        Some(name) => format!("the ground of map {name:?}"),
        None => "the ground".into(),
    }
}
