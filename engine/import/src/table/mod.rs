//! From a CSV or JSON table to a layout. Every cell goes through [`Rows::add`], which uses it or reports its column.

mod axes;
mod column;
mod delimited;
mod evidence;
mod field;
mod json;
mod number;
mod row;
mod unused;
mod write;

use std::collections::BTreeSet;
use std::path::Path;

use hemiola_files::{Accept, decode};

use self::axes::Space;
use self::column::Column;
use self::evidence::Evidence;
use self::field::{Field, Slot, Text};
use self::number::Decimals;
use self::row::Row;
pub(crate) use self::write::{relative, write};
use crate::error::{Locate, Result, listed, quoted};
use crate::layout::{Layout, NameList, Place, Placement};
use crate::names::{has_extension, matches};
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
    links: [Option<String>; 5],
    unused: BTreeSet<String>,
    flaws: Flaws,
    evidence: Evidence,
    /// The name of every column so far, if there are rules for columns.
    names: BTreeSet<String>,
}

impl Rows<'_, '_> {
    fn column(&self, name: &str) -> Column {
        Column::new(name, &self.reading.options.columns, self.space.units_per_metre)
    }

    fn meet(&mut self, column: &Column) {
        if !self.reading.options.columns.is_empty() && !self.names.contains(&column.name) {
            self.names.insert(column.name.clone());
        }
    }

    fn note(&mut self, flaw: &'static str, row: u32) {
        self.flaws.note(flaw, || format!("row {row}"));
    }

