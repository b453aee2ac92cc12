//! Output files, which are replaced whole or not at all.

use std::path::{Path, PathBuf};

use crate::Error;

pub struct Output<'a>(&'a Path);

impl<'a> Output<'a> {
    /// Checks that the file can be written, before the work that fills it. It leaves nothing behind.
    pub fn check(path: &'a Path) -> Result<Self, Error> {
        let output = Self(path);
        hemiola_files::check_output(path).map_err(|error| output.failure(error))?;
        Ok(output)
    }

    /// Refuses a name that promises another format than the one that will be written.
    pub fn named(self, extensions: &[&str]) -> Result<Self, Error> {
        match self.0.extension() {
            Some(found) if !extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)) => {
                Err(self.failure(format!("this command writes a .{} file", extensions[0])))
            }
            _ => Ok(self),
        }
    }

    /// Refuses to replace any of `inputs`.
    pub fn write(self, bytes: &[u8], inputs: &[PathBuf]) -> Result<(), Error> {
        if let Ok(own) = self.0.canonicalize()
            && inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == own))
        {
            return Err(self.failure("it is one of the inputs; choose another name"));
        }
        hemiola_files::save(self.0, bytes).map_err(|error| self.failure(error))
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        format!("cannot write {}: {cause}", self.0.display()).into()
    }
}
