//! One tick of the server, as a job graph.
//!
//! ```text
//! time out connections ─ hear clients ─┬─ play maps ─ share poses ─┬─ pack datagrams
//!                                      └─ sync gardens ────────────┘
//! ```

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use hemiola_foliage::{Garden, SyncServer, Time};
use hemiola_jobs::{Graph, Slot};

use super::referee::Referee;
use super::{Messages, Server, State, poses};
use crate::creature::DAWN;
use crate::net::gate::Gate;
use crate::net::guest::Guest;
use crate::net::protocol::{FOLIAGE, POSES, TICK_RATE};
use crate::{CreatureId, Scene, rules};

/// The ticks that one run stands for: those after `before`, up to `tick`.
struct Span {
    before: u64,
    tick: u64,
    dt: Duration,
}

/// What a tick sends, kept until the graph has ended and the caller can have it.
#[derive(Default)]
struct Datagrams {
    bytes: Vec<u8>,
    /// Each one's receiver, and where in `bytes` it ends.
    ends: Vec<(SocketAddr, usize)>,
}

impl Datagrams {
    fn push(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.bytes.extend(datagram);
        self.ends.push((to, self.bytes.len()));
    }

    fn drain(&mut self, mut send: impl FnMut(SocketAddr, &[u8])) {
        let mut start = 0;
        for (to, end) in self.ends.drain(..) {
            send(to, &self.bytes[std::mem::replace(&mut start, end)..end]);
        }
        self.bytes.clear();
    }
}

pub(super) struct Tick {
    graph: Graph,
    span: Slot<Span>,
    state: Slot<State>,
    gate: Slot<Gate>,
    guests: Slot<BTreeMap<u64, Guest>>,
    gardens: Slot<[Garden]>,
    sync: Slot<SyncServer>,
    foliage: (Slot<Messages>, Messages),
    poses: (Slot<Messages>, Messages),
    datagrams: (Slot<Datagrams>, Datagrams),
}

impl Tick {
    pub(super) fn new() -> Self {
        let mut graph = Graph::builder("server tick");
        let span = graph.slot::<Span>("ticks");
        let state = graph.slot::<State>("state");
        let gate = graph.slot::<Gate>("connections");
        let guests = graph.slot::<BTreeMap<u64, Guest>>("guests");
        let gardens = graph.slot::<[Garden]>("gardens");
        let sync = graph.slot::<SyncServer>("sync");
        let [foliage, poses] = ["foliage messages", "pose messages"].map(|name| graph.slot::<Messages>(name));
        let datagrams = graph.slot::<Datagrams>("datagrams");

        graph.job("time out connections", (span.read(), gate.write(), datagrams.write()), |(span, gate, out), _| {
            gate.advance(span.dt, &mut |to, datagram| out.push(to, datagram));
        });

        // The state holds the maps' scripts, which stay on the thread that made them.
        let access = (span.read(), state.write(), gate.write(), guests.write(), gardens.write(), sync.write());
        graph
            .game_thread_job("hear clients", access, |(span, state, gate, guests, gardens, sync), _| {
                Referee { state, gate, guests, gardens, sync }.hear_everyone(span.dt);
                let harvest_tick = (DAWN.as_secs() + 1) * u64::from(TICK_RATE);
                if state.config.scene == Scene::Harvest && (span.before + 1..=span.tick).contains(&harvest_tick) {
                    rules::great_harvest(&mut gardens[CreatureId::ELDER.index()], state.now(), &mut Vec::new());
                }
            })
            .after("time out connections");

        let access = (span.read(), state.write(), gate.write(), guests.write());
        graph
            .game_thread_job("play maps", access, |(span, state, gate, guests), _| {
                state.play_maps(span.dt, &mut gate.renet, guests);
            })
            .after("hear clients");

        let access = (span.read(), gardens.read(), sync.write(), foliage.write());
        graph
            .job("sync gardens", access, |(span, gardens, sync, out), _| {
                let now = Time::from_tick(span.tick, TICK_RATE);
                sync.update(gardens, now, |client, packet| out.push((client.0, packet.to_vec())));
            })
            .after("hear clients");

        graph
            .job("share poses", (span.read(), guests.read(), poses.write()), |(span, guests, out), _| {
                poses::share(guests, span.before, span.tick, out);
            })
            .after("play maps");

        let access = (foliage.write(), poses.write(), gate.write(), datagrams.write());
        graph
            .job("pack datagrams", access, |(foliage, poses, gate, out), _| {
                for (channel, messages) in [(FOLIAGE, foliage), (POSES, poses)] {
                    messages.drain(..).for_each(|(client, message)| gate.renet.send_message(client, channel, message));
                }
                gate.flush(&mut |to, datagram| out.push(to, datagram));
            })
            .after("sync gardens")
            .after("share poses");

        let graph = graph.build().expect("the jobs above are in order");
        let (foliage, poses, datagrams) =
            ((foliage, Vec::new()), (poses, Vec::new()), (datagrams, Datagrams::default()));
        Self { graph, span, state, gate, guests, gardens, sync, foliage, poses, datagrams }
    }
}

impl Server {
    /// Moves on by `ticks`, which is 1 unless the caller has fallen behind, and answers the clients.
    pub fn advance(&mut self, ticks: u32, send: impl FnMut(SocketAddr, &[u8])) {
        let before = self.state.tick;
        self.state.tick += u64::from(ticks);
        let span = Span { before, tick: self.state.tick, dt: Duration::from_secs(ticks.into()) / TICK_RATE };
        let tick = &mut self.tick;
        let (foliage, poses, datagrams) = (&mut tick.foliage, &mut tick.poses, &mut tick.datagrams);
        let bindings = [
            tick.span.bind(&span),
            tick.state.bind_mut(&mut self.state),
            tick.gate.bind_mut(&mut self.gate),
            tick.guests.bind_mut(&mut self.guests),
            tick.gardens.bind_mut(&mut self.gardens),
            tick.sync.bind_mut(&mut self.sync),
            foliage.0.bind_mut(&mut foliage.1),
            poses.0.bind_mut(&mut poses.1),
            datagrams.0.bind_mut(&mut datagrams.1),
        ];
        tick.graph.run(&self.jobs, bindings).unwrap_or_else(|error| panic!("the tick failed: {error}"));
        datagrams.1.drain(send);
        if let Some(maps) = &mut self.state.maps {
            maps.make_way(&mut self.state.valley.fields, &mut self.gardens);
        }
    }
}
