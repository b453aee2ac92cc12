//! One search of 1,000 slices of 100 µs under a time budget. The next begins in the frame after it ends.

use std::time::{Duration, Instant};

use hemiola_tick::{Jobs, SetId, Settings, Ticks};

use crate::budget::FRAME;
use crate::case::timed;
use crate::work::Effort;
use crate::{Contender, Entry, Freshness};

const SLICES: u64 = 1000;
const SLICE: Duration = Duration::from_micros(100);

pub(super) fn entries(budget: Duration) -> Vec<Entry> {
    let session = move |manager| Session { budget, manager, search: Search::default(), frames: 0, ends: vec![0] };
    let managed = move || {
        let mut ticks = Ticks::new(Jobs::new(0));
        let set = ticks.add_driven_set("search", Settings::round_robin(budget), |_| None).expect("valid settings");
        ticks[set].insert(());
        session(Some((ticks, set)))
    };
    vec![Entry::new("loop", move || session(None)), Entry::new("hemiola", managed)]
}

#[derive(Default)]
struct Search {
    slices: u64,
    state: u64,
}

impl Search {
    /// Returns whether there is more to do.
    fn slice(&mut self) -> bool {
        self.state = Effort::lasting(SLICE).spend(self.state + 1);
        self.slices += 1;
        !self.slices.is_multiple_of(SLICES)
    }
}

struct Session {
    budget: Duration,
    /// Without one, a loop starts each slice that will fit.
    manager: Option<(Ticks, SetId<()>)>,
    search: Search,
    frames: u32,
    /// Zero, and then the frames in which searches ended.
    ends: Vec<u32>,
}

impl Contender for Session {
    fn frame(&mut self) -> Duration {
        let time = timed(|| match &mut self.manager {
            Some((ticks, set)) => {
                ticks.begin_frame(FRAME);
                ticks.run_set(*set, |(), cx| {
                    if self.search.slice() {
                        cx.tick_again();
                    }
                });
            }
            None => {
                let start = Instant::now();
                while self.search.slice() && start.elapsed() + SLICE <= self.budget {}
            }
        });
        self.frames += 1;
        if self.search.slices >= SLICES * self.ends.len() as u64 {
            self.ends.push(self.frames);
        }
        time
    }

    fn checksum(&mut self) -> u64 {
        self.search.state
    }

    fn freshness(&mut self) -> Option<Freshness> {
        let mut lengths: Vec<_> = self.ends.windows(2).map(|pair| pair[1] - pair[0]).collect();
        lengths.sort_unstable();
        Some(Freshness {
            budget_ns: self.budget.as_nanos() as u64,
            ticks_per_frame: self.search.slices as f64 / f64::from(self.frames.max(1)),
            max_wait_frames: 1,
            task_frames: lengths.get(lengths.len() / 2).copied(),
            ..Freshness::default()
        })
    }
}
