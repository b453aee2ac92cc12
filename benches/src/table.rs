//! Results as Markdown tables, aligned so that they also read well in a terminal.

use crate::Row;

/// One table for each run of rows that belong to one case.
pub fn table(rows: &[Row]) -> String {
    rows.chunk_by(|a, b| (a.group, &a.case) == (b.group, &b.case)).map(case_table).collect()
}

fn case_table(rows: &[Row]) -> String {
    let first = &rows[0];
    let mut lines = vec![columns(first, first).into_iter().map(|(heading, _)| heading).collect::<Vec<_>>()];
    lines.extend(rows.iter().map(|row| columns(row, first).into_iter().map(|(_, cell)| cell).collect()));
    let note = first.note.as_ref().map_or(String::new(), |note| format!("; {note}"));
    format!("{} {} ({} frames{note})\n\n{}\n", first.group.name(), first.case, first.frames, align(&lines))
}

/// Headings and cells.
fn columns(row: &Row, first: &Row) -> Vec<(String, String)> {
    let mut columns = vec![("contender".to_owned(), row.contender.clone())];
    let mut add = |heading: &str, cell: String| columns.push((heading.to_owned(), cell));
    for (heading, nanos) in [("p50 µs", row.p50_ns), ("p99 µs", row.p99_ns), ("max µs", row.max_ns)] {
        add(heading, format!("{:.1}", nanos as f64 / 1e3));
    }
    if let Some((own, base)) = row.freshness.as_ref().zip(first.freshness.as_ref()) {
        let or_dash = |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.2}"));
        add("p99 / budget", format!("{:.2}", row.p99_ns as f64 / own.budget_ns as f64));
        add("ticks", format!("{:.0}", own.ticks_per_frame));
        let share = (base.ticks_per_frame > 0.0).then(|| own.ticks_per_frame / base.ticks_per_frame);
        add(&format!("/ {}", first.contender), or_dash(share));
        add("staleness", or_dash(own.staleness_frames));
        add("/ bound", or_dash(own.staleness_ratio));
        add("max wait", own.max_wait_frames.to_string());
        if let Some(nanos) = own.churn_ns {
            add("churn µs", format!("{:.1}", nanos as f64 / 1e3));
        }
    } else {
        add("ns each", format!("{:.2}", row.p50_ns as f64 / row.objects as f64));
        add(&format!("/ {}", first.contender), format!("{:.2}", row.p50_ns as f64 / first.p50_ns as f64));
        add("checksum", format!("{:08x}", row.checksum as u32));
    }
    columns
}

/// The first line is the headings. The first column is text, and the others are numbers.
pub(crate) fn align(lines: &[Vec<String>]) -> String {
    let width =
        |column| lines.iter().filter_map(|line| line.get(column)).map(|cell: &String| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let mut text = String::new();
    for (number, line) in lines.iter().enumerate() {
        for (column, (cell, &width)) in line.iter().zip(&widths).enumerate() {
            text += &if column == 0 { format!("| {cell:<width$} |") } else { format!(" {cell:>width$} |") };
        }
        text.push('\n');
        if number == 0 {
            text += &format!("|{}|", "-".repeat(widths[0] + 2));
            text.extend(widths[1..].iter().map(|width| format!("{}:|", "-".repeat(width + 1))));
            text.push('\n');
        }
    }
    text
}
