//! One `[plant.NAME]` of a recipe.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};
use hemiola_foliage::{Cover, Scatter};

use super::keys::Keys;
use super::{check_shape, pictures};
use crate::error::Result;
use crate::level::read_varieties;
use crate::reading::Reading;

const KEYS: &[&str] = &[
    "model",
    "per_square_metre",
    "density_map",
    "channel",
    "scale",
    "slope",
    "height",
    "lean",
    "clump",
    "unevenness",
    "tint",
    "clearance",
    "grow_seconds",
];
/// No tree is taller, in metres. A model that is must be in other units.
const TALLEST: f32 = 150.0;

pub(super) fn read(name: &str, keys: &Keys, ground: Vec2, reading: &mut Reading) -> Result<(Scatter, Cover)> {
    keys.allow(KEYS)?;
    let number = keys.number("per_square_metre", 0.0001..=1000.0)?;
    let number = number.ok_or_else(|| keys.problem("per_square_metre", "a wood has about 0.03, and a meadow 30"))?;
    let mut scatter =
        Scatter::new(name, keys.read_each("model", reading, read_varieties)?.into_iter().flatten(), number);
    if scatter.meshes.is_empty() {
        return Err(keys.problem("model", "name a glTF file, as in \"oak.glb\""));
    }
    scatter.scale = match keys.numbers("scale", 0.0001..=10_000.0)?[..] {
        [scale] => [scale; 2],
        _ => keys.range("scale", 0.0001..=10_000.0)?.unwrap_or(scatter.scale),
    };
    scatter.clump = keys.whole_number("clump", 1..=100)?.unwrap_or(scatter.clump);
    scatter.unevenness = keys.number("unevenness", 0.0..=1.0)?.unwrap_or(scatter.unevenness);
    scatter.grow_seconds = keys.number("grow_seconds", 0.0..=60_000.0)?.unwrap_or(scatter.grow_seconds);
    let corners = scatter.meshes.iter().map(|mesh| mesh.bounds()).map(|bounds| bounds.max.max(-bounds.min));
    let reach = corners.reduce(glam::Vec3::max).unwrap_or_default() * scatter.scale[1];
    if reach.max_element() > TALLEST {
        let cause = format!(
            "it would reach {:.0} m from its root; if it is in centimetres, say scale = 0.01",
            reach.max_element()
        );
        return Err(keys.problem("model", cause));
    }

    let mut cover = Cover::default();
    let channel = keys.choice("channel", &pictures::CHANNELS)?;
    let density = |path: &Path, reading: &mut Reading| pictures::density(path, channel, reading).map(Arc::new);
    cover.map = keys.read("density_map", reading, density)?;
    match &cover.map {
        Some(map) => check_shape(keys, "density_map", map.size, ground, reading),
        None if keys.has("channel") => return Err(keys.problem("channel", "there is no density_map to take it from")),
        None => {}
    }
    let degrees = keys.range("slope", 0.0..=90.0)?.unwrap_or([0.0, 90.0]);
    if degrees[0] == degrees[1] {
        return Err(keys.problem("slope", "give a range of degrees, as in [0, 30]"));
    }
    [cover.min_slope, cover.max_slope] =
        degrees.map(|it| if it < 90.0 { it.to_radians().tan() } else { f32::INFINITY });
    cover.heights = keys.range("height", f32::NEG_INFINITY..=f32::INFINITY)?.unwrap_or(cover.heights);
    cover.lean = f32::from(keys.flag("lean")?);
    cover.tint = keys.number("tint", 0.0..=1.0)?.unwrap_or(cover.tint);
    cover.clearance = keys.number("clearance", 0.0..=1000.0)?.unwrap_or(reach.xz().max_element() / 2.0);
    Ok((scatter, cover))
}
