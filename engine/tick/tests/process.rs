//! What belongs to a whole process: its trace, and the names in it. One test, so that the parts run in order.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use hemiola_tick::{Jobs, Settings, Ticks};
use hemiola_trace::{MemoryTag, Recorder, TrackingAllocator};

#[global_allocator]
static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();

#[test]
fn traces_name_slow_objects_and_names_cost_little() {
    a_trace_has_the_budgets_plots_an_overrun_with_its_cause_and_a_zone_for_the_slow_tick();
    memory_follows_the_sets_that_exist_but_for_their_names();
}

fn a_trace_has_the_budgets_plots_an_overrun_with_its_cause_and_a_zone_for_the_slow_tick() {
    static MICROS: AtomicU64 = AtomicU64::new(0);
    let mut ticks: Ticks = Ticks::with_stopwatch(Jobs::new(0), || Duration::from_micros(MICROS.load(Relaxed)));
    let wolves =
        ticks.add_driven_set::<u64>("wolves", Settings::round_robin(Duration::from_millis(2)), |_| None).unwrap();
    let pack: Vec<_> = (0..100).map(|_| ticks[wolves].insert(5)).collect();
    let recorder = Recorder::start().unwrap();
    for frame in 0..5 {
        if frame == 3 {
            *ticks[wolves].get_mut(pack[42]).unwrap() = 30_000;
            // A trace drops what began before it did.
            std::thread::sleep(Duration::from_millis(31));
        }
        ticks.begin_frame(Duration::from_millis(16));
        ticks.run_set(wolves, |cost, _| _ = MICROS.fetch_add(std::mem::replace(cost, 5), Relaxed));
        hemiola_trace::frame_mark();
    }
    let mut json = Vec::new();
    recorder.write(&mut json).unwrap();
    let json = String::from_utf8(json).unwrap();
    let expected = [
        (r#""name":"slow tick: wolves #42","dur":30000.000"#, 1),
        ("slow tick", 1),
        ("of 2.00ms; the tick of #42 took 30.00ms", 1),
        ("Over budget: wolves took", 1),
        (r#""name":"budget/total","args":{"value":2}"#, 5),
        (r#""name":"budget/spent""#, 5),
        (r#""name":"ticks/wolves/overshoot""#, 5),
    ];
    assert_eq!(expected.map(|(text, _)| (text, json.matches(text).count())), expected);
}

fn memory_follows_the_sets_that_exist_but_for_their_names() {
    let live = || MemoryTag::all().map(MemoryTag::live_bytes).sum::<usize>();
    let (before, mut ticks): (_, Ticks) = (live(), Ticks::new(Jobs::new(0)));
    let mut bytes_after = |cells: std::ops::Range<usize>| {
        for cell in cells {
            let set = ticks.add_driven_set::<u8>(&format!("cell {cell}"), Settings::budgeted(), |_| None).unwrap();
            ticks[set].extend([0; 50]);
            ticks.begin_frame(Duration::from_millis(16));
            ticks.run_set(set, |_, _| ());
            ticks.remove_set(set).unwrap();
        }
        live() - before
    };
    let (with_plots, all) = (bytes_after(0..4_096), bytes_after(4_096..20_000));
    assert!(with_plots < 8_000_000 && all - with_plots < 16_000 * 400, "{with_plots} and {all}");
    drop(ticks);
    assert!(live() - before < 8_000_000 + 20_000 * 150, "{}", live() - before);
}
