//! The figures of a run: JSON for `--report`, and the table that ends every run. `docs/game.md` explains the fields.

mod log;
mod spread;
mod table;

use std::{collections::BTreeMap, io};

use groveback_sim::{Game, Resource};
use hemiola_trace::{MemorySnapshot, Stat};
use serde::Serialize;

pub use log::{Drawn, FrameLog};
use spread::{Spread, milliseconds};
pub use table::bytes;

use crate::{ending::Ending, options::Options, session::Session};

/// Raised when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    scene: &'static str,
    scale: f32,
    seed: u64,
    strategy: &'static str,
    workers: usize,
    deterministic: bool,
    frames: u64,
    mode: &'static str,
    adapter: Option<String>,
    size: Option<[u32; 2]>,
    quality: Option<QualityReport>,
    state_hash: String,
    target_fps: u32,
    frame_ms: Spread<f64>,
    sim_ms: Spread<f64>,
    cpu_ms: Option<Spread<f64>>,
    gpu_ms: Option<Spread<f64>>,
    frames_in_flight: Option<u8>,
    frames_on_target: f64,
    graph: GraphReport,
    budget: BudgetReport,
    allocations_per_frame: Spread<u64>,
    animals_ticked: Spread<u64>,
    animals_startled: u64,
    staleness: StalenessReport,
    tick_sets: Vec<TickSetReport>,
    foliage: FoliageReport,
    geometry: Option<GeometryReport>,
    debris: DebrisReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    net: Option<NetReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preset: Option<PresetReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    map: Option<MapReport>,
    player: PlayerReport,
    memory: MemoryReport,
    stats: BTreeMap<&'static str, StatReport>,
}

#[derive(Serialize)]
struct QualityReport {
    setting: String,
    level: f32,
    changes: u32,
}

#[derive(Serialize)]
struct GraphReport {
    jobs: usize,
    covered_share: f64,
}

#[derive(Serialize)]
struct BudgetReport {
    total_ms: f64,
    spent_ms: Spread<f64>,
    users: Vec<BudgetUserReport>,
}

#[derive(Serialize)]
struct BudgetUserReport {
    name: &'static str,
    spent_ms: Spread<f64>,
}

#[derive(Serialize)]
struct StalenessReport {
    frames: Option<f64>,
    over_bound: Option<f64>,
}

#[derive(Serialize)]
struct TickSetReport {
    name: &'static str,
    objects: usize,
    budget_ms: Option<f64>,
    spent_ms: Spread<f64>,
    ticked: Spread<u64>,
    max_wait_ms: f64,
    late_lists: u64,
}

#[derive(Serialize)]
struct FoliageReport {
    plants: u64,
    ground_plants: u64,
    drawn: Spread<u64>,
    dropped: Spread<u64>,
    draw_calls: Spread<u64>,
    upload_bytes: Spread<u64>,
    gpu_bytes: u64,
}

#[derive(Serialize)]
struct GeometryReport {
    triangles: Spread<u64>,
    shadow_triangles: Spread<u64>,
}

#[derive(Serialize)]
struct DebrisReport {
    requested: u64,
    spawned: u64,
    pending: u64,
    skipped: u64,
    max_per_frame: u64,
    spawn_ms: Spread<f64>,
}

#[derive(Serialize)]
struct NetReport {
    server_tick: u64,
    foliage_hash: String,
    resyncs: u32,
    other_players: usize,
    bytes_received: u64,
    foliage_bytes_received: u64,
}

#[derive(Serialize)]
struct PresetReport {
    name: String,
    plants: usize,
    reloads: u32,
    error: Option<String>,
}

#[derive(Serialize)]
struct MapReport {
    name: String,
    actors: usize,
    loaded_actors: usize,
    changes: usize,
    troubles: Vec<String>,
}

#[derive(Serialize)]
struct PlayerReport {
    position: [f32; 3],
    riding: bool,
    pack: BTreeMap<&'static str, u32>,
    structures: usize,
}

#[derive(Serialize)]
struct MemoryReport {
    heap_bytes: usize,
    peak_heap_bytes: usize,
    attributed_share: f64,
    untracked_bytes: Option<usize>,
    gpu_bytes: u64,
    tags: Vec<TagReport>,
}

#[derive(Serialize)]
struct TagReport {
    name: &'static str,
    live_bytes: usize,
    peak_bytes: usize,
}

#[derive(Serialize)]
struct StatReport {
    last: f64,
    mean: f64,
    max: f64,
}

