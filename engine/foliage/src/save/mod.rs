//! Gardens as bytes for a saved game, which still open after the presets are rebuilt.

mod version_1;

use serde::{Deserialize, Serialize};

use crate::envelope::Envelope;
use crate::garden::Records;
use crate::{FULL_SIZE, FormatError, Garden, Growth, MAX_PLANTS, Preset, Time};

const SAVE: Envelope = Envelope { name: "garden save", magic: *b"HMLGARDN", version: 2 };
const UNFIT: FormatError = FormatError::Damaged("a record is out of range");

#[derive(Serialize, Deserialize)]
struct Save {
    time: u64,
    presets: Vec<SavedPreset>,
    /// For each host, an index into `presets` and the records, with ages counted from `time`.
    gardens: Vec<(usize, Option<Records>)>,
}

#[derive(Serialize, Deserialize)]
struct SavedPreset {
    fingerprint: u64,
    kinds: Vec<SavedKind>,
}

#[derive(Serialize, Deserialize)]
struct SavedKind {
    name: String,
    count: u32,
    sprout_interval: u32,
    grow_ms: u32,
}

/// What [`restore_gardens`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// When the gardens were saved. The game's clock must go on from here.
    pub time: Time,
    /// How many gardens now have another preset than they were saved with.
    pub rebuilt: usize,
    /// The kinds whose harvests were dropped, because the new preset has no kind of that name.
    pub missing_kinds: Vec<String>,
}

/// Every garden's harvests, structures and fellings, with a format version and a hash.
pub fn save_gardens(gardens: &[Garden], now: Time) -> Vec<u8> {
    let mut save = Save { time: now.0, presets: Vec::new(), gardens: Vec::new() };
    for garden in gardens {
        let preset = garden.preset();
        let known = save.presets.iter().position(|saved| saved.fingerprint == preset.fingerprint());
        save.gardens.push((known.unwrap_or(save.presets.len()), garden.records(now).unless_empty()));
        if known.is_none() {
            let kinds = preset.kinds().iter().map(|kind| SavedKind {
                name: kind.name.clone(),
                count: kind.count,
                sprout_interval: kind.growth.sprout_interval,
                grow_ms: kind.growth.grow_ms,
            });
            save.presets.push(SavedPreset { fingerprint: preset.fingerprint(), kinds: kinds.collect() });
        }
    }
    SAVE.seal(&save)
}

/// Puts saved state into the gardens, host by host. On an error none of them has changed.
///
/// With the same preset every size is as it was. With a rebuilt one, kinds match by name and keep their ripe share,
/// structures and felled volumes stay where they were, and singly felled plants stand again. Gardens past the last
/// saved one are left alone.
pub fn restore_gardens(bytes: &[u8], gardens: &mut [Garden]) -> Result<Restored, FormatError> {
    SAVE.check(bytes)?;
    let mut save: Save = match bytes[8..12] {
        [1, 0, 0, 0] => SAVE.open::<version_1::Save>(bytes)?.migrate()?,
        _ => SAVE.open(bytes)?,
    };
    if save.gardens.len() > gardens.len() {
        return Err(FormatError::TooFewHosts { saved: save.gardens.len(), present: gardens.len() });
    }
    let mut restored = Restored { time: Time(save.time), rebuilt: 0, missing_kinds: Vec::new() };
    for ((preset, records), garden) in save.gardens.iter_mut().zip(&*gardens) {
        let (old, records) = (save.presets.get(*preset).ok_or(UNFIT)?, records.get_or_insert_default());
        if old.fingerprint != garden.preset().fingerprint() {
            carry_over(records, old, garden.preset(), &mut restored)?;
        }
        if !records.fit(garden.preset()) {
            return Err(UNFIT);
        }
    }
    for ((_, records), garden) in save.gardens.into_iter().zip(gardens) {
        garden.set_records(&records.unwrap_or_default(), restored.time);
    }
    Ok(restored)
}

fn carry_over(
    records: &mut Records,
    old: &SavedPreset,
    new: &Preset,
    restored: &mut Restored,
) -> Result<(), FormatError> {
    restored.rebuilt += 1;
    records.fellings.clear();
    for (kind, index, age) in std::mem::take(&mut records.harvests) {
        let sound = |kind: &&SavedKind| index <= kind.count && kind.count as usize <= MAX_PLANTS;
        let was = old.kinds.get(kind as usize).filter(sound).ok_or(UNFIT)?;
        let growth = Growth::new(was.sprout_interval, was.grow_ms, was.count).map_err(|_| UNFIT)?;
        let age = restored.time.age(restored.time.before(age));
        let unripe = growth.first_of_size(FULL_SIZE, index, age);
        if unripe == 0 {
            continue;
        }
        let Some(id) = new.kind_named(&was.name).filter(|id| records.harvests.iter().all(|other| other.0 != id.0))
        else {
            if !restored.missing_kinds.contains(&was.name) {
                restored.missing_kinds.push(was.name.clone());
            }
            continue;
        };
        // A harvest of exactly the unripe share, so recent that none of it has ripened. Rounding never adds stock.
        let kind = &new.kinds()[id.0 as usize];
        let index = (u64::from(unripe) * u64::from(kind.count)).div_ceil(was.count.into());
        let grow_ms = u64::from(kind.growth.grow_ms);
        let age = (u64::from(age) * grow_ms / u64::from(was.grow_ms)).min(grow_ms - 1).min(restored.time.0);
        records.harvests.push((id.0, index as u32, age as i64));
    }
    Ok(())
}
