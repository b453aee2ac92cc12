//! A server and its clients, whole but for their sockets, on a simulated network and a simulated clock.

mod bad_input;
mod ground;
mod maps;
mod play;
mod saves;
mod traffic;

use std::net::SocketAddr;
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use hemiola_foliage::KindId;

use super::link::Wire;
use super::protocol::VERSION;
use super::*;
use crate::random::Random;
use crate::{Config, CreatureId, Event, Request};

/// What the network does to each datagram, in each direction.
#[derive(Clone, Copy, Default)]
struct Weather {
    loss: f32,
    duplicates: f32,
    /// In seconds. Each copy takes 0.5 to 1.5 times this, which reorders them.
    delay: f32,
}

struct Datagram {
    due: Duration,
    client: u16,
    to_server: bool,
    bytes: Vec<u8>,
}

struct Air {
    now: Duration,
    weather: Weather,
    random: Random,
    in_flight: Vec<Datagram>,
}

impl Air {
    fn post(&mut self, client: u16, to_server: bool, bytes: &[u8]) {
        for _ in 0..1 + u8::from(self.random.unit() < self.weather.duplicates) {
            let due = self.now + Duration::from_secs_f32(self.weather.delay * self.random.between(0.5, 1.5));
            if self.random.unit() >= self.weather.loss {
                self.in_flight.push(Datagram { due, client, to_server, bytes: bytes.to_vec() });
            }
        }
    }

    fn take(&mut self, wanted: impl Fn(&Datagram) -> bool) -> Option<Datagram> {
        let index = self.in_flight.iter().position(|datagram| datagram.due <= self.now && wanted(datagram))?;
        Some(self.in_flight.remove(index))
    }
}

/// A wire may be sent to a worker, so the tests' wires share their air through a lock.
#[derive(Clone)]
struct SharedAir(Arc<RwLock<Air>>);

impl SharedAir {
    fn borrow(&self) -> RwLockReadGuard<'_, Air> {
        self.0.try_read().unwrap()
    }

    fn borrow_mut(&self) -> RwLockWriteGuard<'_, Air> {
        self.0.try_write().unwrap()
    }
}

struct End(SharedAir, u16);

impl Wire for End {
    fn send(&mut self, datagram: &[u8]) {
        self.0.borrow_mut().post(self.1, true, datagram);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let bytes = self.0.borrow_mut().take(|datagram| !datagram.to_server && datagram.client == self.1)?.bytes;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Some(bytes.len())
    }
}

struct Lab {
    server: Server,
    crowd: Crowd,
    air: SharedAir,
    /// By bot: when it started, and the error that stopped it.
    began: Vec<Duration>,
    errors: Vec<Option<NetError>>,
    /// The server's foliage hash, by tick.
    hashes: std::collections::BTreeMap<u64, u64>,
}

impl Lab {
    /// A meadow whose bots keep up with their creatures, and ask for nothing.
    fn calm() -> Self {
        Self::around(Server::new(&Config::default(), None, None).unwrap())
    }

    fn around(server: Server) -> Self {
        let air =
            Air { now: Duration::ZERO, weather: Weather::default(), random: Random::new(0, 0), in_flight: vec![] };
        let mut crowd = Crowd::empty(Join::default());
        crowd.busy = false;
        Self {
            server,
            crowd,
            air: SharedAir(Arc::new(air.into())),
            began: vec![],
            errors: vec![],
            hashes: Default::default(),
        }
    }

    fn join_as(&mut self, join: &Join, version: u32) -> usize {
        let bot = self.began.len();
        let session = Session::over(Box::new(End(self.air.clone(), bot as u16)), join, version).unwrap();
        self.crowd.add(session, self.air.borrow_mut().random.bits());
        self.began.push(self.air.borrow().now);
        self.errors.push(None);
        bot
    }

    fn join(&mut self) -> usize {
        self.join_as(&Join::default(), VERSION)
    }

    fn join_named(&mut self, name: &str) -> usize {
        self.join_with(Some(name), 1)
    }

    /// Each number stands for a secret, and 0 for none.
    fn join_with(&mut self, name: Option<&str>, secret: u8) -> usize {
        let secret = (secret > 0).then_some(Key([secret; 32]));
        self.join_as(&Join { name: name.map(Into::into), secret, ..Join::default() }, VERSION)
    }

    fn step_bots(&mut self) {
        self.air.borrow_mut().now += Duration::from_secs(1) / TICK_RATE;
        for bot in 0..self.began.len() {
            if self.errors[bot].is_none() {
                self.errors[bot] = self.crowd.step_bot(bot, self.local(bot)).err();
            }
        }
    }

    fn tick(&mut self) {
        self.step_bots();
        let mut air = self.air.borrow_mut();
        while let Some(mut datagram) = air.take(|datagram| datagram.to_server) {
            let from = SocketAddr::from(([127, 0, 0, 1], datagram.client));
            self.server.receive(from, &mut datagram.bytes, |to, bytes| air.post(to.port(), false, bytes));
        }
        self.server.advance(1, |to, bytes| air.post(to.port(), false, bytes));
        self.hashes.extend(self.server.foliage_hash());
    }

    fn run(&mut self, seconds: u32) {
        (0..seconds * TICK_RATE).for_each(|_| self.tick());
    }

    fn local(&self, bot: usize) -> Duration {
        self.air.borrow().now - self.began[bot]
    }

    fn session(&mut self, bot: usize) -> &mut Session {
        &mut self.crowd.bots[bot].session
    }

    fn ask(&mut self, bot: usize, request: Request) -> Event {
        self.session(bot).request(request);
        self.run(1);
        self.crowd.bots[bot].answers.pop().expect("an answer")
    }

    fn error(&self, bot: usize) -> String {
        self.errors[bot].as_ref().map_or("none".into(), NetError::to_string)
    }

    /// Asserts that a bot is connected, and that its own hash of a recent tick is the server's.
    #[track_caller]
    fn assert_in_step(&self, bot: usize) {
        assert_eq!(self.error(bot), "none");
        let stats = self.crowd.bots[bot].session.stats();
        assert!(stats.server_tick + 5 * u64::from(TICK_RATE) >= self.server.foliage_hash().unwrap().0, "it is behind");
        assert_eq!(self.hashes.get(&stats.server_tick), Some(&stats.foliage_hash));
    }
}

fn harvest(kind: u8, percent: u8) -> Request {
    Request::Harvest { creature: CreatureId::ELDER, kind: KindId(kind), percent }
}

/// `count` reeds with no host, of the kind `wood`, that take minutes to grow back.
fn reeds(count: u32) -> Arc<Preset> {
    use hemiola_foliage::{Mesh, Transform};
    let mut reed = Mesh::new("reed");
    reed.push_triangle([glam::Vec3::ZERO, glam::Vec3::X, glam::Vec3::Y], [1.0; 4]);
    let mut layout = Preset::builder("reeds");
    let (reed, kind) = (layout.species(reed), layout.kind("wood", 1.0, 120.0));
    for i in 0..count {
        layout.plant(reed, kind, Transform::at(glam::vec3((i % 317) as f32, 0.0, (i / 317) as f32)));
    }
    layout.build().unwrap().into()
}
