//! Cuts a large file into small ones that together say the same, since a parsed file takes about 25 times its size.
//!
//! A *statement* is a header or a key with its value, and the comments above it. All the statements of one table such
//! as `actor.gate` go into one piece, wherever they stand, so the parser finds the same duplicates as in the whole.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::Problem;

/// A piece takes no new tables once it has this many bytes.
const FULL: usize = 128 << 10;
const MAX_BYTES: usize = 32 << 20;
/// Every piece needs `format`, and headers such as `[actor]`. No valid file has more of those than this.
const MOST_SHARED: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Piece {
    pub(super) text: String,
    /// Where each stretch of the file starts: its offset in `text`, and its line in the file.
    pub(super) stretches: Vec<(usize, u32)>,
    /// The offset in the file at which the last stretch ends.
    end: usize,
}

impl Piece {
    fn push(&mut self, raw: &str, bytes: Range<usize>, line: u32) {
        if self.end != bytes.start {
            self.stretches.push((self.text.len(), line));
        }
        self.end = bytes.end;
        self.text.push_str(&raw[bytes]);
    }
}

#[derive(Default)]
struct Statement<'a> {
    bytes: Range<usize>,
    /// The offset and the line at which its comments end.
    start: (usize, u32),
    first_line: u32,
    is_header: bool,
    /// The first two parts of its key.
    key: Vec<Cow<'a, str>>,
}

fn statements(raw: &str) -> impl Iterator<Item = Statement<'_>> {
    let source = Source::new(raw);
    let (mut tokens, mut end, mut line) = (source.lex(), 0, 1);
    std::iter::from_fn(move || {
        let mut found = Statement { bytes: end..end, start: (end, line), first_line: line, ..Statement::default() };
        let (mut open, mut begun, mut in_key) = (0_usize, false, true);
        for token in tokens.by_ref() {
            end = token.span().end();
            line += raw[token.span().start()..end].bytes().filter(|byte| *byte == b'\n').count() as u32;
            match token.kind() {
                TokenKind::Whitespace | TokenKind::Comment => continue,
                TokenKind::Newline if !begun => {
                    found.start = (end, line);
                    continue;
                }
                TokenKind::Newline if open == 0 => break,
                TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                    found.is_header |= !begun;
                    open += 1;
                }
                TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                    (open, in_key) = (open.saturating_sub(1), false);
                }
                TokenKind::Equals => in_key = false,
                TokenKind::Atom | TokenKind::BasicString | TokenKind::LiteralString
                    if in_key && found.key.len() < 2 =>
                {
                    let mut part = Cow::Borrowed("");
                    source.get(token)?.decode_key(&mut part, &mut ());
                    found.key.push(part);
                }
                _ => {}
            }
            begun = true;
        }
        found.bytes.end = end;
        (!found.bytes.is_empty()).then_some(found)
    })
}

/// At least one piece. What belongs to no table is in the first.
pub(crate) fn pieces(shown: &str, raw: String) -> Result<Vec<Piece>, Problem> {
    if raw.len() <= 2 * FULL {
        return Ok(vec![Piece { text: raw, ..Piece::default() }]);
    }
    let (mut pieces, mut blank, mut shared) = (vec![Piece::default()], Piece::default(), 0);
    let (mut homes, mut header) = (HashMap::<[Cow<'_, str>; 2], usize>::new(), Vec::new());
    for Statement { bytes, start, first_line, is_header, key } in statements(&raw) {
        let is_shared = key.len() == 1 && (is_header || (header.is_empty() && key[0] == "format"));
        let own = if is_header {
            header = key;
            Vec::new()
        } else {
            key
        };
        if is_shared && shared < MOST_SHARED && bytes.end - start.0 < FULL {
            shared += 1;
            pieces.iter_mut().chain([&mut blank]).for_each(|piece| piece.push(&raw, start.0..bytes.end, start.1));
            continue;
        }
        let mut path = header.iter().chain(&own).cloned();
        let home = path.next().zip(path.next()).map_or(0, |table| {
            *homes.entry(table.into()).or_insert_with(|| {
                if pieces.last().is_some_and(|last| last.text.len() >= blank.text.len() + FULL) {
                    pieces.push(blank.clone());
                }
                pieces.len() - 1
            })
        });
        if pieces[home].text.len() + bytes.len() > MAX_BYTES {
            let cause = "one table takes at most 32 MiB of text; is a bracket or a quote not closed?";
            return Err(Problem::new(shown, start.1, cause));
        }
        pieces[home].push(&raw, bytes, first_line);
    }
    Ok(pieces)
}
