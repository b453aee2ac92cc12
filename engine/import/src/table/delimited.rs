//! CSV and its relatives. Each record is blank, a header, a plant, or a remark that is reported as passed over.

use csv::{ReaderBuilder, StringRecord};

use super::Rows;
use super::column::Column;
use super::field::{Field, Text};
use super::number;
use crate::error::{Result, listed, quoted};

/// The first header must be among this many records.
const TITLE_ROWS: usize = 50;

struct Header(Vec<Column>);

impl Header {
    fn new(record: &StringRecord, rows: &Rows) -> Self {
        Self(record.iter().map(|name| rows.column(name)).collect())
    }

    fn known(&self) -> impl Iterator<Item = &Column> {
        self.0.iter().filter(|column| column.field.is_some_and(|field| field != Field::Label))
    }

    /// Fails unless rows can be read under it.
    fn check(&self, rows: &Rows) -> Result<()> {
        let axes = self.known().fold(0, |axes, column| axes | column.axes());
        let missing: Vec<_> = (0..3).filter(|axis| axes & 1 << axis == 0).map(|axis| ["X", "Y", "Z"][axis]).collect();
        let has_mesh = self.known().any(|column| matches!(column.field, Some(Field::Text(Text::Mesh, _))));
        let lack = if !missing.is_empty() {
            format!("{} column for the position, nor Location or Transform", missing.join(", "))
        } else if !has_mesh && rows.reading.options.mesh.is_none() {
            "mesh column; add one named Mesh, or give every row one with --mesh NAME".into()
        } else {
            return Ok(());
        };
        Err(format!("it has no {lack}; its columns are {}", listed(self.0.iter().map(|column| &column.name[..]))))
    }

    fn read(&self, record: &StringRecord, rows: &mut Rows, line: u32) -> Result<()> {
        if let Some(extra) = record.iter().skip(self.0.len()).find(|cell| !cell.trim().is_empty()) {
            let (found, named, extra) = (record.len(), self.0.len(), quoted(extra));
            return Err(format!(
                "it has {found} cells for {named} columns, with {extra} left over; quote any cell that holds the separator"
            ));
        }
        let cut = |column: &&Column| matches!(column.field, Some(Field::Number(_) | Field::Group(_)));
        if let Some(column) = self.0.iter().skip(record.len()).find(cut) {
            return Err(format!("column {}: the row ends before it; the file may be truncated", quoted(&column.name)));
        }
        rows.add(self.0.iter().zip(record).map(|(column, cell)| (column, cell, false)), line)?;
        if record.len() != self.0.len() {
            let values = self.0.iter().filter(|column| column.name.parse::<f64>().is_ok()).count();
            if values >= 3 || self.0.iter().any(|column| column.name.contains("X=")) {
                return Err("its header has run together with a row; put each on a line of its own".into());
            }
            rows.note("rows have more or fewer cells than their header, so check their columns", line);
        }
        Ok(())
    }

    /// Whether a line has the cells of a row, and the numbers of a position.
    fn fits(&self, line: &str, separator: char) -> bool {
        let numbers = |cell: &str| {
            let parts = cell.split([' ', '"', '(', ')', '[', ']']).filter(|part| !part.is_empty());
            parts.map(|part| number::parse(part, false).ok()).collect::<Option<Vec<_>>>().map_or(0, |all| all.len())
        };
        let has_position = line.contains("X=") || line.split([separator, ',']).map(numbers).sum::<usize>() >= 3;
        let needed = self.0.iter().rposition(|column| column.axes() != 0).unwrap_or(0);
        has_position && line.split(separator).count() > needed
    }

    /// Whether quotes have made one record of several rows. `own` is its text.
    fn hides_a_row(&self, record: &StringRecord, own: &str, separator: char) -> bool {
        let mut labels = self.0.iter().zip(record).filter(|(column, _)| column.field == Some(Field::Label));
        let lines = || own.split(['\r', '\n']);
        labels.any(|(_, cell)| cell.split(separator).count() >= self.0.len() && self.fits(cell, separator))
            || (lines().nth(1).is_some() && lines().filter(|line| self.fits(line, separator)).count() > 1)
    }

