//! The summary table.

use std::fmt::{self, Display, Formatter};

use super::{NetReport, Report, spread::Spread};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { scene, seed, strategy, workers, frames, mode, state_hash, foliage, debris, memory, .. } = self;
        writeln!(f, "{scene}, seed {seed}, {strategy}, workers {workers}: {frames} frames, {mode}")?;
        if let (Some(adapter), Some([width, height]), Some(quality)) = (&self.adapter, self.size, &self.quality) {
            writeln!(f, "{adapter}, {width}x{height}, quality {} (level {:.2})", quality.setting, quality.level)?;
        }

        writeln!(f, "\n{:20}{:>11}{:>11}{:>11}", "each frame", "p50", "p99", "max")?;
        row(f, "frame, ms", self.frame_ms)?;
        row(f, "simulation, ms", self.sim_ms)?;
        self.cpu_ms.map_or(Ok(()), |cpu| row(f, "game thread, ms", cpu))?;
        self.gpu_ms.map_or(Ok(()), |gpu| row(f, "GPU, ms", gpu))?;
        row(f, &format!("budget of {:.2} ms", self.budget.total_ms), self.budget.spent_ms)?;
        self.budget.users.iter().try_for_each(|user| row(f, &format!("  {}", user.name), user.spent_ms))?;
        row(f, "animals ticked", self.animals_ticked)?;
        row(f, "allocations", self.allocations_per_frame)?;
        if self.adapter.is_some() {
            self.geometry.as_ref().map_or(Ok(()), |geometry| row(f, "triangles", geometry.triangles))?;
            row(f, "plants drawn", foliage.drawn)?;
            row(f, "plant draw calls", foliage.draw_calls)?;
            row(f, "plant upload, bytes", foliage.upload_bytes)?;
        }

        writeln!(f, "\ntick set      objects     ticked   spent ms  budget ms  max wait ms  late lists")?;
        for set in &self.tick_sets {
            let budget = set.budget_ms.map_or("none".to_owned(), |budget| format!("{budget:.3}"));
            writeln!(
                f,
                "{:10}{:>11}{:>11}{:>11.3}{budget:>11}{:>13.0}{:>12}",
                set.name, set.objects, set.ticked.p50, set.spent_ms.p50, set.max_wait_ms, set.late_lists
            )?;
        }

        writeln!(f, "\non target   {:.1}% of frames within {} Hz", 100.0 * self.frames_on_target, self.target_fps)?;
        if let (Some(frames), Some(ratio)) = (self.staleness.frames, self.staleness.over_bound) {
            writeln!(f, "staleness   {frames:.2} frames, {ratio:.2} times the least that the time could buy")?;
        }
        writeln!(
            f,
            "plants      {}; debris {} requested, {} spawned (at most {} a frame), {} skipped",
            foliage.plants, debris.requested, debris.spawned, debris.max_per_frame, debris.skipped
        )?;
        let (heap, gpu) = (bytes(memory.heap_bytes as f64), bytes(memory.gpu_bytes as f64));
        writeln!(f, "memory      {heap} heap, {:.0}% attributed; {gpu} GPU", 100.0 * memory.attributed_share)?;
        if let Some(NetReport { server_tick, foliage_hash, resyncs, bytes_received, .. }) = &self.net {
            let received = bytes(*bytes_received as f64);
            writeln!(
                f,
                "server      foliage hash {foliage_hash} at tick {server_tick}, {resyncs} resyncs, {received} received"
            )?;
        }
        writeln!(f, "state hash  {state_hash}")
    }
}

/// Times get two decimals; the precision means nothing to counts.
fn row<T: Display>(f: &mut Formatter<'_>, name: &str, spread: Spread<T>) -> fmt::Result {
    writeln!(f, "{name:20}{:>11.2}{:>11.2}{:>11.2}", spread.p50, spread.p99, spread.max)
}

/// A size, or a change in size, for people to read.
pub fn bytes(count: f64) -> String {
    let unit = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|&(size, _)| count.abs() >= size);
    unit.map_or_else(|| format!("{count} B"), |(size, name)| format!("{:.1} {name}", count / size))
}
