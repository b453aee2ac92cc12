//! The autoplayer as the game's frame loop sees it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fmt, io};

use glam::Vec2;
use hemiola_trace::MemoryTag;

use crate::coverage::Coverage;
use crate::explore::{Explorer, Step};
use crate::folder::{self, Lock, Role};
use crate::itinerary::Itinerary;
use crate::record::clips::Picture;
use crate::record::memory::OWN_TAG;
use crate::record::scribe::Scribe;
use crate::record::{Frame, Observer};
use crate::run::{Moment, Place, Run, unix_time};
use crate::supervisor::{Briefing, Link};
use crate::{Error, MapId, Playable, Settings, Steering, say, stop};

/// Seconds that a game may take to arrive on a map.
const LONGEST_TRIP: f64 = 10.0;
/// The real time between two lines of progress.
const NEWS_INTERVAL: Duration = Duration::from_secs(30);

/// The player's time on one map.
struct Visit {
    /// An index into the coverage.
    map: usize,
    explorer: Explorer,
    /// The game time at which to ask again which map most needs testing.
    until: f64,
}

/// A journey that the game has accepted.
struct Trip {
    to: String,
    deadline: f64,
}

/// Explores a game and records what happens. Each frame, call [`steer`](Self::steer), play and time the frame, and
/// call [`end_frame`](Self::end_frame), all on one thread.
///
/// Dropping it saves as [`finish`](Self::finish) does, also in a panic.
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
    run: Run,
    observer: Option<Observer>,
    saver: Option<Scribe<PathBuf>>,
    started: Instant,
    steered: Instant,
    saved: Option<Instant>,
    told: Instant,
    memory: MemoryTag,
    _locks: Vec<Lock>,
}

impl Autoplayer {
    /// Takes the folder, and restores its coverage. If it records, nothing else in the process can record a trace.
    pub fn start(settings: &Settings) -> Result<Self, Error> {
        settings.check()?;
        let memory = MemoryTag::new(OWN_TAG);
        let _memory = memory.enter();
        let (folder, briefed) = (&settings.folder, Briefing::received());
        let roles: &[Role] = if briefed.is_some() { &[Role::Player] } else { &[Role::Owner, Role::Player] };
        let locks = roles.iter().map(|&role| folder::lock(folder, role)).collect::<Result<_, _>>()?;
        folder::sweep(folder);
        let coverage = Coverage::restore(folder)?;
        let link = briefed.is_some().then(Link::open).transpose().map_err(Error::file("start watching", folder))?;
        let briefing = briefed.unwrap_or_else(|| Briefing::first(folder));
        let (about, seed) = (settings.about.clone(), settings.seed);
        let mut run =
            Run { number: briefing.run, launch: briefing.launch, started: unix_time(), about, seed, ..Run::default() };
        let observer = settings.record.then(|| Observer::start(settings, &mut run)).transpose()?;
        let saver = Scribe::start("autoplay saves", folder.clone()).map_err(Error::file("start writing to", folder))?;
        let mut itinerary = Itinerary::default();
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
        let Settings { frames, duration, passes, .. } = self.settings;
        let over = stop::is_requested()
            || frames.is_some_and(|frames| self.briefing.frames_before + self.run.frames >= frames)
            || duration.is_some_and(|duration| now - self.started >= duration)
            || passes.is_some_and(|passes| self.itinerary.all_have(&self.coverage, game.map(), passes));
        let seconds = self.run.seconds;
        self.steered = self.observer.as_mut().map_or_else(Instant::now, |observer| observer.prepare(seconds));
        (!over).then_some(steering)
    }

    /// Records a frame that advanced the game by `step`, and took `work` without any waiting for its turn.
    pub fn end_frame(&mut self, game: &impl Playable, step: Duration, work: Duration) {
        let _memory = self.memory.enter();
        let ended = Instant::now();
        self.run.frames += 1;
        self.run.seconds += step.as_secs_f64();
        (self.step, self.at) = (step.as_secs_f32(), game.position());
        self.on_map = if self.trip.is_some() { 0 } else { self.on_map + 1 };
        let Some(map) = self.visit.as_ref().map(|visit| &self.coverage.maps[visit.map]) else { return };
        if let Some(link) = self.link.as_mut().filter(|_| self.trip.is_none()) {
            link.pulse(ended, &self.run, &map.name, self.at, map.layout.tile);
        }
        if let Some(observer) = &mut self.observer {
            let frame = Frame { map, at: self.at, since: self.steered, ended, work, on_map: self.on_map };
            observer.observe(&frame, &mut self.run);
        }
    }

