//! The TOML files: every value that is read knows its file and line.

mod actors;
mod pieces;
mod write;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use toml_edit::{Document, Item, TableLike};

pub(crate) use self::actors::{Placed, read_actor, read_transform};
pub(crate) use self::pieces::{Piece, pieces};
pub(crate) use self::write::{HEADER, write_actor};
use crate::actor::MAX_TEXT;
use crate::{Problem, Value};

/// The version of the files that this release writes, and the newest that it reads.
const FORMAT: i64 = 1;

/// A parsed file of a format that this release knows.
pub(crate) struct Text<'a> {
    shown: String,
    document: Document<&'a str>,
    lines: Lines<'a>,
}

struct Lines<'a> {
    /// The offset at which each line starts.
    starts: Vec<usize>,
    /// Those of a [`Piece`].
    stretches: &'a [(usize, u32)],
}

impl Lines<'_> {
    /// The line within this text, counted from 1.
    fn own(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    fn in_file(&self, offset: usize) -> u32 {
        let before = &self.stretches[..self.stretches.partition_point(|stretch| stretch.0 <= offset)];
        let (start, line) = before.last().copied().unwrap_or((0, 1));
        line + (self.own(offset) - self.own(start)) as u32
    }
}

impl<'a> Text<'a> {
    pub(crate) fn parse(shown: String, raw: &'a str) -> Result<Self, Problem> {
        Self::parse_stretches(shown, raw, &[])
    }

    pub(crate) fn parse_piece(shown: String, piece: &'a Piece) -> Result<Self, Problem> {
        Self::parse_stretches(shown, &piece.text, &piece.stretches)
    }

    fn parse_stretches(shown: String, raw: &'a str, stretches: &'a [(usize, u32)]) -> Result<Self, Problem> {
        let starts = [0].into_iter().chain(raw.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let lines = Lines { starts, stretches };
        let document = Document::parse(raw).map_err(|error| {
            let (own, line) = error.span().map_or((1, 0), |span| (lines.own(span.start), lines.in_file(span.start)));
            let quoted = raw.lines().nth(own - 1).unwrap_or_default().trim();
            let excerpt: String = quoted.chars().take(60).collect();
            let cause = match error.message() {
                _ if quoted.starts_with("<<<<<<<") => "a merge conflict is not resolved".into(),
                "duplicate key" if quoted.starts_with("[actor.") => format!("duplicate id or table: {excerpt}"),
                message => format!("{message}, in `{excerpt}`"),
            };
            Problem::new(&shown, line, cause)
        })?;
        let text = Self { shown, document, lines };
        let Some(format) = fields(&text, text.document.as_table()).find(|field| field.key == "format") else {
            return Err(text.problem(1, format!("the file must start with `format = {FORMAT}`")));
        };
        match format.item.as_integer() {
            Some(FORMAT) => {}
            Some(newer @ 2..) => {
                let cause =
                    format!("the file has format {newer}, and this release reads {FORMAT}; use a newer release");
                return Err(format.problem(cause));
            }
            _ => return Err(format.problem(format!("`format` must be {FORMAT}"))),
        }
        Ok(text)
    }

    /// The top level, apart from `format`.
    pub(crate) fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        fields(self, self.document.as_table()).filter(|field| field.key != "format")
    }

    pub(crate) fn problem(&self, line: u32, cause: impl Display) -> Problem {
        Problem::new(&self.shown, line, cause)
    }
}

fn fields<'a>(text: &'a Text<'a>, owner: &'a dyn TableLike) -> impl Iterator<Item = Field<'a>> {
    owner.iter().map(move |(key, item)| Field { text, owner, key, item })
}

/// A key and its value.
pub(crate) struct Field<'a> {
    text: &'a Text<'a>,
    owner: &'a dyn TableLike,
    pub key: &'a str,
    item: &'a Item,
}

impl<'a> Field<'a> {
    fn offset(&self) -> Option<usize> {
        self.item.span().or_else(|| self.owner.key(self.key)?.span()).map(|span| span.start)
    }

