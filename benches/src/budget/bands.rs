//! Four distance bands, each with its own tick interval: what games usually do.
//!
//! They get every advantage. The edges and the intervals are tuned for the very path that the viewer will take, the
//! agents of a band are staggered evenly over its frames, and a timing wheel saves any pass over all of them. An agent
//! learns its band when it ticks. All types have the same bands.

use std::time::Duration;

use hemiola_jobs::prefetch;

use super::types::{Code, Types, codes};
use super::{Agent, Frame, Scene, Strategy};
use crate::case::timed;
use crate::race::frames_run;

const RING_METRES: f32 = 10.0;
/// The last ring holds all that lies beyond it too.
const RINGS: usize = 300;
const LONGEST_INTERVAL: f64 = 100_000.0;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The squared outer radii of the three inner bands.
    edges: [f32; 3],
    /// In frames.
    intervals: [u32; 4],
}

impl Layout {
    #[inline]
    pub(super) fn interval(&self, agent: &Agent, frame: &Frame) -> u32 {
        let squared = frame.squared_distance(agent);
        self.intervals[self.edges.iter().filter(|&&edge| squared >= edge).count()]
    }
}

pub(super) struct Bands {
    agents: Vec<Agent>,
    /// For each type, if there are several.
    codes: Option<Vec<Code>>,
    layout: Layout,
    /// The agents that are due in each coming frame, by its number modulo the length.
    wheel: Vec<Vec<u32>>,
}

impl Bands {
    pub(super) fn new(scene: &Scene) -> Self {
        let census = Census::take(scene);
        let mut ticks = scene.budget.div_duration_f64(scene.costs.mean() + Duration::from_nanos(10));
        // Rehearsals find what a tick really costs, with its cache misses and its bookkeeping.
        for _ in 0..2 {
            let cost = Self::with(scene, census.layout(ticks)).rehearse(scene);
            ticks = cost.map_or(ticks, |cost| scene.budget.as_secs_f64() / cost);
        }
        Self::with(scene, census.layout(ticks))
    }

    fn with(scene: &Scene, layout: Layout) -> Self {
        let wheel = vec![Vec::new(); layout.intervals.into_iter().fold(1, u32::max) as usize + 1];
        let codes = (scene.types != Types::One).then(|| codes().take(scene.type_sizes().len()).collect());
        let mut bands = Self { agents: scene.population().collect(), codes, layout, wheel };
        let mut frame = scene.start();
        scene.move_to(&mut frame, 0);
        (0..scene.agents as u32).for_each(|index| bands.schedule(index, &frame));
        bands
    }

    /// The median seconds a tick, if any ticked.
    fn rehearse(mut self, scene: &Scene) -> Option<f64> {
        let mut frame = scene.start();
        let cost = |number: u32| {
            scene.move_to(&mut frame, number);
            let due = self.wheel[number as usize % self.wheel.len()].len();
            let time = timed(|| self.tick(&mut frame));
            (due > 0).then(|| time.as_secs_f64() / due as f64)
        };
        let mut costs: Vec<_> = (1..=40).filter_map(cost).collect();
        costs.sort_by(f64::total_cmp);
        costs.get(costs.len() / 2).copied()
    }

    #[inline]
    fn schedule(&mut self, index: u32, frame: &Frame) {
        let interval = self.layout.interval(&self.agents[index as usize], frame);
        let due = frame.number + interval - (frame.number + index) % interval;
        let spoke = due % self.wheel.len() as u32;
        self.wheel[spoke as usize].push(index);
    }
}

impl Strategy for Bands {
    fn tick(&mut self, frame: &mut Frame) {
        let spoke = frame.number as usize % self.wheel.len();
        let mut due = std::mem::take(&mut self.wheel[spoke]);
        for (place, &index) in due.iter().enumerate() {
            due.get(place + 4).inspect(|&&ahead| prefetch(&self.agents[ahead as usize]));
            let agent = &mut self.agents[index as usize];
            match &self.codes {
                Some(codes) => (codes[usize::from(agent.kind)].step)(agent, frame),
                None => agent.step(frame),
            }
            self.schedule(index, frame);
        }
        due.clear();
        self.wheel[spoke] = due;
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        &mut self.agents[index]
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.agents.iter().for_each(visitor);
    }
}

/// The number of agents and their total weight within each distance of a viewer, averaged over the run.
pub(super) struct Census([(f64, f64); RINGS + 1]);

impl Census {
    pub(super) fn take(scene: &Scene) -> Self {
        const MOMENTS: usize = 32;
        let sample: Vec<_> = scene.population().step_by(scene.agents.div_ceil(20_000)).collect();
        let share = scene.agents as f64 / (sample.len() * MOMENTS) as f64;
        let (mut within, mut frame) = ([(0.0, 0.0); RINGS + 1], scene.start());
        for moment in 0..MOMENTS {
            scene.move_to(&mut frame, (frames_run(scene.frames) * (2 * moment + 1) / (2 * MOMENTS)) as u32);
            for agent in &sample {
                let ring = &mut within[((frame.squared_distance(agent).sqrt() / RING_METRES) as usize + 1).min(RINGS)];
                *ring = (ring.0 + share, ring.1 + share * f64::from(frame.weight(agent)));
            }
        }
        (1..=RINGS)
            .for_each(|ring| within[ring] = (within[ring].0 + within[ring - 1].0, within[ring].1 + within[ring - 1].1));
        Self(within)
    }

    /// Each band's agents and weight.
    fn bands(&self, [a, b, c]: [usize; 3]) -> [(f64, f64); 4] {
        [(0, a), (a, b), (b, c), (c, RINGS)]
            .map(|(from, to)| (self.0[to].0 - self.0[from].0, self.0[to].1 - self.0[from].1))
    }

    /// With the best intervals, staleness grows with the square of Σ √(agents × weight) over the bands.
    fn best_edges(&self) -> [usize; 3] {
        let cost = |edges| self.bands(edges).iter().map(|(agents, weight)| (agents * weight).sqrt()).sum::<f64>();
        let farthest = self.0.partition_point(|within| within.0 < self.0[RINGS].0);
        let all = (3..farthest).flat_map(|c| (2..c).flat_map(move |b| (1..b).map(move |a| [a, b, c])));
        all.map(|edges| (cost(edges), edges)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or([1, 2, 3], |(_, edges)| edges)
    }

    /// Shares `ticks` a frame among the bands. Each band's rounding is made up for by those beyond it.
    pub(super) fn layout(&self, mut ticks: f64) -> Layout {
        let edges = self.best_edges();
        let bands = self.bands(edges);
        let claims = bands.map(|(agents, weight)| (agents * weight).sqrt().max(1e-9));
        let intervals = [0, 1, 2, 3].map(|band| {
            let share = ticks.max(1e-9) * claims[band] / claims[band..].iter().sum::<f64>();
            let interval = (bands[band].0 / share).round().clamp(1.0, LONGEST_INTERVAL);
            ticks -= bands[band].0 / interval;
            interval as u32
        });
        Layout { edges: edges.map(|ring| (ring as f32 * RING_METRES).powi(2)), intervals }
    }
}
