//! Scripted clients, for putting a load on a server.

use std::time::Duration;

use glam::Vec3Swizzles;
use hemiola_foliage::{Garden, KindId};

use super::session::JOIN_LIMIT;
use super::{Join, NetError, NetStats, Session};
use crate::creature::{REACH, Valley};
use crate::player::{RUN, Walker};
use crate::random::Random;
use crate::{Config, Creature, CreatureId, Event, Player, Request, StructureKind, math};

/// Each bot works on one of this many creatures, those of the innermost lane, so that they compete.
const WORKPLACES: u32 = 3;

/// Many scripted players in one thread. Each has its own socket and its own copy of the gardens, runs to a creature,
/// and about once a second harvests, fells, builds or removes something.
pub struct Crowd {
    join: Join,
    /// The world, which they share, from when the first is welcomed.
    valley: Option<Valley>,
    pub(super) bots: Vec<Bot>,
    pub(super) busy: bool,
}

pub(super) struct Bot {
    pub session: Session,
    /// Empty until it is welcomed.
    pub gardens: Vec<Garden>,
    /// Its number from when it is welcomed, and its place from when it has joined.
    id: u16,
    pub player: Option<Player>,
    /// The answers that it has had.
    pub answers: Vec<Event>,
    random: Random,
    stepped: Duration,
}

impl Crowd {
    /// Starts `count` clients joining. They have no name and no secret, whatever `join` says.
    pub fn new(join: &Join, count: usize) -> Result<Self, NetError> {
        let mut crowd = Self::empty(Join { name: None, secret: None, ..join.clone() });
        for seed in 0..count {
            crowd.add(Session::dial(&crowd.join)?, seed as u64);
        }
        Ok(crowd)
    }

    pub(super) fn empty(join: Join) -> Self {
        Self { join, valley: None, bots: Vec::new(), busy: true }
    }

    pub(super) fn add(&mut self, session: Session, seed: u64) {
        let (random, stepped) = (Random::new(seed, 3), Duration::ZERO);
        self.bots.push(Bot { session, gardens: Vec::new(), id: 0, player: None, answers: Vec::new(), random, stepped });
    }

    /// Lets each one listen and act. Call it about 30 times a second. It fails if any of them is disconnected.
    pub fn step(&mut self) -> Result<(), NetError> {
        (0..self.bots.len()).try_for_each(|index| self.step_bot(index, self.bots[index].session.local()))
    }

    /// The figures of each one that has joined.
    pub fn stats(&self) -> impl Iterator<Item = NetStats> {
        self.bots.iter().filter(|bot| bot.player.is_some()).map(|bot| bot.session.stats())
    }

    /// How many of their requests have changed a garden.
    pub fn granted(&self) -> usize {
        self.bots.iter().flat_map(|bot| &bot.answers).filter(|event| !matches!(event, Event::Refused(_))).count()
    }

    pub(super) fn step_bot(&mut self, index: usize, local: Duration) -> Result<(), NetError> {
        let bot = &mut self.bots[index];
        let dt = local.saturating_sub(std::mem::replace(&mut bot.stepped, local)).as_secs_f32().min(0.25);
        bot.session.receive(local, &mut bot.gardens, None)?;
        bot.answers.append(&mut bot.session.answers);
        if bot.gardens.is_empty()
            && let Some((config, id)) = bot.session.world(&Config::default()).transpose()?
        {
            let valley = match &self.valley {
                Some(valley) => valley,
                None => self.valley.insert(bot.session.valley(&config, &self.join)?),
            };
            (bot.id, bot.gardens) = (id, valley.full_gardens());
            bot.session.follow(&bot.gardens);
        }
        match self.valley.as_ref().zip(bot.session.time(local)) {
            Some((valley, now)) => bot.play(valley, Duration::from_millis(now.0), dt, self.busy),
            None if local > JOIN_LIMIT => return Err(NetError::NoAnswer(self.join.address.clone())),
            None => {}
        }
        bot.session.send(local, bot.player.as_ref().map(|player| (player, None)));
        Ok(())
    }
}

impl Bot {
    fn play(&mut self, valley: &Valley, clock: Duration, dt: f32, busy: bool) {
        let start = || Walker::new(valley, &valley.creature(CreatureId::ELDER, clock), self.id).player;
        let player = self.player.get_or_insert_with(start);
        let id = CreatureId(u32::from(self.id - 1) / 2 % WORKPLACES.min(valley.ids().len() as u32));
        let creature: Creature = valley.creature(id, clock);
        let goal = creature.beside(&valley.terrain, 1.0, 1.0 + f32::from(self.id % 3), f32::from(self.id % 16) / 16.0);
        let step = (goal - player.position).xz().clamp_length_max(RUN * dt);
        let at = player.position.xz() + step;
        player.position = glam::vec3(at.x, valley.terrain.height(at.x, at.y), at.y);
        (player.heading, player.speed) = (math::atan2(step.x, step.y), step.length() / dt.max(1e-3));
        if busy && creature.distance(player.position) <= REACH && self.random.unit() < dt {
            let request = self.pick_request(id);
            self.session.request(request);
        }
    }

    fn pick_request(&mut self, creature: CreatureId) -> Request {
        let garden = &self.gardens[creature.index()];
        let (kinds, plants) = (garden.preset().kinds(), garden.preset().plants());
        let mut below = |count: usize| (self.random.bits() % count.max(1) as u64) as usize;
        let plant = below(plants.len());
        match (below(10), garden.structures().next(), plants.get(plant)) {
            (0, Some(structure), _) => Request::Remove { host: creature.0, structure: structure.id.0 },
            (1, ..) => Request::Fell { host: creature.0, plant: plant as u32, uproot: false },
            (2..=4, _, Some(plant)) => {
                let base = (plant.transform.translation * 1000.0).as_ivec3().to_array();
                Request::Build {
                    creature: Some(creature),
                    kind: StructureKind::ALL[below(2)],
                    base,
                    turn: below(256) as u8,
                }
            }
            _ => Request::Harvest { creature, kind: KindId(below(kinds.len()) as u8), percent: 5 + below(40) as u8 },
        }
    }
}
