//! All that play changes: the gardens, the player's pack, and the debris that is yet to fall.

use glam::Vec3;
use hemiola_foliage::{DebrisQueue, DebrisSettings, Garden, HostId, Removed, Sight, Time};
use hemiola_tick::Allowance;
use hemiola_trace::{MemoryTag, message};

use crate::creature::{REACH, Valley};
use crate::goal::Progress;
use crate::rules::{self, Crop, Rules};
use crate::{Config, Creature, CreatureId, Event, Input, Pack, Request};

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
    /// Whether debris stops when its time is up. In a deterministic game it goes by the count alone.
    is_timed: bool,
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
            is_timed: !config.deterministic,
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

    /// Turns as many waiting plants into debris as the allowance covers, up to the queue's usual number.
    pub(crate) fn spawn_debris(&mut self, creatures: &[Creature], camera: &Input, allowance: &Allowance) {
        self.debris.settings.plants_per_frame =
            if self.stagger { DebrisSettings::default().plants_per_frame } else { u32::MAX };
        let sight = |host: HostId, place| {
            // A tile's rest space is the world.
            let offset =
                creatures.get(host.0 as usize).map_or(place, |it| it.transform.transform_point3(place)) - camera.eye;
            // Within 53° of the camera's axis, which covers the corners of a wide screen.
            Sight { visible: offset.dot(camera.look) > 0.6 * offset.length(), distance: offset.length() }
        };
        self.debris.spawn_until(&mut self.gardens, sight, || self.stagger && self.is_timed && allowance.is_spent());
    }
}
