//! Plays a game unattended, and reports its hitches, memory peaks, stuck spots and crashes.
//!
//! | To | Use |
//! |---|---|
//! | describe your game | [`Playable`] |
//! | explore its maps and record what happens | [`Autoplayer`], in your own frame loop |
//! | restart it after a crash or a hang | [`supervise`] |
//! | write `report.html`, and fail a build | [`Report`] |
//!
//! Everything is kept in one folder, and the next run in that folder goes on where the last one stopped. Figures come
//! from `hemiola-trace`: its stats, its zones, and its memory tags if the program installs the tracking allocator.
//!
//! ```
//! use std::time::{Duration, Instant};
//! use hemiola_autoplay::glam::Vec2;
//! use hemiola_autoplay::{Autoplayer, MapVersion, Playable, Report, Settings};
//! use hemiola_nav::Grid;
//!
//! struct Lawn { ground: Grid, mower: Vec2 }
//!
//! impl Playable for Lawn {
//!     fn maps(&self) -> Vec<MapVersion> { vec![MapVersion::new("lawn", 1)] }
//!     fn map(&self) -> &str { "lawn" }
//!     fn ground(&self) -> &Grid { &self.ground }
//!     fn position(&self) -> Vec2 { self.mower }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! let mut game = Lawn { ground: Grid::new(Vec2::ZERO, 1.0, 64, 64)?, mower: Vec2::ONE };
//! let mut settings = Settings::new(folder.path());
//! settings.passes = Some(1);
//!
//! let step = Duration::from_millis(20);
//! let mut autoplayer = Autoplayer::start(&settings)?;
//! while let Some(steering) = autoplayer.steer(&mut game) {
//!     let start = Instant::now();
//!     game.mower += steering.direction * 5.0 * step.as_secs_f32();
//!     autoplayer.end_frame(&game, step, start.elapsed());
//! }
//! autoplayer.finish()?;
//!
//! let mut report = Report::read([folder.path()])?;
//! assert!(report.check(&["coverage<95%".parse()?, "stuck>0".parse()?]).is_empty());
//! assert!(report.write(folder.path())?.ends_with("report.html"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod autoplayer;
mod condition;
mod coverage;
mod crash;
mod error;
mod explore;
mod folder;
mod itinerary;
mod origin;
mod playable;
mod record;
mod report;
mod run;
mod settings;
mod stop;
mod supervisor;

pub use autoplayer::Autoplayer;
pub use condition::{Condition, ConditionError};
pub use error::Error;
pub use glam;
pub use playable::{MapVersion, Playable, Steering};
pub use report::{Breach, Report};
pub use settings::{Policy, Settings};
pub use stop::{is_stop_requested, stop_on_ctrl_c};
pub use supervisor::{is_supervised, supervise};

/// Tells the person who is watching, if anyone is: a closed standard error must not end a night's run.
fn say(text: std::fmt::Arguments<'_>) {
    use std::io::Write;
    let _ = std::io::stderr().write_all(format!("autoplay: {text}\n").as_bytes());
}
