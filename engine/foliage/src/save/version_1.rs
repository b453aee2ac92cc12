//! The first form of a save, in which a singly felled plant was one of a garden's clearings.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{SavedPreset, UNFIT};
use crate::garden::{self, ClearingEntry};
use crate::{FormatError, Volume};

#[derive(Deserialize)]
pub(super) struct Save {
    time: u64,
    presets: Vec<SavedPreset>,
    gardens: Vec<(usize, Records)>,
}

#[derive(Deserialize)]
struct Records {
    harvests: Vec<(u8, u32, i64)>,
    /// The id, the tag, the plants, and the age since they sprouted.
    clearings: Vec<(u32, u32, Region, Option<i64>)>,
    next_clearing: u32,
}

#[derive(Deserialize)]
enum Region {
    Plant(u32),
    Volume(Volume),
}

impl Save {
    pub fn migrate(self) -> Result<super::Save, FormatError> {
        let gardens = self.gardens.into_iter().map(|(preset, records)| Ok((preset, Some(records.migrate()?))));
        Ok(super::Save {
            time: self.time,
            presets: self.presets,
            gardens: gardens.collect::<Result<_, FormatError>>()?,
        })
    }
}

impl Records {
    fn migrate(self) -> Result<garden::Records, FormatError> {
        let (mut clearings, mut felled) = (Vec::new(), BTreeMap::<u32, i64>::new());
        for (id, tag, region, lifted_age) in self.clearings {
            match region {
                Region::Volume(volume) => clearings.push(ClearingEntry { id, tag, volume, lifted_age }),
                Region::Plant(plant) => {
                    // Of two fellings of one plant, the later counts.
                    let age = lifted_age.ok_or(UNFIT)?;
                    felled.entry(plant).and_modify(|known| *known = age.min(*known)).or_insert(age);
                }
            }
        }
        let fellings = garden::Records::pack_fellings(felled.into_iter().map(|(plant, age)| (plant, Some(age))));
        Ok(garden::Records { harvests: self.harvests, clearings, next_clearing: self.next_clearing, fellings })
    }
}
