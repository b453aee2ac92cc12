//! Three clients behind 20% loss, duplicates, and 200 to 300 ms of delay each way, which also reorders.

use std::collections::HashMap;
use std::time::Duration;

use hemiola_foliage::*;

use crate::fixtures::*;

#[derive(Default)]
struct Wire(Vec<(u64, Vec<u8>)>);

impl Wire {
    fn send(&mut self, packet: &[u8], now: Time, random: &mut fastrand::Rng) {
        let copies = if random.u8(0..5) == 0 { 0 } else { 1 + usize::from(random.u8(0..10) == 0) };
        self.0.extend((0..copies).map(|_| (now.0 + random.u64(200..300), packet.to_vec())));
    }

    fn arrivals(&mut self, now: Time) -> impl Iterator<Item = Vec<u8>> {
        self.0.extract_if(.., move |packet| packet.0 <= now.0).map(|packet| packet.1)
    }
}

struct Player {
    sync: SyncClient,
    gardens: Vec<Garden>,
    up: Wire,
    down: Wire,
    joins_at: u64,
}

fn run(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let fresh = vec![Garden::new(grove(600, 200)); 4];
    let (mut gardens, mut server) = (fresh.clone(), SyncServer::new(&fresh, SyncSettings::default()));
    let mut players = [0, random.u64(0..300), random.u64(300..600)].map(|joins_at| {
        let sync = SyncClient::new(&fresh, SyncSettings::default());
        Player { sync, gardens: fresh.clone(), up: Wire::default(), down: Wire::default(), joins_at }
    });
    (0..3).for_each(|id| server.connect(ClientId(id)));

    let mut hashes = HashMap::new();
    for tick in 0..1500 {
        let now = Time::from_tick(tick, 60);
        while tick < 600 && random.u8(0..4) == 0 {
            play(&mut gardens[random.usize(0..4)], &mut random, now);
        }
        server.update(&gardens, now, |id, packet| players[id.0 as usize].down.send(packet, now, &mut random));
        hashes.extend(server.checksum().map(|checksum| (checksum.time, checksum.hash)));
        for (player, id) in players.iter_mut().zip(0..).filter(|(player, _)| tick >= player.joins_at) {
            let local = Duration::from_millis(now.0 + 777 * id);
            player.up.arrivals(now).for_each(|packet| server.receive(ClientId(id), &packet).unwrap());
            for packet in player.down.arrivals(now) {
                player.sync.receive(&packet, local, &mut player.gardens, |_, _, _| {}).unwrap();
                if let Some(checksum) = player.sync.checksum() {
                    assert_eq!(checksum.hash, hashes[&checksum.time], "seed {seed}, client {id}, {:?}", checksum.time);
                }
            }
            player.sync.update(local, |packet| player.up.send(packet, now, &mut random));
        }
    }
    for player in &players {
        assert!(player.sync.checksum().is_some_and(|checksum| checksum.time >= Time(10_000)), "seed {seed}");
        assert_eq!(player.sync.resyncs(), 0, "seed {seed}: events alone must be enough");
        for (theirs, ours) in player.gardens.iter().zip(&gardens) {
            assert_eq!(sizes(theirs, Time(25_000)), sizes(ours, Time(25_000)), "seed {seed}");
            assert!(theirs.structures().eq(ours.structures()), "seed {seed}");
        }
    }
}

/// `HEMIOLA_NETWORK_RUNS=1000` runs more seeds.
#[test]
fn every_client_reaches_the_hash_of_the_server() {
    let runs = std::env::var("HEMIOLA_NETWORK_RUNS").map_or(50, |runs| runs.parse().expect("a number of runs"));
    (0..runs).for_each(run);
}
