//! From a layered world to a partitioned one.

mod draft;
mod level;
mod script;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use hemiola_jobs::Jobs;

use crate::files::LAYERED_MANIFEST;
use crate::text::Text;
use crate::{Error, Files, Problem, Progress, World, WorldSettings};

/// What [`convert`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The result, opened and checked. Its clusters may be too large: see [`World::problems`].
    pub world: World,
    /// About parts of the input that nothing uses.
    pub warnings: Vec<Problem>,
}

/// Converts the layered world in `input`, and writes it to `output`, which must not exist or be an empty folder.
///
/// Each actor is copied with its transform composed, under an id such as `east/house/door`. Each copy of a level
/// that has a level script gets a script actor, with a binding for every actor that the script names. The input is
/// only read.
///
/// # Errors
/// For all that cannot be converted, each with its file and line, or if `output` is taken, unwritable or inside the
/// input. Nothing is written then.
pub fn convert(
    input: &Files,
    output: &Path,
    jobs: &Jobs,
    mut progress: impl FnMut(Progress),
) -> Result<Converted, Error> {
    let unwritable = |error| Problem::new(output.display(), 0, format!("cannot write it: {error}"));
    input.check_manifest(LAYERED_MANIFEST)?;
    let (manifest, root, root_line) = read_manifest(input)?;
    let parent = check_output(input, output)?;
    // Written beside the output and renamed, so that it appears whole or not at all.
    let scratch = tempfile::Builder::new().prefix(".converting").tempdir_in(parent).map_err(unwritable)?;
    let draft = scratch.path().join("world");
    let warnings = {
        let levels = level::read_levels(input, &mut progress)?;
        let missing = || input.problem(LAYERED_MANIFEST, root_line, format!("there is no levels/{root}.toml"));
        let placements = level::place(input, &levels, levels.get(&root).ok_or_else(missing)?)?;
        draft::write(input, &draft, &manifest, &placements, &mut progress)?;
        let used: BTreeSet<_> = placements.iter().map(|placement| &placement.level.name).collect();
        let unused = levels.values().filter(|level| !used.contains(&level.name));
        unused
            .map(|level| input.problem(&level.path, 0, "no level places this one, so it is left out").warning())
            .chain(crate::unused::files(input, LAYERED_MANIFEST, "levels"))
            .collect()
    };
    if output.exists() {
        fs::remove_dir(output).map_err(unwritable)?;
    }
    fs::rename(&draft, output).map_err(unwritable)?;
    Ok(Converted { world: World::open_with(&Files::folder(output), jobs, |_| {}, progress)?, warnings })
}

/// The text of `world.toml`, which is this file without `root`; and the root level's name and line.
fn read_manifest(input: &Files) -> Result<(String, String, u32), Problem> {
    let raw = input.read(LAYERED_MANIFEST)?;
    let text = Text::parse(input.shown(LAYERED_MANIFEST), &raw)?;
    let mut root = None;
    WorldSettings::read(&text, String::new(), |field| {
        if field.key == "root" {
            root = Some((field.name()?.to_owned(), field.line()));
        }
        Ok(field.key == "root")
    })?;
    let (root, line) = root.ok_or_else(|| text.problem(1, r#"`root = "NAME"` must name the top level"#))?;
    let mut document: toml_edit::DocumentMut = raw.parse().map_err(|error| text.problem(0, error))?;
    document.remove("root");
    Ok((document.to_string(), root, line))
}

/// Returns the folder that the output goes in.
fn check_output(input: &Files, output: &Path) -> Result<std::path::PathBuf, Problem> {
    let fail = |cause: &str| Problem::new(output.display(), 0, cause);
    if output.symlink_metadata().is_ok() && !fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(fail("it exists already; choose a new name or an empty folder"));
    }
    let parent = output.file_name().and(output.parent()).ok_or_else(|| fail("give the new folder a name"))?;
    let parent =
        Path::new(".").join(parent).canonicalize().map_err(|error| fail(&format!("cannot write it: {error}")))?;
    if input.path().and_then(|input| input.canonicalize().ok()).is_some_and(|input| parent.starts_with(input)) {
        return Err(fail("it is inside the input, which is never changed"));
    }
    Ok(parent)
}
