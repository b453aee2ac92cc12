//! Taking and restoring a snapshot in memory, beside copying the objects alone.
//!
//! Every contender plays the same frames, untimed, and its checksum is of its last copy.

use std::time::Duration;

use hemiola_tick::{Budget, Context, Jobs, PriorityInput, SetId, Settings, Snapshot, Tick, Ticks, Viewer};

use crate::budget::FRAME;
use crate::case::timed;
use crate::work::{Random, hash};
use crate::{Contender, Entry};

/// 64 bytes.
#[derive(Clone)]
struct Citizen {
    position: [f32; 3],
    thoughts: u32,
    memory: [u64; 6],
}

impl Tick for Citizen {
    fn tick(&mut self, _: &(), cx: &mut Context<'_, Self>) {
        self.memory[self.thoughts as usize % 6] ^= hash(cx.time().as_nanos() as u64);
        self.position[0] += cx.dt();
        self.thoughts += 1;
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(self.position))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Timed {
    Clone,
    Take,
    Restore,
}

pub(super) fn entries(count: usize, workers: usize) -> Vec<Entry> {
    let contenders = [("clone", Timed::Clone), ("hemiola-take", Timed::Take), ("hemiola-restore", Timed::Restore)];
    contenders.map(|(name, timed)| Entry::new(name, move || Colony::new(count, workers, timed))).into()
}

struct Colony {
    timed: Timed,
    ticks: Ticks,
    citizens: SetId<Citizen>,
    snapshot: Snapshot,
    /// For `clone`: a plain list of the citizens, and its copy.
    lists: [Vec<Citizen>; 2],
}

impl Colony {
    fn new(count: usize, workers: usize, timed: Timed) -> Self {
        let (mut ticks, mut random) = (Ticks::new(Jobs::new(workers)), Random::new(5));
        let settings = Settings::priority_async(Budget::Count(count.div_ceil(25)));
        let citizens = ticks.add_set("citizens", settings).expect("valid settings");
        ticks.register(citizens);
        ticks[citizens].extend((0..count).map(|_| Citizen {
            position: [random.between(-500.0, 500.0), 0.0, random.between(-500.0, 500.0)],
            thoughts: 0,
            memory: [random.bits(); 6],
        }));
        ticks.set_viewers(&[Viewer::at([0.0; 3])]);
        Self { timed, ticks, citizens, snapshot: Snapshot::default(), lists: Default::default() }
    }

    fn play(&mut self) {
        self.ticks.begin_frame(FRAME);
        self.ticks.run(&mut ());
    }

    fn take(&mut self) -> Duration {
        timed(|| self.ticks.snapshot(&mut self.snapshot).expect("the set is registered"))
    }

    /// Plays a frame and undoes it.
    fn roll_back(&mut self) -> Duration {
        self.play();
        timed(|| self.ticks.restore(&self.snapshot).expect("the sets are the same"))
    }

    fn list(&mut self) {
        self.lists[0].clear();
        self.lists[0].extend(self.ticks[self.citizens].iter().map(|(_, citizen)| citizen.clone()));
    }
}

impl Contender for Colony {
    fn frame(&mut self) -> Duration {
        self.play();
        match self.timed {
            Timed::Clone => {
                self.list();
                let [list, copy] = &mut self.lists;
                timed(|| copy.clone_from(list))
            }
            Timed::Take => self.take(),
            Timed::Restore => {
                self.take();
                self.roll_back()
            }
        }
    }

    fn checksum(&mut self) -> u64 {
        if self.timed != Timed::Clone {
            self.roll_back();
            self.list();
            self.lists.swap(0, 1);
        }
        self.lists[1].iter().flat_map(|citizen| citizen.memory).fold(0, |sum, memory| hash(sum ^ memory))
    }
}
