use hemiola_world::{ActorId, Change, Files};

use super::*;
use crate::maps::MapNews;
use crate::{Atlas, Resource};

/// Two maps. On the first, a harvest anywhere pays 30 wood towards a gate. The second's script never stops changing.
fn lab() -> Lab {
    let map = |name, script| {
        let actors = "format = 1\nactor.gate = { size = [1, 1, 1], solid = true }\nactor.start.position = [9, 0, 9]\n\
            actor.zone = { size = [240, 0, 240], script = \"s\", bindings.gate = \"gate\" }";
        Files::in_memory(name, [("world.toml", "format = 1"), ("actors/a.toml", actors), ("scripts/s.rhai", script)])
    };
    let toll =
        r#"bind gate; fn on_harvest(player) { player.take("wood", 30); gate.solid = false; player.say("Paid"); }"#;
    let busy =
        "bind gate; fn on_tick() { me.n = (me.n ?? 0) + 1; for i in 0..200 { gate[`a long name ${i}`] = me.n; } }";
    let mut lab = Lab::calm();
    lab.server.open_atlas(Atlas::of([map("toll", toll), map("busy", busy)]).unwrap());
    lab
}

/// Joins, opens the maps, and waits until the server's loading has had time to finish.
fn visitor(lab: &mut Lab, travel: Option<u8>) -> usize {
    let bot = lab.join();
    lab.run(1);
    lab.session(bot).enter(travel);
    for _ in 0..TICK_RATE {
        lab.tick();
        std::thread::sleep(Duration::from_millis(2));
    }
    bot
}

fn sees_open_gate(lab: &mut Lab, bot: usize) -> bool {
    let is_it =
        |news: &MapNews| matches!(news, MapNews::Changed(0, id, Change::Solid(false)) if *id == ActorId::of("gate"));
    lab.session(bot).map_news.iter().any(is_it)
}

#[test]
fn scripts_run_on_the_server_and_everyone_on_the_map_sees_their_effects() {
    let mut lab = lab();
    let [payer, witness] = [(); 2].map(|()| visitor(&mut lab, None));
    let Event::Harvested { gained, .. } = lab.ask(payer, harvest(0, 50)) else { panic!("no harvest") };
    assert_eq!(lab.session(payer).pack[Resource::Wood], gained[Resource::Wood] - 30);
    let late = visitor(&mut lab, None);
    assert!([payer, witness, late].into_iter().all(|bot| sees_open_gate(&mut lab, bot)));
    let mut words = |bot| lab.session(bot).map_news.iter().filter(|news| matches!(news, MapNews::Said(_))).count();
    assert_eq!((words(payer), words(witness)), (1, 0));

    // A server without the maps keeps their part of the save as it is.
    let (mut mapless, mut next) = (Lab::calm(), self::lab());
    mapless.server.restore(&lab.server.save()).unwrap();
    next.server.restore(&mapless.server.save()).unwrap();
    let back = visitor(&mut next, None);
    assert!(sees_open_gate(&mut next, back));
}

#[test]
fn a_timer_that_is_running_at_a_restart_still_fires() {
    let lab = || {
        let actors = "format = 1\nactor.gate = { size = [240, 0, 240], solid = true, script = \"s\" }";
        let script = r#"fn on_harvest() { after(3, "open"); } fn open() { me.solid = false; }"#;
        let files = [("world.toml", "format = 1"), ("actors/a.toml", actors), ("scripts/s.rhai", script)];
        let mut lab = Lab::calm();
        lab.server.open_atlas(Atlas::of([Files::in_memory("slow", files)]).unwrap());
        lab
    };
    let (mut first, mut next) = (lab(), lab());
    let bot = visitor(&mut first, None);
    first.ask(bot, harvest(0, 50));
    first.tick();
    assert!(!sees_open_gate(&mut first, bot));
    next.server.restore(&first.server.save()).unwrap();
    let back = visitor(&mut next, None);
    next.run(4);
    assert!(sees_open_gate(&mut next, back));
}

/// A player paid the toll.
#[test]
fn a_save_in_the_second_format_still_opens() {
    let mut lab = lab();
    lab.server.restore(&std::fs::read("tests/fixtures/format-2.save").unwrap()).unwrap();
    let back = visitor(&mut lab, None);
    assert!(sees_open_gate(&mut lab, back));
}

#[test]
fn players_on_other_maps_are_apart_and_a_busy_script_overflows_nobody() {
    let mut lab = lab();
    lab.air.borrow_mut().weather = Weather { loss: 0.1, duplicates: 0.0, delay: 0.03 };
    let (home, away) = (visitor(&mut lab, None), visitor(&mut lab, Some(1)));
    lab.run(6);
    assert_eq!((lab.error(away), lab.session(home).map_news.len()), ("none".into(), 0));
    assert!(lab.session(away).map_news.len() > 1000);
    // It saw the traveller before the journey, and forgets those of whom it has heard nothing lately.
    let local = lab.local(home);
    let now = lab.session(home).time(local).unwrap();
    lab.session(home).place_others(&[], now, Duration::ZERO);
    assert_eq!(lab.session(home).others().count(), 0);
    lab.session(away).enter(Some(2));
    lab.run(2);
    assert!(lab.error(away).contains("a map that is not there"), "{}", lab.error(away));
}
