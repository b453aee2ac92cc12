//! The files that a run writes: checked before it starts, and replaced atomically when it ends.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use hemiola_files::{check_output, destination, is_stream, save_with};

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
    let inputs = [("--preset", &options.content.preset), ("--key", &options.key)].into_iter();
    let mut taken: Vec<_> =
        inputs.filter_map(|(flag, path)| Some((flag, path.as_ref()?.canonicalize().ok()?))).collect();
    let outputs = [
        ("--screenshot", &options.screenshot),
        ("--report", &options.report),
        ("--trace", &options.trace),
        ("--graph", &options.graph),
    ];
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
    let file = || if is_stream(path) { Ok(path.to_owned()) } else { destination(path) };
    check_output(path).and_then(|()| file()).map_err(|source| Error::Output { path: path.to_owned(), source })
}

/// Replaces `path` with what `write` gives. If anything fails, the earlier file stays.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    save_with(path, write).map_err(|source| Error::Output { path: path.to_owned(), source })
}
