//! Running graphs.

use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use hemiola_jobs::{Errand, Graph, Jobs, RunError};

use crate::{Gate, occupy_a_worker};

/// Long enough that a graph goes on sharing its jobs with the workers.
pub fn work() {
    (0..2000).for_each(|step| _ = std::hint::black_box(step));
}

#[test]
fn a_dependency_holds_on_any_number_of_workers() {
    for workers in [0, 1, 8] {
        let jobs = Jobs::new(workers);
        let mut graph = Graph::builder("order");
        let log = graph.slot::<String>("log");
        graph.job("b", log.write(), |log, _| log.push('b')).after("a");
        graph.job("a", log.write(), |log, _| (work(), log.push('a')).1);
        for bystander in 0..8 {
            graph.job(&format!("bystander {bystander}"), (), |(), _| work()).before("b");
        }
        let (mut graph, mut text) = (graph.build().unwrap(), String::new());
        (0..1000).for_each(|_| graph.run(&jobs, [log.bind_mut(&mut text)]).unwrap());
        assert_eq!(text, "ab".repeat(1000));
    }
}

#[test]
fn an_empty_graph_runs() {
    let mut graph = Graph::builder("empty").build().unwrap();
    graph.run(&Jobs::new(1), []).unwrap();
    assert_eq!(graph.critical_path(), []);
}

#[test]
fn phases_order_their_jobs_even_across_an_empty_one() {
    let mut graph = Graph::builder("phases");
    let log = graph.slot::<String>("log");
    let [early, _, late] = ["early", "empty", "late"].map(|name| graph.phase(name));
    graph.job("late", log.write(), |log, _| log.push('l')).in_phase(late);
    graph.job("early", log.write(), |log, _| log.push('e')).in_phase(early);
    let (mut graph, mut text) = (graph.build().unwrap(), String::new());
    graph.run(&Jobs::new(2), [log.bind_mut(&mut text)]).unwrap();
    assert_eq!(text, "el");
    assert_eq!(graph.job_times().map(|job| job.name).collect::<Vec<_>>(), ["early", "late"]);
}

#[test]
fn game_thread_jobs_stay_there_and_need_not_be_send() {
    let jobs = Jobs::new(2);
    let mut graph = Graph::builder("pinned");
    let slots: Vec<_> = (0..70).map(|_| graph.slot::<Vec<Rc<thread::ThreadId>>>("threads")).collect();
    for (index, slot) in slots.iter().enumerate() {
        let feeder = graph.job(&format!("feeder {index}"), (), |(), _| work()).id();
        let note = |seen: &mut Vec<_>, _: &hemiola_jobs::JobContext<'_>| seen.push(Rc::new(thread::current().id()));
        graph.game_thread_job(&format!("pinned {index}"), slot.write(), note).after(feeder);
    }
    let (mut graph, mut seen) = (graph.build().unwrap(), vec![Vec::new(); 70]);
    for _ in 0..50 {
        graph.run(&jobs, slots.iter().zip(&mut seen).map(|(slot, seen)| slot.bind_mut(seen))).unwrap();
    }
    assert_eq!(seen, vec![vec![Rc::new(thread::current().id()); 50]; 70]);
}

#[test]
fn a_worker_takes_jobs_and_errands_while_the_game_thread_is_in_a_job() {
    let mut graph = Graph::builder("overlap");
    let beside = graph.slot::<Gate>("beside");
    graph.job("beside", beside.read(), |beside, _| beside.open());
    let done = Gate::default();
    let mut errand = Errand::new(done.clone(), |done| done.open());
    graph.game_thread_job("game", beside.read(), move |beside, context| {
        beside.wait();
        errand.start(context.jobs());
        done.wait();
    });
    graph.build().unwrap().run(&Jobs::new(1), [beside.bind(&Gate::default())]).unwrap();
}

#[test]
fn the_game_thread_helps_with_a_loop_inside_a_workers_job() {
    let mut graph = Graph::builder("nested");
    let gates = graph.slot::<[Gate]>("gates");
    graph.game_thread_job("let a worker start", gates.read(), |gates, _| gates[2].wait());
    graph.job("loop", gates.read(), |gates, context| {
        gates[2].open();
        // Each item waits for the other, so this ends only if two threads take part.
        context.jobs().for_each(&mut [0, 1], |&mut item| (gates[item].open(), gates[1 - item].wait()).1);
    });
    graph.build().unwrap().run(&Jobs::new(1), [gates.bind(&[(); 3].map(|()| Gate::default()))]).unwrap();
}

