//! The server's files. Each error is a line for the user that names the file.

use std::path::Path;
use std::sync::Arc;

use groveback_sim::Key;
use hemiola_foliage::Preset;

/// Replaces a file whole or not at all, even if the process is killed meanwhile.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), String> {
    hemiola_files::save(path, bytes).map_err(|error| cannot("write", path, error))
}

/// Finds out now whether [`save`] will work, and changes nothing.
pub fn check_writable(path: &Path) -> Result<(), String> {
    hemiola_files::check_output(path).map_err(|error| cannot("write", path, error))
}

/// Reads the key, or makes one that only this user can read.
pub fn key(path: &Path) -> Result<Key, String> {
    if path.exists() {
        return Key::read(path).map_err(|error| cannot("use the key", path, error));
    }
    let key = Key::generate();
    hemiola_files::create_secret(path, key.to_text().as_bytes()).map_err(|error| cannot("write", path, error))?;
    crate::log(format_args!("made a new key in {}; give each player a copy", path.display()));
    Ok(key)
}

pub fn preset(path: &Path, options: &hemiola_import::Options) -> Result<Arc<Preset>, String> {
    let imported = hemiola_import::load(path, options).map_err(|error| error.to_string())?;
    imported.warnings.iter().for_each(|warning| crate::log(format_args!("warning: {warning}")));
    Ok(Arc::new(imported.preset))
}

pub fn cannot(action: &str, path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot {action} {}: {cause}", path.display())
}
