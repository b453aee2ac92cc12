//! `--preset`: a designer's table in the running game.

use std::{fs, path::Path};

use hemiola_tests::{Picture, Running, groveback, has_adapter, number, program, report, succeed};

use crate::{command_line::one_line_error, window::Window};

/// Replaces a table the way that editors do, with `plants` oaks in rows of ten.
pub fn save_table(path: &Path, plants: u32) {
    let rows = (0..plants).map(|plant| format!("Oak,Wood,{},{},0\n", plant % 10 * 120, plant / 10 * 120));
    let draft = path.with_extension("draft");
    fs::write(&draft, format!("Mesh,Resource,X,Y,Z\n{}", rows.collect::<String>())).unwrap();
    fs::rename(draft, path).unwrap();
}

#[test]
fn a_table_and_the_preset_built_from_it_play_alike() {
    let folder = tempfile::tempdir().unwrap();
    save_table(&folder.path().join("grove.csv"), 70);
    succeed(program("hemiola").args("preset build grove.csv -o grove.preset".split(' ')).current_dir(&folder));
    let [table, built] = ["grove.csv", "grove.preset"].map(|file| {
        report(
            groveback("--headless --deterministic --frames 420 --scale 0.1")
                .args(["--preset", file])
                .current_dir(&folder),
        )
    });
    assert_eq!((&table["preset"]["plants"], &table["foliage"]["plants"]), (&70.into(), &70.into()));
    assert!(number(&table, "/player/pack/wood") > 0.0, "the tour took nothing");
    assert_eq!(table["state_hash"], built["state_hash"]);
}

#[test]
fn a_table_is_drawn() {
    if !has_adapter() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let [few, many] = [1, 100].map(|plants| {
        save_table(&folder.path().join("grove.csv"), plants);
        let flags = "--offscreen --deterministic --frames 1 --size 320x180 --scale 0.1 --preset grove.csv";
        Picture::taken_by(groveback(flags).current_dir(&folder))
    });
    assert!(few.differences(&many).len() > 500);
}

#[test]
fn a_bad_file_stops_the_start_and_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let broken = "Mesh,X,Y,Z\nOak,1,two,3\n";
    fs::write(folder.path().join("grove.csv"), broken).unwrap();
    for (flags, hint) in
        [("missing.csv", "missing.csv"), ("grove.csv", "two"), ("grove.csv --report grove.csv", "both")]
    {
        let line = one_line_error(groveback(&format!("--headless --preset {flags}")).current_dir(&folder), 1);
        assert!(line.contains(hint), "{line}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("grove.csv")).unwrap(), broken);
}

#[test]
fn a_file_that_is_deleted_and_saved_again_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grove.csv");
    save_table(&path, 10);
    let mut game = Running::start(groveback("--headless --scale 0.1 --frames 4000000000 --preset").arg(&path));
    game.wait_for("stand-in");
    fs::remove_file(&path).unwrap();
    game.wait_for("keeping the last good preset");
    save_table(&path, 20);
    game.wait_for("Reloaded grove: 20 plants");
}

#[test]
fn a_save_reloads_and_a_broken_one_keeps_the_last_good() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grove.csv");
    save_table(&path, 10);
    let Some(mut window) = Window::open(&format!("--preset {}", path.display())) else { return };
    save_table(&path, 60);
    window.game.wait_for("Reloaded grove: 60 plants");
    fs::write(&path, "Mesh,X,Y,Z\nOak,1,NaN,3\n").unwrap();
    assert!(window.game.wait_for("keeping the last good preset").contains("grove.csv"));
    let report = window.quit().report();
    assert_eq!((&report["preset"]["plants"], &report["preset"]["reloads"]), (&60.into(), &1.into()));
    assert!(report["preset"]["error"].is_string() && number(&report, "/foliage/plants") % 60.0 == 0.0);
}
