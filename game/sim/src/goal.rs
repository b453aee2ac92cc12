//! The short goal that tells a newcomer what to do.

use serde::{Deserialize, Serialize};

use crate::{Event, Pack, Resource, StructureKind};

const TEXTS: [&str; 6] = [
    "Walk up to a creature and climb onto it",
    "Open its inventory and take 24 wood",
    "Take 300 fibre as well",
    "Build a hut on its back",
    "Gather 60 wood, 600 fibre and 150 food, and raise a tower",
    "You have a home that walks. Enjoy the ride",
];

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

    pub(crate) fn goal(self) -> Goal {
        let steps = TEXTS.len() as u32 - 1;
        let step = self.0.trailing_ones().min(steps);
        Goal { text: TEXTS[step as usize], step, steps, done: step == steps }
    }
}
