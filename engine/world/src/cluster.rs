//! Clusters: the actors that hard links tie together, and what makes a large one large.

use std::collections::VecDeque;

use glam::Vec2;

use crate::survey::Survey;
use crate::{Area, Problem, Severity, WorldSettings};

/// A longer chain is printed as this many links from each end.
const CHAIN_ENDS: usize = 6;
const NONE: u32 = u32::MAX;

/// Two actors or more that load as one, whenever a source is in range of their bounds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cluster {
    /// The id of the first of its actors that holds a hard link.
    pub name: String,
    /// How many actors it has.
    pub actor_count: usize,
    /// The box around their footprints, as the files place them.
    pub bounds: Area,
    /// Set if it is an offender: longer than the world's settings allow. Only then are the fields below filled in.
    pub severity: Option<Severity>,
    /// The fewest links that join its two farthest ends, in order.
    pub chain: Vec<Link>,
    /// The binding whose removal would shrink it most.
    pub best_binding: Option<Cut>,
    /// The same for a plain reference, if removing one would help more than any binding.
    pub best_reference: Option<Cut>,
}

impl Cluster {
    /// The link of either kind whose removal would shrink it most.
    pub fn best_cut(&self) -> Option<&Cut> {
        self.best_reference.as_ref().or(self.best_binding.as_ref())
    }
}

/// A link whose removal would split a cluster.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cut {
    /// What to remove or soften.
    pub link: Link,
    /// The [`span`](Area::span) of the larger part that would remain.
    pub remaining_span: f32,
}

/// A hard binding or reference.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The id of the actor that holds it.
    pub from: String,
    /// The id that it points at.
    pub to: String,
    /// Its own name.
    pub name: String,
    /// Whether it is a script's binding.
    pub is_binding: bool,
    /// Where the two actors stand.
    pub ends: [Vec2; 2],
    /// The file that holds it.
    pub file: String,
    /// Its line there.
    pub line: u32,
}

impl std::fmt::Display for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { from, to, name, file, line, .. } = self;
        let what = if self.is_binding { "binding" } else { "reference" };
        write!(f, "{what} `{name}` from `{from}` to `{to}` ({file}:{line})")
    }
}

pub(crate) struct Clustering {
    /// For each actor, the bounds of its cluster, or its own.
    pub bounds: Vec<Area>,
    /// Longest first.
    pub clusters: Vec<Cluster>,
    pub problems: Vec<Problem>,
}

/// Takes time in proportion to the actors and links, however they are tied.
pub(crate) fn find(survey: &Survey, settings: &WorldSettings) -> Clustering {
    let mut graph = Graph::new(survey);
    let mut bounds: Vec<_> = survey.stubs.iter().map(|stub| stub.bounds).collect();
    let (mut clusters, mut problems, mut tree) = (Vec::new(), Vec::new(), Vec::new());
    for root in survey.edges.iter().filter(|edge| !edge.soft && edge.from != edge.to).map(|edge| edge.from) {
        if graph.rank[root as usize] != NONE {
            continue;
        }
        graph.explore(root, &mut tree);
        let whole = tree[0].below;
        tree.iter().for_each(|node| bounds[node.actor as usize] = whole);
        let limits = [(Severity::Error, settings.fail_size), (Severity::Warning, settings.warn_size)];
        let passed = limits.into_iter().find(|(_, limit)| whole.span() > *limit);
        let mut cluster = Cluster {
            name: survey.name(root).into(),
            actor_count: tree.len(),
            bounds: whole,
            severity: passed.map(|(severity, _)| severity),
            chain: Vec::new(),
            best_binding: None,
            best_reference: None,
        };
        if let Some((severity, limit)) = passed {
            cluster.chain = graph.chain(&tree);
            [cluster.best_reference, cluster.best_binding] = graph.best_cuts(&tree);
            let (file, line) = (survey.file(root), survey.stubs[root as usize].line);
            problems.push(Problem {
                severity,
                notes: notes(&cluster),
                ..Problem::new(file, line, cause(&cluster, limit))
            });
        }
        clusters.push(cluster);
    }
    clusters.sort_by(|a, b| b.bounds.span().total_cmp(&a.bounds.span()));
    Clustering { bounds, clusters, problems }
}

fn cause(Cluster { name, actor_count, bounds, .. }: &Cluster, limit: f32) -> String {
    let size = bounds.size();
    format!(
        "the cluster of `{name}` has {actor_count} actors over {:.0} by {:.0} m, and the limit is {limit} m",
        size.x, size.y
    )
}

fn notes(cluster: &Cluster) -> Vec<String> {
    let links = cluster.chain.len();
    let mut notes =
        vec![if links == 0 { "one of its actors is that long" } else { "its far ends are tied by:" }.into()];
    for (index, link) in cluster.chain.iter().enumerate() {
        if index < CHAIN_ENDS || index + CHAIN_ENDS >= links {
            notes.push(format!("  {link}"));
        } else if index == CHAIN_ENDS {
            notes.push(format!("  ... {} more ...", links - 2 * CHAIN_ENDS));
        }
    }
    let cuts = cluster.best_binding.iter().chain(&cluster.best_reference);
    notes.extend(
        cuts.map(|cut| format!("to shrink it to {:.0} m, remove or soften the {}", cut.remaining_span, cut.link)),
    );
    if cluster.best_binding.is_none() && cluster.best_reference.is_none() {
        notes.push("no single link's removal would shrink it".into());
    }
    notes
}

