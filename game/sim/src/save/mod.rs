//! The save file of a server, or of a game played alone.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `GROVSAVE` |
//! | 4 | the format's version, little-endian |
//! | 4 | the CRC-32 of the rest, little-endian |
//! | the rest | [`Contents`], encoded with postcard |

mod fields;
mod older;

use hemiola_foliage::{FormatError, Garden, Time, restore_gardens, save_gardens};
use serde::{Deserialize, Serialize};

use self::fields::SavedField;
use crate::creature::Valley;
use crate::goal::Progress;
use crate::maps::SavedMaps;
use crate::net::{Roster, decode, encode};
use crate::terrain::TerrainPlan;
use crate::{Config, CreatureId, Pack};

const MAGIC: &[u8; 8] = b"GROVSAVE";
const VERSION: u32 = 4;
/// A note names this many things, and counts the rest.
const MOST_NAMED: usize = 10;

#[derive(Serialize, Deserialize)]
struct Contents {
    /// Only for telling the user which world the save is of.
    scene: String,
    scale: f32,
    creatures: usize,
    /// The engine's own bytes for the creatures' gardens, which hold the clock too.
    gardens: Vec<u8>,
    records: Records,
}

/// All of a save beside the creatures. A program takes out what it has a place for, and saves the rest as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Records {
    pub players: Roster,
    pub solo: Option<Solo>,
    pub maps: SavedMaps,
    fields: Vec<SavedField>,
}

/// The player of a game played alone.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Solo {
    pub pack: Pack,
    pub progress: Progress,
    /// By name.
    pub map: Option<String>,
    pub position: [f32; 3],
    pub heading: f32,
    pub riding: Option<CreatureId>,
}

/// What came of opening a save.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resumed {
    /// When it was saved.
    pub time: Time,
    /// Whether it had to be fitted to other content or a newer format, so that saving will not give it back as it was.
    pub converted: bool,
    /// Lines for the user, on what has changed and what has no place now.
    pub notes: Vec<String>,
}

/// Why a save cannot be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// It is some other kind of file.
    #[error("it is not a Groveback save")]
    NotASave,
    /// A later release wrote it.
    #[error("it is in format {0}, and this release reads up to format {VERSION}; use a newer one")]
    Version(u32),
    /// It was cut short or altered.
    #[error("it is damaged: its checksum does not match its contents")]
    Damaged,
    /// It is of a world with another number of creatures.
    #[error("it holds {saved} creatures, and this world {present}; start with --scene {scene} --scale {scale}")]
    OtherWorld {
        /// Creatures in the save.
        saved: usize,
        /// Creatures in this world.
        present: usize,
        /// The save's scene.
        scene: String,
        /// The save's scale.
        scale: f32,
    },
    /// The engine cannot read the gardens in it.
    #[error(transparent)]
    Gardens(#[from] FormatError),
}

/// Each map's name, and the terrain that it lies on. A world without maps has none.
pub(crate) type MapPlans<'a> = [(&'a str, TerrainPlan)];

pub(crate) fn write(
    config: &Config,
    valley: &Valley,
    maps: &MapPlans<'_>,
    gardens: &[Garden],
    mut records: Records,
    now: Time,
) -> Vec<u8> {
    records.fields.extend(fields::save(valley, maps, gardens, now));
    let creatures = valley.ids().len();
    let gardens = save_gardens(&gardens[..creatures], now);
    let contents =
        encode(&Contents { scene: config.scene.name().into(), scale: config.scale, creatures, gardens, records });
    [MAGIC.as_slice(), &VERSION.to_le_bytes(), &crc32fast::hash(&contents).to_le_bytes(), &contents].concat()
}

/// Replaces the gardens, unless it fails.
pub(crate) fn read(
    bytes: &[u8],
    valley: &Valley,
    maps: &MapPlans<'_>,
    gardens: &mut Vec<Garden>,
) -> Result<(Resumed, Records), SaveError> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(SaveError::NotASave)?;
    let (version, rest) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(SaveError::Version(version));
    }
    let (checksum, rest) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
    let intact = (u32::from_le_bytes(*checksum) == crc32fast::hash(rest)).then_some(rest);
    let contents = intact.and_then(|rest| if version == VERSION { decode(rest) } else { older::read(version, rest) });
    let Contents { scene, scale, creatures, gardens: saved, mut records } = contents.ok_or(SaveError::Damaged)?;
    let present = valley.ids().len();
    if creatures != present {
        return Err(SaveError::OtherWorld { saved: creatures, present, scene, scale });
    }
    let mut next = valley.full_gardens();
    let mut resumed = Resumed { time: Time(0), converted: version < VERSION, notes: Vec::new() };
    resumed.time = resumed.restore("the creatures", &saved, &mut next[..present])?;
    records.fields = fields::restore(records.fields, valley, maps, &mut next, &mut resumed)?;
    *gardens = next;
    Ok((resumed, records))
}

impl Resumed {
    /// Restores the gardens of `what`, and returns their time.
    fn restore(&mut self, what: &str, bytes: &[u8], gardens: &mut [Garden]) -> Result<Time, FormatError> {
        let restored = restore_gardens(bytes, gardens)?;
        self.converted |= save_gardens(gardens, restored.time) != bytes;
        if restored.rebuilt > 0 {
            self.notes.push(format!("the plants of {what} have changed; what was done to them carries over"));
        }
        self.note_unplaced(what, &restored.unplaced);
        Ok(restored.time)
    }

    /// Names the changes to actors that no map has taken.
    pub(crate) fn note_maps(&mut self, left: &SavedMaps) {
        for (name, changes) in left.iter().filter(|(_, changes)| !changes.is_empty()) {
            self.note_unplaced(&format!("map {name:?}"), &[format!("changes to actors ({})", changes.len())]);
        }
    }

    fn note_unplaced(&mut self, what: &str, things: &[impl ToString]) {
        let mut names: Vec<_> = things.iter().take(MOST_NAMED).map(ToString::to_string).collect();
        if things.len() > MOST_NAMED {
            names.push(format!("and {} more", things.len() - MOST_NAMED));
        }
        if !names.is_empty() {
            self.notes.push(format!("kept in the save, with no place now, from {what}: {}", names.join("; ")));
        }
    }
}

/// Does to `new` gardens what play has done to the `old` ones that they replace.
pub(crate) fn carry_over(old: &[Garden], new: &mut [Garden], now: Time) {
    restore_gardens(&save_gardens(old, now), new).expect("the bytes are fresh, and every world has gardens");
}
