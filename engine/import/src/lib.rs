//! glTF levels and data tables in, garden presets out.
//!
//! A level becomes a list of meshes and transforms, which a table also is, and that list becomes a
//! [`Preset`]. [`load`] does whichever steps a file needs.
//!
//! ```
//! use hemiola_import::{Options, load};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("garden.csv");
//! std::fs::write(&path, "Mesh,Resource,X,Y,Z\nOak,Wood,120,-40,310\nFern,Fiber,0,0,330\n")?;
//!
//! let garden = load(&path, &Options::default())?.preset;
//! let oak = garden.plant_numbered(garden.kind_named("Wood").unwrap(), 0).unwrap();
//! // Unreal's centimetres with Z up have become metres with Y up.
//! assert_eq!(garden.plants()[oak.0 as usize].transform.translation.to_array(), [1.2, 3.1, -0.4]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod ground;
mod json;
mod layout;
mod level;
mod limits;
mod meshes;
mod names;
mod options;
mod progress;
mod reading;
mod rigid;
mod roots;
mod stand_in;
mod table;

use std::path::{Path, PathBuf};

use hemiola_foliage::{FormatError, Preset};

pub use crate::error::ImportError;
pub use crate::ground::{ImportedGround, load_ground};
use crate::layout::{Layout, LevelLink};
use crate::level::Selection;
pub use crate::options::{Axes, ColumnRule, Doubt, GrowthRule, KindRule, Options, metres_in};
pub use crate::progress::{Observer, Progress};
use crate::reading::Reading;
pub use crate::roots::Floating;

/// A preset, and what was learnt while reading it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// It is named after the file.
    pub preset: Preset,
    /// The axes and units that the file was read in, in words.
    pub read_as: String,
    /// What was not used or may not be as the designer meant, one line each. None means that a plant is lost or moved.
    pub warnings: Vec<String>,
    /// Each plant whose root is off the host's skin. One of the warnings sums them up.
    pub floating: Vec<Floating>,
    /// Every file that was read or looked for, to watch for changes.
    pub sources: Vec<PathBuf>,
    level: Option<LevelLink>,
}

impl Imported {
    /// The plants as a CSV table in the axes and units of `options`, to be saved at `destination`.
    ///
    /// The table names the file that its meshes and host come from, so loading it gives the same preset again, given
    /// the same growth rules, [`Options::host`] and [`Options::meshes`].
    pub fn to_table(&self, destination: &Path, options: &Options) -> Vec<u8> {
        table::write(&self.preset, self.level.as_ref(), destination, options)
    }
}

/// Reads a preset file, a `.gltf` or `.glb` level, or a CSV or JSON table. The options do not affect a preset file.
pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Imported, ImportError> {
    let path = path.as_ref();
    let mut reading = Reading::new(options);
    match read(path, &mut reading) {
        Ok(imported) => Ok(Imported { warnings: reading.warnings, sources: reading.sources, ..imported }),
        Err(cause) => Err(ImportError::new(path, &cause, reading.sources)),
    }
}

/// The warnings and sources are left in `reading`.
fn read(path: &Path, reading: &mut Reading) -> error::Result<Imported> {
    let imported = |preset, floating, level, read_as: Option<String>| {
        let read_as = read_as.unwrap_or_else(|| format!("{}, units of m", Axes::YUp));
        Imported { preset, floating, level, read_as, warnings: Vec::new(), sources: Vec::new() }
    };
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let bytes = reading.file(path)?;
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    if let Some(preset) = as_preset(path, &bytes)? {
        let Options { kinds, growth, rigid, .. } = reading.options;
        if !kinds.is_empty() || !growth.is_empty() || !rigid.is_empty() {
            reading
                .warn("--kind, --growth and --rigid do not change a preset; build from its source or its table".into());
        }
        let level = LevelLink { path: path.to_owned(), selection: Selection::default() };
        return Ok(imported(preset, Vec::new(), Some(level), None));
    }
    reading::refuse_other_formats(&bytes)?;
    let mut layout: Layout = if level::is_level(path, &bytes) {
        level::read(path, bytes, Selection::new(reading.options), reading)?.require_plants()?
    } else {
        table::read(path, &{ bytes }, reading)?
    };
    layout.host = reading.options.host.clone().or(layout.host);
    let (level, read_as) = (layout.level.take(), layout.read_as.clone());
    let (preset, floating) = layout.build(&name, reading)?;
    Ok(imported(preset, floating, level, read_as))
}

/// `None` for a file of some other format.
fn as_preset(path: &Path, bytes: &[u8]) -> error::Result<Option<Preset>> {
    match Preset::from_bytes(path.file_stem().unwrap_or_default().to_string_lossy(), bytes) {
        Err(FormatError::WrongFormat(_)) if !names::has_extension(path, &["preset"]) => Ok(None),
        outcome => outcome.map(Some).map_err(|error| error.to_string()),
    }
}
