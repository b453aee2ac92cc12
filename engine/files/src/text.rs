//! Bytes to text.

use std::borrow::Cow;
use std::fmt;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The encodings that a format allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Accept {
    /// UTF-8 alone, as glTF, TOML and JSON specify.
    Utf8,
    /// What spreadsheets, Unreal and Windows save: UTF-8, UTF-16 or Windows-1252.
    Any,
}

/// Bytes that are not text in an accepted encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BadText {
    /// The first line that is wrong, counted from 1.
    pub line: u32,
    accept: Accept,
}

impl fmt::Display for BadText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.accept {
            Accept::Utf8 => "this is not UTF-8; save the file with that encoding",
            Accept::Any => "its text is truncated or damaged",
        })
    }
}

impl std::error::Error for BadText {}

/// The text, without its byte order mark. UTF-8 is borrowed.
pub fn decode(bytes: &[u8], accept: Accept) -> Result<Cow<'_, str>, BadText> {
    // A byte order mark overrides this choice.
    let unmarked = match (accept, bytes) {
        (Accept::Any, [_, 0, ..]) => UTF_16LE,
        (Accept::Any, [0, ..]) => UTF_16BE,
        (Accept::Any, _) if str::from_utf8(bytes).is_err() => WINDOWS_1252,
        _ => UTF_8,
    };
    match unmarked.decode(bytes) {
        (text, found, false) if found == UTF_8 || accept == Accept::Any => Ok(text),
        (text, ..) => {
            let good = text.split_once(char::REPLACEMENT_CHARACTER).map_or("", |(good, _)| good);
            Err(BadText { line: 1 + good.matches('\n').count() as u32, accept })
        }
    }
}
