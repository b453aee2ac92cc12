//! The `budget` group: more objects than a time budget has room for.

mod bands;
pub(crate) mod bevy;
mod costs;
mod hemiola;
mod peers;
mod scene;
mod session;
mod staleness;

use std::time::Duration;

use hemiola_tick::{Budget, Settings};

use costs::Costs;
pub(crate) use hemiola::Hemiola;
pub(crate) use peers::RoundRobin;
pub(crate) use scene::{Agent, Frame, Scene, Twist};
use session::Session;

use crate::case::short_count;
use crate::{Case, Entry, Group, Options};

/// A way to choose who ticks.
pub(crate) trait Strategy {
    /// Before the frame's other work.
    fn begin(&mut self, _frame: &Frame) {}

    /// Moves every agent, as part of the other work. Only the strategies of a [`Twist::Moving`] case need it.
    fn walk(&mut self) {
        unreachable!("this strategy has no case in which agents move");
    }

    /// After the other work.
    fn tick(&mut self, frame: &mut Frame);

    /// `index` is below the number of agents.
    fn agent_mut(&mut self, index: usize) -> &mut Agent;

    /// Before these agents are replaced.
    fn prefetch(&mut self, indices: &[usize]) {
        indices.iter().for_each(|&index| hemiola_jobs::prefetch(self.agent_mut(index)));
    }

    /// One agent leaves and is returned, and `newcomer` joins. In a plain list it takes over the leaver's turn.
    fn replace(&mut self, index: usize, newcomer: Agent) -> Agent {
        std::mem::replace(self.agent_mut(index), newcomer)
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent));

    fn set_active(&mut self, _active: bool) {}

    fn uses_workers(&self) -> bool {
        false
    }

    /// For a strategy that keeps such stats.
    fn ranking(&self) -> Option<Ranking> {
        None
    }
}

/// Totals over all frames so far.
#[derive(Clone, Copy)]
pub(crate) struct Ranking {
    time: Duration,
    late_lists: u64,
}

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let plain = Scene::new(options.objects.unwrap_or(200_000), options);
    let sized = |agents: usize| case(&short_count(agents), Scene { agents, ..plain }, true);
    if options.is_custom() {
        return vec![sized(plain.agents)];
    }
    let twisted = |name: &str, twist: Twist, all: bool| case(name, Scene { twist, ..plain }, all);
    let orders = Costs { burst: 200, slow: Duration::from_micros(200), ..plain.costs };
    let mixed =
        Costs { usual: Duration::from_nanos(200), slow: Duration::from_micros(20), log_normal: true, ..plain.costs };
    let mut cases = vec![
        case("orders", Scene { costs: orders, ..plain }, true),
        case("mixed", Scene { costs: mixed, ..plain }, true),
        sized(20_000),
        sized(200_000),
        sized(1_000_000),
        case("no-workers", Scene { agents: 1_000_000, workers: 0, ..plain }, false),
        twisted("teleport", Twist::Teleport, true),
        twisted("crowd", Twist::Crowd, true),
        twisted("churn", Twist::Churn, false),
        twisted("viewers-64", Twist::ManyViewers, false),
        twisted("busy-core", Twist::BusyCores, false),
    ];
    // Further points for the chart of staleness against time.
    cases.extend(
        [plain.budget / 4, plain.budget * 2].map(|budget| {
            case(&format!("200k-{}ms", budget.as_micros() as f64 / 1e3), Scene { budget, ..plain }, false)
        }),
    );
    if options.long_cases {
        cases.push(case("10m", Scene { agents: 10_000_000, frames: options.frames.unwrap_or(6000), ..plain }, false));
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

/// Without `all`, the contenders that score on the game thread or tick on workers are left out, to save time.
fn case(name: &str, scene: Scene, all: bool) -> Case {
    let hemiola = |name: &'static str, settings: fn(Budget) -> Settings, pinned: bool| {
        entry(name, scene, move |scene| Hemiola::new(scene, settings(Budget::Time(scene.budget)), pinned))
    };
    let mut entries = vec![entry("round-robin", scene, RoundRobin::new)];
    if scene.costs.are_uneven() {
        entries.push(entry("round-robin-checked", scene, RoundRobin::checked));
    }
    entries.push(entry("bands", scene, bands::Bands::new));
    if all {
        entries.push(entry("sort-inline", scene, peers::SortInline::new));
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
    let name = name.to_owned();
    Case { group: Group::Budget, name, objects: scene.agents, frames: scene.frames, note: None, entries }
}

/// What a frame stands for.
pub(crate) const FRAME: Duration = Duration::from_nanos(16_666_667);
