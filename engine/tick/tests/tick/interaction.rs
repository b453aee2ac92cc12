//! Reading other objects, messages, and the order of sets.

use std::sync::{Barrier, Mutex};
use std::thread::{self, ThreadId};

use hemiola_tick::{Budget, Context, Handle, Jobs, Phase, Place, Publish, Receive, SetId, Settings, Tick, Ticks};

use crate::rig::{FRAME, Watch, ms, strategies};

#[derive(Default)]
struct Node {
    id: u32,
    steps: u32,
    peer: Option<Handle<Node>>,
    seen: Option<u32>,
    inbox: Vec<u32>,
}

struct Echo(u32);

impl Tick for Node {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        self.steps += 1;
        if let Some(peer) = self.peer {
            self.seen = cx.read(peer).copied();
            cx.send(peer, 2 * self.id);
            cx.send(peer, Echo(2 * self.id + 1));
        }
    }
}

impl Publish for Node {
    type View = u32;
    fn publish(&self) -> u32 {
        self.steps
    }
}

impl Receive<u32> for Node {
    fn receive(&mut self, message: u32, _: &mut Context<Self>) {
        self.inbox.push(message);
    }
}

impl Receive<Echo> for Node {
    fn receive(&mut self, message: Echo, _: &mut Context<Self>) {
        self.inbox.push(message.0);
    }
}

fn nodes(ticks: &mut Ticks, name: &str, settings: Settings) -> SetId<Node> {
    let set = ticks.add_set(name, settings).unwrap();
    ticks.publish(set);
    set
}

fn frame(ticks: &mut Ticks) {
    ticks.begin_frame(FRAME);
    ticks.run(&mut ());
}

#[test]
fn messages_of_any_type_arrive_in_the_order_of_the_ticks() {
    for workers in [0, 1, 8] {
        for settings in strategies(Budget::Count(5_000)) {
            let mut ticks = Ticks::new(Jobs::new(workers));
            let set = nodes(&mut ticks, "nodes", settings);
            let hub = ticks[set].insert(Node::default());
            ticks[set].extend((0..4_000).map(|id| Node { id, peer: Some(hub), ..Node::default() }));
            frame(&mut ticks);
            assert_eq!(ticks[set].get(hub).unwrap().inbox, Vec::from_iter(0..8_000));
            assert!(ticks[set].iter().skip(1).all(|(_, node)| node.seen == Some(0)), "reads see the stage's start");
        }
    }
}

#[test]
fn messages_reach_the_skipped_and_the_sleeping_and_not_the_removed() {
    let mut ticks = Ticks::new(Jobs::new(1));
    let senders = nodes(&mut ticks, "senders", Settings::parallel());
    let targets = nodes(&mut ticks, "targets", Settings::round_robin(Budget::Count(1)));
    let [_, skipped, asleep, removed] = [(); 4].map(|()| ticks[targets].insert(Node::default()));
    let sent =
        [skipped, asleep, removed].map(|peer| ticks[senders].insert(Node { peer: Some(peer), ..Node::default() }));
    ticks[targets].sleep(asleep);
    ticks[targets].remove(removed);
    let newcomer = ticks[targets].insert(Node::default());
    frame(&mut ticks);

    let state = |handle| ticks[targets].get(handle).map(|node| (node.steps, node.inbox.len()));
    assert_eq!([skipped, asleep, newcomer].map(state), [Some((0, 2)), Some((0, 2)), Some((0, 0))]);
    assert_eq!(sent.map(|sender| ticks[senders].get(sender).unwrap().seen), [Some(0), Some(0), None]);
}

#[test]
fn replies_arrive_in_the_same_stage_and_an_endless_exchange_goes_on_next_frame() {
    struct Player(Option<Handle<Player>>, Vec<u32>);
    struct Ball(Handle<Player>, u32);
    impl Tick for Player {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.0.take().into_iter().for_each(|other| cx.send(other, Ball(cx.handle(), 0)));
        }
    }
    impl Receive<Ball> for Player {
        fn receive(&mut self, Ball(from, hits): Ball, cx: &mut Context<Self>) {
            assert_eq!(cx.dt(), 0.0);
            self.1.push(hits);
            if hits < 12 { cx.send(from, Ball(cx.handle(), hits + 1)) } else { cx.remove(cx.handle()) }
        }
    }
    for same_set in [false, true] {
        let mut ticks = Ticks::new(Jobs::new(1));
        let [home, away] = ["home", "away"].map(|name| ticks.add_set(name, Settings::parallel()).unwrap());
        let guest = ticks[if same_set { home } else { away }].insert(Player(None, Vec::new()));
        let server = ticks[home].insert(Player(Some(guest), Vec::new()));
        ticks[guest.set()].sleep(guest);
        let hits = |ticks: &Ticks| [guest, server].map(|player| Some(ticks[player.set()].get(player)?.1.clone()));
        frame(&mut ticks);
        assert_eq!(hits(&ticks), [Some(vec![0, 2, 4, 6, 8]), Some(vec![1, 3, 5, 7])]);
        frame(&mut ticks);
        assert_eq!(hits(&ticks), [None, Some(vec![1, 3, 5, 7, 9, 11])]);
    }
}

