//! Watching the frames: stats, slow frames, triggers and clips.
//!
//! All of it happens between frames, under the autoplayer's own memory tag, so that it cannot set off a trigger.

mod blame;
mod clip_buffer;
pub(crate) mod clips;
mod crowding;
pub(crate) mod figures;
pub(crate) mod hitches;
pub(crate) mod memory;
mod table;
pub(crate) mod writer_thread;

use std::time::{Duration, Instant};

use glam::Vec2;
use hemiola_trace::{Label, Recorder};

use crate::condition::fits;
use crate::coverage::MapCoverage;
use crate::run::{Heat, Moment, Place, Run, SlowFrame, TileTime, Unit, WORST_FRAMES, unix_time};
use crate::{Error, Settings, say};
use clip_buffer::ClipBuffer;
use clips::{Event, Trigger};
use crowding::Crowding;
use figures::{Crossing, Figures};
use hitches::Recent;
use memory::Levels;
use table::{Row, Table};
use writer_thread::WriterThread;

/// Seconds of game time between the pictures of a clip.
const PICTURE_INTERVAL: f64 = 0.1;
/// The trace keeps this many events of each thread for each second of a clip.
const EVENTS_A_SECOND: f64 = 20_000.0;
/// The real time between two writes to the CSV file.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);

const CROWDED: &str = "a busy machine kept the game waiting for a core";
const GPU: &str = "the GPU";

/// A frame that has just ended.
pub(crate) struct Frame<'a> {
    pub map: &'a MapCoverage,
    pub at: Vec2,
    /// No later than its beginning, and later than the end of the one before.
    pub since: Instant,
    pub ended: Instant,
    pub work: Duration,
    /// It counts as no shorter than this.
    pub gpu: Duration,
    /// How many frames have been played since arriving on the map.
    pub on_map: u64,
}

impl Frame<'_> {
    fn ms(&self) -> f64 {
        self.work.max(self.gpu).as_secs_f64() * 1e3
    }
}

pub(crate) struct Observer {
    settings: Settings,
    pub recorder: Recorder,
    /// A zone of this name shows which timeline is the game thread's.
    marker: Label,
    crowding: Crowding,
    figures: Figures,
    levels: Levels,
    crossings: Vec<Crossing>,
    /// For each of the settings' triggers, the game time until which it rests.
    resting: Vec<f64>,
    recent: Recent,
    pub clip_buffer: ClipBuffer,
    table: WriterThread<Table>,
    rows: Vec<Row>,
    columns: usize,
    /// The frames since the last sample, and their total time.
    unsampled: (u32, f64),
    next_sample: f64,
    flushed: Instant,
}

impl Observer {
    pub(crate) fn start(settings: &Settings, run: &mut Run) -> Result<Self, Error> {
        let table = Table::new(&settings.folder, run.number, settings.max_stats_bytes);
        Ok(Self {
            settings: settings.clone(),
            recorder: Recorder::rolling(((settings.clip_length.as_secs_f64() + 1.0) * EVENTS_A_SECOND) as usize)?,
            marker: Label::new("autoplay: find the cause"),
            crowding: Crowding::of_this_thread(),
            figures: Figures::new(settings, &mut run.chart),
            levels: Levels::default(),
            crossings: Vec::new(),
            resting: vec![0.0; settings.triggers.len()],
            recent: Recent::default(),
            clip_buffer: ClipBuffer::start(settings, run.number)?,
            table: WriterThread::start("autoplay stats", table)
                .map_err(Error::file("start writing to", &settings.folder))?,
            rows: Vec::new(),
            columns: 0,
            unsampled: (0, 0.0),
            next_sample: 0.0,
            flushed: Instant::now(),
        })
    }

