//! Adding, removing, sleeping and waking, at any time.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use hemiola_tick::{Budget, Context, Handle, Jobs, LocalTick, Place, PriorityInput, Settings, Tick, Ticks, Viewer};

use crate::rig::{FRAME, Gate, Probe, Rig, ms, strategies, us};

#[derive(Default)]
struct Counts {
    ticks: AtomicU32,
    drops: AtomicU32,
}

struct Remover {
    victims: Vec<Handle<Remover>>,
    counts: Arc<Counts>,
}

impl Tick for Remover {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        self.counts.ticks.fetch_add(1, SeqCst);
        self.victims.iter().for_each(|&victim| cx.remove(victim));
    }
}

impl Drop for Remover {
    fn drop(&mut self) {
        self.counts.drops.fetch_add(1, SeqCst);
    }
}

#[test]
fn removing_during_a_tick_ticks_survivors_once_and_drops_the_rest_once() {
    let jobs = Jobs::new(2);
    for settings in strategies(Budget::Count(100)) {
        for victims in [vec![2], vec![0], vec![4], vec![0, 1, 2, 3, 4], vec![3, 3]] {
            let mut ticks = Ticks::new(jobs.clone());
            let set = ticks.add_set("removers", settings.clone()).unwrap();
            let counts: [Arc<Counts>; 5] = Default::default();
            let handles = counts.clone().map(|counts| ticks[set].insert(Remover { victims: Vec::new(), counts }));
            ticks[set].get_mut(handles[2]).unwrap().victims = victims.iter().map(|&i| handles[i]).collect();
            for frame in 1..=2 {
                ticks.begin_frame(FRAME);
                ticks.run(&mut ());
                for (i, counts) in counts.iter().enumerate() {
                    let expected = if victims.contains(&i) { (1, 1) } else { (frame, 0) };
                    assert_eq!((counts.ticks.load(SeqCst), counts.drops.load(SeqCst)), expected, "{i} of {victims:?}");
                }
            }
        }
    }
}

#[test]
fn a_ranked_object_that_leaves_passes_nothing_to_the_next_in_its_slot() {
    for workers in [0, 1] {
        let mut rig = Rig::new(workers);
        let (set, probes) = rig.add("probes", Settings::priority_async(Budget::Count(2)), 100);
        rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);

        rig.ticks.begin_frame(FRAME);
        assert_eq!(rig.ticks[set].remove(probes[0]).unwrap().steps, 0);
        rig.ticks[set].sleep(probes[1]);
        let newcomer = rig.ticks[set].insert(Probe::at(5_000.0));
        rig.ticks.run(&mut rig.watch);

        assert_eq!(newcomer.slot(), probes[0].slot());
        assert_eq!((rig.probe(newcomer).steps, rig.probe(probes[1]).steps), (0, 0));
        assert_eq!(rig.ticks[set].pending(newcomer), Some(Duration::ZERO));
        rig.frames(20);
        assert_eq!(rig.probe(newcomer).steps, 0, "it is the farthest, whoever stood in its slot");

        let set = &mut rig.ticks[set];
        assert!(set.get(probes[0]).is_none() && set.get_mut(probes[0]).is_none() && set.remove(probes[0]).is_none());
        assert!(!(set.sleep(probes[0]) || set.wake(probes[0]) || set.tick_next_frame(probes[0])));
        assert!(set.get(newcomer).is_some());
    }
}

#[test]
fn a_handle_stays_refused_however_often_its_slot_is_reused() {
    let mut rig = Rig::new(0);
    let (set, first) = rig.add("probes", Settings::batched(), 1);
    let mut latest = first[0];
    for _ in 0..70_000 {
        rig.ticks[set].remove(latest).unwrap();
        latest = rig.ticks[set].insert(Probe::at(0.0));
        assert!(rig.ticks[set].get(first[0]).is_none());
    }
}

#[test]
fn a_handle_of_another_set_is_refused() {
    let mut rig = Rig::new(0);
    let (a, _) = rig.add("a", Settings::batched(), 1);
    let (_, others) = rig.add("b", Settings::batched(), 1);
    rig.ticks[a].remote().remove(others[0]);
    rig.frames(1);
    assert!(rig.ticks[a].remove(others[0]).is_none());
    assert_eq!(rig.ticks[a].len(), 1);
}

struct Breeder {
    born: Duration,
    lived: Duration,
}

impl Tick for Breeder {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        self.lived += cx.elapsed();
        cx.spawn(Breeder { born: cx.time(), lived: Duration::ZERO });
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([0.0; 3]))
    }
}

#[test]
fn objects_that_join_during_ticks_and_scoring_are_kept_and_count_time_from_then() {
    let gate = Gate::default();
    let mut ticks = Ticks::new(Jobs::new(1));
    let settings = Settings::priority_async(Duration::from_secs(3_600)).with(|s| s.priority = gate.priority());
    let set = ticks.add_set("breeders", settings).unwrap();
    ticks[set].extend((0..10).map(|_| Breeder { born: Duration::ZERO, lived: Duration::ZERO }));

    gate.shut();
    ticks.begin_frame(FRAME);
    gate.wait_for_the_scorer();
    let remote = ticks[set].remote();
    let join = move || (0..1_000).map(|_| remote.insert(Breeder { born: FRAME, lived: Duration::ZERO })).collect();
    let joined: Vec<_> = std::thread::spawn(join).join().unwrap();
    ticks.run(&mut ());
    assert_eq!(ticks[set].len(), 20);
    gate.open();

    ticks.begin_frame(FRAME);
    ticks.run(&mut ());
    assert_eq!(ticks[set].len(), 2 * 1_020);
    assert!(joined.iter().all(|&handle| ticks[set].get(handle).unwrap().lived == FRAME));
    assert!(ticks[set].iter().all(|(_, breeder)| breeder.born + breeder.lived == 2 * FRAME));
}

