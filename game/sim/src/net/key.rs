//! The secret that a server shares with its players, and the one that a player keeps to itself.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use hemiola_files::{Accept, decode};

/// 32 secret bytes. A key file holds them as 64 hexadecimal digits.
#[derive(Clone, PartialEq, Eq)]
pub struct Key(pub(super) [u8; 32]);

/// A key file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BadKey {
    /// It cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It holds something else.
    #[error("a key file holds 64 hexadecimal digits and nothing else")]
    NotAKey,
}

impl Key {
    /// What both sides use when there is no key. It keeps nothing secret.
    pub(super) const NONE: Self = Self([0; 32]);

    /// A new key, from the operating system's random numbers.
    pub fn generate() -> Self {
        Self(renetcode::generate_random_bytes())
    }

    /// Reads a key file. White space, letter case, a byte order mark and UTF-16 make no difference.
    pub fn read(path: &Path) -> Result<Self, BadKey> {
        let mut text = Vec::new();
        std::fs::File::open(path)?.take(4096).read_to_end(&mut text)?;
        Self::parse(&text).ok_or(BadKey::NotAKey)
    }

    fn parse(text: &[u8]) -> Option<Self> {
        let text = decode(text, Accept::Any).ok()?;
        let written = text.chars().filter(|letter| !letter.is_whitespace());
        let digits: Vec<u32> = written.map(|letter| letter.to_digit(16)).collect::<Option<_>>()?;
        let digits: [u32; 64] = digits.try_into().ok()?;
        Some(Self(std::array::from_fn(|index| (digits[2 * index] << 4 | digits[2 * index + 1]) as u8)))
    }

    /// The contents of its key file.
    pub fn to_text(&self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).chain(["\n".to_owned()]).collect()
    }
}

/// Leaves the secret out, so that it never reaches a log.
impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_survives_being_saved_by_any_editor_and_nothing_else_passes_for_one() {
        let key = Key::generate();
        let text = key.to_text();
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let shouted = format!("\u{feff} {}\r\n\r\n", text.to_uppercase());
        for saved in [text.as_bytes(), &utf16, shouted.as_bytes()] {
            assert_eq!(Key::parse(saved), Some(key.clone()));
        }
        for other in ["", &text[1..], &format!("{text}0"), &format!("g{}", &text[1..])] {
            assert_eq!(Key::parse(other.as_bytes()), None, "{other}");
        }
    }
}
