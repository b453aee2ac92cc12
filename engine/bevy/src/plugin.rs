//! Sets the scheduler up, and begins its frames.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bevy_app::{App, Last, Plugin, PreUpdate};
use bevy_ecs::change_detection::CheckChangeTicks;
use bevy_ecs::prelude::*;
use hemiola_jobs::Jobs;
use hemiola_jobs::bevy_tasks::ComputeTaskPool;
use hemiola_tick::{Budgets, Error, FrameBudget, Settings, Viewer};

use crate::param::Clock;
use crate::positions::Positions;
use crate::scheduler::{Shared, passes, report_tiers};
use crate::tier::TierChange;

/// Marks a player or a camera. The entities nearest to any viewer matter most.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TickViewer;

/// Multiplies an entity's weight: four times the importance ticks twice as often. Without it the importance is 1.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Importance(pub f32);

/// The plugin's systems in `PreUpdate`, which read the positions and start the ranking.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HemiolaSystems;

/// Ranks every budgeted component's entities on Bevy's compute task pool. Add it after `DefaultPlugins` or
/// `MinimalPlugins`, which set that pool up.
///
/// `P` is the component that holds an entity's position, and `T` the resource that holds the time.
pub struct HemiolaPlugin<P, T, V> {
    position: fn(&P) -> V,
    delta: fn(&T) -> Duration,
    viewer: Arc<dyn Fn(&P) -> Viewer + Send + Sync>,
    budget: Option<FrameBudget>,
    stopwatch: Option<Arc<dyn Fn() -> Duration + Send + Sync>>,
}

impl<P: Component, T: Resource, V: Into<[f32; 3]> + 'static> HemiolaPlugin<P, T, V> {
    /// Says where an entity is, and how much time a run of a system adds. With Bevy's `Time`, that follows
    /// `Time<Virtual>`, and is the fixed step in `FixedUpdate`. The [crate](crate)'s page has an example.
    pub fn new(position: fn(&P) -> V, delta: fn(&T) -> Duration) -> Self {
        Self { position, delta, viewer: Arc::new(move |at| Viewer::at(position(at))), budget: None, stopwatch: None }
    }

    /// Says what a [`TickViewer`] sees, for a [`Priority`](crate::Priority) that goes by visibility. Otherwise it sees all
    /// around it.
    #[must_use]
    pub fn with_viewer(self, viewer: impl Fn(&P) -> Viewer + Send + Sync + 'static) -> Self {
        Self { viewer: Arc::new(viewer), ..self }
    }

    /// Sets the budget that all components with a [`Budget::Share`](crate::Budget::Share) draw on: a time, or a frame rate
    /// to hold. The default is 60 frames a second. [`TickBudget`](crate::TickBudget) changes it later.
    #[must_use]
    pub fn with_budget(self, budget: FrameBudget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Measures budgets with your clock, which may start anywhere. If your ticks move it on, a test of a time budget gives
    /// the same result on any machine.
    #[must_use]
    pub fn with_stopwatch(self, now: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self { stopwatch: Some(Arc::new(now)), ..self }
    }

    fn budgets(&self) -> Budgets {
        let pool = ComputeTaskPool::try_get().expect("add HemiolaPlugin after DefaultPlugins or MinimalPlugins");
        let mut budgets = match self.stopwatch.clone() {
            Some(now) => Budgets::with_stopwatch(Jobs::on_pool(pool), move || now()),
            None => Budgets::new(Jobs::on_pool(pool)),
        };
        if let Some(Err(error)) = self.budget.map(|budget| budgets.set_frame_budget(budget)) {
            panic!("cannot add HemiolaPlugin: {error}");
        }
        budgets
    }
}

impl<P: Component, T: Resource, V: Into<[f32; 3]> + 'static> Plugin for HemiolaPlugin<P, T, V> {
    fn build(&self, app: &mut App) {
        let shared = Shared::of(app.world_mut());
        shared.lock().clock = Some(Clock::new(app.world_mut(), self.delta));
        shared.lock().budgets = Some(self.budgets());

        let (position, delta, viewer) = (self.position, self.delta, Arc::clone(&self.viewer));
        let mut seen = Vec::new();
        let begin_frame = move |world: &mut World, viewers: &mut QueryState<&P, With<TickViewer>>| {
            let (shared, delta) = (Shared::of(world), delta(world.resource()));
            seen.clear();
            seen.extend(viewers.iter(world).map(&*viewer));
            let mut scheduler = shared.lock();
            scheduler.begin_frame(delta, &seen, &Positions::new(world, position));
            // The system that ticks may never run again, as when its level has been unloaded.
            scheduler.sets.iter_mut().for_each(|set| report_tiers(set, world));
        };
        let end_frame = |shared: Res<Shared>| {
            if let Some(budgets) = &mut shared.lock().budgets {
                budgets.end_frame();
            }
        };
        let check_change_ticks = |check: On<CheckChangeTicks>, shared: Res<Shared>| {
            for pass in passes(&mut shared.lock().sets) {
                pass.check_change_ticks(*check);
                pass.sweep.forget_change_ticks();
            }
        };
        // Their order among other systems changes who ticks first, and nothing else.
        app.add_systems(PreUpdate, begin_frame.in_set(HemiolaSystems).ambiguous_with_all())
            .add_systems(Last, end_frame.ambiguous_with_all())
            .add_observer(move |event: On<Insert<(P, Importance)>>| shared.lock().placed.push(event.entity))
            .add_observer(check_change_ticks);
    }

    /// The same for any `P` and `T`, so that Bevy refuses a second one.
    fn name(&self) -> &str {
        "hemiola_bevy::HemiolaPlugin"
    }
}

impl<P, T, V> fmt::Debug for HemiolaPlugin<P, T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HemiolaPlugin<{}, {}>", type_name::<P>(), type_name::<T>())
    }
}

/// Adds [`add_budget`](Self::add_budget) to Bevy's `App`.
pub trait AddBudget {
    /// Schedules every entity that has `C`, now or later, by these settings. Systems tick them through
    /// [`Budgeted<C>`](crate::Budgeted). Start with [`Settings::budgeted`], which draws on the app's budget.
    ///
    /// # Panics
    /// If [`HemiolaPlugin`] has not been added, `C` has a budget already, or the settings are wrong.
    fn add_budget<C: Component>(&mut self, settings: Settings) -> &mut Self;
}

impl AddBudget for App {
    #[track_caller]
    fn add_budget<C: Component>(&mut self, settings: Settings) -> &mut Self {
        let shared = Shared::of(self.world_mut());
        let set = shared.set_of::<C>(self.world_mut());
        let mut guard = shared.lock();
        let scheduler = &mut *guard;
        let budgets = scheduler.budgets.as_ref().expect("add HemiolaPlugin before any budget");
        let set = &mut scheduler.sets[set];
        let outcome = match set.settings {
            Some(_) => Err(Error::DuplicateName(set.name.to_owned())),
            None => set.configure(settings, budgets),
        };
        drop(guard);
        if let Err(error) = outcome {
            panic!("cannot add a budget: {error}");
        }
        self.add_message::<TierChange<C>>()
    }
}
