use super::super::protocol::{FOLIAGE, POSES, Pose, TALK, encode};
use super::*;
use crate::Refusal;

#[test]
fn another_protocol_version_is_refused_with_both_numbers() {
    let mut lab = Lab::calm();
    let bot = lab.join_as(&Join::default(), 9);
    lab.run(1);
    assert_eq!(lab.error(bot), "the server refused this client: the server speaks protocol 4, and the client 9");
}

#[test]
fn other_presets_are_refused_by_name() {
    let mut lab = Lab::around(Server::new(&Config::default(), Some(reeds(50)), None).unwrap());
    let bot = lab.join();
    lab.run(1);
    let error = lab.error(bot);
    assert!(["refused", "reeds", "the same --preset"].iter().all(|hint| error.contains(hint)), "{error}");
    assert_eq!(lab.server.players(), 0);
}

#[test]
fn only_the_servers_key_gets_an_answer() {
    let key = Key::generate();
    let mut lab = Lab::around(Server::new(&Config::default(), None, Some(&key)).unwrap());
    let [none, wrong, right] =
        [None, Some(Key::generate()), Some(key)].map(|key| lab.join_as(&Join { key, ..Join::default() }, VERSION));
    lab.run(6);
    lab.assert_in_step(right);
    for bot in [none, wrong] {
        assert!(matches!(lab.errors[bot], Some(NetError::NoAnswer(_))));
        assert_eq!(lab.session(bot).stats().bytes_received, 0);
    }
}

#[test]
fn datagrams_of_any_shape_from_any_address_leave_the_game_running() {
    let mut lab = Lab::calm();
    let bots = [lab.join(), lab.join()];
    lab.run(1);
    let mut random = Random::new(1, 1);
    for prefix in 0..=255 {
        for len in [0, 1, 17, 18, 19, 24, 25, 40, 1078, 1400, 1401] {
            let bytes: Vec<u8> = (0..len).map(|index| if index == 0 { prefix } else { random.bits() as u8 }).collect();
            let mut air = lab.air.borrow_mut();
            // From a player's address, to that player, and from a stranger.
            [(0, true), (0, false), (500, true)].iter().for_each(|&(client, up)| air.post(client, up, &bytes));
        }
        lab.tick();
    }
    assert!(lab.server.traffic().dropped > 0);
    assert!(matches!(lab.ask(bots[0], harvest(0, 50)), Event::Harvested { plants: 40, .. }));
    bots.iter().for_each(|&bot| lab.assert_in_step(bot));
}

#[test]
fn a_repeated_datagram_counts_once_and_a_flood_keeps_nobody_else_out() {
    let mut lab = Lab::calm();
    let noisy = lab.join();
    lab.run(1);
    lab.session(noisy).request(harvest(0, 50));
    lab.step_bots();
    let sent: Vec<Vec<u8>> =
        lab.air.borrow().in_flight.iter().filter(|d| d.to_server).map(|d| d.bytes.clone()).collect();
    let newcomer = lab.join();
    for _ in 0..2 * TICK_RATE {
        for bytes in sent.iter().cycle().take(300) {
            [0, 500].iter().for_each(|&client| lab.air.borrow_mut().post(client, true, bytes));
        }
        lab.tick();
    }
    assert_eq!(lab.server.changes(), 1);
    assert!(lab.server.traffic().dropped > 60 * 560);
    lab.assert_in_step(newcomer);
}

#[test]
fn a_client_that_sends_nonsense_is_dropped_and_the_others_play_on() {
    let nowhere = Pose { stamp: 0, riding: Some(CreatureId(14)), place: [0; 3], heading: 0, speed: 0 };
    let messages = [
        (TALK, vec![0xff; 9]),
        (TALK, vec![0, 1]),
        (TALK, vec![]),
        (TALK, vec![2; 3000]),
        (POSES, vec![1]),
        (POSES, encode(&nowhere)),
        (FOLIAGE, vec![0xff; 1100]),
    ];
    let mut lab = Lab::calm();
    let honest = lab.join();
    for (channel, message) in messages {
        let bot = lab.join();
        lab.run(1);
        lab.session(bot).link.renet.send_message(channel, message.clone());
        lab.session(bot).link.flush();
        let mut air = lab.air.borrow_mut();
        while let Some(mut datagram) = air.take(|datagram| datagram.to_server) {
            lab.server.receive(([127, 0, 0, 1], datagram.client).into(), &mut datagram.bytes, |_, _| {});
        }
        lab.server.advance(1, |to, bytes| air.post(to.port(), false, bytes));
        drop(air);
        lab.run(1);
        assert!(matches!(lab.errors[bot], Some(NetError::Refused(_) | NetError::Closed)), "{channel}: {message:?}");
    }
    lab.assert_in_step(honest);
    assert_eq!(lab.server.players(), 1);
}

#[test]
fn requests_beyond_the_rate_are_refused_and_a_torrent_ends_the_connection() {
    let mut lab = Lab::calm();
    let bot = lab.join();
    lab.run(1);
    (0..30).for_each(|_| lab.session(bot).request(harvest(1, 1)));
    lab.run(1);
    let too_fast = lab.crowd.bots[bot].answers.iter().filter(|&&answer| answer == Event::Refused(Refusal::TooFast));
    assert_eq!((lab.server.changes(), too_fast.count()), (20, 10));
    (0..300).for_each(|_| lab.session(bot).request(harvest(1, 1)));
    lab.run(1);
    assert!(lab.error(bot).contains("too many requests"), "{}", lab.error(bot));
}
