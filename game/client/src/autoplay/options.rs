//! The command line of `groveback autoplay`.

use std::{path::PathBuf, time::Duration};

use clap::{Parser, ValueEnum, value_parser};
use hemiola_autoplay::{Condition, Policy, Settings};

use super::faults::Injected;
use crate::options::Options;

const MIB: f64 = 1_048_576.0;

#[derive(Debug, Parser)]
#[command(about = "Plays unattended, and reports hitches, memory peaks, stuck spots and crashes in DIR/report.html")]
#[command(name = "groveback autoplay", bin_name = "groveback autoplay", long_about = None, after_help = None::<&str>)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(mut_arg("map", |map| map.help("Test this map alone [default: each map in turn]")))]
#[command(mut_arg("headless", |flag| flag.help("Only simulate")))]
#[command(mut_arg("offscreen", |flag| flag.help("Draw without a window")))]
#[command(mut_arg("frames", |flag| flag.help("Stop after N frames [default: at Ctrl-C]")))]
#[command(mut_arg("draw_from", |flag| flag.help("Simulate the first N frames without drawing them")))]
pub struct Arguments {
    /// The folder for everything; a later run goes on from its coverage
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Stop after this much real time [default: play until Ctrl-C]
    #[arg(long, value_name = "N", value_parser = amount, conflicts_with = "frames")]
    minutes: Option<f64>,
    /// Stop after this many whole passes of every map
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    passes: Option<u32>,
    /// Restart the game after a panic, an abort, a kill or a hang
    #[arg(long)]
    pub supervise: bool,
    /// Exit with status 1 if this holds, such as 'coverage<90%' or 'frame/p99>20ms' [always, unless you give the
    /// figure a limit: crashes>0, frames<1, unreachable>25%, damaged>0, and passes<N with --passes]
    #[arg(long, value_name = "CONDITION")]
    fail_if: Vec<Condition>,
    /// What the report calls this build, such as its commit
    #[arg(long, value_name = "TEXT")]
    build: Option<String>,
    /// Play nothing, and write one report on these folders
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["minutes", "frames", "passes", "supervise"])]
    pub merge: Vec<PathBuf>,

    /// How to choose goals
    #[arg(long, value_enum, default_value = "coverage", help_heading = "Exploring")]
    policy: PolicyChoice,
    /// The extra cost of a metre of visited ground; 0 switches it off
    #[arg(long, value_name = "F", default_value_t = defaults().visited_cost, help_heading = "Exploring")]
    visited_cost: f32,
    /// The side of the squares that coverage is counted in
    #[arg(long, value_name = "METRES", default_value_t = defaults().tile_size, help_heading = "Exploring")]
    tile: f32,
    /// The coverage that completes a pass
    #[arg(long, value_name = "PERCENT", default_value_t = defaults().pass_share * 100.0, help_heading = "Exploring")]
    pass_at: f32,
    /// Game time on a map before choosing again
    #[arg(long, value_name = "SECONDS", value_parser = amount, help_heading = "Exploring")]
    #[arg(default_value_t = defaults().stay.as_secs_f64())]
    stay: f64,
    /// Milliseconds of game time for each frame without a window; long steps cover ground sooner [default: 1/60 s]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=250), help_heading = "Exploring")]
    #[arg(conflicts_with = "connect")]
    pub step_ms: Option<u64>,
    /// The most real time whose coverage a kill can cost
    #[arg(long, value_name = "SECONDS", value_parser = amount, help_heading = "Exploring")]
    #[arg(default_value_t = defaults().save_interval.as_secs_f64())]
    save_interval: f64,

    /// The figures to record, by name; * stands for any text
    #[arg(long, value_name = "PATTERN", default_value = "*", help_heading = "Recording")]
    stats: Vec<String>,
    /// Game time for each row of the CSV files; 0 gives every frame a row
    #[arg(long, value_name = "SECONDS", value_parser = amount, help_heading = "Recording")]
    #[arg(default_value_t = defaults().sample_interval.as_secs_f64())]
    sample_interval: f64,
    /// A hitch takes at least this many milliseconds, and twice as long as the frames before it
    #[arg(long, value_name = "N", value_parser = amount, help_heading = "Recording")]
    #[arg(default_value_t = defaults().shortest_hitch.as_secs_f64() * 1e3)]
    hitch_ms: f64,
    /// By how much memory must pass its last peak
    #[arg(long, value_name = "MIB", value_parser = amount, help_heading = "Recording")]
    #[arg(default_value_t = defaults().peak_margin_bytes as f64 / MIB)]
    peak_margin: f64,
    /// Also save a clip when this comes to hold, such as 'ticks/*/spent>3ms'
    #[arg(long, value_name = "CONDITION", help_heading = "Recording")]
    trigger: Vec<Condition>,
    /// The length of a clip, up to 60
    #[arg(long, value_name = "SECONDS", value_parser = amount, help_heading = "Recording")]
    #[arg(default_value_t = defaults().clip_length.as_secs_f64())]
    clip_length: f64,
    /// How long after its event a clip ends [default: a third of its length]
    #[arg(long, value_name = "SECONDS", value_parser = amount, help_heading = "Recording")]
    clip_after: Option<f64>,
    /// The most disk space for clips
    #[arg(long, value_name = "MIB", value_parser = amount, help_heading = "Recording")]
    #[arg(default_value_t = defaults().max_clips_bytes as f64 / MIB)]
    clip_cap: f64,
    /// The most disk space for CSV files
    #[arg(long, value_name = "MIB", value_parser = amount, help_heading = "Recording")]
    #[arg(default_value_t = defaults().max_stats_bytes as f64 / MIB)]
    stats_cap: f64,
    /// Only explore: no stats, frame times or clips
    #[arg(long, conflicts_with_all = ["stats", "trigger"], help_heading = "Recording")]
    pub no_record: bool,

    /// Real time without a frame that counts as a hang
    #[arg(long, value_name = "SECONDS", value_parser = amount, requires = "supervise", help_heading = "Faults")]
    #[arg(default_value_t = defaults().hang_after.as_secs_f64())]
    hang_after: f64,
    /// Suffer a hitch, spike, panic, abort or hang at this game time in each run, such as hitch@20
    #[arg(long, value_name = "FAULT@SECONDS", help_heading = "Faults")]
    pub inject: Vec<Injected>,

    #[command(flatten, next_help_heading = "The game")]
    pub game: Options,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum PolicyChoice {
    Coverage,
    Random,
}

