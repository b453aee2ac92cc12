//! `hemiola preset`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

const TABLE: &str = "Mesh,Resource,X,Y,Z\nOak,Wood,120,-40,310\nOak,Wood,0,0,300\nFern,\"Fi\"\"ber\",50,0,0\n";

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), TABLE).unwrap();
    folder
}

/// Checks the exit status, and returns standard output and standard error.
#[track_caller]
fn run(folder: &TempDir, line: &str, status: i32) -> [String; 2] {
    let output = crate::hemiola(folder.path(), &["preset"].into_iter().chain(line.split(' ')).collect::<Vec<_>>());
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{texts:?}");
    texts
}

#[test]
fn a_build_prints_its_counts_and_show_lists_its_plants() {
    let folder = folder();
    let [counts, warnings] = run(&folder, "build a.csv -o a.preset --growth wood=20,15", 0);
    assert!(counts.lines().any(|line| line.split_whitespace().eq(["Wood", "2", "20.00", "15.0", "s"])), "{counts}");
    assert!(
        counts.contains("Z up, left-handed), units of cm") && counts.contains("1.20 by 0.40 m, and 3.10 m"),
        "{counts}"
    );
    assert!(warnings.starts_with("warning: a.csv: built-in stand-ins"), "{warnings}");

    let shown: Value = serde_json::from_str(&run(&folder, "show a.preset --json", 0)[0]).unwrap();
    let fern = json!({
        "mesh": "Fern", "kind": "Fi\"ber", "number": 0,
        "translation": [0.5, 0.0, 0.0], "rotation": [0.0, 0.0, 0.0, 1.0], "scale": [1.0, 1.0, 1.0],
    });
    assert_eq!((shown["plants"].as_array().unwrap().len(), &shown["plants"][0]), (3, &fern));
}

#[test]
fn the_flags_that_an_error_names_settle_it() {
    let folder = folder();
    fs::write(folder.path().join("b.csv"), "Mesh,X,Y,Z,Heading\nOak,0,0,0,3.1416\nOak,300,0,0,0\nOka,600,0,0,0")
        .unwrap();
    let mut line = "build b.csv -o b.preset".to_owned();
    for flag in ["--column Heading=Yaw", "--accept stand-ins", "--angles radians"] {
        let [_, message] = run(&folder, &line, 1);
        assert!(message.contains(flag.split(' ').next().unwrap()), "{message}");
        line = format!("{line} {flag}");
    }
    assert!(run(&folder, &format!("{line} --rigid oka"), 0)[0].contains("does not sway"));
}

#[test]
fn a_table_written_out_builds_the_same_bytes() {
    let folder = folder();
    fs::create_dir(folder.path().join("sheets")).unwrap();
    for line in ["build a.csv -o a.preset", "table a.preset -o sheets/b.csv", "build sheets/b.csv -o b.preset"] {
        run(&folder, line, 0);
    }
    let [first, second] = ["a.preset", "b.preset"].map(|name| fs::read(folder.path().join(name)).unwrap());
    assert!(first == second);
}

#[test]
fn only_a_commands_own_unedited_output_is_replaced_without_force() {
    let folder = folder();
    let [table, level] = ["b.csv", "level.glb"].map(|name| folder.path().join(name));
    fs::write(&level, "glTF of a week's work").unwrap();
    for line in ["build a.csv -o a.preset", "table a.preset -o b.csv"] {
        run(&folder, line, 0);
        run(&folder, &format!("{line} --units m"), 0);
    }
    let edited = fs::read_to_string(&table).unwrap().replace("Fern", "Reed");
    fs::write(&table, &edited).unwrap();
    let refused = [("table a.preset -o b.csv", "has been edited"), ("build a.csv -o level.glb", "not a preset")];
    for (line, cause) in refused {
        let [_, message] = run(&folder, line, 1);
        assert!(message.contains(cause) && message.contains("--force"), "{message}");
    }
    assert!(fs::read_to_string(&table).unwrap() == edited && fs::read(&level).unwrap().starts_with(b"glTF"));
    for (line, _) in refused {
        run(&folder, &format!("{line} --force"), 0);
    }
    assert!(fs::read_to_string(&table).unwrap() != edited && fs::read(&level).unwrap().starts_with(b"HMLPRSET"));
}

#[test]
fn a_failed_build_leaves_every_file_as_it_was() {
    let folder = folder();
    fs::write(folder.path().join("bad.csv"), TABLE.replace("-40", "NaN")).unwrap();
    run(&folder, "build a.csv -o a.preset", 0);
    let files = || {
        let paths = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (fs::read(&path).unwrap(), path)).collect::<std::collections::BTreeSet<_>>()
    };
    let before = files();
    let failures = [
        ("build bad.csv -o a.preset", 1, "bad.csv: row 2: column \"Y\""),
        ("build lost.csv -o a.preset", 1, "lost.csv: it cannot be read"),
        ("build a.csv -o a.csv --force", 1, "one of the inputs"),
        ("table a.csv -o b.json", 1, "writes a .csv file"),
        ("build a.csv -o nowhere/a.preset", 1, "cannot write nowhere/a.preset"),
        ("build a.csv -o a.preset --growth 1,999999", 1, "the limit is 18 hours"),
        ("build a.csv -o a.preset --units furlongs", 2, "use m, cm"),
        ("build a.csv", 2, "--output"),
    ];
    for (line, status, cause) in failures {
        let [results, messages] = run(&folder, line, status);
        assert!(results.is_empty() && messages.contains(cause), "{line}: {messages}");
    }
    assert!(files() == before);
}
