//! The `features` group: what snapshots, long tasks, a second rate, tiers and the Bevy plugin cost.

mod long_task;
mod snapshot;

use std::time::Duration;

use hemiola_tick::{Budget, Settings, Tier};

use crate::budget::{Hemiola, RoundRobin, Scene, Twist, bevy, entry};
use crate::{Case, Entry, Group, Options};

/// About what fits into the usual budget.
const TIER_TICKS: usize = 7000;

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let size = |usual: usize| options.objects.unwrap_or(usual);
    let case = |name: &str, objects: usize, entries: Vec<Entry>| {
        let frames = options.frames.unwrap_or(500);
        Case { group: Group::Features, name: name.to_owned(), objects, frames, note: None, entries }
    };
    let hemiola = |name: &'static str, scene: Scene, settings: Settings| {
        entry(name, scene, move |scene| Hemiola::new(scene, settings.clone(), false))
    };
    let still = Scene { frames: options.frames.unwrap_or(500), ..Scene::new(size(200_000), options) };
    let moving = Scene { twist: Twist::Moving, ..still };
    let move_think = vec![
        entry("round-robin", moving, RoundRobin::new),
        hemiola("hemiola-async", moving, Settings::priority_async(still.budget)),
        hemiola("hemiola-async-still", still, Settings::priority_async(still.budget)),
        hemiola("hemiola-all-cores", moving, Settings::all_cores(still.budget)),
    ];

    // With a count and no workers, all that tiers cost shows in the frame's time.
    let counted = Scene { agents: size(1_000_000), workers: 0, budget: Duration::ZERO, ..still };
    let plain = Settings::priority_async(Budget::Count(TIER_TICKS));
    let tiered = plain.clone().with(|settings| settings.tiers = vec![Tier::top(40), Tier::above(0.1)]);
    let tiers = vec![hemiola("hemiola", counted, plain), hemiola("hemiola-tiers", counted, tiered)];

    // Costly ticks take longer to come round.
    let long = Scene { frames: options.frames.unwrap_or(2000), ..moving };
    vec![
        case("snapshot", size(50_000), snapshot::entries(size(50_000), options.workers)),
        case("long-task", 1, long_task::entries(options.budget)),
        case("move-think", moving.agents, move_think),
        case("tiers", counted.agents, tiers),
        case("bevy", moving.agents, bevy::entries(moving)),
        Case { frames: long.frames, ..case("bevy-types", long.agents, bevy::entries_of_many_types(long)) },
    ]
}
