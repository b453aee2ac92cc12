//! A seeded game under count budgets, played on Rust tables. It prints one hash of all its ticks and changes of tier.
//! The programs beside it play the same game through the C library. The argument is the number of workers.

use std::time::Duration;

use hemiola_tick::{Budget, Budgets, Jobs, Key, Place, PriorityInput, Settings, Step, Table, Tier, Viewer};

const OBJECTS: usize = 3000;
const FRAMES: u64 = 200;

fn mix(state: u64, value: u64) -> u64 {
    let mixed = (state ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 29)
}

/// Whole numbers, which no language rounds.
fn place(seed: u64) -> [f32; 3] {
    [(seed % 400) as f32, 0.0, (seed / 400 % 400) as f32]
}

/// An object's id and its state.
type Object = (u64, u64);

fn think((_, state): &mut Object, step: &mut Step<'_>, frame: u64) {
    *state = mix(mix(mix(*state, frame), step.elapsed().as_nanos() as u64), step.tier() as u64);
    match *state % 16 {
        0 => step.charge(3),
        1 => step.tick_again(),
        2 => step.sleep_for(Duration::from_millis(250)),
        _ => {}
    }
}

fn main() {
    let workers = std::env::args().nth(1).map_or(0, |workers| workers.parse().unwrap());
    let mut budgets = Budgets::new(Jobs::new(workers));
    let tiers = vec![Tier::top(20), Tier::above(0.125).every(Duration::from_millis(125))];
    let settings = [
        Settings::priority_async(Budget::Count(300)).with(|settings| settings.tiers = tiers),
        Settings::priority_async(Budget::Count(500)).with(|settings| settings.ticking = Place::Parallel),
    ];
    let mut tables = settings.map(|settings| Table::<Object>::new("game", settings, &budgets).unwrap());
    let inputs: Vec<_> = (0..OBJECTS as u64).map(|id| PriorityInput::at(place(mix(7, id)))).collect();
    let mut inputs = [inputs.clone(), inputs];
    let mut keys: [Vec<Key>; 2] =
        [0, 1].map(|set| (0..OBJECTS).map(|id| tables[set].insert((id as u64, 0), Some(inputs[set][id]))).collect());

    let (mut random, mut hash) = (1, 0);
    for frame in 0..FRAMES {
        for event in 0..40 {
            random = mix(random, 0);
            let (set, id) = (event % 2, (random >> 32) as usize % OBJECTS);
            let (table, key, input) = (&mut tables[set], &mut keys[set][id], &mut inputs[set][id]);
            match random % 8 {
                0 => {
                    let object = table.remove(*key).unwrap();
                    *input = PriorityInput::at(place(random >> 8));
                    *key = table.insert(object, Some(*input));
                }
                1 => _ = table.sleep(*key),
                2 => _ = table.wake(*key),
                3 => _ = table.tick_soon(*key),
                4 => {
                    input.importance = (frame + 2) as f32;
                    table.feed(*key, *input);
                }
                _ => {
                    input.position = place(random >> 8);
                    table.feed(*key, *input);
                }
            }
        }
        budgets.set_viewers(&[Viewer::at([2.0 * frame as f32, 0.0, 200.0])]);
        budgets.begin_frame();
        tables.iter_mut().for_each(|table| table.advance(Duration::from_secs(1) / 64));
        budgets.rank(tables.iter_mut().map(Table::schedule_mut));
        for table in &mut tables {
            table.turn_parallel(|object, step| think(object, step, frame));
            hash = mix(hash, table.stats().ticked as u64);
            for (key, from, to) in table.tier_changes() {
                if let Some(&(id, _)) = table.get(key) {
                    hash = mix(mix(mix(hash, id), from as u64), to as u64);
                }
            }
        }
        budgets.end_frame();
    }
    for (table, keys) in tables.iter().zip(keys) {
        hash = keys.into_iter().fold(hash, |hash, key| mix(hash, table.get(key).unwrap().1));
    }
    println!("{hash:016x}");
}
