//! A* over a grid. Costs are integers, so that ties are exact and every machine finds the same path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::SQRT_2;
use std::fmt;
use std::sync::Arc;

use hemiola_jobs::{Background, Jobs};

use crate::tiles::{AREA, SIDE, Tiles, locate};
use crate::{Cell, Grid};

/// Fine enough that rounding never prefers the longer of two paths with under 3,000 diagonal steps between them.
const STRAIGHT: u64 = 1 << 24;
const DIAGONAL: u64 = 23_726_566;
const MAX_EXTRA: f32 = 1000.0;
/// The diagonal at index `4 + i` lies between the straight steps `i` and `i + 1`.
const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// An extra cost for each cell: a step into a cell costs its length times one plus the extra.
/// Like a [`Grid`], it is cheap to clone.
#[derive(Clone)]
pub struct Costs(Tiles<f32>);

impl Costs {
    /// No extra cost anywhere on this grid.
    pub fn new(grid: &Grid) -> Self {
        Self(Tiles::new(grid.width(), grid.height()))
    }

    /// A cell's extra cost.
    pub fn get(&self, cell: Cell) -> f32 {
        self.0.get(cell).unwrap_or(0.0)
    }

    /// Sets a cell's extra cost, clamped to the range from 0 to 1,000. It ignores cells outside the grid.
    pub fn set(&mut self, cell: Cell, extra: f32) {
        if let Some(value) = self.0.get_mut(cell) {
            *value = if extra > 0.0 { extra.min(MAX_EXTRA) } else { 0.0 };
        }
    }
}

impl fmt::Debug for Costs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Costs({} by {} cells)", self.0.width(), self.0.height())
    }
}

/// A way across a grid.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    cells: Vec<Cell>,
    length: f64,
    cost: f64,
}

impl Path {
    /// Every cell from the start to the goal, both included.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Its length in metres.
    pub fn length(&self) -> f64 {
        self.length
    }

    /// Its length, weighted by the search's [`Costs`].
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// Whether it can still be walked, now that the grid may have changed.
    pub fn is_open(&self, grid: &Grid) -> bool {
        grid.is_open(self.cells[0]) && self.cells.windows(2).all(|step| grid.is_line_open(step[0], step[1]))
    }
}

/// Why a search found no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoPath {
    /// See [`Grid::nearest_open`].
    #[error("the start is blocked or outside the grid")]
    StartBlocked,
    /// See [`Grid::nearest_open`].
    #[error("the goal is blocked or outside the grid")]
    GoalBlocked,
    /// It looked everywhere that it could reach.
    #[error("no way leads to the goal")]
    Unreachable,
    /// It reached its [limit](Search::limit).
    #[error("the search gave up at its limit")]
    GaveUp,
}

#[derive(Clone)]
enum Goal {
    Cell(Cell),
    Any(Arc<dyn Fn(Cell) -> bool + Send + Sync>),
}

/// A request for the cheapest path. Its memory follows the ground that it explores, not the grid's size.
#[derive(Clone)]
#[must_use]
pub struct Search {
    from: Cell,
    goal: Goal,
    costs: Option<Costs>,
    limit: usize,
}

impl Search {
    /// From one cell to another.
    pub fn new(from: Cell, to: Cell) -> Self {
        Self { from, goal: Goal::Cell(to), costs: None, limit: usize::MAX }
    }

    /// To whichever wanted cell is cheapest to reach.
    pub fn nearest(from: Cell, wanted: impl Fn(Cell) -> bool + Send + Sync + 'static) -> Self {
        Self { goal: Goal::Any(Arc::new(wanted)), ..Self::new(from, from) }
    }

    /// Adds these costs, as they are now.
    pub fn costs(self, costs: &Costs) -> Self {
        Self { costs: Some(costs.clone()), ..self }
    }

    /// Gives up after exploring this many cells. Without a limit, a goal that is walled off costs a visit to all
    /// the ground in reach.
    pub fn limit(self, cells: usize) -> Self {
        Self { limit: cells, ..self }
    }

    /// Searches on this thread.
    ///
    /// # Errors
    /// If either end is blocked, no way joins them, or the search reaches its [limit](Self::limit).
    pub fn run(&self, grid: &Grid) -> Result<Path, NoPath> {
        self.explore(grid, || false)
    }

    /// As [`run`](Self::run), as a background job on the grid as it is now. Dropping the handle stops the search.
    pub fn spawn(&self, grid: &Grid, jobs: &Jobs) -> Background<Result<Path, NoPath>> {
        let (search, grid) = (self.clone(), grid.clone());
        jobs.background("find path", move |cancellation| search.explore(&grid, || cancellation.is_requested()))
    }