/// An actor in a depth-first tree. The nodes are in the order of discovery, so a subtree is a range of them.
struct Node {
    actor: u32,
    parent: u32,
    /// The edge that it was found by.
    edge: u32,
    /// The earliest node that its subtree has another edge to. If that is itself, `edge` is a bridge.
    low: u32,
    end: u32,
    /// The bounds of its subtree.
    below: Area,
    /// The next of its neighbours to look at.
    cursor: u32,
}

/// The hard links, in both directions.
struct Graph<'a> {
    survey: &'a Survey,
    /// Where each actor's entries in `neighbours` start.
    starts: Vec<u32>,
    /// The other actor, and the edge.
    neighbours: Vec<(u32, u32)>,
    /// Each actor's place in its tree.
    rank: Vec<u32>,
}

impl<'a> Graph<'a> {
    fn new(survey: &'a Survey) -> Self {
        let hard = (0..).zip(&survey.edges).filter(|(_, edge)| !edge.soft);
        let halves = hard.flat_map(|(index, edge)| [(edge.from, edge.to, index), (edge.to, edge.from, index)]);
        let mut starts = vec![0; survey.stubs.len() + 1];
        halves.clone().for_each(|(actor, ..)| starts[actor as usize] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut neighbours = vec![(0, 0); starts[survey.stubs.len()] as usize];
        for (actor, other, edge) in halves {
            starts[actor as usize] -= 1;
            neighbours[starts[actor as usize] as usize] = (other, edge);
        }
        Self { survey, starts, neighbours, rank: vec![NONE; survey.stubs.len()] }
    }

    fn bounds(&self, node: &Node) -> Area {
        self.survey.stubs[node.actor as usize].bounds
    }

    fn discover(&mut self, actor: u32, parent: u32, edge: u32, tree: &mut Vec<Node>) -> u32 {
        let (rank, index) = (tree.len() as u32, actor as usize);
        self.rank[index] = rank;
        let (below, cursor) = (self.survey.stubs[index].bounds, self.starts[index]);
        tree.push(Node { actor, parent, edge, low: rank, end: 0, below, cursor });
        rank
    }

    /// Without recursion, since a chain may be a million links long.
    fn explore(&mut self, root: u32, tree: &mut Vec<Node>) {
        tree.clear();
        let mut at = self.discover(root, NONE, NONE, tree);
        while at != NONE {
            let end = tree.len() as u32;
            let node = &mut tree[at as usize];
            if node.cursor < self.starts[node.actor as usize + 1] {
                let (other, edge) = self.neighbours[node.cursor as usize];
                node.cursor += 1;
                match self.rank[other as usize] {
                    NONE => at = self.discover(other, at, edge, tree),
                    rank if edge != node.edge => node.low = node.low.min(rank),
                    _ => {}
                }
            } else {
                node.end = end;
                let (low, below) = (node.low, node.below);
                at = node.parent;
                if let Some(parent) = tree.get_mut(at as usize) {
                    (parent.low, parent.below) = (parent.low.min(low), parent.below.union(below));
                }
            }
        }
    }

    fn chain(&self, tree: &[Node]) -> Vec<Link> {
        let whole = tree[0].below;
        let axis = usize::from(whole.size().y > whole.size().x);
        let first = tree.iter().position(|node| self.bounds(node).min[axis] == whole.min[axis]).unwrap_or(0);
        let last = tree.iter().position(|node| self.bounds(node).max[axis] == whole.max[axis]).unwrap_or(0);
        // Searching from the last end leaves each node pointing the way there.
        let mut onward = vec![None; tree.len()];
        let mut queue = VecDeque::from([last]);
        while let Some(rank) = queue.pop_front() {
            let actor = tree[rank].actor as usize;
            for &(other, edge) in &self.neighbours[self.starts[actor] as usize..self.starts[actor + 1] as usize] {
                let other = self.rank[other as usize] as usize;
                if other != last && onward[other].is_none() {
                    onward[other] = Some((rank, edge));
                    queue.push_back(other);
                }
            }
        }
        std::iter::successors(onward[first], |(rank, _)| onward[*rank]).map(|(_, edge)| self.link(edge)).collect()
    }

    /// The best reference and the best binding. Only a bridge can split a cluster.
    fn best_cuts(&self, tree: &[Node]) -> [Option<Cut>; 2] {
        let mut after = vec![Area::EMPTY; tree.len() + 1];
        (0..tree.len()).rev().for_each(|rank| after[rank] = after[rank + 1].union(self.bounds(&tree[rank])));
        let mut best = [((tree[0].below.span(), 0.0), NONE); 2];
        let mut before = self.bounds(&tree[0]);
        for (rank, node) in (0..).zip(tree).skip(1) {
            if node.low == rank {
                let (inner, outer) = (node.below.span(), before.union(after[node.end as usize]).span());
                let left = (inner.max(outer), inner.min(outer));
                let best = &mut best[usize::from(self.survey.edges[node.edge as usize].binding)];
                if left < best.0 {
                    *best = (left, node.edge);
                }
            }
            before = before.union(self.bounds(node));
        }
        if best[0].0.0 >= best[1].0.0 {
            best[0].1 = NONE;
        }
        best.map(|((left, _), edge)| (edge != NONE).then(|| Cut { link: self.link(edge), remaining_span: left }))
    }

    fn link(&self, edge: u32) -> Link {
        let (survey, edge) = (self.survey, &self.survey.edges[edge as usize]);
        Link {
            from: survey.name(edge.from).into(),
            to: survey.name(edge.to).into(),
            name: edge.name.to_string(),
            is_binding: edge.binding,
            ends: [edge.from, edge.to].map(|actor| survey.stubs[actor as usize].position),
            file: survey.file(edge.from),
            line: edge.line,
        }
    }
}
