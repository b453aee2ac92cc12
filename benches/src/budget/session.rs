//! Plays a scene with one strategy.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::staleness::Staleness;
use super::{Frame, Scene, Strategy, Twist};
use crate::case::timed;
use crate::work::{Effort, Random};
use crate::{Contender, Freshness};

/// What the game thread does between the start of the frame and the ticks. It is not counted.
const OTHER_WORK: Duration = Duration::from_millis(4);
/// How many leavers are prefetched at once.
const CHURN_BATCH: usize = 64;

pub(super) struct Session<S> {
    scene: Scene,
    strategy: S,
    frame: Frame,
    staleness: Staleness,
    random: Random,
    churn: Duration,
    moves: Vec<Duration>,
    hogs: Option<Hogs>,
}

impl<S: Strategy> Session<S> {
    pub(super) fn new(scene: Scene, strategy: S) -> Self {
        let (frame, staleness, random) = (scene.start(), Staleness::new(scene.agents), Random::new(2));
        Self { scene, strategy, frame, staleness, random, churn: Duration::ZERO, moves: Vec::new(), hogs: None }
    }

    fn churn(&mut self) {
        let (scene, effort) = (&self.scene, Effort::lasting(self.scene.costs.usual));
        let arrival =
            |_| (self.random.below(scene.agents), scene.agent(&mut self.random, 0, effort, self.frame.number));
        let (leavers, newcomers): (Vec<_>, Vec<_>) = (0..self.scene.agents / 100).map(arrival).unzip();
        let mut newcomers = newcomers.into_iter();
        self.churn += timed(|| {
            for batch in leavers.chunks(CHURN_BATCH) {
                if self.scene.prefetches {
                    self.strategy.prefetch(batch);
                }
                for (&index, newcomer) in batch.iter().zip(&mut newcomers) {
                    self.staleness.retire(&self.strategy.replace(index, newcomer), &self.frame);
                }
            }
        });
    }
}

impl<S: Strategy> Contender for Session<S> {
    fn frame(&mut self) -> Duration {
        let number = self.frame.number + 1;
        self.scene.move_to(&mut self.frame, number);
        for index in self.scene.costs.burst_in(number, self.scene.agents) {
            self.strategy.agent_mut(index).next_effort = Effort::lasting(self.scene.costs.slow);
        }
        let early = timed(|| self.strategy.begin(&self.frame));
        let start = Instant::now();
        if self.scene.twist == Twist::Moving {
            self.moves.push(timed(|| self.strategy.walk()));
        }
        // The rest of the other work touches no memory, so it matters only if some other thread runs meanwhile, or where
        // times are compared: the longer a frame, the more of a shared cache others have taken by the next.
        let always = matches!(self.scene.twist, Twist::BusyCores | Twist::Moving | Twist::AllFit);
        if always || self.strategy.uses_workers() && self.scene.workers > 0 {
            while start.elapsed() < OTHER_WORK {}
        }
        let late = timed(|| self.strategy.tick(&mut self.frame));
        self.strategy.read_stats();
        self.staleness.observe(&self.strategy, &self.frame, early + late);
        if self.scene.twist == Twist::Churn {
            self.churn();
        }
        early + late
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0_u64;
        self.strategy.visit(&mut |agent| sum = sum.wrapping_add(agent.checksum()));
        sum
    }

    fn set_active(&mut self, active: bool) {
        // Before the strategy pins this thread, or they would inherit its core.
        self.hogs = (active && self.scene.twist == Twist::BusyCores).then(|| Hogs::start(self.scene.workers.max(1)));
        self.strategy.set_active(active);
    }

    fn freshness(&mut self) -> Option<Freshness> {
        let churn = (self.scene.twist == Twist::Churn).then(|| self.churn / self.frame.number.max(1));
        self.moves.sort_unstable();
        let [churn_ns, move_ns] =
            [churn, self.moves.get(self.moves.len() / 2).copied()].map(|time| Some(time?.as_nanos() as u64));
        Some(Freshness { churn_ns, move_ns, ..self.staleness.report(&self.strategy, &self.frame, self.scene.budget) })
    }
}

/// Threads that compute without pause, as a software renderer or another program would.
struct Hogs {
    stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Hogs {
    fn start(count: usize) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        // No `spin_loop` hint: a hypervisor would take it as leave to give the core away.
        let hog = |stop: Arc<AtomicBool>| thread::spawn(move || while !std::hint::black_box(stop.load(Relaxed)) {});
        Self { threads: std::iter::repeat_n(Arc::clone(&stop), count).map(hog).collect(), stop }
    }
}

impl Drop for Hogs {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
