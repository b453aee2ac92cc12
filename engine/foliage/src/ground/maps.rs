//! Heights and densities in integers. ground.wgsl reads them in the same steps.

use glam::{Vec2, Vec3};

/// Lengths are in millimetres, and a *place* is an (x, z) that counts from `origin`.
#[derive(Debug)]
pub struct GroundMaps {
    /// The x and z of the first sample.
    pub origin: [i32; 2],
    /// From the first sample to the last, along x and z. The samples divide it evenly, so no rounding adds up.
    pub extent: [u32; 2],
    /// The side of a tile.
    pub tile_size: u32,
    /// Samples along x and z.
    pub size: [u32; 2],
    /// One for each sample.
    pub heights: Vec<i32>,
    /// One for each sample, or none.
    pub colors: Vec<Vec3>,
    /// Densities along x and z. They span the same extent as the heights, and are at least as many.
    pub density_size: [u32; 2],
    /// A whole map for each kind, with the slope and the height already taken into account.
    pub densities: Vec<u8>,
    /// For each kind, how much of the ground's colour it takes.
    pub tints: Vec<f32>,
    /// For each kind, how much of the ground's slope it takes.
    pub leans: Vec<f32>,
}

impl GroundMaps {
    /// The distance between two samples.
    pub(super) fn spacing(&self, axis: usize) -> f64 {
        f64::from(self.extent[axis]) / f64::from(self.size[axis] - 1)
    }

    /// The samples of a map of `size` that have a say in the places from `first` to `last`.
    pub(super) fn samples_under(
        &self,
        size: [u32; 2],
        [first, last]: [[u32; 2]; 2],
    ) -> impl Iterator<Item = [u32; 2]> + Clone + use<> {
        let [xs, zs] = [0, 1].map(|axis| {
            let (cells, extent) = (u64::from(size[axis] - 1), u64::from(self.extent[axis]));
            let [first, last] = [first, last].map(|place| u64::from(place[axis]) * cells);
            (first / extent) as u32..=last.div_ceil(extent).min(cells) as u32
        });
        zs.flat_map(move |z| xs.clone().map(move |x| [x, z]))
    }

    /// How many tiles at full density one kind's densities amount to.
    pub(super) fn tiles_covered(&self, densities: &[u8]) -> f64 {
        let [width, depth] = self.density_size;
        // In quarters of a cell. A sample on the edge stands for half as much ground.
        let sides = |at: u32, count: u32| if at == 0 || at == count - 1 { 1 } else { 2 };
        let quarters = (0..depth).flat_map(|z| (0..width).map(move |x| sides(x, width) * sides(z, depth)));
        let covered: u64 = quarters.zip(densities).map(|(quarters, &density)| quarters * u64::from(density)).sum();
        let cell = |axis: usize| f64::from(self.extent[axis]) / f64::from(self.density_size[axis] - 1);
        cell(0) * cell(1) / f64::from(self.tile_size).powi(2) * covered as f64 / (4.0 * 255.0)
    }

    pub(super) fn holds(&self, place: [u32; 2]) -> bool {
        let [width, depth] = self.extent;
        place[0] < width && place[1] < depth
    }

    /// The place on the map that is nearest to a point of the world.
    pub(super) fn nearest(&self, at: Vec2) -> [u32; 2] {
        let along = |axis: usize| (f64::from(at[axis]) * 1000.0).round() - f64::from(self.origin[axis]);
        [0, 1].map(|axis| (along(axis) as u32).min(self.extent[axis] - 1))
    }

    /// The index of the first sample of the cell that holds a place, and how far into that cell the place is, in parts
    /// of which a cell has as many as the [`extent`](Self::extent) has millimetres.
    fn cell(&self, size: [u32; 2], place: [u32; 2]) -> (usize, [u64; 2]) {
        let [x, z] = [0, 1].map(|axis| u64::from(place[axis]) * u64::from(size[axis] - 1));
        let [width, depth] = self.extent.map(u64::from);
        ((z / depth * u64::from(size[0]) + x / width) as usize, [x % width, z % depth])
    }

    /// The samples of the triangle that holds a place, in order along its two short sides, and how far along x and z
    /// the place is in its cell, in 2³²nds. The first side is along x if x is the farther.
    fn triangle(&self, place: [u32; 2]) -> ([usize; 3], [i64; 2]) {
        let ((first, within), row) = (self.cell(self.size, place), self.size[0] as usize);
        let [x, z] = [0, 1].map(|axis| ((within[axis] << 32) / u64::from(self.extent[axis])) as i64);
        ([0, if x >= z { 1 } else { row }, row + 1].map(|at| first + at), [x, z])
    }

    /// The map must hold the place.
    pub(super) fn height(&self, place: [u32; 2]) -> i32 {
        let (samples, [x, z]) = self.triangle(place);
        let [low, corner, high] = samples.map(|at| i64::from(self.heights[at]));
        let rise = (corner - low) * x.max(z) + (high - corner) * x.min(z);
        (low + ((rise + (1 << 31)) >> 32)) as i32
    }

    /// The rise per metre along x and z. The map must hold the place.
    pub(super) fn gradient(&self, place: [u32; 2]) -> Vec2 {
        let (samples, [x, z]) = self.triangle(place);
        let [low, corner, high] = samples.map(|at| self.heights[at]);
        let rises = if x >= z { [corner - low, high - corner] } else { [high - corner, corner - low] };
        [0, 1].map(|axis| (f64::from(rises[axis]) / self.spacing(axis)) as f32).into()
    }

    /// `None` if it has no colours. The map must hold the place.
    pub(super) fn color(&self, place: [u32; 2]) -> Option<Vec3> {
        let (samples, [x, z]) = self.triangle(place);
        let ([low, corner, high], whole) = (samples.map(|at| self.colors.get(at).copied()), (1_u64 << 32) as f32);
        Some(low? + ((corner? - low?) * x.max(z) as f32 + (high? - corner?) * x.min(z) as f32) / whole)
    }

    /// From 0 to `255 << 16`, at which every plant grows. The map must hold the place.
    pub(super) fn density(&self, kind: u8, place: [u32; 2]) -> u32 {
        let ((first, within), row) = (self.cell(self.density_size, place), self.density_size[0] as usize);
        let first = first + usize::from(kind) * row * self.density_size[1] as usize;
        let [x, z] = [0, 1].map(|axis| (within[axis] * 256 / u64::from(self.extent[axis])) as u32);
        let across = |at: usize| u32::from(self.densities[at]) * (256 - x) + u32::from(self.densities[at + 1]) * x;
        across(first) * (256 - z) + across(first + row) * z
    }

    /// The steepest rise per metre from a sample to its neighbours.
    pub(super) fn slope(&self, [x, z]: [u32; 2]) -> f32 {
        let height =
            |x: u32, z: u32| self.heights[(z.min(self.size[1] - 1) * self.size[0] + x.min(self.size[0] - 1)) as usize];
        let step = |a: i32, b: i32| a.abs_diff(height(x, z)).max(b.abs_diff(height(x, z))) as f32;
        let along_x = step(height(x.saturating_sub(1), z), height(x + 1, z));
        let along_z =
            step(height(x, z.saturating_sub(1)), height(x, z + 1)) * (self.spacing(0) / self.spacing(1)) as f32;
        (along_x * along_x + along_z * along_z).sqrt() / self.spacing(0) as f32
    }
}
