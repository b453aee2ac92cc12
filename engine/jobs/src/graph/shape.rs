//! A graph's edges, apart from what its jobs do.

/// A node with this many predecessors is a hub, as the end of a phase often is.
const HUB_WAITS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Job,
    GameThreadJob,
    /// An empty node between two phases.
    PhaseEnd,
    /// An empty node that stands for work done outside the graph.
    External,
}

/// Nodes are numbered in topological order: every edge goes from a lower number to a higher one.
pub(crate) struct Shape {
    pub(crate) roles: Vec<Role>,
    /// How many edges end at each node.
    pub(crate) waits: Vec<u32>,
    /// Node `n`'s successors are `targets[starts[n]..starts[n + 1]]`, in ascending order.
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Shape {
    pub(crate) fn new(roles: Vec<Role>, mut edges: Vec<(usize, usize)>) -> Self {
        edges.sort_unstable();
        edges.dedup();
        assert!(u32::try_from(roles.len().max(edges.len())).is_ok(), "a graph holds under 2^32 jobs and dependencies");
        let mut waits = vec![0; roles.len()];
        edges.iter().for_each(|&(_, to)| waits[to] += 1);
        let starts = (0..=roles.len()).map(|node| edges.partition_point(|&(from, _)| from < node) as u32).collect();
        Self { roles, waits, starts, targets: edges.iter().map(|&(_, to)| to as u32).collect() }
    }

    pub(crate) fn len(&self) -> usize {
        self.roles.len()
    }

    #[inline]
    pub(crate) fn successors(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.targets[self.starts[node] as usize..self.starts[node + 1] as usize].iter().map(|&next| next as usize)
    }

    pub(crate) fn is_hub(&self, node: usize) -> bool {
        self.waits[node] >= HUB_WAITS
    }

    pub(crate) fn fans_out(&self, node: usize) -> bool {
        self.successors(node).nth(1).is_some()
    }

    /// The same nodes with every edge turned round, so that `successors` gives predecessors.
    pub(crate) fn reversed(&self) -> Self {
        let edges = (0..self.len()).flat_map(|from| self.successors(from).map(move |to| (to, from)));
        Self::new(self.roles.clone(), edges.collect())
    }

    /// Sets `lengths[n]` to the greatest total cost of a chain that starts at node `n`.
    pub(crate) fn longest_chains(&self, cost: impl Fn(usize) -> u64, lengths: &mut [u64]) {
        for node in (0..self.len()).rev() {
            lengths[node] = cost(node) + self.successors(node).map(|next| lengths[next]).max().unwrap_or(0);
        }
    }
}
