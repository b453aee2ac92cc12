//! A server and one client over a perfect wire.

use std::time::Duration;

use glam::Vec3;
use hemiola_foliage::*;

use crate::fixtures::*;

pub const ID: ClientId = ClientId(1);

pub struct Pair {
    pub server: SyncServer,
    pub client: SyncClient,
    pub on_server: Vec<Garden>,
    pub on_client: Vec<Garden>,
    pub now: Time,
    local: Duration,
    pub debris: DebrisQueue,
    /// Every packet that the server sent.
    sent: Vec<Vec<u8>>,
}

impl Pair {
    pub fn new(on_server: Vec<Garden>, on_client: Vec<Garden>, now: Time) -> Self {
        let mut server = SyncServer::new(&on_server, SyncSettings::default());
        server.connect(ID);
        let client = SyncClient::new(&on_client, SyncSettings::default());
        let (debris, sent) = (DebrisQueue::default(), Vec::new());
        Self { server, client, on_server, on_client, now, local: Duration::ZERO, debris, sent }
    }

    pub fn joined(gardens: Vec<Garden>) -> Self {
        let mut pair = Self::new(gardens.clone(), gardens, Time(86_400_000));
        pair.run(1).unwrap();
        pair
    }

    /// Runs ticks of 20 ms, and returns how many bytes the server sent.
    pub fn run(&mut self, ticks: u32) -> Result<usize, SyncError> {
        let first = self.sent.len();
        for _ in 0..ticks {
            self.client.update(self.local, |packet| _ = self.server.receive(ID, packet));
            let start = self.sent.len();
            self.server.update(&self.on_server, self.now, |_, packet| self.sent.push(packet.to_vec()));
            for packet in &self.sent[start..] {
                let fell = |gardens: &mut _, host, removed: &mut _| self.debris.push(gardens, host, removed);
                self.client.receive(packet, self.local, &mut self.on_client, fell)?;
            }
            self.now.0 += 20;
            self.local += Duration::from_millis(20);
        }
        Ok(self.sent[first..].iter().map(Vec::len).sum())
    }

    pub fn agree(&self) -> bool {
        self.on_server.iter().zip(&self.on_client).all(|(ours, theirs)| {
            sizes(ours, self.now) == sizes(theirs, self.now) && ours.structures().eq(theirs.structures())
        })
    }
}

#[test]
fn a_harvest_takes_at_most_16_bytes_for_ten_plants_or_a_hundred_thousand() {
    let mut gardens = vec![Garden::new(grove(10, 0)); 249];
    gardens.push(Garden::new(grove(100_000, 0)));
    let mut pair = Pair::joined(gardens);
    let bytes = [248, 249].map(|host| {
        pair.run(20).unwrap();
        pair.on_server[host].harvest(WOOD, Share::ALL, pair.now, &mut Vec::new()).unwrap();
        pair.run(1).unwrap()
    });
    assert_eq!(bytes, [11, 13]);
    assert_eq!(pair.debris.stats().requested, 100_010);
    assert!(pair.agree());
}

#[test]
fn joining_late_takes_one_step_few_bytes_and_no_debris() {
    let preset = layout("herd", &[("wood", 1500), ("fiber", 1500), ("berries", 1000)]).build().unwrap();
    let fresh = vec![Garden::new(preset.into()); 250];
    let mut pair = Pair::new(fresh.clone(), fresh, Time(86_400_000));
    for (garden, host) in pair.on_server.iter_mut().zip(0..) {
        for kind in (0..3).map(KindId) {
            garden.harvest(kind, Share::Percent(80), Time(pair.now.0 - 100 * host), &mut Vec::new()).unwrap();
        }
    }
    pair.on_server[3].build(Volume::sphere(Vec3::new(9.0, 0.0, 9.0), 6.0), 42, pair.now, &mut Vec::new()).unwrap();
    assert_eq!(pair.client.time(pair.local), None);
    let bytes = pair.run(1).unwrap();
    assert_eq!(bytes.div_ceil(250), 25, "bytes a creature");
    assert!(pair.agree() && pair.server.has_joined(ID));
    assert_eq!(pair.debris.stats().requested, 0);

    assert_eq!(pair.run(500), Ok(100), "ten seconds of growth");
    assert_eq!((pair.client.checksum(), pair.client.resyncs()), (pair.server.checksum(), 0));
}

#[test]
fn a_corrupted_client_is_repaired_without_debris() {
    let corruptions: [fn(&mut Garden, Time); 3] = [
        |garden, now| _ = garden.harvest(FIBER, Share::Count(1), now, &mut Vec::new()),
        |garden, now| _ = garden.build(Volume::sphere(Vec3::Y * 90.0, 1.0), 0, now, &mut Vec::new()),
        |garden, _| *garden = Garden::new(garden.preset().clone()),
    ];
    let mut pair = Pair::joined(vec![Garden::new(grove(300, 100)); 4]);
    pair.on_server[2].build(Volume::sphere(Vec3::ZERO, 5.0), 1, pair.now, &mut Vec::new()).unwrap();
    pair.run(1).unwrap();
    let debris = pair.debris.stats().requested;
    for (corrupt, repairs) in corruptions.into_iter().zip(1..) {
        corrupt(&mut pair.on_client[2], pair.now);
        assert!(!pair.agree());
        pair.run(55).unwrap();
        assert!(pair.agree());
        assert_eq!((pair.client.resyncs(), pair.debris.stats().requested), (repairs, debris));
    }
}

