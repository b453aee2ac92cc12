//! The map and scenario files of the Moving AI pathfinding benchmarks.

use hemiola_nav::glam::Vec2;
use hemiola_nav::{Cell, Grid};

pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub cause: String,
}

/// One row of a scenario file, without the length that it gives.
pub struct Scenario {
    pub line: usize,
    pub from: Cell,
    pub to: Cell,
}

fn fail<T>(line: usize, cause: impl Into<String>) -> Result<T, ParseError> {
    Err(ParseError { line, cause: cause.into() })
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// Reads a `.map` file as a grid of 1 m cells. `.`, `G` and `S` are open; `@`, `O`, `T` and `W` are blocked.
pub fn parse_map(text: &str) -> Result<Grid, ParseError> {
    let mut lines = lines(text);
    let (mut width, mut height, mut last) = (None, None, 1);
    loop {
        let Some((line, text)) = lines.next() else { return fail(last, "the header never reaches a line `map`") };
        last = line;
        let side = |word: &str| word.parse::<u32>().or_else(|_| fail(line, format!("`{word}` is not a whole number")));
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["type", "octile"] => {}
            ["type", other] => return fail(line, format!("only maps of type `octile` can be read, not `{other}`")),
            ["width", word] => width = Some(side(word)?),
            ["height", word] => height = Some(side(word)?),
            ["map"] => break,
            _ => return fail(line, "expected `type octile`, `height N`, `width N` or `map`"),
        }
    }
    let (Some(width), Some(height)) = (width, height) else { return fail(last, "the header lacks a width or height") };
    let mut grid = Grid::new(Vec2::ZERO, 1.0, width, height).or_else(|error| fail(last, error.to_string()))?;
    for y in 0..height {
        let Some((line, row)) = lines.next() else { return fail(last, format!("the map has {y} of {height} rows")) };
        last = line;
        if row.chars().count() != width as usize {
            return fail(line, format!("this row has {} cells, but the width is {width}", row.chars().count()));
        }
        for (x, ground) in (0..).zip(row.chars()) {
            match ground {
                '.' | 'G' | 'S' => {}
                '@' | 'O' | 'T' | 'W' => grid.set_blocked(Cell::new(x, y), true),
                _ => return fail(line, format!("{ground:?} is no kind of ground; use one of . G S @ O T W")),
            }
        }
    }
    lines.next().map_or(Ok(grid), |(line, _)| fail(line, format!("the map has more than its {height} rows")))
}

/// Reads a `.scen` file, and checks that it was made for a map of this size.
pub fn parse_scenarios(text: &str, map: &Grid) -> Result<Vec<Scenario>, ParseError> {
    let mut lines = lines(text);
    let (line, header) = lines.next().unwrap_or((1, ""));
    match header.split_whitespace().collect::<Vec<_>>()[..] {
        ["version", "1" | "1.0"] => {}
        ["version", other] => return fail(line, format!("only version 1 can be read, not `{other}`")),
        _ => return fail(line, "a scenario file starts with `version 1`"),
    }
    let scenario = |(line, text): (usize, &str)| {
        // Counted from the end, because the map's name may hold spaces.
        let [_, _, .., width, height, x0, y0, x1, y1, length] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return fail(
                line,
                "expected nine columns: bucket, map, width, height, start x and y, goal x and y, length",
            );
        };
        let whole = |word: &str| word.parse().or_else(|_| fail(line, format!("`{word}` is not a whole number")));
        if (whole(width)?, whole(height)?) != (map.width(), map.height()) {
            return fail(
                line,
                format!("it is for a map of {width} by {height}, not {} by {}", map.width(), map.height()),
            );
        }
        let (from, to) = (Cell::new(whole(x0)?, whole(y0)?), Cell::new(whole(x1)?, whole(y1)?));
        length.parse::<f64>().or_else(|_| fail(line, format!("the length `{length}` is not a number")))?;
        Ok(Scenario { line, from, to })
    };
    lines.map(scenario).collect()
}
