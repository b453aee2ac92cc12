//! The choices that a file leaves open. Messages name them as the `hemiola` program's flags.

use std::path::PathBuf;
use std::sync::Arc;

use hemiola_foliage::{Host, Mesh};

/// The axes that a table is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axes {
    /// Z up, left-handed; centimetres unless stated.
    #[default]
    Unreal,
    /// Y up, right-handed, as in glTF and Houdini; metres unless stated.
    YUp,
    /// Z up, right-handed, as in Blender; metres unless stated.
    ZUp,
    /// Y up, left-handed, with Euler angles about Z, X and then Y; metres unless stated.
    Unity,
}

/// The length of a unit by its name or its symbol: `m`, `cm`, `mm`, `ft` or `in`.
#[doc(hidden)]
pub fn metres_in(unit: &str) -> Option<f64> {
    match unit.to_lowercase().replace("meter", "metre").as_str() {
        "m" | "metre" | "metres" => Some(1.0),
        "cm" | "centimetre" | "centimetres" => Some(0.01),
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
    /// `--mesh`: the mesh for a table's rows that name none.
    pub mesh: Option<String>,
    /// `--level`: the level or preset that holds a table's meshes and host.
    pub level: Option<PathBuf>,
    /// `--axes`: those of a table.
    pub axes: Axes,
    /// `--units`: the length of a table's unit.
    pub metres_per_unit: Option<f64>,
    /// `--decimal`: whether a table's decimal mark is a comma. By default its numbers decide.
    pub decimal_comma: Option<bool>,
}
