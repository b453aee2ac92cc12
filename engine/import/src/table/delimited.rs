//! CSV and its relatives: finds the separator, the header and the decimal mark, then reads the rows.

use csv::{ReaderBuilder, StringRecord};

use super::Rows;
use super::field::{Field, Group, Slot, Text, simplify};
use super::number::shows_decimal_comma;
use super::row::Row;
use crate::error::{Locate, Result, listed, quoted};
use crate::metres_in;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header must be among this many records.
const TITLE_ROWS: usize = 50;
/// The units that may follow the name of an angle, as in `Yaw (rad)`, in degrees. `°` simplifies to nothing.
const ANGLES: [(&str, f64); 3] = [("", 1.0), ("deg", 1.0), ("rad", 180.0 / std::f64::consts::PI)];

struct Column {
    name: String,
    field: Option<Field>,
    unit: Option<String>,
}

impl Column {
    fn new(name: &str) -> Self {
        let name = name.trim().trim_matches('"');
        let with_unit = || {
            let (bare, unit) = name.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
            Some((Field::named(&simplify(bare)), Some(simplify(unit))))
        };
        let (field, unit) =
            Field::named(&simplify(name)).map(|field| (Some(field), None)).or_else(with_unit).unwrap_or_default();
        Self { name: name.to_owned(), field, unit }
    }

    fn is_used(&self) -> bool {
        self.field.is_some_and(|field| field != Field::Label)
    }

    fn position_axis(&self) -> Option<usize> {
        (0..3).find(|axis| self.field == Some(Field::Number(Slot(Slot::POSITION + axis))))
    }

    /// What to multiply its numbers by, if it states a unit.
    fn factor(&self, units_per_metre: f64) -> Result<Option<f64>> {
        let (Some(Field::Number(slot)), Some(unit)) = (self.field, &self.unit) else { return Ok(None) };
        let factor = match slot.0 {
            ..Slot::QUATERNION => metres_in(unit).map(|metres| metres * units_per_metre),
            Slot::ROTATION..Slot::SCALE => ANGLES.iter().find(|known| known.0 == unit).map(|known| known.1),
            _ => None,
        };
        factor.map(Some).ok_or_else(|| format!("column {} has an unknown unit", quoted(&self.name)))
    }
}

struct Sheet<'a> {
    text: &'a str,
    separator: u8,
    /// How many records come before the rows.
    header_end: usize,
    columns: Vec<Column>,
}

impl<'a> Sheet<'a> {
    /// The separator and the header are those that give the most known columns.
    fn find(text: &'a str) -> Result<Self> {
        let mut best: Option<(usize, Self)> = None;
        for separator in SEPARATORS {
            for (record, header_end) in reader(text, separator).records().take(TITLE_ROWS).flatten().zip(1..) {
                let columns: Vec<Column> = record.iter().map(Column::new).collect();
                let known = columns.iter().filter(|column| column.is_used()).count();
                if known > best.as_ref().map_or(0, |best| best.0) {
                    best = Some((known, Self { text, separator, header_end, columns }));
                }
            }
        }
        let advice = "it is not a preset, a glTF level or a table with a header row such as Mesh,X,Y,Z";
        best.map(|best| best.1).ok_or_else(|| advice.into())
    }

    /// Calls `visit` with each record below the header and its line, until that returns `true`.
    fn each_record(&self, mut visit: impl FnMut(&StringRecord, u32) -> Result<bool>) -> Result<()> {
        let (mut reader, mut record) = (reader(self.text, self.separator), StringRecord::new());
        let (bytes, mut counted, mut line) = (self.text.as_bytes(), 0, 1);
        for index in 0.. {
            if !reader.read_record(&mut record).map_err(|error| error.to_string())? {
                break;
            }
            // The reader's own count of lines stops short of blank ones, and takes no lone carriage return for one.
            let mut start = record.position().map_or(counted, |position| position.byte() as usize);
            start += bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let ends_line =
                |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            line += (counted..start).filter(ends_line).count() as u32;
            counted = start;
            if index >= self.header_end && !self.is_filler(&record) && visit(&record, line)? {
                break;
            }
        }
        Ok(())
    }

    /// An empty row, a comment, a note in a column that is not used, a row of totals, or the header again.
    fn is_filler(&self, record: &StringRecord) -> bool {
        let mut cells = record.iter().map(str::trim);
        let is_comment =
            record.get(0).is_some_and(|first| first.starts_with("# ") || (first.starts_with('#') && record.len() == 1));
        let is_note = record.len() == self.columns.len()
            && self.columns.iter().zip(cells.clone()).all(|(column, cell)| column.field.is_none() || cell.is_empty());
        let is_total = cells.clone().next().is_some_and(|first| first.eq_ignore_ascii_case("total"));
        is_comment
            || is_note
            || is_total
            || cells.clone().eq(self.columns.iter().map(|column| &column.name))
            || cells.all(|cell| matches!(cell, "" | "\u{1a}"))
    }

