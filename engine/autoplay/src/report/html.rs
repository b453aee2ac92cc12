//! Writing markup in which names and log lines can only be text.

use std::fmt::{self, Display, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Appends formatted markup to a `String`. Whatever comes from the game or a file must be wrapped in [`Text`].
macro_rules! put {
    ($page:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt($page, format_args!($($format)*));
    }};
}
pub(super) use put;

/// Shows a value as text, in an element or in a quoted attribute.
pub(super) struct Text<T>(pub T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            '\n' | '\t' => f.write_char(c),
            _ => f.write_char(if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }),
        })
    }
}

/// Shows a file's name as one part of a relative address.
pub(super) fn segment(name: &str) -> impl Display {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    utf8_percent_encode(name, ENCODED)
}

/// A table whose cells are all text.
pub(super) fn table<const N: usize>(
    page: &mut String,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) {
    page.push_str("<div class=scroll><table><tr>");
    headings.iter().for_each(|heading| put!(page, "<th>{heading}"));
    for row in rows {
        page.push_str("\n<tr>");
        row.iter().for_each(|cell| put!(page, "<td>{}", Text(cell)));
    }
    page.push_str("</table></div>\n");
}
