//! Reading folders back, and writing `report.html`.

mod charts;
mod check;
mod heat;
mod html;
mod opening;
mod page;
mod source;
mod style;

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use hemiola_files::Output;

use crate::coverage::{MapCoverage, Tile};
use crate::run::{Histogram, Run, Unit};
use crate::{Error, folder};
pub use check::Breach;
use check::{Tested, Verdict};
use source::Source;

/// The results in one or more folders. It prints as a short summary.
#[derive(Debug)]
pub struct Report {
    sources: Vec<Source>,
    /// Each version of each map, with what all the folders have covered of it.
    maps: Vec<MapCoverage>,
    verdicts: Vec<Verdict>,
}

impl Report {
    /// Reads and merges folders, which may come from several machines and may be in use. It changes nothing in them.
    /// A damaged file is left out, and named in the report.
    ///
    /// # Errors
    ///
    /// If a folder cannot be read, holds no results, or has a file from a later version.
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
        let mut report = Self { sources, maps, verdicts: Vec::new() };
        report.check(&[]);
        Ok(report)
    }

    /// Writes `report.html` in a folder, and returns its path. Clips from other folders are copied to `merged/` beside
    /// it, so that the folder can be passed on as a whole.
    ///
    /// # Errors
    ///
    /// If the page cannot be written, another program's `report.html` is in its place, or a clip cannot be copied.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        self.save(folder.as_ref(), false)
    }

    /// As [`write`](Self::write), but it replaces any `report.html`.
    ///
    /// # Errors
    ///
    /// If the page cannot be written, or a clip cannot be copied.
    pub fn overwrite(&self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        self.save(folder.as_ref(), true)
    }

    fn save(&self, folder: &Path, force: bool) -> Result<PathBuf, Error> {
        fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        let path = folder.join(folder::PAGE);
        let output = Output::claim(&path, folder::PAGE_FORMAT, force).map_err(Error::file("write", &path))?;
        let home = folder.canonicalize().map_err(Error::file("open", folder))?;
        let mut links = Vec::new();
        for (number, source) in (1..).zip(&self.sources) {
            let link = if source.path == home { folder::CLIPS.to_owned() } else { format!("merged/{number}") };
            if source.path != home {
                source.copy_clips(&home.join(&link))?;
            }
            links.push(link);
        }
        output.save(page::write(self, &links).as_bytes()).map_err(Error::file("write", &path))?;
        Ok(path)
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
    merged.launch.merge(&map.launch);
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
        for Tested { map, covered, out_of_reach } in self.tested() {
            let (name, passes) = (&map.name, map.launch.passes);
            writeln!(f, "this launch {name} {covered:.1}% covered, {out_of_reach:.1}% out of reach; passes {passes}")?;
        }
        for Verdict { condition, failed, finding } in &self.verdicts {
            writeln!(f, "{:11} {condition}: {finding}", if *failed { "FAILED" } else { "passed" })?;
        }
        self.sources.iter().flat_map(|source| &source.skipped).try_for_each(|file| writeln!(f, "left out    {file}"))
    }
}
