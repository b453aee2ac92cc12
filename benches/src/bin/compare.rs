//! Races Hemiola against its peers, and prints the results.
#![forbid(unsafe_code)]

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{ArgGroup, CommandFactory, Parser, value_parser};
use hemiola_benches::files::{CHART, ROWS, cannot_write, claim, json_lines, load};
use hemiola_benches::{Case, Group, HAS_ALL_TYPES, Options, Row, charts, disagreement, race, table};
use hemiola_files::SEAL;

/// Races Hemiola against its peers, interleaved in one process. Build it with --release.
#[derive(Parser)]
#[command(name = "compare", group = ArgGroup::new("uneven").multiple(true))]
struct Arguments {
    /// The group to run [default: all but `scaling`, which takes about ten minutes]
    group: Option<Group>,
    /// Run only these cases. `10m` runs only when it is named
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    case: Vec<String>,
    /// Run only these contenders
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    contender: Vec<String>,
    /// Timed frames for each contender [default: 100 to 6000, by case]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    frames: Option<u32>,
    /// Run `ticks` and `budget` with this many objects, in place of their usual cases; `features` too
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000_000))]
    objects: Option<u32>,
    /// Spread the objects of `budget` evenly over this many sets, which share the budget. It replaces the usual cases
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=10_000))]
    types: Option<u16>,
    /// How long one tick works in `budget`
    #[arg(long, value_name = "NS", default_value_t = 250, value_parser = value_parser!(u64).range(1..=10_000_000))]
    tick_ns: u64,
    /// The share of the objects in `budget` whose every tick is slow, from 0 to 1. It replaces the usual cases
    #[arg(long, value_name = "F", group = "uneven", value_parser = share)]
    slow_share: Option<f64>,
    /// Every two seconds in `budget`, this many neighbours in memory get one slow tick. It replaces the usual cases
    #[arg(long, value_name = "N", group = "uneven", value_parser = value_parser!(u32).range(..=10_000_000))]
    burst: Option<u32>,
    /// How long a slow tick works
    #[arg(long, value_name = "NS", default_value_t = 200_000, value_parser = value_parser!(u64).range(1..=100_000_000))]
    #[arg(requires = "uneven")]
    slow_ns: u64,
    /// The time budget in `budget`
    #[arg(long, value_name = "MS", default_value = "2", value_parser = milliseconds)]
    budget_ms: Duration,
    /// Threads besides the game thread, for every contender that can use them [default: 1; in `scaling`, all others]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(..=256))]
    workers: Option<u16>,
    /// Save the rows as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw SVG charts into this folder
    #[arg(long, value_name = "DIR")]
    charts: Option<PathBuf>,
    /// Replace files that were edited, or that this program did not write
    #[arg(long)]
    force: bool,
    /// Run nothing; take the rows from files that --json saved
    #[arg(long, value_name = "FILE", num_args = 1..)]
    #[arg(conflicts_with_all = ["group", "case", "contender", "frames", "objects", "tick_ns", "budget_ms", "workers"])]
    #[arg(conflicts_with_all = ["uneven", "types"])]
    load: Vec<PathBuf>,
}

fn milliseconds(text: &str) -> Result<Duration, &'static str> {
    let valid = text.parse().ok().filter(|ms| (0.01..=1000.0).contains(ms));
    valid.map(|ms: f64| Duration::from_secs_f64(ms / 1e3)).ok_or("expected milliseconds from 0.01 to 1000")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a share from 0 to 1")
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

fn run(arguments: &Arguments) -> Result<(), String> {
    let cases = if arguments.load.is_empty() { select(arguments) } else { Ok(Vec::new()) };
    let cases = cases.unwrap_or_else(|problem| Arguments::command().error(ErrorKind::InvalidValue, problem).exit());
    let mut rows = Vec::new();
    for path in &arguments.load {
        rows.extend(load::<Vec<Row>>(path)?);
    }
    // Finds out before the long run whether its results can be saved.
    if let Some(folder) = &arguments.charts {
        std::fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))?;
        claim(&folder.join("chart.svg"), CHART, true)?;
    }
    if let Some(path) = &arguments.json {
        claim(path, ROWS, arguments.force)?;
    }

    print(&table(&rows));
    if !HAS_ALL_TYPES && !cases.is_empty() {
        eprintln!("warning: three types stand in for all others in this build; use --release and the default features");
    }
    let mut problem = None;
    for (number, case) in (1..).zip(&cases) {
        let title = format!("[{number}/{}] {} {}", cases.len(), case.group.name(), case.name);
        let frames = arguments.frames.map_or(case.frames, |frames| frames as usize);
        let results = race(case, frames, &mut |done| show_progress(&title, done));
        print(&table(&results));
        problem = problem.or(disagreement(&results));
        rows.extend(results);
    }
    save_results(arguments, &rows)?;
    problem.map_or(Ok(()), Err)
}

