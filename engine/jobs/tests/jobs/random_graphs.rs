//! Seeded random graphs against a model that compares every pair of jobs.

use std::sync::Mutex;

use hemiola_jobs::{BuildError, Graph, Jobs, RunError};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[derive(Clone, Debug)]
struct Job {
    after: Vec<usize>,
    pinned: bool,
    phase: Option<usize>,
    slot: usize,
    writes: bool,
    panics: bool,
}

fn job() -> impl Strategy<Value = Job> {
    let flags = (prop::bool::weighted(0.2), prop::bool::weighted(0.3), prop::bool::weighted(0.02));
    (vec(0..1000_usize, 0..4), prop::option::weighted(0.3, 0..3_usize), 0..3_usize, flags)
        .prop_map(|(after, phase, slot, (pinned, writes, panics))| Job { after, pinned, phase, slot, writes, panics })
}

/// `before[a][b]`: job `a` must end before job `b` starts.
fn model(jobs: &[Job]) -> Vec<Vec<bool>> {
    let by_phase = |a: usize, b: usize| jobs[a].phase.zip(jobs[b].phase).is_some_and(|(a, b)| a < b);
    let row = |a| (0..jobs.len()).map(|b| jobs[b].after.contains(&a) || by_phase(a, b)).collect();
    let mut before: Vec<Vec<bool>> = (0..jobs.len()).map(row).collect();
    for via in 0..jobs.len() {
        let onward = before[via].clone();
        for row in before.iter_mut().filter(|row| row[via]) {
            row.iter_mut().zip(&onward).for_each(|(reached, onward)| *reached |= onward);
        }
    }
    before
}

fn config() -> Config {
    Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_graph_builds_exactly_when_the_model_finds_no_cycle_or_race(mut jobs in vec(job(), 1..8)) {
        let count = jobs.len();
        for (index, job) in jobs.iter_mut().enumerate() {
            // Mostly backwards, or nearly every graph would have a cycle.
            job.after.retain(|&other| index > 0 || other < 50);
            job.after.iter_mut().for_each(|other| *other %= if *other < 50 { count } else { index });
        }
        let before = model(&jobs);
        let races = |a: usize, b: usize| {
            a != b && jobs[a].slot == jobs[b].slot && jobs[a].writes && !before[a][b] && !before[b][a]
        };

        let mut graph = Graph::builder("random");
        let slots = ["a", "b", "c"].map(|name| graph.slot::<u32>(name));
        let phases = ["a", "b", "c"].map(|name| graph.phase(name));
        for (index, job) in jobs.iter().enumerate() {
            let (name, slot) = (index.to_string(), slots[job.slot]);
            let mut added =
                if job.writes { graph.job(&name, slot.write(), |_, _| {}) } else { graph.job(&name, slot.read(), |_, _| {}) };
            added = job.after.iter().fold(added, |added, other| added.after(other.to_string().as_str()));
            job.phase.iter().fold(added, |added, &phase| added.in_phase(phases[phase]));
        }
        let cyclic = (0..count).any(|job| before[job][job]);
        match graph.build() {
            Ok(_) => prop_assert!(!cyclic && !(0..count).any(|a| (0..count).any(|b| races(a, b)))),
            Err(BuildError::Cycle { jobs }) => {
                prop_assert!(cyclic && jobs.iter().flat_map(|name| name.parse()).all(|job: usize| before[job][job]));
            }
            Err(BuildError::Conflict { writer, other, .. }) => {
                prop_assert!(!cyclic && races(writer.parse()?, other.parse()?));
            }
            Err(other) => prop_assert!(false, "{other}"),
        }
    }

    #[test]
    fn each_job_runs_once_after_all_it_depends_on(mut jobs in vec(job(), 1..150), workers in 0..4_usize) {
        for (index, job) in jobs.iter_mut().enumerate() {
            job.after = job.after.iter().filter_map(|other| other.checked_rem(index)).collect();
            job.phase = job.phase.map(|_| index / 50);
        }
        let before = model(&jobs);

        let mut graph = Graph::builder("random");
        let (log, panics) = (graph.slot::<Mutex<Vec<usize>>>("log"), graph.slot::<bool>("panics"));
        let phases = ["a", "b", "c"].map(|name| graph.phase(name));
        for (index, job) in jobs.iter().enumerate() {
            let (name, access, may_panic) = (index.to_string(), (log.read(), panics.read()), job.panics);
            let body = move |(log, &panics): (&Mutex<Vec<usize>>, &bool), _: &hemiola_jobs::JobContext<'_>| {
                if panics && may_panic {
                    std::panic::resume_unwind(Box::new(()));
                }
                crate::graphs::work();
                log.lock().unwrap().push(index);
            };
            let added = if job.pinned { graph.game_thread_job(&name, access, body) } else { graph.job(&name, access, body) };
            let added = job.after.iter().fold(added, |added, other| added.after(other.to_string().as_str()));
            job.phase.iter().fold(added, |added, &phase| added.in_phase(phases[phase]));
        }
        let (pool, mut graph) = (Jobs::new(workers), graph.build()?);

        for panicking in [false, true, false] {
            let ran = Mutex::default();
            let outcome = graph.run(&pool, [log.bind(&ran), panics.bind(&panicking)]);
            let failed: Vec<_> = (0..jobs.len()).filter(|&job| panicking && jobs[job].panics).collect();
            match outcome {
                Err(RunError::Panicked(panic)) => prop_assert!(failed.contains(&panic.job().parse()?)),
                other => prop_assert!(other.is_ok() && failed.is_empty()),
            }
            let mut ran = ran.into_inner()?;
            prop_assert!((0..ran.len()).all(|late| ran[..late].iter().all(|&early| !before[ran[late]][early])));
            ran.sort_unstable();
            let spared = (0..jobs.len()).filter(|&job| failed.iter().all(|&bad| bad != job && !before[bad][job]));
            prop_assert_eq!(ran, spared.collect::<Vec<_>>());
        }
    }
}
