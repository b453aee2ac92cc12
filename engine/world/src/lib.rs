//! A world that streams in cells, with script actors and a map check.
//!
//! A world is a folder of text files. [`World::open`] reads and checks it, and sorts its actors into cells. A
//! [`Runtime`] keeps the cells around its [`Source`]s loaded, and runs the scripts there. Actors that are tied by hard
//! references form a [`Cluster`], which loads as one.
//!
//! ```
//! use std::time::Duration;
//! use hemiola_world::glam::vec3;
//! use hemiola_world::{ActorId, Files, Jobs, Runtime, RuntimeSettings, Source, World};
//!
//! let actors = r#"
//!     format = 1
//!     actor.gate = { position = [0, 0, 9], size = [4, 3, 1], solid = true }
//!     actor.plate = { position = [0, 0, 0], size = [2, 0, 2] }
//!     actor.keeper = { position = [0, 0, 5], script = "opener", bindings = { door = "gate", mat = "plate" } }
//! "#;
//! let script = "
//!     bind door;
//!     bind mat;
//!     fn on_mat_overlap(player) { door.solid = false; }
//! ";
//! let files = [("world.toml", "format = 1"), ("actors/yard.toml", actors), ("scripts/opener.rhai", script)];
//!
//! let jobs = Jobs::default();
//! let world = World::open(&Files::in_memory("yard", files), &jobs)?;
//! assert!(world.problems().is_empty());
//!
//! let mut runtime = Runtime::new(&world, &jobs, &RuntimeSettings::default());
//! let player = [Source::new(1, vec3(0.0, 0.0, 0.0))];
//! runtime.settle(&player); // as behind a loading screen
//! for _frame in 0..3 {
//!     runtime.update(&player, Duration::from_millis(16));
//! }
//! assert!(!runtime.actor(ActorId::of("gate")).unwrap().solid);
//!
//! // A saved game is a list that `serde` can write.
//! let saved: Vec<_> = runtime.snapshot().collect();
//! let mut later = Runtime::new(&world, &jobs, &RuntimeSettings::default());
//! saved.into_iter().try_for_each(|(actor, change)| later.apply(actor, change))?;
//! later.settle(&[Source::new(1, vec3(0.0, 0.0, 20.0))]);
//! assert!(!later.actor(ActorId::of("gate")).unwrap().solid);
//! # Ok::<(), hemiola_world::Error>(())
//! ```
//!
//! For tools, [`World::to_svg`] draws a map, [`convert()`] reads a layered world, an [`Editor`] changes the files without
//! losing their comments, and a [`Watcher`] reopens a world when they are saved.

#![forbid(unsafe_code)]

mod actor;
mod area;
mod change;
mod cluster;
mod convert;
mod edit;
mod files;
mod ground;
mod pack;
mod partition;
mod problem;
mod runtime;
mod script;
mod settings;
mod survey;
mod svg;
mod text;
mod transform;
mod unused;
mod value;
mod watch;
mod world;

pub use actor::{Actor, ActorId, Reference};
pub use area::Area;
pub use change::Change;
pub use cluster::{Cluster, Cut, Link};
pub use convert::{Converted, convert};
pub use edit::{Edit, Editor};
pub use files::{Files, Progress};
pub use glam;
pub use hemiola_jobs::Jobs;
pub use hemiola_nav as nav;
pub use hemiola_tick::{Budget, Stats as ScriptStats};
pub use problem::{Error, Problem, Severity};
pub use runtime::{Effect, Runtime, RuntimeSettings, RuntimeStats, Source, Timer};
pub use script::{Binding, Event, EventKind, Handler, Script};
pub use settings::WorldSettings;
pub use transform::Transform;
pub use value::Value;
pub use watch::Watcher;
pub use world::{Listener, World, WorldCell};
