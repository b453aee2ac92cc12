//! What a supervisor and its game tell each other.
//!
//! The supervisor briefs the game through an environment variable, and asks it to stop by closing its standard input,
//! which also happens if the supervisor is killed. The game sends pulses as marked lines on its standard error.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, process, thread};

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::run::{Moment, Place, Run};
use crate::{folder, origin, stop};

pub(super) const BRIEFING: &str = "HEMIOLA_AUTOPLAY_BRIEFING";
pub(super) const PULSE: &str = "\u{1e}pulse ";
const PULSE_INTERVAL: Duration = Duration::from_millis(100);
/// The real time that a game has to save and leave, once it is asked to.
pub(super) const GRACE: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Briefing {
    pub run: u32,
    pub launch: u32,
    /// What the user typed.
    pub command: String,
    /// Played by the runs before this one, under the same supervisor.
    pub frames_before: u64,
    /// Where the game keeps crashing, and the maps that it keeps crashing on the way to.
    pub shunned: Vec<Place>,
    pub closed: Vec<String>,
}

impl Briefing {
    /// For the first run after the user's command. The caller owns the folder.
    pub(crate) fn first(folder: &Path) -> Self {
        let run = folder::next_run(folder);
        Self { run, launch: run, command: origin::command(), ..Self::default() }
    }

    pub(crate) fn received() -> Option<Self> {
        serde_json::from_str(&env::var(BRIEFING).ok()?).ok()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pulse {
    pub moment: Moment,
    /// The seed that the game plays with. It goes into the crash's own record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Whether the player is on the way to the moment's map.
    pub travelling: bool,
}

/// The game's end of the link.
pub(crate) struct Link {
    last: Option<(Instant, Vec2)>,
}

impl Link {
    pub(crate) fn open() -> io::Result<Self> {
        hemiola_trace::backtrace_on_abort();
        thread::Builder::new().name("autoplay link".to_owned()).spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            stop::request();
            // Still here after that, the game hangs and has no supervisor left to end it.
            thread::sleep(2 * GRACE);
            process::exit(1);
        })?;
        Ok(Self { last: None })
    }

    /// Sends a pulse if the last one is old, or was half a tile away.
    pub(crate) fn pulse(&mut self, now: Instant, run: &Run, map: &str, at: Vec2, tile: f32) {
        if self.last.is_none_or(|(time, place)| now - time > PULSE_INTERVAL || place.distance(at) > tile / 2.0) {
            self.send(&Moment { frame: run.frames, seconds: run.seconds, place: Place::new(map, at) }, run.seed, false);
            self.last = Some((now, at));
        }
    }

    pub(crate) fn send(&mut self, moment: &Moment, seed: u64, travelling: bool) {
        let pulse =
            serde_json::to_string(&Pulse { moment: moment.clone(), seed: Some(seed), travelling }).unwrap_or_default();
        let _ = io::stderr().write_all(format!("{PULSE}{pulse}\n").as_bytes());
        self.last = None;
    }
}
