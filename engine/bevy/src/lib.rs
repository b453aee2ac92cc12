//! Gives Bevy systems a time budget, and spends it on the entities that matter most.
//!
//! Add the [plugin](HemiolaPlugin), give a component a [budget](AddBudget::add_budget), and write an ordinary system with
//! [`Budgeted`] in place of `Query`. It behaves as the plain system would, except that an entity is visited less often,
//! and gets the time and the changes in between. Entities near a [`TickViewer`] are visited most often.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::{Time, TimePlugin}, std::time::Duration};
//! use hemiola_bevy::{AddBudget, Budgeted, FrameBudget, HemiolaPlugin, Settings, TickViewer};
//!
//! # #[derive(Component)] struct GlobalTransform([f32; 3]);
//! # impl GlobalTransform { fn translation(&self) -> [f32; 3] { self.0 } }
//! #[derive(Component)]
//! struct Sheep { hunger: f32 }
//!
//! fn graze(mut flock: Budgeted<Sheep>) {
//!     flock.for_each(|mut sheep, tick| sheep.hunger += tick.dt());
//! }
//!
//! let plugin = HemiolaPlugin::new(GlobalTransform::translation, |time: &Time| time.delta());
//! let mut app = App::new();
//! app.add_plugins((TaskPoolPlugin::default(), TimePlugin)) // or DefaultPlugins
//!     .add_plugins(plugin.with_budget(FrameBudget::Time(Duration::from_millis(2))))
//!     .add_budget::<Sheep>(Settings::budgeted())
//!     .add_systems(Update, graze);
//! app.world_mut().spawn((TickViewer, GlobalTransform([0.0; 3])));
//! app.world_mut().spawn((Sheep { hunger: 0.0 }, GlobalTransform([5.0, 0.0, 0.0])));
//! app.update();
//! ```

mod budgeted;
mod context;
#[expect(unsafe_code, reason = "Bevy has no safe way to fetch an item with change ticks of its own")]
mod fetch;
mod members;
#[expect(unsafe_code, reason = "`SystemParam` is an unsafe trait")]
mod param;
mod pass;
mod plugin;
#[expect(unsafe_code, reason = "Bevy has no safe way to begin in the middle of a table")]
mod positions;
mod scheduler;
mod set;
mod sweep;
mod tick_budget;
mod tier;

pub use budgeted::Budgeted;
pub use context::TickContext;
pub use hemiola_tick::{self, Budget, Error, FrameBudget, Interval, Priority, Settings, Stats, Tier};
pub use plugin::{AddBudget, HemiolaPlugin, HemiolaSystems, Importance, TickViewer};
pub use tick_budget::{SlowEntity, TickBudget};
pub use tier::TierChange;
