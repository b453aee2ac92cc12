//! A scheduler, and its frames.

use std::sync::Arc;

use hemiola_jobs::{Jobs, JobsSettings};
use hemiola_tick::{Budgets, FrameBudget};

use crate::error::{Code, Result, guard};
use crate::handles::{Handle, register, unregister};
use crate::pointers::{output, read_settings, slice};
use crate::set::Set;
use crate::settings::{SchedulerSettings, seconds};
use crate::threads::{HostContext, Lent, MAX_WORKERS};

pub struct Scheduler {
    /// In the order of their numbers, which are never used twice.
    pub sets: Vec<Set>,
    pub last_set_number: u32,
    pub budgets: Budgets,
    pub has_begun: bool,
    pub lent: Option<Arc<Lent>>,
    /// Kept for its memory.
    viewers: Vec<hemiola_tick::Viewer>,
}

impl Scheduler {
    pub fn new(settings: &SchedulerSettings) -> Result<Self> {
        let mut threads = JobsSettings::default();
        threads.workers = match usize::try_from(settings.workers) {
            Ok(workers @ ..=MAX_WORKERS) => workers,
            _ if settings.workers == -1 => threads.workers,
            _ => return Err(Code::Invalid.because(format_args!("`workers` must be from 0 to {MAX_WORKERS}, or -1"))),
        };
        let (jobs, lent) = match settings.submit {
            Some(submit) => {
                let (jobs, workers) = Jobs::lent(&threads);
                (jobs, Some(Arc::new(Lent::new(workers, submit, HostContext(settings.submit_context)))))
            }
            None => (Jobs::with_settings(&threads), None),
        };
        let budgets = Budgets::new(jobs);
        Ok(Self { sets: Vec::new(), last_set_number: 0, budgets, has_begun: false, lent, viewers: Vec::new() })
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.lent.iter().for_each(|lent| lent.close());
    }
}

/// `hemiola_viewer`.
#[repr(C)]
struct Viewer {
    position: [f32; 3],
    forward: [f32; 3],
    field_of_view: f32,
}

impl Viewer {
    fn problem(&self) -> Option<&'static str> {
        if !self.position.iter().chain(&self.forward).all(|value| value.is_finite()) {
            Some("its position and direction must be finite")
        } else if !(0.0..=std::f32::consts::TAU).contains(&self.field_of_view) {
            Some("`field_of_view` must be in radians, from 0 to 2 pi")
        } else if self.field_of_view > 0.0 && self.forward == [0.0; 3] {
            Some("a field of view needs a direction in `forward`")
        } else {
            None
        }
    }

    fn read(&self) -> hemiola_tick::Viewer {
        let viewer = hemiola_tick::Viewer::at(self.position);
        if self.field_of_view > 0.0 { viewer.facing(self.forward, self.field_of_view) } else { viewer }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_create(settings: *const SchedulerSettings, scheduler: *mut Handle) -> Code {
    guard("hemiola_create", || {
        // SAFETY: as the header says.
        let handle = unsafe { output(scheduler, "scheduler") }?.write(Handle::NULL);
        // SAFETY: the same.
        let settings = unsafe { read_settings(settings, SchedulerSettings::default()) }?;
        *handle = register(Scheduler::new(&settings)?)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_destroy(scheduler: Handle) -> Code {
    guard("hemiola_destroy", || unregister(scheduler).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_set_budget(scheduler: Handle, time: f64) -> Code {
    scheduler.with_scheduler("hemiola_set_budget", |scheduler| {
        if time > 1.0 {
            return Err(Code::Invalid.because(format_args!("{time} is over a second; for 2 ms, give 0.002")));
        }
        Ok(scheduler.budgets.set_frame_budget(FrameBudget::Time(seconds(time, "seconds")?))?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_set_frame_rate(scheduler: Handle, rate: f32) -> Code {
    scheduler.with_scheduler("hemiola_set_frame_rate", |scheduler| {
        Ok(scheduler.budgets.set_frame_budget(FrameBudget::Rate(rate))?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_set_viewers(scheduler: Handle, viewers: *const Viewer, count: usize) -> Code {
    scheduler.with_scheduler("hemiola_set_viewers", |scheduler| {
        scheduler.viewers.clear();
        // SAFETY: as the header says.
        for (index, viewer) in unsafe { slice(viewers, count, "viewers") }?.iter().enumerate() {
            if let Some(problem) = viewer.problem() {
                return Err(Code::Invalid.because(format_args!("viewer {index}: {problem}")));
            }
            scheduler.viewers.push(viewer.read());
        }
        scheduler.budgets.set_viewers(&scheduler.viewers);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_begin_frame(scheduler: Handle, delta: f64) -> Code {
    scheduler.with_scheduler("hemiola_begin_frame", |Scheduler { sets, budgets, has_begun, lent, .. }| {
        let delta = seconds(delta, "delta")?;
        lent.iter().for_each(|lent| lent.submit_those_put_off());
        *has_begun = true;
        budgets.begin_frame();
        for set in sets.iter_mut() {
            set.has_run = false;
            set.table.advance(delta);
        }
        budgets.rank(sets.iter_mut().map(|set| set.table.schedule_mut()));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_end_frame(scheduler: Handle) -> Code {
    scheduler.with_scheduler("hemiola_end_frame", |scheduler| {
        scheduler.budgets.end_frame();
        hemiola_trace::plot_stats();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_get_budget(scheduler: Handle, budget: *mut f64, spent: *mut f64) -> Code {
    scheduler.with_scheduler("hemiola_get_budget", |Scheduler { budgets, .. }| {
        for (pointer, name, time) in [(budget, "budget", budgets.frame_budget()), (spent, "spent", budgets.spent())] {
            // SAFETY: as the header says.
            unsafe { output(pointer, name) }?.write(time.as_secs_f64());
        }
        Ok(())
    })
}
