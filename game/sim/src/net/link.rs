//! A client's encrypted connection to a server.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::Duration;

use renet::RenetClient;
use renetcode::{ClientAuthentication, ConnectToken, DisconnectReason, NetcodeClient};

use super::protocol::{self, ANY_SERVER, MAX_DATAGRAM, NETCODE_ID};
use super::{DEFAULT_PORT, Key, NetError};

/// A client gives up on a server after this much silence.
const PATIENCE: Duration = Duration::from_secs(5);
/// A server waits longer for a client, which may be busy compiling shaders.
const SERVER_PATIENCE_SECONDS: i32 = 20;
/// A token is good for this long, so the two machines' calendars may differ by as much.
const TOKEN_SECONDS: u64 = 24 * 3600;
/// The most datagrams that are read in a frame.
const READS: usize = 1024;

/// Carries datagrams to and from one server, and may lose them.
pub(super) trait Wire: Send {
    fn send(&mut self, datagram: &[u8]);
    /// The length of the next datagram, if one is waiting.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<usize>;
}

impl Wire for UdpSocket {
    fn send(&mut self, datagram: &[u8]) {
        // A failure is one more lost datagram, and silence is what ends a connection.
        UdpSocket::send(self, datagram).ok();
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<usize> {
        // The system reports an earlier datagram's bounce here, ahead of any that wait.
        self.recv(buffer).or_else(|_| self.recv(buffer)).ok()
    }
}

/// A socket that talks to `address` alone. For a server on loopback, it is on loopback too.
pub(super) fn dial(address: &str) -> Result<UdpSocket, NetError> {
    let open = || {
        let bare = address.trim_start_matches('[').trim_end_matches(']');
        let has_port = address.contains(':') && bare.parse::<IpAddr>().is_err();
        let found = if has_port { address.to_socket_addrs() } else { (bare, DEFAULT_PORT).to_socket_addrs() };
        // IPv4 first, since that is where a server listens by default.
        let server = found?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let here: IpAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
            (true, true) => Ipv4Addr::LOCALHOST.into(),
            (true, false) => Ipv4Addr::UNSPECIFIED.into(),
            (false, true) => Ipv6Addr::LOCALHOST.into(),
            (false, false) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((here, 0))?;
        socket.connect(server)?;
        socket.set_nonblocking(true)?;
        Ok(socket)
    };
    open().map_err(|cause| NetError::Address { address: address.into(), cause })
}

/// `local` is always the time since the link was made.
pub(super) struct Link {
    pub wire: Box<dyn Wire>,
    pub netcode: NetcodeClient,
    pub renet: RenetClient,
    pub bytes_received: u64,
    pub datagrams_received: u64,
    address: String,
    local: Duration,
}

impl Link {
    pub(super) fn new(wire: Box<dyn Wire>, address: &str, key: Option<&Key>) -> Result<Self, NetError> {
        // The key is shared, so a client signs its own token.
        let (now, id) = (protocol::calendar_time(), u64::from_le_bytes(renetcode::generate_random_bytes()));
        let (key, servers) = (&key.unwrap_or(&Key::NONE).0, vec![ANY_SERVER]);
        let connect_token =
            ConnectToken::generate(now, NETCODE_ID, TOKEN_SECONDS, id, SERVER_PATIENCE_SECONDS, servers, None, key)
                .map_err(broken)?;
        Ok(Self {
            wire,
            netcode: NetcodeClient::new(now, ClientAuthentication::Secure { connect_token }).map_err(broken)?,
            renet: RenetClient::new(protocol::client_channels()),
            bytes_received: 0,
            datagrams_received: 0,
            address: address.into(),
            local: Duration::ZERO,
        })
    }

    /// Moves the waiting datagrams into `renet`'s channels.
    pub(super) fn receive(&mut self, local: Duration) {
        let dt = local.saturating_sub(std::mem::replace(&mut self.local, local));
        self.renet.update(dt);
        if let Some((datagram, _)) = self.netcode.update(dt) {
            self.wire.send(datagram);
        }
        let mut buffer = [0; MAX_DATAGRAM + 1];
        for _ in 0..READS {
            let Some(len) = self.wire.receive(&mut buffer) else { break };
            self.bytes_received += len as u64;
            self.datagrams_received += 1;
            if protocol::is_well_framed(&buffer[..len])
                && let Some(packet) = self.netcode.process_packet(&mut buffer[..len])
                && protocol::is_plain_packet(packet)
            {
                self.renet.process_packet(packet);
            }
        }
    }

    /// Whether the connection is still good, or still being made.
    pub(super) fn check(&self) -> Result<(), NetError> {
        match (self.netcode.disconnect_reason(), self.renet.disconnect_reason()) {
            (Some(DisconnectReason::ConnectionDenied), _) => Err(NetError::Full),
            (Some(DisconnectReason::DisconnectedByServer), _) => Err(NetError::Closed),
            (Some(DisconnectReason::ConnectionTimedOut), _) => Err(NetError::Lost),
            (Some(reason), _) => Err(broken(reason)),
            (None, Some(reason)) => Err(broken(reason)),
            _ if self.netcode.time_since_last_received_packet() < PATIENCE => Ok(()),
            _ if self.netcode.is_connected() => Err(NetError::Lost),
            _ => Err(NetError::NoAnswer(self.address.clone())),
        }
    }

    /// Sends what is queued in `renet`'s channels.
    pub(super) fn flush(&mut self) {
        if self.netcode.is_connected() {
            for packet in self.renet.get_packets_to_send() {
                if let Ok((_, datagram)) = self.netcode.generate_payload_packet(&packet) {
                    self.wire.send(datagram);
                }
            }
        }
    }
}

/// Says goodbye, so that the server need not wait for silence.
impl Drop for Link {
    fn drop(&mut self) {
        if self.netcode.is_connected()
            && let Ok((_, datagram)) = self.netcode.disconnect()
        {
            self.wire.send(datagram);
        }
    }
}

fn broken(cause: impl ToString) -> NetError {
    NetError::Broken(cause.to_string())
}
