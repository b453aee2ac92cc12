//! The map of cells and clusters.

use std::fmt::{self, Write};

use glam::Vec2;

use crate::{Area, Cluster, Cut, Link, Severity, World, WorldCell};

/// The side of the drawing, and the space around and above it, in pixels.
const SIDE: f32 = 900.0;
const BORDER: f32 = 30.0;
const HEADING: f32 = 90.0;
/// Only the longest offenders are labelled on the map. Every cluster has its name as a tooltip.
const MOST_LABELS: usize = 24;

const STYLE: &str = "text{font:13px sans-serif;fill:#222;paint-order:stroke;stroke:#fff;stroke-width:3px}\
    .heading{font-size:20px;font-weight:bold}\
    .cell{fill:#5b8c5a;stroke:#fff;stroke-width:.5}\
    .cluster{color:#1f62b0}.warning{color:#d98200}.error{color:#cc1f1f}\
    .box{fill:currentColor;fill-opacity:.1;stroke:currentColor}\
    .warning .box,.error .box,line{stroke:currentColor;stroke-width:2}\
    circle{fill:currentColor}.cut{stroke:#000;stroke-width:3;stroke-dasharray:7 5}";

impl World {
    /// Draws the cells and clusters from above, with +x to the right and +z down. An offender has its chain, and
    /// the link whose removal would shrink it most.
    pub fn to_svg(&self) -> String {
        let shown = self.cells().iter().map(|cell| cell.area).fold(self.bounds(), Area::union);
        let mut map = Map { out: String::new(), origin: shown.min, scale: SIDE / shown.span().max(1.0) };
        map.draw(self, shown.size()).expect("a String takes any text");
        map.out
    }
}

struct Map {
    out: String,
    origin: Vec2,
    scale: f32,
}

impl Map {
    fn draw(&mut self, world: &World, size: Vec2) -> fmt::Result {
        let (width, height) = (SIDE + 2.0 * BORDER, (size.y * self.scale).ceil() + HEADING + BORDER);
        let (settings, name) = (world.settings(), Escaped(&world.settings().name));
        let offenders = world.clusters().iter().filter(|cluster| cluster.severity.is_some()).count();
        writeln!(
            self.out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}">"#
        )?;
        writeln!(
            self.out,
            r##"<title>{name}</title><style>{STYLE}</style><rect width="100%" height="100%" fill="#fff"/>"##
        )?;
        writeln!(self.out, r#"<text class="heading" x="{BORDER}" y="28">{name}</text>"#)?;
        writeln!(
            self.out,
            r#"<text x="{BORDER}" y="48">{} actors in {} cells of {} m, darker where fuller. Clusters: {}, of which too long: {offenders}. A dashed line is the link to remove.</text>"#,
            world.actor_count(),
            world.cells().len(),
            settings.cell_size,
            world.clusters().len(),
        )?;
        let over = |limit: f32| format!("over {limit} m");
        let legend =
            [("cluster", "cluster".into()), ("warning", over(settings.warn_size)), ("error", over(settings.fail_size))];
        for (x, (class, text)) in (BORDER as u32..).step_by(130).zip(legend) {
            write!(self.out, r#"<g class="{class}"><rect class="box" x="{x}" y="58" width="14" height="14"/>"#)?;
            writeln!(self.out, r#"<text x="{}" y="70">{text}</text></g>"#, x + 20)?;
        }
        let fullest = world.cells().iter().map(|cell| cell.actor_count).max().unwrap_or(1);
        for &WorldCell { area: cell, actor_count: count } in world.cells() {
            let opacity = 0.12 + 0.4 * count as f32 / fullest as f32;
            write!(self.out, r#"<rect class="cell" fill-opacity="{opacity:.2}" {}>"#, self.place(cell))?;
            writeln!(self.out, "<title>{count} actors from x {}, z {}</title></rect>", cell.min.x, cell.min.y)?;
        }
        let mut clusters = world.clusters().iter().enumerate().rev();
        clusters.try_for_each(|(rank, cluster)| self.cluster(cluster, rank < MOST_LABELS))?;
        writeln!(self.out, "</svg>")
    }

    fn cluster(&mut self, cluster: &Cluster, labelled: bool) -> fmt::Result {
        let class = match cluster.severity {
            None => "cluster",
            Some(Severity::Warning) => "warning",
            Some(Severity::Error) => "error",
        };
        let about =
            format!("{}: {} actors, {:.0} m", Escaped(&cluster.name), cluster.actor_count, cluster.bounds.span());
        write!(
            self.out,
            r#"<g class="{class}"><title>{about}</title><rect class="box" {}/>"#,
            self.place(cluster.bounds)
        )?;
        cluster.chain.iter().try_for_each(|link| self.link(link, "link"))?;
        let cut = cluster.best_cut();
        cut.map_or(Ok(()), |cut| self.link(&cut.link, "cut"))?;
        if labelled && cluster.severity.is_some() {
            self.label(self.pixel(cluster.bounds.min) - Vec2::Y * 6.0, &about)?;
            if let Some(Cut { link, remaining_span: left }) = cut {
                let text = format!("without {} to {}: {left:.0} m", Escaped(&link.name), Escaped(&link.to));
                let corner = Vec2::new(cluster.bounds.min.x, cluster.bounds.max.y);
                self.label(self.pixel(corner) + Vec2::Y * 16.0, &text)?;
            }
        }
        writeln!(self.out, "</g>")
    }

    fn link(&mut self, link: &Link, class: &str) -> fmt::Result {
        let [from, to] = link.ends.map(|end| self.pixel(end));
        write!(
            self.out,
            r#"<line class="{class}" x1="{:.1}" y1="{:.1}" x2="{:.1}" y2="{:.1}">"#,
            from.x, from.y, to.x, to.y
        )?;
        write!(self.out, "<title>{}</title></line>", Escaped(&link.to_string()))?;
        [from, to].iter().try_for_each(|at| write!(self.out, r#"<circle cx="{:.1}" cy="{:.1}" r="3"/>"#, at.x, at.y))
    }

    fn label(&mut self, at: Vec2, escaped: &str) -> fmt::Result {
        let anchor = if at.x > 0.75 * SIDE { "end" } else { "start" };
        write!(self.out, r#"<text x="{:.1}" y="{:.1}" text-anchor="{anchor}">{escaped}</text>"#, at.x, at.y)
    }

    fn pixel(&self, point: Vec2) -> Vec2 {
        (point - self.origin) * self.scale + Vec2::new(BORDER, HEADING)
    }

    fn place(&self, area: Area) -> String {
        let (at, size) = (self.pixel(area.min), (area.size() * self.scale).max(Vec2::ONE));
        format!(r#"x="{:.1}" y="{:.1}" width="{:.1}" height="{:.1}""#, at.x, at.y, size.x, size.y)
    }
}

/// Text that stays text in XML.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(letter),
        })
    }
}
