//! The programs, run as a user would. Times are never asserted.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The exit status, standard output and standard error.
fn compare(folder: &Path, arguments: &str) -> (Option<i32>, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_compare")).args(arguments.split(' ')).current_dir(folder).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn rows(folder: &Path, arguments: &str) -> Vec<Value> {
    let (status, table, messages) = compare(folder, &format!("{arguments} --json rows.json"));
    assert_eq!(status, Some(0), "{messages}");
    let rows: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("rows.json")).unwrap()).unwrap();
    assert!(rows.iter().all(|row| table.contains(row["contender"].as_str().unwrap())));
    assert!(
        rows.iter().all(|row| ["p50_ns", "p99_ns", "max_ns"].map(|field| row[field].as_u64().unwrap()).is_sorted())
    );
    rows
}

#[test]
fn contenders_do_the_same_work_and_the_checksum_depends_on_it() {
    let folder = tempfile::tempdir().unwrap();
    let all = rows(folder.path(), "--case empty-1000,1us-1000,loop-short,light-10k,big-code,battle --frames 2");
    let cases: Vec<_> = all.chunk_by(|a, b| a["case"] == b["case"]).collect();
    assert!(cases.len() == 6 && cases.iter().all(|case| case.len() >= 5));
    assert!(cases.iter().all(|case| case.iter().all(|row| row["checksum"] == case[0]["checksum"])));

    let longer = rows(folder.path(), "--case empty-1000,light-10k,big-code,battle --contender hemiola --frames 3");
    assert!(longer.len() == 4 && longer.iter().all(|row| all.iter().all(|other| other["checksum"] != row["checksum"])));
}

#[test]
fn a_users_own_budget_is_measured_saved_charted_and_loaded_again() {
    let folder = tempfile::tempdir().unwrap();
    let saved =
        rows(folder.path(), "budget --objects 100 --tick-ns 100 --budget-ms 500 --workers 2 --frames 5 --charts svg");
    assert_eq!(saved.len(), 7);
    // The budget has room for everyone, so round-robin leaves nothing older than half a frame.
    assert_eq!((saved[0]["ticks_per_frame"].as_f64(), saved[0]["staleness_frames"].as_f64()), (Some(100.0), Some(0.5)));
    assert!(saved.iter().all(|row| row["staleness_ratio"].is_f64() && row["max_wait_frames"].is_u64()));
    assert!(
        std::fs::read_to_string(folder.path().join("svg/staleness-by-time.svg")).unwrap().contains("hemiola-async")
    );

    let loaded = rows(folder.path(), "--load rows.json");
    assert!(
        loaded.len() == 7
            && loaded.iter().zip(&saved).all(|(a, b)| a["checksum"] == b["checksum"] && a["budget_ns"].is_u64())
    );
}

#[test]
fn slow_ticks_and_bursts_reach_every_contender() {
    let folder = tempfile::tempdir().unwrap();
    let same_work = |costs: &str| {
        let rows = rows(folder.path(), &format!("budget --objects 10 --budget-ms 1000 --frames 50 {costs}"));
        assert!(rows.len() == 8 && rows.iter().all(|row| row["ticks_per_frame"] == 10.0), "{rows:?}");
        // Everyone ticks in every frame, so the objects end the same only if each did the same slow ticks.
        assert!(rows.iter().all(|row| row["checksum"] == rows[0]["checksum"]), "{rows:?}");
    };
    same_work("--burst 3");
    same_work("--slow-share 0.5 --slow-ns 2000");
}

#[test]
fn a_users_own_types_each_get_their_objects_and_their_slow_ticks() {
    let folder = tempfile::tempdir().unwrap();
    let rows = rows(folder.path(), "budget --objects 23 --types 5 --burst 9 --budget-ms 1000 --frames 50");
    assert!(rows.len() == 4 && rows.iter().all(|row| row["ticks_per_frame"] == 23.0), "{rows:?}");
    assert!(rows.iter().all(|row| row["checksum"] == rows[0]["checksum"] && row["note"] == "5 types"), "{rows:?}");
}

