//! A few lines cannot ask for much work, and a large file costs what many small ones do.

use hemiola_jobs::Jobs;
use hemiola_trace::AllocationMeter;
use hemiola_world::{ActorId, Files, World, convert};

use crate::{Play, open, problems, try_open};

/// What a script says and how it fails, on a stack as small as that of a main thread on Windows.
fn heard(actor: &str, script: &str) -> Vec<String> {
    let play = || {
        let mut play = Play::new(&open(&format!("[actor.s]\nscript = \"s\"\n{actor}"), &[("s", script)]));
        play.stand(0.0, 0.0, 4);
        play.heard()
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(1 << 20).spawn_scoped(scope, play).unwrap().join().unwrap()
    })
}

#[test]
fn built_in_functions_and_nested_data_cannot_hang_or_crash_the_game() {
    let others = "fn spin(x) { let a = []; a.pad(1000, 0); a.map(Fn(\"inner\")); 0 }
        fn inner(x) { for i in 0..1000 {} 0 }
        fn order(x, y) { spin(x) }
        fn wrap() { for i in 0..900 { this = [this]; } `${this}` }";
    for (body, cause) in [
        ("let s = \"x\"; s.pad(10, \"\");", "with an empty one"),
        ("let s = \"x\"; s.pad(999999999999, \"ab\");", "too large"),
        ("let a = []; for i in 0..600 { a = [a]; } print(`${a}`.len());", "nest too deeply"),
        ("let m = #{}; for i in 0..600 { try { m = #{ inner: m }; } catch {} } m == m;", "nest too deeply"),
        ("let a = []; a.wrap();", "nest too deeply"),
        ("let a = []; a.pad(1000, 0); a.map(Fn(\"spin\"));", "too many steps"),
        ("let a = []; a.pad(1000, 0); a.sort(Fn(\"order\"));", "too many steps"),
        ("let a = []; a.pad(1000, 0); loop { a.contains(1); }", "too many steps"),
        ("let k = \"\"; k.pad(4000, 'k'); let m = #{}; for i in 0..999 { m[k + i] = 0; }", "too many items"),
    ] {
        let heard = heard("", &format!("fn on_load() {{ {body} }}\n{others}"));
        assert!(heard.len() == 1 && heard[0].contains("was stopped") && heard[0].contains(cause), "{body}: {heard:?}");
    }
}

