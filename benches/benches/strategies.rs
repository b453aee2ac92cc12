//! Criterion benches of the tick strategies, on the workloads of `compare`.

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use hemiola_benches::{Contender, Group, Options};

fn frames(contender: &mut dyn Contender, count: u64) -> Duration {
    (0..count).map(|_| contender.frame()).sum()
}

/// Under a budget every frame takes the same time, so what differs is the cost of each tick that fits in it.
fn ticks(contender: &mut dyn Contender, count: u64) -> Duration {
    let time = frames(contender, count);
    time.div_f64(contender.freshness().map_or(1.0, |freshness| freshness.ticks_per_frame.max(1.0)))
}

fn bench(criterion: &mut Criterion, group: Group, name: &str) {
    let options = Options::default();
    let case = group.cases(&options).into_iter().find(|case| case.name == name).expect("the case exists");
    let budgeted = group == Group::Budget;
    let mut benches =
        criterion.benchmark_group(format!("{}/{name}", if budgeted { "one budgeted tick" } else { "frame" }));
    benches.sampling_mode(SamplingMode::Flat).sample_size(20);
    benches.throughput(Throughput::Elements(if budgeted { 1 } else { case.objects as u64 }));
    for entry in &case.entries {
        // Built at its first sample, so that a filter skips the set-up too.
        let mut contender = None;
        benches.bench_function(entry.name, |bencher| {
            let contender = contender.get_or_insert_with(|| entry.build()).as_mut();
            bencher.iter_custom(|count| if budgeted { ticks(contender, count) } else { frames(contender, count) });
        });
    }
    benches.finish();
}

fn main() {
    let criterion =
        Criterion::default().warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    let mut criterion = criterion.configure_from_args();
    for case in ["light-10k", "light-100k", "light-1m", "big-code", "battle"] {
        bench(&mut criterion, Group::Ticks, case);
    }
    for case in ["20k", "200k"] {
        bench(&mut criterion, Group::Budget, case);
    }
    criterion.final_summary();
}