    /// Why a record that would be passed over may be a plant.
    fn passed_plant(&self, record: &StringRecord, own: &str, is_above: bool, separator: char) -> Option<&'static str> {
        let first = record[0].trim();
        let is_mesh = |column: &Column| matches!(column.field, Some(Field::Text(Text::Mesh, _)));
        let names_mesh = self
            .0
            .iter()
            .zip(record)
            .skip(1)
            .any(|(column, cell)| is_mesh(column) && cell.contains(char::is_alphabetic));
        match first.strip_prefix('#') {
            _ if !self.fits(own, separator) => None,
            Some(rest) => (names_mesh && rest.trim().parse::<u32>().is_ok())
                .then_some("begins with # like a comment; remove the # or the row"),
            None if is_above => {
                (record.len() == self.0.len()).then_some("is above the header; move the header to the top")
            }
            None => names_mesh.then_some("is named like a row of totals; rename it or remove it"),
        }
    }

    /// A comment, a row of totals, or a note in a column that is not used.
    fn passes_over(&self, record: &StringRecord) -> bool {
        let (first, alone) = (record[0].trim(), record.len() == 1);
        let is_blank = |(column, cell): (&Column, &str)| column.field.is_none() || cell.trim().is_empty();
        (first.starts_with("# ") || (first.starts_with('#') && alone) || first.eq_ignore_ascii_case("total"))
            || (record.len() == self.0.len() && self.0.iter().zip(record).all(is_blank))
    }
}

fn reader(text: &str, separator: char) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator as u8).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// The separator and the index of the first header that is whole, or else of the one with the most known columns.
fn find_header(text: &str, rows: &Rows) -> Result<(char, usize, Header)> {
    let mut best = (0, None);
    for separator in [',', ';', '\t', '|'] {
        for (index, record) in reader(text, separator).records().take(TITLE_ROWS).flatten().enumerate() {
            let header = Header::new(&record, rows);
            let known = header.known().count();
            let score = if known > 1 && header.check(rows).is_ok() { usize::MAX } else { known };
            if score > best.0 {
                best = (score, Some((separator, index, header)));
            }
        }
    }
    best.1.ok_or_else(|| "it is not a preset, a glTF level or a table with a header row such as Mesh,X,Y,Z".into())
}

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<()> {
    let (separator, first, mut header) = find_header(text, rows)?;
    header.check(rows)?;
    rows.evidence.is_stated |= header.0[0].name == "---";
    rows.row.decimals.separator = separator;
    // After a space that somebody typed, a CSV reader would take an opening quote for text.
    let text = text.replace(&format!("{separator} \""), &format!("{separator}\""));
    let (mut reader, mut record, mut next_line) = (reader(&text, separator), StringRecord::new(), 1);
    let breaks = |part: &str| (part.matches(['\r', '\n']).count() - part.matches("\r\n").count()) as u32;
    let (mut index, mut start) = (0, 0);
    while reader.read_record(&mut record).map_err(|error| error.to_string())? {
        let raw = text[start..reader.position().byte() as usize].trim_end_matches(['\r', '\n']);
        let own = raw.trim_start_matches(['\r', '\n']);
        let line = next_line + breaks(&raw[..raw.len() - own.len()]);
        (next_line, start) = (line + breaks(own), start + raw.len());
        rows.reading.report("reading the table", start, text.len());
        if next_line > line && own.matches('"').count() % 2 == 1 {
            return Err(format!("row {line}: a quote is never closed, so it takes in the rows up to {next_line}"));
        }
        if header.hides_a_row(&record, own, separator) {
            let advice = "remove the stray quotes, or double them within a quoted cell";
            return Err(format!(
                "row {line}: a quoted cell takes in other plants' rows, up to row {next_line}; {advice}"
            ));
        }
        if index < first || (index > first && header.passes_over(&record)) {
            if let Some(doubt) = header.passed_plant(&record, own, index < first, separator) {
                return Err(format!("row {line}: it looks like a plant, but {doubt}"));
            }
            if own.contains(|letter: char| letter.is_ascii_digit()) {
                rows.note("rows are passed over as titles, comments, notes or totals", line);
            }
        } else if index > first
            && !record.iter().all(|cell| matches!(cell.trim(), "" | "\u{1a}"))
            && let Err(cause) = header.read(&record, rows, line)
        {
            let next = Header::new(&record, rows);
            if next.check(rows).is_err() || record.iter().any(|cell| cell.trim().parse::<f64>().is_ok()) {
                return Err(format!("row {line}: {cause}"));
            }
            header = next;
        }
        index += 1;
    }
    Ok(())
}
