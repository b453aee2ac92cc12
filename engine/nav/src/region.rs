//! Reachability.

use std::ops::Range;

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
    /// It takes a whole run of a row at a time, 64 cells a step.
    pub(crate) fn flood(grid: &Grid, from: Cell) -> Self {
        let (mut unreached, width) = (grid.open_bits(), grid.width() as usize);
        let mut region = Self { width: grid.width(), bits: vec![0; unreached.len()], len: 0 };
        // Stretches of a row that lie beside a reached run.
        let mut edge = Vec::from_iter(grid.is_open(from).then(|| region.index(from)..region.index(from) + 1));
        while let Some(stretch) = edge.pop() {
            let Some(seed) = first(stretch.clone(), |word| unreached[word]) else { continue };
            let row = seed - seed % width..seed - seed % width + width;
            let start = last(row.start..seed, |word| !unreached[word]).map_or(row.start, |closed| closed + 1);
            let end = first(seed..row.end, |word| !unreached[word]).unwrap_or(row.end);
            for (word, mask) in words(start..end) {
                unreached[word] &= !mask;
                region.bits[word] |= mask;
            }
            region.len += end - start;
            edge.extend((end < stretch.end).then_some(end..stretch.end));
            edge.extend((row.start > 0).then(|| start - width..end - width));
            edge.extend((row.end < width * grid.height() as usize).then_some(start + width..end + width));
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

/// The words that hold a range of bits, each with the mask of those in it.
fn words(bits: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    (bits.start / 64..bits.end.div_ceil(64)).map(move |word| {
        let (below, above) = (bits.start.saturating_sub(word * 64), (word * 64 + 64).saturating_sub(bits.end));
        (word, u64::MAX << below & u64::MAX >> above)
    })
}

/// The lowest bit in a range that is set.
fn first(bits: Range<usize>, word_at: impl Fn(usize) -> u64) -> Option<usize> {
    let (word, set) = words(bits).map(|(word, mask)| (word, word_at(word) & mask)).find(|(_, set)| *set != 0)?;
    Some(word * 64 + set.trailing_zeros() as usize)
}

/// The highest.
fn last(bits: Range<usize>, word_at: impl Fn(usize) -> u64) -> Option<usize> {
    let (word, set) = words(bits).map(|(word, mask)| (word, word_at(word) & mask)).rfind(|(_, set)| *set != 0)?;
    Some(word * 64 + set.ilog2() as usize)
}