    fn explore(&self, grid: &Grid, cancelled: impl Fn() -> bool) -> Result<Path, NoPath> {
        if !grid.is_open(self.from) {
            return Err(NoPath::StartBlocked);
        }
        if matches!(self.goal, Goal::Cell(goal) if !grid.is_open(goal)) {
            return Err(NoPath::GoalBlocked);
        }
        let mut marks = Marks::new(grid);
        *marks.at(self.from) = 0;
        let mut open = Frontier::default();
        open.push(0, self.from);
        let mut explored = 0;
        while let Some(cell) = open.pop() {
            let mark = marks.at(cell);
            if *mark & CLOSED != 0 {
                continue;
            }
            *mark |= CLOSED;
            let spent = *mark >> 4;
            if self.is_goal(cell) {
                return Ok(self.retrace(grid, &mut marks, cell, spent));
            }
            explored += 1;
            if explored > self.limit || explored % 1024 == 0 && cancelled() {
                return Err(NoPath::GaveUp);
            }
            let mut free = [false; 8];
            for (direction, step) in STEPS.into_iter().enumerate() {
                let next = cell.offset(step);
                let straight = direction < 4;
                free[direction] = (straight || free[direction % 4] && free[(direction + 1) % 4]) && grid.is_open(next);
                if free[direction] {
                    let length = if straight { STRAIGHT } else { DIAGONAL };
                    let extra = self.costs.as_ref().map_or(0, |costs| (costs.get(next) * length as f32) as u64);
                    let total = spent + length + extra;
                    let mark = marks.at(next);
                    if total < *mark >> 4 {
                        *mark = total << 4 | direction as u64;
                        open.push(total + self.estimate(next), next);
                    }
                }
            }
        }
        Err(NoPath::Unreachable)
    }

    fn is_goal(&self, cell: Cell) -> bool {
        match &self.goal {
            Goal::Cell(goal) => cell == *goal,
            Goal::Any(wanted) => wanted(cell),
        }
    }

    #[inline]
    fn estimate(&self, cell: Cell) -> u64 {
        let Goal::Cell(goal) = self.goal else { return 0 };
        let (x, y) = (u64::from(cell.x.abs_diff(goal.x)), u64::from(cell.y.abs_diff(goal.y)));
        x.max(y) * STRAIGHT + x.min(y) * (DIAGONAL - STRAIGHT)
    }

    fn retrace(&self, grid: &Grid, marks: &mut Marks, goal: Cell, spent: u64) -> Path {
        let (mut cells, mut at, mut steps) = (vec![goal], goal, [0.0; 2]);
        while at != self.from {
            let direction = (*marks.at(at) & 7) as usize;
            steps[direction / 4] += 1.0;
            at = at.offset((-STEPS[direction].0, -STEPS[direction].1));
            cells.push(at);
        }
        cells.reverse();
        let size = f64::from(grid.cell_size());
        Path { cells, length: (steps[0] + steps[1] * SQRT_2) * size, cost: spent as f64 / STRAIGHT as f64 * size }
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search").field("from", &self.from).field("limit", &self.limit).finish_non_exhaustive()
    }
}

/// The cells to explore, cheapest estimate first.
#[derive(Default)]
struct Frontier {
    /// The estimate of the last cell taken. Estimates never fall, so cells that tie with it need no heap.
    floor: u64,
    ties: Vec<Cell>,
    /// The estimate above the row and the column.
    later: BinaryHeap<Reverse<u128>>,
}

impl Frontier {
    #[inline]
    fn push(&mut self, estimate: u64, cell: Cell) {
        if estimate == self.floor {
            self.ties.push(cell);
        } else {
            self.later.push(Reverse(u128::from(estimate) << 64 | u128::from(cell.y) << 32 | u128::from(cell.x)));
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<Cell> {
        self.ties.pop().or_else(|| {
            let Reverse(entry) = self.later.pop()?;
            self.floor = (entry >> 64) as u64;
            Some(Cell::new(entry as u32, (entry >> 32) as u32))
        })
    }
}

const CLOSED: u64 = 8;
const UNSEEN: u64 = !CLOSED;

/// For each cell seen: the cost so far, above [`CLOSED`], above three bits for the step that led there.
struct Marks {
    across: u32,
    tiles: Vec<Option<Box<[u64; AREA]>>>,
}

impl Marks {
    fn new(grid: &Grid) -> Self {
        let across = grid.width().div_ceil(SIDE);
        Self { across, tiles: vec![None; (across * grid.height().div_ceil(SIDE)) as usize] }
    }

    #[inline]
    fn at(&mut self, cell: Cell) -> &mut u64 {
        #[cold]
        fn blank() -> Box<[u64; AREA]> {
            Box::new([UNSEEN; AREA])
        }
        let (tile, place) = locate(cell, self.across);
        &mut self.tiles[tile].get_or_insert_with(blank)[place]
    }
}
