//! Writes the published results, and the tables and charts that are made from them.
#![forbid(unsafe_code)]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use hemiola_benches::files::{load, save};
use hemiola_benches::{RESULTS_FILE, Results, Row, published_files};

/// Merges runs into profiling/results.json, and then rewrites the charts and the tables of README.md and
/// docs/benchmarks.md from it. Run it at the workspace's root; `profiling/measure` does.
#[derive(Parser)]
#[command(name = "publish")]
struct Arguments {
    /// Files that `compare --json` saved. Each case in them replaces its earlier results
    #[arg(value_name = "FILE")]
    runs: Vec<PathBuf>,
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("error: {problem}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let mut results: Results = load(Path::new(RESULTS_FILE))?;
    let runs = arguments.runs.iter().map(|path| load(path)).collect::<Result<Vec<Vec<Row>>, _>>()?;
    results.merge(&runs.concat())?;
    let files = published_files(Path::new("."), &results)?;
    save(Path::new(RESULTS_FILE), &results.to_json()?)?;
    Ok(files.iter().try_for_each(|(path, text)| save(path, text))?)
}
