//! One animal's life: the tick function that every strategy calls.
//!
//! A tick may stand for a sixtieth of a second or for a minute. Three things keep it stable either way: the
//! group's place is a function of the clock, rates are applied as exponential decay, and an animal never picks a
//! speed that would carry it past its goal within another wait of the same length.

use std::f32::consts::TAU;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles, vec3, vec3a};

use super::habitat::{Habitat, Horn};
use super::species::{Gait, Habits, Species};
use super::{angles, escape};
use crate::random::{Random, fold};
use crate::terrain::{Ground, Terrain};

/// The fear of a startled animal. It runs flat out while its fear is above 1, which is for two seconds.
const PANIC: f32 = 2.4;
/// It is back when it is this many metres from its spot.
const BACK: f32 = 2.0;

/// What an animal published at its last tick: enough to draw it moving until the next one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct AnimalView {
    /// Where its feet were.
    pub position: [f32; 3],
    /// [`Game::seconds`](crate::Game::seconds) at that tick.
    pub time: f32,
    /// In metres a second. It follows the slope of the ground.
    pub velocity: [f32; 3],
    /// It looks along `(sin, 0, cos)` of this angle, also while it stands still.
    pub heading: f32,
}

impl AnimalView {
    /// For this many seconds after a tick, an animal holds its velocity exactly. Its next tick starts from where
    /// [`position_at`](Self::position_at) puts it, so it does not jump.
    pub const COAST: f32 = 2.0;

    /// Where to draw it at `seconds`.
    #[inline]
    pub fn position_at(&self, seconds: f32) -> Vec3 {
        Vec3::from(self.position) + Vec3::from(self.velocity) * (seconds - self.time).min(Self::COAST)
    }
}

/// How much an animal does in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    Full,
    /// It minds neither its neighbours nor the creatures' feet, which does not show from afar.
    Coarse,
}

impl Detail {
    /// Under a strategy that knows distances, an animal this many metres from the player is in full detail.
    pub(super) const FULL_WITHIN: f32 = 100.0;

    #[inline]
    pub(super) fn at(distance: f32) -> Self {
        if distance <= Self::FULL_WITHIN { Self::Full } else { Self::Coarse }
    }

    /// In a set without tiers, everyone is in tier 0.
    #[inline]
    pub(super) fn of_tier(tier: usize) -> Self {
        if tier == 0 { Self::Full } else { Self::Coarse }
    }
}

/// Animals that keep together. They have consecutive slots.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub home: Vec2,
    /// Where on its round the group starts, in radians. The sign gives the direction.
    pub phase: f32,
    pub first: u32,
    pub len: u32,
}

impl Group {
    /// The middle of the group and its velocity: a round about its home that swells and shrinks.
    #[inline(always)]
    fn centre(&self, habits: &Habits, seconds: f32) -> (Vec2, Vec2) {
        let pace = if habits.gait == Gait::Flock { 0.85 } else { 0.25 };
        let turn_rate = (pace * habits.cruise / habits.range).copysign(self.phase);
        let outward = angles::direction(self.phase + turn_rate * seconds);
        let radius = habits.range * (0.8 + 0.4 * outward.x * outward.y);
        (self.home + outward * radius, outward.perp() * radius * turn_rate)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Activity {
    Roam,
    Feed,
    Rest,
    /// It runs from the horn, and then hurries back to its group.
    Flight,
}

/// The state of an animal of any species.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    position: Vec3,
    velocity: Vec3,
    heading: f32,
    time: f32,
    /// Where it wants to be, relative to the middle of its group.
    spot: Vec3,
    /// Seconds until it picks another spot.
    patience: f32,
    /// The needs run from 0 to 1, and fear up to [`PANIC`].
    hunger: f32,
    fatigue: f32,
    fear: f32,
    activity: Activity,
    /// The last blast of the horn that it knows of.
    heard: u8,
    /// The direction in which it runs from the horn, in 127ths, or zero.
    escape: [i8; 2],
    random: Random,
    group: Group,
    pub slot: u32,
}

impl Body {
    pub(super) fn new(species: Species, slot: u32, group: Group, mut random: Random, habitat: &Habitat) -> Self {
        let habits = species.habits();
        let spot = pick_spot(habits, &mut random);
        let (centre, drift) = group.centre(habits, habitat.seconds);
        let at = centre + spot.xz();
        Self {
            position: vec3(at.x, habitat.terrain.ground(at).height + habits.altitude + spot.y, at.y),
            velocity: if habits.gait == Gait::Herd { Vec3::ZERO } else { vec3(drift.x, 0.0, drift.y) },
            heading: random.between(0.0, TAU),
            time: habitat.seconds,
            spot,
            patience: random.between(0.0, 3.0),
            hunger: random.unit(),
            fatigue: random.between(0.0, 0.8),
            fear: 0.0,
            activity: Activity::Roam,
            heard: habitat.horn.blast,
            escape: [0; 2],
            random,
            group,
            slot,
        }
    }

