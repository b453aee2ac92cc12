//! A square kilometre of agents, and the viewers among them. Distances are in metres from its centre.

use std::f32::consts::TAU;
use std::time::Duration;

use bevy_ecs::prelude::{Component, Resource};

use super::FRAME;
use super::costs::Costs;
use super::types::Types;
use crate::Options;
use crate::work::{Effort, Random, hash};

const HALF_SIDE: f32 = 500.0;
const PATH_RADIUS: f32 = 250.0;
const VIEWER_SPEED: f32 = 10.0;
const AGENT_SPEED: f32 = 2.0;
const TOWN_RADIUS: f32 = 100.0;
const TOWN_SPACING: f32 = 600.0;
pub(super) const TOWNS: usize = 8;
pub(super) const FALLOFF: f32 = 20.0;

/// How a case differs from the plain scene.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Twist {
    None,
    /// The viewer jumps to a random place every two seconds.
    Teleport,
    /// Half of the agents live in a town of 60 m radius, 120 m along the viewer's path.
    Crowd,
    /// Agents walk, and each frame 1% of them leave and as many join.
    Churn,
    /// 64 viewers, each on a circle of its own.
    ManyViewers,
    /// Other threads keep as many cores busy as there are workers.
    BusyCores,
    /// Every agent walks in every frame, apart from its ticks.
    Moving,
    /// Each type lives in a town of its own. The towns stand in a row, and the viewer walks up and down it.
    Towns,
    /// The budget has room for everyone.
    AllFit,
}

#[derive(Clone, Copy)]
pub(crate) struct Scene {
    pub(crate) agents: usize,
    pub(crate) types: Types,
    pub(crate) twist: Twist,
    pub(crate) budget: Duration,
    pub(crate) costs: Costs,
    pub(crate) workers: usize,
    /// Whether agents are prefetched before they are replaced.
    pub(crate) prefetches: bool,
    /// How many are timed.
    pub(crate) frames: usize,
}

impl Scene {
    pub(crate) fn new(agents: usize, options: &Options) -> Self {
        let Options { budget, workers, frames, .. } = *options;
        let (costs, frames) = (Costs::new(options), frames.unwrap_or(1000));
        Self { agents, types: Types::One, twist: Twist::None, budget, costs, workers, prefetches: true, frames }
    }

    pub(super) fn type_sizes(&self) -> Vec<usize> {
        self.types.sizes(self.agents)
    }

    /// Type by type.
    pub(super) fn population(&self) -> impl Iterator<Item = Agent> {
        let (mut random, sizes) = (Random::new(1), self.type_sizes());
        let efforts = self.costs.efforts(&sizes);
        let kinds = (0..).zip(sizes).flat_map(|(kind, size)| std::iter::repeat_n(kind, size));
        efforts.into_iter().zip(kinds).map(move |(effort, kind)| self.agent(&mut random, kind, effort, 0))
    }

    pub(super) fn agent(&self, random: &mut Random, kind: u16, effort: Effort, frame: u32) -> Agent {
        let position = match self.twist {
            Twist::Crowd if random.below(2) == 0 => within(on_path(120.0), 60.0, random),
            Twist::Towns => within([f32::from(kind) * TOWN_SPACING, 0.0], TOWN_RADIUS, random),
            _ => anywhere(random),
        };
        let heading = random.between(0.0, TAU);
        let under = |twist, speed| on_circle([0.0; 2], if self.twist == twist { speed } else { 0.0 }, heading);
        let (velocity, pace) =
            (under(Twist::Churn, AGENT_SPEED * FRAME.as_secs_f32()), under(Twist::Moving, AGENT_SPEED));
        Agent { position, velocity, pace, kind, last_tick: frame, ..Agent::new(effort, random.bits()) }
    }

    /// The state before the first frame, which is number 1.
    pub(crate) fn start(&self) -> Frame {
        Frame::default()
    }

    pub(crate) fn move_to(&self, frame: &mut Frame, number: u32) {
        let travelled = number as f32 * FRAME.as_secs_f32() * VIEWER_SPEED;
        frame.number = number;
        frame.viewers.clear();
        frame.viewers.push(match self.twist {
            Twist::Teleport => anywhere(&mut Random::new(u64::from(number / 120) + 1000)),
            Twist::Towns => {
                let row = (TOWNS - 1) as f32 * TOWN_SPACING;
                [row - (travelled % (2.0 * row) - row).abs(), 0.0]
            }
            _ => on_path(travelled),
        });
        if self.twist == Twist::ManyViewers {
            let mut random = Random::new(64);
            frame.viewers.extend((1..64).map(|_| on_circle(anywhere(&mut random), 50.0, travelled / 50.0)));
        }
    }
}

