//! The choices that a file leaves open. Messages name them as the `hemiola` program's flags.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use hemiola_foliage::{Host, Mesh};

use crate::Observer;

/// The axes that a table is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axes {
    /// Those that the table states, or else Unreal's. A table whose plants then make no sense is refused.
    #[default]
    Unstated,
    /// Z up, left-handed; centimetres unless stated.
    Unreal,
    /// Y up, right-handed, as in glTF and Houdini; metres unless stated.
    YUp,
    /// Z up, right-handed, as in Blender; metres unless stated.
    ZUp,
    /// Y up, left-handed, with Euler angles about Z, X and then Y; metres unless stated.
    Unity,
}

impl Axes {
    /// As `--axes` takes it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Unstated | Self::Unreal => "unreal",
            Self::YUp => "y-up",
            Self::ZUp => "z-up",
            Self::Unity => "unity",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Unreal, Self::YUp, Self::ZUp, Self::Unity]
            .into_iter()
            .find(|axes| axes.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Axes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let up = if matches!(self, Self::YUp | Self::Unity) { "Y" } else { "Z" };
        let hand = if matches!(self, Self::YUp | Self::ZUp) { "right" } else { "left" };
        write!(formatter, "{} axes ({up} up, {hand}-handed)", self.name())
    }
}

/// Something that is refused because it is usually a mistake, and that [`Options::accept`] lets pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// `stand-ins`: a table's mesh name that looks like a misspelling of another gets a built-in mesh.
    StandIns,
    /// `shear`: a placement that a parent's uneven scale has sheared loses the shear.
    Shear,
    /// `moved-roots`: a quantised mesh has its root where the optimiser left its origin.
    MovedRoots,
    /// `merged`: a mesh of many separate pieces all over the host is one plant.
    Merged,
    /// `no-host`: a skinned mesh that other plants stand on is a plant too.
    NoHost,
}

/// Says what a table's column, or a key of its JSON, holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnRule {
    /// A pattern of names.
    pub columns: String,
    /// The name to read them under, such as `Yaw (rad)`. With `None` they are left out.
    pub meaning: Option<String>,
}

impl ColumnRule {
    /// `--column COLUMNS=MEANING`, or with `None`, `--column COLUMNS=none`.
    pub fn new(columns: &str, meaning: Option<&str>) -> Self {
        Self { columns: columns.to_owned(), meaning: meaning.map(str::to_owned) }
    }
}

/// The length of a unit by its name or its symbol: `m`, `cm`, `mm`, `ft` or `in`.
#[doc(hidden)]
pub fn metres_in(unit: &str) -> Option<f64> {
    match unit.to_lowercase().replace("meter", "metre").as_str() {
        "m" | "metre" | "metres" => Some(1.0),
        "cm" | "uu" | "centimetre" | "centimetres" => Some(0.01),
        "mm" | "millimetre" | "millimetres" => Some(0.001),
        "ft" | "foot" | "feet" => Some(0.3048),
        "in" | "inch" | "inches" => Some(0.0254),
        _ => None,
    }
}

/// Gives plants a resource kind.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KindRule {
    /// A pattern of mesh names, which then overrides the file. With `None`, the rule is for plants that have no kind.
    pub meshes: Option<String>,
    /// The kind's name.
    pub kind: String,
}

impl KindRule {
    /// `--kind MESHES=KIND`, or with `None`, `--kind KIND`.
    pub fn new(meshes: Option<&str>, kind: &str) -> Self {
        Self { meshes: meshes.map(str::to_owned), kind: kind.to_owned() }
    }
}

/// Sets how fast kinds grow back.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GrowthRule {
    /// A pattern of kind names.
    pub kinds: String,
    /// How many plants sprout each second after a harvest.
    pub sprouts_per_second: f32,
    /// How long each then takes to reach full size.
    pub grow_seconds: f32,
}

impl GrowthRule {
    /// `--growth KINDS=RATE,SECONDS`.
    pub fn new(kinds: &str, sprouts_per_second: f32, grow_seconds: f32) -> Self {
        Self { kinds: kinds.to_owned(), sprouts_per_second, grow_seconds }
    }
}

/// How to read a level or a table.
///
/// A *pattern* is a name in any letter case, in which `*` stands for any text. Of two rules that match, the later wins.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `--host`: the name of the host's node. The default is `host`, if there is one.
    pub host_node: Option<String>,
    /// A host that you built in code, in place of any in the files. Plants are checked against it and attached to it.
    pub host: Option<Arc<Host>>,
    /// Meshes that you built in code, which a table's rows name. They win over a level's of the same name.
    pub meshes: Vec<Mesh>,
    /// `--ignore`: patterns of nodes to leave out, with all below them.
    pub ignore: Vec<String>,
    /// `--group`: patterns of nodes that are one plant, with all below them.
    pub group: Vec<String>,
    /// `--kind`. A plant that gets no kind from these or from the file yields its mesh's name.
    pub kinds: Vec<KindRule>,
    /// `--growth`. By default a whole kind sprouts in a minute, and each plant grows for 10 s.
    pub growth: Vec<GrowthRule>,
    /// `--max-gap`: how many metres a root may be from the host's skin. The default is 2% of the host's longest side.
    pub max_gap: Option<f32>,
    /// `--rigid`: patterns of meshes that the wind does not bend, besides those named like rocks.
    pub rigid: Vec<String>,
    /// `--accept`.
    pub accept: Vec<Doubt>,
    /// `--column`.
    pub columns: Vec<ColumnRule>,
    /// `--mesh`: the mesh for a table's rows that name none.
    pub mesh: Option<String>,
    /// `--level`: the level or preset that holds a table's meshes and host.
    pub level: Option<PathBuf>,
    /// `--axes`: those of a table.
    pub axes: Axes,
    /// `--units`: the length of a table's unit.
    pub metres_per_unit: Option<f64>,
    /// `--angles`: whether a table's are in radians. By default they are degrees, and refused if they look like radians.
    pub radians: Option<bool>,
    /// `--decimal`: whether a table's decimal mark is a comma. By default its numbers decide.
    pub decimal_comma: Option<bool>,
    /// Is told how far the load has got.
    pub observer: Option<Observer>,
}
