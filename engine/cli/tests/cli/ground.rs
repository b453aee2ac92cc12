//! `hemiola ground`.

use std::fs;

use hemiola_foliage::GroundPlan;

const RECIPE: &str = "height_map = 'land.raw'\nsize = 100\nheight_range = 8\n\
                      [plant.tree]\nmodel = 'tree.gltf'\nper_square_metre = 0.25\n";

#[test]
fn a_build_names_its_sources_and_replaces_only_a_ground() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("out")).unwrap();
    fs::write(path("wood.toml"), RECIPE).unwrap();
    fs::write(path("land.raw"), [0, 0, 0, 0, 255, 255, 255, 255]).unwrap();
    fs::write(path("tree.gltf"), include_bytes!("../../../import/tests/import/exports/plain.gltf")).unwrap();
    let run = |line: &str, status| {
        let output = crate::hemiola(folder.path(), &line.split(' ').collect::<Vec<_>>());
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    };

    let built = run("ground build wood.toml -o out/wood.ground", 0);
    assert!(built.contains(" 2500 ") && built.contains("100.0 by 100.0 m, from 0.0 to 8.0 m high"), "{built}");
    let first = fs::read(path("out/wood.ground")).unwrap();
    assert_eq!(GroundPlan::from_bytes(&first).unwrap().sources, ["../wood.toml", "../land.raw", "../tree.gltf"]);
    run("ground build wood.toml -o out/wood.ground", 0);
    assert_eq!(fs::read(path("out/wood.ground")).unwrap(), first);

    fs::write(path("notes.txt"), "mine").unwrap();
    assert!(run("ground build wood.toml -o notes.txt", 1).contains("--force"));
    assert!(run("ground build wood.toml -o land.raw --force", 1).contains("one of the inputs"));
    run("ground build wood.toml -o notes.txt --force", 0);

    fs::remove_file(path("land.raw")).unwrap();
    assert!(
        run("ground build wood.toml -o out/wood.ground", 1).contains("line 1: height_map: land.raw: it cannot be read")
    );
    assert!(built.starts_with(&run("ground show out/wood.ground", 0)));
}
