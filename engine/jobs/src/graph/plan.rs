//! Gives each node a home thread and a rank, from measured times. A plan only steers; no result depends on it.

use std::cmp::Reverse;
use std::ops::Range;

use super::shape::{Role, Shape};

/// What a node is taken to cost until it has been measured.
const UNKNOWN_NANOS: u64 = 8_000;
/// Shorter jobs are planned as if this long, so that the noise in their times does not move them between threads.
const LEAST_PLANNED_NANOS: u64 = 4_000;
/// The plan is kept until the changes in the nodes' costs add up to the total cost over this.
const DRIFT_DIVISOR: u64 = 16;
/// A batch lasts for a thread's share of the run over this, within `BATCH_NANOS`.
const BATCHES_PER_THREAD: u64 = 128;
const BATCH_NANOS: (u64, u64) = (12_000, 32_000);
/// A job that has taken this long is claimed alone for so many timed runs, in case it does so again.
const BURST_NANOS: u64 = 100_000;
const RUNS_AFTER_BURST: u16 = 1024;
/// An edge between two threads is taken to cost as much as this many pairs of neighbours that are on different ones.
const PARTINGS_PER_CROSSING: usize = 4;

pub(super) struct Plan {
    /// Expected nanoseconds for each node.
    costs: Vec<u64>,
    /// For each node, the timed runs until its last burst is forgotten.
    wary_for: Vec<u16>,
    /// The costs that the present plan was made from.
    planned: Vec<u64>,
    /// For each node, the planned length of the longest chain that it starts.
    pub(super) chains: Vec<u64>,
    /// For each node, its queue: that of a home, or the last, which is for the game thread's own jobs.
    pub(super) queue_of: Vec<u32>,
    /// Nodes by queue. Within one, the head of the longest chain comes first.
    pub(super) ranked: Vec<u32>,
    /// A thread claims several ready nodes at once until they add up to this, to share the cost of claiming.
    pub(super) batch_nanos: u64,
    /// Nodes by level, which is the most edges that lead to them, in the order of each `Layout`.
    by_level: [Vec<u32>; 2],
    levels: Vec<Range<usize>>,
    layout: Layout,
    /// The shape with its edges turned round.
    backwards: Shape,
    /// Scratch: each home's cost in the level at hand.
    loads: Vec<u64>,
}

const UNPLACED: u32 = u32::MAX;

/// How the nodes of a level are dealt to the homes.
#[derive(Clone, Copy)]
enum Layout {
    /// In runs, as they were declared. Jobs that were declared together are likely to have their data together.
    InBlocks,
    /// With their predecessors, whose output they are likely to read.
    AlongEdges,
}

impl Plan {
    pub(super) fn new(shape: &Shape) -> Self {
        let backwards = shape.reversed();
        let (by_level, levels) = levels(shape, &backwards);
        Self {
            costs: vec![UNKNOWN_NANOS; shape.len()],
            wary_for: vec![0; shape.len()],
            planned: vec![0; shape.len()],
            chains: vec![0; shape.len()],
            queue_of: vec![0; shape.len()],
            ranked: (0..shape.len() as u32).collect(),
            batch_nanos: 0,
            by_level,
            levels,
            layout: Layout::AlongEdges,
            backwards,
            loads: Vec::new(),
        }
    }

    /// The nanoseconds to allow for a node when filling a batch.
    #[inline]
    pub(super) fn allowance(&self, node: usize) -> u64 {
        if self.wary_for[node] == 0 { self.costs[node] } else { self.costs[node].max(self.batch_nanos) }
    }

    /// Takes measured times into account. Returns whether the plan is now out of date.
    pub(super) fn learn(&mut self, nanos: impl Fn(usize) -> u64, earlier_runs: u64) -> bool {
        let (mut drift, mut total) = (0, 0);
        for (node, (cost, &planned)) in self.costs.iter_mut().zip(&self.planned).enumerate() {
            // A job that was cold or preempted once should not look long for many frames.
            *cost = match earlier_runs {
                0 => nanos(node),
                1 => nanos(node).min(*cost),
                _ => (*cost + nanos(node).min(*cost * 4 + 100)) / 2,
            };
            let (burst, wary) = (earlier_runs > 0 && nanos(node) >= BURST_NANOS, &mut self.wary_for[node]);
            *wary = if burst { RUNS_AFTER_BURST } else { wary.saturating_sub(1) };
            drift += planned.abs_diff(LEAST_PLANNED_NANOS.max(*cost));
            total += planned;
        }
        // A plan that was bent round a few cold jobs would otherwise be kept for ever.
        drift * DRIFT_DIVISOR > total || (drift > 0 && earlier_runs.is_power_of_two())
    }

