//! A recipe's keys and values. Every complaint names its line.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use toml_edit::{Document, Item, TableLike, Value};

use crate::error::{Locate, Result, quoted};
use crate::reading::{Reading, beside};

pub(super) struct Recipe<'a> {
    path: &'a Path,
    document: Document<&'a str>,
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

impl<'a> Recipe<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self> {
        let document = Document::parse(text).map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            let excerpt = text.lines().nth(line - 1).unwrap_or_default().trim();
            let advice = if excerpt.contains('\\') { "; write paths with /" } else { "" };
            format!("line {line}: {}, in {}{advice}", error.message(), quoted(excerpt))
        })?;
        Ok(Self { path, document })
    }

    pub fn keys(&self) -> Keys<'_> {
        Keys { recipe: self, table: self.document.as_table(), prefix: String::new() }
    }
}

/// One table of a recipe.
pub(super) struct Keys<'a> {
    recipe: &'a Recipe<'a>,
    table: &'a dyn TableLike,
    /// What comes before a key in messages.
    prefix: String,
}

impl<'a> Keys<'a> {
    /// For a key that is there, says where; for one that is not, says so.
    pub fn problem(&self, key: &str, cause: impl Display) -> String {
        match self.table.key(key).and_then(toml_edit::Key::span) {
            Some(span) => {
                format!("line {}: {}{key}: {cause}", line_at(self.recipe.document.raw(), span.start), self.prefix)
            }
            None => format!("{}{key} is missing: {cause}", self.prefix),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    /// Refuses any key but these.
    pub fn allow(&self, known: &[&str]) -> Result<()> {
        match self.table.iter().find(|(key, _)| !known.contains(key)) {
            Some((key, _)) => {
                Err(self.problem(key, format!("there is no such key here; choose from {}", known.join(", "))))
            }
            None => Ok(()),
        }
    }

    /// The tables within a table, by name.
    pub fn tables(&self, key: &str) -> Result<Vec<(&'a str, Keys<'a>)>> {
        let unnamed = || self.problem(key, format!("give each a table with its name, as in [{key}.oak]"));
        let Some(item) = self.table.get(key) else { return Ok(Vec::new()) };
        let named = |(name, item): (&'a str, &'a Item)| {
            let (table, prefix) = (item.as_table_like().ok_or_else(unnamed)?, format!("{key}.{name}."));
            Ok((name, Keys { recipe: self.recipe, table, prefix }))
        };
        item.as_table_like().ok_or_else(unnamed)?.iter().map(named).collect()
    }

    /// A key's one value, or each of its list; none if it is missing.
    fn values<T>(&self, key: &str, wanted: impl Display, read: impl Fn(&'a Value) -> Option<T>) -> Result<Vec<T>> {
        let values = match self.table.get(key) {
            None => Some(Vec::new()),
            Some(Item::Value(Value::Array(list))) if !list.is_empty() => list.iter().map(read).collect(),
            Some(item) => item.as_value().and_then(read).map(|value| vec![value]),
        };
        values.ok_or_else(|| self.problem(key, format!("it takes {wanted}")))
    }

    fn one<T>(&self, key: &str, mut values: Vec<T>) -> Result<Option<T>> {
        if values.len() > 1 { Err(self.problem(key, "it takes one value, not a list")) } else { Ok(values.pop()) }
    }

    pub fn numbers(&self, key: &str, range: RangeInclusive<f32>) -> Result<Vec<f32>> {
        let number = |value: &Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
        let wanted = format!("numbers from {} to {}, without quotes", range.start(), range.end());
        self.values(key, wanted, |value| Some(number(value)? as f32).filter(|number| range.contains(number)))
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f32>) -> Result<Option<f32>> {
        self.one(key, self.numbers(key, range)?)
    }

    pub fn whole_numbers(&self, key: &str, range: RangeInclusive<u32>) -> Result<Vec<u32>> {
        let wanted = format!("whole numbers from {} to {}", range.start(), range.end());
        self.values(key, wanted, |value| value.as_integer()?.try_into().ok().filter(|number| range.contains(number)))
    }

    pub fn whole_number(&self, key: &str, range: RangeInclusive<u32>) -> Result<Option<u32>> {
        self.one(key, self.whole_numbers(key, range)?)
    }

    /// A least and a greatest value.
    pub fn range(&self, key: &str, range: RangeInclusive<f32>) -> Result<Option<[f32; 2]>> {
        match self.numbers(key, range)?[..] {
            [] => Ok(None),
            [least, greatest] if least <= greatest => Ok(Some([least, greatest])),
            _ => Err(self.problem(key, "give the least and then the greatest, as in [0.5, 2]")),
        }
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.one(key, self.values(key, "true or false, without quotes", Value::as_bool)?)?.unwrap_or(false))
    }

    /// Which of some words a key has, in any letter case.
    pub fn choice(&self, key: &str, words: &[&str]) -> Result<Option<usize>> {
        let find = |value: &Value| {
            words.iter().position(|word| value.as_str().is_some_and(|it| it.eq_ignore_ascii_case(word)))
        };
        self.one(key, self.values(key, format!("one of {words:?}"), find)?)
    }

    /// Reads each file that a key names. Their paths count from the recipe's folder.
    pub fn read_each<T>(
        &self,
        key: &str,
        reading: &mut Reading,
        read: impl Fn(&Path, &mut Reading) -> Result<T>,
    ) -> Result<Vec<T>> {
        // In "maps\new.png", TOML reads a line break.
        let path =
            |value: &'a Value| value.as_str().filter(|name| !name.is_empty() && !name.contains(char::is_control));
        let paths = self.values(key, "a file's path in quotes, with / between folders", path)?;
        let paths: Vec<PathBuf> = paths.into_iter().map(|name| beside(self.recipe.path, name)).collect();
        paths.iter().map(|path| read(path, reading).at(|| self.problem(key, path.display()))).collect()
    }

    pub fn read<T>(
        &self,
        key: &str,
        reading: &mut Reading,
        read: impl Fn(&Path, &mut Reading) -> Result<T>,
    ) -> Result<Option<T>> {
        self.one(key, self.read_each(key, reading, read)?)
    }
}
