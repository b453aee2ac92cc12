//! What a tick costs, in the unit of the set's budget: measured under a time, and charged under a count.
//!
//! Most rows cost the set's *usual*. One that does not has a *class*: its own cost, to a quarter of an octave. A row keeps
//! its class until a tick contradicts it. A lower cost counts at once, and a higher one when it comes twice in a row, since
//! one slow tick says little about the next. Under `Steps`, the cost is that of one step, so it does not grow with the wait.
//!
//! Under a count all of this decides who ticks. So threads add up whole numbers, which come to the same in any order.

use crate::priority::select;
use crate::settings::Unit;

/// Beside the class in a row's byte: its last tick was slower than that.
const SUSPECT: u8 = 128;
/// A class is the bits of an `f32` from this one up, less those of 1, plus one.
const CLASS_SHIFT: u32 = 21;
const CLASS_BIAS: u32 = (1.0_f32.to_bits() >> CLASS_SHIFT) - 1;
/// A tick contradicts a cost that is this many times off, and under a time also this many nanoseconds.
const TOLERANCE: f32 = 1.5;
const JITTER: f32 = 30.0;
/// Differences between rows of up to three octaves may be noise. They count as far as they have predicted ticks.
const DOUBTFUL: i32 = 3 << 23;
/// As much as four ticks of rows that are two octaves off.
const PROVEN: f64 = 4.0 * 1024.0;
/// The usual cost is a mean over about this many ticks, and this many steps of a coarse clock. It is known after the third.
const MEAN_TICKS: f64 = 4096.0;
const MEAN_GRAINS: f64 = 64.0;
pub(super) const FIRST_TICKS: usize = 8;
/// What a set is ranked by until its first ticks have been measured, in nanoseconds.
const FIRST_GUESS: f32 = 1000.0;

#[inline]
pub(crate) fn class_of(byte: u8) -> u8 {
    byte & !SUSPECT
}

/// What a set has learnt.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Costs {
    /// Fading sums over the ticks of rows with no class: their costs, and their number.
    sum: f64,
    ticks: f64,
    /// Fading sums over those of the others, in octaves from the usual: class × tick, and class × class.
    agreed: f64,
    spread: f64,
    /// What recent turns took for each unit that was expected, and for each tick. Zero before the first.
    scale: f32,
    mean: f32,
    /// The usual cost, followed slowly, since rows are filed by it.
    steady: f32,
    /// Whether any tick has said what it cost.
    pub charges: bool,
}

/// What some ticks have shown.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lesson {
    sum: u64,
    ticks: u64,
    agreed: i64,
    spread: i64,
    /// In sixteenths.
    expected: u64,
}

impl Lesson {
    pub fn add(&mut self, other: &Self) {
        (self.sum, self.ticks) = (self.sum.saturating_add(other.sum), self.ticks + other.ticks);
        (self.agreed, self.spread) = (self.agreed + other.agreed, self.spread + other.spread);
        self.expected = self.expected.saturating_add(other.expected);
    }

    #[inline]
    pub fn expect(&mut self, cost: f32) {
        self.expected = self.expected.saturating_add((16.0 * cost) as i64 as u64);
    }

    #[inline]
    pub fn expected(&self) -> u64 {
        self.expected / 16
    }
}

impl Costs {
    #[inline]
    pub fn is_known(&self, unit: Unit) -> bool {
        unit == Unit::Ticks || self.sum > 0.0
    }

    #[cfg(feature = "serde")]
    pub fn is_sane(&self) -> bool {
        let sums = [
            self.sum,
            self.ticks,
            self.agreed.abs(),
            self.spread,
            self.scale.into(),
            self.mean.into(),
            self.steady.into(),
        ];
        sums.iter().all(|sum| (0.0..1e19).contains(sum)) && (self.sum == 0.0 || self.ticks >= 1.0)
    }

    /// How many ticks the usual cost has been measured on.
    #[inline]
    pub fn experience(&self) -> usize {
        self.ticks as i64 as usize
    }

