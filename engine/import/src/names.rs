//! The ways that tools spell the name of a mesh or a node.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::error::{Result, quoted};

/// What Blender calls a new mesh in English, and a cube in the other languages that it is most used in.
const DEFAULT_NAMES: [&str; 18] = [
    "",
    "circle",
    "cone",
    "cube",
    "cylinder",
    "grid",
    "icosphere",
    "mesh",
    "object",
    "plane",
    "sphere",
    "suzanne",
    "text",
    "torus",
    "cubo",
    "würfel",
    "куб",
    "立方体",
];
/// The members of a struct that may hold a name, best first.
const NAME_KEYS: [&str; 7] =
    ["staticmesh", "mesh", "assetpathname", "objectpath", "packagename", "objectname", "tagname"];

/// What is left of a name without its padding, its letter case, the way that its accents are encoded, and a closing
/// full stop.
pub(crate) fn folded(name: &str) -> String {
    let name = name.trim().strip_suffix('.').unwrap_or(name.trim());
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.nfkc().flat_map(char::to_lowercase).collect() }
}

/// A name without the `.001` that Blender adds to a copy.
pub(crate) fn base_name(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((base, suffix)) if !base.is_empty() && suffix.len() >= 3 && suffix.bytes().all(|b| b.is_ascii_digit()) => {
            base
        }
        _ => name,
    }
}

/// In lower case. `SM_MossyRock01` has `sm`, `mossy` and `rock`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_uppercase() && last.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        last = letter;
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// Whether `name` is so like `known` that it was probably meant to be that.
pub(crate) fn is_slip_of(name: &str, known: &str) -> bool {
    let (name, known) = (folded(name), folded(known));
    let most = if known.len() < 8 { 1 } else { 2 };
    name.len().abs_diff(known.len()) <= 4 * most && strsim::osa_distance(&name, &known) <= most
}

/// `("Oak", 1)` from `Oak_LOD1` or `Oak.lod1.004`, and `("", 1)` from `LOD1`.
pub(crate) fn level_of_detail(name: &str) -> Option<(&str, u8)> {
    const SEPARATORS: [char; 4] = ['_', '.', '-', ' '];
    let name = base_name(name);
    let (rest, number) = name.split_at(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
    let rest = rest.trim_end_matches(SEPARATORS);
    let (stem, label) = rest.split_at_checked(rest.len().checked_sub(3)?)?;
    let is_apart = stem.is_empty() || stem.ends_with(SEPARATORS) || label == "LOD";
    Some((stem.trim_end_matches(SEPARATORS), number.parse().ok()?))
        .filter(|_| is_apart && label.eq_ignore_ascii_case("lod"))
}

/// Whether a [`base_name`] says nothing of what the mesh is.
pub(crate) fn is_default_name(name: &str) -> bool {
    DEFAULT_NAMES.contains(&&folded(name)[..])
}

/// The name in a table's cell, which may be a struct such as `(StaticMesh=/Game/Oak,Materials=(..))`, or JSON. A kind
/// may also be an enum's value, `EResource::Wood`, or a gameplay tag, `(TagName="Resource.Wood")`.
pub(crate) fn name_in_cell(cell: &str, is_kind: bool) -> Result<&str> {
    if !(cell.starts_with(['(', '[', '{']) && cell.contains(['=', '"'])) {
        return Ok(cell.rsplit_once("::").filter(|_| is_kind).map_or(cell, |(_, value)| value));
    }
    let bare = |letter: char| letter.is_whitespace() || "\"\\)]}".contains(letter);
    let members = cell.split([',', '(', '{']).filter_map(|member| member.split_once(['=', ':']));
    for wanted in NAME_KEYS {
        let named =
            members.clone().filter(|(key, _)| key.trim_matches(bare).replace('_', "").eq_ignore_ascii_case(wanted));
        match named.map(|(_, value)| value.trim_matches(bare)).filter(|value| !value.is_empty()).collect::<Vec<_>>()[..]
        {
            [] => {}
            [tag] if wanted == "tagname" => {
                return Ok(tag.rsplit('.').next().filter(|last| *last != "None").unwrap_or(""));
            }
            [name] => return Ok(name),
            _ => return Err(format!("{} holds several names; give each its own row", quoted(cell))),
        }
    }
    Err(format!("{} holds no name, under a key such as StaticMesh or TagName", quoted(cell)))
}

/// `SM_Oak` from any of `StaticMesh'/Game/SM_Oak.SM_Oak'`, `/Game/SM_Oak.SM_Oak`, `/Game/SM_Oak` or `art\SM_Oak.fbx`.
pub(crate) fn asset_name(path: &str) -> &str {
    let path = path.trim_end_matches(['\'', '"', ' ', '\\']);
    let Some((_, last)) =
        path.rsplit_once(['/', '\\']).or_else(|| path.strip_prefix("StaticMesh'").map(|rest| ("", rest)))
    else {
        return without_object_name(path);
    };
    without_object_name(last)
}

fn without_object_name(name: &str) -> &str {
    let repeats = |package: &str, object: &str| object.eq_ignore_ascii_case(package);
    let is_file_type =
        |suffix: &str| ["fbx", "obj", "uasset", "usd", "bgeo"].iter().any(|e| suffix.eq_ignore_ascii_case(e));
    match name.rsplit_once('.') {
        Some((stem, suffix)) if repeats(stem, suffix) || is_file_type(suffix) => stem,
        _ => name,
    }
}

/// Whether a name fits a pattern, in any letter case, where `*` stands for any text.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (folded(pattern), folded(name));
    let Some((first, others)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let between = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between.and_then(|rest| middle.split('*').try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_asset_is_one_name() {
        let spellings = [
            "SM_Oak",
            "SM_Oak.SM_Oak",
            "/Game/Foliage/SM_Oak",
            "StaticMesh /Game/Foliage/SM_Oak.SM_Oak",
            "StaticMesh'\"/Game/Foliage/SM_Oak.SM_Oak\"'",
            "/Script/Engine.StaticMesh'/Game/Foliage/SM_Oak.SM_Oak'",
            "StaticMesh'SM_Oak'",
            "art\\trees\\SM_Oak.FBX",
        ];
        assert_eq!(spellings.map(asset_name), ["SM_Oak"; 8]);
        assert_eq!(asset_name("Oak.001"), "Oak.001");
        assert_eq!(
            ["Oak.001", "Oak.1234", "Oak.v2", "v1.5", ".001"].map(base_name),
            ["Oak", "Oak", "Oak.v2", "v1.5", ".001"]
        );
    }

    #[test]
    fn stars_stand_for_any_text() {
        assert!(["tree.001", "Tree*", "*", "*.0*1", "t*e*e.001"].iter().all(|pattern| matches(pattern, "Tree.001")));
        assert!(!["Tree", "*Tree", "Tree.001*1", "t*x*1"].iter().any(|pattern| matches(pattern, "Tree.001")));
    }
}
