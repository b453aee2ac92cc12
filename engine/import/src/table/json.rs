//! JSON tables: a list of rows, one row a line, or an object that holds the rows.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;
use serde_json::value::RawValue;

use super::Rows;
use super::field::{Field, Group, Slot, simplify};
use super::row::{Row, member};
use crate::error::{Locate, Result, json_problem, quoted};

/// Keys under which tools put the list of rows.
const WRAPPERS: [&str; 5] = ["rows", "plants", "points", "data", "items"];
/// Keys under which Unreal's tools put the path of an asset.
const ASSET_KEYS: [&str; 4] = ["assetpathname", "objectpath", "packagename", "objectname"];

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<()> {
    let (mut row, mut fields, mut unused) = (Row::default(), HashMap::new(), BTreeSet::new());
    let mut any_position = false;
    let all = split(text)?;
    for (raw, number) in all.iter().zip(1..) {
        let mut read_row = || {
            let Ok(Value::Object(cells)) = serde_json::from_str(raw.get()) else {
                return Err(format!("{} is not an object with numbers in range", quoted(raw.get())));
            };
            row.clear();
            for (key, value) in &cells {
                match *fields.entry(key.clone()).or_insert_with(|| Field::named(&simplify(key))) {
                    Some(field) => {
                        set(&mut row, field, value, rows.reading.options.decimal_comma).at(|| quoted(key))?
                    }
                    None => _ = unused.insert(key.clone()),
                }
            }
            any_position |= row.numbers[Slot::POSITION..][..3].iter().any(Option::is_some);
            if cells.is_empty() { Ok(()) } else { rows.add(&row, number) }
        };
        read_row().at(|| format!("row {number}"))?;
    }
    let places =
        fields.values().flatten().any(|field| matches!(field, Field::Group(Group::Transform | Group::Position)));
    if !all.is_empty() && !any_position && !places {
        return Err("no row has a position: Transform, Location, or X, Y and Z".into());
    }
    rows.warn_of_unused(unused.iter().map(String::as_str));
    Ok(())
}

/// Each row's text. Rows are parsed one at a time, since a whole tree of values takes many times the file's size.
fn split(text: &str) -> Result<Vec<&RawValue>> {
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
        let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(only.get()) else { break };
        if members.contains_key("asset") && (members.contains_key("nodes") || members.contains_key("scenes")) {
            return Err("it is a glTF level; give it the extension .gltf".into());
        }
        let is_table = |(key, value): &(&String, &&RawValue)| {
            WRAPPERS.contains(&&simplify(key)[..]) && value.get().starts_with(['[', '{'])
        };
        let names_a_row = |(key, value): (&String, &&RawValue)| {
            value.get().starts_with('{') && matches!(Field::named(&simplify(key)), None | Some(Field::Label))
        };
        match members.iter().find(is_table) {
            Some((_, table)) => rows = vec![table],
            None if members.iter().all(names_a_row) => rows = members.into_values().collect(),
            None => break,
        }
    }
    Ok(rows)
}

fn set(row: &mut Row, field: Field, value: &Value, decimal_comma: Option<bool>) -> Result<()> {
    let unfit = || format!("{} does not fit here", quoted(&value.to_string()));
    match (field, value) {
        (Field::Label, _) | (Field::Text(..) | Field::Group(_), Value::Null) => Ok(()),
        (_, Value::String(text)) => row.set(field, text.trim(), decimal_comma),
        (Field::Text(..), Value::Number(number)) => row.set(field, &number.to_string(), None),
        (Field::Text(..), Value::Object(members)) => {
            let find = |wanted: &&str| members.iter().find(|(key, _)| simplify(key) == *wanted)?.1.as_str();
            row.set(field, ASSET_KEYS.iter().find_map(find).ok_or_else(unfit)?, None)
        }
        (Field::Number(slot), _) => {
            row.set_number(slot, value.as_f64().ok_or_else(|| format!("{value} is not a number"))?)
        }
        (Field::Group(group), Value::Number(number)) => row.set_list(group, number.as_f64().as_slice()),
        (Field::Group(group), Value::Array(parts)) => {
            row.set_list(group, &parts.iter().map(Value::as_f64).collect::<Option<Vec<_>>>().ok_or_else(unfit)?)
        }
        (Field::Group(group), Value::Object(members)) => members
            .iter()
            .try_for_each(|(key, value)| set(row, member(group, key)?, value, decimal_comma).at(|| quoted(key))),
        _ => Err(unfit()),
    }
}
