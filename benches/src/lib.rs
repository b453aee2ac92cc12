//! Hemiola's benchmarks, beside its peers. `docs/benchmarks.md` has the method and the results.
//!
//! Each workload is defined once, as a [`Case`] with several [`Contender`]s. The `compare` program races them, and the
//! criterion benches time them one by one.
//!
//! ```
//! use hemiola_benches::{Group, Options, race};
//!
//! let options = Options { objects: Some(1000), ..Options::default() };
//! let case = Group::Ticks.cases(&options).remove(0);
//! let rows = race(&case, 10, &mut |_| {});
//! assert!(rows.iter().all(|row| row.checksum == rows[0].checksum));
//! ```
#![forbid(unsafe_code)]

mod budget;
mod case;
mod charts;
mod families;
mod features;
pub mod files;
mod footprint;
mod jobs;
mod pools;
mod publish;
mod race;
mod scaling;
mod table;
mod ticks;
mod work;

pub use case::{Case, Contender, Entry, Group, Options};
pub use charts::charts;
pub use families::HAS_ALL_TYPES;
pub use footprint::footprint;
pub use publish::{RESULTS_FILE, Results, published_files};
pub use race::{Freshness, Row, disagreement, race};
pub use table::table;
