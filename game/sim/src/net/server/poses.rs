//! Which players each client is told about.

use std::collections::BTreeMap;

use super::Messages;
use crate::net::guest::{Guest, Stage};
use crate::net::protocol::{self, Pose, encode};

/// Ten times a second, a client hears of the players nearest to it, and of some of the rest in turn.
const TICKS_PER_POSES: u64 = 3;
const NEAREST: usize = 20;
const IN_TURN: usize = 11;

/// Tells each client where the others are, if that is due in this tick.
pub(super) fn share(guests: &BTreeMap<u64, Guest>, before: u64, tick: u64, out: &mut Messages) {
    if before / TICKS_PER_POSES == tick / TICKS_PER_POSES {
        return;
    }
    let seen: Vec<_> =
        guests.values().filter_map(|guest| Some((guest.id, guest.pose?, guest.position, guest.map))).collect();
    let mut others = Vec::new();
    for (&client, guest) in guests.iter().filter(|(_, guest)| guest.stage == Stage::Playing) {
        others.clear();
        others.extend(seen.iter().filter(|(id, .., map)| *id != guest.id && *map == guest.map));
        if others.len() > NEAREST + IN_TURN {
            let distance = |other: &(u16, Pose, glam::Vec3, u8)| other.2.distance_squared(guest.position);
            others.select_nth_unstable_by(NEAREST, |a, b| distance(a).total_cmp(&distance(b)));
            // The turn goes by id, so that it is not upset as players move about.
            let first = (tick / TICKS_PER_POSES * IN_TURN as u64 % protocol::MAX_PLAYERS as u64) as usize;
            others[NEAREST..]
                .sort_unstable_by_key(|other| (usize::from(other.0) + 1024 - first) % protocol::MAX_PLAYERS);
            others.truncate(NEAREST + IN_TURN);
        }
        if !others.is_empty() {
            let poses: Vec<(u16, Pose)> = others.iter().map(|&(id, pose, ..)| (id, pose)).collect();
            out.push((client, encode(&poses)));
        }
    }
}
