//! Wider vector instructions than a portable build may assume.

/// Calls `work`, compiled for AVX2 if this processor has it. Results are the same, bit for bit, either way.
///
/// Only code that is inlined into `work` gains, so mark the closure and its loops `#[inline(always)]`.
#[inline(always)]
pub fn with_wide_vectors<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { wide(work) };
    }
    work()
}