    pub(crate) fn line(&self) -> u32 {
        self.offset().map_or(0, |offset| self.text.lines.in_file(offset))
    }

    /// The comment lines directly above it.
    pub(crate) fn comment_above(&self) -> &'a str {
        let Text { document, lines, .. } = self.text;
        let (raw, above) = (document.raw(), &lines.starts[..lines.own(self.offset().unwrap_or(0))]);
        let comments = above.windows(2).rev().take_while(|row| raw[row[0]..row[1]].trim_start().starts_with('#'));
        let end = above[above.len() - 1];
        &raw[comments.last().map_or(end, |row| row[0])..end]
    }

    pub(crate) fn problem(&self, cause: impl Display) -> Problem {
        self.text.problem(self.line(), cause)
    }

    pub(crate) fn unknown(&self, known: &str) -> Problem {
        self.problem(format!("unknown key `{}`; the keys here are {known}", self.key))
    }

    fn must_be(&self, what: impl Display) -> Problem {
        self.problem(format!("`{}` must be {what}", self.key))
    }

    pub(crate) fn fields(&self) -> Result<impl Iterator<Item = Field<'a>> + use<'a>, Problem> {
        let table = self.item.as_table_like();
        let table = table.ok_or_else(|| self.must_be(format!("a table, not of type {}", self.item.type_name())))?;
        Ok(fields(self.text, table))
    }

    /// The key, checked as a name that the user chose.
    pub(crate) fn own_name(&self) -> Result<&'a str, Problem> {
        name_fault(self.key).map_or(Ok(self.key), |fault| Err(self.problem(fault)))
    }

    pub(crate) fn name(&self) -> Result<&'a str, Problem> {
        let name = self.item.as_str().ok_or_else(|| self.must_be("text in quotes"))?;
        name_fault(name).map_or(Ok(name), |fault| Err(self.problem(fault)))
    }

    fn flag(&self) -> Result<bool, Problem> {
        self.item.as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub(crate) fn number(&self, range: RangeInclusive<f32>) -> Result<f32, Problem> {
        let number = self.item.as_value().and_then(number).filter(|number| range.contains(number));
        number.ok_or_else(|| self.must_be(format!("a number from {} to {}", range.start(), range.end())))
    }

    pub(crate) fn numbers<const N: usize>(&self, range: RangeInclusive<f32>) -> Result<[f32; N], Problem> {
        let wrong = || self.must_be(format!("a list of {N} numbers from {} to {}", range.start(), range.end()));
        let list = self.item.as_array().filter(|list| list.len() == N).ok_or_else(wrong)?;
        let mut numbers = [0.0; N];
        for (slot, value) in numbers.iter_mut().zip(list) {
            *slot = number(value).filter(|number| range.contains(number)).ok_or_else(wrong)?;
        }
        Ok(numbers)
    }

    pub(crate) fn properties(&self) -> Result<BTreeMap<String, Value>, Problem> {
        self.fields()?.map(|field| Ok((field.own_name()?.into(), field.value()?))).collect()
    }

    fn value(&self) -> Result<Value, Problem> {
        let value = match self.item.as_value() {
            Some(toml_edit::Value::Boolean(value)) => Value::Bool(*value.value()),
            Some(toml_edit::Value::Integer(value)) => Value::Integer(*value.value()),
            Some(toml_edit::Value::Float(value)) => Value::Float(*value.value()),
            Some(toml_edit::Value::String(value)) => Value::Text(value.value().clone()),
            _ => return Err(self.must_be("a number, a text, true or false")),
        };
        value.fault().map_or(Ok(value), |fault| Err(self.problem(fault)))
    }
}

fn number(value: &toml_edit::Value) -> Option<f32> {
    value.as_float().map(|number| number as f32).or(value.as_integer().map(|number| number as f32))
}

pub(crate) fn name_fault(name: &str) -> Option<String> {
    let bad = name.is_empty() || name.len() > MAX_TEXT || name.contains(char::is_control);
    bad.then(|| format!("a name has 1 to {MAX_TEXT} bytes, and no control characters"))
}
