//! Checks a described graph, and puts its nodes in an order in which one thread could run them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use hemiola_trace::Label;

use super::builder::{Draft, GraphBuilder, JobId, JobRef, Target};
use super::shape::{Role, Shape};
use super::{BuildError, Graph, Node, SlotState};
use crate::sync::UnsafeCell;

pub(super) fn compile(builder: GraphBuilder) -> Result<Graph, BuildError> {
    let GraphBuilder { id, name, slots, phases, mut jobs } = builder;
    let mut edges = declared_edges(id, &jobs)?;
    add_phase_ends(&phases, &mut jobs, &mut edges);
    let order = sort(&jobs, &edges)?;

    let mut place = vec![0; jobs.len()];
    order.iter().enumerate().for_each(|(position, &node)| place[node] = position);
    let edges = edges.iter().map(|&(from, to)| (place[from], place[to])).collect();
    let mut drafts: Vec<_> = jobs.into_iter().enumerate().collect();
    drafts.sort_by_key(|&(declared, _)| place[declared]);
    let shape = Shape::new(drafts.iter().map(|(_, draft)| draft.role).collect(), edges);
    let is_external = |&(_, node): &(usize, usize)| shape.roles[node] == Role::External;
    let externals = place.into_iter().enumerate().filter(is_external);
    let externals = externals.map(|(index, node)| (JobId { graph: id, index }, node)).collect();
    let node = |(_, Draft { label, body, claims, phase, .. })| Node {
        label,
        body: UnsafeCell::new(body),
        claims,
        phase: phase.map(|phase| phase.index),
    };
    let nodes: Vec<Node> = drafts.into_iter().map(node).collect();

    check_conflicts(&nodes, &shape, &slots)?;
    let mut slots: Vec<_> = slots.into_iter().map(|name| SlotState { name, ..SlotState::default() }).collect();
    for claim in nodes.iter().flat_map(|node| &node.claims) {
        slots[claim.slot.index].used = true;
        slots[claim.slot.index].written |= claim.writes;
    }
    Ok(Graph { externals, ..Graph::new(id, name, nodes, shape, slots, phases) })
}

/// Pairs of (earlier, later), as indices into `jobs`.
fn declared_edges(graph: u64, jobs: &[Draft]) -> Result<Vec<(usize, usize)>, BuildError> {
    let mut by_name = HashMap::new();
    for (index, job) in jobs.iter().enumerate() {
        if by_name.insert(job.label.as_str(), index).is_some() {
            return Err(BuildError::DuplicateName { job: job.label.to_string() });
        }
    }
    let mut edges = Vec::new();
    for (index, job) in jobs.iter().enumerate() {
        let foreign = || BuildError::ForeignHandle { job: job.label.to_string() };
        if job.claims.iter().any(|claim| claim.slot.graph != graph) || job.phase.is_some_and(|p| p.graph != graph) {
            return Err(foreign());
        }
        let resolve = |other: &JobRef| match &other.0 {
            Target::Id(id) => (id.graph == graph).then_some(id.index).ok_or_else(foreign),
            Target::Name(name) => by_name
                .get(name.as_str())
                .copied()
                .ok_or_else(|| BuildError::MissingJob { job: job.label.to_string(), missing: name.clone() }),
        };
        for earlier in &job.after {
            edges.push((resolve(earlier)?, index));
        }
        for later in &job.before {
            edges.push((index, resolve(later)?));
        }
    }
    Ok(edges)
}

/// Puts an empty node between each two phases, which needs far fewer edges than joining their jobs in pairs.
fn add_phase_ends(phases: &[String], jobs: &mut Vec<Draft>, edges: &mut Vec<(usize, usize)>) {
    let (first_end, ends) = (jobs.len(), phases.len().saturating_sub(1));
    for (index, job) in jobs.iter().enumerate() {
        let Some(phase) = job.phase.map(|phase| phase.index) else { continue };
        edges.extend((phase > 0).then(|| (first_end + phase - 1, index)));
        edges.extend((phase < ends).then_some((index, first_end + phase)));
    }
    edges.extend((1..ends).map(|phase| (first_end + phase - 1, first_end + phase)));
    jobs.extend(phases[..ends].iter().map(|phase| Draft {
        label: Label::new(&format!("end of phase {phase}")),
        body: Box::new(|_, _| {}),
        claims: Vec::new(),
        role: Role::PhaseEnd,
        phase: None,
        after: Vec::new(),
        before: Vec::new(),
    }));
}

