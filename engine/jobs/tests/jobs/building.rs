//! Graphs and bindings that must be refused.

use hemiola_jobs::{BuildError, Graph, Jobs, RunError};

#[test]
fn a_cycle_is_named_without_the_jobs_around_it() {
    let mut graph = Graph::builder("cycle");
    graph.job("downstream", (), |(), _| {}).after("c");
    graph.job("a", (), |(), _| {}).after("c").after("upstream");
    graph.job("b", (), |(), _| {}).after("a").before("c");
    graph.job("c", (), |(), _| {});
    graph.job("upstream", (), |(), _| {});
    let error = graph.build().unwrap_err();
    assert!(error.to_string().contains("cycle: `a` -> `b` -> `c` -> `a`;"), "{error}");
}

#[test]
fn a_job_that_waits_for_itself_is_a_cycle() {
    let mut graph = Graph::builder("cycle");
    graph.job("a", (), |(), _| {}).after("a");
    assert_eq!(graph.build().unwrap_err(), BuildError::Cycle { jobs: vec!["a".into()] });
}

#[test]
fn a_dependency_against_the_phases_names_the_phase() {
    let mut graph = Graph::builder("cycle");
    let (early, late) = (graph.phase("early"), graph.phase("late"));
    graph.job("a", (), |(), _| {}).in_phase(early).after("b");
    graph.job("b", (), |(), _| {}).in_phase(late);
    assert!(graph.build().unwrap_err().to_string().contains("`a` -> `end of phase early` -> `b` -> `a`"));
}

#[test]
fn missing_and_repeated_names_are_reported() {
    let mut graph = Graph::builder("names");
    graph.job("draw", (), |(), _| {}).after("cul");
    assert_eq!(graph.build().unwrap_err(), BuildError::MissingJob { job: "draw".into(), missing: "cul".into() });

    let mut graph = Graph::builder("names");
    graph.job("draw", (), |(), _| {});
    graph.job("draw", (), |(), _| {});
    assert_eq!(graph.build().unwrap_err(), BuildError::DuplicateName { job: "draw".into() });
}

#[test]
fn a_conflict_names_both_jobs_and_the_slot() {
    let mut graph = Graph::builder("conflict");
    let score = graph.slot::<u32>("score");
    graph.job("show", score.read(), |_, _| {});
    graph.game_thread_job("count", score.write(), |_, _| {});
    let conflict = BuildError::Conflict { slot: "score".into(), writer: "count".into(), other: "show".into() };
    assert_eq!(graph.build().unwrap_err(), conflict);
}

#[test]
fn a_job_cannot_alias_what_it_writes() {
    let mut graph = Graph::builder("alias");
    let score = graph.slot::<u32>("score");
    graph.job("reads twice", (score.read(), score.read()), |_, _| {});
    graph.job("aliases", (score.read(), (score.write(),)), |_, _| {}).after("reads twice");
    assert_eq!(graph.build().unwrap_err(), BuildError::RepeatedSlot { job: "aliases".into(), slot: "score".into() });
}

#[test]
fn handles_of_another_graph_are_refused() {
    let mut other = Graph::builder("other");
    let (slot, phase) = (other.slot::<u32>("score"), other.phase("early"));
    let id = other.job("a", (), |(), _| {}).id();
    let mut graphs = [(); 3].map(|()| Graph::builder("this"));
    graphs[0].job("b", slot.read(), |_, _| {});
    graphs[1].job("b", (), |(), _| {}).in_phase(phase);
    graphs[2].job("b", (), |(), _| {}).after(id);
    for graph in graphs {
        assert_eq!(graph.build().unwrap_err(), BuildError::ForeignHandle { job: "b".into() });
    }
}

#[test]
fn bad_bindings_run_nothing_and_old_ones_are_forgotten() {
    let jobs = Jobs::new(0);
    let mut graph = Graph::builder("bindings");
    let score = graph.slot::<u32>("score");
    graph.slot::<u32>("unused, so it needs no binding");
    graph.job("count", score.write(), |score, _| *score += 1);
    let mut graph = graph.build().unwrap();
    let foreign = Graph::builder("other").slot::<u8>("score");
    let (mut a, mut b) = (0, 0);

    graph.run(&jobs, [score.bind_mut(&mut a)]).unwrap();
    assert!(matches!(graph.run(&jobs, []), Err(RunError::Unbound { slot }) if slot == "score"));
    assert!(matches!(graph.run(&jobs, [score.bind(&a)]), Err(RunError::ReadOnly { .. })));
    let twice = graph.run(&jobs, [score.bind_mut(&mut a), score.bind_mut(&mut b)]);
    assert!(matches!(twice, Err(RunError::BoundTwice { .. })));
    assert!(matches!(graph.run(&jobs, [foreign.bind_mut(&mut 0)]), Err(RunError::ForeignSlot)));
    graph.run(&jobs, [score.bind_mut(&mut b)]).unwrap();
    assert_eq!((a, b), (1, 1));
}
