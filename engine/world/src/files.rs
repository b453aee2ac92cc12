//! Where a world's text comes from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hemiola_files::Accept;

use crate::Problem;

pub(crate) const MANIFEST: &str = "world.toml";
pub(crate) const LAYERED_MANIFEST: &str = "layered.toml";
const MAX_DEPTH: usize = 16;
const MAX_BYTES: u64 = 256 << 20;

/// How far a long task has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, such as `reading files`.
    pub stage: &'static str,
    /// How much of the stage is done.
    pub done: usize,
    /// How much there is.
    pub total: usize,
}

pub(crate) type Report<'a> = &'a mut dyn FnMut(Progress);

/// A world's files: a folder, or text that is embedded in the program.
#[derive(Clone, Debug)]
pub struct Files {
    root: PathBuf,
    memory: Option<Arc<BTreeMap<String, Cow<'static, str>>>>,
}

impl Files {
    /// The files under a folder.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self { root: path.into(), memory: None }
    }

    /// Pairs of a path, such as `actors/town.toml`, and its text. Messages call the folder `name`.
    pub fn in_memory(
        name: &str,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Cow<'static, str>>)>,
    ) -> Self {
        let files = files.into_iter().map(|(path, text)| (path.into(), text.into()));
        Self { root: name.into(), memory: Some(Arc::new(files.collect())) }
    }

    /// The folder, unless they are in memory.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.memory.is_none().then_some(&self.root)
    }

    pub(crate) fn folder_name(&self) -> String {
        let whole = self.path().and_then(|path| path.canonicalize().ok());
        whole.as_ref().unwrap_or(&self.root).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A file's path as messages give it.
    pub(crate) fn shown(&self, path: &str) -> String {
        self.root.join(path).display().to_string()
    }

    pub(crate) fn problem(&self, path: &str, line: u32, cause: impl std::fmt::Display) -> Problem {
        Problem::new(self.shown(path), line, cause)
    }

    /// Fails unless they have this manifest, and then says what they are instead.
    pub(crate) fn check_manifest(&self, manifest: &str) -> Result<(), Problem> {
        let give = format!("give the folder that holds {manifest}");
        let cause = match self.path() {
            _ if self.has(manifest) => return Ok(()),
            Some(path) if !path.exists() => format!("there is no such folder; {give}"),
            Some(path) if !path.is_dir() => format!("this is a file; {give}"),
            _ if self.has(LAYERED_MANIFEST) => "this is a layered world, so convert it first".into(),
            _ if self.has(MANIFEST) => "this world is partitioned already".into(),
            _ => match &self.folders_with(manifest)[..] {
                [] => format!("this is no world; {give}"),
                inner => format!("this is no world; give one of those inside it: {}", inner.join(", ")),
            },
        };
        Err(Problem::new(self.root.display(), 0, cause))
    }

    /// The names of the folders directly within this one that hold a file, sorted.
    fn folders_with(&self, file: &str) -> Vec<String> {
        let entries = self.path().and_then(|path| fs::read_dir(path).ok()).into_iter().flatten().flatten();
        let holders = entries.filter(|entry| entry.path().join(file).is_file());
        let mut names: Vec<_> = holders.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort_unstable();
        names
    }

    /// In a folder that cannot be entered it counts as there, so that reading it gives the cause.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.memory.as_ref().map_or_else(
            || self.root.join(path).try_exists().unwrap_or(self.root.is_dir()),
            |memory| memory.contains_key(path),
        )
    }

    /// The paths under `folder` with this extension, sorted. Hidden files are editors' leavings, and are skipped.
    pub(crate) fn list(&self, folder: &str, extension: &str) -> Result<Vec<String>, Problem> {
        let mut found = Vec::new();
        match &self.memory {
            Some(memory) => found.extend(memory.keys().filter(|path| Path::new(path).starts_with(folder)).cloned()),
            None => self.walk(folder, 0, &mut found)?,
        }
        found.retain(|path| path.rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case(extension)));
        found.sort_unstable();
        Ok(found)
    }

    /// Every path that can be listed, sorted, but for hidden ones, linked folders and other worlds within this one.
    pub(crate) fn everything(&self, manifest: &str) -> Vec<String> {
        if let Some(memory) = &self.memory {
            return memory.keys().cloned().collect();
        }
        let (mut found, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.root.join(&folder)).into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if name.starts_with('.') {
                } else if !entry.path().is_dir() {
                    found.push(format!("{folder}{name}"));
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !entry.path().join(manifest).exists() {
                    folders.push(format!("{folder}{name}/"));
                }
            }
        }
        found.sort_unstable();
        found
    }

    fn walk(&self, folder: &str, depth: usize, found: &mut Vec<String>) -> Result<(), Problem> {
        if depth > MAX_DEPTH {
            return Err(self.problem(folder, 0, format!("folders nest at most {MAX_DEPTH} deep; is this a loop?")));
        }
        let unreadable = |error| self.problem(folder, 0, format!("cannot list it: {error}"));
        let entries = match fs::read_dir(self.root.join(folder)) {
            Err(error) if depth == 0 && error.kind() == ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(unreadable)?,
        };
        for entry in entries {
            let entry = entry.map_err(unreadable)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            match (name.starts_with('.'), entry.path().is_dir()) {
                (true, _) => {}
                (false, true) => self.walk(&format!("{folder}/{name}"), depth + 1, found)?,
                (false, false) => found.push(format!("{folder}/{name}")),
            }
        }
        Ok(())
    }

    pub(crate) fn bytes(&self, path: &str) -> Result<Cow<'_, [u8]>, Problem> {
        let fail = |cause: &str| self.problem(path, 0, cause);
        if let Some(memory) = &self.memory {
            return memory.get(path).map(|text| text.as_bytes().into()).ok_or_else(|| fail("there is no such file"));
        }
        let (whole, unreadable) = (self.root.join(path), |error| fail(&format!("cannot read it: {error}")));
        let about = fs::metadata(&whole).map_err(unreadable)?;
        if !about.is_file() || about.len() > MAX_BYTES {
            return Err(fail("it must be a plain file of at most 256 MiB"));
        }
        fs::read(whole).map(Cow::Owned).map_err(unreadable)
    }

    pub(crate) fn decode<'a>(&self, path: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Problem> {
        hemiola_files::decode(bytes, Accept::Utf8).map_err(|error| self.problem(path, error.line, error))
    }

    pub(crate) fn read(&self, path: &str) -> Result<String, Problem> {
        let text = self.decode(path, &self.bytes(path)?)?.into_owned();
        // To Rhai it would be one line, and so perhaps one comment.
        if !text.contains('\n') && text.trim_end().contains('\r') {
            return Err(self.problem(path, 1, "its lines end in CR alone; save the file with LF or CRLF"));
        }
        Ok(text)
    }
}

/// `scripts/a/b.rhai` is the script `a/b`.
pub(crate) fn stem(path: &str) -> &str {
    let inner = path.split_once('/').map_or(path, |(_, inner)| inner);
    inner.rsplit_once('.').map_or(inner, |(stem, _)| stem)
}
