//! A snapshot as bytes: a header with a checksum, and a body in the postcard encoding. `docs/formats.md` describes it.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::codec::{ObjectCodec, Reader, SPAWN, decode};
use super::letters::SavedBundle;
use super::{Registry, SavedManager, SavedSet, Snapshot, version_1};
use crate::error::Error;
use crate::handle::Key;
use crate::manager::numbers::Vacancies;
use crate::priority::{Priority, Rule, Viewer};
use crate::schedule::saved::SavedSchedule;
use crate::schedule::stored::StoredSchedule;
use crate::set::state::SetState;
use crate::settings::{Budget, Clock, Interval, Overload, Phase, Place, Settings, Steps};
use crate::slots::{self, Generations, MAX_RETIRED, Slots};
use crate::tier::Tier;

const MAGIC: &[u8; 8] = b"HEMISNAP";
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(crate) struct Body {
    pub viewers: Vec<Viewer>,
    pub paused: bool,
    pub time_scale: f32,
    /// The nanoseconds on the game clock, and on the real one.
    pub times: [u64; 2],
    /// The removed sets: each one's number, its name, and the generations that its handles have not had.
    pub vacancies: Vec<(u16, String, Generations)>,
    /// One more than the highest number that a set has had.
    pub numbers: usize,
    pub sets: Vec<StoredSet>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredSet {
    pub number: u16,
    pub name: String,
    pub version: u32,
    #[serde(with = "StoredSettings")]
    pub settings: Settings,
    pub schedule: StoredSchedule,
    /// The keys to give out again, the next last; how many slots have been used; and the first generations of the others.
    pub free_slots: Vec<Key>,
    pub slots: u32,
    pub generations: Generations,
    pub objects: Vec<u8>,
    /// Each bundle's set, the name of its type, and its letters.
    pub mail: Vec<(u16, String, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Settings")]
struct StoredSettings {
    phase: Phase,
    after: Vec<String>,
    scoring: Place,
    ticking: Place,
    slices: bool,
    #[serde(with = "StoredPriority")]
    priority: Priority,
    budget: Budget,
    long_slices: bool,
    interval: Interval,
    max_wait: Option<Duration>,
    overload: Overload,
    clock: Clock,
    paused: bool,
    time_scale: f32,
    max_frame: Duration,
    steps: Steps,
    tiers: Vec<Tier>,
    last_tier: Interval,
    hysteresis: f32,
    #[serde(with = "count")]
    max_joins: usize,
    max_replies: Option<usize>,
    parallel_delivery: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Priority")]
pub(super) struct StoredPriority {
    rule: Rule,
    always_within: Option<f32>,
}

/// A count in which `usize::MAX` means no limit, whatever the width of a `usize`.
pub(super) mod count {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(&count: &usize, to: S) -> Result<S::Ok, S::Error> {
        (count != usize::MAX).then_some(count).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
        Ok(Option::deserialize(from)?.unwrap_or(usize::MAX))
    }
}

fn refuse<V>(problem: impl Into<String>) -> Result<V, Error> {
    Err(Error::Snapshot(problem.into()))
}

fn damaged<V>(problem: impl Into<String>) -> Result<V, Error> {
    Err(Error::DamagedSnapshot(problem.into()))
}

fn object_codec<'a>(registry: &'a Registry, state: &SetState) -> Result<&'a ObjectCodec, Error> {
    match registry.objects(state).map(|objects| &objects.codec) {
        Ok(Some(codec)) => Ok(codec),
        _ => refuse(format!("set `{}` is not registered for saving; call Ticks::register_serde for it", state.name())),
    }
}

/// `states` are those of the sets that the snapshot has just been taken of.
pub(crate) fn write<'a>(
    snapshot: Snapshot,
    states: impl Iterator<Item = &'a SetState>,
    registry: &Registry,
) -> Result<Vec<u8>, Error> {
    let sets = snapshot.sets.into_iter().zip(states).map(|(set, state)| {
        let unwritable =
            |error| Error::Snapshot(format!("set `{}` holds a value that cannot be saved: {error}", set.name));
        let mail = set.mail.iter().map(|SavedBundle { to, kind: (kind, type_name), letters }| {
            let letter = registry.letters(*to).iter().find(|letter| letter.kind == *kind);
            let Some(codec) = letter.and_then(|letter| letter.codec.as_ref()) else {
                return refuse(format!(
                    "mail of type {type_name} is waiting; call Ticks::register_serde_message for it"
                ));
            };
            Ok((*to, codec.name.clone(), (codec.encode)(&**letters).map_err(unwritable)?))
        });
        let codec = object_codec(registry, state)?;
        Ok(StoredSet {
            number: set.number,
            name: set.name.to_owned(),
            version: codec.version,
            settings: Settings::clone(&set.settings),
            objects: (codec.encode)(&*set.objects).map_err(unwritable)?,
            mail: mail.collect::<Result<_, _>>()?,
            schedule: set.schedule.store(),
            free_slots: set.slots.free,
            slots: set.slots.count,
            generations: set.slots.inherited,
        })
    });
    let SavedManager { viewers, paused, time_scale, times, vacancies, numbers } = snapshot.manager;
    let vacancies =
        vacancies.iter().map(|(number, name, generations)| (number, name.to_owned(), generations.clone())).collect();
    let body =
        Body { viewers, paused, time_scale, times, vacancies, numbers, sets: sets.collect::<Result<_, Error>>()? };
    let body = postcard::to_allocvec(&body).or_else(|error| refuse(error.to_string()))?;
    let (length, checksum) = (body.len() as u64, crc32fast::hash(&body));
    Ok([MAGIC, &VERSION.to_le_bytes()[..], &length.to_le_bytes(), &checksum.to_le_bytes(), &body].concat())
}

/// `find` gives the state of the set that a saved number and name stand for.
pub(crate) fn read<'a>(
    bytes: &[u8],
    find: impl Fn(u16, &str) -> Result<&'a SetState, Error>,
    registry: &Registry,
) -> Result<Snapshot, Error> {
    let Body { viewers, paused, time_scale, times, vacancies: removed, numbers, sets } = read_body(bytes)?;
    if !(0.0..=1e6).contains(&time_scale) || !removed.iter().all(|(.., generations)| slots::are_valid(generations)) {
        return damaged("the time scale or a removed set is out of range");
    }
    let mut vacancies = Vacancies::default();
    removed.into_iter().for_each(|(number, name, generations)| vacancies.insert(number, &name, generations));
    let versions: Vec<_> = sets.iter().map(|set| (set.number, set.version)).collect();
    let reader = |number: u16| registry.reader(number, versions.iter().find(|(other, _)| *other == number)?.1);
    let sets = sets.into_iter().map(|stored| read_set(find(stored.number, &stored.name)?, stored, registry, &reader));
    let manager = SavedManager { viewers, paused, time_scale, times, vacancies: Arc::new(vacancies), numbers };
    Ok(Snapshot { manager, sets: sets.collect::<Result<_, _>>()? })
}

