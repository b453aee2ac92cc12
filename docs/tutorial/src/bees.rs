//! Step 1: your own type, in a tick set under a budget.

use std::time::Duration;

use hemiola_foliage::glam::{Quat, Vec3, vec3};
use hemiola_tick::{Context, Error, FrameBudget, Jobs, PriorityInput, Publish, SetId, Settings, Tick, Ticks};

/// What every bee can see.
pub struct Meadow {
    pub hive: Vec3,
}

#[derive(Clone, Copy)]
pub struct Bee {
    pub position: Vec3,
    pub velocity: Vec3,
    /// When it last ticked, in seconds.
    pub time: f32,
}

impl Tick<Meadow> for Bee {
    fn tick(&mut self, meadow: &Meadow, cx: &mut Context<Self>) {
        // A far bee ticks seldom, and its `dt` is then long. Circling is exact for any length.
        let offset = self.position - meadow.hive;
        let turn_rate = 3.0 / (1.0 + offset.length());
        let offset = Quat::from_rotation_y(turn_rate * cx.dt()) * offset;
        self.position = meadow.hive + offset;
        self.velocity = Vec3::Y.cross(offset) * turn_rate;
        self.time = cx.time().as_secs_f32();
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(self.position))
    }
}

/// The renderer reads what the bees publish, and so uploads only those that ticked.
impl Publish for Bee {
    type View = Self;

    fn publish(&self) -> Self {
        *self
    }
}

/// 50,000 bees on a spiral, with half a millisecond a frame among them.
pub fn swarm(jobs: &Jobs, meadow: &Meadow) -> Result<(Ticks<Meadow>, SetId<Bee>), Error> {
    let mut ticks = Ticks::new(jobs.clone());
    ticks.set_frame_budget(FrameBudget::Time(Duration::from_micros(500)))?;
    let bees = ticks.add_set("bees", Settings::budgeted())?;
    ticks.publish(bees);
    ticks[bees].extend((0..50_000).map(|number| {
        let number = number as f32;
        let offset = Quat::from_rotation_y(2.4 * number) * vec3(3.0 + number.sqrt(), 2.0 * number.sin(), 0.0);
        Bee { position: meadow.hive + offset, velocity: Vec3::ZERO, time: 0.0 }
    }));
    Ok((ticks, bees))
}
