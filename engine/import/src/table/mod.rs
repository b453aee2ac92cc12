//! From a CSV or JSON table to a layout. Every cell goes through [`Rows::add`], which uses it or reports its column.

mod axes;
mod column;
mod delimited;
mod field;
mod json;
mod number;
mod row;
mod write;

use std::collections::BTreeSet;
use std::path::Path;

use hemiola_files::{Accept, decode};

use self::axes::Space;
use self::column::Column;
use self::field::{Field, Text};
use self::number::Decimals;
use self::row::Row;
pub(crate) use self::write::write;
use crate::Axes;
use crate::error::{Locate, Result, listed, quoted};
use crate::layout::{Layout, NameList, Place, Placement};
use crate::names::has_extension;
use crate::reading::{Flaws, Reading};

/// Collects rows, whatever format they come in.
struct Rows<'a, 'b> {
    reading: &'a mut Reading<'b>,
    space: Space,
    row: Row,
    layout: Layout,
    /// The mesh cells as written. Until the end, placements number these.
    spellings: NameList,
    /// By [`Text::LINKS`].
    links: [Option<String>; 4],
    unused: BTreeSet<String>,
    flaws: Flaws,
}

impl Rows<'_, '_> {
    fn note(&mut self, flaw: &'static str, row: u32) {
        self.flaws.note(flaw, || format!("row {row}"));
    }

    /// Takes each cell with its column, and whether its numbers are free of thousands marks.
    fn add<'c>(&mut self, cells: impl Iterator<Item = (&'c Column, &'c str, bool)>, number: u32) -> Result<()> {
        self.row.numbers.fill(None);
        self.row.texts.iter_mut().for_each(String::clear);
        let (mut given, mut unused) = (Vec::<(Field, &Column)>::new(), Vec::new());
        let (mut empty, mut axes, mut with_unit, mut texts) = (None, 0, 0, [None; Text::COUNT]);
        for (index, (column, cell, exact)) in cells.enumerate() {
            let place = || format!("column {}", quoted(&column.name));
            // Only a row's own label goes without a heading.
            let field = column.field.filter(|_| index == 0 || !column.name.is_empty());
            if cell.trim().is_empty() {
                empty = empty.or((column.axes() != 0).then_some(column));
                continue;
            }
            let Some(field) = field else {
                unused.push(column);
                continue;
            };
            match (&column.unit, field) {
                (Some(None), Field::Number(_)) => return Err(format!("{} has an unknown unit", place())),
                (Some(None), _) => self.flaws.note("cells have an unknown unit, which is not applied", place),
                (_, Field::Text(..)) if cell.trim().eq_ignore_ascii_case("none") => continue,
                _ => {}
            }
            if let Some((_, twin)) =
                given.iter().find(|(other, _)| *other == field && (!exact || matches!(field, Field::Text(..))))
            {
                return Err(format!(
                    "columns {} and {} mean the same; remove one",
                    quoted(&twin.name),
                    quoted(&column.name)
                ));
            }
            // Of two names for one text, such as Mesh and Species, the better is used.
            if let Field::Text(which, rank) = field
                && let Some((best, other)) = texts[which as usize]
            {
                unused.push(if best < rank { column } else { other });
                if best < rank {
                    continue;
                }
            }
            if let Field::Text(which, rank) = field {
                texts[which as usize] = Some((rank, column));
            }
            self.row.unit = column.unit.clone().flatten().unwrap_or_default();
            self.row.set(field, cell, exact).at(place)?;
            given.extend((field != Field::Label).then_some((field, column)));
            axes |= column.axes();
            with_unit |= column.unit.as_ref().map_or(0, |_| column.axes());
        }
        if with_unit != 0 && with_unit != axes {
            self.note("rows state a unit for only some of X, Y and Z, so the others are in that of --units", number);
        }
        if let Some(column) = empty.filter(|_| axes != 0b111) {
            return Err(format!("column {}: it is empty", quoted(&column.name)));
        }
        let text = |which: Text| Some(&self.row.texts[which as usize][..]).filter(|text| !text.is_empty());
        let mesh = text(Text::Mesh).or(self.reading.options.mesh.as_deref());
        let mesh =
            mesh.ok_or("it names no mesh; give it one under Mesh, or give all such rows one with --mesh NAME")?;
        for ((which, column), first) in Text::LINKS.into_iter().zip(&mut self.links) {
            if let Some(text) = text(which).filter(|text| first.get_or_insert_with(|| (*text).into()) != text) {
                return Err(format!("its {column} is {}, unlike an earlier row's; a table has only one", quoted(text)));
            }
        }
        self.unused.extend(unused.into_iter().map(|column| column.name.clone()));
        let (transform, mesh) = (self.space.placement(&self.row)?, self.spellings.number(mesh, "meshes")?);
        let kind = text(Text::Kind).map(|kind| self.layout.kinds.number(kind, "kinds")).transpose()?;
        self.layout.place(Placement { transform, mesh, kind, place: Place::Row(number) })
    }

    fn finish(self, table: &Path) -> Result<Layout> {
        let Self { reading, mut layout, row: Row { decimals, .. }, .. } = self;
        let first = layout.placements.first().ok_or("it has no plants: there are no rows in it")?.transform.translation;
        self.flaws.report(reading);
        if !self.unused.is_empty() {
            reading.warn(format!("these columns are not used: {}", listed(self.unused.iter().map(String::as_str))));
        }
        if decimals.guessed[0] && !decimals.is_settled() && "\t|".contains(decimals.separator) {
            reading.warn("the point in numbers such as 1.250 is read as a decimal mark; if it parts thousands, use --decimal comma".into());
        }
        // A table in metres, read in the default centimetres, makes a heap. With a host, the plants are found to float.
        let reach =
            layout.placements.iter().map(|other| other.transform.translation.distance(first)).fold(0.0, f32::max);
        let by_default = reading.options.axes == Axes::Unreal && reading.options.metres_per_unit.is_none();
        if by_default && layout.placements.len() >= 10 && reach > 0.0 && reach < 0.5 {
            let advice = "the table is read in Unreal's centimetres with Z up; check --axes and --units";
            reading.warn(format!("all plants are within {reach:.2} m of the first: {advice}"));
        }
        crate::meshes::find(&mut layout, &self.spellings.names, self.links, table, reading).map(|()| layout)
    }
}

pub(crate) fn read(path: &Path, bytes: &[u8], reading: &mut Reading) -> Result<Layout> {
    let text = decode(bytes, Accept::Any).map_err(|error| format!("line {}: {error}", error.line))?;
    let looks_like_json = text.trim_start().starts_with(['[', '{']) && !has_extension(path, &["csv", "tsv"]);
    let read = if looks_like_json || has_extension(path, &["json"]) { json::read } else { delimited::read };
    let (space, mut decimals) = (Space::new(reading.options), Decimals::default());
    decimals.comma = reading.options.decimal_comma;
    loop {
        let ((layout, spellings, links, unused, flaws), row) = (Default::default(), Row { decimals, ..Row::default() });
        let mut rows = Rows { reading, space, row, layout, spellings, links, unused, flaws };
        read(&text, &mut rows)?;
        match rows.row.decimals.revised().filter(|_| decimals.comma.is_none()) {
            Some(revised) => decimals = revised,
            None => return rows.finish(path),
        }
    }
}
