//! `--quality auto`: picks the level on the renderer's quality ladder that holds the frame rate.
//!
//! It falls quickly and climbs slowly. A level that failed becomes a ceiling, and only a scene that has become much
//! cheaper lifts it. Each lift that fails doubles the wait for the next, so the picture does not pump.

use std::time::Duration;

/// Frames that are judged together.
const BATCH: usize = 8;
/// Shares of the frame time: above `FULL` the level falls, towards `AIM`; below `ROOMY` it may climb; below `IDLE`
/// it may climb past a level that failed.
const FULL: f32 = 0.88;
const AIM: f32 = 0.72;
const ROOMY: f32 = 0.62;
const IDLE: f32 = 0.45;
/// One climb; small enough to go unnoticed.
const STEP: f32 = 0.02;
/// Roomy batches in a row before a climb, once any level has failed.
const PATIENCE: u32 = 6;

pub struct Governor {
    frame_time: Duration,
    level: f32,
    /// The lowest level known to be too slow.
    ceiling: Option<f32>,
    /// Idle batches in a row that lift the ceiling.
    ceiling_patience: u32,
    loads: Vec<f32>,
    roomy_batches: u32,
    idle_batches: u32,
}

impl Governor {
    pub fn new(frame_time: Duration, level: f32) -> Self {
        let loads = Vec::with_capacity(BATCH);
        Self { frame_time, level, ceiling: None, ceiling_patience: PATIENCE, loads, roomy_batches: 0, idle_batches: 0 }
    }

    /// From 0 (cheapest) to 1 (best).
    pub fn level(&self) -> f32 {
        self.level
    }

    /// Takes the time that a frame needed, without any sleep.
    pub fn observe(&mut self, work: Duration) {
        self.loads.push(work.div_duration_f32(self.frame_time));
        if self.loads.len() < BATCH {
            return;
        }
        // The two slowest frames are left out: a hitch is rarely the picture's fault.
        self.loads.sort_by(f32::total_cmp);
        let load = self.loads[BATCH - 3];
        self.loads.clear();
        self.roomy_batches = if load < ROOMY { self.roomy_batches + 1 } else { 0 };
        self.idle_batches = if load < IDLE { self.idle_batches + 1 } else { 0 };
        if load > FULL {
            self.fall(load);
        } else {
            self.climb();
        }
    }

    fn fall(&mut self, load: f32) {
        self.ceiling = Some(self.level);
        self.level = (self.level - (0.2 * (load / AIM).log2()).min(0.3)).max(0.0);
    }

    fn climb(&mut self) {
        if self.ceiling.is_some() && self.idle_batches >= self.ceiling_patience {
            self.ceiling = None;
            self.ceiling_patience = self.ceiling_patience.saturating_mul(2);
        }
        let (patience, limit) = self.ceiling.map_or((1, 1.0), |ceiling| (PATIENCE, ceiling - 2.0 * STEP));
        if self.roomy_batches >= patience {
            self.level = (self.level + STEP).min(limit).max(self.level);
            self.roomy_batches = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Duration = Duration::from_micros(16_667);

    /// The level and the load of each of `frames` frames, where `cost` gives the load at a level.
    fn play(governor: &mut Governor, frames: usize, cost: impl Fn(f32) -> f32) -> Vec<(f32, f32)> {
        let frame = |index: usize| {
            let jitter = 0.9 + 0.2 * (index * 7 % 11) as f32 / 10.0;
            let (level, load) = (governor.level(), cost(governor.level()) * jitter);
            governor.observe(FRAME.mul_f32(load));
            (level, load)
        };
        (0..frames).map(frame).collect()
    }

    fn falls(frames: &[(f32, f32)]) -> usize {
        frames.windows(2).filter(|pair| pair[1].0 < pair[0].0).count()
    }

    #[test]
    fn a_slow_machine_settles_within_a_second_and_stays() {
        let frames = play(&mut Governor::new(FRAME, 1.0), 3600, |level| 0.3 * 20f32.powf(level));
        assert!(frames[60..].iter().all(|&(level, load)| load < 1.0 && level > 0.15));
        assert_eq!(falls(&frames[60..]), 0);
    }

    #[test]
    fn a_fast_machine_reaches_the_top() {
        assert_eq!(play(&mut Governor::new(FRAME, 0.3), 600, |_| 0.2)[599].0, 1.0);
    }

    #[test]
    fn a_cliff_in_the_cost_is_tried_ever_more_rarely() {
        let frames = play(&mut Governor::new(FRAME, 0.3), 72_000, |level| if level > 0.5 { 1.5 } else { 0.3 });
        assert!(falls(&frames[36_000..]) <= 1, "{} falls in ten minutes", falls(&frames[36_000..]));
        assert!(frames.iter().filter(|&&(_, load)| load > 1.0).count() < 200);
    }

    #[test]
    fn single_hitches_change_nothing() {
        let mut governor = Governor::new(FRAME, 0.5);
        for frame in 0..600 {
            governor.observe(FRAME.mul_f32(if frame % 20 == 0 { 5.0 } else { 0.7 }));
        }
        assert_eq!(governor.level(), 0.5);
    }

    #[test]
    fn quality_returns_when_the_load_goes() {
        let mut governor = Governor::new(FRAME, 1.0);
        play(&mut governor, 120, |_| 3.0);
        assert_eq!(governor.level(), 0.0);
        play(&mut governor, 900, |_| 0.2);
        assert_eq!(governor.level(), 1.0);
    }
}
