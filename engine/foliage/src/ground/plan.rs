//! A ground as an artist describes it: pictures, and plants to scatter by them.

use std::sync::Arc;

use glam::{Vec2, Vec3, vec3};

use super::raster::resample;
use super::{Cover, Ground, GroundBuilder, Raster, Scatter};
use crate::{ContentError, MAX_KINDS, Preset};

// These decide where a stored ground's plants stand, so they never change.
/// The side of a tile, in metres.
const TILE: f32 = 16.0;
const PRESETS: u64 = 3;
/// A kind with fewer plants on a tile gets up to `SPARE` times as many places, and grows on a random share of them.
/// Otherwise the same few trees would be seen again and again.
const FEW: f32 = 32.0;
const SPARE: f32 = 4.0;

/// Of all kinds together.
const MAX_PER_SQUARE_METRE: usize = 1000;
/// The linear colours of a terrain that has none of its own.
const TURF: Vec3 = vec3(0.16, 0.27, 0.06);
const ROCK: Vec3 = vec3(0.2, 0.19, 0.18);

/// What a ground file holds: a terrain, centred on the world's origin, and what to scatter over it.
///
/// ```no_run
/// # use hemiola_foliage::GroundPlan;
/// let ground = GroundPlan::from_bytes(&std::fs::read("wood.ground")?)?.builder()?.build()?;
/// let tiles = ground.gardens();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundPlan {
    /// In metres along x and z.
    pub size: Vec2,
    /// The height map.
    pub heights: Raster<u16>,
    /// The heights, in metres, that 0 and 65,535 stand for.
    pub height_range: [f32; 2],
    /// The terrain's colours in sRGB. Without them it is green, and grey where it is steep.
    pub colors: Option<Raster<[u8; 3]>>,
    /// Each kind of plant, and where it grows. Here a kind may have less than one plant to a tile.
    pub kinds: Vec<(Scatter, Cover)>,
    /// Another seed moves every plant.
    pub seed: u32,
    /// The files that it was built from, relative to its own, for tools that watch them. The first is its recipe.
    pub sources: Vec<String>,
}

impl GroundPlan {
    /// A bare terrain.
    pub fn new(size: Vec2, heights: Raster<u16>, height_range: [f32; 2]) -> Self {
        Self { size, heights, height_range, colors: None, kinds: Vec::new(), seed: 0, sources: Vec::new() }
    }

    /// Scatters its plants over a few presets, and gives a builder that lacks nothing.
    pub fn builder(&self) -> Result<GroundBuilder, ContentError> {
        self.check()?;
        let (samples, [low, high]) = (self.heights.size, self.height_range);
        let height = |&value: &u16| low + (high - low) * (f32::from(value) / 65535.0);
        let heights: Vec<f32> = self.heights.values.iter().map(height).collect();
        let spacing = self.size / Vec2::from(samples.map(|count| count as f32 - 1.0));
        let mut builder = Ground::builder(self.size / -2.0, spacing.x, samples, &heights);
        builder.spacing(spacing).colors(&self.terrain_colors(&heights, spacing)).seed(self.seed);

        let mut scatters = Vec::new();
        for (scatter, cover) in &self.kinds {
            let (wanted, clump) = (scatter.per_square_metre * TILE * TILE, scatter.clump as f32);
            let places = if clump > 1.0 { wanted } else { wanted.max((wanted * SPARE).min(FEW)) };
            let places = (places / clump).ceil() * clump;
            scatters.push(Scatter { per_square_metre: places / (TILE * TILE), ..scatter.clone() });
            builder.cover(&scatter.kind, Cover { share: cover.share * wanted / places, ..cover.clone() });
        }
        let lay_out = |number| Preset::scattered("ground", TILE, &scatters, u64::from(self.seed) * PRESETS + number);
        builder.tiles(TILE, (0..PRESETS).map(|number| lay_out(number).map(Arc::new)).collect::<Result<Vec<_>, _>>()?);
        Ok(builder)
    }

    /// What must hold before anything is scattered. The builder checks the rest.
    pub(super) fn check(&self) -> Result<(), ContentError> {
        if !self.heights.is_whole() || self.colors.as_ref().is_some_and(|colors| !colors.is_whole()) {
            return Err(ContentError::invalid("the ground", "a map has not one value for each of its samples"));
        }
        let sides = self.heights.size.into_iter().chain(self.colors.iter().flat_map(|colors| colors.size));
        ContentError::check_count("samples along a side", sides.max().unwrap_or(0) as usize, super::MAX_SAMPLES)?;
        if self.heights.size.contains(&1) {
            return Err(ContentError::invalid("the ground", "its height map needs at least 2 by 2 samples"));
        }
        ContentError::check_count("kinds of plant", self.kinds.len(), MAX_KINDS)?;
        let plants = self.kinds.iter().map(|(scatter, _)| scatter.per_square_metre.max(scatter.clump as f32 / 256.0));
        ContentError::check_count(
            "plants to the square metre",
            plants.sum::<f32>().ceil() as usize,
            MAX_PER_SQUARE_METRE,
        )
    }

    fn terrain_colors(&self, heights: &[f32], spacing: Vec2) -> Vec<[f32; 3]> {
        let Some(Raster { size, values }) = &self.colors else {
            let row = self.heights.size[0] as usize;
            let color = |index: usize| {
                let beside = if index.is_multiple_of(row) { index + 1 } else { index - 1 };
                let rises =
                    [beside, index.checked_sub(row).unwrap_or(index + row)].map(|at| heights[at] - heights[index]);
                TURF.lerp(ROCK, (((Vec2::from(rises) / spacing).length() - 0.7) * 2.0).clamp(0.0, 1.0)).into()
            };
            return (0..heights.len()).map(color).collect();
        };
        let linear: [f32; 256] = std::array::from_fn(|value| match value as f32 / 255.0 {
            dark @ ..0.04045 => dark / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        });
        let [red, green, blue] = [0, 1, 2].map(|channel| {
            let linear = &linear;
            resample(*size, self.heights.size, move |index| linear[usize::from(values[index][channel])])
        });
        red.zip(green).zip(blue).map(|((red, green), blue)| [red, green, blue]).collect()
    }
}
