//! `hemiola preset`.

use std::io::{self, Write};

use clap::Subcommand;
use hemiola_files::Format;
use hemiola_foliage::{Bounds, Preset};
use hemiola_import::Imported;

use crate::Error;
use crate::input::Input;
use crate::output::Destination;

const PRESET: Format = Format::new("a preset", |head| head.starts_with(b"HMLPRSET"));
const TABLE: Format = Format::sealed("a table");

#[derive(Subcommand)]
pub enum Command {
    /// Build a preset from a level or a table
    Build {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        to: Destination,
    },
    /// Write the plants as a CSV table, to edit and build from
    Table {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        to: Destination,
    },
    /// Print what a preset, a level or a table holds
    Show {
        #[command(flatten)]
        input: Input,
        /// List every plant, in the host's rest space
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self, out: &mut impl Write) -> Result<(), Error> {
        match self {
            Self::Build { input, to } => {
                let (file, imported) = (to.claim(PRESET)?, input.load()?);
                let bytes = imported.preset.to_bytes();
                file.write(&bytes, &imported.sources)?;
                summarise(&imported, out)?;
                let hash = Preset::content_hash(&bytes)?;
                writeln!(out, "wrote {}: {} bytes, content hash {hash:016x}", to.output.display(), bytes.len())?;
            }
            Self::Table { input, to } => {
                let (file, imported) = (to.named(&["csv", "txt"])?.claim(TABLE)?, input.load()?);
                file.write(&imported.to_table(&to.output, &input.options()), &imported.sources)?;
                writeln!(out, "wrote {}: {} rows", to.output.display(), imported.preset.plants().len())?;
            }
            Self::Show { input, json: true } => list_plants(&input.load()?.preset, out)?,
            Self::Show { input, json: false } => summarise(&input.load()?, out)?,
        }
        Ok(())
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn summarise(Imported { preset, read_as, .. }: &Imported, out: &mut impl Write) -> io::Result<()> {
    let plain = |name: &str| name.replace(char::is_control, " ");
    let width = preset.kinds().iter().map(|kind| kind.name.chars().count()).fold(4, usize::max).min(60);
    writeln!(out, "{:width$}  {:>8}  {:>9}  {:>8}", "kind", "plants", "sprouts/s", "grows in")?;
    for kind in preset.kinds() {
        let (rate, seconds) = (kind.growth.sprouts_per_second(), kind.growth.grow_seconds());
        writeln!(out, "{:width$}  {:>8}  {rate:>9.2}  {seconds:>6.1} s", plain(&kind.name), kind.count)?;
    }
    for mesh in preset.species().iter().filter(|mesh| mesh.rigid || !mesh.levels.is_empty()) {
        let triangles: Vec<_> =
            [mesh].into_iter().chain(&mesh.levels).map(|level| level.triangles().len().to_string()).collect();
        let rigid = if mesh.rigid { ", and does not sway" } else { "" };
        writeln!(out, "\"{}\" has {} triangles{rigid}", plain(&mesh.name), triangles.join(" / "))?;
    }
    let size = Bounds::around(preset.plants().iter().map(|plant| plant.transform.translation)).size();
    writeln!(out, "read in {read_as}")?;
    writeln!(out, "extent of the roots: {:.2} by {:.2} m, and {:.2} m in height", size.x, size.z, size.y)?;
    let (plants, meshes) =
        (counted(preset.plants().len(), "plant", "plants"), counted(preset.species().len(), "mesh", "meshes"));
    let Some(host) = preset.host() else { return writeln!(out, "{plants} of {meshes}, with no host") };
    writeln!(
        out,
        "{plants} of {meshes}, on \"{}\" ({}, {}, {})",
        plain(&host.mesh().name),
        counted(host.mesh().triangles().len(), "triangle", "triangles"),
        counted(host.skeleton().joints().len(), "joint", "joints"),
        counted(host.clips().len(), "clip", "clips"),
    )
}

/// One plant a line, so that a million stream out and two lists can be compared with `diff`.
fn list_plants(preset: &Preset, out: &mut impl Write) -> io::Result<()> {
    let text = |name: &String| serde_json::Value::from(name.clone()).to_string();
    let meshes: Vec<String> = preset.species().iter().map(|mesh| text(&mesh.name)).collect();
    let kinds: Vec<String> = preset.kinds().iter().map(|kind| text(&kind.name)).collect();
    write!(out, "{{\"plants\": [")?;
    for (index, plant) in preset.plants().iter().enumerate() {
        write!(
            out,
            "{}\n {{\"mesh\": {}, \"kind\": {}, \"number\": {}, \"translation\": {:?}, \"rotation\": {:?}, \"scale\": {:?}}}",
            if index == 0 { "" } else { "," },
            meshes[plant.species.0 as usize],
            kinds[plant.kind.0 as usize],
            plant.number,
            plant.transform.translation.to_array(),
            plant.transform.rotation.to_array(),
            plant.transform.scale.to_array(),
        )?;
    }
    writeln!(out, "\n]}}")
}
