//! The server's files. Each error is a line for the user that names the file.

use std::path::Path;
use std::sync::Arc;

use groveback_sim::Key;
use hemiola_files::{Format, Output};
use hemiola_foliage::Preset;

const REPORT: Format = Format::new("a server's report", |head| {
    let report = serde_json::from_slice::<serde_json::Value>(head);
    report.is_ok_and(|report| report.get("foliage_hashes").and(report.get("missed_ticks")).is_some())
});

/// Finds out now whether [`save`] will work, and changes nothing.
pub fn claim_report(path: &Path, force: bool) -> Result<Output, String> {
    Output::claim(path, REPORT, force).map_err(|error| cannot_write(path, error))
}

/// Replaces a file whole or not at all, even if the process is killed meanwhile.
pub fn save(output: &Output, bytes: &[u8]) -> Result<(), String> {
    output.save(bytes).map_err(|error| cannot_write(output.path(), error))
}

/// Reads the key, or makes one that only this user can read.
pub fn key(path: &Path) -> Result<Key, String> {
    let (key, is_new) = groveback_store::read_or_make_key(path).map_err(|error| error.to_string())?;
    if is_new {
        crate::log(format_args!("made a new key in {}; give each player a copy", path.display()));
    }
    Ok(key)
}

pub fn preset(path: &Path, options: &hemiola_import::Options) -> Result<Arc<Preset>, String> {
    let imported = hemiola_import::load(path, options).map_err(|error| error.to_string())?;
    imported.warnings.iter().for_each(|warning| crate::log(format_args!("warning: {warning}")));
    Ok(Arc::new(imported.preset))
}

fn cannot_write(path: &Path, cause: std::io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}
