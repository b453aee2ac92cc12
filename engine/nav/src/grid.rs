//! Where an agent may stand.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt;

use glam::{Vec2, vec2};

use crate::tiles::Tiles;
use crate::{Region, Shape};

const MAX_SIDE: u32 = 16_384;
/// A cell's high bit says that the ground itself is blocked. The other bits count the obstacles on it.
const GROUND: u16 = 1 << 15;
const COUNT: u16 = GROUND - 1;

/// A square of a [`Grid`]. `x` runs along the world's x, and `y` along the world's z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell {
    /// The column.
    pub x: u32,
    /// The row.
    pub y: u32,
}

impl Cell {
    /// The cell in column `x` and row `y`.
    pub const fn new(x: u32, y: u32) -> Self {
        Self { x, y }
    }

    /// Wraps below zero, to a cell that is outside every grid.
    #[inline]
    pub(crate) fn offset(self, (dx, dy): (i32, i32)) -> Self {
        Self::new(self.x.wrapping_add_signed(dx), self.y.wrapping_add_signed(dy))
    }
}

/// Why a grid cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// Its width or height is out of range.
    #[error("a navigation grid has 1 to {MAX_SIDE} cells along each side, not {width} by {height}")]
    #[non_exhaustive]
    Size {
        /// The columns that were asked for.
        width: u32,
        /// The rows.
        height: u32,
    },
    /// Its origin or cell size is unusable.
    #[error("a navigation grid needs a finite origin and a cell size above 0")]
    Placement,
}

/// A rectangle of cells on the ground, each open or blocked.
///
/// A clone is a snapshot, and costs one reference count: the copies share each 32 by 32 tile until one changes it.
/// Tiles that were never blocked take no memory, and the others two bytes a cell.
#[derive(Clone)]
pub struct Grid {
    origin: Vec2,
    cell_size: f32,
    cells: Tiles<u16>,
    revision: u64,
}

