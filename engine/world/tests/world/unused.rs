//! What looks meant, and would never be read or run.

use std::fs;

use crate::{open, open_folder, problems};

#[test]
fn a_file_that_is_not_read_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let named =
        ["Actor/a.toml", "actors/b.toml.txt", "actors/c.rhai", "actors/d", "e.toml", "script/f.lua", "x/g.RHAI"];
    let passed_over = ["world.toml", "actors/h.TOML", "actors/README.md", "actors/.i.swp", "map.svg", "old/world.toml"];
    for path in named.iter().chain(&passed_over).map(|path| folder.path().join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "format = 1").unwrap();
    }
    let found = problems(&open_folder(folder.path()));
    assert_eq!(found.len(), named.len(), "{found:?}");
    assert!(named.iter().all(|name| found.iter().any(|line| line.contains(&format!("{name}: this file is not used")))));
}

#[test]
fn a_handler_that_will_not_run_is_named() {
    let script = "bind mat;\nfn On_load() {}\nfn onTick() {}\nfn mat_overlap() {}\nfn update() {}\n\
                  fn on_leave() { reload(); after(1, \"start\") } fn on_mat_leave() {} fn reload() {} fn start() {} fn once() {}";
    let world =
        open("actor.s = { script = \"s\", bindings.mat = \"m\" }\nactor.m = {}", &[("s", script), ("spare", "")]);
    let expected = [
        "w/actors/a.toml:2: `s` has no `size`",
        "w/actors/a.toml:2: `m` has no `size`",
        "w/scripts/s.rhai:2: nothing calls `On_load`",
        "w/scripts/s.rhai:3: nothing calls `onTick`; a handler is named in small letters, such as `on_tick`",
        "w/scripts/s.rhai:4: nothing calls `mat_overlap`",
        "w/scripts/s.rhai:5: nothing calls `update`",
        "w/scripts/spare.rhai: no actor has `script = \"spare\"`",
    ];
    let found = problems(&world);
    assert!(world.passes() && found.len() == expected.len(), "{found:#?}");
    assert!(found.iter().zip(expected).all(|(line, start)| line.starts_with(start)), "{found:#?}");
}
