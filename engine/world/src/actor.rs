//! The things that a world is made of.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_nav::Shape;
use serde::{Deserialize, Serialize};

use crate::{Area, Transform, Value};

/// In metres from the origin. A float still resolves a centimetre there.
pub(crate) const MAX_COORDINATE: f32 = 100_000.0;
/// The longest side of an actor in metres, after scaling.
pub(crate) const MAX_SIZE: f32 = 2_000.0;
/// The longest id, key or text value in bytes. It lets any change fit in one datagram.
pub(crate) const MAX_TEXT: usize = 400;

/// The hash of an actor's id. It is the same in every run and on every machine, so it can be saved and sent.
/// A world in which two ids have the same hash fails its check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ActorId(pub(crate) u64);

impl ActorId {
    pub(crate) const MIN: Self = Self(0);
    pub(crate) const MAX: Self = Self(u64::MAX);

    /// For the id as the files spell it.
    pub fn of(id: &str) -> Self {
        Self(fnv(id.bytes()))
    }
}

/// 64-bit FNV-1a. Saved games hold its results, so it must never change.
pub(crate) fn fnv(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// One actor's pointer to another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// The other actor's id.
    pub target: String,
    /// A soft reference leaves the two to load apart.
    pub soft: bool,
}

/// A thing placed in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Actor {
    /// Its id as the files spell it.
    pub name: String,
    /// What it is to the game. The engine gives it no meaning.
    pub kind: String,
    /// Where it stands.
    pub transform: Transform,
    /// The width, height and depth of its box before scaling. The box stands on the position. It may be zero.
    pub size: Vec3,
    /// Whether its footprint is a circle as wide as the box.
    pub round: bool,
    /// Whether its footprint blocks navigation.
    pub solid: bool,
    /// Asks the game not to draw it.
    pub hidden: bool,
    /// Whatever the game and the scripts want to keep on it.
    pub properties: BTreeMap<String, Value>,
    /// The actors that it points at.
    pub references: BTreeMap<String, Reference>,
    /// The name of its script, if it is a script actor.
    pub script: Option<String>,
    /// The id that each of the script's bindings points at.
    pub bindings: BTreeMap<String, String>,
}

impl Actor {
    pub(crate) fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            kind: String::new(),
            transform: Transform::IDENTITY,
            size: Vec3::ZERO,
            round: false,
            solid: false,
            hidden: false,
            properties: BTreeMap::new(),
            references: BTreeMap::new(),
            script: None,
            bindings: BTreeMap::new(),
        }
    }

    /// The hash of its name.
    pub fn id(&self) -> ActorId {
        ActorId::of(&self.name)
    }

    /// The ground that it covers, if it has a size. Pitch and roll do not change it.
    pub fn footprint(&self) -> Option<Shape> {
        let (center, half) = (self.transform.position.xz(), self.size.xz() * self.transform.scale / 2.0);
        (half != Vec2::ZERO).then(|| match self.round {
            true => Shape::circle(center, half.x),
            false => Shape::rectangle(center, half, self.transform.angles().x),
        })
    }

    pub(crate) fn obstacle(&self) -> Option<Shape> {
        self.solid.then(|| self.footprint()).flatten()
    }

    pub(crate) fn bounds(&self) -> Area {
        let at = self.transform.position.xz();
        let (min, max) = self.footprint().map_or((at, at), |shape| shape.bounds());
        Area { min, max }
    }
}
