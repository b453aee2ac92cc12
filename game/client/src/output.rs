//! The files that a run writes: checked before it starts, and replaced atomically when it ends.

use std::{
    fs::{self, OpenOptions},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use atomic_write_file::AtomicWriteFile;

use crate::{error::Error, options::Options};

/// One frame as 8-bit sRGB with alpha, top row first.
pub struct Picture {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

impl Picture {
    pub fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        let rgb: Vec<u8> = self.rgba.chunks_exact(4).flat_map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect();
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        Ok(writer.finish()?)
    }
}

/// Fails unless every output can be written, each to a file of its own. Changes nothing on disk.
pub fn check_all(options: &Options) -> Result<(), Error> {
    let inputs = [("--preset", &options.preset), ("--key", &options.key)].into_iter();
    let mut taken: Vec<_> =
        inputs.filter_map(|(flag, path)| Some((flag, path.as_ref()?.canonicalize().ok()?))).collect();
    let outputs = [("--screenshot", &options.screenshot), ("--report", &options.report), ("--trace", &options.trace)];
    for (flag, path) in outputs {
        let Some(path) = path else { continue };
        let file = check(path)?;
        if let Some(&(first, _)) = taken.iter().find(|(_, other)| *other == file && !is_stream(path)) {
            return Err(Error::SharedOutput { path: path.clone(), first, second: flag });
        }
        taken.push((flag, file));
    }
    Ok(())
}

/// Fails unless [`save`] could write `path`. Returns the file that it would replace.
pub fn check(path: &Path) -> Result<PathBuf, Error> {
    let attempt = || {
        if is_stream(path) {
            return Ok(path.to_owned());
        }
        let file = resolve(path)?;
        if file.exists() {
            // Renaming would replace a read-only file without asking.
            OpenOptions::new().write(true).open(&file)?;
        }
        AtomicWriteFile::open(&file)?.discard()?;
        Ok(file)
    };
    attempt().map_err(|source| Error::Output { path: path.to_owned(), source })
}

/// Replaces `path` with what `write` gives. If anything fails, the earlier file stays.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let attempt = || {
        if is_stream(path) {
            return fill(&mut OpenOptions::new().write(true).open(path)?);
        }
        let mut file = AtomicWriteFile::open(resolve(path)?)?;
        fill(&mut file)?;
        file.commit()
    };
    attempt().map_err(|source| Error::Output { path: path.to_owned(), source })
}

/// Whether `path` is a pipe or a device, which must be written to and not replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// The file that `path` names, with links followed so that they survive the save.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let names_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    let name = path.file_name().filter(|_| !names_folder).ok_or_else(|| io::Error::other("it names a folder"))?;
    match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let missing = |_| io::Error::other(format!("there is no folder {}", folder.display()));
            Ok(folder.canonicalize().map_err(missing)?.join(name))
        }
        found => found,
    }
}
