//! What the programs keep in the user's data folder, with default settings.

use std::path::Path;

use hemiola_tests::{Display, Running, groveback, number, read_json, report, succeed};

use crate::multiplayer::serve;

/// Plays in a window until `play` returns. Gives the wood in the pack at the end, and all that the game said.
fn in_window(display: &Display, data: &Path, flags: &str, play: impl FnOnce(&mut Running)) -> (f64, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = groveback(&format!("--size 320x200 --scale 0.1 --quality low --report r.json {flags}"));
    command.env("DISPLAY", display.name()).env("XDG_DATA_HOME", data);
    let mut game = Running::start(command.current_dir(&folder));
    play(&mut game);
    let (status, said) = game.finish();
    assert!(status.success(), "{said}");
    (number(&read_json(&folder.path().join("r.json")), "/player/pack/wood"), said)
}

#[test]
fn a_game_in_a_window_goes_on_where_it_was_left_and_no_other_kind_of_run_touches_its_save() {
    let (Some(display), data) = (Display::start(), tempfile::tempdir().unwrap()) else { return };
    let (wood, said) = in_window(&display, data.path(), "", |game| {
        game.wait_for("Playing in a window");
        let id = display.xdotool("search --sync --onlyvisible --name Groveback");
        display.xdotool(&format!("windowfocus --sync {id}"));
        game.repeat_until("wood", || drop(display.xdotool("key f")));
        display.xdotool("key ctrl+q");
    });
    let path = data.path().join("groveback/games/meadow-scale-0.1-seed-1.save");
    assert!(wood > 0.0 && said.contains(path.to_str().unwrap()), "{said}");

    let save = std::fs::read(&path).unwrap();
    assert_eq!(in_window(&display, data.path(), "--frames 2 --no-save", |_| {}).0, 0.0);
    let tour = report(groveback("--headless --scale 0.1 --frames 2").env("XDG_DATA_HOME", data.path()));
    assert_eq!((number(&tour, "/player/pack/wood"), std::fs::read(&path).unwrap()), (0.0, save));
    assert_eq!(in_window(&display, data.path(), "--frames 2", |_| {}).0, wood);
}

#[test]
fn a_player_is_known_again_without_a_name_and_another_cannot_use_a_name_that_is_taken() {
    let [folder, ours, theirs] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let (_server, address) = serve(folder.path(), "");
    let join = |data: &Path, flags: &str| {
        let mut command = groveback(&format!("--headless --connect {address} --target-fps 30 {flags}"));
        command.env("XDG_DATA_HOME", data);
        command
    };
    let wood = |data: &Path, flags: &str| number(&report(&mut join(data, flags)), "/player/pack/wood");
    // The tour harvests after six and seven seconds.
    let taken = wood(ours.path(), "--frames 285");
    assert!(taken > 0.0);
    assert_eq!(wood(ours.path(), "--frames 1"), taken);
    assert_eq!([wood(ours.path(), "--frames 1 --no-save"), wood(theirs.path(), "--frames 1")], [0.0; 2]);

    succeed(&mut join(ours.path(), "--frames 1 --name Fern"));
    let (status, said) = Running::start(&mut join(theirs.path(), "--frames 1 --name Fern")).finish();
    assert!(status.code() == Some(1) && said.contains("the name Fern is taken"), "{said}");
}
