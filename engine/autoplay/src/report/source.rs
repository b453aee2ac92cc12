//! One folder, read back.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::Error;
use crate::coverage::{Coverage, LaunchCoverage, MapCoverage};
use crate::crash::{Cause, Crash, Kind};
use crate::folder::{self, Found};
use crate::record::clips::{self, ClipNotes};
use crate::run::Run;

const VANISHED: &str = "the game aborted or was killed; a supervisor would have kept the cause";

#[derive(Debug)]
pub(super) struct Source {
    /// As the user gave it.
    pub label: String,
    pub path: PathBuf,
    pub maps: Vec<MapCoverage>,
    pub runs: Vec<Run>,
    pub crashes: Vec<Crash>,
    /// With the names of their directories.
    pub clips: Vec<(String, ClipNotes)>,
    /// The latest launch.
    pub launch: u32,
    /// The damaged files, each with its cause.
    pub skipped: Vec<String>,
    /// How many of them the verdict would have needed.
    pub latest_skipped: usize,
}

impl Source {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.canonicalize().map_err(Error::file("open", folder))?;
        let json =
            |directory| folder::numbered(&folder.join(directory)).filter(|path| folder::name(path).ends_with(".json"));
        // Asked first, since a run that ends meanwhile marks its record as finished.
        let in_use = folder::is_in_use(folder);
        let mut skipped = Vec::new();
        let coverage: Vec<(_, Coverage)> = read_all([folder.join(folder::COVERAGE)], &mut skipped)?;
        let runs: Vec<Run> = read_all(json(folder::RUNS), &mut skipped)?.into_iter().map(|(_, run)| run).collect();
        let mut crashes: Vec<Crash> =
            read_all(json(folder::CRASHES), &mut skipped)?.into_iter().map(|(_, crash)| crash).collect();
        let clips = folder::numbered(&folder.join(folder::CLIPS)).filter(|clip| clip.is_dir());
        let clips = read_all(clips.map(|clip| clip.join(clips::NOTES)), &mut skipped)?.into_iter();
        let clips = clips.map(|(notes, clip)| (notes.parent().map_or("", folder::name).to_owned(), clip)).collect();
        if coverage.is_empty() && runs.is_empty() && crashes.is_empty() && skipped.is_empty() {
            return Err(Error::NoResults(folder.to_owned()));
        }
        let launches = runs.iter().map(|run| run.launch).chain(crashes.iter().map(|crash| crash.launch));
        let launch = launches.max().unwrap_or(0);
        for run in runs.iter().filter(|run| run.unfinished && !(in_use && run.launch == launch)) {
            if crashes.iter().all(|crash| crash.run != run.number) {
                crashes.push(Crash::of(run, Cause::told(Kind::Kill, VANISHED.to_owned())));
            }
        }
        let mut maps: Vec<_> = coverage.into_iter().flat_map(|(_, coverage)| coverage.maps).collect();
        // Runs that name no build kept no coverage of their own either.
        let undivided = runs.last().is_some_and(|run| run.launch == launch && run.build.is_empty());
        for map in &mut maps {
            if undivided {
                map.launch = LaunchCoverage::of_all(launch, map.passes, &map.tiles);
            } else if map.launch.number != launch {
                map.launch = LaunchCoverage::default();
            }
        }
        let is_latest = |path: &Path| {
            let name = folder::name(path);
            name == folder::COVERAGE || folder::number_in(name).is_some_and(|run| run >= launch)
        };
        let latest_skipped = skipped.iter().filter(|(path, _)| is_latest(path)).count();
        let skipped = skipped.iter().map(|(path, cause)| format!("{} is damaged: {cause}", path.display())).collect();
        let label = folder.display().to_string();
        Ok(Self { label, path, maps, runs, crashes, clips, launch, skipped, latest_skipped })
    }

    pub(super) fn latest_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.launch == self.launch)
    }

    /// Whether the latest launch's game had the map. One that has left the game can never be covered further.
    pub(super) fn offers(&self, map: &MapCoverage) -> bool {
        self.latest_runs().any(|run| run.maps.is_empty() || run.maps.contains(&map.name))
    }

    pub(super) fn copy_clips(&self, to: &Path) -> Result<(), Error> {
        for (name, _) in &self.clips {
            let (from, to) = (self.path.join(folder::CLIPS).join(name), to.join(name));
            fs::create_dir_all(&to).map_err(Error::file("create", &to))?;
            for file in [clips::MOVIE, clips::TRACE, clips::MEMORY] {
                // A link in somebody else's folder could lead to any file on this machine.
                if from.join(file).symlink_metadata().is_ok_and(|found| found.is_file()) {
                    fs::copy(from.join(file), to.join(file)).map_err(Error::file("copy", &from.join(file)))?;
                }
            }
        }
        Ok(())
    }
}

fn read_all<T: DeserializeOwned>(
    paths: impl IntoIterator<Item = PathBuf>,
    skipped: &mut Vec<(PathBuf, String)>,
) -> Result<Vec<(PathBuf, T)>, Error> {
    let mut all = Vec::new();
    for path in paths {
        match folder::read(&path)? {
            Found::Good(contents) => all.push((path, contents)),
            Found::Damaged(cause) => skipped.push((path, cause)),
            Found::Missing => {}
        }
    }
    Ok(all)
}
