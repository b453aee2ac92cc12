//! Percentiles of a per-frame figure, in bounded memory.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

/// The values that a figure took. Percentiles keep three significant digits; the extremes are exact.
pub struct Series {
    histogram: Histogram<u32>,
    min: u64,
    max: u64,
}

impl Default for Series {
    fn default() -> Self {
        Self { histogram: Histogram::new(3).expect("three digits are within the limit of five"), min: u64::MAX, max: 0 }
    }
}

impl Series {
    pub fn add(&mut self, value: u64) {
        if self.histogram.record(value).is_err() {
            self.histogram.saturating_record(value);
        }
        self.min = self.min.min(value);
        self.max = self.max.max(value);
    }

    pub fn add_time(&mut self, time: Duration) {
        self.add(time.as_nanos() as u64);
    }

    pub fn is_empty(&self) -> bool {
        self.histogram.is_empty()
    }

    pub fn counts(&self) -> Spread<u64> {
        self.spread(|count| count)
    }

    /// The spread of what [`Series::add_time`] was given.
    pub fn milliseconds(&self) -> Spread<f64> {
        self.spread(|nanoseconds| milliseconds(Duration::from_nanos(nanoseconds)))
    }

    fn spread<T>(&self, unit: impl Fn(u64) -> T) -> Spread<T> {
        let at = |quantile| unit(self.histogram.value_at_quantile(quantile).min(self.max));
        Spread { min: unit(self.min.min(self.max)), p50: at(0.5), p99: at(0.99), max: unit(self.max) }
    }
}

/// How a figure was distributed over the frames. All zero if there were none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread<T> {
    pub min: T,
    pub p50: T,
    pub p99: T,
    pub max: T,
}

/// `time` in milliseconds, to a tenth of a microsecond.
pub fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e7).round() / 1e4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_ranks_and_extremes_are_exact() {
        let mut series = Series::default();
        assert_eq!(series.counts(), Spread { min: 0, p50: 0, p99: 0, max: 0 });
        (1..200).for_each(|value| series.add(value));
        series.add(1_234_567);
        assert_eq!(series.counts(), Spread { min: 1, p50: 100, p99: 198, max: 1_234_567 });
    }
}
