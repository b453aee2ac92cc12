//! A preset's plants as CSV.

use std::path::{Component, Path, PathBuf};

use hemiola_files::SEAL;
use hemiola_foliage::Preset;

use super::axes::Space;
use super::field::Text;
use crate::Options;
use crate::layout::LevelLink;
use crate::meshes::PATTERN_SEPARATOR;

const HEADER: [&str; 12] = ["Mesh", "Resource", "X", "Y", "Z", "Qx", "Qy", "Qz", "Qw", "Scale X", "Scale Y", "Scale Z"];

pub(crate) fn write(preset: &Preset, level: Option<&LevelLink>, destination: &Path, options: &Options) -> Vec<u8> {
    let space = Space::of(options.axes, options.metres_per_unit);
    let cells = level.map_or_else(Default::default, |LevelLink { path, selection }| {
        let [ignore, group] = [&selection.ignore, &selection.group].map(|patterns| patterns.join(PATTERN_SEPARATOR));
        [relative(path, destination), selection.host.clone().unwrap_or_default(), ignore, group]
    });
    let cells = cells.into_iter().chain([space.describe()]);
    let links: Vec<_> = Text::LINKS.iter().map(|link| link.1).zip(cells).filter(|link| !link.1.is_empty()).collect();

    // The seal heads an empty column, which is no trouble to any reader of CSV.
    let header = HEADER.into_iter().chain(links.iter().map(|link| link.0)).chain([SEAL]);
    let header = header.map(String::from).collect::<Vec<_>>();
    let rows = preset.plants().iter().map(|plant| {
        let names = [&preset.species()[plant.species.0 as usize].name, &preset.kinds()[plant.kind.0 as usize].name];
        let cells = names.map(|name| guarded(name)).into_iter().chain(space.numbers(plant.transform));
        cells.chain(links.iter().map(|link| guarded(&link.1))).chain([String::new()]).collect()
    });
    // Without the byte order mark, spreadsheets take accents for another encoding.
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    for record in [header].into_iter().chain(rows) {
        writer.write_record(record).expect("a vector grows, and the rows are of one length");
    }
    writer.into_inner().expect("a vector grows")
}

/// Whether a spreadsheet would take a text for a formula or a number, or the reader for anything but itself.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let is_word = ["none", "total", "true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_number = text.parse::<f64>().is_ok() || !text.contains(char::is_alphabetic);
    is_word
        || is_number
        || text.starts_with(|first| "=+-@#([{".contains(first))
        || text.contains("::")
        || text.trim() != text
}

fn guarded(text: &str) -> String {
    format!("{}{text}", if needs_guard(text) { "'" } else { "" })
}

/// The text of a cell that an apostrophe guards.
pub(super) fn unguarded(cell: &str) -> Option<&str> {
    cell.trim_start().strip_prefix('\'').filter(|text| needs_guard(text))
}

/// The way to `target` from the folder of `file`, so that the two can move together.
pub(crate) fn relative(target: &Path, file: &Path) -> String {
    let resolve =
        |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned());
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (target, folder) = (resolve(target), resolve(folder));
    let shared = target.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(target.components().skip(shared)).collect();
    path.to_string_lossy().replace('\\', "/")
}
