//! A snapshot as bytes: a header with a checksum, and a body in the postcard encoding. `docs/formats.md` describes it.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::letters::{SavedBundle, SavedLetters};
use super::objects::SavedObjects;
use super::{LetterType, ObjectType, Registry, SavedManager, SavedSet, SavedState, Snapshot};
use crate::error::Error;
use crate::handle::Key;
use crate::mail::Letter;
use crate::priority::{Priority, Rule};
use crate::settings::{Budget, Clock, Interval, Overload, Phase, Place, Settings, Steps};
use crate::state::SetState;
use crate::tier::Tier;

const MAGIC: &[u8; 8] = b"HEMISNAP";
const VERSION: u32 = 1;

type Encode = fn(&dyn Any) -> postcard::Result<Vec<u8>>;

/// Objects that were read, how many of them have rows, and the keys of those that are waiting to join.
type Decoded = (Box<dyn Any + Send>, usize, Vec<Key>);

pub(super) struct ObjectCodec {
    version: u32,
    encode: Encode,
    decode: fn(&[u8]) -> postcard::Result<Decoded>,
}

pub(super) struct LetterCodec {
    name: String,
    encode: Encode,
    decode: fn(&[u8]) -> postcard::Result<Box<dyn SavedLetters>>,
}

fn encode<V: Serialize + 'static>(value: &dyn Any) -> postcard::Result<Vec<u8>> {
    postcard::to_allocvec(value.downcast_ref::<V>().expect("a codec is filed under its type"))
}

/// Bytes that are left over show that the type has changed.
fn decode<V: DeserializeOwned>(bytes: &[u8]) -> postcard::Result<V> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    if rest.is_empty() { Ok(value) } else { Err(postcard::Error::DeserializeBadEncoding) }
}

impl ObjectType {
    pub fn with_serde<T: Clone + Send + Serialize + DeserializeOwned + 'static>(version: u32) -> Self {
        let decode = |bytes: &[u8]| -> postcard::Result<Decoded> {
            let saved: SavedObjects<T> = decode(bytes)?;
            let (count, joining) = (saved.objects.len(), saved.backlog.joining().collect());
            Ok((Box::new(saved), count, joining))
        };
        Self { codec: Some(ObjectCodec { version, encode: encode::<SavedObjects<T>>, decode }), ..Self::of::<T>() }
    }
}

impl LetterType {
    pub fn with_serde<L: Letter + Clone + Serialize + DeserializeOwned>(name: String) -> Self {
        let decode = |bytes: &[u8]| Ok(Box::new(decode::<Vec<L>>(bytes)?) as Box<dyn SavedLetters>);
        let mut letter = Self::of::<L>();
        letter.codec = Some(LetterCodec { name, encode: encode::<Vec<L>>, decode });
        letter
    }
}

#[derive(Serialize, Deserialize)]
struct Body {
    manager: SavedManager,
    sets: Vec<StoredSet>,
}

#[derive(Serialize, Deserialize)]
struct StoredSet {
    number: u16,
    name: String,
    version: u32,
    #[serde(with = "StoredSettings")]
    settings: Settings,
    state: SavedState,
    objects: Vec<u8>,
    /// Each bundle's set, the name of its type, and its letters.
    mail: Vec<(u16, String, Vec<u8>)>,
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
    #[serde(with = "count")]
    min_ticks: usize,
    #[serde(with = "count")]
    max_chunk: usize,
    long_slices: bool,
    reserved_share: f32,
    interval: Interval,
    max_wait: Option<Duration>,
    overload: Overload,
    clock: Clock,
    paused: bool,
    time_scale: f32,
    max_frame: Duration,
    steps: Steps,
    tiers: Vec<Tier>,
    hysteresis: f32,
    #[serde(with = "count")]
    max_joins: usize,
    max_replies: Option<usize>,
    parallel_delivery: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Priority")]
struct StoredPriority {
    rule: Rule,
    always_within: Option<f32>,
}

/// A count in which `usize::MAX` means no limit, whatever the width of a `usize`.
mod count {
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
        _ => refuse(format!(
            "set `{}` is not registered for saving; call Ticks::register_serde for it",
            state.name.as_str()
        )),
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
            state: set.state,
        })
    });
    let body = Body { manager: snapshot.manager, sets: sets.collect::<Result<_, Error>>()? };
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
    let body = read_body(bytes)?;
    if !(0.0..=1e6).contains(&body.manager.time_scale) {
        return damaged("the time scale is out of range");
    }
    let sets = body.sets.into_iter().map(|stored| read_set(find(stored.number, &stored.name)?, stored, registry));
    Ok(Snapshot { manager: body.manager, sets: sets.collect::<Result<_, _>>()? })
}

