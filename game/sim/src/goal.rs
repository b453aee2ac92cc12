//! The short goal that tells a newcomer what to do.

use serde::{Deserialize, Serialize};

use crate::{Event, Pack, Resource, StructureKind};

/// The tasks in order, each with its bit in the [`Progress`]. Saves hold those bits.
const TASKS: [(u8, &str); 6] = [
    (0, "Walk up to a creature and climb onto it"),
    (STAMPEDE, "Press C to call the stampede"),
    (1, "Open a creature's inventory and take 24 wood"),
    (2, "Take 300 fibre as well"),
    (3, "Build a hut on its back"),
    (4, "Gather 60 wood, 600 fibre and 150 food, and raise a tower"),
];
const STAMPEDE: u8 = 5;
const DONE: &str = "You have a home that walks. Enjoy the ride";

/// The player's next task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    /// What to do, in a line.
    pub text: &'static str,
    /// How many tasks are done.
    pub step: u32,
    /// How many there are.
    pub steps: u32,
    /// Whether all are done.
    pub done: bool,
}

/// Which tasks are done, as a bit for each. They count in any order.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress(u8);

impl Progress {
    pub(crate) fn note(&mut self, riding: bool, pack: Pack, events: &[Event]) {
        let built = |wanted| events.iter().any(|event| matches!(event, Event::Built { kind, .. } if *kind == wanted));
        let has = |resource| pack[resource] >= StructureKind::Hut.cost()[resource];
        let tasks =
            [riding, has(Resource::Wood), has(Resource::Fibre), built(StructureKind::Hut), built(StructureKind::Tower)];
        self.0 |= tasks.iter().rev().fold(0, |bits, &done| bits << 1 | u8::from(done));
    }

    pub(crate) fn note_stampede(&mut self) {
        self.0 |= 1 << STAMPEDE;
    }

    pub(crate) fn goal(self) -> Goal {
        let step = TASKS.iter().take_while(|(bit, _)| self.0 >> bit & 1 == 1).count();
        let text = TASKS.get(step).map_or(DONE, |task| task.1);
        Goal { text, step: step as u32, steps: TASKS.len() as u32, done: step == TASKS.len() }
    }
}
