//! Runs the tutorial's game.

use std::process::Command;

#[test]
fn bees_tick_and_a_harvested_garden_is_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("bees.png");
    let mut game = Command::new(env!("CARGO_BIN_EXE_beekeeper"));
    let output =
        game.args(["../../engine/import/tests/import/blender/tortoise.glb", "20"]).arg(&picture).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    if errors.contains("no graphics adapter") && std::env::var_os("HEMIOLA_REQUIRE_GPU").is_none() {
        return eprintln!("skipped: {errors}");
    }
    assert!(output.status.success(), "{errors}");
    let printed = String::from_utf8(output.stdout).unwrap();
    let counts: Vec<u32> = printed.lines().map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
    assert!(counts.len() == 5 && !counts.contains(&0), "{printed}");
    assert!(std::fs::read(picture).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_steps_quote_the_program() {
    let program = [
        include_str!("../src/bees.rs"),
        include_str!("../src/creature.rs"),
        include_str!("../src/picture.rs"),
        include_str!("../src/main.rs"),
    ]
    .concat();
    let blocks = include_str!("../README.md").split("```rust").skip(1).filter_map(|rest| rest.split("```").next());
    let lines: Vec<_> = blocks.flat_map(str::lines).map(str::trim).filter(|&line| line != "// ...").collect();
    assert!(!lines.is_empty());
    lines.iter().for_each(|line| assert!(program.contains(line), "{line}"));
}
