//! Covering the ground, coming free, and choosing maps.

use std::time::Duration;

use glam::vec2;
use hemiola_autoplay::{Policy, Settings};
use hemiola_nav::Shape;
use tempfile::tempdir;

use crate::{Offer, WORK, coverage, covered, exploring, json, play, play_with, tiles, turn};

fn one_pass(folder: &std::path::Path) -> Settings {
    let mut settings = exploring(folder, 400_000);
    (settings.passes, settings.stay) = (Some(1), Duration::from_secs(1_000_000));
    settings
}

#[test]
fn it_covers_a_map_in_a_third_of_the_random_distance_and_the_visited_cost_helps() {
    let _turn = turn();
    for map in crate::game::CELLARS {
        let median = |change: fn(&mut Settings)| {
            let mut metres = [1, 2, 3].map(|seed| {
                let folder = tempdir().unwrap();
                let mut settings = one_pass(folder.path());
                settings.seed = seed;
                change(&mut settings);
                play(&settings, &mut Offer::only(map));
                assert!(covered(folder.path(), map) >= 0.95);
                coverage(folder.path(), map)["pass_metres"][0].as_f64().unwrap() as u32
            });
            metres.sort();
            metres[1]
        };
        let (usual, free) = (median(|_| {}), median(|settings| settings.visited_cost = 0.0));
        let random = median(|settings| settings.policy = Policy::Random);
        assert!(3 * usual <= random && usual < free, "{map}: {usual}, {free} without the cost, {random} at random");
    }
}

#[test]
fn ground_out_of_reach_counts_only_once_a_door_opens() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = one_pass(folder.path());
    settings.pass_share = 1.0;
    play(&settings, &mut Offer::only("vaults"));
    assert_eq!((covered(folder.path(), "vaults"), tiles(folder.path(), "vaults", '#')), (1.0, 25));

    play_with(&settings, &mut Offer::only("vaults"), |frame, game| {
        if frame == 100 {
            game.floor.remove_obstacle(&Shape::rectangle(vec2(120.0, 132.0), vec2(1.0, 28.0), 0.0));
        }
        WORK
    });
    assert_eq!((covered(folder.path(), "vaults"), tiles(folder.path(), "vaults", 'o')), (1.0, 400));
}

#[test]
fn an_obstacle_that_the_grid_lacks_is_recorded_and_what_it_hides_is_given_up() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = one_pass(folder.path());
    settings.pass_share = 1.0;
    let mut offer = Offer::only("barrels");
    let glass = Shape::rectangle(vec2(80.0, 8.0), vec2(8.2, 8.2), 0.0);
    play_with(&settings, &mut offer, |_, game| {
        game.glass = vec![glass];
        WORK
    });
    assert_eq!(coverage(folder.path(), "barrels")["passes"], 1);
    let unvisited = tiles(folder.path(), "barrels", '.');
    assert!((4..=8).contains(&unvisited), "the glass covers 4 tiles, and {unvisited} were left");
    let run = json(folder.path().join("runs/000001.json"));
    let spots = run["stuck"].as_array().unwrap();
    assert!(!spots.is_empty());
    for place in spots.iter().map(|spot| &spot["first"]["place"]) {
        let [x, z] = ["x", "z"].map(|axis| place[axis].as_f64().unwrap() as f32);
        assert!(glass.distance(vec2(x, z)) < 1.0, "{place} is not at the glass");
    }
}

#[test]
fn a_trapped_player_starts_the_map_again() {
    let _turn = turn();
    for known_to_the_grid in [false, true] {
        let folder = tempdir().unwrap();
        let mut offer = Offer::only("barrels");
        play_with(&one_pass(folder.path()), &mut offer, |frame, game| {
            if frame == 500 && known_to_the_grid {
                game.floor.add_obstacle(&Shape::circle(game.mouse, 10.0));
            } else if frame == 500 {
                game.glass.push(Shape::circle(game.mouse, 3.0));
            }
            WORK
        });
        assert_eq!(offer.journeys, ["barrels"]);
        assert_eq!(json(folder.path().join("runs/000001.json"))["stuck"][0]["trapped"], true);
        assert!(tiles(folder.path(), "barrels", 'o') >= 375);
    }
}

#[test]
fn it_moves_on_to_the_map_that_most_needs_testing() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play(&one_pass(folder.path()), &mut Offer::only("barrels"));
    play(&exploring(folder.path(), 1500), &mut Offer::only("vaults"));

    let mut settings = exploring(folder.path(), 14_000);
    settings.stay = Duration::from_secs(1_000_000);
    let mut offer = Offer::new(&[("barrels", 1), ("vaults", 1), ("flooded", 1), ("larder", 1)]);
    play(&settings, &mut offer);
    assert_eq!(offer.journeys[..3], ["flooded", "larder", "vaults"]);
}

#[test]
fn it_shares_its_time_between_maps_before_any_is_complete() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = exploring(folder.path(), 1900);
    settings.stay = Duration::from_secs(100);
    let mut offer = Offer::new(&[("barrels", 1), ("vaults", 1)]);
    play(&settings, &mut offer);
    assert_eq!(offer.journeys, ["vaults"]);
    assert!(covered(folder.path(), "barrels") > 0.1 && covered(folder.path(), "vaults") > 0.1);
}

#[test]
fn in_real_time_it_explores_with_searches_in_the_background() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = one_pass(folder.path());
    (settings.real_time, settings.frames, settings.pass_share) = (true, None, 0.2);
    play_with(&settings, &mut Offer::only("vaults"), |_, _| {
        std::thread::yield_now();
        WORK
    });
    assert!(covered(folder.path(), "vaults") >= 0.2);
}
