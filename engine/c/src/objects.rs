//! The calls that name objects by their ids.

use std::time::Duration;

use hemiola_tick::{Key, Table};

use crate::error::{Code, Result};
use crate::handles::Handle;
use crate::pointers::{check, output, slice};
use crate::settings::seconds;

const MAX_STRIDE: usize = 1 << 20;

/// Checks a position for each id, and returns the way to read them.
///
/// # Safety
/// `start` is null, or there are that many positions `stride` bytes apart, which do not change while the result is used.
unsafe fn positions(ids: &[u64], start: *const f32, stride: usize) -> Result<impl Fn(usize) -> [f32; 3]> {
    if !ids.is_empty() {
        check(start.cast::<u8>(), "positions")?;
        if !(size_of::<[f32; 3]>()..=MAX_STRIDE).contains(&stride) {
            let range = format_args!("the bytes from one position to the next, from 12 to {MAX_STRIDE}");
            return Err(Code::Invalid.because(format_args!("`stride` is {stride}, and must be {range}")));
        }
    }
    let count = ids.len();
    let read = move |index: usize| {
        assert!(index < count);
        // SAFETY: the same contract. They may lie in packed structs.
        unsafe { start.byte_add(index * stride).cast::<[f32; 3]>().read_unaligned() }
    };
    match (0..count).find(|&index| !read(index).iter().all(|value| value.is_finite())) {
        Some(index) => {
            Err(Code::Invalid.because(format_args!("id {} is at {:?}, not finite", ids[index], read(index))))
        }
        None => Ok(read),
    }
}

fn with_object(name: &str, set: Handle, id: u64, body: impl FnOnce(&mut Table<u64>, Key) -> Result<bool>) -> Code {
    set.with_set(name, |set| set.key(id).and_then(|key| body(&mut set.table, key)).map(drop))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_add(set: Handle, ids: *const u64, count: usize, start: *const f32, stride: usize) -> Code {
    set.with_set("hemiola_add", |set| {
        // SAFETY: as the header says.
        let ids = unsafe { slice(ids, count, "ids") }?;
        // SAFETY: the same.
        let read = if start.is_null() { None } else { Some(unsafe { positions(ids, start, stride) }?) };
        set.add(ids, |index| read.as_ref().map(|read| read(index)))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_set_positions(
    set: Handle,
    ids: *const u64,
    count: usize,
    start: *const f32,
    stride: usize,
) -> Code {
    // SAFETY: as the header says.
    set.with_set("hemiola_set_positions", |set| unsafe {
        let ids = slice(ids, count, "ids")?;
        set.set_positions(ids, positions(ids, start, stride)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_remove(set: Handle, ids: *const u64, count: usize) -> Code {
    // SAFETY: as the header says.
    set.with_set("hemiola_remove", |set| set.remove(unsafe { slice(ids, count, "ids") }?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_contains(set: Handle, id: u64, contains: *mut bool) -> Code {
    set.with_set("hemiola_contains", |set| {
        // SAFETY: as the header says.
        unsafe { output(contains, "contains") }?.write(set.contains(id));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_set_importance(set: Handle, id: u64, importance: f32) -> Code {
    set.with_set("hemiola_set_importance", |set| {
        if !(0.0..f32::INFINITY).contains(&importance) {
            return Err(
                Code::Invalid.because(format_args!("`importance` is {importance}, not finite and at least zero"))
            );
        }
        set.set_importance(id, importance)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_sleep(set: Handle, id: u64, time: f64) -> Code {
    with_object("hemiola_sleep", set, id, |table, key| match seconds(time, "seconds")? {
        Duration::MAX => Ok(table.sleep(key)),
        time => Ok(table.sleep_for(key, time)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_wake(set: Handle, id: u64) -> Code {
    with_object("hemiola_wake", set, id, |table, key| Ok(table.wake(key)))
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_tick_soon(set: Handle, id: u64) -> Code {
    with_object("hemiola_tick_soon", set, id, |table, key| Ok(table.tick_soon(key)))
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_tick_next_frame(set: Handle, id: u64) -> Code {
    with_object("hemiola_tick_next_frame", set, id, |table, key| Ok(table.tick_next_frame(key)))
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_always_tick(set: Handle, id: u64, always: bool) -> Code {
    with_object("hemiola_always_tick", set, id, |table, key| Ok(table.always_tick(key, always)))
}
