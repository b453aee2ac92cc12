//! What levels and tables both need of JSON.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::quoted;

/// An object's members in order. A map would drop those with a repeated key.
pub(crate) struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// Why JSON could not be parsed, with the word at which the parser stopped.
pub(crate) fn json_problem(text: &str, error: &serde_json::Error) -> String {
    if error.is_eof() {
        return format!("its JSON is truncated: {error}");
    }
    let line = text.split('\n').nth(error.line().saturating_sub(1)).filter(|_| error.is_syntax());
    let word =
        line.and_then(|line| line.get(error.column().saturating_sub(1)..)?.split([',', ' ', '\r', '}', ']']).next());
    let word = word.filter(|word| !word.is_empty()).map(|word| format!(", at {}", quoted(word)));
    format!("its JSON is invalid: {error}{}", word.unwrap_or_default())
}
