//! Reading and saving results. Each error is a message that names the file.

use std::error::Error;
use std::io;
use std::path::Path;

use hemiola_files::{Accept, Format, Output, decode};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What `compare --json` writes.
pub const ROWS: Format = Format::new("a list of results", |head| head.starts_with(b"[\n{\"group\":"));
/// What `compare --charts` writes.
pub const CHART: Format = Format::sealed("a chart");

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

/// Fails unless the file can be written, and is the program's own or `force` is set.
pub fn claim(path: &Path, format: Format, force: bool) -> Result<Output, String> {
    Output::claim(path, format, force).map_err(|cause| cannot_write(path, &cause))
}

/// Replaces one of the published files atomically.
pub fn save(path: &Path, text: &str) -> Result<(), String> {
    hemiola_files::save(path, text.as_bytes()).map_err(|cause| cannot_write(path, &cause))
}

/// The message for a failed write.
pub fn cannot_write(path: &Path, cause: &io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}
