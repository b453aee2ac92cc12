use glam::vec3;
use hemiola_jobs::Jobs;
use hemiola_world::{ActorId, Change, Files, Value, World};

use crate::{Play, copy_of, in_crate, open, open_folder, try_open};

#[test]
fn format_one_always_opens() {
    let windows =
        copy_of("tests/world/format-1", |text| format!("\u{feff}{}", text.replace('\r', "").replace('\n', "\r\n")));
    for folder in [&in_crate("tests/world/format-1"), windows.path()] {
        let world = open_folder(folder);
        assert_eq!(world.problems(), []);
        assert_eq!((world.actor_count(), &*world.settings().name, world.navigation().width()), (4, "Format one", 480));
        let gate = world.actor(ActorId::of("gate")).unwrap();
        assert_eq!((gate.transform.position, gate.transform.scale), (vec3(4.0, 0.5, -2.0), 2.0));
        assert!(gate.footprint().unwrap().distance(glam::vec2(4.0, 0.9)) < 0.0, "the yaw turns its length along z");
        assert_eq!(gate.properties["label"], Value::Text("Brücke".into()));
        assert!(gate.references["tower"].soft && !gate.references["post"].soft);
        assert_eq!(world.locate(gate.id()), Some(("actors/yard.toml", 4)));
        let mut play = Play::new(&world);
        play.stand(0.0, 0.0, 4);
        assert!(gate.solid && !play.actor("gate").solid && !play.has("tower"));
    }
    assert_eq!(
        format!("{:?}", ActorId::of("a")),
        format!("ActorId({})", 0xaf63_dc4c_8601_ec8c_u64),
        "saves hold these"
    );
}

/// Games keep these in their saves.
#[test]
fn changes_keep_their_serialised_form() {
    let script = r#"fn on_load() { me.x = 2; me.solid = true; me.hidden = true; me.old = ();
        me.a = true; me.b = -2; me.c = 0.5; me.d = "t"; every(2, "f"); } fn f() {}"#;
    let mut play = Play::new(&open("actor.s = { script = \"s\", properties.old = 1 }", &[("s", script)]));
    play.stand(0.0, 0.0, 2);
    let transform = [2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0].map(f32::to_le_bytes).concat();
    let stored: [&[u8]; _] = [
        b"\x09\x00",
        &transform,
        b"\x01\x01\x02\x01\x03\x03old\x00",
        b"\x03\x01a\x01\x00\x01\x03\x01b\x01\x01\x03",
        b"\x03\x01c\x01\x02\0\0\0\0\0\0\xe0\x3f\x03\x01d\x01\x03\x01t",
        b"\x04\x01f\0\0\0\0\0\0\0\x40\x01\0\0\0\0\0\0\0\x40",
    ];
    let changes: Vec<_> = play.runtime.snapshot().map(|(_, change)| change).collect();
    assert_eq!(postcard::from_bytes::<Vec<Change>>(&stored.concat()), Ok(changes));
}

#[test]
fn settings_from_the_program_have_the_ranges_of_the_file() {
    let files = Files::in_memory("w", [("world.toml", "format = 1")]);
    let opened = World::open_with(&files, &Jobs::new(0), |settings| settings.agent_radius = f32::NAN, |_| {});
    assert!(opened.unwrap_err().to_string().ends_with("`agent_radius` must be from 0 to 64, not NaN"));
}

#[test]
fn a_malformed_file_gives_its_line_and_cause() {
    for (actors, line, cause) in [
        ("[actor.a]\nposition = [1, 2]", 3, "list of 3 numbers"),
        ("[actor.a]\n\nposition = [1, nan, 2]", 4, "list of 3 numbers"),
        ("[actor.a]\npostion = [1, 2, 3]", 3, "unknown key `postion`"),
        ("[actor.a]\nsolid = \"yes\"", 3, "true or false"),
        ("[actor.a]\nkind = rock", 3, "kind = rock"),
        ("[actor.a]\n[actor.a]", 3, "duplicate id"),
        ("[actor.a]\n<<<<<<< HEAD\nyaw = 1", 3, "merge conflict"),
        ("[actor.a]\nsize = [900, 1, 1]\nscale = 9", 2, "at most 2000 m"),
        ("[actor.a]\nreferences.b = { weak = \"b\" }", 3, "soft"),
        ("[actor.a]\nproperties.b = [1]", 3, "a number, a text"),
        ("[[actor]]\nid = \"a\"", 2, "must be a table"),
    ] {
        let error = try_open("", actors, &[]).unwrap_err();
        let problem = &error.problems()[0];
        assert!(
            problem.file.ends_with("a.toml") && problem.line == Some(line) && problem.cause.contains(cause),
            "{error}"
        );
    }
    let error = try_open("[streaming]\ncell_size = 4\nloading_range = 900", "", &[]).unwrap_err();
    assert!(error.to_string().contains("world.toml:2: the loading range"), "{error}");
}

#[test]
fn a_newer_format_is_named_before_its_unknown_keys() {
    let files = Files::in_memory("w", [("world.toml", "# new\nweather = 3\nformat = 2")]);
    let error = World::open(&files, &Jobs::new(0)).unwrap_err().to_string();
    assert!(error.contains("world.toml:3: the file has format 2"), "{error}");
}

#[test]
fn no_damage_to_a_world_panics() {
    let files: Vec<_> = crate::contents(&in_crate("tests/world/format-1"));
    let (mut random, mut refused, jobs) = (fastrand::Rng::with_seed(3), 0, Jobs::new(0));
    let scraps =
        ["", "\"", "`${", "{", "}", "[", "é", "-", "9999999999", "/*", "\n", "'", "#\"", ";", "bind ", "fn on_"];
    for _ in 0..300 {
        let mut files = files.clone();
        let text = &mut files[random.usize(..3)].1;
        let start = text.floor_char_boundary(random.usize(..text.len()));
        let end = text.floor_char_boundary(start + random.usize(..6));
        text.replace_range(start..end, scraps[random.usize(..scraps.len())]);
        let files = files.into_iter().map(|(path, text)| (path.to_str().unwrap().replace('\\', "/"), text));
        match World::open(&Files::in_memory("w", files), &jobs) {
            Ok(world) => assert!(world.to_svg().ends_with("</svg>\n")),
            Err(_) => refused += 1,
        }
    }
    assert!((50..290).contains(&refused), "{refused}");
}
