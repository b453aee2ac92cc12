//! One connected player, as the server knows it.

use std::time::Duration;

use glam::Vec3;

use super::allowance::Allowance;
use super::protocol::Pose;
use super::roster::{Account, Challenge};
use crate::creature::Valley;
use crate::player::RUN;
use crate::{Pack, Player};

/// A client has this many seconds to introduce itself and join.
const SECONDS_TO_JOIN: f32 = 30.0;
/// A refused one is kept this long, so that it hears why.
const SECONDS_TO_HEAR: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    AwaitingVersion,
    AwaitingName(Challenge),
    /// It has been welcomed, and is building the world.
    Joining,
    Playing,
    Refused,
}

pub(super) struct Guest {
    pub id: u16,
    /// Empty if it gave none.
    pub name: String,
    /// Where its pack is kept, if it has a secret.
    pub account: Option<Account>,
    pub pack: Pack,
    /// Whether a script has changed the pack since the guest was last told of it.
    pub pack_is_news: bool,
    pub stage: Stage,
    pub map: u8,
    /// For each map, the number of the last change that it was sent. Empty until it has opened the maps.
    pub changes_seen: Vec<u64>,
    /// Where the server takes it to be, and what the others are told.
    pub position: Vec3,
    pub pose: Option<Pose>,
    pub requests: Allowance,
    /// Requests that may be refused as too fast before the client is turned away.
    pub patience: Allowance,
    /// In metres: a run on a walking creature with time to spare, and a burst for climbs and lost packets.
    travel: Allowance,
    seconds_left: f32,
}

impl Guest {
    pub(super) fn new(id: u16, position: Vec3) -> Self {
        Self {
            id,
            name: String::new(),
            account: None,
            pack: Pack::default(),
            pack_is_news: false,
            stage: Stage::AwaitingVersion,
            map: 0,
            changes_seen: Vec::new(),
            position,
            pose: None,
            requests: Allowance::new(10.0, 20.0),
            patience: Allowance::new(10.0, 100.0),
            travel: Allowance::new(RUN + 4.0, 40.0),
            seconds_left: SECONDS_TO_JOIN,
        }
    }

    /// Returns false once it has outstayed its stage.
    pub(super) fn pass(&mut self, seconds: f32) -> bool {
        for allowance in [&mut self.requests, &mut self.patience, &mut self.travel] {
            allowance.refill(seconds);
        }
        self.seconds_left -= seconds;
        self.stage == Stage::Playing || self.seconds_left > 0.0
    }

    pub(super) fn refuse(&mut self) {
        (self.stage, self.seconds_left, self.pose) = (Stage::Refused, SECONDS_TO_HEAR, None);
    }

    /// Moves it to where it says it is, or as far that way as it could have got. Returns false for a pose that no
    /// client would send.
    pub(super) fn follow(&mut self, claimed: Pose, valley: &Valley, clock: Duration) -> bool {
        if claimed.riding.is_some_and(|creature| creature.index() >= valley.ids().len()) {
            return false;
        }
        let overtaken = self.pose.is_some_and(|last| (0..2000).contains(&claimed.age_at(last.stamp)));
        if !overtaken {
            let (wanted, heading) = claimed.resolve(claimed.riding.map(|id| valley.creature(id, clock)).as_ref());
            let distance = wanted.distance(self.position);
            let allowed = self.travel.take_up_to(distance);
            self.position = self.position.move_towards(wanted, allowed);
            let held_back = Player { position: self.position, heading, ..Player::default() };
            self.pose = Some(if allowed < distance { Pose::new(&held_back, None, clock.into()) } else { claimed });
        }
        true
    }

    /// For the log.
    pub(super) fn label(&self) -> String {
        if self.name.is_empty() { format!("player {}", self.id) } else { format!("player {} ({})", self.id, self.name) }
    }
}
