//! The other players, drawn a little in the past so that there are always two poses to move between.

use std::collections::{BTreeMap, VecDeque};

use hemiola_foliage::Time;

use super::protocol::{MAX_PLAYERS, Pose};
use crate::player::turn_between;
use crate::{Creature, Player};

/// A player who is not heard of for this many milliseconds has left.
const GONE_AFTER: u64 = 2500;
const POSES_KEPT: usize = 12;

struct Other {
    /// Oldest first, and never empty.
    poses: VecDeque<Pose>,
    heard: Time,
    /// How far in the past it is drawn, and how far it would have had to be lately, in milliseconds.
    delay: f32,
    needed: f32,
    player: Player,
}

#[derive(Default)]
pub(super) struct Others(BTreeMap<u16, Other>);

impl Others {
    pub(super) fn hear(&mut self, id: u16, pose: Pose, now: Time) {
        let age = |pose: &Pose| (pose.age_at(now.0 as u16) as f32).clamp(0.0, 1500.0);
        if let Some(other) = self.0.get_mut(&id) {
            other.heard = now;
            let newest = other.poses[other.poses.len() - 1];
            if !(0..2000).contains(&pose.age_at(newest.stamp)) {
                other.needed = other.needed.max(age(&newest) + 20.0);
                other.poses.drain(..(other.poses.len() + 1).saturating_sub(POSES_KEPT));
                other.poses.push_back(pose);
            }
        } else if self.0.len() < 2 * MAX_PLAYERS {
            let (delay, player) = (age(&pose) + 120.0, Player { id, ..Player::default() });
            self.0.insert(id, Other { poses: [pose].into(), heard: now, delay, needed: delay, player });
        }
    }

    pub(super) fn place(&mut self, creatures: &[Creature], now: Time, dt: f32) {
        self.0.retain(|_, other| now.0.abs_diff(other.heard.0) < GONE_AFTER);
        for other in self.0.values_mut() {
            // The delay changes by at most a quarter of the time that passes, which the eye takes for a change of pace.
            other.delay += (other.needed - other.delay).clamp(-100.0 * dt, 250.0 * dt);
            other.needed -= 30.0 * dt;
            let then = (now.0 as u16).wrapping_sub(other.delay.max(0.0) as u16);
            let before = other.poses.iter().rposition(|pose| pose.age_at(then) >= 0).unwrap_or(0);
            let (from, to) = (other.poses[before], other.poses[(before + 1).min(other.poses.len() - 1)]);
            let share = (from.age_at(then) as f32 / from.age_at(to.stamp).max(1) as f32).clamp(0.0, 1.0);
            let [(start, facing), (end, will_face)] =
                [from, to].map(|pose| pose.resolve(pose.riding.and_then(|id| creatures.get(id.index()))));
            other.player.position = start.lerp(end, share);
            other.player.heading = facing + turn_between(facing, will_face) * share;
            other.player.speed = f32::from(to.speed) / 10.0;
            other.player.riding = to.riding.filter(|id| id.index() < creatures.len());
            other.player.swing_legs(dt);
        }
    }

    pub(super) fn players(&self) -> impl Iterator<Item = Player> {
        self.0.values().map(|other| other.player)
    }
}
