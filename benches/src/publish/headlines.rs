//! The headline figures of the README.

use super::results::{Measured, Results};
use crate::Group;

pub(super) fn list(results: &Results) -> String {
    let sentences = [types, mixed, orders, bevy, losses].into_iter().filter_map(|sentence| sentence(results));
    sentences.map(|sentence| format!("- {sentence}\n")).collect()
}

fn types(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Budget, "types")?;
    let (own, bands) = (contest.contender("hemiola-async")?, contest.contender("bands")?);
    Some(format!(
        "**200 types of different cost, 2 ms, no tuning.** Objects are {} times as stale as with tuned distance bands. {}",
        own.over(bands, "staleness_frames").ranged(),
        ages(own, bands),
    ))
}

/// What a mean staleness hides.
fn ages(own: &Measured, peer: &Measured) -> String {
    let [own_near, peer_near] = [own, peer].map(|measured| measured.get("near_staleness_frames").short());
    let [own_wait, peer_wait] = [own, peer].map(Measured::longest_wait);
    format!(
        "Those within 20 m are {own_near} frames old, against {peer_near}. Far ones pay for that: the longest wait is \
         {own_wait} frames, against {peer_wait}."
    )
}

fn orders(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Budget, "orders")?;
    Some(format!(
        "**The deadline holds.** When 200 objects suddenly take 800 times as long, 99% of frames stay within {} times \
         the budget. Distance bands take {} times.",
        contest.contender("hemiola-async")?.p99_over_budget().ranged(),
        contest.contender("bands")?.p99_over_budget().ranged(),
    ))
}

fn mixed(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Budget, "mixed")?;
    let (own, bands) = (contest.contender("hemiola-async")?, contest.contender("bands")?);
    Some(format!(
        "**One type whose objects differ in cost.** They are {} times as stale as with tuned bands. {}",
        own.over(bands, "staleness_frames").ranged(),
        ages(own, bands),
    ))
}

fn bevy(results: &Results) -> Option<String> {
    let contest = results.contest(Group::Features, "bevy-types")?;
    let (own, timers) = (contest.contender("hemiola-bevy")?, contest.contender("timer-bands")?);
    Some(format!(
        "**In Bevy,** with 20 components on one budget, entities are {} times as stale as with tuned timers.",
        own.over(timers, "staleness_frames").ranged(),
    ))
}

fn losses(results: &Results) -> Option<String> {
    let (fitting, equal) = (results.contest(Group::Budget, "all-fit")?, results.contest(Group::Budget, "1m")?);
    Some(format!(
        "**Where we lose.** 200 small sets that all fit in the budget take {} times as long as a plain loop. A million \
         equal objects are {} times as stale as with tuned bands.",
        fitting.contender("hemiola-async")?.over(fitting.contender("plain-loop")?, "p50_ns").ranged(),
        equal.contender("hemiola-async")?.over(equal.contender("bands")?, "staleness_frames").ranged(),
    ))
}