pub(crate) fn read_body(bytes: &[u8]) -> Result<Body, Error> {
    let body = match checked_body(bytes)? {
        (1, body) => decode::<version_1::Body>(body).map(Into::into),
        (_, body) => decode(body),
    };
    body.or_else(|error| damaged(error.to_string()))
}

/// Returns the version too.
fn checked_body(bytes: &[u8]) -> Result<(u32, &[u8]), Error> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else { return damaged("it does not begin with HEMISNAP") };
    let Some((&version, rest)) = rest.split_first_chunk() else { return damaged("it is cut short") };
    let version = u32::from_le_bytes(version);
    if !(1..=VERSION).contains(&version) {
        return Err(Error::SnapshotVersion(format!(
            "it has format version {version}, and this build reads versions 1 to {VERSION}"
        )));
    }
    let Some((&length, rest)) = rest.split_first_chunk() else { return damaged("it is cut short") };
    let Some((&checksum, body)) = rest.split_first_chunk() else { return damaged("it is cut short") };
    match (body.len() as u64).cmp(&u64::from_le_bytes(length)) {
        std::cmp::Ordering::Less => damaged("it is cut short"),
        std::cmp::Ordering::Greater => damaged("there are bytes after its end"),
        _ if crc32fast::hash(body) != u32::from_le_bytes(checksum) => damaged("its checksum does not match"),
        _ => Ok((version, body)),
    }
}

/// `reader` gives the one for a set's saved version.
fn read_set<'a>(
    state: &SetState,
    mut stored: StoredSet,
    registry: &Registry,
    reader: &dyn Fn(u16) -> Option<&'a Reader>,
) -> Result<SavedSet, Error> {
    let (number, name, codec) = (state.number, state.name(), object_codec(registry, state)?);
    let Some(own_reader) = reader(number) else {
        return Err(Error::SnapshotVersion(format!(
            "set `{name}` was saved as version {}, and is registered as {}; call Ticks::register_migration for it",
            stored.version, codec.version
        )));
    };
    if !stored.settings.priority.take_function_from(&state.schedule.settings().priority) {
        return refuse(format!("set `{name}` was saved with a custom priority; give it one before loading"));
    }
    stored.settings.check(name)?;
    let unreadable =
        |error| Error::Snapshot(format!("set `{name}` was saved with other types than it has now: {error}"));
    let (objects, count, joining) = (own_reader.objects)(&stored.objects).map_err(unreadable)?;

    let slots = Slots { free: stored.free_slots, count: stored.slots, inherited: stored.generations };
    let keys = stored.schedule.rows.iter().map(|row| row.key).chain(joining.iter().copied());
    let fits = count == stored.schedule.rows.len()
        && slots.count as usize <= count + joining.len() + slots.free.len() + MAX_RETIRED
        && slots.is_valid(keys);
    let Some(schedule) = fits.then(|| SavedSchedule::rebuild(stored.schedule, &stored.settings, slots.count)).flatten()
    else {
        return damaged(format!("the parts of set `{name}` contradict each other"));
    };

    let mail = stored.mail.iter().map(|(to, kind, bytes)| {
        let mut letters = registry.letters(*to).iter().filter_map(|letter| Some((letter.kind, letter.codec.as_ref()?)));
        let Some((id, codec)) = letters.find(|(_, codec)| codec.name == *kind) else {
            return refuse(format!("it holds mail of type {kind:?}; call Ticks::register_serde_message for it"));
        };
        let letters = match reader(*to).filter(|_| kind == SPAWN) {
            Some(reader) => (reader.spawns)(bytes),
            None => (codec.decode)(bytes),
        };
        Ok(SavedBundle { to: *to, kind: (id, ""), letters: letters.map_err(unreadable)? })
    });
    let mail = mail.collect::<Result<_, _>>()?;
    Ok(SavedSet { number, name, settings: Arc::new(stored.settings), schedule, slots, objects, mail })
}
