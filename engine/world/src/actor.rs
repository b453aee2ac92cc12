//! The things that a world is made of.

use std::collections::BTreeMap;
use std::fmt;

use glam::{EulerRot, Mat4, Quat, Vec2, Vec3, Vec3Swizzles};
use hemiola_nav::Shape;
use serde::{Deserialize, Serialize};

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

/// Where an actor stands. The scale is uniform, so that composing two is exact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 8]", into = "[f32; 8]")]
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Above zero.
    pub scale: f32,
}

impl Transform {
    /// At the origin, unturned and unscaled.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 };

    /// From the actor's space to the world's.
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(Vec3::splat(self.scale), self.rotation, self.position)
    }

    /// Yaw, pitch and roll in radians.
    pub(crate) fn angles(&self) -> Vec3 {
        self.rotation.to_euler(EulerRot::YXZ).into()
    }

    pub(crate) fn set_angles(&mut self, angles: Vec3) {
        self.rotation = Quat::from_euler(EulerRot::YXZ, angles.x, angles.y, angles.z);
    }

    /// Where something stands that has the transform `inner` within this one.
    pub(crate) fn compose(&self, inner: &Self) -> Self {
        Self {
            position: self.position + self.rotation * inner.position * self.scale,
            rotation: (self.rotation * inner.rotation).normalize(),
            scale: self.scale * inner.scale,
        }
    }

    /// What is out of range for an actor of this size, if anything.
    pub(crate) fn fault(&self, size: Vec3) -> Option<String> {
        if !self.position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all() {
            Some(format!("a position must be within {MAX_COORDINATE} m of the origin, not {}", self.position))
        } else if !(self.rotation.is_finite() && self.rotation.is_normalized()) {
            Some("the rotation is not a unit quaternion".into())
        } else if !(0.001..=1000.0).contains(&self.scale) {
            Some(format!("a scale must be from 0.001 to 1000, not {}", self.scale))
        } else {
            (size.max_element() * self.scale > MAX_SIZE).then(|| format!("an actor is at most {MAX_SIZE} m long"))
        }
    }
}

impl From<[f32; 8]> for Transform {
    fn from([x, y, z, i, j, k, w, scale]: [f32; 8]) -> Self {
        Self { position: Vec3::new(x, y, z), rotation: Quat::from_array([i, j, k, w]), scale }
    }
}

impl From<Transform> for [f32; 8] {
    fn from(Transform { position, rotation, scale }: Transform) -> Self {
        [position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w, scale]
    }
}

/// The value of a property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Value {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// A finite number.
    Float(f64),
    /// At most 400 bytes.
    Text(String),
}

impl Value {
    /// The text, if it is one.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The number, whole or not, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    pub(crate) fn fault(&self) -> Option<String> {
        match self {
            Self::Float(number) if !number.is_finite() => Some(format!("a number must be finite, not {number}")),
            Self::Text(text) if text.len() > MAX_TEXT => Some(format!("a text is at most {MAX_TEXT} bytes long")),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

/// One actor's pointer to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reference {
    /// The other actor's id.
    pub target: String,
    /// A soft reference leaves the two to load apart.
    pub soft: bool,
}

/// A thing placed in the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Actor {
    /// Its id as the files spell it.
    pub name: String,
    /// What it is to the game. The engine gives it no meaning.
    pub kind: String,
    /// Where it stands.
    pub transform: Transform,
    /// The width, height and depth of its box before scaling. The box stands on the position. It may be zero.
    #[serde(with = "triple")]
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

mod triple {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &glam::Vec3, to: S) -> Result<S::Ok, S::Error> {
        value.to_array().serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<glam::Vec3, D::Error> {
        <[f32; 3]>::deserialize(from).map(Into::into)
    }
}

/// A rectangle of ground along the axes. Its corners are the world's (x, z).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// The lowest corner.
    pub min: Vec2,
    /// The highest corner.
    pub max: Vec2,
}

impl Area {
    pub(crate) const EMPTY: Self = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };

    /// Its longer side in metres.
    pub fn span(&self) -> f32 {
        self.size().max_element()
    }

    /// Its sides in metres.
    pub fn size(&self) -> Vec2 {
        (self.max - self.min).max(Vec2::ZERO)
    }

    /// Its middle.
    pub fn center(&self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub(crate) fn distance(&self, point: Vec2) -> f32 {
        (self.min - point).max(point - self.max).max(Vec2::ZERO).length()
    }
}
