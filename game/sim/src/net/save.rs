//! A server's save file.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `GROVSAVE` |
//! | 4 | the format's version, little-endian |
//! | 4 | the CRC-32 of the rest, little-endian |
//! | the rest | [`Contents`] and, from format 2, [`SavedMaps`], encoded with postcard |

use std::collections::BTreeMap;

use hemiola_foliage::{FormatError, Garden, Restored, Time, restore_gardens, save_gardens};
use serde::{Deserialize, Serialize};

use super::protocol::{decode, encode};
use crate::maps::SavedMaps;
use crate::{Config, Pack};

const MAGIC: &[u8; 8] = b"GROVSAVE";
const VERSION: u32 = 2;

/// By the player's name.
type Packs = BTreeMap<String, Pack>;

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

pub(super) fn write(config: &Config, gardens: &[Garden], packs: &Packs, maps: &SavedMaps, now: Time) -> Vec<u8> {
    let contents = Contents {
        scene: config.scene.name().into(),
        scale: config.scale,
        creatures: gardens.len(),
        packs: packs.clone(),
        gardens: save_gardens(gardens, now),
    };
    let contents = encode(&(contents, maps));
    [MAGIC.as_slice(), &VERSION.to_le_bytes(), &crc32fast::hash(&contents).to_le_bytes(), &contents].concat()
}

pub(super) fn read(bytes: &[u8], gardens: &mut [Garden]) -> Result<(Restored, Packs, SavedMaps), SaveError> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(SaveError::NotASave)?;
    let (version, rest) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(SaveError::Version(version));
    }
    let (checksum, rest) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
    let intact = (u32::from_le_bytes(*checksum) == crc32fast::hash(rest)).then_some(rest);
    let contents = intact.and_then(|rest| match version {
        1 => Some((decode(rest)?, SavedMaps::new())),
        _ => decode(rest),
    });
    let (Contents { scene, scale, creatures, packs, gardens: saved }, maps) = contents.ok_or(SaveError::Damaged)?;
    if creatures != gardens.len() {
        return Err(SaveError::OtherWorld { saved: creatures, present: gardens.len(), scene, scale });
    }
    Ok((restore_gardens(&saved, gardens)?, packs, maps))
}
