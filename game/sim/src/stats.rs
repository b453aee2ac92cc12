//! The figures of one frame, for reports and the overlay.

use std::time::Duration;

use hemiola_foliage::DebrisStats;
use hemiola_jobs::Graph;
use hemiola_trace::Stat;

use crate::BudgetStats;

/// What the last [`step`](crate::Game::step) did and cost.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameStats {
    /// The game thread's time in the step. In a frame that is drawn, the time of the jobs that do not draw.
    pub sim: Duration,
    /// How long the frame's graph ran.
    pub graph: Duration,
    /// How many jobs it has.
    pub jobs: usize,
    /// The animals that heard the horn, and searched for a way out.
    pub startled: u32,
    /// The frame's budget, and who spent it.
    pub budget: BudgetStats,
    /// By [`Species`](crate::Species).
    pub tick_sets: [TickSetStats; 8],
    /// On all creatures together, standing or not.
    pub plants: u64,
    /// The falling plants.
    pub debris: DebrisStats,
}

impl FrameStats {
    pub(crate) fn note_graph(&mut self, graph: &Graph) {
        (self.graph, self.jobs) = (graph.stats().duration, graph.job_times().count());
    }
}

/// One species in one frame.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TickSetStats {
    /// The species.
    pub name: &'static str,
    /// How many there are.
    pub objects: usize,
    /// The time that it was allowed, if the strategy has a time budget.
    pub budget: Option<Duration>,
    /// The time that it took the game thread.
    pub spent: Duration,
    /// How many ticked.
    pub ticked: usize,
    /// The longest that one of them has gone without a tick.
    pub max_wait: Duration,
    /// Frames so far whose ranked list was not ready.
    pub late_lists: u64,
}

/// The game's entries in the stats registry, which Tracy and trace files plot.
pub(crate) struct Plots {
    sim: Stat,
    ticked: Stat,
    backlog: Stat,
    startled: Stat,
}

impl Plots {
    pub(crate) fn new() -> Self {
        Self {
            sim: Stat::timer("game/sim"),
            ticked: Stat::counter("game/animals ticked"),
            backlog: Stat::counter("game/debris backlog"),
            startled: Stat::counter("game/animals startled"),
        }
    }

    pub(crate) fn set(&self, stats: &FrameStats) {
        self.sim.set(stats.sim.as_secs_f64() * 1e3);
        self.ticked.set(stats.tick_sets.iter().map(|set| set.ticked as f64).sum());
        self.backlog.set(stats.debris.pending as f64);
        self.startled.set(stats.startled.into());
    }
}
