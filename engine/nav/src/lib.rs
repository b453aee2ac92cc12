//! Navigation grids that follow obstacles, with searches as background jobs.
//!
//! A [`Grid`] says where an agent may stand. A [`Search`] finds the cheapest [`Path`] over it, here or in the
//! background. Agents step to 8 neighbours, a diagonal step costs √2, and they never cut a corner.
//!
//! ```
//! use hemiola_nav::glam::{Vec2, vec2};
//! use hemiola_nav::{Cell, Grid, Jobs, NoPath, Search, Shape};
//!
//! let mut grid = Grid::new(Vec2::ZERO, 1.0, 20, 20)?;
//! let search = Search::new(Cell::new(2, 10), Cell::new(17, 10));
//!
//! let wall = Shape::rectangle(vec2(10.0, 10.0), vec2(0.5, 10.0), 0.0);
//! grid.add_obstacle(&wall);
//! assert_eq!(search.run(&grid), Err(NoPath::Unreachable));
//!
//! grid.remove_obstacle(&wall);
//! let jobs = Jobs::new(0);
//! let path = search.spawn(&grid, &jobs).wait()??;
//! assert_eq!(path.length(), 15.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod grid;
mod region;
mod search;
mod shape;
mod tiles;

pub use glam;
pub use grid::{Cell, Grid, GridError};
pub use hemiola_jobs::{Background, Jobs};
pub use region::Region;
pub use search::{Costs, NoPath, Path, Search};
pub use shape::Shape;
