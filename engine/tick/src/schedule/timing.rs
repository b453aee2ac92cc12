//! How long a set's turns have taken. It decides how work is cut and timed, but never who ticks under a count. Times are
//! nanoseconds.

/// Work below this is cheaper to do than to share.
const WORTH_SHARING: f64 = 25_000.0;
/// The least work in one piece of a parallel loop.
const PIECE: f64 = 8_000.0;
/// Without a budget of time, ticks are timed one by one only if they average this much, so that it costs under 2%.
const WORTH_TIMING: f64 = 1_000.0;
/// A set is cheap if its ticks averaged less than this over a whole lap, and no turn since has averaged twice as much.
const CHEAP: f64 = 100.0;

#[derive(Default)]
pub(crate) struct Timing {
    /// Sums that halve each turn: the time on the set's own thread, the time on all threads, and the ticks.
    wall: f64,
    work: f64,
    ticks: f64,
    /// Sums since the last lap.
    lap_work: f64,
    lap_ticks: f64,
    /// Such ticks are timed together, since a look at the clock takes a tenth of one or more.
    pub cheap: bool,
    /// How much faster than one thread its turns have lately gone, less one.
    speedup: f64,
    /// The time for publishing and mail after a turn.
    settling: f64,
}

impl Timing {
    #[inline]
    pub fn start_turn(&mut self) {
        if self.ticks > 2.0 {
            self.wall /= 2.0;
            self.work /= 2.0;
            self.ticks /= 2.0;
        }
    }

    #[inline]
    pub fn learn(&mut self, ticks: usize, wall: u64, work: u64) {
        self.wall += wall as f64;
        self.work += work as f64;
        self.ticks += ticks as f64;
    }

    /// Only a whole lap shows that no part of the set is slow.
    #[inline]
    pub fn end_timed_turn(&mut self, ticks: usize, (wall, work): (u64, u64), had_slow_tick: bool, awake: usize) {
        if work > wall || self.speedup > 1e-3 {
            self.speedup += ((work as f64 / wall.max(1) as f64 - 1.0).clamp(0.0, 256.0) - self.speedup) / 16.0;
        }
        self.lap_work += work as f64;
        self.lap_ticks += ticks as f64;
        if self.lap_ticks >= awake.max(1024) as f64 {
            self.cheap = self.lap_work < CHEAP * self.lap_ticks;
            (self.lap_work, self.lap_ticks) = (0.0, 0.0);
        }
        self.cheap &= work as f64 <= 2.0 * CHEAP * ticks as f64 && !had_slow_tick;
    }

    /// The part of a tick's time that the set's own thread pays.
    #[inline]
    pub fn own_part(&self) -> f32 {
        1.0 / (1.0 + self.speedup as f32)
    }

    #[inline]
    pub fn is_worth_timing(&self) -> bool {
        self.work > WORTH_TIMING * self.ticks
    }

    pub fn is_worth_sharing(work: u64) -> bool {
        work as f64 >= 2.0 * WORTH_SHARING
    }

    /// Follows a rise at once unless it is steep, which is more likely a stall than a trend.
    #[inline]
    pub fn learn_settling(&mut self, time: u64) {
        let time = time as f64;
        let faded = if self.settling < 1.0 { 0.0 } else { 0.9 * self.settling + 0.1 * time };
        self.settling = if time > self.settling { time.min(1.5 * self.settling + 20_000.0) } else { faded };
    }

    /// The time to keep back for publishing and mail.
    #[inline]
    pub fn settling(&self) -> u64 {
        self.settling as u64
    }

    /// What one tick takes on one thread; zero before any has run.
    pub fn per_tick(&self) -> f64 {
        self.work / self.ticks.max(1.0)
    }

    /// How many ticks fit in `time` on the threads that have been helping. A cost measured on few is trusted for few.
    pub fn ticks_in(&self, time: u64) -> usize {
        (time as f64 * self.ticks / self.wall.max(1.0)).min(4.0 * self.ticks).max(1.0) as usize
    }

    /// How many pieces to cut `ticks` into for `threads`; one means that they are not worth sharing.
    #[inline]
    pub fn pieces(&self, ticks: usize, threads: usize) -> usize {
        let work = if self.ticks > 0.0 { self.work / self.ticks * ticks as f64 } else { f64::INFINITY };
        if threads == 1 || work < WORTH_SHARING { 1 } else { ((work / PIECE) as usize).min(16 * threads).min(ticks) }
    }
}