    #[inline]
    pub fn mean(&self) -> f32 {
        self.mean
    }

    /// For pacing a turn. A cost that is not known yet is next to nothing.
    #[inline]
    pub fn estimate(&self, unit: Unit, grain: u64) -> Estimate {
        let usual = if self.sum > 0.0 { (self.sum / self.ticks) as f32 } else { 1.0 };
        let trust = if self.spread > 0.0 { (self.agreed / self.spread) as f32 } else { 1.0 };
        let (base, slack) = if unit == Unit::Ticks { (1.0, 0.0) } else { (0.0, JITTER + grain as i64 as f32) };
        let (judges, distrust) = (self.ticks >= FIRST_TICKS as f64 && self.sum > 0.0, (1.0 - trust).clamp(0.0, 1.0));
        let is_uneven = unit == Unit::Ticks || self.spread > PROVEN && trust > 0.5;
        Estimate {
            usual: usual.clamp(1.0, 1e12),
            distrust,
            is_uneven,
            base,
            slack,
            judges,
            plan_scale: 1.0,
            rank_scale: 1.0,
        }
    }

    /// For ranking a set whose own thread pays this part of its ticks.
    #[inline]
    pub fn forecast(&self, unit: Unit, own_part: f32) -> Estimate {
        let estimate = self.estimate(unit, 0);
        let usual = if self.is_known(unit) { estimate.usual } else { FIRST_GUESS };
        Estimate {
            usual,
            plan_scale: if self.scale > 0.0 { self.scale } else { 1.0 },
            rank_scale: own_part * if self.steady > 0.0 { (self.steady / usual).clamp(0.5, 2.0) } else { 1.0 },
            ..estimate
        }
    }

    #[inline]
    pub fn learn(&mut self, lesson: &Lesson, grain: u64) {
        if self.ticks > MEAN_TICKS && self.sum > MEAN_GRAINS * grain as f64 {
            let kept = (MEAN_TICKS / self.ticks).max(MEAN_GRAINS * grain as f64 / self.sum);
            (self.sum, self.ticks) = (self.sum * kept, self.ticks * kept);
        }
        (self.sum, self.ticks) = (self.sum + lesson.sum as f64, self.ticks + lesson.ticks as i64 as f64);
        if lesson.spread > 0 {
            // As much as 256 ticks of rows that are two octaves off.
            let kept = (1024.0 * 256.0 / self.spread).min(1.0);
            (self.agreed, self.spread) =
                (self.agreed * kept + lesson.agreed as f64, self.spread * kept + lesson.spread as f64);
        }
    }

    /// Learns what a turn took in all. One stall moves the forecast only a little, unless the turn had so few ticks
    /// that it will not get more to learn from.
    #[inline]
    pub fn end_turn(&mut self, ticks: usize, spent: u64, expected: u64) {
        let most = (64.0 / ticks as f32).max(2.0);
        let follow = |old: f32, new: f32| if old > 0.0 { 0.5 * (old + new.clamp(0.25 * old, most * old)) } else { new };
        let spent = spent as i64 as f32;
        self.mean = follow(self.mean, spent / ticks as f32);
        if self.sum > 0.0 {
            let usual = (self.sum / self.ticks) as f32;
            let is_close = (0.5 * usual..2.0 * usual).contains(&self.steady) && self.ticks >= 256.0;
            self.steady = if is_close { self.steady + (usual - self.steady) / 32.0 } else { usual };
        }
        if expected > 0 {
            self.scale = follow(if self.scale > 0.0 { self.scale } else { 1.0 }, spent / expected as i64 as f32)
                .clamp(1e-3, 1e3);
        }
    }
}

/// What rows are expected to cost.
#[derive(Clone, Copy, Default)]
pub(crate) struct Estimate {
    pub usual: f32,
    distrust: f32,
    /// Whether classes have predicted ticks. Until then, a slow first tick is more likely a cold cache or an interrupt.
    is_uneven: bool,
    /// The part of a cost that does not grow with the number of steps.
    base: f32,
    slack: f32,
    /// Whether the usual cost is known well enough to tell rows apart by.
    judges: bool,
    /// What a unit of cost takes of the budget, and what it counts as in a score.
    pub plan_scale: f32,
    pub rank_scale: f32,
}

