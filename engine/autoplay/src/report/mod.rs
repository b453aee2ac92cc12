//! Reading folders back, judging them, and writing `report.html`.

mod charts;
mod heat;
mod html;
mod page;
mod source;
mod style;

use std::path::Path;
use std::{fmt, fs};

use crate::condition::fits;
use crate::coverage::{MapCoverage, Tile};
use crate::run::{Histogram, Run, Unit};
use crate::{Condition, Error, folder};
use source::Source;

/// The results in one or more folders. It prints as a short summary.
#[derive(Debug)]
pub struct Report {
    sources: Vec<Source>,
    /// Each version of each map, with what all the folders have covered of it.
    maps: Vec<MapCoverage>,
    verdicts: Vec<Verdict>,
}

#[derive(Debug)]
struct Verdict {
    condition: String,
    failed: bool,
    finding: String,
}

impl Report {
    /// Reads and merges folders, which may come from several machines and may be in use. It changes nothing in them.
    /// A damaged file is left out, and named in the report.
    pub fn read(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let mut sources = Vec::<Source>::new();
        for folder in folders {
            let source = Source::read(folder.as_ref())?;
            if sources.iter().all(|other| other.path != source.path) {
                sources.push(source);
            }
        }
        let mut maps = Vec::<MapCoverage>::new();
        for map in sources.iter().flat_map(|source| &source.maps) {
            let alike = |other: &&mut MapCoverage| {
                (&other.name, other.fingerprint) == (&map.name, map.fingerprint)
                    && (other.layout == map.layout || other.tiles.is_empty() || map.tiles.is_empty())
            };
            match maps.iter_mut().find(alike) {
                Some(merged) => merge(merged, map),
                None => maps.push(map.clone()),
            }
        }
        Ok(Self { sources, maps, verdicts: Vec::new() })
    }

    /// Returns a line for each threshold that fails, because its condition holds, and adds the verdicts to the report.
    ///
    /// Only each folder's latest launch counts, so that a crash which has since been fixed fails no later run. A
    /// threshold fails if it names no figure. Beside the recorded figures there are `crashes`, `hitches`, `peaks`,
    /// `stuck`, `frame/p50`, `frame/p99`, and `coverage`: what all runs have covered of that launch's least covered map.
    pub fn check(&mut self, thresholds: &[Condition]) -> Vec<String> {
        let figures = self.figures();
        let judge = |condition: &Condition| {
            let named = figures.iter().filter(|(name, ..)| fits(&condition.pattern, name));
            let values = named.map(|&(name, unit, low, high)| (name, unit, if condition.above { high } else { low }));
            let (failed, finding) = match values.max_by(|a, b| condition.excess(a.2).total_cmp(&condition.excess(b.2)))
            {
                Some((name, unit, value)) => {
                    (condition.excess(value) > 0.0, format!("{name} was {}", unit.show(value)))
                }
                None => (true, format!("no figure called {} was recorded", condition.pattern)),
            };
            Verdict { condition: condition.to_string(), failed, finding }
        };
        self.verdicts = thresholds.iter().map(judge).collect();
        let failed = self.verdicts.iter().filter(|verdict| verdict.failed);
        failed.map(|verdict| format!("{}: {}", verdict.condition, verdict.finding)).collect()
    }

    /// Each figure's name, unit, lowest and highest value.
    fn figures(&self) -> Vec<(&str, Unit, f64, f64)> {
        let runs = || self.sources.iter().flat_map(Source::latest_runs);
        let crashes =
            self.sources.iter().flat_map(|source| source.crashes.iter().filter(|c| c.launch == source.launch));
        let measured = runs().any(|run| !run.chart.times.is_empty());
        let totals = Totals::of(runs());
        // A map that has left the game can never be covered further.
        let offered = |map: &&MapCoverage| runs().any(|run| run.maps.is_empty() || run.maps.contains(&map.name));
        let coverage = self.maps.iter().filter(offered).map(|map| map.covered() * 100.0).min_by(f64::total_cmp);
        let single = [
            ("crashes", Unit::Count, Some(crashes.count() as f64)),
            ("stuck", Unit::Count, Some(totals.stuck)),
            ("hitches", Unit::Count, measured.then_some(totals.hitches)),
            ("peaks", Unit::Count, measured.then_some(totals.peaks)),
            ("frame/p50", Unit::Ms, totals.frame_times.percentile(0.5)),
            ("frame/p99", Unit::Ms, totals.frame_times.percentile(0.99)),
            ("coverage", Unit::Percent, coverage),
        ];
        let single = single.into_iter().filter_map(|(name, unit, value)| Some((name, unit, value?, value?)));
        let series = runs().flat_map(|run| &run.chart.series).filter(|series| !series.points.is_empty());
        single.chain(series.map(|series| (series.name.as_str(), series.unit, series.lowest, series.highest))).collect()
    }

