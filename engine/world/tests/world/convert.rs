use std::path::Path;

use glam::{Vec3, Vec3Swizzles, vec3};
use hemiola_jobs::Jobs;
use hemiola_world::{ActorId, Error, Event, Files, Value, World, convert};

use crate::{Play, contents, copy_of, in_crate, problems};

fn converted(input: &Path, scratch: &Path) -> Result<World, Error> {
    convert(&Files::folder(input), &scratch.join("out"), &Jobs::new(0), |_| {}).map(|converted| converted.world)
}

fn place(world: &World, id: &str) -> Vec3 {
    world.actor(ActorId::of(id)).unwrap_or_else(|| panic!("no {id}")).transform.position
}

#[test]
fn transforms_compose_and_every_reference_is_kept() {
    let (input, scratch) = (in_crate("examples/layered"), tempfile::tempdir().unwrap());
    let before = contents(&input);
    let world = converted(&input, scratch.path()).unwrap();
    assert_eq!(contents(&input), before);
    // Two of its own, two fields, four doors with mats, and a script for the top, each farm and each house.
    assert_eq!(world.actor_count(), 2 + 2 + 8 + 7);
    assert_eq!(place(&world, "beacon"), vec3(3.0, 0.0, -6.0));
    assert_eq!(place(&world, "east/cottage/mat"), vec3(124.0, 0.0, -10.0));
    assert_eq!(place(&world, "east/barn/door"), vec3(118.0, 0.0, 10.0));
    assert_eq!(place(&world, "west/barn/mat"), vec3(-170.0, 0.0, 32.0));
    let mat = world.actor(ActorId::of("west/barn/mat")).unwrap();
    assert_eq!((mat.transform.scale, &*mat.references["door"].target), (2.0, "west/barn/door"));
    let ahead = mat.transform.matrix().transform_point3(Vec3::Z);
    assert!((ahead.distance(mat.transform.position) - 2.0).abs() < 1e-3);
    let farm = world.actor(ActorId::of("west/farm-script")).unwrap();
    assert_eq!(farm.bindings.values().collect::<Vec<_>>(), ["west/barn/door", "beacon", "west/field"]);

    let found = problems(&world);
    assert!(found.len() == 1 && found[0].contains("soften the binding `east_cottage_door`"), "{found:?}");
    let written = contents(&scratch.path().join("out"));
    assert!(
        written.iter().any(|(_, text)| text.contains("# Whoever steps here wakes the whole hamlet.\n[actor.bell]"))
    );
    assert!(written.iter().all(|(_, text)| !text.contains("actor(")));
}

#[test]
fn the_converted_scripts_do_what_the_originals_say() {
    let scratch = tempfile::tempdir().unwrap();
    let world = converted(&in_crate("examples/layered"), scratch.path()).unwrap();
    let mut play = Play::new(&world);
    let visit = |play: &mut Play, id: &str, frames| play.stand(place(&world, id).x, place(&world, id).z, frames);
    let open = |play: &Play| {
        let doors = play.runtime.actors().filter(|door| door.kind == "gate" && !door.solid);
        doors.map(|door| door.name.clone()).collect::<Vec<_>>()
    };

    // house.rhai: a mat opens its own door alone, which shuts two seconds after the player leaves.
    for house in ["east/cottage", "east/barn", "west/cottage", "west/barn"] {
        visit(&mut play, &format!("{house}/mat"), 30);
        assert_eq!(open(&play), [format!("{house}/door")]);
        visit(&mut play, &format!("{}/field", &house[..4]), 19);
        assert_eq!(open(&play).len(), 1);
        visit(&mut play, &format!("{}/field", &house[..4]), 3);
        assert_eq!(open(&play), [""; 0]);
    }
    // main.rhai: the bell counts, lights the beacon of a sub-level, and opens one door two instances down.
    visit(&mut play, "bell", 6);
    assert_eq!(play.heard(), ["The bell has rung 1 times"]);
    assert_eq!(
        (open(&play), play.property("beacon", "lit")),
        (vec!["east/cottage/door".into()], Some(Value::Bool(true)))
    );

    // farm.rhai: ten sheaves open that farm's barn. The beacon goes out only if it is loaded.
    for (farm, x, lit) in [("west", -290.0, true), ("east", 60.0, false)] {
        play.stand(x, 0.0, 6);
        for opened in [false, true] {
            let harvest = Event::harvest(7, "food", 5);
            play.runtime.notify_at(place(&world, &format!("{farm}/field")).xz(), &harvest);
            play.stand(x, 0.0, 2);
            assert_eq!(play.actor(&format!("{farm}/barn/door")).solid, !opened);
        }
        play.stand(30.0, 0.0, 6);
        assert_eq!(play.property("beacon", "lit"), Some(Value::Bool(lit)));
    }
    assert_eq!(play.heard(), [""; 0]);
}

#[test]
fn what_cannot_be_converted_is_an_error_at_its_place_and_nothing_is_written() {
    for (old, new, expected) in [
        (
            r#"actor("barn/door")"#,
            r#"actor("barn/" + item)"#,
            "farm.rhai:10: cannot convert a reference that is computed",
        ),
        (r#"actor("barn/door")"#, r#"actor("shed/door")"#, "farm.rhai:10: dangling reference: `shed/door`"),
        (r#"actor("barn/door")"#, r#"actor("../../bell")"#, "farm.rhai:10: dangling reference"),
        ("field.harvested += amount", "feild.harvested += amount", "farm.rhai:8: unbound variable `feild`"),
        (r#""leave", leave"#, r#""exit", leave"#, "house.rhai:3: \"exit\" is no event"),
        (r#"references.door = "door""#, r#"references.door = "dor""#, "house.toml:14: dangling reference"),
        (
            "level = \"house\"\nposition = [10",
            "level = \"main\"\nposition = [10",
            "farm.toml:10: a level contains itself: main > farm > main",
        ),
        ("[sublevel.lighting]", "[sublevel.lights]", "main.toml:12: there is no levels/lights.toml"),
        ("[actor.beacon]", "[actor.bell]", "lighting.toml:3: duplicate id `bell`"),
        ("position = [120, 0, 0]", "position = [99999, 0, 0]", "farm.toml:4: as `east/field`: a position must be"),
    ] {
        let input = copy_of("examples/layered", |text| text.replace('\r', "").replace(old, new));
        let scratch = tempfile::tempdir().unwrap();
        let error = converted(input.path(), scratch.path()).unwrap_err();
        assert!(error.to_string().contains(expected), "{new}: {error}");
        assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
}

#[test]
fn it_writes_neither_into_its_input_nor_over_anything() {
    let (input, scratch) = (copy_of("examples/layered", str::to_owned), tempfile::tempdir().unwrap());
    assert!(
        converted(input.path(), &input.path().join("levels")).unwrap_err().to_string().contains("inside the input")
    );
    std::fs::create_dir(scratch.path().join("out")).unwrap();
    converted(input.path(), scratch.path()).unwrap();
    assert!(converted(input.path(), scratch.path()).unwrap_err().to_string().contains("exists already"));
}
