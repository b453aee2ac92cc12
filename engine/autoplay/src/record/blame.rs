//! Which zones made a frame slow.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use hemiola_trace::{Excerpt, Label, RecordedZone};

const UNTRACED: &str = "outside any zone";
/// A zone waited for another thread's zone if that one fills this share of its own time.
const WAITED: f64 = 0.7;

struct Node<'a> {
    zone: RecordedZone<'a>,
    parent: Option<usize>,
    /// Its time, less that of the zones inside it.
    own: Duration,
}

fn end(zone: &RecordedZone<'_>) -> Instant {
    zone.start + zone.duration
}

/// Up to three causes with their milliseconds, for a frame that began at `since` or later and took `work`.
/// The game thread is the one that holds a zone named `marker`.
pub(super) fn causes(excerpt: &Excerpt, marker: Label, since: Instant, work: Duration) -> Vec<(String, f64)> {
    let game_thread = excerpt.zones().find(|zone| zone.label == marker).map(|zone| zone.timeline);
    let since = beginning(
        excerpt.zones().filter(|zone| Some(zone.timeline) == game_thread && zone.label != marker),
        since,
        work,
    );
    // Background work that was under way before the frame did not hold it up.
    let nodes = nest(excerpt.zones().filter(|zone| zone.start >= since && zone.label != marker).collect());
    let (here, elsewhere): (Vec<_>, Vec<_>) = nodes.iter().partition(|node| Some(node.zone.timeline) == game_thread);

    let mut times = BTreeMap::<String, Duration>::new();
    for node in &here {
        let within = |other: &&&Node<'_>| other.zone.start >= node.zone.start && end(&other.zone) <= end(&node.zone);
        let longest = elsewhere.iter().filter(within).max_by_key(|other| other.own);
        let awaited =
            longest.filter(|other| other.own >= node.own.mul_f64(WAITED) && node.own * 2 > node.zone.duration);
        *times.entry(path(&nodes, awaited.unwrap_or(node))).or_default() += node.own;
    }
    let untraced = work.saturating_sub(times.values().sum());
    let mut times: Vec<_> = times.into_iter().chain([(UNTRACED.to_owned(), untraced)]).collect();
    times.sort_by_key(|(_, time)| Reverse(*time));
    let notable = times.into_iter().enumerate().take_while(|(rank, (_, time))| *rank == 0 || *time * 10 >= work);
    notable.take(3).map(|(_, (name, time))| (name, time.as_secs_f64() * 1e3)).collect()
}

/// Skips the zones before the frame, such as a wait for the display: those that do not fit into its time.
fn beginning<'a>(zones: impl Iterator<Item = RecordedZone<'a>>, since: Instant, work: Duration) -> Instant {
    let nodes = nest(zones.filter(|zone| zone.start >= since).collect());
    let outermost = || nodes.iter().filter(|node| node.parent.is_none()).map(|node| &node.zone);
    let mut total: Duration = outermost().map(|zone| zone.duration).sum();
    for zone in outermost() {
        // The game's clock and the zones' are not read at quite the same moments.
        if total <= work.mul_f64(1.02) + Duration::from_micros(20) {
            return zone.start;
        }
        total -= zone.duration;
    }
    since
}

fn nest(mut zones: Vec<RecordedZone<'_>>) -> Vec<Node<'_>> {
    zones.sort_by_key(|zone| (zone.timeline, zone.start, Reverse(zone.duration)));
    let mut nodes = Vec::<Node<'_>>::with_capacity(zones.len());
    for zone in zones {
        let mut outward = std::iter::successors(nodes.len().checked_sub(1), |&index| nodes[index].parent);
        let parent =
            outward.find(|&index| nodes[index].zone.timeline == zone.timeline && zone.start < end(&nodes[index].zone));
        if let Some(parent) = parent {
            nodes[parent].own = nodes[parent].own.saturating_sub(zone.duration);
        }
        nodes.push(Node { zone, parent, own: zone.duration });
    }
    nodes
}

fn path(nodes: &[Node<'_>], node: &Node<'_>) -> String {
    let outward = std::iter::successors(Some(node), |node| node.parent.map(|parent| &nodes[parent]));
    let mut names: Vec<_> = outward.map(|node| node.zone.label.as_str()).collect();
    names.reverse();
    names.join(" › ")
}
