//! The README's chart: how stale each contender leaves the games of uneven cost.

use std::error::Error;

use plotters::prelude::*;

use super::COLOURS;
use crate::{Group, Row};

const GAMES: [(&str, &str); 3] = [
    ("types", "200 types of different cost"),
    ("towns", "8 types, each in its own town"),
    ("mixed", "one type, with costs that differ from object to object"),
];
const CONTENDERS: [(&str, &str, RGBColor); 2] =
    [("hemiola-async", "Hemiola", COLOURS[5]), ("bands", "tuned distance bands", COLOURS[1])];
/// In pixels.
const LEFT: i32 = 190;
const LONGEST: f64 = 440.0;
const LINE: i32 = 26;

/// `None` if `rows` have none of the games. Each game has its own scale.
pub(super) fn draw(rows: &[Row]) -> Result<Option<String>, Box<dyn Error>> {
    let staleness = |case: &str, contender: &str| {
        let row =
            rows.iter().find(|row| (row.group, &*row.case, &*row.contender) == (Group::Budget, case, contender))?;
        row.freshness.as_ref()?.staleness_frames.filter(|frames| (1e-9..1e12).contains(frames))
    };
    let game = |(case, title)| Some((title, [staleness(case, CONTENDERS[0].0)?, staleness(case, CONTENDERS[1].0)?]));
    let games: Vec<_> = GAMES.into_iter().filter_map(game).collect();
    if games.is_empty() {
        return Ok(None);
    }
    let mut svg = String::new();
    let height = 2 * LINE + 4 * LINE * games.len() as i32 - LINE / 2;
    let page = SVGBackend::with_string(&mut svg, (760, height as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    page.draw(&Text::new("Staleness in the same 2 ms; shorter is better", (16, 14), ("sans-serif", 22)))?;
    for ((title, values), top) in games.into_iter().zip((2 * LINE..).step_by(4 * LINE as usize)) {
        page.draw(&Text::new(title, (16, top), ("sans-serif", 19)))?;
        for ((value, (_, name, colour)), y) in values.into_iter().zip(CONTENDERS).zip([top + LINE, top + 2 * LINE]) {
            let end = LEFT + (LONGEST * value / values[0].max(values[1])) as i32;
            page.draw(&Text::new(name, (32, y + 3), ("sans-serif", 17)))?;
            page.draw(&Rectangle::new([(LEFT, y), (end, y + LINE - 6)], colour.filled()))?;
            page.draw(&Text::new(format!("{value:.1} frames"), (end + 8, y + 3), ("sans-serif", 17)))?;
        }
    }
    page.present()?;
    drop(page);
    Ok(Some(svg))
}
