use std::fs;
use std::time::{Duration, Instant};

use glam::vec3;
use hemiola_world::{ActorId, Editor, EventKind, Watcher};

use crate::{contents, copy_of, open_folder, problems};

#[test]
fn edits_change_their_own_lines_and_nothing_else() {
    for ending in ["\n", "\r\n"] {
        let folder = copy_of("tests/world/format-1", |text| text.replace('\r', "").replace('\n', ending));
        let read = |path: &str| fs::read_to_string(folder.path().join(path)).unwrap();
        let (yard, script) = (read("actors/yard.toml"), read("scripts/keeper.rhai"));
        let editor = Editor::new(&open_folder(folder.path())).unwrap();
        editor.bind("keeper", "door", "far away/post", false).unwrap();
        editor.bind("keeper", "exit", "gate", true).unwrap();
        assert_eq!(editor.add_handler("keeper", Some("exit"), EventKind::Harvest).unwrap().line(), Some(11));
        let there = editor.add_handler("keeper", Some("door"), EventKind::Load).unwrap();
        assert_eq!((there.line(), there.is_empty()), (Some(7), true));

        let with = |text: &str, old: &str, new: &str| text.replace(old, &new.replace('\n', ending));
        let yard = with(&yard, r#"door = "gate""#, r#"door = "far away/post""#);
        assert_eq!(
            read("actors/yard.toml"),
            with(&yard, r#"lookout = "tower""#, "lookout = \"tower\"\nbindings.exit = \"gate\"")
        );
        let handler = "\nfn on_exit_harvest(player, item, amount) {\n}\n".replace('\n', ending);
        assert_eq!(
            read("scripts/keeper.rhai"),
            with(&script, "lookout;", "lookout;\nbind soft exit;") + handler.as_str()
        );
        assert_eq!(problems(&open_folder(folder.path())), [""; 0]);
    }
}

#[test]
fn a_placed_script_is_listed_among_its_actors_handlers() {
    let folder = copy_of("tests/world/format-1", str::to_owned);
    let editor = Editor::new(&open_folder(folder.path())).unwrap();
    editor.place_script("alarm 1", "town/alarm", vec3(1.0, 0.0, 2.0)).unwrap();
    editor.bind("alarm 1", "door", "gate", false).unwrap();
    editor.add_handler("town/alarm", Some("door"), EventKind::Overlap).unwrap();
    let world = open_folder(folder.path());
    assert_eq!(problems(&world), [""; 0]);
    let listeners = world.listeners(ActorId::of("gate")).into_iter();
    let mut heard: Vec<_> =
        listeners.map(|it| format!("{} {}:{}", it.actor, it.script.path(), it.handler.line)).collect();
    heard.sort();
    assert_eq!(heard, ["alarm 1 scripts/town/alarm.rhai:4", "keeper scripts/keeper.rhai:6"]);

    let before = contents(folder.path());
    assert!(editor.place_script("alarm 1", "other", vec3(0.0, 0.0, 0.0)).is_err());
    assert!(editor.place_script("gate", "other", vec3(0.0, 0.0, 0.0)).is_err());
    assert!(editor.place_script("new", "../outside", vec3(0.0, 0.0, 0.0)).is_err());
    assert!(editor.bind("alarm 1", "no good", "gate", false).is_err());
    assert!(editor.bind("gate", "door", "tower", false).is_err());
    assert!(editor.write_script("keeper", "what it was not", "").is_err());
    assert_eq!(contents(folder.path()), before);
    editor.remove("alarm 1").unwrap();
    assert_eq!(open_folder(folder.path()).actor_count(), 4);
}

#[test]
fn a_binding_is_declared_outside_any_function_or_comment() {
    let folder = copy_of("tests/world/format-1", str::to_owned);
    let (editor, path) = (Editor::new(&open_folder(folder.path())).unwrap(), folder.path().join("scripts/keeper.rhai"));
    for (before, after) in [
        ("bind a; fn f() {\n}", "bind a; bind b; fn f() {\n}"),
        ("bind a; /* one\ntwo */", "bind a; bind b; /* one\ntwo */"),
        ("bind a; // one", "bind a; // one\nbind b;\n"),
        ("\u{feff}// Of f.\nfn f() {}", "\u{feff}bind b;\n// Of f.\nfn f() {}"),
    ] {
        fs::write(&path, before).unwrap();
        editor.bind("keeper", "b", "gate", false).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), after);
    }
}

#[test]
fn edits_are_undone_latest_first_and_never_over_another_save() {
    let folder = copy_of("tests/world/format-1", str::to_owned);
    let (editor, before) = (Editor::new(&open_folder(folder.path())).unwrap(), contents(folder.path()));
    let edits = [
        editor.place_script("alarm", "alarm", vec3(1.0, 0.0, 2.0)).unwrap(),
        editor.bind("alarm", "door", "gate", false).unwrap(),
        editor.add_handler("alarm", Some("door"), EventKind::Overlap).unwrap(),
        editor.remove("keeper").unwrap(),
    ];
    let after = contents(folder.path());
    assert!(edits[1].undo().unwrap_err().to_string().contains("alarm.rhai: it has changed since"));
    assert_eq!(contents(folder.path()), after);
    edits.iter().rev().for_each(|edit| edit.undo().unwrap());
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn a_watcher_reports_each_save_good_or_bad() {
    let folder = copy_of("tests/world/format-1", str::to_owned);
    let mut watcher = Watcher::new(&open_folder(folder.path()));
    let mut save = |text: &str| {
        fs::write(folder.path().join("actors/.new"), text).unwrap();
        fs::rename(folder.path().join("actors/.new"), folder.path().join("actors/more.toml")).unwrap();
        let start = Instant::now();
        loop {
            assert!(start.elapsed() < Duration::from_secs(120));
            match watcher.poll() {
                Some(outcome) => return outcome.map(|world| world.actor_count()),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    };
    assert_eq!(save("format = 1\n[actor.new").unwrap_err().problems()[0].line, Some(2));
    assert_eq!(save("format = 1\n[actor.new]"), Ok(5));
}
