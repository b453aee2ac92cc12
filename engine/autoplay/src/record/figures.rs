//! Every stat and memory tag, read once a frame.

use hemiola_trace::{MemorySnapshot, MemoryTag, Stat, StatKind};

use super::memory::{Levels, is_own};
use crate::Settings;
use crate::condition::fits;
use crate::run::{Chart, Series, Unit};

pub(crate) const FRAME_TIME: &str = "frame/time";
pub(crate) const MEMORY: &str = "memory/";
pub(crate) const MEMORY_TOTAL: &str = "memory/total";

#[derive(Clone, Copy)]
enum Source {
    FrameTime,
    Stat(Stat),
    /// An index into [`Levels::tags`].
    Tag(usize),
    Total,
    Own,
    Resident,
}

struct Figure {
    source: Source,
    /// Since the last sample.
    low: f64,
    high: f64,
    /// Whether any sample has held it yet.
    sampled: bool,
}

/// One figure under one of the settings' triggers.
struct Watch {
    figure: usize,
    trigger: usize,
    /// It stays quiet until the figure has been back within its threshold.
    holds: bool,
}

/// A figure that has just passed a trigger's threshold.
pub(super) struct Crossing {
    pub figure: usize,
    pub trigger: usize,
    pub value: f64,
}

/// The figures that are recorded, in the order of the chart's series.
#[derive(Default)]
pub(super) struct Figures {
    all: Vec<Figure>,
    /// Those that the CSV files hold. Memory is charted in any case.
    pub chosen: Vec<usize>,
    watches: Vec<Watch>,
    stats_seen: usize,
    tags_seen: usize,
    resident: Option<usize>,
}

impl Figures {
    pub(super) fn new(settings: &Settings, chart: &mut Chart) -> Self {
        let mut figures = Self::default();
        figures.read_resident();
        figures.add(settings, chart, FRAME_TIME, Unit::Ms, Source::FrameTime);
        figures.add(settings, chart, MEMORY_TOTAL, Unit::Bytes, Source::Total);
        figures.add(settings, chart, "autoplay/memory", Unit::Bytes, Source::Own);
        if figures.resident.is_some() {
            figures.add(settings, chart, "process/resident", Unit::Bytes, Source::Resident);
        }
        figures
    }

    /// Asks the operating system, which is too slow for every frame.
    pub(super) fn read_resident(&mut self) {
        self.resident = MemorySnapshot::take().resident_bytes;
    }

    /// Takes in the stats and tags that have been made since the last call.
    pub(super) fn discover(&mut self, settings: &Settings, chart: &mut Chart, levels: &Levels) {
        for stat in Stat::all().skip(self.stats_seen) {
            let unit = match stat.kind() {
                StatKind::Timer => Unit::Ms,
                StatKind::Bytes => Unit::Bytes,
                _ => Unit::Count,
            };
            self.add(settings, chart, stat.name(), unit, Source::Stat(stat));
            self.stats_seen += 1;
        }
        for (index, tag) in MemoryTag::all().enumerate().take(levels.tags.len()).skip(self.tags_seen) {
            if !is_own(tag) {
                self.add(settings, chart, &format!("{MEMORY}{}", tag.name()), Unit::Bytes, Source::Tag(index));
            }
            self.tags_seen += 1;
        }
    }

    fn add(&mut self, settings: &Settings, chart: &mut Chart, name: &str, unit: Unit, source: Source) {
        let figure = self.all.len();
        let conditions = settings.triggers.iter().chain(&settings.thresholds).map(|condition| &condition.pattern);
        let chosen =
            matches!(source, Source::FrameTime) || settings.stats.iter().chain(conditions).any(|p| fits(p, name));
        if !(chosen || matches!(source, Source::Tag(_) | Source::Total)) {
            return;
        }
        self.chosen.extend(chosen.then_some(figure));
        let triggers = settings.triggers.iter().enumerate().filter(|(_, trigger)| fits(&trigger.pattern, name));
        self.watches.extend(triggers.map(|(trigger, _)| Watch { figure, trigger, holds: false }));
        self.all.push(Figure { source, low: f64::MAX, high: f64::MIN, sampled: false });
        chart.series.push(Series { name: name.to_owned(), unit, ..Series::default() });
    }

    /// Reads every figure after a frame of `ms`.
    pub(super) fn read(&mut self, settings: &Settings, ms: f64, levels: &Levels, crossings: &mut Vec<Crossing>) {
        let resident = self.resident;
        let value = |source| match source {
            Source::FrameTime => ms,
            Source::Stat(stat) => stat.get(),
            Source::Tag(index) => levels.tags[index].level as f64,
            Source::Total => levels.total as f64,
            Source::Own => levels.own as f64,
            Source::Resident => resident.unwrap_or(0) as f64,
        };
        for figure in &mut self.all {
            let value = value(figure.source);
            if value.is_finite() {
                (figure.low, figure.high) = (figure.low.min(value), figure.high.max(value));
            }
        }
        for Watch { figure, trigger, holds } in &mut self.watches {
            let value = value(self.all[*figure].source);
            let held = std::mem::replace(holds, settings.triggers[*trigger].excess(value) > 0.0);
            if *holds && !held {
                crossings.push(Crossing { figure: *figure, trigger: *trigger, value });
            }
        }
    }

    /// Adds each figure's highest value since the last sample to the chart, and returns the chosen ones.
    pub(super) fn sample(&mut self, seconds: f64, chart: &mut Chart) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.all.len());
        for (figure, series) in self.all.iter_mut().zip(&mut chart.series) {
            let (low, high) =
                (std::mem::replace(&mut figure.low, f64::MAX), std::mem::replace(&mut figure.high, f64::MIN));
            if low <= high {
                let earlier = std::mem::replace(&mut figure.sampled, true).then_some((series.lowest, series.highest));
                (series.lowest, series.highest) = earlier.map_or((low, high), |(l, h)| (l.min(low), h.max(high)));
            }
            values.push(if low <= high { high } else { 0.0 });
        }
        chart.add(seconds, &values);
        self.chosen.iter().map(|&figure| values[figure]).collect()
    }
}
