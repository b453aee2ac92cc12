//! The caller's pointers, checked as far as they can be.

use std::mem::MaybeUninit;

use crate::error::{Code, Result};

/// More than a set can hold. A greater count or size is a negative number or rubbish.
const MAX_COUNT: usize = i32::MAX as usize;
/// More than any release's struct will take.
const MAX_SIZE: usize = 1 << 16;

pub fn check<T>(pointer: *const T, name: &str) -> Result {
    if pointer.is_null() {
        Err(Code::Null.because(format_args!("`{name}` is null")))
    } else if !pointer.is_aligned() {
        Err(Code::Invalid.because(format_args!("`{name}` is not aligned to {} bytes", align_of::<T>())))
    } else {
        Ok(())
    }
}

pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Code::Null.because(format_args!("`{name}` is null")))
}

/// # Safety
/// `pointer` is null, or can be written and is not otherwise used meanwhile.
pub unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: the same contract.
    Ok(&mut unsafe { outputs(pointer, 1, name) }?[0])
}

/// # Safety
/// As for [`output`], for `count` items.
pub unsafe fn outputs<'a, T>(pointer: *mut T, count: usize, name: &str) -> Result<&'a mut [MaybeUninit<T>]> {
    let start = start_of(pointer, count, name)?.cast_mut();
    // SAFETY: the same contract, and `start` is aligned and not null.
    Ok(unsafe { std::slice::from_raw_parts_mut(start.cast(), count) })
}

/// # Safety
/// `pointer` is null, or points to `count` items that do not change meanwhile.
pub unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: the same contract, and the start is aligned and not null.
    Ok(unsafe { std::slice::from_raw_parts(start_of(pointer, count, name)?, count) })
}

/// No items need no pointer.
fn start_of<T>(pointer: *const T, count: usize, name: &str) -> Result<*const T> {
    if count > MAX_COUNT / size_of::<T>() {
        return Err(Code::Invalid.because(format_args!("{count} is too many for `{name}`")));
    }
    if count == 0 { Ok(std::ptr::dangling()) } else { check(pointer, name).map(|()| pointer) }
}

/// A struct that later releases may lengthen. Programs say which size they know.
///
/// # Safety
/// Any bytes are a valid value.
pub unsafe trait Growing: Copy {
    /// Its size in the first release. No version has padding at its end, where a new field could hide.
    const FIRST_SIZE: usize;
}

fn check_size<T: Growing>(size: usize, problem: &str) -> Result {
    let is_known = (T::FIRST_SIZE..=MAX_SIZE).contains(&size) && size.is_multiple_of(align_of::<T>());
    if is_known { Ok(()) } else { Err(Code::Invalid.because(format_args!("`size` is {size}: {problem}"))) }
}

/// Writes as much of `value` as the caller knows of, and zeros for what only the caller knows of.
///
/// # Safety
/// `pointer` is null, or `size` bytes can be written there.
pub unsafe fn write_sized<T: Growing>(value: T, pointer: *mut T, size: usize, name: &str) -> Result {
    check(pointer, name)?;
    check_size::<T>(size, "it must be the size of the struct")?;
    // SAFETY: neither goes beyond `size` bytes, or beyond `value`.
    unsafe {
        pointer.cast::<u8>().write_bytes(0, size);
        pointer.cast::<u8>().copy_from_nonoverlapping((&raw const value).cast(), size.min(size_of::<T>()));
    }
    Ok(())
}

/// Reads settings that begin with their size. Those that the caller does not know of keep their defaults.
///
/// # Safety
/// `pointer` is null, or points to a `u32` that says how many bytes can be read there.
pub unsafe fn read_settings<T: Growing>(pointer: *const T, mut settings: T) -> Result<T> {
    check(pointer, "settings")?;
    // SAFETY: the same contract.
    let size = unsafe { pointer.cast::<u32>().read() } as usize;
    check_size::<T>(size, "start from the default settings, and change those")?;
    let known = size.min(size_of::<T>());
    // SAFETY: neither goes beyond `size` bytes or beyond `settings`, for which any bytes will do.
    let unknown = unsafe {
        (&raw mut settings).cast::<u8>().copy_from_nonoverlapping(pointer.cast(), known);
        std::slice::from_raw_parts(pointer.cast::<u8>().add(known), size - known)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(Code::Invalid.because("a setting is newer than this library; use the library of your header"));
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A later release's settings, whose first version had two fields.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Grown([u32; 4]);

    // SAFETY: it holds only numbers.
    unsafe impl Growing for Grown {
        const FIRST_SIZE: usize = 8;
    }

    #[test]
    fn an_older_program_gets_the_defaults_of_new_settings_and_only_the_results_that_it_has_room_for() {
        let mut memory = [8_u32, 1, 99, 99];
        // SAFETY: `memory` is longer than the 8 bytes that it claims.
        unsafe {
            assert_eq!(read_settings(memory.as_ptr().cast(), Grown([16, 5, 6, 7])).unwrap(), Grown([8, 1, 6, 7]));
            write_sized(Grown([1, 2, 3, 4]), memory.as_mut_ptr().cast(), 8, "stats").unwrap();
        }
        assert_eq!(memory, [1, 2, 99, 99]);
    }
}
