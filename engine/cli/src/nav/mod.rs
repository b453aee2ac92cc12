//! `hemiola nav`.

mod movingai;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Subcommand;
use hemiola_files::{Accept, decode};
use hemiola_jobs::Jobs;
use hemiola_nav::Search;

use self::movingai::{ParseError, parse_map, parse_scenarios};
use crate::Error;

#[derive(Subcommand)]
pub enum Command {
    /// Print the shortest length for each scenario of a Moving AI benchmark, one a line; `inf` where there is no path
    Solve {
        /// The .map file
        map: PathBuf,
        /// The .scen file
        scen: PathBuf,
    },
}

impl Command {
    pub fn run(self, out: &mut impl Write) -> Result<(), Error> {
        let Self::Solve { map, scen } = self;
        let grid = read(&map, parse_map)?;
        let mut searches: Vec<_> =
            read(&scen, |text| parse_scenarios(text, &grid))?.into_iter().map(|row| (row, Ok(0.0))).collect();
        Jobs::default().for_each(&mut searches, |(row, length)| {
            *length = Search::new(row.from, row.to).run(&grid).map(|path| path.length());
        });
        for (_, length) in &searches {
            writeln!(out, "{:.6}", length.unwrap_or(f64::INFINITY))?;
        }
        out.flush()?;
        let mut unsolved = searches.iter().filter_map(|(row, length)| Some((row.line, length.err()?)));
        match (unsolved.next(), unsolved.count()) {
            (None, _) => Ok(()),
            (Some((line, cause)), 0) => Err(format!("{}:{line}: {cause}", scen.display()).into()),
            (Some((line, cause)), more) => Err(format!("{}:{line}: {cause} (and {more} more)", scen.display()).into()),
        }
    }
}

fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, ParseError>) -> Result<T, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = decode(&bytes, Accept::Any).map_err(|error| format!("{}:{}: {error}", path.display(), error.line))?;
    parse(&text).map_err(|error| format!("{}:{}: {}", path.display(), error.line, error.cause))
}
