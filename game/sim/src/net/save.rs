//! A server's save file.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `GROVSAVE` |
//! | 4 | the format's version, little-endian |
//! | 4 | the CRC-32 of the rest, little-endian |
//! | the rest | [`Contents`], from format 2 [`SavedMaps`], and from format 3 [`SavedFields`], encoded with postcard |

use std::collections::BTreeMap;

use hemiola_foliage::{FormatError, Garden, Restored, Time, restore_gardens, save_gardens};
use serde::{Deserialize, Serialize};

use super::protocol::{decode, encode};
use crate::creature::Valley;
use crate::maps::SavedMaps;
use crate::terrain::TerrainPlan;
use crate::{Config, Pack};

const MAGIC: &[u8; 8] = b"GROVSAVE";
const VERSION: u32 = 3;

/// By the player's name.
type Packs = BTreeMap<String, Pack>;

/// The engine's bytes for the tiles of each terrain.
pub(super) type SavedFields = BTreeMap<TerrainPlan, Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Contents {
    /// Only for telling the user which world the save is of.
    scene: String,
    scale: f32,
    creatures: usize,
    packs: Packs,
    /// The engine's own bytes, which hold the clock too.
    gardens: Vec<u8>,
}

/// Why a save cannot be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// It is some other kind of file.
    #[error("it is not a Groveback save")]
    NotASave,
    /// A later release wrote it.
    #[error("it is in format {0}, and this server reads up to format {VERSION}; use a newer server")]
    Version(u32),
    /// It was cut short or altered.
    #[error("it is damaged: its checksum does not match its contents")]
    Damaged,
    /// It is of a world with another number of creatures.
    #[error("it holds {saved} creatures, and this world {present}; start with --scene {scene} --scale {scale}")]
    OtherWorld {
        /// Creatures in the save.
        saved: usize,
        /// Creatures on this server.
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

pub(super) fn write(
    config: &Config,
    valley: &Valley,
    gardens: &[Garden],
    (packs, maps, other_fields): (&Packs, &SavedMaps, &SavedFields),
    now: Time,
) -> Vec<u8> {
    let mut fields = other_fields.clone();
    fields.extend(valley.fields.iter().map(|field| (field.plan, save_gardens(&gardens[field.tiles.clone()], now))));
    let gardens = &gardens[..valley.ids().len()];
    let contents = Contents {
        scene: config.scene.name().into(),
        scale: config.scale,
        creatures: gardens.len(),
        packs: packs.clone(),
        gardens: save_gardens(gardens, now),
    };
    let contents = encode(&(contents, maps, fields));
    [MAGIC.as_slice(), &VERSION.to_le_bytes(), &crc32fast::hash(&contents).to_le_bytes(), &contents].concat()
}

/// Also returns the fields that the valley lacks.
pub(super) fn read(
    bytes: &[u8],
    valley: &Valley,
    gardens: &mut Vec<Garden>,
) -> Result<(Restored, Packs, SavedMaps, SavedFields), SaveError> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(SaveError::NotASave)?;
    let (version, rest) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(SaveError::Version(version));
    }
    let (checksum, rest) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
    let intact = (u32::from_le_bytes(*checksum) == crc32fast::hash(rest)).then_some(rest);
    let contents = intact.and_then(|rest| match version {
        1 => Some((decode(rest)?, SavedMaps::new(), SavedFields::new())),
        2 => decode(rest).map(|(contents, maps)| (contents, maps, SavedFields::new())),
        _ => decode(rest),
    });
    let (Contents { scene, scale, creatures, packs, gardens: saved }, maps, mut fields) =
        contents.ok_or(SaveError::Damaged)?;
    let present = valley.ids().len();
    if creatures != present {
        return Err(SaveError::OtherWorld { saved: creatures, present, scene, scale });
    }
    let mut next = valley.full_gardens();
    let restored = restore_gardens(&saved, &mut next[..present])?;
    for field in valley.fields.iter() {
        fields.remove(&field.plan).map(|saved| restore_gardens(&saved, &mut next[field.tiles.clone()])).transpose()?;
    }
    *gardens = next;
    Ok((restored, packs, maps, fields))
}
