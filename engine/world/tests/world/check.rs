use std::fmt::Write;

use hemiola_jobs::Jobs;
use hemiola_world::{Files, Severity, World};

use crate::{open, problems, try_open};

const TWO: (&str, &str) = ("two", "bind near;\nbind far;");

#[test]
fn an_oversized_cluster_names_its_chain_and_the_binding_to_remove() {
    let actors = r#"
actor.west = { position = [-20, 0, 0], references.next = "hut" }
actor.hut = { position = [0, 0, 0] }
actor.aside = { position = [5, 0, 9], references.home = "hut" }
actor.keeper = { position = [10, 0, 0], script = "two", bindings = { near = "hut", far = "tower" } }
actor.tower = { position = [600, 0, 0], references.next = "east" }
actor.east = { position = [610, 0, 0] }
actor.loose = { position = [5000, 0, 0], references.home = { soft = "hut" } }"#;
    let world = open(actors, &[TWO]);
    let [cluster] = world.clusters() else { panic!("{:?}", world.clusters()) };
    assert_eq!((cluster.actor_count, cluster.bounds.span(), cluster.severity), (6, 630.0, Some(Severity::Warning)));
    assert_eq!(cluster.chain.iter().map(|link| &*link.to).collect::<Vec<_>>(), ["hut", "hut", "tower", "east"]);
    assert!(world.passes() && cluster.best_reference.is_none());
    let advice =
        "to shrink it to 30 m, remove or soften the binding `far` from `keeper` to `tower` (w/actors/a.toml:6)";
    assert!(problems(&world)[0].ends_with(advice), "{:?}", problems(&world));

    assert!(!try_open("check.fail_size = 600", actors, &[TWO]).unwrap().passes());
    assert_eq!(open(actors, &[("two", "bind near;\nbind soft far;")]).problems(), []);
}

/// Against removing each binding in turn and opening the world again.
#[test]
fn the_best_binding_is_the_best_of_all() {
    let mut random = fastrand::Rng::with_seed(9);
    let mut found = [0; 2];
    for _ in 0..40 {
        let places: Vec<_> = (0..8).map(|_| (random.i32(-400..400), random.i32(-400..400))).collect();
        let mut links: Vec<_> = (1..8).map(|from| (from, random.usize(..from))).collect();
        links.extend((0..random.usize(..7)).map(|_| (random.usize(..8), random.usize(..8))));
        let without = |skipped: usize| {
            let mut text = String::new();
            for (index, (x, z)) in places.iter().enumerate() {
                writeln!(text, "[actor.a{index}]\nposition = [{x}, 0, {z}]").unwrap();
                let held = links.iter().enumerate().filter(|(link, (from, _))| *from == index && *link != skipped);
                held.for_each(|(link, (_, to))| writeln!(text, "references.r{link} = \"a{to}\"").unwrap());
            }
            try_open("check.warn_size = 0", &text, &[]).unwrap().clusters()[0].clone()
        };
        let whole = without(usize::MAX);
        let least = (0..links.len()).map(|link| without(link).bounds.span()).fold(f32::MAX, f32::min);
        assert_eq!(
            whole.best_reference.as_ref().map(|best| best.remaining_span),
            (least < whole.bounds.span()).then_some(least)
        );
        found[usize::from(whole.best_reference.is_some())] += 1;
    }
    assert!(found[0] > 2 && found[1] > 2, "{found:?}");
}

#[test]
fn a_chain_of_twenty_thousand_links_is_checked_and_cut_in_the_middle() {
    let mut text = String::from("actor.a0 = {}\n");
    for index in 1..=20_001 {
        writeln!(
            text,
            "actor.a{index} = {{ position = [{}, 0, 0], references.r = \"a{}\" }}",
            index as f32 / 2.0,
            index - 1
        )
        .unwrap();
    }
    let world = open(&text, &[]);
    assert_eq!(world.clusters()[0].best_reference.as_ref().unwrap().link.to, "a10000");
    assert!(problems(&world)[0].lines().count() < 20);
}

