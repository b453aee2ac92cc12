//! Groveback's rules and scenes, without a window or a GPU.
//!
//! Giant creatures walk a valley with gardens on their backs, among herds, flocks and swarms. A [`Game`] takes one
//! [`Input`] a frame and then says what to draw. `frame.rs` holds the frame's job graph, and `rules.rs` every change
//! that a player can make. A [`Server`] applies the same rules for games that [connect](Game::connect) to it.
//!
//! ```
//! use std::time::Duration;
//! use groveback_sim::{Config, Game, Scene, Tour};
//!
//! let mut game = Game::new(&Config { scene: Scene::Harvest, ..Config::default() })?;
//! let mut tour = Tour::new();
//! for _ in 0..90 {
//!     let input = tour.next(&game);
//!     game.step(&input, Duration::from_secs(1) / 60);
//! }
//! assert_eq!(game.stats().debris.spawned, 5000);
//! # Ok::<(), groveback_sim::GameError>(())
//! ```

#![forbid(unsafe_code)]

mod aim;
mod animals;
mod budget;
mod config;
mod content;
mod creature;
mod error;
mod field;
mod frame;
mod gait;
mod game;
mod goal;
mod maps;
mod math;
mod net;
mod online;
mod pack;
mod play_state;
mod player;
mod random;
mod request;
mod route;
mod rules;
mod save;
mod stats;
mod structure;
mod terrain;
mod tour;
mod trunks;
mod view;
mod world;

pub use aim::{Aim, Preview};
pub use animals::{AnimalId, AnimalView, Species, Staleness, TickedAnimals};
pub use budget::BudgetStats;
pub use config::{Config, Scene, Strategy};
pub use creature::{Creature, CreatureId};
pub use error::GameError;
pub use frame::DrawnFrame;
pub use game::{Game, Stock};
pub use goal::Goal;
pub use maps::{Atlas, Map, Notice};
pub use net::{BadKey, Crowd, DEFAULT_PORT, Join, Key, MAX_PLAYERS, NetError, NetStats, Server, TICK_RATE, Traffic};
pub use pack::{Pack, Resource};
pub use player::{Input, Player};
pub use request::{Event, Refusal, Request};
pub use save::{Resumed, SaveError};
pub use stats::{FrameStats, TickSetStats};
pub use structure::{StructureKind, StructureView};
pub use terrain::Terrain;
pub use tour::Tour;
pub use view::{Layout, Painter, WorldView};
