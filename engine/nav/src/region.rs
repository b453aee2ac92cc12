//! Reachability.

use std::collections::VecDeque;

use crate::{Cell, Grid};

/// The cells that are connected to one another, at one bit a cell. [`Grid::reachable`] makes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    width: u32,
    bits: Vec<u64>,
    len: usize,
}

impl Region {
    /// Four neighbours are enough: a diagonal step is only allowed where both ways around it are open.
    pub(crate) fn flood(grid: &Grid, from: Cell) -> Self {
        let words = (grid.width() as usize * grid.height() as usize).div_ceil(64);
        let mut region = Self { width: grid.width(), bits: vec![0; words], len: 0 };
        let mut edge = VecDeque::from([from]);
        while let Some(cell) = edge.pop_front() {
            if grid.is_open(cell) && !region.contains(cell) {
                let index = region.index(cell);
                region.bits[index / 64] |= 1 << (index % 64);
                region.len += 1;
                edge.extend([(1, 0), (-1, 0), (0, 1), (0, -1)].map(|step| cell.offset(step)));
            }
        }
        region
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no cells.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the cell is one of them.
    pub fn contains(&self, cell: Cell) -> bool {
        let index = self.index(cell);
        cell.x < self.width && self.bits.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// The cells, row by row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let all = (0..self.bits.len() as u32 * 64).map(|index| Cell::new(index % self.width, index / self.width));
        all.filter(|cell| self.contains(*cell))
    }

    fn index(&self, cell: Cell) -> usize {
        (cell.y as usize).saturating_mul(self.width as usize).saturating_add(cell.x as usize)
    }
}
