//! One kind's roots, filed by place, so that finding those near a point takes no longer in a larger preset.

use std::ops::Range;

const PLANTS_PER_CELL: usize = 4;

/// Square cells across the two axes along which the roots spread most. Lengths are in millimetres.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    axes: [usize; 2],
    low: [i32; 2],
    cell: u32,
    cells: [usize; 2],
    /// Where each cell's plants start in `plants`, row by row, and then their number.
    starts: Vec<u32>,
    plants: Vec<u32>,
}

impl Grid {
    /// Files the `plants` among `roots`.
    pub(super) fn new(roots: &[[i32; 3]], plants: Range<usize>) -> Self {
        let own = &roots[plants.clone()];
        let along = |axis: usize| own.iter().map(move |root| root[axis]);
        let low = [0, 1, 2].map(|axis| along(axis).min().unwrap_or(0));
        let span = [0, 1, 2].map(|axis| along(axis).max().unwrap_or(0).abs_diff(low[axis]) + 1);
        let axes = match [1, 0, 2].into_iter().min_by_key(|&axis| span[axis]) {
            Some(0) => [1, 2],
            Some(2) => [0, 1],
            _ => [0, 2],
        };
        let ([width, depth], wanted) = (axes.map(|axis| u64::from(span[axis])), own.len() / PLANTS_PER_CELL + 1);
        // The second bound is for roots that lie in a line.
        let cell = (width * depth / wanted as u64).isqrt().max(width.max(depth) / wanted as u64) as u32 + 1;
        let cells = axes.map(|axis| span[axis].div_ceil(cell) as usize);
        let mut grid =
            Self { axes, low: axes.map(|axis| low[axis]), cell, cells, starts: Vec::new(), plants: Vec::new() };

        let mut starts = vec![0; cells[0] * cells[1] + 1];
        own.iter().for_each(|&root| starts[grid.index(root)] += 1);
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        grid.plants = vec![0; own.len()];
        for plant in plants.rev() {
            let start = &mut starts[grid.index(roots[plant])];
            *start -= 1;
            grid.plants[*start as usize] = plant as u32;
        }
        Self { starts, ..grid }
    }

    /// The plants whose roots lie in a box, and some that lie beside it.
    pub fn around(&self, low: [i32; 3], high: [i32; 3]) -> impl Iterator<Item = u32> {
        let ([left, top], [right, bottom]) = (self.nearest_cell(low), self.nearest_cell(high));
        (top..=bottom).flat_map(move |row| {
            let [first, end] = [left, right.max(left) + 1].map(|column| self.starts[row * self.cells[0] + column]);
            self.plants[first as usize..end as usize].iter().copied()
        })
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.starts) + size_of_val(&*self.plants)
    }

    fn nearest_cell(&self, point: [i32; 3]) -> [usize; 2] {
        [0, 1].map(|side| {
            let offset = point[self.axes[side]].saturating_sub(self.low[side]).max(0) as u32;
            ((offset / self.cell) as usize).min(self.cells[side] - 1)
        })
    }

    fn index(&self, root: [i32; 3]) -> usize {
        let [column, row] = self.nearest_cell(root);
        row * self.cells[0] + column
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plants_visited_near_a_point_do_not_grow_with_the_preset() {
        for side in [16, 64, 256] {
            let mut random = fastrand::Rng::with_seed(1);
            let roots: Vec<_> = (0..side * side * 10).map(|_| [0, 1, 2].map(|_| random.i32(0..side * 1000))).collect();
            let roots: Vec<_> = roots.into_iter().map(|[x, y, z]| [x, y / 100, z]).collect();
            let visited = Grid::new(&roots, 0..roots.len()).around([7000, 0, 7000], [9000, 0, 9000]).count();
            assert!((40..130).contains(&visited), "{visited} of {} for about 40 in the box", roots.len());
        }
    }
}
