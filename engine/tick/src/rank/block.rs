//! Picking some rows out of a block.

use wide::u8x16;

/// Rows scored at a time: few enough that the columns in between stay in the first-level cache.
pub(super) const BLOCK: usize = 256;

/// Calls `visit` with the place of each `true` among a block's `flags`. They are worked out in vectors first, since a
/// branch on each would often be mispredicted.
#[inline(always)]
pub(super) fn for_each_where(flags: impl Iterator<Item = bool>, mut visit: impl FnMut(usize)) {
    let mut bytes = [0_u8; BLOCK];
    bytes.iter_mut().zip(flags).for_each(|(byte, flag)| *byte = u8::from(flag).wrapping_neg());
    for (word, bytes) in bytes.as_chunks::<64>().0.iter().enumerate() {
        let parts = bytes.as_chunks::<16>().0.iter().enumerate();
        let mut mask =
            parts.fold(0, |mask, (i, &part)| mask | u64::from(u8x16::from_array(part).to_bitmask()) << (16 * i));
        while mask != 0 {
            visit(64 * word + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
}
