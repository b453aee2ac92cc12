//! The stats registry.

use hemiola_trace::{Stat, StatKind};

#[test]
fn handles_with_one_name_share_a_value_that_readers_can_find() {
    assert!(Stat::find("test/spent").is_none());
    Stat::timer("test/spent").set(1.5);
    assert_eq!((Stat::counter("test/spent").get(), Stat::counter("test/spent").kind()), (1.5, StatKind::Timer));
    assert_eq!(Stat::find("test/spent").map(Stat::get), Some(1.5));
    assert_eq!(Stat::all().filter(|stat| stat.name() == "test/spent").count(), 1);
}

#[test]
fn additions_from_several_threads_are_all_kept() {
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| (0..10_000).for_each(|_| Stat::counter("test/added").add(1.0)));
        }
    });
    assert_eq!(Stat::counter("test/added").get(), 40_000.0);
}
