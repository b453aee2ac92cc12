//! Just enough of Rhai's lexical rules to find declarations and calls, with their exact places.
//! Rhai's own tokenizer needs its parser to get out of an interpolated string.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    /// A word, a string with its quotes, or one other character.
    pub text: &'a str,
    pub start: usize,
    pub line: u32,
    /// How many braces are open around it.
    pub depth: usize,
}

impl<'a> Token<'a> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The contents, if it is a string in double quotes with no escapes.
    pub(crate) fn literal(&self) -> Option<&'a str> {
        self.text.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.contains('\\'))
    }
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub(crate) fn tokens(source: &str) -> Vec<Token<'_>> {
    // For each open brace, whether a backtick string goes on after it.
    let (mut found, mut braces) = (Vec::new(), Vec::new());
    let (mut start, mut line) = (0, 1);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let resumes = first == '}' && braces.pop() == Some(true);
        let depth = braces.len();
        let comment = rest.starts_with("//") || rest.starts_with("/*");
        let length = match first {
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if comment => block_comment(rest),
            '"' | '\'' => quoted(rest, first),
            '#' if rest.trim_start_matches('#').starts_with('"') => raw(rest),
            _ if first == '`' || resumes => {
                let (length, interpolates) = template(rest);
                braces.extend(interpolates.then_some(true));
                length
            }
            '{' => {
                braces.push(false);
                1
            }
            _ if is_word(first) => rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let text = &rest[..length];
        if !comment && !first.is_whitespace() {
            found.push(Token { text, start, line, depth });
        }
        line += text.bytes().filter(|byte| *byte == b'\n').count() as u32;
        start += length;
    }
    found
}

/// These nest.
fn block_comment(text: &str) -> usize {
    let (bytes, mut at, mut open) = (text.as_bytes(), 2, 1);
    while open > 0 && at < bytes.len() {
        (at, open) = match &bytes[at..] {
            [b'/', b'*', ..] => (at + 2, open + 1),
            [b'*', b'/', ..] => (at + 2, open - 1),
            _ => (at + 1, open),
        };
    }
    at
}

fn quoted(text: &str, quote: char) -> usize {
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        if letter == quote {
            return at + 1;
        } else if letter == '\\' {
            letters.next();
        }
    }
    text.len()
}

fn raw(text: &str) -> usize {
    let hashes = text.len() - text.trim_start_matches('#').len();
    let closing = format!("\"{}", &text[..hashes]);
    text[hashes + 1..].find(&closing).map_or(text.len(), |at| hashes + 1 + at + closing.len())
}

/// The length up to the closing backtick or the next `${`, and whether it was the second.
fn template(text: &str) -> (usize, bool) {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() {
        match &bytes[at..] {
            [b'\\', b'$', b'{', ..] => at += 3,
            [b'`', b'`', ..] => at += 2,
            [b'`', ..] => return (at + 1, false),
            [b'$', b'{', ..] => return (at + 2, true),
            _ => at += 1,
        }
    }
    (text.len(), false)
}

/// Splits tokens into the statements of the top level. A function ends with its brace, and the rest with `;`.
pub(crate) fn statements<'t, 'a>(mut rest: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    std::iter::from_fn(move || {
        let closing = if matches!(rest.first()?.text, "fn" | "private") { "}" } else { ";" };
        let last = rest.iter().position(|token| token.depth == 0 && token.text == closing);
        rest.split_off(..last.map_or(rest.len(), |last| last + 1))
    })
}
