//! Numbers as spreadsheets in any locale write them.

use crate::error::{Result, quoted};

/// Whether a number shows that its decimal mark is a comma, or a point. `1,234` and `12` show neither.
pub(super) fn shows_decimal_comma(text: &str) -> Option<bool> {
    let at = text.rfind(['.', ','])?;
    let (whole, mark, fraction) = (&text[..at], text.as_bytes()[at], &text[at + 1..]);
    if whole.as_bytes().contains(&mark) {
        return Some(mark == b'.');
    }
    let whole = whole.trim_start_matches(['-', '+', '\u{2212}']);
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let could_group = (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && digits(whole)
        && fraction.len() == 3
        && digits(fraction);
    (!could_group).then_some(mark == b',')
}

/// `decimal_comma` is what is known of the whole file, and settles a number that could be read either way.
pub(super) fn parse(text: &str, decimal_comma: Option<bool>) -> Result<f64> {
    let comma = match shows_decimal_comma(text).or(decimal_comma) {
        Some(comma) => comma,
        None if text.contains(',') => {
            return Err(format!(
                "the comma in {} may be a decimal mark or part thousands; say which with --decimal",
                quoted(text)
            ));
        }
        None => false,
    };
    let plain = if comma && text.contains(['.', ',']) { None } else { text.parse::<f64>().ok() };
    match plain.or_else(|| parse_localised(text, comma)) {
        Some(number) if number.is_finite() => Ok(number),
        Some(_) => Err(format!("{} is not a finite number", quoted(text))),
        None => Err(format!("{} is not a number", quoted(text))),
    }
}

fn parse_localised(text: &str, comma: bool) -> Option<f64> {
    let (mark, grouping) = if comma { (',', '.') } else { ('.', ',') };
    let text = text.trim_end_matches('°').replace(['\u{2212}', '\u{2013}'], "-");
    let (whole, fraction) =
        text.split_once(mark).map_or((&text[..], None), |(whole, fraction)| (whole, Some(fraction)));
    let mut groups = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
    let mut plain = groups.next()?.to_owned();
    for group in groups {
        plain += Some(group).filter(|group| group.len() == 3)?;
    }
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    plain.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_shows_its_mark_needs_no_help() {
        for text in ["-1234.5", "-1234,5", "-1,234.5", "-1.234,5", "\u{2212}1\u{a0}234,5", "-1'234.5", "-1,2345E3"] {
            assert_eq!(
                [None, Some(true), Some(false)].map(|file| parse(text, file)),
                [Ok(-1234.5), Ok(-1234.5), Ok(-1234.5)]
            );
        }
        assert_eq!(["0,125", "1.000.000", "+7", "90°"].map(|text| parse(text, None).unwrap()), [0.125, 1e6, 7.0, 90.0]);
    }

    #[test]
    fn the_file_settles_an_ambiguous_number() {
        assert_eq!([true, false].map(|comma| parse("1,250", Some(comma)).unwrap()), [1.25, 1250.0]);
        assert_eq!([true, false].map(|comma| parse("1.250", Some(comma)).unwrap()), [1250.0, 1.25]);
        assert!(parse("1,250", None).unwrap_err().contains("--decimal"));
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["1,2,3", "1 2", "1.2.3", "12cm", "-", "NaN", "inf", "1e999", "#DIV/0!"] {
            assert!(parse(text, None).is_err(), "{text}");
        }
    }
}
