//! The autoplayer as the game's frame loop sees it.

mod roam;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fmt, io};

use glam::Vec2;
use hemiola_trace::MemoryTag;

use crate::coverage::Coverage;
use crate::crash::{self, Cause, Crash, Kind};
use crate::folder::{self, Lock, Role};
use crate::itinerary::Itinerary;
use crate::record::clips::Picture;
use crate::record::memory::OWN_TAG;
use crate::record::writer_thread::WriterThread;
use crate::record::{Frame, Observer};
use crate::run::{Moment, Place, Run, unix_time};
use crate::supervisor::{Briefing, Link};
use crate::{Error, Playable, Settings, Steering, origin, say, stop};
use roam::{Trip, Visit};

/// The real time between two lines of progress.
const NEWS_INTERVAL: Duration = Duration::from_secs(30);

/// Explores a game and records what happens. Each frame, call [`steer`](Self::steer), play and time the frame, and
/// call [`end_frame`](Self::end_frame), all on one thread.
///
/// Dropping it saves as [`finish`](Self::finish) does. In a panic it records the crash, with the help of a panic hook.
pub struct Autoplayer {
    settings: Settings,
    briefing: Briefing,
    link: Option<Link>,
    coverage: Coverage,
    itinerary: Itinerary,
    visit: Option<Visit>,
    trip: Option<Trip>,
    arrivals: u64,
    /// The frames since the player last arrived anywhere.
    on_map: u64,
    at: Vec2,
    /// The last frame's length in game time.
    step: f32,
    /// The least that the next frame counts as.
    gpu_time: Duration,
    run: Run,
    observer: Option<Observer>,
    saver: Option<WriterThread<PathBuf>>,
    started: Instant,
    steered: Instant,
    saved: Option<Instant>,
    told: Instant,
    memory: MemoryTag,
    _locks: Vec<Lock>,
}

impl Autoplayer {
    /// Takes the folder, and restores its coverage. If it records, nothing else in the process can record a trace.
    ///
    /// # Errors
    ///
    /// If a setting is out of range; if the folder is in use, cannot be written, comes from a later version, or has
    /// somebody else's file under a name that it needs; or if the process already records a trace.
    pub fn start(settings: &Settings) -> Result<Self, Error> {
        settings.check()?;
        let memory = MemoryTag::new(OWN_TAG);
        let _memory = memory.enter();
        let (folder, briefed) = (&settings.folder, Briefing::received());
        folder::claim(folder, settings.force)?;
        let roles: &[Role] = if briefed.is_some() { &[Role::Player] } else { &[Role::Owner, Role::Player] };
        let locks = roles.iter().map(|&role| folder::lock(folder, role)).collect::<Result<_, _>>()?;
        folder::sweep(folder);
        let coverage = Coverage::restore(folder)?;
        let link = briefed.is_some().then(Link::open).transpose().map_err(Error::file("start watching", folder))?;
        let briefing = briefed.unwrap_or_else(|| Briefing::first(folder));
        if link.is_none() {
            crash::watch_panics();
        }
        let mut run = Run {
            number: briefing.run,
            launch: briefing.launch,
            started: unix_time(),
            about: settings.about.clone(),
            build: format!("{}; {}", settings.build, *origin::PROGRAM).trim_start_matches("; ").to_owned(),
            command: briefing.command.clone(),
            seed: settings.seed,
            passes_wanted: settings.passes,
            unfinished: true,
            ..Run::default()
        };
        let observer = settings.record.then(|| Observer::start(settings, &mut run)).transpose()?;
        let saver =
            WriterThread::start("autoplay saves", folder.clone()).map_err(Error::file("start writing to", folder))?;
        let mut itinerary = Itinerary::new(briefing.launch, settings.passes);
        briefing.closed.iter().for_each(|map| itinerary.close(map, "the game keeps crashing on the way"));
        let now = Instant::now();
        Ok(Self {
            settings: settings.clone(),
            briefing,
            link,
            coverage,
            itinerary,
            visit: None,
            trip: None,
            arrivals: 0,
            on_map: 0,
            at: Vec2::ZERO,
            step: 0.0,
            gpu_time: Duration::ZERO,
            run,
            observer,
            saver: Some(saver),
            started: now,
            steered: now,
            saved: None,
            told: now,
            memory,
            _locks: locks,
        })
    }

