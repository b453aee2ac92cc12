//! The meshes that a table names, and its host: from a level, from files of their own, or among the stand-ins.

use std::collections::HashMap;
use std::path::Path;

use hemiola_foliage::Mesh;

use crate::Doubt;
use crate::error::{Locate, Result, listed, quoted};
use crate::layout::{Layout, LevelLink, NameList};
use crate::level::{self, Selection};
use crate::names::{asset_name, base_name, folded, has_extension, is_slip_of, level_of_detail};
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
    let (mut names, is_known) = (NameList::default(), |name: &str| in_level.contains_key(&folded(name)));
    let number = |cell: &String| {
        let name = if is_known(cell) || is_file(cell) { cell } else { asset_name(cell) };
        let whole = level_of_detail(name).map(|level| level.0).filter(|stem| !is_known(name) && is_known(stem));
        names.number(whole.unwrap_or(name), "meshes")
    };
    let numbers = cells.iter().map(number).collect::<Result<Vec<_>>>()?;
    layout.placements.iter_mut().for_each(|placement| placement.mesh = numbers[placement.mesh as usize]);

    let unknown = |number: &usize| !is_known(&names.names[*number]) && !is_file(&names.names[*number]);
    let mut known: Vec<&str> = in_level.values().map(|mesh| &mesh.name[..]).collect();
    known.sort_unstable();
    check_spelling(layout, &names.names, (0..names.names.len()).filter(unknown), &known, reading)?;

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

/// Fails if a name that would get a stand-in was probably meant as one of the `known` meshes, or as a commoner name.
fn check_spelling(
    layout: &Layout,
    names: &[String],
    unknown: impl Iterator<Item = usize>,
    known: &[&str],
    reading: &Reading,
) -> Result<()> {
    let mut uses = vec![0; names.len()];
    layout.placements.iter().for_each(|placement| uses[placement.mesh as usize] += 1);
    let bare = |name: &'_ str| folded(base_name(name)).trim_start_matches("sm_").to_owned();
    let (known_bare, folded): (Vec<_>, Vec<Vec<char>>) = (
        known.iter().map(|name| bare(name)).collect(),
        names.iter().map(|name| folded(name).chars().collect()).collect(),
    );
    for number in unknown {
        let name = bare(&names[number]);
        let in_level = known_bare.iter().position(|known| is_slip_of(&name, known)).map(|found| known[found]);
        let mut commoner = (0..names.len()).filter(|&other| uses[other] > uses[number]);
        let in_table =
            || commoner.find(|&other| is_mistyped(&folded[number], &folded[other])).map(|other| &names[other][..]);
        let Some(meant) = in_level.or_else(in_table) else { continue };
        reading.doubt(Doubt::StandIns, || {
            let row = layout.placements.iter().find(|placement| placement.mesh as usize == number);
            let row = row.map(|row| layout.describe(row.place)).unwrap_or_default();
            format!("{row}: there is no mesh {}; if it is {}, spell it so", quoted(&names[number]), quoted(meant))
        })?;
    }
    Ok(())
}

/// Whether two letters are swapped, or one is doubled. Other slips make words of their own, such as `Pine` and `Vine`.
fn is_mistyped(one: &[char], other: &[char]) -> bool {
    let same = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    match (&short[same..], &long[same..]) {
        ([a, b, rest @ ..], [c, d, others @ ..]) if (a, b, rest) == (d, c, others) => {
            a.is_alphabetic() && b.is_alphabetic()
        }
        (rest, [extra, others @ ..]) => rest == others && extra.is_alphabetic() && long[..same].last() == Some(extra),
        _ => false,
    }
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
        if selection.host.is_some() || !selection.ignore.is_empty() || !selection.group.is_empty() {
            return Err(
                "--host, --ignore and --group name nodes of a level; give the table one with --level FILE".into()
            );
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
