//! Looking at a graph: its picture, its critical path and its figures.

use std::fmt::{self, Write as _};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hemiola_trace::{Label, Stat};
use web_time::Instant;

use super::Graph;
use super::shape::Role;
use crate::Jobs;

/// When a job ran, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobTime {
    /// The job's name.
    pub name: &'static str,
    /// From the start of the run.
    pub start: Duration,
    /// How long it ran.
    pub duration: Duration,
}

/// Figures of a graph's last run. They are also in the stats registry, under `jobs/` and the graph's name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RunStats {
    /// How long [`Graph::run`] took.
    pub duration: Duration,
    /// The share of the workers' time, from 0 to 1, that went into any work between the ends of the last two runs.
    pub worker_use: f64,
    /// Scratch memory that was in use when the run ended, on all threads together. A collection that was dropped may
    /// have given its part back.
    pub arena_bytes: usize,
    /// The most that a run has needed: `arena_bytes`, or the size that an arena grew to if that was more.
    pub arena_high_water: usize,
}

pub(super) struct Gauges {
    pub(super) last: RunStats,
    /// The end of the last run, and the workers' busy time then.
    mark: Option<(Instant, Duration)>,
    duration: Stat,
    worker_use: Stat,
    arena_bytes: Stat,
    arena_high_water: Stat,
}

impl Gauges {
    pub(super) fn new(graph: Label) -> Self {
        Self {
            last: RunStats::default(),
            mark: None,
            duration: Stat::timer(&format!("jobs/{graph}/run")),
            worker_use: Stat::counter(&format!("jobs/{graph}/worker use %")),
            arena_bytes: Stat::bytes(&format!("jobs/{graph}/arena")),
            arena_high_water: Stat::bytes(&format!("jobs/{graph}/arena high water")),
        }
    }

    pub(super) fn update(&mut self, jobs: &Jobs, start: Instant, end: Instant, arenas: &super::arena::Arenas) {
        let busy = jobs.busy_time();
        let worker_use = self.mark.replace((end, busy)).map_or(0.0, |(then, busy_then)| {
            let offered = (end - then).as_secs_f64() * jobs.workers() as f64;
            // Work is counted when it ends, so one long errand can exceed the interval.
            if offered > 0.0 { (busy.saturating_sub(busy_then).as_secs_f64() / offered).min(1.0) } else { 0.0 }
        });
        let (arena_bytes, arena_high_water) = (arenas.used, arenas.high_water);
        self.last = RunStats { duration: end - start, worker_use, arena_bytes, arena_high_water };
        self.duration.set(self.last.duration.as_secs_f64() * 1e3);
        self.worker_use.set(worker_use * 100.0);
        self.arena_bytes.set(arena_bytes as f64);
        self.arena_high_water.set(arena_high_water as f64);
    }
}

impl Graph {
    /// Figures of the last run.
    pub fn stats(&self) -> RunStats {
        self.gauges.last
    }

    /// Every job's time in the last timed run, in an order that respects the dependencies.
    ///
    /// Every run is timed, except in a graph of over 64 jobs that average under 5 µs, where reading the clock would
    /// slow them down. There, one run in 128 is. A job that was skipped or panicked has a duration of zero.
    pub fn job_times(&self) -> impl Iterator<Item = JobTime> {
        (0..self.nodes.len()).filter_map(|node| self.job_time(node))
    }

    /// The chain of dependent jobs that took longest in the last timed run (see [`job_times`](Self::job_times)).
    ///
    /// No number of workers can make a run shorter than this chain.
    pub fn critical_path(&self) -> Vec<JobTime> {
        self.critical_nodes().into_iter().filter_map(|node| self.job_time(node)).collect()
    }

    fn job_time(&self, node: usize) -> Option<JobTime> {
        (self.shape.roles[node] != Role::PhaseEnd && self.pace.runs() > 0).then(|| JobTime {
            name: self.nodes[node].label.as_str(),
            start: Duration::from_nanos(self.spans[node].start.load(Relaxed)),
            duration: Duration::from_nanos(self.spans[node].nanos.load(Relaxed)),
        })
    }

    fn critical_nodes(&self) -> Vec<usize> {
        let mut chains = vec![0; self.nodes.len()];
        self.shape.longest_chains(|node| self.spans[node].nanos.load(Relaxed), &mut chains);
        let head = (0..chains.len()).rev().max_by_key(|&node| chains[node]).filter(|&node| chains[node] > 0);
        std::iter::successors(head, |&node| self.shape.successors(node).max_by_key(|&next| chains[next])).collect()
    }

    /// The graph in Graphviz's DOT language, with each job's slots and last time.
    ///
    /// Phases are boxed, the game thread's jobs have a double border, external work a dashed one, and the critical
    /// path is red.
    pub fn to_dot(&self) -> String {
        let mut dot = String::new();
        self.write_dot(&mut dot).expect("writing to a string cannot fail");
        dot
    }

    fn write_dot(&self, dot: &mut String) -> fmt::Result {
        let critical = self.critical_nodes();
        let red = |on_path: bool| if on_path { " color=red" } else { "" };
        writeln!(dot, "digraph \"{}\" {{\n  rankdir=LR\n  node [shape=box]", escape(self.name.as_str()))?;
        for node in 0..self.nodes.len() {
            let look = match self.shape.roles[node] {
                Role::Job => "",
                Role::GameThreadJob => " peripheries=2",
                Role::External => " style=dashed",
                Role::PhaseEnd => " shape=point",
            };
            let (caption, color) = (escape(&self.caption(node)), red(critical.binary_search(&node).is_ok()));
            writeln!(dot, "  n{node} [label=\"{caption}\"{look}{color}]")?;
        }
        for (phase, name) in self.phases.iter().enumerate() {
            write!(dot, "  subgraph cluster_{phase} {{ label=\"{}\";", escape(name))?;
            for node in (0..self.nodes.len()).filter(|&node| self.nodes[node].phase == Some(phase)) {
                write!(dot, " n{node};")?;
            }
            writeln!(dot, " }}")?;
        }
        for node in 0..self.nodes.len() {
            let next_on_path = critical.binary_search(&node).ok().and_then(|place| critical.get(place + 1));
            for next in self.shape.successors(node) {
                writeln!(dot, "  n{node} -> n{next}{}", if next_on_path == Some(&next) { " [color=red]" } else { "" })?;
            }
        }
        writeln!(dot, "}}")
    }

    fn caption(&self, node: usize) -> String {
        let mut lines = vec![self.nodes[node].label.to_string()];
        for (verb, writes) in [("reads", false), ("writes", true)] {
            let claims = self.nodes[node].claims.iter().filter(|claim| claim.writes == writes);
            let slots: Vec<_> = claims.map(|claim| self.slots[claim.slot.index].name.as_str()).collect();
            lines.extend((!slots.is_empty()).then(|| format!("{verb} {}", slots.join(", "))));
        }
        lines.extend(self.job_time(node).map(|time| format!("{:.1?}", time.duration)));
        lines.join("\n")
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}
