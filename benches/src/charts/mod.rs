//! Results as SVG charts.

mod bars;

use std::error::Error;

use plotters::prelude::*;

use crate::{Group, Row};

/// The Okabe-Ito colours, which stay distinct under colour blindness, and further ones for a chart of many lines.
const COLOURS: [RGBColor; 12] = [
    RGBColor(0, 0, 0),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(153, 153, 153),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(51, 34, 136),
    RGBColor(221, 204, 119),
];

type Point = (f64, f64);

struct Chart {
    file: &'static str,
    title: String,
    axes: [&'static str; 2],
    /// Whether the x axis counts something small, and so has a label at each whole number.
    whole_x: bool,
    lines: Vec<(String, Vec<Point>)>,
}

/// The file name and the SVG text of each chart that `rows` have points for.
///
/// # Errors
/// If the drawing library fails.
pub fn charts(rows: &[Row]) -> Result<Vec<(&'static str, String)>, Box<dyn Error>> {
    let time = Chart {
        file: "time-by-objects.svg",
        title: "Ticking every object: time against object count".to_owned(),
        axes: ["objects", "median time a frame, ms"],
        whole_x: false,
        lines: lines(rows, |row| {
            let point = (row.objects as f64, row.p50_ns as f64 / 1e6);
            (row.group == Group::Ticks && row.case.starts_with("light")).then_some((&row.contender, point))
        }),
    };
    // The evenly spread cases are named by their size alone, with the budget after it if that is not the usual one.
    let even = |row: &&Row| row.group == Group::Budget && row.case.starts_with(|c: char| c.is_ascii_digit());
    let rows_of = |objects: &usize| rows.iter().filter(even).filter(|row| row.objects == *objects).count();
    let objects = rows.iter().filter(even).map(|row| row.objects).max_by_key(rows_of).unwrap_or(0);
    let staleness = Chart {
        file: "staleness-by-time.svg",
        title: format!("{objects} objects under a budget: staleness against time spent"),
        axes: ["mean game-thread time a frame, ms", "weighted staleness, frames"],
        whole_x: false,
        lines: lines(rows, |row| {
            let staleness =
                row.freshness.as_ref()?.staleness_frames.filter(|_| even(&row) && row.objects == objects)?;
            Some((&row.contender, (row.mean_ns as f64 / 1e6, staleness)))
        }),
    };
    let scaling = Chart {
        file: "speed-up-by-threads.svg",
        title: "Hemiola's speed-up over one thread".to_owned(),
        axes: ["threads", "speed-up"],
        whole_x: true,
        lines: lines(rows, |row| {
            let alone = rows.iter().find(|other| other.case == row.case && other.threads == Some(1))?;
            Some((&row.case, (row.threads? as f64, row.speed_up(alone))))
        }),
    };
    let charts = [time, staleness, scaling].into_iter().filter(|chart| !chart.lines.is_empty());
    let mut files = charts.map(|chart| Ok((chart.file, draw(&chart)?))).collect::<Result<Vec<_>, Box<dyn Error>>>()?;
    files.extend(bars::draw(rows)?.map(|svg| ("staleness-by-game.svg", svg)));
    Ok(files)
}

/// `point` gives a row's line, by name, and its place on it.
fn lines<'a>(rows: &'a [Row], point: impl Fn(&'a Row) -> Option<(&'a String, Point)>) -> Vec<(String, Vec<Point>)> {
    let mut lines: Vec<(String, Vec<Point>)> = Vec::new();
    for row in rows {
        // Both axes are logarithmic.
        let Some((line, point)) = point(row).filter(|&(_, (x, y))| [x, y].iter().all(|v| (1e-9..1e12).contains(v)))
        else {
            continue;
        };
        match lines.iter_mut().find(|(name, _)| name == line) {
            Some((_, points)) => points.push(point),
            None => lines.push((line.clone(), vec![point])),
        }
    }
    lines.iter_mut().for_each(|(_, points)| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
    lines
}

fn draw(chart: &Chart) -> Result<String, Box<dyn Error>> {
    let range = |pick: fn(&Point) -> f64| {
        let values = || chart.lines.iter().flat_map(|(_, points)| points).map(pick);
        (values().fold(f64::MAX, f64::min) / 1.3..values().fold(0.0, f64::max) * 1.3).log_scale()
    };
    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (880, 500)).into_drawing_area();
    page.fill(&WHITE)?;
    let (left, legend) = page.split_horizontally(680);
    let mut plot = ChartBuilder::on(&left)
        .caption(&chart.title, ("sans-serif", 20))
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(64)
        .build_cartesian_2d(range(|point| point.0), range(|point| point.1))?;
    let label = |value: &f64| ((value * 1e4).round() / 1e4).to_string();
    plot.configure_mesh()
        .x_desc(chart.axes[0])
        .y_desc(chart.axes[1])
        .x_labels(20)
        .y_labels(20)
        // Towards the end of a decade the lines are too close for a label each.
        .x_label_formatter(&|value| {
            let wanted =
                |text: &String| if chart.whole_x { !text.contains('.') } else { text.starts_with(['1', '2', '5']) };
            Some(label(value)).filter(wanted).unwrap_or_default()
        })
        .y_label_formatter(&label)
        .label_style(("sans-serif", 15))
        .light_line_style(BLACK.mix(0.05))
        .draw()?;
    for (((name, points), colour), y) in chart.lines.iter().zip(COLOURS.iter().cycle()).zip((64..).step_by(24)) {
        plot.draw_series(LineSeries::new(points.iter().copied(), colour.filled().stroke_width(2)).point_size(4))?;
        legend.draw(&Rectangle::new([(0, y), (20, y + 8)], colour.filled()))?;
        legend.draw(&Text::new(name.as_str(), (28, y - 2), ("sans-serif", 16)))?;
    }
    page.present()?;
    drop((plot, left, legend, page));
    Ok(svg)
}
