//! JSON tables: a list of rows, one row a line, or objects that hold the rows.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::value::RawValue;

use super::Rows;
use super::column::Column;
use super::field::{Field, Text, simplify};
use super::row::Row;
use super::unused::{Aspect, aspect_of};
use crate::error::{Locate, Result, quoted};
use crate::json::{Members, json_problem};
use crate::{Axes, metres_in};

/// Keys under which tools put the list of rows. Other lists beside one of these may be anything.
pub(super) const WRAPPERS: [&str; 5] = ["plants", "rows", "points", "data", "items"];
/// How many lists and objects may lie around a row, as in `[{"Rows": {"Plant_0": {..}}}]`.
const MAX_DEPTH: usize = 8;

type Member<'a> = (Rc<Column>, &'a RawValue);

/// How like a row an object is, or the likest object within a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    None,
    /// It has a position.
    Point,
    /// It has a mesh too.
    Plant,
}

/// Rows are parsed one at a time, since a whole tree of values takes many times the file's size.
struct Reader<'a, 'r, 'b, 'c> {
    text: &'a str,
    rows: &'r mut Rows<'b, 'c>,
    columns: HashMap<String, Rc<Column>>,
    /// Of the rows so far.
    count: u32,
    /// The first row, and the axes that its position has.
    first: Option<(u32, u8)>,
}

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<()> {
    let mut reader = Reader { text, rows, columns: HashMap::new(), count: 0, first: None };
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        reader.visit(value.map_err(|error| json_problem(text, &error))?, 0)?;
    }
    match reader.first {
        Some((_, 0)) => Err("no row has a position: Transform, Location, or X, Y and Z".into()),
        _ => Ok(()),
    }
}

