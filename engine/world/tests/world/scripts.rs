use std::fmt::Write;
use std::time::Duration;

use glam::{Vec3, vec2};
use hemiola_tick::{Budgets, FrameBudget};
use hemiola_world::{ActorId, Effect, Event, Jobs, Runtime, RuntimeSettings, Source, Value};

use crate::{Play, open, problems};

fn play(actors: &str, scripts: &[(&str, &str)]) -> Play {
    let world = open(actors, scripts);
    assert_eq!(problems(&world), [""; 0]);
    Play::new(&world)
}

#[test]
fn each_copy_of_a_script_has_its_own_bindings_and_state() {
    let actors = r#"
        actor.box1 = { position = [0, 0, 0], size = [2, 1, 2] }
        actor.box2 = { position = [20, 0, 0], size = [2, 1, 2] }
        actor.gate1 = { position = [0, 0, 9], size = [4, 3, 1], solid = true }
        actor.gate2 = { position = [20, 0, 9], size = [4, 3, 1], solid = true }
        actor.toll1 = { script = "toll", properties.owed = 10, bindings = { box = "box1", gate = "gate1" } }
        actor.toll2 = { script = "toll", properties.owed = 3, bindings = { box = "box2", gate = "gate2" } }"#;
    let toll = r#"
        bind box; bind gate;
        const ITEM = "wood";
        fn on_box_overlap(player) {
            me.owed -= player.take(ITEM, me.owed);
            if me.owed == 0 { open() } else { player.say(`${gate} wants ${me.owed} more ${ITEM}`) }
        }
        fn open() { for step in 0..2 { let rise = 1.5; gate.y += rise; } gate.solid = false; }"#;
    let mut play = play(actors, &[("toll", toll)]);
    play.wood = 7;
    play.stand(0.0, 0.0, 9);
    assert_eq!((play.heard(), play.wood, play.actor("gate1").solid), (vec!["gate1 wants 3 more wood".into()], 0, true));
    play.stand(900.0, 0.0, 5);
    assert!(!play.has("toll1"));
    play.wood = 5;
    play.stand(0.0, 0.0, 5);
    assert_eq!((play.wood, play.actor("gate1").solid, play.actor("gate2").solid), (2, false, true));
    assert_eq!(play.actor("gate1").transform.position.y, 3.0);
}

#[test]
fn every_event_arrives_once_and_a_soft_binding_is_nothing_while_away() {
    let actors = r#"
        actor.plot = { size = [10, 0, 10], references.sign = "sign" }
        actor.sign = { position = [1, 0, 1] }
        actor.tower = { position = [230, 0, 0] }
        actor.s = { script = "s", bindings = { plot = "plot", tower = "tower" } }"#;
    let script = r#"
        bind plot; bind soft tower;
        fn on_load() { say(`start ${tower == ()}`); plot.sign.words = "hello"; }
        fn on_unload() { say(`end ${plot.sign.words.len()}`) }
        fn on_plot_load() { say("plot load") }
        fn on_plot_unload() { say("plot unload") }
        fn on_plot_overlap(player) { say(`in ${player.id}`) }
        fn on_plot_leave() { say("out") }
        fn on_plot_harvest(player, item, amount) { say(`${amount} ${item}`); player.send("score", amount * 2) }
        fn on_plot_structure_placed(player, kind) { say(kind) }
        fn on_tower_load() { say(`see ${tower.id}`) }
        fn on_tower_unload() { say(`lose ${tower?.id ?? "it"}`) }"#;
    let mut play = play(actors, &[("s", script)]);
    play.stand(0.0, 0.0, 5);
    assert_eq!(play.heard(), ["start true", "plot load", "in 7"]);
    play.runtime.notify_at(vec2(4.0, 4.0), &Event::harvest(7, "wood", 3));
    play.runtime.notify_at(vec2(6.0, 4.0), &Event::structure_placed(7, "tower"));
    play.runtime.notify(ActorId::of("plot"), &Event::structure_placed(7, "hut"));
    play.stand(100.0, 0.0, 5);
    assert!(play.effects.iter().any(|effect| {
        matches!(effect, Effect::Signal { player: Some(7), name, value: Value::Integer(6), .. } if name == "score")
    }));
    assert_eq!(play.heard(), ["3 wood", "hut", "out", "see tower"]);
    play.stand(20.0, 0.0, 5);
    assert_eq!(play.heard(), ["lose it"]);
    play.stand(-900.0, 0.0, 5);
    assert_eq!(play.heard(), ["plot unload", "end 5"]);
}

