//! The meshes that a table names, and its host: from a level, from files of their own, or among the stand-ins.

use std::collections::HashMap;
use std::path::Path;

use hemiola_foliage::Mesh;

use crate::error::{Locate, Result, listed, quoted};
use crate::layout::{Layout, LevelLink, NameList};
use crate::level::{self, Selection};
use crate::names::{asset_name, folded, has_extension};
use crate::reading::{Reading, beside};
use crate::stand_in::stand_in;

/// Parts the patterns in a cell.
pub(crate) const PATTERN_SEPARATOR: &str = "|";

/// Gives a table's layout its meshes. Until now its placements have numbered `cells`, the names as written. `links`
/// are the table's level, host, ignored nodes and grouped nodes.
pub(crate) fn find(
    layout: &mut Layout,
    cells: &[String],
    links: [Option<String>; 4],
    table: &Path,
    reading: &mut Reading,
) -> Result<()> {
    let meshes = open_level(layout, links, table, reading)?.into_iter().chain(reading.options.meshes.iter().cloned());
    let mut in_level: HashMap<String, Mesh> = meshes.map(|mesh| (folded(&mesh.name), mesh)).collect();
    let is_file = |name: &str| has_extension(Path::new(name), &["gltf", "glb"]);
    let mut names = NameList::default();
    let number = |cell: &String| {
        names.number(
            if in_level.contains_key(&folded(cell)) || is_file(cell) { cell } else { asset_name(cell) },
            "meshes",
        )
    };
    let numbers = cells.iter().map(number).collect::<Result<Vec<_>>>()?;
    layout.placements.iter_mut().for_each(|placement| placement.mesh = numbers[placement.mesh as usize]);

    let mut invented = Vec::new();
    for name in &names.names {
        layout.meshes.push(match in_level.remove(&folded(name)) {
            Some(mesh) => mesh,
            None if is_file(name) => {
                level::read_as_mesh(&beside(table, name), reading).at(|| format!("mesh {}", quoted(name)))?
            }
            None => {
                invented.push(&name[..]);
                stand_in(name)
            }
        });
    }
    if !invented.is_empty() {
        let reason =
            layout.level.as_ref().map_or(
                "`hemiola preset build --level` takes a glTF file with meshes of these names".into(),
                |level| format!("{} has no plant meshes of these names", level.path.display()),
            );
        reading.warn(format!("built-in stand-ins are used for {}; {reason}", listed(invented)));
    }
    Ok(())
}

/// Takes the host from the level, if there is one, and returns its meshes.
fn open_level(
    layout: &mut Layout,
    links: [Option<String>; 4],
    table: &Path,
    reading: &mut Reading,
) -> Result<Vec<Mesh>> {
    let (options, [level, host, ignore, group]) = (reading.options, links);
    let mut selection = Selection::new(options);
    selection.host = selection.host.or(host);
    for (patterns, cell) in [(&mut selection.ignore, ignore), (&mut selection.group, group)] {
        patterns.extend(cell.iter().flat_map(|cell| cell.split(PATTERN_SEPARATOR)).map(|part| part.trim().into()));
    }
    let Some(path) = options.level.clone().or_else(|| Some(beside(table, &level?))) else {
        if options.host_node.is_some() {
            return Err("--host names a node of a level; give the table one with --level FILE".into());
        }
        if selection.host.is_some() || !selection.ignore.is_empty() || !selection.group.is_empty() {
            reading.warn("the host, ignored and grouped nodes are not used: the table has no level".into());
        }
        return Ok(Vec::new());
    };
    let level = read_level(&path, selection, reading).at(|| format!("its level {}", path.display()))?;
    (layout.host, layout.level) = (level.host, level.level);
    Ok(level.meshes)
}

fn read_level(path: &Path, selection: Selection, reading: &mut Reading) -> Result<Layout> {
    let bytes = reading.file(path)?;
    let Some(preset) = crate::as_preset(path, &bytes)? else {
        return Ok(level::read(path, bytes, selection, reading)?.layout);
    };
    let level = Some(LevelLink { path: path.to_owned(), selection });
    Ok(Layout { host: preset.host().cloned(), meshes: preset.species().to_vec(), level, ..Layout::default() })
}
