//! The top of `report.html`: the verdict on the latest launch, what it covered, and how to repeat it.

use super::check::Tested;
use super::html::{Text, put};
use super::{Report, Totals, Verdict, clock};
use crate::run::date;

pub(super) fn write(page: &mut String, report: &Report) {
    verdict(page, report);
    totals(page, report);
    page.push_str("<div class=pair>");
    coverage(page, report);
    origin(page, report);
    page.push_str("</div>\n");
    for file in report.sources.iter().flat_map(|source| &source.skipped) {
        put!(page, "<p class=bad>Left out: {}</p>\n", Text(file));
    }
    if report.runs().count() > report.latest_runs().count() {
        page.push_str("<p class=none>Above is the latest launch alone. Below are the earlier ones too.</p>\n");
    }
}

fn verdict(page: &mut String, report: &Report) {
    let (class, word) = if report.failures().next().is_some() { ("bad", "Failed") } else { ("good", "Passed") };
    put!(page, r#"<header class="verdict {class}"><h1>{word} <small>Autoplay report</small></h1>"#);
    for Verdict { condition, finding, .. } in report.failures() {
        put!(page, "<p><strong>{}</strong>, which fails <code>{}</code></p>", Text(finding), Text(condition));
    }
    page.push_str("<p class=none>");
    for Verdict { condition, finding, .. } in report.verdicts.iter().filter(|verdict| !verdict.failed) {
        put!(page, "<span class=key>✓ not <code>{}</code>: {}</span> ", Text(condition), Text(finding));
    }
    page.push_str("</p></header>\n");
}

fn totals(page: &mut String, report: &Report) {
    let totals = Totals::of(report.latest_runs());
    put!(page, "<div class=totals><div><b>{}</b>in {} frames</div>", clock(totals.seconds), totals.frames);
    let mut found = vec![(report.latest_crashes() as f64, "crashes"), (totals.stuck, "times stuck")];
    // A run that measured no frame has not found that there are no hitches.
    if let Some([p50, p99, _]) = totals.spread() {
        put!(page, "<div><b>{p50}</b>median frame</div><div><b>{p99}</b>99th percentile</div>");
        found.extend([(totals.hitches, "hitches"), (totals.peaks, "memory peaks")]);
    }
    for (count, name) in found {
        put!(page, "<div><b class={}>{count}</b>{name}</div>", if count > 0.0 { "bad" } else { "good" });
    }
    page.push_str("</div>\n");
}

fn coverage(page: &mut String, report: &Report) {
    page.push_str("<figure><table><tr><th>Map<th>Covered<th>Out of reach<th>Passes");
    for Tested { map, covered, out_of_reach } in report.tested() {
        put!(page, "<tr><td>{}<td><progress max=100 value={covered:.1}></progress> {covered:.1}%", Text(&map.name));
        put!(page, "<td>{out_of_reach:.1}%<td>{}", map.launch.passes);
    }
    page.push_str("</table></figure>\n");
}

fn origin(page: &mut String, report: &Report) {
    page.push_str("<figure><dl>");
    for source in &report.sources {
        let Some(run) = source.latest_runs().next() else { continue };
        let mut line = |term: &str, text: &str| {
            if !text.is_empty() {
                put!(page, "<dt>{term}<dd>{}", Text(text));
            }
        };
        line("Folder", if report.sources.len() > 1 { &source.label } else { "" });
        line("Game", &run.about);
        line("Build", &run.build);
        line("Started", &format!("{} UTC, with seed {}", date(run.started), run.seed));
        if !run.command.is_empty() {
            put!(page, "<dt>Repeat<dd><code class=command>{}</code>", Text(&run.command));
            if run.passes_wanted.is_none() {
                page.push_str("<br><small>Its route depends on what the folder had covered before.</small>");
            }
        }
    }
    page.push_str("</dl></figure>\n");
}
