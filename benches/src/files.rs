//! Reading and saving results. Each error is a message that names the file.

use std::error::Error;
use std::io;
use std::path::Path;

use hemiola_files::{Accept, decode};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Reads a JSON file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let read =
        || -> Result<T, Box<dyn Error>> { Ok(serde_json::from_str(&decode(&std::fs::read(path)?, Accept::Any)?)?) };
    read().map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

/// A JSON list with a line for each item, so that changes to it can be read.
pub fn json_lines(items: &[impl Serialize]) -> Result<String, serde_json::Error> {
    let lines = items.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    Ok(format!("[\n{}\n]\n", lines.join(",\n")))
}

/// Whether [`save`] would succeed.
pub fn check_writable(path: &Path) -> Result<(), String> {
    hemiola_files::check_output(path).map_err(|cause| cannot_write(path, &cause))
}

/// Replaces a file atomically.
pub fn save(path: &Path, text: &str) -> Result<(), String> {
    hemiola_files::save(path, text.as_bytes()).map_err(|cause| cannot_write(path, &cause))
}

/// The message for a failed write.
pub fn cannot_write(path: &Path, cause: &io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}
