//! The ways that tools spell the name of a mesh or a node.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// What is left of a name without its letter case, the way that its accents are encoded, and a closing full stop.
pub(crate) fn folded(name: &str) -> String {
    let name = name.strip_suffix('.').unwrap_or(name);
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

/// `SM_Oak` from any of `StaticMesh'/Game/SM_Oak.SM_Oak'`, `/Game/SM_Oak.SM_Oak`, `/Game/SM_Oak` or `art\SM_Oak.fbx`.
pub(crate) fn asset_name(path: &str) -> &str {
    let path = path.trim_end_matches(['\'', '"', ' ']);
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
