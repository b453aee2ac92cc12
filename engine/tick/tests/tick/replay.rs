//! The same outcome on any number of workers: under count budgets, and in replays of time budgets.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use hemiola_tick::{
    Budget, Context, Error, Jobs, PriorityInput, Publish, Receive, Recording, Replay, SetId, Settings, Tick, Ticks,
    Viewer,
};

use crate::rig::{FRAME, Rig, strategies, us};

/// Its state depends on every tick, read and message so far, and on their order.
#[derive(Hash)]
struct Mixer(u64);

impl Mixer {
    fn mix(&mut self, value: u64) {
        self.0 = (self.0 ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    }
}

impl Tick<[SetId<Mixer>]> for Mixer {
    fn tick(&mut self, sets: &[SetId<Mixer>], cx: &mut Context<Self>) {
        self.mix(cx.elapsed().as_nanos() as u64);
        let Some((other, &view)) = cx.views(sets[self.0 as usize % sets.len()]).at((self.0 >> 8) as u32 % 2_000) else {
            return cx.spawn(Mixer(self.0 + 1));
        };
        self.mix(view);
        match self.0 % 64 {
            0 => cx.remove(other),
            1 => cx.sleep(other),
            2..8 => cx.wake(other),
            8 => cx.tick_next_frame(other),
            9 => cx.tick_soon(other),
            _ => cx.send(other, self.0),
        }
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([(self.0 % 300) as f32, 0.0, 0.0]))
    }
}

impl Publish for Mixer {
    type View = u64;
    fn publish(&self) -> u64 {
        self.0
    }
}

impl Receive<u64> for Mixer {
    fn receive(&mut self, message: u64, _: &mut Context<Self>) {
        self.mix(message);
    }
}

/// A set for each strategy.
struct Game {
    ticks: Ticks<[SetId<Mixer>]>,
    sets: Vec<SetId<Mixer>>,
}

impl Game {
    fn new(workers: usize, budget: Budget, objects: u64) -> Self {
        let (mut ticks, mut sets) = (Ticks::new(Jobs::new(workers)), Vec::new());
        for (number, settings) in strategies(budget).into_iter().enumerate() {
            let set = ticks.add_set(&format!("mixers {number}"), settings).unwrap();
            ticks.publish(set);
            ticks[set].extend((0..objects).map(Mixer));
            sets.push(set);
        }
        ticks.set_viewers(&[Viewer::at([0.0; 3])]);
        Self { ticks, sets }
    }

    fn play(&mut self, frames: impl IntoIterator<Item = Duration>) -> u64 {
        for delta in frames {
            self.ticks.begin_frame(delta);
            self.ticks.run(&mut self.sets);
        }
        let mut hasher = DefaultHasher::new();
        self.sets.iter().flat_map(|&set| self.ticks[set].iter()).for_each(|object| object.hash(&mut hasher));
        hasher.finish()
    }
}

#[test]
fn count_budgets_give_one_outcome_on_any_number_of_workers() {
    let play = |workers, count| Game::new(workers, Budget::Count(count), 9_000).play([FRAME; 25]);
    assert_eq!([1, 2, 8].map(|workers| play(workers, 1_500)), [play(0, 1_500); 3]);
    assert_ne!(play(0, 1_500), play(0, 1_501));
}

#[test]
fn a_run_under_real_time_budgets_replays_on_any_number_of_workers() {
    let mut live = Game::new(1, Budget::Time(us(80)), 3_000);
    live.ticks.record();
    let hash = live.play((0..40).map(|frame| FRAME + us(frame * 77)));
    let recording = Recording::from_bytes(&live.ticks.take_recording().unwrap().to_bytes()).unwrap();
    assert_eq!(recording.frames().last(), Some(FRAME + us(39 * 77)));

    for workers in [0, 1, 2, 8] {
        let mut again = Game::new(workers, Budget::Time(us(5)), 3_000);
        again.ticks.replay(recording.clone());
        assert_eq!(again.play([Duration::ZERO; 40]), hash);
        assert_eq!(again.ticks.replay_status(), Replay::Finished);
        assert_ne!(again.play([FRAME]), hash, "it is live again");
    }
}

/// Three frames in which two of five probes tick.
fn small_recording() -> Vec<u8> {
    let mut rig = Rig::new(0);
    rig.add("probes", Settings::round_robin(us(2)), 5);
    rig.ticks.record();
    rig.frames(3);
    rig.ticks.take_recording().unwrap().to_bytes()
}

fn replay_on(probes: usize, bytes: &[u8]) -> Result<(Vec<u32>, Replay), Error> {
    let mut rig = Rig::new(0);
    let (set, _) = rig.add("probes", Settings::batched(), probes);
    rig.ticks.replay(Recording::from_bytes(bytes)?);
    rig.frames(3);
    Ok((rig.steps(set), rig.ticks.replay_status()))
}

#[test]
fn a_recording_of_the_first_format_still_plays() {
    let stored = include_bytes!("../fixtures/format-1.ticks");
    assert_eq!(replay_on(5, stored), Ok((vec![2, 1, 1, 1, 1], Replay::Finished)));
}

#[test]
fn a_replay_of_another_game_says_where_it_diverged() {
    assert_eq!(replay_on(6, &small_recording()), Ok((vec![3; 6], Replay::Diverged { frame: 0, set: "probes" })));
}

#[test]
fn damaged_recordings_are_refused_or_harmless() {
    let bytes = small_recording();
    assert!((0..bytes.len()).all(|len| Recording::from_bytes(&bytes[..len]).is_err()));
    let mut newer = bytes.clone();
    newer[8] = 4;
    assert_eq!(Recording::from_bytes(&newer), Err(Error::RecordingVersion { found: 4, supported: 3 }));
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        if let Ok((steps, _)) = replay_on(5, &damaged) {
            assert!(steps.iter().all(|&steps| steps <= 3));
        }
    }
}
