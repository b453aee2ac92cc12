//! The frame around a stored format: 8 bytes of magic, then in little-endian a `u32` version, the body's `u64` length
//! and its `u64` hash, then the body in postcard's encoding.

use serde::{Deserialize, Serialize};

use crate::FormatError;
use crate::digest::Digest;

const HEADER_BYTES: usize = 28;

pub(crate) struct Envelope {
    pub name: &'static str,
    pub magic: [u8; 8],
    pub version: u32,
}

/// Appends a value in postcard's encoding.
pub(crate) fn encode(value: &impl Serialize, bytes: &mut Vec<u8>) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("a vector grows, and every length is known");
}

/// Reads a value that fills `bytes`.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().and_then(|(value, rest)| rest.is_empty().then_some(value))
}

fn hash(body: &[u8]) -> u64 {
    let mut digest = Digest::default();
    digest.bytes(body);
    digest.0
}

impl Envelope {
    pub fn seal(&self, body: &impl Serialize) -> Vec<u8> {
        let mut bytes = vec![0; HEADER_BYTES];
        encode(body, &mut bytes);
        let (header, body) = bytes.split_at_mut(HEADER_BYTES);
        header[..8].copy_from_slice(&self.magic);
        header[8..12].copy_from_slice(&self.version.to_le_bytes());
        header[12..20].copy_from_slice(&(body.len() as u64).to_le_bytes());
        header[20..].copy_from_slice(&hash(body).to_le_bytes());
        bytes
    }

    pub fn open<'a, T: Deserialize<'a>>(&self, bytes: &'a [u8]) -> Result<T, FormatError> {
        self.check(bytes)?;
        decode(&bytes[HEADER_BYTES..]).ok_or(FormatError::Damaged("its content cannot be decoded"))
    }

    /// The version in a header, if the bytes reach that far.
    pub fn version_of(bytes: &[u8]) -> Option<u32> {
        Some(u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?))
    }

    /// Checks the frame and returns the body's hash.
    pub fn check(&self, bytes: &[u8]) -> Result<u64, FormatError> {
        if bytes.iter().zip(self.magic).any(|(&found, expected)| found != expected) {
            return Err(FormatError::WrongFormat(self.name));
        }
        let found = bytes.len() as u64;
        let truncated = FormatError::Truncated { found, expected: HEADER_BYTES as u64 };
        let (header, body) = bytes.split_at_checked(HEADER_BYTES).ok_or(truncated)?;
        let field = |bytes: &[u8]| bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        let (version, expected) =
            (field(&header[8..12]) as u32, field(&header[12..20]).saturating_add(HEADER_BYTES as u64));
        if version > self.version {
            Err(FormatError::NewerVersion { found: version, supported: self.version })
        } else if found < expected {
            Err(FormatError::Truncated { found, expected })
        } else if version == 0 || found > expected || field(&header[20..]) != hash(body) {
            Err(FormatError::Damaged("its content does not match its hash"))
        } else {
            Ok(field(&header[20..]))
        }
    }
}
