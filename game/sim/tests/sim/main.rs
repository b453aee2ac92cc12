//! The game, played through its public interface. Tests count and hash; none measures time.

#![allow(clippy::disallowed_methods, reason = "no hash depends on what a test computes")]

mod animals;
mod content;
mod frame;
mod ground;
mod maps;
mod obstacles;
mod play;
mod saves;
mod scenes;
mod stampede;

use std::time::Duration;

use groveback_sim::{Config, Game, Input, Scene, Tour};

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();

const FRAME: Duration = Duration::from_nanos(16_666_667);

fn config(scene: Scene) -> Config {
    Config { scene, deterministic: true, workers: 0, ..Config::default() }
}

/// The meadow with its three innermost creatures and few animals, for tests that play for minutes.
fn small_meadow() -> Game {
    Game::new(&Config { scale: 0.2, ..config(Scene::Meadow) }).unwrap()
}

/// Plays the tour, and calls `watch` with each frame's input and result.
fn tour(game: &mut Game, frames: u32, mut watch: impl FnMut(&Input, &Game)) {
    let mut tour = Tour::new();
    for _ in 0..frames {
        let input = tour.next(game);
        game.step(&input, FRAME);
        watch(&input, game);
    }
}

/// Holds an input for some seconds, at ten frames a second.
fn hold(game: &mut Game, input: Input, seconds: u32) {
    (0..10 * seconds).for_each(|_| game.step(&input, Duration::from_millis(100)));
}
