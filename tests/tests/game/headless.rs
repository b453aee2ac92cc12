//! The simulation, through its reports and traces.

use std::collections::HashSet;

use hemiola_tests::{groveback, number, read_json, report, succeed};
use serde_json::Value;

fn headless(flags: &str) -> Value {
    report(&mut groveback(&format!("--headless {flags}")))
}

fn sum_over_sets(report: &Value, path: &str) -> f64 {
    report["tick_sets"].as_array().unwrap().iter().map(|set| number(set, path)).sum()
}

#[test]
fn the_report_has_every_promised_field() {
    let report = headless("--frames 40 --seed 7 --workers 2");
    let settings = [("scene", "meadow"), ("strategy", "all-async"), ("mode", "headless")];
    settings.into_iter().for_each(|(field, value)| assert_eq!(report[field], value));
    [("seed", 7), ("workers", 2), ("frames", 40)]
        .into_iter()
        .for_each(|(field, value)| assert_eq!(report[field], value));
    assert_eq!(report.get("adapter"), Some(&Value::Null));
    assert_eq!(report["state_hash"].as_str().unwrap().len(), 16);
    let spreads = "frame_ms sim_ms allocations_per_frame tick_sets/0/spent_ms tick_sets/7/ticked foliage/drawn \
                   foliage/draw_calls foliage/upload_bytes debris/spawn_ms";
    for path in spreads.split_whitespace() {
        assert!(["p50", "p99", "max"].map(|rank| number(&report, &format!("/{path}/{rank}"))).is_sorted(), "{path}");
    }
    let plain = "frames_on_target graph/jobs graph/covered_share budget/total_ms budget/users/3/spent_ms/p99 \
                 animals_startled staleness/frames staleness/over_bound tick_sets/0/objects tick_sets/0/budget_ms tick_sets/0/max_wait_ms \
                 tick_sets/0/late_lists foliage/plants foliage/gpu_bytes debris/requested debris/spawned \
                 debris/pending debris/skipped debris/max_per_frame";
    plain.split_whitespace().for_each(|path| assert!(number(&report, &format!("/{path}")) >= 0.0));
    assert!(number(&report, "/sim_ms/p50") > 0.0 && number(&report, "/sim_ms/max") <= number(&report, "/frame_ms/max"));
}

#[test]
fn a_deterministic_hash_follows_the_seed_and_not_the_workers() {
    // The herd is over its budget, so which animals tick is part of what must repeat.
    for scene in ["--scene harvest --frames 90", "--scene herd --scale 0.2 --frames 30"] {
        let hash = |flags: &str| headless(&format!("{scene} --deterministic {flags}"))["state_hash"].clone();
        let expected = hash("--workers 0");
        for workers in [1, 2, 8] {
            assert_eq!(hash(&format!("--workers {workers}")), expected, "{scene}, {workers} workers");
        }
        assert_ne!(hash("--workers 0 --seed 2"), expected);
    }
}

#[test]
fn every_strategy_runs_and_the_unbudgeted_ones_agree() {
    let mut hashes = HashSet::new();
    for strategy in
        "naive batched parallel round-robin bands priority-inline priority-parallel priority-async all-cores all-async"
            .split(' ')
    {
        let report = headless(&format!("--scene herd --scale 0.15 --frames 12 --deterministic --strategy {strategy}"));
        assert_eq!(report["strategy"], strategy);
        let (objects, ticked) = (sum_over_sets(&report, "/objects"), number(&report, "/animals_ticked/p50"));
        assert_eq!(objects, 30_000.0);
        if ["naive", "batched", "parallel"].contains(&strategy) {
            assert_eq!((ticked, &report["tick_sets"][0]["budget_ms"]), (objects, &Value::Null), "{strategy}");
            hashes.insert(report["state_hash"].to_string());
        } else {
            assert!(0.0 < ticked && ticked < objects, "{strategy} ticked {ticked}");
        }
    }
    assert_eq!(hashes.len(), 1, "{hashes:?}");
}

#[test]
fn a_harvest_becomes_debris_over_several_frames_unless_told_otherwise() {
    let counts = |flags: &str| {
        let report = headless(&format!("--scene harvest {flags}"));
        ["requested", "spawned", "pending", "skipped", "max_per_frame"]
            .map(|field| number(&report["debris"], &format!("/{field}")))
    };
    assert_eq!(counts("--frames 55")[0], 0.0);
    let [requested, spawned, pending, skipped, most] = counts("--frames 90 --deterministic");
    assert_eq!([requested, spawned, pending, skipped], [5000.0, 5000.0, 0.0, 0.0]);
    assert!(most <= 250.0);
    assert_eq!(counts("--frames 62 --no-stagger"), [5000.0, 5000.0, 0.0, 0.0, 5000.0]);
}

#[test]
fn the_herd_is_full_size_hardly_allocates_and_has_its_memory_attributed() {
    let report = headless("--scene herd --frames 60 --workers 0 --deterministic");
    assert_eq!(sum_over_sets(&report, "/objects"), 200_000.0);
    assert_eq!(report["tick_sets"].as_array().unwrap().len(), 8);
    assert_eq!(report["foliage"]["plants"], 1_000_000);
    assert!(number(&report, "/animals_ticked/min") >= 10_000.0);
    assert!(number(&report, "/allocations_per_frame/p50") <= 8.0);
    // The catch-all tags that the program sets around whole crates do not count here.
    let tags = report["memory"]["tags"].as_array().unwrap().iter();
    let named: f64 =
        tags.filter(|tag| tag["name"].as_str().unwrap().contains('/')).map(|tag| number(tag, "/live_bytes")).sum();
    assert!(named >= 0.9 * number(&report, "/memory/heap_bytes"), "{:#}", report["memory"]);
}

#[test]
fn the_trace_shows_priority_passes_on_a_worker() {
    let folder = tempfile::tempdir().unwrap();
    succeed(
        groveback("--headless --scene herd --scale 0.25 --frames 120 --workers 1 --trace t.json").current_dir(&folder),
    );
    let trace = read_json(&folder.path().join("t.json"));
    let events = trace["traceEvents"].as_array().unwrap();
    let game =
        events.iter().find(|event| event["ph"] == "M" && event["args"]["name"] == "game").expect("a game thread");
    let (on_game, elsewhere): (Vec<&Value>, Vec<&Value>) =
        events.iter().filter(|event| event["ph"] == "X").partition(|event| event["tid"] == game["tid"]);
    let named = |event: &Value, part: &str| event["name"].as_str().unwrap().contains(part);
    let span = |event: &Value| (number(event, "/ts"), number(event, "/ts") + number(event, "/dur"));
    let other_work: Vec<_> = on_game.iter().filter(|event| !named(event, "wait")).map(|event| span(event)).collect();
    let mut passes = elsewhere.iter().filter(|event| named(event, "priorit")).map(|event| span(event));
    assert!(passes.any(|pass| other_work.iter().any(|work| work.0 < pass.1 && pass.0 < work.1)));
    assert!(on_game.iter().any(|event| named(event, "sheep")), "a tick set has no zone");
    assert!(on_game.len() + elsewhere.len() < 120 * 200, "single objects have zones");
}
