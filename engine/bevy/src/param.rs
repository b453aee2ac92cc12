//! Making [`Budgeted`] a system parameter.

use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{FilteredAccess, QueryData, QueryFilter};
use bevy_ecs::system::{SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use crate::budgeted::Budgeted;
use crate::fetch::{Fetcher, Queries};
use crate::scheduler::{Shared, report_tiers};

/// A `Res` of the plugin's time, without its type.
#[derive(Clone)]
pub(crate) struct Clock {
    resource: ComponentId,
    init_access: fn(&ComponentId, &mut SystemMeta, &mut SystemAccess, &mut World),
    /// May only be given a world that grants that access.
    delta: Arc<dyn Fn(UnsafeWorldCell<'_>) -> Option<Duration> + Send + Sync>,
}

impl Clock {
    pub fn new<T: Resource>(world: &mut World, delta: fn(&T) -> Duration) -> Self {
        Self {
            resource: Res::<T>::init_state(world),
            init_access: Res::<T>::init_access,
            // SAFETY: `get_param` is the only caller, and has registered the access.
            delta: Arc::new(move |world| unsafe { world.get_resource::<T>() }.map(delta)),
        }
    }
}

/// What a [`Budgeted`] keeps between the runs of its system.
pub struct State<C: Component, D: QueryData, F: QueryFilter> {
    queries: Queries<C, D, F>,
    link: Link,
    clock: Option<Clock>,
}

/// How a parameter finds its passes.
pub(crate) struct Link {
    pub shared: Shared,
    pub set: usize,
    /// Stands for the parameter, as long as it exists.
    pub owner: Arc<()>,
    /// Matches the enabled entities with the component.
    pub enabled: FilteredAccess,
}

// SAFETY: `init_access` registers the query and the clock, which are all that is read of the world's data.
unsafe impl<C: Component, D: QueryData + 'static, F: QueryFilter + 'static> SystemParam for Budgeted<'_, '_, C, D, F> {
    type State = State<C, D, F>;
    type Item<'w, 's> = Budgeted<'w, 's, C, D, F>;

    fn init_state(world: &mut World) -> Self::State {
        let (shared, queries) = (Shared::of(world), Queries::<C, D, F>::new(world));
        let (set, access) = (shared.set_of::<C>(world), queries.whole.component_access());
        for component in access.with_filters().chain(access.without_filters()) {
            shared.watch(world, set, component);
        }
        let enabled = QueryState::<(), With<C>>::new(world).component_access().clone();
        let clock = shared.lock().clock.clone();
        State { queries, link: Link { shared, set, owner: Arc::default(), enabled }, clock }
    }

    fn init_access(state: &Self::State, meta: &mut SystemMeta, access: &mut SystemAccess, world: &mut World) {
        Query::<D, (With<C>, F)>::init_access(&state.queries.whole, meta, access, world);
        if let Some(clock) = &state.clock {
            (clock.init_access)(&clock.resource, meta, access, world);
        }
        // So budgeted systems run one at a time, and what they spend adds up to time on the main thread.
        meta.set_non_send();
        // So a reader of tier changes that is ordered after the system gets them in the same frame.
        let scheduler = state.link.shared.lock();
        if scheduler.sets[state.link.set].settings.as_ref().is_some_and(|settings| !settings.tiers.is_empty()) {
            meta.set_has_deferred();
        }
    }

    fn apply(state: &mut Self::State, _: &SystemMeta, world: &mut World) {
        report_tiers(&mut state.link.shared.lock().sets[state.link.set], world);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        change_tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        Ok(Budgeted {
            // SAFETY: the caller grants what `init_access` has registered.
            fetcher: unsafe { Fetcher::new(&mut state.queries, world, change_tick) },
            link: &state.link,
            delta: state.clock.as_ref().and_then(|clock| (clock.delta)(world)),
            last_run: meta.get_last_run(),
        })
    }
}