impl Estimate {
    /// The bits of a class's cost, less those of the usual: octaves in units of 2⁻²³.
    #[inline(always)]
    fn offset(&self, class: u32) -> i32 {
        select(class == 0, 0, ((class + CLASS_BIAS) << CLASS_SHIFT).wrapping_sub(self.usual.to_bits())) as i32
    }

    #[inline(always)]
    fn at(&self, offset: i32) -> f32 {
        f32::from_bits(self.usual.to_bits().wrapping_add(offset as u32))
    }

    #[inline(always)]
    pub fn of(&self, class: u32) -> f32 {
        let offset = self.offset(class);
        // In 256ths, since whole numbers vectorise.
        self.at(offset - (offset.clamp(-DOUBTFUL, DOUBTFUL) >> 8) * (256.0 * self.distrust) as i32)
    }

    #[inline(always)]
    pub fn of_steps(&self, cost: f32, steps: f32) -> f32 {
        self.base + (cost - self.base) * steps
    }

    pub fn rank_cost(&self, planned: f32) -> f32 {
        planned / self.plan_scale * self.rank_scale
    }

    /// Learns from some ticks that were measured together, which says nothing about any one of them.
    #[inline]
    pub fn learn_together(&self, ticks: usize, cost: f32, lesson: &mut Lesson) {
        // A stall or a burst must not make every other row look cheap.
        let most = if self.judges { 4.0 * self.usual * ticks as f32 + self.slack } else { 1e15 };
        lesson.sum = lesson.sum.saturating_add(cost.min(most) as i64 as u64);
        lesson.ticks += ticks as u64;
    }

    /// Learns from one row's tick, and returns the row's new byte. `first` says that it has never ticked before.
    #[inline(always)]
    pub fn learn(&self, byte: u8, first: bool, cost: f32, lesson: &mut Lesson) -> u8 {
        if byte == 0 && (self.agrees(self.usual, cost) || !self.judges) {
            lesson.sum = lesson.sum.saturating_add(cost as i64 as u64);
            lesson.ticks += 1;
            return 0;
        }
        self.reconsider(byte, first, cost, lesson)
    }

    #[inline(always)]
    fn agrees(&self, expected: f32, cost: f32) -> bool {
        (cost <= TOLERANCE * expected + self.slack) & (TOLERANCE * (cost + self.slack) >= expected)
    }

    fn reconsider(&self, byte: u8, first: bool, cost: f32, lesson: &mut Lesson) -> u8 {
        let (class, cost) = (class_of(byte), cost.clamp(1.0, 3e9));
        let offset = self.offset(class.into());
        if class == 0 {
            self.learn_together(1, cost, lesson);
        } else if cost > self.slack {
            let sixteenths = |offset: i32| i64::from(offset.clamp(-DOUBTFUL, DOUBTFUL) >> 19);
            lesson.agreed += sixteenths(offset) * sixteenths(cost.to_bits().wrapping_sub(self.usual.to_bits()) as i32);
            lesson.spread += sixteenths(offset) * sixteenths(offset);
        }
        let own = self.at(offset);
        if self.agrees(own, cost) {
            if offset.abs() <= 1 << CLASS_SHIFT { 0 } else { class }
        } else if cost > own && byte & SUSPECT == 0 && !(first && self.is_uneven) {
            class | SUSPECT
        } else if self.agrees(self.usual, cost) {
            0
        } else {
            (((cost.to_bits() + (1 << (CLASS_SHIFT - 1))) >> CLASS_SHIFT) - CLASS_BIAS).min(127) as u8
        }
    }

    /// The cost of one step of a tick that took several.
    #[inline]
    pub fn per_step(&self, cost: f32, steps: f32) -> f32 {
        self.base + (cost - self.base) / steps
    }
}
