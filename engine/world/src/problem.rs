//! What is wrong with a world, and where.

use std::fmt;

/// How bad a [`Problem`] is. The worse is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The map check passes.
    Warning,
    /// The map check fails.
    Error,
}

/// One finding. It prints as `file:line: cause`, with each note on a line below.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// How bad it is.
    pub severity: Severity,
    /// The file's path, starting with the world's folder.
    pub file: String,
    /// Counted from 1, unless it concerns the whole file.
    pub line: Option<u32>,
    /// What is wrong.
    pub cause: String,
    /// How it comes about, and what would help.
    pub notes: Vec<String>,
}

impl Problem {
    /// Line 0 stands for the whole file.
    pub(crate) fn new(file: impl fmt::Display, line: u32, cause: impl fmt::Display) -> Self {
        let (file, line, cause) = (file.to_string(), (line > 0).then_some(line), cause.to_string());
        Self { severity: Severity::Error, file, line, cause, notes: Vec::new() }
    }

    pub(crate) fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Causes quote the user's files, which must not steer a terminal.
        let plain = |text: &str| text.replace(char::is_control, " ");
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", plain(&self.file), plain(&self.cause))?;
        self.notes.iter().try_for_each(|note| write!(f, "\n    {}", plain(note)))
    }
}

/// Why a world cannot be opened, converted or edited: one problem or more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Vec<Problem>);

impl Error {
    /// All of them, and at least one. Printing the error shows only the first.
    pub fn problems(&self) -> &[Problem] {
        &self.0
    }

    pub(crate) fn unless_empty(problems: Vec<Problem>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self(problems)) }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            1 => self.0[0].fmt(f),
            count => write!(f, "{} (and {} more)", self.0[0], count - 1),
        }
    }
}

impl std::error::Error for Error {}
