//! Pictures that are laid over a ground.

/// A picture that spans a whole ground, whatever its resolution: its outermost values lie on the ground's edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raster<T> {
    /// Values along x and z.
    pub size: [u32; 2],
    /// At index `z * size[0] + x`.
    pub values: Vec<T>,
}

impl<T> Raster<T> {
    pub(super) fn is_whole(&self) -> bool {
        !self.values.is_empty() && self.values.len() as u64 == u64::from(self.size[0]) * u64::from(self.size[1])
    }
}

/// The values of a grid of size `from`, interpolated at each point of one of size `to` that has the same corners.
/// Where the points coincide the value is exact.
pub(super) fn resample(from: [u32; 2], to: [u32; 2], value: impl Fn(usize) -> f32 + Copy) -> impl Iterator<Item = f32> {
    let between = move |axis: usize, at: u32| {
        let (steps, cells) = (at * (from[axis] - 1), to[axis] - 1);
        ([steps / cells, steps.div_ceil(cells)].map(|index| index as usize), (steps % cells) as f32 / cells as f32)
    };
    (0..to[1]).flat_map(move |z| {
        let (rows, down) = between(1, z);
        (0..to[0]).map(move |x| {
            let (columns, across) = between(0, x);
            let mix = |[a, b]: [f32; 2], share: f32| a + (b - a) * share;
            mix(rows.map(|row| mix(columns.map(|column| value(row * from[0] as usize + column)), across)), down)
        })
    })
}
