use glam::Vec3;
use hemiola_foliage::{DebrisQueue, Share};

use super::super::protocol::{POSES, Pose, encode};
use super::*;
use crate::creature::Valley;
use crate::{Player, Refusal, Resource};

const BAD_WEATHER: Weather = Weather { loss: 0.2, duplicates: 0.1, delay: 0.2 };

#[test]
fn on_a_bad_network_every_client_ends_with_the_servers_hash() {
    let runs = std::env::var("HEMIOLA_NETWORK_RUNS").map_or(5, |runs| runs.parse().expect("a number of runs"));
    let mut changes = 0;
    for seed in 0..runs {
        let mut lab = Lab::around(Server::new(&Config { seed, ..Config::default() }, None, None).unwrap());
        (lab.air.borrow_mut().random, lab.crowd.busy) = (Random::new(seed, 0), true);
        lab.air.borrow_mut().weather = BAD_WEATHER;
        let early = [lab.join(), lab.join()];
        lab.run(10);
        let late = lab.join();
        lab.run(10);
        lab.crowd.busy = false;
        lab.run(5);
        for bot in early.into_iter().chain([late]) {
            lab.assert_in_step(bot);
            assert_eq!(lab.session(bot).stats().resyncs, 0, "seed {seed}");
        }
        assert!(lab.server.changes() > 0, "seed {seed}");
        changes += lab.server.changes();
    }
    println!("{runs} runs, {changes} changes");
}

#[test]
fn two_players_who_take_the_same_wood_get_no_more_than_there_was() {
    let mut lab = Lab::calm();
    let bots = [lab.join(), lab.join()];
    lab.run(1);
    bots.iter().for_each(|&bot| lab.session(bot).request(harvest(0, 75)));
    lab.run(1);
    let mut wood = bots.map(|bot| lab.session(bot).pack[Resource::Wood]);
    wood.sort_unstable();
    assert_eq!(wood, [15, 60]);
    bots.iter().for_each(|&bot| lab.assert_in_step(bot));
}

#[test]
fn a_corrupted_client_is_repaired() {
    let mut lab = Lab::calm();
    let bot = lab.join();
    lab.run(2);
    let now = lab.crowd.bots[bot].session.time(lab.local(bot)).unwrap();
    lab.crowd.bots[bot].gardens[0].harvest(KindId(0), Share::ALL, now, &mut Vec::new()).unwrap();
    lab.run(3);
    lab.assert_in_step(bot);
    assert_eq!((lab.session(bot).stats().resyncs, lab.crowd.bots[bot].gardens[0].stock(KindId(0), now)), (1, 80));
}

#[test]
fn a_late_joiner_gets_the_present_with_no_debris_and_sees_later_harvests_fall() {
    let mut lab = Lab::calm();
    let early = lab.join();
    lab.run(1);
    lab.ask(early, harvest(0, 50));

    let mut late = Session::over(Box::new(End(lab.air.clone(), 999)), &Join::default(), VERSION).unwrap();
    let (mut gardens, mut debris) = (Valley::new(&Config::default()).unwrap().full_gardens(), DebrisQueue::default());
    for tick in 0..90 {
        let local = Duration::from_secs(tick) / TICK_RATE;
        late.receive(local, &mut gardens, Some(&mut debris)).unwrap();
        match tick {
            20 => late.follow(&gardens),
            40 => {
                assert_eq!((gardens[0].stock(KindId(0), late.time(local).unwrap()), debris.stats().requested), (40, 0));
                lab.session(early).request(harvest(2, 50));
            }
            _ => {}
        }
        late.send(local, None);
        lab.tick();
    }
    assert_eq!(debris.stats().requested, 320);
}

#[test]
fn a_player_who_comes_back_under_a_name_has_the_same_pack_and_displaces_the_old_connection() {
    let mut lab = Lab::calm();
    let first = lab.join_named("fern");
    lab.run(1);
    lab.ask(first, harvest(0, 50));
    let (second, guest) = (lab.join_named("fern"), lab.join());
    lab.run(2);
    assert_eq!([second, guest].map(|bot| lab.session(bot).pack[Resource::Wood]), [40, 0]);
    assert!(lab.error(first).contains("fern has joined from somewhere else"), "{}", lab.error(first));
    lab.assert_in_step(second);
}

