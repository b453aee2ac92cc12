//! All that play changes: the gardens, the player's pack, and the debris that is yet to fall.

use std::time::Duration;

use glam::Vec3;
use hemiola_foliage::{DebrisQueue, DebrisSettings, Garden, Removed, Sight, Time};
use hemiola_trace::{MemoryTag, message};

use crate::creature::{REACH, Valley};
use crate::goal::Progress;
use crate::rules::{self, Crop, Rules};
use crate::{Config, Creature, CreatureId, Event, Input, Pack, Request};

/// This many plants become debris in a frame however small the budget, so that a harvest always ends.
const FEWEST_SPAWNS: u32 = 25;

pub(crate) struct PlayState {
    /// The creatures', and then the tiles of the ground.
    pub gardens: Vec<Garden>,
    pub pack: Pack,
    pub progress: Progress,
    /// Of this frame.
    pub events: Vec<Event>,
    /// How many requests were granted.
    pub changes: u64,
    pub debris: DebrisQueue,
    stagger: bool,
    /// What one plant's debris took of late. `None` in a deterministic game, which goes by the count alone.
    spawn_cost: Option<Duration>,
    removed: Vec<Removed>,
}

impl PlayState {
    pub(crate) fn new(gardens: Vec<Garden>, config: &Config) -> Self {
        let _memory = MemoryTag::new("foliage/debris").enter();
        Self {
            gardens,
            pack: Pack::default(),
            progress: Progress::default(),
            events: Vec::with_capacity(8),
            changes: 0,
            debris: DebrisQueue::default(),
            stagger: config.stagger,
            spawn_cost: (!config.deterministic).then_some(Duration::from_nanos(100)),
            removed: Vec::with_capacity(rules::GREAT_HARVEST as usize),
        }
    }

    pub(crate) fn stagger(&self) -> bool {
        self.stagger
    }

    pub(crate) fn set_stagger(&mut self, stagger: bool) {
        self.stagger = stagger;
    }

    /// Decides a request here, as a server would.
    pub(crate) fn decide(
        &mut self,
        request: Request,
        valley: &Valley,
        creatures: &[Creature],
        player: Vec3,
        now: Time,
    ) {
        let distance_to = &|id: CreatureId| creatures[id.index()].distance(player);
        let Self { gardens, pack, removed, debris, .. } = self;
        let rules = Rules { valley, player, reach: REACH, distance_to };
        let outcome = rules.carry_out(request, gardens, pack, now, removed, Some(debris));
        self.announce(outcome.unwrap_or_else(Event::Refused));
    }

    /// The `harvest` scene's event, whose yield goes to the player.
    pub(crate) fn great_harvest(&mut self, now: Time) {
        let creature = CreatureId::ELDER;
        rules::great_harvest(&mut self.gardens[creature.index()], now, &mut self.removed);
        let mut crop = Crop::new(Some(&mut self.debris));
        crop.gather(&mut self.gardens, creature.into(), &mut self.removed);
        let event = crop.hand_over(Some(creature), &mut self.pack);
        self.announce(event.unwrap_or_else(Event::Refused));
    }

    pub(crate) fn announce(&mut self, event: Event) {
        message(format_args!("{event}"));
        self.changes += u64::from(!matches!(event, Event::Refused(_)));
        self.events.push(event);
    }

    /// Turns as many waiting plants into debris as `time` allows, up to the queue's usual number.
    pub(crate) fn spawn_debris(&mut self, creatures: &[Creature], camera: &Input, time: Duration) {
        let usual = DebrisSettings::default().plants_per_frame;
        let affordable = self.spawn_cost.map_or(usual, |cost| time.div_duration_f32(cost) as u32);
        self.debris.settings.plants_per_frame =
            if self.stagger { affordable.clamp(FEWEST_SPAWNS, usual) } else { u32::MAX };
        self.debris.spawn(&mut self.gardens, |host, place| {
            // A tile's rest space is the world.
            let offset =
                creatures.get(host.0 as usize).map_or(place, |it| it.transform.transform_point3(place)) - camera.eye;
            // Within 53° of the camera's axis, which covers the corners of a wide screen.
            Sight { visible: offset.dot(camera.look) > 0.6 * offset.length(), distance: offset.length() }
        });
        let latest = self.debris.stats().spawn_time.checked_div(self.debris.spawns().len() as u32);
        if let (Some(cost), Some(latest)) = (&mut self.spawn_cost, latest) {
            // A frame in which the thread lost its core says little about the next.
            *cost = latest.clamp(*cost / 2, *cost * 2);
        }
    }
}
