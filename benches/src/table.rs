//! Results as Markdown tables, aligned so that they also read well in a terminal.

use crate::{Freshness, Row};

/// One table for each run of rows that belong to one case.
pub fn table(rows: &[Row]) -> String {
    rows.chunk_by(|a, b| (a.group, &a.case) == (b.group, &b.case)).map(case_table).collect()
}

fn case_table(rows: &[Row]) -> String {
    let first = &rows[0];
    let mut cells: Vec<_> = rows.iter().map(|row| columns(row, rows)).collect();
    let used: Vec<_> = (0..cells[0].len()).map(|column| cells.iter().any(|row| row[column].1.is_some())).collect();
    for row in &mut cells {
        let mut used = used.iter();
        row.retain(|_| used.next() == Some(&true));
    }
    let mut lines = vec![cells[0].iter().map(|(heading, _)| heading.clone()).collect::<Vec<_>>()];
    lines.extend(cells.into_iter().map(|row| row.into_iter().map(|(_, cell)| cell.unwrap_or("-".into())).collect()));
    let note = first.note.as_ref().map_or(String::new(), |note| format!("; {note}"));
    format!("{} {} ({} frames{note})\n\n{}\n", first.group.name(), first.case, first.frames, align(&lines))
}

/// Headings and cells. Every row has every column, and the table leaves out those that are empty throughout.
fn columns(row: &Row, rows: &[Row]) -> Vec<(String, Option<String>)> {
    let first = &rows[0];
    let mut columns = vec![("contender".to_owned(), Some(row.contender.clone()))];
    let mut add = |heading: &str, decimals: usize, value: Option<f64>| {
        let value = value.filter(|value| value.is_finite());
        columns.push((heading.to_owned(), value.map(|value| format!("{value:.decimals$}"))));
    };
    let micros = |nanos: u64| nanos as f64 / 1e3;
    let over_first = format!("/ {}", first.contender);
    let compared = row.threads.is_none();
    add("threads", 0, row.threads.map(|threads| threads as f64));
    for (heading, nanos) in [("p50 µs", row.p50_ns), ("p99 µs", row.p99_ns), ("max µs", row.max_ns)] {
        add(heading, 1, Some(micros(nanos)));
    }
    add("speed-up", 2, row.threads.map(|_| row.speed_up(first)));

    let own = row.freshness.as_ref();
    add("mean µs", 0, own.map(|_| micros(row.mean_ns)));
    add("p99 / budget", 2, own.map(|own| row.p99_ns as f64 / own.budget_ns as f64));
    let counted = own.filter(|own| own.budget_ns == 0);
    add(&format!("p50 {over_first}"), 2, counted.map(|_| row.p50_ns as f64 / first.p50_ns as f64));
    add("ticks", 0, own.map(|own| own.ticks_per_frame));
    add(&over_first, 2, own.filter(|_| compared).map(|_| row.speed_up(first)));
    let over = |peer: Option<&Row>, figure: fn(&Row) -> Option<f64>| Some(figure(row)? / figure(peer?)?);
    let plain_loop = rows.iter().find(|peer| peer.contender == "plain-loop");
    add("tick / plain-loop", 2, over(plain_loop, nanos_per_tick));
    add("work %", 0, own.and_then(|own| own.work_share).map(|share| share * 100.0));
    add("staleness", 2, staleness(row));
    add("/ bound", 2, own.and_then(|own| own.staleness_ratio));
    add("/ bands", 2, over(rows.iter().find(|peer| peer.is_bands()), staleness));
    add("near", 2, own.and_then(|own| own.near_staleness_frames));
    add("max wait", 0, own.map(|own| own.max_wait_frames.into()));
    add("never ticked", 0, own.map(|own| own.never_ticked.into()).filter(|&count| count > 0.0));
    add("ranking µs", 0, own.and_then(|own| own.ranking_ns).map(micros));
    add("late %", 1, own.and_then(|own| own.late_share).map(|share| share * 100.0));
    add("frames a task", 0, own.and_then(|own| own.task_frames).map(f64::from));
    let mut add_time = |heading: &str, nanos: fn(&Freshness) -> Option<u64>| {
        let [own, base] = [row, first].map(|row| row.freshness.as_ref().and_then(nanos).map(micros));
        add(heading, 1, own);
        add(&over_first, 2, own.zip(base).map(|(own, base)| own / base));
    };
    add_time("churn µs", |own| own.churn_ns);
    add_time("move µs", |own| own.move_ns);

    let unbudgeted = own.is_none();
    add("ns each", 2, unbudgeted.then(|| row.p50_ns as f64 / row.objects as f64));
    add(&over_first, 2, (unbudgeted && compared).then(|| first.speed_up(row)));
    columns.push(("checksum".to_owned(), unbudgeted.then(|| format!("{:08x}", row.checksum as u32))));
    columns
}

fn staleness(row: &Row) -> Option<f64> {
    row.freshness.as_ref()?.staleness_frames
}

fn nanos_per_tick(row: &Row) -> Option<f64> {
    Some(row.p50_ns as f64 / row.freshness.as_ref()?.ticks_per_frame)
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
