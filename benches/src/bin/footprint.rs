//! Prints the engine's bookkeeping bytes, and its allocations in a steady frame.
//!
//! This is apart from `compare` because counting allocations would slow down the peers that allocate.
#![forbid(unsafe_code)]

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use hemiola_benches::{Options, footprint};

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();

/// Prints the engine's bookkeeping bytes, and its heap allocations in a steady frame.
#[derive(Parser)]
#[command(name = "footprint")]
struct Arguments {
    /// Measure one budgeted set of this size
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    objects: Option<u32>,
}

fn main() -> ExitCode {
    let options = Options { objects: Arguments::parse().objects.map(|count| count as usize), ..Options::default() };
    eprintln!("measuring...");
    std::io::stdout().write_all(footprint(&options).as_bytes()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
