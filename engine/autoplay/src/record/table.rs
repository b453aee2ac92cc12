//! The stats as CSV: `stats/NNNNNN-PPPPPP.csv`, by run and part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hemiola_files::Format;

use crate::run::Moment;
use crate::{Error, folder};

const FIRST_COLUMNS: [&str; 7] = ["unix_time", "seconds", "frame", "map", "x", "z", "frame/mean"];
const FORMAT: Format = Format::new("a table of stats", |head| head.starts_with(FIRST_COLUMNS.join(",").as_bytes()));

pub(crate) struct Row {
    pub unix_time: u64,
    pub moment: Moment,
    pub mean_ms: f64,
    /// The figures that this row is the first to hold.
    pub new_columns: Vec<String>,
    pub values: Vec<f64>,
}

pub(super) struct Table {
    directory: PathBuf,
    run: u32,
    cap: u64,
    columns: Vec<String>,
    part: u32,
    /// The part being written, and its size.
    open: Option<(File, u64)>,
}

impl Table {
    pub(super) fn new(folder: &Path, run: u32, cap: u64) -> Self {
        let columns = FIRST_COLUMNS.map(String::from).into();
        Self { directory: folder.join(folder::STATS), run, cap, columns, part: 0, open: None }
    }

    pub(super) fn add(&mut self, row: Row) -> Result<(), Error> {
        self.write(row).map_err(Error::file("write to", &self.directory))
    }

    fn write(&mut self, row: Row) -> io::Result<()> {
        let Row { unix_time, moment: Moment { frame, seconds, place }, mean_ms, new_columns, values } = row;
        // A part has one header, so new columns start a new part.
        let open = self.open.take().filter(|_| new_columns.is_empty());
        self.columns.extend(new_columns.iter().map(|name| as_text(name)));
        let first = [unix_time.to_string(), number(seconds), frame.to_string(), as_text(&place.map)];
        let numbers = [place.x.into(), place.z.into(), mean_ms].into_iter().chain(values).map(number);
        let mut bytes = line(first.into_iter().chain(numbers))?;
        let part_cap = self.cap / 8;
        let (mut file, size) = match open.filter(|(_, size)| size + bytes.len() as u64 <= part_cap) {
            Some(open) => open,
            None => {
                bytes = [line(&self.columns)?, bytes].concat();
                let Some(room) = self.cap.checked_sub(part_cap.max(bytes.len() as u64)) else { return Ok(()) };
                (self.next_part(room)?, 0)
            }
        };
        // One write for each line, so that a kill leaves whole lines.
        file.write_all(&bytes)?;
        self.open = Some((file, size + bytes.len() as u64));
        Ok(())
    }

    /// Removes the oldest parts until the rest fit in `room`, and creates the next.
    fn next_part(&mut self, room: u64) -> io::Result<File> {
        fs::create_dir_all(&self.directory)?;
        let is_ours =
            |path: &PathBuf| folder::name(path).ends_with(".csv") && path.is_file() && FORMAT.check_own(path).is_ok();
        let parts: Vec<_> = folder::numbered(&self.directory).filter(is_ours).collect();
        let mut total = 0;
        for path in parts.iter().rev() {
            total += path.metadata()?.len();
            if total > room {
                fs::remove_file(path)?;
            }
        }
        self.part += 1;
        File::create_new(self.directory.join(format!("{:06}-{:06}.csv", self.run, self.part)))
    }
}

fn line<T: AsRef<[u8]>>(fields: impl IntoIterator<Item = T>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(fields)?;
    writer.into_inner().map_err(|error| error.into_error())
}

fn number(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { ((value * 1e4).round() / 1e4).to_string() }
}

/// Keeps a spreadsheet from running a name as a formula.
fn as_text(name: &str) -> String {
    let formula = name.trim_start().starts_with(['=', '+', '-', '@']) || name.starts_with(['\t', '\r']);
    if formula { format!("'{name}") } else { name.to_owned() }
}
