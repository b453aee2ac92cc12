//! One call of `load`: its options, the files that it opened and the warnings so far.

use std::path::{Path, PathBuf};

use crate::Options;
use crate::error::{Result, one_line};

const MAX_FILE_BYTES: u64 = 2 << 30;

pub(crate) struct Reading<'a> {
    pub options: &'a Options,
    pub warnings: Vec<String>,
    pub sources: Vec<PathBuf>,
}

impl<'a> Reading<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, warnings: Vec::new(), sources: Vec::new() }
    }

    pub fn warn(&mut self, warning: String) {
        let warning = one_line(&warning);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn file(&mut self, path: &Path) -> Result<Vec<u8>> {
        if !self.sources.iter().any(|known| known == path) {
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

/// A path that `file` holds, which is relative to its folder.
pub(crate) fn beside(file: &Path, reference: &str) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(reference.replace('\\', "/"))
}