    /// Whether clips could use a picture of the frame that has just ended: ten times a second of game time.
    pub fn wants_picture(&self) -> bool {
        self.observer.as_ref().is_some_and(|observer| observer.reel.wants_picture(self.run.seconds))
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
            observer.reel.add_picture(Picture { seconds: self.run.seconds, size, rgba: rgba.to_vec() });
        }
    }

    /// Changes three [`Settings`], for a game that learns them only from its window or its server.
    pub fn describe(&mut self, about: &str, seed: u64, real_time: bool) {
        (self.run.seed, self.settings.seed) = (seed, seed);
        about.clone_into(&mut self.run.about);
        self.settings.real_time = real_time;
        self.visit.iter_mut().for_each(|visit| visit.explorer.keep_real_time(real_time));
        self.observer.iter_mut().for_each(|observer| observer.reel.real_time = real_time);
    }

    /// Writes the latest seconds in the Chrome trace format. It fails if [`Settings::record`] is off.
    pub fn write_trace(&self, out: impl io::Write) -> io::Result<()> {
        let observer = self.observer.as_ref().ok_or_else(|| io::Error::other("nothing is being recorded"))?;
        observer.recorder.excerpt(self.started).write(out)
    }

    /// Saves everything, and releases the folder.
    pub fn finish(mut self) -> Result<(), Error> {
        self.close()
    }

    fn close(&mut self) -> Result<(), Error> {
        let _memory = self.memory.enter();
        let last = self.moment();
        if let Some(link) = self.link.as_mut().filter(|_| self.trip.is_none() && self.run.frames > 0) {
            link.send(&last, self.run.seed, false);
        }
        self.link = None;
        let recorded = self.observer.take().map_or(Ok(()), |observer| observer.finish(last, &mut self.run));
        if self.saved.is_some() {
            self.save();
        }
        self.saver.take().map_or(Ok(()), Scribe::finish).and(recorded)
    }

    fn save(&self) {
        let Some(saver) = &self.saver else { return };
        let (coverage, run) = (self.coverage.clone(), self.run.clone());
        saver.give(move |folder| save(folder, &coverage, &run));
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

/// Going from place to place, and from map to map.
impl Autoplayer {
    fn explore(&mut self, game: &mut impl Playable) -> Steering {
        if let Some(Trip { to, deadline }) = &self.trip {
            if game.map() != to {
                if self.run.seconds < *deadline {
                    return Steering::default();
                }
                self.itinerary.close(to, "the game did not arrive");
            }
            self.trip = None;
        }
        let memory = self.memory.enter();
        self.at = game.position();
        let present = |visit: &Visit| {
            let map = &self.coverage.maps[visit.map];
            map.name == game.map() && visit.explorer.fits(map, game.ground())
        };
        let mut visit = self.visit.take().filter(present).unwrap_or_else(|| self.arrive(game));
        let map = &mut self.coverage.maps[visit.map];
        let step = visit.explorer.step(map, game.ground(), self.at, game.is_busy(), self.step);
        let (index, stayed) = (visit.map, self.run.seconds >= visit.until && !game.is_busy());
        if stayed {
            visit.until = self.run.seconds + self.settings.stay.as_secs_f64();
        }
        self.visit = Some(visit);
        match step {
            Step::Go(steering) if !stayed => return steering,
            Step::Go(_) => {}
            Step::Stuck | Step::Trapped => {
                let (moment, trapped) = (self.moment(), matches!(step, Step::Trapped));
                if self.run.note_stuck(moment.clone(), trapped) {
                    say(format_args!("stuck at {:.1} s on {}", moment.seconds, moment.place));
                }
                drop(memory);
                if trapped {
                    self.travel(game, moment.place.map);
                }
                return Steering::default();
            }
            Step::PassComplete => {
                let map = &mut self.coverage.maps[index];
                let metres = map.walked;
                map.complete_pass();
                say(format_args!("pass {} of {} is complete, after {metres:.0} m", map.passes, map.name));
                self.visit = Some(self.begin_visit(game, index));
            }
        }
        drop(memory);
        self.move_on(game);
        Steering::default()
    }

    fn arrive(&mut self, game: &impl Playable) -> Visit {
        self.itinerary.update(&mut self.coverage, &game.maps());
        // A game may stray onto a map that it does not offer for testing.
        let map = self.coverage.find(game.map()).unwrap_or_else(|| self.coverage.admit(&MapId::new(game.map(), 0)));
        self.on_map = 0;
        self.begin_visit(game, map)
    }

    fn begin_visit(&mut self, game: &impl Playable, index: usize) -> Visit {
        self.arrivals += 1;
        // Each run takes another route, so that a restart does not walk straight back into its crash.
        let seed = self.settings.seed ^ u64::from(self.run.number) << 32 ^ self.arrivals << 48;
        let map = &mut self.coverage.maps[index];
        let mut explorer = Explorer::new(&self.settings, seed, map, game.ground(), game.position());
        for place in &self.briefing.shunned {
            if place.map == map.name {
                // The game crashed up to half a tile beyond the last place that the supervisor heard of.
                for corner in [Vec2::ONE, Vec2::NEG_ONE, Vec2::ONE.perp(), Vec2::NEG_ONE.perp()] {
                    explorer.shun(map, place.point() + corner * map.layout.tile / 2.0);
                }
            }
        }
        Visit { map: index, explorer, until: self.run.seconds + self.settings.stay.as_secs_f64() }
    }

    /// Sets out for the map that most needs testing, unless that is this one or the work is done.
    fn move_on(&mut self, game: &mut impl Playable) {
        if self.settings.passes.is_some_and(|passes| self.itinerary.all_have(&self.coverage, game.map(), passes)) {
            return;
        }
        while let Some(map) = self.itinerary.neediest(&self.coverage, game.map()).filter(|&map| map != game.map()) {
            if self.travel(game, map.to_owned()) {
                break;
            }
        }
    }

    /// Called outside the autoplayer's memory tag, since the game may load a map in it.
    fn travel(&mut self, game: &mut impl Playable, to: String) -> bool {
        let departure = Moment { place: Place::new(&to, Vec2::ZERO), ..self.moment() };
        self.link.iter_mut().for_each(|link| link.send(&departure, self.run.seed, true));
        match game.travel(&to) {
            Ok(()) => self.trip = Some(Trip { to, deadline: self.run.seconds + LONGEST_TRIP }),
            Err(cause) => self.itinerary.close(&to, &cause),
        }
        self.trip.is_some()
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
        let _ = self.close();
    }
}

impl fmt::Debug for Autoplayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Autoplayer(run {} in {}, frame {})",
            self.run.number,
            self.settings.folder.display(),
            self.run.frames
        )
    }
}