fn anywhere(random: &mut Random) -> [f32; 2] {
    [0; 2].map(|_| random.between(-HALF_SIDE, HALF_SIDE))
}

fn within(centre: [f32; 2], radius: f32, random: &mut Random) -> [f32; 2] {
    on_circle(centre, radius * random.between(0.0, 1.0).sqrt(), random.between(0.0, TAU))
}

fn on_path(travelled: f32) -> [f32; 2] {
    on_circle([0.0; 2], PATH_RADIUS, travelled / PATH_RADIUS)
}

fn on_circle([x, y]: [f32; 2], radius: f32, angle: f32) -> [f32; 2] {
    [x + radius * angle.cos(), y + radius * angle.sin()]
}

/// What a tick can see.
#[derive(Clone, Default, Resource)]
pub(crate) struct Frame {
    pub(crate) number: u32,
    pub(super) viewers: Vec<[f32; 2]>,
}

impl Frame {
    #[inline]
    pub(super) fn squared_distance(&self, agent: &Agent) -> f32 {
        let [x, y] = agent.position;
        let squared = self.viewers.iter().map(|[vx, vy]| (x - vx) * (x - vx) + (y - vy) * (y - vy));
        // Squares order as their bits do, and a minimum of integers vectorises.
        f32::from_bits(squared.map(f32::to_bits).fold(f32::MAX.to_bits(), u32::min))
    }

    #[inline]
    pub(super) fn weight(&self, agent: &Agent) -> f32 {
        1.0 / (1.0 + self.squared_distance(agent) / (FALLOFF * FALLOFF))
    }
}

/// One cache line.
#[derive(Component)]
#[repr(align(64))]
pub(crate) struct Agent {
    pub(super) position: [f32; 2],
    /// Metres a frame, made up for at each tick.
    velocity: [f32; 2],
    /// Metres a second, in [`walk`](Self::walk).
    pace: [f32; 2],
    state: u64,
    /// Its type, counted from zero.
    pub(super) kind: u16,
    pub(super) effort: Effort,
    /// For its next tick alone.
    pub(super) next_effort: Effort,
    /// A frame's number; at first, that of the frame in which it joined.
    pub(super) last_tick: u32,
    pub(super) ticks: u32,
    pub(super) longest_wait: u32,
}

impl Agent {
    /// One that stands at the centre.
    pub(super) fn new(effort: Effort, state: u64) -> Self {
        Self {
            position: [0.0; 2],
            velocity: [0.0; 2],
            pace: [0.0; 2],
            state,
            kind: 0,
            effort,
            next_effort: effort,
            last_tick: 0,
            ticks: 0,
            longest_wait: 0,
        }
    }

    #[inline]
    pub(super) fn step(&mut self, frame: &Frame) {
        self.step_with(frame, Effort::spend);
    }

    #[inline(always)]
    pub(super) fn step_with(&mut self, frame: &Frame, spend: impl Fn(Effort, u64) -> u64) {
        let wait = frame.number - self.last_tick;
        self.state = spend(std::mem::replace(&mut self.next_effort, self.effort), self.state);
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis] * wait as f32);
        self.last_tick = frame.number;
        self.ticks += 1;
        self.longest_wait = self.longest_wait.max(wait);
    }

    #[inline]
    pub(super) fn walk(&mut self, dt: f32) {
        self.position = [0, 1].map(|axis| self.position[axis] + self.pace[axis] * dt);
    }

    pub(super) fn checksum(&self) -> u64 {
        hash(self.state ^ u64::from(self.last_tick))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_lives_in_its_town_and_the_viewer_walks_to_the_next() {
        let scene = Scene { types: Types::Equal(TOWNS), twist: Twist::Towns, ..Scene::new(800, &Options::default()) };
        let mut frame = scene.start();
        // A town a minute, and back from the last.
        for (minute, town) in [(0, 0), (1, 1), (7, 7), (8, 6)] {
            scene.move_to(&mut frame, minute * 3600);
            let around = scene.population().filter(|agent| frame.squared_distance(agent).sqrt() < 100.1);
            assert_eq!(around.map(|agent| agent.kind).collect::<Vec<_>>(), [town; 100]);
        }
    }
}
