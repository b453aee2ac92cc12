//! Keeps the sets in step with the world, and begins their frames.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use hemiola_jobs::Jobs;
use hemiola_jobs::bevy_tasks::ComputeTaskPool;
use hemiola_tick::{PriorityInput, Settings, Viewer};

use crate::set::{Change, Changes, Sets};
use crate::tier::TierChange;

/// Marks a player or a camera. The entities nearest to any viewer matter most.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TickViewer;

/// Multiplies an entity's weight: four times the importance ticks twice as often. Without it the importance is 1.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Importance(pub f32);

/// The plugin's systems in `PreUpdate`, which read the time and the positions and start the ranking.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HemiolaSystems;

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct BeginFrame;

/// Ranks every budgeted component's entities on Bevy's compute task pool. Add it after `DefaultPlugins` or
/// `MinimalPlugins`, which set that pool up.
///
/// `P` is the component that holds an entity's position, and `T` the resource that holds the time.
pub struct HemiolaPlugin<P, T, V> {
    position: fn(&P) -> V,
    delta: fn(&T) -> Duration,
    viewer: Arc<dyn Fn(&P) -> Viewer + Send + Sync>,
}

impl<P: Component, T: Resource, V: Into<[f32; 3]> + 'static> HemiolaPlugin<P, T, V> {
    /// Says where an entity is, and how much game time a frame adds. With Bevy's `Time`, pausing or slowing
    /// `Time<Virtual>` does the same to the ticks. The [crate](crate)'s page has an example.
    pub fn new(position: fn(&P) -> V, delta: fn(&T) -> Duration) -> Self {
        Self { position, delta, viewer: Arc::new(move |at| Viewer::at(position(at))) }
    }

    /// Says what a [`TickViewer`] sees, for a [`Priority`](crate::Priority) that goes by visibility. Otherwise it sees all
    /// around it.
    #[must_use]
    pub fn with_viewer(self, viewer: impl Fn(&P) -> Viewer + Send + Sync + 'static) -> Self {
        Self { viewer: Arc::new(viewer), ..self }
    }
}

impl<P: Component, T: Resource, V: Into<[f32; 3]> + 'static> Plugin for HemiolaPlugin<P, T, V> {
    fn build(&self, app: &mut App) {
        let pool = ComputeTaskPool::try_get().expect("add HemiolaPlugin after DefaultPlugins or MinimalPlugins");
        let (position, delta, viewer) = (self.position, self.delta, Arc::clone(&self.viewer));
        let begin_frame = move |mut sets: NonSendMut<Sets>,
                                mut changes: ResMut<Changes>,
                                time: Res<T>,
                                places: Query<(&P, Option<&Importance>)>,
                                disabled: Query<(), With<Disabled>>,
                                viewers: Query<&P, With<TickViewer>>,
                                mut seen: Local<Vec<Viewer>>| {
            let locate = |entity| {
                let (at, importance) = places.get(entity).ok()?;
                Some(PriorityInput::at(position(at)).with_importance(importance.map_or(1.0, |importance| importance.0)))
            };
            seen.clear();
            seen.extend(viewers.iter().map(&*viewer));
            for set in &mut sets.list {
                set.begin_frame(delta(&time), &changes.0, &seen, (locate, |entity| disabled.contains(entity)));
            }
            changes.0.clear();
        };
        let placed = |event: On<Insert<(P, Importance)>>, mut changes: ResMut<Changes>| {
            changes.0.push(Change::Placed(event.entity));
        };
        app.insert_non_send(Sets::new(Jobs::on_pool(pool)))
            .init_resource::<Changes>()
            .add_observer(placed)
            .add_observer(|event: On<Add<Disabled>>, mut changes: ResMut<Changes>| {
                changes.0.push(Change::Toggled(event.entity));
            })
            .add_observer(|event: On<Remove<Disabled>>, mut changes: ResMut<Changes>| {
                changes.0.extend([Change::Toggled(event.entity), Change::Placed(event.entity)]);
            })
            .add_systems(PreUpdate, begin_frame.in_set(HemiolaSystems).in_set(BeginFrame));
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
    /// Schedules every entity that has `C`, now or later, by these settings. A system ticks them through
    /// [`Budgeted<C>`](crate::Budgeted).
    ///
    /// # Panics
    /// If [`HemiolaPlugin`] has not been added, `C` has a budget already, or the settings are wrong.
    fn add_budget<C: Component>(&mut self, settings: Settings) -> &mut Self;
}

impl AddBudget for App {
    #[track_caller]
    fn add_budget<C: Component>(&mut self, settings: Settings) -> &mut Self {
        let world = self.world_mut();
        let mut sets = world.get_non_send_mut::<Sets>().expect("add HemiolaPlugin before any budget");
        if let Err(error) = sets.add::<C>(settings) {
            panic!("cannot add a budget: {error}");
        }
        let set = TypeId::of::<C>();
        let mut present = world.query_filtered::<Entity, (With<C>, Allow<Disabled>)>();
        let present: Vec<_> = present.iter(world).map(|entity| Change::Joined(set, entity)).collect();
        world.resource_mut::<Changes>().0.extend(present);
        // The system that ticks may never run again, as when its level has been unloaded.
        let report_leavers = |mut sets: NonSendMut<Sets>, mut messages: MessageWriter<TierChange<C>>| {
            messages.write_batch(sets.get_mut::<C>().tier_changes.drain(..).map(TierChange::new));
        };
        self.add_message::<TierChange<C>>();
        self.add_systems(PreUpdate, report_leavers.in_set(HemiolaSystems).after(BeginFrame));
        self.add_observer(move |event: On<Add<C>>, mut changes: ResMut<Changes>| {
            changes.0.push(Change::Joined(set, event.entity));
        })
        .add_observer(move |event: On<Remove<C>>, mut changes: ResMut<Changes>| {
            changes.0.push(Change::Left(set, event.entity));
        })
    }
}
