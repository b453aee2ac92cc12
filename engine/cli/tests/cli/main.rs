//! The `hemiola` program, run as a user runs it.

mod ground;
mod preset;
mod world;

use std::path::Path;
use std::process::{Command, Output};

/// Runs the program in a folder.
fn hemiola(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_hemiola")).current_dir(folder).args(arguments).output().unwrap()
}
