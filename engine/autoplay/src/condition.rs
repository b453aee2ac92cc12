//! Patterns of names, and comparisons with a figure.

use std::fmt;
use std::str::FromStr;

const UNITS: [(&str, f64); 9] = [
    ("", 1.0),
    ("ms", 1.0),
    ("%", 1.0),
    ("kib", 1024.0),
    ("mib", 1_048_576.0),
    ("gib", 1_073_741_824.0),
    ("kb", 1e3),
    ("mb", 1e6),
    ("gb", 1e9),
];

/// A figure past a threshold, such as `ticks/*/spent>2ms` or `memory/total>1.5GiB`. Make it with [`str::parse`].
///
/// `*` stands for any text. Times are in milliseconds, sizes in bytes, and shares in per cent.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    text: String,
    pub(crate) pattern: String,
    pub(crate) above: bool,
    threshold: f64,
}

/// Text that is not a [`Condition`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}; write a name, > or <, and a number, as in 'memory/total>200MiB' (in quotes, in a shell)")]
pub struct ConditionError(String);

impl Condition {
    /// How far past the threshold a value is. It is above 0 if the condition holds.
    pub(crate) fn excess(&self, value: f64) -> f64 {
        if self.above { value - self.threshold } else { self.threshold - value }
    }
}

impl FromStr for Condition {
    type Err = ConditionError;

    fn from_str(text: &str) -> Result<Self, ConditionError> {
        let fail = |cause: String| ConditionError(cause);
        let sign = text.rfind(['<', '>']).ok_or_else(|| fail("it compares nothing".into()))?;
        let (pattern, value) = (text[..sign].trim(), text[sign + 1..].trim());
        if pattern.is_empty() {
            return Err(fail("it names no figure".into()));
        }
        let number = value.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
        let unit = &value[number.len()..];
        let parsed = number.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        let number = parsed.ok_or_else(|| fail(format!("`{value}` is not a number")))?;
        let scale = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
        let (_, scale) =
            scale.ok_or_else(|| fail(format!("`{unit}` is none of ms, %, KiB, MiB, GiB, kB, MB and GB")))?;
        let above = text[sign..].starts_with('>');
        Ok(Self { text: text.trim().to_owned(), pattern: pattern.to_owned(), above, threshold: number * scale })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
pub(crate) fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, more)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = more.rsplit_once('*').unwrap_or(("", more));
    let between = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between.and_then(|rest| middle.split('*').try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
