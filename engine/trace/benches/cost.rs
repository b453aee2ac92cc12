//! What profiling costs. Run it with and without `--features tracy`.

use std::hint::black_box;
use std::time::Instant;

use hemiola_trace::{Recorder, Stat, TrackingAllocator, frame_mark, zone};

#[global_allocator]
static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();

const BATCHES: usize = 1000;
const CALLS: u32 = 1000;

fn measure(name: &str, call: impl Fn()) {
    let batch = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| call());
        start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
    };
    let mut nanos: Vec<_> = (0..BATCHES).map(batch).collect();
    nanos.sort_by(f64::total_cmp);
    let [p50, p99, max] = [50, 99, 100].map(|percent| nanos[BATCHES * percent / 100 - 1]);
    println!("{name:<32} {p50:>7.1} {p99:>7.1} {max:>7.1}");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{:<32} {:>7} {:>7} {:>7}", "ns a call", "p50", "p99", "max");
    let stat = Stat::counter("cost");
    measure("zone", || drop(zone!("cost")));
    measure("Stat::set", || black_box(stat).set(1.0));
    measure("frame_mark", frame_mark);
    measure("tracked allocation and free", || drop(black_box(Box::new(0_u64))));
    let _recorder = Recorder::start()?;
    measure("zone, with a Recorder running", || drop(zone!("cost")));
    Ok(())
}
