//! Errors that name the file, the place in it and the cause.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// Inside the crate an error is its cause, to which each caller prefixes the place that it knows.
pub(crate) type Result<T> = std::result::Result<T, String>;

pub(crate) trait Locate<T> {
    fn at(self, place: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Display> Locate<T> for std::result::Result<T, E> {
    fn at(self, place: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| format!("{}: {cause}", place()))
    }
}

/// Messages quote the input, which must not break the line or steer a terminal.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A piece of the input, in quotes and cut short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("\"{}...\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// The first few names, and how many more there are.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(8).map(quoted).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// A file that could not be loaded. It displays as one line.
#[derive(Clone, Debug)]
pub struct ImportError {
    message: String,
    sources: Vec<PathBuf>,
}

impl ImportError {
    pub(crate) fn new(file: &Path, cause: &str, sources: Vec<PathBuf>) -> Self {
        Self { message: one_line(&format!("{}: {cause}", file.display())), sources }
    }

    /// Every file that was read or looked for. A change to any of them may mend the error.
    pub fn sources(&self) -> &[PathBuf] {
        &self.sources
    }
}

impl Display for ImportError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ImportError {}
