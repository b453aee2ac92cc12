//! The `budget` group: more objects than a time budget has room for.

mod bands;
mod hemiola;
mod peers;
mod scene;
mod session;
mod staleness;

use std::time::Duration;

use hemiola_tick::{Budget, Settings};

pub(crate) use hemiola::Hemiola;
pub(crate) use scene::{Agent, Frame, Scene, Twist};
use session::Session;

use crate::case::short_count;
use crate::{Case, Entry, Group, Options};

/// A way to choose who ticks.
pub(crate) trait Strategy {
    /// Before the frame's other work.
    fn begin(&mut self, _frame: &Frame) {}

    /// After it.
    fn tick(&mut self, frame: &mut Frame);

    /// One agent leaves and is returned, and `newcomer` joins. `index` is below the number of agents.
    fn replace(&mut self, index: usize, newcomer: Agent) -> Agent;

    fn visit(&self, visitor: &mut dyn FnMut(&Agent));

    fn set_active(&mut self, _active: bool) {}
}

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let plain = Scene::new(options.objects.unwrap_or(200_000), options);
    let sized = |agents: usize| case(short_count(agents), Scene { agents, ..plain }, true);
    if options.objects.is_some() {
        return vec![sized(plain.agents)];
    }
    let twisted = |name: &str, twist: Twist, all: bool| case(name.to_owned(), Scene { twist, ..plain }, all);
    let mut cases = vec![
        sized(20_000),
        sized(200_000),
        sized(1_000_000),
        twisted("teleport", Twist::Teleport, true),
        twisted("crowd", Twist::Crowd, true),
        twisted("churn", Twist::Churn, false),
        twisted("viewers-64", Twist::ManyViewers, false),
        twisted("busy-core", Twist::BusyCores, false),
    ];
    // Further points for the chart of staleness against time.
    cases.extend(
        [plain.budget / 4, plain.budget * 2].map(|budget| {
            case(format!("200k-{}ms", budget.as_micros() as f64 / 1e3), Scene { budget, ..plain }, false)
        }),
    );
    cases
}

/// Without `all`, the contenders that score on the game thread are left out, to save time.
fn case(name: String, scene: Scene, all: bool) -> Case {
    fn entry<S: Strategy + 'static>(name: &'static str, scene: Scene, build: impl Fn(&Scene) -> S + 'static) -> Entry {
        Entry::new(name, move || Session::new(scene, build(&scene)))
    }
    let hemiola = |name: &'static str, settings: fn(Budget) -> Settings, pinned: bool| {
        entry(name, scene, move |scene| Hemiola::new(scene, settings(Budget::Time(scene.budget)), pinned))
    };
    let mut entries =
        vec![entry("round-robin", scene, peers::RoundRobin::new), entry("bands", scene, bands::Bands::new)];
    if all {
        entries.push(entry("sort-inline", scene, peers::SortInline::new));
        entries.push(hemiola("hemiola-inline", Settings::priority_inline, false));
        entries.push(hemiola("hemiola-parallel", Settings::priority_parallel, false));
    }
    entries.push(hemiola("hemiola-async", Settings::priority_async, false));
    if scene.twist == Twist::BusyCores && hemiola_jobs::Jobs::new(0).pin_threads().is_ok() {
        entries.push(hemiola("hemiola-async-pinned", Settings::priority_async, true));
    }
    Case { group: Group::Budget, name, objects: scene.agents, frames: scene.frames, note: None, entries }
}

/// What a frame stands for.
const FRAME: Duration = Duration::from_nanos(16_666_667);
