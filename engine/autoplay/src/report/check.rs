//! Judging each folder's latest launch against thresholds.

use std::fmt;

use super::source::Source;
use super::{Report, Totals};
use crate::Condition;
use crate::condition::fits;
use crate::coverage::MapCoverage;
use crate::run::{Run, Unit};

/// These fail any launch, unless the caller has a threshold of their own for the figure.
const STANDING: [&str; 4] = ["crashes>0", "frames<1", "unreachable>25%", "damaged>0"];

/// A threshold that [`Report::check`] found to fail. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Breach {
    /// The threshold.
    pub condition: Condition,
    /// The figure that is furthest past it and its value, or that there is no such figure. It is for people to read.
    pub finding: String,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.condition, self.finding)
    }
}

#[derive(Debug)]
pub(super) struct Verdict {
    pub condition: Condition,
    pub failed: bool,
    pub finding: String,
}

/// What the latest launches made of one map that they were to test.
pub(super) struct Tested<'a> {
    pub map: &'a MapCoverage,
    /// In per cent.
    pub covered: f64,
    pub out_of_reach: f64,
}

struct Figure<'a> {
    name: &'a str,
    unit: Unit,
    lowest: f64,
    highest: f64,
    map: Option<&'a str>,
}

impl Report {
    /// Returns the thresholds that fail, because their condition holds, and puts the verdict in the report.
    ///
    /// Only each folder's latest launch counts: a crash that has since been fixed fails no later one, and ground that
    /// an earlier one covered passes none. A threshold fails if it names no figure. Beside the recorded figures there
    /// are `frames`, `crashes`, `hitches`, `peaks`, `stuck`, `frame/p50`, `frame/p99`, `damaged` (files that were left
    /// out), and for each map `passes`, `coverage` and `unreachable`.
    ///
    /// `crashes>0`, `frames<1`, `unreachable>25%`, `damaged>0` and, with [`Settings::passes`](crate::Settings::passes),
    /// `passes<N` for each folder are checked too, each unless one of `thresholds` has the same name and sign.
    pub fn check(&mut self, thresholds: &[Condition]) -> Vec<Breach> {
        let figures = self.figures();
        let standing = STANDING.into_iter().map(|text| judge(text.parse().expect("it is well formed"), &figures));
        let standing =
            standing.chain(self.sources.iter().filter_map(judge_passes)).filter(|Verdict { condition, .. }| {
                !thresholds
                    .iter()
                    .any(|theirs| (&theirs.pattern, theirs.above) == (&condition.pattern, condition.above))
            });
        self.verdicts = thresholds.iter().map(|one| judge(one.clone(), &figures)).chain(standing).collect();
        self.failures()
            .map(|verdict| Breach { condition: verdict.condition.clone(), finding: verdict.finding.clone() })
            .collect()
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| verdict.failed)
    }

    pub(super) fn latest_runs(&self) -> impl Iterator<Item = &Run> {
        self.sources.iter().flat_map(Source::latest_runs)
    }

    pub(super) fn latest_crashes(&self) -> usize {
        let count = |source: &Source| source.crashes.iter().filter(|crash| crash.launch == source.launch).count();
        self.sources.iter().map(count).sum()
    }

    pub(super) fn tested(&self) -> impl Iterator<Item = Tested<'_>> {
        self.maps.iter().filter(|map| self.sources.iter().any(|source| source.offers(map))).map(|map| {
            let missed = map.launch.tiles.is_empty() && self.latest_runs().any(|run| run.closed.contains(&map.name));
            let out_of_reach = if missed { 1.0 } else { map.launch.out_of_reach() };
            Tested { map, covered: map.launch.covered() * 100.0, out_of_reach: out_of_reach * 100.0 }
        })
    }

    fn figures(&self) -> Vec<Figure<'_>> {
        let measured = self.latest_runs().any(|run| !run.chart.times.is_empty());
        let totals = Totals::of(self.latest_runs());
        let damaged: usize = self.sources.iter().map(|source| source.latest_skipped).sum();
        let single = [
            ("frames", Unit::Count, Some(totals.frames)),
            ("crashes", Unit::Count, Some(self.latest_crashes() as f64)),
            ("damaged", Unit::Count, Some(damaged as f64)),
            ("stuck", Unit::Count, Some(totals.stuck)),
            ("hitches", Unit::Count, measured.then_some(totals.hitches)),
            ("peaks", Unit::Count, measured.then_some(totals.peaks)),
            ("frame/p50", Unit::Ms, totals.frame_times.percentile(0.5)),
            ("frame/p99", Unit::Ms, totals.frame_times.percentile(0.99)),
        ];
        let mut figures = Vec::new();
        for (name, unit, value) in single {
            figures.extend(value.map(|value| Figure { name, unit, lowest: value, highest: value, map: None }));
        }
        for Tested { map, covered, out_of_reach } in self.tested() {
            for (name, unit, value) in [
                ("coverage", Unit::Percent, covered),
                ("unreachable", Unit::Percent, out_of_reach),
                ("passes", Unit::Count, map.launch.passes.into()),
            ] {
                figures.push(Figure { name, unit, lowest: value, highest: value, map: Some(&map.name) });
            }
        }
        for series in self.latest_runs().flat_map(|run| &run.chart.series).filter(|series| !series.points.is_empty()) {
            let (lowest, highest) = (series.lowest, series.highest);
            figures.push(Figure { name: &series.name, unit: series.unit, lowest, highest, map: None });
        }
        figures
    }
}

/// Whether a folder's latest launch played the passes that it was asked for. Another folder's do not make up for them.
fn judge_passes(source: &Source) -> Option<Verdict> {
    let wanted = source.latest_runs().filter_map(|run| run.passes_wanted).max()?;
    let figures = source.maps.iter().filter(|map| source.offers(map)).map(|map| {
        let passes = map.launch.passes.into();
        Figure { name: "passes", unit: Unit::Count, lowest: passes, highest: passes, map: Some(&map.name) }
    });
    Some(judge(format!("passes<{wanted}").parse().expect("it is well formed"), &figures.collect::<Vec<_>>()))
}

fn judge(condition: Condition, figures: &[Figure<'_>]) -> Verdict {
    let value = |figure: &Figure<'_>| if condition.above { figure.highest } else { figure.lowest };
    let named = figures.iter().filter(|figure| fits(&condition.pattern, figure.name));
    let (failed, finding) = match named.max_by(|a, b| condition.excess(value(a)).total_cmp(&condition.excess(value(b))))
    {
        Some(worst) => {
            let place = worst.map.map(|map| format!(" on {map}")).unwrap_or_default();
            (
                condition.excess(value(worst)) > 0.0,
                format!("{} was {}{place}", worst.name, worst.unit.show(value(worst))),
            )
        }
        None => (true, format!("no figure called {} was recorded", condition.pattern)),
    };
    Verdict { condition, failed, finding }
}
