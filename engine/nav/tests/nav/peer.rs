//! The same question put to the `pathfinding` crate.

use hemiola_nav::{Cell, Costs, Grid};

const UNIT: f64 = (1 << 24) as f64;

/// The cost of the cheapest path, in cells.
pub fn cheapest(grid: &Grid, costs: Option<&Costs>, from: Cell, to: Cell) -> Option<f64> {
    let (straight, diagonal) = (UNIT as u64, (UNIT * std::f64::consts::SQRT_2) as u64);
    let successors = |&at: &Cell| {
        let steps = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
        steps.into_iter().filter_map(move |(dx, dy)| {
            let next = Cell::new(at.x.wrapping_add_signed(dx), at.y.wrapping_add_signed(dy));
            let is_straight = dx == 0 || dy == 0;
            let around = || grid.is_open(Cell::new(at.x, next.y)) && grid.is_open(Cell::new(next.x, at.y));
            let length = if is_straight { straight } else { diagonal };
            let extra = || costs.map_or(0, |costs| (f64::from(costs.get(next)) * length as f64) as u64);
            (grid.is_open(next) && (is_straight || around())).then(|| (next, length + extra()))
        })
    };
    let estimate = |at: &Cell| {
        let (x, y) = (u64::from(at.x.abs_diff(to.x)), u64::from(at.y.abs_diff(to.y)));
        x.abs_diff(y) * straight + x.min(y) * diagonal
    };
    pathfinding::prelude::astar(&from, successors, estimate, |at| *at == to).map(|(_, cost)| cost as f64 / UNIT)
}

/// A square with this share of its cells blocked at random.
pub fn rubble(random: &mut fastrand::Rng, side: u32, share: f32) -> Grid {
    let mut grid = Grid::new(glam::Vec2::ZERO, 1.0, side, side).unwrap();
    for index in 0..side * side {
        grid.set_blocked(Cell::new(index % side, index / side), random.f32() < share);
    }
    grid
}

pub fn open_cell(random: &mut fastrand::Rng, grid: &Grid) -> Cell {
    let cells = std::iter::repeat_with(|| Cell::new(random.u32(..grid.width()), random.u32(..grid.height())));
    cells.into_iter().find(|cell| grid.is_open(*cell)).unwrap()
}
