//! `hemiola`, the content tool.

#![forbid(unsafe_code)]

mod ground;
mod input;
mod interrupt;
mod meter;
mod nav;
mod output;
mod preset;
mod world;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// The Hemiola content tool.
#[derive(Parser)]
#[command(name = "hemiola", version)]
#[allow(clippy::large_enum_variant, reason = "there is one for each run, and paths are larger on Windows")]
enum Command {
    /// Build and inspect garden presets
    #[command(subcommand)]
    Preset(preset::Command),
    /// Build and inspect terrains with their plants
    #[command(subcommand)]
    Ground(ground::Command),
    /// Check, draw and convert worlds
    #[command(subcommand)]
    World(world::Command),
    /// Find paths
    #[command(subcommand)]
    Nav(nav::Command),
}

type Error = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let outcome = match Command::parse() {
        Command::Preset(command) => command.run(&mut out),
        Command::Ground(command) => command.run(&mut out),
        Command::World(command) => command.run(&mut out),
        Command::Nav(command) => command.run(&mut out),
    };
    match outcome.and_then(|()| Ok(out.flush()?)) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the results, such as `head`, has all that they want.
        Err(error)
            if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}