#[test]
fn other_threads_add_and_remove_while_workers_score_and_tick() {
    let mut rig = Rig::new(2);
    let (set, _) = rig.add("probes", Settings::priority_async(us(200)).with(|s| s.ticking = Place::Async), 1_000);
    let churn = |remote: hemiola_tick::Remote<Probe>| {
        std::thread::spawn(move || {
            let added = (0..5_000).map(|i| remote.insert(Probe::at(i as f32)));
            added.enumerate().filter(|&(i, handle)| i % 2 == 0 || (remote.remove(handle), false).1).collect::<Vec<_>>()
        })
    };
    let threads = [(); 3].map(|()| churn(rig.ticks[set].remote()));
    while !threads.iter().all(|thread| thread.is_finished()) {
        rig.frames(1);
    }
    rig.frames(1);
    assert_eq!(rig.ticks[set].len(), 1_000 + 3 * 2_500);
    for (i, handle) in threads.into_iter().flat_map(|thread| thread.join().unwrap()) {
        assert_eq!(rig.probe(handle).x, i as f32);
    }
}

#[test]
fn a_sleeper_keeps_its_pending_time_and_gains_none() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::round_robin(Budget::Count(1)), 3);
    rig.frames(2);
    rig.ticks[set].sleep(probes[2]);
    rig.frames(50);
    assert_eq!((rig.probe(probes[2]).steps, rig.ticks[set].stats().asleep), (0, 1));
    rig.ticks[set].wake(probes[2]);
    rig.ticks[set].tick_next_frame(probes[2]);
    rig.frames(1);
    assert_eq!(rig.probe(probes[2]).lived, 3 * FRAME);
}

#[test]
fn draining_gives_every_object_back_in_order() {
    let mut rig = Rig::new(1);
    let (set, probes) = rig.add("probes", Settings::priority_async(Budget::Count(3)), 10);
    rig.frames(2);
    let places: Vec<_> = rig.ticks[set].drain().map(|probe| probe.x as usize).collect();
    rig.frames(2);
    assert_eq!(places, Vec::from_iter(0..10));
    assert!(rig.ticks[set].is_empty() && rig.ticks[set].get(probes[0]).is_none());
}

struct Id(usize, Rc<RefCell<Vec<usize>>>);

impl<'a> LocalTick<[&'a mut f32]> for Id {
    fn tick(&mut self, world: &mut [&'a mut f32], cx: &mut Context<Self>) {
        *world[self.0] += cx.dt();
        self.1.borrow_mut().push(self.0);
    }
}

#[test]
fn a_local_set_holds_ids_that_are_not_send_and_is_fed_its_priorities() {
    let mut ages = [0.0_f32; 50];
    let mut world: Vec<_> = ages.iter_mut().collect();
    let order = Rc::new(RefCell::new(Vec::new()));
    let mut ticks = Ticks::new(Jobs::new(1));
    let set = ticks.add_local_set("ids", Settings::priority_async(Budget::Count(1))).unwrap();
    let handles: Vec<_> = (0..50).map(|id| ticks[set].insert(Id(id, Rc::clone(&order)))).collect();
    ticks.set_viewers(&[Viewer::at([3_700.0, 0.0, 0.0])]);
    ticks[set].feed(handles.iter().zip(0..).map(|(&id, x)| (id, PriorityInput::at([100.0 * x as f32, 0.0, 0.0]))));
    for _ in 0..3 {
        ticks.begin_frame(ms(250));
        ticks.run(&mut world[..]);
    }
    assert_eq!(*order.borrow(), [37, 37, 37]);
    assert_eq!(*world[37], 0.75);
}

struct Fuse(u32);

impl Tick for Fuse {
    fn tick(&mut self, _: &(), _: &mut Context<Self>) {
        self.0 += 1;
        if self.0 == 1_000 {
            std::panic::resume_unwind(Box::new("blown"));
        }
    }
}

#[test]
fn a_panic_in_a_tick_reaches_the_caller_and_the_next_frame_runs() {
    let jobs = Jobs::new(2);
    for settings in strategies(Budget::Count(1_000)) {
        let mut ticks = Ticks::new(jobs.clone());
        let set = ticks.add_set("fuses", settings).unwrap();
        ticks[set].extend((0..500).map(|i| Fuse(if i == 250 { 999 } else { 0 })));
        ticks.begin_frame(FRAME);
        let payload = catch_unwind(AssertUnwindSafe(|| ticks.run(&mut ()))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"blown"));
        ticks.begin_frame(FRAME);
        ticks.run(&mut ());
        assert_eq!(ticks[set].stats().ticked, 500);
    }
}
