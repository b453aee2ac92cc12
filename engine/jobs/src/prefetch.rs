//! A hint to the processor's cache.

const LINE: usize = 64;

/// Starts loading `value`, or its first 256 bytes, so that a later use need not wait for memory.
///
/// It pays when objects are visited out of order: prefetch the one about four places ahead. On processors other than
/// x86-64 and AArch64 it does nothing.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let (start, len) = (std::ptr::from_ref(value).cast::<i8>(), size_of_val(value).min(4 * LINE));
    (0..len).step_by(LINE).for_each(|offset| prefetch_line(start.wrapping_add(offset)));
    if len > align_of_val(value) {
        prefetch_line(start.wrapping_add(len - 1));
    }
}

/// As [`prefetch`], for memory of which only the address is known. Any address will do, since nothing is read.
#[inline(always)]
pub fn prefetch_bytes(start: *const u8, len: usize) {
    let end = start.addr() % LINE + len.min(4 * LINE);
    (0..end).step_by(LINE).for_each(|offset| prefetch_line(start.wrapping_add(offset).cast()));
}

#[inline(always)]
fn prefetch_line(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch changes no register or memory, and cannot fault.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// As [`prefetch`], for one line that this thread will write: it is taken from other cores' caches, not copied.
#[inline]
pub(crate) fn prefetch_to_write<T>(value: &T) {
    // SAFETY: a prefetch is only a hint. The intrinsic would give this instruction only with a target feature.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) value, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    prefetch(value);
}
