//! The tables of `docs/benchmarks.md`.

use super::results::{Contest, Measured, Results};
use crate::Group;

const UNEVEN_CASES: [&str; 2] = ["orders", "mixed"];
const CASES_OF_MANY_TYPES: [&str; 3] = ["types", "towns", "small-sets"];
/// The peers of the `ticks` group that use every thread.
const PARALLEL_PEERS: [&str; 2] = ["rayon", "bevy_ecs-mt"];

pub(super) fn named(name: &str, results: &Results) -> Option<String> {
    let among = |names: &'static [&str]| names.iter().filter_map(|name| results.contest(Group::Budget, name));
    let elsewhere = [&UNEVEN_CASES[..], &CASES_OF_MANY_TYPES, &["all-fit"]].concat();
    Some(match name {
        "uneven" => budgets(among(&UNEVEN_CASES)),
        "types" => budgets(among(&CASES_OF_MANY_TYPES)),
        "even" => budgets(results.contests(Group::Budget).filter(|contest| !elsewhere.contains(&contest.name()))),
        "overhead" => overhead(among(&["small-sets", "all-fit"])),
        "ranking" => ranking(results),
        "jobs" => versus(results, Group::Jobs, ["hemiola", "serial"], &[]),
        "ticks" => versus(results, Group::Ticks, ["hemiola", "vec"], &PARALLEL_PEERS),
        "parallel-ticks" => versus(results, Group::Ticks, ["hemiola-parallel", "vec"], &[]),
        "churn" => churn(results),
        "features" => features(results),
        "bevy" => budgets(["bevy", "bevy-types"].into_iter().filter_map(|name| results.contest(Group::Features, name))),
        _ => return None,
    })
}

pub(super) fn markdown<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let head = format!("| {} |\n|{}\n", headings.join(" | "), "---|".repeat(N));
    rows.fold(head, |table, row| table + "| " + &row.join(" | ") + " |\n")
}

fn code(name: &str) -> String {
    format!("`{name}`")
}

const TIMES: &str = "p50 / p99 / max, µs";

fn times(measured: &Measured) -> String {
    ["p50_ns", "p99_ns", "max_ns"].map(|field| (measured.get(field) * 1e-3).short()).join(" / ")
}

/// The case's name stands only in its first row.
fn each_contender<'a>(
    contests: impl Iterator<Item = Contest<'a>>,
) -> impl Iterator<Item = ([String; 2], &'a Measured, Contest<'a>)> {
    contests.flat_map(|contest| {
        contest.0.iter().enumerate().map(move |(place, own)| {
            let case = if place == 0 { code(contest.name()) } else { String::new() };
            ([case, code(&own.row.contender)], own, contest)
        })
    })
}

fn budgets<'a>(contests: impl Iterator<Item = Contest<'a>>) -> String {
    let rows = each_contender(contests).map(|([case, contender], own, contest)| {
        let bands = contest.0.iter().find(|peer| peer.row.is_bands());
        [
            case,
            contender,
            times(own),
            own.p99_over_budget().ranged(),
            own.get("staleness_frames").ranged(),
            own.get("staleness_ratio").ranged(),
            bands.map(|bands| own.over(bands, "staleness_frames")).unwrap_or_default().ranged(),
            own.get("near_staleness_frames").short(),
            own.longest_wait(),
        ]
    });
    let bands = "Over bands";
    markdown(
        ["Case", "Contender", TIMES, "p99 over budget", "Staleness", "Over bound", bands, "Near", "Longest wait"],
        rows,
    )
}

fn overhead<'a>(contests: impl Iterator<Item = Contest<'a>>) -> String {
    let rows = each_contender(contests).filter(|(_, own, _)| own.is_hemiola()).filter_map(|(_, own, contest)| {
        let ratio = own.nanos_per_tick() / contest.contender("plain-loop")?.nanos_per_tick();
        Some([code(contest.name()), code(&own.row.contender), times(own), ratio.ranged()])
    });
    markdown(["Case", "Contender", TIMES, "Time for a tick over a plain loop's"], rows)
}

fn ranking(results: &Results) -> String {
    let rows = results.contests(Group::Budget).filter_map(|contest| {
        let own = contest.contender("hemiola-async")?;
        Some([code(contest.name()), (own.get("ranking_ns") * 1e-3).ranged(), (own.get("late_share") * 100.0).ranged()])
    });
    markdown(["Case", "Ranking, µs a frame", "Late lists, %"], rows)
}

fn churn(results: &Results) -> String {
    let rows =
        each_contender(results.contest(Group::Budget, "churn").into_iter()).map(|([_, contender], own, contest)| {
            [contender, (own.get("churn_ns") * 1e-3).ranged(), own.over(&contest.0[0], "churn_ns").ranged()]
        });
    markdown(["Contender", "Replacing 2,000 objects, µs", "Over a plain list"], rows)
}

/// Hemiola's contender beside the plain loop, and beside the strongest of the other peers that are not `left_out`.
fn versus(results: &Results, group: Group, [contender, plain]: [&str; 2], left_out: &[&str]) -> String {
    let rows = results.contests(group).filter_map(|contest| {
        let own = contest.contender(contender)?;
        let peer = contest.strongest_peer(&[left_out, &[plain]].concat())?;
        let (over_plain, over_peer) = (own.over(contest.contender(plain)?, "p50_ns"), own.over(peer, "p50_ns"));
        Some([code(contest.name()), times(own), over_plain.ranged(), code(&peer.row.contender), over_peer.ranged()])
    });
    let (own, plain) = (format!("`{contender}`: {TIMES}"), format!("Time over `{plain}`"));
    markdown(["Case", &own, &plain, "Strongest peer", "Time over it"], rows)
}

fn features(results: &Results) -> String {
    let of = |case, contender| results.contest(Group::Features, case)?.contender(contender);
    let over = |case, own, other, field| Some(of(case, own)?.over(of(case, other)?, field));
    let micros = |contender| Some(of("snapshot", contender)?.get("p50_ns") * 1e-3);
    let task_frames = |contender| Some(of("long-task", contender)?.get("task_frames"));
    let rows = [
        ("snapshot", "copying the objects into a warm `Vec`, µs", micros("clone")),
        ("snapshot", "taking a snapshot, µs", micros("hemiola-take")),
        ("snapshot", "restoring it, µs", micros("hemiola-restore")),
        ("long-task", "frames, for a loop that watches the clock", task_frames("loop")),
        ("long-task", "frames, with `tick_again`", task_frames("hemiola")),
        ("long-task", "its p99 over the budget", of("long-task", "hemiola").map(Measured::p99_over_budget)),
        ("move-think", "`update_all` over a plain loop", over("move-think", "hemiola-async", "round-robin", "move_ns")),
        (
            "move-think",
            "`update_all_parallel` over it",
            over("move-think", "hemiola-all-cores", "round-robin", "move_ns"),
        ),
        (
            "move-think",
            "budgeted ticks, over those with no move",
            over("move-think", "hemiola-async", "hemiola-async-still", "ticks_per_frame"),
        ),
        ("tiers", "mean time, over that with no tiers", over("tiers", "hemiola-tiers", "hemiola", "mean_ns")),
    ];
    let rows =
        rows.into_iter().filter_map(|(case, what, figure)| Some([code(case), what.to_owned(), figure?.ranged()]));
    markdown(["Case", "Figure", "Result"], rows)
}
