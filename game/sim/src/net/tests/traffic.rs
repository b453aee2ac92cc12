use super::*;
use crate::Scene;

/// The foliage bytes that reach a bot while `act` runs.
fn foliage_bytes(lab: &mut Lab, bot: usize, act: impl FnOnce(&mut Lab)) -> u64 {
    let before = lab.session(bot).stats().foliage_bytes;
    act(lab);
    lab.session(bot).stats().foliage_bytes - before
}

#[test]
fn joining_the_herd_and_watching_it_grow_cost_almost_nothing() {
    let mut server = Server::new(&Config { scene: Scene::Herd, ..Config::default() }, None, None).unwrap();
    for (garden, kind) in (0..250).flat_map(|garden| [(garden, 0), (garden, 1), (garden, 2)]) {
        let (share, then) = (hemiola_foliage::Share::Percent(90), hemiola_foliage::Time(59_000));
        server.gardens[garden].harvest(KindId(kind), share, then, &mut Vec::new()).unwrap();
    }
    let mut lab = Lab::around(server);
    let bot = lab.join();
    let joining = foliage_bytes(&mut lab, bot, |lab| lab.run(1));
    let growing = foliage_bytes(&mut lab, bot, |lab| lab.run(10));
    lab.assert_in_step(bot);
    println!("joining: {joining} bytes for 250 creatures; growth: {growing} bytes in 10 s");
    assert!((250..=250 * 64).contains(&joining) && (10..=160).contains(&growing));
}

#[test]
fn a_harvest_costs_a_client_the_same_few_bytes_for_10_plants_or_100_000() {
    for plants in [10, 100_000] {
        let (config, preset) = (Config { scale: 0.01, ..Config::default() }, Some(reeds(plants)));
        let mut lab = Lab::around(Server::new(&config, preset.clone(), None).unwrap());
        lab.crowd = Crowd::empty(Join { preset, ..Join::default() });
        lab.crowd.busy = false;
        let (harvester, watcher) = (lab.join(), lab.join());
        // Into the quiet between two checksums.
        (0..TICK_RATE + 5).for_each(|_| lab.tick());
        lab.session(harvester).request(harvest(0, 100));
        let bytes = foliage_bytes(&mut lab, watcher, |lab| (0..10).for_each(|_| lab.tick()));
        println!("{plants} plants: {bytes} bytes");
        assert_eq!(lab.session(harvester).pack[crate::Resource::Wood], plants);
        assert!((1..=16).contains(&bytes));
    }
}

#[test]
fn a_full_server_shows_everyone_to_everyone_for_under_8_kb_a_second_and_turns_the_next_away() {
    let mut lab = Lab::calm();
    lab.crowd.busy = true;
    (0..MAX_PLAYERS).for_each(|_| _ = lab.join());
    lab.run(2);
    let (before, extra) = (lab.crowd.stats().collect::<Vec<_>>(), lab.join());
    lab.run(3);
    assert!(matches!(lab.errors[extra], Some(NetError::Full)));
    assert!(lab.server.players() == MAX_PLAYERS && lab.server.changes() > 30);
    for (bot, (before, after)) in before.iter().zip(lab.crowd.stats()).enumerate() {
        lab.assert_in_step(bot);
        assert_eq!(lab.crowd.bots[bot].session.others().count(), MAX_PLAYERS - 1);
        let headers = 28 * (after.datagrams_received - before.datagrams_received);
        let rate = (after.bytes_received - before.bytes_received + headers) / 3;
        assert!(rate <= 8_000, "{rate} bytes a second");
    }
}
