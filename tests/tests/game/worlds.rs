//! `--world`: a designer's map, played alone, on a server and in the edit mode.

use std::{fs, path::Path};

use hemiola_tests::{Running, groveback, number, report};
use tempfile::TempDir;

use crate::{command_line::one_line_error, multiplayer::serve, window::Window};

/// A map whose `start` is a script actor that binds a gate. Its marker is in the middle of the screen.
fn yard(script: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let actors = "format = 1\nactor.gate = { kind = \"gate\", position = [30, 0, 0], size = [4, 3, 1], solid = true }\n\
        actor.start = { position = [0.5, 0, 0.5], size = [6, 4, 6], script = \"keeper\", bindings.gate = \"gate\" }\n";
    save(folder.path(), "world.toml", "format = 1\nname = \"yard\"\nnavigation.bounds = [-99, -99, 99, 99]");
    save(folder.path(), "actors/yard.toml", actors);
    save(folder.path(), "scripts/keeper.rhai", script);
    folder
}

fn save(folder: &Path, path: &str, text: &str) {
    let (draft, path) = (folder.join(".draft"), folder.join(path));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&draft, text).and_then(|()| fs::rename(draft, path)).unwrap();
}

#[test]
fn the_meadow_has_maps_and_the_scenes_for_measuring_have_none() {
    let play = |flags| report(&mut groveback(&format!("--headless --frames 5 --scale 0.01 {flags}")))["map"].take();
    let maze = play("--map whisperwood");
    assert!((1.0..number(&maze, "/actors")).contains(&number(&maze, "/loaded_actors")), "{maze}");
    assert_eq!((&play("")["name"], &maze["name"]), (&"greenhollow".into(), &"whisperwood".into()));
    assert!(play("--scene herd").is_null() && !play("--scene harvest").is_null());
    assert!(one_line_error(&mut groveback("--headless --map moor"), 1).contains("choose from greenhollow"));
}

#[test]
fn saves_are_reloaded_and_no_mistake_in_one_stops_the_game() {
    let folder = yard("bind gate;\nfn on_load() { loop {} }");
    let mut command = groveback("--headless --scale 0.01 --frames 4000000000 --world .");
    let mut game = Running::start(command.current_dir(&folder));
    assert!(game.wait_for("ran away").contains("keeper.rhai:2"));
    save(folder.path(), "actors/more.toml", "format = 2");
    assert!(game.wait_for("keeping the last good map").contains("more.toml:1: the file has format 2"));
    assert!(one_line_error(&mut command, 1).contains("more.toml:1"));
    save(folder.path(), "scripts/keeper.rhai", "bind gate;\nfn on_load() { say(`Here is the ${gate}`); }");
    save(folder.path(), "actors/more.toml", "format = 1");
    game.wait_for("Here is the gate");
}

#[test]
fn a_server_runs_the_scripts_and_its_clients_see_what_they_do() {
    let script = "bind gate; fn on_overlap(player) { gate.solid = false; say(`Take ${player.give(\"food\", 7)}`); }";
    let (servers, players) = (yard(script), yard("bind gate; fn on_load() { throw \"a client ran a script\" }"));
    let (_server, address) = serve(servers.path(), "--world .");
    let join = |flags: &str| groveback(&format!("--headless --connect {address} --target-fps 20 {flags}"));
    let mut first = Running::start(join("--world . --map yard --frames 4000000000").current_dir(&players));
    first.wait_for("Take 7");
    let late = report(join("--world . --frames 60").current_dir(&players));
    assert_eq!((number(&late, "/map/changes"), &late["map"]["troubles"]), (1.0, &serde_json::json!([])));
    let (status, said) = Running::start(&mut join("")).finish();
    assert!(status.code() == Some(1) && said.contains("the same --world"), "{said}");
}

#[test]
fn the_edit_mode_adds_a_handler_from_an_actors_menu_saves_what_is_typed_or_pasted_and_undoes_both() {
    let script = "// Keeps the gate.\nbind gate;\n";
    let folder = yard(script);
    let Some(mut window) = Window::open(&format!("--world {} --map yard", folder.path().display())) else { return };
    window.display.xdotool("key F4");
    let read = || fs::read_to_string(folder.path().join("scripts/keeper.rhai")).unwrap();
    window.insist("mousemove --window WINDOW 320 204 click 3 sleep 0.5 mousemove_relative 30 52 click 1", "Reloaded");
    let with_handler = read();
    assert!(with_handler.starts_with(&format!("{script}\nfn on_")), "{with_handler}");
    let _clipboard = window.display.copy("pasted");
    while !read().contains("7pasted") {
        window.insist("mousemove --window WINDOW 600 370 click 1 sleep 0.5 key 7 key ctrl+v key ctrl+s", "Reloaded");
    }
    window.game.wait_for("keeper.rhai:");
    window.insist("mousemove --window WINDOW 200 300 click 1 sleep 0.5 key t", "Welcome to yard");
    while read() != script {
        window.insist("mousemove --window WINDOW 30 102 click 1", "Reloaded");
    }
    window.quit();
}

#[cfg(unix)]
#[test]
fn ctrl_c_in_the_edit_mode_keeps_the_unsaved_text_and_the_outputs() {
    let folder = yard("// Keeps the gate.\nbind gate;\n");
    let Some(mut window) = Window::open(&format!("--world {} --map yard", folder.path().display())) else { return };
    window.display.xdotool("key F4");
    window.insist("mousemove --window WINDOW 320 204 click 3 sleep 0.5 mousemove_relative 30 52 click 1", "Reloaded");
    let read = |name: &str| fs::read_to_string(folder.path().join("scripts").join(name)).unwrap();
    let saved = read("keeper.rhai");
    // A click elsewhere gives the keys back to the game, whose answer shows that the typing has arrived.
    let typing = "mousemove --window WINDOW 600 370 click 1 sleep 0.5 key 7 sleep 0.5";
    window.insist(&format!("{typing} mousemove --window WINDOW 200 300 click 1 sleep 0.5 key t"), "Welcome to yard");
    window.game.interrupt();
    let closed = window.wait();
    assert!(closed.said.contains("keeper.rhai.unsaved-1") && closed.report()["mode"] == "window", "{}", closed.said);
    assert_eq!((read("keeper.rhai.unsaved-1").replace('7', ""), read("keeper.rhai")), (saved.clone(), saved));
}
