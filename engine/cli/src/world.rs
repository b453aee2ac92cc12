//! `hemiola world`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use hemiola_files::{Format, SEAL};
use hemiola_jobs::Jobs;
use hemiola_world::{Converted, Files, Problem, Severity, World};

use crate::Error;
use crate::interrupt::tidy_on_ctrl_c;
use crate::meter::Meter;
use crate::output::Destination;

/// Without `--all`, the problems after this many are only counted.
const MOST_SHOWN: usize = 100;

#[derive(Subcommand)]
pub enum Command {
    /// Find oversized clusters, dangling references, duplicate ids, unbound variables and script errors
    Check {
        #[command(flatten)]
        world: Source,
        /// Fail on warnings too
        #[arg(long)]
        strict: bool,
        /// Print every problem, and not just the first 100
        #[arg(long)]
        all: bool,
    },
    /// Draw the cells and clusters as SVG, with the offenders marked
    Map {
        #[command(flatten)]
        world: Source,
        #[command(flatten)]
        to: Destination,
    },
    /// Turn a layered world with level scripts into a partitioned one, and check that
    Convert {
        /// The folder that holds layered.toml
        dir: PathBuf,
        /// The folder to make
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
}

#[derive(Args)]
pub struct Source {
    /// The folder that holds world.toml
    dir: PathBuf,
    /// Warn of clusters longer than this [default: as world.toml says]
    #[arg(long, value_name = "METRES", value_parser = metres)]
    warn_size: Option<f32>,
    /// Fail on clusters longer than this [default: as world.toml says]
    #[arg(long, value_name = "METRES", value_parser = metres)]
    fail_size: Option<f32>,
}

fn metres(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|metres| *metres >= 0.0).ok_or("expected a length in metres, 0 or more")
}

impl Source {
    fn open(&self) -> Result<World, hemiola_world::Error> {
        let adjust = |settings: &mut hemiola_world::WorldSettings| {
            settings.warn_size = self.warn_size.unwrap_or(settings.warn_size);
            settings.fail_size = self.fail_size.unwrap_or(settings.fail_size);
        };
        let mut meter = Meter::new();
        World::open_with(&Files::folder(&self.dir), &Jobs::default(), adjust, |at| {
            meter.show(at.stage, at.done, at.total)
        })
    }
}

impl Command {
    pub fn run(self, out: &mut impl Write) -> Result<(), Error> {
        match self {
            Self::Check { world, strict, all } => {
                let most = if all { usize::MAX } else { MOST_SHOWN };
                let world = world.open().map_err(|error| refusal(&error, most))?;
                // The verdict stands even if nobody reads the list to its end.
                let printed = summarise(out, &world, most);
                let passes = if strict { world.problems().is_empty() } else { world.passes() };
                if passes { Ok(printed?) } else { Err("the world fails its check".into()) }
            }
            Self::Map { world, to } => {
                let file = to.named(&["svg"])?.claim(Format::sealed("a map"))?;
                let svg = world.open().map_err(|error| refusal(&error, MOST_SHOWN))?.to_svg();
                file.write(format!("{svg}<!-- {SEAL} -->\n").as_bytes(), &[])
            }
            Self::Convert { dir, output } => {
                let mut meter = Meter::new();
                let outcome = tidy_on_ctrl_c(|checkpoint| {
                    hemiola_world::convert(&Files::folder(dir), &output, &Jobs::default(), move |at| {
                        checkpoint();
                        meter.show(at.stage, at.done, at.total);
                    })
                })?;
                let Converted { world, warnings, .. } = outcome.map_err(|error| refusal(&error, MOST_SHOWN))?;
                let printed = list(out, &warnings, MOST_SHOWN).and_then(|()| summarise(out, &world, MOST_SHOWN));
                let failure = || format!("{} is written, but fails its check", output.display()).into();
                if world.passes() { Ok(printed?) } else { Err(failure()) }
            }
        }
    }
}

/// Prints all the problems but the last, which becomes the program's own error.
fn refusal(error: &hemiola_world::Error, most: usize) -> Error {
    let (last, others) = error.problems().split_last().expect("an error has a problem");
    _ = list(&mut io::stderr().lock(), others, most);
    last.to_string().into()
}

fn list(out: &mut impl Write, problems: &[Problem], most: usize) -> io::Result<()> {
    for problem in problems.iter().take(most) {
        writeln!(out, "{}: {problem}", if problem.severity == Severity::Error { "error" } else { "warning" })?;
    }
    match problems.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(out, "... and {more} more"),
    }
}

fn summarise(out: &mut impl Write, world: &World, most: usize) -> io::Result<()> {
    list(out, world.problems(), most)?;
    let count = |number: usize, what: &str| format!("{number} {what}{}", if number == 1 { "" } else { "s" });
    let errors = world.problems().iter().filter(|problem| problem.severity == Severity::Error).count();
    let longest = world.clusters().first().map(|cluster| format!(" of up to {:.0} m", cluster.bounds.span()));
    writeln!(
        out,
        "{}: {} in {}, {}{}; {}, {}",
        world.settings().name,
        count(world.actor_count(), "actor"),
        count(world.cells().len(), "cell"),
        count(world.clusters().len(), "cluster"),
        longest.unwrap_or_default(),
        count(errors, "error"),
        count(world.problems().len() - errors, "warning"),
    )?;
    out.flush()
}