#[test]
fn a_frame_does_not_wait_for_a_worker_that_took_nothing() {
    let jobs = Jobs::new(1);
    let (_errand, release) = occupy_a_worker(&jobs);
    let mut graph = Graph::builder("alone");
    let count = graph.slot::<AtomicU32>("count");
    for index in 0..10 {
        graph.job(&index.to_string(), count.read(), |count, _| _ = count.fetch_add(1, Relaxed));
    }
    let total = AtomicU32::new(0);
    graph.build().unwrap().run(&jobs, [count.bind(&total)]).unwrap();
    assert_eq!(total.into_inner(), 10);
    release.open();
}

#[test]
fn a_panic_names_its_job_skips_dependants_and_spares_everything_else() {
    for workers in [0, 1, 4] {
        let jobs = Jobs::new(workers);
        let (other_running, panicked) = (Gate::default(), Gate::default());
        let other = thread::spawn({
            let (jobs, running, panicked) = (jobs.clone(), other_running.clone(), panicked.clone());
            move || {
                let mut graph = Graph::builder("other");
                graph.game_thread_job("waits", (), move |(), _| (running.open(), panicked.wait()).1);
                graph.build().unwrap().run(&jobs, []).is_ok()
            }
        });

        let mut graph = Graph::builder("diamond");
        let (log, fail) = (graph.slot::<Mutex<Vec<&str>>>("log"), graph.slot::<bool>("fail"));
        for (name, after) in [
            ("top", &[][..]),
            ("middle", &["top"]),
            ("side", &["top"]),
            ("bottom", &["middle", "side"]),
            ("tail", &["bottom"]),
        ] {
            let job = graph.job(name, (log.read(), fail.read()), move |(log, &fail), _| {
                if fail && name == "middle" {
                    std::panic::resume_unwind(Box::new(42_u8));
                }
                log.lock().unwrap().push(name);
            });
            after.iter().fold(job, |job, &earlier| job.after(earlier));
        }
        let (mut graph, ran) = (graph.build().unwrap(), Mutex::default());

        other_running.wait();
        let Err(RunError::Panicked(panic)) = graph.run(&jobs, [log.bind(&ran), fail.bind(&true)]) else {
            panic!("the panic was lost");
        };
        panicked.open();
        assert_eq!(panic.job(), "middle");
        assert_eq!(panic.into_payload().downcast_ref(), Some(&42_u8));
        assert_eq!(std::mem::take(&mut *ran.lock().unwrap()), ["top", "side"]);
        assert!(other.join().unwrap());
        graph.run(&jobs, [log.bind(&ran), fail.bind(&false)]).unwrap();
        assert_eq!(ran.into_inner().unwrap().len(), 5);
    }
}

#[test]
fn a_job_can_run_a_graph_of_its_own() {
    let mut outer = Graph::builder("outer");
    let total = Arc::new(AtomicU32::new(0));
    for index in 0..4 {
        let total = Arc::clone(&total);
        outer.job(&format!("outer {index}"), (), move |(), context| {
            let mut inner = Graph::builder("inner");
            let count = inner.slot::<AtomicU32>("count");
            for name in ["a", "b", "c"] {
                inner.job(name, count.read(), |count, _| (work(), _ = count.fetch_add(1, Relaxed)).1);
            }
            inner.build().unwrap().run(context.jobs(), [count.bind(&total)]).unwrap();
        });
    }
    let (jobs, mut outer) = (Jobs::new(2), outer.build().unwrap());
    (0..100).for_each(|_| outer.run(&jobs, []).unwrap());
    assert_eq!(total.load(Relaxed), 1200);
}