#[test]
fn ordinary_work_stays_within_the_limits() {
    let script = "fn depth(n) { if n == 0 { 0 } else { let sum = 0; for i in 0..1 { sum += 1 + depth(n - 1); } sum } }
        fn falling(a, b) { b - a }
        fn on_load() {
            let a = []; for i in 0..1000 { a.push(i); }
            a.sort(Fn(\"falling\"));
            let sum = 0; for i in 0..1000 { sum += a[i]; }
            let s = \"x\"; s.pad(4, \"ab\");
            for i in 0..100 { me.x += 2.5; }
            say(`${a[0]} ${sum} ${s} ${depth(14)} ${[[[1]]]} ${me.x}`);
        }";
    assert_eq!(heard("size = [8, 1, 8]\nsolid = true", script), ["999 499500 xaba 14 [[[1]]] 250.0"]);
}

#[test]
fn the_ground_that_a_call_or_a_world_covers_is_limited() {
    let script = "fn on_load() { me.yaw += 1.0; say(\"once\"); for i in 0..1000 { me.yaw += 1.0; } }";
    for solid in [true, false] {
        let heard = heard(&format!("size = [2000, 1, 2000]\nsolid = {solid}"), script);
        assert!(heard.len() == 2 && heard[1].contains("at most 16777216 cells of ground"), "{heard:?}");
    }
    let slabs: String =
        (0..1000).map(|n| format!("actor.a{n} = {{ size = [2000, 1, 2000], solid = true }}\n")).collect();
    assert!(
        try_open("", &slabs, &[]).unwrap_err().to_string().contains("cells of ground, and the limit is 4294967296")
    );
}

#[test]
fn a_conversion_is_refused_before_its_ids_or_its_text_grow_too_long() {
    let long_property = format!("properties.text = \"{}\"", "p".repeat(400));
    for (name, actor, cause) in
        [(&*"n".repeat(300), "", "has an id of 605 bytes"), (&*"n".repeat(16), &*long_property, "2 GiB")]
    {
        let level = |n: usize| {
            let copies = [0, 1].map(|copy| format!("instance.{name}{copy}.level = \"l{}\"\n", n + 1)).concat();
            let leaf = format!("[actor.a]\n{actor}\n[actor.b]\n{actor}");
            (format!("levels/l{n}.toml"), format!("format = 1\n{}", if n < 21 { copies } else { leaf }))
        };
        let files = (0..22).map(level).chain([("layered.toml".into(), "format = 1\nroot = \"l0\"".into())]);
        let scratch = tempfile::tempdir().unwrap();
        let error = convert(&Files::in_memory("w", files), &scratch.path().join("out"), &Jobs::new(0), |_| {});
        assert!(error.as_ref().unwrap_err().to_string().contains(cause), "{error:?}");
    }
}

/// Ten thousand actors, each with a text that looks like a header, in one of the three ways that TOML has.
fn large_file(form: usize) -> String {
    let (text, start) = ("'''\n[actor.x]'''", ["", "", "[actor]\n"][form]);
    let actor = |n| match form {
        0 => format!("# {n}\n[actor.a{n}]\nposition = [\n{n}, 0, 0]\nproperties.t = {text}\n"),
        1 => format!("# {n}\n\nactor.a{n}.position = [{n}, 0, 0]\nactor.'a{n}'.properties.t = {text}\n"),
        _ => format!("# {n}\n\na{n} = {{ position = [\n{n}, 0, 0], properties.t = {text} }}\n"),
    };
    format!("{start}{}", (0..10_000).map(actor).collect::<String>())
}

#[test]
fn a_large_file_reads_as_a_small_one_does() {
    for (form, line) in [(0, 3 + 6 * 9999), (1, 4 + 5 * 9999), (2, 5 + 5 * 9999)] {
        let late = ["[actor.\"a0\".references]\nr", "actor.a0.references.r", "[actor.b.references]\nr"][form];
        let text = format!("{}{late} = \"lost\"", large_file(form));
        let world = open(&text, &[]);
        assert_eq!(world.actor_count(), 10_000 + form / 2);
        assert_eq!(world.locate(ActorId::of("a9999")), Some(("actors/a.toml", line)));
        let dangling = format!("w/actors/a.toml:{}: dangling reference", text.lines().count() + 1);
        assert!(matches!(&problems(&world)[..], [only] if only.starts_with(&dangling)), "{:?}", problems(&world));

        let twice = format!("{}[actor.a7]", large_file(form));
        let error = try_open("", &twice, &[]).unwrap_err().to_string();
        assert!(error.contains(&format!("a.toml:{}: duplicate id", twice.lines().count() + 1)), "{error}");
    }
}

#[test]
fn a_large_file_shows_progress_and_is_never_parsed_whole() {
    let actors = (0..40_000)
        .map(|n| format!("[actor.a{n}]\nkind = \"tree\"\nposition = [{}, 0, 0]\nsize = [1, 5, 1]\n", n % 999));
    let text = actors.fold("format = 1\n".to_owned(), |text, actor| text + actor.as_str());
    let (bytes, files) =
        (text.len(), Files::in_memory("w", [("world.toml", "format = 1".into()), ("actors/a.toml", text)]));
    let mut parts = Vec::new();
    let world =
        World::open_with(&files, &Jobs::new(0), |_| {}, |at| parts.extend(at.stage.contains("parts").then_some(at)));
    assert_eq!(world.unwrap().actor_count(), 40_000);
    assert!(parts.len() > 1 && parts.iter().all(|at| bytes / at.total < 140_000), "{parts:?}");
}

#[test]
fn dangling_references_cost_in_proportion() {
    let allocations = |count: usize| {
        let links: String = (0..count).map(|n| format!("references.r{n} = \"lost\"\n")).collect();
        let (text, index) = (format!("[actor.hub]\n{links}"), AllocationMeter::new());
        let _scope = index.enter();
        assert_eq!(open(&text, &[]).problems().len(), count);
        index.allocations()
    };
    assert!((allocations(450) * 5..allocations(450) * 12).contains(&allocations(4500)));
}