    #[inline]
    pub(super) fn view(&self) -> AnimalView {
        let (position, velocity) = (self.position.into(), self.velocity.into());
        AnimalView { position, time: self.time, velocity, heading: self.heading }
    }

    /// The slot of the first animal in its group.
    pub(super) fn leader(&self) -> u32 {
        self.group.first
    }

    pub(super) fn hash(&self) -> u64 {
        let needs = [self.hunger, self.fatigue, self.fear, self.patience];
        let view: [f32; 8] = bytemuck::cast(self.view());
        view.into_iter().chain(needs).fold(self.slot.into(), |hash, value| fold(hash, value.to_bits().into()))
    }

    /// Lives through `dt` seconds. `kin` is what the animals of its species last published, by slot.
    ///
    /// Inlined so that each species gets a copy with its habits folded in.
    #[inline(always)]
    pub(super) fn live(&mut self, habits: &Habits, habitat: &Habitat, kin: &[AnimalView], dt: f32, detail: Detail) {
        let (centre, drift) = self.group.centre(habits, habitat.seconds);
        let (before, minds_solids) = (self.position.xz(), habits.gait != Gait::Flock);
        self.travel(habits, centre, dt);
        if minds_solids && !habitat.is_clear(before, self.position.xz()) {
            let at = habitat.stop_short(before, self.position.xz());
            self.position = vec3(at.x, self.position.y, at.y);
        }
        self.time = habitat.seconds;
        let ground = habitat.terrain.ground(self.position.xz());
        let from_player = self.position - habitat.player;
        self.feel(habits, &ground, from_player, dt);
        if self.heard != habitat.horn.blast {
            self.hear_horn(habits, habitat);
        }
        self.choose_spot(habits, &habitat.terrain, centre, dt);

        let horizon = dt.min(AnimalView::COAST);
        let to_spot = centre + self.spot.xz() - self.position.xz();
        if self.activity == Activity::Flight && self.fear == 0.0 && to_spot.length_squared() < BACK * BACK {
            self.activity = Activity::Roam;
        }
        let pace = if self.activity == Activity::Flight { 0.8 * habits.sprint } else { habits.cruise };
        let seek = (to_spot / horizon.max(1.0)).clamp_length_max(pace);
        let (apart, together) = match detail {
            Detail::Full => self.watch_neighbours(habits, kin),
            Detail::Coarse => (Vec2::ZERO, self.velocity.xz()),
        };
        let away = if self.escape == [0; 2] { from_player.xz() } else { self.escape.map(f32::from).into() };
        let flee = away.normalize_or(Vec2::X) * habits.sprint;
        let calm = match (habits.gait, self.activity) {
            (Gait::Herd, Activity::Rest) => Vec2::ZERO,
            (Gait::Herd, Activity::Feed) => 0.15 * seek + apart,
            // Walkers slow down uphill.
            (Gait::Herd, Activity::Roam | Activity::Flight) => {
                (0.85 * seek + 0.15 * together + apart) / (1.0 + ground.slope.dot(seek).max(0.0))
            }
            (Gait::Flock, _) => 0.7 * drift + 0.3 * together + 0.6 * seek + apart,
            (Gait::Swarm, Activity::Roam | Activity::Flight) => {
                drift + seek + apart + self.random.in_disc() * habits.cruise
            }
            (Gait::Swarm, _) => 0.5 * seek + apart,
        };
        let minds_feet = habits.gait == Gait::Herd && detail == Detail::Full;
        let aside = if minds_feet { habitat.away_from_feet(self.position.xz()) } else { Vec2::ZERO };
        let wish = (calm.lerp(flee, self.fear.min(1.0)) + 2.0 * habits.sprint * aside).clamp_length_max(habits.sprint);
        let response = 1.0 - decay(habits.agility * dt);
        let mut velocity = self.velocity.xz().lerp(wish, response);
        if minds_solids {
            velocity = habitat.steer(self.position.xz(), velocity, (2.0 * horizon).clamp(0.3, AnimalView::COAST));
        }
        if velocity.length_squared() > 0.01 {
            self.heading = angles::heading(velocity);
        }
        let climb = self.follow_ground(habits, &habitat.terrain, &ground, velocity, horizon, response);
        self.velocity = vec3(velocity.x, climb, velocity.y);
    }

