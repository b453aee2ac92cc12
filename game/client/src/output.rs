//! The files that a run writes: checked before it starts, and replaced atomically when it ends.

use std::{
    io::{self, Write},
    path::Path,
};

use hemiola_files::{Format, Output, SEAL, destination, is_stream};

use crate::{error::Error, options::Options};

/// The text chunk that follows a screenshot's header, at this byte.
const SOFTWARE: (usize, &[u8]) = (37, b"tEXtSoftware\0Groveback");

pub const SCREENSHOT: Format =
    Format::new("a screenshot", |head| head.get(SOFTWARE.0..).is_some_and(|rest| rest.starts_with(SOFTWARE.1)));
pub const REPORT: Format = Format::new("a report of the game", |head| {
    let head = String::from_utf8_lossy(head);
    head.starts_with('{') && ["\"state_hash\":", "\"frames_on_target\":"].iter().all(|field| head.contains(field))
});
pub const TRACE: Format =
    Format::new("a trace", |head| head.starts_with(br#"{"displayTimeUnit":"ms","otherData":{"version":"#));
pub const GRAPH: Format = Format::sealed("a job graph");

/// One frame as 8-bit sRGB with alpha, top row first.
pub struct Picture {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

impl Picture {
    pub fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        encoder.add_text_chunk("Software".to_owned(), "Groveback".to_owned())?;
        let rgb: Vec<u8> = self.rgba.chunks_exact(4).flat_map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect();
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        Ok(writer.finish()?)
    }
}

/// Writes a graph in Graphviz's language, with the seal as a comment before its last brace.
pub fn write_graph(dot: &str, out: &mut dyn Write) -> io::Result<()> {
    let (body, end) = dot.split_at(dot.rfind('}').unwrap_or(dot.len()));
    write!(out, "{body}  // {SEAL}\n{end}")
}

/// Fails unless every output can be written, each to a file of its own, and none would replace somebody's work.
/// Changes nothing on disk.
pub fn check_all(options: &Options) -> Result<(), Error> {
    let inputs = [("--preset", &options.content.preset), ("--key", &options.key)].into_iter();
    let mut taken: Vec<_> =
        inputs.filter_map(|(flag, path)| Some((flag, path.as_ref()?.canonicalize().ok()?))).collect();
    let outputs = [
        ("--screenshot", &options.screenshot, SCREENSHOT),
        ("--report", &options.report, REPORT),
        ("--trace", &options.trace, TRACE),
        ("--graph", &options.graph, GRAPH),
    ];
    let files = || outputs.iter().filter_map(|&(flag, path, format)| Some((flag, path.as_ref()?, format)));
    for (flag, path, _) in files().filter(|(_, path, _)| !is_stream(path)) {
        let file = destination(path).map_err(cannot_write(path))?;
        if let Some(&(first, _)) = taken.iter().find(|(_, other)| *other == file) {
            return Err(Error::SharedOutput { path: path.clone(), first, second: flag });
        }
        taken.push((flag, file));
    }
    files().try_for_each(|(_, path, format)| check(path, format, options.force))
}

/// Fails unless [`save`] could write `path`.
pub fn check(path: &Path, format: Format, force: bool) -> Result<(), Error> {
    Output::claim(path, format, force).map(drop).map_err(cannot_write(path))
}

/// Replaces `path` with what `write` gives. If anything fails, the earlier file stays.
pub fn save(
    path: &Path,
    format: Format,
    force: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    Output::claim(path, format, force).and_then(|output| output.save_with(write)).map_err(cannot_write(path))
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Output { path: path.to_owned(), source }
}