impl<'a> Reader<'a, '_, '_, '_> {
    /// `None` unless it is an object.
    fn members(&mut self, value: &'a RawValue) -> Option<Vec<Member<'a>>> {
        let Members(members) = serde_json::from_str(value.get()).ok()?;
        let column = |(key, value)| {
            (self.columns.entry(key).or_insert_with_key(|key| self.rows.column(key).into()).clone(), value)
        };
        Some(members.into_iter().map(column).collect())
    }

    fn likeness(&mut self, value: &'a RawValue, depth: usize) -> Likeness {
        if depth > MAX_DEPTH || !is_compound(value) {
            return Likeness::None;
        }
        let (mut best, within) = match self.members(value) {
            Some(members) => (own_likeness(&members), members.into_iter().map(|member| member.1).collect()),
            None => (Likeness::None, items(value)),
        };
        for value in within {
            if best < Likeness::Plant {
                best = best.max(self.likeness(value, depth + 1));
            }
        }
        best
    }

    fn visit(&mut self, value: &'a RawValue, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(format!("its rows lie within more than {MAX_DEPTH} lists and objects, which is the limit"));
        }
        if value.get().starts_with('[') {
            return items(value).into_iter().try_for_each(|item| self.visit(item, depth + 1));
        }
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        self.rows.reading.report("reading the table", offset, self.text.len());
        let members = self.members(value);
        let members =
            members.ok_or_else(|| format!("row {}: {} is not an object", self.count + 1, quoted(value.get())))?;
        let has = |key: &str, start| {
            members.iter().any(|(column, value)| column.name == key && value.get().starts_with(start))
        };
        if depth == 0 && has("asset", '{') && (has("nodes", '[') || has("scenes", '[')) {
            return Err("it is a glTF level; give it the extension .gltf".into());
        }
        let holders = self.holders(&members, depth)?;
        if holders.is_empty() {
            self.count += 1;
            return self.add(&members).at(|| format!("row {}", self.count));
        }
        for (index, member) in members.iter().enumerate() {
            self.rows.meet(&member.0);
            if holders.binary_search(&index).is_ok() {
                self.visit(member.1, depth + 1)?;
            } else if !member.0.is_dismissed {
                self.check_beside(member)?;
            }
        }
        Ok(())
    }

    /// Which of an object's members hold rows. If none does, it is a row itself.
    fn holders(&mut self, members: &[Member<'a>], depth: usize) -> Result<Vec<usize>> {
        let (own, has_default_mesh) = (own_likeness(members), self.rows.reading.options.mesh.is_some());
        let (mut plants, mut points) = (Vec::new(), Vec::new());
        for (index, (column, value)) in members.iter().enumerate() {
            if column.is_dismissed || (own == Likeness::Plant && column.field.is_some()) {
                continue;
            }
            let (is_list, is_wrapper) = (value.get().starts_with('['), || wrapper(column).is_some());
            match self.likeness(value, depth + 1) {
                Likeness::Plant if own == Likeness::Plant => {
                    let (row, name) = (self.count + 1, quoted(&column.name));
                    return Err(format!(
                        "row {row}: {name} holds more plants; make them rows, or {}",
                        column.to_dismiss()
                    ));
                }
                _ if own == Likeness::Plant => {}
                Likeness::Plant => plants.push(index),
                Likeness::Point if is_wrapper() || (is_list && has_default_mesh && own == Likeness::None) => {
                    plants.push(index)
                }
                Likeness::Point if own == Likeness::None => points.push(index),
                Likeness::None if own == Likeness::None && is_compound(value) && is_wrapper() => points.push(index),
                _ => {}
            }
        }
        let mut holders = if plants.is_empty() { points } else { plants };
        let Some(&first) = holders.first() else { return Ok(holders) };
        let lists = || holders.iter().map(|&index| &members[index].0);
        if let Some(main) = lists().filter(|list| wrapper(list).is_some()).min_by_key(|list| wrapper(list))
            && let Some(other) = lists().find(|list| wrapper(list) != wrapper(main) && wrapper(list) != Some(0))
        {
            let (name, join) = (quoted(&other.name), quoted(&format!("{}={}", other.name, main.name)));
            let beside = quoted(&main.name);
            return Err(format!(
                "{name}, beside {beside}, holds rows too; read them with --column {join}, or {}",
                other.to_dismiss()
            ));
        }
        if self.members(members[first].1).is_some_and(|inner| own_likeness(&inner) != Likeness::None) {
            // The rows are keyed by their names, so a faulty one must not pass for a note beside them.
            let is_row = |(column, value): &Member| {
                column.field.is_none() && !column.is_dismissed && value.get().starts_with('{')
            };
            holders.extend((0..members.len()).filter(|&index| is_row(&members[index])));
            holders.sort_unstable();
            holders.dedup();
        }
        Ok(holders)
    }

    /// Fails if a key beside the rows would move them all.
    fn check_beside(&mut self, (column, value): &Member) -> Result<()> {
        let (options, text) = (self.rows.reading.options, cell(value));
        let is_neutral = |field| {
            let mut row = Row::default();
            row.set(field, &text, true).is_ok()
                && self.rows.space.placement(&row).is_ok_and(|found| found.matrix() == glam::Mat4::IDENTITY)
        };
        let remedy = match (&simplify(&column.name)[..], column.field) {
            ("unit" | "units" | "metersperunit", _) if options.metres_per_unit.is_none() => {
                let metres = metres_in(&text).or(text.parse().ok());
                (metres != Some(self.rows.space.metres_per_unit())).then(|| "give the unit with --units".into())
            }
            ("up" | "upaxis" | "axes" | "coordinates" | "coordinatesystem", _) if options.axes == Axes::Unstated => {
                (!simplify(&text).contains("unreal")).then(|| "give the axes with --axes".into())
            }
            (_, Some(field @ (Field::Group(_) | Field::Number(_)))) => {
                (!is_neutral(field)).then(|| column.to_dismiss())
            }
            _ => (aspect_of(&column.name) == Some(Aspect::Place) && !Aspect::Place.is_neutral(&text))
                .then(|| column.to_dismiss()),
        };
        if let Some(remedy) = remedy {
            return Err(format!(
                "{} is {} for all its rows, which is not applied; {remedy}",
                quoted(&column.name),
                quoted(&text)
            ));
        }
        self.rows.flaws.note("keys beside the rows are not read", || quoted(&column.name));
        Ok(())
    }

    fn add(&mut self, members: &[Member]) -> Result<()> {
        if members.is_empty() {
            return Ok(());
        }
        let cells: Vec<_> =
            members.iter().map(|(column, value)| (&**column, cell(value), !value.get().starts_with('"'))).collect();
        self.rows.add(cells.iter().map(|(column, text, exact)| (*column, &**text, *exact)), self.count)?;

        // A table may leave an axis out of all its rows, unless some other key could be meant for it.
        let axes = members.iter().fold(0, |axes, (column, _)| axes | column.axes());
        let (first, usual) = *self.first.get_or_insert((self.count, axes));
        let lacking = |axes: u8| ["X", "Y", "Z"][axes.trailing_ones() as usize];
        if axes != usual {
            let (axis, lacks_it) = (lacking(!(axes ^ usual)), usual & 1 << (axes ^ usual).trailing_zeros() != 0);
            let (this, that) = if lacks_it { ("no", "one") } else { ("a", "none") };
            return Err(format!(
                "it has {this} position on {axis}, and row {first} has {that}; give each row X, Y and Z"
            ));
        }
        if axes != 0b111 {
            self.rows.note("rows lack a part of their position, which is taken as 0", self.count);
        }
        let is_spare = |(column, text, _): &&(&Column, Cow<str>, _)| {
            (column.is_unknown() || simplify(&column.name).is_empty()) && text.parse::<f64>().is_ok()
        };
        match cells.iter().find(is_spare).filter(|_| !matches!(axes, 0 | 0b111)) {
            Some((column, ..)) => {
                let (axis, name) = (lacking(axes), quoted(&column.name));
                let flag = quoted(&format!("{}={axis}", column.name));
                Err(format!("it has no {axis}; if that is {name}, use --column {flag}, or {}", column.to_dismiss()))
            }
            None => Ok(()),
        }
    }
}

fn is_compound(value: &RawValue) -> bool {
    value.get().starts_with(['[', '{'])
}

fn items(list: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(list.get()).unwrap_or_default()
}

/// Its place among the [`WRAPPERS`].
fn wrapper(column: &Column) -> Option<usize> {
    let name = simplify(&column.meaning);
    WRAPPERS.iter().position(|wrapper| *wrapper == name)
}

fn own_likeness(members: &[Member]) -> Likeness {
    // `P1` may be a position's Y, or the name of a row.
    let places = |(column, value): &Member| column.axes() == 0b111 || (column.axes() != 0 && !is_compound(value));
    let names_mesh = |(column, _): &Member| matches!(column.field, Some(Field::Text(Text::Mesh, _)));
    match (members.iter().any(places), members.iter().any(names_mesh)) {
        (false, _) => Likeness::None,
        (true, false) => Likeness::Point,
        (true, true) => Likeness::Plant,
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
