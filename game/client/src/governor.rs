//! `--quality auto`: picks the level on the renderer's quality ladder that holds the frame rate.
//!
//! It falls quickly and climbs slowly. A level that failed becomes a ceiling for a while. If it failed as soon as it was
//! reached, the level itself was at fault, and the wait doubles, so the picture does not pump. Otherwise the scene or
//! the machine had a slow spell, and the picture recovers soon after it.

use std::time::Duration;

/// Frames that are judged together.
const BATCH: usize = 8;
/// Shares of the frame time: above `FULL` the level falls, towards `AIM`; below `ROOMY` it may climb.
const FULL: f32 = 0.92;
const AIM: f32 = 0.8;
const ROOMY: f32 = 0.66;
/// One climb; small enough to go unnoticed.
const STEP: f32 = 0.02;
/// Roomy batches in a row before a climb, while there is a ceiling.
const PATIENCE: u32 = 2;
/// Roomy batches that a ceiling lasts for, at first.
const CEILING_LIFE: u32 = 24;
/// A level that fails within this many batches of the climb to it was too high.
const PROBATION: u32 = 8;
/// The lowest level at full resolution. Anyone sees the picture go coarse, so only a debt takes it lower.
const SHARP: f32 = 0.12;
/// The share of frames that may be late. Once `MOST_DEBT` more have been, the level falls by at least `DEBT_FALL`.
const ALLOWANCE: f32 = 0.05;
const MOST_DEBT: f32 = 10.0;
const DEBT_FALL: f32 = 0.1;

/// What a frame cost. Waiting for the display is no part of it.
pub struct Load {
    /// The game thread's work.
    pub cpu: Duration,
    /// The GPU's passes, by its timestamps, if it has any.
    pub gpu: Option<Duration>,
    /// How long the game thread then waited for the GPU.
    pub waited: Duration,
    /// Whether the driver draws on the CPU.
    pub shares_cores: bool,
}

impl Load {
    /// The time between frames that this load allows.
    pub fn work(&self) -> Duration {
        match self.gpu {
            Some(gpu) if self.shares_cores => self.cpu + gpu,
            Some(gpu) => self.cpu.max(gpu),
            // The wait is then the only sign of a slow GPU.
            None => self.cpu + self.waited,
        }
    }
}

pub struct Governor {
    frame_time: Duration,
    level: f32,
    /// A level that was too slow, and the roomy batches to go until it may be tried again.
    ceiling: Option<(f32, u32)>,
    ceiling_life: u32,
    loads: Vec<f32>,
    roomy_batches: u32,
    /// Late frames beyond the allowance.
    debt: f32,
    /// The batches left in which a fall is blamed on the last climb.
    probation: u32,
}

impl Governor {
    pub fn new(frame_time: Duration, level: f32) -> Self {
        let loads = Vec::with_capacity(BATCH);
        Self {
            frame_time,
            level,
            ceiling: None,
            ceiling_life: CEILING_LIFE,
            loads,
            roomy_batches: 0,
            debt: 0.0,
            probation: 0,
        }
    }

    /// From 0 (cheapest) to 1 (best).
    pub fn level(&self) -> f32 {
        self.level
    }

    /// Takes the time that a frame needed, without any sleep.
    pub fn observe(&mut self, work: Duration) {
        self.debt = (self.debt + f32::from(work > self.frame_time) - ALLOWANCE).max(0.0);
        self.loads.push(work.div_duration_f32(self.frame_time));
        if self.loads.len() < BATCH {
            return;
        }
        // The two slowest frames are left out: a hitch is rarely the picture's fault.
        self.loads.sort_by(f32::total_cmp);
        let load = self.loads[BATCH - 3];
        self.loads.clear();
        self.probation = self.probation.saturating_sub(1);
        self.roomy_batches = if load < ROOMY { self.roomy_batches + 1 } else { 0 };
        if load > FULL || self.debt > MOST_DEBT {
            self.fall(load);
        } else if load < ROOMY {
            self.climb();
        }
    }

    fn fall(&mut self, load: f32) {
        if std::mem::take(&mut self.probation) > 0 {
            self.ceiling_life = self.ceiling_life.saturating_mul(2);
        }
        // Of several falls in a row, the first names the ceiling: the later ones only finish its work.
        let falling = self.ceiling.filter(|&(_, life)| life == self.ceiling_life);
        self.ceiling = falling.or(Some((self.level, self.ceiling_life)));
        let drop = (0.2 * (load / AIM).log2()).min(0.3);
        if self.debt > MOST_DEBT {
            (self.level, self.debt) = ((self.level - drop.max(DEBT_FALL)).max(0.0), 0.0);
        } else {
            self.level = (self.level - drop).max(if self.level >= SHARP { SHARP } else { 0.0 });
        }
    }

    fn climb(&mut self) {
        self.ceiling = self.ceiling.and_then(|(level, life)| Some((level, life.checked_sub(1)?)));
        let (patience, limit) = self.ceiling.map_or((1, 1.0), |(ceiling, _)| (PATIENCE, ceiling - 2.0 * STEP));
        if self.roomy_batches >= patience && self.level < limit {
            self.level = (self.level + STEP).min(limit);
            (self.roomy_batches, self.probation) = (0, PROBATION);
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
    fn a_display_that_holds_every_frame_up_does_not_lower_the_level() {
        let mut governor = Governor::new(FRAME, 0.7);
        let load = Load { cpu: FRAME / 2, gpu: Some(FRAME / 2), waited: FRAME * 3, shares_cores: false };
        (0..600).for_each(|_| governor.observe(load.work()));
        assert_eq!(governor.level(), 1.0);
        assert_eq!(Load { shares_cores: true, ..load }.work(), FRAME / 2 * 2);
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
    fn frequent_hitches_lower_the_level() {
        let mut governor = Governor::new(FRAME, 0.5);
        for frame in 0..160 {
            governor.observe(FRAME.mul_f32(if frame % 5 == 0 { 1.2 } else { 0.7 }));
        }
        assert!(governor.level() < 0.45);
    }

    #[test]
    fn a_slow_spell_is_forgotten_within_seconds() {
        let (mut governor, cost) = (Governor::new(FRAME, 0.3), |level: f32| 0.5 + 0.3 * level);
        let settled = play(&mut governor, 600, cost)[599].0;
        play(&mut governor, 60, |level| 2.5 * cost(level));
        assert_eq!(governor.level(), 0.0);
        assert!(play(&mut governor, 300, cost)[299].0 > settled - 3.0 * STEP);
    }

    #[test]
    fn only_a_lasting_overload_lowers_the_resolution() {
        let mut governor = Governor::new(FRAME, 0.3);
        let scales = [8, 8].map(|frames| {
            play(&mut governor, frames, |_| 2.0);
            hemiola_render::Quality::at(governor.level()).render_scale
        });
        assert!(scales[0] == 1.0 && scales[1] < 1.0, "{scales:?}");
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