    /// Within earshot, a walker searches for a way out, and a flyer takes the straight one.
    #[inline(never)]
    fn hear_horn(&mut self, habits: &Habits, habitat: &Habitat) {
        let (at, Horn { blast, place }) = (self.position.xz(), habitat.horn);
        self.heard = blast;
        if at.distance_squared(place) > Horn::RANGE * Horn::RANGE {
            return;
        }
        let way = if habits.gait == Gait::Herd {
            habitat.startled.fetch_add(1, Relaxed);
            escape::way_out(habitat, at, place)
        } else {
            (at - place).try_normalize()
        };
        self.escape = (way.unwrap_or_default() * 127.0).to_array().map(|axis| axis as i8);
        (self.fear, self.activity) = (PANIC, Activity::Flight);
    }

    /// Moves as it was drawn moving, then spends what is left of a long wait on catching up with the group.
    #[inline(always)]
    fn travel(&mut self, habits: &Habits, centre: Vec2, dt: f32) {
        self.position += self.velocity * dt.min(AnimalView::COAST);
        if dt > AnimalView::COAST {
            let at = self.position.xz().move_towards(centre + self.spot.xz(), habits.cruise * (dt - AnimalView::COAST));
            self.position = vec3(at.x, self.position.y, at.y);
        }
    }

    /// Updates the needs, and takes up the activity that the most pressing one calls for.
    #[inline(always)]
    fn feel(&mut self, habits: &Habits, ground: &Ground, from_player: Vec3, dt: f32) {
        let threat = (2.0 - 2.0 * from_player.length() / habits.wariness).clamp(0.0, 1.0);
        self.escape = if self.fear - 0.7 * dt > threat { self.escape } else { [0; 2] };
        self.fear = threat.max(self.fear - 0.7 * dt);
        let effort = self.velocity.length() / habits.sprint;
        let (eating, resting) = match self.activity {
            Activity::Roam | Activity::Flight => (0.0, 0.0),
            Activity::Feed => (0.06 + 0.14 * ground.lushness, 0.0),
            Activity::Rest => (0.0, 0.12),
        };
        self.hunger = (self.hunger + (0.025 - eating) * dt).clamp(0.0, 1.0);
        self.fatigue = (self.fatigue + (0.006 + 0.04 * effort - resting) * dt).clamp(0.0, 1.0);
        self.activity = match self.activity {
            Activity::Flight => Activity::Flight,
            _ if self.fear > 0.2 => Activity::Roam,
            Activity::Feed if self.hunger > 0.1 => Activity::Feed,
            Activity::Rest if self.fatigue > 0.1 => Activity::Rest,
            _ if self.fatigue > 0.9 => Activity::Rest,
            _ if self.hunger > 0.85 => Activity::Feed,
            _ => Activity::Roam,
        };
    }

    /// Now and then moves to another part of the group. A hungry animal takes the lusher of two.
    #[inline(always)]
    fn choose_spot(&mut self, habits: &Habits, terrain: &Terrain, centre: Vec2, dt: f32) {
        self.patience -= dt;
        if self.patience > 0.0 {
            return;
        }
        self.patience = self.random.between(0.5, 1.5) * if habits.gait == Gait::Swarm { 1.2 } else { 6.0 };
        let candidate = pick_spot(habits, &mut self.random);
        let lushness = |spot: Vec3| terrain.ground(centre + spot.xz()).lushness;
        if self.hunger < 0.6 || lushness(candidate) > lushness(self.spot) {
            self.spot = candidate;
        }
    }

