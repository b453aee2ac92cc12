//! From a height map, presets and densities to a ground.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec2, Vec3, Vec3Swizzles};

use super::{Cover, Ground, GroundMaps, MAX_SAMPLES};
use crate::digest::Digest;
use crate::volume::{MAX_COORDINATE, millimetres};
use crate::{ContentError, HostId, Preset};

const MAX_TILES: usize = 1 << 20;
/// Each takes a byte, and as much again on the GPU.
const MAX_DENSITIES: usize = 1 << 30;

/// Collects the parts of a [`Ground`]. [`build`](Self::build) reports whatever is wrong with them.
#[derive(Clone, Debug)]
pub struct GroundBuilder {
    origin: Vec2,
    spacing: Vec2,
    size: [u32; 2],
    heights: Vec<f32>,
    colors: Vec<Vec3>,
    tile_size: f32,
    presets: Vec<Arc<Preset>>,
    covers: Vec<(String, Cover)>,
    seed: u32,
    first_tile: u32,
}

fn invalid(problem: impl Into<String>) -> ContentError {
    ContentError::invalid("the ground", problem)
}

impl GroundBuilder {
    pub(super) fn new(origin: Vec2, spacing: f32, size: [u32; 2], heights: &[f32]) -> Self {
        let (colors, presets, covers) = Default::default();
        Self {
            origin,
            spacing: Vec2::splat(spacing),
            size,
            heights: heights.to_vec(),
            colors,
            tile_size: 0.0,
            presets,
            covers,
            seed: 0,
            first_tile: 0,
        }
    }

    /// Sets the metres between samples along x and z, for a height map on which the two differ.
    pub fn spacing(&mut self, spacing: Vec2) -> &mut Self {
        self.spacing = spacing;
        self
    }

    /// Sets the tiles' side in metres, and the presets that they choose from. All have the same kinds and no host.
    /// Their roots lie from 0 to `size` in x and z, and y counts from the ground.
    pub fn tiles(&mut self, size: f32, presets: impl IntoIterator<Item = Arc<Preset>>) -> &mut Self {
        (self.tile_size, self.presets) = (size, presets.into_iter().collect());
        self
    }

    /// Says where a kind grows. A kind with no cover has the default one.
    pub fn cover(&mut self, kind: impl Into<String>, cover: Cover) -> &mut Self {
        self.covers.push((kind.into(), cover));
        self
    }

    /// The terrain's linear colour at each sample, for plants that take a [tint](Cover::tint).
    pub fn colors(&mut self, colors: &[[f32; 3]]) -> &mut Self {
        self.colors = colors.iter().map(|&color| color.into()).collect();
        self
    }

    /// Another seed lays the same presets out differently.
    pub fn seed(&mut self, seed: u32) -> &mut Self {
        self.seed = seed;
        self
    }

    /// Says where its tiles begin in a slice that holds other gardens before them, such as the creatures'. The
    /// ground's methods then take that whole slice, and its ids count from the slice's start. The default is 0.
    pub fn first_tile(&mut self, id: HostId) -> &mut Self {
        self.first_tile = id.0;
        self
    }