    /// Plans for `threads` homes. It allocates only if there are more than ever before.
    pub(super) fn make(&mut self, shape: &Shape, threads: usize) {
        self.planned.iter_mut().zip(&self.costs).for_each(|(planned, &cost)| *planned = cost.max(LEAST_PLANNED_NANOS));
        shape.longest_chains(|node| self.planned[node], &mut self.chains);
        let share = self.costs.iter().sum::<u64>() / threads as u64;
        self.batch_nanos = (share / BATCHES_PER_THREAD).clamp(BATCH_NANOS.0, BATCH_NANOS.1);
        if self.loads.len() != threads {
            self.loads.resize(threads, 0);
            let [in_blocks, along_edges] = [Layout::InBlocks, Layout::AlongEdges].map(|layout| {
                self.place(shape, layout);
                self.traffic(shape)
            });
            self.layout = if in_blocks < along_edges { Layout::InBlocks } else { Layout::AlongEdges };
        }
        self.place(shape, self.layout);
        for (queue, _) in self.queue_of.iter_mut().zip(&shape.roles).filter(|(_, role)| **role == Role::GameThreadJob) {
            *queue = threads as u32;
        }
        let (queue_of, chains) = (&self.queue_of, &self.chains);
        self.ranked.sort_unstable_by_key(|&node| (queue_of[node as usize], Reverse(chains[node as usize]), node));
    }

    fn place(&mut self, shape: &Shape, layout: Layout) {
        (0..self.levels.len()).for_each(|level| self.place_level(shape, layout, level));
    }

    /// A score for the cache lines that will move between threads: edges that cross, and neighbours that are parted.
    fn traffic(&self, shape: &Shape) -> usize {
        let apart = |a: usize, b: usize| self.queue_of[a] != self.queue_of[b];
        let crossing = (0..shape.len()).map(|from| shape.successors(from).filter(|&to| apart(from, to)).count());
        PARTINGS_PER_CROSSING * crossing.sum::<usize>() + (1..shape.len()).filter(|&node| apart(node - 1, node)).count()
    }

    /// Shares a level's cost evenly among the homes.
    fn place_level(&mut self, shape: &Shape, layout: Layout, level: usize) {
        let Self { planned, queue_of, by_level, levels, backwards, loads, .. } = self;
        let nodes = || by_level[layout as usize][levels[level].clone()].iter().map(|&node| node as usize);
        let quota = nodes().map(|node| planned[node]).sum::<u64>() / loads.len() as u64;
        loads.fill(0);
        nodes().for_each(|node| queue_of[node] = UNPLACED);
        let mut next_with_room = 0;
        let rules: &[Rule] = match layout {
            Layout::InBlocks => &[Rule::GameThread, Rule::WhereThereIsRoom],
            Layout::AlongEdges => {
                &[Rule::GameThread, Rule::WithAllPredecessors, Rule::WithOnePredecessor, Rule::WhereThereIsRoom]
            }
        };
        for rule in rules {
            for node in nodes() {
                if queue_of[node] != UNPLACED {
                    continue;
                }
                let fits = |&home: &usize| loads[home] == 0 || loads[home] + planned[node] / 2 <= quota;
                let mut homes = backwards.successors(node).map(|earlier| queue_of[earlier] as usize);
                let home = match rule {
                    Rule::GameThread => (shape.roles[node] == Role::GameThreadJob).then_some(0),
                    Rule::WithAllPredecessors => homes.next().filter(|&one| homes.all(|home| home == one)).filter(fits),
                    Rule::WithOnePredecessor => homes.min_by_key(|&home| loads[home]).filter(fits),
                    Rule::WhereThereIsRoom => {
                        next_with_room = (next_with_room..loads.len()).find(fits).unwrap_or(loads.len());
                        let least_loaded = || (0..loads.len()).min_by_key(|&home| loads[home]);
                        Some(next_with_room).filter(|&home| home < loads.len()).or_else(least_loaded)
                    }
                };
                if let Some(home) = home {
                    queue_of[node] = home as u32;
                    loads[home] += planned[node];
                }
            }
        }
    }
}

