//! The check and the conversion at three sizes. Each run has a process of its own, so that its peak memory is its own.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use hemiola_jobs::Jobs;
use hemiola_trace::MemoryTag;
use hemiola_world::{Files, World, convert};

use crate::{generate, megabytes};

/// Prints the seconds, and the sum of each memory tag's peak: an upper bound on the heap's.
pub fn once(tool: &str, folder: &Path) {
    let (files, scratch, jobs) = (Files::folder(folder), tempfile::tempdir().unwrap(), Jobs::new(1));
    let start = Instant::now();
    let world = match tool {
        "check" => World::open(&files, &jobs).unwrap(),
        _ => convert(&files, &scratch.path().join("out"), &jobs, |_| {}).unwrap().world,
    };
    let seconds = start.elapsed().as_secs_f64();
    assert!(world.passes());
    println!("{seconds} {} {}", MemoryTag::all().map(MemoryTag::peak_bytes).sum::<usize>(), world.actor_count());
}

/// The sizes take turns, so that a slow spell of the machine falls on all of them.
pub fn run(tool: &str) {
    const SIZES: [(usize, usize); 3] = [(10_000, 3), (100_000, 2), (1_000_000, 1)];
    const ROUNDS: usize = 3;
    let make = if tool == "check" { generate::partitioned } else { generate::layered };
    let mut cases = SIZES.map(|(actors, runs)| {
        let folder = tempfile::tempdir().unwrap();
        make(folder.path(), actors);
        (actors, runs, folder, Vec::new())
    });
    for _ in 0..ROUNDS {
        for (actors, runs, folder, results) in &mut cases {
            results.extend((0..*runs).map(|_| measure(tool, folder.path(), *actors)));
        }
    }
    println!("\n{tool}");
    let mut before: Option<[f64; 2]> = None;
    for (actors, .., mut results) in cases {
        results.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let (runs, [seconds, bytes]) = (results.len(), results[(results.len() - 1) / 2]);
        let growth = before
            .replace([seconds, bytes])
            .map(|[then, was]| format!("; times {:.1} and {:.1}", seconds / then, bytes / was));
        let (slowest, peak) = (results[runs - 1][0], megabytes(bytes as usize));
        println!(
            "  {actors:>7} actors: p50 of {runs} {seconds:.3} s, max {slowest:.3} s, peak {peak}{}",
            growth.unwrap_or_default()
        );
    }
}

/// Seconds and bytes.
fn measure(tool: &str, folder: &Path, actors: usize) -> [f64; 2] {
    let child = Command::new(std::env::current_exe().unwrap()).args(["once", tool]).arg(folder).output();
    let text = String::from_utf8(child.unwrap().stdout).unwrap();
    let figures: Vec<f64> = text.split_whitespace().map(|word| word.parse().unwrap()).collect();
    assert_eq!(figures[2], actors as f64);
    [figures[0], figures[1]]
}
