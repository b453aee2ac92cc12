//! One quantity over several runs.

use std::ops::{Div, Mul};

/// Its value in each run. Empty if some run lacks it.
#[derive(Clone, Default)]
pub(super) struct Figure(pub(super) Vec<f64>);

impl Figure {
    fn sorted(&self) -> Option<Vec<f64>> {
        let mut values = self.0.clone();
        values.sort_by(f64::total_cmp);
        (!values.is_empty() && values.iter().all(|value| value.is_finite())).then_some(values)
    }

    pub(super) fn median(&self) -> Option<f64> {
        self.sorted().map(|values| values[values.len() / 2])
    }

    /// The median alone.
    pub(super) fn short(&self) -> String {
        self.median().map_or("-".to_owned(), |median| number(median, median))
    }

    /// The median and the range, unless the runs agree in every digit shown.
    pub(super) fn ranged(&self) -> String {
        let Some(values) = self.sorted() else { return "-".to_owned() };
        let median = values[values.len() / 2];
        let [least, most] = [values[0], values[values.len() - 1]].map(|value| number(value, median));
        if least == most { least } else { format!("{} ({least}–{most})", self.short()) }
    }
}

/// With about three digits for a number the size of `typical`.
fn number(value: f64, typical: f64) -> String {
    match typical {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => thousands(value.round() as u64),
    }
}

fn thousands(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", thousands(value / 1000), value % 1000) }
}

/// Run by run: times from different runs are never compared.
impl Div for Figure {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self(self.0.iter().zip(other.0).map(|(own, other)| own / other).collect())
    }
}

impl Mul<f64> for Figure {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.iter().map(|value| value * factor).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_is_the_median_of_the_runs_ratios() {
        let ratio = Figure(vec![10.0, 30.0, 20.0]) / Figure(vec![10.0, 10.0, 40.0]);
        assert_eq!(ratio.ranged(), "1.00 (0.50–3.00)");
        assert_eq!((ratio * 2004.0).ranged(), "2,004 (1,002–6,012)");
        assert_eq!(Figure(vec![1.001, 1.002, 1.003]).ranged(), "1.00");
        assert_eq!((Figure(vec![1.0]) / Figure::default()).ranged(), "-");
        assert_eq!((Figure(vec![1.0]) / Figure(vec![0.0])).ranged(), "-");
    }
}
