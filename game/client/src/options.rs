//! The command line.

use std::{ffi::OsString, fmt, path::PathBuf, str::FromStr};

use clap::{Parser, ValueEnum, value_parser};
use groveback_flags::{Content, explain, named};
use groveback_sim::{Config, Strategy};

/// The longest side of a picture, in pixels. Every wgpu adapter reaches it.
const MAX_SIDE: u32 = 8192;

/// Groveback, the sample game of the Hemiola engine.
///
/// Opens a window where it can. With no display it plays a scripted tour offscreen and saves a picture; with no
/// graphics adapter it only simulates the tour.
#[derive(Debug, Parser)]
#[command(name = "groveback", version, allow_negative_numbers = true, args_override_self = true)]
#[command(after_help = "`groveback autoplay --help` tells how to let the game play and test itself.")]
pub struct Options {
    #[command(flatten)]
    pub content: Content,
    /// How the animals are ticked
    #[arg(long, default_value_t, value_parser = named::<Strategy>(Strategy::ALL.map(Strategy::name)))]
    pub strategy: Strategy,
    /// Simulate the scripted tour without drawing it
    #[arg(long, conflicts_with_all = ["offscreen", "screenshot"])]
    pub headless: bool,
    /// Draw the scripted tour without a window
    #[arg(long)]
    pub offscreen: bool,
    /// Stop after this many frames [default: the whole tour, or until the window is closed]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=u64::from(u32::MAX)))]
    pub frames: Option<u64>,
    /// Threads beside the game thread; 0 runs the whole frame on the game thread
    #[arg(long, value_name = "N", default_value_t = Config::default().workers)]
    pub workers: usize,
    /// Budget by counts, not time: the same state hash for any number of workers
    #[arg(long)]
    pub deterministic: bool,
    /// Size of the picture or window
    #[arg(long, value_name = "WxH", default_value = "1280x720")]
    pub size: Size,
    /// How much to draw; `auto` holds the target frame rate
    #[arg(long, value_enum, default_value_t = QualityChoice::Auto)]
    pub quality: QualityChoice,
    /// Frames a second to aim for, which also sets the budget [default: the display's rate, or 60]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1000))]
    pub target_fps: Option<u32>,
    /// Frames that may be begun before the GPU has finished the first of them; 1 waits for it in each frame
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=3))]
    pub frames_in_flight: u8,
    /// Spawn all of a harvest's debris in one frame, for comparison
    #[arg(long)]
    pub no_stagger: bool,
    /// Draw every plant in full, for comparison
    #[arg(long)]
    pub no_cull: bool,
    /// Save the last frame
    #[arg(long, value_name = "F.png")]
    pub screenshot: Option<PathBuf>,
    /// Save timings and counts
    #[arg(long, value_name = "F.json")]
    pub report: Option<PathBuf>,
    /// Save the zones in Chrome trace format
    #[arg(long, value_name = "F.json")]
    pub trace: Option<PathBuf>,
    /// Save the last frame's job graph, for Graphviz
    #[arg(long, value_name = "F.dot")]
    pub graph: Option<PathBuf>,
    /// Replace a file even if this program did not write it
    #[arg(long)]
    pub force: bool,
    /// Start afresh and keep nothing, here or on a server [default: a game in a window is saved in your data folder]
    #[arg(long)]
    pub no_save: bool,
    /// Begin at the start of the map with this name, in any letter case [default: where you left off, or beside the Elder]
    #[arg(long, value_name = "NAME")]
    pub map: Option<String>,
    /// Play on this ground, or recipe for one, and reload it when it or one of its sources is saved
    #[arg(long, value_name = "FILE", conflicts_with = "connect")]
    pub ground: Option<PathBuf>,
    /// Join a server, which chooses the scene, scale and seed. The game then keeps real time in every mode
    #[arg(long, value_name = "ADDR")]
    pub connect: Option<String>,
    /// A copy of the server's key file
    #[arg(long, value_name = "FILE", requires = "connect")]
    pub key: Option<PathBuf>,
    /// Your name on the server, which keeps a pack for each name that you use, and one for none
    #[arg(long, requires = "connect")]
    pub name: Option<String>,
    /// Simulate the tour's first N frames without drawing them, to reach a picture sooner
    #[arg(long, value_name = "N", default_value_t = 0, requires = "offscreen")]
    pub draw_from: u64,
    /// Start with the profiling overlay open; without a window there is none
    #[arg(long, conflicts_with_all = ["headless", "offscreen"])]
    pub overlay: bool,
    /// Start in the tick view: from above, with the animals coloured by the time since they ticked
    #[arg(long, conflicts_with = "headless")]
    pub tick_view: bool,
    /// Suffer this fault in the window's tenth frame, to see how it is handled
    #[arg(long, value_name = "FAULT", conflicts_with_all = ["headless", "offscreen"])]
    pub rehearse: Option<Fault>,
}

impl Options {
    /// Reads a command line. `--help` and `--version` print and exit; a mistake comes back as one line.
    pub fn read(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> Result<Self, String> {
        let options = Self::try_parse_from(arguments).map_err(explain)?;
        options.config().check().map_err(|error| error.to_string())?;
        Ok(options)
    }

    /// The part of the options that the simulation sees.
    pub fn config(&self) -> Config {
        Config {
            strategy: self.strategy,
            workers: self.workers,
            deterministic: self.deterministic,
            stagger: !self.no_stagger,
            target_fps: self.target_fps.unwrap_or(Config::default().target_fps),
            ..self.content.config()
        }
    }
}

/// The value of `--quality`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum QualityChoice {
    Auto,
    Low,
    Medium,
    High,
}

impl fmt::Display for QualityChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().as_ref().map_or("", |value| value.get_name()))
    }
}

/// The value of `--rehearse`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Fault {
    LostSurface,
    LostDevice,
    /// The surface cannot be configured, from the start.
    BadSurface,
}

/// Width and height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub [u32; 2]);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |side: &str| side.trim().parse().ok().filter(|pixels| (1..=MAX_SIDE).contains(pixels));
        text.split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some(Self([side(width)?, side(height)?])))
            .ok_or_else(|| format!("expected a size such as 1280x720, with sides of 1 to {MAX_SIDE}"))
    }
}
