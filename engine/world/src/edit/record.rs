//! The files that an edit replaces, so that it can be taken back.

use std::{fmt, fs, io};

use crate::{Error, Files, Problem};

/// What one call of an [`Editor`](crate::Editor) did to the files.
#[derive(Clone)]
pub struct Edit {
    files: Files,
    /// A path, with its bytes before, if it was there, and after.
    replaced: Vec<(String, Option<Vec<u8>>, Vec<u8>)>,
    line: Option<u32>,
}

impl Edit {
    /// Gives each path its text, in order. If one cannot be written, the earlier ones are put back.
    pub(super) fn make(files: &Files, texts: impl IntoIterator<Item = (String, String)>) -> Result<Self, Error> {
        let mut edit = Self { files: files.clone(), replaced: Vec::new(), line: None };
        for (path, after) in texts {
            if let Err(problem) = edit.replace(path, after) {
                _ = edit.undo();
                return Err(problem.into());
            }
        }
        Ok(edit)
    }

    pub(super) fn at_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    /// The line of the handler, for an edit from [`add_handler`](crate::Editor::add_handler).
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// Whether the files were as wanted already.
    pub fn is_empty(&self) -> bool {
        self.replaced.is_empty()
    }

    /// Puts the files back as they were, and removes those that it made. Undo later edits first.
    ///
    /// # Errors
    /// If one of them has changed since, and then none is touched: somebody else's save is never lost. Also if one
    /// cannot be written.
    pub fn undo(&self) -> Result<(), Error> {
        for (path, _, after) in &self.replaced {
            if self.read(path)?.as_ref() != Some(after) {
                return Err(self.files.problem(path, 0, "it has changed since, so that step cannot be undone").into());
            }
        }
        Ok(self.replaced.iter().rev().try_for_each(|(path, before, _)| self.write(path, before.as_deref()))?)
    }

    fn replace(&mut self, path: String, text: String) -> Result<(), Problem> {
        let before = self.read(&path)?;
        let stored = before.as_deref().unwrap_or_default();
        // All that decoding takes off is the byte order mark, which the file keeps.
        let mark = &stored[..stored.len() - self.files.decode(&path, stored)?.len()];
        let after = [mark, text.as_bytes()].concat();
        if before.as_ref() != Some(&after) {
            self.write(&path, Some(&after))?;
            self.replaced.push((path, before, after));
        }
        Ok(())
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Problem> {
        self.files.has(path).then(|| self.files.bytes(path).map(Vec::from)).transpose()
    }

    fn write(&self, path: &str, bytes: Option<&[u8]>) -> Result<(), Problem> {
        let write = || {
            let whole = self.files.path().ok_or(io::ErrorKind::Unsupported)?.join(path);
            let Some(bytes) = bytes else { return fs::remove_file(hemiola_files::destination(&whole)?) };
            whole.parent().map_or(Ok(()), fs::create_dir_all)?;
            hemiola_files::save(&whole, bytes)
        };
        write().map_err(|error| self.files.problem(path, 0, format!("cannot write it: {error}")))
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<_> = self.replaced.iter().map(|(path, ..)| path).collect();
        f.debug_tuple("Edit").field(&paths).finish()
    }
}
