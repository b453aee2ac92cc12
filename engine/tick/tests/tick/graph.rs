//! A manager in a job graph.

use std::sync::Mutex;
use std::sync::mpsc::channel;
use std::time::Duration;

use hemiola_jobs::Graph;
use hemiola_tick::{Budget, Context, Error, Jobs, LocalTick, Phase, Priority, Published, Settings, Tick, Ticks};

use crate::rig::{FRAME, Probe, Rig, Watch, ms};

#[test]
fn the_ranking_shows_in_the_graph_and_workers_read_what_was_published() {
    let (jobs, watch) = (Jobs::new(1), Watch::default());
    let mut ticks = Ticks::new(jobs.clone());
    let slow = Priority::custom(|_, _| (std::thread::sleep(ms(2)), 1.0).1);
    let set = ticks.add_set("probes", Settings::priority_async(Budget::Count(4)).with(|s| s.priority = slow)).unwrap();
    ticks.publish(set);
    ticks[set].extend((0..10).map(|_| Probe::at(0.0)));

    let mut frame = Graph::builder("frame");
    let (world, total) = (frame.slot::<Watch>("world"), frame.slot::<u32>("total"));
    let ai = ticks.add_to_graph(&mut frame, "ai", world);
    frame
        .job("sum", (ai.published.read(), total.write()), move |(all, total), _| {
            *total = all.views(set).iter().map(|(_, view)| view.0).sum();
        })
        .after(ai.run);
    let mut frame = frame.build().unwrap();
    let (mut published, mut steps) = (Published::default(), 0);
    for number in 1..=3 {
        let own = [ai.ticks.bind_mut(&mut ticks), ai.delta.bind(&FRAME), ai.published.bind_mut(&mut published)];
        frame.run(&jobs, own.into_iter().chain([world.bind(&watch), total.bind_mut(&mut steps)])).unwrap();
        assert_eq!(steps, 4 * number);
        assert_eq!(ticks.views(set).changed().len(), if number == 1 { 14 } else { 4 });
        if number == 1 {
            let path: Vec<_> = frame.critical_path().iter().map(|job| job.name).collect();
            assert_eq!(path, ["ai: begin", "ai: rank probes", "ai: run", "sum"]);
        }
    }
    assert!(frame.to_dot().contains("ai: rank probes"));
}

#[test]
fn ticks_overlap_a_job_that_also_reads_the_world() {
    type Line = Mutex<std::sync::mpsc::Sender<()>>;
    struct Caller(std::sync::mpsc::Receiver<()>, bool);
    impl Tick<Line> for Caller {
        fn tick(&mut self, line: &Line, _: &mut Context<Self>) {
            line.lock().unwrap().send(()).unwrap();
            self.1 = self.0.recv_timeout(Duration::from_secs(60)).is_ok();
        }
    }
    let ((call, called), (answer, answered), jobs) = (channel(), channel(), Jobs::new(1));
    let mut ticks = Ticks::new(jobs.clone());
    let set = ticks.add_set("callers", Settings::batched()).unwrap();
    let caller = ticks[set].insert(Caller(answered, false));
    let mut frame = Graph::builder("frame");
    let world = frame.slot::<Line>("world");
    let ai = ticks.add_to_graph(&mut frame, "ai", world);
    frame.job("physics", world.read(), move |_, _| {
        _ = called.recv_timeout(Duration::from_secs(60)).map(|()| answer.send(()))
    });
    let (line, mut published) = (Mutex::new(call), Published::default());
    let bindings = [
        ai.ticks.bind_mut(&mut ticks),
        ai.delta.bind(&FRAME),
        ai.published.bind_mut(&mut published),
        world.bind(&line),
    ];
    frame.build().unwrap().run(&jobs, bindings).unwrap();
    assert!(ticks[set].get(caller).unwrap().1);
}

#[test]
fn a_shared_world_is_refused_until_the_local_sets_have_run() {
    struct Input;
    impl LocalTick<Watch> for Input {
        fn tick(&mut self, _: &mut Watch, _: &mut Context<Self>) {}
    }
    let mut rig = Rig::new(0);
    rig.ticks.add_local_set::<Input>("input", Settings::batched().with(|s| s.phase = Phase::EARLY)).unwrap();
    let (set, _) = rig.add("probes", Settings::batched(), 1);
    rig.ticks.begin_frame(FRAME);
    assert_eq!((rig.ticks.run_shared(&rig.watch), rig.steps(set)), (Err(Error::LocalSet("input".into())), vec![0]));
    rig.ticks.run_until(Phase::EARLY, &mut rig.watch);
    assert_eq!((rig.ticks.run_shared(&rig.watch), rig.steps(set)), (Ok(()), vec![1]));
}

#[test]
fn views_that_are_still_held_stay_as_they_were() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::round_robin(Budget::Count(1)), 2);
    rig.ticks.publish(set);
    let mut held = Published::default();
    rig.frames(1);
    rig.ticks.share_views(&mut held);
    rig.frames(1);
    let steps = |views: &hemiola_tick::Views<Probe>| [0, 1].map(|i| views.get(probes[i]).unwrap().0);
    assert_eq!((steps(held.views(set)), steps(rig.ticks.views(set))), ([1, 0], [1, 1]));
}

#[test]
fn a_removal_is_listed_as_changed_although_the_views_were_held() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::batched(), 3);
    rig.ticks.publish(set);
    let mut held = Published::default();
    rig.frames(1);
    rig.ticks.share_views(&mut held);
    rig.ticks[set].remove(probes[2]);
    rig.frames(1);
    let views = rig.ticks.views(set);
    assert!(views.changed().contains(&2) && views.as_slice().len() == 3 && views.at(2).is_none());
}
