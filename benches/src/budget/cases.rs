//! The group's scenes, and who plays each.

use std::time::Duration;

use hemiola_tick::{Budget, Priority, Settings};

use super::bands::Bands;
use super::costs::{Costs, Spread};
use super::peers::SortInline;
use super::scene::{FALLOFF, TOWNS};
use super::session::Session;
use super::types::{EqualTime, HemiolaSets, PlainLoop, Types};
use super::{Hemiola, RoundRobin, Scene, Strategy, Twist};
use crate::case::short_count;
use crate::{Case, Entry, Group, Options};

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let plain = Scene::new(options.objects.unwrap_or(200_000), options);
    let sized = |agents: usize| one_type(&short_count(agents), Scene { agents, ..plain }, true);
    if let Some(count) = options.types {
        return vec![own_types(Scene { types: Types::Equal(count.clamp(1, plain.agents)), ..plain })];
    }
    if options.is_custom() {
        return vec![sized(plain.agents)];
    }
    let twisted = |name: &str, twist: Twist, all: bool| one_type(name, Scene { twist, ..plain }, all);
    let orders = Costs { burst: 200, slow: Duration::from_micros(200), ..plain.costs };
    let mixed = Costs {
        usual: Duration::from_nanos(200),
        slow: Duration::from_micros(20),
        spread: Spread::LogNormal,
        burst: 0,
    };
    let mut cases = vec![
        one_type("orders", Scene { costs: orders, ..plain }, true),
        one_type("mixed", Scene { costs: mixed, frames: options.frames.unwrap_or(2000), ..plain }, true),
        sized(20_000),
        sized(200_000),
        sized(1_000_000),
        one_type("no-workers", Scene { agents: 1_000_000, workers: 0, ..plain }, false),
        twisted("teleport", Twist::Teleport, true),
        twisted("crowd", Twist::Crowd, true),
        twisted("churn", Twist::Churn, false),
        twisted("viewers-64", Twist::ManyViewers, false),
        twisted("busy-core", Twist::BusyCores, false),
    ];
    // Further points for the chart of staleness against time.
    cases.extend([plain.budget / 4, plain.budget * 2].map(|budget| {
        one_type(&format!("200k-{}ms", budget.as_micros() as f64 / 1e3), Scene { budget, ..plain }, false)
    }));
    cases.extend(many_types(plain, options.frames));
    if options.long_cases {
        let scene = Scene { agents: 10_000_000, frames: options.frames.unwrap_or(6000), ..plain };
        cases.push(one_type("10m", scene, false));
    }
    cases
}

pub(crate) fn entry<S: Strategy + 'static>(
    name: &'static str,
    scene: Scene,
    build: impl Fn(&Scene) -> S + 'static,
) -> Entry {
    Entry::new(name, move || Session::new(scene, build(&scene)))
}

fn case(name: &str, scene: Scene, entries: Vec<Entry>) -> Case {
    let note = (scene.types != Types::One).then(|| format!("{} types", scene.type_sizes().len()));
    Case { group: Group::Budget, name: name.to_owned(), objects: scene.agents, frames: scene.frames, note, entries }
}

/// Without `all`, the contenders that score on the game thread or tick on workers are left out, to save time.
fn one_type(name: &str, scene: Scene, all: bool) -> Case {
    let hemiola = |name: &'static str, settings: fn(Budget) -> Settings, pinned: bool| {
        entry(name, scene, move |scene| Hemiola::new(scene, settings(Budget::Time(scene.budget)), pinned))
    };
    let mut entries = vec![entry("round-robin", scene, RoundRobin::new)];
    if scene.costs.are_uneven() {
        entries.push(entry("round-robin-checked", scene, RoundRobin::checked));
    }
    entries.push(entry("bands", scene, Bands::new));
    if all {
        entries.push(entry("sort-inline", scene, SortInline::new));
        entries.push(hemiola("hemiola-inline", Settings::priority_inline, false));
        entries.push(hemiola("hemiola-parallel", Settings::priority_parallel, false));
    }
    entries.push(hemiola("hemiola-async", Settings::priority_async, false));
    if all {
        entries.push(hemiola("hemiola-all-cores", Settings::all_cores, false));
    }
    if scene.twist == Twist::Churn {
        let plain = |scene: &Scene| Hemiola::new(scene, Settings::priority_async(scene.budget), false);
        entries.push(entry("hemiola-async-no-prefetch", Scene { prefetches: false, ..scene }, plain));
    }
    if scene.twist == Twist::BusyCores && hemiola_jobs::Jobs::new(0).pin_threads().is_ok() {
        entries.push(hemiola("hemiola-async-pinned", Settings::priority_async, true));
    }
    case(name, scene, entries)
}

fn many_types(plain: Scene, frames: Option<usize>) -> [Case; 4] {
    let scene = |types: Types, tick_nanos: u64, usual_frames: usize| Scene {
        agents: types.sizes(TOWNS * 5000).iter().sum(),
        types,
        costs: Costs { usual: Duration::from_nanos(tick_nanos), ..plain.costs },
        frames: frames.unwrap_or(usual_frames),
        ..plain
    };
    let falling_from = |largest| Types::Falling { count: 200, largest };
    let mut types = scene(falling_from(5000), 2000, 2000);
    types.costs = Costs { slow: Duration::from_micros(50), spread: Spread::LogNormalByType, ..types.costs };
    // Long enough for the viewer to reach the middle of the second town.
    let towns = Scene { twist: Twist::Towns, ..scene(Types::Equal(TOWNS), 1000, 3400) };
    let small_sets = scene(falling_from(5000), 300, 400);
    let all_fit = Scene { twist: Twist::AllFit, ..scene(falling_from(400), 300, 200) };

    let no_workers = |scene| sets("hemiola-async-no-workers", Scene { workers: 0, ..scene }, Settings::priority_async);
    let plain_loop = |scene| entry("plain-loop", scene, PlainLoop::new);
    let mut among_small_sets = sharing_a_budget(small_sets);
    among_small_sets.extend([no_workers(small_sets), plain_loop(small_sets)]);
    let with_a_worker = sets("hemiola-async", all_fit, Settings::priority_async);
    [
        case("types", types, sharing_a_budget(types)),
        case("towns", towns, sharing_a_budget(towns)),
        case("small-sets", small_sets, among_small_sets),
        case("all-fit", all_fit, vec![plain_loop(all_fit), with_a_worker, no_workers(all_fit)]),
    ]
}

fn own_types(scene: Scene) -> Case {
    let mut entries = sharing_a_budget(scene);
    entries.push(sets("hemiola-all-cores", scene, Settings::all_cores));
    case(&short_count(scene.agents), scene, entries)
}

fn sharing_a_budget(scene: Scene) -> Vec<Entry> {
    vec![
        entry("round-robin", scene, EqualTime::new),
        entry("bands", scene, Bands::new),
        sets("hemiola-async", scene, Settings::priority_async),
    ]
}

/// A set for each type, each with an equal share of the frame budget.
fn sets(name: &'static str, scene: Scene, strategy: fn(Budget) -> Settings) -> Entry {
    let settings = strategy(Budget::Share(1.0)).with(|settings| settings.priority = Priority::distance(FALLOFF));
    entry(name, scene, move |scene| HemiolaSets::new(scene, &settings))
}