    /// `run` already counts this frame.
    pub(crate) fn observe(&mut self, frame: &Frame<'_>, run: &mut Run) {
        let ms = frame.ms();
        let (number, seconds) = (run.frames, run.seconds);
        let moment = || Moment { frame: number, seconds, place: Place::new(&frame.map.name, frame.at) };
        let disturbed = self.clip_buffer.begin_frame(seconds, frame.since);
        self.levels.read();
        if frame.on_map <= 1 {
            self.recent.clear();
        }
        if frame.on_map <= u64::from(self.settings.warm_up_frames) {
            // A map's first loading sets the level. If a later one needs more, that is worth a clip.
            if run.heat.iter().all(|heat| heat.map != frame.map.name) && self.levels.total > self.levels.last_peak {
                self.levels.mark_peak();
            }
        } else {
            self.time_frame(frame, &moment, disturbed, run);
            self.watch_figures(frame, &moment, disturbed, run);
            self.unsampled = (self.unsampled.0 + 1, self.unsampled.1 + ms);
            if seconds >= self.next_sample {
                self.sample(moment(), run);
            }
        }
        self.recent.add(ms);
        if frame.on_map > u64::from(self.settings.warm_up_frames)
            || run.heat.iter().any(|heat| heat.map == frame.map.name)
        {
            self.watch_memory(&moment, run);
        }
        if frame.ended.duration_since(self.flushed) > FLUSH_INTERVAL {
            self.flush();
            self.figures.read_resident();
        }
    }

    /// Saves a clip that has reached its end. The last frame's picture has come by now. Returns the time after that.
    pub(crate) fn prepare(&mut self, seconds: f64) -> Instant {
        self.clip_buffer.end_frame(seconds, &self.recorder);
        self.crowding.before_frame(Instant::now());
        Instant::now()
    }

    fn time_frame(&mut self, frame: &Frame<'_>, moment: &dyn Fn() -> Moment, disturbed: bool, run: &mut Run) {
        let ms = frame.ms();
        run.frame_times.add(ms);
        warm(run, frame, ms as f32);
        let is_hitch = |work: Duration| {
            let time = work.max(frame.gpu);
            time >= self.settings.shortest_hitch && self.recent.stands_out(time.as_secs_f64() * 1e3)
        };
        let hitch =
            is_hitch(frame.work) && !disturbed && is_hitch(frame.work - self.crowded(frame).unwrap_or_default());
        let rank = run.worst.partition_point(|worse| worse.ms >= ms);
        if !(hitch || rank < WORST_FRAMES) {
            return;
        }
        let mut causes = self.causes(frame);
        if disturbed {
            causes.push(("while a clip was being saved".to_owned(), 0.0));
        }
        let slow = SlowFrame { moment: moment(), ms, causes };
        if hitch {
            run.hitches += 1;
            hitches::tally(&mut run.hitch_groups, &slow);
            let text = format!("a frame took {}", Unit::Ms.show(ms));
            let cause = describe(&slow.causes);
            self.clip_buffer.note(Event { trigger: Trigger::Hitch, moment: moment(), text, cause, severity: ms });
        }
        run.worst.insert(rank, slow);
        run.worst.truncate(WORST_FRAMES);
    }

    /// The time spent waiting for a core, if that was most of the frame.
    fn crowded(&self, frame: &Frame<'_>) -> Option<Duration> {
        self.crowding.since(frame.since).map(|waited| waited.min(frame.work)).filter(|&waited| waited * 2 > frame.work)
    }

    fn causes(&self, frame: &Frame<'_>) -> Vec<(String, f64)> {
        if frame.gpu > frame.work {
            return vec![(GPU.to_owned(), frame.ms())];
        }
        let crowded = self.crowded(frame).map(|waited| (CROWDED.to_owned(), waited.as_secs_f64() * 1e3));
        drop(self.marker.zone());
        let zones = blame::causes(&self.recorder.excerpt(frame.since), self.marker, frame.since, frame.work);
        crowded.into_iter().chain(zones).collect()
    }

    fn watch_memory(&mut self, moment: &dyn Fn() -> Moment, run: &mut Run) {
        let Levels { total, last_peak, .. } = self.levels;
        if last_peak == 0 {
            self.levels.mark_peak();
        } else if total > last_peak.saturating_add(self.settings.peak_margin_bytes) {
            run.peaks += 1;
            let (severity, cause) = (total as f64, self.levels.growth());
            let text =
                format!("memory rose from {} to {}", Unit::Bytes.show(last_peak as f64), Unit::Bytes.show(severity));
            self.clip_buffer.note(Event { trigger: Trigger::Memory, moment: moment(), text, cause, severity });
            self.levels.mark_peak();
        }
    }

