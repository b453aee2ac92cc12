//! Replacing a file whole or not at all.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

/// Replaces a file with `bytes`. If anything fails, or the process is killed, the earlier file stays.
///
/// A link is followed, so it stays a link. A pipe or a device is written to. A folder or a read-only file is refused.
/// This is for a file that the program has just read; write any other through [`Output`](crate::Output).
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
    let file = destination(path)?;
    let mut draft = open_draft(&file)?;
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    // The error holds the draft, which is removed as it drops.
    draft.persist(&file).map_err(|failure| failure.error)?;
    #[cfg(unix)]
    fs::File::open(folder_of(&file))?.sync_all()?;
    Ok(())
}

/// Finds out whether [`save`] will work, before the work that fills the file. It changes nothing on disk.
pub fn check_output(path: &Path) -> io::Result<()> {
    if is_stream(path) {
        return Ok(());
    }
    let file = destination(path)?;
    open_draft(&file)?.close()?;
    // A link crosses no mount, just as a rename does not, and trying one leaves the file as it is.
    let scratch = tempfile::tempdir_in(folder_of(&file))?;
    match fs::hard_link(&file, scratch.path().join("link")) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            Err(io::Error::other("it is a mount of its own, so it cannot be replaced; mount its folder instead"))
        }
        _ => Ok(()),
    }
}

/// Makes a new file that only this user can read, whole or not at all. It never replaces one.
pub fn create_secret(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = destination(path)?;
    let mut file = NamedTempFile::new_in(folder_of(&path))?;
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

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// An empty file beside `file`, named `.NAME.XXXXXX`, with the owner and permissions that `file` has or would get.
fn open_draft(file: &Path) -> io::Result<NamedTempFile> {
    // Renaming would replace a read-only file without asking.
    let earlier = file.exists().then(|| OpenOptions::new().write(true).open(file)?.metadata()).transpose()?;
    let prefix = OsString::from_iter([".".as_ref(), file.file_name().unwrap_or_default(), ".".as_ref()]);
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if earlier.is_some() { 0o600 } else { 0o666 });
    let draft = Builder::new().prefix(&prefix).make_in(folder_of(file), |path| options.open(path))?;
    if let Some(earlier) = earlier {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away.
            _ = fchown(draft.as_file(), Some(earlier.uid()), Some(earlier.gid()));
        }
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(draft)
}
