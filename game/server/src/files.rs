//! The server's files. Each error is a line for the user that names the file.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;
use groveback_sim::Key;
use hemiola_foliage::Preset;

/// The file that a path leads to, through any links, whether or not it exists yet.
pub fn resolve(path: &Path) -> PathBuf {
    let to_be = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(to_be).unwrap_or_else(|| path.to_owned())
}

/// Replaces a file whole or not at all, even if the process is killed meanwhile.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let write = || {
        let mut file = open_replacement(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().map_err(|error| cannot("write", path, error))
}

/// Finds out now whether [`write_atomically`] will work, and changes nothing.
pub fn check_writable(path: &Path) -> Result<(), String> {
    open_replacement(path).and_then(AtomicWriteFile::discard).map_err(|error| cannot("write", path, error))
}

fn open_replacement(path: &Path) -> io::Result<AtomicWriteFile> {
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    AtomicWriteFile::open(resolve(path))
}

/// Reads the key, or makes one that only this user can read.
pub fn key(path: &Path) -> Result<Key, String> {
    if path.exists() {
        return Key::read(path).map_err(|error| cannot("use the key", path, error));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let key = Key::generate();
    let written =
        options.write(true).create_new(true).open(path).and_then(|mut file| file.write_all(key.to_text().as_bytes()));
    written.map_err(|error| cannot("write", path, error))?;
    crate::log(format_args!("made a new key in {}; give each player a copy", path.display()));
    Ok(key)
}

/// Reads whatever the game's `--preset` does, in the same way, so that both arrive at the same plants.
pub fn preset(path: &Path, host: Option<String>) -> Result<Arc<Preset>, String> {
    let mut options = hemiola_import::Options::default();
    options.host_node = host;
    let imported = hemiola_import::load(path, &options).map_err(|error| error.to_string())?;
    imported.warnings.iter().for_each(|warning| crate::log(format_args!("warning: {warning}")));
    Ok(Arc::new(imported.preset))
}

pub fn cannot(action: &str, path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot {action} {}: {cause}", path.display())
}
