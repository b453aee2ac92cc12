//! What one run leaves for the report: `runs/NNNNNN.json`. It stays small however long the run lasts.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::coverage::Layout;
use crate::record::hitches::HitchGroup;

pub(crate) const WORST_FRAMES: usize = 20;
/// The most points in a chart. Beyond it, each two become one.
const POINTS: usize = 256;
const STUCK_SPOTS: usize = 500;
/// Stuck spots nearer than this many metres are one.
const SAME_SPOT: f32 = 4.0;
/// Histogram buckets for each doubling of the frame time, which puts percentiles within 1.1%.
const BUCKETS: f64 = 32.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub map: String,
    pub x: f32,
    pub z: f32,
}

impl Place {
    pub(crate) fn new(map: &str, at: Vec2) -> Self {
        // JSON cannot spell a position that is not finite.
        let [x, z] =
            at.to_array().map(|metres| (metres * 10.0).round() / 10.0).map(|v| if v.is_finite() { v } else { 0.0 });
        Self { map: map.to_owned(), x, z }
    }

    pub(crate) fn point(&self) -> Vec2 {
        Vec2::new(self.x, self.z)
    }

    pub(crate) fn is_near(&self, other: &Self) -> bool {
        self.map == other.map && self.point().distance(other.point()) < SAME_SPOT
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:.0}, {:.0})", self.map, self.x, self.z)
    }
}

/// When and where, within a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub frame: u64,
    /// Of game time.
    pub seconds: f64,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    #[default]
    Count,
    Ms,
    Bytes,
    Percent,
}

impl Unit {
    pub(crate) fn show(self, value: f64) -> String {
        let digits = |value: f64| {
            let decimals = [100.0, 10.0, 1.0].iter().filter(|&&limit| value.abs() < limit).count();
            format!("{value:.*}", if value.fract() == 0.0 { 0 } else { decimals })
        };
        match self {
            Self::Count => digits(value),
            Self::Percent => format!("{}%", digits(value)),
            Self::Ms => format!("{} ms", digits(value)),
            Self::Bytes => {
                let power = (value.abs().max(1.0).log2() as usize / 10).min(3);
                format!("{} {}", digits(value / 1024_f64.powi(power as i32)), ["B", "KiB", "MiB", "GiB"][power])
            }
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Series {
    pub name: String,
    pub unit: Unit,
    pub lowest: f64,
    pub highest: f64,
    /// The highest value up to each of the chart's times. It is 0 before the figure existed.
    pub points: Vec<f32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Chart {
    pub times: Vec<f32>,
    pub series: Vec<Series>,
    /// How often the points have been halved, and how many more samples the last point takes.
    #[serde(skip)]
    grain: (u32, u32),
}

impl Chart {
    /// Adds one value for each series.
    pub(crate) fn add(&mut self, seconds: f64, values: &[f64]) {
        let (halvings, room) = &mut self.grain;
        if *room == 0 {
            if self.times.len() == POINTS {
                let columns = self.series.iter_mut().map(|series| &mut series.points);
                for points in columns.chain([&mut self.times]) {
                    *points = points.chunks(2).map(|pair| pair.iter().copied().fold(f32::MIN, f32::max)).collect();
                }
                *halvings += 1;
            }
            self.times.push(0.0);
            *room = 1 << *halvings;
        }
        *room -= 1;
        let last = self.times.len() - 1;
        self.times[last] = seconds as f32;
        for (series, &value) in self.series.iter_mut().zip(values) {
            let value = (value as f32).clamp(f32::MIN, f32::MAX);
            let value = series.points.get(last).map_or(value, |earlier| earlier.max(value));
            series.points.resize(last + 1, 0.0);
            series.points[last] = value;
        }
    }
}

/// Frame times, in buckets that grow with the time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Histogram(Vec<u64>);

impl Histogram {
    pub(crate) fn add(&mut self, ms: f64) {
        let bucket = ((ms * 1e3).max(1.0).log2() * BUCKETS).round() as usize;
        self.0.resize(self.0.len().max(bucket + 1), 0);
        self.0[bucket] += 1;
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(sum, count)| *sum = sum.saturating_add(*count));
    }

    /// The time in milliseconds that this share of the frames stayed within.
    pub(crate) fn percentile(&self, share: f64) -> Option<f64> {
        let mut left = (self.0.iter().map(|&count| count as f64).sum::<f64>() * share).max(1.0);
        let bucket = self.0.iter().position(|&count| {
            left -= count as f64;
            left <= 0.0
        })?;
        Some((bucket as f64 / BUCKETS).exp2() / 1e3)
    }
}

/// The frames that were played on one tile: their number, and their total and longest time in milliseconds.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TileTime(pub f32, pub f32, pub f32);

impl TileTime {
    pub(crate) fn merge(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1, self.2.max(other.2));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heat {
    pub map: String,
    pub fingerprint: String,
    pub layout: Layout,
    pub tiles: BTreeMap<usize, TileTime>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SlowFrame {
    pub moment: Moment,
    pub ms: f64,
    /// The zones that took the most time of their own, outermost name first, with that time.
    pub causes: Vec<(String, f64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StuckSpot {
    pub first: Moment,
    pub times: u32,
    /// Whether the player had to start the map again.
    pub trapped: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    pub number: u32,
    /// The number of the first run under the same supervisor.
    pub launch: u32,
    /// Seconds since 1970.
    pub started: u64,
    pub about: String,
    #[serde(default)]
    pub build: String,
    /// What the user typed to start the launch.
    #[serde(default)]
    pub command: String,
    pub seed: u64,
    #[serde(default)]
    pub passes_wanted: Option<u32>,
    /// Set in every save but the last, so it stays set if the process dies.
    #[serde(default)]
    pub unfinished: bool,
    /// Where the player was when this was saved.
    #[serde(default)]
    pub last: Option<Moment>,
    /// The maps that the game offered.
    #[serde(default)]
    pub maps: Vec<String>,
    /// Those that the player could not travel to.
    #[serde(default)]
    pub closed: Vec<String>,
    pub frames: u64,
    pub seconds: f64,
    pub hitches: u64,
    #[serde(default)]
    pub hitch_groups: Vec<HitchGroup>,
    pub peaks: u64,
    pub frame_times: Histogram,
    pub worst: Vec<SlowFrame>,
    pub stuck: Vec<StuckSpot>,
    pub heat: Vec<Heat>,
    pub chart: Chart,
}

impl Run {
    /// Returns whether the spot is a new one.
    pub(crate) fn note_stuck(&mut self, moment: Moment, trapped: bool) -> bool {
        let known = self.stuck.iter().position(|spot| spot.first.place.is_near(&moment.place));
        let full = (self.stuck.len() == STUCK_SPOTS).then_some(STUCK_SPOTS - 1);
        match known.or(full).map(|index| &mut self.stuck[index]) {
            Some(spot) => (spot.times, spot.trapped) = (spot.times + 1, spot.trapped || trapped),
            None => self.stuck.push(StuckSpot { first: moment, times: 1, trapped }),
        }
        known.or(full).is_none()
    }
}

pub(crate) fn unix_time() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// Seconds since 1970, as a date and a time of day.
pub(crate) fn date(seconds: u64) -> String {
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
