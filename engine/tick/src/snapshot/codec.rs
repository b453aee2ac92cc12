//! The functions that turn a set's objects and letters into bytes and back, also those of older versions of a game's types.

use std::any::Any;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::letters::SavedLetters;
use super::objects::SavedObjects;
use super::{LetterType, ObjectType};
use crate::handle::Key;
use crate::letters::Spawn;
use crate::mail::Letter;

type Encode = fn(&dyn Any) -> postcard::Result<Vec<u8>>;
type Decode<V> = Box<dyn Fn(&[u8]) -> postcard::Result<V>>;

/// Objects that were read, how many of them have rows, and the keys of those that are waiting to join.
type Decoded = (Box<dyn Any + Send>, usize, Vec<Key>);

/// The name in a save of the letters that add an object to a set.
pub(crate) const SPAWN: &str = "spawn";

pub(super) struct ObjectCodec {
    pub version: u32,
    pub encode: Encode,
}

/// Reads one version of a set's type: its objects, and the letters that hold some.
pub(crate) struct Reader {
    pub(super) objects: Decode<Decoded>,
    pub(super) spawns: Decode<Box<dyn SavedLetters>>,
}

pub(super) struct LetterCodec {
    pub name: String,
    pub encode: Encode,
    pub decode: fn(&[u8]) -> postcard::Result<Box<dyn SavedLetters>>,
}

fn encode<V: Serialize + 'static>(value: &dyn Any) -> postcard::Result<Vec<u8>> {
    postcard::to_allocvec(value.downcast_ref::<V>().expect("a codec is filed under its type"))
}

/// Bytes that are left over show that the type has changed.
pub(super) fn decode<V: DeserializeOwned>(bytes: &[u8]) -> postcard::Result<V> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    if rest.is_empty() { Ok(value) } else { Err(postcard::Error::DeserializeBadEncoding) }
}

impl Reader {
    pub fn new<Old: DeserializeOwned, T: Clone + Send + 'static>(migrate: impl Fn(Old) -> T + 'static) -> Self {
        let migrate = Arc::new(migrate);
        let for_spawns = Arc::clone(&migrate);
        Self {
            objects: Box::new(move |bytes| {
                let saved = decode::<SavedObjects<Old>>(bytes)?.map(&*migrate);
                let (count, joining) = (saved.objects.len(), saved.backlog.joining().collect());
                Ok((Box::new(saved), count, joining))
            }),
            spawns: Box::new(move |bytes| {
                let letters = decode::<Vec<Old>>(bytes)?.into_iter().map(|old| Spawn(for_spawns(old)));
                Ok(Box::new(letters.collect::<Vec<_>>()))
            }),
        }
    }
}

impl ObjectType {
    pub fn with_serde<T: Clone + Send + Serialize + 'static>(version: u32) -> Self {
        Self { codec: Some(ObjectCodec { version, encode: encode::<SavedObjects<T>> }), ..Self::of::<T>() }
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
