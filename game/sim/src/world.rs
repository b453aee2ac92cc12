//! The data that a frame's jobs work on.

use std::time::Duration;

use crate::animals::Animals;
use crate::budget::{Budget, BudgetUsers};
use crate::creature::Valley;
use crate::maps::Visit;
use crate::online::Online;
use crate::play_state::PlayState;
use crate::player::Walker;
use crate::{Creature, Input, Player, WorldView};

/// A frame counts for at most this long, so that the game does not leap after a stall.
const LONGEST_STEP: Duration = Duration::from_millis(250);

/// What a frame is asked to do.
pub(crate) struct Step {
    pub input: Input,
    pub dt: Duration,
    /// The frames before this one.
    pub number: u64,
    /// Whether this is the frame of the `harvest` scene's event.
    pub great_harvest: bool,
}

/// The frame in progress, or between frames the last one.
#[derive(Default)]
pub(crate) struct CurrentFrame {
    pub input: Input,
    pub dt: Duration,
    /// The frames before this one.
    pub number: u64,
    /// The gardens' clock at the end of the frame.
    pub clock: Duration,
    /// The animals' clock at the end of the frame.
    pub seconds: f32,
    pub great_harvest: bool,
}

impl CurrentFrame {
    pub(crate) fn begin(&mut self, step: &Step) {
        (self.input, self.number, self.great_harvest) = (step.input, step.number, step.great_harvest);
        self.dt = step.dt.min(LONGEST_STEP);
        self.clock += self.dt;
    }
}

/// Each field is a slot of the frame's graph.
pub(crate) struct World {
    pub current: CurrentFrame,
    pub valley: Valley,
    pub creatures: Vec<Creature>,
    pub walker: Walker,
    pub play: PlayState,
    pub animals: Animals,
    pub budget: Budget,
    pub users: BudgetUsers,
    pub maps: Option<Visit>,
    pub online: Option<Online>,
    /// The other players on the server.
    pub others: Vec<Player>,
}

impl World {
    pub(crate) fn view(&self) -> WorldView<'_> {
        (&self.current, &self.valley, &self.creatures, &self.walker, &self.play, &self.others).into()
    }
}

/// What travel changes.
pub(crate) struct WorldMut<'a> {
    pub valley: &'a mut Valley,
    pub creatures: &'a mut Vec<Creature>,
    pub walker: &'a mut Walker,
    pub play: &'a mut PlayState,
    pub animals: &'a mut Animals,
    pub budget: &'a mut Budget,
}

type Parts<'a> =
    (&'a mut Valley, &'a mut Vec<Creature>, &'a mut Walker, &'a mut PlayState, &'a mut Animals, &'a mut Budget);

impl<'a> From<Parts<'a>> for WorldMut<'a> {
    fn from((valley, creatures, walker, play, animals, budget): Parts<'a>) -> Self {
        Self { valley, creatures, walker, play, animals, budget }
    }
}
