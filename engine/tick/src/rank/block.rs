//! Picking some rows out of a block.

use wide::u8x16;

/// Rows scored at a time: few enough that the columns in between stay in the first-level cache.
pub(super) const BLOCK: usize = 256;
/// Rows that make one mask.
pub(super) const GROUP: usize = 64;

/// A bit for each byte of a group: the top bit of what `test` makes of it.
#[inline(always)]
pub(super) fn group_mask(group: &[u8; GROUP], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let parts = group.as_chunks::<16>().0.iter().enumerate();
    parts.fold(0, |mask, (i, &part)| mask | u64::from(test(u8x16::from_array(part)).to_bitmask()) << (16 * i))
}

/// Calls `visit` with the place of each `true` among a block's `flags`. They are worked out in vectors first, since a
/// branch on each would often be mispredicted.
#[inline(always)]
pub(super) fn for_each_where(flags: impl ExactSizeIterator<Item = bool>, mut visit: impl FnMut(usize)) {
    let (mut bytes, groups) = ([0_u8; BLOCK], flags.len().div_ceil(GROUP));
    bytes.iter_mut().zip(flags).for_each(|(byte, flag)| *byte = u8::from(flag).wrapping_neg());
    for (number, group) in bytes.as_chunks::<GROUP>().0.iter().take(groups).enumerate() {
        let mut mask = group_mask(group, |flags| flags);
        while mask != 0 {
            visit(GROUP * number + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
}
