//! The coverage file and the folder's lock.

use std::fs;

use hemiola_autoplay::{Autoplayer, Error};
use tempfile::tempdir;

use crate::{Offer, coverage, covered, exploring, play, tiles, turn};

const VERSION_1: &str = include_str!("../fixtures/version-1/coverage.json");

#[test]
fn a_run_goes_on_from_a_version_1_file_even_as_an_editor_saves_it() {
    let _turn = turn();
    for text in [VERSION_1.to_owned(), format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("coverage.json"), text).unwrap();
        play(&exploring(folder.path(), 1), &mut Offer::only("barrels"));
        assert_eq!((tiles(folder.path(), "barrels", 'x'), tiles(folder.path(), "barrels", 'o')), (20, 360));
        assert_eq!(coverage(folder.path(), "barrels")["passes"], 1);
        // A map that the game does not offer today is kept.
        assert_eq!(coverage(folder.path(), "vaults")["passes"], 1);
    }
}

#[test]
fn a_changed_map_resets_only_that_map() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play(&exploring(folder.path(), 1000), &mut Offer::only("barrels"));
    play(&exploring(folder.path(), 1000), &mut Offer::only("vaults"));
    let before = coverage(folder.path(), "barrels");
    assert!(covered(folder.path(), "vaults") > 0.1);

    play(&exploring(folder.path(), 1), &mut Offer::new(&[("vaults", 2), ("barrels", 1)]));
    assert_eq!(coverage(folder.path(), "barrels"), before);
    assert_eq!(tiles(folder.path(), "vaults", 'x'), 1);
}

#[test]
fn each_damaged_file_is_set_aside_under_a_name_of_its_own() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let damaged = [
        String::new(),
        VERSION_1[..VERSION_1.len() / 2].to_owned(),
        VERSION_1.replacen("oo", "o", 1),
        VERSION_1.replacen("oo", "o@", 1),
        VERSION_1.replace("\"tile\": 8.0", "\"tile\": 0"),
        VERSION_1.replace("\"passes\": 1", "\"passes\": -1"),
    ];
    for text in &damaged {
        fs::write(folder.path().join("coverage.json"), text).unwrap();
        play(&exploring(folder.path(), 1), &mut Offer::only("barrels"));
        assert_eq!(coverage(folder.path(), "barrels")["passes"], 0);
    }
    for (number, text) in (1..).zip(&damaged) {
        assert_eq!(&fs::read_to_string(folder.path().join(format!("coverage.json.damaged-{number}"))).unwrap(), text);
    }
}

#[test]
fn a_file_from_a_later_version_is_refused_and_left_alone() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let (path, text) = (folder.path().join("coverage.json"), r#"{"version": 2, "worlds": []}"#);
    fs::write(&path, text).unwrap();
    assert!(matches!(Autoplayer::start(&exploring(folder.path(), 1)), Err(Error::Newer { version: 2, .. })));
    assert_eq!(fs::read_to_string(path).unwrap(), text);
}

#[test]
fn another_programs_coverage_or_report_is_left_alone_unless_forced() {
    let _turn = turn();
    for (name, text) in [("coverage.json", r#"{"src/main.js": {"lines": 3}}"#), ("report.html", "<h1>Sales</h1>")] {
        let folder = tempdir().unwrap();
        let mut settings = exploring(folder.path(), 1);
        fs::write(folder.path().join(name), text).unwrap();
        let refusal = Autoplayer::start(&settings).unwrap_err().to_string();
        assert!(refusal.contains(name) && refusal.contains("--force"), "{refusal}");
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        settings.force = true;
        play(&settings, &mut Offer::only("barrels"));
    }
}

#[test]
fn a_second_autoplayer_on_the_folder_is_refused() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let settings = exploring(folder.path(), 1);
    let first = Autoplayer::start(&settings).unwrap();
    assert!(matches!(Autoplayer::start(&settings), Err(Error::InUse(_))));
    let supervised = hemiola_autoplay::supervise(&settings, &mut std::process::Command::new("never started"));
    assert!(matches!(supervised, Err(Error::InUse(_))));
    drop(first);
    Autoplayer::start(&settings).unwrap();
}
