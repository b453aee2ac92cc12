//! The input file, and the flags that say how to read it.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hemiola_import::{Axes, ColumnRule, Doubt, GrowthRule, Imported, KindRule, Observer, Options};

use crate::Error;
use crate::meter::Meter;

#[derive(Args)]
#[command(after_help = "A PATTERN is a name in any letter case, in which * stands for any text.")]
pub struct Input {
    /// A .gltf or .glb level, a CSV or JSON table, or a preset
    #[arg(value_name = "INPUT")]
    pub path: PathBuf,
    /// The resource of plants that state none, or of all whose mesh fits the pattern [default: the mesh's name]
    #[arg(long, value_name = "[PATTERN=]KIND", value_parser = kind_rule)]
    kind: Vec<KindRule>,
    /// Sprouts a second after a harvest, and seconds to full size, for all kinds or those that fit the pattern
    /// [default: a whole kind in a minute, 10]
    #[arg(long, value_name = "[PATTERN=]RATE,SECONDS", value_parser = growth_rule)]
    growth: Vec<GrowthRule>,
    /// Report roots farther than this from the host's skin [default: 2% of the host's longest side]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    max_gap: Option<f64>,
    /// Meshes that the wind does not bend [default: those named like rocks]
    #[arg(long, value_name = "PATTERN")]
    rigid: Vec<String>,
    /// Go on despite something that is usually a mistake
    #[arg(long, value_name = "DOUBT,...", value_delimiter = ',', ignore_case = true)]
    accept: Vec<DoubtName>,

    /// The node that the plants grow on [default: host]
    #[arg(long, value_name = "NODE", help_heading = "Levels")]
    host: Option<String>,
    /// Leave out these nodes and all below them
    #[arg(long, value_name = "PATTERN", help_heading = "Levels")]
    ignore: Vec<String>,
    /// Make one plant of each of these nodes and all below it
    #[arg(long, value_name = "PATTERN", help_heading = "Levels")]
    group: Vec<String>,

    /// The mesh of rows that name none: a name, or a glTF file beside the table
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    mesh: Option<String>,
    /// The level or preset that holds the table's meshes and host
    #[arg(long, value_name = "FILE", help_heading = "Tables")]
    level: Option<PathBuf>,
    /// Read these columns under another name, such as Heading=Yaw, or leave them out with none
    #[arg(long, value_name = "PATTERN=MEANING", value_parser = column_rule, help_heading = "Tables")]
    column: Vec<ColumnRule>,
    /// The table's axes [default: as it states, or else unreal if the plants then make sense]
    #[arg(long, ignore_case = true, help_heading = "Tables")]
    axes: Option<AxesName>,
    /// m, cm, mm, ft, in, or a length in metres [default: cm for Unreal's axes, else m]
    #[arg(long, value_parser = unit, help_heading = "Tables")]
    units: Option<f64>,
    /// The unit of angles [default: degrees, unless they look like radians]
    #[arg(long, ignore_case = true, help_heading = "Tables")]
    angles: Option<AngleUnit>,
    /// The decimal mark, for numbers such as 1,250 [default: as the other numbers show]
    #[arg(long, ignore_case = true, help_heading = "Tables")]
    decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, ValueEnum)]
enum AxesName {
    /// Z up, left-handed
    Unreal,
    /// Y up, right-handed: glTF and Houdini
    #[value(aliases = ["gltf", "houdini"])]
    YUp,
    /// Z up, right-handed: Blender
    #[value(alias = "blender")]
    ZUp,
    /// Y up, left-handed
    Unity,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum AngleUnit {
    #[value(alias = "deg")]
    Degrees,
    #[value(alias = "rad")]
    Radians,
}

#[derive(Clone, Copy, ValueEnum)]
enum DoubtName {
    /// A mesh name that looks misspelt gets a built-in mesh
    StandIns,
    /// A sheared placement loses its shear
    Shear,
    /// A quantised mesh has its root where the optimiser left its origin
    MovedRoots,
    /// A mesh of many pieces all over the host is one plant
    Merged,
    /// A skinned mesh that plants stand on is a plant too
    NoHost,
}

impl Input {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.kinds.clone_from(&self.kind);
        options.growth.clone_from(&self.growth);
        options.max_gap = self.max_gap.map(|gap| gap as f32);
        options.host_node.clone_from(&self.host);
        options.ignore.clone_from(&self.ignore);
        options.group.clone_from(&self.group);
        options.mesh.clone_from(&self.mesh);
        options.level.clone_from(&self.level);
        options.axes = match self.axes {
            None => Axes::Unstated,
            Some(AxesName::Unreal) => Axes::Unreal,
            Some(AxesName::YUp) => Axes::YUp,
            Some(AxesName::ZUp) => Axes::ZUp,
            Some(AxesName::Unity) => Axes::Unity,
        };
        options.accept.extend(self.accept.iter().map(|name| match name {
            DoubtName::StandIns => Doubt::StandIns,
            DoubtName::Shear => Doubt::Shear,
            DoubtName::MovedRoots => Doubt::MovedRoots,
            DoubtName::Merged => Doubt::Merged,
            DoubtName::NoHost => Doubt::NoHost,
        }));
        options.rigid.clone_from(&self.rigid);
        options.columns.clone_from(&self.column);
        options.radians = self.angles.map(|unit| unit == AngleUnit::Radians);
        options.metres_per_unit = self.units;
        options.decimal_comma = self.decimal.map(|mark| mark == DecimalMark::Comma);
        options
    }

    /// Loads the file, and prints its warnings and each floating plant.
    pub fn load(&self) -> Result<Imported, Error> {
        let imported = {
            let (mut options, mut meter) = (self.options(), Meter::new());
            options.observer = Some(Observer::new(move |at| meter.show(at.stage, at.done, at.total)));
            hemiola_import::load(&self.path, &options)?
        };
        let mut messages = io::BufWriter::new(io::stderr().lock());
        for line in imported.floating.iter().map(ToString::to_string).chain(imported.warnings.iter().cloned()) {
            // A closed standard error is no reason to stop.
            _ = writeln!(messages, "warning: {}: {line}", self.path.display());
        }
        Ok(imported)
    }
}

fn positive(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite());
    number.ok_or_else(|| format!("\"{text}\" is not a number above zero"))
}

fn unit(text: &str) -> Result<f64, String> {
    let named = hemiola_import::metres_in(text);
    named.map_or_else(|| positive(text).map_err(|_| "use m, cm, mm, ft, in, or a length in metres".into()), Ok)
}

fn kind_rule(text: &str) -> Result<KindRule, String> {
    let (meshes, kind) = text.rsplit_once('=').map_or((None, text), |(meshes, kind)| (Some(meshes), kind));
    if kind.trim().is_empty() { Err("the kind has no name".into()) } else { Ok(KindRule::new(meshes, kind.trim())) }
}

fn column_rule(text: &str) -> Result<ColumnRule, String> {
    let (columns, meaning) =
        text.rsplit_once('=').ok_or("give a name and its meaning, as in Heading=Yaw or Size=none")?;
    Ok(ColumnRule::new(columns, Some(meaning.trim()).filter(|meaning| !meaning.eq_ignore_ascii_case("none"))))
}

fn growth_rule(text: &str) -> Result<GrowthRule, String> {
    let (kinds, rates) = text.rsplit_once('=').unwrap_or(("*", text));
    let (rate, seconds) = rates.split_once(',').ok_or("give a rate and a time, as in wood=20,15")?;
    Ok(GrowthRule::new(kinds, positive(rate)? as f32, positive(seconds)? as f32))
}
