//! The threads themselves.

use std::thread;

use hemiola_jobs::Jobs;
use hemiola_jobs::bevy_tasks::{TaskPoolBuilder, block_on};

use crate::Gate;

pub fn on_the_worker<T: Send>(jobs: &Jobs, work: impl FnOnce() -> T + Send) -> T {
    let taken = Gate::default();
    jobs.join(|| taken.wait(), || (taken.open(), work()).1).1
}

#[test]
fn a_borrowed_pool_does_our_work_and_still_does_its_own() {
    let pool = TaskPoolBuilder::new().num_threads(1).thread_name("theirs".into()).build();
    let jobs = Jobs::on_pool(&pool);
    assert_eq!(jobs.workers(), 1);
    for round in 0..20 {
        assert!(on_the_worker(&jobs, thread::current).name().unwrap().starts_with("theirs"));
        assert_eq!(block_on(pool.spawn(async move { round })), round);
    }
    assert!(jobs.pin_threads().is_err());
    drop(pool);
    assert_eq!(jobs.join(|| 1, || 2), (1, 2));
}

/// Fills about `mib` MiB of stack.
fn use_stack(mib: usize) -> usize {
    fn descend(levels: usize) -> usize {
        let mut block = [1_u8; 1 << 16];
        std::hint::black_box(&mut block);
        if levels == 0 { 0 } else { descend(levels - 1) + usize::from(std::hint::black_box(&block)[levels]) }
    }
    descend(mib * 16) / 16
}

#[test]
fn threads_have_a_main_threads_stack_or_the_size_that_was_set() {
    let mut settings = hemiola_jobs::JobsSettings::default();
    settings.workers = 1;
    for (stack_size, mib) in [(settings.stack_size, 7), (32 << 20, 24)] {
        settings.stack_size = stack_size;
        let jobs = Jobs::with_settings(&settings);
        assert_eq!(on_the_worker(&jobs, || use_stack(mib)), mib);
        assert_eq!(jobs.background("deep", move |_| use_stack(mib)).wait().unwrap(), mib);
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::path::{Path, PathBuf};
    use std::time::Duration;

    use super::*;
    use crate::eventually;

    fn this_thread() -> PathBuf {
        Path::new("/proc/thread-self").canonicalize().unwrap()
    }

    fn status(thread: &Path, field: &str) -> String {
        let status = std::fs::read_to_string(thread.join("status")).unwrap();
        status.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim().to_owned()
    }

    #[test]
    fn a_paused_games_workers_park_and_stay_parked() {
        let pool = TaskPoolBuilder::new().num_threads(1).build();
        for jobs in [Jobs::new(1), Jobs::on_pool(&pool)] {
            let worker = on_the_worker(&jobs, this_thread);
            // A spinning thread is never asleep, and a polling one keeps switching.
            eventually(|| {
                let look = || (status(&worker, "State:"), status(&worker, "voluntary_ctxt_switches:"));
                let before = look();
                thread::sleep(Duration::from_millis(300));
                before.0.starts_with('S') && look() == before
            });
            assert!(jobs.busy_time() > Duration::ZERO);
        }
    }

    #[test]
    fn our_threads_do_not_preempt_unless_asked_and_the_game_thread_is_left_alone() {
        // The 41st field; the second is the thread's name, in brackets.
        fn policy() -> String {
            let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
            stat.rsplit_once(") ").unwrap().1.split(' ').nth(38).unwrap().to_owned()
        }
        const NORMAL: &str = "0";
        const BATCH: &str = "3";
        let own = policy();
        for preempt in [false, true] {
            let mut settings = hemiola_jobs::JobsSettings::default();
            (settings.workers, settings.preempt) = (1, preempt);
            let jobs = Jobs::with_settings(&settings);
            let expected = if own == NORMAL && !preempt { BATCH } else { &own };
            assert_eq!(on_the_worker(&jobs, policy), expected);
            assert_eq!(jobs.background("policy", |_| policy()).wait().unwrap(), expected);
            assert_eq!(policy(), own);
        }
    }

    #[test]
    fn pinning_separates_the_threads_until_the_guard_drops() {
        let jobs = Jobs::new(1);
        let threads = [this_thread(), on_the_worker(&jobs, this_thread)];
        let masks = || threads.each_ref().map(|thread| status(thread, "Cpus_allowed:").replace(',', ""));
        let digits = |mask: &str| mask.chars().map(|digit| digit.to_digit(16).unwrap()).collect::<Vec<_>>();
        let cores = |mask: &str| digits(mask).iter().map(|digit| digit.count_ones()).sum::<u32>();
        let before = masks();
        let pinned = jobs.pin_threads();
        assert_eq!(pinned.is_ok(), cores(&before[0]) > 1);
        if pinned.is_ok() {
            let [game, worker] = masks();
            assert_eq!((cores(&game), cores(&worker)), (1, cores(&before[0]) - 1));
            assert!(digits(&game).iter().zip(digits(&worker)).all(|(game, worker)| game & worker == 0));
        }
        drop(pinned);
        assert_eq!(masks(), before);
    }
}
