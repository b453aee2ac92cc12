//! `hemiola ground`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use hemiola_files::Format;
use hemiola_foliage::{HostId, KindId};
use hemiola_import::{ImportedGround, load_ground};

use crate::Error;
use crate::output::Destination;

const GROUND: Format = Format::new("a ground", |head| head.starts_with(b"HMLGROND"));
const EXAMPLE: &str = r#"A recipe is a text file such as this. docs/ground.md lists every key.

  height_map = "heights.png"  # 8- or 16-bit PNG, or 16-bit RAW
  size = 400                  # metres along its longer side
  height_range = [0, 40]      # metres of black and of white

  [plant.oak]
  model = "oak.glb"
  per_square_metre = 0.03
  density_map = "woods.png"   # white is all of them, and black is none
  scale = [0.8, 1.3]
  slope = [0, 35]             # degrees
  height = [2, 30]            # metres
  lean = false"#;

#[derive(Subcommand)]
pub enum Command {
    /// Build a ground from a height map, density maps and plant models
    #[command(after_help = EXAMPLE)]
    Build {
        /// The TOML file that names them
        recipe: PathBuf,
        #[command(flatten)]
        to: Destination,
    },
    /// Print what a ground or a recipe holds
    Show {
        /// A ground file, or a recipe
        input: PathBuf,
    },
}

impl Command {
    pub fn run(self, out: &mut impl Write) -> Result<(), Error> {
        match self {
            Self::Build { recipe, to } => {
                let (file, mut imported) = (to.claim(GROUND)?, load(&recipe)?);
                imported.link_sources(&to.output);
                let bytes = imported.plan.to_bytes()?;
                file.write(&bytes, &imported.sources)?;
                summarise(&imported, out)?;
                writeln!(out, "wrote {}: {} bytes", to.output.display(), bytes.len())?;
            }
            Self::Show { input } => summarise(&load(&input)?, out)?,
        }
        Ok(())
    }
}

fn load(path: &Path) -> Result<ImportedGround, Error> {
    let imported = load_ground(path, HostId(0))?;
    for warning in &imported.warnings {
        // A closed standard error is no reason to stop.
        _ = writeln!(io::stderr(), "warning: {}: {warning}", path.display());
    }
    Ok(imported)
}

fn summarise(ImportedGround { plan, ground, .. }: &ImportedGround, out: &mut impl Write) -> io::Result<()> {
    let width = plan.kinds.iter().map(|(scatter, _)| scatter.kind.chars().count()).fold(5, usize::max).min(60);
    writeln!(out, "{:width$}  {:>10}  {:>9}  {:>8}", "plant", "about", "varieties", "tallest")?;
    for (kind, (scatter, _)) in (0..=u8::MAX).map(KindId).zip(&plan.kinds) {
        let tallest = scatter.meshes.iter().map(|mesh| mesh.bounds().max.y).fold(0.0, f32::max) * scatter.scale[1];
        let (name, count, varieties) =
            (scatter.kind.replace(char::is_control, " "), ground.plants_of(kind), scatter.meshes.len());
        writeln!(out, "{name:width$}  {count:>10}  {varieties:>9}  {tallest:>6.2} m")?;
    }
    let ([low, high], [columns, rows]) = (ground.heights(), plan.heights.size);
    let (x, z) = (plan.size.x, plan.size.y);
    writeln!(out, "{x:.1} by {z:.1} m, from {low:.1} to {high:.1} m high, in {columns} by {rows} samples")
}
