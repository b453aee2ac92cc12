//! From a CSV or JSON table to a layout.

mod axes;
mod delimited;
mod field;
mod json;
mod number;
mod row;
mod text;
mod write;

use std::collections::HashMap;
use std::path::Path;

use hemiola_foliage::Mesh;

use self::axes::Space;
use self::field::Text;
use self::row::Row;
pub(crate) use self::text::decode_text;
pub(crate) use self::write::write;
use crate::Axes;
use crate::error::{Locate, Result, listed, quoted};
use crate::layout::{Layout, LevelLink, NameList, Place, Placement};
use crate::level::{self, Selection};
use crate::names::{asset_name, folded, has_extension};
use crate::reading::{Reading, beside};
use crate::stand_in::stand_in;

/// Parts the patterns in a cell.
const PATTERN_SEPARATOR: &str = "|";

/// Collects rows, whatever format they come in.
struct Rows<'a, 'b> {
    reading: &'a mut Reading<'b>,
    space: Space,
    layout: Layout,
    /// The mesh cells as written. Until the end, placements number these.
    spellings: NameList,
    /// By [`Text::LINKS`].
    links: [Option<String>; 4],
}

impl Rows<'_, '_> {
    fn add(&mut self, row: &Row, number: u32) -> Result<()> {
        let mesh = row.text(Text::Mesh).or(self.reading.options.mesh.as_deref());
        let mesh =
            mesh.ok_or("it names no mesh; give it one under Mesh, or give all such rows one with --mesh NAME")?;
        // Unreal may write an enum's value with its type.
        let kind = row.text(Text::Kind).map(|kind| kind.rsplit_once("::").map_or(kind, |(_, value)| value));
        for ((which, column), first) in Text::LINKS.into_iter().zip(&mut self.links) {
            if let Some(text) = row.text(which)
                && first.get_or_insert_with(|| text.to_owned()) != text
            {
                return Err(format!("its {column} is {}, unlike an earlier row's; a table has only one", quoted(text)));
            }
        }
        let placement = Placement {
            transform: self.space.placement(row)?,
            mesh: self.spellings.number(mesh, "meshes")?,
            kind: kind.map(|kind| self.layout.kinds.number(kind, "kinds")).transpose()?,
            place: Place::Row(number),
        };
        self.layout.place(placement)
    }

    fn warn_of_unused<'c>(&mut self, columns: impl Iterator<Item = &'c str>) {
        let columns = listed(columns);
        if !columns.is_empty() {
            self.reading.warn(format!("these columns are not used: {columns}"));
        }
    }

    /// A table in metres, read in the default centimetres, makes a heap. With a host, the plants are found to float.
    fn warn_if_tiny(&mut self) {
        let (options, placements) = (self.reading.options, &self.layout.placements);
        let first = placements[0].transform.translation;
        let reach = placements.iter().map(|other| other.transform.translation.distance(first)).fold(0.0, f32::max);
        let by_default = options.axes == Axes::Unreal && options.metres_per_unit.is_none();
        if by_default && placements.len() >= 10 && reach > 0.0 && reach < 0.5 {
            self.reading.warn(format!(
                "all plants are within {reach:.2} m of the first: the table is read in Unreal's centimetres with Z up; \
                 check --axes and --units"
            ));
        }
    }

    /// Takes the host and the meshes from the level, if there is one.
    fn open_level(&mut self, table: &Path) -> Result<Vec<Mesh>> {
        let options = self.reading.options;
        let [level, host, ignore, group] = std::mem::take(&mut self.links);
        let Some(path) = options.level.clone().or_else(|| Some(beside(table, &level?))) else {
            if options.host_node.is_some() {
                return Err("--host names a node of a level; give the table one with --level FILE".into());
            }
            return Ok(Vec::new());
        };
        let mut selection = Selection::new(options);
        selection.host = selection.host.or(host);
        for (patterns, cell) in [(&mut selection.ignore, ignore), (&mut selection.group, group)] {
            patterns.extend(cell.iter().flat_map(|cell| cell.split(PATTERN_SEPARATOR)).map(|part| part.trim().into()));
        }
        let level = read_level(&path, selection, self.reading).at(|| format!("its level {}", path.display()))?;
        (self.layout.host, self.layout.level) = (level.host, level.level);
        Ok(level.meshes)
    }

    /// Finds each mesh in the level, in a file of its own or among the stand-ins.
    fn finish(mut self, table: &Path) -> Result<Layout> {
        if self.layout.placements.is_empty() {
            return Err("it has no plants: there are no rows in it".into());
        }
        let meshes = self.open_level(table)?.into_iter().chain(self.reading.options.meshes.iter().cloned());
        let mut in_level: HashMap<String, Mesh> = meshes.map(|mesh| (folded(&mesh.name), mesh)).collect();
        self.warn_if_tiny();
        let (mut keys, mut numbers, mut invented) = (NameList::default(), Vec::new(), Vec::new());
        let exact: Vec<bool> = self.spellings.names.iter().map(|cell| in_level.contains_key(&folded(cell))).collect();
        for (cell, exact) in self.spellings.names.iter().zip(exact) {
            let is_file = !exact && has_extension(Path::new(cell), &["gltf", "glb"]);
            let key = if exact || is_file { cell } else { asset_name(cell) };
            numbers.push(keys.number(key, "meshes")?);
            if keys.names.len() == self.layout.meshes.len() {
                continue;
            }
            let mesh = match in_level.remove(&folded(key)) {
                Some(mesh) => mesh,
                None if is_file => {
                    level::read_as_mesh(&beside(table, cell), self.reading).at(|| format!("mesh {}", quoted(cell)))?
                }
                None => {
                    invented.push(key);
                    stand_in(key)
                }
            };
            self.layout.meshes.push(mesh);
        }
        if !invented.is_empty() {
            let (names, level) = (listed(invented), self.layout.level.as_ref());
            let reason = level.map_or(
                "`hemiola preset build --level` takes a glTF file with meshes of these names".into(),
                |level| format!("{} has no plant meshes of these names", level.path.display()),
            );
            self.reading.warn(format!("built-in stand-ins are used for {names}; {reason}"));
        }
        self.layout.placements.iter_mut().for_each(|placement| placement.mesh = numbers[placement.mesh as usize]);
        Ok(self.layout)
    }
}

fn read_level(path: &Path, selection: Selection, reading: &mut Reading) -> Result<Layout> {
    let bytes = reading.file(path)?;
    let Some(preset) = crate::as_preset(path, &bytes)? else {
        return Ok(level::read(path, bytes, selection, reading)?.layout);
    };
    let level = Some(LevelLink { path: path.to_owned(), selection });
    Ok(Layout { host: preset.host().cloned(), meshes: preset.species().to_vec(), level, ..Layout::default() })
}

pub(crate) fn read(path: &Path, bytes: Vec<u8>, reading: &mut Reading) -> Result<Layout> {
    let space = Space::new(reading.options);
    let mut rows =
        Rows { reading, space, layout: Layout::default(), spellings: NameList::default(), links: Default::default() };
    let text = decode_text(bytes)?;
    let looks_like_json = text.trim_start().starts_with(['[', '{']) && !has_extension(path, &["csv", "tsv"]);
    if looks_like_json || has_extension(path, &["json"]) {
        json::read(&text, &mut rows)?
    } else {
        delimited::read(&text, &mut rows)?
    }
    drop(text);
    rows.finish(path)
}
