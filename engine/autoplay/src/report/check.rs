//! Judging the results against thresholds.

use std::fmt;

use super::source::Source;
use super::{Report, Totals};
use crate::Condition;
use crate::condition::fits;
use crate::coverage::MapCoverage;
use crate::run::Unit;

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

impl Report {
    /// Returns the thresholds that fail, because their condition holds, and adds the verdicts to the report.
    ///
    /// Only each folder's latest launch counts, so that a crash which has since been fixed fails no later run. A
    /// threshold fails if it names no figure. Beside the recorded figures there are `crashes`, `hitches`, `peaks`,
    /// `stuck`, `frame/p50`, `frame/p99`, and `coverage`: what all runs have covered of that launch's least covered map.
    pub fn check(&mut self, thresholds: &[Condition]) -> Vec<Breach> {
        let figures = self.figures();
        let judge = |condition: &Condition| {
            let named = figures.iter().filter(|(name, ..)| fits(&condition.pattern, name));
            let values = named.map(|&(name, unit, low, high)| (name, unit, if condition.above { high } else { low }));
            let (failed, finding) = match values.max_by(|a, b| condition.excess(a.2).total_cmp(&condition.excess(b.2)))
            {
                Some((name, unit, value)) => {
                    (condition.excess(value) > 0.0, format!("{name} was {}", unit.show(value)))
                }
                None => (true, format!("no figure called {} was recorded", condition.pattern)),
            };
            Verdict { condition: condition.clone(), failed, finding }
        };
        self.verdicts = thresholds.iter().map(judge).collect();
        let failed = self.verdicts.iter().filter(|verdict| verdict.failed);
        failed
            .map(|verdict| Breach { condition: verdict.condition.clone(), finding: verdict.finding.clone() })
            .collect()
    }

    /// Each figure's name, unit, lowest and highest value.
    fn figures(&self) -> Vec<(&str, Unit, f64, f64)> {
        let runs = || self.sources.iter().flat_map(Source::latest_runs);
        let crashes =
            self.sources.iter().flat_map(|source| source.crashes.iter().filter(|c| c.launch == source.launch));
        let measured = runs().any(|run| !run.chart.times.is_empty());
        let totals = Totals::of(runs());
        // A map that has left the game can never be covered further.
        let offered = |map: &&MapCoverage| runs().any(|run| run.maps.is_empty() || run.maps.contains(&map.name));
        let coverage = self.maps.iter().filter(offered).map(|map| map.covered() * 100.0).min_by(f64::total_cmp);
        let single = [
            ("crashes", Unit::Count, Some(crashes.count() as f64)),
            ("stuck", Unit::Count, Some(totals.stuck)),
            ("hitches", Unit::Count, measured.then_some(totals.hitches)),
            ("peaks", Unit::Count, measured.then_some(totals.peaks)),
            ("frame/p50", Unit::Ms, totals.frame_times.percentile(0.5)),
            ("frame/p99", Unit::Ms, totals.frame_times.percentile(0.99)),
            ("coverage", Unit::Percent, coverage),
        ];
        let single = single.into_iter().filter_map(|(name, unit, value)| Some((name, unit, value?, value?)));
        let series = runs().flat_map(|run| &run.chart.series).filter(|series| !series.points.is_empty());
        single.chain(series.map(|series| (series.name.as_str(), series.unit, series.lowest, series.highest))).collect()
    }
}
