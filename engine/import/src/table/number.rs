//! Numbers as spreadsheets in any locale write them.

use crate::error::{Result, quoted};

/// Whether a number shows that its decimal mark is a comma, or a point. `1,234` and `12` show neither.
fn shows_decimal_comma(text: &str) -> Option<bool> {
    let at = text.rfind(['.', ','])?;
    let (whole, mark, fraction) = (&text[..at], text.as_bytes()[at], &text[at + 1..]);
    if whole.as_bytes().contains(&mark) {
        return Some(mark == b'.');
    }
    let whole = whole.trim_start_matches(['-', '+', '\u{2212}']);
    let digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    let could_group = digits && (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3;
    (!could_group).then_some(mark == b',')
}

/// A table's decimal mark. Until it is known, the mark in `1,250` is taken for one, and the table may be read again.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Decimals {
    pub comma: Option<bool>,
    pub separator: char,
    /// Whether a number that could be read either way is an error.
    asks: bool,
    /// For the point and the comma: whether a number has shown it to be the mark, and whether it was guessed to be.
    shown: [bool; 2],
    pub guessed: [bool; 2],
    /// Whether a length was written as `1.250`, as `310`, and as `1250`.
    lengths: [bool; 3],
}

impl Decimals {
    pub fn read(&mut self, text: &str) -> Result<f64> {
        let (shown, comma) = (shows_decimal_comma(text), text.contains(','));
        match shown {
            Some(comma) => self.shown[usize::from(comma)] = true,
            None if self.comma.is_some() || !text.contains(['.', ',']) => {}
            None if self.asks && (comma || !self.point_is_likely()) => {
                let (mark, text) = (if comma { "comma" } else { "point" }, quoted(text));
                return Err(format!(
                    "the {mark} in {text} may be a decimal mark or part thousands; say which with --decimal"
                ));
            }
            None => self.guessed[usize::from(comma)] = true,
        }
        parse(text, shown.or(self.comma).unwrap_or(comma))
    }

    pub fn observe_length(&mut self, text: &str) {
        match text.parse::<i64>().map(i64::unsigned_abs) {
            Ok(0) => {}
            Ok(whole) => self.lengths[1 + usize::from(whole >= 1000)] = true,
            Err(_) => self.lengths[0] |= text.contains('.'),
        }
    }

    /// Spreadsheets part cells with semicolons where the decimal mark is a comma. Tabs say nothing, but a program that
    /// writes three decimals does so for small numbers too.
    fn point_is_likely(&self) -> bool {
        let is_grouped = "\t|".contains(self.separator) && self.lengths == [true, true, false] && !self.shown[0];
        self.separator != ';' && !self.shown[1] && !is_grouped
    }

    pub fn is_settled(&self) -> bool {
        self.shown[0] != self.shown[1]
    }

    /// How to read the table again, unless every guess has held.
    pub fn revised(self) -> Option<Self> {
        let comma = self.is_settled().then_some(self.shown[1]);
        let wrong = [
            self.guessed[0] && comma != Some(false) && !self.point_is_likely(),
            self.guessed[1] && comma != Some(true),
        ];
        wrong.contains(&true).then_some(Self { comma, asks: true, ..self })
    }
}

/// `comma` is the decimal mark of a number that does not show its own.
pub(super) fn parse(text: &str, comma: bool) -> Result<f64> {
    let (mark, grouping) = if shows_decimal_comma(text).unwrap_or(comma) { (',', '.') } else { ('.', ',') };
    let localised = || {
        let text = text.trim_end_matches('°').replace(['\u{2212}', '\u{2013}'], "-");
        let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
        let groups = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
        let plain = groups.clone().collect::<String>() + &fraction.replacen(mark, ".", 1);
        plain.parse().ok().filter(|_| groups.skip(1).all(|group| group.len() == 3))
    };
    match text.parse::<f64>().ok().filter(|_| !text.contains(grouping)).or_else(localised) {
        Some(number) if number.is_finite() => Ok(number),
        Some(_) => Err(format!("{} is not a finite number", quoted(text))),
        None => Err(format!("{} is not a number", quoted(text))),
    }
}
