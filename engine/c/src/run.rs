//! A set's turn, in batches across the border.

use std::ffi::c_void;
use std::time::Duration;

use arrayvec::ArrayVec;
use hemiola_jobs::prefetch_bytes;
use hemiola_tick::{Batch, Step};

use crate::error::{Code, Inside};
use crate::handles::Handle;
use crate::pointers::required;
use crate::threads::HostContext;

pub const MAX_BATCH: usize = 64;

/// `hemiola_tick`.
#[repr(C)]
struct Tick {
    id: u64,
    nanoseconds: u64,
    dt: f32,
    time_left: f32,
    tier: u32,
    charge: u32,
    sleep: f32,
    again: u8,
}

impl Tick {
    #[inline]
    fn new(id: u64, step: &Step<'_>, time_left: f32) -> Self {
        let (nanoseconds, tier) = (step.elapsed().as_nanos() as u64, step.tier() as u32);
        Self { id, nanoseconds, dt: step.dt(), time_left, tier, charge: 0, sleep: 0.0, again: 0 }
    }

    #[inline]
    fn has_requests(&self) -> bool {
        self.charge | self.sleep.to_bits() | u32::from(self.again) != 0
    }

    fn make_requests(&self, step: &mut Step<'_>) {
        if self.charge > 0 {
            step.charge(self.charge as usize);
        }
        if self.again != 0 {
            step.tick_again();
        }
        if self.sleep > 0.0 {
            step.sleep_for(Duration::try_from_secs_f32(self.sleep).unwrap_or(Duration::MAX));
        }
    }
}

/// `hemiola_tick_fn`.
type TickFn = unsafe extern "C" fn(*mut c_void, *mut Tick, usize);

/// # Safety
/// `callback` may be called with `context` on this thread.
unsafe fn hand_out(batch: &mut Batch<'_, '_, u64>, callback: TickFn, context: HostContext) {
    let (mut ticks, mut time_left) = (ArrayVec::<_, MAX_BATCH>::new(), None);
    batch.for_each(|&mut id, step| {
        let left = *time_left.get_or_insert_with(|| step.time_left().map_or(f32::INFINITY, |left| left.as_secs_f32()));
        ticks.push(Tick::new(id, step, left));
    });
    let _inside = Inside::enter();
    // SAFETY: the same contract, and whatever it writes is a valid `Tick`.
    unsafe { callback(context.0, ticks.as_mut_ptr(), ticks.len()) };
    if ticks.iter().any(Tick::has_requests) {
        let mut ticks = ticks.iter();
        batch.for_each(|_, step| ticks.next().expect("one for each object").make_requests(step));
    }
}

/// # Safety
/// As the header says of `callback` and `context`.
unsafe fn run(
    name: &str,
    set: Handle,
    callback: Option<TickFn>,
    context: HostContext,
    fetch: impl Fn(&u64) + Sync,
) -> Code {
    set.with_place(name, |scheduler, place| {
        let (callback, set) = (required(callback, "tick")?, &mut scheduler.sets[place]);
        if !scheduler.has_begun || std::mem::replace(&mut set.has_run, true) {
            let name = set.table.name();
            return Err(Code::WrongOrder.because(format_args!("`{name}` runs once after each hemiola_begin_frame")));
        }
        // SAFETY: the same contract. Only a parallel set leaves this thread.
        set.table.turn_batches(set.max_batch, fetch, |batch| unsafe { hand_out(batch, callback, context) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_run(set: Handle, tick: Option<TickFn>, context: *mut c_void) -> Code {
    // SAFETY: as the header says.
    unsafe { run("hemiola_run", set, tick, HostContext(context), |_| ()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_run_prefetching(
    set: Handle,
    tick: Option<TickFn>,
    context: *mut c_void,
    data: *const c_void,
    stride: usize,
) -> Code {
    let start = data.addr();
    let fetch = |&id: &u64| {
        prefetch_bytes(std::ptr::without_provenance(start.wrapping_add((id as usize).wrapping_mul(stride))), stride);
    };
    // SAFETY: as the header says.
    unsafe { run("hemiola_run_prefetching", set, tick, HostContext(context), fetch) }
}