    /// The controls for the next frame, or `None` when it is time to stop. It may take the game to another map.
    ///
    /// Call it outside the time that you measure for the frame.
    pub fn steer(&mut self, game: &mut impl Playable) -> Option<Steering> {
        crash::forget_panics();
        let now = Instant::now();
        // Twice in each interval, so that a save which the kill interrupts still leaves one that is recent enough.
        let save_due = self.saved.is_none_or(|saved| now - saved >= self.settings.save_interval / 2);
        if save_due {
            let _memory = self.memory.enter();
            let maps = game.maps();
            self.itinerary.update(&mut self.coverage, &maps);
            self.run.maps = maps.into_iter().map(|map| map.name).collect();
        }
        if self.saved.is_none() {
            self.move_on(game);
        }
        let steering = self.explore(game);
        let _memory = self.memory.enter();
        if save_due {
            self.saved = Some(now);
            self.save();
        }
        if now - self.told >= NEWS_INTERVAL {
            self.told = now;
            self.tell_progress();
        }
        let Settings { frames, duration, .. } = self.settings;
        let over = stop::is_stop_requested()
            || frames.is_some_and(|frames| self.briefing.frames_before + self.run.frames >= frames)
            || duration.is_some_and(|duration| now - self.started >= duration)
            || self.itinerary.is_done(&self.coverage, game.map());
        let seconds = self.run.seconds;
        self.steered = self.observer.as_mut().map_or_else(Instant::now, |observer| observer.prepare(seconds));
        (!over).then_some(steering)
    }

    /// Records a frame that advanced the game by `step`, and took `work` without any waiting for its turn.
    pub fn end_frame(&mut self, game: &impl Playable, step: Duration, work: Duration) {
        let _memory = self.memory.enter();
        let (ended, gpu) = (Instant::now(), std::mem::take(&mut self.gpu_time));
        self.run.frames += 1;
        self.run.seconds += step.as_secs_f64();
        (self.step, self.at) = (step.as_secs_f32(), game.position());
        self.on_map = if self.trip.is_some() { 0 } else { self.on_map + 1 };
        let Some(map) = self.visit.as_ref().map(|visit| &self.coverage.maps[visit.map]) else { return };
        if let Some(link) = self.link.as_mut().filter(|_| self.trip.is_none()) {
            link.pulse(ended, &self.run, &map.name, self.at, map.layout.tile);
        }
        if let Some(observer) = &mut self.observer {
            let frame = Frame { map, at: self.at, since: self.steered, ended, work, gpu, on_map: self.on_map };
            observer.observe(&frame, &mut self.run);
        }
    }

    /// Whether clips could use a picture of the frame that has just ended: ten times a second of game time.
    pub fn wants_picture(&self) -> bool {
        self.observer.as_ref().is_some_and(|observer| observer.clip_buffer.wants_picture(self.run.seconds))
    }

    /// Keeps a picture of the frame that has just ended: four bytes a pixel, top row first. Keep it small.
    ///
    /// Make it under the memory tag `autoplay`, or else making it counts as the game's memory.
    ///
    /// # Panics
    ///
    /// If `rgba` does not have the length that `size` calls for.
    pub fn add_picture(&mut self, size: [u32; 2], rgba: &[u8]) {
        assert_eq!(rgba.len(), size[0] as usize * size[1] as usize * 4, "a picture of {size:?} pixels");
        let _memory = self.memory.enter();
        if let Some(observer) = self.observer.as_mut().filter(|_| !rgba.is_empty()) {
            observer.clip_buffer.add_picture(Picture { seconds: self.run.seconds, size, rgba: rgba.to_vec() });
        }
    }

    /// Makes the next frame count as at least as long as a frame takes the GPU. Call it after reading a picture back:
    /// that lets the GPU catch up, so the next frame would seem shorter than it is in play.
    pub fn count_gpu_time(&mut self, time: Duration) {
        self.gpu_time = time;
    }

    /// Changes [`Settings::about`], for a game that learns it only after the start.
    pub fn set_about(&mut self, about: &str) {
        about.clone_into(&mut self.run.about);
    }

    /// Changes [`Settings::seed`], for a game that learns it from its server.
    pub fn set_seed(&mut self, seed: u64) {
        (self.run.seed, self.settings.seed) = (seed, seed);
    }

