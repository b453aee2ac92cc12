//! What the engine takes from the heap. The program must have installed the tracking allocator.

use hemiola_tick::Settings;
use hemiola_trace::AllocationMeter;

use crate::budget::{Hemiola, Scene, Strategy};
use crate::case::short_count;
use crate::table::align;
use crate::{Group, Options};

/// Enough for every list and journal to reach its steady size.
const WARM_UP_FRAMES: u32 = 200;

/// Tables of a budgeted set's bookkeeping, and of each contender's allocations in a steady frame.
pub fn footprint(options: &Options) -> String {
    let frames = options.frames.unwrap_or(100);
    let mut sets =
        vec![["priority-async set", "bookkeeping, bytes", "an object", "allocations a frame"].map(String::from).into()];
    let sizes = options.objects.map_or(vec![20_000, 200_000, 1_000_000], |objects| vec![objects]);
    sets.extend(sizes.into_iter().map(|objects| budgeted_set(&Scene::new(objects, options), frames)));

    let mut contenders = vec![["case and contender", "allocations a frame"].map(String::from).into()];
    let cases = [Group::Jobs, Group::Ticks].into_iter().flat_map(|group| group.cases(options));
    for case in cases.filter(|case| ["1us-1000", "light-100k", "battle"].contains(&case.name.as_str())) {
        for entry in case.entries.iter().filter(|entry| entry.name.starts_with("hemiola")) {
            let mut contender = entry.build();
            (0..WARM_UP_FRAMES).for_each(|_| _ = contender.frame());
            let allocations = per_frame(frames, || _ = contender.frame());
            contenders.push(vec![format!("{} {}", case.name, entry.name), allocations]);
        }
    }
    format!("{}\n{}", align(&sets), align(&contenders))
}

fn budgeted_set(scene: &Scene, frames: usize) -> Vec<String> {
    let (meter, mut frame) = (AllocationMeter::new(), scene.start());
    let scope = meter.enter();
    let mut set = Hemiola::new(scene, Settings::priority_async(scene.budget), false);
    let mut play = || {
        let number = frame.number + 1;
        scene.move_to(&mut frame, number);
        set.begin(&frame);
        std::thread::sleep(std::time::Duration::from_millis(4));
        set.tick(&mut frame);
    };
    (0..WARM_UP_FRAMES).for_each(|_| play());
    drop(scope);
    let live = meter.live_bytes();
    let allocations = per_frame(frames, play);
    let bytes = live.saturating_sub(set.own_bytes());
    vec![
        short_count(scene.agents),
        bytes.to_string(),
        format!("{:.1}", bytes as f64 / scene.agents as f64),
        allocations,
    ]
}

fn per_frame(frames: usize, mut frame: impl FnMut()) -> String {
    let meter = AllocationMeter::new();
    let scope = meter.enter();
    (0..frames).for_each(|_| frame());
    drop(scope);
    format!("{:.2}", meter.allocations() as f64 / frames as f64)
}