/// The number and the name of each set.
pub(crate) fn list_sets(bytes: &[u8]) -> Result<Vec<(u16, String)>, Error> {
    Ok(read_body(bytes)?.sets.into_iter().map(|set| (set.number, set.name)).collect())
}

fn read_body(bytes: &[u8]) -> Result<Body, Error> {
    decode(checked_body(bytes)?).or_else(|error| damaged(error.to_string()))
}

fn checked_body(bytes: &[u8]) -> Result<&[u8], Error> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else { return damaged("it does not begin with HEMISNAP") };
    let Some((&version, rest)) = rest.split_first_chunk() else { return damaged("it is cut short") };
    let version = u32::from_le_bytes(version);
    if version != VERSION {
        return Err(Error::SnapshotVersion(format!(
            "it has format version {version}, and this build reads version {VERSION}"
        )));
    }
    let Some((&length, rest)) = rest.split_first_chunk() else { return damaged("it is cut short") };
    let Some((&checksum, body)) = rest.split_first_chunk() else { return damaged("it is cut short") };
    match (body.len() as u64).cmp(&u64::from_le_bytes(length)) {
        std::cmp::Ordering::Less => damaged("it is cut short"),
        std::cmp::Ordering::Greater => damaged("there are bytes after its end"),
        _ if crc32fast::hash(body) != u32::from_le_bytes(checksum) => damaged("its checksum does not match"),
        _ => Ok(body),
    }
}

fn read_set(state: &SetState, mut stored: StoredSet, registry: &Registry) -> Result<SavedSet, Error> {
    let (name, codec) = (state.name.as_str(), object_codec(registry, state)?);
    if stored.version != codec.version {
        return Err(Error::SnapshotVersion(format!(
            "set `{name}` was saved as version {}, and is registered as {}",
            stored.version, codec.version
        )));
    }
    if !stored.settings.priority.take_function_from(&state.settings.priority) {
        return refuse(format!("set `{name}` was saved with a custom priority; give it one before loading"));
    }
    let unreadable =
        |error| Error::Snapshot(format!("set `{name}` was saved with other types than it has now: {error}"));
    let (objects, count, joining) = (codec.decode)(&stored.objects).map_err(unreadable)?;
    if !stored.state.is_valid(count, joining, &stored.settings) {
        return damaged(format!("the parts of set `{name}` contradict each other"));
    }
    let mail = stored.mail.iter().map(|(to, kind, bytes)| {
        let mut letters = registry.letters(*to).iter().filter_map(|letter| Some((letter.kind, letter.codec.as_ref()?)));
        let Some((id, codec)) = letters.find(|(_, codec)| codec.name == *kind) else {
            return refuse(format!("it holds mail of type {kind:?}; call Ticks::register_serde_message for it"));
        };
        Ok(SavedBundle { to: *to, kind: (id, ""), letters: (codec.decode)(bytes).map_err(unreadable)? })
    });
    let (number, mail) = (state.index, mail.collect::<Result<_, _>>()?);
    Ok(SavedSet { number, name, settings: Arc::new(stored.settings), state: stored.state, objects, mail })
}

impl SavedState {
    fn is_valid(&self, objects: usize, mut keys: Vec<Key>, settings: &Settings) -> bool {
        let roster = &self.schedule.roster;
        keys.extend(roster.rows().iter().map(|row| row.key()));
        let mirror = self.knowledge.as_ref().map(|knowledge| &knowledge.mirror);
        self.schedule.is_valid(objects)
            && self.slots.is_valid(&keys, roster.slots())
            && mirror.map_or(!self.status.active && !self.status.fed, |mirror| mirror.is_valid(objects))
            && (settings.ranks() || !self.status.active)
    }
}
