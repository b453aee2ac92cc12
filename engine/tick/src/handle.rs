//! Names for sets and objects that stay valid while storage moves.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

/// Names one object of a [`Table`](crate::Table). After the object is removed its key is refused for good.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Key {
    /// A small number that the object keeps for life and that is reused afterwards: an index for your own arrays.
    pub slot: u32,
    /// How many objects have had the slot before.
    pub generation: u16,
}

/// Names one object, in eight bytes. After the object is removed its handle is refused for good. It means
/// nothing to another [`Ticks`](crate::Ticks), which may take it for one of its own.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Handle<T> {
    slot: u32,
    generation: u16,
    pub(crate) set: u16,
    #[cfg_attr(feature = "serde", serde(skip))]
    object: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    pub(crate) fn new(set: u16, key: Key) -> Self {
        Self { slot: key.slot, generation: key.generation, set, object: PhantomData }
    }

    /// The object's name within its set, as [`SlowTick`](crate::SlowTick) and traces give it.
    pub fn key(self) -> Key {
        Key { slot: self.slot, generation: self.generation }
    }

    /// A small number that the object keeps for life and that is reused afterwards: an index for your own arrays.
    pub fn slot(self) -> u32 {
        self.slot
    }

    /// The set that holds the object.
    pub fn set(self) -> SetId<T> {
        SetId::new(self.set)
    }

    fn identity(&self) -> (u16, u32, u16) {
        (self.set, self.slot, self.generation)
    }
}

/// Names one set of a [`Ticks`](crate::Ticks). Index the manager with it to reach the set.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct SetId<T> {
    pub(crate) index: u16,
    #[cfg_attr(feature = "serde", serde(skip))]
    object: PhantomData<fn() -> T>,
}

impl<T> SetId<T> {
    pub(crate) fn new(index: u16) -> Self {
        Self { index, object: PhantomData }
    }

    /// The handle of the set's object that has this key.
    pub fn handle(self, key: Key) -> Handle<T> {
        Handle::new(self.index, key)
    }

    fn identity(&self) -> u16 {
        self.index
    }
}

// Derives would demand each trait of `T` too.
macro_rules! plain_value {
    ($name:ident) => {
        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<T> Copy for $name<T> {}
        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.identity() == other.identity()
            }
        }
        impl<T> Eq for $name<T> {}
        impl<T> PartialOrd for $name<T> {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }
        impl<T> Ord for $name<T> {
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                self.identity().cmp(&other.identity())
            }
        }
        impl<T> Hash for $name<T> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.identity().hash(state);
            }
        }
        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.identity()).finish()
            }
        }
    };
}
plain_value!(Handle);
plain_value!(SetId);
