//! The supervisor, with this test program as its game.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, process, thread};

use glam::vec2;
use hemiola_autoplay::{Error, Report, Settings, is_supervised, supervise};
use nix::sys::signal::{Signal, raise};
use tempfile::tempdir;

use crate::game::Cellars;
use crate::{Offer, WORK, coverage, covered, entries, exploring, json, play_with, tiles, turn};

const ONE_MAP: &[(&str, u64)] = &[("barrels", 1)];
const TWO_MAPS: &[(&str, u64)] = &[("barrels", 1), ("vaults", 1)];

/// Runs the test `name` again under a supervisor, where this function plays in its place and then exits.
/// `frame` also gets the number of crashes so far.
fn supervised(
    name: &str,
    maps: &[(&'static str, u64)],
    change: fn(&mut Settings),
    frame: fn(usize, u64, &mut Cellars),
) -> tempfile::TempDir {
    let settings = |folder: &Path| {
        let mut settings = exploring(folder, 100_000);
        settings.duration = Some(Duration::from_secs(180));
        (settings.seed, settings.back_off) = (42, Duration::from_millis(1));
        change(&mut settings);
        settings
    };
    if is_supervised() {
        let folder = env::var_os("AUTOPLAY_TEST_FOLDER").unwrap();
        let crashes = entries(Path::new(&folder).join("crashes")).len() / 2;
        play_with(&settings(folder.as_ref()), &mut Offer::new(maps), |number, game| {
            frame(crashes, number, game);
            WORK
        });
        process::exit(0);
    }
    let (_turn, folder) = (turn(), tempdir().unwrap());
    let mut game = Command::new(env::current_exe().unwrap());
    game.args(["--exact", &format!("supervising::{name}"), "--nocapture"]).stdout(Stdio::null());
    supervise(&settings(folder.path()), game.env("AUTOPLAY_TEST_FOLDER", folder.path())).unwrap();
    folder
}

#[inline(never)]
fn wait_for_ever() {
    loop {
        thread::sleep(Duration::from_secs(1));
    }
}

#[test]
fn it_survives_each_kind_of_crash_and_groups_repeats() {
    let change =
        |settings: &mut Settings| (settings.frames, settings.hang_after) = (Some(2000), Duration::from_secs(3));
    let folder =
        supervised("it_survives_each_kind_of_crash_and_groups_repeats", ONE_MAP, change, |crashes, frame, _| {
            match (crashes, frame) {
                (0 | 1, 200) => panic!("<b>crash</b> number {crashes}"),
                (2, 200) => process::abort(),
                (3, 200) => raise(Signal::SIGKILL).unwrap(),
                (4, 200) => wait_for_ever(),
                (5, 200) => process::exit(3),
                _ => {}
            }
        });
    let crashes: Vec<_> = (1..=6).map(|run| json(folder.path().join(format!("crashes/{run:06}.json")))).collect();
    let kinds: Vec<_> = crashes.iter().map(|crash| crash["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["panic", "panic", "abort", "kill", "hang", "failure"]);
    for crash in &crashes {
        let moment = &crash["last"]["moment"];
        assert_eq!((&crash["seed"], &moment["place"]["map"]), (&42.into(), &"barrels".into()));
        assert!((170..200).contains(&moment["frame"].as_u64().unwrap()), "{moment}");
    }
    assert!([0, 2].iter().all(|&index| crashes[index]["backtrace"].to_string().contains("play_with")));
    assert!(fs::read_to_string(folder.path().join("crashes/000002.log")).unwrap().contains("number 1"));
    let played: u64 = crashes.iter().map(|crash| crash["last"]["moment"]["frame"].as_u64().unwrap()).sum();
    assert_eq!(json(folder.path().join("runs/000007.json"))["frames"], 2000 - played);

    let mut report = Report::read([folder.path()]).unwrap();
    assert_eq!(report.check(&["crashes>5".parse().unwrap()])[0].finding, "crashes was 6");
    assert_eq!(report.check(&[])[0].to_string(), "crashes>0: crashes was 6");
    report.write(folder.path()).unwrap();
    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(page.contains("2 × panic") && page.contains("&lt;b&gt;crash") && !page.contains("<b>crash"));
}

#[test]
fn a_place_that_always_crashes_does_not_stop_the_pass() {
    let change = |settings: &mut Settings| (settings.passes, settings.pass_share) = (Some(1), 1.0);
    let folder = supervised("a_place_that_always_crashes_does_not_stop_the_pass", ONE_MAP, change, |_, _, game| {
        assert!((game.mouse - vec2(28.0, 4.0)).abs().max_element() >= 4.0, "a bad tile");
    });
    assert_eq!(coverage(folder.path(), "barrels")["passes"], 1);
    assert!((2..=6).contains(&(entries(folder.path().join("crashes")).len() / 2)));
    assert!((1..=9).contains(&tiles(folder.path(), "barrels", '!')), "the next pass keeps away from it too");
}

fn short_stays(settings: &mut Settings) {
    (settings.frames, settings.stay) = (Some(2000), Duration::from_secs(5));
}

#[test]
fn a_map_that_kills_the_game_twice_in_a_row_is_left_alone() {
    let name = "a_map_that_kills_the_game_twice_in_a_row_is_left_alone";
    let folder = supervised(name, TWO_MAPS, short_stays, |_, _, game| {
        if game.cellar == "vaults" {
            raise(Signal::SIGKILL).unwrap();
        }
    });
    assert_eq!(entries(folder.path().join("crashes")).len() / 2, 2);
    assert!(covered(folder.path(), "barrels") > 0.1);
}

#[test]
fn kills_that_happen_to_fall_on_journeys_close_no_map() {
    let name = "kills_that_happen_to_fall_on_journeys_close_no_map";
    let folder = supervised(name, TWO_MAPS, short_stays, |crashes, frame, game| {
        if matches!(crashes, 0 | 2) && game.cellar == "vaults" || (crashes, frame) == (1, 10) {
            raise(Signal::SIGKILL).unwrap();
        }
    });
    assert_eq!(entries(folder.path().join("crashes")).len() / 2, 3);
    assert!(covered(folder.path(), "vaults") > 0.05);
}

#[test]
fn a_game_that_does_not_start_is_not_restarted_for_ever() {
    let (_turn, folder) = (turn(), tempdir().unwrap());
    let mut settings = Settings::new(folder.path());
    settings.back_off = Duration::from_millis(1);
    let failure = |script| match supervise(&settings, Command::new("sh").args(["-c", script])) {
        Err(Error::NoStart(cause)) => (cause, entries(folder.path().join("crashes")).len() / 2),
        other => panic!("{other:?}"),
    };
    assert_eq!(failure("echo no such preset >&2; exit 1"), ("no such preset (exit status: 1)".to_owned(), 0));
    assert_eq!(failure("kill -FPE $$"), ("8 times in a row, last by SIGFPE".to_owned(), 8));
}