    /// The push away from neighbours that are too near, and their mean velocity. Like a real starling, an animal
    /// minds a fixed few companions and not whoever is closest, so this needs no spatial search.
    #[inline(always)]
    fn watch_neighbours(&self, habits: &Habits, kin: &[AnimalView]) -> (Vec2, Vec2) {
        let first = self.slot.saturating_sub(3).max(self.group.first);
        let end = (self.slot + 4).min(self.group.first + self.group.len);
        let room = 0.25 * habits.spread;
        let (mut apart, mut together) = (Vec3A::ZERO, Vec3A::ZERO);
        // Its own view is among them. That puts it where it now stands, and so gives no push.
        for neighbour in &kin[first as usize..end as usize] {
            let velocity = Vec3A::from(neighbour.velocity);
            let waited = self.time - neighbour.time;
            let at =
                Vec3A::from(neighbour.position) + velocity * Vec3A::splat(waited).min(Vec3A::splat(AnimalView::COAST));
            let away = (Vec3A::from(self.position) - at) * vec3a(1.0, 0.0, 1.0);
            apart += away * (1.0 - away.dot_into_vec(away) * (1.0 / (room * room))).max(Vec3A::ZERO);
            together += velocity;
        }
        (apart.xz() * (habits.cruise / room), together.xz() / (end - first) as f32)
    }

    /// Puts the animal on or above the ground, and returns the rate of climb that keeps it there.
    #[inline(always)]
    fn follow_ground(
        &mut self,
        habits: &Habits,
        terrain: &Terrain,
        ground: &Ground,
        velocity: Vec2,
        horizon: f32,
        response: f32,
    ) -> f32 {
        let lead = horizon.max(if habits.gait == Gait::Herd { 0.05 } else { 0.8 });
        let ahead = terrain.ground(self.position.xz() + velocity * lead).height;
        if habits.gait == Gait::Herd {
            self.position.y = ground.height;
            return (ahead - ground.height) / lead;
        }
        self.position.y = self.position.y.max(ground.height + 0.15);
        let lowering = match (self.activity, habits.gait) {
            (Activity::Roam | Activity::Flight, _) => 1.0,
            (_, Gait::Flock) => 0.85,
            _ => 0.3,
        };
        let wanted = ahead + lowering * (habits.altitude + self.spot.y);
        let climb = ((wanted - self.position.y) / lead).clamp(-habits.cruise, habits.sprint);
        self.velocity.y + (climb - self.velocity.y) * response
    }
}

/// Close to e to the power of `-x`, for `x` of 0 or more.
#[inline(always)]
fn decay(x: f32) -> f32 {
    1.0 / (1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0))))
}

fn pick_spot(habits: &Habits, random: &mut Random) -> Vec3 {
    let across = random.in_disc() * habits.spread;
    let up = random.between(-0.5, 0.5) * habits.spread.min(habits.altitude);
    vec3(across.x, up, across.y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_animal_stays_near_home_and_above_ground_however_long_it_waits() {
        let terrain = std::sync::Arc::new(Terrain::new(1, 150.0));
        for (species, dt) in Species::ALL.into_iter().flat_map(|s| [0.0, 0.016, 0.5, 7.0, 3600.0].map(|dt| (s, dt))) {
            let habits = species.habits();
            let mut habitat = Habitat::new(terrain.clone(), Vec3::ZERO);
            let group = Group { home: Vec2::splat(5.0), phase: 1.0, first: 0, len: 5 };
            let mut bodies: Vec<_> =
                (0..5).map(|slot| Body::new(species, slot, group, Random::new(1, slot.into()), &habitat)).collect();
            for _ in 0..600 {
                habitat.seconds += dt;
                let kin: Vec<_> = bodies.iter().map(Body::view).collect();
                for body in &mut bodies {
                    body.live(habits, &habitat, &kin, dt, Detail::of_tier(body.slot as usize % 2));
                    let strayed = body.position.xz().distance(group.home);
                    assert!(strayed < habits.range + habits.spread + 3.0 * habits.sprint, "{species:?} at {dt} s");
                    let above = body.position.y - terrain.height(body.position.x, body.position.z);
                    assert!((0.0..=2.0 * habits.altitude + 5.0).contains(&above), "{species:?} at {dt} s: {above}");
                }
            }
        }
    }
}
