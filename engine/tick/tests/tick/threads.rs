//! Sharing ticks, publishing and delivery among threads.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hemiola_tick::{Budget, Context, Jobs, PriorityInput, Publish, Receive, Settings, Tick, Ticks, Viewer};

use crate::rig::{FRAME, ns};

#[test]
fn four_hundred_microseconds_of_ticks_are_cut_into_a_piece_for_each_of_sixteen_threads() {
    thread_local! {
        /// Each thread has a core to itself.
        static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    }
    struct Mote;
    impl Tick<AtomicUsize> for Mote {
        fn tick(&mut self, pieces: &AtomicUsize, cx: &mut Context<Self>) {
            Self::tick_slice(std::slice::from_mut(self), pieces, cx);
        }
        fn tick_slice(motes: &mut [Self], pieces: &AtomicUsize, _: &mut Context<Self>) {
            NOW.set(NOW.get() + motes.len() as u32 * ns(100));
            pieces.fetch_add(1, Relaxed);
            std::thread::yield_now();
        }
    }
    for (motes, expected) in [(4_000, 16..=64), (100, 1..=1)] {
        let mut ticks = Ticks::with_stopwatch(Jobs::new(15), || NOW.get());
        let set = ticks.add_set("motes", Settings::parallel()).unwrap();
        ticks[set].extend((0..motes).map(|_| Mote));
        for frame in 0..30 {
            let mut pieces = AtomicUsize::new(0);
            ticks.begin_frame(FRAME);
            ticks.run(&mut pieces);
            assert!(frame == 0 || expected.contains(pieces.get_mut()), "{pieces:?} in frame {frame}");
        }
    }
}

struct Gossip(u64);

impl Gossip {
    fn tell_another(&mut self, news: u64, cx: &mut Context<Self>) {
        self.0 = (self.0 ^ news).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        let Some((other, &view)) = cx.views(cx.handle().set()).at((self.0 >> 8) as u32 % 60_000) else {
            return cx.spawn(Gossip(self.0));
        };
        match self.0 % 100 {
            0 => cx.remove(other),
            1..60 => cx.send(other, view ^ self.0),
            _ => {}
        }
    }
}

impl Tick for Gossip {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        self.tell_another(1, cx);
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([(self.0 % 300) as f32, 0.0, 0.0]))
    }
}

impl Receive<u64> for Gossip {
    fn receive(&mut self, news: u64, cx: &mut Context<Self>) {
        self.tell_another(news, cx);
    }
}

impl Publish for Gossip {
    type View = u64;
    fn publish(&self) -> u64 {
        self.0
    }
}

#[test]
fn many_sets_publish_side_by_side_with_one_outcome() {
    let play = |workers| {
        let mut ticks = Ticks::new(Jobs::new(workers));
        // More than publish at once, some that stay on the game thread, and one that five threads split but two do not.
        let size = |set: u64| if set == 7 { 20_000 } else { 400 };
        let settings = |set: u64| match set % 9 {
            4 => Settings::batched(),
            _ => Settings::all_cores(Budget::Count(size(set) as usize * 3 / 8)),
        };
        let sets: Vec<_> =
            (0..80).map(|set| ticks.add_set(&format!("gossips {set}"), settings(set)).unwrap()).collect();
        for (&set, number) in sets.iter().zip(0..) {
            ticks.publish(set);
            ticks[set].extend((0..size(number)).map(|i| Gossip(number << 32 | i)));
        }
        (0..8).for_each(|_| (ticks.begin_frame(FRAME), ticks.run(&mut ())).1);
        let outcome = sets.iter().map(|&set| {
            let views = ticks.views(set);
            assert!(ticks[set].iter().all(|(handle, gossip)| views.get(handle) == Some(&gossip.0)));
            (views.as_slice().to_vec(), views.changed().to_vec())
        });
        outcome.collect::<Vec<_>>()
    };
    let alone = play(0);
    assert!([1, 4].into_iter().all(|workers| play(workers) == alone));
}

#[test]
fn parallel_publishing_and_delivery_give_one_outcome_on_any_number_of_workers() {
    for settings in [Settings::all_cores(Budget::Count(7_000)), Settings::parallel()] {
        let play = |workers| {
            let mut ticks = Ticks::new(Jobs::new(workers));
            let set = ticks.add_set("gossips", settings.clone().with(|s| s.parallel_delivery = true)).unwrap();
            ticks.publish(set);
            ticks.set_viewers(&[Viewer::at([0.0; 3])]);
            ticks[set].extend((0..60_000).map(Gossip));
            (0..8).for_each(|_| (ticks.begin_frame(FRAME), ticks.run(&mut ())).1);
            let views = ticks.views(set);
            assert!(ticks[set].iter().all(|(handle, gossip)| views.get(handle) == Some(&gossip.0)));
            (ticks[set].iter().map(|(handle, gossip)| (handle, gossip.0)).collect::<Vec<_>>(), views.changed().to_vec())
        };
        let alone = play(0);
        assert!([1, 4, 20].into_iter().all(|workers| play(workers) == alone));
    }
}