impl Report {
    pub fn new(options: &Options, session: &Session, ending: &Ending) -> Self {
        let (game, log, drawn) = (&session.game, &session.log.measured, session.log.last_drawn);
        let sim = game.stats();
        let measured = log.frames.max(1) as f64;
        let tick_sets = sim.tick_sets.iter().zip(&log.tick_sets).map(|(set, log)| TickSetReport {
            name: set.name,
            objects: set.objects,
            budget_ms: set.budget.map(milliseconds),
            spent_ms: log.spent.milliseconds(),
            ticked: log.ticked.counts(),
            max_wait_ms: milliseconds(log.max_wait),
            late_lists: set.late_lists,
        });
        let stats = Stat::all()
            .zip(&log.stats)
            .map(|(stat, &(sum, max))| (stat.name(), StatReport { last: stat.get(), mean: sum / measured, max }));
        let budget_users = sim.budget.users.iter().zip(&log.budget_users);
        let budget_users =
            budget_users.map(|(user, log)| BudgetUserReport { name: user.name, spent_ms: log.milliseconds() });
        let drawing = ending.drawing.as_ref();
        Self {
            version: VERSION,
            scene: game.config().scene.name(),
            scale: game.config().scale,
            seed: game.config().seed,
            strategy: game.strategy().name(),
            workers: options.workers,
            deterministic: options.deterministic,
            frames: session.log.frames,
            mode: ending.mode.name(),
            adapter: drawing.map(|drawing| drawing.adapter.clone()),
            size: drawing.map(|drawing| drawing.size),
            quality: drawing.map(|drawing| QualityReport {
                setting: options.quality.to_string(),
                level: drawing.level,
                changes: drawing.level_changes,
            }),
            state_hash: format!("{:016x}", game.state_hash()),
            target_fps: game.config().target_fps,
            frame_ms: log.frame.milliseconds(),
            sim_ms: log.sim.milliseconds(),
            cpu_ms: (!log.cpu.is_empty()).then(|| log.cpu.milliseconds()),
            gpu_ms: (!log.gpu.is_empty()).then(|| log.gpu.milliseconds()),
            frames_in_flight: drawing.map(|_| options.frames_in_flight),
            graph: GraphReport {
                jobs: sim.jobs,
                covered_share: log.in_graph.as_secs_f64() / log.working.as_secs_f64().max(f64::MIN_POSITIVE),
            },
            budget: BudgetReport {
                total_ms: milliseconds(game.tick_budget()),
                spent_ms: log.budget.milliseconds(),
                users: budget_users.collect(),
            },
            frames_on_target: log.on_target as f64 / measured,
            allocations_per_frame: log.allocations.counts(),
            animals_ticked: log.ticked.counts(),
            animals_startled: log.startled,
            staleness: StalenessReport { frames: log.staleness.frames(), over_bound: log.staleness.over_bound(game) },
            tick_sets: tick_sets.collect(),
            foliage: FoliageReport {
                plants: sim.plants,
                ground_plants: game.view().ground_plants(),
                drawn: log.plants_drawn.counts(),
                dropped: log.plants_dropped.counts(),
                draw_calls: log.draw_calls.counts(),
                upload_bytes: log.upload_bytes.counts(),
                gpu_bytes: drawn.map_or(0, |drawn| drawn.garden_gpu_bytes),
            },
            geometry: drawn.map(|_| GeometryReport {
                triangles: log.triangles.counts(),
                shadow_triangles: log.shadow_triangles.counts(),
            }),
            debris: DebrisReport {
                requested: sim.debris.requested,
                spawned: sim.debris.spawned,
                pending: sim.debris.pending,
                skipped: sim.debris.skipped,
                max_per_frame: sim.debris.max_per_frame,
                spawn_ms: log.debris_spawn.milliseconds(),
            },
            net: game.net().map(|net| NetReport {
                server_tick: net.server_tick,
                foliage_hash: format!("{:016x}", net.foliage_hash),
                resyncs: net.resyncs,
                other_players: game.other_players().count(),
                bytes_received: net.bytes_received,
                foliage_bytes_received: net.foliage_bytes,
            }),
            preset: options.content.preset.as_ref().and(game.presets().first()).map(|preset| PresetReport {
                name: preset.name().to_owned(),
                plants: preset.plants().len(),
                reloads: game.content_version().saturating_sub(1),
                error: session.preset_error.clone(),
            }),
            map: game.map().zip(game.actors()).map(|(index, runtime)| MapReport {
                name: game.maps()[index].name().into(),
                actors: runtime.world().actor_count(),
                loaded_actors: runtime.stats().actors,
                changes: runtime.changes_since(0).count(),
                troubles: game.map_troubles().to_vec(),
            }),
            player: PlayerReport::new(game),
            memory: MemoryReport::new(&ending.memory, drawn.map_or(0, |drawn| drawn.gpu_bytes)),
            stats: stats.collect(),
        }
    }

    pub fn write_json(&self, out: &mut dyn io::Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }
}

impl PlayerReport {
    fn new(game: &Game) -> Self {
        Self {
            position: game.player().position.to_array(),
            riding: game.player().riding.is_some(),
            pack: Resource::ALL.into_iter().map(|resource| (resource.name(), game.pack()[resource])).collect(),
            structures: game.structures().count(),
        }
    }
}

impl MemoryReport {
    fn new(snapshot: &MemorySnapshot, gpu_bytes: u64) -> Self {
        let tags = snapshot.tags.iter();
        Self {
            heap_bytes: snapshot.heap_bytes,
            peak_heap_bytes: snapshot.peak_heap_bytes,
            attributed_share: snapshot.attributed_share(),
            untracked_bytes: snapshot.untracked_bytes(),
            gpu_bytes,
            tags: tags
                .map(|tag| TagReport { name: tag.name, live_bytes: tag.live_bytes, peak_bytes: tag.peak_bytes })
                .collect(),
        }
    }
}
