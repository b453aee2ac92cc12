//! The server's door: encrypted connections in and out, and limits on what each sender may cost.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

use renet::RenetServer;
use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};

use super::Key;
use super::protocol::{self, ANY_SERVER, MAX_PLAYERS, NETCODE_ID};

/// Datagrams that are looked at in a tick: from one address, and from all those that are not yet connected.
const PER_SENDER: u32 = 16;
const FROM_STRANGERS: u32 = 256;
/// A join that has begun and is not finished after this long is forgotten. The client has given up by then.
const TIME_TO_JOIN: Duration = Duration::from_secs(6);
/// The low half of the first byte of netcode's request to connect.
const REQUEST: u8 = 0;

/// What has crossed a server's socket, without UDP and IP headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes in.
    pub received: u64,
    /// Bytes out.
    pub sent: u64,
    /// Datagrams that were thrown away unread, for their shape or because their sender was over its limit.
    pub dropped: u64,
}

pub(super) type Send<'a> = &'a mut dyn FnMut(SocketAddr, &[u8]);

pub(super) struct Gate {
    netcode: NetcodeServer,
    pub renet: RenetServer,
    pub traffic: Traffic,
    connected: HashMap<SocketAddr, u64>,
    /// Datagrams in this tick.
    heard: HashMap<SocketAddr, u32>,
    heard_from_strangers: u32,
    /// The joins that have begun: when, and with what request.
    joining: HashMap<SocketAddr, (Duration, Vec<u8>)>,
}

impl Gate {
    pub(super) fn new(key: Option<&Key>) -> Self {
        let netcode = NetcodeServer::new(ServerConfig {
            current_time: protocol::calendar_time(),
            max_clients: MAX_PLAYERS,
            protocol_id: NETCODE_ID,
            public_addresses: vec![ANY_SERVER],
            authentication: ServerAuthentication::Secure { private_key: key.unwrap_or(&Key::NONE).0 },
        });
        let (connected, heard) = (HashMap::new(), HashMap::new());
        let renet = RenetServer::new(protocol::channels());
        Self {
            netcode,
            renet,
            traffic: Traffic::default(),
            connected,
            heard,
            heard_from_strangers: 0,
            joining: HashMap::new(),
        }
    }

    pub(super) fn receive(&mut self, from: SocketAddr, datagram: &mut [u8], send: Send<'_>) {
        self.traffic.received += datagram.len() as u64;
        if protocol::is_well_framed(datagram) && self.admit(from) {
            let (now, request) =
                (self.netcode.current_time(), (datagram[0] & 0xf == REQUEST).then(|| datagram.to_vec()));
            let result = self.netcode.process_packet(from, datagram);
            match (&result, request) {
                (ServerResult::PacketToSend { .. }, Some(request)) => {
                    _ = self.joining.entry(from).or_insert((now, request))
                }
                (ServerResult::ClientConnected { .. }, _) => _ = self.joining.remove(&from),
                _ => {}
            }
            follow(result, &mut self.renet, &mut self.connected, &mut self.traffic, send);
        } else {
            self.traffic.dropped += 1;
        }
    }

    fn admit(&mut self, from: SocketAddr) -> bool {
        let stranger = !self.connected.contains_key(&from);
        if stranger && self.heard_from_strangers >= FROM_STRANGERS {
            return false;
        }
        let heard = self.heard.entry(from).or_default();
        let admitted = *heard < PER_SENDER;
        *heard += u32::from(admitted);
        self.heard_from_strangers += u32::from(admitted && stranger);
        admitted
    }

    /// Starts a tick, `dt` after the last: renews the limits, and ends connections that have timed out.
    pub(super) fn advance(&mut self, dt: Duration, send: Send<'_>) {
        self.heard.clear();
        self.heard_from_strangers = 0;
        self.netcode.update(dt);
        self.renet.update(dt);
        self.forget_unfinished_joins();
        for client in self.netcode.clients_id() {
            follow(self.netcode.update_client(client), &mut self.renet, &mut self.connected, &mut self.traffic, send);
        }
    }

    /// Netcode keeps an unfinished join until its token expires, which takes a day, and has room for 4,096. It drops one
    /// sooner only when it turns its request down, so each is asked for again while there is no room.
    fn forget_unfinished_joins(&mut self) {
        let now = self.netcode.current_time();
        let mut expired = self.joining.extract_if(|_, (began, _)| now - *began > TIME_TO_JOIN).peekable();
        if expired.peek().is_some() {
            self.netcode.set_max_clients(0);
            expired.for_each(|(from, (_, mut request))| _ = self.netcode.process_packet(from, &mut request));
            self.netcode.set_max_clients(MAX_PLAYERS);
        }
    }

    /// Sends what is queued, and closes the connections that renet has ended.
    pub(super) fn flush(&mut self, send: Send<'_>) {
        for client in self.renet.clients_id() {
            for packet in self.renet.get_packets_to_send(client).unwrap_or_default() {
                if let Ok((to, datagram)) = self.netcode.generate_payload_packet(client, &packet) {
                    self.traffic.sent += datagram.len() as u64;
                    send(to, datagram);
                }
            }
        }
        for client in self.renet.disconnections_id() {
            follow(self.netcode.disconnect(client), &mut self.renet, &mut self.connected, &mut self.traffic, send);
        }
    }
}

/// Does what netcode asks for.
fn follow(
    result: ServerResult<'_, '_>,
    renet: &mut RenetServer,
    connected: &mut HashMap<SocketAddr, u64>,
    traffic: &mut Traffic,
    send: Send<'_>,
) {
    let reply = match result {
        ServerResult::None => None,
        ServerResult::PacketToSend { addr, payload } => Some((addr, payload)),
        ServerResult::Payload { client_id, payload } => {
            if !protocol::is_plain_packet(payload) || renet.process_packet_from(payload, client_id).is_err() {
                renet.disconnect(client_id);
            }
            None
        }
        ServerResult::ClientConnected { client_id, addr, payload, .. } => {
            renet.add_connection(client_id);
            connected.insert(addr, client_id);
            Some((addr, payload))
        }
        ServerResult::ClientDisconnected { client_id, addr, payload } => {
            renet.remove_connection(client_id);
            connected.remove(&addr);
            payload.map(|payload| (addr, payload))
        }
    };
    if let Some((to, datagram)) = reply {
        traffic.sent += datagram.len() as u64;
        send(to, datagram);
    }
}
