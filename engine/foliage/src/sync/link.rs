//! An ordered stream of messages over packets that may be lost, repeated or reordered.
//!
//! A packet starts with a little-endian `u16`. With its top bit clear, that is the packet's number and the rest is the
//! next piece of the stream. With it set, the packet is an acknowledgement of all numbers before that one. In the
//! stream, each message follows its length as a varint. This framing is the same in every protocol version.

use std::collections::VecDeque;
use std::time::Duration;

use super::SyncError;
use crate::envelope::encode;

/// The longest packet that either side sends or accepts.
pub const MAX_PACKET_BYTES: usize = 1024;

const HEADER_BYTES: usize = 2;
const ACKNOWLEDGES: u16 = 1 << 15;
const NUMBER_MASK: u16 = ACKNOWLEDGES - 1;
/// How many packets may be on their way at once. It divides the range of numbers.
const WINDOW: usize = 64;
/// A varint of a `u32` is complete within this many bytes.
const MAX_LENGTH_BYTES: usize = 5;

#[derive(Debug)]
struct InFlight {
    packet: Vec<u8>,
    sent_ms: u64,
}

#[derive(Debug)]
pub(super) struct Link {
    resend_after: Option<Duration>,
    max_message_bytes: usize,
    unsent: Vec<u8>,
    in_flight: VecDeque<InFlight>,
    /// The number of the first packet in flight.
    oldest: u16,
    /// Buffers of acknowledged packets, kept so that a steady stream allocates nothing.
    spare: Vec<Vec<u8>>,
    /// The number of the packet that continues the incoming stream.
    expected: u16,
    /// Pieces that came before their turn, by number modulo the window. An empty one has not come.
    early: Vec<Vec<u8>>,
    arrived: Vec<u8>,
    /// How much of `arrived` has been handed out.
    read: usize,
    owes_acknowledgement: bool,
}

impl Link {
    pub fn new(resend_after: Option<Duration>, max_message_bytes: usize) -> Self {
        Self {
            resend_after,
            max_message_bytes,
            unsent: Vec::new(),
            in_flight: VecDeque::new(),
            oldest: 0,
            spare: Vec::new(),
            expected: 0,
            early: vec![Vec::new(); WINDOW],
            arrived: Vec::new(),
            read: 0,
            owes_acknowledgement: false,
        }
    }

    pub fn send(&mut self, message: &[u8]) {
        encode(&(message.len() as u32), &mut self.unsent);
        self.unsent.extend_from_slice(message);
    }

    /// Bytes that wait for room in the window.
    pub fn backlog(&self) -> usize {
        self.unsent.len()
    }

    /// Hands out the packets that are due.
    pub fn flush(&mut self, now_ms: u64, mut transmit: impl FnMut(&[u8])) {
        if std::mem::take(&mut self.owes_acknowledgement) {
            transmit(&(ACKNOWLEDGES | self.expected).to_le_bytes());
        }
        let overdue =
            |sent_ms: u64| self.resend_after.is_some_and(|wait| now_ms.abs_diff(sent_ms) >= wait.as_millis() as u64);
        for waiting in self.in_flight.iter_mut().filter(|waiting| overdue(waiting.sent_ms)) {
            waiting.sent_ms = now_ms;
            transmit(&waiting.packet);
        }
        let mut sent = 0;
        for piece in self.unsent.chunks(MAX_PACKET_BYTES - HEADER_BYTES).take(WINDOW - self.in_flight.len()) {
            let mut packet = self.spare.pop().unwrap_or_default();
            packet.clear();
            packet.extend(((self.oldest + self.in_flight.len() as u16) & NUMBER_MASK).to_le_bytes());
            packet.extend_from_slice(piece);
            transmit(&packet);
            self.in_flight.push_back(InFlight { packet, sent_ms: now_ms });
            sent += piece.len();
        }
        self.unsent.drain(..sent);
    }

    /// Takes in a packet. Read every message before the next one, which keeps the buffers bounded.
    pub fn receive(&mut self, packet: &[u8]) -> Result<(), SyncError> {
        let (&header, piece) = packet.split_first_chunk().ok_or(SyncError::Malformed("a packet is too short"))?;
        if packet.len() > MAX_PACKET_BYTES {
            return Err(SyncError::Malformed("a packet is too long"));
        }
        let header = u16::from_le_bytes(header);
        if header & ACKNOWLEDGES != 0 {
            let count = usize::from(header.wrapping_sub(self.oldest) & NUMBER_MASK);
            if count <= self.in_flight.len() {
                self.spare.extend(self.in_flight.drain(..count).map(|done| done.packet));
                self.oldest = header & NUMBER_MASK;
            }
            return Ok(());
        }
        self.owes_acknowledgement = true;
        self.arrived.drain(..std::mem::take(&mut self.read));
        let slot = |number: u16| usize::from(number) % WINDOW;
        match usize::from(header.wrapping_sub(self.expected) & NUMBER_MASK) {
            0 => {
                self.arrived.extend_from_slice(piece);
                self.expected = (self.expected + 1) & NUMBER_MASK;
                while !self.early[slot(self.expected)].is_empty() {
                    self.arrived.append(&mut self.early[slot(self.expected)]);
                    self.expected = (self.expected + 1) & NUMBER_MASK;
                }
            }
            1..WINDOW => piece.clone_into(&mut self.early[slot(header)]),
            _ => {}
        }
        Ok(())
    }

    /// The next whole message. After an error the stream cannot go on.
    pub fn next_message(&mut self) -> Result<Option<&[u8]>, SyncError> {
        let unread = &self.arrived[self.read..];
        match postcard::take_from_bytes::<u32>(unread) {
            Ok((length, rest)) if length as usize <= self.max_message_bytes => {
                let message = rest.get(..length as usize);
                self.read += message.map_or(0, |message| unread.len() - rest.len() + message.len());
                Ok(message)
            }
            Err(_) if unread.len() < MAX_LENGTH_BYTES => Ok(None),
            _ => Err(SyncError::Malformed("a message is too long")),
        }
    }
}