#[test]
fn the_critical_path_is_the_longest_measured_chain_and_is_drawn() {
    let mut graph = Graph::builder("a \"frame\"");
    let world = graph.slot::<u32>("world");
    let late = graph.phase("late");
    graph.game_thread_job("input", world.write(), |_, _| {});
    graph.job("quick", world.read(), |_, _| {}).after("input");
    graph.job("slow", world.read(), |_, _| thread::sleep(Duration::from_millis(20))).after("input");
    graph.job("submit", (), |(), _| work()).after("quick").after("slow").in_phase(late);
    let mut graph = graph.build().unwrap();
    assert_eq!(graph.critical_path(), []);
    graph.run(&Jobs::new(1), [world.bind_mut(&mut 0)]).unwrap();

    // A loaded machine may stall either branch, so the expectation comes from the times themselves.
    let branch = graph.job_times().filter(|job| ["quick", "slow"].contains(&job.name)).max_by_key(|job| job.duration);
    let path = graph.critical_path();
    assert_eq!(path.iter().map(|job| job.name).collect::<Vec<_>>(), ["input", branch.unwrap().name, "submit"]);
    assert!(path[1].duration >= Duration::from_millis(20) && path[2].start >= path[1].start + path[1].duration);

    let dot = graph.to_dot();
    assert!(dot.starts_with(r#"digraph "a \"frame\"" {"#), "{dot}");
    assert!(dot.contains(r"input\nwrites world\n") && dot.contains(r#"label="late"; n3;"#), "{dot}");
    assert_eq!((dot.matches("->").count(), dot.matches("[color=red]").count()), (4, 2), "{dot}");
}

#[test]
fn the_longest_chain_goes_first_whichever_thread_it_was_planned_for() {
    let jobs = Jobs::new(3);
    let blockers = [(); 3].map(|()| occupy_a_worker(&jobs));
    let mut graph = Graph::builder("chains");
    let log = graph.slot::<Mutex<Vec<usize>>>("log");
    // Eight chains of two jobs. The second of each stands for work of a length that is reported, not measured.
    for chain in [3, 7, 0, 5, 1, 6, 2, 4] {
        let head = format!("head {chain}");
        graph.job(&head, log.read(), move |log, _| {
            log.lock().unwrap().push(chain);
            thread::sleep(Duration::from_millis(1));
        });
        let tail = graph.external_work(&format!("tail {chain}")).after(&head).id();
        let report = move |(), context: &hemiola_jobs::JobContext<'_>| {
            context.report_time(tail, std::time::Instant::now(), Duration::from_secs(100 * chain as u64));
        };
        graph.job(&format!("report {chain}"), (), report).after(tail);
    }
    let (mut graph, mut order) = (graph.build().unwrap(), Mutex::default());
    for _ in 0..3 {
        order = Mutex::default();
        graph.run(&jobs, [log.bind(&order)]).unwrap();
    }
    assert_eq!(order.into_inner().unwrap(), [7, 6, 5, 4, 3, 2, 1, 0]);
    assert_eq!(graph.critical_path()[1].name, "tail 7");
    assert!(graph.to_dot().contains(r#"tail 7\n700.0s" style=dashed color=red"#));
    blockers.iter().for_each(|(_, release)| release.open());
}

#[test]
fn wide_phases_keep_their_order_and_recover_from_a_panic() {
    let mut graph = Graph::builder("wide phases");
    let (ended, fail) = (graph.slot::<AtomicU32>("ended"), graph.slot::<bool>("fail"));
    for number in 0..3 {
        let phase = graph.phase(&number.to_string());
        for index in 0..100 {
            let job = graph.job(&format!("{number}/{index}"), (ended.read(), fail.read()), move |(ended, &fail), _| {
                if fail && (number, index) == (1, 50) {
                    std::panic::resume_unwind(Box::new(()));
                }
                work();
                assert_eq!(ended.fetch_add(1, Relaxed) / 100, number);
            });
            job.in_phase(phase);
        }
    }
    let mut graph = graph.build().unwrap();
    for jobs in [1, 12, 3].map(Jobs::new) {
        for failing in (0..60).map(|run| run % 7 == 3) {
            let count = AtomicU32::new(0);
            assert_eq!(graph.run(&jobs, [ended.bind(&count), fail.bind(&failing)]).is_err(), failing);
            assert_eq!(count.into_inner(), if failing { 199 } else { 300 });
        }
    }
}