fn select(arguments: &Arguments) -> Result<Vec<Case>, String> {
    let usual_workers = match arguments.group {
        Some(Group::Scaling) => std::thread::available_parallelism().map_or(0, |threads| threads.get() - 1),
        _ => 1,
    };
    let options = Options {
        objects: arguments.objects.map(|count| count as usize),
        types: arguments.types.map(usize::from),
        tick: Duration::from_nanos(arguments.tick_ns),
        slow_tick: Duration::from_nanos(arguments.slow_ns),
        slow_share: arguments.slow_share.unwrap_or(0.0),
        burst: arguments.burst.unwrap_or(0) as usize,
        budget: arguments.budget_ms,
        workers: arguments.workers.map_or(usual_workers, usize::from),
        long_cases: !arguments.case.is_empty(),
        frames: arguments.frames.map(|count| count as usize),
    };
    if let Some((types, objects)) = options.types.zip(options.objects).filter(|(types, objects)| types > objects) {
        return Err(format!("--types {types} needs as many objects, but --objects is {objects}"));
    }
    let groups = arguments.group.as_ref().map_or(&Group::ALL[..], std::slice::from_ref);
    let mut cases: Vec<_> = groups.iter().flat_map(|group| group.cases(&options)).collect();
    let wants = |wanted: &[String], name: &str| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name);

    check_names("case", &arguments.case, cases.iter().map(|case| case.name.as_str()).collect())?;
    cases.retain(|case| wants(&arguments.case, &case.name));
    check_names(
        "contender",
        &arguments.contender,
        cases.iter().flat_map(|case| &case.entries).map(|e| e.name).collect(),
    )?;
    cases.iter_mut().for_each(|case| case.entries.retain(|entry| wants(&arguments.contender, entry.name)));
    cases.retain(|case| !case.entries.is_empty());
    Ok(cases)
}

fn check_names(what: &str, wanted: &[String], mut known: Vec<&str>) -> Result<(), String> {
    known.sort_unstable();
    known.dedup();
    let unknown = wanted.iter().find(|name| !known.contains(&name.as_str()));
    unknown.map_or(Ok(()), |name| Err(format!("no {what} here is named `{name}`; choose from {}", known.join(", "))))
}

fn show_progress(title: &str, done: f64) {
    if io::stderr().is_terminal() {
        let line = if done < 1.0 { format!("{title} {:.0}%", done * 100.0) } else { String::new() };
        eprint!("\r\x1b[K{line}");
    } else if done == 0.0 {
        eprintln!("{title}");
    }
}

/// A closed pipe is no reason to lose the files.
fn print(text: &str) {
    let _ = io::stdout().write_all(text.as_bytes());
}

fn save_results(arguments: &Arguments, rows: &[Row]) -> Result<(), String> {
    let save = |path: &Path, format, text: &str| {
        claim(path, format, arguments.force)?.save(text.as_bytes()).map_err(|cause| cannot_write(path, &cause))
    };
    if let Some(path) = &arguments.json {
        save(path, ROWS, &json_lines(rows).map_err(|cause| cause.to_string())?)?;
    }
    if let Some(folder) = &arguments.charts {
        let drawn = charts(rows).map_err(|cause| format!("cannot draw the charts: {cause}"))?;
        if drawn.is_empty() {
            eprintln!("no charts: they need `scaling`, a `light` case, or a `budget` case that is named by its size");
        }
        for (name, svg) in drawn {
            save(&folder.join(name), CHART, &format!("{svg}<!-- {SEAL} -->\n"))?;
            eprintln!("drew {}", folder.join(name).display());
        }
    }
    Ok(())
}