/// The ways to choose a node's home, in the order in which they are tried.
#[derive(Clone, Copy)]
enum Rule {
    GameThread,
    WithAllPredecessors,
    WithOnePredecessor,
    WhereThereIsRoom,
}

/// The nodes by level, and where each level lies. Within a level, they are first as declared, and then so that nodes
/// which share a successor come together.
fn levels(shape: &Shape, backwards: &Shape) -> ([Vec<u32>; 2], Vec<Range<usize>>) {
    let mut level_of = vec![0; shape.len()];
    for node in 0..shape.len() {
        level_of[node] = backwards.successors(node).map(|earlier| level_of[earlier] + 1).max().unwrap_or(0);
    }
    let mut sorted: Vec<usize> = (0..shape.len()).collect();
    sorted.sort_by_key(|&node| level_of[node]);

    let (mut by_level, mut levels, mut stack) = (Vec::with_capacity(shape.len()), Vec::new(), Vec::new());
    // A depth-first search through each level, which passes through a successor once for each.
    let (mut listed, mut passed_in) = (vec![false; shape.len()], vec![usize::MAX; shape.len()]);
    for (level, nodes) in sorted.chunk_by(|&a, &b| level_of[a] == level_of[b]).enumerate() {
        levels.push(by_level.len()..by_level.len() + nodes.len());
        stack.extend(nodes.iter().rev());
        while let Some(node) = stack.pop() {
            if std::mem::replace(&mut listed[node], true) {
                continue;
            }
            by_level.push(node as u32);
            for next in shape.successors(node).filter(|&next| level_of[next] == level + 1 && !shape.is_hub(next)) {
                if std::mem::replace(&mut passed_in[next], level) != level {
                    stack.extend(backwards.successors(next).filter(|&other| level_of[other] == level).rev());
                }
            }
        }
    }
    ([sorted.into_iter().map(|node| node as u32).collect(), by_level], levels)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Layers in which job `i` waits for jobs `i` and `i + stride` of the layer before.
    fn layered(width: usize, stride: usize) -> Shape {
        let edges = (width..10 * width).flat_map(|job| {
            let layer_before = (job / width - 1) * width;
            [(layer_before + job % width, job), (layer_before + (job + stride) % width, job)]
        });
        Shape::new(vec![Role::Job; 10 * width], edges.collect())
    }

    #[test]
    fn levels_are_shared_evenly_and_few_edges_cross_between_threads() {
        for (width, stride, threads) in [(20, 7, 2), (64, 1, 8), (256, 37, 8), (256, 2, 32)] {
            let shape = layered(width, stride);
            let mut plan = Plan::new(&shape);
            plan.make(&shape, threads);
            for (layer, home) in plan.queue_of.chunks(width).flat_map(|l| (0..threads as u32).map(move |h| (l, h))) {
                assert_eq!(layer.iter().filter(|&&queue| queue == home).count(), width / threads);
            }
            let edges = (0..shape.len()).flat_map(|from| shape.successors(from).map(move |to| (from, to)));
            let crossing = edges.filter(|&(from, to)| plan.queue_of[from] != plan.queue_of[to]).count();
            assert!(crossing <= 9 * 2 * threads, "{crossing} edges cross at a width of {width}");
        }
    }

    #[test]
    fn noise_keeps_the_plan_and_a_real_change_ends_it() {
        let shape = layered(20, 7);
        let mut plan = Plan::new(&shape);
        plan.learn(|_| 1000, 0);
        plan.make(&shape, 2);
        assert!(!plan.learn(|node| if node == 5 { 1_000_000 } else { 1500 }, 3));
        assert!((5..8).any(|run| plan.learn(|node| if node < 20 { 50_000 } else { 1000 }, run)));
    }
}
