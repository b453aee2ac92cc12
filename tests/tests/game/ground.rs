//! `--ground`.

use std::fs;
use std::path::Path;

use hemiola_tests::{Running, groveback, number, program, report, succeed};

use crate::command_line::one_line_error;

fn save_recipe(folder: &Path, per_square_metre: &str) {
    let terrain = "height_map = 'land.raw'\nsize = [100, 40]\nsamples = 2\nheight_range = 8\n";
    let plant = format!("[plant.tree]\nmodel = 'tree.gltf'\nper_square_metre = {per_square_metre}\n");
    fs::write(folder.join("wood.toml"), [terrain, &plant].concat()).unwrap();
}

#[test]
fn a_built_ground_is_played_and_follows_its_sources_through_a_mistake() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("land.raw"), [0, 0, 0, 0, 255, 255, 255, 255]).unwrap();
    fs::write(path("tree.gltf"), include_bytes!("../../../engine/import/tests/import/exports/plain.gltf")).unwrap();
    save_recipe(folder.path(), "0.25");
    let build =
        || succeed(program("hemiola").args("ground build wood.toml -o wood.ground".split(' ')).current_dir(&folder));
    build();
    let play = |frames: u32| groveback(&format!("--headless --scale 0.01 --frames {frames} --ground wood.ground"));
    assert_eq!(number(&report(play(5).current_dir(&folder)), "/foliage/ground_plants"), 1000.0);

    let mut game = Running::start(play(u32::MAX).current_dir(&folder));
    game.wait_for("Playing on wood.ground");
    save_recipe(folder.path(), "0.5");
    game.wait_for("Reloaded wood.ground: about 2000 plants");
    fs::write(path("land.raw"), [0; 7]).unwrap();
    assert!(game.wait_for("keeping the last good ground").contains("land.raw: its 7 bytes"));
    fs::write(path("land.raw"), [0; 8]).unwrap();
    game.wait_for("Reloaded wood.ground: about 2000 plants");
    build();
    game.wait_for("Reloaded wood.ground: about 2000 plants");

    fs::write(path("wood.ground"), b"HMLGROND").unwrap();
    assert!(one_line_error(play(5).current_dir(&folder), 1).contains("wood.ground: it is truncated"));
}