impl Grid {
    /// Open ground whose lowest corner is at `origin`.
    ///
    /// # Errors
    /// Unless each side has 1 to 16,384 cells, the origin is finite, and so is the cell size, which is above 0.
    pub fn new(origin: Vec2, cell_size: f32, width: u32, height: u32) -> Result<Self, GridError> {
        if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(GridError::Size { width, height });
        }
        if !(origin.is_finite() && cell_size.is_finite() && cell_size > 0.0) {
            return Err(GridError::Placement);
        }
        Ok(Self { origin, cell_size, cells: Tiles::new(width, height), revision: 0 })
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.cells.width()
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.cells.height()
    }

    /// The lowest corner, as the world's (x, z).
    pub fn origin(&self) -> Vec2 {
        self.origin
    }

    /// The side of a cell in metres.
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// Grows with every change. When it has, ask whether a path [is still open](crate::Path::is_open).
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The cell under a point, if the point is on the grid.
    pub fn cell_at(&self, point: Vec2) -> Option<Cell> {
        let at = (point - self.origin) / self.cell_size;
        let cell = Cell::new(at.x as u32, at.y as u32);
        (at.x >= 0.0 && at.y >= 0.0 && cell.x < self.width() && cell.y < self.height()).then_some(cell)
    }

    /// The middle of a cell.
    pub fn center(&self, cell: Cell) -> Vec2 {
        self.origin + (vec2(cell.x as f32, cell.y as f32) + 0.5) * self.cell_size
    }

    /// Whether an agent may stand here. Cells outside the grid are blocked.
    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.cells.get(cell) == Some(0)
    }

    /// Blocks or frees the ground itself, apart from any obstacles on it. It ignores cells outside the grid.
    pub fn set_blocked(&mut self, cell: Cell, blocked: bool) {
        if let Some(value) = self.cells.get_mut(cell) {
            *value = *value & COUNT | if blocked { GROUND } else { 0 };
            self.revision += 1;
        }
    }

    /// Blocks every cell that the shape may touch, so that no part of an open cell is inside it.
    /// Obstacles may overlap. A cell under 32,767 of them at once stays blocked for good.
    pub fn add_obstacle(&mut self, shape: &Shape) {
        self.cover(shape, |count| count + 1);
    }

    /// Undoes one [`add_obstacle`](Self::add_obstacle) of an equal shape.
    pub fn remove_obstacle(&mut self, shape: &Shape) {
        self.cover(shape, |count| count.saturating_sub(1));
    }

    /// The open cell whose middle is nearest to a point, if there is one within `radius` metres.
    pub fn nearest_open(&self, point: Vec2, radius: f32) -> Option<Cell> {
        let distance = |cell: Cell| self.center(cell).distance(point);
        let open = |cell: &Cell| self.is_open(*cell);
        self.cell_at(point).filter(open).or_else(|| {
            let near = self.cells_in(point - radius, point + radius).filter(open);
            near.filter(|cell| distance(*cell) <= radius).min_by(|a, b| distance(*a).total_cmp(&distance(*b)))
        })
    }

    /// Whether the straight line between the middles of two cells touches only open ones.
    pub fn is_line_open(&self, from: Cell, to: Cell) -> bool {
        let (across, down) = (i64::from(from.x.abs_diff(to.x)), i64::from(from.y.abs_diff(to.y)));
        let (dx, dy) = (to.x.cmp(&from.x) as i32, to.y.cmp(&from.y) as i32);
        // Above zero, the line leaves the cell through a side along x first. At zero it meets the corner.
        let (mut at, mut lead) = (from, across - down);
        while self.is_open(at) && at != to {
            let (x, y) = (lead >= 0, lead <= 0);
            if x && y && !(self.is_open(at.offset((dx, 0))) && self.is_open(at.offset((0, dy)))) {
                return false;
            }
            at = at.offset((dx * i32::from(x), dy * i32::from(y)));
            lead += 2 * (across * i64::from(y) - down * i64::from(x));
        }
        self.is_open(at)
    }

    /// Every cell that an agent can get to from `from`. It is empty if that cell is blocked.
    pub fn reachable(&self, from: Cell) -> Region {
        Region::flood(self, from)
    }

    /// One bit for each cell, row by row, that is set if it is open.
    pub(crate) fn open_bits(&self) -> Vec<u64> {
        let (mut words, mut at) = (vec![0; (self.width() as usize * self.height() as usize).div_ceil(64) + 1], 0);
        for part in (0..self.height()).flat_map(|y| self.cells.row(y)) {
            let bits: u128 = match part.iter().fold(0, |any, value| any | value) {
                0 => (1 << part.len()) - 1,
                _ => part.iter().rev().fold(0, |bits, value| bits << 1 | u128::from(*value == 0)),
            } << (at % 64);
            words[at / 64] |= bits as u64;
            words[at / 64 + 1] |= (bits >> 64) as u64;
            at += part.len();
        }
        words.pop();
        words
    }

    fn cover(&mut self, shape: &Shape, change: fn(u16) -> u16) {
        let shape = shape.grown(self.cell_size * FRAC_1_SQRT_2);
        let (low, high) = shape.bounds();
        for cell in self.cells_in(low, high) {
            if shape.distance(self.center(cell)) < 0.0
                && let Some(value) = self.cells.get_mut(cell)
                && *value & COUNT != COUNT
            {
                *value = *value & GROUND | change(*value & COUNT);
            }
        }
        self.revision += 1;
    }

    fn cells_in(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = Cell> + use<> {
        let low = ((low - self.origin) / self.cell_size).as_uvec2();
        let high = ((high - self.origin) / self.cell_size).ceil().as_uvec2();
        let (columns, rows) = (low.x..high.x.min(self.width()), low.y..high.y.min(self.height()));
        rows.flat_map(move |y| columns.clone().map(move |x| Cell::new(x, y)))
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grid({} by {} cells of {} m at {})", self.width(), self.height(), self.cell_size, self.origin)
    }
}
