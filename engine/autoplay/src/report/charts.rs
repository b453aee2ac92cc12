//! Figures over game time. A folder's runs follow one another on one axis.

use std::collections::BTreeMap;

use super::clock;
use super::heat::key;
use super::html::{Text, put, table};
use crate::record::figures::{FRAME_TIME, MEMORY, MEMORY_TOTAL};
use crate::run::{Run, Unit};

/// The most points that a chart draws.
const POINTS: usize = 300;
const COLOURS: [&str; 10] =
    ["#3f9b63", "#2f6fb7", "#f0932b", "#9a5fb5", "#d94a2b", "#27a6ae", "#b5a12b", "#d873a6", "#7a5a3c", "#9aa39d"];
/// The room for the labels on the left and below.
const MARGIN: (f64, f64) = (62.0, 18.0);

struct Curve {
    unit: Unit,
    lowest: f64,
    highest: f64,
    values: Vec<f64>,
}

pub(super) struct Timeline<'a> {
    times: Vec<f64>,
    /// Where each run but the first begins.
    restarts: Vec<f64>,
    curves: BTreeMap<&'a str, Curve>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(runs: &'a [Run]) -> Self {
        let count: usize = runs.iter().map(|run| run.chart.times.len()).sum();
        let group = count.div_ceil(POINTS).max(1);
        let len = count.div_ceil(group);
        let mut timeline = Self { times: vec![0.0; len], restarts: Vec::new(), curves: BTreeMap::new() };
        let (mut first, mut offset) = (0, 0.0);
        for run in runs.iter().filter(|run| !run.chart.times.is_empty()) {
            timeline.restarts.extend((first > 0).then_some(offset));
            let indices = first..first + run.chart.times.len();
            indices
                .clone()
                .zip(&run.chart.times)
                .for_each(|(at, &time)| timeline.times[at / group] = offset + f64::from(time));
            for series in run.chart.series.iter().filter(|series| !series.points.is_empty()) {
                let new =
                    || Curve { unit: series.unit, lowest: f64::MAX, highest: f64::MIN, values: vec![f64::MIN; len] };
                let curve = timeline.curves.entry(&series.name).or_insert_with(new);
                (curve.lowest, curve.highest) = (curve.lowest.min(series.lowest), curve.highest.max(series.highest));
                for (at, &value) in indices.clone().zip(&series.points) {
                    curve.values[at / group] = curve.values[at / group].max(value.into());
                }
            }
            (first, offset) = (indices.end, offset + run.seconds);
        }
        let values = timeline.curves.values_mut().flat_map(|curve| &mut curve.values);
        values.filter(|value| **value == f64::MIN).for_each(|value| *value = 0.0);
        timeline
    }

    pub(super) fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    /// The largest tags, stacked.
    pub(super) fn memory(&self, page: &mut String) {
        let tags = self.curves.iter().filter(|(name, curve)| **name != MEMORY_TOTAL && curve.highest > 0.0);
        let mut tags: Vec<_> = tags.filter_map(|(name, curve)| Some((name.strip_prefix(MEMORY)?, curve))).collect();
        if tags.is_empty() {
            return page.push_str("<p class=none>No memory was tracked: the game has no tracking allocator.</p>");
        }
        tags.sort_by(|a, b| b.1.highest.total_cmp(&a.1.highest));
        let mut layers = Vec::<(String, Vec<f64>)>::new();
        for (index, (name, curve)) in tags.iter().enumerate() {
            let below = layers.last().map(|(_, below)| below);
            let top = curve
                .values
                .iter()
                .enumerate()
                .map(|(at, value)| value + below.map_or(0.0, |below| below[at]))
                .collect();
            if index < COLOURS.len() {
                layers.push((format!("{name} ({})", Unit::Bytes.show(curve.highest)), top));
            } else {
                layers[COLOURS.len() - 1] = ("all other tags".to_owned(), top);
            }
        }
        let highest = layers.iter().flat_map(|(_, top)| top).copied().fold(0.0, f64::max);
        page.push_str("<figure>");
        let plot = self.open(page, (1100.0, 260.0), "Memory by tag", Unit::Bytes, (0.0, highest));
        for ((_, top), colour) in layers.iter().zip(COLOURS).rev() {
            let (floor, right) = (plot.y(0.0), plot.size.0);
            put!(
                page,
                r#"<polygon fill="{colour}" points="{},{floor} {} {right},{floor}"/>"#,
                MARGIN.0,
                plot.points(top)
            );
        }
        page.push_str("</svg><figcaption>");
        layers.iter().zip(COLOURS).for_each(|((name, _), colour)| key(page, colour, name));
        page.push_str("</figcaption></figure>\n");
    }

    /// A small chart for each figure that changed, in groups by the first part of its name, and a table of the rest.
    pub(super) fn stats(&self, page: &mut String) {
        let (changing, steady): (Vec<_>, Vec<_>) =
            self.curves.iter().partition(|(_, curve)| curve.lowest < curve.highest);
        let mut groups = BTreeMap::<&str, Vec<_>>::new();
        for (name, curve) in changing {
            groups.entry(name.split('/').next().unwrap_or(name)).or_default().push((*name, curve));
        }
        for (group, curves) in groups {
            let open = if curves.iter().any(|(name, _)| *name == FRAME_TIME) { " open" } else { "" };
            put!(
                page,
                "<details{open}><summary>{} <small>{}</small></summary><div class=cards>",
                Text(group),
                curves.len()
            );
            for (name, Curve { unit, lowest, highest, values }) in curves {
                put!(page, "<figure><b>{}</b>", Text(name));
                let plot = self.open(page, (340.0, 120.0), name, *unit, (lowest.min(0.0), highest.max(0.0)));
                put!(
                    page,
                    r#"<polyline fill="none" stroke="{}" stroke-width="1.3" points="{}"/>"#,
                    COLOURS[0],
                    plot.points(values)
                );
                put!(
                    page,
                    "</svg><figcaption>{} to {}</figcaption></figure>\n",
                    unit.show(*lowest),
                    unit.show(*highest)
                );
            }
            page.push_str("</div></details>\n");
        }
        if !steady.is_empty() {
            put!(page, "<details><summary>figures that never changed <small>{}</small></summary>", steady.len());
            table(
                page,
                ["Figure", "Value"],
                steady.iter().map(|(name, curve)| [name.to_string(), curve.unit.show(curve.highest)]),
            );
            page.push_str("</details>\n");
        }
    }

    /// Opens a picture and draws its axes.
    fn open(&self, page: &mut String, size: (f64, f64), title: &str, unit: Unit, (low, high): (f64, f64)) -> Plot<'_> {
        let plot = Plot { size, low, span: (high - low).max(1e-9), times: &self.times };
        let ((width, height), left) = (size, MARGIN.0);
        put!(page, r#"<svg role=img aria-label="{}" viewBox="0 0 {width} {height}">"#, Text(title));
        for value in [low, (low + high) / 2.0, high] {
            let y = plot.y(value);
            put!(page, r#"<line x1="{left}" x2="{width}" y1="{y:.1}" y2="{y:.1}"/>"#);
            put!(page, r#"<text x="{}" y="{:.1}" text-anchor="end">{}</text>"#, left - 5.0, y + 4.0, unit.show(value));
        }
        for x in self.restarts.iter().take(POINTS / 5).map(|&time| plot.x(time)) {
            put!(page, r#"<line x1="{x:.1}" x2="{x:.1}" y1="0" y2="{}"/>"#, plot.y(low));
        }
        for (share, anchor) in [(0.0, "start"), (0.5, "middle"), (1.0, "end")] {
            let time = plot.end() * share;
            put!(
                page,
                r#"<text x="{:.1}" y="{}" text-anchor="{anchor}">{}</text>"#,
                plot.x(time),
                height - 3.0,
                clock(time)
            );
        }
        plot
    }
}

struct Plot<'a> {
    size: (f64, f64),
    low: f64,
    span: f64,
    times: &'a [f64],
}

impl Plot<'_> {
    fn end(&self) -> f64 {
        self.times.last().map_or(1.0, |end| end.max(1e-3))
    }

    fn x(&self, time: f64) -> f64 {
        MARGIN.0 + (self.size.0 - MARGIN.0) * time / self.end()
    }

    fn y(&self, value: f64) -> f64 {
        let floor = self.size.1 - MARGIN.1;
        floor - (floor - 8.0) * (value - self.low) / self.span
    }

    /// As steps, because a value is the highest since the time before.
    fn points(&self, values: &[f64]) -> String {
        let (mut points, mut from) = (String::new(), self.x(0.0));
        let steps: Vec<_> =
            self.times.iter().zip(values).map(|(&time, &value)| (self.x(time), self.y(value).round())).collect();
        for level in steps.chunk_by(|a, b| a.1 == b.1) {
            let (to, y) = level[level.len() - 1];
            put!(&mut points, "{from:.0},{y} {to:.0},{y} ");
            from = to;
        }
        points
    }
}
