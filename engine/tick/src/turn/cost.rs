//! What a set's ticks have been measured to cost, and the chunks that follow from it.

/// A budget is spent in at least this many chunks, so ticks that turn several times slower still fit.
const CHUNKS: f64 = 16.0;
/// Work below this many nanoseconds is cheaper to do than to share.
const WORTH_SHARING: f64 = 25_000.0;
/// The least work in one piece of a parallel loop, in nanoseconds.
const PIECE: f64 = 6_000.0;

/// Times are nanoseconds of the thread that runs the set.
#[derive(Default)]
pub(crate) struct Cost {
    /// Sums that halve each turn.
    time: f64,
    ticks: f64,
    settling: f64,
}

impl Cost {
    #[inline]
    pub fn start_turn(&mut self) {
        if self.ticks > 2.0 {
            self.time /= 2.0;
            self.ticks /= 2.0;
        }
    }

    #[inline]
    pub fn learn(&mut self, ticks: usize, time: u64) {
        self.time += time as f64;
        self.ticks += ticks as f64;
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

    /// The part of `budget` to keep back for publishing and mail.
    pub fn reserve(&self, budget: u64) -> u64 {
        (self.settling as u64).min(budget / 4 * 3)
    }

    fn per_tick(&self) -> Option<f64> {
        (self.ticks > 0.0).then(|| self.time / self.ticks)
    }

    pub fn demand(&self, ticks: usize) -> f64 {
        self.per_tick().map_or(f64::INFINITY, |cost| 1.1 * cost * ticks as f64 + self.settling)
    }

    /// How many ticks to run before the next look at the clock; none if one more would not fit. `recent` is the cost of
    /// a tick so far in this turn.
    pub fn chunk(&self, left: u64, budget: u64, recent: f64, parallel: bool) -> usize {
        let cost = self.per_tick().unwrap_or(0.0).max(recent).max(0.01);
        if (left as f64) < cost {
            return 0;
        }
        let time = (left as f64 / 2.0).min(budget as f64 / if parallel { CHUNKS / 4.0 } else { CHUNKS });
        // A cost measured on few ticks is trusted for few.
        (time / cost).min(4.0 * self.ticks).max(1.0) as usize
    }

    /// How many pieces to cut `ticks` into for `threads`; one means that they are not worth sharing.
    #[inline]
    pub fn pieces(&self, ticks: usize, threads: usize) -> usize {
        let work = self.per_tick().map_or(f64::INFINITY, |cost| cost * ticks as f64);
        if threads == 1 || work < WORTH_SHARING { 1 } else { ((work / PIECE) as usize).min(16 * threads).min(ticks) }
    }
}
