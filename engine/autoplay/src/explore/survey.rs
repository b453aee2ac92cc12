//! The link between a map's tiles and the cells of its navigation grid.

use hemiola_nav::{Cell, Grid};

use crate::coverage::Layout;

/// Tiles grow until a map has at most this many along each side.
const MOST_TILES: u32 = 512;

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub layout: Layout,
    /// A tile's side in cells.
    side: u32,
}

impl Tiling {
    pub(super) fn new(grid: &Grid, metres: f32) -> Self {
        let least = grid.width().max(grid.height()).div_ceil(MOST_TILES);
        let side = ((metres / grid.cell_size()).round() as u32).clamp(least, grid.width().max(grid.height()));
        let (columns, rows) = (grid.width().div_ceil(side), grid.height().div_ceil(side));
        let layout = Layout { origin: grid.origin().into(), tile: side as f32 * grid.cell_size(), columns, rows };
        Self { layout, side }
    }

    pub(super) fn side(&self) -> u32 {
        self.side
    }

    pub(super) fn tile_of(&self, cell: Cell) -> usize {
        (cell.y / self.side * self.layout.columns + cell.x / self.side) as usize
    }

    pub(super) fn cells(&self, tile: usize) -> impl Iterator<Item = Cell> + use<> {
        self.cells_within(tile, 0)
    }

    pub(super) fn has_ground(&self, grid: &Grid, tile: usize) -> bool {
        self.cells(tile).any(|cell| grid.is_open(cell))
    }

    /// Those at least `margin` cells from the tile's edges.
    fn cells_within(&self, tile: usize, margin: u32) -> impl Iterator<Item = Cell> + use<> {
        let (columns, side) = (self.layout.columns, self.side);
        let (left, top) = (tile as u32 % columns * side, tile as u32 / columns * side);
        (margin..side - margin).flat_map(move |y| (margin..side - margin).map(move |x| Cell::new(left + x, top + y)))
    }

    /// For each tile, the cell nearest its middle that can be reached from one of `starts`.
    pub(super) fn anchors(&self, grid: &Grid, starts: impl IntoIterator<Item = Cell>) -> Vec<Option<Cell>> {
        let mut regions = Vec::<hemiola_nav::Region>::new();
        for start in starts {
            if !regions.iter().any(|region| region.contains(start)) {
                regions.push(grid.reachable(start));
            }
        }
        let anchor = |tile| {
            let off_centre = |cell: &Cell| grid.center(*cell).distance_squared(self.layout.center(tile));
            let is_reached = |cell: &Cell| regions.iter().any(|region| region.contains(*cell));
            // The middle nearly always serves, which spares a large map a look at every cell.
            [(self.side - 1) / 2, 0].into_iter().find_map(|margin| {
                self.cells_within(tile, margin)
                    .filter(is_reached)
                    .min_by(|a, b| off_centre(a).total_cmp(&off_centre(b)))
            })
        };
        (0..self.layout.len()).map(anchor).collect()
    }
}
