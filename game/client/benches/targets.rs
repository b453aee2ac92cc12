//! Measures the game against its frame-rate, foliage and memory targets, from the reports of real runs.
//!
//! `cargo bench -p groveback` runs them all; `cargo bench -p groveback -- herd` those whose name has `herd` in it.
//! A miss is printed, not failed: the figures depend on the machine and on what else it is doing.

use std::{env, process::Command};

use serde_json::Value;

const SMALL: &str = "--offscreen --size 640x360";

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let groups: [(&str, fn()); 9] = [
        ("meadow", meadow),
        ("harvest", harvest),
        ("stampede", stampede),
        ("all-cores", all_cores),
        ("graph", graph),
        ("herd-ticks", herd_ticks),
        ("herd-scale", herd_scale),
        ("herd-plants", herd_plants),
        ("ground", ground),
    ];
    let filter = arguments.iter().find(|argument| !argument.starts_with('-'));
    for (name, group) in groups {
        if filter.is_none_or(|filter| name.contains(filter.as_str())) {
            println!("\n{name}");
            group();
        }
    }
}

fn meadow() {
    // A whole visit, and the run to the next creature.
    let run = Run::new(&format!("{SMALL} --frames 2400"));
    at_least("frames within 60 Hz, %", 100.0 * run.get("frames_on_target"), 95.0);
    figure("plants drawn, median", run.get("foliage/drawn/p50"));
    figure("quality level, mean", run.get("stats/frame~1quality level/mean"));
    figure("quality changes", run.get("quality/changes"));
}

fn harvest() {
    let run = Run::new(&format!("{SMALL} --scene harvest"));
    at_least("frames within 60 Hz, %", 100.0 * run.get("frames_on_target"), 95.0);
    let [staggered, at_once] =
        ["", "--no-stagger"].map(|flag| Run::new(&format!("{SMALL} --scene harvest --frames 90 {flag}")));
    at_most("plants to debris in a frame", staggered.get("debris/max_per_frame"), 250.0);
    at_least("spawned within 30 frames", staggered.get("debris/spawned"), 5000.0);
    at_most("skipped", staggered.get("debris/skipped"), 0.0);
    figure("worst spawn_ms", staggered.get("debris/spawn_ms/max"));
    figure("worst spawn_ms with --no-stagger", at_once.get("debris/spawn_ms/max"));
}

fn stampede() {
    for rate in [60, 144, 240] {
        let run = Run::new(&format!("--headless --scene stampede --target-fps {rate}"));
        at_least(&format!("frames within {rate} Hz, %"), 100.0 * run.get("frames_on_target"), 99.0);
        at_most("allocations a frame, median", run.get("allocations_per_frame/p50"), 0.0);
        figure("staleness over the bound", run.get("staleness/over_bound"));
        if rate == 144 {
            let bands = Run::new("--headless --scene stampede --target-fps 144 --strategy bands");
            at_least("worst sim_ms of bands over our p99", bands.get("sim_ms/max") / run.get("sim_ms/p99"), 3.0);
        }
    }
    // With every animal ticking, all the searches of one blast fall in one frame.
    let all = Run::new("--headless --scene stampede --strategy batched --frames 120");
    let tick = all.get("sim_ms/p50") / all.get("animals_ticked/p50");
    let search = (all.get("sim_ms/max") - all.get("sim_ms/p50")) / all.get("animals_startled");
    at_least("startled by one blast", all.get("animals_startled"), 2000.0);
    at_least("a search over a plain tick", search / tick, 50.0);
}

fn all_cores() {
    let [one, all] =
        ["priority-async", "all-cores"].map(|name| Run::new(&format!("--headless --scene herd --strategy {name}")));
    at_least("ticks a frame over priority-async's", all.get("animals_ticked/p50") / one.get("animals_ticked/p50"), 1.5);
}

fn graph() {
    let flags = format!("{SMALL} --scene herd --quality low --frames 150");
    let [waiting, overlapped] = [1, 2].map(|frames| Run::new(&format!("{flags} --frames-in-flight {frames}")));
    at_least("jobs", overlapped.get("graph/jobs"), 12.0);
    at_least("game thread's work in the graph, %", 100.0 * overlapped.get("graph/covered_share"), 90.0);
    figure("median frame_ms, 2 in flight over 1", overlapped.get("frame_ms/p50") / waiting.get("frame_ms/p50"));
}

