//! Gardens as bytes for a saved game. A save names places, so it opens on changed presets and changed ground.

mod fellings;
mod format;
mod older;
mod restore;
mod sites;

use std::fmt;

use glam::Vec3;

pub(crate) use self::format::Save;
use self::format::{Grid, Plot, SavedPreset};
use crate::envelope::Envelope;
use crate::{FormatError, Garden, Time, Volume};

const SAVE: Envelope = Envelope { name: "garden save", magic: *b"HMLGARDN", version: 3 };
const UNFIT: FormatError = FormatError::Damaged("a record is out of range");

/// What [`restore_gardens`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// When the gardens were saved. The game's clock must go on from here.
    pub time: Time,
    /// How many of the saved hosts, and of the tiles that play had touched, now have another preset.
    pub rebuilt: usize,
    /// The harvested kinds that the new presets lack.
    pub missing_kinds: Vec<String>,
    /// What has no place now. Later saves keep it, and it returns when its place does.
    pub unplaced: Vec<Unplaced>,
}

/// Something in a save that the present gardens have no place for. It displays as a phrase for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unplaced {
    /// A structure whose host or ground is gone, or whose tile is full.
    Structure {
        /// Which of the gardens that are no tiles it stood in, counted from 0. `None` on the ground.
        host: Option<u32>,
        /// The game's own.
        tag: u32,
        /// Where it stood.
        volume: Volume,
    },
    /// Harvests whose kind, host or ground is gone.
    Harvests {
        /// The kind's name.
        kind: String,
        /// How many.
        count: usize,
    },
    /// Felled or uprooted plants, where none is rooted now.
    Fellings {
        /// The kind's name.
        kind: String,
        /// How many.
        count: usize,
    },
}

impl fmt::Display for Unplaced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: &usize| if *count == 1 { "" } else { "s" };
        match self {
            Self::Structure { host, volume, .. } => {
                let Vec3 { x, y, z } = volume.center();
                write!(f, "a structure at ({x:.1}, {y:.1}, {z:.1}) ")?;
                match host {
                    Some(host) => write!(f, "on host {host}"),
                    None => f.write_str("on the ground"),
                }
            }
            Self::Harvests { kind, count } => write!(f, "{count} harvest{} of {kind:?}", plural(count)),
            Self::Fellings { kind, count } => write!(f, "{count} felled plant{} of {kind:?}", plural(count)),
        }
    }
}

/// Every garden's harvests, structures and fellings, and whatever the last restore found [no place](Unplaced) for,
/// with a format version and a hash.
pub fn save_gardens(gardens: &[Garden], now: Time) -> Vec<u8> {
    let mut save = Save { time: now.0, ..Save::default() };
    for (garden, site) in gardens.iter().zip(sites::of(gardens)) {
        if let Some((ground, tile)) = site.ground().zip(garden.tile())
            && ground == save.grids.len()
        {
            save.grids.push(Grid::new(ground, &tile.ground, tile.shift));
        }
        let plot = Plot::new(garden, site, now);
        if garden.tile().is_none() || !plot.is_empty() || plot.next_clearing != 0 {
            let (preset, known) = (garden.preset(), &save.presets);
            let known = known.iter().position(|saved| saved.fingerprint == preset.fingerprint());
            let preset = known.unwrap_or_else(|| save.add_preset(&SavedPreset::new(preset)));
            save.plots.push(Plot { preset, ..plot });
        }
    }
    if let Some(unplaced) = gardens.iter().find_map(|garden| garden.unplaced.as_deref()) {
        save.grids.extend(&unplaced.grids);
        for plot in &unplaced.plots {
            let preset = save.add_preset(&unplaced.presets[plot.preset]);
            save.plots.push(Plot { preset, ..plot.clone() });
        }
    }
    SAVE.seal(&save)
}

/// Puts saved state into the gardens. On an error none of them has changed.
///
/// With the same content every size is as it was. With other content, all stays at its place: structures follow the
/// height of the ground, a harvest keeps its share of its host or its square of the world, and a felling goes to the
/// plant that is rooted within 5 cm. The rest is [`unplaced`](Restored::unplaced), and stays with the gardens for when
/// they are next saved.
///
/// Hosts match by their order among the gardens that are no tiles, and grounds by their order. Those past the last
/// saved one are left alone.
pub fn restore_gardens(bytes: &[u8], gardens: &mut [Garden]) -> Result<Restored, FormatError> {
    SAVE.check(bytes)?;
    let save: Save = match Envelope::version_of(bytes) {
        Some(1) => SAVE.open::<older::Version1>(bytes)?.migrate()?.migrate(gardens)?,
        Some(2) => SAVE.open::<older::Version2>(bytes)?.migrate(gardens)?,
        _ => SAVE.open(bytes)?,
    };
    if !save.is_sound() {
        return Err(UNFIT);
    }
    if gardens.is_empty() && !save.plots.is_empty() {
        return Err(FormatError::TooFewHosts { saved: save.plots.len(), present: 0 });
    }
    Ok(restore::restore(save, gardens))
}