#[test]
fn dangling_references_duplicates_and_unbound_variables_are_all_found() {
    let first = "format = 1\n[actor.a]\nreferences.r = \"nobody\"\n[actor.s]\nscript = \"two\"\nbindings.near = \"ghost\"\n\
        bindings.extra = \"a\"\n[actor.t]\nscript = \"lost\"";
    let files = [
        ("world.toml", "format = 1"),
        ("actors/1.toml", first),
        ("actors/2.toml", "format = 1\n\n[actor.a]"),
        ("scripts/two.rhai", TWO.1),
    ];
    let world = World::open(&Files::in_memory("w", files), &Jobs::new(2)).unwrap();
    let expected = [
        "w/actors/1.toml:3: dangling reference: `r` of `a` names `nobody`, which is no actor",
        "w/actors/1.toml:4: unbound variable: `s` gives no actor for `far`, declared at scripts/two.rhai:2",
        "w/actors/1.toml:6: dangling binding: `near` of `s` names `ghost`, which is no actor",
        "w/actors/1.toml:7: scripts/two.rhai has no `bind extra;`",
        "w/actors/1.toml:8: `t` has the script `lost`, but there is no scripts/lost.rhai",
        "w/actors/2.toml:3: duplicate id `a`: it is also at w/actors/1.toml:2",
    ];
    assert_eq!(problems(&world), expected);
    assert_eq!(world.actor_count(), 3);
}

#[test]
fn script_errors_are_found_without_running_them() {
    for (script, expected) in [
        ("bind gate;\nfn f() {\n gaet.solid = false;\n}", "3: unbound variable `gaet`"),
        ("fn f() {\n let = 3;\n}", "2: Expecting name"),
        ("\nfn on_gate_overlap() {}", "2: unbound variable: `on_gate_overlap` needs `bind gate;`"),
        ("bind gate;\nfn on_gate_overlpa() {}", "2: `on_gate_overlpa` ends in no event"),
        ("fn on_load(a) {}", "1: too many parameters"),
        ("fn f() {\n\n opne(1);\n}", "3: there is no function `opne`"),
        ("fn f(p) {\n p.tkae(1);\n}", "2: there is no function `tkae`"),
        ("fn f() { after(1, \"g\"); }", "1: the timer needs a function `g`"),
        ("// state\nlet count = 0;", "2: only `bind`, `const` and `fn`"),
        ("bind me;", "1: the name `me` is taken"),
        ("bind if;", "1: the name `if` is taken"),
        ("bind a\nbind b;", "1: expected `bind NAME;`"),
        ("\nconst A = me.x;", "2: a constant cannot depend on the world"),
        ("fn f() {\n import \"secret\" as s;\n}", "2: "),
        ("fn f() {\n eval(\"1\");\n}", "2: "),
    ] {
        let found = problems(&open("", &[("s", script)]));
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("w/scripts/s.rhai:{expected}")),
            "{script}: {found:?}"
        );
    }
    let tricky = "/* bind x; /* } */ */ const A = `{ ${ #{a: '}'}.a } ;`;\nbind y; // bind z;\nfn f() { print(\"bind w; {\\\"\"); }";
    let world = open("", &[("s", tricky)]);
    assert_eq!(world.problems(), []);
    assert_eq!(world.script("s").unwrap().bindings().len(), 1);
}

#[test]
fn names_stay_text_in_the_map() {
    let actors = r#"actor."<script>&" = { references."]]></title>" = "b" }
        actor.b = { position = [900, 0, 0] }"#;
    let svg = try_open(r#"name = "</title><a href='x'>""#, actors, &[]).unwrap().to_svg();
    assert!(svg.contains("&lt;script&gt;&amp;: 2 actors") && svg.contains(r#"class="cut""#));
    assert!(!svg.contains("<script") && !svg.contains("<a ") && !svg.contains("]]>"));
    assert_eq!(svg.matches("<title>").count(), svg.matches("</title>").count());
}
