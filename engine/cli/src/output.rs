//! The file that a command writes. Each error names it.

use std::path::{Path, PathBuf};

use clap::Args;
use hemiola_files::Format;

use crate::Error;

// The flags of every command that writes a file.
#[derive(Args)]
#[command(next_help_heading = None)]
pub struct Destination {
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace OUT even if it was edited, or this command did not write it
    #[arg(long)]
    force: bool,
}

impl Destination {
    /// Checks that the file may be written, before the work that fills it. It leaves nothing behind.
    pub fn claim(&self, format: Format) -> Result<Output, Error> {
        let claimed = hemiola_files::Output::claim(&self.output, format, self.force);
        claimed.map(Output).map_err(|error| failure(&self.output, error))
    }

    /// Refuses a name that promises another format than the one that will be written.
    pub fn named(&self, extensions: &[&str]) -> Result<&Self, Error> {
        match self.output.extension() {
            Some(found) if !extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)) => {
                Err(failure(&self.output, format!("this command writes a .{} file", extensions[0])))
            }
            _ => Ok(self),
        }
    }
}

pub struct Output(hemiola_files::Output);

impl Output {
    /// Refuses to replace any of `inputs`, even with `--force`.
    pub fn write(self, bytes: &[u8], inputs: &[PathBuf]) -> Result<(), Error> {
        let path = self.0.path();
        if let Ok(own) = path.canonicalize()
            && inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == own))
        {
            return Err(failure(path, "it is one of the inputs; choose another name"));
        }
        self.0.save(bytes).map_err(|error| failure(path, error))
    }
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> Error {
    format!("cannot write {}: {cause}", path.display()).into()
}
