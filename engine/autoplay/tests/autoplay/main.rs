//! The crate as its users see it, with the example's game.

mod exploring;
mod judging;
mod recording;
mod remembering;
mod reporting;
#[cfg(unix)]
mod supervising;

#[path = "../../examples/cellars/game.rs"]
mod game;
#[path = "../../examples/cellars/playable.rs"]
mod playable;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use game::Cellars;
use glam::Vec2;
use hemiola_autoplay::{Autoplayer, MapVersion, Playable, Settings};
use hemiola_nav::Grid;
use serde_json::Value;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();

const STEP: Duration = Duration::from_millis(100);
/// What a frame claims to have taken, so that no test depends on the machine's speed.
const WORK: Duration = Duration::from_millis(5);

/// A process has one recorder and one heap, and a spawned process briefly shares its file locks.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Settings that only explore, and give up after this many frames.
fn exploring(folder: &Path, frames: u64) -> Settings {
    let mut settings = Settings::new(folder);
    (settings.record, settings.frames) = (false, Some(frames));
    settings
}

/// The game, with a choice of maps under any names.
struct Offer {
    game: Cellars,
    maps: Vec<(&'static str, u64)>,
    journeys: Vec<String>,
}

impl Offer {
    fn new(maps: &[(&'static str, u64)]) -> Self {
        Self { game: Cellars::new(maps[0].0), maps: maps.to_vec(), journeys: Vec::new() }
    }

    fn only(map: &'static str) -> Self {
        Self::new(&[(map, 1)])
    }
}

impl Playable for Offer {
    fn maps(&self) -> Vec<MapVersion> {
        self.maps.iter().map(|&(name, fingerprint)| MapVersion::new(name, fingerprint)).collect()
    }

    fn map(&self) -> &str {
        self.game.map()
    }

    fn ground(&self) -> &Grid {
        self.game.ground()
    }

    fn position(&self) -> Vec2 {
        self.game.position()
    }

    fn travel(&mut self, map: &str) -> Result<(), Box<dyn std::error::Error>> {
        self.journeys.push(map.to_owned());
        if map == "flooded" { Err("it is under water".into()) } else { self.game.travel(map) }
    }
}

fn play(settings: &Settings, offer: &mut Offer) {
    play_with(settings, offer, |_, _| WORK);
}

/// `frame` runs in each frame with its number, from 1, and says how long it took.
fn play_with(settings: &Settings, offer: &mut Offer, mut frame: impl FnMut(u64, &mut Cellars) -> Duration) {
    let mut autoplayer = Autoplayer::start(settings).unwrap();
    for number in 1.. {
        let Some(steering) = autoplayer.steer(offer) else { break };
        offer.game.step(steering.direction, STEP.as_secs_f32());
        let work = frame(number, &mut offer.game);
        hemiola_trace::frame_mark();
        autoplayer.end_frame(offer, STEP, work);
        if autoplayer.wants_picture() {
            autoplayer.add_picture([32, 18], &offer.game.draw([32, 18]));
        }
    }
    autoplayer.finish().unwrap();
}

fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// A map's entry in `coverage.json`.
fn coverage(folder: &Path, map: &str) -> Value {
    let all = json(folder.join("coverage.json"));
    all["maps"].as_array().unwrap().iter().find(|entry| entry["name"] == map).unwrap().clone()
}

fn covered(folder: &Path, map: &str) -> f64 {
    coverage(folder, map)["covered"].as_f64().unwrap()
}

/// How many of a map's tiles have this letter.
fn tiles(folder: &Path, map: &str, letter: char) -> usize {
    coverage(folder, map)["tiles"].to_string().matches(letter).count()
}

fn entries(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}
