//! From a recipe, with the pictures and models that it names, to the plan of a ground.

mod heights;
mod keys;
mod pictures;
mod plant;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{UVec2, Vec2};
use hemiola_files::{Accept, decode};
use hemiola_foliage::{FormatError, Ground, GroundPlan, HostId, KindId};

use self::keys::{Keys, Recipe};
use crate::error::{Result, quoted};
use crate::names::has_extension;
use crate::reading::{Reading, beside};
use crate::{ImportError, Options};

/// The version of the recipes that this release reads.
const FORMAT: f32 = 1.0;
const KEYS: &[&str] = &[
    "format",
    "height_map",
    "size",
    "height_range",
    "samples",
    "byte_order",
    "flip_rows",
    "color_map",
    "seed",
    "plant",
];
const NOT_A_RECIPE: &str = "it is not a recipe: a text file that names a height map and plants, and starts as in \
                            height_map = \"heights.png\"";

/// A ground, and what was learnt while reading it.
#[derive(Debug)]
#[non_exhaustive]
pub struct ImportedGround {
    /// What a ground file holds.
    pub plan: GroundPlan,
    /// As built from that.
    pub ground: Arc<Ground>,
    /// What may not be as the artist meant, one line each.
    pub warnings: Vec<String>,
    /// Every file that was read or looked for, to watch for changes.
    pub sources: Vec<PathBuf>,
}

impl ImportedGround {
    /// Has the plan name its [`sources`](GroundPlan::sources), for a file that is to be saved at `destination`.
    pub fn link_sources(&mut self, destination: &Path) {
        // A plan that came from a ground file names its sources from that file's folder.
        let named = self.plan.sources.iter().map(|source| beside(&self.sources[0], source));
        let sources: Vec<PathBuf> = if self.plan.sources.is_empty() { self.sources.clone() } else { named.collect() };
        self.plan.sources = sources.iter().map(|source| crate::table::relative(source, destination)).collect();
    }
}

/// Reads a ground file, or a recipe for one: a TOML file that names a height map, density maps and plant models.
///
/// `first_tile` is as for [`GroundBuilder::first_tile`](hemiola_foliage::GroundBuilder::first_tile).
pub fn load_ground(path: impl AsRef<Path>, first_tile: HostId) -> std::result::Result<ImportedGround, ImportError> {
    let (path, options) = (path.as_ref(), Options::default());
    let mut reading = Reading::new(&options);
    match read(path, &mut reading).and_then(|plan| Ok((build(&plan, first_tile, &mut reading)?, plan))) {
        Ok((ground, plan)) => Ok(ImportedGround { plan, ground, warnings: reading.warnings, sources: reading.sources }),
        Err(cause) => Err(ImportError::new(path, &cause, reading.sources)),
    }
}

fn build(plan: &GroundPlan, first_tile: HostId, reading: &mut Reading) -> Result<Arc<Ground>> {
    let mut builder = plan.builder().map_err(|error| error.to_string())?;
    builder.first_tile(first_tile);
    let ground = builder.build().map_err(|error| error.to_string())?;
    for (_, (scatter, cover)) in (0..=u8::MAX).zip(&plan.kinds).filter(|&(kind, _)| ground.plants_of(KindId(kind)) == 0)
    {
        let [low, high] = ground.heights();
        let cause = if cover.map.as_ref().is_some_and(|map| map.values.iter().all(|&value| value == 0)) {
            "its density map is all black".into()
        } else if cover.heights[0] > high || cover.heights[1] < low {
            format!("the ground lies from {low} to {high} m, outside its `height`")
        } else {
            "too little ground suits its density map, `slope` and `height`".into()
        };
        reading.warn(format!("no {} grows: {cause}", quoted(&scatter.kind)));
    }
    Ok(ground)
}

fn read(path: &Path, reading: &mut Reading) -> Result<GroundPlan> {
    let bytes = reading.file(path)?;
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    match GroundPlan::from_bytes(&bytes) {
        Err(FormatError::WrongFormat(_)) if !has_extension(path, &["ground"]) => {}
        outcome => return outcome.map_err(|error| error.to_string()),
    }
    let text = decode(&bytes, Accept::Any).ok().filter(|text| !text.contains('\0')).ok_or(NOT_A_RECIPE)?;
    let recipe = Recipe::parse(path, &text)?;
    let keys = recipe.keys();
    if let Some(newer) = keys.number("format", 1.0..=f32::MAX)?.filter(|&format| format != FORMAT) {
        return Err(format!("it has format {newer}, and this release reads {FORMAT}; use a newer release"));
    }
    keys.allow(KEYS)?;

    let height_range = match keys.numbers("height_range", -100_000.0..=100_000.0)?[..] {
        [high] if high >= 0.0 => [0.0, high],
        [low, high] if low <= high => [low, high],
        _ => return Err(keys.problem("height_range", "give the metres of black and then of white, as in [0, 30]")),
    };
    let size = keys.numbers("size", 1.0..=16_384.0)?;
    let heights = heights::read(&keys, matches!(size[..], [x, z] if x != z), reading)?;
    let cells = UVec2::from(heights.size).as_vec2() - 1.0;
    let size = match size[..] {
        [longer] => cells * longer / cells.max_element(),
        [x, z] => Vec2::new(x, z),
        _ => return Err(keys.problem("size", "give the metres along the longer side, or along both as in [400, 250]")),
    };
    let mut plan = GroundPlan::new(size, heights, height_range);
    check_shape(&keys, "height_map", plan.heights.size, size, reading);
    if let Some(colors) = keys.read("color_map", reading, pictures::colors)? {
        check_shape(&keys, "color_map", colors.size, size, reading);
        plan.colors = Some(colors);
    }
    plan.seed = keys.whole_number("seed", 0..=1 << 24)?.unwrap_or(0);
    for (name, keys) in keys.tables("plant")? {
        plan.kinds.push(plant::read(name, &keys, size, reading)?);
    }
    if plan.kinds.is_empty() {
        return Err("it has no plants; add a table such as [plant.oak], with `model` and `per_square_metre`".into());
    }
    Ok(plan)
}

/// Any picture may be stretched over a ground, but one that lies the other way was probably not meant to be.
fn check_shape(keys: &Keys, key: &str, [width, depth]: [u32; 2], ground: Vec2, reading: &mut Reading) {
    if (width > depth && ground.x < ground.y) || (width < depth && ground.x > ground.y) {
        let cause = format!("its {width} by {depth} pixels are stretched over {} by {} m", ground.x, ground.y);
        reading.warn(keys.problem(key, cause));
    }
}