/// A topological order that keeps to the order of declaration where it can.
fn sort(jobs: &[Draft], edges: &[(usize, usize)]) -> Result<Vec<usize>, BuildError> {
    let mut successors = vec![Vec::new(); jobs.len()];
    let mut waits = vec![0_usize; jobs.len()];
    for &(from, to) in edges {
        successors[from].push(to);
        waits[to] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..jobs.len()).filter(|&job| waits[job] == 0).map(Reverse).collect();
    let mut order = Vec::with_capacity(jobs.len());
    while let Some(Reverse(job)) = ready.pop() {
        order.push(job);
        for &next in &successors[job] {
            waits[next] -= 1;
            ready.extend((waits[next] == 0).then_some(Reverse(next)));
        }
    }
    match waits.iter().position(|&count| count > 0) {
        None => Ok(order),
        Some(stuck) => {
            let cycle = find_cycle(stuck, &waits, edges);
            Err(BuildError::Cycle { jobs: cycle.into_iter().map(|job| jobs[job].label.to_string()).collect() })
        }
    }
}

/// Every stuck job waits for another stuck job, so walking backwards from one must come round.
fn find_cycle(start: usize, waits: &[usize], edges: &[(usize, usize)]) -> Vec<usize> {
    let blocker: HashMap<_, _> = edges.iter().filter(|(from, _)| waits[*from] > 0).map(|&(a, b)| (b, a)).collect();
    let on_cycle = (0..waits.len()).fold(start, |job, _| blocker[&job]);
    let back = |job: &usize| Some(blocker[job]).filter(|&earlier| earlier != on_cycle);
    let mut cycle: Vec<_> = std::iter::successors(Some(on_cycle), back).collect();
    cycle.reverse();
    let first_declared = (0..cycle.len()).min_by_key(|&position| cycle[position]).unwrap_or(0);
    cycle.rotate_left(first_declared);
    cycle
}

/// The soundness of [`Access::borrow`](super::Access::borrow) rests on this check.
///
/// In topological order, each user of a slot must follow its last writer, and each writer the readers since that one.
/// The other conflicting pairs are then ordered through these.
fn check_conflicts(nodes: &[Node], shape: &Shape, slots: &[String]) -> Result<(), BuildError> {
    let mut writers: Vec<Option<usize>> = vec![None; slots.len()];
    let mut readers = vec![Vec::new(); slots.len()];
    let mut search = Search { visited: vec![0; nodes.len()], round: 0, stack: Vec::new() };
    let name = |node: usize| nodes[node].label.to_string();
    for (node, claim) in nodes.iter().enumerate().flat_map(|(index, node)| node.claims.iter().map(move |c| (index, c)))
    {
        let slot = claim.slot.index;
        let earlier_readers = if claim.writes { std::mem::take(&mut readers[slot]) } else { Vec::new() };
        for earlier in earlier_readers.into_iter().chain(writers[slot]) {
            if earlier == node {
                return Err(BuildError::RepeatedSlot { job: name(node), slot: slots[slot].clone() });
            }
            if !search.leads(shape, earlier, node) {
                let (writer, other) = if writers[slot] == Some(earlier) { (earlier, node) } else { (node, earlier) };
                return Err(BuildError::Conflict {
                    slot: slots[slot].clone(),
                    writer: name(writer),
                    other: name(other),
                });
            }
        }
        if claim.writes {
            writers[slot] = Some(node);
        } else {
            readers[slot].push(node);
        }
    }
    Ok(())
}

struct Search {
    /// The round in which each node was last seen.
    visited: Vec<u64>,
    round: u64,
    stack: Vec<usize>,
}

impl Search {
    fn leads(&mut self, shape: &Shape, from: usize, to: usize) -> bool {
        self.round += 1;
        self.stack.clear();
        self.stack.push(from);
        while let Some(node) = self.stack.pop() {
            if shape.successors(node).any(|next| next == to) {
                return true;
            }
            // Edges point forwards, so nothing beyond `to` leads back to it.
            for next in shape.successors(node).take_while(|&next| next < to) {
                if std::mem::replace(&mut self.visited[next], self.round) != self.round {
                    self.stack.push(next);
                }
            }
        }
        false
    }
}
