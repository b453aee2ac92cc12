//! What footprints cost, in cells of ground. Limits on it keep a few lines from asking for minutes of work.

use crate::Area;

/// For all of a world's actors.
pub(crate) const MAX_IN_WORLD: f64 = (1_u64 << 32) as f64;
/// For the changes of one call of a script. The change that passes it still happens.
pub(crate) const MAX_IN_CALL: f64 = (1 << 24) as f64;
/// Filing this many square metres in the index of footprints costs about as much as blocking one navigation cell.
const SQUARE_METRES_A_CELL: f64 = 8.0;

fn square_metres(bounds: Area) -> f64 {
    f64::from(bounds.size().element_product())
}

/// Of putting a footprint with these bounds in the index, or taking it out.
pub(crate) fn filing(bounds: Area) -> f64 {
    square_metres(bounds) / SQUARE_METRES_A_CELL
}

/// Of blocking or freeing the navigation cells under an obstacle.
pub(crate) fn blocking(obstacle: &hemiola_nav::Shape, grid: &hemiola_nav::Grid) -> f64 {
    let (min, max) = obstacle.bounds();
    square_metres(Area { min, max }) / f64::from(grid.cell_size()).powi(2)
}
