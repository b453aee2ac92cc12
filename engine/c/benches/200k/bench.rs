//! The benchmarks' case `200k` in a Rust set. The programs beside it play the same through the C library, and
//! `tests/hosts bench` compares them.
//!
//! With no argument, it prints the rounds of arithmetic that take 250 ns. With those and a number of frames, it prints the
//! ticks and the nanoseconds of each frame.

use std::hint::black_box;
use std::time::{Duration, Instant};

use hemiola_tick::{Context, FrameBudget, Jobs, PriorityInput, Settings, Tick, Ticks, Viewer};

const AGENTS: u64 = 200_000;
/// What the game thread does between the start of the frame and the ticks. It is not counted.
const OTHER_WORK: Duration = Duration::from_millis(4);

#[repr(align(64))]
struct Agent {
    position: [f32; 3],
    age: f32,
    state: u64,
    rounds: u32,
}

fn spend(rounds: u32, state: u64) -> u64 {
    (0..rounds).fold(state, |state, _| (state ^ (state >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

impl Tick for Agent {
    #[inline]
    fn tick(&mut self, (): &(), cx: &mut Context<'_, Self>) {
        self.state = spend(self.rounds, self.state);
        self.age += cx.dt();
    }

    #[inline]
    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(self.position))
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn main() {
    let arguments: Vec<u32> = std::env::args().skip(1).map(|number| number.parse().unwrap()).collect();
    let &[rounds, frames] = &arguments[..] else {
        let fastest = (0..800).map(|_| timed(|| _ = black_box(spend(black_box(5000), black_box(1))))).min().unwrap();
        return println!("{}", 250 * 5000 / fastest.as_nanos());
    };
    let mut ticks = Ticks::new(Jobs::new(1));
    ticks.set_frame_budget(FrameBudget::Time(Duration::from_millis(2))).unwrap();
    let agents = ticks.add_set("agents", Settings::budgeted()).unwrap();
    ticks[agents].extend((0..AGENTS).map(|id| {
        let state = spend(4, id + 1);
        let [x, z] = [state >> 48, state >> 32 & 0xffff].map(|bits| bits as f32 / 65.536 - 500.0);
        Agent { position: [x, 0.0, z], age: 0.0, state, rounds }
    }));
    let mut results = Vec::new();
    for frame in 0..frames {
        let angle = frame as f32 / 1500.0;
        let early = timed(|| {
            ticks.set_viewers(&[Viewer::at([250.0 * angle.cos(), 0.0, 250.0 * angle.sin()])]);
            ticks.begin_frame(Duration::from_secs(1) / 60);
        });
        let start = Instant::now();
        while start.elapsed() < OTHER_WORK {}
        let late = timed(|| ticks.run(&mut ()));
        results.push((ticks[agents].stats().ticked, early + late));
    }
    results.iter().for_each(|(ticked, time)| println!("{ticked} {}", time.as_nanos()));
}