    /// Changes [`Settings::real_time`], for a game that does not know at the start whether it will get a window.
    pub fn set_real_time(&mut self, real_time: bool) {
        self.settings.real_time = real_time;
        self.visit.iter_mut().for_each(|visit| visit.explorer.keep_real_time(real_time));
        self.observer.iter_mut().for_each(|observer| observer.clip_buffer.real_time = real_time);
    }

    /// Writes the latest seconds in the Chrome trace format.
    ///
    /// # Errors
    ///
    /// If `out` fails, or [`Settings::record`] is off.
    pub fn write_trace(&self, out: impl io::Write) -> io::Result<()> {
        let observer = self.observer.as_ref().ok_or_else(|| io::Error::other("nothing is being recorded"))?;
        observer.recorder.excerpt(self.started).write(out)
    }

    /// Saves everything, and releases the folder.
    ///
    /// # Errors
    ///
    /// If the last save of the coverage, the stats or a clip failed. Earlier failures went to standard error.
    pub fn finish(mut self) -> Result<(), Error> {
        self.close(None)
    }

    /// As [`finish`](Self::finish), for a game that has to give up. That counts as a crash.
    ///
    /// # Errors
    ///
    /// As for [`finish`](Self::finish).
    pub fn fail(mut self, cause: &dyn fmt::Display) -> Result<(), Error> {
        self.close(Some(Cause::told(Kind::Failure, cause.to_string())))
    }

    fn close(&mut self, crash: Option<Cause>) -> Result<(), Error> {
        if self.saver.is_none() {
            return Ok(());
        }
        let _memory = self.memory.enter();
        // A supervisor keeps the record itself, with the log.
        let crash = crash.filter(|_| self.link.is_none());
        let last = self.moment();
        if let Some(link) = self.link.as_mut().filter(|_| self.trip.is_none() && self.run.frames > 0) {
            link.send(&last, self.run.seed, false);
        }
        self.link = None;
        let recorded = self.observer.take().map_or(Ok(()), |observer| observer.finish(last, &mut self.run));
        self.run.unfinished = false;
        if self.saved.is_some() || crash.is_some() {
            self.save();
        }
        let noted = crash.map_or(Ok(()), |cause| Crash::of(&self.run, cause).save(&self.settings.folder));
        self.saver.take().map_or(Ok(()), WriterThread::finish).and(recorded).and(noted)
    }

    fn save(&mut self) {
        self.run.last = self.visit.is_some().then(|| self.moment());
        self.run.closed.clone_from(&self.itinerary.closed);
        let Some(saver) = &self.saver else { return };
        let (coverage, run) = (self.coverage.clone(), self.run.clone());
        saver.queue(move |folder| save(folder, &coverage, &run));
    }

    fn moment(&self) -> Moment {
        let map = self.visit.as_ref().map_or("", |visit| &self.coverage.maps[visit.map].name);
        Moment { frame: self.run.frames, seconds: self.run.seconds, place: Place::new(map, self.at) }
    }

    fn tell_progress(&self) {
        if let Some(map) = self.visit.as_ref().map(|visit| &self.coverage.maps[visit.map]) {
            let (minutes, percent) = (self.run.seconds / 60.0, map.pass_covered() * 100.0);
            say(format_args!(
                "{minutes:.1} minutes played; pass {} of {} is at {percent:.0}%",
                u64::from(map.passes) + 1,
                map.name
            ));
        }
    }
}

fn save(folder: &Path, coverage: &Coverage, run: &Run) -> Result<(), Error> {
    let coverage = folder::save(&folder.join(folder::COVERAGE), &folder::to_json(coverage, true));
    let path = folder.join(folder::RUNS).join(format!("{:06}.json", run.number));
    coverage.and(folder::save(&path, &folder::to_json(run, false)))
}

impl Drop for Autoplayer {
    fn drop(&mut self) {
        // The threads that write have already said what went wrong.
        let _ = self.close(std::thread::panicking().then(crash::take_panic));
    }
}

impl fmt::Debug for Autoplayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Autoplayer")
            .field("folder", &self.settings.folder)
            .field("run", &self.run.number)
            .field("frames", &self.run.frames)
            .finish_non_exhaustive()
    }
}
