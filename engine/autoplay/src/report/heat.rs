//! A map from above: what is covered, and where the frames are slow.

use std::collections::BTreeMap;

use super::Report;
use super::html::{Text, put};
use super::source::Source;
use crate::coverage::{Layout, MapCoverage, Reach, Tile};
use crate::run::{Place, TileTime, Unit};

const COVERAGE: [(&str, &str); 6] = [
    ("#3f9b63", "latest launch"),
    ("#a5d6b4", "earlier launches"),
    ("#f1ead2", "unvisited"),
    ("#f0932b", "given up"),
    ("#59615c", "solid"),
    ("#9a7fb8", "cut off"),
];
/// From fast to slow.
const RAMP: [&str; 10] =
    ["#fffbe0", "#fdeea8", "#fbd97c", "#f7b04a", "#ee7f33", "#d94a2b", "#b3242f", "#861540", "#550f45", "#260a33"];
const UNTIMED: &str = "#c9cec9";

pub(super) fn coverage(page: &mut String, map: &MapCoverage, sources: &[Source]) {
    let shade = |tile: usize| match (map.launch.tiles.get(tile), map.tiles[tile]) {
        (Some(Reach::Visited), _) => COVERAGE[0].0,
        (Some(Reach::GivenUp), _) | (None, Tile::GivenUp) => COVERAGE[3].0,
        (Some(Reach::CutOff), _) => COVERAGE[5].0,
        (_, tile) if tile.was_visited() => COVERAGE[1].0,
        (_, Tile::OutOfReach) => COVERAGE[4].0,
        _ => COVERAGE[2].0,
    };
    page.push_str("<figure><b>Coverage</b>");
    open(page, &map.layout, "Coverage", shade);
    for source in sources {
        for spot in source.runs.iter().flat_map(|run| &run.stuck) {
            mark(page, map, &spot.first.place, "#1565d8", "stuck");
        }
        for crash in &source.crashes {
            if let Some(last) = crash.last.as_ref().filter(|last| !last.travelling) {
                mark(page, map, &last.moment.place, "#e0201b", crash.cause.kind.name());
            }
        }
    }
    page.push_str("</svg><figcaption>");
    COVERAGE
        .into_iter()
        .chain([("#1565d8", "stuck"), ("#e0201b", "crash")])
        .for_each(|(colour, name)| key(page, colour, name));
    let ([x, z], far) = (map.layout.origin, map.layout.center(map.tiles.len() - 1) + map.layout.tile / 2.0);
    put!(page, "<br>x {x:.0} to {:.0} across, z {z:.0} to {:.0} down</figcaption></figure>\n", far.x, far.y);
}

/// The colours of frame times. One colour is one time in every picture of the report.
pub(super) struct Scale {
    /// The shortest time, in milliseconds, and the number of doublings to the longest.
    range: Option<(f32, f32)>,
}

impl Scale {
    pub(super) fn of(report: &Report) -> Self {
        let all = report.maps.iter().flat_map(|map| report.sources.iter().map(move |source| times(map, source)));
        let ranges = all.flat_map(BTreeMap::into_values).map(|time| (mean(&time).max(1e-3), time.2));
        let range = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        // By ratio, and over a doubling at least, so that noise does not look like a finding.
        Self { range: range.map(|(low, high)| (low, (high / low).log2().max(1.0))) }
    }

    fn colour(&self, ms: f32) -> &'static str {
        let share = self.range.map_or(0.0, |(low, span)| (ms / low).log2() / span);
        RAMP[((share * RAMP.len() as f32) as usize).min(RAMP.len() - 1)]
    }

    pub(super) fn key(&self, page: &mut String) {
        let Some((low, span)) = self.range else { return };
        page.push_str("<p class=scale>Frame times, on every map: ");
        for (step, colour) in (1..).zip(RAMP) {
            let limit = low * (span * step as f32 / RAMP.len() as f32).exp2();
            key(page, colour, &format!("≤ {}", Unit::Ms.show(limit.into())));
        }
        key(page, UNTIMED, "not timed");
        page.push_str("</p>\n");
    }
}

fn mean(time: &TileTime) -> f32 {
    time.1 / time.0.max(1.0)
}

fn times(map: &MapCoverage, source: &Source) -> BTreeMap<usize, TileTime> {
    let mut times = BTreeMap::<usize, TileTime>::new();
    let fingerprint = format!("{:016x}", map.fingerprint);
    let heats = source.runs.iter().flat_map(|run| &run.heat);
    for heat in
        heats.filter(|heat| heat.map == map.name && heat.fingerprint == fingerprint && heat.layout == map.layout)
    {
        heat.tiles.iter().for_each(|(&tile, &time)| times.entry(tile).or_default().merge(time));
    }
    times
}

/// The mean and the longest frame on each tile. Each folder has its own, since machines differ.
pub(super) fn frame_times(page: &mut String, map: &MapCoverage, source: &Source, scale: &Scale, name_source: bool) {
    let times = times(map, source);
    if times.is_empty() {
        return;
    }
    for (title, ms) in [("Mean frame", mean as fn(&TileTime) -> f32), ("Longest frame", |time| time.2)] {
        let shade = |tile: usize| match times.get(&tile) {
            Some(time) => scale.colour(ms(time)),
            None if map.tiles[tile] == Tile::OutOfReach => COVERAGE[4].0,
            None => UNTIMED,
        };
        put!(page, "<figure><b>{title}</b> <small>{}</small>", Text(if name_source { &source.label } else { "" }));
        open(page, &map.layout, title, shade);
        let (low, high) =
            times.values().map(ms).fold((f32::MAX, 0.0_f32), |(low, high), ms| (low.min(ms), high.max(ms)));
        let [low, high] = [low, high].map(|ms| Unit::Ms.show(ms.into()));
        put!(page, "</svg><figcaption>{low} to {high}</figcaption></figure>\n");
    }
}

/// Opens a picture with one path for each colour, made of runs of tiles.
fn open(page: &mut String, layout: &Layout, title: &str, shade: impl Fn(usize) -> &'static str) {
    let (columns, rows) = (layout.columns as usize, layout.rows as usize);
    let mut paths = BTreeMap::<&str, String>::new();
    for y in 0..rows {
        let row: Vec<_> = (0..columns).map(|x| shade(y * columns + x)).collect();
        let mut x = 0;
        for run in row.chunk_by(|a, b| a == b) {
            put!(paths.entry(run[0]).or_default(), "M{x} {y}h{0}v1h-{0}z", run.len());
            x += run.len();
        }
    }
    put!(page, r#"<svg class=map role=img aria-label="{title}" viewBox="0 0 {columns} {rows}">"#);
    paths.iter().for_each(|(colour, path)| put!(page, r#"<path fill="{colour}" d="{path}"/>"#));
}

fn mark(page: &mut String, map: &MapCoverage, place: &Place, colour: &str, what: &str) {
    if place.map == map.name {
        let (at, radius) = (map.layout.scaled(place.point()), map.layout.columns.max(map.layout.rows) as f32 / 80.0);
        put!(page, r#"<circle cx="{:.2}" cy="{:.2}" r="{radius:.2}" fill="{colour}" "#, at.x, at.y);
        put!(
            page,
            r#"stroke="white" stroke-width="{:.2}"><title>{what}: {}</title></circle>"#,
            radius / 3.0,
            Text(place)
        );
    }
}

pub(super) fn key(page: &mut String, colour: &str, name: &str) {
    put!(page, r#"<span class=key><i style="background:{colour}"></i>{}</span> "#, Text(name));
}
