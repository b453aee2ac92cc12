//! The sections of `report.html`, most urgent first.

use std::collections::BTreeMap;

use super::charts::Timeline;
use super::html::{Text, put, segment, table};
use super::source::Source;
use super::{Report, Totals, Verdict, clock, heat, style};
use crate::record::{clips, describe};
use crate::run::{Moment, StuckSpot, Unit, WORST_FRAMES};
use crate::supervisor::crash::Crash;

/// The most rows in a list that can grow all night.
const ROWS: usize = 50;

/// `links` holds the address of each source's clips.
pub(super) fn write(report: &Report, links: &[String]) -> String {
    let mut text = style::HEAD.to_owned();
    let page = &mut text;
    let sections = ["Crashes", "Clips", "Worst frames", "Maps", "Stuck spots", "Memory by tag", "Stats", "Runs"];
    page.push_str("<h1>Autoplay report</h1><nav>");
    (0..).zip(sections).for_each(|(number, title)| put!(page, "<a href=#s{number}>{title}</a> "));
    page.push_str("</nav>\n");
    summary(page, report);

    let timelines: Vec<_> = report.sources.iter().map(|source| (source, Timeline::new(&source.runs))).collect();
    let charts = |page: &mut String, draw: &dyn Fn(&Timeline<'_>, &mut String)| {
        for (source, timeline) in timelines.iter().filter(|(_, timeline)| !timeline.is_empty()) {
            if report.sources.len() > 1 {
                put!(page, "<h3>{}</h3>", Text(&source.label));
            }
            draw(timeline, page);
        }
    };
    let bodies: [&dyn Fn(&mut String); 8] = [
        &|page| crashes(page, report),
        &|page| clips(page, report, links),
        &|page| worst_frames(page, report),
        &|page| maps(page, report),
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

fn summary(page: &mut String, report: &Report) {
    let totals = Totals::of(report.runs());
    put!(page, "<div class=totals><div><b>{}</b>of game time</div>", clock(totals.seconds));
    if let Some([p50, p99, _]) = totals.spread() {
        put!(page, "<div><b>{p50}</b>median frame</div><div><b>{p99}</b>99th percentile</div>");
    }
    let found = [
        (report.crashes() as f64, "crashes"),
        (totals.hitches, "hitches"),
        (totals.peaks, "memory peaks"),
        (totals.stuck, "times stuck"),
    ];
    for (count, name) in found {
        put!(page, "<div><b class={}>{count}</b>{name}</div>", if count > 0.0 { "bad" } else { "good" });
    }
    page.push_str("</div>\n");
    if !report.verdicts.is_empty() && report.runs().any(|run| run.launch > 1) {
        page.push_str("<p class=none>The totals are of all runs. Thresholds judge only the latest launch.</p>\n");
    }
    for Verdict { condition, failed, finding } in &report.verdicts {
        let (class, word) = if *failed { ("bad", "Failed") } else { ("good", "Passed") };
        put!(page, "<p><b class={class}>{word}</b> <code>{}</code>: {}</p>\n", Text(condition), Text(finding));
    }
    for file in report.sources.iter().flat_map(|source| &source.skipped) {
        put!(page, "<p class=bad>Left out: {}</p>\n", Text(file));
    }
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
        source
            .crashes
            .iter()
            .for_each(|crash| groups.entry((crash.kind, &crash.signature)).or_default().push((source, crash)));
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    for group in groups {
        let (_, latest) = group[group.len() - 1];
        put!(
            page,
            "<details class=crash><summary><b class=bad>{} × {}</b> {}</summary>",
            group.len(),
            latest.kind.name(),
            Text(&latest.message)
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
                format!("crashes/{:06}.log", crash.run),
            ]
        });
        table(page, ["Run", "Seed", "Last heard of", "Place", "Log"], rows);
        for (title, lines) in [("Backtrace", &latest.backtrace), ("Log", &latest.log)] {
            if !lines.is_empty() {
                put!(page, "<h3>{title} of run {}</h3><pre>{}</pre>", latest.run, Text(lines.join("\n")));
            }
        }
        page.push_str("</details>\n");
    }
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
        page.push_str("<figure>");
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
    for map in &report.maps {
        put!(page, "<h3>{} <small>{:.1}% covered; passes: {}", Text(&map.name), map.covered() * 100.0, map.passes);
        map.pass_metres.last().iter().for_each(|metres| put!(page, ", the latest in {metres:.0} m"));
        if report.maps.iter().filter(|other| other.name == map.name).count() > 1 {
            put!(page, "; version {:016x}, in tiles of {} m", map.fingerprint, map.layout.tile);
        }
        page.push_str("</small></h3><div class=cards>");
        if !map.tiles.is_empty() {
            heat::coverage(page, map, &report.sources);
            report.sources.iter().for_each(|source| heat::frame_times(page, map, source, report.sources.len() > 1));
        }
        page.push_str("</div>\n");
    }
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

/// Seconds since 1970, as a date and a time of day.
fn date(seconds: u64) -> String {
    let leap = |year: u64| u64::from(year.is_multiple_of(4) && !year.is_multiple_of(100) || year.is_multiple_of(400));
    let (mut year, mut month, mut day) = (1970, 0, (seconds / 86_400).min(3_000_000));
    loop {
        let days = [31, 28 + leap(year), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < days {
            return format!(
                "{year}-{:02}-{:02} {:02}:{:02}",
                month + 1,
                day + 1,
                seconds / 3600 % 24,
                seconds / 60 % 60
            );
        }
        (year, month, day) = (year + u64::from(month == 11), (month + 1) % 12, day - days);
    }
}
