//! The header's settings, and what they mean in `hemiola-tick`.

use std::ffi::c_void;
use std::mem::offset_of;
use std::time::Duration;

use hemiola_tick::{Budget, Interval, Place, Priority, Settings, Steps};

use crate::error::{Code, Result, catch};
use crate::pointers::{Growing, read_settings, slice, write_sized};
use crate::run::MAX_BATCH;
use crate::threads::Submit;

/// `hemiola_settings`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SchedulerSettings {
    size: u32,
    pub workers: i32,
    pub submit: Option<Submit>,
    pub submit_context: *mut c_void,
}

// SAFETY: it holds numbers, and pointers that may be null.
unsafe impl Growing for SchedulerSettings {
    const FIRST_SIZE: usize = offset_of!(Self, submit_context) + size_of::<usize>();
}

impl Default for SchedulerSettings {
    fn default() -> Self {
        Self { size: 0, workers: -1, submit: None, submit_context: std::ptr::null_mut() }
    }
}

/// `hemiola_tier`.
#[repr(C)]
struct Tier {
    cap: u32,
    min_weight: f32,
    interval: f64,
}

/// `hemiola_set_settings`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SetSettings {
    size: u32,
    budget: u32,
    share: f32,
    count: u32,
    falloff: f32,
    hidden: f32,
    always_within: f32,
    max_batch: u32,
    parallel: u8,
    max_steps: u32,
    max_step: f64,
    interval: f64,
    max_wait: f64,
    tiers: *const Tier,
    tier_count: usize,
    last_tier_interval: f64,
}

// SAFETY: it holds numbers, and a raw pointer.
unsafe impl Growing for SetSettings {
    const FIRST_SIZE: usize = offset_of!(Self, last_tier_interval) + size_of::<f64>();
}

impl Default for SetSettings {
    fn default() -> Self {
        Self {
            size: 0,
            budget: 0,
            share: 1.0,
            count: 0,
            falloff: 20.0,
            hidden: 1.0,
            always_within: 0.0,
            max_batch: MAX_BATCH as u32,
            parallel: 0,
            max_steps: 8,
            max_step: 0.0,
            interval: 0.0,
            max_wait: 0.0,
            tiers: std::ptr::null(),
            tier_count: 0,
            last_tier_interval: 0.0,
        }
    }
}

impl SetSettings {
    /// The table's settings, which it has yet to check, and the most ticks in a batch.
    ///
    /// # Safety
    /// As the header says of `settings` and their `tiers`.
    pub unsafe fn read(settings: *const Self) -> Result<(Settings, usize)> {
        // SAFETY: the same contract.
        let own = unsafe { read_settings(settings, Self::default()) }?;
        // SAFETY: the same contract. One more than there can be is enough to be refused.
        let tiers = unsafe { slice(own.tiers, own.tier_count.min(8), "tiers") }?;
        if !(1..=MAX_BATCH).contains(&(own.max_batch as usize)) {
            return Err(Code::Invalid.because(format_args!("`max_batch` must be from 1 to {MAX_BATCH}")));
        }
        let mut settings = Settings::budgeted();
        settings.budget = own.budget()?;
        settings.priority = own.priority();
        settings.ticking = if own.parallel == 0 { Place::GameThread } else { Place::Parallel };
        settings.steps =
            limit(own.max_step, "max_step")?.map_or(Steps::Whole, |step| Steps::Split { step, most: own.max_steps });
        settings.interval = interval(own.interval, "interval")?;
        settings.max_wait = limit(own.max_wait, "max_wait")?;
        settings.tiers = tiers.iter().map(Tier::read).collect::<Result<_>>()?;
        settings.last_tier = interval(own.last_tier_interval, "last_tier_interval")?;
        Ok((settings, own.max_batch as usize))
    }

    fn budget(&self) -> Result<Budget> {
        match (self.budget, self.count) {
            (0, 0) => Ok(Budget::Share(self.share)),
            (1, 1..) => Ok(Budget::Count(self.count as usize)),
            (2, 0) => Ok(Budget::None),
            (0..=2, _) => {
                Err(Code::Invalid.because("`count` must be above zero if the budget is a count, and only then"))
            }
            (other, _) => Err(Code::Invalid.because(format_args!("`budget` is {other}, which is no kind of budget"))),
        }
    }

    fn priority(&self) -> Priority {
        let priority = match (self.falloff, self.hidden) {
            (0.0, _) => Priority::round_robin(),
            (falloff, 1.0) => Priority::distance(falloff),
            (falloff, hidden) => Priority::visibility(falloff, hidden),
        };
        if self.always_within == 0.0 { priority } else { priority.always_within(self.always_within) }
    }
}

impl Tier {
    fn read(&self) -> Result<hemiola_tick::Tier> {
        let mut tier = hemiola_tick::Tier::above(self.min_weight);
        tier.cap = (self.cap > 0).then_some(self.cap as usize);
        tier.interval = Some(seconds(self.interval, "a tier's interval")?).filter(|time| !time.is_zero());
        Ok(tier)
    }
}

/// Infinity, like any time too long to hold, is `Duration::MAX`.
pub fn seconds(value: f64, name: &str) -> Result<Duration> {
    if value >= 0.0 {
        Ok(Duration::try_from_secs_f64(value).unwrap_or(Duration::MAX))
    } else {
        Err(Code::Invalid.because(format_args!("`{name}` is {value}, and must be a time in seconds of at least zero")))
    }
}

/// Zero and infinity both set none.
fn limit(value: f64, name: &str) -> Result<Option<Duration>> {
    Ok(Some(seconds(value, name)?).filter(|&time| !time.is_zero() && time != Duration::MAX))
}

fn interval(value: f64, name: &str) -> Result<Interval> {
    Ok(match seconds(value, name)? {
        Duration::ZERO => Interval::Frames(1),
        Duration::MAX => Interval::Never,
        time => Interval::Time(time),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_init_settings(settings: *mut SchedulerSettings, size: usize) -> Code {
    let defaults = SchedulerSettings { size: size as u32, ..SchedulerSettings::default() };
    // SAFETY: as the header says.
    catch("hemiola_init_settings", || unsafe { write_sized(defaults, settings, size, "settings") })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_init_set_settings(settings: *mut SetSettings, size: usize) -> Code {
    let defaults = SetSettings { size: size as u32, ..SetSettings::default() };
    // SAFETY: as the header says.
    catch("hemiola_init_set_settings", || unsafe { write_sized(defaults, settings, size, "settings") })
}
