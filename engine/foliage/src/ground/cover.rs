//! Where a kind grows, and its density map from that.

use std::sync::Arc;

use super::raster::resample;
use super::{GroundMaps, Raster};

/// Plants begin to thin this far through their range of slopes.
const THINNING_SLOPE: f32 = 0.7;

/// Where one kind of plant grows on a [`Ground`](super::Ground), and how it looks there. Its `density`, `map` and
/// `share` multiply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cover {
    /// For each sample of the height map, the share of the kind's plants that grow there. Empty, the default, is all.
    pub density: Vec<f32>,
    /// The same as a picture of any resolution, in which 255 is all.
    pub map: Option<Arc<Raster<u8>>>,
    /// The same for the whole ground. The default is 1.
    pub share: f32,
    /// The rise per metre below which none grows. The default is 0.
    pub min_slope: f32,
    /// The rise per metre at which none grows; they thin over the last 30% of their range. The default is 1, or 45°.
    pub max_slope: f32,
    /// The lowest and the highest ground on which it grows. The default is any.
    pub heights: [f32; 2],
    /// From 0, the default, at which its plants are upright, to 1, at which they stand square to the ground.
    pub lean: f32,
    /// How much of the ground's [colour](super::GroundBuilder::colors) its plants take, from 0, the default, to 1.
    pub tint: f32,
    /// How many metres its roots stay from the shapes of [`keep_out`](super::Ground::keep_out). The default is 0.
    pub clearance: f32,
}

impl Default for Cover {
    fn default() -> Self {
        Self {
            density: Vec::new(),
            map: None,
            share: 1.0,
            min_slope: 0.0,
            max_slope: 1.0,
            heights: [f32::NEG_INFINITY, f32::INFINITY],
            lean: 0.0,
            tint: 0.0,
            clearance: 0.0,
        }
    }
}

impl Cover {
    /// What is wrong with it, on a height map of so many samples.
    pub(super) fn problem(&self, samples: usize) -> Option<String> {
        let Self { density, map, share, min_slope, max_slope, heights: [low, high], lean, tint, clearance } = self;
        Some(if ![0, samples].contains(&density.len()) {
            format!("has {} densities for {samples} heights", density.len())
        } else if map.as_ref().is_some_and(|map| !map.is_whole()) {
            "has a map without one value for each of its samples".into()
        } else if density.iter().chain([share, min_slope, max_slope, low, high, lean, tint]).any(|value| value.is_nan())
        {
            "has NaN in its cover".into()
        } else if *min_slope < 0.0 || max_slope <= min_slope {
            format!("has slopes from {min_slope} to {max_slope}; they must rise from 0 or more")
        } else if high < low {
            format!("has heights from {low} to {high}; give the lowest first")
        } else if !(0.0..=1000.0).contains(clearance) {
            format!("has a clearance of {clearance} m; it must be from 0 to 1000")
        } else {
            return None;
        })
    }

    /// Its density at each point of the density grid. `slopes` has one for each sample of the height map.
    pub(super) fn densities(&self, maps: &GroundMaps, slopes: &[f32]) -> Vec<u8> {
        let suits = |(index, slope): (usize, &f32)| {
            let through = (slope - self.min_slope) / (self.max_slope - self.min_slope);
            let level = ((1.0 - through) / (1.0 - THINNING_SLOPE)).clamp(0.0, 1.0);
            let share = self.density.get(index).map_or(1.0, |share| share.clamp(0.0, 1.0));
            if *slope >= self.min_slope && self.suits_heights_around(maps, index) { share * level } else { 0.0 }
        };
        let suited: Vec<f32> = slopes.iter().enumerate().map(suits).collect();
        let (size, painted) = self.map.as_ref().map_or(([1, 1], &[255][..]), |map| (map.size, &map.values));
        let painted = resample(size, maps.density_size, |index| f32::from(painted[index]));
        let both = resample(maps.size, maps.density_size, |index| suited[index]).zip(painted);
        both.map(|(suited, painted)| (suited * painted * self.share.clamp(0.0, 1.0)).round() as u8).collect()
    }

    /// A sample's density reaches to its neighbours, so they too must be within the heights.
    fn suits_heights_around(&self, maps: &GroundMaps, index: usize) -> bool {
        let [width, depth] = maps.size.map(|side| side as usize);
        let around = |at: usize, count: usize| at.saturating_sub(1)..count.min(at + 2);
        let suits = |&height: &i32| (self.heights[0]..=self.heights[1]).contains(&(height as f32 / 1000.0));
        self.heights == Self::default().heights
            || around(index / width, depth)
                .all(|z| maps.heights[z * width..][around(index % width, width)].iter().all(suits))
    }
}
