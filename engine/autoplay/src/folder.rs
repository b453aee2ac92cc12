//! The output folder: who may write to it, and how its files are saved and read.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use hemiola_files::{Accept, Format, decode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;

/// The version of every JSON file in the folder.
pub(crate) const VERSION: u64 = 1;

pub(crate) const COVERAGE: &str = "coverage.json";
pub(crate) const RUNS: &str = "runs";
pub(crate) const CRASHES: &str = "crashes";
pub(crate) const CLIPS: &str = "clips";
pub(crate) const STATS: &str = "stats";
pub(crate) const PAGE: &str = "report.html";

pub(crate) const PAGE_FORMAT: Format =
    Format::new("an autoplay report", |head| String::from_utf8_lossy(head).contains("<title>Autoplay report</title>"));
/// It takes in what a power cut or an editor may have left of one, since a damaged file is set aside and not lost.
const COVERAGE_FORMAT: Format = Format::new("a record of coverage", |head| {
    let text: String = String::from_utf8_lossy(head).chars().filter(char::is_ascii_graphic).collect();
    text.contains("\"fingerprint\":") || text.chars().zip("{\"version\":".chars()).all(|(found, ours)| found == ours)
});

/// Fails if the folder has somebody else's file under one of the two fixed names. All other names have a run's number.
pub(crate) fn claim(folder: &Path, force: bool) -> Result<(), Error> {
    for (name, format) in [(COVERAGE, COVERAGE_FORMAT), (PAGE, PAGE_FORMAT)] {
        if !force {
            let path = folder.join(name);
            format.check_own(&path).map_err(Error::file("write", &path))?;
        }
    }
    Ok(())
}

/// The folder has two locks, because a supervisor and its game write to it together.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// The process that the user started.
    Owner,
    /// The process that plays.
    Player,
}

impl Role {
    fn lock_in(self, folder: &Path) -> PathBuf {
        folder.join(match self {
            Self::Owner => ".owner.lock",
            Self::Player => ".player.lock",
        })
    }
}

/// The system releases it when the process ends, however that happens.
pub(crate) struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

pub(crate) fn lock(folder: &Path, role: Role) -> Result<Lock, Error> {
    fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
    let path = role.lock_in(folder);
    // Windows cannot lock a file that is open only for appending.
    let file = File::options().create(true).write(true).truncate(false).open(&path);
    let file = file.map_err(Error::file("write", &path))?;
    match file.try_lock() {
        Ok(()) => Ok(Lock(file)),
        Err(TryLockError::WouldBlock) => Err(Error::InUse(folder.to_owned())),
        Err(TryLockError::Error(cause)) => Err(Error::file("lock", &path)(cause)),
    }
}

/// Whether a launch is under way.
pub(crate) fn is_in_use(folder: &Path) -> bool {
    File::open(Role::Owner.lock_in(folder)).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// Removes the temporary files of saves that a kill cut short. The caller holds the player's lock.
pub(crate) fn sweep(folder: &Path) {
    let temporary = |path: &PathBuf| {
        let parts = name(path).strip_prefix('.').and_then(|name| name.rsplit_once(".json."));
        // An editor's swap file ends in three letters.
        parts.is_some_and(|(stem, end)| end.len() == 6 && (stem == "coverage" || number_in(stem).is_some()))
    };
    for path in entries(folder).into_iter().chain(entries(&folder.join(RUNS))).filter(temporary) {
        let _ = fs::remove_file(path);
    }
}

/// What a directory holds, in order of name. One that does not exist holds nothing.
pub(crate) fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The entries whose names have the form that a run gives them, oldest first.
pub(crate) fn numbered(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(directory).into_iter().filter(|path| number_in(name(path)).is_some())
}

pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The run's number in `000001.json`, `000001-000002.csv` or `000001-0002-hitch`.
pub(crate) fn number_in(name: &str) -> Option<u32> {
    let mut numbers = name.split('.').next()?.split('-').take(2);
    let is_number = |digits: &str, least| digits.len() >= least && digits.bytes().all(|byte| byte.is_ascii_digit());
    let run = numbers.next().filter(|run| is_number(run, 6) && run.len() < 8)?;
    numbers.all(|part| is_number(part, 4)).then(|| run.parse().ok())?
}

/// The number after the highest that any file has, so that the run replaces none.
pub(crate) fn next_run(folder: &Path) -> u32 {
    let files = [RUNS, CRASHES, CLIPS, STATS].into_iter().flat_map(|directory| entries(&folder.join(directory)));
    files.filter_map(|path| number_in(name(&path))).max().unwrap_or(0) + 1
}

/// Replaces a file, or leaves it as it was.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| hemiola_files::save(path, bytes)).map_err(Error::file("write", path))
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u64,
    #[serde(flatten)]
    contents: &'a T,
}

pub(crate) fn to_json<T: Serialize>(contents: &T, pretty: bool) -> Vec<u8> {
    let versioned = Versioned { version: VERSION, contents };
    let encode = if pretty { serde_json::to_vec_pretty } else { serde_json::to_vec };
    let mut json = encode(&versioned).expect("the records are structs with text keys");
    json.push(b'\n');
    json
}

/// What was found in the place of a JSON file.
pub(crate) enum Found<T> {
    Good(T),
    Missing,
    Damaged(String),
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Found<T>, Error> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }

    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Found::Missing),
        Err(cause) => return Err(Error::file("read", path)(cause)),
    };
    let json = match decode(&bytes, Accept::Utf8) {
        Ok(json) => json,
        Err(cause) => return Ok(Found::Damaged(cause.to_string())),
    };
    let contents = match serde_json::from_str(&json) {
        Ok(Header { version }) if version > VERSION => return Err(Error::Newer { path: path.to_owned(), version }),
        header => header.and_then(|_| serde_json::from_str(&json)),
    };
    Ok(contents.map_or_else(|cause| Found::Damaged(cause.to_string()), Found::Good))
}

/// Gives a damaged file a name that nothing else has, and returns it.
pub(crate) fn set_aside(path: &Path) -> Result<PathBuf, Error> {
    let mut names = (1..).map(|number| path.with_extension(format!("json.damaged-{number}")));
    let aside = names.find(|aside| !aside.exists()).expect("the names never run out");
    fs::rename(path, &aside).map_err(Error::file("set aside", path))?;
    Ok(aside)
}
