//! JSON tables: a list of rows, one row a line, or an object that holds the rows.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::value::RawValue;

use super::Rows;
use super::column::Column;
use super::field::{Field, simplify};
use crate::error::{Locate, Result, quoted};
use crate::json::{Members, json_problem};

/// Keys under which tools put the list of rows. Of several, the earliest here is read.
const WRAPPERS: [&str; 5] = ["plants", "rows", "points", "data", "items"];

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<()> {
    let (all, mut columns, mut placed) = (split(text, rows)?, HashMap::new(), false);
    for (raw, number) in all.iter().zip(1..) {
        rows.reading.report("reading the table", number as usize, all.len());
        let not_a_row = |_| format!("row {number}: {} is not an object", quoted(raw.get()));
        let Members(members) = serde_json::from_str(raw.get()).map_err(not_a_row)?;
        for (key, _) in &members {
            columns.entry(key.clone()).or_insert_with(|| Column::new(key, rows.space.units_per_metre));
        }
        let cells: Vec<_> = members.iter().map(|(key, value)| (&columns[key], value.get(), cell(value))).collect();
        let axes = cells.iter().fold(0, |axes, (column, ..)| axes | column.axes());
        placed |= axes != 0;
        if axes != 0b111 {
            rows.note("rows lack a part of their position, which is taken as 0", number);
        }
        let cells = cells.iter().map(|(column, raw, text)| (*column, &**text, !raw.starts_with('"')));
        if !members.is_empty() {
            rows.add(cells, number).at(|| format!("row {number}"))?;
        }
    }
    if placed || all.is_empty() {
        Ok(())
    } else {
        Err("no row has a position: Transform, Location, or X, Y and Z".into())
    }
}

/// A value as a sheet would hold it.
fn cell(value: &RawValue) -> Cow<'_, str> {
    match value.get() {
        "null" => "".into(),
        raw if raw.starts_with('"') => serde_json::from_str(raw).map_or(raw.into(), Cow::Owned),
        raw if raw.contains('\\') => raw.parse().map_or(raw.into(), |tree: serde_json::Value| tree.to_string().into()),
        raw => raw.into(),
    }
}

/// Each row's text. Rows are parsed one at a time, since a whole tree of values takes many times the file's size.
fn split<'a>(text: &'a str, table: &mut Rows) -> Result<Vec<&'a RawValue>> {
    let invalid = |error| json_problem(text, &error);
    let stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let mut rows = stream.collect::<std::result::Result<Vec<_>, _>>().map_err(invalid)?;
    // A few levels deep at most, as in `[{"Rows": {"Plant_0": {..}}}]`.
    for _ in 0..4 {
        let [only] = rows[..] else { break };
        if only.get().starts_with('[') {
            rows = serde_json::from_str(only.get()).map_err(invalid)?;
            continue;
        }
        let Ok(Members(mut members)) = serde_json::from_str(only.get()) else { break };
        let find = |name: &str, start: &[char]| {
            members.iter().position(|(key, value)| simplify(key) == name && value.get().starts_with(start))
        };
        if find("asset", &['{']).and(find("nodes", &['[']).or(find("scenes", &['[']))).is_some() {
            return Err("it is a glTF level; give it the extension .gltf".into());
        }
        let names_a_row = |(key, value): &(String, &RawValue)| {
            value.get().starts_with('{') && matches!(Field::named(&simplify(key)), None | Some(Field::Label))
        };
        match WRAPPERS.iter().find_map(|name| find(name, &['[', '{'])) {
            Some(wrapper) => rows = vec![members.remove(wrapper).1],
            None if members.iter().all(names_a_row) => rows = members.drain(..).map(|member| member.1).collect(),
            None => break,
        }
        members.iter().for_each(|(key, _)| table.flaws.note("keys beside the rows are not read", || quoted(key)));
    }
    Ok(rows)
}