    /// Checks everything, and rounds the corners, the heights and the tiles' side to the millimetre.
    pub fn build(self) -> Result<Arc<Ground>, ContentError> {
        self.check_maps()?;
        self.check_presets()?;
        let painted = self.covers.iter().filter_map(|(_, cover)| cover.map.as_ref());
        let density_size: [u32; 2] = painted.fold(UVec2::from(self.size), |size, map| size.max(map.size.into())).into();
        let (kinds, [columns, rows]) = (self.presets[0].kinds().len(), density_size.map(|side| side as usize));
        ContentError::check_count("densities along a side", columns.max(rows), MAX_SAMPLES)?;
        let densities = kinds.saturating_mul(columns * rows);
        ContentError::check_count(
            "densities (the kinds times the samples of the finest map)",
            densities,
            MAX_DENSITIES,
        )?;
        let [x, _, z] = millimetres(self.origin.extend(0.0).xzy());
        let far = (self.far_corner() * 1000.0).round().as_ivec2();
        let mut maps = GroundMaps {
            origin: [x, z],
            extent: [far.x.abs_diff(x), far.y.abs_diff(z)],
            tile_size: millimetres(Vec3::splat(self.tile_size))[0] as u32,
            size: self.size,
            heights: self.heights.iter().map(|&height| millimetres(Vec3::splat(height))[0]).collect(),
            colors: self.colors,
            density_size,
            densities: Vec::new(),
            tints: Vec::new(),
            leans: Vec::new(),
        };
        let tiles = maps.extent.map(|length| length.div_ceil(maps.tile_size));
        ContentError::check_count("tiles along a side", tiles[0].max(tiles[1]) as usize, 0xffff)?;
        ContentError::check_count("tiles", tiles[0] as usize * tiles[1] as usize, MAX_TILES)?;

        ContentError::check_count("gardens before the first tile", self.first_tile as usize, 1 << 30)?;

        let [width, depth] = self.size;
        let samples = || (0..depth).flat_map(|z| (0..width).map(move |x| [x, z]));
        let slopes: Vec<f32> = samples().map(|at| maps.slope(at)).collect();
        let (usual, mut plants, mut clearances) = (Cover::default(), Vec::new(), Vec::new());
        for kind in 0..kinds {
            let names_it = |name: &str| self.presets[0].kind_named(name).is_some_and(|id| usize::from(id.0) == kind);
            let cover = self.covers.iter().rfind(|(name, _)| names_it(name)).map_or(&usual, |(_, cover)| cover);
            let densities = cover.densities(&maps, &slopes);
            let counts = self.presets.iter().map(|preset| f64::from(preset.kinds()[kind].count));
            plants.push((counts.sum::<f64>() / self.presets.len() as f64 * maps.tiles_covered(&densities)).round() as u64);
            maps.densities.extend(densities);
            maps.tints.push(if maps.colors.is_empty() { 0.0 } else { cover.tint.clamp(0.0, 1.0) });
            maps.leans.push(cover.lean.clamp(0.0, 1.0));
            clearances.push(cover.clearance);
        }

        let mut digest = Digest::default();
        let words = [x as u32, z as u32, maps.extent[0], maps.extent[1], maps.tile_size, width, self.seed];
        words.into_iter().chain(maps.heights.iter().map(|&height| height as u32)).for_each(|w| digest.word(w.into()));
        digest.bytes(&maps.densities);
        self.presets.iter().for_each(|preset| digest.word(preset.fingerprint()));
        let reaches = self.presets.iter().flat_map(|preset| preset.plants().iter().map(|plant| preset.reach(plant)));
        let reach = reaches.fold(0.0, f32::max);
        let (presets, seed, first_tile) = (self.presets, self.seed, self.first_tile);
        Ok(Arc::new(Ground {
            maps,
            presets,
            tiles,
            first_tile,
            seed,
            reach,
            plants,
            clearances,
            fingerprint: digest.0,
        }))
    }

    fn far_corner(&self) -> DVec2 {
        self.origin.as_dvec2() + (UVec2::from(self.size) - 1).as_dvec2() * self.spacing.as_dvec2()
    }

    fn check_maps(&self) -> Result<(), ContentError> {
        let [width, depth] = self.size.map(|side| side as usize);
        ContentError::check_count("heights along a side", width.max(depth), MAX_SAMPLES)?;
        let samples = self.heights.len();
        if width.min(depth) < 2 || samples != width * depth {
            return Err(invalid(format!(
                "it has {samples} heights for {width} by {depth} samples, of at least 2 by 2"
            )));
        }
        for (what, metres) in [("spacing", self.spacing.x), ("spacing", self.spacing.y), ("tile size", self.tile_size)]
        {
            if !(0.01..=1000.0).contains(&metres) {
                return Err(invalid(format!("its {what} is {metres} m; it must be from 0.01 to 1000")));
            }
        }
        let far = self.far_corner().as_vec2();
        let corners = [self.origin.x, self.origin.y, far.x, far.y];
        if !corners.iter().chain(&self.heights).all(|value| value.abs() <= MAX_COORDINATE) {
            return Err(invalid("its corners and heights must be numbers within 100 km of the origin"));
        }
        if ![0, samples].contains(&self.colors.len()) {
            return Err(invalid(format!("it has {} colours for {samples} heights", self.colors.len())));
        }
        let problem =
            self.covers.iter().find_map(|(kind, cover)| Some(format!("\"{kind}\" {}", cover.problem(samples)?)));
        problem.map_or(Ok(()), |problem| Err(invalid(problem)))
    }

    fn check_presets(&self) -> Result<(), ContentError> {
        let first = self.presets.first().ok_or_else(|| invalid("it has no presets; give it some with `tiles`"))?;
        if let Some((kind, _)) = self.covers.iter().find(|(kind, _)| first.kind_named(kind).is_none()) {
            return Err(invalid(format!("it has a cover for \"{kind}\", and its presets have no such kind")));
        }
        for preset in &self.presets {
            let invalid = |problem: String| ContentError::invalid(format!("preset \"{}\"", preset.name()), problem);
            if preset.host().is_some() {
                return Err(invalid("it has a host, so it cannot be a tile of ground".into()));
            }
            if !preset.kinds().iter().map(|kind| &kind.name).eq(first.kinds().iter().map(|kind| &kind.name)) {
                return Err(invalid(format!("it needs the kinds of \"{}\", in the same order", first.name())));
            }
            let mut roots = preset.plants().iter().map(|plant| plant.transform.translation.xz());
            if let Some(root) = roots.find(|root| root.min_element() < 0.0 || root.max_element() > self.tile_size) {
                return Err(invalid(format!("it has a plant at {root}; a tile spans 0 to {} m", self.tile_size)));
            }
        }
        Ok(())
    }
}
