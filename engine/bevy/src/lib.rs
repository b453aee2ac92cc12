//! Gives a Bevy system a time budget, and spends it on the entities that matter most.
//!
//! Add the [plugin](HemiolaPlugin), give a component a [budget](AddBudget::add_budget), and write an ordinary system with
//! [`Budgeted`] in place of `Query`. Entities near a [`TickViewer`] tick most often, and each gets all the time since it
//! last ticked.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::{Time, TimePlugin}, std::time::Duration};
//! use hemiola_bevy::{AddBudget, Budgeted, HemiolaPlugin, Settings, TickViewer};
//!
//! # #[derive(Component)] struct Transform { translation: [f32; 3] }
//! #[derive(Component)]
//! struct Sheep { hunger: f32 }
//!
//! fn graze(mut flock: Budgeted<Sheep>) {
//!     flock.for_each(|mut sheep, tick| sheep.hunger += tick.dt());
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((TaskPoolPlugin::default(), TimePlugin)) // or DefaultPlugins
//!     .add_plugins(HemiolaPlugin::new(|at: &Transform| at.translation, |time: &Time| time.delta()))
//!     .add_budget::<Sheep>(Settings::priority_async(Duration::from_millis(2)))
//!     .add_systems(Update, graze);
//! app.world_mut().spawn((TickViewer, Transform { translation: [0.0; 3] }));
//! app.world_mut().spawn((Sheep { hunger: 0.0 }, Transform { translation: [5.0, 0.0, 0.0] }));
//! app.update();
//! ```

#![forbid(unsafe_code)]

mod budgeted;
mod columns;
mod context;
mod plugin;
mod set;
mod tier;

pub use budgeted::Budgeted;
pub use context::TickContext;
pub use hemiola_tick::{self, Budget, Error, Priority, Settings, Stats, Tier};
pub use plugin::{AddBudget, HemiolaPlugin, HemiolaSystems, Importance, TickViewer};
pub use tier::TierChange;
