//! The verdict: a launch passes only what it played, and a crash fails it.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use glam::vec2;
use hemiola_autoplay::{Autoplayer, Report, Settings};
use hemiola_nav::Shape;
use tempfile::tempdir;

use crate::{Offer, WORK, coverage, exploring, json, play, play_with, turn};

fn one_pass(folder: &Path) -> Settings {
    let mut settings = exploring(folder, 100_000);
    settings.passes = Some(1);
    settings
}

fn failures(folder: &Path, thresholds: &[&str]) -> Vec<String> {
    let thresholds: Vec<_> = thresholds.iter().map(|text| text.parse().unwrap()).collect();
    Report::read([folder]).unwrap().check(&thresholds).iter().map(ToString::to_string).collect()
}

fn page(folder: &Path) -> String {
    fs::read_to_string(Report::read([folder]).unwrap().write(folder).unwrap()).unwrap()
}

#[test]
fn each_launch_plays_its_own_whole_passes_by_the_same_route() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let both = || Offer::new(&[("barrels", 1), ("vaults", 1)]);
    play(&one_pass(folder.path()), &mut both());
    // This one leaves a pass half done.
    play(&exploring(folder.path(), 2000), &mut both());
    play(&one_pass(folder.path()), &mut both());
    let frames = |run: u32| json(folder.path().join(format!("runs/{run:06}.json")))["frames"].as_u64().unwrap();
    assert!(frames(1) > 2000 && frames(3) == frames(1), "{} and {}", frames(1), frames(3));
    assert_eq!(coverage(folder.path(), "vaults")["passes"], 2);
    assert_eq!(failures(folder.path(), &["coverage<95%"]), [""; 0]);
}

#[test]
fn ground_that_an_earlier_launch_covered_passes_no_later_one() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play(&one_pass(folder.path()), &mut Offer::only("barrels"));
    play(&exploring(folder.path(), 1), &mut Offer::only("barrels"));
    assert_eq!(failures(folder.path(), &["coverage<90%"]), ["coverage<90%: coverage was 0.250% on barrels"]);
}

#[test]
fn a_launch_fails_without_a_frame_without_its_passes_or_without_a_map() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play(&exploring(folder.path(), 0), &mut Offer::only("barrels"));
    assert_eq!(failures(folder.path(), &[]), ["frames<1: frames was 0"]);

    let mut settings = one_pass(folder.path());
    settings.frames = Some(100);
    play(&settings, &mut Offer::only("barrels"));
    assert_eq!(failures(folder.path(), &[]), ["passes<1: passes was 0 on barrels"]);

    play(&one_pass(folder.path()), &mut Offer::new(&[("barrels", 1), ("flooded", 1)]));
    let missed = ["unreachable>25%: unreachable was 100% on flooded", "passes<1: passes was 0 on flooded"];
    assert_eq!(failures(folder.path(), &[]), missed);
}

#[test]
fn merged_launches_each_answer_for_their_own_passes() {
    let _turn = turn();
    let [whole, cut_short, elsewhere] = [(); 3].map(|()| tempdir().unwrap());
    play(&one_pass(whole.path()), &mut Offer::only("barrels"));
    let mut settings = one_pass(cut_short.path());
    settings.frames = Some(100);
    play(&settings, &mut Offer::only("barrels"));
    play(&exploring(elsewhere.path(), 100), &mut Offer::only("vaults"));
    let merged_with = |other: &Path| -> Vec<_> {
        Report::read([whole.path(), other]).unwrap().check(&[]).iter().map(ToString::to_string).collect()
    };
    assert_eq!(merged_with(cut_short.path()), ["passes<1: passes was 0 on barrels"]);
    assert_eq!(merged_with(elsewhere.path()), [""; 0]);
}

#[test]
fn a_start_that_is_walled_in_fails_whether_or_not_the_grid_knows_the_walls() {
    let _turn = turn();
    let walls = [(17.0, 8.0, 1.0, 10.0), (8.0, 17.0, 10.0, 1.0)];
    let walls = walls.map(|(x, z, across, down)| Shape::rectangle(vec2(x, z), vec2(across, down), 0.0));
    for known_to_the_grid in [true, false] {
        let folder = tempdir().unwrap();
        play_with(&one_pass(folder.path()), &mut Offer::only("barrels"), |frame, game| {
            if !known_to_the_grid {
                game.glass = walls.to_vec();
            } else if frame == 1 {
                walls.iter().for_each(|wall| game.floor.add_obstacle(wall));
            }
            WORK
        });
        let failed = failures(folder.path(), &[]);
        assert!(failed.iter().any(|line| line.starts_with("unreachable>25%: unreachable was 9")), "{failed:?}");
        assert!(page(folder.path()).contains("<h1>Failed"));
        assert_eq!(failures(folder.path(), &["unreachable>99.9%", "passes<0"]), [""; 0]);
    }
}

#[test]
fn a_player_off_the_grid_fails_a_launch_only_by_never_getting_onto_it() {
    let _turn = turn();
    for (frames, failed) in [(3, 0), (200, 1)] {
        let folder = tempdir().unwrap();
        let mut offer = Offer::only("flooded");
        offer.game.mouse = vec2(-60.0, 30.0);
        play(&exploring(folder.path(), frames), &mut offer);
        assert_eq!(failures(folder.path(), &[]).len(), failed, "{frames} frames");
    }
}

#[test]
fn a_panic_without_a_supervisor_is_recorded_and_fails_only_its_own_launch() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let settings = exploring(folder.path(), 100);
    let crashing = |frame, _: &mut _| if frame == 50 { panic!("a cat") } else { WORK };
    assert!(catch_unwind(|| play_with(&settings, &mut Offer::only("barrels"), crashing)).is_err());
    let crash = json(folder.path().join("crashes/000001.json"));
    assert!(crash["message"].as_str().unwrap().starts_with("a cat (") && crash["last"]["moment"]["frame"] == 49);
    assert!(crash["signature"].as_str().unwrap().contains("judging.rs:"), "{crash:#}");
    assert_eq!(failures(folder.path(), &[]), ["crashes>0: crashes was 1"]);
    assert_eq!(failures(folder.path(), &["crashes>1"]), [""; 0]);

    play(&settings, &mut Offer::only("barrels"));
    let page = page(folder.path());
    assert!(page.contains("<h1>Passed") && page.contains("1 × panic"));
}

#[test]
fn a_run_that_never_finished_is_a_crash_unless_it_is_still_playing() {
    let _turn = turn();
    let (folder, remains) = (tempdir().unwrap(), tempdir().unwrap());
    let mut autoplayer = Autoplayer::start(&exploring(folder.path(), 100)).unwrap();
    autoplayer.steer(&mut Offer::only("barrels"));
    let record = folder.path().join("runs/000001.json");
    while !record.exists() {
        std::thread::yield_now();
    }
    assert_eq!(failures(folder.path(), &["frames<0"]), [""; 0]);
    fs::create_dir(remains.path().join("runs")).unwrap();
    fs::copy(record, remains.path().join("runs/000001.json")).unwrap();
    assert_eq!(failures(remains.path(), &["frames<0"])[0], "crashes>0: crashes was 1");
}

#[test]
fn a_damaged_record_of_the_latest_launch_fails_it() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play(&exploring(folder.path(), 10), &mut Offer::only("barrels"));
    fs::write(folder.path().join("runs/000002.json"), "{").unwrap();
    assert_eq!(failures(folder.path(), &[]), ["damaged>0: damaged was 1"]);
    play(&exploring(folder.path(), 10), &mut Offer::only("barrels"));
    assert_eq!(failures(folder.path(), &[]), [""; 0]);
}
