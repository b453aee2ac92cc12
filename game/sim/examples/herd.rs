//! Plays the `herd` scene under each strategy and prints what a frame costs the game thread.
//!
//! `cargo run --release -p groveback-sim --example herd [STRATEGY...]`
//!
//! The contenders take turns in short rounds, so that a change in the machine's speed affects them all.

use std::error::Error;
use std::time::{Duration, Instant};

use groveback_sim::{Config, Game, Scene, Species, Strategy, Tour};
use hemiola_trace::AllocationMeter;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();

const FRAME: Duration = Duration::from_nanos(16_666_667);
const WARM_UP: usize = 40;
const ROUNDS: usize = 6;
const FRAMES_A_ROUND: usize = 100;
/// A round ends early after this long, which spares the wait for the slowest strategies.
const LONGEST_ROUND: Duration = Duration::from_millis(700);

struct Contender {
    game: Game,
    tour: Tour,
    meter: AllocationMeter,
    /// One entry a frame.
    sim_ms: Vec<f64>,
    ticked: Vec<f64>,
    allocations: Vec<f64>,
    late_frames: usize,
    /// Animals within 30 m that went without a tick, in the last frame of each round.
    near_missed: usize,
}

impl Contender {
    fn new(strategy: Strategy, scale: f32) -> Result<Self, Box<dyn Error>> {
        let mut game = Game::new(&Config { scene: Scene::Herd, strategy, scale, ..Config::default() })?;
        let mut tour = Tour::new();
        (0..WARM_UP).for_each(|_| game.step(&tour.next(&game), FRAME));
        let (sim_ms, ticked, allocations) = Default::default();
        Ok(Self {
            game,
            tour,
            meter: AllocationMeter::new(),
            sim_ms,
            ticked,
            allocations,
            late_frames: 0,
            near_missed: 0,
        })
    }

    fn play_round(&mut self) {
        let late = |game: &Game| game.stats().tick_sets.iter().map(|set| set.late_lists).sum::<u64>();
        let start = Instant::now();
        for _ in (0..FRAMES_A_ROUND).take_while(|_| start.elapsed() < LONGEST_ROUND) {
            let (input, was_late, allocated) = (self.tour.next(&self.game), late(&self.game), self.meter.allocations());
            let metered = self.meter.enter();
            self.game.step(&input, FRAME);
            drop(metered);
            let stats = self.game.stats();
            self.sim_ms.push(stats.sim.as_secs_f64() * 1e3);
            self.ticked.push(stats.tick_sets.iter().map(|set| set.ticked as f64).sum());
            self.allocations.push((self.meter.allocations() - allocated) as f64);
            self.late_frames += usize::from(late(&self.game) > was_late);
        }
        let (now, player) = (self.game.seconds(), self.game.player().position);
        let all = Species::ALL.into_iter().flat_map(|species| self.game.animals(species));
        self.near_missed +=
            all.filter(|view| view.time < now && view.position_at(now).distance(player) <= 30.0).count();
    }
}

fn quantile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

fn main() -> Result<(), Box<dyn Error>> {
    let named: Vec<Strategy> = std::env::args().skip(1).map(|name| name.parse()).collect::<Result<_, _>>()?;
    let strategies = if named.is_empty() { Strategy::ALL.to_vec() } else { named };
    let entries = strategies.into_iter().map(|strategy| (strategy, 1.0)).chain([(Strategy::PriorityAsync, 5.0)]);
    let mut contenders: Vec<_> =
        entries.map(|(strategy, scale)| Contender::new(strategy, scale)).collect::<Result<_, _>>()?;
    for _ in 0..ROUNDS {
        contenders.iter_mut().for_each(Contender::play_round);
    }
    println!("{:24} {:^20} {:^15} {:>7} {:>7} {:^11}", "", "sim ms", "ticks a frame", "late", "near", "allocations");
    println!(
        "{:18} {:>5} {:>6} {:>6} {:>6} {:>7} {:>7} {:>7} {:>7} {:>5} {:>5}",
        "strategy", "scale", "p50", "p99", "max", "p50", "least", "frames", "missed", "p50", "p99"
    );
    for Contender { game, mut sim_ms, mut ticked, mut allocations, late_frames, near_missed, .. } in contenders {
        let [p50, p99, max] = [0.5, 0.99, 1.0].map(|share| quantile(&mut sim_ms, share));
        let [usual, least] = [0.5, 0.0].map(|share| quantile(&mut ticked, share));
        let [allocated, allocated_p99] = [0.5, 0.99].map(|share| quantile(&mut allocations, share));
        let (strategy, scale, late) =
            (game.strategy(), game.config().scale, 100.0 * late_frames as f64 / sim_ms.len() as f64);
        println!(
            "{strategy:18} {scale:5} {p50:6.2} {p99:6.2} {max:6.2} {usual:7} {least:7} {late:6.1}% {near_missed:7} {allocated:5} {allocated_p99:5}"
        );
    }
    Ok(())
}
