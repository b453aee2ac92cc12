//! Puts scripted players on a server, and prints what each of them received.
//!
//! `cargo run --release -p groveback-server --example crowd -- 127.0.0.1:7350 --players 64 --seconds 20`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use groveback_sim::{Crowd, Join, Key, NetStats, TICK_RATE};

/// Puts scripted players on a Groveback server
#[derive(Parser)]
struct Options {
    /// The server
    address: String,
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    players: u16,
    /// How long to measure for, once all have joined
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// The server's key file
    #[arg(long)]
    key: Option<PathBuf>,
}

fn main() -> ExitCode {
    run(Options::parse())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(options: Options) -> Result<(), Box<dyn std::error::Error>> {
    let key = options.key.as_deref().map(Key::read).transpose()?;
    let mut crowd = Crowd::new(&Join { address: options.address, key, ..Join::default() }, options.players.into())?;
    let step = |crowd: &mut Crowd| {
        std::thread::sleep(Duration::from_secs(1) / TICK_RATE);
        crowd.step()
    };
    while crowd.stats().count() < options.players.into() {
        step(&mut crowd)?;
    }
    let (start, before) = (Instant::now(), crowd.stats().collect::<Vec<_>>());
    while start.elapsed().as_secs() < options.seconds {
        step(&mut crowd)?;
    }

    let seconds = start.elapsed().as_secs_f64();
    let most = |count: fn(&NetStats) -> u64| {
        crowd.stats().zip(&before).map(|(after, before)| count(&after) - count(before)).max().unwrap_or(0) as f64
            / seconds
    };
    let resyncs: u32 = crowd.stats().map(|stats| stats.resyncs).sum();
    println!("{} players made {} changes in {seconds:.1} s, with {resyncs} resyncs", options.players, crowd.granted());
    println!("bytes a second to the busiest client:");
    println!("  foliage            {:6.0}", most(|stats| stats.foliage_bytes));
    println!("  on the socket      {:6.0}", most(|stats| stats.bytes_received));
    println!("  with UDP and IPv4  {:6.0}", most(|stats| stats.bytes_received + 28 * stats.datagrams_received));
    Ok(())
}
