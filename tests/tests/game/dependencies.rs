//! Which packages may reach which, according to `cargo tree`.

use std::{collections::BTreeSet, process::Command};

use hemiola_tests::succeed;

/// The first word of each line that `cargo tree` prints.
fn tree(arguments: &str) -> BTreeSet<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("tree --locked --edges normal,build --prefix none".split(' ')).args(arguments.split(' '));
    let listing = String::from_utf8(succeed(&mut cargo).stdout).unwrap();
    listing.lines().filter_map(|line| line.split(' ').next()).filter(|name| !name.is_empty()).map(Into::into).collect()
}

fn reaches(package: &str, prefixes: &[&str]) -> Vec<String> {
    let mut reached = tree(&format!("--package {package}"));
    reached.retain(|name| name != package && prefixes.iter().any(|prefix| name.starts_with(prefix)));
    reached.into_iter().collect()
}

#[test]
fn only_the_renderer_and_the_client_reach_a_gpu_or_a_window() {
    for package in tree("--workspace --depth 0") {
        let expected: &[&str] = match package.as_str() {
            "groveback" => &["wgpu", "winit"],
            "hemiola-render" | "beekeeper" => &["wgpu"],
            _ => &[],
        };
        let mut reached = reaches(&package, &["wgpu", "winit"]);
        reached.retain(|name| !name.contains('-'));
        assert_eq!(reached, expected, "{package}");
    }
}

#[test]
fn dependencies_point_from_the_game_down_to_trace() {
    let ours = ["hemiola", "groveback"];
    assert_eq!(reaches("hemiola-trace", &ours), [""; 0]);
    assert_eq!(reaches("hemiola-jobs", &ours), ["hemiola-trace"]);
    assert_eq!(reaches("hemiola-tick", &ours), ["hemiola-jobs", "hemiola-trace"]);
    let members = tree("--workspace --depth 0");
    for package in members.iter().filter(|name| !["hemiola-bevy", "hemiola-benches"].contains(&name.as_str())) {
        assert_eq!(reaches(package, &["hemiola-bevy", "bevy_app", "bevy_ecs"]), [""; 0], "{package} needs Bevy's ECS");
    }
    for package in members.iter().filter(|name| name.starts_with("hemiola-") && *name != "hemiola-benches") {
        assert_eq!(reaches(package, &["groveback"]), [""; 0], "{package} knows the game");
    }
}

/// Cargo gives up if two packages each name a default.
#[test]
fn a_bare_cargo_run_means_the_game() {
    let output = succeed(Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version", "1"]));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    assert_eq!(packages.filter_map(|package| package["default_run"].as_str()).collect::<Vec<_>>(), ["groveback"]);
}

#[test]
fn tracy_is_compiled_in_only_on_request_and_stays_on_loopback() {
    assert_eq!(reaches("groveback", &["tracy"]), [""; 0]);
    let features = tree("--package groveback --features tracy --invert tracy-client-sys --depth 0 --format {f}");
    let features: Vec<&str> = features.iter().flat_map(|list| list.split(',')).collect();
    assert!(features.contains(&"only-localhost") && !features.contains(&"broadcast"), "{features:?}");
}
