use std::net::UdpSocket;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::Vec3;
#[cfg(unix)]
use groveback_sim::Crowd;
use groveback_sim::{Key, NetError, Scene, StructureKind};

use super::*;

#[test]
fn two_players_see_each_other_and_the_same_world_until_the_server_goes() {
    let folder = tempfile::tempdir().unwrap();
    let server = Running::start(folder.path(), "--scene herd --scale 0.012 --seed 5");
    let (mut builder, mut watcher) = (connect(&server.join()), connect(&server.join()));
    assert_eq!((watcher.config().scene, watcher.config().seed, watcher.creatures().len()), (Scene::Herd, 5, 3));

    builder.step(&Input { climb: true, ..Input::default() }, FRAME);
    assert_eq!(builder.player().riding, Some(CreatureId::ELDER), "a player's own moves wait for no server");
    assert!(matches!(ask(&mut builder, harvest(0, 50)), Event::Harvested { plants: 40, .. }));
    ask(&mut builder, harvest(1, 10));
    let above = builder.creatures()[0].transform.transform_point3(Vec3::new(0.0, 20.0, 4.0));
    let hut = builder.preview(StructureKind::Hut, above, Vec3::NEG_Y, 0.0).unwrap();
    assert!(matches!(ask(&mut builder, hut.request), Event::Built { .. }));

    let aboard = |game: &Game, place| game.creatures()[0].transform.inverse().transform_point3(place);
    until(|| {
        let (builder, watcher) = (idle(&mut builder), idle(&mut watcher));
        let seat = aboard(builder, builder.player().position);
        let seen = watcher.other_players().any(|other| aboard(watcher, other.position).distance(seat) < 0.3);
        seen && seat.y > 8.0 && watcher.structures().count() == 1 && watcher.stats().debris.spawned >= 380
    });
    assert!(watcher.pack().is_empty() && watcher.net().unwrap().resyncs == 0);

    drop(server);
    until(|| idle(&mut watcher).connection_lost().is_some());
    assert!(matches!(watcher.connection_lost(), Some(NetError::Lost)));
}

#[test]
fn a_player_with_the_key_joins_through_a_forwarded_port() {
    let folder = tempfile::tempdir().unwrap();
    let server = Running::start(folder.path(), "--key key.txt");
    let forwarder = UdpSocket::bind("127.0.0.1:0").unwrap();
    forwarder.set_read_timeout(Some(FRAME)).unwrap();
    let key = Some(Key::read(&folder.path().join("key.txt")).unwrap());
    let join = Join { address: forwarder.local_addr().unwrap().to_string(), key, ..Join::default() };
    let (inside, done) = (server.address.parse().unwrap(), AtomicBool::new(false));
    let joined = std::thread::scope(|scope| {
        scope.spawn(|| {
            let (mut buffer, mut outside) = ([0; 2048], inside);
            while !done.load(Ordering::Relaxed) {
                let Ok((len, from)) = forwarder.recv_from(&mut buffer) else { continue };
                outside = if from == inside { outside } else { from };
                forwarder.send_to(&buffer[..len], if from == inside { outside } else { inside }).unwrap();
            }
        });
        let joined = Game::connect(&Config::default(), &join);
        done.store(true, Ordering::Relaxed);
        joined
    });
    assert_eq!(joined.unwrap().player().id, 1);
}

#[cfg(unix)]
#[test]
fn sixty_four_scripted_clients_all_have_the_hashes_in_the_servers_report() {
    let folder = tempfile::tempdir().unwrap();
    let server = Running::start(folder.path(), "--report report.json");
    let mut crowd = Crowd::new(&server.join(), 64).unwrap();
    until(|| {
        crowd.step().unwrap();
        crowd.granted() >= 64 && crowd.stats().filter(|stats| stats.server_tick > 0).count() == 64
    });
    server.interrupt();
    let report: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("report.json")).unwrap()).unwrap();
    assert_eq!(report["most_players"], 64);
    for stats in crowd.stats() {
        assert_eq!(report["foliage_hashes"][stats.server_tick.to_string()], format!("{:016x}", stats.foliage_hash));
    }
    assert!(matches!(crowd.step(), Err(NetError::Closed)));
}