#[test]
fn a_set_sees_this_frame_of_earlier_phases_and_prerequisites_only() {
    let mut ticks = Ticks::new(Jobs::new(1));
    let late = nodes(&mut ticks, "late", Settings::batched().with(|s| s.phase = Phase::LATE));
    let after = nodes(&mut ticks, "after", Settings::batched());
    let source = nodes(&mut ticks, "source", Settings::batched().with(|s| s.ticking = Place::Async));
    let beside = nodes(&mut ticks, "beside", Settings::batched());
    ticks.configure(after, |s| s.after.push("source".into())).unwrap();
    let peer = ticks[source].insert(Node::default());
    let readers = [late, after, beside].map(|set| ticks[set].insert(Node { peer: Some(peer), ..Node::default() }));
    let seen = |ticks: &Ticks| readers.map(|reader| ticks[reader.set()].get(reader).unwrap().seen);

    ticks.begin_frame(FRAME);
    ticks.run_until(Phase::MAIN, &mut ());
    assert_eq!(seen(&ticks), [None, Some(1), Some(0)]);
    ticks.run(&mut ());
    ticks.run(&mut ());
    assert_eq!(seen(&ticks), [Some(1), Some(1), Some(0)]);
    assert_eq!(ticks.views(source).get(peer), Some(&1));
}

#[test]
fn only_what_ticked_or_left_is_published() {
    let mut ticks = Ticks::new(Jobs::new(0));
    let set = nodes(&mut ticks, "nodes", Settings::round_robin(Budget::Count(2)));
    let handles: Vec<_> = (0..1_000).map(|_| ticks[set].insert(Node::default())).collect();
    frame(&mut ticks);
    assert_eq!(ticks.views(set).iter().count(), 1_000);
    ticks[set].remove(handles[999]);
    frame(&mut ticks);
    let views = ticks.views(set);
    assert_eq!((views.changed(), &views.as_slice()[2..5], views.at(999)), (&[999, 2, 3][..], &[1, 1, 0][..], None));
}

#[test]
fn ticks_spawn_wake_and_hurry_objects_of_other_sets() {
    struct Boss(Handle<Node>);
    impl Tick for Boss {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            cx.wake(self.0);
            cx.tick_next_frame(self.0);
            cx.spawn_in(self.0.set(), Node::default());
            cx.remove(cx.handle());
        }
    }
    let mut ticks = Ticks::new(Jobs::new(1));
    let set = nodes(&mut ticks, "nodes", Settings::round_robin(Budget::Count(1)));
    let bosses = ticks.add_set("bosses", Settings::parallel()).unwrap();
    ticks[set].extend((0..100).map(|_| Node::default()));
    let sleeper = ticks[set].insert(Node::default());
    ticks[set].sleep(sleeper);
    ticks[bosses].insert(Boss(sleeper));
    (0..3).for_each(|_| frame(&mut ticks));
    assert_eq!((ticks[set].len(), ticks[bosses].len(), ticks[set].get(sleeper).unwrap().steps), (102, 0, 1));
}

#[test]
fn an_async_set_ticks_on_a_worker_while_the_game_thread_works() {
    type Meeting = (Barrier, Mutex<Option<ThreadId>>);
    struct Guest;
    impl Tick<Meeting> for Guest {
        fn tick(&mut self, (barrier, place): &Meeting, _: &mut Context<Self>) {
            *place.lock().unwrap() = Some(thread::current().id());
            barrier.wait();
        }
    }
    let mut ticks = Ticks::new(Jobs::new(1));
    let set = ticks.add_set("guests", Settings::batched().with(|s| s.ticking = Place::Async)).unwrap();
    ticks[set].insert(Guest);
    ticks.begin_frame(FRAME);
    let mut meeting = (Barrier::new(2), Mutex::new(None));
    let there = ticks.run_beside(Phase::MAIN, &mut meeting, |(barrier, place)| {
        barrier.wait();
        place.lock().unwrap().unwrap()
    });
    assert_ne!(there, thread::current().id());
}

#[test]
fn many_small_parallel_sets_tick_beside_each_other() {
    struct Half(bool);
    impl Tick<(Watch, Barrier)> for Half {
        fn tick(&mut self, (watch, barrier): &(Watch, Barrier), _: &mut Context<Self>) {
            watch.spend(ms(1));
            if std::mem::replace(&mut self.0, true) {
                self.0 = barrier.wait().is_leader();
            }
        }
    }
    let mut world = (Watch::default(), Barrier::new(2));
    let mut ticks = world.0.manager(1);
    let halves = ["left", "right"].map(|name| {
        let set = ticks.add_set(name, Settings::parallel()).unwrap();
        ticks[set].insert(Half(false))
    });
    // The first frame measures them, and in the others they meet.
    for frame in 0..4 {
        halves.iter().for_each(|&half| ticks[half.set()].get_mut(half).unwrap().0 = frame > 0);
        ticks.begin_frame(FRAME);
        ticks.run(&mut world);
    }
    assert_eq!(halves.iter().filter(|&&half| ticks[half.set()].get(half).unwrap().0).count(), 1);
}

#[test]
fn slices_are_offered_whole_unless_switched_off() {
    struct Cell(Option<(usize, Handle<Cell>)>);
    impl Tick for Cell {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.0 = Some((0, cx.handle()));
        }
        fn tick_slice(cells: &mut [Self], _: &(), cx: &mut Context<Self>) {
            let len = cells.len();
            cx.each(cells, |cell, cx| cell.0 = Some((len, cx.handle())));
        }
    }
    let mut ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_set("cells", Settings::batched()).unwrap();
    ticks[set].extend((0..100).map(|_| Cell(None)));
    for (slices, len) in [(true, 100), (false, 0)] {
        ticks.configure(set, |s| s.slices = slices).unwrap();
        frame(&mut ticks);
        assert!(ticks[set].iter().all(|(handle, cell)| cell.0 == Some((len, handle))));
    }
}