#[test]
fn the_cases_of_many_types_have_their_sizes_and_peers() {
    let folder = tempfile::tempdir().unwrap();
    let rows = rows(folder.path(), "budget --case types,towns,small-sets,all-fit --frames 1");
    let cases = rows.chunk_by(|a, b| a["case"] == b["case"]);
    let sizes: Vec<_> = cases.map(|case| (case[0]["objects"].as_u64().unwrap(), case.len())).collect();
    let falling_from = |largest: u64| (1..=200).map(|n| largest / n).sum();
    assert_eq!(sizes, [(falling_from(5000), 3), (40_000, 3), (falling_from(5000), 5), (falling_from(400), 3)]);
    assert!(rows.iter().all(|row| row["staleness_ratio"].is_f64()));

    let (_, table, _) = compare(folder.path(), "--load rows.json");
    assert!(["/ bound", "/ bands", "near", "max wait", "tick / plain-loop"].iter().all(|name| table.contains(name)));
}

#[test]
fn scaling_runs_each_case_on_each_number_of_threads_and_draws_it() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        rows(folder.path(), "scaling --objects 500 --case 1us-1000,light-500,500 --workers 2 --frames 2 --charts .");
    assert_eq!(rows.iter().map(|row| row["threads"].as_u64().unwrap()).collect::<Vec<_>>(), [1, 2, 3].repeat(3));
    assert!(std::fs::read_to_string(folder.path().join("speed-up-by-threads.svg")).unwrap().contains("light-500"));
}

#[test]
fn every_feature_is_measured() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        rows(folder.path(), "features --objects 300 --budget-ms 200 --frames 1 --case snapshot,move-think,tiers,bevy");
    let case = |name: &str| rows.iter().filter(|row| row["case"] == name).collect::<Vec<_>>();
    // The program has checked that a snapshot, a rollback and a plain copy hold the same objects.
    assert_eq!(case("snapshot").len(), 3);
    assert_eq!(case("move-think").iter().filter(|row| row["move_ns"].is_u64()).count(), 3);
    // The budget has room for everyone, in any app.
    let ticking = [case("move-think"), case("tiers"), case("bevy")].concat();
    assert!(ticking.len() == 9 && ticking.iter().all(|row| row["ticks_per_frame"] == 300.0), "{ticking:?}");
}

#[test]
fn each_of_many_components_ticks_in_bevy() {
    let folder = tempfile::tempdir().unwrap();
    let rows = rows(folder.path(), "features --objects 60 --budget-ms 200 --frames 1 --case bevy-types");
    assert!(rows.len() == 2 && rows.iter().all(|row| row["never_ticked"] == 0), "{rows:?}");
}

#[test]
fn bad_input_is_refused_before_anything_runs() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("broken.json"), "[{").unwrap();
    for (arguments, expected, cause) in [
        ("jobs --case light-10k", 2, "choose from 1us-1000, empty-1000"),
        ("--contender nobody", 2, "`nobody`"),
        ("--budget-ms NaN", 2, "0.01 to 1000"),
        ("--slow-share 1.5", 2, "a share from 0 to 1"),
        ("--slow-ns 500", 2, "--burst"),
        ("--objects 0", 2, "--objects"),
        ("--types 0", 2, "--types"),
        ("--objects 3 --types 4", 2, "needs as many objects"),
        ("--json missing/rows.json", 1, "cannot write missing/rows.json"),
        ("--json .", 1, "cannot write ."),
        ("--charts broken.json", 1, "cannot write broken.json"),
        ("--json broken.json", 1, "replace it with --force"),
        ("--load broken.json", 1, "cannot read broken.json"),
    ] {
        let (status, table, messages) = compare(folder.path(), arguments);
        assert!(status == Some(expected) && table.is_empty() && messages.contains(cause), "{arguments}: {messages}");
    }
}