#[test]
fn timers_keep_time_and_stand_still_while_unloaded() {
    let script = r#"
        fn on_load() { if me.beats == () { me.beats = 0; every(0.5, "beat"); after(3, "late"); after(1, "never"); cancel("never"); } }
        fn beat() { me.beats += 1; }
        fn late() { say(`late at ${me.beats}`); cancel("beat"); }
        fn never() { say("never") }"#;
    let mut play = play("actor.s.script = \"s\"", &[("s", script)]);
    play.stand(0.0, 0.0, 24);
    assert_eq!(play.property("s", "beats"), Some(Value::Integer(4)));
    play.stand(900.0, 0.0, 100);
    assert!(play.heard().is_empty());
    play.stand(0.0, 0.0, 40);
    assert_eq!(play.heard(), ["late at 6"]);
    assert_eq!(play.runtime.stats().scripts.asleep, 1);
}

#[test]
fn a_timer_fires_once_for_each_period_however_long_the_ticks_are() {
    // The last is shorter than a millisecond, and so fires in each of the 80 ticks.
    for (period, scripts_a_frame, beats) in [(0.1, 1, 200), (0.001, 100, 20_000), (0.0, 100, 80)] {
        let script = format!(
            r#"fn on_load() {{ every({period:?}, "beat"); }} fn beat() {{ me.beats += 1; }}
               fn on_tick() {{ me.ticks += 1; }}"#
        );
        let world = open("actor.s = { script = \"s\", properties = { beats = 0, ticks = 0 } }", &[("s", &script)]);
        let (mut play, player) = (Play::with_budgets(&world, 1000, scripts_a_frame), [Source::new(1, Vec3::ZERO)]);
        play.runtime.settle(&player);
        play.runtime
            .apply(ActorId::of("s"), hemiola_world::Change::Property("ticks".into(), Some(Value::Integer(0))))
            .unwrap();
        for _ in 0..80 {
            play.runtime.update(&player, Duration::from_millis(250));
        }
        let counts = ["beats", "ticks"].map(|key| play.property("s", key));
        assert_eq!(counts, [beats, 80].map(|count| Some(Value::Integer(count))), "every({period})");
    }
}

#[test]
fn scripts_that_draw_on_a_frame_budget_tick_as_far_as_it_allows() {
    let mut actors = String::new();
    (0..200).for_each(|index| writeln!(actors, "actor.s{index}.script = \"s\"").unwrap());
    let (world, jobs) = (open(&actors, &[("s", "fn on_tick() {}")]), Jobs::new(0));
    let ticked = [Duration::ZERO, Duration::from_secs(60)].map(|time| {
        let mut budgets = Budgets::new(jobs.clone());
        budgets.set_frame_budget(FrameBudget::Time(time)).unwrap();
        let mut runtime = Runtime::new(&world, &jobs, &RuntimeSettings::default());
        runtime.draw_on(budgets.add_user("streaming", 1.0).unwrap(), budgets.add_user("scripts", 1.0).unwrap());
        let player = [Source::new(1, Vec3::ZERO)];
        runtime.settle(&player);
        budgets.begin_frame();
        budgets.rank([]);
        runtime.update(&player, Duration::from_millis(16));
        assert!(budgets.uses().all(|user| !user.spent.is_zero()));
        runtime.stats().scripts.ticked
    });
    assert!((1..=4).contains(&ticked[0]) && ticked[1] == 200, "{ticked:?}");
}

#[test]
fn timers_go_on_from_a_snapshot_whether_their_script_is_loaded_or_not() {
    let script = r#"
        fn on_overlap() { every(0.4, "beat"); after(2, "late"); }
        fn beat() { me.beats += 1; }
        fn late() { say(`late at ${me.beats}`); cancel("beat"); }"#;
    let actors = "actor.s = { script = \"s\", size = [2, 0, 2], properties.beats = 0 }";
    let [mut first, unloaded, mut asleep] = [(); 3].map(|()| play(actors, &[("s", script)]));
    first.stand(0.0, 0.0, 12);
    asleep.stand(9.0, 0.0, 5);
    for mut next in [unloaded, asleep] {
        first.runtime.snapshot().for_each(|(actor, change)| next.runtime.apply(actor, change).unwrap());
        next.stand(9.0, 0.0, 8);
        assert_eq!(next.heard(), [""; 0]);
        next.stand(9.0, 0.0, 5);
        assert_eq!(next.heard(), ["late at 5"]);
    }
    let (_, timer) = first.runtime.snapshot().last().unwrap();
    assert!(first.runtime.apply(ActorId::of("nobody"), timer).is_err());
}