    fn watch_figures(&mut self, frame: &Frame<'_>, moment: &dyn Fn() -> Moment, disturbed: bool, run: &mut Run) {
        self.figures.discover(&self.settings, &mut run.chart, &self.levels);
        self.figures.read(&self.settings, frame.ms(), &self.levels, &mut self.crossings);
        while let Some(Crossing { figure, trigger, value }) = self.crossings.pop() {
            let (series, condition) = (&run.chart.series[figure], &self.settings.triggers[trigger]);
            if run.seconds < self.resting[trigger] || disturbed && series.unit == Unit::Ms {
                continue;
            }
            self.resting[trigger] = run.seconds + self.settings.clip_length.as_secs_f64();
            let text = format!("{condition}");
            let mut cause = format!("{} was {}", series.name, series.unit.show(value));
            if series.name == figures::FRAME_TIME {
                cause = format!("{cause}: {}", describe(&self.causes(frame)));
            }
            let severity = (condition.excess(value) / value.abs().max(1e-9)).min(1e9);
            self.clip_buffer.note(Event { trigger: Trigger::Stat, moment: moment(), text, cause, severity });
        }
    }

    fn sample(&mut self, moment: Moment, run: &mut Run) {
        let (frames, total_ms) = std::mem::take(&mut self.unsampled);
        // Half a millisecond early, or rounding would make every other row a frame longer.
        self.next_sample = moment.seconds + self.settings.sample_interval.as_secs_f64() - 5e-4;
        let values = self.figures.sample(moment.seconds, &mut run.chart);
        let new = &self.figures.chosen[std::mem::replace(&mut self.columns, values.len())..];
        let new_columns = new.iter().map(|&figure| run.chart.series[figure].name.clone()).collect();
        self.rows.push(Row {
            unix_time: unix_time(),
            moment,
            mean_ms: total_ms / f64::from(frames),
            new_columns,
            values,
        });
    }

    fn flush(&mut self) {
        self.flushed = Instant::now();
        let rows = std::mem::take(&mut self.rows);
        if !rows.is_empty() {
            // A row that fails must not cost the later ones their columns.
            self.table.queue(|table| rows.into_iter().map(|row| table.add(row)).reduce(Result::and).unwrap_or(Ok(())));
        }
    }

    /// Saves what is left. `last` is the run's last frame.
    pub(crate) fn finish(mut self, last: Moment, run: &mut Run) -> Result<(), Error> {
        if std::thread::panicking() {
            let (text, cause) = ("the game panicked".to_owned(), String::new());
            self.clip_buffer.note(Event { trigger: Trigger::Panic, moment: last.clone(), text, cause, severity: 0.0 });
        }
        if self.unsampled.0 > 0 {
            self.sample(last, run);
        }
        self.flush();
        let patterns = self.settings.stats.iter().chain(self.settings.triggers.iter().map(|trigger| &trigger.pattern));
        for pattern in patterns.filter(|_| !run.chart.times.is_empty()) {
            if !run.chart.series.iter().any(|series| fits(pattern, &series.name)) {
                say(format_args!("no figure is called {pattern}; a run that records * lists them all in its report"));
            }
        }
        self.clip_buffer.finish(run.seconds, &self.recorder).and(self.table.finish())
    }
}

/// Adds a frame to its map's heat map.
fn warm(run: &mut Run, frame: &Frame<'_>, ms: f32) {
    let MapCoverage { name, fingerprint, layout, .. } = frame.map;
    let same = |heat: &Heat| heat.map == *name && heat.layout == *layout;
    let index = run.heat.iter().position(same).unwrap_or_else(|| {
        let fingerprint = format!("{fingerprint:016x}");
        run.heat.push(Heat { map: name.clone(), fingerprint, layout: *layout, tiles: Default::default() });
        run.heat.len() - 1
    });
    if let Some(tile) = layout.tile_at(frame.at) {
        run.heat[index].tiles.entry(tile).or_default().merge(TileTime(1.0, ms, ms));
    }
}

pub(crate) fn describe(causes: &[(String, f64)]) -> String {
    let one =
        |(name, ms): &(String, f64)| if *ms > 0.0 { format!("{name} ({})", Unit::Ms.show(*ms)) } else { name.clone() };
    causes.iter().map(one).collect::<Vec<_>>().join(", ")
}