    /// Takes each cell with its column, and whether its numbers are free of thousands marks.
    fn add<'c>(&mut self, cells: impl Iterator<Item = (&'c Column, &'c str, bool)>, number: u32) -> Result<()> {
        self.row.numbers.fill(None);
        self.row.texts.iter_mut().for_each(String::clear);
        let (mut given, mut unused, mut doubtful) = (Vec::<(Field, &Column)>::new(), Vec::new(), Vec::new());
        let (mut empty, mut axes, mut texts) = (None, 0, [None; Text::COUNT]);
        for (index, (column, cell, exact)) in cells.enumerate() {
            let place = || format!("column {}", quoted(&column.name));
            self.meet(column);
            // Only a row's own label goes without a heading.
            let field = column.field.filter(|_| index == 0 || !column.name.is_empty());
            if cell.trim().is_empty() {
                empty = empty.or((column.axes() != 0).then_some(column));
                continue;
            }
            let Some(field) = field else {
                unused.extend((!column.is_dismissed).then_some(column));
                doubtful.extend(column.aspect().map(|aspect| (column, aspect, cell)));
                continue;
            };
            match (&column.unit, field) {
                (Some(None), _) => {
                    let advice = "rename it, or say what it holds with --column NAME=MEANING";
                    return Err(format!("{} has an unknown unit; {advice}", place()));
                }
                (_, Field::Text(..)) if cell.trim().eq_ignore_ascii_case("none") => continue,
                _ => {}
            }
            if let Some((_, twin)) =
                given.iter().find(|(other, _)| *other == field && (!exact || matches!(field, Field::Text(..))))
            {
                return Err(format!(
                    "columns {} and {} mean the same; remove one, or {}",
                    quoted(&twin.name),
                    quoted(&column.name),
                    column.to_dismiss()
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
            self.evidence.has_length_unit |= self.row.unit.0.contains(&Slot::POSITION);
            self.evidence.has_angle_unit |= self.row.unit.0.contains(&Slot::ROTATION);
        }
        if let Some((column, _, cell)) = doubtful.iter().find(|(_, aspect, cell)| aspect.matters(cell, &self.row)) {
            return Err(format!(
                "column {} holds {}, and is not one that is read; say what it is with --column NAME=MEANING, \
                 such as Yaw, Scale or Resource, or {}",
                quoted(&column.name),
                quoted(cell.trim()),
                column.to_dismiss()
            ));
        }
        self.check_units(&given)?;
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
        self.evidence.is_stated |= self.row.has_struct || mesh.contains("/Game/") || text(Text::Axes).is_some();
        let (transform, mesh) = (self.space.placement(&self.row)?, self.spellings.number(mesh, "meshes")?);
        self.evidence.observe(&self.row, transform);
        let kind = text(Text::Kind).map(|kind| self.layout.kinds.number(kind, "kinds")).transpose()?;
        self.layout.place(Placement { transform, mesh, kind, place: Place::Row(number) })
    }

    /// Fails if only some of X, Y and Z state a unit, and the others may share it or not.
    fn check_units(&self, given: &[(Field, &Column)]) -> Result<()> {
        let lengths = || given.iter().filter(|(_, column)| column.axes() != 0);
        let is_other_unit = |column: &Column| column.unit.iter().flatten().any(|unit| (unit.1 - 1.0).abs() > 1e-9);
        let is_bare = |(field, column): &&(Field, &Column)| {
            column.unit.is_none() && matches!(field, Field::Number(slot) if self.row.numbers[slot.0] != Some(0.0))
        };
        match (lengths().find(|(_, column)| is_other_unit(column)), lengths().find(is_bare)) {
            (Some((_, stated)), Some((_, bare))) if self.reading.options.metres_per_unit.is_none() => {
                let (stated, bare) = (quoted(&stated.name), quoted(&bare.name));
                Err(format!(
                    "column {stated} states its unit, and {bare} does not; state it there too, or with --units"
                ))
            }
            _ => Ok(()),
        }
    }

    fn finish(self, table: &Path) -> Result<Layout> {
        let Self { reading, mut layout, row: Row { decimals, radians, .. }, links: [links @ .., _], .. } = self;
        if layout.placements.is_empty() {
            return Err("it has no plants: there are no rows in it".into());
        }
        let columns = &reading.options.columns;
        if let Some(idle) = columns.iter().find(|rule| !self.names.iter().any(|name| matches(&rule.columns, name))) {
            return Err(format!("--column {} matches no column", quoted(&idle.columns)));
        }
        if let Some(meaning) = columns.iter().filter_map(|rule| rule.meaning.as_ref()).find(|meaning| {
            Column::new(meaning, &[], 1.0).field.is_none() && !json::WRAPPERS.contains(&&meaning.to_lowercase()[..])
        }) {
            return Err(format!(
                "--column: {} is not a column that is read, such as X, Yaw, Scale or Mesh",
                quoted(meaning)
            ));
        }
        self.flaws.report(reading);
        if !self.unused.is_empty() {
            reading.warn(format!("these columns are not used: {}", listed(self.unused.iter().map(String::as_str))));
        }
        if decimals.guessed[0] && !decimals.is_settled() && "\t|".contains(decimals.separator) {
            reading.warn("the point in numbers such as 1.250 is read as a decimal mark; if it parts thousands, use --decimal comma".into());
        }
        crate::meshes::find(&mut layout, &self.spellings.names, links, table, reading)?;
        self.evidence.check(&layout, reading.options)?;
        let or_own = |has_own| if has_own { " unless a column says otherwise" } else { "" };
        layout.read_as = Some(format!(
            "{}, units of {}{}, {}{}",
            self.space.axes,
            Some(self.space.unit_name())
                .filter(|name| name.parse::<f64>().is_err())
                .unwrap_or(format!("{} m", self.space.unit_name())),
            or_own(self.evidence.has_length_unit),
            if radians { "radians" } else { "degrees" },
            or_own(self.evidence.has_angle_unit),
        ));
        layout.axes_are_assumed = reading.options.axes == crate::Axes::Unstated && !self.evidence.is_stated;
        Ok(layout)
    }
}

pub(crate) fn read(path: &Path, bytes: &[u8], reading: &mut Reading) -> Result<Layout> {
    let text = decode(bytes, Accept::Any).map_err(|error| format!("line {}: {error}", error.line))?;
    let looks_like_json = text.trim_start().starts_with(['[', '{']) && !has_extension(path, &["csv", "tsv"]);
    let read = if looks_like_json || has_extension(path, &["json"]) { json::read } else { delimited::read };
    let (options, mut decimals) = (reading.options, Decimals::default());
    let mut space = Space::new(options, None)?;
    decimals.comma = options.decimal_comma;
    // The rows may show their decimal mark, or state their axes, and are then read again.
    loop {
        let (layout, spellings, links, unused, flaws, evidence, names) = Default::default();
        let row = Row { decimals, radians: options.radians == Some(true), ..Row::default() };
        let mut rows = Rows { reading, space, row, layout, spellings, links, unused, flaws, evidence, names };
        read(&text, &mut rows)?;
        let [.., stated] = &rows.links;
        let stated = Space::new(options, stated.as_deref())?;
        match rows.row.decimals.revised().filter(|_| decimals.comma.is_none()) {
            Some(revised) => decimals = revised,
            None if stated == space => return rows.finish(path),
            None => {}
        }
        space = stated;
    }
}