#[test]
fn scripts_share_a_budget_and_each_gets_all_its_time() {
    let mut actors = String::new();
    (0..20).for_each(|index| writeln!(actors, "actor.s{index} = {{ script = \"s\", properties.age = 0.0 }}").unwrap());
    let mut play = Play::with_budgets(&open(&actors, &[("s", "fn on_tick(seconds) { me.age += seconds; }")]), 1000, 4);
    play.stand(0.0, 0.0, 51);
    assert_eq!((play.runtime.stats().scripts.ticked, play.runtime.stats().scripts.objects), (4, 20));
    let ages: Vec<_> = play.runtime.actors().map(|actor| actor.properties["age"].as_number().unwrap()).collect();
    assert!(ages.iter().all(|age| (4.45..5.05).contains(age)), "{ages:?}");
}

#[test]
fn a_script_that_fails_or_runs_away_is_stopped_with_its_line_and_the_rest_go_on() {
    for (body, cause) in [
        ("loop {}", "ran away"),
        ("loop { try { loop {} } catch {} }", "ran away"),
        ("on_tick()", "ran away"),
        ("loop { say(\"a\") }", "ran away"),
        ("let s = \"ab\"; loop { s += s; }", "too large"),
        ("let a = [1]; loop { a += a; }", "too large"),
        ("let a = []; a.pad(999999999999, 1);", "too large"),
        ("let n = 0; 1 / n", "Division by zero"),
        ("sleep(100)", "cannot sleep"),
        ("throw \"no\"", "stopped: no"),
        ("me.x = 1e30", "a position must be"),
        ("me.id = \"other\"", "cannot change `id`"),
        ("me.list = [1]", "only a number"),
        ("me.missing += 1", "missing property"),
        ("for n in 0..999 { me[`key${n}`] = 1; }", "at most 256"),
    ] {
        let bad = format!("// line 1\nfn on_tick() {{ inner() }} fn unused() {{}}\nfn inner() {{ {body} }}");
        let scripts = [("bad", &*bad), ("good", "fn on_tick() { me.ticks += 1; }")];
        let mut play =
            play("actor.b.script = \"bad\"\nactor.g = { script = \"good\", properties.ticks = 0 }", &scripts);
        play.stand(0.0, 0.0, 10);
        let heard: Vec<_> = play.heard().into_iter().filter(|line| line != "a").collect();
        // Passing one of Rhai's own limits is reported at the handler.
        let at_handler = ["ran away", "too large"].contains(&cause) && !body.contains("say");
        let line = format!("{}: the script of `b` was stopped", if at_handler { 2 } else { 3 });
        assert!(heard.len() == 1 && heard[0].starts_with(&format!("w/scripts/bad.rhai:{line}")), "{body}: {heard:?}");
        assert!(heard[0].contains(cause), "{body}: {heard:?}");
        assert_eq!(play.property("g", "ticks"), Some(Value::Integer(9)));
    }
}

#[test]
fn reloading_keeps_state_restarts_a_failed_script_and_repeats_no_overlap() {
    let actors = "actor.s = { script = \"s\", size = [4, 0, 4], properties.steps = 0 }";
    let mut play = play(actors, &[("s", "fn on_overlap() { me.steps += 1; } fn on_leave() { throw 1 }")]);
    [0.0, 9.0, 0.0].into_iter().for_each(|x| play.stand(x, 0.0, 4));
    assert_eq!((play.heard().len(), play.property("s", "steps")), (1, Some(Value::Integer(1))));
    let mended = open(actors, &[("s", "fn on_overlap() { me.steps += 10; }")]);
    for _ in 0..2 {
        play.runtime.reload(&mended);
        play.stand(0.0, 0.0, 4);
        assert_eq!(play.property("s", "steps"), Some(Value::Integer(11)));
    }
}
