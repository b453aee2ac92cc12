//! The table of the README.

use super::results::{Contest, Measured, Results};
use super::tables::markdown;
use crate::Group;

type Sentence = fn(&Results) -> Option<String>;

pub(super) fn table(results: &Results) -> String {
    let rows: [(&str, Sentence); 8] = [
        ("200 types of uneven size and cost, on one budget of 2 ms", types),
        ("200,000 objects under a 2 ms budget; every 2 s, 200 of them take 800 times as long", orders),
        ("a million even objects under a 2 ms budget", million),
        ("the same budget on both cores", all_cores),
        ("200,000 moving Bevy entities under a 2 ms budget", bevy),
        ("ticking all of 100,000 light objects", light),
        ("a graph of 1,000 jobs of 1 µs", |results| over_strongest_peer(results.contest(Group::Jobs, "1us-1000")?)),
        ("a parallel loop over 100,000 light objects", |results| {
            over_strongest_peer(results.contest(Group::Jobs, "loop-light")?)
        }),
    ];
    let rows = rows.into_iter().filter_map(|(work, sentence)| Some([work.to_owned(), sentence(results)?]));
    markdown(["Work", "Hemiola"], rows)
}

fn types(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Budget, "types")?;
    let (own, bands) = (contest.contender("hemiola-async")?, contest.contender("bands")?);
    Some(format!(
        "staleness is {} times the least that 2 ms can buy, and {} times that of tuned distance bands. {}",
        own.get("staleness_ratio").ranged(),
        own.over(bands, "staleness_frames").ranged(),
        ages(own, bands),
    ))
}

/// What a mean staleness hides.
fn ages(own: &Measured, peer: &Measured) -> String {
    let [own_near, peer_near] = [own, peer].map(|measured| measured.get("near_staleness_frames").short());
    let [own_wait, peer_wait] = [own, peer].map(Measured::longest_wait);
    format!(
        "Objects within 20 m are {own_near} frames old, against {peer_near}; the longest wait is {own_wait} frames, \
         against {peer_wait}"
    )
}

fn orders(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Budget, "orders")?;
    let (own, checked) = (contest.contender("hemiola-async")?, contest.contender("round-robin-checked")?);
    Some(format!(
        "p99 is {} times the budget, against {} for distance bands. Taking turns with a look at the clock before each \
         tick holds {}, and leaves objects {} times as stale",
        own.p99_over_budget().ranged(),
        contest.contender("bands")?.p99_over_budget().ranged(),
        checked.p99_over_budget().ranged(),
        checked.over(own, "staleness_frames").ranged(),
    ))
}

fn million(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Budget, "1m")?;
    let own = contest.contender("hemiola-async")?;
    let near = |name| Some(contest.contender(name)?.get("near_staleness_frames").ranged());
    Some(format!(
        "p99 is {} times the budget, and {}% of the objects tick in a frame. Those within 20 m are {} frames old, \
         against {} with tuned distance bands and {} when taking turns. The farthest wait up to {} frames, against \
         {} when taking turns",
        own.p99_over_budget().ranged(),
        (own.get("ticks_per_frame") * (100.0 / own.row.objects as f64)).short(),
        near("hemiola-async")?,
        near("bands")?,
        near("round-robin")?,
        own.get("max_wait_frames").short(),
        contest.contender("round-robin")?.get("max_wait_frames").short(),
    ))
}

fn all_cores(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Budget, "1m")?;
    let own = contest.contender("hemiola-all-cores")?;
    let ticks = own.over(contest.contender("hemiola-async")?, "ticks_per_frame");
    Some(format!(
        "{} times as many ticks, and p99 is {} times the budget",
        ticks.ranged(),
        own.p99_over_budget().ranged()
    ))
}

fn bevy(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Features, "bevy")?;
    let (own, timers) = (contest.contender("hemiola-bevy")?, contest.contender("timer-bands")?);
    Some(format!(
        "p99 is {} times the budget. A `Timer` with distance bands, in {} times the mean time, leaves them {} times as \
         stale",
        own.p99_over_budget().ranged(),
        timers.over(own, "mean_ns").ranged(),
        timers.over(own, "staleness_frames").ranged(),
    ))
}

fn light(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Ticks, "light-100k")?;
    let over = |own, peer| Some(contest.contender(own)?.over(contest.contender(peer)?, "p50_ns").ranged());
    Some(format!(
        "{} times the time of `bevy_ecs` at its fastest; on both cores, {} times that of `rayon`",
        over("hemiola", "bevy_ecs-contiguous")?,
        over("hemiola-parallel", "rayon")?,
    ))
}

fn over_strongest_peer(contest: Contest<'_>) -> Option<String> {
    let (own, peer) = (contest.contender("hemiola")?, contest.strongest_peer(&["serial"])?);
    Some(format!(
        "{} times as fast as one thread, and {} times the time of the strongest peer, `{}`",
        contest.contender("serial")?.over(own, "p50_ns").ranged(),
        own.over(peer, "p50_ns").ranged(),
        peer.row.contender,
    ))
}
