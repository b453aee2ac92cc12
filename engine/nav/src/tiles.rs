//! A value for each cell, in tiles that copies share until one of them writes.

use std::sync::Arc;

use crate::Cell;

pub(crate) const SIDE: u32 = 32;
pub(crate) const AREA: usize = (SIDE * SIDE) as usize;

/// The tile that holds a cell, in a grid `across` tiles wide, and the cell's place in it.
#[inline]
pub(crate) fn locate(cell: Cell, across: u32) -> (usize, usize) {
    ((cell.y / SIDE * across + cell.x / SIDE) as usize, (cell.y % SIDE * SIDE + cell.x % SIDE) as usize)
}

#[derive(Clone)]
pub(crate) struct Tiles<T> {
    width: u32,
    height: u32,
    tiles: Arc<[Arc<[T; AREA]>]>,
}

impl<T: Copy + Default> Tiles<T> {
    pub(crate) fn new(width: u32, height: u32) -> Self {
        let blank = Arc::new([T::default(); AREA]);
        let count = width.div_ceil(SIDE) * height.div_ceil(SIDE);
        Self { width, height, tiles: (0..count).map(|_| Arc::clone(&blank)).collect() }
    }

    pub(crate) fn width(&self) -> u32 {
        self.width
    }

    pub(crate) fn height(&self) -> u32 {
        self.height
    }

    #[inline]
    fn find(&self, cell: Cell) -> Option<(usize, usize)> {
        (cell.x < self.width && cell.y < self.height).then(|| locate(cell, self.width.div_ceil(SIDE)))
    }

    #[inline]
    pub(crate) fn get(&self, cell: Cell) -> Option<T> {
        self.find(cell).map(|(tile, place)| self.tiles[tile][place])
    }

    /// A row's values, as the part of it in each tile.
    pub(crate) fn row(&self, y: u32) -> impl Iterator<Item = &[T]> {
        (0..self.width).step_by(SIDE as usize).filter_map(move |x| {
            let (tile, place) = self.find(Cell::new(x, y))?;
            Some(&self.tiles[tile][place..][..SIDE.min(self.width - x) as usize])
        })
    }

    pub(crate) fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        let (tile, place) = self.find(cell)?;
        Some(&mut Arc::make_mut(&mut Arc::make_mut(&mut self.tiles)[tile])[place])
    }
}
