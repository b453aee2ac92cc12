//! Going from place to place, and from map to map.

use glam::Vec2;

use super::Autoplayer;
use crate::explore::{Explorer, Step};
use crate::run::{Moment, Place};
use crate::{MapVersion, Playable, Steering, say};

/// Seconds that a game may take to arrive on a map.
const LONGEST_TRIP: f64 = 10.0;

/// The player's time on one map.
pub(super) struct Visit {
    /// An index into the coverage.
    pub map: usize,
    pub explorer: Explorer,
    /// The game time at which to ask again which map most needs testing.
    until: f64,
}

/// A journey that the game has accepted.
pub(super) struct Trip {
    to: String,
    deadline: f64,
}

impl Autoplayer {
    pub(super) fn explore(&mut self, game: &mut impl Playable) -> Steering {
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
        let map =
            self.coverage.find(game.map()).unwrap_or_else(|| self.coverage.admit(&MapVersion::new(game.map(), 0)));
        self.on_map = 0;
        self.begin_visit(game, map)
    }

    fn begin_visit(&mut self, game: &impl Playable, index: usize) -> Visit {
        self.arrivals += 1;
        // A restart takes another route, so that it does not walk straight back into its crash.
        let life = self.run.number - self.run.launch + 1;
        let seed = self.settings.seed ^ u64::from(life) << 32 ^ self.arrivals << 48;
        let map = &mut self.coverage.maps[index];
        let mut explorer = Explorer::new(&self.settings, seed, self.run.launch, map, game.ground(), game.position());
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
    pub(super) fn move_on(&mut self, game: &mut impl Playable) {
        if self.itinerary.is_done(&self.coverage, game.map()) {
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
            Err(cause) => self.itinerary.close(&to, &cause.to_string()),
        }
        self.trip.is_some()
    }
}
