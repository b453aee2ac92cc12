//! The rows of `profiling/results.json`.

use std::collections::BTreeMap;
use std::error::Error;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::figure::Figure;
use crate::{Group, Row};

/// The numbers of a row that are no measurement.
const FIXED: [&str; 5] = ["threads", "objects", "frames", "checksum", "budget_ns"];

/// One contender's results in one case, over several runs.
#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    /// Each figure's median.
    #[serde(flatten)]
    pub(super) row: Row,
    /// Each figure's value in each run, which gives its range.
    runs: BTreeMap<String, Vec<Value>>,
}

impl Measured {
    fn new(rows: &[&Row]) -> Result<Self, serde_json::Error> {
        let rows = rows.iter().map(serde_json::to_value).collect::<Result<Vec<_>, _>>()?;
        let (mut medians, mut runs) = (rows[0].clone(), BTreeMap::new());
        for (field, median) in medians.as_object_mut().into_iter().flatten() {
            let mut values: Vec<_> = rows.iter().map(|row| row[field].clone()).collect();
            if values.iter().any(Value::is_number) && !FIXED.contains(&field.as_str()) {
                runs.insert(field.clone(), values.clone());
                // A staleness that a run could not measure is worse than any that it could.
                let order = |value: &Value| value.as_f64().unwrap_or(f64::INFINITY);
                values.sort_by(|a, b| order(a).total_cmp(&order(b)));
                *median = values.swap_remove(rows.len() / 2);
            }
        }
        Ok(Self { row: serde_json::from_value(medians)?, runs })
    }

    /// The field of [`Row`] with this name.
    pub(super) fn get(&self, field: &str) -> Figure {
        let values = self.runs.get(field).and_then(|values| values.iter().map(Value::as_f64).collect());
        Figure(values.unwrap_or_default())
    }

    pub(super) fn over(&self, other: &Self, field: &str) -> Figure {
        self.get(field) / other.get(field)
    }

    pub(super) fn p99_over_budget(&self) -> Figure {
        let budget = self.row.freshness.as_ref().map_or(0, |freshness| freshness.budget_ns);
        self.get("p99_ns") * (budget as f64).recip()
    }

    pub(super) fn nanos_per_tick(&self) -> Figure {
        self.get("p50_ns") / self.get("ticks_per_frame")
    }

    /// In frames. If some never ticked, it is only known to be longer than the run.
    pub(super) fn longest_wait(&self) -> String {
        let over = if self.get("never_ticked").median() > Some(0.0) { "over " } else { "" };
        self.get("max_wait_frames").median().map_or_else(String::new, |frames| format!("{over}{frames}"))
    }

    pub(super) fn is_hemiola(&self) -> bool {
        self.row.contender.starts_with("hemiola")
    }
}

/// The contenders of one case.
#[derive(Clone, Copy)]
pub(super) struct Contest<'a>(pub(super) &'a [Measured]);

impl<'a> Contest<'a> {
    pub(super) fn name(self) -> &'a str {
        &self.0[0].row.case
    }

    pub(super) fn contender(self, name: &str) -> Option<&'a Measured> {
        self.0.iter().find(|measured| measured.row.contender == name)
    }

    /// The one with the least median time, but for Hemiola and those that are `left_out`.
    pub(super) fn strongest_peer(self, left_out: &[&str]) -> Option<&'a Measured> {
        let peers = self.0.iter().filter(|peer| !peer.is_hemiola() && !left_out.contains(&peer.row.contender.as_str()));
        peers.min_by_key(|peer| peer.row.p50_ns)
    }
}

/// Every published result.
#[derive(Default, Deserialize)]
pub struct Results(Vec<Measured>);

impl Results {
    /// Takes in the rows of several runs. Each case among them replaces all that was known of that case.
    ///
    /// # Errors
    /// If the contenders of a case did not all take part in the same odd number of runs.
    pub fn merge(&mut self, rows: &[Row]) -> Result<(), Box<dyn Error>> {
        let same_case = |a: &Row, b: &Row| (a.group, &a.case) == (b.group, &b.case);
        let same = |a: &Row, b: &Row| same_case(a, b) && (&a.contender, a.threads) == (&b.contender, b.threads);
        for first in distinct(rows.iter(), same_case) {
            let contenders = distinct(rows.iter().filter(|row| same_case(row, first)), same);
            let runs: Vec<Vec<_>> =
                contenders.iter().map(|one| rows.iter().filter(|row| same(row, one)).collect()).collect();
            if runs[0].len().is_multiple_of(2) || runs.iter().any(|own| own.len() != runs[0].len()) {
                return Err(format!("`{}` needs an odd number of runs, each with every contender", first.case).into());
            }
            let measured = runs.iter().map(|own| Measured::new(own)).collect::<Result<Vec<_>, _>>()?;
            let start = self.0.iter().position(|old| same_case(&old.row, first)).unwrap_or(self.0.len());
            self.0.retain(|old| !same_case(&old.row, first));
            self.0.splice(start..start, measured);
        }
        Ok(())
    }

    /// As JSON, with a line for each row.
    ///
    /// # Errors
    /// If a row cannot be written as JSON.
    pub fn to_json(&self) -> Result<String, serde_json::Error> {
        crate::files::json_lines(&self.0)
    }

    pub(super) fn medians(&self) -> Vec<Row> {
        self.0.iter().map(|measured| measured.row.clone()).collect()
    }

    pub(super) fn contests(&self, group: Group) -> impl Iterator<Item = Contest<'_>> {
        let cases = self.0.chunk_by(|a, b| (a.row.group, &a.row.case) == (b.row.group, &b.row.case));
        cases.filter(move |case| case[0].row.group == group).map(Contest)
    }

    pub(super) fn contest(&self, group: Group, case: &str) -> Option<Contest<'_>> {
        self.contests(group).find(|contest| contest.name() == case)
    }
}

fn distinct<'a>(rows: impl Iterator<Item = &'a Row>, same: impl Fn(&Row, &Row) -> bool) -> Vec<&'a Row> {
    let mut found: Vec<&Row> = Vec::new();
    for row in rows {
        if !found.iter().any(|earlier| same(earlier, row)) {
            found.push(row);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn row(case: &str, contender: &str, nanos: u64) -> Row {
        let row = json!({"group": "jobs", "case": case, "contender": contender, "objects": 1, "frames": 1,
            "p50_ns": nanos, "p99_ns": nanos, "max_ns": nanos, "mean_ns": nanos, "checksum": 0});
        serde_json::from_value(row).unwrap()
    }

    #[test]
    fn a_case_that_is_measured_again_is_replaced_whole_and_in_place() {
        let mut results = Results::default();
        results.merge(&[row("a", "x", 1), row("a", "y", 2), row("b", "x", 3)]).unwrap();
        results.merge(&[row("a", "x", 90), row("a", "x", 10), row("a", "x", 20)]).unwrap();
        let results: Results = serde_json::from_str(&results.to_json().unwrap()).unwrap();
        assert_eq!(results.medians(), [row("a", "x", 20), row("b", "x", 3)]);
        assert_eq!(results.0[0].get("p50_ns").ranged(), "20.0 (10.0–90.0)");
    }

    #[test]
    fn runs_that_do_not_pair_up_are_refused() {
        let uneven = [row("a", "x", 1), row("a", "y", 1), row("a", "x", 1), row("a", "x", 1)];
        assert!(Results::default().merge(&uneven).is_err() && Results::default().merge(&uneven[..3]).is_err());
    }
}
