//! Seeded games, against the least staleness that their budget could buy.

use std::f64::consts::TAU;
use std::time::Duration;

use fastrand::Rng;
use hemiola_tick::{Context, FrameBudget, PriorityInput, Settings, Tick, Viewer};

use crate::rig::{FRAME, Watch, ms, ns};

struct Agent {
    place: [f32; 2],
    /// In nanoseconds: the mean, and the standard deviation of its logarithm from tick to tick.
    cost: f64,
    noise: f64,
    random: Rng,
}

impl Tick<Watch> for Agent {
    fn tick(&mut self, watch: &Watch, _: &mut Context<Self>) {
        let factor = if self.noise > 0.0 {
            log_normal(&mut self.random, self.noise) / (self.noise.powi(2) / 2.0).exp()
        } else {
            1.0
        };
        watch.spend(ns((self.cost * factor) as u64));
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([self.place[0], 0.0, self.place[1]]))
    }
}

/// With a median of 1.
fn log_normal(random: &mut Rng, sigma: f64) -> f64 {
    (sigma * (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()).exp()
}

fn agent(random: &mut Rng, (x, side): (f32, f32), cost: f64) -> Agent {
    let place = [x + side * (random.f32() - 0.5), side * (random.f32() - 0.5)];
    Agent { place, cost: cost.round().max(1.0), noise: 0.0, random: random.fork() }
}

/// The least weighted mean staleness in frames, for agents of these weights and costs: intervals of max(1, k√(c/w)).
fn bound(agents: &[(f64, f64)], budget: Duration) -> f64 {
    let interval = |k: f64, (weight, cost): (f64, f64)| (k * (cost / weight).sqrt()).max(1.0);
    let (mut low, mut high) = (1e-9_f64, 1e3_f64);
    for _ in 0..25 {
        let k = (low * high).sqrt();
        let takes: f64 = agents.iter().map(|&agent| agent.1 / interval(k, agent)).sum();
        (low, high) = if takes > budget.as_nanos() as f64 { (k, high) } else { (low, k) };
    }
    agents.iter().map(|&agent| agent.0 * interval(high, agent) / 2.0).sum::<f64>()
        / agents.iter().map(|agent| agent.0).sum::<f64>()
}

/// Each set gets `Settings::budgeted()` and nothing else, and the viewer walks at 10 m/s.
#[track_caller]
fn assert_near_the_bound(sets: Vec<Vec<Agent>>) {
    let (mut watch, budget) = (Watch::default(), ms(2));
    let mut ticks = watch.manager(0);
    ticks.set_frame_budget(FrameBudget::Time(budget)).unwrap();
    let add = |(number, agents)| {
        let set = ticks.add_set::<Agent>(&format!("type {number}"), Settings::budgeted()).unwrap();
        ticks[set].extend::<Vec<_>>(agents);
        set
    };
    let sets: Vec<_> = sets.into_iter().enumerate().map(add).collect();
    let (mut staleness, mut least, mut spent) = (0.0, 0.0, Duration::ZERO);
    for frame in 0..1_200 {
        let (x, before) = (frame as f32 / 6.0 - 150.0, watch.now());
        ticks.set_viewers(&[Viewer::at([x, 0.0, 0.0])]);
        ticks.begin_frame(FRAME);
        ticks.run(&mut watch);
        spent += if frame >= 600 { watch.now() - before } else { Duration::ZERO };
        if frame >= 600 && frame % 13 == 0 {
            let (mut agents, mut stale) = (Vec::new(), 0.0);
            for (handle, agent) in sets.iter().flat_map(|&set| ticks[set].iter()) {
                let weight = 1.0 / (1.0 + f64::from((agent.place[0] - x).hypot(agent.place[1]) / 20.0).powi(2));
                stale += weight * (ticks[handle.set()].pending(handle).unwrap().div_duration_f64(FRAME) + 0.5);
                agents.push((weight, agent.cost));
            }
            staleness += stale / agents.iter().map(|agent| agent.0).sum::<f64>();
            least += bound(&agents, budget);
        }
    }
    // Some ticks are longer than the whole budget. The time that they overrun it by must not flatter.
    let overrun = spent.div_duration_f64(600 * budget).max(1.0);
    println!("{:.3} times the bound, in {:?} a frame", overrun * staleness / least, spent / 600);
    assert!(overrun * staleness / least <= 1.10 && overrun <= 1.03);
}

#[test]
fn one_set_of_uneven_costs() {
    let mut random = Rng::with_seed(1);
    let uneven = |_| {
        let cost = 500.0 * log_normal(&mut random, 1.98);
        agent(&mut random, (0.0, 1_000.0), cost)
    };
    assert_near_the_bound(vec![(0..30_000).map(uneven).collect()]);
}

#[test]
fn one_set_in_which_one_in_fifty_is_a_hundred_times_as_costly() {
    let mut random = Rng::with_seed(2);
    assert_near_the_bound(vec![
        (0..30_000).map(|i| agent(&mut random, (0.0, 1_000.0), if i % 50 == 0 { 5e4 } else { 5e2 })).collect(),
    ]);
}

#[test]
fn a_type_for_each_town() {
    let mut random = Rng::with_seed(3);
    let town = |town: i32| (0..4_000).map(|_| agent(&mut random, (600.0 * (town - 3) as f32, 200.0), 2e3)).collect();
    assert_near_the_bound((0..8).map(town).collect());
}

#[test]
fn five_hundred_types_of_different_size_and_cost() {
    let mut random = Rng::with_seed(4);
    let kind = |n: usize| {
        let cost = 2e3 * log_normal(&mut random, 1.38);
        (0..4_000 / n).map(|_| agent(&mut random, (0.0, 1_000.0), cost)).collect()
    };
    assert_near_the_bound((1..=500).map(kind).collect());
}

#[test]
fn costs_that_vary_from_tick_to_tick_and_not_from_object_to_object() {
    let mut random = Rng::with_seed(5);
    let kind = |cost| (0..10_000).map(|_| Agent { noise: 1.0, ..agent(&mut random, (0.0, 1_000.0), cost) }).collect();
    assert_near_the_bound([1e3, 8e3].map(kind).into());
}
