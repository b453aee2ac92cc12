//! One call of `load`: its options, the files that it opened, its totals and the warnings so far.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crate::error::{Result, one_line};
use crate::limits::Totals;
use crate::{Doubt, Options, Progress};

const MAX_FILE_BYTES: u64 = 2 << 30;
/// How many places a warning names.
const PLACES_NAMED: usize = 8;
/// Files that designers have at hand, by their first bytes, and what to do with each.
const OTHER_FORMATS: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "it is a workbook or an archive; save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "it is a workbook; save the sheet as CSV"),
    (b"BLENDER", "it is a Blender file; export it as glTF 2.0"),
    (b"Kaydara FBX", "it is an FBX file; export it as glTF 2.0"),
    (b"\xc1\x83\x2a\x9e", "it is an Unreal asset; export the data table as CSV or JSON"),
];

pub(crate) struct Reading<'a> {
    pub options: &'a Options,
    pub warnings: Vec<String>,
    pub sources: Vec<PathBuf>,
    pub totals: Totals,
    /// Those of the level being read.
    pub flaws: Flaws,
    known_sources: HashSet<PathBuf>,
}

impl<'a> Reading<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (warnings, sources, totals, flaws, known_sources) = Default::default();
        Self { options, warnings, sources, totals, flaws, known_sources }
    }

    /// Fails with `problem`, unless the options accept such things.
    pub fn doubt(&self, doubt: Doubt, problem: impl FnOnce() -> String) -> Result<()> {
        let name = match doubt {
            _ if self.options.accept.contains(&doubt) => return Ok(()),
            Doubt::StandIns => "stand-ins",
            Doubt::Shear => "shear",
            Doubt::MovedRoots => "moved-roots",
            Doubt::Merged => "merged",
            Doubt::NoHost => "no-host",
        };
        Err(format!("{}; or go on with --accept {name}", problem()))
    }

    /// A warning is for what leaves the plants right, and this for one that is said once.
    /// What may recur goes through [`Flaws`].
    pub fn warn(&mut self, warning: String) {
        let warning = one_line(&warning);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn report(&self, stage: &'static str, done: usize, total: usize) {
        if let Some(observer) = &self.options.observer {
            observer.tell(Progress { stage, done, total });
        }
    }

    pub fn file(&mut self, path: &Path) -> Result<Vec<u8>> {
        if self.known_sources.insert(path.to_owned()) {
            self.sources.push(path.to_owned());
        }
        let unreadable = |error| format!("it cannot be read: {error}");
        let metadata = std::fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err("it is not a plain file".into());
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(format!("it has {} bytes, and the limit is 2 GiB", metadata.len()));
        }
        std::fs::read(path).map_err(unreadable)
    }
}

/// The parts of the input that are not used as they stand, by what is the matter with them. Each becomes one warning.
#[derive(Clone, Default)]
pub(crate) struct Flaws(BTreeMap<&'static str, (usize, Vec<String>)>);

impl Flaws {
    /// `flaw` follows "3 of the".
    pub fn note(&mut self, flaw: &'static str, place: impl FnOnce() -> String) {
        let (count, places) = self.0.entry(flaw).or_default();
        *count += 1;
        if *count <= PLACES_NAMED {
            places.push(place());
        }
    }

    pub fn report(self, reading: &mut Reading) {
        for (flaw, (count, mut places)) in self.0 {
            places.dedup();
            let then = if places.len() > 1 { format!(", then {}", places[1..].join(", ")) } else { String::new() };
            reading.warn(format!("{count} of the {flaw}; the first is {}{then}", places[0]));
        }
    }
}

/// Says what to do with a file that is neither a level nor a table.
pub(crate) fn refuse_other_formats(bytes: &[u8]) -> Result<()> {
    OTHER_FORMATS.iter().find(|(magic, _)| bytes.starts_with(magic)).map_or(Ok(()), |(_, advice)| Err((*advice).into()))
}

/// A path that `file` holds, which is relative to its folder.
pub(crate) fn beside(file: &Path, reference: &str) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(reference.replace('\\', "/"))
}
