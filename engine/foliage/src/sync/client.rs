//! The client's side: applies what the server decided, and asks for a repair when a checksum differs.

use std::time::Duration;

use super::clock::Clock;
use super::link::Link;
use super::manifest::Manifest;
use super::message::{Notice, PROTOCOL, Request};
use super::{Checksum, SyncError, SyncSettings};
use crate::envelope::{decode, encode};
use crate::garden::{Harvest, NEVER, Records};
use crate::{Garden, HostId, KindId, Removed, StructureId, Time};

/// More than the records of one garden can take, without its fellings; and more than a felling can.
const MAX_GARDEN_BYTES: usize = 8192;
const MAX_FELLING_BYTES: usize = 16;
const UNFIT: SyncError = SyncError::Malformed("a record does not fit its garden");

/// Keeps local gardens equal to a [`SyncServer`](crate::SyncServer)'s. Make a new one for each connection.
///
/// `local` is always the time on any steady clock of the client's, such as `start.elapsed()`.
#[derive(Debug)]
pub struct SyncClient {
    link: Link,
    /// The server's time in the last notice.
    stamp: Time,
    clock: Option<Clock>,
    checksum: Option<Checksum>,
    awaits_snapshot: bool,
    resyncs: u32,
    removed: Vec<Removed>,
    failure: Option<SyncError>,
}

impl SyncClient {
    /// Starts to join. The gardens must wear the same presets as the server's, host by host; their state is replaced.
    pub fn new(gardens: &[Garden], settings: SyncSettings) -> Self {
        let mut manifest = Vec::new();
        encode(&Manifest::new(gardens), &mut manifest);
        let longest = gardens.iter().fold(MAX_GARDEN_BYTES, |bytes, garden| {
            let plants = garden.possible_presets().iter().map(|preset| preset.plants().len()).max().unwrap_or(0);
            bytes.saturating_add(MAX_GARDEN_BYTES + MAX_FELLING_BYTES * plants)
        });
        let mut client = Self {
            link: Link::new(settings.resend_after, longest),
            stamp: Time(0),
            clock: None,
            checksum: None,
            awaits_snapshot: true,
            resyncs: 0,
            removed: Vec::new(),
            failure: None,
        };
        client.request(&Request::Hello {
            protocol: PROTOCOL,
            game_protocol: settings.game_protocol,
            manifest: &manifest,
        });
        client
    }

    /// Takes in a packet from the server. After an error the connection is over, and every later call repeats it.
    ///
    /// `on_removed` gets the plants that each harvest or build takes, in the form that
    /// [`DebrisQueue::push`](crate::DebrisQueue::push) wants. Joining and repairs take none.
    pub fn receive(
        &mut self,
        packet: &[u8],
        local: Duration,
        gardens: &mut [Garden],
        on_removed: impl FnMut(&mut [Garden], HostId, &mut Vec<Removed>),
    ) -> Result<(), SyncError> {
        if self.failure.is_none() {
            self.failure = self.read(packet, local, gardens, on_removed).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Call once a frame: hands `transmit` each packet to send to the server.
    pub fn update(&mut self, local: Duration, transmit: impl FnMut(&[u8])) {
        self.link.flush(local.as_millis() as u64, transmit);
    }

    /// The server's time as seen from here, which is behind by the one-way delay. `None` until the client has joined.
    pub fn time(&self, local: Duration) -> Option<Time> {
        self.clock.map(|clock| clock.time(local))
    }

    /// This client's own hash at the time of the server's latest checksum.
    pub fn checksum(&self) -> Option<Checksum> {
        self.checksum
    }

    /// How many times its state was found to differ, and was repaired.
    pub fn resyncs(&self) -> u32 {
        self.resyncs
    }

    fn read(
        &mut self,
        packet: &[u8],
        local: Duration,
        gardens: &mut [Garden],
        mut on_removed: impl FnMut(&mut [Garden], HostId, &mut Vec<Removed>),
    ) -> Result<(), SyncError> {
        self.link.receive(packet)?;
        while let Some(message) = self.link.next_message()? {
            let (elapsed, notice): (i64, Notice) = decode(message).ok_or(SyncError::Malformed("an unknown message"))?;
            self.stamp = Time(self.stamp.0.wrapping_add_signed(elapsed));
            if let Some(host) = self.apply(notice, gardens)? {
                on_removed(gardens, HostId(host), &mut self.removed);
                self.removed.clear();
            }
            self.clock.get_or_insert(Clock::new(self.stamp, local)).observe(self.stamp, local);
        }
        Ok(())
    }

    /// Returns the host that lost plants, if one did.
    fn apply(&mut self, notice: Notice, gardens: &mut [Garden]) -> Result<Option<u32>, SyncError> {
        let now = self.stamp;
        match notice {
            Notice::Refused(reason) => {
                return Err(SyncError::Refused(reason.chars().filter(|c| !c.is_control()).collect()));
            }
            Notice::Snapshot(all) => {
                let all: Vec<Records> = all.into_iter().map(Option::unwrap_or_default).collect();
                if all.len() != gardens.len() || !all.iter().zip(&*gardens).all(|(new, old)| new.fit(old)) {
                    return Err(UNFIT);
                }
                for (records, garden) in all.iter().zip(gardens).filter(|(new, old)| old.records(now) != **new) {
                    garden.set_records(records, now);
                }
                self.resyncs += u32::from(self.clock.is_some());
                self.awaits_snapshot = false;
            }
            _ if self.clock.is_none() => return Err(SyncError::Malformed("a change came before the state")),
            Notice::Checksum(expected) => {
                let (checksum, found) = Checksum::take(gardens, now);
                self.checksum = Some(checksum);
                self.repair_unless(found == expected);
            }
            Notice::Harvest { host, kind, index, age } => {
                let garden = fitting(gardens, host, |garden| Records::harvest_fits(garden.preset(), kind, index))?;
                garden.apply_harvest(KindId(kind), Harvest { index, time: now.before(age) }, &mut self.removed);
                return Ok(Some(host));
            }
            Notice::Clear { host, entry, age } => {
                let garden = fitting(gardens, host, |_| true)?;
                let applied =
                    garden.apply_clearing(entry.clearing(garden.preset(), now), now.before(age), &mut self.removed);
                self.repair_unless(applied.is_ok());
                return Ok(Some(host));
            }
            Notice::Fell { host, plant, age } => {
                let garden = fitting(gardens, host, |garden| (plant as usize) < garden.preset().plants().len())?;
                let time = age.map(|age| now.before(age));
                garden.apply_felling(plant, time.unwrap_or(NEVER), time.unwrap_or(now), &mut self.removed);
                return Ok(Some(host));
            }
            Notice::Lift { host, id, age } => {
                let applied = fitting(gardens, host, |_| true)?.apply_lift(StructureId(id), now.before(age));
                self.repair_unless(applied.is_ok());
            }
            Notice::Replace { host, records } => {
                fitting(gardens, host, |garden| records.fit(garden))?.set_records(&records, now);
            }
        }
        Ok(None)
    }

    fn repair_unless(&mut self, sound: bool) {
        if !sound && !std::mem::replace(&mut self.awaits_snapshot, true) {
            self.request(&Request::Repair);
        }
    }

    fn request(&mut self, request: &Request) {
        let mut message = Vec::new();
        encode(request, &mut message);
        self.link.send(&message);
    }
}

fn fitting(gardens: &mut [Garden], host: u32, fits: impl Fn(&Garden) -> bool) -> Result<&mut Garden, SyncError> {
    gardens.get_mut(host as usize).filter(|garden| fits(garden)).ok_or(UNFIT)
}