#[test]
fn a_save_restored_on_the_server_reaches_its_clients() {
    let mut pair = Pair::joined(vec![Garden::new(grove(300, 100)); 2]);
    let save = save_gardens(&pair.on_server, pair.now);
    pair.on_server[1].fell_volume(Volume::sphere(Vec3::ZERO, 5.0), pair.now, &mut Vec::new()).unwrap();
    pair.run(1).unwrap();
    restore_gardens(&save, &mut pair.on_server).unwrap();
    pair.run(1).unwrap();
    assert!(pair.agree() && pair.client.resyncs() == 0);
}

#[test]
fn a_drifting_clock_is_pulled_back_and_never_runs_backward() {
    for drift_us in [-400, 400] {
        let mut pair = Pair::joined(vec![Garden::new(grove(10, 0))]);
        let mut last = Time(0);
        for _ in 0..6000 {
            pair.run(1).unwrap();
            pair.local = Duration::from_micros((pair.local.as_micros() as i64 + drift_us) as u64);
            let time = pair.client.time(pair.local).unwrap();
            assert!(time >= last && time.0.abs_diff(pair.now.0) < 120, "{time:?} after {last:?}, for {:?}", pair.now);
            last = time;
        }
    }
}

#[test]
fn a_client_that_differs_is_told_how() {
    let garden = |name, wood| Garden::new(layout(name, &[("wood", wood)]).build().unwrap().into());
    let ours = || vec![garden("oaks", 10), garden("pines", 20)];
    let refusal = |mut pair: Pair| {
        let error = pair.run(1).unwrap_err();
        assert_eq!(pair.server.failure(ID), Some(&error));
        error.to_string().replace("the server refused this client: ", "")
    };
    let against = |theirs| refusal(Pair::new(ours(), theirs, Time(0)));
    assert_eq!(
        against(vec![garden("oaks", 10), garden("pines", 21)]),
        "preset \"pines\" has 20 plants on the server and 21 on the client"
    );
    assert_eq!(against(vec![garden("oaks", 10)]), "the server uses preset \"pines\", and the client does not");
    assert_eq!(against([ours(), ours()].concat()), "the server has 2 hosts and the client 4");
    assert_eq!(against(ours().into_iter().rev().collect()), "the same presets are on other hosts on the server");

    let (mut pair, mut settings) = (Pair::new(ours(), ours(), Time(0)), SyncSettings::default());
    settings.game_protocol = 3;
    pair.client = SyncClient::new(&pair.on_client, settings);
    assert_eq!(refusal(pair), "the server speaks game protocol 0, and the client 3");

    let mut pair = Pair::joined(ours());
    pair.on_server.pop();
    assert_eq!(refusal(pair), "the client uses preset \"pines\", and the server does not");

    let mut server = SyncServer::new(&ours(), SyncSettings::default());
    server.connect(ID);
    let from_the_future = server.receive(ID, &[0, 0, 5, 0, 9, 0, 1, 0xff]).unwrap_err().to_string();
    assert!(from_the_future.ends_with("the server speaks foliage protocol 3, and the client 9"));
}

#[test]
fn repeated_repair_requests_get_one_snapshot_a_second_and_silence_a_bounded_backlog() {
    let mut pair = Pair::joined(vec![Garden::new(grove(40, 40)); 2000]);
    for number in 1..=250 {
        pair.server.receive(ID, &[number, 0, 1, 1]).unwrap();
        pair.run(1).unwrap();
    }
    assert_eq!(pair.client.resyncs(), 5);

    for _ in 0..100 {
        pair.now.0 += 5000;
        pair.on_server.iter_mut().for_each(|garden| _ = garden.harvest(WOOD, Share::ALL, pair.now, &mut Vec::new()));
        pair.server.update(&pair.on_server, pair.now, |_, _| {});
    }
    assert_eq!(pair.server.failure(ID), Some(&SyncError::TooFarBehind));
}

#[test]
fn packet_numbers_wrap() {
    let mut pair = Pair::joined(vec![Garden::new(grove(10, 0))]);
    for _ in 0..70_000 {
        pair.now.0 += 1000;
        assert_eq!(pair.run(1), Ok(10));
    }
    assert_eq!(pair.client.checksum(), pair.server.checksum());
}

#[test]
fn fuzzed_packets_end_in_an_error_or_a_usable_garden() {
    let (fresh, mut random) = (vec![Garden::new(grove(60, 40)); 2], fastrand::Rng::with_seed(9));
    let mut pair = Pair::joined(fresh.clone());
    for step in 0..40 {
        play(&mut pair.on_server[step % 2], &mut random, pair.now);
        pair.run(5).unwrap();
    }
    let mut hello = Vec::new();
    SyncClient::new(&fresh, SyncSettings::default()).update(Duration::ZERO, |packet| hello = packet.to_vec());

    let mut refused = [0; 2];
    for _ in 0..4000 {
        let (mut gardens, mut packets) = (fresh.clone(), pair.sent.clone());
        let victim = random.usize(0..packets.len());
        packets[victim] = mutate(&packets[victim], &mut random);
        let mut client = SyncClient::new(&gardens, SyncSettings::default());
        let outcome = packets.iter().try_for_each(|p| client.receive(p, Duration::ZERO, &mut gardens, |_, _, _| {}));
        refused[0] += u32::from(outcome.is_err());
        let now = client.time(Duration::from_secs(1)).unwrap_or_default();
        gardens.iter().for_each(|garden| _ = (garden.hash(now), garden.record(now)));

        pair.server.connect(ClientId(2));
        refused[1] += u32::from(pair.server.receive(ClientId(2), &mutate(&hello, &mut random)).is_err());
        pair.server.update(&pair.on_server, pair.now, |_, _| {});
    }
    assert!(refused.iter().all(|count| (500..4000).contains(count)), "{refused:?}");
    assert!(pair.server.receive(ID, &[0; MAX_PACKET_BYTES + 1]).is_err());
    assert_eq!(pair.server.receive(ClientId(3), &hello), Err(SyncError::UnknownClient));
}
