//! What the autoplayer does to the creatures that it passes: it harvests, builds, and now and then takes a ride.

use glam::{Vec2, Vec3};
use groveback_sim::{CreatureId, Event, Game, Input, Request, StructureKind};
use hemiola_trace::Stat;

/// Seconds between two deeds, and from the end of one call on a creature to the next.
const PACE: f64 = 0.3;
const REST: f64 = 8.0;
/// Seconds on a creature's back.
const RIDE: f64 = 6.0;
/// A garden with this many structures loses one before it gets another.
const CROWDED: usize = 5;

#[derive(Clone, Copy)]
enum Deed {
    Harvest,
    Fell,
    MakeRoom,
    Build,
    Climb,
}

const CALL: [Deed; 7] =
    [Deed::Harvest, Deed::Harvest, Deed::Harvest, Deed::MakeRoom, Deed::Build, Deed::Fell, Deed::Climb];

pub struct Errands {
    random: fastrand::Rng,
    /// An index into [`CALL`], and the game time before which nothing is done.
    next: (usize, f64),
    /// Harvests take the kinds in turn, so that the pack holds what a structure costs.
    harvests: usize,
    calls: u32,
    stroll: Vec2,
    counts: [Stat; 4],
}

impl Errands {
    pub fn new(seed: u64) -> Self {
        let counts = ["harvests", "builds", "refusals", "rides"].map(|name| Stat::counter(&format!("autoplay/{name}")));
        Self { random: fastrand::Rng::with_seed(seed), next: (0, 0.0), harvests: 0, calls: 0, stroll: Vec2::X, counts }
    }

    /// Adds to the next frame's input.
    pub fn run(&mut self, game: &Game, seconds: f64, input: &mut Input) {
        let [harvests, builds, refusals, rides] = self.counts;
        for event in game.events() {
            match event {
                Event::Harvested { .. } => harvests.add(1.0),
                Event::Built { .. } => builds.add(1.0),
                Event::Refused(_) => refusals.add(1.0),
                _ => {}
            }
        }
        let (deed, due) = self.next;
        if game.player().riding.is_some() && input.travel.is_none() {
            (input.movement, input.run) = (self.stroll, false);
            if seconds >= due {
                (input.climb, self.next) = (true, (0, seconds + REST));
            }
            return;
        }
        let Some(creature) = game.focus().filter(|_| seconds >= due && input.travel.is_none()) else { return };
        self.next = (deed + 1, seconds + PACE);
        match CALL[deed] {
            Deed::Harvest => input.request = self.harvest(game, creature),
            Deed::Fell => input.request = self.above(game, creature).and_then(|eye| game.aim(eye, Vec3::NEG_Y)?.fell),
            Deed::MakeRoom => input.request = make_room(game, creature),
            Deed::Build => input.request = (0..4).find_map(|_| self.build(game, creature)),
            Deed::Climb => {
                self.calls += 1;
                input.climb = self.calls % 8 == 2;
                rides.add(f64::from(input.climb));
                self.stroll = Vec2::from_angle(self.random.f32() * std::f32::consts::TAU) * 0.5;
                self.next = (0, seconds + if input.climb { RIDE } else { REST });
            }
        }
    }

    fn harvest(&mut self, game: &Game, creature: CreatureId) -> Option<Request> {
        self.harvests += 1;
        let stock = game.inventory(creature).nth(self.harvests % game.inventory(creature).count().max(1))?;
        Some(Request::Harvest { creature, kind: stock.kind, percent: self.random.u8(10..=100) })
    }

    fn build(&mut self, game: &Game, creature: CreatureId) -> Option<Request> {
        let affordable = StructureKind::ALL.into_iter().filter(|kind| game.pack().shortfall(kind.cost()).is_empty());
        let kind = self.random.choice(affordable.collect::<Vec<_>>())?;
        let preview = game.preview(kind, self.above(game, creature)?, Vec3::NEG_Y, self.random.f32() * 6.0)?;
        preview.verdict.is_ok().then_some(preview.request)
    }

    /// A point above one of the garden's plants.
    fn above(&mut self, game: &Game, creature: CreatureId) -> Option<Vec3> {
        let plant = self.random.choice(game.garden(creature).preset().plants())?;
        let body = &game.creatures()[creature.0 as usize];
        Some(body.transform.transform_point3(plant.transform.translation) + Vec3::Y * 12.0)
    }
}

fn make_room(game: &Game, creature: CreatureId) -> Option<Request> {
    let structures = || game.garden(creature).structures();
    let first = structures().next().filter(|_| structures().count() >= CROWDED)?;
    Some(Request::Remove { host: creature.0, structure: first.id.0 })
}
