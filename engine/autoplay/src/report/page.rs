//! The sections of `report.html`, most urgent first.

use std::collections::BTreeMap;

use super::charts::Timeline;
use super::html::{Text, put, segment, table};
use super::source::Source;
use super::{Report, Totals, clock, heat, opening, style};
use crate::crash::Crash;
use crate::record::hitches::HitchGroup;
use crate::record::{clips, describe};
use crate::run::{Moment, StuckSpot, Unit, WORST_FRAMES, date};

/// The most rows in a list that can grow all night.
const ROWS: usize = 50;

/// `links` holds the address of each source's clips.
pub(super) fn write(report: &Report, links: &[String]) -> String {
    let mut text = style::HEAD.to_owned();
    let page = &mut text;
    let sections =
        ["Crashes", "Hitches", "Clips", "Maps", "Worst frames", "Stuck spots", "Memory by tag", "Stats", "Runs"];
    opening::write(page, report);
    page.push_str("<nav>");
    (0..).zip(sections).for_each(|(number, title)| put!(page, "<a href=#s{number}>{title}</a> "));
    page.push_str("</nav>\n");

    let timelines: Vec<_> = report.sources.iter().map(|source| (source, Timeline::new(&source.runs))).collect();
    let charts = |page: &mut String, draw: &dyn Fn(&Timeline<'_>, &mut String)| {
        for (source, timeline) in timelines.iter().filter(|(_, timeline)| !timeline.is_empty()) {
            if report.sources.len() > 1 {
                put!(page, "<h3>{}</h3>", Text(&source.label));
            }
            draw(timeline, page);
        }
    };
    let bodies: [&dyn Fn(&mut String); 9] = [
        &|page| crashes(page, report),
        &|page| hitches(page, report, links),
        &|page| clips(page, report, links),
        &|page| maps(page, report),
        &|page| worst_frames(page, report),
        &|page| stuck_spots(page, report),
        &|page| charts(page, &|timeline, page| timeline.memory(page)),
        &|page| charts(page, &|timeline, page| timeline.stats(page)),
        &|page| runs(page, report),
    ];
    for (number, (title, body)) in sections.into_iter().zip(bodies).enumerate() {
        put!(page, "<h2 id=s{number}>{title}</h2>\n");
        let empty = page.len();
        body(page);
        if page.len() == empty {
            page.push_str("<p class=none>None.</p>\n");
        }
    }
    text
}

/// Names a run, with its folder if there are several.
fn run_name(report: &Report, source: &Source, run: u32) -> String {
    if report.sources.len() > 1 { format!("{}, run {run}", source.label) } else { format!("run {run}") }
}

fn when(moment: &Moment) -> String {
    format!("{}, frame {}", clock(moment.seconds), moment.frame)
}

