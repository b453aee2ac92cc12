//! What is kept of each frame for the report.

use std::time::Duration;

use groveback_sim::{Game, Staleness};
use hemiola_trace::Stat;

use super::spread::Series;

/// The first frames compile pipelines and fill caches. They count only in a run that has no others.
const WARM_UP: u64 = 30;

/// What drawing a frame cost.
pub struct Drawn {
    /// The game thread's time, without any wait.
    pub cpu: Duration,
    pub gpu: Option<Duration>,
    pub stats: hemiola_render::Stats,
}

#[derive(Default)]
pub struct FrameLog {
    pub frames: u64,
    pub(super) measured: Measured,
    /// What the renderer said of the last frame that was drawn.
    pub last_drawn: Option<hemiola_render::Stats>,
}

/// The frames after warm-up.
#[derive(Default)]
pub(super) struct Measured {
    pub frames: u64,
    pub on_target: u64,
    pub frame: Series,
    pub sim: Series,
    pub cpu: Series,
    pub gpu: Series,
    /// The game thread's working time, and the part of it that was inside the frame's graph.
    pub working: Duration,
    pub in_graph: Duration,
    pub startled: u64,
    /// What each user of the budget spent, and all of them together.
    pub budget_users: Vec<Series>,
    pub budget: Series,
    pub allocations: Series,
    pub ticked: Series,
    pub staleness: Staleness,
    pub tick_sets: Vec<TickSetLog>,
    pub plants_drawn: Series,
    pub plants_dropped: Series,
    pub triangles: Series,
    pub shadow_triangles: Series,
    pub draw_calls: Series,
    pub upload_bytes: Series,
    pub debris_spawn: Series,
    /// The sum and the largest value of each stat, in the registry's order.
    pub stats: Vec<(f64, f64)>,
}

#[derive(Default)]
pub(super) struct TickSetLog {
    pub spent: Series,
    pub ticked: Series,
    pub max_wait: Duration,
}

impl FrameLog {
    pub fn add(&mut self, work: Duration, target: Duration, game: &Game, allocations: u64, drawn: Option<Drawn>) {
        if self.frames == WARM_UP {
            self.measured = Measured::default();
        }
        self.frames += 1;
        let (log, sim) = (&mut self.measured, game.stats());
        log.staleness.observe(game);
        log.frames += 1;
        log.on_target += u64::from(work <= target);
        log.frame.add_time(work);
        log.sim.add_time(sim.sim);
        log.working += drawn.as_ref().map_or(work, |drawn| drawn.cpu);
        log.in_graph += sim.graph;
        log.startled += u64::from(sim.startled);
        log.budget.add_time(sim.budget.spent());
        log.budget_users.resize_with(sim.budget.users.len(), Series::default);
        log.budget_users.iter_mut().zip(&sim.budget.users).for_each(|(log, user)| log.add_time(user.spent));
        log.allocations.add(allocations);
        log.ticked.add(sim.tick_sets.iter().map(|set| set.ticked as u64).sum());
        log.debris_spawn.add_time(sim.debris.spawn_time);
        log.tick_sets.resize_with(sim.tick_sets.len(), TickSetLog::default);
        for (log, set) in log.tick_sets.iter_mut().zip(&sim.tick_sets) {
            log.spent.add_time(set.spent);
            log.ticked.add(set.ticked as u64);
            log.max_wait = log.max_wait.max(set.max_wait);
        }
        log.stats.resize(Stat::all().count(), (0.0, 0.0));
        for ((sum, max), stat) in log.stats.iter_mut().zip(Stat::all()) {
            *sum += stat.get();
            *max = max.max(stat.get());
        }
        if let Some(Drawn { cpu, gpu, stats: drawn }) = drawn {
            log.cpu.add_time(cpu);
            gpu.into_iter().for_each(|gpu| log.gpu.add_time(gpu));
            log.plants_drawn.add(drawn.plants_drawn as u64);
            log.plants_dropped.add(drawn.plants_dropped.into());
            log.triangles.add(drawn.triangles);
            log.shadow_triangles.add(drawn.shadow_triangles);
            log.draw_calls.add(drawn.garden_draw_calls as u64);
            log.upload_bytes.add(drawn.garden_upload_bytes);
            self.last_drawn = Some(drawn);
        }
    }
}