    /// Writes `report.html` in a folder. Clips from other folders are copied to `merged/` beside it, so that the
    /// folder can be passed on as a whole.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        let home = folder.canonicalize().map_err(Error::file("open", folder))?;
        let mut links = Vec::new();
        for (number, source) in (1..).zip(&self.sources) {
            let link = if source.path == home { folder::CLIPS.to_owned() } else { format!("merged/{number}") };
            if source.path != home {
                source.copy_clips(&home.join(&link))?;
            }
            links.push(link);
        }
        folder::save(&folder.join("report.html"), page::write(self, &links).as_bytes())
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.sources.iter().flat_map(|source| &source.runs)
    }

    fn crashes(&self) -> usize {
        self.sources.iter().map(|source| source.crashes.len()).sum()
    }

    fn clips(&self) -> usize {
        self.sources.iter().map(|source| source.clips.len()).sum()
    }
}

fn merge(merged: &mut MapCoverage, map: &MapCoverage) {
    merged.passes = merged.passes.saturating_add(map.passes);
    merged.pass_metres.extend(&map.pass_metres);
    if merged.tiles.is_empty() {
        (merged.layout, merged.tiles) = (map.layout, map.tiles.clone());
    }
    let knowledge = |tile: &Tile| (tile.was_visited(), *tile == Tile::Visited, tile.is_due(), *tile == Tile::GivenUp);
    merged
        .tiles
        .iter_mut()
        .zip(&map.tiles)
        .for_each(|(tile, &other)| *tile = std::cmp::max_by_key(*tile, other, knowledge));
}

#[derive(Default)]
struct Totals {
    runs: usize,
    frames: f64,
    seconds: f64,
    hitches: f64,
    peaks: f64,
    stuck: f64,
    frame_times: Histogram,
    longest: f64,
}

impl Totals {
    fn of<'a>(runs: impl Iterator<Item = &'a Run>) -> Self {
        let mut totals = Self::default();
        for run in runs {
            totals.runs += 1;
            totals.frames += run.frames as f64;
            totals.seconds += run.seconds;
            totals.hitches += run.hitches as f64;
            totals.peaks += run.peaks as f64;
            totals.stuck += run.stuck.iter().map(|spot| f64::from(spot.times)).fold(0.0, |sum, times| sum + times);
            totals.frame_times.merge(&run.frame_times);
            totals.longest = run.worst.iter().map(|frame| frame.ms).fold(totals.longest, f64::max);
        }
        totals
    }

    /// The median, the 99th percentile and the longest, if any frame was timed.
    fn spread(&self) -> Option<[String; 3]> {
        let at = |share| self.frame_times.percentile(share).map(|ms| ms.min(self.longest));
        Some([at(0.5)?, at(0.99)?, self.longest].map(|ms| Unit::Ms.show(ms)))
    }
}

/// Game time, as `h:mm:ss`.
fn clock(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    format!("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = Totals::of(self.runs());
        let Totals { runs, frames, hitches, peaks, stuck, .. } = totals;
        writeln!(f, "played      {} in {frames} frames; runs {runs}", clock(totals.seconds))?;
        if let Some([p50, p99, max]) = totals.spread() {
            writeln!(f, "frame time  p50 {p50}, p99 {p99}, max {max}")?;
        }
        let (crashes, clips) = (self.crashes(), self.clips());
        writeln!(
            f,
            "found       crashes {crashes}, hitches {hitches}, memory peaks {peaks}, stuck {stuck}, clips {clips}"
        )?;
        for map in &self.maps {
            writeln!(f, "map         {}: {:.1}% covered; passes {}", map.name, map.covered() * 100.0, map.passes)?;
        }
        for Verdict { condition, failed, finding } in &self.verdicts {
            writeln!(f, "{:11} {condition}: {finding}", if *failed { "FAILED" } else { "passed" })?;
        }
        self.sources.iter().flat_map(|source| &source.skipped).try_for_each(|file| writeln!(f, "left out    {file}"))
    }
}