#[test]
fn reach_is_checked_against_where_a_player_could_have_got_to() {
    let mut lab = Lab::calm();
    let bot = lab.join();
    lab.run(1);
    let (local, valley) = (lab.local(bot), Valley::new(&Config::default()).unwrap());
    let (now, here) = (lab.session(bot).time(local).unwrap(), lab.crowd.bots[bot].player.unwrap().position);
    let mut all = valley.ids().map(|id| (id, valley.creature(id, Duration::from_millis(now.0))));
    let (creature, far) = all.find(|(_, creature)| creature.distance(here) > 60.0).unwrap();

    let leap = Player { position: far.transform.transform_point3(Vec3::ZERO), ..Player::default() };
    let session = lab.session(bot);
    session.link.renet.send_message(POSES, encode(&Pose::new(&leap, None, now + Duration::from_millis(30))));
    session.request(Request::Harvest { creature, kind: KindId(1), percent: 50 });
    session.send(local, None);
    lab.run(1);
    assert_eq!(lab.crowd.bots[bot].answers, [Event::Refused(Refusal::OutOfReach)]);
}

#[test]
fn another_player_moves_smoothly_on_a_bad_network_and_vanishes_after_leaving() {
    let mut lab = Lab::calm();
    lab.air.borrow_mut().weather = BAD_WEATHER;
    let (watcher, walker) = (lab.join(), lab.join());
    lab.run(12);
    let watch = |lab: &mut Lab| {
        lab.tick();
        let now = lab.crowd.bots[watcher].session.time(lab.local(watcher)).unwrap();
        lab.session(watcher).place_others(&[], now, Duration::from_secs(1) / TICK_RATE);
        lab.session(watcher).others().next().map(|other| other.position)
    };
    let path: Vec<Vec3> = (0..450).map(|_| watch(&mut lab).unwrap()).skip(150).collect();
    // It keeps pace with a creature, at about 4.5 cm a tick.
    let even = path.windows(2).filter(|pair| (0.015..0.1).contains(&pair[0].distance(pair[1]))).count();
    assert!(even >= 280, "{even} even steps of 299");
    assert!(path[299].distance(lab.crowd.bots[walker].player.unwrap().position) < 3.0);

    lab.air.borrow_mut().weather = Weather::default();
    drop(lab.crowd.bots.pop());
    lab.began.pop();
    assert_eq!((0..4 * TICK_RATE).map(|_| watch(&mut lab)).last(), Some(None));
    assert_eq!(lab.server.players(), 1);
}

#[test]
fn a_client_is_told_within_seconds_that_the_server_is_absent_silent_or_closed() {
    let mut lab = Lab::calm();
    let stranded = lab.join();
    lab.run(1);
    let unanswered = lab.join();
    (0..6 * TICK_RATE).for_each(|_| lab.step_bots());
    assert!(matches!(lab.errors[stranded], Some(NetError::Lost)));
    assert!(matches!(lab.errors[unanswered], Some(NetError::NoAnswer(_))));

    let told = lab.join();
    lab.run(1);
    lab.server.close(|to, bytes| lab.air.borrow_mut().post(to.port(), false, bytes));
    lab.step_bots();
    assert!(matches!(lab.errors[told], Some(NetError::Closed)));
}

#[test]
fn joins_that_are_never_finished_make_room_within_seconds() {
    let mut lab = Lab::calm();
    // More than netcode has room for. Each asks once, and is never heard from again.
    for client in 10_000..14_200 {
        let mut link = link::Link::new(Box::new(End(lab.air.clone(), client)), "", None).unwrap();
        link.receive(Duration::ZERO);
        if client % 200 == 199 {
            lab.tick();
            lab.air.borrow_mut().in_flight.clear();
        }
    }
    let shut_out = lab.join();
    lab.run(7);
    assert!(lab.error(shut_out).contains("no answer"), "{}", lab.error(shut_out));
    let later = lab.join();
    lab.run(3);
    lab.assert_in_step(later);
}
