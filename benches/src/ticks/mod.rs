//! The `ticks` group: every object ticks every frame.

mod armies;
mod battle;
mod big_code;
mod light;
mod storage;

use std::time::Duration;

use bevy_ecs::component::{Component, Mutable};

use crate::case::short_count;
use crate::families::each_type;
use crate::{Case, Group, Options};

/// A power of two of a second, so that every contender's `dt` has the same bits.
const FRAME: Duration = Duration::from_nanos(15_625_000);
const DT: f32 = 1.0 / 64.0;

/// One type of object in a workload of many types.
trait Object: Component<Mutability = Mutable> + hemiola_tick::Tick {
    fn new(id: u32) -> Self;

    fn step(&mut self, dt: f32);

    fn checksum(&self) -> u64;
}

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let case = |name: &str, objects: usize, frames: usize, note: Option<String>, entries| Case {
        group: Group::Ticks,
        name: name.to_owned(),
        objects,
        frames,
        note,
        entries,
    };
    let light = |objects: usize| {
        let entries = storage::entries(light::types(), objects, options.workers);
        case(
            &format!("light-{}", short_count(objects)),
            objects,
            (500_000_000 / objects).clamp(100, 1000),
            None,
            entries,
        )
    };
    if let Some(objects) = options.objects {
        return vec![light(objects)];
    }
    let code = format!("{} KiB of tick code", big_code::measured_bytes() / 1024);
    vec![
        light(10_000),
        light(100_000),
        light(1_000_000),
        case("big-code", 10_000, 500, Some(code), storage::entries(big_code::types(), 10_000, options.workers)),
        case("battle", battle::SOLDIERS, 200, None, armies::entries(options.workers)),
    ]
}