    /// The first number that shows its decimal mark speaks for the file.
    fn decimal_comma(&self) -> Result<Option<bool>> {
        let mut found = None;
        self.each_record(|record, _| {
            let is_number = |cell: &str| !cell.contains(|c: char| c.is_alphabetic() || "([{".contains(c));
            let cells = self.columns.iter().zip(record).filter(|(column, cell)| match column.field {
                Some(Field::Number(_) | Field::Group(Group::Scale)) => is_number(cell),
                _ => false,
            });
            found = cells.filter_map(|(_, cell)| shows_decimal_comma(cell.trim())).next();
            Ok(found.is_some())
        })?;
        Ok(found)
    }

    fn check_columns(&self, rows: &mut Rows) -> Result<()> {
        let has = |field| self.columns.iter().any(|column| column.field == Some(field));
        let all = || listed(self.columns.iter().map(|column| &column.name[..]));
        if !has(Field::Group(Group::Position)) && !has(Field::Group(Group::Transform)) {
            let missing =
                (0..3).filter(|&axis| !self.columns.iter().any(|column| column.position_axis() == Some(axis)));
            let missing = missing.map(|axis| ["X", "Y", "Z"][axis]).collect::<Vec<_>>().join(", ");
            if !missing.is_empty() {
                return Err(format!(
                    "it has no {missing} column for the position, nor Location or Transform; its columns are {}",
                    all()
                ));
            }
        }
        let has_mesh = self.columns.iter().any(|column| matches!(column.field, Some(Field::Text(Text::Mesh, _))));
        if !has_mesh && rows.reading.options.mesh.is_none() {
            return Err(format!(
                "it has no mesh column; add one named Mesh, or give every row one with --mesh NAME; its columns are {}",
                all()
            ));
        }
        let used: Vec<&Column> = self.columns.iter().filter(|column| column.is_used()).collect();
        for (index, column) in used.iter().enumerate() {
            if let Some(earlier) = used[..index].iter().find(|earlier| earlier.field == column.field) {
                return Err(format!(
                    "columns {} and {} mean the same; remove one",
                    quoted(&earlier.name),
                    quoted(&column.name)
                ));
            }
        }
        rows.warn_of_unused(self.columns.iter().filter(|column| column.field.is_none()).map(|column| &column.name[..]));
        Ok(())
    }
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// Drops the spaces that people type before an opening quote, where a CSV reader would take the quote for text.
fn close_up_quotes(text: &str, separator: u8) -> Option<String> {
    let gap = format!("{} \"", separator as char);
    text.contains(&gap).then(|| text.replace(&gap, &gap.replace(' ', "")))
}

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<()> {
    let sheet = Sheet::find(text)?;
    let closed_up = close_up_quotes(text, sheet.separator);
    let sheet = Sheet { text: closed_up.as_deref().unwrap_or(text), ..sheet };
    sheet.check_columns(rows)?;
    let columns = &sheet.columns;
    let factors = columns.iter().map(|column| column.factor(rows.space.units_per_metre)).collect::<Result<Vec<_>>>()?;
    let decimal_comma = match rows.reading.options.decimal_comma {
        None => sheet.decimal_comma()?,
        stated => stated,
    };

    let mut row = Row::default();
    let mut read_record = |record: &StringRecord, line: u32| {
        if let Some(extra) = record.iter().skip(columns.len()).find(|cell| !cell.trim().is_empty()) {
            let (found, named) = (record.len(), columns.len());
            return Err(format!(
                "it has {found} cells for {named} columns, with {} left over; quote any cell that holds the separator",
                quoted(extra)
            ));
        }
        row.clear();
        for (index, (column, factor)) in columns.iter().zip(&factors).enumerate() {
            let Some(field) = column.field else { continue };
            let outcome = match (record.get(index).map(str::trim), field) {
                (None, Field::Number(_) | Field::Group(_)) => {
                    Err("the row ends before it; the file may be truncated".into())
                }
                (Some(""), _) if column.position_axis().is_some() => Err("it is empty".into()),
                (cell, _) => row.set(field, cell.unwrap_or_default(), decimal_comma),
            };
            outcome.at(|| format!("column {}", quoted(&column.name)))?;
            if let (Field::Number(slot), Some(factor)) = (field, factor) {
                row.numbers[slot.0] = row.numbers[slot.0].map(|value| value * factor);
            }
        }
        rows.add(&row, line)
    };
    sheet.each_record(|record, line| read_record(record, line).at(|| format!("row {line}")).map(|()| false))
}
