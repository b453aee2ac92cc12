//! What to explore, what to record, and when to stop.

use std::path::PathBuf;
use std::time::Duration;

use crate::{Condition, Error};

/// The longest clip. Its pictures and its trace are kept in memory at all times.
const LONGEST_CLIP: Duration = Duration::from_secs(60);

/// How the autoplayer chooses where to go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// Towards unvisited ground, and around visited ground.
    #[default]
    Coverage,
    /// To reachable goals drawn at random, by the shortest paths.
    Random,
}

/// Settings for an [`Autoplayer`](crate::Autoplayer) and for [`supervise`](crate::supervise).
///
/// Durations are in game time, unless they say real time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Where everything is kept. It is created if need be.
    pub folder: PathBuf,
    /// Whether to replace a `report.html`, and set aside a `coverage.json`, that no autoplayer wrote. Default: no.
    pub force: bool,
    /// What the report says of the build, such as a version or a commit, beside the program's date and checksum.
    pub build: String,
    /// A line for the report, such as the game's scene and how it is drawn.
    pub about: String,
    /// The game's seed. It is recorded with each run and crash, and seeds the exploring.
    pub seed: u64,
    /// Whether the game keeps real time. If so, searches and clips go on in the background. If not, the game waits
    /// for them between frames, and a deterministic game always takes the same route. Default: no.
    pub real_time: bool,

    /// Stops after this many frames, counted over all restarts.
    pub frames: Option<u64>,
    /// Stops after this much real time.
    pub duration: Option<Duration>,
    /// Stops once this launch, with its restarts, has played this many whole passes of every map.
    pub passes: Option<u32>,

    /// How to choose goals.
    pub policy: Policy,
    /// The side of the squares that coverage is counted in, in metres. It is rounded to whole cells. Default: 8.
    pub tile_size: f32,
    /// A metre of visited ground costs this many metres more in a path search. Default: 12.
    pub visited_cost: f32,
    /// The share of the reachable tiles that completes a pass. Default: 0.95.
    pub pass_share: f32,
    /// How long to stay on a map before asking again which one most needs testing. Default: 10 minutes.
    pub stay: Duration,
    /// The player is stuck after this long without getting nearer. Default: 2 s.
    pub stuck_after: Duration,
    /// The most real time whose coverage a kill can cost. Default: 10 s.
    pub save_interval: Duration,

    /// Whether to record stats, frame times and clips, beside coverage and stuck spots. Default: yes.
    pub record: bool,
    /// The figures to record, by name. `*` stands for any text. Default: all.
    pub stats: Vec<String>,
    /// The time that one row of the CSV files covers. Default: 1 s.
    pub sample_interval: Duration,
    /// The frames after arriving on a map that are not measured. Default: 30.
    pub warm_up_frames: u32,
    /// A hitch is a frame that takes at least this long, and twice as long as those before it. On Linux, a frame
    /// that is long only because the game thread had no core is none. Default: 50 ms.
    pub shortest_hitch: Duration,
    /// By how many bytes memory must pass its last peak to count as a new one. Default: 8 MiB.
    pub peak_margin_bytes: usize,
    /// Further reasons for a clip.
    pub triggers: Vec<Condition>,
    /// What [`Report::check`](crate::Report::check) will be asked. Their figures are recorded whatever `stats` says.
    pub thresholds: Vec<Condition>,
    /// The length of a clip, up to a minute. Default: 6 s.
    pub clip_length: Duration,
    /// How long after its event a clip ends. Default: 2 s.
    pub clip_after: Duration,
    /// The most bytes of clips in the folder. The mildest go first. Default: 512 MiB.
    pub max_clips_bytes: u64,
    /// The most bytes of CSV files in the folder. The oldest go first. Default: 256 MiB.
    pub max_stats_bytes: u64,

    /// A supervised game hangs if it plays no frame for this much real time. Default: 30 s.
    pub hang_after: Duration,
    /// The real time before a restart. It doubles with each crash in a row, up to a minute. Default: 250 ms.
    pub back_off: Duration,
}

impl Settings {
    /// The defaults, which play until stopped.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            force: false,
            build: String::new(),
            about: String::new(),
            seed: 0,
            real_time: false,
            frames: None,
            duration: None,
            passes: None,
            policy: Policy::default(),
            tile_size: 8.0,
            visited_cost: 12.0,
            pass_share: 0.95,
            stay: Duration::from_secs(600),
            stuck_after: Duration::from_secs(2),
            save_interval: Duration::from_secs(10),
            record: true,
            stats: vec!["*".to_owned()],
            sample_interval: Duration::from_secs(1),
            warm_up_frames: 30,
            shortest_hitch: Duration::from_millis(50),
            peak_margin_bytes: 8 << 20,
            triggers: Vec::new(),
            thresholds: Vec::new(),
            clip_length: Duration::from_secs(6),
            clip_after: Duration::from_secs(2),
            max_clips_bytes: 512 << 20,
            max_stats_bytes: 256 << 20,
            hang_after: Duration::from_secs(30),
            back_off: Duration::from_millis(250),
        }
    }

    /// Checks the settings without touching the folder.
    ///
    /// # Errors
    ///
    /// [`Error::Settings`], for the first one that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let require = |holds: bool, text: &str| if holds { Ok(()) } else { Err(Error::Settings(text.to_owned())) };
        require(!self.folder.as_os_str().is_empty(), "the folder needs a name")?;
        require((0.1..=1000.0).contains(&self.tile_size), "a tile must be from 0.1 to 1000 metres wide")?;
        require((0.0..=100.0).contains(&self.visited_cost), "the visited cost must be from 0 to 100")?;
        require(self.pass_share > 0.0 && self.pass_share <= 1.0, "a pass must cover above 0% and at most 100%")?;
        require(!self.stay.is_zero(), "the stay on a map must be above 0")?;
        require(!self.stuck_after.is_zero(), "the time until the player counts as stuck must be above 0")?;
        require(self.save_interval >= Duration::from_millis(50), "the save interval must be at least 0.05 s")?;
        require(self.hang_after >= Duration::from_millis(500), "the time until a hang must be at least 0.5 s")?;
        require(
            !self.clip_length.is_zero() && self.clip_length <= LONGEST_CLIP,
            "a clip must last above 0 and at most 60 s",
        )?;
        require(self.clip_after < self.clip_length, "a clip must be longer than its part after the event")
    }
}