fn crashes(page: &mut String, report: &Report) {
    let mut groups = BTreeMap::<_, Vec<(&Source, &Crash)>>::new();
    for source in &report.sources {
        source.crashes.iter().for_each(|crash| {
            groups.entry((crash.cause.kind, &crash.cause.signature)).or_default().push((source, crash))
        });
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    for group in groups {
        let (_, latest) = group[group.len() - 1];
        put!(
            page,
            "<details class=crash><summary><b class=bad>{} × {}</b> {}</summary>",
            group.len(),
            latest.cause.kind.name(),
            Text(&latest.cause.message)
        );
        let rows = group.iter().rev().take(ROWS).map(|(source, crash)| {
            let (time, place) = match &crash.last {
                Some(last) if last.travelling => {
                    (when(&last.moment), format!("on the way to {}", last.moment.place.map))
                }
                Some(last) => (when(&last.moment), last.moment.place.to_string()),
                None => ("before the first frame".to_owned(), String::new()),
            };
            [
                run_name(report, source, crash.run),
                crash.seed.to_string(),
                time,
                place,
                if crash.log.is_empty() { String::new() } else { format!("crashes/{:06}.log", crash.run) },
            ]
        });
        table(page, ["Run", "Seed", "Last heard of", "Place", "Log"], rows);
        for (title, lines) in [("Backtrace", &latest.cause.backtrace), ("Log", &latest.log)] {
            if !lines.is_empty() {
                put!(page, "<h3>{title} of run {}</h3><pre>{}</pre>", latest.run, Text(lines.join("\n")));
            }
        }
        page.push_str("</details>\n");
    }
}

/// One row for each cause, the costliest first.
fn hitches(page: &mut String, report: &Report, links: &[String]) {
    // Each group comes with the folder and the run of its worst hitch.
    let mut groups = Vec::<(HitchGroup, usize, u32)>::new();
    for (index, source) in report.sources.iter().enumerate() {
        for (run, group) in source.runs.iter().flat_map(|run| run.hitch_groups.iter().map(|group| (run.number, group)))
        {
            match groups.iter_mut().find(|(known, ..)| known.cause == group.cause) {
                Some((known, worst_source, worst_run)) => {
                    if group.worst_ms > known.worst_ms {
                        (*worst_source, *worst_run) = (index, run);
                    }
                    known.merge(group);
                }
                None => groups.push((group.clone(), index, run)),
            }
        }
    }
    groups.sort_by(|a, b| b.0.total_ms.total_cmp(&a.0.total_ms));
    groups.truncate(ROWS);
    let others = Totals::of(report.runs()).hitches - groups.iter().map(|(group, ..)| group.count as f64).sum::<f64>();
    if groups.is_empty() && others <= 0.0 {
        return;
    }
    page.push_str("<div class=scroll><table><tr><th>Hitches<th>Cause<th>In all<th>Worst<th>Where and when<th>");
    for (HitchGroup { cause, count, total_ms, worst_ms, worst }, index, run) in &groups {
        let source = &report.sources[*index];
        put!(
            page,
            "\n<tr><td>{count}<td>{}<td>{}<td>{}",
            Text(cause),
            Unit::Ms.show(*total_ms),
            Unit::Ms.show(*worst_ms)
        );
        put!(page, "<td>{}; {}, {}<td>", Text(&worst.place), Text(run_name(report, source, *run)), when(worst));
        let shows_it = |clip: &clips::ClipNotes| clip.run == *run && (clip.from..=clip.to).contains(&worst.seconds);
        if let Some((name, _)) = source.clips.iter().find(|(_, clip)| shows_it(clip)) {
            put!(page, r##"<a href="#{}/{}">Clip</a>"##, links[*index], segment(name));
        }
    }
    if others > 0.0 {
        put!(page, "\n<tr><td>{others}<td class=none colspan=5>of causes that are not listed");
    }
    page.push_str("</table></div>\n");
}

fn clips(page: &mut String, report: &Report, links: &[String]) {
    let sources = report.sources.iter().zip(links);
    let mut all: Vec<_> =
        sources.flat_map(|(source, link)| source.clips.iter().map(move |clip| (source, link, clip))).collect();
    if all.is_empty() {
        return;
    }
    all.sort_by(|(.., (_, a)), (.., (_, b))| b.rank().0.cmp(&a.rank().0).then(b.rank().1.total_cmp(&a.rank().1)));
    page.push_str("<div class=cards>");
    for (source, link, (name, clip)) in all {
        let address = format!("{link}/{}", segment(name));
        put!(page, r#"<figure id="{address}">"#);
        if clip.pictures > 0 {
            put!(page, r#"<img loading=lazy alt="The game around the event" src="{address}/{}">"#, clips::MOVIE);
        }
        for event in &clip.events {
            put!(page, "<p><b>{}: {}</b><br>{}", event.trigger.name(), Text(&event.text), Text(&event.cause));
            put!(page, "<br><small>{}, {}</small></p>", when(&event.moment), Text(&event.moment.place));
        }
        put!(
            page,
            "<figcaption>{}, {} to {}. ",
            Text(run_name(report, source, clip.run)),
            clock(clip.from),
            clock(clip.to)
        );
        put!(
            page,
            r#"<a href="{address}/{}">Trace</a> <a href="{address}/{}">Memory</a>"#,
            clips::TRACE,
            clips::MEMORY
        );
        page.push_str("</figcaption></figure>\n");
    }
    page.push_str("</div>");
}

fn worst_frames(page: &mut String, report: &Report) {
    let mut frames = Vec::new();
    for source in &report.sources {
        frames
            .extend(source.runs.iter().flat_map(|run| run.worst.iter().map(move |frame| (source, run.number, frame))));
    }
    frames.sort_by(|a, b| b.2.ms.total_cmp(&a.2.ms));
    if !frames.is_empty() {
        let rows = frames.iter().take(WORST_FRAMES).map(|&(source, run, frame)| {
            let time = format!("{}, {}", run_name(report, source, run), when(&frame.moment));
            [Unit::Ms.show(frame.ms), describe(&frame.causes), frame.moment.place.to_string(), time]
        });
        table(page, ["Time", "Responsible", "Place", "When"], rows);
    }
}

fn maps(page: &mut String, report: &Report) {
    let scale = heat::Scale::of(report);
    // The key stays in view for as long as this element does.
    page.push_str("<section>");
    scale.key(page);
    for map in &report.maps {
        put!(page, "<h3>{} <small>{:.1}% covered; passes: {}", Text(&map.name), map.covered() * 100.0, map.passes);
        map.pass_metres.last().iter().for_each(|metres| put!(page, ", the latest in {metres:.0} m"));
        if report.maps.iter().filter(|other| other.name == map.name).count() > 1 {
            put!(page, "; version {:016x}, in tiles of {} m", map.fingerprint, map.layout.tile);
        }
        page.push_str("</small></h3><div class=cards>");
        if !map.tiles.is_empty() {
            heat::coverage(page, map, &report.sources);
            for source in &report.sources {
                heat::frame_times(page, map, source, &scale, report.sources.len() > 1);
            }
        }
        page.push_str("</div>\n");
    }
    page.push_str("</section>");
}

fn stuck_spots(page: &mut String, report: &Report) {
    let mut spots = Vec::<(String, StuckSpot)>::new();
    for source in &report.sources {
        for (run, spot) in source.runs.iter().flat_map(|run| run.stuck.iter().map(|spot| (run.number, spot))) {
            match spots.iter_mut().find(|(_, known)| known.first.place.is_near(&spot.first.place)) {
                Some((_, known)) => {
                    (known.times, known.trapped) =
                        (known.times.saturating_add(spot.times), known.trapped || spot.trapped)
                }
                None => spots.push((run_name(report, source, run), spot.clone())),
            }
        }
    }
    spots.sort_by_key(|(_, spot)| std::cmp::Reverse((spot.trapped, spot.times)));
    if !spots.is_empty() {
        let rows = spots.iter().take(ROWS).map(|(run, spot)| {
            let outcome = if spot.trapped { "trapped" } else { "came free" };
            [
                spot.first.place.to_string(),
                spot.times.to_string(),
                outcome.to_owned(),
                format!("{run}, {}", when(&spot.first)),
            ]
        });
        table(page, ["Place", "Times", "Outcome", "First"], rows);
    }
}

fn runs(page: &mut String, report: &Report) {
    let rows = report.sources.iter().flat_map(|source| {
        source.runs.iter().rev().take(ROWS).map(move |run| {
            let spread = Totals::of([run].into_iter()).spread().map_or(String::new(), |spread| spread.join(" / "));
            [
                run_name(report, source, run.number),
                date(run.started),
                run.about.clone(),
                run.seed.to_string(),
                clock(run.seconds),
                spread,
            ]
        })
    });
    table(page, ["Run", "Started (UTC)", "Game", "Seed", "Played", "Frame p50 / p99 / max"], rows);
}