fn herd_ticks() {
    let run = Run::new("--headless --scene herd");
    let naive = Run::new("--headless --scene herd --strategy naive --frames 150");
    at_least("frames within 60 Hz, %", 100.0 * run.get("frames_on_target"), 99.0);
    at_most("median sim_ms over naive's", run.get("sim_ms/p50") / naive.get("sim_ms/p50"), 0.25);
    figure("staleness over the bound", run.get("staleness/over_bound"));
    at_most("late lists in the worst set, % of frames", run.late_lists(), 1.0);
    at_most("allocations a frame, median", run.get("allocations_per_frame/p50"), 8.0);
    at_least("heap attributed, %", 100.0 * run.get("memory/attributed_share"), 90.0);
}

fn herd_scale() {
    let [small, large] = [1, 5].map(|scale| Run::new(&format!("--headless --scene herd --frames 600 --scale {scale}")));
    at_most("median sim_ms, scale 5 over scale 1", large.get("sim_ms/p50") / small.get("sim_ms/p50"), 1.5);
    figure("staleness over the bound at scale 5", large.get("staleness/over_bound"));
    at_most("late lists at scale 5, % of frames", large.late_lists(), 2.0);
    at_most("allocations a frame at scale 5, median", large.get("allocations_per_frame/p50"), 8.0);
}

fn herd_plants() {
    // With more frames in flight, the first would not wait for its picture.
    let herd = format!("{SMALL} --scene herd --quality medium --frames-in-flight 1");
    let (culled, whole) = (Run::new(&format!("{herd} --frames 60")), Run::new(&format!("{herd} --frames 3 --no-cull")));
    at_least("speed over --no-cull", whole.get("frame_ms/min") / culled.get("frame_ms/p50"), 10.0);
    at_least("plants drawn, fewest", culled.get("foliage/drawn/min"), 2000.0);
    at_most("plant draw calls", culled.get("foliage/draw_calls/max"), 64.0);
}

fn ground() {
    for scene in ["meadow", "herd"] {
        // The lists do not depend on the picture's size, and a software driver has a lot to do as it is.
        let run = Run::new(&format!("--offscreen --size 320x180 --quality high --scene {scene} --frames 40"));
        let plants = run.get("foliage/ground_plants");
        at_least("plants on the ground, millions", plants / 1e6, 5.0);
        at_most("GPU bytes a plant", run.get("foliage/gpu_bytes") / (plants + run.get("foliage/plants")), 8.0);
        at_most("median upload, kB", run.get("foliage/upload_bytes/p50") / 1e3, 100.0);
        at_most("plants dropped, most", run.get("foliage/dropped/max"), 0.0);
    }
}

/// The report of one run of the game.
struct Run(Value);

impl Run {
    fn new(flags: &str) -> Self {
        let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/targets-report.json");
        let mut game = Command::new(env!("CARGO_BIN_EXE_groveback"));
        let output = game.args(flags.split_whitespace()).args(["--report", path]).output().expect("the game starts");
        assert!(output.status.success(), "groveback {flags}: {}", String::from_utf8_lossy(&output.stderr));
        let run = Self(serde_json::from_slice(&std::fs::read(path).expect("a report")).expect("JSON"));
        let spread =
            |name| ["p50", "p99", "max"].map(|rank| format!("{:.2}", run.get(&format!("{name}/{rank}")))).join(" / ");
        println!(
            "  groveback {flags}\n    p50 / p99 / max: frame_ms {}, sim_ms {}",
            spread("frame_ms"),
            spread("sim_ms")
        );
        run
    }

    /// The percentage of frames in which the list was late, in the set where that was most often.
    fn late_lists(&self) -> f64 {
        let most = (0..8).map(|set| self.get(&format!("tick_sets/{set}/late_lists"))).fold(0.0, f64::max);
        100.0 * most / self.get("frames")
    }

    fn get(&self, path: &str) -> f64 {
        self.0.pointer(&format!("/{path}")).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {path} in the report"))
    }
}

fn figure(name: &str, value: f64) {
    row(name, value, "");
}

fn at_least(name: &str, value: f64, target: f64) {
    row(name, value, &format!("at least {target}{}", if value >= target { "" } else { "  MISSED" }));
}

fn at_most(name: &str, value: f64, target: f64) {
    row(name, value, &format!("at most {target}{}", if value <= target { "" } else { "  MISSED" }));
}

fn row(name: &str, value: f64, verdict: &str) {
    println!("  {name:42}{:>10}  {verdict}", (value * 1e3).round() / 1e3);
}
