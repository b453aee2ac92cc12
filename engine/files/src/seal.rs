//! A checksum within a text file, which shows whether anybody has edited it.

use std::ops::Range;

/// What a file of a [sealed](crate::Format::sealed) format holds, in a comment or wherever else it does no harm. Saving
/// replaces the zeros with a checksum. If it occurs twice, the last counts.
pub const SEAL: &str = "hemiola-checksum-00000000";
const DIGITS: usize = 8;

/// Where the digits are, and what they should be.
fn checksum(bytes: &[u8]) -> Option<(Range<usize>, String)> {
    let label = &SEAL.as_bytes()[..SEAL.len() - DIGITS];
    let start = bytes.windows(SEAL.len()).rposition(|window| window.starts_with(label))? + label.len();
    let mut sum = crc32fast::Hasher::new();
    for part in [&bytes[..start], &bytes[start + DIGITS..]] {
        // Version control may change the line ends, which is no edit.
        part.split(|&byte| byte == b'\r').for_each(|line| sum.update(line));
    }
    Some((start..start + DIGITS, format!("{:08x}", sum.finalize())))
}

pub(crate) fn fill_in(bytes: &mut [u8]) {
    if let Some((place, digits)) = checksum(bytes) {
        bytes[place].copy_from_slice(digits.as_bytes());
    }
}

/// `None` if there is no seal.
pub(crate) fn is_intact(bytes: &[u8]) -> Option<bool> {
    checksum(bytes).map(|(place, digits)| &bytes[place] == digits.as_bytes())
}