fn defaults() -> Settings {
    Settings::new("")
}

/// A number that any duration or size can hold.
pub fn amount(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (0.0..=1e9).contains(number));
    number.ok_or_else(|| "expected a number from 0 to 1000000000".to_owned())
}

impl Arguments {
    pub fn settings(&self) -> Settings {
        let seconds = Duration::from_secs_f64;
        let mut settings = Settings::new(&self.out);
        let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
        let version = format!("version {}, {profile} profile", env!("CARGO_PKG_VERSION"));
        settings.build = self.build.iter().cloned().chain([version]).collect::<Vec<_>>().join("; ");
        settings.force = self.game.force;
        settings.seed = self.game.content.seed;
        settings.frames = self.game.frames;
        settings.duration = self.minutes.map(|minutes| seconds(minutes * 60.0));
        settings.passes = self.passes;
        settings.policy = match self.policy {
            PolicyChoice::Coverage => Policy::Coverage,
            PolicyChoice::Random => Policy::Random,
        };
        settings.visited_cost = self.visited_cost;
        settings.tile_size = self.tile;
        settings.pass_share = self.pass_at / 100.0;
        settings.stay = seconds(self.stay);
        settings.save_interval = seconds(self.save_interval);
        settings.record = !self.no_record;
        settings.stats = self.stats.clone();
        settings.sample_interval = seconds(self.sample_interval);
        settings.shortest_hitch = seconds(self.hitch_ms / 1e3);
        settings.peak_margin_bytes = (self.peak_margin * MIB) as usize;
        settings.triggers = self.trigger.clone();
        settings.thresholds = self.fail_if.clone();
        settings.clip_length = seconds(self.clip_length);
        settings.clip_after = seconds(self.clip_after.unwrap_or(self.clip_length / 3.0));
        settings.max_clips_bytes = (self.clip_cap * MIB) as u64;
        settings.max_stats_bytes = (self.stats_cap * MIB) as u64;
        settings.hang_after = seconds(self.hang_after);
        settings
    }
}
