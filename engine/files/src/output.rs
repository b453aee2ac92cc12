//! The rule for every output of every program: it replaces only what the program wrote itself.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::{atomic, seal};

/// How much of a file's start [`Format::new`] looks at.
const HEAD_BYTES: u64 = 64 << 10;
/// No sealed file is longer.
const SEALED_BYTES: u64 = 2 << 30;

/// A kind of file that a program writes, and how it knows one of its own.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    name: &'static str,
    /// `None` if it is sealed.
    recognise: Option<fn(&[u8]) -> bool>,
}

impl Format {
    /// For a file that nobody edits. `recognise` gets its first 64 KiB, and says whether the program wrote it. `name`
    /// is for messages, as in `a preset`.
    pub const fn new(name: &'static str, recognise: fn(&[u8]) -> bool) -> Self {
        Self { name, recognise: Some(recognise) }
    }

    /// For text that people may edit, such as a table or a drawing. What you save must hold [`SEAL`](crate::SEAL). The
    /// file is the program's own until it is edited.
    pub const fn sealed(name: &'static str) -> Self {
        Self { name, recognise: None }
    }

    /// Fails with [`io::ErrorKind::AlreadyExists`] if replacing or removing `path` would lose somebody's work: that is,
    /// unless it is missing, empty, a pipe, a device, or the program's own.
    pub fn check_own(&self, path: &Path) -> io::Result<()> {
        if !fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(self.recognise.map_or(SEALED_BYTES, |_| HEAD_BYTES)).read_to_end(&mut bytes)?;
        let verdict = match self.recognise {
            Some(recognise) => recognise(&bytes).then_some(true),
            None => seal::is_intact(&bytes),
        };
        let cause = match verdict {
            Some(true) => return Ok(()),
            Some(false) => "it has been edited since it was written".to_owned(),
            None => format!("it exists, and is not {} that this program wrote", self.name),
        };
        let message = format!("{cause}; choose another name, or replace it with --force");
        Err(io::Error::new(io::ErrorKind::AlreadyExists, message))
    }
}

/// A file that a program is going to write. Claim it before the work that fills it, so that a refusal costs nothing.
///
/// ```
/// use hemiola_files::{Format, Output};
///
/// const SCORES: Format = Format::new("a list of scores", |head| head.starts_with(b"scores\n"));
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("out.txt");
/// Output::claim(&path, SCORES, false)?.save(b"scores\n1\n")?;
/// Output::claim(&path, SCORES, false)?.save(b"scores\n2\n")?;
///
/// std::fs::write(&path, "my novel")?;
/// assert!(Output::claim(&path, SCORES, false).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    format: Format,
    force: bool,
}

impl Output {
    /// Fails unless `path` can be written, and passes [`Format::check_own`] or `force` is set, as by a program's
    /// `--force`. It changes nothing on disk.
    pub fn claim(path: &Path, format: Format, force: bool) -> io::Result<Self> {
        let output = Self { path: path.to_owned(), format, force };
        output.check_own()?;
        atomic::check_output(path)?;
        Ok(output)
    }

    /// As it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the file as [`save`](crate::save) does, unless it has become somebody's work since the claim.
    pub fn save(&self, bytes: &[u8]) -> io::Result<()> {
        self.save_with(|out| out.write_all(bytes))
    }

    /// As [`Self::save`], with whatever `write` gives.
    pub fn save_with(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        self.check_own()?;
        if self.format.recognise.is_some() {
            return atomic::save_with(&self.path, write);
        }
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        seal::fill_in(&mut bytes);
        atomic::save(&self.path, &bytes)
    }

    fn check_own(&self) -> io::Result<()> {
        if self.force { Ok(()) } else { self.format.check_own(&self.path) }
    }
}
