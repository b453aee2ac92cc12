//! Output files, which are replaced whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// Replaces a file with `bytes`. If anything fails, or the process is killed, the earlier file stays.
///
/// A link is followed, so it stays a link. A pipe or a device is written to. A folder or a read-only file is refused.
pub fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    save_with(path, |out| out.write_all(bytes))
}

/// As [`save`], with whatever `write` gives.
pub fn save_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered)?;
        buffered.flush()
    };
    if is_stream(path) {
        return fill(&mut OpenOptions::new().write(true).open(path)?);
    }
    let mut file = open_replacement(path)?;
    fill(&mut file)?;
    file.commit()
}

/// Finds out whether [`save`] will work, before the work that fills the file. It changes nothing on disk.
pub fn check_output(path: &Path) -> io::Result<()> {
    if is_stream(path) { Ok(()) } else { open_replacement(path)?.discard() }
}

/// Makes a new file that only this user can read, whole or not at all. It never replaces one.
pub fn create_secret(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = destination(path)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(&path).map(drop).map_err(|failure| failure.error)
}

/// Whether `path` is a pipe or a device.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The file that [`save`] would replace or make: an absolute path with every link followed.
pub fn destination(path: &Path) -> io::Result<PathBuf> {
    let names_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    let name = path.file_name().filter(|_| !names_folder);
    let name = name.ok_or_else(|| io::Error::other("it names a folder, not an ordinary file"))?;
    match path.canonicalize() {
        // A loop of links is another kind of error, so this ends.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let missing = |_| io::Error::other(format!("there is no folder {}", folder.display()));
            let folder = folder.canonicalize().map_err(missing)?;
            fs::read_link(path).map_or(Ok(folder.join(name)), |target| destination(&folder.join(target)))
        }
        found => found,
    }
}

fn open_replacement(path: &Path) -> io::Result<AtomicWriteFile> {
    let file = destination(path)?;
    if file.exists() {
        // Renaming would replace a read-only file without asking.
        OpenOptions::new().write(true).open(&file)?;
    }
    AtomicWriteFile::open(file)
}
